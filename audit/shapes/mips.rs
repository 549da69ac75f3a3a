//! MIPS: further shapes of bugs, and correct idioms that look wrong.
//@ target: mipsel-linux
#![no_std]
#![feature(asm_experimental_arch)]

pub mod undeclared_clobber {
    use core::arch::asm;

    /// No operand can name `$ra`, so it must be put back.
    pub unsafe fn wrong_link() -> usize {
        let result;
        asm!("bal 2f", "2: move {r}, $ra", r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_link() -> usize {
        let result;
        asm!("move {t}, $ra", "bal 2f", "2: move {r}, $ra", "move $ra, {t}",
             t = out(reg) _, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// Nothing has multiplied.
    pub unsafe fn wrong_product(a: usize) -> usize {
        let result;
        asm!("mflo {r} # {a}", a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_product(a: usize) -> usize {
        let result;
        asm!("multu {a}, {a}", "mflo {r}",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// An unaligned load takes two instructions.
    pub unsafe fn wrong_half(p: *const u8) -> usize {
        let result;
        asm!("lwl {r}, 3({p})", p = in(reg) p, r = out(reg) result, options(nostack));
        result
    }
    pub unsafe fn right_half(p: *const u8) -> usize {
        let result;
        asm!("lwl {r}, 3({p})", "lwr {r}, 0({p})",
             p = in(reg) p, r = out(reg) result, options(nostack));
        result
    }
}

pub mod idioms {
    use core::arch::asm;

    /// The assembler's check for zero is no trap of the block's.
    pub unsafe fn right_division(a: usize, b: usize) -> usize {
        let result;
        asm!("divu {a}, {a}, {b}",
             a = inout(reg) a => result, b = in(reg) b, options(pure, nomem, nostack));
        result
    }
}
