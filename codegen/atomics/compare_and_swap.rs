//! The deprecated `compare_and_swap` is a strong `compare_exchange` that works out its failure ordering.
//!
//! A failure stores nothing, so it takes the given ordering less any release.
//@ targets: x86_64-linux aarch64-none riscv32imac thumbv7m
use core::sync::atomic::{AtomicU32, Ordering::*};

// IR: cmpxchg ptr %a, i32 %old, i32 %new acq_rel acquire
#[allow(deprecated)]
#[no_mangle]
pub fn failure_keeps_the_acquire(a: &AtomicU32, old: u32, new: u32) -> u32 {
    a.compare_and_swap(old, new, AcqRel)
}

// IR: cmpxchg ptr %a, i32 %old, i32 %new release monotonic
#[allow(deprecated)]
#[no_mangle]
pub fn failure_drops_the_release(a: &AtomicU32, old: u32, new: u32) -> u32 {
    a.compare_and_swap(old, new, Release)
}
