//! An invalid ordering that the lint cannot see compiles to a panic.
//!
//! `invalid_atomic_ordering` looks only at a method call whose ordering is written in place. It
//! misses one that is held in a variable or a constant, and the form `AtomicU32::load(a, Release)`.
//@ targets: x86_64-linux aarch64-none riscv32imac thumbv7m
use core::sync::atomic::{AtomicU32, Ordering};

// IR-NOT: load atomic
// IR:     call {{.*}}@"core::panicking::{{.*}}"
// IR:     unreachable
#[no_mangle]
pub fn release_load_panics(a: &AtomicU32) -> u32 {
    const ORDERING: Ordering = Ordering::Release;
    a.load(ORDERING)
}

// IR:     load atomic i32, ptr %a acquire
// IR-NOT: panicking
#[no_mangle]
pub fn acquire_load_does_not(a: &AtomicU32) -> u32 {
    const ORDERING: Ordering = Ordering::Acquire;
    a.load(ORDERING)
}
