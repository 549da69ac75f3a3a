//! A store that is overwritten after a block is deleted only if the block is `nomem`.
//!
//! Any other block may read it. That includes a `readonly` one, and an empty one: the compiler never
//! looks at the template.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;

// IR: store i32 1
// IR: asm
// IR: store i32 2
#[no_mangle]
pub unsafe fn default_keeps_the_store(p: *mut u32) {
    *p = 1;
    asm!("");
    *p = 2;
}

// IR: store i32 1
// IR: asm
// IR: store i32 2
#[no_mangle]
pub unsafe fn readonly_keeps_the_store(p: *mut u32) {
    *p = 1;
    asm!("", options(readonly));
    *p = 2;
}

// IR: store i32 1
// IR: asm
// IR: store i32 2
#[no_mangle]
pub unsafe fn pure_readonly_keeps_the_store(p: *mut u32) -> usize {
    let output: usize;
    *p = 1;
    asm!("/* {} */", out(reg) output, options(pure, readonly));
    *p = 2;
    output
}

// IR-NOT: store i32 1
// IR:     store i32 2
#[no_mangle]
pub unsafe fn nomem_loses_the_store(p: *mut u32) {
    *p = 1;
    asm!("", options(nomem));
    *p = 2;
}

// IR-NOT: store i32 1
// IR:     store i32 2
#[no_mangle]
pub unsafe fn pure_nomem_loses_the_store(p: *mut u32) -> usize {
    let output: usize;
    *p = 1;
    asm!("/* {} */", out(reg) output, options(pure, nomem));
    *p = 2;
    output
}
