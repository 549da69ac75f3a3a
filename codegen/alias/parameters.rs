//! A reference's type tells LLVM what may happen to its target during the call.
//!
//! `&mut T` is `noalias`: nothing else touches the target. `&T` is `noalias` and `readonly`: nothing
//! writes it. A cell may be written through any of its references, and a raw pointer promises
//! nothing. Each function passes its parameter to an unknown callee, so that LLVM infers nothing and
//! the attributes are rustc's own.
//@ targets: x86_64-linux aarch64-none riscv32imac thumbv7m
use core::cell::Cell;
use core::marker::PhantomPinned;

extern "C" {
    fn escape(address: *const u32);
}

// IR:      @unique_reference(ptr noalias
// IR-NOT:  readonly
// IR-SAME: dereferenceable(4) %p)
#[no_mangle]
pub unsafe fn unique_reference(p: &mut u32) {
    escape(p)
}

/// From rustc 1.91 the callee may keep the address, and the right to read, but gains no right to write.
// IR:              @shared_reference(ptr noalias
// IR-SAME:         readonly
// IR-SAME[>=1.91]: captures(address, read_provenance)
// IR-SAME:         dereferenceable(4) %p)
#[no_mangle]
pub unsafe fn shared_reference(p: &u32) {
    escape(p)
}

// IR:      @shared_cell(
// IR-NOT:  {{noalias|readonly|captures}}
// IR-SAME: %p)
#[no_mangle]
pub unsafe fn shared_cell(p: &Cell<u32>) {
    escape(p.as_ptr())
}

/// A value that is not `Unpin` may hold pointers into itself.
// IR:      @pinned_reference(
// IR-NOT:  noalias
// IR-SAME: %p)
#[no_mangle]
pub unsafe fn pinned_reference(p: &mut (u32, PhantomPinned)) {
    escape(&p.0)
}

// IR:      @raw_pointer(
// IR-NOT:  {{noalias|readonly|captures|dereferenceable}}
// IR-SAME: %p)
#[no_mangle]
pub unsafe fn raw_pointer(p: *const u32) {
    escape(p)
}

/// With the whole body in view, LLVM finds out for itself that the pointer is only read and not kept.
// IR:      @inferred_from_the_body(
// IR-SAME: readonly
// IR-SAME: captures(none)
// IR-SAME: %p)
#[no_mangle]
pub unsafe fn inferred_from_the_body(p: *const u32) -> u32 {
    *p
}
