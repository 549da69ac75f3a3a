//! RISC-V: the shapes of bugs that published crates had, and correct idioms that look wrong.
//@ target: riscv64-linux-android
#![no_std]

pub mod changed_flags {
    use core::arch::asm;

    /// Linux may discard `vl` and `vtype`, which count as flags.
    pub unsafe fn wrong_vector_state() -> usize {
        let result;
        asm!("ecall",
             in("a7") 172usize, lateout("a0") result, out("v0") _, out("v1") _, out("v2") _,
             out("v3") _, out("v4") _, out("v5") _, out("v6") _, out("v7") _, out("v8") _,
             out("v9") _, out("v10") _, out("v11") _, out("v12") _, out("v13") _, out("v14") _,
             out("v15") _, out("v16") _, out("v17") _, out("v18") _, out("v19") _, out("v20") _,
             out("v21") _, out("v22") _, out("v23") _, out("v24") _, out("v25") _, out("v26") _,
             out("v27") _, out("v28") _, out("v29") _, out("v30") _, out("v31") _,
             options(nostack, preserves_flags));
        result
    }
    pub unsafe fn right_vector_state() -> usize {
        let result;
        asm!("ecall",
             in("a7") 172usize, lateout("a0") result, out("v0") _, out("v1") _, out("v2") _,
             out("v3") _, out("v4") _, out("v5") _, out("v6") _, out("v7") _, out("v8") _,
             out("v9") _, out("v10") _, out("v11") _, out("v12") _, out("v13") _, out("v14") _,
             out("v15") _, out("v16") _, out("v17") _, out("v18") _, out("v19") _, out("v20") _,
             out("v21") _, out("v22") _, out("v23") _, out("v24") _, out("v25") _, out("v26") _,
             out("v27") _, out("v28") _, out("v29") _, out("v30") _, out("v31") _, options(nostack));
        result
    }
}

pub mod syscall_clobbers {
    use core::arch::asm;

