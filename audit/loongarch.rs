//! LoongArch: a wrong block for each rule of `audit`, and the same block mended.
//@ target: loongarch64-linux
#![no_std]

extern "C" {
    fn tick();
}

pub mod undeclared_clobber {
    use core::arch::asm;

    /// `$t0` serves as a scratch register, and is not declared.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("slli.d $t0, {a}, 1", "add.d {r}, $t0, {a}",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("slli.d $t0, {a}, 1", "add.d {r}, $t0, {a}",
             a = in(reg) a, r = out(reg) result, out("$t0") _, options(nomem, nostack));
        result
    }

    /// Finding the address of the code overwrites the link register, which is not declared.
    pub unsafe fn wrong_link() -> usize {
        let result;
        asm!("bl 2f", "2: move {r}, $ra", r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right_link() -> usize {
        let result;
        asm!("bl 2f", "2: move {r}, $ra", r = out(reg) result, out("$ra") _, options(nomem));
        result
    }

    /// The zeros pass through `$f0`, which is not declared.
    pub unsafe fn wrong_vector(p: *mut u8) {
        asm!("vrepli.b $vr0, 0", "vst $vr0, {p}, 0", p = in(reg) p, options(nostack));
    }
    pub unsafe fn right_vector(p: *mut u8) {
        asm!("vrepli.b $vr0, 0", "vst $vr0, {p}, 0", p = in(reg) p, out("$f0") _, options(nostack));
    }
}

pub mod changed_input {
    use core::arch::asm;

    /// The delay loop counts its input down to zero.
    pub unsafe fn wrong(count: usize) {
        asm!("2: addi.d {n}, {n}, -1", "bnez {n}, 2b", n = in(reg) count, options(nomem, nostack));
    }
    pub unsafe fn right(count: usize) {
        asm!("2: addi.d {n}, {n}, -1", "bnez {n}, 2b",
             n = inout(reg) count => _, options(nomem, nostack));
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// When `a` is zero, the branch skips the only write of the output.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("beqz {a}, 2f", "clz.d {r}, {a}", "2:",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("beqz {a}, 2f", "clz.d {r}, {a}", "2:",
             a = in(reg) a, r = inout(reg) 0usize => result, options(nomem, nostack));
        result
    }

    /// The callee preserves `$s0`, and returns its result in `$a0`.
    pub unsafe fn wrong_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("jirl $ra, $t1, 0", in("$t1") f, lateout("$s0") result, clobber_abi("C"));
        result
    }
    pub unsafe fn right_preserved(f: extern "C" fn() -> usize) -> usize {
        let result;
        asm!("jirl $ra, $t1, 0", in("$t1") f, lateout("$a0") result, clobber_abi("C"));
        result
    }
}

pub mod early_lateout {
    use core::arch::asm;

