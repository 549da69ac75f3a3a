//! x86: all that an instruction without exact semantics may write, and the accesses that it may make.

use super::flags::{self, Condition};
use super::operands::{LOCKED, Operand, Operands};
use super::registers::*;
use crate::machine::prelude::*;

/// What an instruction does to its last operand. It reads the others.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    Read,
    Written,
    Updated,
    /// It is an address that is not accessed as data.
    Named,
}

#[derive(Clone, Copy)]
struct Effects {
    last: Last,
    /// The registers that it writes without naming them.
    implicit: &'static [Register],
    sets_flags: bool,
    is_system: bool,
    /// The size of an operand in memory, if neither a suffix nor a register gives it.
    bytes: Option<u16>,
}

const READS: Effects =
    Effects { last: Last::Read, implicit: &[], sets_flags: false, is_system: false, bytes: None };
const WRITES: Effects = Effects { last: Last::Written, ..READS };
const UPDATES: Effects = Effects { last: Last::Updated, ..READS };
const NAMES: Effects = Effects { last: Last::Named, ..READS };

impl Effects {
    const fn and(self, implicit: &'static [Register]) -> Self {
        Self { implicit, ..self }
    }

    const fn flags(self) -> Self {
        Self { sets_flags: true, ..self }
    }

    const fn system(self) -> Self {
        Self { is_system: true, ..self }
    }

    const fn bytes(self, bytes: u16) -> Self {
        Self { bytes: Some(bytes), ..self }
    }
}

/// By name, without a size suffix.
#[rustfmt::skip]
const GENERAL_PURPOSE: &[(&str, Effects)] = &[
    ("div idiv", READS.and(&[AX, DX]).flags()),
    ("adcx adox", WRITES.flags()),
    ("pdep pext crc32", WRITES),
    ("neg", UPDATES.flags()),
    ("lea", WRITES.bytes(0)),
    // With a segment, control or debug register.
    ("mov", WRITES.system()),
    // These stores are weakly ordered, which the rules for x86 do not allow for.
    ("movnti movdiri", WRITES),
    ("cpuid", READS.and(&[AX, BX, CX, DX]).system()),
    ("rdtsc rdpmc rdmsr xgetbv rdpkru rdpru", READS.and(&[AX, DX]).system()),
    ("rdtscp", READS.and(&[AX, CX, DX]).system()),
    ("rdrand rdseed lar lsl", WRITES.flags().system()),
    ("in rdpid rdfsbase rdgsbase rdsspd rdsspq", WRITES.system()),
    ("sldt str smsw", WRITES.system().bytes(2)),
    ("sgdt sidt", WRITES.system().bytes(10)),
    ("lgdt lidt", READS.system().bytes(10)),
    ("lldt ltr lmsw", READS.system().bytes(2)),
    ("verr verw", READS.flags().system().bytes(2)),
    ("wrfsbase", READS.and(&[SEGMENT_BASES.at(0)]).system()),
    ("wrgsbase swapgs", READS.and(&[SEGMENT_BASES.at(1)]).system()),
    ("out hlt cli sti clac stac clts wrmsr xsetbv wrpkru invd wbinvd invpcid serialize ptwrite", READS.system()),
    ("monitor mwait monitorx mwaitx umonitor xend xabort", READS.system()),
    ("xtest umwait tpause", READS.flags().system()),
    ("vmcall vmmcall enclu encls", READS.and(&[AX, BX, CX, DX]).flags().system()),
    ("prefetch prefetchw prefetchwt1 prefetchnta prefetcht0 prefetcht1 prefetcht2 prefetchit0 prefetchit1", NAMES.system()),
    ("clflush clflushopt clwb cldemote invlpg", NAMES.system()),
    ("ldmxcsr vldmxcsr", READS.system().bytes(4)),
    ("stmxcsr vstmxcsr", WRITES.system().bytes(4)),
    ("emms femms", READS.and(&[X87_TAGS])),
];

pub fn approximate(mut op: Operands) -> Option<()> {
    op.list.iter().all(|operand| !matches!(operand, Operand::Unknown)).then_some(())?;
    let effects = if op.has_vector_register() {
        vector(&op)
    } else if let Some(effects) = op.look_up(general_purpose) {
        effects
    } else if let Some(effects) = whole_state(&op).or_else(|| system_call(&op)).or_else(|| x87(&op))
    {
        effects
    } else {
        let lift = op.look_up(special)?;
        return lift(&op);
    };
    apply(&op, effects)
}

fn general_purpose(name: &str) -> Option<Effects> {
    let row = GENERAL_PURPOSE.iter().find(|(names, _)| names.split(' ').any(|own| own == name));
    row.map(|&(_, effects)| effects)
}

