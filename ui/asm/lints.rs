//! A named label is an error, because a block may be duplicated. A syntax directive draws a warning.
//@ targets: x86_64-linux
#![no_std]
#![deny(warnings)]
use core::arch::asm;

pub unsafe fn named_label() {
    asm!("again: nop"); //~ named_asm_labels
}

pub unsafe fn syntax_directive() {
    asm!(".att_syntax"); //~ bad_asm_style
}

pub unsafe fn numbered_label() {
    asm!("2: nop");
}
