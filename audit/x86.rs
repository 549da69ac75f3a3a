//! x86: a wrong block for each rule of `audit`, and the same block mended.
//@ target: i686-linux
#![no_std]

extern "C" {
    fn tick();
}

pub mod undeclared_clobber {
    use core::arch::asm;

    /// `ecx` serves as a scratch register, and is not declared.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("lea ecx, [{a} + {a}]", "lea {r}, [ecx + {a}]",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("lea ecx, [{a} + {a}]", "lea {r}, [ecx + {a}]",
             a = in(reg) a, r = out(reg) result, out("ecx") _, options(nomem, nostack));
        result
    }

    /// `mul` puts the upper half of the product in `edx`.
    pub unsafe fn wrong_implicit(a: usize, b: usize) -> usize {
        let result;
        asm!("mul {b}", b = in(reg) b, inout("eax") a => result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_implicit(a: usize, b: usize) -> usize {
        let result;
        asm!("mul {b}",
             b = in(reg) b, inout("eax") a => result, out("edx") _, options(nomem, nostack));
        result
    }

    /// `cpuid` also writes `ebx`.
    pub unsafe fn wrong_cpuid() -> u32 {
        let result;
        asm!("cpuid",
             inout("eax") 0 => result, out("ecx") _, out("edx") _, options(nomem, nostack));
        result
    }
    pub unsafe fn right_cpuid() -> u32 {
        let result;
        asm!("cpuid",
             inout("eax") 0 => result, out("ecx") _, out("edx") _, out("ebx") _,
             options(nomem, nostack));
        result
    }

    /// The zeros pass through `xmm0`, which is not declared.
    pub unsafe fn wrong_vector(p: *mut u8) {
        asm!("xorps xmm0, xmm0", "movups [{p}], xmm0", p = in(reg) p, options(nostack));
    }
    pub unsafe fn right_vector(p: *mut u8) {
        asm!("xorps xmm0, xmm0", "movups [{p}], xmm0",
             p = in(reg) p, out("xmm0") _, options(nostack));
    }
}

pub mod changed_input {
    use core::arch::asm;

    /// The delay loop counts its input down to zero.
    pub unsafe fn wrong(count: usize) {
        asm!("2: dec {n}", "jnz 2b", n = in(reg) count, options(nomem, nostack));
    }
    pub unsafe fn right(count: usize) {
        asm!("2: dec {n}", "jnz 2b", n = inout(reg) count => _, options(nomem, nostack));
    }

    /// `stosb` also advances `edi`, which is an input.
    pub unsafe fn wrong_write_back(p: *mut u8, a: u8) {
        asm!("stosb", in("edi") p, in("al") a, options(nostack));
    }
    pub unsafe fn right_write_back(p: *mut u8, a: u8) {
        asm!("stosb", inout("edi") p => _, in("al") a, options(nostack));
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// When `a` is zero, the branch skips the only write of the output.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("test {a}, {a}", "jz 2f", "bsr {r}, {a}", "2:",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("test {a}, {a}", "jz 2f", "bsr {r}, {a}", "2:",
             a = in(reg) a, r = inout(reg) 0usize => result, options(nomem, nostack));
        result
    }

    /// The callee preserves `edi`, and returns its result in `eax`.
    pub unsafe fn wrong_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("call ecx", in("ecx") f, lateout("edi") result, clobber_abi("C"));
        result
    }
    pub unsafe fn right_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("call ecx", in("ecx") f, lateout("eax") result, clobber_abi("C"));
        result
    }
}

pub mod early_lateout {
    use core::arch::asm;

