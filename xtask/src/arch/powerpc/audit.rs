//! PowerPC: what `audit` needs.

use super::lift::registers::*;
use crate::arch::audit::table::{Found, Table};
use crate::arch::audit::*;
use crate::machine::prelude::*;
use crate::machine::{Control, Effects, Number, Part, Purpose};

static TABLE: Table = Table::new(include_str!("effects.tsv"));

const STATUS: Bank = SPE_UPPER.listed(&["fpscr", "vscr", "spefscr"], Size::Bits(64));
const ALL_BANKS: &[Bank] =
    &[GPR, CR, XER, XER.listed(&["lr", "ctr"], Size::Word), FPR, VSR_REST, VR, SPE_UPPER, STATUS];
const FPSCR: Register = STATUS.at(0);
/// DRN, VE, OE, UE, ZE, XE, NI and RN, which `asm.rules.preserved-registers` sets apart from the flags.
const FLOAT_SETTINGS: u128 = 0x7_0000_00ff;
const FLOAT_FLAGS: Part = Part { register: FPSCR, mask: !FLOAT_SETTINGS };
const VSCR: Register = STATUS.at(1);
/// NJ, which flushes small numbers to zero. The Reference sets it apart too.
const VECTOR_SETTINGS: u128 = 0x1_0000;
const VECTOR_FLAGS: Part = Part { register: VSCR, mask: !VECTOR_SETTINGS };
const SPEFSCR: Register = STATUS.at(2);
/// And FINXE, FINVE, FDBZE, FUNFE, FOVFE and FRMC.
const SPE_SETTINGS: u128 = 0x7f;
/// FRMC. Which traps are enabled at the start is up to the system.
const SPE_ROUNDING: u128 = 0b11;

const CALLS: LinuxCalls = LinuxCalls {
    read: 3,
    write: 4,
    getpid: 20,
    gettid: 207,
    exit: 1,
    exit_group: 234,
    rt_sigreturn: 172,
};

/// What follows `mf` or `mt` for the registers that hold a program's own values, or never change.
const UNPRIVILEGED: &str = "lr ctr fpr vr vs pvr";

struct PowerPc {
    facts: Facts,
    runs_linux: bool,
}

pub fn instruction_set(target: &Target) -> Option<Box<dyn InstructionSet>> {
    let (names, is_64) = (names(), target.arch() == "powerpc64");
    let mut overwritten = names.parts("r0 r[3-12] cr[0-1] cr[5-7] xer ctr lr");
    overwritten.extend(names.parts(if target.has_cfg("target_abi", "spe") {
        ""
    } else {
        "f[0-13]"
    }));
    overwritten.extend(names.parts(if target.has_feature("altivec") { "v[0-19]" } else { "" }));
    let facts = Facts {
        classes: vec![
            Class::new("reg", "r[14-28] r[4-12] r3 r0"),
            Class::new("reg_nonzero", "r[14-28] r[4-12] r3"),
            Class::new("freg", "f[0-31]"),
            Class::new("vreg", "v[0-31]"),
            Class::new("vsreg", "vs[32-63] vs[0-31]"),
        ],
        flags: vec![FLOAT_FLAGS, VECTOR_FLAGS, Part { register: SPEFSCR, mask: !SPE_SETTINGS }],
        float_controls: vec![
            FloatControl::zero_by_default(FPSCR, FLOAT_SETTINGS, true),
            // Scalar arithmetic does not depend on it.
            FloatControl::zero_by_default(VSCR, VECTOR_SETTINGS, false),
            FloatControl::zero_by_default(
                SPEFSCR,
                SPE_ROUNDING,
                target.has_cfg("target_abi", "spe"),
            ),
        ],
        widening_features: &["altivec"],
        reserved: names.registers("r2 r13"),
        frame_pointer: Some(GPR.at(31)),
        base_pointer: Some(GPR.at(if is_64 { 30 } else { 29 })),
        link: Some(LR),
        returned: names.registers("r3 f1 v2"),
        further_results: names.registers("r[4-10] f[2-8] v[3-9]"),
        back_chain: 0..if is_64 { 8 } else { 4 },
        conventions: vec![overwritten],
        // The word for the TOC pointer.
        caller_save_area: match (is_64, target.has_cfg("target_abi", "elfv2")) {
            (true, true) => 24..32,
            (true, false) => 40..48,
            (false, _) => 0..0,
        },
        options: &["-Cllvm-args=-ppc-asm-full-reg-names"],
        ..Facts::new(ALL_BANKS, names)
    };
    Some(Box::new(PowerPc { facts, runs_linux: runs_linux(target) }))
}

