//! AArch64: a wrong block for each rule of `audit`, and the same block mended.
//@ target: aarch64-linux
#![no_std]

extern "C" {
    fn tick();
}

pub mod undeclared_clobber {
    use core::arch::asm;

    /// `x9` serves as a scratch register, and is not declared.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("lsl x9, {a}, #1", "add {r}, x9, {a}",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("lsl x9, {a}, #1", "add {r}, x9, {a}",
             a = in(reg) a, r = out(reg) result, out("x9") _, options(nomem, nostack));
        result
    }

    /// Finding the address of the code overwrites the link register, which is not declared.
    pub unsafe fn wrong_link() -> usize {
        let result;
        asm!("bl 2f", "2: mov {r}, x30", r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right_link() -> usize {
        let result;
        asm!("bl 2f", "2: mov {r}, x30", r = out(reg) result, out("x30") _, options(nomem));
        result
    }

    /// The zeros pass through `v0`, which is not declared.
    pub unsafe fn wrong_vector(p: *mut u8) {
        asm!("movi v0.16b, #0", "str q0, [{p}]", p = in(reg) p, options(nostack));
    }
    pub unsafe fn right_vector(p: *mut u8) {
        asm!("movi v0.16b, #0", "str q0, [{p}]", p = in(reg) p, out("v0") _, options(nostack));
    }

    /// Only the low 128 bits of `z8` are put back.
    pub unsafe fn wrong_scalable() {
        asm!(".arch_extension sve", "str q8, [sp, #-16]!", "mov z8.d, #1", "ldr q8, [sp], #16",
             options(nomem));
    }
    pub unsafe fn right_scalable() {
        asm!(".arch_extension sve", "str q8, [sp, #-16]!", "mov z8.d, #1", "ldr q8, [sp], #16",
             out("v8") _, options(nomem));
    }
}

pub mod changed_input {
    use core::arch::asm;

    /// The delay loop counts its input down to zero.
    pub unsafe fn wrong(count: usize) {
        asm!("2: subs {n}, {n}, #1", "b.ne 2b", n = in(reg) count, options(nomem, nostack));
    }
    pub unsafe fn right(count: usize) {
        asm!("2: subs {n}, {n}, #1", "b.ne 2b", n = inout(reg) count => _, options(nomem, nostack));
    }

    /// The load also advances its address, which is an input.
    pub unsafe fn wrong_write_back(p: *const usize) -> usize {
        let result;
        asm!("ldr {r}, [{p}], #8", p = in(reg) p, r = out(reg) result, options(readonly, nostack));
        result
    }
    pub unsafe fn right_write_back(p: *const usize) -> usize {
        let result;
        asm!("ldr {r}, [{p}], #8",
             p = inout(reg) p => _, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// When `a` is zero, the branch skips the only write of the output.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("cbz {a}, 2f", "clz {r}, {a}", "2:",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("cbz {a}, 2f", "clz {r}, {a}", "2:",
             a = in(reg) a, r = inout(reg) 0usize => result, options(nomem, nostack));
        result
    }

    /// The callee preserves `x20`, and returns its result in `x0`.
    pub unsafe fn wrong_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("blr x8", in("x8") f, lateout("x20") result, clobber_abi("C"));
        result
    }
    pub unsafe fn right_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("blr x8", in("x8") f, lateout("x0") result, clobber_abi("C"));
        result
    }
}

pub mod early_lateout {
    use core::arch::asm;

    /// The output may share a register with `b`, and is written before `b` is read.
    pub unsafe fn wrong(a: usize, b: usize) -> usize {
        let result;
        asm!("lsl {r}, {a}, #1", "add {r}, {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = lateout(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("lsl {r}, {a}, #1", "add {r}, {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod aliased_operand {
    use core::arch::asm;

    /// The block saves and restores `x19`, but the compiler may give that register to an operand.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("mov x9, x19", "mov x19, #3", "mul {a}, {a}, x19", "mov x19, x9",
             a = inout(reg) a => result, out("x9") _, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("mov x9, x19", "mov x19, #3", "mul x0, x0, x19", "mov x19, x9",
             inout("x0") a => result, out("x9") _, options(nomem, nostack));
        result
    }
}

pub mod undefined_upper_bits {
    use core::arch::asm;

