//! x86 on Windows, where callees may remove their arguments.
//@ target: i686-pc-windows-msvc
#![no_std]

extern "stdcall" {
    fn take(a: usize);
}

pub mod unrestored_stack_pointer {
    use core::arch::asm;

    /// More is removed than was pushed.
    pub unsafe fn wrong(a: usize) {
        asm!("push ebx", "push eax", "call {f}", "add esp, 12",
             f = sym crate::take, in("eax") a, clobber_abi("C"));
    }
    pub unsafe fn right(a: usize) {
        asm!("push ebx", "push eax", "call {f}", "pop ebx",
             f = sym crate::take, in("eax") a, clobber_abi("C"));
    }
}
