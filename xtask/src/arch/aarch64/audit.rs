//! AArch64: what `audit` needs.

use super::lift::registers::{FLAGS, LR, SP, V, X};
use crate::arch::audit::table::{Found, Table};
use crate::arch::audit::*;
use crate::machine::prelude::*;
use crate::machine::{Control, Effects, Number, Part, Purpose};

static TABLE: Table = Table::new(include_str!("effects.tsv"));

/// SVE's predicates, of which the bits for the shortest vectors stand for all.
const P: Bank = FLAGS.numbered("p", 16, Size::Bits(16));
/// A few bits stand for all those of a vector above 127.
const Z_UPPER: Bank = P.numbered("z", 32, Size::Bits(8));
const STATUS: Bank = Z_UPPER.listed(&["ffr", "fpsr", "fpcr"], Size::Word);
const FFR: Register = STATUS.at(0);
const FPSR: Register = STATUS.at(1);
const FPCR: Register = STATUS.at(2);
const BANKS: &[Bank] = &[X, X.listed(&["sp"], Size::Word), V, FLAGS, P, Z_UPPER, STATUS];

/// The starts of the names of the system registers that stay as they are while a thread runs.
const STEADY: &str = "id_ midr revidr aidr ctr_ dczid tpidr cntfrq currentel";
const INTERRUPT_MASKS: &str = "daif daifset daifclr allint icc_pmr_el1";
const ATOMIC_OPERATIONS: &str =
    "add clr eor set smax smin umax umin fadd fmax fmin bfadd bfmax bfmin";
/// These pick or merge lanes.
const SHUFFLES: &str = "ext zip uzp trn tbl tbx bsl bit bif sli sri sel splice insr xtn2 sqxtn2 uqxtn2 \
    sqxtun2 shrn2 rshrn2 sqshrn2 uqshrn2 sqrshrn2 uqrshrn2 sqshrun2 sqrshrun2 addhn2 subhn2 raddhn2 \
    rsubhn2 fcvtn2 fcvtxn2 bfcvtn2";

struct AArch64 {
    facts: Facts,
    runs_linux: bool,
    has_sve: bool,
}

pub fn instruction_set(target: &Target) -> Option<Box<dyn InstructionSet>> {
    let names = names();
    let reserves_x18 =
        ["android", "fuchsia", "windows"].iter().any(|os| target.has_cfg("target_os", os))
            || target.has_cfg("target_vendor", "apple")
            || target.has_cfg("target_env", "ohos");
    let mut overwritten = names.parts("x[0-17] x30");
    if target.has_feature("neon") {
        overwritten.extend(names.parts("v[0-7] v[16-31]"));
        // Only the low half of these is preserved.
        overwritten.extend(V.each(8..16).map(|register| Part { register, mask: u128::MAX << 64 }));
    }
    if target.has_feature("sve") {
        overwritten.extend(names.parts("p[0-15]"));
    }
    let mut general = Class::new("reg", "x[9-15] x[20-28] x[2-8] x1 x0 x17 x16 x30 x19");
    general.registers.extend((!reserves_x18).then(|| "x18".to_owned()));
    let facts = Facts {
        classes: vec![general, Class::new("vreg", "v[0-31]"), Class::new("vreg_low16", "v[0-15]")],
        flags: FLAGS.all().chain([FPSR]).map(Part::whole).collect(),
        float_controls: vec![FloatControl::zero_by_default(
            FPCR,
            0x07c8_bf07,
            target.has_feature("neon"),
        )],
        upper_bits: UpperBits::of_banks(Z_UPPER, V),
        widening_features: &["neon", "sve"],
        reserved: X.each(reserves_x18.then_some(18)).collect(),
        frame_pointer: Some(X.at(29)),
        base_pointer: Some(X.at(19)),
        link: Some(LR),
        returned: names.registers("x0 v0"),
        further_results: names.registers("x1 v[1-3]"),
        needs_aligned_stack: true,
        conventions: vec![overwritten],
        fallbacks: &[("+all", "")],
        ..Facts::new(BANKS, names)
    };
    Some(Box::new(AArch64 {
        facts,
        runs_linux: runs_linux(target),
        has_sve: target.has_feature("sve"),
    }))
}

fn names() -> Names {
    let mut names = Names::default();
    names.add_numbered("x", 31, |n| Named::new("x", [X.at(n)]));
    names.add_numbered("w", 31, |n| Named::new("w", [X.at(n)]).low(32));
    names.add_numbered("v", 32, |n| Named::new("v", [V.at(n)]));
    names.add_numbered("z", 32, |n| Named::new("z", [V.at(n)]));
    for (kind, bits) in [("q", 128), ("d", 64), ("s", 32), ("h", 16), ("b", 8)] {
        names.add_numbered(kind, 32, |n| Named::new(kind, [V.at(n)]).low(bits));
    }
    for prefix in ["p", "pn"] {
        names.add_numbered(prefix, 16, |n| Named::new("p", [P.at(n)]));
    }
    names.add("sp", Named::new("x", [SP]));
    names.add("wsp", Named::new("w", [SP]).low(32));
    names.add("xzr", Named::new("x", []));
    names.add("wzr", Named::new("w", []));
    names.add("ffr", Named::new("ffr", [FFR]));
    names.add("nzcv", Named::new("nzcv", FLAGS.all()));
    names
}

