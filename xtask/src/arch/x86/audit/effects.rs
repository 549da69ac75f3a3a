//! x86: the effects of an instruction, as iced-x86 gives them, and where they need mending.

use super::{
    INITIAL_X87_CONTROL, MMX, MXCSR, TILES, X86, X87_CONTROL, X87_DEPTH, X87_STATUS, ZMM_UPPER,
};
use crate::arch::audit::{LinuxCalls, is_any, starts_with_any};
use crate::arch::x86::lift::registers::{
    AX, CX, FLAGS, GENERAL, MASKS, R11, SI, SP, ST, XMM, YMM_UPPER,
};
use crate::machine::{
    Address, Control, Effects, Number, Part, Parts, Purpose, Register, Selector, Service, mask,
};
use iced_x86::{FlowControl, Instruction, InstructionInfo, OpAccess, OpKind, RflagsBits};
use smallvec::smallvec;
use std::ops::RangeInclusive;

/// In the order of the model's flags.
const FLAG_BITS: [u32; 7] = [
    RflagsBits::CF,
    RflagsBits::PF,
    RflagsBits::AF,
    RflagsBits::ZF,
    RflagsBits::SF,
    RflagsBits::OF,
    RflagsBits::DF,
];

/// Without a leading `v`, the starts of the mnemonics that may raise a floating-point exception.
const FLOAT_ARITHMETIC: &str = "add sub mul div sqrt min max cmp comi ucomi round rndscale dp hadd \
    hsub fm fnm fcm getexp getmant scalef reduce range fixupimm";
/// These replace a part of their first source and keep the rest.
const MERGING: &str = "pinsr insert movlp movhp movlhps movhlps movss movsd movsh cvtsi2 cvtusi2 cvtss2sd \
    cvtsd2ss cvtpi2 sqrtss sqrtsd rcpss rsqrtss roundss roundsd";
const SHUFFLES: &str =
    "palignr align shuf unpck punpck blend pblend perm2 permt2 permi2 pack pternlog";
const CHANGING_READS: &str =
    "rdtsc rdtscp rdpmc rdrand rdseed rdmsr rdpid rdpru rdpkru in smsw fnstsw fstsw lsl lar";
/// Those that any program may run. Each privileged instruction that is not named otherwise is one too.
const SYSTEM_WRITES: &str = "wrfsbase wrgsbase wrpkru mwait mwaitx umwait tpause";

const CALLS_64: LinuxCalls = LinuxCalls {
    read: 0,
    write: 1,
    getpid: 39,
    gettid: 186,
    exit: 60,
    exit_group: 231,
    rt_sigreturn: 15,
};
const CALLS_32: LinuxCalls = LinuxCalls {
    read: 3,
    write: 4,
    getpid: 20,
    gettid: 224,
    exit: 1,
    exit_group: 252,
    rt_sigreturn: 173,
};

/// The leaves of `cpuid` that take a sub-leaf in ecx, by Linux's `cpuid_function_is_indexed`.
const INDEXED_LEAVES: [u32; 16] =
    [4, 7, 0xb, 0xd, 0xf, 0x10, 0x12, 0x14, 0x17, 0x18, 0x1d, 0x1e, 0x1f, 0x23, 0x24, 0x8000_001d];
/// Any other leaf in these ranges takes none. A later one may.
const SETTLED_LEAVES: [RangeInclusive<u32>; 3] =
    [0..=0x1a, 0x4000_0000..=0x4000_0001, 0x8000_0000..=0x8000_001f];

/// What a displacement stands for that is not known until the code is linked.
#[derive(Clone, Copy)]
pub(super) enum Referent {
    /// A label of the block, or an entry of one of the linker's tables.
    Literal,
    Symbol,
}

