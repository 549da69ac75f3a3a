//! PowerPC: the shapes of bugs that published crates had, and correct idioms that look wrong.
//@ target: powerpc64le-linux
#![no_std]

pub mod syscall_clobbers {
    use core::arch::asm;

    /// Linux may also overwrite `ctr` and `xer`.
    pub unsafe fn wrong_counter(fd: usize) {
        asm!("sc",
             inout("r0") 6usize => _, inout("r3") fd => _, out("r4") _, out("r5") _, out("r6") _,
             out("r7") _, out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _,
             out("cr0") _, options(nostack));
    }
    pub unsafe fn right_counter(fd: usize) {
        asm!("sc",
             inout("r0") 6usize => _, inout("r3") fd => _, out("r4") _, out("r5") _, out("r6") _,
             out("r7") _, out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _,
             out("cr0") _, out("ctr") _, out("xer") _, options(nostack));
    }
}
