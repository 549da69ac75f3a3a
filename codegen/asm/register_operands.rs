//! Each kind of register operand becomes one LLVM constraint, or two.
//!
//! `r` is an input and `=r` an output. `&` marks an output that may be written before the inputs are
//! read, so it gets a register of its own. A number ties an input to that output's register. The
//! checks under `asm/operands/` hold the register allocator to this.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;

// IR: "r"(i{{32|64}} %x)
#[no_mangle]
pub unsafe fn in_operand(x: usize) {
    asm!("/* {} */", in(reg) x, options(nomem, preserves_flags));
}

// IR: "=&r"()
#[no_mangle]
pub unsafe fn out_operand() -> usize {
    let output;
    asm!("/* {} */", out(reg) output, options(nomem, preserves_flags));
    output
}

// IR: "=r"()
#[no_mangle]
pub unsafe fn lateout_operand() -> usize {
    let output;
    asm!("/* {} */", lateout(reg) output, options(nomem, preserves_flags));
    output
}

// IR: "=&r,0"(i{{32|64}} %x)
#[no_mangle]
pub unsafe fn inout_operand(x: usize) -> usize {
    let output;
    asm!("/* {} */", inout(reg) x => output, options(nomem, preserves_flags));
    output
}

// IR: "=r,0"(i{{32|64}} %x)
#[no_mangle]
pub unsafe fn inlateout_operand(x: usize) -> usize {
    let output;
    asm!("/* {} */", inlateout(reg) x => output, options(nomem, preserves_flags));
    output
}

/// `_` still takes a register, which is how a block asks for a scratch one.
// IR:      "=&r"()
// IR-NEXT: ret void
#[no_mangle]
pub unsafe fn discarded_operand() {
    asm!("/* {} */", out(reg) _, options(nomem, preserves_flags));
}

/// A named register goes under LLVM's name for it.
//@ only: x86
// IR: "=&{ax},={cx},{cx}"
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
#[no_mangle]
pub unsafe fn named_registers(x: u32) -> u32 {
    let output;
    asm!("", out("eax") output, inlateout("ecx") x => _, options(nomem, preserves_flags));
    output
}
