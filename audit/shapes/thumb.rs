//! Thumb: the shapes of bugs that published crates had, and correct idioms that look wrong.
//@ target: thumbv6m
#![no_std]

pub mod changed_input {
    use core::arch::asm;

    /// The delay loop counts its input down to zero.
    pub unsafe fn wrong_delay(count: usize) {
        asm!("2: nop", "subs {n}, #1", "bne 2b", n = in(reg) count, options(nomem, nostack));
    }
    pub unsafe fn right_delay(count: usize) {
        asm!("2: nop", "subs {n}, #1", "bne 2b",
             n = inout(reg) count => _, options(nomem, nostack));
    }
}

pub mod unordered_side_effect {
    use core::arch::asm;

    /// The debugger reads the text that `r1` points to.
    pub unsafe fn wrong_semihosting(text: *const u8) {
        asm!("bkpt #0xab", inout("r0") 4 => _, in("r1") text, options(nomem, nostack));
    }
    pub unsafe fn right_semihosting(text: *const u8) {
        asm!("bkpt #0xab", inout("r0") 4 => _, in("r1") text, options(nostack));
    }
}

pub mod impure_block {
    use core::arch::asm;

    /// The status register changes while the inputs stay the same.
    pub unsafe fn wrong_mask() -> usize {
        let result;
        asm!("mrs {r}, primask", r = out(reg) result, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_mask() -> usize {
        let result;
        asm!("mrs {r}, primask", r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod reserved_register {
    use core::arch::asm;

    /// `lr` says which stack the exception came from, until the compiler uses it for something else.
    pub unsafe fn wrong_exception() -> usize {
        let result;
        asm!("movs {r}, #4", "mov {t}, lr", "tst {r}, {t}", "mrs {r}, msp", "beq 2f",
             "mrs {r}, psp", "2:",
             r = out(reg) result, t = out(reg) _, options(nomem, nostack));
        result
    }
    pub unsafe fn right_exception(link: usize) -> usize {
        let result;
        asm!("movs {r}, #4", "tst {r}, {t}", "mrs {r}, msp", "beq 2f", "mrs {r}, psp", "2:",
             r = out(reg) result, t = in(reg) link, options(nomem, nostack));
        result
    }
}

pub mod idioms {
    use core::arch::asm;

    /// On Thumb-1, no operand of the class `reg` can be in `r8`.
    pub unsafe fn right_high_register(a: usize) -> usize {
        let result;
        asm!("mov {t}, r8", "mov r8, {a}", "add {a}, r8", "mov r8, {t}",
             t = out(reg) _, a = inout(reg) a => result, options(nomem, nostack));
        result
    }
}