fn names() -> Names {
    let mut names = Names::default();
    names.add_numbered("r", 32, |n| Named::new("r", [GPR.at(n)]));
    names.add_numbered("cr", 8, |n| Named::new("cr", field(n)));
    // A float of either width is kept as a double.
    names.add_numbered("f", 32, |n| {
        Named::new("f", [FPR.at(n), VSR_REST.at(n)]).low(64).converting()
    });
    names.add_numbered("v", 32, |n| Named::new("f", [VR.at(n)]).converting());
    names.add_numbered("vs", 64, |n| match n.checked_sub(32) {
        Some(vector) => Named::new("f", [VR.at(vector)]).converting(),
        None => Named::new("f", [FPR.at(n), VSR_REST.at(n)]).converting(),
    });
    // LLVM prints a pair under the number of its first register. An accumulator lies over four.
    let doubles =
        |numbers: std::ops::Range<usize>| numbers.flat_map(|n| [FPR.at(n), VSR_REST.at(n)]);
    for n in (0..32).step_by(2) {
        let pair = Named::new("fp", doubles(n..n + 2));
        names.add(
            format!("fp{n}"),
            Named { view: FPR.each(n..n + 2).map(Part::whole).collect(), ..pair },
        );
        names.add(format!("vsp{n}"), Named::new("vsp", doubles(n..n + 2)));
        names.add(format!("vsp{}", 32 + n), Named::new("vsp", VR.each(n..n + 2)));
    }
    names.add_numbered("acc", 8, |n| Named::new("acc", doubles(4 * n..4 * n + 4)));
    names.add("cr", Named::new("cr", CR.all()));
    names.add("xer", Named::new("xer", XER.all()));
    names.add("lr", Named::new("lr", [LR]));
    names.add("ctr", Named::new("ctr", [CTR]));
    names.add("spe_acc", Named::new("acc", []));
    names
}

impl InstructionSet for PowerPc {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn spell(&self, _: &str, register: &str, _: Option<char>, _: bool) -> String {
        register.trim_start_matches(char::is_alphabetic).to_owned()
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let named = |name| self.facts.names.register(name);
        match (text.mnemonic, &text.operands[..]) {
            ("mffs", &[to]) => cpu.write(named(to)?, cpu.read(FPSCR)),
            ("mfvscr", &[to]) => {
                cpu.write(named(to)?, cpu.constant(0, 128).insert(0, cpu.read(VSCR).low(32)))
            }
            ("mtvscr", &[from]) => {
                cpu.write(VSCR, cpu.read(VSCR).insert(0, cpu.read(named(from)?).low(32)))
            }
            ("mfspefscr", &[to]) => {
                let zero = cpu.constant(0, cpu.description.bits(named(to)?));
                cpu.write(named(to)?, zero.insert(0, cpu.read(SPEFSCR).low(32)))
            }
            ("mtspefscr", &[from]) => {
                cpu.write(SPEFSCR, cpu.read(SPEFSCR).insert(0, cpu.read(named(from)?).low(32)))
            }
            ("mtfsf", &["255", from] | &[_, from, "1", _]) => {
                cpu.write(FPSCR, cpu.read(named(from)?))
            }
            // The manual numbers the fields and the bits of the low word from the left.
            ("mtfsf", &[fields, from]) => {
                let fields: u8 = fields.parse().ok()?;
                let mask =
                    (0..8).filter(|at| fields >> at & 1 == 1).map(|at| 0xf << (4 * at)).sum();
                write_bits(cpu, FPSCR, mask, cpu.read(named(from)?));
            }
            ("mtfsfi", &[field, value]) => {
                let at = 4 * 7u8.checked_sub(field.parse().ok()?)?;
                cpu.write(FPSCR, cpu.read(FPSCR).insert(at, cpu.constant(value.parse().ok()?, 4)));
            }
            ("mtfsb0" | "mtfsb1", &[bit]) => {
                let value = cpu.constant((text.mnemonic == "mtfsb1").into(), 1);
                cpu.write(
                    FPSCR,
                    cpu.read(FPSCR).insert(31u8.checked_sub(bit.parse().ok()?)?, value),
                );
            }
            _ => return None,
        }
        Some(())
    }

