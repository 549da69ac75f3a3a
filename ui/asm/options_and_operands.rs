//! Some options rule out some operands.
//!
//! `pure` needs an output that is used, or the block could always be deleted. `noreturn` allows no
//! output, since nothing runs that could read it. The sets of options that are invalid whatever the
//! operands are generated, as `ui/asm/invalid_options`.
//@ targets: x86_64-linux aarch64-linux riscv32imac
#![no_std]
use core::arch::asm;

pub unsafe fn pure_without_an_output() {
    asm!("", options(pure, nomem)); //~ ERROR: at least one output
}

pub unsafe fn pure_with_a_discarded_output() {
    asm!("/* {} */", out(reg) _, options(pure, nomem)); //~ ERROR: at least one output
}

pub unsafe fn noreturn_with_an_output(mut _value: usize) {
    asm!("/* {} */", out(reg) _value, options(noreturn)); //~ ERROR: outputs are not allowed
}

pub unsafe fn noreturn_with_a_discarded_output() {
    asm!("/* {} */", out(reg) _, options(noreturn)); //~ ERROR: outputs are not allowed
}

pub unsafe fn repeated_option() {
    asm!("", options(nomem, nomem)); //~ ERROR: already provided
}

pub unsafe fn operand_that_the_template_omits(value: usize) {
    asm!("", in(reg) value); //~ ERROR: never used
}

pub unsafe fn raw_template_has_no_placeholders(value: usize) {
    asm!("/* {} */", in(reg) value, options(raw)); //~ ERROR: never used
}

pub unsafe fn clobber_abi_with_an_output_of_a_class(mut _value: usize) {
    asm!("/* {} */", out(reg) _value, clobber_abi("C")); //~ ERROR: explicit registers
}
