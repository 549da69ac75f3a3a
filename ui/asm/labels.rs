//! A block with a `label` operand may not unwind, and needs `asm_goto_with_outputs` for an output that is used.
//@ targets: x86_64-linux aarch64-linux riscv32imac
//@ since: 1.87
#![no_std]
#![feature(asm_unwind)]
use core::arch::asm;

pub unsafe fn with_may_unwind() {
    asm!("/* {} */", label {}, options(may_unwind)); //~ ERROR: labels are not allowed
}

pub unsafe fn with_a_used_output(mut _value: usize) {
    asm!("/* {} {} */", out(reg) _value, label {}); //~ E0658
}
