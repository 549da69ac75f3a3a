//! With the A extension, or from Armv7-M, every operation exists up to 32 bits, and `target_has_atomic` says so.
//@ targets: riscv32imac thumbv7m
//@ check-pass
#![no_std]
use core::sync::atomic::{AtomicU32, Ordering::SeqCst};

const _: () = assert!(cfg!(all(target_has_atomic = "8", target_has_atomic = "16", target_has_atomic = "32")));
const _: () = assert!(cfg!(target_has_atomic = "ptr") && !cfg!(target_has_atomic = "64"));

pub fn operations(a: &AtomicU32) {
    let _ = a.compare_exchange(0, 1, SeqCst, SeqCst);
    let _ = a.compare_exchange_weak(0, 1, SeqCst, SeqCst);
    a.swap(1, SeqCst);
    a.fetch_add(1, SeqCst);
}
