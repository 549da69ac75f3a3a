//! A placeholder prints the whole register, so a narrow value without a modifier draws a warning.
//@ targets: x86_64-linux aarch64-linux
#![no_std]
#![deny(warnings)]
use core::arch::asm;

pub unsafe fn narrow(value: u32) {
    asm!("/* {} */", in(reg) value); //~ asm_sub_register
}

pub unsafe fn wide(value: u64) {
    asm!("/* {} */", in(reg) value);
}