fn apply(op: &Operands, effects: Effects) -> Option<()> {
    let cpu = op.cpu;
    let bytes = effects.bytes.unwrap_or(u16::from(op.bits().unwrap_or(op.word_bits()) / 8));
    for (position, &operand) in op.list.iter().enumerate() {
        let role = if position + 1 == op.list.len() { effects.last } else { Last::Read };
        match (operand, role) {
            (Operand::Memory(address), Last::Updated) if op.is_locked() => {
                cpu.read_modify_write(Binary::Second, address, cpu.undefined(op.bits()?), LOCKED);
            }
            (Operand::Memory(address), _) => access(op, address, bytes, role),
            (_, Last::Written | Last::Updated) => clobber(op, operand),
            _ => {}
        }
    }
    effects.implicit.iter().for_each(|&register| cpu.clobber(register));
    if effects.sets_flags {
        flags::clobber(cpu);
    }
    if effects.is_system {
        cpu.system();
    }
    Some(())
}

fn access<'b>(op: &Operands<'b, '_>, address: Term<'b>, bytes: u16, role: Last) {
    for offset in (0..bytes).step_by(8) {
        let (at, bits) = (address + i64::from(offset), 8 * (bytes - offset).min(8) as u8);
        let bits = bits.next_power_of_two();
        if matches!(role, Last::Read | Last::Updated) {
            op.cpu.load(at, bits);
        }
        if matches!(role, Last::Written | Last::Updated) {
            op.cpu.store(at, op.cpu.undefined(bits));
        }
    }
}

fn clobber(op: &Operands, operand: Operand) {
    let cpu = op.cpu;
    match operand {
        Operand::General(part) => part.write(cpu, cpu.undefined(part.bits)),
        Operand::Vector { number, .. } => {
            cpu.clobber(XMM.at(number));
            if op.name.starts_with('v') {
                cpu.clobber(YMM_UPPER.at(number));
            }
        }
        Operand::Mask(register) => cpu.clobber(register),
        _ => {}
    }
}

/// Every instruction of SSE, AVX, AVX-512 and MMX writes only its last operand, but for these.
fn vector(op: &Operands) -> Effects {
    const XMM0: &[Register] = &[XMM.at(0), YMM_UPPER.at(0)];
    let (cpu, name) = (op.cpu, op.name.trim_start_matches('v'));
    let is_like = |stems: &[&str]| stems.iter().any(|stem| name.starts_with(stem));
    let effects = if is_like(&["comis", "ucomis", "ptest", "testp", "ktest", "kortest"]) {
        // `vptestm` and `vptestnm` write a mask instead.
        if is_like(&["ptestm", "ptestnm"]) { WRITES } else { READS.flags() }
    } else if is_like(&["pcmpestri", "pcmpistri"]) {
        READS.and(&[CX]).flags()
    } else if is_like(&["pcmpestrm", "pcmpistrm"]) {
        READS.and(XMM0).flags()
    } else if is_like(&["maskmovdqu", "maskmovq"]) {
        access(op, cpu.read(DI), 16, Last::Written);
        READS
    } else {
        WRITES
    };
    // A gather or a scatter clears its mask, and `vp2intersect` writes two.
    if is_like(&["gather", "pgather", "scatter", "pscatter", "p2intersect"]) {
        op.list.first().filter(|_| op.list.len() == 3).inspect(|&&mask| clobber(op, mask));
        MASKS.all().for_each(|register| cpu.clobber(register));
    }
    // The MMX registers are the x87 stack.
    if op.list.iter().any(|operand| matches!(operand, Operand::Mmx)) {
        clobber_x87(cpu);
    }
    let width = |operand: &Operand| match *operand {
        Operand::Vector { lanes, .. } => 16 * lanes as u16,
        _ => 8,
    };
    let by_letter = || Some(1 << "bwdq".find(name.chars().last()?)?);
    effects.bytes(match name {
        _ if is_like(&["cvtsi2", "cvtusi2"]) => 4 << u16::from(name.ends_with('q')),
        _ if is_like(&["cvtss2", "cvttss2", "insertps", "extractps"]) => 4,
        _ if is_like(&["cvtsd2", "cvttsd2"]) => 8,
        _ if is_like(&["pinsr", "pextr", "pbroadcast"]) => by_letter().unwrap_or(8),
        _ if name.ends_with("ss") || name == "movd" => 4,
        _ if (name.ends_with("sd") && !name.starts_with('p')) || name == "movq" => 8,
        _ => op.list.iter().map(width).max().unwrap_or(8),
    })
}

fn clobber_x87<'b>(cpu: &'b Builder<'b>) {
    ST.all().chain([X87_TAGS]).for_each(|register| cpu.clobber(register));
}

fn x87(op: &Operands) -> Option<Effects> {
    // The forms with `fn` only leave out the wait for exceptions.
    let name = op.name.strip_prefix("fn").or(op.name.strip_prefix('f'))?;
    let is_like = |stems: &[&str]| stems.iter().any(|stem| name.starts_with(stem));
    let only_reads_control = is_like(&["stcw", "stsw", "stenv", "ldcw", "clex"]);
    if !only_reads_control {
        clobber_x87(op.cpu);
    }
    let is_integer = name.starts_with('i');
    let bytes = match name {
        "stcw" | "stsw" | "ldcw" => 2,
        "stenv" | "ldenv" => 28,
        "save" | "rstor" => 108,
        _ if name.ends_with('s') => 4 >> u16::from(is_integer),
        _ if name.ends_with('l') && !name.ends_with("ll") => 8 >> u16::from(is_integer),
        _ if is_integer => 8,
        _ => 10,
    };
    let effects = match name {
        "stsw" if op.list.is_empty() => READS.and(&[AX]),
        _ if is_like(&["st", "ist", "bstp", "save"]) => WRITES,
        _ if is_like(&["comi", "compi", "ucomi", "ucompi"]) => READS.flags(),
        _ => READS,
    };
    Some(effects.bytes(bytes))
}

