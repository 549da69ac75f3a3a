//! Arm and Thumb: what `audit` needs.

use super::lift::condition::Condition;
use super::lift::operands::{C, D, FLAGS, LR, N, R, SP, V, Z};
use crate::arch::audit::table::{Found, Table};
use crate::arch::audit::*;
use crate::machine::follow::Routine;
use crate::machine::prelude::*;
use crate::machine::{Address, Control, Effects, Number, Part, Purpose};
use smallvec::smallvec;

static TABLE: Table = Table::new(include_str!("effects.tsv"));

const SATURATION: Bank = D.listed(&["q"], Size::Bits(1));
const LANES: Bank = SATURATION.listed(&["ge"], Size::Bits(4));
const STATUS: Bank = LANES.listed(&["fpscr"], Size::Word);
const BANKS: &[Bank] = &[R, FLAGS, D, SATURATION, LANES, STATUS];
const Q: Register = SATURATION.at(0);
const GE: Register = LANES.at(0);
/// Its condition, saturation and exception flags.
const FPSCR: Part = Part { register: STATUS.at(0), mask: 0xf800_009f };

const CALLS: LinuxCalls = LinuxCalls {
    read: 3,
    write: 4,
    getpid: 20,
    gettid: 224,
    exit: 1,
    exit_group: 248,
    rt_sigreturn: 173,
};

const SATURATING: &str = "ssat usat qadd qsub qdadd qdsub smlabb smlabt smlatb smlatt smlaw smlad smlsd smuad \
    sqshl uqshl sqrshr uqrshl";
const SETTING_GE: &str = "sadd8 sadd16 ssub8 ssub16 sasx ssax uadd8 uadd16 usub8 usub16 uasx usax";
/// These only move floats, and raise no exception.
const MOVING: &str = "vmov vabs vneg vsel vdup vins vld vst vext vrev vtrn vzip vuzp";
const SHUFFLES: &str =
    "vext vzip vuzp vtrn vtbl vtbx vbsl vbit vbif vsli vsri vswp vins vmovn vcvtb vcvtt pkh";
const INTERRUPT_MASKS: &str =
    "primask faultmask basepri basepri_max primask_ns faultmask_ns basepri_ns";

struct Arm {
    facts: Facts,
    runs_linux: bool,
    is_thumb: bool,
}

pub fn instruction_set(target: &Target) -> Option<Box<dyn InstructionSet>> {
    let (names, features) = (names(), super::features::Features::of(target));
    let is_thumb = features.has("thumb-mode");
    let is_low = target.has_cfg("target_vendor", "apple")
        || (is_thumb && !target.has_cfg("target_os", "windows"));
    let general = match (is_thumb && !features.has("thumb2"), is_low) {
        (true, _) => "r[2-5] r1 r0 r6",
        (false, true) => "r[2-5] r1 r0 r8 r[10-12] r9 lr r6",
        (false, false) => "r[2-5] r1 r0 r[7-8] r10 r12 r9 lr r6",
    };
    let mut overwritten = names.parts("r[0-3] r12 lr");
    let has_floats = target.has_cfg("target_abi", "eabihf") || features.has("vfp2");
    if has_floats {
        overwritten.extend(names.parts("d[0-7]"));
    }
    if features.has("d32") {
        overwritten.extend(names.parts("d[16-31]"));
    }
    // Each operand of single precision has a register of double precision to itself, while they last.
    let singles = |name, count: usize| {
        let numbers = (0..count).step_by(2).chain((1..count).step_by(2));
        Class { name, registers: numbers.map(|number| format!("s{number}")).collect() }
    };
    let facts = Facts {
        classes: vec![
            Class::new("reg", general),
            singles("sreg", 32),
            singles("sreg_low16", 16),
            Class::new("dreg", "d[0-31]"),
            Class::new("dreg_low16", "d[0-15]"),
            Class::new("dreg_low8", "d[0-7]"),
            Class::new("qreg", "q[0-15]"),
            Class::new("qreg_low8", "q[0-7]"),
            Class::new("qreg_low4", "q[0-3]"),
        ],
        flags: FLAGS.all().chain([Q, GE]).map(Part::whole).chain([FPSCR]).collect(),
        frame_pointer: Some(R.at(if is_low { 7 } else { 11 })),
        base_pointer: Some(R.at(6)),
        link: Some(LR),
        link_describes_exceptions: true,
        widening_features: &["vfp2", "d32"],
        float_controls: vec![FloatControl::zero_by_default(
            FPSCR.register,
            0x07c8_9f00,
            has_floats,
        )],
        routines: if runs_linux(target) { user_helpers(&names) } else { Vec::new() },
        unset: vec![Part::whole(GE), Part { mask: 0xf000_0000, ..FPSCR }],
        returned: names.registers("r0 d0"),
        further_results: names.registers("r1 d[1-7]"),
        conventions: vec![overwritten],
        fallbacks: &[
            ("+vfp4,+neon,+d32,+fp64,+dsp,+hwdiv,+mp,+trustzone,+virtualization", ""),
            ("+v8.6a,+neon,+crypto,+crc,+fullfp16,+dotprod,+i8mm,+d32,+fp64,+dsp,+mve.fp", ""),
            ("", ".arm"),
            ("", ".thumb"),
        ],
        ..Facts::new(BANKS, names)
    };
    Some(Box::new(Arm { facts, runs_linux: runs_linux(target), is_thumb }))
}

