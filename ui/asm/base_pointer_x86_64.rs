//! LLVM keeps `rbx` for addressing frames that it has realigned, so a block may not name it.
//@ targets: x86_64-linux
#![no_std]

pub unsafe fn base_pointer() {
    core::arch::asm!("", out("rbx") _); //~ ERROR: used internally by LLVM
}
