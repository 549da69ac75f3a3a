//! AVR: what `audit` needs. The lifter has exact semantics for all but the few instructions here.
//!
//! The classes are those of the Unstable Book, `asm_experimental_arch`.

use super::lift::operands::{BANKS, R, SREG};
use crate::arch::audit::*;
use crate::machine::prelude::*;
use crate::machine::{Address, Control, Effects, Part, Purpose};

/// The port of the status register, as a number and as the assembler's symbol.
const STATUS: &str = "63 0x3f __SREG__";

struct Avr(Facts);

pub fn instruction_set(target: &Target) -> Option<Box<dyn InstructionSet>> {
    let mut names = Names::default();
    names.add_numbered("r", 32, |n| Named::new("r", [R.at(n)]));
    for low in (0..32).step_by(2) {
        names.add(format!("r{}r{low}", low + 1), Named::new("w", R.each([low, low + 1])));
    }
    for (name, low) in [("X", 26), ("Y", 28), ("Z", 30)] {
        names.add(name, Named::new("w", R.each([low, low + 1])));
        names.add(format!("{name}L"), Named::new("r", [R.at(low)]));
        names.add(format!("{name}H"), Named::new("r", [R.at(low + 1)]));
    }
    // The smallest cores have only the upper registers, and use the first two as others do r0 and r1.
    let first = if target.has_feature("tinyencoding") { 16 } else { 0 };
    let facts = Facts {
        classes: vec![
            Class::new("reg", "r[18-25] r[2-17] r[26-27] r[30-31]"),
            Class::new("reg_upper", "r[18-25] r[16-17] r[26-27] r[30-31]"),
            Class::new(
                "reg_pair",
                "r19r18 r21r20 r23r22 r17r16 r15r14 r13r12 r11r10 r9r8 r7r6 r5r4 r3r2 r25r24 r27r26 r31r30",
            ),
            Class::new("reg_iw", "r25r24 r27r26 r31r30"),
            Class::new("reg_ptr", "Z X"),
        ],
        flags: SREG.all().map(Part::whole).collect(),
        reserved: R.each(28..30).collect(),
        scratch: vec![R.at(first)],
        zero: vec![(R.at(first + 1), None)],
        conventions: vec![names.parts("r[18-27] r[30-31]")],
        returned: names.registers("r[24-25]"),
        further_results: names.registers("r[18-23]"),
        can_load_literals: false,
        ..Facts::new(BANKS, names)
    };
    Some(Box::new(Avr(facts)))
}

impl InstructionSet for Avr {
    fn facts(&self) -> &Facts {
        &self.0
    }

    fn spell(&self, class: &str, register: &str, modifier: Option<char>, _: bool) -> String {
        let halves = self.0.names.get(register).map_or(&[][..], |named| &named.whole);
        let half = match modifier {
            None if class == "reg_ptr" => None,
            Some('h') => halves.last(),
            _ => halves.first(),
        };
        half.and_then(|part| R.name(part.register)).unwrap_or_else(|| register.to_owned())
    }

    fn decoder(&self) -> Decoder<'_> {
        Decoder::Text(self)
    }

    fn demands(&self, text: &Text) -> Vec<Demand> {
        let class = match text.mnemonic {
            "ldi" | "cpi" | "subi" | "sbci" | "andi" | "ori" | "ser" | "sbr" | "cbr" | "muls" => {
                "reg_upper"
            }
            "adiw" | "sbiw" => "reg_iw",
            _ => return Vec::new(),
        };
        self.0.names.within(text.rest).into_iter().map(|own| Demand::Within(own, class)).collect()
    }
}

impl TextDecoder for Avr {
    fn effects(&self, text: &Text, _: &[&str]) -> Option<Effects> {
        let register = |at: usize| R.find(text.operands.get(at)?);
        let is_status = |at: usize| text.operands.get(at).is_some_and(|port| is_any(port, STATUS));
        let pointer = R.each(30..32).filter(|_| text.rest.ends_with('+'));
        Some(match text.mnemonic {
            "cli" | "sei" => Effects::of(Purpose::InterruptMask),
            "in" if is_status(1) => Effects::of(Purpose::FlagsRead),
            "out" if is_status(0) => Effects::of(Purpose::ControlWrite),
            // The same register, at its address among the data.
            "sts" if text.operands.first() == Some(&"95") => {
                let effects =
                    Effects::of(Purpose::ControlWrite).reading(register(1)).writing(SREG.all());
                Effects { overrides_lifter: true, ..effects }
            }
            "in" => Effects::of(Purpose::ChangingRead).writing(register(0)),
            "out" | "sbi" | "cbi" => Effects::of(Purpose::SystemWrite).reading(register(1)),
            "spm" => Effects::of(Purpose::SystemWrite).writing(pointer),
            // These read the memory of the program, which Rust code cannot write.
            "lpm" | "elpm" => Effects { address: Address::Literal, ..Effects::default() }
                .reading(R.each(30..32))
                .writing(register(0).or(R.get(0)))
                .writing(pointer),
            "des" => Effects::default().writing(R.each(0..16)),
            "sleep" | "wdr" => Effects::default(),
            "break" => Effects::of(Purpose::Trap),
            "reti" => Effects::default().with_control(Control::Leave),
            _ => return None,
        })
    }
}
