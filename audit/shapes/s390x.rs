//! s390x: further shapes of bugs, and correct idioms that look wrong.
//@ target: s390x-linux
#![no_std]

pub mod changed_input {
    use core::arch::asm;

    /// `kimd` advances its address and counts its length down.
    pub unsafe fn wrong_digest(state: *mut u8, p: *const u8, n: usize) {
        asm!("2: kimd %r0, %r4", "jo 2b",
             in("r0") 2usize, in("r1") state, in("r4") p, in("r5") n, options(nostack));
    }
    pub unsafe fn right_digest(state: *mut u8, p: *const u8, n: usize) {
        asm!("2: kimd %r0, %r4", "jo 2b",
             in("r0") 2usize, in("r1") state, inout("r4") p => _, inout("r5") n => _,
             options(nostack));
    }
}

pub mod idioms {
    use core::arch::asm;

    /// The dividend is the odd register alone.
    pub unsafe fn right_division(a: usize, b: usize) -> usize {
        let result;
        asm!("dsgr %r2, {b}",
             b = in(reg) b, out("r2") _, inout("r3") a => result, options(nomem, nostack));
        result
    }

    /// The output has no length of its own in `r3`.
    pub unsafe fn right_cipher(key: *const u8, p: *mut u8, n: usize) {
        asm!("2: km %r2, %r4", "jo 2b",
             in("r0") 18usize, in("r1") key, inout("r2") p => _, inout("r4") p => _,
             inout("r5") n => _, options(nostack));
    }

    /// The condition code is put back.
    pub unsafe fn right_saved_condition(a: u32) -> u32 {
        let result;
        asm!("ipm {t}", "ahi {a}, 1", "spm {t}",
             t = out(reg) _, a = inout(reg) a => result, options(nomem, nostack, preserves_flags));
        result
    }

    /// Rust code picks the condition code out of a register that served for more.
    pub unsafe fn right_condition_in_a_temporary(a: usize) -> usize {
        let result;
        asm!("cgijl {a}, 0, 2f", "lr {r}, {a}", "2: cghi {a}, 1", "ipm {r}",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }
}
