//! With Zacas, RISC-V does a compare-exchange in one instruction, and with Zabha also on a byte.
//!
//! A failed `amocas` stores nothing and so releases nothing. Where the failure ordering is SeqCst,
//! the psABI puts a full fence first. LLVM uses the instruction from rustc 1.87; before that it
//! keeps the loop, which is also right.
//@ targets: riscv64-zacas riscv64-zabha
use core::sync::atomic::{AtomicU32, AtomicU8, Ordering::*};

// ASM-NOT:     fence
// ASM[>=1.87]: amocas.w.aqrl
// ASM[<1.87]:  lr.w.aq
#[no_mangle]
pub fn needs_no_fence(a: &AtomicU32, old: u32, new: u32) -> bool {
    a.compare_exchange(old, new, AcqRel, Acquire).is_ok()
}

// ASM[>=1.87]: fence rw, rw
// ASM[>=1.87]: amocas.w.aqrl
// ASM[<1.87]:  lr.w.aqrl
#[no_mangle]
pub fn fences_for_a_seq_cst_failure(a: &AtomicU32, old: u32, new: u32) -> bool {
    a.compare_exchange(old, new, SeqCst, SeqCst).is_ok()
}

// ASM[riscv64-zabha >=1.87]: amocas.b
// ASM[riscv64-zacas]:        lr.w
// ASM[riscv64-zabha <1.87]:  lr.w
#[no_mangle]
pub fn byte_needs_zabha(a: &AtomicU8, old: u8, new: u8) -> bool {
    a.compare_exchange(old, new, Relaxed, Relaxed).is_ok()
}
