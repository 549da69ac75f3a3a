//! A copy that is made only to be borrowed disappears, if the original cannot change meanwhile.
//!
//! LLVM passes the original in the copy's place. It must know that the callee neither keeps the
//! address nor writes the original by another route. Here `peek` writes a static, so the second
//! condition needs a `noalias` source: a value, `&T` or `&mut T`. A raw pointer or a `&Cell<T>` might
//! point at that static, and keeps its copy. This holds from rustc 1.73, with LLVM 17.
//@ targets: x86_64-linux aarch64-none riscv64gc
use core::cell::Cell;

#[derive(Clone, Copy)]
pub struct Big([u64; 32]);

#[no_mangle]
static mut PEEKS: u64 = 0;

#[inline(never)]
#[no_mangle]
fn peek(big: &Big, index: usize) -> u64 {
    unsafe { PEEKS += 1 };
    big.0[index % 32]
}

#[inline(never)]
#[no_mangle]
fn peek_without_writing(big: &Big, index: usize) -> u64 {
    big.0[index % 32]
}

extern "Rust" {
    fn peek_elsewhere(big: &Big, index: usize) -> u64;
}

// IR-NOT[>=1.73]: memcpy
// IR[>=1.73]:     @peek(ptr {{.*}}%big,
#[no_mangle]
pub fn from_a_value(big: Big, index: usize) -> u64 {
    let copy = big;
    peek(&copy, index)
}

// IR-NOT[>=1.73]: memcpy
// IR[>=1.73]:     @peek(ptr {{.*}}%big,
#[no_mangle]
pub fn from_a_shared_reference(big: &Big, index: usize) -> u64 {
    let copy = *big;
    peek(&copy, index)
}

// IR-NOT[>=1.73]: memcpy
// IR[>=1.73]:     @peek(ptr {{.*}}%big,
#[no_mangle]
pub fn from_a_unique_reference(big: &mut Big, index: usize) -> u64 {
    let copy = *big;
    peek(&copy, index)
}

// IR: @llvm.memcpy{{.*}}%big, i64 256
// IR: @peek(ptr {{.*}}%copy,
#[no_mangle]
pub unsafe fn from_a_raw_pointer(big: *const Big, index: usize) -> u64 {
    let copy = *big;
    peek(&copy, index)
}

// IR: @llvm.memcpy{{.*}}%big, i64 256
// IR: @peek(ptr {{.*}}%copy,
#[no_mangle]
pub fn from_a_cell(big: &Cell<Big>, index: usize) -> u64 {
    let copy = big.get();
    peek(&copy, index)
}

/// If the callee writes nothing at all, any source will do.
// IR-NOT[>=1.73]: memcpy
// IR[>=1.73]:     @peek_without_writing(ptr {{.*}}%big,
#[no_mangle]
pub unsafe fn for_a_callee_that_only_reads(big: *const Big, index: usize) -> u64 {
    let copy = *big;
    peek_without_writing(&copy, index)
}

/// A callee in another crate might compare or keep the address.
// IR: @llvm.memcpy{{.*}}%big, i64 256
// IR: @peek_elsewhere(ptr {{.*}}%copy,
#[no_mangle]
pub unsafe fn for_an_unknown_callee(big: &Big, index: usize) -> u64 {
    let copy = *big;
    peek_elsewhere(&copy, index)
}
