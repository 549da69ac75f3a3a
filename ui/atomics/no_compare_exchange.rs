//! A target without compare-and-swap has atomic loads and stores, and no other operation.
//!
//! RV32IMC lacks the A extension and Armv6-M lacks `ldrex`. `core` does not imitate them with a lock
//! or by masking interrupts: the methods do not exist.
//@ targets: riscv32imc thumbv6m
#![no_std]
use core::sync::atomic::{AtomicU32, Ordering::SeqCst};

pub fn operations(a: &AtomicU32) {
    a.store(a.load(SeqCst), SeqCst);
    a.compare_exchange(0, 1, SeqCst, SeqCst); //~ E0599
    a.compare_exchange_weak(0, 1, SeqCst, SeqCst); //~ E0599
    a.compare_and_swap(0, 1, SeqCst); //~ E0599
    a.swap(1, SeqCst); //~ E0599
    a.fetch_add(1, SeqCst); //~ E0599
}
