//! No constant is loaded from memory between an exclusive load and its store.
//!
//! Arm promises that a store-exclusive can succeed only if no memory access stands between it and its
//! load. A load from a literal pool is such an access, and opt-level z prefers one to `movw` and `movt`.
//@ targets: thumbv7m thumbv8m-base armv7-linux
//@ opt-level: z
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

// ASM:     ldrex
// ASM-NOT: ldr
// ASM:     strex
#[no_mangle]
pub fn weak_exchange_of_constants(a: &AtomicU32) -> bool {
    a.compare_exchange_weak(0x1234_a5a5, 0x4321_a6a6, Relaxed, Relaxed).is_ok()
}
