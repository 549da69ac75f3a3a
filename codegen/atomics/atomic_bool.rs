//! On RISC-V, taking a lock in an `AtomicBool` is one instruction and no loop.
//!
//! A `bool` has two values, so changing `false` to `true` is the same as `or` with 1. `core` makes
//! that swap itself on architectures that would otherwise mask a word in a loop. Elsewhere an
//! `AtomicBool` is an atomic byte.
//@ targets: x86_64-linux aarch64-none thumbv7m riscv32imac riscv64gc
use core::sync::atomic::{AtomicBool, AtomicU8, Ordering::*};

// IR[riscv]:      atomicrmw or ptr %lock, i8 1 acquire
// IR[!riscv]:     cmpxchg ptr %lock, i8 0, i8 1 acquire monotonic
// ASM-NOT[riscv]: lr.w
// ASM[riscv]:     amoor.w.aq
// ASM-NOT[riscv]: lr.w
// ASM[x86]:       lock cmpxchgb
// ASM[aarch64]:   ldaxrb
// ASM[arm]:       ldrexb
#[no_mangle]
pub fn try_lock_bool(lock: &AtomicBool) -> bool {
    lock.compare_exchange(false, true, Acquire, Relaxed).is_ok()
}

/// A byte may hold other values, so it keeps the loop.
// IR:         cmpxchg ptr %lock, i8 0, i8 1 acquire monotonic
// ASM[riscv]: lr.w.aq
#[no_mangle]
pub fn try_lock_byte(lock: &AtomicU8) -> bool {
    lock.compare_exchange(0, 1, Acquire, Relaxed).is_ok()
}