impl X86 {
    /// `None` for bytes that are no instruction.
    pub(super) fn effects(
        &self,
        instruction: &Instruction,
        info: &InstructionInfo,
        referent: Option<Referent>,
    ) -> Option<Effects> {
        if instruction.is_invalid() {
            return None;
        }
        let name = format!("{:?}", instruction.mnemonic()).to_ascii_lowercase();
        let mut effects = on_registers(instruction, info, &name);
        on_memory(&mut effects, instruction, info, referent);
        self.on_upper_bits(&mut effects, instruction, info);
        effects.control = match instruction.flow_control() {
            FlowControl::Next | FlowControl::Interrupt => Control::Next,
            FlowControl::Exception => Control::Stop,
            FlowControl::Call | FlowControl::IndirectCall if name == "call" => Control::Call,
            FlowControl::Call | FlowControl::IndirectCall => Control::Next,
            FlowControl::ConditionalBranch => Control::Branch,
            FlowControl::XbeginXabortXend => {
                if name == "xbegin" {
                    Control::Branch
                } else {
                    Control::Next
                }
            }
            _ => Control::Leave,
        };
        let operands = || (0..instruction.op_count()).map(|at| instruction.op_register(at));
        let is_system = |register: iced_x86::Register| register.is_cr() || register.is_dr();
        let trap = Effects::of(Purpose::Trap);
        // The processor itself overwrites rcx and r11. By Linux's tools/include/nolibc/arch-x86.h, the
        // kernel gives back every other register but the result.
        let entering = |effects: Effects, registers: &[Register]| Effects {
            implicit: registers.to_vec(),
            ..effects.writing(registers.iter().copied())
        };
        Some(match &*name {
            "syscall" if self.runs_linux => {
                entering(CALLS_64.call(Number::In(AX), SI), &[AX, CX, R11])
            }
            "syscall" => entering(trap, &[CX, R11]),
            "int" if self.runs_linux && instruction.immediate8() == 0x80 => {
                entering(CALLS_32.call(Number::In(AX), CX), &[AX])
            }
            "int" | "int1" | "int3" | "into" | "sysenter" | "vmcall" | "vmmcall" | "vmgexit"
            | "tdcall" | "enclu" | "encls" => trap,
            "ud0" | "ud1" | "ud2" => trap.with_control(Control::Stop),
            "cli" | "sti" | "clgi" | "stgi" => Effects::of(Purpose::InterruptMask),
            "mfence" | "lfence" | "sfence" | "serialize" | "wbinvd" | "invd" | "clflush"
            | "clflushopt" | "clwb" => effects.without_access().for_purpose(Purpose::Barrier),
            "monitor" | "monitorx" | "umonitor" => {
                effects.without_access().for_purpose(Purpose::SystemWrite)
            }
            // It zeroes the cache line that rax points into.
            "clzero" => {
                Effects { stores: true, address: Address::Indexed([Some(AX), None]), ..effects }
            }
            "bsf" | "bsr" => {
                Effects { may_skip: parts(instruction.op0_register()).first().copied(), ..effects }
            }
            // The sum has 32 bits, also in a register of 64.
            "crc32" if instruction.op0_register() != instruction.op1_register() => {
                let sum = parts(instruction.op0_register());
                effects
                    .reads
                    .iter_mut()
                    .filter(|own| **own == sum)
                    .for_each(|own| own[0].mask &= mask(32));
                effects
            }
            "mov" if instruction.op0_register().is_segment_register() => {
                effects.reads.iter_mut().flatten().for_each(|own| own.mask &= mask(16));
                effects.for_purpose(Purpose::SystemWrite)
            }
            "lea"
                if matches!(referent, Some(Referent::Literal))
                    && instruction.is_ip_rel_memory_operand() =>
            {
                Effects { address: Address::Literal, ..effects }
            }
            // It marks the task as busy in the descriptor table.
            "ltr" => Effects { stores: true, address: Address::Unknown, source: None, ..effects },
            "pushf" | "pushfd" | "pushfq" | "lahf" => effects.for_purpose(Purpose::FlagsRead),
            "stmxcsr" | "vstmxcsr" => {
                Effects { saves: vec![MXCSR.register], ..effects.for_purpose(Purpose::FlagsRead) }
            }
            "fnstcw" | "fstcw" | "fnstenv" | "fstenv" => {
                Effects { saves: vec![X87_CONTROL], ..effects }
            }
            "fldcw" => effects.writing([X87_CONTROL]),
            "popf" | "popfd" | "popfq" => effects.for_purpose(Purpose::ControlWrite),
            "ldmxcsr" | "vldmxcsr" => {
                effects.writing([MXCSR.register]).for_purpose(Purpose::ControlWrite)
            }
            "fldenv" | "frstor" => effects
                .writing([X87_STATUS, X87_DEPTH, X87_CONTROL])
                .for_purpose(Purpose::ControlWrite),
            // The manual calls the flags undefined after these, and no processor changes them.
            "mov" if operands().any(is_system) => {
                effects.writes.retain(|part| FLAGS.number(part.register).is_none());
                let writes = is_system(instruction.op0_register());
                effects.for_purpose(if writes {
                    Purpose::SystemWrite
                } else {
                    Purpose::ChangingRead
                })
            }
            "cpuid" => {
                effects.reads.retain(|parts| parts[0].register == AX);
                Effects { selector: Some(leaves()), ..effects }
            }
            "emms" | "femms" => emptying_x87(Effects::default().writing(ST.all())),
            "fninit" | "finit" => resetting_x87(effects),
            // These save registers whatever they hold, so only the address and the mask must be set.
            _ if starts_with_any(&name, "fxsave xsave fnsave fsave") => {
                effects.reads.retain(|parts| GENERAL.number(parts[0].register).is_some());
                effects.saves = self.saved_state(&name).collect();
                if name.starts_with("fx") || name.starts_with('x') {
                    effects
                } else {
                    resetting_x87(effects)
                }
            }
            _ if starts_with_any(&name, "fxrstor xrstor") => {
                effects.writing(self.saved_state(&name)).for_purpose(Purpose::ControlWrite)
            }
            _ if is_any(&name, CHANGING_READS) => effects.for_purpose(Purpose::ChangingRead),
            _ if is_any(&name, SYSTEM_WRITES) || instruction.is_privileged() => {
                // One that enters a guest reads the flags only to save them.
                effects.reads.retain(|own| FLAGS.number(own[0].register).is_none());
                effects.for_purpose(Purpose::SystemWrite)
            }
            _ => effects,
        })
    }

