//! A `MaybeUninit` operand passes through a block like the type inside it, and may be undefined.
//!
//! This is how `asm!` copies bytes that may be padding. The parameter and the result lack `noundef`,
//! which those of a plain integer have.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
//@ since: 1.74
use core::arch::asm;
use core::mem::MaybeUninit;

// IR-NOT: noundef
// IR:     "=r,0"(i{{32|64}} %x)
#[no_mangle]
pub unsafe fn maybe_uninit_operand(x: MaybeUninit<usize>) -> MaybeUninit<usize> {
    let output;
    asm!("/* {} */", inlateout(reg) x => output, options(nomem, preserves_flags));
    output
}

/// The block still runs, with whatever the register holds.
// IR: "r"(i{{32|64}} undef)
#[no_mangle]
pub unsafe fn uninitialised_input() {
    asm!("/* {} */", in(reg) MaybeUninit::<usize>::uninit(), options(nomem, preserves_flags));
}

// IR: noundef %x
// IR: "=r,0"(i{{32|64}} %x)
#[no_mangle]
pub unsafe fn initialised_operand(x: usize) -> usize {
    let output;
    asm!("/* {} */", inlateout(reg) x => output, options(nomem, preserves_flags));
    output
}