    /// The output may share a register with `b`, and is written before `b` is read.
    pub unsafe fn wrong(a: usize, b: usize) -> usize {
        let result;
        asm!("mov {r}, {a}", "add {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = lateout(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("mov {r}, {a}", "add {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod aliased_operand {
    use core::arch::asm;

    /// The block saves and restores `esi`, but the compiler may give that register to an operand.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("push esi", "mov esi, 3", "imul {a}, esi", "pop esi",
             a = inout(reg) a => result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("push esi", "mov esi, 3", "imul eax, esi", "pop esi",
             inout("eax") a => result, options(nomem));
        result
    }
}

pub mod undefined_upper_bits {
    use core::arch::asm;

    /// The shift brings in the undefined bits above a 16-bit input.
    pub unsafe fn wrong(a: u16) -> usize {
        let result;
        asm!("mov {r}, {a:e}", "shr {r}, 4",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u16) -> usize {
        let result;
        asm!("mov {r}, {a:e}", "shr {r}, 4",
             a = in(reg) usize::from(a), r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// The block counts on finding the second argument in `edx`.
    pub unsafe fn wrong(a: usize, _b: usize) -> usize {
        let result;
        asm!("lea {r}, [{a} + edx]", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("lea {r}, [{a} + edx]",
             a = in(reg) a, r = out(reg) result, in("edx") b, options(nomem, nostack));
        result
    }

    /// The callee may overwrite the address in `edx`, and returns nothing there.
    pub unsafe fn wrong_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("call ecx", "mov [edx], eax", in("ecx") f, in("edx") p, clobber_abi("C"));
    }
    pub unsafe fn right_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("call ecx", "mov [edi], eax", in("ecx") f, in("edi") p, clobber_abi("C"));
    }

    /// Leaf 7 takes a sub-leaf in `ecx`.
    pub unsafe fn wrong_sub_leaf() -> u32 {
        let result;
        asm!("mov edi, ebx", "cpuid", "mov ebx, edi",
             inout("eax") 7 => _, out("ecx") _, out("edx") result, out("edi") _,
             options(nomem, nostack));
        result
    }
    pub unsafe fn right_sub_leaf() -> u32 {
        let result;
        asm!("mov edi, ebx", "cpuid", "mov ebx, edi",
             inout("eax") 7 => _, inout("ecx") 0 => _, out("edx") result, out("edi") _,
             options(nomem, nostack));
        result
    }
}

pub mod changed_flags {
    use core::arch::asm;

    /// The addition sets the flags.
    pub unsafe fn wrong(a: usize, b: usize) -> usize {
        let result;
        asm!("add {a}, {b}",
             a = inout(reg) a => result, b = in(reg) b, options(nomem, nostack, preserves_flags));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("add {a}, {b}", a = inout(reg) a => result, b = in(reg) b, options(nomem, nostack));
        result
    }
}

pub mod direction_flag {
    use core::arch::asm;

    /// The backward fill leaves the direction flag set.
    pub unsafe fn wrong(last: *mut u8, count: usize) {
        asm!("std", "rep stosb",
             inout("edi") last => _, inout("ecx") count => _, in("al") 0u8, options(nostack));
    }
    pub unsafe fn right(last: *mut u8, count: usize) {
        asm!("std", "rep stosb", "cld",
             inout("edi") last => _, inout("ecx") count => _, in("al") 0u8, options(nostack));
    }
}

pub mod x87_stack {
    use core::arch::asm;

    /// `fst` stores the value and leaves it on the x87 stack.
    pub unsafe fn wrong(p: *mut f64) {
        asm!("fldpi", "fst qword ptr [{p}]",
             p = in(reg) p, out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
             out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _, options(nostack));
    }
    pub unsafe fn right(p: *mut f64) {
        asm!("fldpi", "fstp qword ptr [{p}]",
             p = in(reg) p, out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
             out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _, options(nostack));
    }
}

pub mod float_environment {
    use core::arch::asm;

    /// The rounding mode is left at "towards zero".
    pub unsafe fn wrong(a: f32, b: f32) -> f32 {
        let result;
        asm!("sub esp, 8", "stmxcsr [esp]", "mov dword ptr [esp + 4], 0x7f80", "ldmxcsr [esp + 4]",
             "divss {a}, {b}", "add esp, 8",
             a = inout(xmm_reg) a => result, b = in(xmm_reg) b, options(nomem));
        result
    }
    pub unsafe fn right(a: f32, b: f32) -> f32 {
        let result;
        asm!("sub esp, 8", "stmxcsr [esp]", "mov dword ptr [esp + 4], 0x7f80", "ldmxcsr [esp + 4]",
             "divss {a}, {b}", "ldmxcsr [esp]", "add esp, 8",
             a = inout(xmm_reg) a => result, b = in(xmm_reg) b, options(nomem));
        result
    }

    /// The control word is left at whatever `p` points to.
    pub unsafe fn wrong_x87(p: *const u16) {
        asm!("sub esp, 8", "fnstcw [esp]", "fldcw [{p}]", "add esp, 8",
             p = in(reg) p, options(readonly));
    }
    pub unsafe fn right_x87(p: *const u16) {
        asm!("sub esp, 8", "fnstcw [esp]", "fldcw [{p}]", "fldcw [esp]", "add esp, 8",
             p = in(reg) p, options(readonly));
    }
}

pub mod access_under_nomem {
    use core::arch::asm;

    /// The block loads through a pointer.
    pub unsafe fn wrong(p: *const usize) -> usize {
        let result;
        asm!("mov {r}, [{p}]", p = in(reg) p, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(p: *const usize) -> usize {
        let result;
        asm!("mov {r}, [{p}]", p = in(reg) p, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod write_under_readonly {
    use core::arch::asm;

    /// The block stores through a pointer.
    pub unsafe fn wrong(p: *mut usize, a: usize) {
        asm!("mov [{p}], {a}", p = in(reg) p, a = in(reg) a, options(readonly, nostack));
    }
    pub unsafe fn right(p: *mut usize, a: usize) {
        asm!("mov [{p}], {a}", p = in(reg) p, a = in(reg) a, options(nostack));
    }
}

pub mod stack_under_nostack {
    use core::arch::asm;

    /// The value passes through the stack, although the stack pointer ends as it was.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("push {a}", "pop {r}", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("push {a}", "pop {r}", a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod unrestored_stack_pointer {
    use core::arch::asm;

    /// The block takes a slot on the stack, and does not give it back.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("push {a}", "mov {r}, [esp]", a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("push {a}", "mov {r}, [esp]", "add esp, 4",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod misused_stack {
    use core::arch::asm;

    /// The value lies below the stack pointer, where a signal handler may overwrite it.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("mov [esp - 4], {a}", "mov {r}, [esp - 4]",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("push {a}", "pop {r}", a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }

    /// The index is added to a stack pointer below which nothing was set aside.
    pub unsafe fn wrong_index(i: usize) {
        asm!("mov byte ptr [esp + {i}], 0", i = in(reg) i);
    }
    pub unsafe fn right_index(i: usize) {
        asm!("sub esp, 16", "and {i}, 15", "mov byte ptr [esp + {i}], 0", "add esp, 16",
             i = inout(reg) i => _);
    }

    /// Only the compiler knows what lies above the stack pointer.
    pub unsafe fn wrong_local() -> usize {
        let result;
        asm!("mov {r}, [esp + 8]", r = out(reg) result, options(readonly, nostack));
        result
    }
    pub unsafe fn right_local(p: *const usize) -> usize {
        let result;
        asm!("mov {r}, [{p}]", p = in(reg) p, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod call_clobbers {
    use core::arch::asm;

    /// The callee may overwrite every register that its ABI lets it.
    pub unsafe fn wrong() {
        asm!("call {f}", f = sym crate::tick);
    }
    pub unsafe fn right() {
        asm!("call {f}", f = sym crate::tick, clobber_abi("C"));
    }
}

pub mod syscall_clobbers {
    use core::arch::asm;

    /// Linux returns the result of `close` in `eax`, which is only an input.
    pub unsafe fn wrong(fd: usize) {
        asm!("int 0x80", in("eax") 6, in("ebx") fd, options(nostack));
    }
    pub unsafe fn right(fd: usize) {
        asm!("int 0x80", inout("eax") 6 => _, in("ebx") fd, options(nostack));
    }
}

pub mod noreturn_falls_through {
    use core::arch::asm;

    /// Execution goes on after the wait, and runs off the end of the block.
    pub unsafe fn wrong() -> ! {
        asm!("hlt", options(nomem, nostack, noreturn));
    }
    pub unsafe fn right() -> ! {
        asm!("2: hlt", "jmp 2b", options(nomem, nostack, noreturn));
    }

    /// Call 20 is `getpid`, which returns. Call 1 is `exit`.
    pub unsafe fn wrong_system_call() -> ! {
        asm!("int 0x80", in("eax") 20usize, options(noreturn, nostack));
    }
    pub unsafe fn right_system_call() -> ! {
        asm!("int 0x80", in("eax") 1usize, options(noreturn, nostack));
    }
}

pub mod unfinished_sequence {
    use core::arch::asm;

    /// The prefix would apply to the compiler's next instruction.
    pub unsafe fn wrong(p: *mut u32) {
        asm!("inc dword ptr [{p}]", ".byte 0xf0", p = in(reg) p, options(nostack));
    }
    pub unsafe fn right(p: *mut u32) {
        asm!(".byte 0xf0", "inc dword ptr [{p}]", p = in(reg) p, options(nostack));
    }
}

pub mod unrestored_directive {
    use core::arch::asm;

    /// The rest of the function would be assembled among the notes.
    pub unsafe fn wrong() {
        asm!("nop", ".pushsection .notes", ".byte 1", options(nomem, nostack));
    }
    pub unsafe fn right() {
        asm!("nop", ".pushsection .notes", ".byte 1", ".popsection", options(nomem, nostack));
    }
}

pub mod unordered_side_effect {
    use core::arch::asm;

    /// The compiler may move accesses across the barrier.
    pub unsafe fn wrong_barrier() {
        asm!("mfence", options(nomem, nostack));
    }
    pub unsafe fn right_barrier() {
        asm!("mfence", options(nostack));
    }

    /// The compiler may move accesses out of the critical section that starts here.
    pub unsafe fn wrong_mask() {
        asm!("cli", options(nomem, nostack));
    }
    pub unsafe fn right_mask() {
        asm!("cli", options(nostack));
    }

    /// The handler of the trap may look at memory that the compiler has not yet written.
    pub unsafe fn wrong_trap() {
        asm!("int3", options(readonly, nostack));
    }
    pub unsafe fn right_trap() {
        asm!("int3", options(nostack));
    }
}

pub mod impure_block {
    use core::arch::asm;

    /// The compiler may merge two readings of the counter into one.
    pub unsafe fn wrong_counter() -> u32 {
        let result;
        asm!("rdtsc", out("eax") result, out("edx") _, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_counter() -> u32 {
        let result;
        asm!("rdtsc", out("eax") result, out("edx") _, options(nomem, nostack));
        result
    }

    /// The status register changes while the inputs stay the same.
    pub unsafe fn wrong_status() -> usize {
        let result;
        asm!("pushfd", "pop {r}", r = out(reg) result, options(pure, nomem));
        result
    }
    pub unsafe fn right_status() -> usize {
        let result;
        asm!("pushfd", "pop {r}", r = out(reg) result, options(nomem));
        result
    }
}

pub mod reserved_register {
    use core::arch::asm;

    /// Compiled code goes on after `ebp` is replaced; the mended block never returns to it.
    pub unsafe fn wrong(a: usize) {
        asm!("mov ebp, {a}", a = in(reg) a, options(nostack));
    }
    pub unsafe fn right(a: usize, entry: extern "C" fn() -> !) -> ! {
        asm!("mov ebp, {a}", "jmp eax", a = in(reg) a, in("eax") entry, options(nostack, noreturn));
    }
}
