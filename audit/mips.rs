//! MIPS: a wrong block for each rule of `audit`, and the same block mended.
//@ target: mipsel-linux
#![no_std]
#![feature(asm_experimental_arch)]

pub mod undeclared_clobber {
    use core::arch::asm;

    /// `$8` serves as a scratch register, and is not declared.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("sll $8, {a}, 1", "addu {r}, $8, {a}",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("sll $8, {a}, 1", "addu {r}, $8, {a}",
             a = in(reg) a, r = out(reg) result, out("$8") _, options(nomem, nostack));
        result
    }

    /// The zeros pass through `$f0`, which is not declared.
    pub unsafe fn wrong_float(p: *mut f32) {
        asm!("mtc1 $zero, $f0", "swc1 $f0, 0({p})", p = in(reg) p, options(nostack));
    }
    pub unsafe fn right_float(p: *mut f32) {
        asm!("mtc1 $zero, $f0", "swc1 $f0, 0({p})", p = in(reg) p, out("$f0") _, options(nostack));
    }
}

pub mod changed_input {
    use core::arch::asm;

    /// The delay loop counts its input down to zero.
    pub unsafe fn wrong(count: usize) {
        asm!("2: addiu {n}, {n}, -1", "bnez {n}, 2b", n = in(reg) count, options(nomem, nostack));
    }
    pub unsafe fn right(count: usize) {
        asm!("2: addiu {n}, {n}, -1", "bnez {n}, 2b",
             n = inout(reg) count => _, options(nomem, nostack));
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// When `a` is zero, the branch skips the only write of the output.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("beqz {a}, 2f", "clz {r}, {a}", "2:",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("beqz {a}, 2f", "clz {r}, {a}", "2:",
             a = in(reg) a, r = inout(reg) 0usize => result, options(nomem, nostack));
        result
    }
}

pub mod early_lateout {
    use core::arch::asm;

