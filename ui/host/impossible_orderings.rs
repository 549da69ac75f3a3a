//! A load cannot release, and a store cannot acquire.
#![deny(invalid_atomic_ordering)]
use std::sync::atomic::{AtomicU32, Ordering};

fn main() {
    let a = AtomicU32::new(0);
    a.load(Ordering::Release);
    a.store(1, Ordering::Acquire);
}
