//! s390x: a wrong block for each rule of `audit`, and the same block mended.
//@ target: s390x-linux
#![no_std]

extern "C" {
    fn tick();
}

pub mod undeclared_clobber {
    use core::arch::asm;

    /// `r1` serves as a scratch register, and is not declared.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("sllg %r1, {a}, 1", "agr %r1, {a}", "lgr {r}, %r1",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("sllg %r1, {a}, 1", "agr %r1, {a}", "lgr {r}, %r1",
             a = in(reg) a, r = out(reg) result, out("r1") _, options(nomem, nostack));
        result
    }

    /// `mlgr` puts the upper half of the product in `r2`.
    pub unsafe fn wrong_implicit(a: usize, b: usize) -> usize {
        let result;
        asm!("mlgr %r2, {b}", b = in(reg) b, inout("r3") a => result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_implicit(a: usize, b: usize) -> usize {
        let result;
        asm!("mlgr %r2, {b}",
             b = in(reg) b, inout("r3") a => result, out("r2") _, options(nomem, nostack));
        result
    }

    /// Finding the address of the code overwrites the link register, which is not declared.
    pub unsafe fn wrong_link() -> usize {
        let result;
        asm!("bras %r14, 2f", "2: lgr {r}, %r14", r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right_link() -> usize {
        let result;
        asm!("bras %r14, 2f", "2: lgr {r}, %r14",
             r = out(reg) result, out("r14") _, options(nomem));
        result
    }

    /// The zeros pass through `f0`, which is not declared.
    pub unsafe fn wrong_vector(p: *mut u8) {
        asm!("lzdr %f0", "std %f0, 0({p})", p = in(reg_addr) p, options(nostack));
    }
    pub unsafe fn right_vector(p: *mut u8) {
        asm!("lzdr %f0", "std %f0, 0({p})", p = in(reg_addr) p, out("f0") _, options(nostack));
    }
}

pub mod changed_input {
    use core::arch::asm;

    /// The delay loop counts its input down to zero.
    pub unsafe fn wrong(count: usize) {
        asm!("2: brctg {n}, 2b", n = in(reg) count, options(nomem, nostack));
    }
    pub unsafe fn right(count: usize) {
        asm!("2: brctg {n}, 2b", n = inout(reg) count => _, options(nomem, nostack));
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// When `a` is zero, the branch skips the only write of the output.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("cgije {a}, 0, 2f", "lcgr {r}, {a}", "2:",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("cgije {a}, 0, 2f", "lcgr {r}, {a}", "2:",
             a = in(reg) a, r = inout(reg) 0usize => result, options(nomem, nostack));
        result
    }

    /// The callee preserves `r7`, and returns its result in `r2`.
    pub unsafe fn wrong_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("basr %r14, %r1", in("r1") f, lateout("r7") result, clobber_abi("C"));
        result
    }
    pub unsafe fn right_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("basr %r14, %r1", in("r1") f, lateout("r2") result, clobber_abi("C"));
        result
    }
}

pub mod early_lateout {
    use core::arch::asm;

