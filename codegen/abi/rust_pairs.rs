//! In the Rust ABI, a value of two scalars travels as two values, on every target.
//!
//! That covers a slice, a tuple of two and a struct of two, whatever the platform's C ABI would do.
//! Any other small aggregate is packed into an integer, and a large one goes through memory. None of
//! this is promised: the Rust ABI may change in any release.
//@ targets: x86_64-linux x86_64-windows i686-linux aarch64-linux thumbv7m riscv32imac riscv64gc

// IR: { ptr, [[LENGTH:i32|i64]] } @slice_is_two_values(ptr {{[^%]*}}%bytes.0, [[LENGTH]] {{[^%]*}}%bytes.1)
#[no_mangle]
pub fn slice_is_two_values(bytes: &[u8]) -> &[u8] {
    bytes
}

// IR: { i32, i32 } @tuple_is_two_values(i32 {{[^%]*}}%pair.0, i32 {{[^%]*}}%pair.1)
#[no_mangle]
pub fn tuple_is_two_values(pair: (u32, u32)) -> (u32, u32) {
    pair
}

// IR: i32 @small_array_is_an_integer(i32
#[no_mangle]
pub fn small_array_is_an_integer(bytes: [u8; 4]) -> [u8; 4] {
    bytes
}

// IR: void @triple_is_in_memory(ptr {{.*}}sret({{.*}}, ptr {{.*}}%triple)
#[no_mangle]
pub fn triple_is_in_memory(triple: (u64, u64, u64)) -> (u64, u64, u64) {
    triple
}
