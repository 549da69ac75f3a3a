//! WebAssembly's `multivalue` feature does not change how rustc returns a pair.
//!
//! The feature lets a function have several results, but using it is a matter of the ABI, and both
//! the C and the Rust ABI return at most one. Anything larger goes through memory, by a pointer that
//! is the first parameter. Each check holds with the feature on and off.
//@ targets: wasm32-plain
//@ revisions: on off
//@[on] compile-flags: -Ctarget-feature=+multivalue
//@[off] compile-flags: -Ctarget-feature=-multivalue

#[repr(C)]
pub struct Single(u32);

#[repr(C)]
pub struct Pair(u32, u32);

/// A struct of one scalar is that scalar.
// ASM: .functype c_single (i32) -> (i32)
#[no_mangle]
pub extern "C" fn c_single(a: u32) -> Single {
    Single(a)
}

/// Here rustc adds the pointer, from 1.89.
// IR[>=1.89]: void @c_pair(ptr {{.*}}sret(
// ASM:        .functype c_pair (i32, i32, i32) -> ()
#[no_mangle]
pub extern "C" fn c_pair(a: u32, b: u32) -> Pair {
    Pair(a, b)
}

/// Here the IR returns two values, and the back end adds the pointer.
// IR:  { i32, i32 } @rust_pair(
// ASM: .functype rust_pair (i32, i32, i32) -> ()
#[no_mangle]
pub fn rust_pair(a: u32, b: u32) -> (u32, u32) {
    (a, b)
}

/// A slice arrives as two parameters and leaves through memory.
// IR:  { ptr, i32 } @rust_slice(
// ASM: .functype rust_slice (i32, i32, i32) -> ()
#[no_mangle]
pub fn rust_slice(bytes: &[u8]) -> &[u8] {
    bytes
}

/// From rustc 1.89 this target passes a struct by pointer, as clang does. Before, it passed the fields.
// ASM[>=1.89]: .functype c_pair_parameter (i32) -> (i32)
// ASM[<1.89]:  .functype c_pair_parameter (i32, i32) -> (i32)
#[no_mangle]
pub extern "C" fn c_pair_parameter(pair: Pair) -> u32 {
    pair.1
}
