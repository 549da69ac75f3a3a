//! RISC-V: a wrong block for each rule of `audit`, and the same block mended.
//@ target: riscv64gc
#![no_std]

extern "C" {
    fn tick();
}

pub mod undeclared_clobber {
    use core::arch::asm;

    /// `t0` serves as a scratch register, and is not declared.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("slli t0, {a}, 1", "add {r}, t0, {a}",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("slli t0, {a}, 1", "add {r}, t0, {a}",
             a = in(reg) a, r = out(reg) result, out("t0") _, options(nomem, nostack));
        result
    }

    /// Finding the address of the code overwrites the link register, which is not declared.
    pub unsafe fn wrong_link() -> usize {
        let result;
        asm!("jal 2f", "2: mv {r}, ra", r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right_link() -> usize {
        let result;
        asm!("jal 2f", "2: mv {r}, ra", r = out(reg) result, out("ra") _, options(nomem));
        result
    }

    /// The zeros pass through `v8`, which is not declared.
    pub unsafe fn wrong_vector(p: *mut u8) {
        asm!(".option push", ".option arch, +v", "vsetivli zero, 16, e8, m1, ta, ma",
             "vmv.v.i v8, 0", "vse8.v v8, ({p})", ".option pop",
             p = in(reg) p, options(nostack));
    }
    pub unsafe fn right_vector(p: *mut u8) {
        asm!(".option push", ".option arch, +v", "vsetivli zero, 16, e8, m1, ta, ma",
             "vmv.v.i v8, 0", "vse8.v v8, ({p})", ".option pop",
             p = in(reg) p, out("v8") _, options(nostack));
    }
}

pub mod changed_input {
    use core::arch::asm;

    /// The delay loop counts its input down to zero.
    pub unsafe fn wrong(count: usize) {
        asm!("2: addi {n}, {n}, -1", "bnez {n}, 2b", n = in(reg) count, options(nomem, nostack));
    }
    pub unsafe fn right(count: usize) {
        asm!("2: addi {n}, {n}, -1", "bnez {n}, 2b",
             n = inout(reg) count => _, options(nomem, nostack));
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// When `a` is zero, the branch skips the only write of the output.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("beqz {a}, 2f", "addi {r}, {a}, -1", "2:",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("beqz {a}, 2f", "addi {r}, {a}, -1", "2:",
             a = in(reg) a, r = inout(reg) 0usize => result, options(nomem, nostack));
        result
    }

    /// The callee preserves `s2`, and returns its result in `a0`.
    pub unsafe fn wrong_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("jalr t1", in("t1") f, lateout("s2") result, clobber_abi("C"));
        result
    }
    pub unsafe fn right_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("jalr t1", in("t1") f, lateout("a0") result, clobber_abi("C"));
        result
    }
}

pub mod early_lateout {
    use core::arch::asm;