    /// With VEX, a write clears the bits above 255. They hold something only where there is AVX-512.
    fn on_upper_bits(
        &self,
        effects: &mut Effects,
        instruction: &Instruction,
        info: &InstructionInfo,
    ) {
        let mut operands = (0..instruction.op_count()).map(|at| instruction.op_register(at));
        if !self.has_avx512 && !operands.any(|own| own.is_zmm()) {
            return;
        }
        for used in info.used_registers().iter().filter(|own| own.register().is_zmm()) {
            let upper = ZMM_UPPER.at(used.register().number());
            effects.writes.extend(is_write(used.access()).then_some(Part::whole(upper)));
            effects.saves.extend(effects.stores.then_some(upper));
        }
    }

    /// What an instruction that saves or restores the floating-point state may cover. Where the target
    /// has no SSE, that state is some other program's.
    fn saved_state(&self, name: &str) -> impl Iterator<Item = Register> + use<> {
        let count = if self.is_64 { 16 } else { 8 };
        let uppers = YMM_UPPER.each(0..if name.starts_with('x') { count } else { 0 });
        let uppers = uppers.chain(ZMM_UPPER.each(0..if name.starts_with('x') { count } else { 0 }));
        let statuses = [MXCSR.register, X87_STATUS, X87_CONTROL];
        let all = XMM.each(0..count).chain(uppers).chain(ST.all()).chain(statuses);
        all.take(if self.has_sse { usize::MAX } else { 0 })
    }
}

fn leaves() -> Selector {
    let plain = SETTLED_LEAVES.into_iter().flatten().filter(|leaf| !INDEXED_LEAVES.contains(leaf));
    let indexed = INDEXED_LEAVES.map(|leaf| (leaf, Service::ReadsArgument));
    let services = plain.map(|leaf| (leaf, Service::Plain)).chain(indexed).collect();
    Selector { number: Number::In(AX), services, argument: Part::low(CX, 32) }
}

fn emptying_x87(effects: Effects) -> Effects {
    Effects { sets: vec![(X87_DEPTH, 0)], overrides_lifter: true, ..effects.writing([X87_DEPTH]) }
}

fn resetting_x87(effects: Effects) -> Effects {
    let mut effects = emptying_x87(effects).writing([X87_CONTROL]);
    effects.sets.push((X87_CONTROL, INITIAL_X87_CONTROL));
    effects
}

