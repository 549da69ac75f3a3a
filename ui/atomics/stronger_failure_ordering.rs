//! The failure ordering of a compare-exchange may be stronger than the success ordering.
//@ targets: x86_64-linux aarch64-linux riscv32imac
//@ since: 1.64
//@ check-pass
#![no_std]
use core::sync::atomic::{AtomicU32, Ordering};

pub fn stronger(a: &AtomicU32) {
    let _ = a.compare_exchange(0, 1, Ordering::Relaxed, Ordering::Acquire);
    let _ = a.compare_exchange_weak(0, 1, Ordering::Release, Ordering::SeqCst);
}
