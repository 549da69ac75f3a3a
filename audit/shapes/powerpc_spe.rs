//! PowerPC with SPE, whose floats have a status register of their own.
//@ target: powerpc-unknown-linux-gnuspe
#![no_std]

pub mod float_environment {
    use core::arch::asm;

    /// It leaves the rounding mode at "toward zero".
    pub unsafe fn wrong_rounding() {
        asm!("mfspr {0}, 512", "ori {0}, {0}, 1", "mtspr 512, {0}", out(reg) _, options(nomem, nostack));
    }
    pub unsafe fn right_rounding() {
        asm!("mfspr {0}, 512", "ori {1}, {0}, 1", "mtspr 512, {1}", "mtspr 512, {0}",
             out(reg) _, out(reg) _, options(nomem, nostack, preserves_flags));
    }
}

pub mod reserved_register {
    use core::arch::asm;

    /// It clears the sticky bits, which `preserves_flags` covers.
    pub unsafe fn wrong_sticky_bits() {
        asm!("mfspr {0}, 512", "clrlwi {0}, {0}, 25", "mtspr 512, {0}",
             out(reg) _, options(nomem, nostack, preserves_flags));
    }
    pub unsafe fn right_sticky_bits() {
        asm!("mfspr {0}, 512", "clrlwi {0}, {0}, 25", "mtspr 512, {0}",
             out(reg) _, options(nomem, nostack));
    }
}
