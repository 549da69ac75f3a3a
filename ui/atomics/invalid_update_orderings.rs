//! The second ordering of `update` and `try_update` is that of a load, which cannot release.
//@ targets: x86_64-linux aarch64-linux riscv32imac
//@ since: 1.95
#![no_std]
use core::sync::atomic::{AtomicU32, Ordering};

pub fn failure(a: &AtomicU32) {
    let _ = a.try_update(Ordering::SeqCst, Ordering::Release, Some); //~ invalid_atomic_ordering
    a.update(Ordering::SeqCst, Ordering::Release, |old| old); //~ invalid_atomic_ordering
    let _ = a.try_update(Ordering::SeqCst, Ordering::AcqRel, Some); //~ invalid_atomic_ordering
    a.update(Ordering::SeqCst, Ordering::AcqRel, |old| old); //~ invalid_atomic_ordering
}
