//! In Intel syntax `1b` is a binary number, so a label of only zeros and ones is an error.
//@ targets: x86_64-linux
//@ since: 1.82
#![no_std]
use core::arch::asm;

pub unsafe fn intel() {
    asm!("1: jmp 1b"); //~ binary_asm_labels
}

pub unsafe fn att() {
    asm!("1: jmp 1b", options(att_syntax));
}
