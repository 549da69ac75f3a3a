//! On RISC-V, `compare_exchange` becomes one `cmpxchg` in the IR and then a loop of four instructions.
//!
//! `lr` loads the word and reserves it, `bne` leaves if it is not the expected value, `sc` stores if
//! the reservation still holds, and `bnez` tries again if it did not. The orderings become bits of
//! the two accesses: `.aq` on the load if either ordering acquires, `.rl` on the store if success
//! releases. SeqCst adds `.rl` to the load. These are the mappings of the RISC-V psABI.
//!
//! Rust's `Relaxed` is LLVM's `monotonic`.
//@ targets: riscv32imac riscv64gc
use core::sync::atomic::{AtomicU32, Ordering::*};

// IR:       cmpxchg ptr %a, i32 %old, i32 %new monotonic monotonic
// ASM-NOT:  fence
// ASM:      [[RETRY:\.L[0-9]+]]:
// ASM-NEXT: lr.w [[SEEN:[at][0-9]]], (a0)
// ASM-NEXT: bne [[SEEN]], a1
// ASM-NEXT: sc.w [[FAILED:[at][0-9]]], a2, (a0)
// ASM-NEXT: bnez [[FAILED]], [[RETRY]]
// ASM-NOT:  fence
#[no_mangle]
pub fn relaxed(a: &AtomicU32, old: u32, new: u32) -> bool {
    a.compare_exchange(old, new, Relaxed, Relaxed).is_ok()
}

// IR:       cmpxchg ptr %a, i32 %old, i32 %new acquire monotonic
// ASM-NOT:  fence
// ASM:      [[RETRY:\.L[0-9]+]]:
// ASM-NEXT: lr.w.aq [[SEEN:[at][0-9]]], (a0)
// ASM-NEXT: bne [[SEEN]], a1
// ASM-NEXT: sc.w [[FAILED:[at][0-9]]], a2, (a0)
// ASM-NEXT: bnez [[FAILED]], [[RETRY]]
// ASM-NOT:  fence
#[no_mangle]
pub fn acquire(a: &AtomicU32, old: u32, new: u32) -> bool {
    a.compare_exchange(old, new, Acquire, Relaxed).is_ok()
}

/// One load serves both outcomes, so it acquires for both.
// IR:       cmpxchg ptr %a, i32 %old, i32 %new monotonic acquire
// ASM-NOT:  fence
// ASM:      [[RETRY:\.L[0-9]+]]:
// ASM-NEXT: lr.w.aq [[SEEN:[at][0-9]]], (a0)
// ASM-NEXT: bne [[SEEN]], a1
// ASM-NEXT: sc.w [[FAILED:[at][0-9]]], a2, (a0)
// ASM-NEXT: bnez [[FAILED]], [[RETRY]]
// ASM-NOT:  fence
#[no_mangle]
pub fn acquire_on_failure(a: &AtomicU32, old: u32, new: u32) -> bool {
    a.compare_exchange(old, new, Relaxed, Acquire).is_ok()
}

// IR:       cmpxchg ptr %a, i32 %old, i32 %new release monotonic
// ASM-NOT:  fence
// ASM:      [[RETRY:\.L[0-9]+]]:
// ASM-NEXT: lr.w [[SEEN:[at][0-9]]], (a0)
// ASM-NEXT: bne [[SEEN]], a1
// ASM-NEXT: sc.w.rl [[FAILED:[at][0-9]]], a2, (a0)
// ASM-NEXT: bnez [[FAILED]], [[RETRY]]
// ASM-NOT:  fence
#[no_mangle]
pub fn release(a: &AtomicU32, old: u32, new: u32) -> bool {
    a.compare_exchange(old, new, Release, Relaxed).is_ok()
}

// IR:       cmpxchg ptr %a, i32 %old, i32 %new acq_rel acquire
// ASM-NOT:  fence
// ASM:      [[RETRY:\.L[0-9]+]]:
// ASM-NEXT: lr.w.aq [[SEEN:[at][0-9]]], (a0)
// ASM-NEXT: bne [[SEEN]], a1
// ASM-NEXT: sc.w.rl [[FAILED:[at][0-9]]], a2, (a0)
// ASM-NEXT: bnez [[FAILED]], [[RETRY]]
// ASM-NOT:  fence
#[no_mangle]
pub fn acquire_release(a: &AtomicU32, old: u32, new: u32) -> bool {
    a.compare_exchange(old, new, AcqRel, Acquire).is_ok()
}

// IR:       cmpxchg ptr %a, i32 %old, i32 %new seq_cst seq_cst
// ASM-NOT:  fence
// ASM:      [[RETRY:\.L[0-9]+]]:
// ASM-NEXT: lr.w.aqrl [[SEEN:[at][0-9]]], (a0)
// ASM-NEXT: bne [[SEEN]], a1
// ASM-NEXT: sc.w.rl [[FAILED:[at][0-9]]], a2, (a0)
// ASM-NEXT: bnez [[FAILED]], [[RETRY]]
// ASM-NOT:  fence
#[no_mangle]
pub fn sequentially_consistent(a: &AtomicU32, old: u32, new: u32) -> bool {
    a.compare_exchange(old, new, SeqCst, SeqCst).is_ok()
}

/// The weak form may fail spuriously, but LLVM gives it the same loop.
// IR:       cmpxchg weak ptr %a, i32 %old, i32 %new monotonic monotonic
// ASM-NOT:  fence
// ASM:      [[RETRY:\.L[0-9]+]]:
// ASM-NEXT: lr.w [[SEEN:[at][0-9]]], (a0)
// ASM-NEXT: bne [[SEEN]], a1
// ASM-NEXT: sc.w [[FAILED:[at][0-9]]], a2, (a0)
// ASM-NEXT: bnez [[FAILED]], [[RETRY]]
// ASM-NOT:  fence
#[no_mangle]
pub fn weak(a: &AtomicU32, old: u32, new: u32) -> bool {
    a.compare_exchange_weak(old, new, Relaxed, Relaxed).is_ok()
}