    /// The output may share a register with `b`, and is written before `b` is read.
    pub unsafe fn wrong(a: usize, b: usize) -> usize {
        let result;
        asm!("slli {r}, {a}, 1", "add {r}, {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = lateout(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("slli {r}, {a}, 1", "add {r}, {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod aliased_operand {
    use core::arch::asm;

    /// The block saves and restores `s1`, but the compiler may give that register to an operand.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("mv t0, s1", "li s1, 3", "mul {a}, {a}, s1", "mv s1, t0",
             a = inout(reg) a => result, out("t0") _, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("mv t0, s1", "li s1, 3", "mul a0, a0, s1", "mv s1, t0",
             inout("a0") a => result, out("t0") _, options(nomem, nostack));
        result
    }
}

pub mod undefined_upper_bits {
    use core::arch::asm;

    /// The shift brings in the undefined bits above a 16-bit input.
    pub unsafe fn wrong(a: u16) -> usize {
        let result;
        asm!("srli {r}, {a}, 4", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u16) -> usize {
        let result;
        asm!("srli {r}, {a}, 4",
             a = in(reg) usize::from(a), r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The constant is of another crate, and has 32 bits.
    pub unsafe fn wrong_constant() -> usize {
        let result;
        asm!("mv {r}, {c}", c = in(reg) u32::BITS, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_constant() -> usize {
        let result;
        asm!("mv {r}, {c}",
             c = in(reg) u32::BITS as usize, r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The mask keeps one bit more than the input has.
    pub unsafe fn wrong_mask(a: u16) -> usize {
        let result;
        asm!("and {m}, {a}, {m}",
             a = in(reg) a, m = inout(reg) 0x1ffffusize => result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_mask(a: u16) -> usize {
        let result;
        asm!("and {m}, {a}, {m}",
             a = in(reg) a, m = inout(reg) 0xffffusize => result, options(nomem, nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// The block counts on finding the second argument in `a1`.
    pub unsafe fn wrong(a: usize, _b: usize) -> usize {
        let result;
        asm!("add {r}, {a}, a1", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("add {r}, {a}, a1",
             a = in(reg) a, r = out(reg) result, in("a1") b, options(nomem, nostack));
        result
    }

    /// The callee may overwrite the address in `a1`, and returns nothing there.
    pub unsafe fn wrong_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("jalr t1", "sd a0, 0(a1)", in("t1") f, in("a1") p, clobber_abi("C"));
    }
    pub unsafe fn right_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("jalr t1", "sd a0, 0(s2)", in("t1") f, in("s2") p, clobber_abi("C"));
    }
}

pub mod changed_flags {
    use core::arch::asm;

    /// The division may raise floating-point exception flags.
    pub unsafe fn wrong_float(a: f64, b: f64) -> f64 {
        let result;
        asm!("fdiv.d {a}, {a}, {b}",
             a = inout(freg) a => result, b = in(freg) b, options(nomem, nostack, preserves_flags));
        result
    }
    pub unsafe fn right_float(a: f64, b: f64) -> f64 {
        let result;
        asm!("fdiv.d {a}, {a}, {b}",
             a = inout(freg) a => result, b = in(freg) b, options(nomem, nostack));
        result
    }
}

pub mod float_environment {
    use core::arch::asm;

    /// The rounding mode is left at "towards zero".
    pub unsafe fn wrong(a: f64, b: f64) -> f64 {
        let result;
        asm!("fsrmi {old}, 1", "fdiv.d {a}, {a}, {b}",
             a = inout(freg) a => result, b = in(freg) b, old = out(reg) _,
             options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: f64, b: f64) -> f64 {
        let result;
        asm!("fsrmi {old}, 1", "fdiv.d {a}, {a}, {b}", "fsrm {old}",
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
        asm!("ld {r}, 0({p})", p = in(reg) p, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(p: *const usize) -> usize {
        let result;
        asm!("ld {r}, 0({p})", p = in(reg) p, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod write_under_readonly {
    use core::arch::asm;

    /// The block stores through a pointer.
    pub unsafe fn wrong(p: *mut usize, a: usize) {
        asm!("sd {a}, 0({p})", p = in(reg) p, a = in(reg) a, options(readonly, nostack));
    }
    pub unsafe fn right(p: *mut usize, a: usize) {
        asm!("sd {a}, 0({p})", p = in(reg) p, a = in(reg) a, options(nostack));
    }
}

pub mod stack_under_nostack {
    use core::arch::asm;

    /// The value passes through the stack, although the stack pointer ends as it was.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("addi sp, sp, -16", "sd {a}, 0(sp)", "ld {r}, 0(sp)", "addi sp, sp, 16",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("addi sp, sp, -16", "sd {a}, 0(sp)", "ld {r}, 0(sp)", "addi sp, sp, 16",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod unrestored_stack_pointer {
    use core::arch::asm;

    /// The block takes a slot on the stack, and does not give it back.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("addi sp, sp, -16", "sd {a}, 0(sp)", "ld {r}, 0(sp)",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("addi sp, sp, -16", "sd {a}, 0(sp)", "ld {r}, 0(sp)", "addi sp, sp, 16",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod misused_stack {
    use core::arch::asm;

    /// The value lies below the stack pointer, where a signal handler may overwrite it.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("sd {a}, -8(sp)", "ld {r}, -8(sp)",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("addi sp, sp, -16", "sd {a}, 8(sp)", "ld {r}, 8(sp)", "addi sp, sp, 16",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }

    /// The index is added to a stack pointer below which nothing was set aside.
    pub unsafe fn wrong_index(i: usize) {
        asm!("add {i}, {i}, sp", "sb zero, 0({i})", i = inout(reg) i => _);
    }
    pub unsafe fn right_index(i: usize) {
        asm!("addi sp, sp, -16", "andi {i}, {i}, 15", "add {i}, {i}, sp", "sb zero, 0({i})",
             "addi sp, sp, 16",
             i = inout(reg) i => _);
    }

    /// Only the compiler knows what lies above the stack pointer.
    pub unsafe fn wrong_local() -> usize {
        let result;
        asm!("ld {r}, 8(sp)", r = out(reg) result, options(readonly, nostack));
        result
    }
    pub unsafe fn right_local(p: *const usize) -> usize {
        let result;
        asm!("ld {r}, 0({p})", p = in(reg) p, r = out(reg) result, options(readonly, nostack));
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

    /// Linux returns the result of `close` in `a0`, which is only an input.
    pub unsafe fn wrong(fd: usize) {
        asm!("ecall",
             in("a7") 57usize, in("a0") fd, out("v0") _, out("v1") _, out("v2") _, out("v3") _,
             out("v4") _, out("v5") _, out("v6") _, out("v7") _, out("v8") _, out("v9") _,
             out("v10") _, out("v11") _, out("v12") _, out("v13") _, out("v14") _, out("v15") _,
             out("v16") _, out("v17") _, out("v18") _, out("v19") _, out("v20") _, out("v21") _,
             out("v22") _, out("v23") _, out("v24") _, out("v25") _, out("v26") _, out("v27") _,
             out("v28") _, out("v29") _, out("v30") _, out("v31") _, options(nostack));
    }
    pub unsafe fn right(fd: usize) {
        asm!("ecall",
             in("a7") 57usize, inout("a0") fd => _, out("v0") _, out("v1") _, out("v2") _,
             out("v3") _, out("v4") _, out("v5") _, out("v6") _, out("v7") _, out("v8") _,
             out("v9") _, out("v10") _, out("v11") _, out("v12") _, out("v13") _, out("v14") _,
             out("v15") _, out("v16") _, out("v17") _, out("v18") _, out("v19") _, out("v20") _,
             out("v21") _, out("v22") _, out("v23") _, out("v24") _, out("v25") _, out("v26") _,
             out("v27") _, out("v28") _, out("v29") _, out("v30") _, out("v31") _, options(nostack));
    }
}

pub mod noreturn_falls_through {
    use core::arch::asm;

    /// Execution goes on after the wait, and runs off the end of the block.
    pub unsafe fn wrong() -> ! {
        asm!("wfi", options(nomem, nostack, noreturn));
    }
    pub unsafe fn right() -> ! {
        asm!("2: wfi", "j 2b", options(nomem, nostack, noreturn));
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
        asm!("fence rw, rw", options(nomem, nostack));
    }
    pub unsafe fn right_barrier() {
        asm!("fence rw, rw", options(nostack));
    }

    /// The compiler may move accesses out of the critical section that starts here.
    pub unsafe fn wrong_mask() {
        asm!("csrci mstatus, 8", options(nomem, nostack));
    }
    pub unsafe fn right_mask() {
        asm!("csrci mstatus, 8", options(nostack));
    }

    /// The handler of the trap may look at memory that the compiler has not yet written.
    pub unsafe fn wrong_trap() {
        asm!("ebreak", options(readonly, nostack));
    }
    pub unsafe fn right_trap() {
        asm!("ebreak", options(nostack));
    }
}

pub mod impure_block {
    use core::arch::asm;

    /// The compiler may merge two readings of the counter into one.
    pub unsafe fn wrong_counter() -> usize {
        let result;
        asm!("rdtime {r}", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_counter() -> usize {
        let result;
        asm!("rdtime {r}", r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The status register changes while the inputs stay the same.
    pub unsafe fn wrong_status() -> usize {
        let result;
        asm!("frflags {r}", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_status() -> usize {
        let result;
        asm!("frflags {r}", r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod reserved_register {
    use core::arch::asm;

    /// Compiled code goes on after `tp` is replaced; the mended block never returns to it.
    pub unsafe fn wrong(a: usize) {
        asm!("mv tp, {a}", a = in(reg) a, options(nostack));
    }
    pub unsafe fn right(a: usize, entry: extern "C" fn() -> !) -> ! {
        asm!("mv tp, {a}", "jr {e}", a = in(reg) a, e = in(reg) entry, options(nostack, noreturn));
    }
}
