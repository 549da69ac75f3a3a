//! A naked function is its `naked_asm!` and nothing else: no prologue, no return.
//!
//! rustc writes it as `module asm`, with its own section and symbol directives. The IR has no
//! definition of it, only a declaration if something calls it, so it is never inlined.
//@ targets: x86_64-linux aarch64-none riscv32imac thumbv7m
//@ since: 1.88
use core::arch::naked_asm;

// MODULE-IR:     module asm ".pushsection .text.naked
// MODULE-IR:     module asm ".globl naked"
// MODULE-IR:     module asm "nop"
// MODULE-IR-NOT: define {{.*}}@naked(
// MODULE-IR:     declare {{(dso_local )?}}void @naked()

// ASM-NOT: {{pushq|push|stp|str|addi}}
// ASM:     nop
// ASM-NOT: {{ret|retq|bx|pop}}
#[unsafe(naked)]
#[no_mangle]
pub unsafe extern "C" fn naked() {
    naked_asm!("nop")
}

/// An ordinary function has a prologue and a return.
// IR:  call void @naked()
// ASM: {{pushq|push|stp|str|addi}}
// ASM: nop
// ASM: {{ret|retq|bx|pop}}
#[no_mangle]
pub unsafe extern "C" fn ordinary() {
    naked();
    core::arch::asm!("nop");
}
