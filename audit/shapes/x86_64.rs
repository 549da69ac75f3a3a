//! x86_64: the shapes of bugs that published crates had, and correct idioms that look wrong.
//@ target: x86_64-linux
#![no_std]

extern "C" {
    fn tick();
}

pub mod changed_input {
    use core::arch::asm;

    /// `rbx` gets its value back, but the input that it was swapped with does not.
    pub unsafe fn wrong_exchange(p: *mut u128, low: u64, high: u64) {
        asm!("xchg rsi, rbx", "lock cmpxchg16b [rdi]", "mov rbx, rsi",
             in("rsi") low, in("rcx") high, in("rdi") p, inout("rax") 0u64 => _,
             inout("rdx") 0u64 => _, options(nostack));
    }
    pub unsafe fn right_exchange(p: *mut u128, low: u64, high: u64) {
        asm!("xchg rsi, rbx", "lock cmpxchg16b [rdi]", "mov rbx, rsi",
             inout("rsi") low => _, in("rcx") high, in("rdi") p, inout("rax") 0u64 => _,
             inout("rdx") 0u64 => _, options(nostack));
    }
}

pub mod changed_flags {
    use core::arch::asm;

    /// The copy leaves the flags alone, but the addition after it does not.
    pub unsafe fn wrong_backward_copy(to: usize, from: usize, count: usize) -> usize {
        let result;
        asm!("std", "rep movsb", "add rdi, 1", "cld",
             inout("rdi") to => result, inout("rsi") from => _, inout("rcx") count => _,
             options(nostack, preserves_flags));
        result
    }
    pub unsafe fn right_backward_copy(to: usize, from: usize, count: usize) -> usize {
        let result;
        asm!("std", "rep movsb", "add rdi, 1", "cld",
             inout("rdi") to => result, inout("rsi") from => _, inout("rcx") count => _,
             options(nostack));
        result
    }
}

pub mod access_under_nomem {
    use core::arch::asm;

    /// `ltr` marks the descriptor as busy, in memory.
    pub unsafe fn wrong_task_register(selector: u16) {
        asm!("ltr {s:x}", s = in(reg) selector, options(nomem, nostack, preserves_flags));
    }
    pub unsafe fn right_task_register(selector: u16) {
        asm!("ltr {s:x}", s = in(reg) selector, options(nostack, preserves_flags));
    }
}

pub mod syscall_clobbers {
    use core::arch::asm;

    /// A system call without arguments still loses `rcx` and `r11`.
    pub unsafe fn wrong_no_arguments(number: usize) -> usize {
        let result;
        asm!("syscall", inout("rax") number => result, options(nostack, preserves_flags));
        result
    }
    pub unsafe fn right_no_arguments(number: usize) -> usize {
        let result;
        asm!("syscall",
             inout("rax") number => result, lateout("rcx") _, lateout("r11") _,
             options(nostack, preserves_flags));
        result
    }
}

pub mod unordered_side_effect {
    use core::arch::asm;

    /// The compiler may move accesses out of the critical section that ends here.
    pub unsafe fn wrong_enable() {
        asm!("sti", options(nomem, nostack));
    }
    pub unsafe fn right_enable() {
        asm!("sti", options(nostack));
    }
}

pub mod idioms {
    use core::arch::asm;

    /// The second exchange restores both `rbx` and the input.
    pub unsafe fn right_exchange_twice(p: *mut u128, low: u64, high: u64) {
        asm!("xchg rsi, rbx", "lock cmpxchg16b [rdi]", "xchg rsi, rbx",
             in("rsi") low, in("rcx") high, in("rdi") p, inout("rax") 0u64 => _,
             inout("rdx") 0u64 => _, options(nostack));
    }

    /// The block also works if the compiler gives `rbx` to the output.
    pub unsafe fn right_cpuid() -> u64 {
        let result;
        asm!("mov {t}, rbx", "cpuid", "xchg {t}, rbx",
             t = out(reg) result, inout("eax") 0 => _, out("ecx") _, out("edx") _,
             options(nomem, nostack, preserves_flags));
        result
    }

    /// `nomem` allows the block's own stack.
    pub unsafe fn right_push_and_pop() -> u32 {
        let result;
        asm!("push rbx", "cpuid", "pop rbx",
             inout("eax") 0 => result, out("ecx") _, out("edx") _, options(nomem, preserves_flags));
        result
    }

    /// `popfq` undoes what the addition did to the flags.
    pub unsafe fn right_saved_flags(a: usize) -> usize {
        let result;
        asm!("pushfq", "add {a}, 1", "popfq",
             a = inout(reg) a => result, options(nomem, preserves_flags));
        result
    }

    /// The kernel restores the flags.
    pub unsafe fn right_flags_after_syscall() -> usize {
        let result;
        asm!("syscall",
             inout("rax") 39usize => result, out("rcx") _, out("r11") _,
             options(nostack, preserves_flags));
        result
    }

    /// A move to a control register leaves the flags undefined on paper only.
    pub unsafe fn right_control_register(a: usize) {
        asm!("mov cr3, {a}", a = in(reg) a, options(nostack, preserves_flags));
    }

    /// The rotations add up to two full turns.
    pub unsafe fn right_valgrind(request: *const usize) -> usize {
        let result;
        asm!("rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
             in("rax") request, inout("rdx") 0usize => result, options(nostack));
        result
    }

    /// An exchange of a register with itself changes nothing.
    pub unsafe fn right_bochs() {
        asm!("xchg bx, bx", options(nomem, nostack, preserves_flags));
    }

    /// The result does not depend on what the register held.
    pub unsafe fn right_zeroing() -> usize {
        let result;
        asm!("xor {r:e}, {r:e}", r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The callee runs on another stack, and keeps the register that holds the old one.
    pub unsafe fn right_stack_switch(top: *mut u8) {
        asm!("mov r12, rsp", "mov rsp, {top}", "call {f}", "mov rsp, r12",
             top = in(reg) top, f = sym crate::tick, out("r12") _, clobber_abi("C"));
    }
}