    /// The output may share a register with `b`, and is written before `b` is read.
    pub unsafe fn wrong(a: usize, b: usize) -> usize {
        let result;
        asm!("lgr {r}, {a}", "agr {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = lateout(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("lgr {r}, {a}", "agr {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod aliased_operand {
    use core::arch::asm;

    /// `r7` is saved and restored by hand, but the compiler may give it to an operand.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("lgr {t}, %r7", "lghi %r7, 3", "msgr %r7, {a}", "lgr {r}, %r7", "lgr %r7, {t}",
             a = in(reg) a, r = out(reg) result, t = out(reg) _, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("lghi %r7, 3", "msgr %r7, {a}", "lgr {r}, %r7",
             a = in(reg) a, r = out(reg) result, out("r7") _, options(nomem, nostack));
        result
    }

    /// `reg` may be `r0`, which in an address stands for zero.
    pub unsafe fn wrong_base(p: *const usize) -> usize {
        let result;
        asm!("lg {r}, 0({p})", p = in(reg) p, r = out(reg) result, options(nostack));
        result
    }
    pub unsafe fn right_base(p: *const usize) -> usize {
        let result;
        asm!("lg {r}, 0({p})", p = in(reg_addr) p, r = out(reg) result, options(nostack));
        result
    }
}

pub mod undefined_upper_bits {
    use core::arch::asm;

    /// The shift brings in the undefined bits above a 16-bit input.
    pub unsafe fn wrong(a: u16) -> usize {
        let result;
        asm!("srlg {r}, {a}, 4", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u16) -> usize {
        let result;
        asm!("srlg {r}, {a}, 4",
             a = in(reg) usize::from(a), r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// The block counts on finding the second argument in `r3`.
    pub unsafe fn wrong(a: usize, _b: usize) -> usize {
        let result;
        asm!("lgr {r}, {a}", "agr {r}, %r3",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("lgr {r}, {a}", "agr {r}, %r3",
             a = in(reg) a, r = out(reg) result, in("r3") b, options(nomem, nostack));
        result
    }

    /// The callee may overwrite the address in `r3`, and returns nothing there.
    pub unsafe fn wrong_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("basr %r14, %r1", "stg %r2, 0(%r3)", in("r1") f, in("r3") p, clobber_abi("C"));
    }
    pub unsafe fn right_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("basr %r14, %r1", "stg %r2, 0(%r7)", in("r1") f, in("r7") p, clobber_abi("C"));
    }
}

pub mod changed_flags {
    use core::arch::asm;

    /// The addition sets the flags.
    pub unsafe fn wrong(a: usize, b: usize) -> usize {
        let result;
        asm!("agr {a}, {b}",
             a = inout(reg) a => result, b = in(reg) b, options(nomem, nostack, preserves_flags));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("agr {a}, {b}", a = inout(reg) a => result, b = in(reg) b, options(nomem, nostack));
        result
    }
}

pub mod float_environment {
    use core::arch::asm;

    /// The rounding mode is left at "towards zero".
    pub unsafe fn wrong(a: f64, b: f64) -> f64 {
        let result;
        asm!("efpc {old}", "srnm 1", "ddbr {a}, {b}",
             a = inout(freg) a => result, b = in(freg) b, old = out(reg) _,
             options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: f64, b: f64) -> f64 {
        let result;
        asm!("efpc {old}", "srnm 1", "ddbr {a}, {b}", "sfpc {old}",
             a = inout(freg) a => result, b = in(freg) b, old = out(reg) _,
             options(nomem, nostack));
        result
    }
}

pub mod access_under_nomem {
    use core::arch::asm;

    /// The block loads through a pointer.
    pub unsafe fn wrong(p: *const usize) -> usize {
        let result;
        asm!("lg {r}, 0({p})", p = in(reg_addr) p, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(p: *const usize) -> usize {
        let result;
        asm!("lg {r}, 0({p})", p = in(reg_addr) p, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod write_under_readonly {
    use core::arch::asm;

    /// The block stores through a pointer.
    pub unsafe fn wrong(p: *mut usize, a: usize) {
        asm!("stg {a}, 0({p})", p = in(reg_addr) p, a = in(reg) a, options(readonly, nostack));
    }
    pub unsafe fn right(p: *mut usize, a: usize) {
        asm!("stg {a}, 0({p})", p = in(reg_addr) p, a = in(reg) a, options(nostack));
    }

    /// Call 3 is `read`, which fills the buffer. Call 4 is `write`.
    pub unsafe fn wrong_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("svc 0",
             in("r1") 3usize, inout("r2") file => _, in("r3") p, in("r4") length,
             options(readonly, nostack));
    }
    pub unsafe fn right_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("svc 0",
             in("r1") 4usize, inout("r2") file => _, in("r3") p, in("r4") length,
             options(readonly, nostack));
    }
}

pub mod stack_under_nostack {
    use core::arch::asm;

    /// The value passes through the stack, although the stack pointer ends as it was.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("aghi %r15, -168", "stg {a}, 160(%r15)", "lg {r}, 160(%r15)", "aghi %r15, 168",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("aghi %r15, -168", "stg {a}, 160(%r15)", "lg {r}, 160(%r15)", "aghi %r15, 168",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod unrestored_stack_pointer {
    use core::arch::asm;

    /// The block takes a slot on the stack, and does not give it back.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("aghi %r15, -168", "stg {a}, 160(%r15)", "lg {r}, 160(%r15)",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("aghi %r15, -168", "stg {a}, 160(%r15)", "lg {r}, 160(%r15)", "aghi %r15, 168",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod misused_stack {
    use core::arch::asm;

    /// The value lies below the stack pointer, where a signal handler may overwrite it.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("stg {a}, -8(%r15)", "lg {r}, -8(%r15)",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("aghi %r15, -168", "stg {a}, 160(%r15)", "lg {r}, 160(%r15)", "aghi %r15, 168",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }

    /// The index is added to a stack pointer below which nothing was set aside.
    pub unsafe fn wrong_index(i: usize) {
        asm!("stc {i}, 160({i},%r15)", i = inout(reg_addr) i => _);
    }
    pub unsafe fn right_index(i: usize) {
        asm!("aghi %r15, -256", "llgcr {i}, {i}", "stc {i}, 0({i},%r15)", "aghi %r15, 256",
             i = inout(reg_addr) i => _);
    }

    /// Only the compiler knows what lies above the stack pointer.
    pub unsafe fn wrong_local() -> usize {
        let result;
        asm!("lg {r}, 168(%r15)", r = out(reg) result, options(readonly, nostack));
        result
    }
    pub unsafe fn right_local(p: *const usize) -> usize {
        let result;
        asm!("lg {r}, 0({p})", p = in(reg_addr) p, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod call_clobbers {
    use core::arch::asm;

    /// The callee may overwrite every register that its ABI lets it.
    pub unsafe fn wrong() {
        asm!("aghi %r15, -160", "brasl %r14, {f}", "aghi %r15, 160", f = sym crate::tick);
    }
    pub unsafe fn right() {
        asm!("aghi %r15, -160", "brasl %r14, {f}", "aghi %r15, 160",
             f = sym crate::tick, clobber_abi("C"));
    }
}

pub mod syscall_clobbers {
    use core::arch::asm;

    /// Linux returns the result of `close` in `r2`, which is only an input.
    pub unsafe fn wrong(fd: usize) {
        asm!("svc 6", in("r2") fd, options(nostack));
    }
    pub unsafe fn right(fd: usize) {
        asm!("svc 6", inout("r2") fd => _, options(nostack));
    }
}

pub mod noreturn_falls_through {
    use core::arch::asm;

    /// Nothing keeps execution from running off the end of the block.
    pub unsafe fn wrong() -> ! {
        asm!("nopr %r0", options(nomem, nostack, noreturn));
    }
    pub unsafe fn right() -> ! {
        asm!("2: nopr %r0", "j 2b", options(nomem, nostack, noreturn));
    }

    /// Call 20 is `getpid`, which returns. Call 1 is `exit`.
    pub unsafe fn wrong_system_call() -> ! {
        asm!("svc 0", in("r1") 20usize, in("r2") 0usize, options(noreturn, nostack));
    }
    pub unsafe fn right_system_call() -> ! {
        asm!("svc 0", in("r1") 1usize, in("r2") 0usize, options(noreturn, nostack));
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
        asm!("bcr 15, 0", options(nomem, nostack));
    }
    pub unsafe fn right_barrier() {
        asm!("bcr 15, 0", options(nostack));
    }

    /// The compiler may move accesses out of the critical section that starts here.
    pub unsafe fn wrong_mask(mask: *const u8) {
        asm!("ssm 0({p})", p = in(reg_addr) mask, options(readonly, nostack));
    }
    pub unsafe fn right_mask(mask: *const u8) {
        asm!("ssm 0({p})", p = in(reg_addr) mask, options(nostack));
    }

    /// The handler of the trap may look at memory that the compiler has not yet written.
    pub unsafe fn wrong_trap() {
        asm!("mc 0, 1", options(readonly, nostack));
    }
    pub unsafe fn right_trap() {
        asm!("mc 0, 1", options(nostack));
    }
}

pub mod impure_block {
    use core::arch::asm;

    /// The compiler may merge two readings of the counter into one.
    pub unsafe fn wrong_counter() -> usize {
        let result;
        asm!("aghi %r15, -168", "stckf 160(%r15)", "lg {r}, 160(%r15)", "aghi %r15, 168",
             r = out(reg) result, options(pure, nomem));
        result
    }
    pub unsafe fn right_counter() -> usize {
        let result;
        asm!("aghi %r15, -168", "stckf 160(%r15)", "lg {r}, 160(%r15)", "aghi %r15, 168",
             r = out(reg) result, options(nomem));
        result
    }

    /// The status register changes while the inputs stay the same.
    pub unsafe fn wrong_status() -> u32 {
        let result;
        asm!("efpc {r}", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_status() -> u32 {
        let result;
        asm!("efpc {r}", r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod reserved_register {
    use core::arch::asm;

    /// Compiled code goes on after `a1` is replaced; the mended block never returns to it.
    pub unsafe fn wrong(a: usize) {
        asm!("sar %a1, {a}", a = in(reg_addr) a, options(nostack));
    }
    pub unsafe fn right(a: usize, entry: extern "C" fn() -> !) -> ! {
        asm!("sar %a1, {a}", "br {e}",
             a = in(reg_addr) a, e = in(reg_addr) entry, options(nostack, noreturn));
    }
}