fn on_registers(instruction: &Instruction, info: &InstructionInfo, name: &str) -> Effects {
    let stem = name.strip_prefix('v').unwrap_or(name);
    let mut effects = Effects {
        reads_every_bit: is_any(name, "div idiv mul mulx popcnt lzcnt tzcnt bsf bsr crc32")
            || starts_with_any(stem, "cvtsi2 cvtusi2")
            || instruction.is_string_instruction(),
        ..Effects::default()
    };
    let explicit: Vec<_> = (0..instruction.op_count())
        .map(|at| instruction.op_register(at))
        .chain([instruction.memory_base(), instruction.memory_index()])
        .map(iced_x86::Register::full_register)
        .collect();
    // The encodings without VEX merge into their destination, and the others from a further operand.
    let merged = instruction.op_register(u32::from(stem != name && instruction.op_count() > 2));
    let is_source_too =
        (1..instruction.op_count()).filter(|&at| instruction.op_register(at) == merged).count()
            > usize::from(stem != name);
    let merges = starts_with_any(stem, MERGING) && merged.is_vector_register() && !is_source_too;
    let scalar_bits = [("sd", 64), ("ss", 32)]
        .into_iter()
        .find(|(end, _)| stem.ends_with(end) && !stem.starts_with('p'));
    for used in info.used_registers() {
        let (register, access) = (used.register(), used.access());
        let mut parts = parts(register);
        if !explicit.contains(&register.full_register()) {
            effects.implicit.extend(parts.iter().map(|part| part.register));
        }
        match scalar_bits {
            // A scalar result leaves the other lanes as they were, set or not.
            Some((_, bits))
                if merges
                    && register == merged
                    && access == OpAccess::ReadWrite
                    && stem == name =>
            {
                effects.writes.push(Part::low(parts[0].register, bits));
            }
            _ if is_write(access) => effects.writes.extend(parts.iter().copied()),
            _ => {}
        }
        if let Some((_, bits)) =
            scalar_bits.filter(|_| register.is_xmm() && !stem.starts_with("cvt"))
        {
            parts = smallvec![Part::low(parts[0].register, bits)];
        }
        // A vector that is written only under a mask is merged into, and need not be set.
        let is_read = is_read(access)
            || (access == OpAccess::ReadCondWrite && !register.is_vector_register());
        let is_left_out = register.is_st() || (merges && register == merged);
        if is_read && !parts.is_empty() && !is_left_out {
            effects.reads.push(parts);
        }
    }
    let flags = |bits: u32| {
        FLAGS.all().zip(FLAG_BITS).filter(move |(_, bit)| bits & bit != 0).map(|(flag, _)| flag)
    };
    effects = effects
        .reading(flags(instruction.rflags_read()))
        .writing(flags(instruction.rflags_modified()));
    let has_vector = info.used_registers().iter().any(|own| own.register().is_vector_register());
    let is_float =
        stem.starts_with("cvt") || (has_vector && starts_with_any(stem, FLOAT_ARITHMETIC));
    effects.writes.extend(is_float.then_some(MXCSR));
    on_x87(&mut effects, instruction, info, name);
    // MMX lies in the registers of x87, and marks them all as full.
    if info.used_registers().iter().any(|own| own.register().is_mm())
        && !instruction.is_save_restore_instruction()
    {
        effects = Effects { overrides_lifter: true, ..effects.writing([X87_DEPTH]) };
    }
    match stem {
        _ if starts_with_any(stem, "pcmpeq pcmpgt psub pxor pandn xorp kxor kxnor") => {
            // iced-x86 may list a register once that stands for both sources.
            let last = instruction.op_count() - 1;
            let is_twice = instruction.op_kind(last) == OpKind::Register
                && instruction.op_register(last) == instruction.op_register(last - 1);
            let mask = parts(instruction.op_mask());
            effects.reads.retain(|own| !is_twice || *own == mask);
            effects
        }
        _ if stem.starts_with("pternlog") => effects.cancelling().picking_lanes(),
        _ if starts_with_any(stem, SHUFFLES) => effects.picking_lanes(),
        _ => effects,
    }
}

