//! A block may not name the stack pointer, one register twice, or an ABI of another architecture.
//@ targets: x86_64-linux
#![no_std]
use core::arch::asm;

pub unsafe fn stack_pointer() {
    asm!("", out("rsp") _); //~ ERROR: invalid register
}

pub unsafe fn two_names_for_one_register() {
    asm!("", out("rax") _, out("eax") _); //~ ERROR: conflicts with
}

pub unsafe fn foreign_abi() {
    asm!("", clobber_abi("aapcs")); //~ ERROR: invalid ABI
}
