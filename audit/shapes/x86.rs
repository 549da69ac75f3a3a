//! x86: the shapes of bugs that published crates had, and correct idioms that look wrong.
//@ target: i686-linux
#![no_std]

pub mod changed_flags {
    use core::arch::asm;

    /// The code at the kernel's entry point may change the flags.
    pub unsafe fn wrong_kernel_entry(entry: usize) -> usize {
        let result;
        asm!("call {entry}",
             entry = in(reg) entry, inout("eax") 20 => result, options(preserves_flags));
        result
    }
    pub unsafe fn right_kernel_entry(entry: usize) -> usize {
        let result;
        asm!("call {entry}", entry = in(reg) entry, inout("eax") 20 => result);
        result
    }
}

pub mod stack_under_nostack {
    use core::arch::asm;

    /// The call to the kernel's entry point pushes a return address.
    pub unsafe fn wrong_kernel_entry(entry: usize) -> usize {
        let result;
        asm!("call {entry}", entry = in(reg) entry, inout("eax") 20 => result, options(nostack));
        result
    }
    pub unsafe fn right_kernel_entry(entry: usize) -> usize {
        let result;
        asm!("call {entry}", entry = in(reg) entry, inout("eax") 20 => result);
        result
    }
}

pub mod idioms {
    use core::arch::asm;

    /// The rotations add up to two full turns.
    pub unsafe fn right_valgrind(request: *const usize) -> usize {
        let result;
        asm!("rol edi, 3", "rol edi, 13", "rol edi, 29", "rol edi, 19", "xchg ebx, ebx",
             in("eax") request, inout("edx") 0 => result, options(nostack));
        result
    }
}