/// The family of `fxsave` and `xrstor`. Beyond its first 512 bytes the area has no fixed size.
fn whole_state(op: &Operands) -> Option<Effects> {
    let (cpu, name) = (op.cpu, op.name.trim_start_matches('f'));
    let effects = if name.starts_with("xsave") {
        WRITES
    } else {
        name.starts_with("xrstor").then_some(())?;
        clobber_x87(cpu);
        XMM.all().chain(YMM_UPPER.all()).chain(MASKS.all()).for_each(|own| cpu.clobber(own));
        READS
    };
    if name == op.name {
        access(op, op.list.first()?.address()? + cpu.undefined(op.word_bits()), 8, effects.last);
    }
    Some(effects.system().bytes(512))
}

/// `syscall` keeps the return address in `rcx` and the flags in `r11`. Linux gives a result in `ax`
/// and restores the flags, where other systems also use `dx` and the carry flag.
fn system_call(op: &Operands) -> Option<Effects> {
    let is_linux = op.x86.target.llvm_triple.contains("linux");
    let effects = match (op.name, is_linux) {
        ("syscall", true) => READS.and(&[AX, CX, R11]),
        ("syscall", false) => READS.and(&[AX, CX, DX, R11]).flags(),
        ("int", true) => READS.and(&[AX]),
        ("int", false) => READS.and(&[AX, DX]).flags(),
        ("sysenter", _) => READS.and(&[AX, CX, DX]).flags(),
        _ => return None,
    };
    Some(effects.system())
}

fn special(name: &str) -> Option<super::Lift> {
    Some(match name {
        "movs" | "stos" | "lods" | "cmps" | "scas" | "ins" | "outs" => string,
        "push" | "pop" => segment_on_stack,
        "aadd" => |op| remote_atomic(op, Binary::Add),
        "aand" => |op| remote_atomic(op, Binary::And),
        "aor" => |op| remote_atomic(op, Binary::Or),
        "axor" => |op| remote_atomic(op, Binary::Xor),
        _ if Condition::after("cmp", name.strip_suffix("xadd")?).is_some() => compare_and_add,
        _ => return None,
    })
}

/// With `rep`, it goes on for a distance that the model does not follow.
fn string(op: &Operands) -> Option<()> {
    let (cpu, bytes) = (op.cpu, u16::from(op.bits()? / 8));
    let pointers: &[_] = match op.name {
        "movs" => &[(SI, Last::Read), (DI, Last::Written)],
        "cmps" => &[(SI, Last::Read), (DI, Last::Read)],
        "lods" | "outs" => &[(SI, Last::Read)],
        "scas" => &[(DI, Last::Read)],
        _ => &[(DI, Last::Written)],
    };
    for &(pointer, role) in pointers {
        access(op, cpu.read(pointer), bytes, role);
        if op.is_repeated() {
            access(op, cpu.read(pointer) + cpu.undefined(op.word_bits()), bytes, role);
            cpu.clobber(CX);
        }
        cpu.clobber(pointer);
    }
    match op.name {
        "lods" => clobber(op, Operand::General(Part::low(AX, op.bits()?))),
        "cmps" | "scas" => flags::clobber(cpu),
        "ins" | "outs" => cpu.system(),
        _ => {}
    }
    Some(())
}

fn segment_on_stack(op: &Operands) -> Option<()> {
    let (cpu, bits) = (op.cpu, super::moves::stack_bits(op));
    matches!(op.list[..], [Operand::SystemRegister]).then(|| cpu.system())?;
    match op.name {
        "push" => super::moves::push(cpu, cpu.undefined(bits)),
        _ => _ = super::moves::pop(cpu, bits),
    }
    Some(())
}

/// RAO-INT's operations are indivisible but weakly ordered, which the rules for x86 do not allow for.
fn remote_atomic(op: &Operands, operator: Binary) -> Option<()> {
    let [source, place] = op.exactly()?;
    let value = op.read_register(source, op.bits()?)?;
    op.cpu.read_modify_write(operator, place.address()?, value, Strength::NONE);
    Some(())
}

/// `cmpccxadd` locks without a prefix. It adds only if its condition holds.
fn compare_and_add(op: &Operands) -> Option<()> {
    let (cpu, [_, compared, place], bits) = (op.cpu, op.exactly()?, op.bits()?);
    let old = cpu.read_modify_write(Binary::Add, place.address()?, cpu.undefined(bits), LOCKED);
    flags::of_comparison(cpu, old, op.read_register(compared, bits)?);
    op.write(compared, old)
}
