//! The nearest valid neighbours of the blocks that `options_and_operands.rs` shows to be invalid.
//@ targets: x86_64-linux aarch64-linux riscv32imac
//@ check-pass
#![no_std]
use core::arch::asm;

pub unsafe fn pure_with_a_used_output() -> usize {
    let value;
    asm!("/* {} */", out(reg) value, options(pure, nomem));
    value
}

pub unsafe fn noreturn_with_an_input_and_clobber_abi(value: usize) -> ! {
    asm!("/* {} */", in(reg) value, clobber_abi("C"), options(noreturn));
}

pub unsafe fn raw_template_without_operands() {
    asm!("/* {} */", options(raw));
}

/// The block must not read through the pointer, and the compiler does not warn that it might.
#[deny(warnings)]
pub unsafe fn pointer_into_nomem(pointer: *const u8) {
    asm!("/* {} */", in(reg) pointer, options(nomem));
}
