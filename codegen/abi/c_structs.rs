//! In the C ABI, a struct travels in registers up to a size that each platform sets, and in memory beyond it.
//!
//! rustc applies the platform's rule before LLVM sees the function: a small struct becomes one or two
//! integers, and a large result an `sret` pointer. The limit for a result is two registers on x86_64
//! Linux, AArch64 and RISC-V, one on Windows x64 and Arm, and none on i686 Linux.
//@ targets: x86_64-linux x86_64-windows i686-linux aarch64-linux thumbv7m riscv32imac riscv64gc

#[repr(C)]
pub struct Bytes8(u32, u32);

#[repr(C)]
pub struct Bytes16(u64, u64);

#[repr(C)]
pub struct Bytes24(u64, u64, u64);

// IR[x86_64 aarch64 riscv64]: i64 @returns_8_bytes(i32
// IR[riscv32]:                [2 x i32] @returns_8_bytes(i32
// IR[i686 arm]:               void @returns_8_bytes(ptr {{.*}}sret(
#[no_mangle]
pub extern "C" fn returns_8_bytes(a: u32, b: u32) -> Bytes8 {
    Bytes8(a, b)
}

// IR[x86_64-linux]:                    { i64, i64 } @returns_16_bytes(i64
// IR[aarch64 riscv64]:                 [2 x i64] @returns_16_bytes(i64
// IR[x86_64-windows i686 arm riscv32]: void @returns_16_bytes(ptr {{.*}}sret(
#[no_mangle]
pub extern "C" fn returns_16_bytes(a: u64, b: u64) -> Bytes16 {
    Bytes16(a, b)
}

// IR: void @returns_24_bytes(ptr {{.*}}sret(
#[no_mangle]
pub extern "C" fn returns_24_bytes(a: u64) -> Bytes24 {
    Bytes24(a, a, a)
}

/// `byval` is a copy on the stack.
// IR[x86_64 aarch64 riscv64]: @takes_8_bytes(i64
// IR[arm riscv32]:            @takes_8_bytes([2 x i32]
// IR[i686]:                   @takes_8_bytes(ptr {{.*}}byval(
#[no_mangle]
pub extern "C" fn takes_8_bytes(value: Bytes8) -> u32 {
    value.1
}

/// A pointer without `byval` points at a copy that the caller made. Arm splits the struct between
/// registers and the stack.
// IR[x86_64-linux i686]:                @takes_24_bytes(ptr {{.*}}byval(
// IR[arm]:                              @takes_24_bytes([3 x i64]
// IR[x86_64-windows aarch64 riscv]:     @takes_24_bytes(ptr
// IR-NOT[x86_64-windows aarch64 riscv]: byval
#[no_mangle]
pub extern "C" fn takes_24_bytes(value: Bytes24) -> u64 {
    value.2
}
