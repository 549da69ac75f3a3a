//! x86_64: a wrong block for each rule of `audit`, and the same block mended.
//@ target: x86_64-linux
#![no_std]

extern "C" {
    fn tick();
}

pub mod undeclared_clobber {
    use core::arch::asm;

    /// `rcx` serves as a scratch register, and is not declared.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("lea rcx, [{a} + {a}]", "lea {r}, [rcx + {a}]",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("lea rcx, [{a} + {a}]", "lea {r}, [rcx + {a}]",
             a = in(reg) a, r = out(reg) result, out("rcx") _, options(nomem, nostack));
        result
    }

    /// `mul` puts the upper half of the product in `rdx`.
    pub unsafe fn wrong_implicit(a: usize, b: usize) -> usize {
        let result;
        asm!("mul {b}", b = in(reg) b, inout("rax") a => result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_implicit(a: usize, b: usize) -> usize {
        let result;
        asm!("mul {b}",
             b = in(reg) b, inout("rax") a => result, out("rdx") _, options(nomem, nostack));
        result
    }

    /// `cpuid` also writes `rbx`, which no operand can name.
    pub unsafe fn wrong_cpuid() -> u32 {
        let result;
        asm!("cpuid",
             inout("eax") 0 => result, out("ecx") _, out("edx") _, options(nomem, nostack));
        result
    }
    pub unsafe fn right_cpuid() -> u32 {
        let result;
        asm!("mov rsi, rbx", "cpuid", "mov rbx, rsi",
             inout("eax") 0 => result, out("ecx") _, out("edx") _, out("rsi") _,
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

    /// `lodsb` also advances `rsi`, which is an input.
    pub unsafe fn wrong_write_back(p: *const u8) -> u8 {
        let result;
        asm!("lodsb", in("rsi") p, out("al") result, options(readonly, nostack));
        result
    }
    pub unsafe fn right_write_back(p: *const u8) -> u8 {
        let result;
        asm!("lodsb", inout("rsi") p => _, out("al") result, options(readonly, nostack));
        result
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

    /// The callee preserves `r12`, and returns its result in `rax`.
    pub unsafe fn wrong_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("call rax", in("rax") f, lateout("r12") result, clobber_abi("C"));
        result
    }
    pub unsafe fn right_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("call rax", in("rax") f, lateout("rax") result, clobber_abi("C"));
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

    /// The block saves and restores `rbx`, but the compiler may give that register to an operand.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("push rbx", "mov rbx, 3", "imul {a}, rbx", "pop rbx",
             a = inout(reg) a => result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("push rbx", "mov rbx, 3", "imul rax, rbx", "pop rbx",
             inout("rax") a => result, options(nomem));
        result
    }
}

pub mod undefined_upper_bits {
    use core::arch::asm;

    /// The shift brings in the undefined bits above a 16-bit input.
    pub unsafe fn wrong(a: u16) -> usize {
        let result;
        asm!("mov {r}, {a:r}", "shr {r}, 4",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u16) -> usize {
        let result;
        asm!("mov {r}, {a:r}", "shr {r}, 4",
             a = in(reg) usize::from(a), r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The constant is of another crate, and has 32 bits.
    pub unsafe fn wrong_constant() -> usize {
        let result;
        asm!("mov {r}, {c:r}", c = in(reg) u32::BITS, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_constant() -> usize {
        let result;
        asm!("mov {r}, {c:r}",
             c = in(reg) u32::BITS as usize, r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The mask keeps one bit more than the input has.
    pub unsafe fn wrong_mask(a: u16) -> usize {
        let result;
        asm!("and {m}, {a:r}",
             a = in(reg) a, m = inout(reg) 0x1ffffusize => result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_mask(a: u16) -> usize {
        let result;
        asm!("and {m}, {a:r}",
             a = in(reg) a, m = inout(reg) 0xffffusize => result, options(nomem, nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// The block counts on finding the second argument in `rdx`.
    pub unsafe fn wrong(a: usize, _b: usize) -> usize {
        let result;
        asm!("lea {r}, [{a} + rdx]", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("lea {r}, [{a} + rdx]",
             a = in(reg) a, r = out(reg) result, in("rdx") b, options(nomem, nostack));
        result
    }

    /// The callee may overwrite the address in `rdx`, and returns nothing there.
    pub unsafe fn wrong_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("call rax", "mov [rdx], rax", in("rax") f, in("rdx") p, clobber_abi("C"));
    }
    pub unsafe fn right_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("call rax", "mov [r12], rax", in("rax") f, in("r12") p, clobber_abi("C"));
    }

    /// Leaf 7 takes a sub-leaf in `ecx`.
    pub unsafe fn wrong_sub_leaf() -> u32 {
        let result;
        asm!("mov rdi, rbx", "cpuid", "mov rbx, rdi",
             inout("eax") 7 => _, out("ecx") _, out("edx") result, out("rdi") _,
             options(nomem, nostack));
        result
    }
    pub unsafe fn right_sub_leaf() -> u32 {
        let result;
        asm!("mov rdi, rbx", "cpuid", "mov rbx, rdi",
             inout("eax") 7 => _, inout("ecx") 0 => _, out("edx") result, out("rdi") _,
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
             inout("rdi") last => _, inout("rcx") count => _, in("al") 0u8, options(nostack));
    }
    pub unsafe fn right(last: *mut u8, count: usize) {
        asm!("std", "rep stosb", "cld",
             inout("rdi") last => _, inout("rcx") count => _, in("al") 0u8, options(nostack));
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
        asm!("sub rsp, 8", "stmxcsr [rsp]", "mov dword ptr [rsp + 4], 0x7f80", "ldmxcsr [rsp + 4]",
             "divss {a}, {b}", "add rsp, 8",
             a = inout(xmm_reg) a => result, b = in(xmm_reg) b, options(nomem));
        result
    }
    pub unsafe fn right(a: f32, b: f32) -> f32 {
        let result;
        asm!("sub rsp, 8", "stmxcsr [rsp]", "mov dword ptr [rsp + 4], 0x7f80", "ldmxcsr [rsp + 4]",
             "divss {a}, {b}", "ldmxcsr [rsp]", "add rsp, 8",
             a = inout(xmm_reg) a => result, b = in(xmm_reg) b, options(nomem));
        result
    }

    /// The control word is left at whatever `p` points to.
    pub unsafe fn wrong_x87(p: *const u16) {
        asm!("sub rsp, 8", "fnstcw [rsp]", "fldcw [{p}]", "add rsp, 8",
             p = in(reg) p, options(readonly));
    }
    pub unsafe fn right_x87(p: *const u16) {
        asm!("sub rsp, 8", "fnstcw [rsp]", "fldcw [{p}]", "fldcw [rsp]", "add rsp, 8",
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

    /// Call 0 is `read`, which fills the buffer. Call 1 is `write`.
    pub unsafe fn wrong_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("syscall",
             inout("rax") 0usize => _, in("rdi") file, in("rsi") p, in("rdx") length, out("rcx") _,
             out("r11") _, options(readonly, nostack));
    }
    pub unsafe fn right_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("syscall",
             inout("rax") 1usize => _, in("rdi") file, in("rsi") p, in("rdx") length, out("rcx") _,
             out("r11") _, options(readonly, nostack));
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
        asm!("push {a}", "mov {r}, [rsp]", a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("push {a}", "mov {r}, [rsp]", "add rsp, 8",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod misused_stack {
    use core::arch::asm;

    /// The value lies beyond the red zone, where a signal handler may overwrite it.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("mov [rsp - 136], {a}", "mov {r}, [rsp - 136]",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("mov [rsp - 128], {a}", "mov {r}, [rsp - 128]",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }

    /// The slot at the stack pointer is the function's own.
    pub unsafe fn wrong_frame(a: usize) -> usize {
        let result;
        asm!("mov [rsp], {a}", "mov {r}, [rsp]", a = in(reg) a, r = out(reg) result);
        result
    }
    pub unsafe fn right_frame(a: usize) -> usize {
        let result;
        asm!("push {a}", "pop {r}", a = in(reg) a, r = out(reg) result);
        result
    }

    /// The load misses the slot that was stored to.
    pub unsafe fn wrong_unwritten(a: usize) -> usize {
        let result;
        asm!("mov [rsp - 8], {a}", "mov {r}, [rsp - 16]",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right_unwritten(a: usize) -> usize {
        let result;
        asm!("mov [rsp - 8], {a}", "mov {r}, [rsp - 8]",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }

    /// One push leaves the stack misaligned for the call.
    pub unsafe fn wrong_alignment() {
        asm!("push rbx", "call {f}", "pop rbx", f = sym crate::tick, clobber_abi("C"));
    }
    pub unsafe fn right_alignment() {
        asm!("push rbx", "push rbx", "call {f}", "pop rbx", "pop rbx",
             f = sym crate::tick, clobber_abi("C"));
    }

    /// The index is added to a stack pointer below which nothing was set aside.
    pub unsafe fn wrong_index(i: usize) {
        asm!("mov byte ptr [rsp + {i}], 0", i = in(reg) i);
    }
    pub unsafe fn right_index(i: usize) {
        asm!("sub rsp, 16", "and {i}, 15", "mov byte ptr [rsp + {i}], 0", "add rsp, 16",
             i = inout(reg) i => _);
    }

    /// Only the compiler knows what lies above the stack pointer.
    pub unsafe fn wrong_local() -> usize {
        let result;
        asm!("mov {r}, [rsp + 8]", r = out(reg) result, options(readonly, nostack));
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

    /// `syscall` overwrites `rcx` and `r11`.
    pub unsafe fn wrong(fd: usize) {
        asm!("syscall", inout("rax") 3usize => _, in("rdi") fd, options(nostack));
    }
    pub unsafe fn right(fd: usize) {
        asm!("syscall",
             inout("rax") 3usize => _, in("rdi") fd, out("rcx") _, out("r11") _, options(nostack));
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

    /// Call 39 is `getpid`, which returns. Call 60 is `exit`.
    pub unsafe fn wrong_system_call() -> ! {
        asm!("syscall", in("rax") 39usize, in("rdi") 0usize, options(noreturn, nostack));
    }
    pub unsafe fn right_system_call() -> ! {
        asm!("syscall", in("rax") 60usize, in("rdi") 0usize, options(noreturn, nostack));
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
        asm!("pushfq", "pop {r}", r = out(reg) result, options(pure, nomem));
        result
    }
    pub unsafe fn right_status() -> usize {
        let result;
        asm!("pushfq", "pop {r}", r = out(reg) result, options(nomem));
        result
    }
}

pub mod reserved_register {
    use core::arch::asm;

    /// Compiled code goes on after `rbp` is replaced; the mended block never returns to it.
    pub unsafe fn wrong(a: usize) {
        asm!("mov rbp, {a}", a = in(reg) a, options(nostack));
    }
    pub unsafe fn right(a: usize, entry: extern "C" fn() -> !) -> ! {
        asm!("mov rbp, {a}", "jmp rax", a = in(reg) a, in("rax") entry, options(nostack, noreturn));
    }
}
