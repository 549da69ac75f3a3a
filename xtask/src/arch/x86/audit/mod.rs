//! x86 and x86_64: what `audit` needs.

mod decode;
mod effects;

use super::lift::registers::*;
use crate::arch::audit::*;
use crate::machine::Part as Bits;
use crate::machine::prelude::*;
use crate::model::audit::Invariant;

const MMX: Bank = GENERAL.numbered("mm", 8, Size::Bits(64));
/// A few bits stand for each whole tile.
const TILES: Bank = MMX.numbered("tmm", 8, Size::Bits(8));
/// And for the bits of a vector above 255.
const ZMM_UPPER: Bank = TILES.numbered("zmm", 32, Size::Bits(8));
const STATUS: Bank = ZMM_UPPER
    .listed(&["mxcsr", "the x87 status word", "the depth of the x87 stack", "fcw"], Size::Bits(32));
const ADDED_BANKS: &[Bank] = &[MMX, TILES, ZMM_UPPER, STATUS];
/// Its exception flags.
const MXCSR: Bits = Bits::low(STATUS.at(0), 6);
const X87_STATUS: Register = STATUS.at(1);
const X87_DEPTH: Register = STATUS.at(2);
const X87_CONTROL: Register = STATUS.at(3);
/// What `fninit` puts there: all exceptions masked, extended precision, and rounding to nearest.
const INITIAL_X87_CONTROL: u128 = 0x37f;

/// By the number of the register: its names for 8, 16, 32 and 64 bits.
fn spellings(number: usize) -> [String; 4] {
    match ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"].get(number) {
        Some(word) => [
            format!("{}l", word.trim_end_matches('x')),
            (*word).into(),
            format!("e{word}"),
            format!("r{word}"),
        ],
        None => ["b", "w", "d", ""].map(|size| format!("r{number}{size}")),
    }
}

struct X86 {
    facts: Facts,
    is_64: bool,
    runs_linux: bool,
    has_sse: bool,
    has_avx512: bool,
}

pub fn instruction_set(target: &Target) -> Option<Box<dyn InstructionSet>> {
    const ALL_BANKS: [[Bank; 12]; 2] =
        [joined(BANKS_32, ADDED_BANKS), joined(BANKS_64, ADDED_BANKS)];
    let is_64 = target.arch() != "x86";
    let names = names(is_64);
    let convention = |general, vectors| {
        let vectors = if target.has_feature("sse") { vectors } else { "" };
        [names.parts(general), names.parts(vectors)].concat()
    };
    let mut conventions = match is_64 {
        true => vec![
            convention("ax cx dx si di r[8-11]", "xmm[0-15]"),
            convention("ax cx dx r[8-11]", "xmm[0-5]"),
        ],
        false => vec![convention("ax cx dx", "xmm[0-7]")],
    };
    if target.has_feature("avx512f") {
        let added = names.parts(if is_64 { "k[1-7] xmm[16-31]" } else { "k[1-7]" });
        conventions.iter_mut().for_each(|own| own.extend(&added));
    }
    if super::is_like_windows(target) {
        conventions.reverse();
    }
    let (general, bytes, vectors) = match is_64 {
        true => (
            "r[8-10] r[12-15] si di r11 cx dx ax bx bp",
            "r[8-10] r[12-15] si di r11 cx dx ax bx bp",
            "xmm[1-15] xmm0",
        ),
        false => ("di si cx dx ax bx bp", "cl dl al bl ch dh ah bh", "xmm[1-7] xmm0"),
    };
    let facts = Facts {
        classes: vec![
            Class::new("reg", general),
            Class::new("reg_abcd", "cx dx ax bx"),
            Class::new("reg_byte", bytes),
            Class::new("xmm_reg", vectors),
            Class::new("ymm_reg", vectors),
            Class::new("zmm_reg", if is_64 { "xmm[1-31] xmm0" } else { vectors }),
            Class::new("kreg", "k[1-7]"),
        ],
        flags: FLAGS.each(0..6).chain([X87_STATUS]).map(Bits::whole).chain([MXCSR]).collect(),
        float_controls: float_controls(target),
        upper_bits: UpperBits::of_banks(ZMM_UPPER, XMM),
        widening_features: &["sse", "avx512f"],
        frame_pointer: Some(BP),
        base_pointer: Some(if is_64 { BX } else { SI }),
        scratch: SEGMENT_BASES.all().collect(),
        given: SEGMENT_BASES.all().collect(),
        zero: vec![(DF, Some(Invariant::DirectionFlag)), (X87_DEPTH, Some(Invariant::FloatStack))],
        conventions,
        returned: names.registers("ax xmm0"),
        further_results: names.registers("dx xmm[1-3]"),
        home_area: if is_64 && super::is_like_windows(target) { 32 } else { 0 },
        has_callees_that_pop: !is_64 && super::is_like_windows(target),
        ..Facts::new(&const { ALL_BANKS }[usize::from(is_64)], names)
    };
    Some(Box::new(X86 {
        facts,
        is_64,
        runs_linux: runs_linux(target),
        has_sse: target.has_feature("sse"),
        has_avx512: target.has_feature("avx512f"),
    }))
}

fn float_controls(target: &Target) -> Vec<FloatControl> {
    let control = |register, mask, default| FloatControl {
        bits: Bits { register, mask },
        default,
        is_used: target.has_feature("sse"),
    };
    // Microsoft's runtime lowers the precision to that of a double.
    let x87 = if target.has_cfg("target_env", "msvc") { 0x27f } else { INITIAL_X87_CONTROL };
    vec![control(MXCSR.register, 0xffc0, 0x1f80), control(X87_CONTROL, 0x0f3f, x87)]
}