impl InstructionSet for AArch64 {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn spell(&self, _: &str, register: &str, modifier: Option<char>, _: bool) -> String {
        modifier.map_or_else(|| register.to_owned(), |letter| format!("{letter}{}", &register[1..]))
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let general = |name| self.facts.names.register(name);
        let status = |name: &str| STATUS.find(&name.to_ascii_lowercase());
        match (text.mnemonic, text.exactly()?) {
            ("mrs", [to, name]) => cpu.write(general(to)?, cpu.read(status(name)?)),
            ("msr", [name, "xzr"]) => cpu.write(status(name)?, 0),
            ("msr", [name, from]) => cpu.write(status(name)?, cpu.read(general(from)?)),
            _ => return None,
        }
        Some(())
    }

    fn decoder(&self) -> Decoder<'_> {
        Decoder::Text(self)
    }

    /// The helpers for atomics and for probing the stack keep to the registers of a veneer.
    fn special_callee(&self, call: &Text, _: &[Register]) -> Option<Vec<Part>> {
        let names = &self.facts.names;
        let helper = call.rest.split_once("__aarch64_").map_or("", |(_, name)| name);
        let is_special = starts_with_any(helper, "cas swp ldadd ldclr ldeor ldset")
            || call.rest.contains("__chkstk");
        is_special.then(|| names.parts("x[16-17]"))
    }

    fn demands(&self, text: &Text) -> Vec<Demand> {
        if !starts_with_any(text.mnemonic, "stx stlx") {
            return Vec::new();
        }
        Demand::first_apart(&self.facts.names.within(text.rest))
    }
}

impl TextDecoder for AArch64 {
    /// Any write to a vector also sets its bits above 127. They hold something only where there is SVE.
    fn effects(&self, text: &Text, _: &[&str]) -> Option<Effects> {
        let mut effects = self.on_low_bits(text)?;
        let is_scalable = text.rest.trim_start_matches(['{', ' ']).starts_with('z');
        let upper = |part: &Part| Some(Z_UPPER.at(V.number(part.register)?));
        if is_scalable && effects.stores {
            effects.saves = effects.reads.iter().flatten().filter_map(upper).collect();
        }
        let written = effects.writes.iter().filter(|_| is_scalable || self.has_sve);
        let written: Vec<_> = written.filter_map(upper).collect();
        Some(effects.writing(written))
    }
}

