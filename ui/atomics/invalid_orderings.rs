//! A load cannot release, a store cannot acquire, and a fence must do one or the other. A failed
//! compare-exchange is a load.
//@ targets: x86_64-linux aarch64-linux riscv32imac
#![no_std]
use core::sync::atomic::{compiler_fence, fence, AtomicU32, Ordering};

pub fn load(a: &AtomicU32) {
    a.load(Ordering::Release); //~ invalid_atomic_ordering
    a.load(Ordering::AcqRel); //~ invalid_atomic_ordering
}

pub fn store(a: &AtomicU32) {
    a.store(1, Ordering::Acquire); //~ invalid_atomic_ordering
    a.store(1, Ordering::AcqRel); //~ invalid_atomic_ordering
}

pub fn fences() {
    fence(Ordering::Relaxed); //~ invalid_atomic_ordering
    compiler_fence(Ordering::Relaxed); //~ invalid_atomic_ordering
}

pub fn failure(a: &AtomicU32) {
    let _ = a.compare_exchange(0, 1, Ordering::SeqCst, Ordering::Release); //~ invalid_atomic_ordering
    let _ = a.compare_exchange(0, 1, Ordering::SeqCst, Ordering::AcqRel); //~ invalid_atomic_ordering
    let _ = a.compare_exchange_weak(0, 1, Ordering::SeqCst, Ordering::Release); //~ invalid_atomic_ordering
    let _ = a.compare_exchange_weak(0, 1, Ordering::SeqCst, Ordering::AcqRel); //~ invalid_atomic_ordering
    let _ = a.fetch_update(Ordering::SeqCst, Ordering::Release, Some); //~ invalid_atomic_ordering
    let _ = a.fetch_update(Ordering::SeqCst, Ordering::AcqRel, Some); //~ invalid_atomic_ordering
}