/// Linux's Documentation/arch/arm/kernel_user_helpers.rst: `__kuser_get_tls`, `__kuser_cmpxchg`,
/// `__kuser_memory_barrier` and `__kuser_cmpxchg64`.
fn user_helpers(names: &Names) -> Vec<Routine> {
    let helper =
        |address, writes, purpose| Routine { address, writes: names.parts(writes), purpose };
    vec![
        helper(0xffff_0fe0, "r0", None),
        helper(0xffff_0fc0, "r0 r3 r12 CPSR", Some(Purpose::Barrier)),
        helper(0xffff_0fa0, "", Some(Purpose::Barrier)),
        helper(0xffff_0f60, "r0 r3 lr CPSR", Some(Purpose::Barrier)),
    ]
}

fn names() -> Names {
    let mut names = Names::default();
    names.add("sp", Named::new("r", [SP]));
    names.add("lr", Named::new("r", [LR]));
    names.add("pc", Named::new("r", []));
    names.add_numbered("r", 15, |n| Named::new("r", [R.at(n)]));
    names.add_numbered("d", 32, |n| Named::new("d", [D.at(n)]));
    names.add_numbered("q", 16, |n| Named::new("q", D.each([2 * n, 2 * n + 1])));
    names.add_numbered("s", 32, |n| {
        let half = Part { register: D.at(n / 2), mask: 0xffff_ffff << (32 * (n % 2)) };
        Named::of_parts("s", smallvec![half]).converting()
    });
    // LLVM's implicit operands, in capitals so that no listing has them.
    names.add("CPSR", Named::new("cpsr", FLAGS.all()));
    names.add("FPSCR_NZCV", Named::of_parts("fpscr", smallvec![FPSCR]));
    names
}

