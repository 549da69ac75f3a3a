//! A naked function is one `naked_asm!`, which has the same limits as `global_asm!`.
//@ targets: x86_64-linux aarch64-linux riscv32imac
//@ since: 1.88
#![no_std]
use core::arch::{asm, naked_asm};

#[unsafe(naked)]
pub extern "C" fn with_an_input() {
    naked_asm!("/* {} */", in(reg) 0) //~ ERROR: cannot be used with
}

#[unsafe(naked)]
pub extern "C" fn with_an_option() {
    naked_asm!("", options(nostack)) //~ ERROR: cannot be used with
}

#[unsafe(naked)]
pub extern "C" fn with_plain_asm() {
    unsafe { asm!("", options(noreturn)) } //~ E0787
}
