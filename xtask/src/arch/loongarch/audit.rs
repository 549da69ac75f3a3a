//! LoongArch: what `audit` needs.

use super::lift::operands::{BANKS, F, FCC, R, RA, XR};
use crate::arch::audit::table::Table;
use crate::arch::audit::*;
use crate::machine::prelude::*;
use crate::machine::{Address, Control, Effects, Number, Part, Purpose};

static TABLE: Table = Table::new(include_str!("effects.tsv"));

const CONTROL: Bank = FCC.listed(&["fcsr0"], Size::Bits(32));
const ALL_BANKS: &[Bank] = &joined::<{ BANKS.len() + 1 }>(BANKS, &[CONTROL]);
const FCSR: Register = CONTROL.at(0);
/// The bits that `$fcsr0` to `$fcsr3` show: all, the traps, the flags, and the rounding mode.
const FCSR_VIEWS: [i64; 4] = [0x1f1f_031f, 0x1f, 0x1f1f_0000, 0x300];

struct LoongArch {
    facts: Facts,
    runs_linux: bool,
}

pub fn instruction_set(target: &Target) -> Option<Box<dyn InstructionSet>> {
    let names = names();
    let mut overwritten = names.parts("$r1 $r[4-20]");
    overwritten.extend(names.parts(if target.has_feature("f") { "$f[0-23]" } else { "" }));
    let facts = Facts {
        classes: vec![
            Class::new("reg", "$s[0-7] $a[1-7] $t[0-8] $a0 $ra $s8"),
            Class::new("freg", "$fa[0-7] $ft[0-15] $fs[0-7]"),
        ],
        flags: FCC.all().map(Part::whole).collect(),
        float_controls: vec![FloatControl::zero_by_default(FCSR, 0x31f, target.has_feature("f"))],
        reserved: names.registers("$tp $r21"),
        frame_pointer: Some(R.at(22)),
        base_pointer: Some(R.at(31)),
        link: Some(RA),
        returned: names.registers("$a0 $fa0"),
        further_results: names.registers("$a1 $fa1"),
        conventions: vec![overwritten],
        fallbacks: &[("+d,+lsx,+lasx,+lam-bh,+lamcas,+frecipe,+scq,+lbt,+lvz", "")],
        ..Facts::new(ALL_BANKS, names)
    };
    Some(Box::new(LoongArch { facts, runs_linux: runs_linux(target) }))
}

fn names() -> Names {
    let mut names = Names::default();
    let general = |n| Named::new("r", R.get(n).filter(|_| n > 0));
    let vector = |kind, n| Named::new(kind, [F.at(n), XR.at(n)]);
    for n in 0..32 {
        names.add(R.name(R.at(n)).unwrap_or_default(), general(n));
        names.add(F.name(F.at(n)).unwrap_or_default(), vector("f", n).low(64));
    }
    names.add_numbered("$r", 32, general);
    names.add_numbered("$f", 32, |n| vector("f", n).low(64));
    names.add_numbered("$vr", 32, |n| vector("v", n).low(128));
    names.add_numbered("$xr", 32, |n| vector("x", n));
    names.add_numbered("$fcc", 8, |n| Named::new("c", [FCC.at(n)]));
    names
}

impl InstructionSet for LoongArch {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let general = |name| self.facts.names.register(name);
        let view = |name: &str| FCSR_VIEWS.get(name.strip_prefix("$fcsr")?.parse::<usize>().ok()?);
        match (text.mnemonic, text.exactly()?) {
            ("movfcsr2gr", [to, name]) => {
                let shown = cpu.read(FCSR) & *view(name)?;
                cpu.write(general(to)?, shown.zero_extend(cpu.description.word_bits));
            }
            ("movgr2fcsr", [name, from]) => {
                let new = general(from).map_or(cpu.word(0), |own| cpu.read(own));
                write_bits(cpu, FCSR, *view(name)?, new.low(32));
            }
            _ => return None,
        }
        Some(())
    }

    fn decoder(&self) -> Decoder<'_> {
        Decoder::Text(self)
    }

    fn demands(&self, text: &Text) -> Vec<Demand> {
        Demand::first_apart(&self.facts.names.within(if text.mnemonic.starts_with("am") {
            text.rest
        } else {
            ""
        }))
    }
}

impl TextDecoder for LoongArch {
    fn effects(&self, text: &Text, _: &[&str]) -> Option<Effects> {
        let mnemonic = text.mnemonic;
        match mnemonic {
            // Linux's tools/include/nolibc/arch-loongarch.h.
            "syscall" if self.runs_linux => {
                let overwritten = self.facts.names.registers("$a0 $t[0-8]");
                return Some(
                    LinuxCalls::GENERIC.call(Number::In(R.at(11)), R.at(5)).writing(overwritten),
                );
            }
            "syscall" | "break" | "dbcl" | "hvcl" => return Some(Effects::of(Purpose::Trap)),
            "ertn" => return Some(Effects::default().with_control(Control::Leave)),
            _ => {}
        }
        let mut effects = TABLE.find(mnemonic, text, &self.facts.names)?.effects;
        let stem = mnemonic.trim_start_matches(['x', 'v', 'f']);
        effects.loads = starts_with_any(stem, "ld ll am") && !stem.starts_with("ldi");
        effects.stores = starts_with_any(stem, "st sc. screl am");
        effects.reads_every_bit = starts_with_any(mnemonic, "div.d mod.d mulh.d");
        let system = |effects: Effects, purpose| Effects { purpose: Some(purpose), ..effects };
        Some(match mnemonic {
            // Register 0 is CRMD, which enables interrupts.
            "csrwr" | "csrxchg" if text.operands.last() == Some(&"0") => {
                system(effects, Purpose::InterruptMask)
            }
            "movgr2fcsr" => system(effects, Purpose::SystemWrite),
            "movcf2gr" | "movcf2fr" => system(effects, Purpose::FlagsRead),
            "cacop" | "ibar" => system(effects, Purpose::Barrier),
            // From the global offset table.
            "ld.w" | "ld.d" if text.rest.contains("%ie_pc_lo12") => {
                Effects { address: Address::Literal, ..effects }
            }
            _ if starts_with_any(
                mnemonic,
                "csrwr csrxchg gcsrwr gcsrxchg iocsrwr tlb gtlb invtlb",
            ) =>
            {
                system(effects, Purpose::SystemWrite)
            }
            _ if starts_with_any(mnemonic, "csrrd gcsrrd iocsrrd rdtime rdcnt movfcsr2gr") => {
                system(effects, Purpose::ChangingRead)
            }
            "vxor.v" | "xvxor.v" => effects.cancelling(),
            _ if starts_with_any(stem, "ins extrins shuf permi pick pack ilv bitsel") => {
                effects.picking_lanes()
            }
            _ => effects,
        })
    }
}
