//! `target_has_atomic` stands for compare-and-swap, so a target with only loads and stores sets no value of it.
//@ targets: riscv32imc thumbv6m
//@ check-pass
#![no_std]
use core::sync::atomic::{AtomicU32, Ordering::SeqCst};

const _: () = assert!(!cfg!(any(target_has_atomic = "8", target_has_atomic = "16", target_has_atomic = "32")));
const _: () = assert!(!cfg!(any(target_has_atomic = "64", target_has_atomic = "ptr")));

pub fn load_and_store(a: &AtomicU32) {
    a.store(a.load(SeqCst), SeqCst);
}
