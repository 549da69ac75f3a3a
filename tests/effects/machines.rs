//! The machines that run instructions: their emulators, and how each register is loaded and saved.
//!
//! In the assembly, `<b>` is the register that addresses the cell, `<n>` the number of a register, and
//! `; ` ends a line.

use crate::renew::{ARMV8, LOONGARCH, RISCV};
use std::ops::Range;

pub struct Machine {
    pub name: &'static str,
    /// The folder with its table, and its `target_arch`.
    pub family: &'static str,
    pub arch: &'static str,
    pub triple: &'static str,
    /// For clang, which builds the runner.
    pub flags: &'static str,
    /// For llvm-mc, which assembles the instructions.
    pub options: &'static str,
    pub features: &'static str,
    /// With its arguments. It is empty for the host.
    pub emulator: &'static str,
    /// read, write, exit, sigaltstack, rt_sigaction and mprotect.
    pub calls: [usize; 6],
    /// Defines `land`, which calls `resume` on a fresh stack, and `system_call`.
    pub glue: &'static str,
    /// Goes to `land` with no signal.
    pub finish: &'static str,
    pub nop: &'static str,
    /// These two leave the flags alone.
    pub address: &'static str,
    pub advance: &'static str,
    pub bases: [&'static str; 2],
    /// They are loaded in this order and saved in the other, so each may use those after it.
    pub groups: Vec<Group>,
}

pub struct Group {
    numbers: Range<usize>,
    values: Values,
    load: &'static str,
    save: &'static str,
    pieces: Vec<Piece>,
}

/// The name of a register of the model, the bit of the cell where it starts, and its bits that count.
pub type Piece = (String, usize, u128);

pub struct Cell {
    pub values: Values,
    pub load: String,
    pub save: String,
    pub pieces: Vec<Piece>,
    /// The name of a general register.
    pub general: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Values {
    General,
    Lanes,
    /// With the bits that may be set.
    Flags(u64),
    Sticky { free: u64, fixed: u64 },
    /// With its first words.
    Image(&'static [u64]),
}

use Values::{Flags, General, Lanes};

const W32: u128 = u32::MAX as u128;
const W64: u128 = u64::MAX as u128;
const W128: u128 = u128::MAX;
const GENERIC_CALLS: [usize; 6] = [63, 64, 93, 132, 134, 226];
const EARLY_CALLS: [usize; 6] = [3, 4, 1, 186, 174, 125];

impl Machine {
    pub fn cells(&self) -> Vec<Cell> {
        let cell = |group: &Group, number: usize| {
            let fill = |text: &str| text.replace("<n>", &number.to_string());
            let pieces: Vec<_> =
                group.pieces.iter().map(|(name, at, mask)| (fill(name), *at, *mask)).collect();
            let general = matches!(group.values, General).then(|| pieces[0].0.clone());
            // Only x86 has no numbers for its general registers.
            let fill = |text| fill(text).replace("<name>", general.as_deref().unwrap_or_default());
            let (load, save) = (fill(group.load), fill(group.save));
            Cell { values: group.values, load, save, pieces, general }
        };
        let cells = self.groups.iter().flat_map(|own| own.numbers.clone().map(|n| cell(own, n)));
        cells.collect()
    }

    pub fn is_big_endian(&self) -> bool {
        matches!(self.arch, "s390x" | "powerpc64")
    }
}

fn group(
    numbers: Range<usize>,
    values: Values,
    [load, save]: [&'static str; 2],
    pieces: &[(&str, usize, u128)],
) -> Group {
    let pieces = pieces.iter().map(|&(name, at, mask)| (name.to_owned(), at, mask)).collect();
    Group { numbers, values, load, save, pieces }
}

fn one(values: Values, moves: [&'static str; 2], pieces: &[(&str, usize, u128)]) -> Group {
    group(0..1, values, moves, pieces)
}

/// Undoes what an instruction did to state that the model does not have.
fn reset(code: &'static str) -> Group {
    one(Flags(0), [code, ""], &[])
}

fn sticky(free: u64) -> Values {
    Values::Sticky { free, fixed: 0 }
}

const NZCV: [(&str, usize, u128); 4] = [("n", 31, 1), ("z", 30, 1), ("c", 29, 1), ("v", 28, 1)];

pub fn aarch64() -> Machine {
    Machine {
        name: "aarch64",
        family: "aarch64",
        arch: "aarch64",
        triple: "aarch64-linux-gnu",
        flags: "-march=armv8-a+sve",
        options: "",
        features: "+all",
        emulator: "qemu-aarch64 -cpu max,sve-default-vector-length=16,pauth-impdef=on",
        calls: GENERIC_CALLS,
        glue: "land: ldr x2, =stack+0xf000; mov sp, x2; b resume; system_call: mov x8, x4; svc 0; ret",
        finish: "mov x0, 0; b land",
        nop: "nop",
        address: "adrp <b>, <at>; add <b>, <b>, :lo12:<at>",
        advance: "add <b>, <b>, <by>",
        bases: ["x27", "x28"],
        groups: vec![
            one(Flags(0xf << 28), ["ldr x0, [<b>]; msr nzcv, x0", "mrs x0, nzcv; str x0, [<b>]"], &NZCV),
            one(sticky(0x800_009f), ["ldr x0, [<b>]; msr fpsr, x0", "mrs x0, fpsr; str x0, [<b>]"], &[("fpsr", 0, W64)]),
            one(General, ["ldr x0, [<b>]; mov sp, x0", "mov x0, sp; str x0, [<b>]"], &[("sp", 0, W64)]),
            one(Flags(0), ["ptrue p0.b, vl3; wrffr p0.b", "rdffr p0.b; str p0, [<b>]"], &[("ffr", 0, 0xffff)]),
            group(0..16, Flags(0xffff), ["ldr p<n>, [<b>]", "str p<n>, [<b>]"], &[("p<n>", 0, 0xffff)]),
            group(0..32, Lanes, ["ldr q<n>, [<b>]", "str q<n>, [<b>]"], &[("v<n>", 0, W128)]),
            group(0..31, General, ["ldr x<n>, [<b>]", "str x<n>, [<b>]"], &[("x<n>", 0, W64)]),
        ],
    }
}

pub fn arm() -> Machine {
    Machine {
        name: "arm",
        family: "arm",
        arch: "arm",
        triple: "armv8.6a-linux-gnueabi",
        flags: "-march=armv7-a -mfpu=neon -mfloat-abi=softfp",
        options: "",
        features: ARMV8,
        emulator: "qemu-arm -cpu max",
        calls: EARLY_CALLS,
        glue: ".syntax unified; land: ldr r2, =stack+0xf000; mov sp, r2; b resume; \
            system_call: push {r7, lr}; ldr r7, [sp, #8]; svc #0; pop {r7, pc}",
        finish: "mov r0, #0; b land",
        nop: "nop",
        address: "movw <b>, #:lower16:(<at>); movt <b>, #:upper16:(<at>)",
        advance: "add <b>, <b>, #<by>",
        bases: ["r9", "r10"],
        groups: arm_groups(32, 0),
    }
}

fn arm_groups(doubles: usize, fpscr: u64) -> Vec<Group> {
    let flags = [&NZCV[..], &[("q", 27, 1), ("ge", 16, 0xf)]].concat();
    let status = Values::Sticky { free: 0xf800_009f, fixed: fpscr };
    vec![
        one(Flags(0xf80f_0000), ["ldr r0, [<b>]; msr APSR_nzcvqg, r0", "mrs r0, apsr; str r0, [<b>]"], &flags),
        one(status, ["ldr r0, [<b>]; vmsr fpscr, r0", "vmrs r0, fpscr; str r0, [<b>]"], &[("fpscr", 0, 0xf800_009f)]),
        group(0..doubles, Lanes, ["vldr d<n>, [<b>]", "vstr d<n>, [<b>]"], &[("d<n>", 0, W64)]),
        group(0..15, General, ["ldr r<n>, [<b>]", "str r<n>, [<b>]"], &[("r<n>", 0, W32)]),
    ]
}

pub fn thumb() -> Machine {
    let flags = "-march=armv7-a -mthumb -Wa,-mthumb -mfpu=neon -mfloat-abi=softfp";
    Machine { name: "thumb", triple: "thumbv8.6a-linux-gnueabi", flags, ..arm() }
}

pub fn thumb_with_mve() -> Machine {
    Machine {
        name: "thumb with MVE",
        triple: "thumbv8.1m.main-none-eabi",
        flags: "-mcpu=cortex-m55 -mfloat-abi=softfp",
        features: "+mve.fp,+fp64,+8msecext,+pacbti,+lob,+dsp,+ras",
        emulator: "qemu-arm -cpu cortex-m55",
        // This value turns off the predication of the tail of a loop.
        groups: arm_groups(16, 4 << 16),
        ..arm()
    }
}

pub fn riscv64() -> Machine {
    Machine {
        name: "riscv64",
        family: "riscv",
        arch: "riscv64",
        triple: "riscv64-linux-gnu",
        flags: "-march=rv64gv -mno-relax",
        options: "",
        features: RISCV,
        emulator: "qemu-riscv64 -cpu max,vlen=128,rvv_ta_all_1s=on",
        calls: GENERIC_CALLS,
        glue: "land: lla sp, stack+0xf000; tail resume; system_call: mv a7, a4; ecall; ret",
        finish: "li a0, 0; tail land",
        nop: "nop",
        address: "lla <b>, <at>",
        advance: "addi <b>, <b>, <by>",
        bases: ["x26", "x27"],
        groups: vec![
            reset("fsrmi 0; csrwi vstart, 0; vsetivli zero, 3, e32, m1, tu, mu"),
            one(Flags(0), ["", "csrr t0, vtype; sd t0, 0(<b>); csrr t0, vl; sd t0, 8(<b>)"], &[("vtype", 0, W64), ("vl", 64, W64)]),
            one(sticky(7), ["ld t0, 0(<b>); csrw vcsr, t0", "csrr t0, vcsr; sd t0, 0(<b>)"], &[("vxsat", 0, 1), ("vxrm", 1, 3)]),
            one(sticky(0x1f), ["ld t0, 0(<b>); fsflags t0", "frflags t0; sd t0, 0(<b>)"], &[("fflags", 0, 0x1f)]),
            group(0..32, Lanes, ["vl1r.v v<n>, (<b>)", "vs1r.v v<n>, (<b>)"], &[("v<n>", 0, W128)]),
            group(0..32, Lanes, ["fld f<n>, 0(<b>)", "fsd f<n>, 0(<b>)"], &[("f<n>", 0, W64)]),
            group(1..32, General, ["ld x<n>, 0(<b>)", "sd x<n>, 0(<b>)"], &[("x<n>", 0, W64)]),
        ],
    }
}

pub fn powerpc64() -> Machine {
    let mut conditions = one(Flags(W32 as u64), ["ld 3, 0(<b>); mtcr 3", "mfcr 3; std 3, 0(<b>)"], &[]);
    let name = |bit: usize| format!("cr{}.{}", bit / 4, ["lt", "gt", "eq", "so"][bit % 4]);
    conditions.pieces = (0..32).map(|bit| (name(bit), 31 - bit, 1)).collect();
    Machine {
        name: "powerpc64",
        family: "powerpc",
        arch: "powerpc64",
        triple: "powerpc64-linux-gnu",
        flags: "-mcpu=pwr9 -mabi=elfv2",
        options: "-mcpu=pwr10 -ppc-asm-full-reg-names",
        features: "",
        emulator: "qemu-ppc64 -cpu power10",
        calls: [3, 4, 1, 185, 173, 125],
        glue: ".abiversion 2; land: lis 1, (stack+0xf000)@ha; addi 1, 1, (stack+0xf000)@l; \
            lis 12, resume@ha; addi 12, 12, resume@l; mtctr 12; bctr; system_call: mr 0, 7; sc; blr",
        finish: "li 3, 0; b land",
        nop: "nop",
        address: "lis <b>, (<at>)@ha; addi <b>, <b>, (<at>)@l",
        advance: "addi <b>, <b>, <by>",
        bases: ["%r27", "%r29"],
        groups: vec![
            conditions,
            one(sticky(7 << 29), ["ld 3, 0(<b>); mtxer 3", "mfxer 3; std 3, 0(<b>)"], &[("so", 31, 1), ("ov", 30, 1), ("ca", 29, 1)]),
            one(General, ["ld 3, 0(<b>); mtlr 3", "mflr 3; std 3, 0(<b>)"], &[("lr", 0, W64)]),
            one(General, ["ld 3, 0(<b>); mtctr 3", "mfctr 3; std 3, 0(<b>)"], &[("ctr", 0, W64)]),
            one(sticky(0x1ff7_f000), ["lfd 0, 0(<b>); mtfsf 255, 0, 1, 0", "mffs 0; stfd 0, 0(<b>)"], &[("fpscr", 0, W64)]),
            one(sticky(1), ["lxvd2x 32, 0, <b>; mtvscr 0", "mfvscr 0; stxvd2x 32, 0, <b>"], &[("vscr", 64, W32)]),
            group(0..32, Lanes, ["lxvd2x <n>, 0, <b>", "stxvd2x <n>, 0, <b>"], &[("f<n>", 0, W64), ("vs<n>", 64, W64)]),
            group(0..32, Lanes, ["lvx <n>, 0, <b>", "stvx <n>, 0, <b>"], &[("v<n>", 0, W128)]),
            group(0..32, General, ["ld <n>, 0(<b>)", "std <n>, 0(<b>)"], &[("r<n>", 0, W64)]),
        ],
    }
}

pub fn s390x() -> Machine {
    Machine {
        name: "s390x",
        family: "s390x",
        arch: "s390x",
        triple: "s390x-linux-gnu",
        flags: "-march=z13",
        options: "-mcpu=z17",
        features: "",
        emulator: "qemu-s390x -cpu max",
        calls: EARLY_CALLS,
        glue: "land: larl %r15, stack+0xf000; jg resume; system_call: lgr %r1, %r6; svc 0; br %r14",
        finish: "sam64; lghi %r2, 0; jg land",
        nop: "bcr 0, %r0",
        address: "larl <b>, <at>",
        advance: "lay <b>, <by>(<b>)",
        bases: ["%r11", "%r13"],
        groups: vec![
            reset("lfpc 0(<b>)"),
            one(Flags(3 << 28), ["lg %r0, 0(<b>); spm %r0", "lghi %r0, 0; ipm %r0; stg %r0, 0(<b>)"], &[("cc", 28, 3)]),
            group(0..16, Lanes, ["lam %a<n>, %a<n>, 4(<b>)", "stam %a<n>, %a<n>, 4(<b>)"], &[("%a<n>", 0, W32)]),
            group(0..32, Lanes, ["vl %v<n>, 0(<b>)", "vst %v<n>, 0(<b>)"], &[("%f<n>", 0, W64), ("%v<n>", 64, W64)]),
            group(0..16, General, ["lg %r<n>, 0(<b>)", "stg %r<n>, 0(<b>)"], &[("%r<n>", 0, W64)]),
        ],
    }
}

pub fn loongarch64() -> Machine {
    let conditions = ["ld.d $t0, <b>, 0; movgr2cf $fcc<n>, $t0", "movcf2gr $t0, $fcc<n>; st.d $t0, <b>, 0"];
    Machine {
        name: "loongarch64",
        family: "loongarch",
        arch: "loongarch64",
        triple: "loongarch64-linux-gnu",
        flags: "-mlasx -mno-relax",
        options: "",
        features: LOONGARCH,
        emulator: "qemu-loongarch64 -cpu max",
        calls: GENERIC_CALLS,
        glue: "land: la.pcrel $sp, stack+0xf000; b resume; system_call: move $a7, $a4; syscall 0; ret",
        finish: "move $a0, $zero; b land",
        nop: "nop",
        address: "la.pcrel <b>, <at>",
        advance: "addi.d <b>, <b>, <by>",
        bases: ["$r29", "$r30"],
        groups: vec![
            reset("movgr2fcsr $fcsr0, $zero"),
            group(0..8, Flags(1), conditions, &[("$fcc<n>", 0, 1)]),
            group(0..32, Lanes, ["xvld $xr<n>, <b>, 0", "xvst $xr<n>, <b>, 0"], &[("$f<n>", 0, W128), ("$xr<n>", 128, W128)]),
            group(1..32, General, ["ld.d $r<n>, <b>, 0", "st.d $r<n>, <b>, 0"], &[("$r<n>", 0, W64)]),
        ],
    }
}

pub fn mips64() -> Machine {
    let mut status = one(Flags(0xfe80_0000), ["ld $2, 0(<b>); ctc1 $2, $31", "cfc1 $2, $31; sd $2, 0(<b>)"], &[]);
    status.pieces = (0..8).map(|n| (format!("$fcc{n}"), if n == 0 { 23 } else { 24 + n }, 1)).collect();
    let mut groups = vec![
        status,
        one(General, ["ld $2, 0(<b>); mthi $2", "mfhi $2; sd $2, 0(<b>)"], &[("hi", 0, W64)]),
        one(General, ["ld $2, 0(<b>); mtlo $2", "mflo $2; sd $2, 0(<b>)"], &[("lo", 0, W64)]),
    ];
    groups.extend(mips_groups());
    Machine {
        name: "mips64",
        family: "mips",
        arch: "mips64",
        triple: "mips64el-linux-gnuabi64",
        flags: "-march=mips64r2 -mno-abicalls -G0",
        options: "-mcpu=mips64r5",
        features: "+virt",
        emulator: "qemu-mips64el -cpu MIPS64R2-generic",
        calls: [5000, 5001, 5058, 5129, 5013, 5010],
        glue: ".set noat; land: dla $sp, stack+0xf000; j resume; system_call: move $2, $8; syscall; jr $ra",
        finish: "move $4, $0; j land",
        nop: "nop",
        address: "lui <b>, %hi(<at>); daddiu <b>, <b>, %lo(<at>)",
        advance: "daddiu <b>, <b>, <by>",
        bases: ["$22", "$23"],
        groups,
    }
}

fn mips_groups() -> Vec<Group> {
    vec![
        group(0..32, Lanes, ["ldc1 $f<n>, 0(<b>)", "sdc1 $f<n>, 0(<b>)"], &[("$f<n>", 0, W64)]),
        group(1..32, General, ["ld $<n>, 0(<b>)", "sd $<n>, 0(<b>)"], &[("$<n>", 0, W64)]),
    ]
}

pub fn mips64r6() -> Machine {
    Machine {
        name: "mips64r6",
        flags: "-march=mips64r6 -mno-abicalls -G0",
        options: "-mcpu=mips64r6",
        emulator: "qemu-mips64el -cpu I6400",
        groups: mips_groups(),
        ..mips64()
    }
}

/// The flags, x87 and the status of SSE. `moves` are those of the flags.
fn x86_status(moves: [&'static str; 2]) -> Vec<Group> {
    let flags = [("cf", 0), ("pf", 2), ("af", 4), ("zf", 6), ("sf", 7), ("df", 10), ("of", 11)];
    // Every exception is masked, and the stack is half full. `emms` puts the registers in their physical
    // order. The pointers to the last instruction are wiped, since they may not outlive an interrupt.
    let mut x87 = one(
        Values::Image(&[0x37f, 0xff00, 0, 0]),
        ["frstor [<b>]", "fnstsw [<b>+108]; fnclex; emms; fnsave [<b>]; xorps xmm0, xmm0; movups [<b>+12], xmm0"],
        &[("the x87 status word", 864, 0x47ff), ("the depth of the x87 stack", 875, 7)],
    );
    x87.pieces.extend((0..8).map(|n| ("st0".to_owned(), 224 + 80 * n, (1 << 80) - 1)));
    vec![
        one(Flags(0xcd5), moves, &flags.map(|(name, at)| (name, at, 1))),
        x87,
        one(Values::Sticky { free: 0x3f, fixed: 0x1f80 }, ["ldmxcsr [<b>]", "stmxcsr [<b>]"], &[("mxcsr", 0, 0x3f)]),
    ]
}

/// `count` is how many there are with AVX-512.
fn x86_vectors(count: usize) -> Vec<Group> {
    let upper = "upper half of ymm<n>";
    let pieces = [("xmm<n>", 0, W128), (upper, 128, W128), (upper, 256, W128), (upper, 384, W128)];
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") {
        return vec![
            group(0..8, Flags(u64::MAX), ["kmovq k<n>, [<b>]", "kmovq [<b>], k<n>"], &[("k<n>", 0, W64)]),
            group(0..count, Lanes, ["vmovups zmm<n>, [<b>]", "vmovups [<b>], zmm<n>"], &pieces),
        ];
    }
    vec![group(0..count.min(16), Lanes, ["vmovups ymm<n>, [<b>]", "vmovups [<b>], ymm<n>"], &pieces)]
}

fn x86_general(names: &'static str, mask: u128) -> impl Iterator<Item = Group> {
    names.split(' ').map(move |name| one(General, ["mov <name>, [<b>]", "mov [<b>], <name>"], &[(name, 0, mask)]))
}

pub fn x86_64() -> Machine {
    let mut groups = x86_status(["mov rsp, <b>; popfq", "lea rsp, [<b>+8]; pushfq"]);
    groups.extend(x86_vectors(32));
    groups.extend(x86_general("rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15", W64));
    Machine {
        name: "x86_64",
        family: "x86",
        arch: "x86_64",
        triple: "x86_64-linux-gnu",
        flags: "",
        options: "",
        features: "",
        emulator: "",
        calls: [0, 1, 60, 131, 13, 10],
        glue: ".intel_syntax noprefix; land: lea rsp, [stack+0xf000]; push 0; popfq; call resume; \
            system_call: mov rax, r8; mov r10, rcx; syscall; ret",
        finish: "xor edi, edi; jmp land",
        nop: "nop",
        address: "lea <b>, [<at>]",
        advance: "lea <b>, [<b>+<by>]",
        bases: ["r13", "r14"],
        groups,
    }
}

pub fn x86() -> Machine {
    let mut groups = x86_status(["mov esp, <b>; popfd", "lea esp, [<b>+4]; pushfd"]);
    groups.extend(x86_vectors(8));
    groups.extend(x86_general("eax ecx edx ebx esp ebp esi edi", W32));
    Machine {
        name: "x86",
        arch: "x86",
        triple: "i686-linux-gnu",
        flags: "-mregparm=3",
        calls: EARLY_CALLS,
        glue: ".intel_syntax noprefix; land: lea esp, [stack+0xeffc]; push 0; popfd; call resume; \
            system_call: push ebx; push esi; mov ebx, eax; xchg ecx, edx; mov esi, [esp+12]; \
            mov eax, [esp+16]; int 0x80; pop esi; pop ebx; ret",
        finish: "xor eax, eax; jmp land",
        bases: ["ebx", "ebp"],
        groups,
        ..x86_64()
    }
}
