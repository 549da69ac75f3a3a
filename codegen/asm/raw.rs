//! `raw` turns off the placeholders, so that braces reach the assembler as they are.
//!
//! The option leaves no mark in the IR. With or without it rustc doubles each `$`, which would
//! start a placeholder of LLVM's.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;

// IR: "/* {{[{][{]kept[}][}]}} {0} $$ */"
#[no_mangle]
pub unsafe fn raw_keeps_braces() {
    asm!("/* {{kept}} {0} $ */", options(raw));
}

// IR: "/* {halved} $$ */"
#[no_mangle]
pub unsafe fn default_halves_braces() {
    asm!("/* {{halved}} $ */");
}
