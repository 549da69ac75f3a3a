//! AVR: a wrong block for each rule of `audit`, and the same block mended.
//@ target: avr-atmega328
#![no_std]
#![feature(asm_experimental_arch)]

extern "C" {
    fn tick();
}

pub mod undeclared_clobber {
    use core::arch::asm;

    /// `r18` serves as a scratch register, and is not declared.
    pub unsafe fn wrong(a: u8) -> u8 {
        let result;
        asm!("mov r18, {a}", "lsl r18", "add r18, {a}", "mov {r}, r18",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u8) -> u8 {
        let result;
        asm!("mov r18, {a}", "lsl r18", "add r18, {a}", "mov {r}, r18",
             a = in(reg) a, r = out(reg) result, out("r18") _, options(nomem, nostack));
        result
    }

    /// `mul` puts the upper half of the product in `r1`, which must end as zero.
    pub unsafe fn wrong_implicit(a: u8, b: u8) -> u8 {
        let result;
        asm!("mul {a}, {b}", "mov {r}, r0",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_implicit(a: u8, b: u8) -> u8 {
        let result;
        asm!("mul {a}, {b}", "mov {r}, r0", "clr r1",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod changed_input {
    use core::arch::asm;

    /// The delay loop counts its input down to zero.
    pub unsafe fn wrong(count: u8) {
        asm!("2: dec {n}", "brne 2b", n = in(reg) count, options(nomem, nostack));
    }
    pub unsafe fn right(count: u8) {
        asm!("2: dec {n}", "brne 2b", n = inout(reg) count => _, options(nomem, nostack));
    }

    /// The load also advances its address, which is an input.
    pub unsafe fn wrong_write_back(p: *const u8) -> u8 {
        let result;
        asm!("ld {r}, Z+", in("Z") p, r = out(reg) result, options(readonly, nostack));
        result
    }
    pub unsafe fn right_write_back(p: *const u8) -> u8 {
        let result;
        asm!("ld {r}, Z+", inout("Z") p => _, r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// When `a` is zero, the branch skips the only write of the output.
    pub unsafe fn wrong(a: u8) -> u8 {
        let result;
        asm!("tst {a}", "breq 2f", "mov {r}, {a}", "2:",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u8) -> u8 {
        let result;
        asm!("tst {a}", "breq 2f", "mov {r}, {a}", "2:",
             a = in(reg) a, r = inout(reg) 0u8 => result, options(nomem, nostack));
        result
    }
}

pub mod early_lateout {
    use core::arch::asm;

    /// The output may share a register with `b`, and is written before `b` is read.
    pub unsafe fn wrong(a: u8, b: u8) -> u8 {
        let result;
        asm!("mov {r}, {a}", "add {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = lateout(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u8, b: u8) -> u8 {
        let result;
        asm!("mov {r}, {a}", "add {r}, {b}",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod aliased_operand {
    use core::arch::asm;

    /// `r16` is saved and restored by hand, but the compiler may give it to an operand.
    pub unsafe fn wrong(a: u8) -> u8 {
        let result;
        asm!("mov {t}, r16", "ldi r16, 3", "add r16, {a}", "mov {r}, r16", "mov r16, {t}",
             a = in(reg) a, r = out(reg) result, t = out(reg) _, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u8) -> u8 {
        let result;
        asm!("ldi r16, 3", "add r16, {a}", "mov {r}, r16",
             a = in(reg) a, r = out(reg) result, out("r16") _, options(nomem, nostack));
        result
    }

    /// `ldi` takes only the upper registers.
    pub unsafe fn wrong_immediate() -> u8 {
        let result;
        asm!("ldi {r}, 1", r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_immediate() -> u8 {
        let result;
        asm!("ldi {r}, 1", r = out(reg_upper) result, options(nomem, nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// The block counts on finding the second argument in `r22`.
    pub unsafe fn wrong(a: u8, _b: u8) -> u8 {
        let result;
        asm!("mov {r}, {a}", "add {r}, r22",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u8, b: u8) -> u8 {
        let result;
        asm!("mov {r}, {a}", "add {r}, r22",
             a = in(reg) a, r = out(reg) result, in("r22") b, options(nomem, nostack));
        result
    }
}

pub mod changed_flags {
    use core::arch::asm;

    /// The addition sets the flags.
    pub unsafe fn wrong(a: u8, b: u8) -> u8 {
        let result;
        asm!("add {a}, {b}",
             a = inout(reg) a => result, b = in(reg) b, options(nomem, nostack, preserves_flags));
        result
    }
    pub unsafe fn right(a: u8, b: u8) -> u8 {
        let result;
        asm!("add {a}, {b}", a = inout(reg) a => result, b = in(reg) b, options(nomem, nostack));
        result
    }
}

pub mod access_under_nomem {
    use core::arch::asm;

    /// The block loads through a pointer.
    pub unsafe fn wrong(p: *const u8) -> u8 {
        let result;
        asm!("ld {r}, {p}", p = in(reg_ptr) p, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(p: *const u8) -> u8 {
        let result;
        asm!("ld {r}, {p}", p = in(reg_ptr) p, r = out(reg) result, options(readonly, nostack));
        result
    }

    /// `ld` reads data. `lpm` reads the program, which Rust code cannot write.
    pub unsafe fn wrong_flash(p: *const u8) -> u8 {
        let result;
        asm!("ld {r}, Z", r = out(reg) result, in("Z") p, options(nomem, nostack));
        result
    }
    pub unsafe fn right_flash(p: *const u8) -> u8 {
        let result;
        asm!("lpm {r}, Z", r = out(reg) result, in("Z") p, options(nomem, nostack));
        result
    }

    /// The address is a constant, and that of data all the same.
    pub unsafe fn wrong_address() -> u8 {
        let result;
        asm!("lds {r}, 0x300", r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_address() -> u8 {
        let result;
        asm!("lds {r}, 0x300", r = out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod write_under_readonly {
    use core::arch::asm;

    /// The block stores through a pointer.
    pub unsafe fn wrong(p: *mut u8, a: u8) {
        asm!("st {p}, {a}", p = in(reg_ptr) p, a = in(reg) a, options(readonly, nostack));
    }
    pub unsafe fn right(p: *mut u8, a: u8) {
        asm!("st {p}, {a}", p = in(reg_ptr) p, a = in(reg) a, options(nostack));
    }
}

pub mod stack_under_nostack {
    use core::arch::asm;

    /// The value passes through the stack, although the stack pointer ends as it was.
    pub unsafe fn wrong(a: u8) -> u8 {
        let result;
        asm!("push {a}", "pop {r}", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right(a: u8) -> u8 {
        let result;
        asm!("push {a}", "pop {r}", a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod unrestored_stack_pointer {
    use core::arch::asm;

    /// The block pushes twice, and pops once.
    pub unsafe fn wrong(a: u8) -> u8 {
        let result;
        asm!("push {a}", "push {a}", "pop {r}", a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
    pub unsafe fn right(a: u8) -> u8 {
        let result;
        asm!("push {a}", "push {a}", "pop {r}", "pop {r}",
             a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod misused_stack {
    use core::arch::asm;

    /// The byte is read after its `pop`, when an interrupt may have overwritten it.
    pub unsafe fn wrong(a: u8) -> u8 {
        let result;
        asm!("push {a}", "in r30, 0x3d", "in r31, 0x3e", "pop r0", "ldd {r}, Z+1",
             a = in(reg) a, r = out(reg) result, out("Z") _, options(nomem));
        result
    }
    pub unsafe fn right(a: u8) -> u8 {
        let result;
        asm!("push {a}", "in r30, 0x3d", "in r31, 0x3e", "ldd {r}, Z+1", "pop r0",
             a = in(reg) a, r = out(reg) result, out("Z") _, options(nomem));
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

pub mod noreturn_falls_through {
    use core::arch::asm;

    /// Execution goes on after the wait, and runs off the end of the block.
    pub unsafe fn wrong() -> ! {
        asm!("sleep", options(nomem, nostack, noreturn));
    }
    pub unsafe fn right() -> ! {
        asm!("2: sleep", "rjmp 2b", options(nomem, nostack, noreturn));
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

    /// The compiler may move accesses out of the critical section that starts here.
    pub unsafe fn wrong_mask() {
        asm!("cli", options(nomem, nostack));
    }
    pub unsafe fn right_mask() {
        asm!("cli", options(nostack));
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
    pub unsafe fn wrong_counter() -> u8 {
        let result;
        asm!("in {r}, 0x26", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_counter() -> u8 {
        let result;
        asm!("in {r}, 0x26", r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The status register changes while the inputs stay the same.
    pub unsafe fn wrong_status() -> u8 {
        let result;
        asm!("in {r}, 0x3f", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_status() -> u8 {
        let result;
        asm!("in {r}, 0x3f", r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod reserved_register {
    use core::arch::asm;

    /// Compiled code goes on after `Y` is replaced; the mended block never returns to it.
    pub unsafe fn wrong(a: u16) {
        asm!("movw r28, {a}", a = in(reg_pair) a, options(nostack));
    }
    pub unsafe fn right(a: u16, entry: extern "C" fn() -> !) -> ! {
        asm!("movw r28, {a}", "ijmp",
             a = in(reg_pair) a, in("Z") entry, options(nostack, noreturn));
    }
}