impl InstructionSet for Arm {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn spell(&self, _: &str, register: &str, modifier: Option<char>, _: bool) -> String {
        let quad = register.strip_prefix('q').and_then(|number| number.parse::<u8>().ok());
        match (quad, modifier) {
            (Some(number), Some('e')) => format!("d{}", 2 * number),
            (Some(number), Some('f')) => format!("d{}", 2 * number + 1),
            _ => register.to_owned(),
        }
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let general = |name| self.facts.names.register(name);
        let places = [(N, 31), (Z, 30), (C, 29), (V, 28), (Q, 27), (GE, 16)];
        match (text.mnemonic, text.exactly()?) {
            ("vmrs", ["APSR_nzcv", "fpscr"]) => {
                let status = cpu.read(FPSCR.register);
                places[..4].iter().for_each(|&(flag, at)| cpu.write(flag, status.field(at, 1)));
            }
            ("vmrs", [to, "fpscr"]) => cpu.write(general(to)?, cpu.read(FPSCR.register)),
            ("vmsr", ["fpscr", from]) => cpu.write(FPSCR.register, cpu.read(general(from)?)),
            ("mrs", [to, name]) if holds_flags(name) => {
                let insert = |word: Term<'b>, (flag, at)| word.insert(at, cpu.read(flag));
                cpu.write(general(to)?, places.into_iter().fold(cpu.undefined(32), insert));
            }
            ("msr", [name, from]) if holds_flags(name) => {
                let (word, written) = (cpu.read(general(from)?), written_flags(name));
                for (flag, at) in places.into_iter().filter(|(flag, _)| written.contains(flag)) {
                    cpu.write(flag, word.field(at, cpu.description.bits(flag)));
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// Only the table can tell a condition from the end of a name, as in `vmoveq` and `vceq`.
    fn predicate<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let (stem, _) = self.look_up(text)?;
        let condition = Condition::named(text.mnemonic[stem.len()..].split('.').next()?)?;
        cpu.only_if(condition.holds(cpu));
        Some(())
    }

    fn decoder(&self) -> Decoder<'_> {
        Decoder::Text(self)
    }

    /// "Run-time ABI for the Arm Architecture" has `__aeabi_read_tp` keep r1 to r3.
    fn special_callee(&self, call: &Text, _: &[Register]) -> Option<Vec<Part>> {
        call.rest.contains("__aeabi_read_tp").then(|| self.facts.names.parts("r0 r12"))
    }

    fn unrestored_mode(&self, directives: &[Text], _: bool) -> Option<usize> {
        last_switch(directives, self.is_thumb, |own| match (own.mnemonic, own.rest) {
            (".thumb", _) | (".code", "16") => Some(true),
            (".arm", _) | (".code", "32") => Some(false),
            _ => None,
        })
    }

    fn demands(&self, text: &Text) -> Vec<Demand> {
        let (mnemonic, names) = (text.mnemonic, &self.facts.names);
        let before_address = names.within(text.rest.split('[').next().unwrap_or_default());
        let is_exclusive_store = starts_with_any(mnemonic, "strex stlex");
        let mut demands =
            Demand::first_apart(&names.within(if is_exclusive_store { text.rest } else { "" }));
        if starts_with_any(mnemonic, "ldm stm push pop") {
            let list = text.rest.split_once('{').map_or("", |(_, list)| list);
            demands.push(Demand::Listed(names.within(list)));
        } else if !self.is_thumb
            && starts_with_any(mnemonic, "ldrd strd ldrexd strexd ldaexd stlexd")
        {
            demands.push(Demand::Consecutive(
                before_address.into_iter().skip(is_exclusive_store.into()).collect(),
            ));
        }
        demands
    }
}

fn holds_flags(name: &str) -> bool {
    is_any(name.split('_').next().unwrap_or(name), "apsr cpsr xpsr iapsr eapsr")
}

/// By the fields after the name of a status register.
fn written_flags(name: &str) -> Vec<Register> {
    let fields = name.split_once('_').map_or("nzcvq", |(_, fields)| fields);
    let conditions = FLAGS.all().chain([Q]).filter(|_| fields.contains(['n', 'f']));
    conditions.chain(fields.contains(['g', 's']).then_some(GE)).collect()
}

impl TextDecoder for Arm {
    fn effects(&self, text: &Text, earlier: &[&str]) -> Option<Effects> {
        if let Some(governs) = predicated_count(text.mnemonic)
            && text.mnemonic.starts_with('i')
        {
            return Some(Effects { governs, ..Effects::default() });
        }
        // A table has a label only as the address that it is assembled to.
        if starts_with_any(text.mnemonic, "ldr vldr") && !text.rest.contains('[') {
            let line = format!("{} {}, [pc]", text.mnemonic, text.rest.rsplit_once(',')?.0);
            return self.effects(&Text::parse(&line), earlier);
        }
        let (stem, found) = self.look_up(text)?;
        let Found { mut effects, raises_float_exceptions, has_address } = found;
        let is_swap = stem.starts_with("swp");
        effects.loads = is_swap || starts_with_any(stem, "ld vld fldm pop vpop tbb tbh rfe vlldm");
        effects.stores = is_swap || starts_with_any(stem, "st vst fstm push vpush srs vlstm");
        if effects.loads || effects.stores {
            self.move_list(&mut effects, stem, text, has_address);
        }
        self.write_back(&mut effects, text);
        let computes_floats = text.mnemonic.contains(".f") && !starts_with_any(stem, MOVING);
        // MVE keeps the carry of a long sum among the flags of the floats.
        if raises_float_exceptions || computes_floats || starts_with_any(stem, "vq vfma vadc vsbc")
        {
            effects.writes.push(FPSCR);
        }
        let is_per_lane = stem.ends_with(['8', '6']) && stem.starts_with('q');
        effects = effects.writing((starts_with_any(stem, SATURATING) && !is_per_lane).then_some(Q));
        effects = effects.writing(is_any(stem, SETTING_GE).then_some(GE));
        effects = effects.reading(text.rest.contains("rrx").then_some(C));
        effects.reads_every_bit = is_any(stem, "udiv sdiv umull smull");
        let (first, last) =
            (text.operands.first().unwrap_or(&""), text.operands.last().unwrap_or(&""));
        effects.governs = predicated_count(text.mnemonic).unwrap_or(0);
        let trap = Effects::of(Purpose::Trap);
        let takes_own_address = || {
            earlier.last().is_some_and(|own| {
                starts_with_any(own, "adr add orr")
                    && (own.contains("pc") || own.starts_with("adr"))
            })
        };
        Some(match stem {
            // The lowest bit of the address chooses between Arm and Thumb.
            "bx" if takes_own_address() => effects.for_purpose(Purpose::ModeSwitch),
            // These move the registers of user mode.
            _ if text.rest.ends_with('^') && !text.rest.contains("pc") => Effects {
                overrides_lifter: true,
                step: None,
                ..effects.for_purpose(Purpose::ModeSwitch)
            },

            "cps" | "setend" => effects.for_purpose(Purpose::ModeSwitch),
            "clrm" if text.rest.contains("apsr") => effects.writing(FLAGS.all().chain([Q, GE])),
            "vld1" | "vld2" | "vld3" | "vld4" => with_lane(effects, text),
            // musl's arch/arm/syscall_arch.h. Linux's nolibc also gives up lr, but musl relies on it.
            "svc" if self.runs_linux && *first == "#0" => {
                CALLS.call(Number::In(R.at(7)), R.at(1)).writing([R.at(0)])
            }
            "svc" | "hvc" | "smc" | "bkpt" | "hlt" => trap,
            "udf" | "trap" => trap.with_control(Control::Stop),
            "eret" | "bxns" => effects.with_control(Control::Leave),
            "cpsid" | "cpsie" => Effects::of(Purpose::InterruptMask),
            "mrs" if holds_flags(last) => effects.for_purpose(Purpose::FlagsRead),
            "vmrs" if *first == "APSR_nzcv" => effects,
            "vmrs" if last.starts_with("fpscr") => effects.for_purpose(Purpose::FlagsRead),
            "vmsr" if *first == "fpscr" => {
                effects.writing([FPSCR.register]).for_purpose(Purpose::ControlWrite)
            }
            "vmsr" if first.starts_with("fpscr") => {
                effects.writes.push(FPSCR);
                effects.for_purpose(Purpose::ControlWrite)
            }
            "msr" => write_status(effects, first),
            "mrc" | "mrc2" if text.rest.contains("nzcv") => effects.writing(FLAGS.all()),
            // The registers that identify the processor and the thread.
            "mrc" if text.rest.starts_with("p15") && is_any(text.operands.get(3)?, "c0 c13") => {
                effects
            }
            "mrs" | "vmrs" | "mrc" | "mrc2" | "mrrc" | "mrrc2" => {
                effects.for_purpose(Purpose::ChangingRead)
            }
            "mcr" => write_coprocessor(effects, &text.operands),
            "mcr2" | "mcrr" | "mcrr2" | "vmsr" | "wfi" | "wfe" | "sev" => {
                effects.for_purpose(Purpose::SystemWrite)
            }
            "sel" => effects.picking_lanes().reading([GE]),
            "veor" | "vsub" | "vbic" | "vceq" => effects.cancelling(),
            _ if starts_with_any(stem, SHUFFLES) => effects.picking_lanes(),
            _ => effects,
        })
    }
}

impl Arm {
    /// Also gives the mnemonic without its condition and its suffixes.
    fn look_up<'t>(&self, text: &Text<'t>) -> Option<(&'t str, Found)> {
        let (name, suffix) =
            text.mnemonic.split_at(text.mnemonic.find('.').unwrap_or(text.mnemonic.len()));
        let unconditional = name.split_at_checked(name.len().saturating_sub(2));
        let unconditional = unconditional.filter(|(_, code)| Condition::named(code).is_some());
        // MVE marks each instruction of a predicated block with `t` or `e`.
        let unpredicated = name.strip_suffix(['t', 'e']).filter(|_| name.starts_with('v'));
        let mut stems =
            [Some(name), unconditional.map(|(stem, _)| stem), unpredicated].into_iter().flatten();
        stems.find_map(|stem| {
            let mut spellings = [suffix, suffix.trim_end_matches(".w")].into_iter();
            let found = spellings
                .find_map(|own| TABLE.find(&format!("{stem}{own}"), text, &self.facts.names));
            Some((stem, found?))
        })
    }

