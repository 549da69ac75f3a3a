//! Data that was handed to another thread and back is read again.
//!
//! Between the release and the acquire, the other thread may take the data, write it and hand it back
//! (the Rust standard library, `Ordering::Acquire`). So the load must not reuse the value stored.
//@ targets: aarch64-linux
use core::cell::UnsafeCell;
use core::sync::atomic::{fence, AtomicU32, Ordering::*};

#[repr(C)]
pub struct Mailbox {
    turn: AtomicU32,
    data: UnsafeCell<u32>,
}

// ASM: stlr
// ASM: ldar
// ASM: ldr
#[no_mangle]
pub unsafe fn load_follows_the_acquire(mailbox: &Mailbox, request: u32) -> (u32, u32) {
    *mailbox.data.get() = request;
    mailbox.turn.store(1, Release);
    let turn = mailbox.turn.load(Acquire);
    (turn, *mailbox.data.get())
}

/// LLVM takes a barrier instruction to write memory.
// ASM: stlr
// ASM: dmb
// ASM: ldr
#[no_mangle]
pub unsafe fn load_follows_a_fence(mailbox: &Mailbox, request: u32) -> (u32, u32) {
    *mailbox.data.get() = request;
    mailbox.turn.store(1, Release);
    let turn = mailbox.turn.load(Acquire);
    fence(Acquire);
    (turn, *mailbox.data.get())
}