impl AArch64 {
    fn on_low_bits(&self, text: &Text) -> Option<Effects> {
        // Apple's syntax has the arrangement on the mnemonic.
        let is_conditional = starts_with_any(text.mnemonic, "b. bc.");
        let mnemonic =
            if is_conditional { text.mnemonic } else { text.mnemonic.split('.').next()? };
        let trap = Effects::of(Purpose::Trap);
        match mnemonic {
            // Linux's tools/include/nolibc/arch-arm64.h. Its sve.rst adds that the predicates and the
            // bits above 127 become zero.
            "svc" if self.runs_linux => {
                let zeroed = P.all().chain([FFR]).chain(Z_UPPER.all()).filter(|_| self.has_sve);
                let call = LinuxCalls::GENERIC.call(Number::In(X.at(8)), X.at(1));
                return Some(call.writing([X.at(0)]).writing(zeroed));
            }
            "svc" | "hvc" | "smc" | "brk" | "hlt" => return Some(trap),
            "udf" => return Some(trap.with_control(Control::Stop)),
            "eret" | "eretaa" | "eretab" | "drps" => {
                return Some(Effects::default().with_control(Control::Leave));
            }
            "smstart" | "smstop" if text.rest != "za" => {
                return Some(with_new_mode(Effects::default()));
            }
            // Without the feature, LLVM prints these by their numbers: `pacia1716` and its kin, and `chkfeat`.
            "hint" if is_any(text.rest, "#8 #10 #12 #14") => {
                return Some(overriding(
                    Effects::default().reading(X.each(16..18)).writing([X.at(17)]),
                ));
            }
            "hint" if text.rest == "#40" => {
                return Some(overriding(
                    Effects::default().reading([X.at(16)]).writing([X.at(16)]),
                ));
            }
            _ => {}
        }
        let Found { mut effects, raises_float_exceptions, has_address } =
            TABLE.find(mnemonic, text, &self.facts.names)?;
        let operation = mnemonic.get(2..).unwrap_or_default();
        let is_atomic = starts_with_any(mnemonic, "swp cas rcw")
            || (starts_with_any(mnemonic, "ld st")
                && starts_with_any(operation.trim_start_matches('t'), ATOMIC_OPERATIONS));
        effects.loads =
            is_atomic || mnemonic.starts_with("ld") || (has_address && mnemonic.starts_with("cpy"));
        effects.stores =
            is_atomic || (has_address && starts_with_any(mnemonic, "st cpy set gcsst"));
        let is_of_sve = text.rest.starts_with(['z', 'p']) || text.rest.starts_with("{ z");
        let saturates = starts_with_any(mnemonic, "sq uq suq usq")
            && !is_of_sve
            && !text.rest.starts_with(['x', 'w']);
        let computes_floats = starts_with_any(mnemonic, "f bfm bfc bfd scvtf ucvtf")
            && !starts_with_any(
                mnemonic,
                "fmov fabs fneg fcsel fdup fcpy fexpa ftssel bfm bfc bfdot",
            );
        if raises_float_exceptions || saturates || computes_floats {
            effects = effects.writing([FPSR]);
        }
        effects.reads_every_bit = starts_with_any(mnemonic, "udiv sdiv umulh smulh scvtf ucvtf")
            && text.operands.last().is_some_and(|source| source.starts_with(['x', 'w']));
        Some(match mnemonic {
            "mrs" | "mrrs" => read_system(effects, text.operands.last()?),
            "msr" | "msrr" => write_system(effects, text.operands.first()?),
            "dc" if text.rest.contains("zva") => Effects { stores: true, ..effects },
            "dc" | "ic" => effects.for_purpose(Purpose::Barrier),
            "tlbi" | "tlbip" | "at" | "sys" | "sysp" | "wfi" | "wfe" | "sev" => {
                effects.for_purpose(Purpose::SystemWrite)
            }
            // LLVM has the result as a source.
            "sysl" => {
                let result = effects.reads.iter().flatten().map(|part| part.register);
                Effects::of(Purpose::ChangingRead).writing(result)
            }
            // The lifter signs only return addresses.
            _ if starts_with_any(mnemonic, "pac aut xpacd")
                && !effects.writes.contains(&Part::whole(LR)) =>
            {
                overriding(effects)
            }
            "irg" => effects.for_purpose(Purpose::ChangingRead),
            "ld1" | "ld2" | "ld3" | "ld4" => with_lane(effects, text),
            "eor" | "sub" | "bic" | "cmeq" | "cmge" | "cmhs" => effects.cancelling(),
            _ if starts_with_any(mnemonic, SHUFFLES) || text.rest.contains("/m") => {
                effects.picking_lanes()
            }
            _ => effects,
        })
    }
}

fn overriding(effects: Effects) -> Effects {
    Effects { overrides_lifter: true, ..effects }
}

fn with_lane(effects: Effects, text: &Text) -> Effects {
    let lane = || {
        let (list, lane) = text.operands.first()?.strip_suffix(']')?.split_once("}[")?;
        let (_, size) = list.rsplit_once('.').or(text.mnemonic.split_once('.'))?;
        Some((lane.parse().ok()?, 8 << "bhsd".find(size.trim())?))
    };
    let Some((lane, bits)) = lane() else { return effects };
    effects.into_lane(lane, bits, |own| V.number(own).is_some())
}

/// Entering or leaving streaming mode resets the vectors, the predicates and FPSR.
fn with_new_mode(effects: Effects) -> Effects {
    effects.for_purpose(Purpose::SystemWrite).writing(V.all().chain(P.all()).chain([FPSR]))
}

/// LLVM has every move of a system register write the flags.
fn without_flags(mut effects: Effects) -> Effects {
    effects.writes.retain(|part| FLAGS.number(part.register).is_none());
    effects
}

fn read_system(effects: Effects, name: &str) -> Effects {
    let (effects, name) = (without_flags(effects), name.to_ascii_lowercase());
    match &*name {
        "nzcv" | "fpsr" => effects.for_purpose(Purpose::FlagsRead),
        // These say in the flags whether they have a number.
        "rndr" | "rndrrs" | "s3_3_c2_c4_0" | "s3_3_c2_c4_1" => {
            effects.writing(FLAGS.all()).for_purpose(Purpose::ChangingRead)
        }
        _ if starts_with_any(&name, STEADY) => effects,
        _ => effects.for_purpose(Purpose::ChangingRead),
    }
}

fn write_system(effects: Effects, name: &str) -> Effects {
    let effects = without_flags(effects);
    match name {
        "NZCV" => effects.writing(FLAGS.all()),
        "FPSR" => effects.writing([FPSR]),
        _ if is_any(name, "svcr s3_3_c4_c2_2") => with_new_mode(effects),
        _ if is_any(name, "spsel") => effects.for_purpose(Purpose::ModeSwitch),
        _ if is_any(name, INTERRUPT_MASKS) => effects.for_purpose(Purpose::InterruptMask),
        _ => effects.for_purpose(Purpose::SystemWrite),
    }
}
