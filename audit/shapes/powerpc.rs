//! PowerPC: the shapes of bugs that published crates had, and correct idioms that look wrong.
//@ target: powerpc64le-linux
#![no_std]

pub mod syscall_clobbers {
    use core::arch::asm;

    /// Linux may also overwrite `ctr` and `xer`.
    pub unsafe fn wrong_counter(fd: usize) {
        asm!("sc",
             inout("r0") 6usize => _, inout("r3") fd => _, out("r4") _, out("r5") _, out("r6") _,
             out("r7") _, out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _,
             out("cr0") _, options(nostack));
    }
    pub unsafe fn right_counter(fd: usize) {
        asm!("sc",
             inout("r0") 6usize => _, inout("r3") fd => _, out("r4") _, out("r5") _, out("r6") _,
             out("r7") _, out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _,
             out("cr0") _, out("ctr") _, out("xer") _, options(nostack));
    }
}

pub mod impure_block {
    use core::arch::asm;

    /// LLVM has a mnemonic of its own for this special register.
    pub unsafe fn wrong_special_register() -> usize {
        let result;
        asm!("mfdar {r}", r = out(reg) result, options(pure, nomem));
        result
    }
    pub unsafe fn right_special_register() -> usize {
        let result;
        asm!("mfdar {r}", r = out(reg) result, options(nomem));
        result
    }
}

pub mod write_under_readonly {
    use core::arch::asm;

    /// It fills a block of the cache with zeros.
    pub unsafe fn wrong_cache_block(p: *mut u8) {
        asm!("dcbz 0, {p}", p = in(reg) p, options(readonly, nostack));
    }
    pub unsafe fn right_cache_block(p: *mut u8) {
        asm!("dcbz 0, {p}", p = in(reg) p, options(nostack));
    }
}

pub mod float_environment {
    use core::arch::asm;

    /// It leaves the vector unit flushing small numbers to zero.
    pub unsafe fn wrong_vectors() {
        asm!("vspltish 0, 1", "mtvscr 0", out("v0") _, options(nomem, nostack));
    }
    pub unsafe fn right_vectors() {
        asm!("mfvscr 1", "vspltish 0, 1", "mtvscr 0", "mtvscr 1",
             out("v0") _, out("v1") _, options(nomem, nostack, preserves_flags));
    }
}

pub mod idioms {
    use core::arch::asm;

    /// The ABI has a word for `r2` in the frame.
    pub unsafe fn right_toc(f: extern "C" fn()) {
        asm!("std 2, 24(1)", "mtctr 12", "bctrl", "ld 2, 24(1)", in("r12") f, clobber_abi("C"));
    }

    /// The status of the floats is put back.
    pub unsafe fn right_saved_status(a: f64) -> f64 {
        let result;
        asm!("mffs {t}", "fadd {a}, {a}, {a}", "mtfsf 255, {t}",
             t = out(freg) _, a = inout(freg) a => result,
             options(nomem, nostack, preserves_flags));
        result
    }

    /// The ABI keeps the address of the previous frame there.
    pub unsafe fn right_back_chain() -> usize {
        let result;
        asm!("ld {r}, 0(1)", r = out(reg) result, options(readonly, nostack));
        result
    }
}
