//! Arm: a wrong block for each rule of `audit`, and the same block mended.
//@ target: armv7-linux
#![no_std]

extern "C" {
    fn tick();
}

pub mod undeclared_clobber {
    use core::arch::asm;

    /// `r12` serves as a scratch register, and is not declared.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("lsl r12, {a}, #1", "add {r}, r12, {a}",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("lsl r12, {a}, #1", "add {r}, r12, {a}",
             a = in(reg) a, r = out(reg) result, out("r12") _, options(nomem, nostack));
        result
    }

    /// Finding the address of the code overwrites the link register, which is not declared.
    pub unsafe fn wrong_link() -> usize {
        let result;
        asm!("bl 2f", "2: mov {r}, lr", r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right_link() -> usize {
        let result;
        asm!("bl 2f", "2: mov {r}, lr", r = out(reg) result, out("lr") _, options(nomem));
        result
    }

    /// The zeros pass through `d0`, which is not declared.
    pub unsafe fn wrong_vector(p: *mut u64) {
        asm!("vmov d0, {z}, {z}", "vstr d0, [{p}]", p = in(reg) p, z = in(reg) 0, options(nostack));
    }
    pub unsafe fn right_vector(p: *mut u64) {
        asm!("vmov d0, {z}, {z}", "vstr d0, [{p}]",
             p = in(reg) p, z = in(reg) 0, out("d0") _, options(nostack));
    }
}

pub mod changed_input {
    use core::arch::asm;

    /// The delay loop counts its input down to zero.
    pub unsafe fn wrong(count: usize) {
        asm!("2: subs {n}, {n}, #1", "bne 2b", n = in(reg) count, options(nomem, nostack));
    }
    pub unsafe fn right(count: usize) {
        asm!("2: subs {n}, {n}, #1", "bne 2b", n = inout(reg) count => _, options(nomem, nostack));
    }

    /// The load also advances its address, which is an input.
    pub unsafe fn wrong_write_back(p: *const usize) -> usize {
        let result;
        asm!("ldr {r}, [{p}], #4", p = in(reg) p, r = out(reg) result, options(readonly, nostack));
        result
    }
    pub unsafe fn right_write_back(p: *const usize) -> usize {
        let result;
        asm!("ldr {r}, [{p}], #4",
             p = inout(reg) p => _, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// When `a` is zero, the only write of the output is not executed.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("cmp {a}, #0", "clzne {r}, {a}",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("cmp {a}, #0", "clzne {r}, {a}",
             a = in(reg) a, r = inout(reg) 0usize => result, options(nomem, nostack));
        result
    }

    /// The callee preserves `r4`, and returns its result in `r0`.
    pub unsafe fn wrong_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("blx r3", in("r3") f, lateout("r4") result, clobber_abi("C"));
        result
    }
    pub unsafe fn right_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("blx r3", in("r3") f, lateout("r0") result, clobber_abi("C"));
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

    /// The block saves and restores `r6`, but the compiler may give that register to an operand.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("mov r12, r6", "mov r6, #3", "mul {a}, {a}, r6", "mov r6, r12",
             a = inout(reg) a => result, out("r12") _, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("mov r12, r6", "mov r6, #3", "mul r0, r0, r6", "mov r6, r12",
             inout("r0") a => result, out("r12") _, options(nomem, nostack));
        result
    }

    /// The lower register is pushed to the lower address, whichever operand has it.
    pub unsafe fn wrong_push(a: usize, b: usize) -> usize {
        let result;
        asm!("push {{{a}, {b}}}", "ldr {r}, [sp]", "add sp, sp, #8",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right_push(a: usize, b: usize) -> usize {
        let result;
        asm!("push {{{b}}}", "push {{{a}}}", "ldr {r}, [sp]", "add sp, sp, #8",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem));
        result
    }
}

pub mod undefined_upper_bits {
    use core::arch::asm;

