//! PowerPC: a wrong block for each rule of `audit`, and the same block mended.
//@ target: powerpc64le-linux
#![no_std]

extern "C" {
    fn tick();
}

pub mod undeclared_clobber {
    use core::arch::asm;

    /// `r11` serves as a scratch register, and is not declared.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("sldi 11, {a}, 1", "add {r}, 11, {a}",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("sldi 11, {a}, 1", "add {r}, 11, {a}",
             a = in(reg) a, r = out(reg) result, out("r11") _, options(nomem, nostack));
        result
    }

    /// `addc` records its carry in `xer`.
    pub unsafe fn wrong_implicit(a: usize, b: usize) -> usize {
        let result;
        asm!("addc {r}, {a}, {b}",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_implicit(a: usize, b: usize) -> usize {
        let result;
        asm!("addc {r}, {a}, {b}",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, out("xer") _,
             options(nomem, nostack));
        result
    }

    /// Finding the address of the code overwrites the link register, which is not declared.
    pub unsafe fn wrong_link() -> usize {
        let result;
        asm!("bcl 20, 31, 2f", "2: mflr {r}", r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right_link() -> usize {
        let result;
        asm!("bcl 20, 31, 2f", "2: mflr {r}", r = out(reg) result, out("lr") _, options(nomem));
        result
    }

    /// The zeros pass through `v0`, which is not declared.
    pub unsafe fn wrong_vector(p: *mut u8) {
        asm!("vxor 0, 0, 0", "stvx 0, 0, {p}", p = in(reg_nonzero) p, options(nostack));
    }
    pub unsafe fn right_vector(p: *mut u8) {
        asm!("vxor 0, 0, 0", "stvx 0, 0, {p}",
             p = in(reg_nonzero) p, out("v0") _, options(nostack));
    }
}

pub mod changed_input {
    use core::arch::asm;

    /// The delay loop counts its input down to zero.
    pub unsafe fn wrong(count: usize) {
        asm!("2: addi {n}, {n}, -1", "cmpdi {n}, 0", "bne 2b",
             n = in(reg_nonzero) count, out("cr0") _, options(nomem, nostack));
    }
    pub unsafe fn right(count: usize) {
        asm!("2: addi {n}, {n}, -1", "cmpdi {n}, 0", "bne 2b",
             n = inout(reg_nonzero) count => _, out("cr0") _, options(nomem, nostack));
    }

    /// The load also advances its address, which is an input.
    pub unsafe fn wrong_write_back(p: *const usize) -> usize {
        let result;
        asm!("ldu {r}, 8({p})",
             p = in(reg_nonzero) p, r = out(reg) result, options(readonly, nostack));
        result
    }
    pub unsafe fn right_write_back(p: *const usize) -> usize {
        let result;
        asm!("ldu {r}, 8({p})",
             p = inout(reg_nonzero) p => _, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// When `a` is zero, the branch skips the only write of the output.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("cmpdi {a}, 0", "beq 2f", "cntlzd {r}, {a}", "2:",
             a = in(reg) a, r = out(reg) result, out("cr0") _, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("cmpdi {a}, 0", "beq 2f", "cntlzd {r}, {a}", "2:",
             a = in(reg) a, r = inout(reg) 0usize => result, out("cr0") _, options(nomem, nostack));
        result
    }

    /// The callee preserves `r14`, and returns its result in `r3`.
    pub unsafe fn wrong_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("mtctr 12", "bctrl", in("r12") f, lateout("r14") result, clobber_abi("C"));
        result
    }
    pub unsafe fn right_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("mtctr 12", "bctrl", in("r12") f, lateout("r3") result, clobber_abi("C"));
        result
    }
}

pub mod early_lateout {
    use core::arch::asm;

    /// The output may share a register with `b`, and is written before `b` is read.
    pub unsafe fn wrong(a: usize, b: usize) -> usize {
        let result;
        asm!("sldi {r}, {a}, 1", "add {r}, {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = lateout(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("sldi {r}, {a}, 1", "add {r}, {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod aliased_operand {
    use core::arch::asm;

    /// `r14` is saved and restored by hand, but the compiler may give it to an operand.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("mr {t}, 14", "li 14, 3", "mulld {r}, {a}, 14", "mr 14, {t}",
             a = in(reg) a, r = out(reg) result, t = out(reg) _, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("li 14, 3", "mulld {r}, {a}, 14",
             a = in(reg) a, r = out(reg) result, out("r14") _, options(nomem, nostack));
        result
    }

    /// `reg` may be `r0`, which as a base stands for zero.
    pub unsafe fn wrong_base(p: *const usize) -> usize {
        let result;
        asm!("ld {r}, 0({p})", p = in(reg) p, r = out(reg) result, options(nostack));
        result
    }
    pub unsafe fn right_base(p: *const usize) -> usize {
        let result;
        asm!("ld {r}, 0({p})", p = in(reg_nonzero) p, r = out(reg) result, options(nostack));
        result
    }
}

pub mod undefined_upper_bits {
    use core::arch::asm;

    /// The shift brings in the undefined bits above a 16-bit input.
    pub unsafe fn wrong(a: u16) -> usize {
        let result;
        asm!("srdi {r}, {a}, 4", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u16) -> usize {
        let result;
        asm!("srdi {r}, {a}, 4",
             a = in(reg) usize::from(a), r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// The block counts on finding the second argument in `r4`.
    pub unsafe fn wrong(a: usize, _b: usize) -> usize {
        let result;
        asm!("add {r}, {a}, 4", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("add {r}, {a}, 4",
             a = in(reg) a, r = out(reg) result, in("r4") b, options(nomem, nostack));
        result
    }

    /// The callee may overwrite the address in `r4`, and returns nothing there.
    pub unsafe fn wrong_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("mtctr 12", "bctrl", "std 3, 0(4)", in("r12") f, in("r4") p, clobber_abi("C"));
    }
    pub unsafe fn right_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("mtctr 12", "bctrl", "std 3, 0(14)", in("r12") f, in("r14") p, clobber_abi("C"));
    }
}

pub mod changed_flags {
    use core::arch::asm;

    /// The division may raise floating-point exception flags.
    pub unsafe fn wrong_float(a: f64, b: f64) -> f64 {
        let result;
        asm!("fdiv {a}, {a}, {b}",
             a = inout(freg) a => result, b = in(freg) b, options(nomem, nostack, preserves_flags));
        result
    }
    pub unsafe fn right_float(a: f64, b: f64) -> f64 {
        let result;
        asm!("fdiv {a}, {a}, {b}",
             a = inout(freg) a => result, b = in(freg) b, options(nomem, nostack));
        result
    }
}

pub mod float_environment {
    use core::arch::asm;

    /// The rounding mode is left at "towards zero".
    pub unsafe fn wrong(a: f64, b: f64) -> f64 {
        let result;
        asm!("mffs {old}", "mtfsb1 31", "fdiv {a}, {a}, {b}",
             a = inout(freg) a => result, b = in(freg) b, old = out(freg) _,
             options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: f64, b: f64) -> f64 {
        let result;
        asm!("mffs {old}", "mtfsb1 31", "fdiv {a}, {a}, {b}", "mtfsf 255, {old}",
             a = inout(freg) a => result, b = in(freg) b, old = out(freg) _,
             options(nomem, nostack));
        result
    }
}

pub mod access_under_nomem {
    use core::arch::asm;

    /// The block loads through a pointer.
    pub unsafe fn wrong(p: *const usize) -> usize {
        let result;
        asm!("ld {r}, 0({p})", p = in(reg_nonzero) p, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(p: *const usize) -> usize {
        let result;
        asm!("ld {r}, 0({p})",
             p = in(reg_nonzero) p, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod write_under_readonly {
    use core::arch::asm;

    /// The block stores through a pointer.
    pub unsafe fn wrong(p: *mut usize, a: usize) {
        asm!("std {a}, 0({p})", p = in(reg_nonzero) p, a = in(reg) a, options(readonly, nostack));
    }
    pub unsafe fn right(p: *mut usize, a: usize) {
        asm!("std {a}, 0({p})", p = in(reg_nonzero) p, a = in(reg) a, options(nostack));
    }

    /// Call 3 is `read`, which fills the buffer. Call 4 is `write`.
    pub unsafe fn wrong_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("sc",
             in("r0") 3usize, inout("r3") file => _, in("r4") p, in("r5") length, clobber_abi("C"),
             options(readonly, nostack));
    }
    pub unsafe fn right_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("sc",
             in("r0") 4usize, inout("r3") file => _, in("r4") p, in("r5") length, clobber_abi("C"),
             options(readonly, nostack));
    }
}

pub mod stack_under_nostack {
    use core::arch::asm;

    /// The value passes through the stack, although the stack pointer ends as it was.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("stdu 1, -48(1)", "std {a}, 32(1)", "ld {r}, 32(1)", "addi 1, 1, 48",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("stdu 1, -48(1)", "std {a}, 32(1)", "ld {r}, 32(1)", "addi 1, 1, 48",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod unrestored_stack_pointer {
    use core::arch::asm;

    /// The block takes a slot on the stack, and does not give it back.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("stdu 1, -48(1)", "std {a}, 32(1)", "ld {r}, 32(1)",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("stdu 1, -48(1)", "std {a}, 32(1)", "ld {r}, 32(1)", "addi 1, 1, 48",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod misused_stack {
    use core::arch::asm;

    /// The value lies beyond the protected zone, where a signal handler may overwrite it.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("std {a}, -296(1)", "ld {r}, -296(1)",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("std {a}, -288(1)", "ld {r}, -288(1)",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }

    /// The index is added to a stack pointer below which nothing was set aside.
    pub unsafe fn wrong_index(i: usize) {
        asm!("stbx {i}, 1, {i}", i = inout(reg_nonzero) i => _, out("cr0") _);
    }
    pub unsafe fn right_index(i: usize) {
        asm!("andi. {i}, {i}, 15", "addi {i}, {i}, -16", "stbx {i}, 1, {i}",
             i = inout(reg_nonzero) i => _, out("cr0") _);
    }

    /// Only the compiler knows what lies above the stack pointer.
    pub unsafe fn wrong_local() -> usize {
        let result;
        asm!("ld {r}, 128(1)", r = out(reg) result, options(readonly, nostack));
        result
    }
    pub unsafe fn right_local(p: *const usize) -> usize {
        let result;
        asm!("ld {r}, 0({p})",
             p = in(reg_nonzero) p, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod call_clobbers {
    use core::arch::asm;

    /// The callee may overwrite every register that its ABI lets it.
    pub unsafe fn wrong() {
        asm!("stdu 1, -32(1)", "bl {f}", "nop", "addi 1, 1, 32", f = sym crate::tick);
    }
    pub unsafe fn right() {
        asm!("stdu 1, -32(1)", "bl {f}", "nop", "addi 1, 1, 32",
             f = sym crate::tick, clobber_abi("C"));
    }
}

pub mod syscall_clobbers {
    use core::arch::asm;

    /// Linux returns the result of `close` in `r3`, which is only an input.
    pub unsafe fn wrong(fd: usize) {
        asm!("sc",
             inout("r0") 6usize => _, in("r3") fd, out("r4") _, out("r5") _, out("r6") _,
             out("r7") _, out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _,
             out("cr0") _, out("ctr") _, out("xer") _, options(nostack));
    }
    pub unsafe fn right(fd: usize) {
        asm!("sc",
             inout("r0") 6usize => _, inout("r3") fd => _, out("r4") _, out("r5") _, out("r6") _,
             out("r7") _, out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _,
             out("cr0") _, out("ctr") _, out("xer") _, options(nostack));
    }
}

pub mod noreturn_falls_through {
    use core::arch::asm;

    /// The block lowers its priority, and then runs off its end.
    pub unsafe fn wrong() -> ! {
        asm!("or 1, 1, 1", options(nomem, nostack, noreturn));
    }
    pub unsafe fn right() -> ! {
        asm!("2: or 1, 1, 1", "b 2b", options(nomem, nostack, noreturn));
    }

    /// Call 20 is `getpid`, which returns. Call 1 is `exit`.
    pub unsafe fn wrong_system_call() -> ! {
        asm!("sc", in("r0") 20usize, in("r3") 0usize, options(noreturn, nostack));
    }
    pub unsafe fn right_system_call() -> ! {
        asm!("sc", in("r0") 1usize, in("r3") 0usize, options(noreturn, nostack));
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
        asm!("lwsync", options(nomem, nostack));
    }
    pub unsafe fn right_barrier() {
        asm!("lwsync", options(nostack));
    }

    /// The compiler may move accesses out of the critical section that starts here.
    pub unsafe fn wrong_mask() {
        asm!("mtmsrd {a}, 1", a = in(reg) 0usize, options(nomem, nostack));
    }
    pub unsafe fn right_mask() {
        asm!("mtmsrd {a}, 1", a = in(reg) 0usize, options(nostack));
    }

    /// The handler of the trap may look at memory that the compiler has not yet written.
    pub unsafe fn wrong_trap(a: usize) {
        asm!("tdeqi {a}, 0", a = in(reg) a, options(readonly, nostack));
    }
    pub unsafe fn right_trap(a: usize) {
        asm!("tdeqi {a}, 0", a = in(reg) a, options(nostack));
    }
}

pub mod impure_block {
    use core::arch::asm;

    /// The compiler may merge two readings of the counter into one.
    pub unsafe fn wrong_counter() -> usize {
        let result;
        asm!("mftb {r}", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_counter() -> usize {
        let result;
        asm!("mftb {r}", r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The status register changes while the inputs stay the same.
    pub unsafe fn wrong_status() -> usize {
        let result;
        asm!("mfmsr {r}", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_status() -> usize {
        let result;
        asm!("mfmsr {r}", r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod reserved_register {
    use core::arch::asm;

    /// Compiled code goes on after `r13` is replaced; the mended block never returns to it.
    pub unsafe fn wrong(a: usize) {
        asm!("mr 13, {a}", a = in(reg) a, options(nostack));
    }
    pub unsafe fn right(a: usize, entry: extern "C" fn() -> !) -> ! {
        asm!("mr 13, {a}", "mtctr {e}", "bctr",
             a = in(reg) a, e = in(reg) entry, options(nostack, noreturn));
    }
}
