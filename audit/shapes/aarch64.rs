//! AArch64: the shapes of bugs that published crates had, and correct idioms that look wrong.
//@ target: aarch64-linux
#![no_std]

pub mod undefined_upper_bits {
    use core::arch::asm;

    /// The comparison takes 32 bits of an 8-bit input.
    pub unsafe fn wrong_condition(condition: u8, a: usize, b: usize) -> usize {
        let result;
        asm!("cmp {c:w}, #0", "csel {r}, {a}, {b}, ne",
             c = in(reg) condition, a = in(reg) a, b = in(reg) b, r = out(reg) result,
             options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_condition(condition: u8, a: usize, b: usize) -> usize {
        let result;
        asm!("tst {c:w}, #0xff", "csel {r}, {a}, {b}, ne",
             c = in(reg) condition, a = in(reg) a, b = in(reg) b, r = out(reg) result,
             options(pure, nomem, nostack));
        result
    }
}

pub mod idioms {
    use core::arch::asm;

    /// `clobber_abi` declares the register of the input that is changed.
    pub unsafe fn right_input_in_the_abi(rounds: usize) {
        asm!("2: subs x8, x8, #1", "b.ne 2b",
             in("x8") rounds, clobber_abi("C"), options(nomem, nostack));
    }

    /// The rotations add up to two full turns.
    pub unsafe fn right_valgrind(request: *const usize) -> usize {
        let result;
        asm!("ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61",
             "orr x10, x10, x10",
             in("x4") request, inout("x3") 0usize => result, options(nostack, preserves_flags));
        result
    }

    /// The flags are put back.
    pub unsafe fn right_saved_flags(a: usize) -> usize {
        let result;
        asm!("mrs {t}, nzcv", "adds {a}, {a}, #1", "msr nzcv, {t}",
             t = out(reg) _, a = inout(reg) a => result, options(nomem, nostack, preserves_flags));
        result
    }
}