    /// The shift brings in the undefined bits above a 16-bit input.
    pub unsafe fn wrong(a: u16) -> usize {
        let result;
        asm!("lsr {r}, {a}, #4", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u16) -> usize {
        let result;
        asm!("lsr {r}, {a}, #4",
             a = in(reg) usize::from(a), r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The mask keeps one bit more than the input has.
    pub unsafe fn wrong_mask(a: u8) -> usize {
        let result;
        asm!("and {m}, {a}, {m}",
             a = in(reg) a, m = inout(reg) 0x1ffusize => result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_mask(a: u8) -> usize {
        let result;
        asm!("and {m}, {a}, {m}",
             a = in(reg) a, m = inout(reg) 0xffusize => result, options(nomem, nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// The block counts on finding the second argument in `r1`.
    pub unsafe fn wrong(a: usize, _b: usize) -> usize {
        let result;
        asm!("add {r}, {a}, r1", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("add {r}, {a}, r1",
             a = in(reg) a, r = out(reg) result, in("r1") b, options(nomem, nostack));
        result
    }

    /// The callee may overwrite the address in `r1`, and returns nothing there.
    pub unsafe fn wrong_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("blx r3", "str r0, [r1]", in("r3") f, in("r1") p, clobber_abi("C"));
    }
    pub unsafe fn right_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("blx r3", "str r0, [r4]", in("r3") f, in("r4") p, clobber_abi("C"));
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

    /// A sum that saturates sets the Q flag.
    pub unsafe fn wrong_saturation(a: usize, b: usize) -> usize {
        let result;
        asm!("qadd {a}, {a}, {b}",
             a = inout(reg) a => result, b = in(reg) b, options(nomem, nostack, preserves_flags));
        result
    }
    pub unsafe fn right_saturation(a: usize, b: usize) -> usize {
        let result;
        asm!("qadd {a}, {a}, {b}",
             a = inout(reg) a => result, b = in(reg) b, options(nomem, nostack));
        result
    }
}

pub mod float_environment {
    use core::arch::asm;

    /// The rounding mode is left at "towards zero".
    pub unsafe fn wrong(a: f32, b: f32) -> f32 {
        let result;
        asm!("vmrs {old}, fpscr", "orr {t}, {old}, #0xc00000", "vmsr fpscr, {t}",
             "vdiv.f32 {a}, {a}, {b}",
             a = inout(sreg) a => result, b = in(sreg) b, old = out(reg) _, t = out(reg) _,
             options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: f32, b: f32) -> f32 {
        let result;
        asm!("vmrs {old}, fpscr", "orr {t}, {old}, #0xc00000", "vmsr fpscr, {t}",
             "vdiv.f32 {a}, {a}, {b}", "vmsr fpscr, {old}",
             a = inout(sreg) a => result, b = in(sreg) b, old = out(reg) _, t = out(reg) _,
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

    /// Call 3 is `read`, which fills the buffer. Call 4 is `write`.
    pub unsafe fn wrong_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("svc #0",
             in("r7") 3usize, inout("r0") file => _, in("r1") p, in("r2") length,
             options(readonly, nostack));
    }
    pub unsafe fn right_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("svc #0",
             in("r7") 4usize, inout("r0") file => _, in("r1") p, in("r2") length,
             options(readonly, nostack));
    }
}

pub mod stack_under_nostack {
    use core::arch::asm;

    /// The value passes through the stack, although the stack pointer ends as it was.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("push {{{a}}}", "pop {{{r}}}",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("push {{{a}}}", "pop {{{r}}}", a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod unrestored_stack_pointer {
    use core::arch::asm;

    /// The block takes a slot on the stack, and does not give it back.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("push {{{a}}}", "ldr {r}, [sp]", a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("push {{{a}}}", "ldr {r}, [sp]", "add sp, sp, #4",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod misused_stack {
    use core::arch::asm;

    /// The value lies below the stack pointer, where a signal handler may overwrite it.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("str {a}, [sp, #-8]", "ldr {r}, [sp, #-8]",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("str {a}, [sp, #-8]!", "ldr {r}, [sp], #8",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }

    /// The index is added to a stack pointer below which nothing was set aside.
    pub unsafe fn wrong_index(i: usize) {
        asm!("strb {i}, [sp, {i}]", i = in(reg) i);
    }
    pub unsafe fn right_index(i: usize) {
        asm!("sub sp, sp, #16", "and {i}, {i}, #15", "strb {i}, [sp, {i}]", "add sp, sp, #16",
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

    /// Linux returns the result of `close` in `r0`, which is only an input.
    pub unsafe fn wrong(fd: usize) {
        asm!("svc #0", in("r7") 6, in("r0") fd, options(nostack));
    }
    pub unsafe fn right(fd: usize) {
        asm!("svc #0", in("r7") 6, inout("r0") fd => _, options(nostack));
    }
}

pub mod noreturn_falls_through {
    use core::arch::asm;

    /// Execution goes on after the wait, and runs off the end of the block.
    pub unsafe fn wrong() -> ! {
        asm!("wfi", options(nomem, nostack, noreturn));
    }
    pub unsafe fn right() -> ! {
        asm!("2: wfi", "b 2b", options(nomem, nostack, noreturn));
    }

    /// Call 20 is `getpid`, which returns. Call 1 is `exit`.
    pub unsafe fn wrong_system_call() -> ! {
        asm!("svc #0", in("r7") 20usize, in("r0") 0usize, options(noreturn, nostack));
    }
    pub unsafe fn right_system_call() -> ! {
        asm!("svc #0", in("r7") 1usize, in("r0") 0usize, options(noreturn, nostack));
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
        asm!("cpsid i", options(nomem, nostack));
    }
    pub unsafe fn right_mask() {
        asm!("cpsid i", options(nostack));
    }

    /// The handler of the trap may look at memory that the compiler has not yet written.
    pub unsafe fn wrong_trap() {
        asm!("bkpt #1", options(readonly, nostack));
    }
    pub unsafe fn right_trap() {
        asm!("bkpt #1", options(nostack));
    }
}

pub mod impure_block {
    use core::arch::asm;

    /// The compiler may merge two readings of the counter into one.
    pub unsafe fn wrong_counter() -> usize {
        let result;
        asm!("mrc p15, 0, {r}, c9, c13, 0", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_counter() -> usize {
        let result;
        asm!("mrc p15, 0, {r}, c9, c13, 0", r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The status register changes while the inputs stay the same.
    pub unsafe fn wrong_status() -> usize {
        let result;
        asm!("vmrs {r}, fpscr", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_status() -> usize {
        let result;
        asm!("vmrs {r}, fpscr", r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod reserved_register {
    use core::arch::asm;

    /// Compiled code goes on after `r11` is replaced; the mended block never returns to it.
    pub unsafe fn wrong(a: usize) {
        asm!("mov r11, {a}", a = in(reg) a, options(nostack));
    }
    pub unsafe fn right(a: usize, entry: extern "C" fn() -> !) -> ! {
        asm!("mov r11, {a}", "bx r0", a = in(reg) a, in("r0") entry, options(nostack, noreturn));
    }
}