fn names(is_64: bool) -> Names {
    let mut names = Names::default();
    for number in 0..if is_64 { 16 } else { 8 } {
        let register = GENERAL.at(number);
        let [byte, word, double, quad] = spellings(number);
        for name in [if is_64 { quad } else { double.clone() }, double, word] {
            names.add(name, Named::new("r", [register]));
        }
        names.add(byte.clone(), Named::new("b", [register]));
        // In 32-bit code the compiler allocates the two low bytes apart.
        if !is_64 && number < 4 {
            for (name, mask) in [(byte.replace('l', "h"), 0xff00), (byte, 0xff)] {
                names.add(
                    name,
                    Named::of_parts("b", [Bits { register, mask }].into_iter().collect())
                        .converting(),
                );
            }
        }
    }
    for prefix in ["xmm", "ymm", "zmm"] {
        names.add_numbered(prefix, 32, |n| Named::new(prefix, [XMM.at(n), YMM_UPPER.at(n)]));
    }
    names.add_numbered("k", 8, |n| Named::new("k", [MASKS.at(n)]));
    names.add_numbered("mm", 8, |n| Named::new("m", [MMX.at(n)]));
    names.add_numbered("tmm", 8, |n| Named::new("t", [TILES.at(n)]));
    (0..8).for_each(|n| names.add(format!("st({n})"), Named::new("st", [ST.at(n)])));
    names
}

impl X86 {
    /// Only for a base and an offset, which is how a register is saved.
    fn move_control<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let (register, bits) = match text.mnemonic {
            "ldmxcsr" | "vldmxcsr" | "stmxcsr" | "vstmxcsr" => (MXCSR.register, 32),
            "fldcw" | "fnstcw" | "fstcw" => (X87_CONTROL, 16),
            _ => return None,
        };
        let (offset, base) = text.rest.strip_suffix(')')?.split_once("(%")?;
        let base = cpu.read(self.facts.names.get(base)?.whole.first()?.register);
        let address = base + if offset.is_empty() { 0 } else { offset.parse::<i64>().ok()? };
        match text.mnemonic.contains("ld") {
            true => cpu.write(register, cpu.read(register).insert(0, cpu.load(address, bits))),
            false => cpu.store(address, cpu.read(register).low(bits)),
        }
        Some(())
    }
}

impl InstructionSet for X86 {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn spell(&self, class: &str, register: &str, modifier: Option<char>, is_att: bool) -> String {
        let first = self.facts.names.get(register).and_then(|named| named.whole.first());
        let general = first.and_then(|part| GENERAL.number(part.register)).map(spellings);
        let name = match (general, modifier) {
            (Some(_), _) if class == "reg_byte" && !self.is_64 => register.to_owned(),
            (Some([byte, ..]), Some('h')) => byte.replace('l', "h"),
            (Some([byte, ..]), _) if class == "reg_byte" || modifier == Some('l') => byte,
            (Some([_, word, ..]), Some('x')) => word,
            (Some([.., quad]), Some('r') | None) if self.is_64 => quad,
            (Some([_, _, double, _]), _) => double,
            (None, _) if class == "kreg" => register.to_owned(),
            (None, _) => {
                format!("{}{}", modifier.or(class.chars().next()).unwrap_or('x'), &register[1..])
            }
        };
        if is_att { format!("%{name}") } else { name }
    }

    fn prologue(&self, is_att: bool) -> &'static str {
        if is_att { ".att_syntax" } else { ".intel_syntax" }
    }

    /// In Intel syntax LLVM drops each dollar.
    fn literal(&self, text: &str, is_att: bool) -> String {
        if is_att { text.to_owned() } else { text.replace('$', "") }
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let slots = || GENERAL.each(0..8).zip((0..8).rev().map(|slot| 4 * slot));
        match text.mnemonic {
            "pushal" => {
                let lowest = cpu.read(SP) - 32;
                slots().for_each(|(register, at)| cpu.store(lowest + at, cpu.read(register)));
                cpu.write(SP, lowest);
            }
            "popal" => {
                let lowest = cpu.read(SP);
                slots().for_each(|(register, at)| cpu.write(register, cpu.load(lowest + at, 32)));
                cpu.write(SP, lowest + 32);
            }
            _ => self.move_control(cpu, text)?,
        }
        Some(())
    }

    fn decoder(&self) -> Decoder<'_> {
        Decoder::Bytes(self)
    }

    fn unrestored_mode(&self, directives: &[Text], is_att: bool) -> Option<usize> {
        let syntax = |own: &Text| Some(own.mnemonic.strip_suffix("_syntax")? == ".att");
        let width = |own: &Text| own.mnemonic.strip_prefix(".code")?.parse::<u8>().ok();
        last_switch(directives, if self.is_64 { 64 } else { 32 }, width)
            .or_else(|| last_switch(directives, is_att, syntax))
    }

    /// No C convention for 32-bit code passes an argument in eax. A call through a pointer with one is
    /// that of Linux's `__kernel_vsyscall`, which changes only eax and the flags.
    fn special_callee(&self, call: &Text, given: &[Register]) -> Option<Vec<Bits>> {
        let enters_kernel =
            !self.is_64 && self.runs_linux && call.rest.starts_with('*') && given.contains(&AX);
        let only_probes =
            ["chkstk", "probestack", "__fentry__"].iter().any(|name| call.rest.contains(name));
        (enters_kernel || only_probes)
            .then(|| Vec::from_iter(enters_kernel.then_some(Bits::whole(AX))))
    }
}
