//! x86_64 on Windows, where a callee owns the 32 bytes above its return address.
//@ target: x86_64-pc-windows-msvc
#![no_std]

extern "C" {
    fn tick();
}

pub mod misused_stack {
    use core::arch::asm;

    /// The callee may keep its arguments where the registers are saved.
    pub unsafe fn wrong() {
        asm!("push rbx", "push rsi", "call {f}", "pop rsi", "pop rbx",
             f = sym crate::tick, clobber_abi("C"));
    }
    pub unsafe fn right() {
        asm!("push rbx", "push rsi", "sub rsp, 32", "call {f}", "add rsp, 32", "pop rsi",
             "pop rbx",
             f = sym crate::tick, clobber_abi("C"));
    }
}