    fn decoder(&self) -> Decoder<'_> {
        Decoder::Text(self)
    }

    /// As a base, r0 stands for zero.
    fn demands(&self, text: &Text) -> Vec<Demand> {
        let is_indexed =
            accesses(text.mnemonic) != (false, false) || is_any(text.mnemonic, "lvsl lvsr");
        let base = match text.operands[..] {
            _ if text.rest.contains('(') => text.rest.split(['(', ')']).nth(1),
            [base, ..] if starts_with_any(text.mnemonic, "dcb icbi") => Some(base),
            [_, base, ..]
                if is_indexed
                    || starts_with_any(text.mnemonic, "isel")
                    || is_any(text.mnemonic, "addi addis paddi") =>
            {
                Some(base)
            }
            _ => None,
        };
        let base = base.and_then(|name| self.facts.names.register(name));
        base.map(|own| Demand::Within(own, "reg_nonzero")).into_iter().collect()
    }
}

impl TextDecoder for PowerPc {
    fn effects(&self, text: &Text, _: &[&str]) -> Option<Effects> {
        // The table lacks these with no base.
        if let ("dcbz" | "dcbzl" | "dcbi" | "dcba" | "icbi", &["0", index]) =
            (text.mnemonic, &text.operands[..])
        {
            return self.effects(&Text::parse(&format!("{} {index}, {index}", text.mnemonic)), &[]);
        }
        let (mnemonic, trap) = (text.mnemonic, Effects::of(Purpose::Trap));
        // Linux's Documentation/arch/powerpc/syscall64-abi.rst.
        let overwriting = |volatile| {
            Some(
                CALLS
                    .call(Number::In(GPR.at(0)), GPR.at(4))
                    .writing(self.facts.names.registers(volatile)),
            )
        };
        match mnemonic {
            "sc" if self.runs_linux && text.rest.is_empty() => {
                return overwriting("r0 r[3-12] cr0 ctr xer");
            }
            "scv" if self.runs_linux => {
                return overwriting("r0 r[3-12] cr[0-1] cr[5-7] ctr xer lr");
            }
            "sc" | "scv" | "attn" => return Some(trap),
            "trap" => return Some(trap.with_control(Control::Stop)),
            _ if starts_with_any(mnemonic, "rfi rfci rfdi rfmci hrfid rfscv rfebb") => {
                return Some(Effects::default().with_control(Control::Leave));
            }
            _ => {}
        }
        let Found { mut effects, raises_float_exceptions, .. } =
            TABLE.find(mnemonic, text, &self.facts.names)?;
        effects = self.with_runs(with_condition_bits(effects, text), text)?;
        (effects.loads, effects.stores) = accesses(mnemonic);
        let computes_floats =
            starts_with_any(mnemonic, "f mcrfs dtst xscmp xscv xsmax xsmin xstst xvcv xvf xvbf")
                && !starts_with_any(
                    mnemonic,
                    "fmr fabs fnabs fneg fcpsgn fsel fmrg xscvdpspn xscvspdpn xvcvbf16spn",
                );
        effects.writes.extend((raises_float_exceptions || computes_floats).then_some(FLOAT_FLAGS));
        effects = effects.writing(starts_with_any(mnemonic, "mtfs mffsc").then_some(FPSCR));
        let saturates = starts_with_any(mnemonic, "vadd vsub vpk vsum vmsum vmh vct")
            && mnemonic.ends_with('s');
        effects.writes.extend(
            (saturates || starts_with_any(mnemonic, "xvi16ger2s xvi8ger4s"))
                .then_some(VECTOR_FLAGS),
        );
        effects.writes.extend((mnemonic == "mtvscr").then_some(Part::whole(VSCR)));
        effects.reads_every_bit = starts_with_any(mnemonic, "divd mulhd popcntd");
        let system = |effects: Effects, purpose| Effects { purpose: Some(purpose), ..effects };
        Some(match mnemonic {
            // LLVM prints its last vector register as a float.
            "xsiexpqp" => return None,
            "isellt" | "iselgt" | "iseleq" => effects.reading(
                CR.get(["isellt", "iselgt", "iseleq"].iter().position(|own| *own == mnemonic)?),
            ),
            "mtcr" => effects.writing(CR.all()),
            "mtcrf" | "mtocrf" => {
                let mask: u8 = text.operands.first()?.parse().ok()?;
                let fields = (0..8).filter(|number| mask & 0x80 >> number != 0);
                Effects { writes: Vec::new(), implicit: Vec::new(), ..effects }
                    .writing(fields.flat_map(field))
            }
            // A conditional trap, whose handler returns nothing.
            _ if starts_with_any(mnemonic, "tw td") => system(effects, Purpose::Trap),
            "mtxer" => effects.writing(XER.all()),
            "mfcr" | "mfocrf" | "mfxer" | "mffs" | "mfvscr" | "mfspefscr" => {
                system(effects, Purpose::FlagsRead)
            }
            "mtfsf" | "mtfsfi" | "mtfsb0" | "mtfsb1" | "mtspefscr" => {
                system(effects, Purpose::ControlWrite)
            }
            "mtmsr" | "mtmsrd" | "wrtee" | "wrteei" => system(effects, Purpose::InterruptMask),
            "darn" => system(effects, Purpose::ChangingRead),
            // LLVM has a mnemonic for each of many special registers.
            _ if mnemonic.starts_with('m') && starts_with_any(&mnemonic[2..], UNPRIVILEGED) => {
                effects
            }
            _ if mnemonic.starts_with("mt") || starts_with_any(mnemonic, "tlbi slbi slbmte") => {
                system(effects, Purpose::SystemWrite)
            }
            _ if mnemonic.starts_with("mf") => system(effects, Purpose::ChangingRead),
            _ if starts_with_any(mnemonic, "dcbf dcbi dcbst icbi tlbsync") => {
                system(effects, Purpose::Barrier)
            }
            "vxor" | "xxlxor" | "xxleqv" | "vsubuwm" => effects.cancelling(),
            _ if starts_with_any(mnemonic, "vperm vsel vmrg vsldoi xxperm xxsel xxmrg xxsldwi") => {
                effects.picking_lanes()
            }
            _ => effects,
        })
    }
}