    /// LLVM leaves out the write-back of some of NEON's accesses and of those of a coprocessor.
    fn write_back(&self, effects: &mut Effects, text: &Text) {
        let Some(at) = text.operands.iter().position(|own| own.starts_with('[')) else { return };
        // An option for a coprocessor stands in braces.
        let has_amount = text.operands.get(at + 1).is_some_and(|own| !own.starts_with('{'));
        if has_amount || text.operands[at].ends_with('!') {
            let name = text.operands[at][1..].split([':', ']', ',']).next();
            let base = name.and_then(|name| self.facts.names.get(name));
            effects.writes.extend(base.iter().flat_map(|named| &named.whole));
        }
    }

    /// The address and the write-back of an instruction that moves a list of registers.
    fn move_list(&self, effects: &mut Effects, stem: &str, text: &Text, has_address: bool) {
        let Some(list) = text.operands.iter().find(|own| own.starts_with('{')) else { return };
        let size = |name: &str| match name.trim_matches([' ', '{', '}']).as_bytes().first() {
            Some(b'd') => 8,
            Some(b'q') => 16,
            _ => 4,
        };
        let lane = text.mnemonic.rsplit('.').next().and_then(|bits| bits.parse::<i64>().ok());
        let lane = lane.filter(|_| list.contains('[')).map(|bits| bits / 8);
        let bytes = match lane {
            // To all lanes of two registers, `vld1` loads a single element.
            Some(bytes) if stem == "vld1" => bytes,
            _ => list.split(',').map(|name| lane.unwrap_or_else(|| size(name))).sum(),
        };
        // The forms that end in `x` pass over a further word.
        let bytes = bytes + if stem.ends_with('x') { 4 } else { 0 };
        let is_of_stack = stem.ends_with("push") || stem.ends_with("pop");
        let named = text.operands.iter().find(|own| !own.starts_with('{'));
        let name = named.map_or("sp", |own| {
            own.trim_start_matches('[').split([':', ']', '!']).next().unwrap_or(own)
        });
        let Some(base) = self.facts.names.get(name).and_then(|named| named.whole.first()) else {
            return;
        };
        let (lowest, amount) = match stem.trim_end_matches('x') {
            own if own.ends_with("push") || own.ends_with("db") => (-bytes, -bytes),
            "ldmda" | "stmda" => (4 - bytes, -bytes),
            "ldmib" | "stmib" => (4, bytes),
            _ => (0, bytes),
        };
        (effects.address, effects.bytes) =
            (Address::Based(base.register, lowest), Some(bytes as u32));
        let writes_back = is_of_stack || named.is_some_and(|own| own.ends_with('!'));
        if writes_back || !has_address {
            effects.step = writes_back.then_some((base.register, amount));
        }
    }
}

fn write_status(mut effects: Effects, name: &str) -> Effects {
    effects.writes.retain(|part| FLAGS.number(part.register).is_none());
    let fields = name.split_once('_').map_or("", |(_, fields)| fields);
    match holds_flags(name) {
        true if !name.starts_with("CPSR") || !fields.contains(['c', 'x']) => {
            effects.writing(written_flags(name))
        }
        true if written_flags(name).is_empty() => effects.for_purpose(Purpose::InterruptMask),
        true => effects.writing(written_flags(name)).for_purpose(Purpose::ControlWrite),
        // These are a byte wide.
        false if is_any(name, INTERRUPT_MASKS) => {
            effects.reads.iter_mut().flatten().for_each(|part| part.mask &= 0xff);
            effects.for_purpose(Purpose::InterruptMask)
        }
        false if is_any(name, "msp control") => effects.for_purpose(Purpose::ModeSwitch),
        false => effects.for_purpose(Purpose::SystemWrite),
    }
}

/// In coprocessor 15, c7 has the barriers and the maintenance of caches, and c8 that of TLBs. An operation
/// on a whole cache ignores its register.
fn write_coprocessor(effects: Effects, operands: &[&str]) -> Effects {
    match *operands {
        ["p10", "#7", _, "c1", ..] => {
            effects.writing([FPSCR.register]).for_purpose(Purpose::ControlWrite)
        }
        ["p15", _, _, "c7", "c8", _] => effects.for_purpose(Purpose::SystemWrite),
        ["p15", _, _, "c7", _, "#0" | "#4" | "#5" | "#6"] => Effects::of(Purpose::Barrier),
        ["p15", _, _, "c7", ..] => effects.for_purpose(Purpose::Barrier),
        ["p15", _, _, "c8", _, "#0" | "#4"] => Effects::of(Purpose::SystemWrite),
        _ => effects.for_purpose(Purpose::SystemWrite),
    }
}

/// How many instructions `it`, or MVE's `vpt` or `vpst`, makes conditional.
fn predicated_count(mnemonic: &str) -> Option<usize> {
    let stem = mnemonic.split('.').next()?;
    let others = ["it", "vpt", "vpst"].iter().find_map(|start| stem.strip_prefix(start))?;
    others.bytes().all(|letter| b"te".contains(&letter)).then_some(1 + others.len())
}

fn with_lane(effects: Effects, text: &Text) -> Effects {
    let lane = || {
        let (lane, _) = text.operands.first()?.split_once('[')?.1.split_once(']')?;
        Some((lane.parse().ok()?, text.mnemonic.rsplit('.').next()?.parse().ok()?))
    };
    let Some((lane, bits)) = lane() else { return effects };
    effects.into_lane(lane, bits, |own| D.number(own).is_some())
}