    /// The shift brings in the undefined bits above a 16-bit input.
    pub unsafe fn wrong(a: u16) -> usize {
        let result;
        asm!("lsr {r}, {a:x}, #4", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u16) -> usize {
        let result;
        asm!("lsr {r}, {a:x}, #4",
             a = in(reg) usize::from(a), r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The constant is of another crate, and has 32 bits.
    pub unsafe fn wrong_constant() -> usize {
        let result;
        asm!("mov {r}, {c:x}", c = in(reg) u32::BITS, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_constant() -> usize {
        let result;
        asm!("mov {r}, {c:x}",
             c = in(reg) u32::BITS as usize, r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The mask keeps one bit more than the input has.
    pub unsafe fn wrong_mask(a: u16) -> usize {
        let result;
        asm!("and {m}, {a:x}, {m}",
             a = in(reg) a, m = inout(reg) 0x1ffffusize => result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_mask(a: u16) -> usize {
        let result;
        asm!("and {m}, {a:x}, {m}",
             a = in(reg) a, m = inout(reg) 0xffffusize => result, options(nomem, nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// The block counts on finding the second argument in `x1`.
    pub unsafe fn wrong(a: usize, _b: usize) -> usize {
        let result;
        asm!("add {r}, {a}, x1", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("add {r}, {a}, x1",
             a = in(reg) a, r = out(reg) result, in("x1") b, options(nomem, nostack));
        result
    }

    /// The callee may overwrite the address in `x1`, and returns nothing there.
    pub unsafe fn wrong_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("blr x8", "str x0, [x1]", in("x8") f, in("x1") p, clobber_abi("C"));
    }
    pub unsafe fn right_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("blr x8", "str x0, [x20]", in("x8") f, in("x20") p, clobber_abi("C"));
    }
}

pub mod changed_flags {
    use core::arch::asm;

    /// The addition sets the flags.
    pub unsafe fn wrong(a: usize, b: usize) -> usize {
        let result;
        asm!("adds {a}, {a}, {b}",
             a = inout(reg) a => result, b = in(reg) b, options(nomem, nostack, preserves_flags));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("adds {a}, {a}, {b}",
             a = inout(reg) a => result, b = in(reg) b, options(nomem, nostack));
        result
    }

    /// The division may raise floating-point exception flags.
    pub unsafe fn wrong_float(a: f64, b: f64) -> f64 {
        let result;
        asm!("fdiv {a:d}, {a:d}, {b:d}",
             a = inout(vreg) a => result, b = in(vreg) b, options(nomem, nostack, preserves_flags));
        result
    }
    pub unsafe fn right_float(a: f64, b: f64) -> f64 {
        let result;
        asm!("fdiv {a:d}, {a:d}, {b:d}",
             a = inout(vreg) a => result, b = in(vreg) b, options(nomem, nostack));
        result
    }
}

pub mod float_environment {
    use core::arch::asm;

    /// The rounding mode is left at "towards zero".
    pub unsafe fn wrong(a: f64, b: f64) -> f64 {
        let result;
        asm!("mrs {old}, fpcr", "orr {t}, {old}, #0xc00000", "msr fpcr, {t}",
             "fdiv {a:d}, {a:d}, {b:d}",
             a = inout(vreg) a => result, b = in(vreg) b, old = out(reg) _, t = out(reg) _,
             options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: f64, b: f64) -> f64 {
        let result;
        asm!("mrs {old}, fpcr", "orr {t}, {old}, #0xc00000", "msr fpcr, {t}",
             "fdiv {a:d}, {a:d}, {b:d}", "msr fpcr, {old}",
             a = inout(vreg) a => result, b = in(vreg) b, old = out(reg) _, t = out(reg) _,
             options(nomem, nostack));
        result
    }
}

pub mod access_under_nomem {
    use core::arch::asm;

    /// The block loads through a pointer.
    pub unsafe fn wrong(p: *const usize) -> usize {
        let result;
        asm!("ldr {r}, [{p}]", p = in(reg) p, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(p: *const usize) -> usize {
        let result;
        asm!("ldr {r}, [{p}]", p = in(reg) p, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod write_under_readonly {
    use core::arch::asm;

    /// The block stores through a pointer.
    pub unsafe fn wrong(p: *mut usize, a: usize) {
        asm!("str {a}, [{p}]", p = in(reg) p, a = in(reg) a, options(readonly, nostack));
    }
    pub unsafe fn right(p: *mut usize, a: usize) {
        asm!("str {a}, [{p}]", p = in(reg) p, a = in(reg) a, options(nostack));
    }

    /// Call 63 is `read`, which fills the buffer. Call 64 is `write`.
    pub unsafe fn wrong_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("svc #0",
             in("x8") 63usize, inout("x0") file => _, in("x1") p, in("x2") length,
             options(readonly, nostack));
    }
    pub unsafe fn right_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("svc #0",
             in("x8") 64usize, inout("x0") file => _, in("x1") p, in("x2") length,
             options(readonly, nostack));
    }
}

pub mod stack_under_nostack {
    use core::arch::asm;

    /// The value passes through the stack, although the stack pointer ends as it was.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("str {a}, [sp, #-16]!", "ldr {r}, [sp], #16",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("str {a}, [sp, #-16]!", "ldr {r}, [sp], #16",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod unrestored_stack_pointer {
    use core::arch::asm;

    /// The block takes a slot on the stack, and does not give it back.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("str {a}, [sp, #-16]!", "ldr {r}, [sp]",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("str {a}, [sp, #-16]!", "ldr {r}, [sp], #16",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod misused_stack {
    use core::arch::asm;

    /// The value lies below the stack pointer, where a signal handler may overwrite it.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("str {a}, [sp, #-16]", "ldr {r}, [sp, #-16]",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("str {a}, [sp, #-16]!", "ldr {r}, [sp], #16",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }

    /// The index is added to a stack pointer below which nothing was set aside.
    pub unsafe fn wrong_index(i: usize) {
        asm!("strb wzr, [sp, {i}]", i = in(reg) i);
    }
    pub unsafe fn right_index(i: usize) {
        asm!("sub sp, sp, #16", "and {i}, {i}, #15", "strb wzr, [sp, {i}]", "add sp, sp, #16",
             i = inout(reg) i => _);
    }

    /// Only the compiler knows what lies above the stack pointer.
    pub unsafe fn wrong_local() -> usize {
        let result;
        asm!("ldr {r}, [sp, #8]", r = out(reg) result, options(readonly, nostack));
        result
    }
    pub unsafe fn right_local(p: *const usize) -> usize {
        let result;
        asm!("ldr {r}, [{p}]", p = in(reg) p, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod call_clobbers {
    use core::arch::asm;

    /// The callee may overwrite every register that its ABI lets it.
    pub unsafe fn wrong() {
        asm!("bl {f}", f = sym crate::tick);
    }
    pub unsafe fn right() {
        asm!("bl {f}", f = sym crate::tick, clobber_abi("C"));
    }
}

pub mod syscall_clobbers {
    use core::arch::asm;

    /// Linux returns the result of `close` in `x0`, which is only an input.
    pub unsafe fn wrong(fd: usize) {
        asm!("svc #0", in("x8") 57usize, in("x0") fd, options(nostack));
    }
    pub unsafe fn right(fd: usize) {
        asm!("svc #0", in("x8") 57usize, inout("x0") fd => _, options(nostack));
    }
}

pub mod noreturn_falls_through {
    use core::arch::asm;

    /// Execution goes on after the wait, and runs off the end of the block.
    pub unsafe fn wrong() -> ! {
        asm!("wfe", options(nomem, nostack, noreturn));
    }
    pub unsafe fn right() -> ! {
        asm!("2: wfe", "b 2b", options(nomem, nostack, noreturn));
    }

    /// Call 172 is `getpid`, which returns. Call 93 is `exit`.
    pub unsafe fn wrong_system_call() -> ! {
        asm!("svc #0", in("x8") 172usize, in("x0") 0usize, options(noreturn, nostack));
    }
    pub unsafe fn right_system_call() -> ! {
        asm!("svc #0", in("x8") 93usize, in("x0") 0usize, options(noreturn, nostack));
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
        asm!("dmb ish", options(nomem, nostack));
    }
    pub unsafe fn right_barrier() {
        asm!("dmb ish", options(nostack));
    }

    /// The compiler may move accesses out of the critical section that starts here.
    pub unsafe fn wrong_mask() {
        asm!("msr daifset, #2", options(nomem, nostack));
    }
    pub unsafe fn right_mask() {
        asm!("msr daifset, #2", options(nostack));
    }

    /// The handler of the trap may look at memory that the compiler has not yet written.
    pub unsafe fn wrong_trap() {
        asm!("brk #1", options(readonly, nostack));
    }
    pub unsafe fn right_trap() {
        asm!("brk #1", options(nostack));
    }
}

pub mod impure_block {
    use core::arch::asm;

    /// The compiler may merge two readings of the counter into one.
    pub unsafe fn wrong_counter() -> usize {
        let result;
        asm!("mrs {r}, cntvct_el0", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_counter() -> usize {
        let result;
        asm!("mrs {r}, cntvct_el0", r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The status register changes while the inputs stay the same.
    pub unsafe fn wrong_status() -> usize {
        let result;
        asm!("mrs {r}, fpsr", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_status() -> usize {
        let result;
        asm!("mrs {r}, fpsr", r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod reserved_register {
    use core::arch::asm;

    /// Compiled code goes on after `x29` is replaced; the mended block never returns to it.
    pub unsafe fn wrong(a: usize) {
        asm!("mov x29, {a}", a = in(reg) a, options(nostack));
    }
    pub unsafe fn right(a: usize, entry: extern "C" fn() -> !) -> ! {
        asm!("mov x29, {a}", "br x0", a = in(reg) a, in("x0") entry, options(nostack, noreturn));
    }
}