    /// The output may share a register with `b`, and is written before `b` is read.
    pub unsafe fn wrong(a: usize, b: usize) -> usize {
        let result;
        asm!("slli.d {r}, {a}, 1", "add.d {r}, {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = lateout(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("slli.d {r}, {a}, 1", "add.d {r}, {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The result of an atomic operation must differ from its data and its address.
    pub unsafe fn wrong_swap(p: *mut usize, a: usize) -> usize {
        let result;
        asm!("amswap.d {r}, {a}, {p}",
             a = in(reg) a, p = in(reg) p, r = lateout(reg) result, options(nostack));
        result
    }
    pub unsafe fn right_swap(p: *mut usize, a: usize) -> usize {
        let result;
        asm!("amswap.d {r}, {a}, {p}",
             a = in(reg) a, p = in(reg) p, r = out(reg) result, options(nostack));
        result
    }
}

pub mod aliased_operand {
    use core::arch::asm;

    /// `$s0` is saved and restored by hand, but the compiler may give it to an operand.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("move {t}, $s0", "ori $s0, $zero, 3", "mul.d {r}, {a}, $s0", "move $s0, {t}",
             a = in(reg) a, r = out(reg) result, t = out(reg) _, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("ori $s0, $zero, 3", "mul.d {r}, {a}, $s0",
             a = in(reg) a, r = out(reg) result, out("$s0") _, options(nomem, nostack));
        result
    }
}

pub mod undefined_upper_bits {
    use core::arch::asm;

    /// The shift brings in the undefined bits above a 16-bit input.
    pub unsafe fn wrong(a: u16) -> usize {
        let result;
        asm!("srli.d {r}, {a}, 4", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u16) -> usize {
        let result;
        asm!("srli.d {r}, {a}, 4",
             a = in(reg) usize::from(a), r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// The block counts on finding the second argument in `$a1`.
    pub unsafe fn wrong(a: usize, _b: usize) -> usize {
        let result;
        asm!("add.d {r}, {a}, $a1", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize, b: usize) -> usize {
        let result;
        asm!("add.d {r}, {a}, $a1",
             a = in(reg) a, r = out(reg) result, in("$a1") b, options(nomem, nostack));
        result
    }

    /// The callee may overwrite the address in `$a1`, and returns nothing there.
    pub unsafe fn wrong_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("jirl $ra, $t1, 0", "st.d $a0, $a1, 0", in("$t1") f, in("$a1") p, clobber_abi("C"));
    }
    pub unsafe fn right_second_result(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("jirl $ra, $t1, 0", "st.d $a0, $s0, 0", in("$t1") f, in("$s0") p, clobber_abi("C"));
    }
}

pub mod changed_flags {
    use core::arch::asm;

    /// The comparison sets `$fcc0`.
    pub unsafe fn wrong(a: f64, b: f64) -> usize {
        let result;
        asm!("fcmp.clt.d $fcc0, {a}, {b}", "movcf2gr {r}, $fcc0",
             a = in(freg) a, b = in(freg) b, r = out(reg) result,
             options(nomem, nostack, preserves_flags));
        result
    }
    pub unsafe fn right(a: f64, b: f64) -> usize {
        let result;
        asm!("fcmp.clt.d $fcc0, {a}, {b}", "movcf2gr {r}, $fcc0",
             a = in(freg) a, b = in(freg) b, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod float_environment {
    use core::arch::asm;

    /// The rounding mode is left at "towards zero".
    pub unsafe fn wrong(a: f64, b: f64) -> f64 {
        let result;
        asm!("movfcsr2gr {old}, $fcsr3", "ori {t}, $zero, 0x100", "movgr2fcsr $fcsr3, {t}",
             "fdiv.d {a}, {a}, {b}",
             a = inout(freg) a => result, b = in(freg) b, old = out(reg) _, t = out(reg) _,
             options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: f64, b: f64) -> f64 {
        let result;
        asm!("movfcsr2gr {old}, $fcsr3", "ori {t}, $zero, 0x100", "movgr2fcsr $fcsr3, {t}",
             "fdiv.d {a}, {a}, {b}", "movgr2fcsr $fcsr3, {old}",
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
        asm!("ld.d {r}, {p}, 0", p = in(reg) p, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(p: *const usize) -> usize {
        let result;
        asm!("ld.d {r}, {p}, 0", p = in(reg) p, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod write_under_readonly {
    use core::arch::asm;

    /// The block stores through a pointer.
    pub unsafe fn wrong(p: *mut usize, a: usize) {
        asm!("st.d {a}, {p}, 0", p = in(reg) p, a = in(reg) a, options(readonly, nostack));
    }
    pub unsafe fn right(p: *mut usize, a: usize) {
        asm!("st.d {a}, {p}, 0", p = in(reg) p, a = in(reg) a, options(nostack));
    }

    /// Call 63 is `read`, which fills the buffer. Call 64 is `write`.
    pub unsafe fn wrong_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("syscall 0",
             in("$a7") 63usize, inout("$a0") file => _, in("$a1") p, in("$a2") length,
             clobber_abi("C"), options(readonly, nostack));
    }
    pub unsafe fn right_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("syscall 0",
             in("$a7") 64usize, inout("$a0") file => _, in("$a1") p, in("$a2") length,
             clobber_abi("C"), options(readonly, nostack));
    }
}

pub mod stack_under_nostack {
    use core::arch::asm;

    /// The value passes through the stack, although the stack pointer ends as it was.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("addi.d $sp, $sp, -16", "st.d {a}, $sp, 0", "ld.d {r}, $sp, 0", "addi.d $sp, $sp, 16",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("addi.d $sp, $sp, -16", "st.d {a}, $sp, 0", "ld.d {r}, $sp, 0", "addi.d $sp, $sp, 16",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod unrestored_stack_pointer {
    use core::arch::asm;

    /// The block takes a slot on the stack, and does not give it back.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("addi.d $sp, $sp, -16", "st.d {a}, $sp, 0", "ld.d {r}, $sp, 0",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("addi.d $sp, $sp, -16", "st.d {a}, $sp, 0", "ld.d {r}, $sp, 0", "addi.d $sp, $sp, 16",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod misused_stack {
    use core::arch::asm;

    /// The value lies below the stack pointer, where a signal handler may overwrite it.
    pub unsafe fn wrong(a: usize) -> usize {
        let result;
        asm!("st.d {a}, $sp, -8", "ld.d {r}, $sp, -8",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: usize) -> usize {
        let result;
        asm!("addi.d $sp, $sp, -16", "st.d {a}, $sp, 8", "ld.d {r}, $sp, 8", "addi.d $sp, $sp, 16",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }

    /// The index is added to a stack pointer below which nothing was set aside.
    pub unsafe fn wrong_index(i: usize) {
        asm!("stx.b $zero, $sp, {i}", i = in(reg) i);
    }
    pub unsafe fn right_index(i: usize) {
        asm!("addi.d $sp, $sp, -16", "andi {i}, {i}, 15", "stx.b $zero, $sp, {i}",
             "addi.d $sp, $sp, 16",
             i = inout(reg) i => _);
    }

    /// Only the compiler knows what lies above the stack pointer.
    pub unsafe fn wrong_local() -> usize {
        let result;
        asm!("ld.d {r}, $sp, 8", r = out(reg) result, options(readonly, nostack));
        result
    }
    pub unsafe fn right_local(p: *const usize) -> usize {
        let result;
        asm!("ld.d {r}, {p}, 0", p = in(reg) p, r = out(reg) result, options(readonly, nostack));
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

    /// Linux may overwrite `$t0` to `$t8`.
    pub unsafe fn wrong(fd: usize) {
        asm!("syscall 0", in("$a7") 57usize, inout("$a0") fd => _, options(nostack));
    }
    pub unsafe fn right(fd: usize) {
        asm!("syscall 0",
             in("$a7") 57usize, inout("$a0") fd => _, out("$t0") _, out("$t1") _, out("$t2") _,
             out("$t3") _, out("$t4") _, out("$t5") _, out("$t6") _, out("$t7") _, out("$t8") _,
             options(nostack));
    }
}

pub mod noreturn_falls_through {
    use core::arch::asm;

    /// Execution goes on after the wait, and runs off the end of the block.
    pub unsafe fn wrong() -> ! {
        asm!("idle 0", options(nomem, nostack, noreturn));
    }
    pub unsafe fn right() -> ! {
        asm!("2: idle 0", "b 2b", options(nomem, nostack, noreturn));
    }

    /// Call 172 is `getpid`, which returns. Call 93 is `exit`.
    pub unsafe fn wrong_system_call() -> ! {
        asm!("syscall 0", in("$a7") 172usize, in("$a0") 0usize, options(noreturn, nostack));
    }
    pub unsafe fn right_system_call() -> ! {
        asm!("syscall 0", in("$a7") 93usize, in("$a0") 0usize, options(noreturn, nostack));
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
        asm!("dbar 0", options(nomem, nostack));
    }
    pub unsafe fn right_barrier() {
        asm!("dbar 0", options(nostack));
    }

    /// The compiler may move accesses out of the critical section that starts here.
    pub unsafe fn wrong_mask() {
        asm!("csrxchg {a}, $t0, 0",
             a = inout(reg) 0usize => _, in("$t0") 4usize, options(nomem, nostack));
    }
    pub unsafe fn right_mask() {
        asm!("csrxchg {a}, $t0, 0", a = inout(reg) 0usize => _, in("$t0") 4usize, options(nostack));
    }

    /// The handler of the trap may look at memory that the compiler has not yet written.
    pub unsafe fn wrong_trap() {
        asm!("break 0", options(readonly, nostack));
    }
    pub unsafe fn right_trap() {
        asm!("break 0", options(nostack));
    }
}

pub mod impure_block {
    use core::arch::asm;

    /// The compiler may merge two readings of the counter into one.
    pub unsafe fn wrong_counter() -> usize {
        let result;
        asm!("rdtime.d {r}, $zero", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_counter() -> usize {
        let result;
        asm!("rdtime.d {r}, $zero", r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The status register changes while the inputs stay the same.
    pub unsafe fn wrong_status() -> u32 {
        let result;
        asm!("movfcsr2gr {r}, $fcsr0", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_status() -> u32 {
        let result;
        asm!("movfcsr2gr {r}, $fcsr0", r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod reserved_register {
    use core::arch::asm;

    /// Compiled code goes on after `$tp` is replaced; the mended block never returns to it.
    pub unsafe fn wrong(a: usize) {
        asm!("move $tp, {a}", a = in(reg) a, options(nostack));
    }
    pub unsafe fn right(a: usize, entry: extern "C" fn() -> !) -> ! {
        asm!("move $tp, {a}", "jr {e}",
             a = in(reg) a, e = in(reg) entry, options(nostack, noreturn));
    }
}