/// The x87 stack is followed only by its depth.
fn on_x87(effects: &mut Effects, instruction: &Instruction, info: &InstructionInfo, name: &str) {
    let stack = instruction.fpu_stack_increment_info();
    let conditions = RflagsBits::C0 | RflagsBits::C1 | RflagsBits::C2 | RflagsBits::C3;
    // After a move of the control word or the environment, the manual merely calls the conditions undefined.
    let only_controls = is_any(name, "fldcw fnstcw fstcw fnstsw fstsw fnstenv fstenv fnop wait");
    if stack.writes_top() || (instruction.rflags_modified() & conditions != 0 && !only_controls) {
        effects.writes.push(Part::whole(X87_STATUS));
        effects.overrides_lifter = true;
    }
    let sources =
        info.used_registers().iter().filter(|own| own.register().is_st() && is_read(own.access()));
    let least = sources.map(|own| own.register().number() as i8 + 1).max().unwrap_or(0);
    // These work on empty registers too.
    let takes_any = instruction.is_save_restore_instruction()
        || starts_with_any(name, "fxam ffree fincstp fdecstp fnsave fsave fxsave");
    if (least > 0 || stack.increment() < 0) && !takes_any {
        effects.depths = Some((X87_DEPTH, least..=8 + stack.increment().min(0) as i8));
    }
    if stack.increment() != 0 {
        effects.writes.extend(ST.all().map(Part::whole));
        effects.step = Some((X87_DEPTH, (-stack.increment()).into()));
    }
}

fn on_memory(
    effects: &mut Effects,
    instruction: &Instruction,
    info: &InstructionInfo,
    referent: Option<Referent>,
) {
    let mut accesses = info.used_memory().to_vec();
    accesses.sort_by_key(|own| !is_write(own.access()));
    effects.loads =
        accesses.iter().any(|own| is_read(own.access()) || own.access() == OpAccess::ReadCondWrite);
    effects.stores = accesses.iter().any(|own| is_write(own.access()));
    let pointers = accesses.iter().flat_map(|own| [own.base(), own.index()]);
    effects.pointers = pointers.flat_map(parts).collect();
    // With `rep`, iced-x86 gives the length as 0.
    effects.bytes =
        accesses.first().map(|own| own.memory_size().size() as u32).filter(|&own| own > 0);
    if instruction.is_string_instruction() {
        let mut used = info.used_registers().iter().flat_map(|own| parts(own.register()));
        let count = used.find(|part| part.register == CX);
        effects.pointers.extend(count);
        effects.repeats = count.map(|own| (own, instruction.memory_size().size() as u32));
    }
    let mut addresses = accesses.iter().map(|own| {
        let [base, index] = [own.base(), own.index()].map(|own| Some(parts(own).first()?.register));
        match (referent.filter(|_| base != Some(SP)), base, index) {
            (Some(Referent::Literal), ..) => Address::Literal,
            (None, Some(base), None) => Address::Based(base, (own.displacement() as i32).into()),
            _ => Address::Indexed([base, index]),
        }
    });
    (effects.address, effects.source) = (addresses.next().unwrap_or_default(), addresses.next());
    let pops_itself = instruction.stack_pointer_increment() > 0
        && instruction.op0_register().full_register() == iced_x86::Register::RSP;
    if instruction.stack_pointer_increment() != 0
        && instruction.flow_control() == FlowControl::Next
        && !pops_itself
    {
        effects.step = Some((SP, instruction.stack_pointer_increment().into()));
    }
    // A call comes back with the stack as it was.
    if instruction.flow_control() != FlowControl::Next {
        effects.writes.retain(|part| part.register != SP);
    }
}

fn is_read(access: OpAccess) -> bool {
    matches!(access, OpAccess::Read | OpAccess::CondRead | OpAccess::ReadWrite)
}

fn is_write(access: OpAccess) -> bool {
    use OpAccess::*;
    matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite)
}

fn parts(register: iced_x86::Register) -> Parts {
    use iced_x86::Register::{AH, BH};
    let number = register.number();
    match register {
        _ if (AH..=BH).contains(&register) => {
            smallvec![Part {
                register: GENERAL.at(register.full_register().number()),
                mask: 0xff00
            }]
        }
        _ if register.is_gpr() => {
            smallvec![Part::low(
                GENERAL.at(register.full_register().number()),
                8 * register.size() as u8
            )]
        }
        _ if register.is_xmm() => smallvec![Part::whole(XMM.at(number))],
        _ if register.is_vector_register() => {
            [XMM.at(number), YMM_UPPER.at(number)].map(Part::whole).into()
        }
        _ if register.is_k() => smallvec![Part::whole(MASKS.at(number))],
        _ if register.is_mm() => smallvec![Part::whole(MMX.at(number))],
        _ if register.is_tmm() => smallvec![Part::whole(TILES.at(number))],
        // `asm.rules.x86-x87`: a block clobbers all of the x87 stack or none of it.
        _ if register.is_st() => ST.all().map(Part::whole).collect(),
        _ => Parts::new(),
    }
}