    /// The output may share a register with `b`, and is written before `b` is read.
    pub unsafe fn wrong(a: usize, b: usize) -> usize {
        let result;
        asm!("sll {r}, {a}, 1", "addu {r}, {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = lateout(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("sll {r}, {a}, 1", "addu {r}, {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod aliased_operand {
    use core::arch::asm;

    /// `$16` is saved and restored by hand, but the compiler may give it to an operand.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("move {t}, $16", "li $16, 3", "xor {r}, {a}, $16", "move $16, {t}",
             a = in(reg) a, r = out(reg) result, t = out(reg) _, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("li $16, 3", "xor {r}, {a}, $16",
             a = in(reg) a, r = out(reg) result, out("$16") _, options(nomem, nostack));
        result
    }
}

pub mod undefined_upper_bits {
    use core::arch::asm;

    /// The shift brings in the undefined bits above a 16-bit input.
    pub unsafe fn wrong(a: u16) -> usize {
        let result;
        asm!("srl {r}, {a}, 4", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u16) -> usize {
        let result;
        asm!("srl {r}, {a}, 4",
             a = in(reg) usize::from(a), r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// The block counts on finding the second argument in `$5`.
    pub unsafe fn wrong(a: usize, _b: usize) -> usize {
        let result;
        asm!("addu {r}, {a}, $5", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("addu {r}, {a}, $5",
             a = in(reg) a, r = out(reg) result, in("$5") b, options(nomem, nostack));
        result
    }
}

pub mod float_environment {
    use core::arch::asm;

    /// The rounding mode is left at "towards zero".
    pub unsafe fn wrong(a: f32, b: f32) -> f32 {
        let result;
        asm!("cfc1 {old}, $31", "ori {t}, {old}, 1", "ctc1 {t}, $31", "div.s {a}, {a}, {b}",
             a = inout(freg) a => result, b = in(freg) b, old = out(reg) _, t = out(reg) _,
             options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: f32, b: f32) -> f32 {
        let result;
        asm!("cfc1 {old}, $31", "ori {t}, {old}, 1", "ctc1 {t}, $31", "div.s {a}, {a}, {b}",
             "ctc1 {old}, $31",
             a = inout(freg) a => result, b = in(freg) b, old = out(reg) _, t = out(reg) _,
             options(nomem, nostack));
        result
    }
}

pub mod access_under_nomem {
    use core::arch::asm;

    /// The block loads through a pointer.
    pub unsafe fn wrong(p: *const usize) -> usize {
        let result;
        asm!("lw {r}, 0({p})", p = in(reg) p, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(p: *const usize) -> usize {
        let result;
        asm!("lw {r}, 0({p})", p = in(reg) p, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod write_under_readonly {
    use core::arch::asm;

    /// The block stores through a pointer.
    pub unsafe fn wrong(p: *mut usize, a: usize) {
        asm!("sw {a}, 0({p})", p = in(reg) p, a = in(reg) a, options(readonly, nostack));
    }
    pub unsafe fn right(p: *mut usize, a: usize) {
        asm!("sw {a}, 0({p})", p = in(reg) p, a = in(reg) a, options(nostack));
    }

    /// Call 4003 is `read`, which fills the buffer. Call 4004 is `write`.
    pub unsafe fn wrong_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("syscall",
             inout("$2") 4003usize => _, in("$4") file, in("$5") p, in("$6") length,
             out("$3") _, out("$7") _, out("$8") _, out("$9") _, out("$10") _, out("$11") _,
             out("$12") _, out("$13") _, out("$14") _, out("$15") _, out("$24") _, out("$25") _,
             options(readonly, nostack));
    }
    pub unsafe fn right_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("syscall",
             inout("$2") 4004usize => _, in("$4") file, in("$5") p, in("$6") length,
             out("$3") _, out("$7") _, out("$8") _, out("$9") _, out("$10") _, out("$11") _,
             out("$12") _, out("$13") _, out("$14") _, out("$15") _, out("$24") _, out("$25") _,
             options(readonly, nostack));
    }
}

pub mod stack_under_nostack {
    use core::arch::asm;

    /// The value passes through the stack, although the stack pointer ends as it was.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("addiu $sp, $sp, -8", "sw {a}, 0($sp)", "lw {r}, 0($sp)", "addiu $sp, $sp, 8",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("addiu $sp, $sp, -8", "sw {a}, 0($sp)", "lw {r}, 0($sp)", "addiu $sp, $sp, 8",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod unrestored_stack_pointer {
    use core::arch::asm;

    /// The block takes a slot on the stack, and does not give it back.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("addiu $sp, $sp, -8", "sw {a}, 0($sp)", "lw {r}, 0($sp)",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("addiu $sp, $sp, -8", "sw {a}, 0($sp)", "lw {r}, 0($sp)", "addiu $sp, $sp, 8",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod misused_stack {
    use core::arch::asm;

    /// The value lies below the stack pointer, where a signal handler may overwrite it.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("sw {a}, -4($sp)", "lw {r}, -4($sp)",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("addiu $sp, $sp, -8", "sw {a}, 4($sp)", "lw {r}, 4($sp)", "addiu $sp, $sp, 8",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }

    /// The index is added to a stack pointer below which nothing was set aside.
    pub unsafe fn wrong_index(i: usize) {
        asm!("addu {i}, {i}, $sp", "sb $zero, 0({i})", i = inout(reg) i => _);
    }
    pub unsafe fn right_index(i: usize) {
        asm!("addiu $sp, $sp, -16", "andi {i}, {i}, 15", "addu {i}, {i}, $sp", "sb $zero, 0({i})",
             "addiu $sp, $sp, 16",
             i = inout(reg) i => _);
    }

    /// Only the compiler knows what lies above the stack pointer.
    pub unsafe fn wrong_local() -> usize {
        let result;
        asm!("lw {r}, 32($sp)", r = out(reg) result, options(readonly, nostack));
        result
    }
    pub unsafe fn right_local(p: *const usize) -> usize {
        let result;
        asm!("lw {r}, 0({p})", p = in(reg) p, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod call_clobbers {
    use core::arch::asm;

    /// The callee may overwrite every register that its ABI lets it.
    pub unsafe fn wrong(f: extern "C" fn()) {
        asm!("addiu $sp, $sp, -24", "sw $ra, 16($sp)", "sw $gp, 20($sp)", "jalr $25",
             "lw $gp, 20($sp)", "lw $ra, 16($sp)", "addiu $sp, $sp, 24",
             inout("$25") f => _);
    }
    pub unsafe fn right(f: extern "C" fn()) {
        asm!("addiu $sp, $sp, -24", "sw $ra, 16($sp)", "sw $gp, 20($sp)", "jalr $25",
             "lw $gp, 20($sp)", "lw $ra, 16($sp)", "addiu $sp, $sp, 24",
             inout("$25") f => _, out("$2") _, out("$3") _, out("$4") _, out("$5") _, out("$6") _,
             out("$7") _, out("$8") _, out("$9") _, out("$10") _, out("$11") _, out("$12") _,
             out("$13") _, out("$14") _, out("$15") _, out("$24") _, out("$f0") _, out("$f1") _,
             out("$f2") _, out("$f3") _, out("$f4") _, out("$f5") _, out("$f6") _, out("$f7") _,
             out("$f8") _, out("$f9") _, out("$f10") _, out("$f11") _, out("$f12") _, out("$f13") _,
             out("$f14") _, out("$f15") _, out("$f16") _, out("$f17") _, out("$f18") _,
             out("$f19") _);
    }
}

pub mod syscall_clobbers {
    use core::arch::asm;

    /// Linux may overwrite `$3` and the temporary registers.
    pub unsafe fn wrong(fd: usize) {
        asm!("syscall", inout("$2") 4006 => _, in("$4") fd, out("$7") _, options(nostack));
    }
    pub unsafe fn right(fd: usize) {
        asm!("syscall",
             inout("$2") 4006 => _, in("$4") fd, out("$7") _, out("$3") _, out("$8") _, out("$9") _,
             out("$10") _, out("$11") _, out("$12") _, out("$13") _, out("$14") _, out("$15") _,
             out("$24") _, out("$25") _, options(nostack));
    }
}

pub mod noreturn_falls_through {
    use core::arch::asm;

    /// Execution goes on after the wait, and runs off the end of the block.
    pub unsafe fn wrong() -> ! {
        asm!("wait", options(nomem, nostack, noreturn));
    }
    pub unsafe fn right() -> ! {
        asm!("2: wait", "b 2b", options(nomem, nostack, noreturn));
    }

    /// Call 4020 is `getpid`, which returns. Call 4001 is `exit`.
    pub unsafe fn wrong_system_call() -> ! {
        asm!("syscall", in("$2") 4020usize, in("$4") 0usize, options(noreturn, nostack));
    }
    pub unsafe fn right_system_call() -> ! {
        asm!("syscall", in("$2") 4001usize, in("$4") 0usize, options(noreturn, nostack));
    }
}

pub mod unfinished_sequence {
    use core::arch::asm;

    /// The delay slot would be the compiler's next instruction.
    pub unsafe fn wrong(a: usize) {
        asm!(".set noreorder", "2: addiu {a}, {a}, -1", "bnez {a}, 2b", ".set reorder",
             a = inout(reg) a => _, options(nomem, nostack));
    }
    pub unsafe fn right(a: usize) {
        asm!(".set noreorder", "2: addiu {a}, {a}, -1", "bnez {a}, 2b", "nop", ".set reorder",
             a = inout(reg) a => _, options(nomem, nostack));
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
        asm!("sync", options(nomem, nostack));
    }
    pub unsafe fn right_barrier() {
        asm!("sync", options(nostack));
    }

    /// The compiler may move accesses out of the critical section that starts here.
    pub unsafe fn wrong_mask() {
        asm!("di", "ehb", options(nomem, nostack));
    }
    pub unsafe fn right_mask() {
        asm!("di", "ehb", options(nostack));
    }

    /// The handler of the trap may look at memory that the compiler has not yet written.
    pub unsafe fn wrong_trap() {
        asm!("break", options(readonly, nostack));
    }
    pub unsafe fn right_trap() {
        asm!("break", options(nostack));
    }
}

pub mod impure_block {
    use core::arch::asm;

    /// The compiler may merge two readings of the counter into one.
    pub unsafe fn wrong_counter() -> usize {
        let result;
        asm!("rdhwr {r}, $2", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_counter() -> usize {
        let result;
        asm!("rdhwr {r}, $2", r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The status register changes while the inputs stay the same.
    pub unsafe fn wrong_status() -> usize {
        let result;
        asm!("mfc0 {r}, $12", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_status() -> usize {
        let result;
        asm!("mfc0 {r}, $12", r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod reserved_register {
    use core::arch::asm;

    /// Compiled code goes on after `$gp` is replaced; the mended block never returns to it.
    pub unsafe fn wrong(a: usize) {
        asm!("move $gp, {a}", a = in(reg) a, options(nostack));
    }
    pub unsafe fn right(a: usize, entry: extern "C" fn() -> !) -> ! {
        asm!("move $gp, {a}", "jr {e}",
             a = in(reg) a, e = in(reg) entry, options(nostack, noreturn));
    }
}
