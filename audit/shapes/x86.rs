//! x86: the shapes of bugs that published crates had, and correct idioms that look wrong.
//@ target: i686-linux
#![no_std]

static mut COUNT: u32 = 0;

extern "C" {
    fn tick();
}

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

pub mod unrestored_stack_pointer {
    use core::arch::asm;

    /// The caller removes the arguments.
    pub unsafe fn wrong_arguments(a: usize) {
        asm!("sub esp, 12", "push eax", "call {f}", "add esp, 12",
             f = sym crate::tick, in("eax") a, clobber_abi("C"));
    }
    pub unsafe fn right_arguments(a: usize) {
        asm!("sub esp, 12", "push eax", "call {f}", "add esp, 16",
             f = sym crate::tick, in("eax") a, clobber_abi("C"));
    }
}

pub mod access_under_nomem {
    use core::arch::asm;

    /// `@GOTOFF` leads to the static itself, not to the linker's table.
    pub unsafe fn wrong_offset(a: usize) -> usize {
        let result;
        asm!("mov {r}, [{a} + {n}@GOTOFF]",
             a = in(reg) a, n = sym crate::COUNT, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_offset(a: usize) -> usize {
        let result;
        asm!("mov {r}, [{a} + {n}@GOT]",
             a = in(reg) a, n = sym crate::COUNT, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod undeclared_clobber {
    use core::arch::asm;

    /// The store changes what `popad` gives to `eax`.
    pub unsafe fn wrong_all_pushed(a: usize) {
        asm!("pushad", "mov [esp + 28], ecx", "popad", in("ecx") a, options(nomem));
    }
    pub unsafe fn right_all_pushed(a: usize) {
        asm!("pushad", "mov [esp + 28], ecx", "popad", in("ecx") a, out("eax") _, options(nomem));
    }
}

pub mod aliased_operand {
    use core::arch::asm;

    /// The second operand may be given `ebx`, which the first then overwrites.
    pub unsafe fn wrong_arguments(a: usize, b: usize) {
        asm!("push ebx", "mov ebx, {a}", "mov ecx, {b}", "int 0x80", "pop ebx",
             a = in(reg) a, b = in(reg) b, inout("eax") 37 => _, out("ecx") _);
    }
    pub unsafe fn right_arguments(a: usize, b: usize) {
        asm!("push ebx", "mov ecx, {b}", "mov ebx, {a}", "int 0x80", "pop ebx",
             a = in(reg) a, b = in(reg) b, inout("eax") 37 => _, out("ecx") _);
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// Only the low byte is written, which the type must allow.
    pub unsafe fn wrong_byte(a: u32) -> u32 {
        let result;
        asm!("test {a}, {a}", "sete {r:l}",
             a = in(reg) a, r = out(reg_abcd) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_byte(a: u32) -> core::mem::MaybeUninit<u32> {
        let result;
        asm!("test {a}, {a}", "sete {r:l}",
             a = in(reg) a, r = out(reg_abcd) result, options(nomem, nostack));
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

    /// Whatever it expects, it stores the same, and gives what memory held.
    pub unsafe fn right_wide_load(p: *mut u64) -> u32 {
        let result;
        asm!("mov eax, ebx", "mov edx, ecx", "lock cmpxchg8b [edi]",
             in("edi") p, out("eax") result, out("edx") _, options(nostack));
        result
    }

    /// The callee leaves its result on the x87 stack.
    pub unsafe fn right_float_result() {
        asm!("call {f}", "fstp st(0)", f = sym crate::tick, clobber_abi("C"));
    }
}
