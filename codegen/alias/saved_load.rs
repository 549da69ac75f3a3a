//! rustc tells LLVM about aliasing through `noalias`, never through types.
//!
//! Each function stores 1, stores through a second pointer, and returns the first value. With
//! references the answer is known and the load goes. With raw pointers it stays, even when their types
//! differ: Rust has no strict aliasing rule, and no access carries a `!tbaa` tag. A C compiler would
//! drop that load.
//@ targets: x86_64-linux aarch64-none riscv32imac thumbv7m
use core::cell::Cell;

// IR-NOT: load
// IR:     ret i32 1
#[no_mangle]
pub fn references_save_the_load(first: &mut u32, second: &mut u32) -> u32 {
    *first = 1;
    *second = 2;
    *first
}

// IR: store i32 2
// IR: load i32, ptr %first
#[no_mangle]
pub fn cells_keep_the_load(first: &Cell<u32>, second: &Cell<u32>) -> u32 {
    first.set(1);
    second.set(2);
    first.get()
}

// IR-NOT: !tbaa
// IR:     load i32, ptr %first
// IR-NOT: !tbaa
#[no_mangle]
pub unsafe fn different_types_keep_the_load(first: *mut u32, second: *mut f32) -> u32 {
    *first = 1;
    *second = 2.0;
    *first
}

/// Inlining removes the parameters, so LLVM restates their `noalias` as scopes on the accesses.
// IR:     store i32 1, ptr %first, align 4, !alias.scope !{[[FIRST:scope[0-9]+]]}
// IR:     store i32 2, ptr %second, {{.*}}!noalias !{[[FIRST]]}
// IR-NOT: load
// IR:     ret i32 1
#[no_mangle]
pub unsafe fn noalias_outlives_inlining(first: *mut u32, second: *mut u32) -> u32 {
    references_save_the_load(&mut *first, &mut *second)
}
