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