impl PowerPc {
    /// The first operand of some accesses starts a run of registers, which goes on from r31 to r0.
    fn with_runs(&self, effects: Effects, text: &Text) -> Option<Effects> {
        let first = text.operands.first().and_then(|name| self.facts.names.get(name));
        let Some(first) = first.and_then(|named| GPR.number(named.whole.first()?.register)) else {
            return Some(effects);
        };
        let count = match text.mnemonic {
            "lq" | "lqarx" | "stq" | "stqcx." => 2,
            "lwat" | "ldat" => return Some(effects.reading(GPR.get(first + 1))),
            "lmw" | "stmw" => 32 - first,
            // A length of zero stands for 32 bytes.
            "lswi" | "stswi" => (text.operands.last()?.parse::<usize>().ok()? + 31) % 32 / 4 + 1,
            // The length is in XER.
            "lswx" | "stswx" => 32,
            _ => 1,
        };
        let others = GPR.each((first + 1..first + count).map(|number| number % 32));
        Some(if text.mnemonic.starts_with('l') {
            effects.writing(others)
        } else {
            effects.reading(others)
        })
    }
}

/// Whether it loads, and whether it stores.
fn accesses(mnemonic: &str) -> (bool, bool) {
    let is_atomic = is_any(mnemonic, "lwat ldat stwat stdat");
    let computes = is_any(mnemonic, "li lis la lnia lvsl lvsr lwsync lxvkq stop");
    let has = |starts| is_atomic || (starts_with_any(mnemonic, starts) && !computes);
    (has("l evl hashchk"), has("st evst dcbz hashst"))
}

/// A table knows no single bit of the condition register, such as `eq` or `4*cr2+gt`.
fn with_condition_bits(mut effects: Effects, text: &Text) -> Effects {
    let bit = |operand: &str| {
        let (number, name) = operand
            .strip_prefix("4*cr")
            .and_then(|own| own.split_once('+'))
            .unwrap_or(("0", operand));
        let place = ["lt", "gt", "eq", "un"].iter().position(|own| *own == name)?;
        CR.get(4 * number.parse::<usize>().ok()? + place)
    };
    let mut bits = text.operands.iter().filter_map(|operand| bit(operand));
    if text.mnemonic.starts_with("cr") {
        effects = Effects::default().writing(bits.next());
    }
    effects.reading(bits)
}
