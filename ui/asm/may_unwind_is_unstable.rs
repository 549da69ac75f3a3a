//! `may_unwind` needs the feature `asm_unwind`.
//@ targets: x86_64-linux aarch64-linux riscv32imac
#![no_std]

pub unsafe fn unwinds() {
    core::arch::asm!("", options(may_unwind)); //~ E0658
}
