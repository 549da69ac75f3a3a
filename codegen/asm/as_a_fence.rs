//! A block without `nomem` or `readonly` may be a fence, so stores before it must be done by then.
//!
//! Each function fills a local, passes a barrier, and publishes the local's address with a relaxed
//! store. If the barrier releases, another thread may read the local, so the first store has to stay.
//! The Reference lets the compiler assume that a block does not synchronise only under `nomem` or
//! `readonly`.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64 target_has_atomic_load_store=ptr
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;
use core::sync::atomic::{fence, AtomicPtr, Ordering::*};

// IR: store i32 20817
// IR: fence release
// IR: store atomic
#[no_mangle]
pub fn store_survives_a_fence(mailbox: &AtomicPtr<u32>) -> ! {
    let mut message = 0x5151;
    fence(Release);
    mailbox.store(&mut message, Relaxed);
    loop {}
}

/// The local's address escapes only after the block.
// IR: store i32 20817
// IR: asm sideeffect
// IR: store atomic
#[no_mangle]
pub unsafe fn store_survives_a_block(mailbox: &AtomicPtr<u32>) -> ! {
    let mut message = 0x5151;
    asm!("", options(nostack));
    mailbox.store(&mut message, Relaxed);
    loop {}
}

/// Passing the address to the block makes it escape in time.
// IR: store i32 20817
// IR: asm sideeffect
// IR: store atomic
#[no_mangle]
pub unsafe fn store_survives_a_block_that_has_the_address(mailbox: &AtomicPtr<u32>) -> ! {
    let mut message = 0x5151;
    let address: *mut u32 = &mut message;
    asm!("/* {} */", in(reg) address, options(nostack));
    mailbox.store(address, Relaxed);
    loop {}
}

/// With no barrier, no thread can read the local without a data race.
// IR-NOT: store i32 20817
// IR:     store atomic
#[no_mangle]
pub fn store_is_dead_without_a_barrier(mailbox: &AtomicPtr<u32>) -> ! {
    let mut message = 0x5151;
    mailbox.store(&mut message, Relaxed);
    loop {}
}