    /// Linux may discard the vector registers, which the compiler uses on this target.
    pub unsafe fn wrong_vector_registers() -> usize {
        let result;
        asm!("ecall", in("a7") 172usize, lateout("a0") result, options(nostack));
        result
    }
    pub unsafe fn right_vector_registers() -> usize {
        let result;
        asm!("ecall",
             in("a7") 172usize, lateout("a0") result, out("v0") _, out("v1") _, out("v2") _,
             out("v3") _, out("v4") _, out("v5") _, out("v6") _, out("v7") _, out("v8") _,
             out("v9") _, out("v10") _, out("v11") _, out("v12") _, out("v13") _, out("v14") _,
             out("v15") _, out("v16") _, out("v17") _, out("v18") _, out("v19") _, out("v20") _,
             out("v21") _, out("v22") _, out("v23") _, out("v24") _, out("v25") _, out("v26") _,
             out("v27") _, out("v28") _, out("v29") _, out("v30") _, out("v31") _, options(nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// Nothing keeps a vector register from one block to the next.
    pub unsafe fn wrong_vector_of_another_block(p: *mut u8, a: usize) {
        asm!("vsetvli zero, {a}, e8, m1, ta, ma", "vse8.v v8, ({p})",
             a = in(reg) a, p = in(reg) p, out("v8") _, options(nostack));
    }
    pub unsafe fn right_vector_of_another_block(p: *mut u8, a: usize) {
        asm!("vsetvli zero, {a}, e8, m1, ta, ma", "vmv.v.i v8, 0", "vse8.v v8, ({p})",
             a = in(reg) a, p = in(reg) p, out("v8") _, options(nostack));
    }

    /// Nor does anything keep the length and the type.
    pub unsafe fn wrong_vector_length(p: *mut u8) {
        asm!("vmv.v.i v8, 0", "vse8.v v8, ({p})", p = in(reg) p, out("v8") _, options(nostack));
    }
    pub unsafe fn right_vector_length(p: *mut u8) {
        asm!("vsetivli zero, 4, e8, m1, ta, ma", "vmv.v.i v8, 0", "vse8.v v8, ({p})",
             p = in(reg) p, out("v8") _, options(nostack));
    }

    /// The value that is stored is declared as an output.
    pub unsafe fn wrong_swap(p: *mut usize, a: usize) {
        asm!("amoswap.d.rl zero, {a}, ({p})",
             a = out(reg) _, p = in(reg) p, in("a0") a, options(nostack));
    }
    pub unsafe fn right_swap(p: *mut usize, a: usize) {
        asm!("amoswap.d.rl zero, {a}, ({p})", a = in(reg) a, p = in(reg) p, options(nostack));
    }
}

pub mod impure_block {
    use core::arch::asm;

    /// It changes where a handler returns to.
    pub unsafe fn wrong_return_address(a: usize) -> usize {
        let result;
        asm!("csrrw {r}, sepc, {a}", a = in(reg) a, r = out(reg) result, options(pure, nomem));
        result
    }
    pub unsafe fn right_return_address(a: usize) -> usize {
        let result;
        asm!("csrrw {r}, sepc, {a}", a = in(reg) a, r = out(reg) result, options(nomem));
        result
    }
}

pub mod write_under_readonly {
    use core::arch::asm;

    /// Call 63 is `read`, which fills the buffer. Call 64 is `write`.
    pub unsafe fn wrong_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("ecall",
             in("a7") 63usize, inout("a0") file => _, in("a1") p, in("a2") length,
             clobber_abi("C"), options(readonly, nostack));
    }
    pub unsafe fn right_system_call(file: usize, p: *mut u8, length: usize) {
        asm!("ecall",
             in("a7") 64usize, inout("a0") file => _, in("a1") p, in("a2") length,
             clobber_abi("C"), options(readonly, nostack));
    }
}

pub mod noreturn_falls_through {
    use core::arch::asm;

    /// Call 172 is `getpid`, which returns. Call 93 is `exit`.
    pub unsafe fn wrong_system_call() -> ! {
        asm!("ecall", in("a7") 172usize, in("a0") 0usize, options(noreturn, nostack));
    }
    pub unsafe fn right_system_call() -> ! {
        asm!("ecall", in("a7") 93usize, in("a0") 0usize, options(noreturn, nostack));
    }
}

pub mod unrestored_directive {
    use core::arch::asm;

    /// The code after the block would not be compressed either.
    pub unsafe fn wrong_option() {
        asm!(".option norvc", "nop", options(nomem, nostack));
    }
    pub unsafe fn right_option() {
        asm!(".option push", ".option norvc", "nop", ".option pop", options(nomem, nostack));
    }
}

pub mod access_under_nomem {
    use core::arch::asm;

    /// A device or a variable may lie at any address.
    pub unsafe fn wrong_fixed_address() -> u64 {
        let result;
        asm!("lui {0}, 0x13000", "ld {0}, 8({0})", out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_fixed_address() -> u64 {
        let result;
        asm!("lui {0}, 0x13000", "ld {0}, 8({0})", out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod idioms {
    use core::arch::asm;

    /// Nothing comes back to need the input.
    pub unsafe fn right_boot(top: usize, f: extern "C" fn()) {
        asm!("mv sp, {top}", "jalr {f}", top = in(reg) top, f = in(reg) f, options(noreturn));
    }

    /// The exception flags are cleared, and put back.
    pub unsafe fn right_swapped_exceptions(a: f64) -> f64 {
        let result;
        asm!("csrrw {t}, fflags, zero", "fadd.d {a}, {a}, {a}", "csrw fflags, {t}",
             t = out(reg) _, a = inout(freg) a => result, options(nomem, nostack, preserves_flags));
        result
    }

    /// The length and the type are put back.
    pub unsafe fn right_saved_vector_state() {
        asm!("csrr {n}, vl", "csrr {t}, vtype", "vsetivli zero, 1, e8, m1, ta, ma",
             "vsetvl zero, {n}, {t}",
             n = out(reg) _, t = out(reg) _, options(nomem, nostack, preserves_flags));
    }

    /// `t0` waits in `mscratch`.
    pub unsafe fn right_scratch_register() {
        asm!("csrw mscratch, t0", "li t0, 1", "csrr t0, mscratch", options(nomem, nostack));
    }
}
