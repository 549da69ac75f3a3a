//! `compare_and_swap` still exists beside `compare_exchange`, and is deprecated.
//@ targets: x86_64-linux aarch64-linux riscv32imac
#![no_std]
#![deny(deprecated)]
use core::sync::atomic::{AtomicU32, Ordering::SeqCst};

pub fn swap(a: &AtomicU32) -> u32 {
    a.compare_and_swap(0, 1, SeqCst) //~ deprecated
}
