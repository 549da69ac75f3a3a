//! A release in a callee orders the caller's stores, as it would in the caller itself.
//!
//! Another thread that acquires may read whatever was stored before the release (the Rust standard
//! library, `Ordering::Release`). So a store before the call must neither go nor move past it.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64 target_has_atomic_load_store=ptr
use core::sync::atomic::{compiler_fence, AtomicPtr, AtomicUsize, Ordering::*};

extern "C" {
    fn wait_for_reader();
}

#[no_mangle]
pub static mut SHARED: u32 = 0;
#[no_mangle]
pub static TURN: AtomicUsize = AtomicUsize::new(0);

#[inline(never)]
fn release(turn: &AtomicUsize) {
    turn.store(1, Release);
}

// IR: store atomic {{.*}} release
#[inline(never)]
#[no_mangle]
pub fn hand_over(turn: &AtomicUsize) {
    turn.store(1, Release);
    while turn.load(Acquire) != 2 {}
}

// IR: fence
// IR: store atomic {{.*}} release
#[inline(never)]
#[no_mangle]
pub fn hand_over_with_a_fence(turn: &AtomicUsize) {
    compiler_fence(SeqCst);
    turn.store(1, Release);
    while turn.load(Acquire) != 2 {}
}

/// During the call the other thread owns `SHARED`, and must see the first store.
// IR: store i32 20817
// IR: call
// IR: store i32 22
#[no_mangle]
pub unsafe fn store_survives_a_hand_over() {
    SHARED = 0x5151;
    hand_over(&TURN);
    SHARED = 22;
}

/// A fence makes LLVM take the callee to touch all memory.
// IR: store i32 20817
// IR: call
// IR: store i32 22
#[no_mangle]
pub unsafe fn store_survives_a_hand_over_with_a_fence() {
    SHARED = 0x5151;
    hand_over_with_a_fence(&TURN);
    SHARED = 22;
}

/// The reader gets the address by a relaxed load, and the value by acquiring `turn`.
// IR: store i32 20817
// IR: call {{.*release.*}}
// IR: store atomic
#[no_mangle]
pub unsafe fn store_stays_before_a_release(count: usize, turn: &AtomicUsize, mailbox: &AtomicPtr<u32>) {
    let mut message = 0;
    for _ in 0..=count {
        message = 0x5151;
        release(turn);
    }
    mailbox.store(&mut message, Relaxed);
    wait_for_reader();
}
