//! A value in memory is still known after a block that cannot write.
//!
//! By default a block may write any memory that a foreign function could, so the compiler loads
//! again after it. `nomem` and `readonly` rule that out. rustc tells LLVM about `readonly` without
//! `pure` only from 1.92.
//!
//! The pointers are raw. A `&mut` parameter is `noalias`, which puts it out of every block's reach.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64 !sanitize=address
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;

// IR: store i32 7
// IR: asm
// IR: load i32
#[no_mangle]
pub unsafe fn default_reloads(p: *mut u32) -> u32 {
    *p = 7;
    asm!("");
    *p
}

// IR:             store i32 7
// IR:             asm
// IR[<1.92]:      load i32
// IR-NOT[>=1.92]: load
// IR[>=1.92]:     ret i32 7
#[no_mangle]
pub unsafe fn readonly_forwards_the_store(p: *mut u32) -> u32 {
    *p = 7;
    asm!("", options(readonly));
    *p
}

// IR-NOT: load
// IR:     asm
// IR-NOT: load
// IR:     ret i32 7
#[no_mangle]
pub unsafe fn nomem_forwards_the_store(p: *mut u32) -> u32 {
    *p = 7;
    asm!("", options(nomem));
    *p
}

// IR:     asm
// IR-NOT: load
// IR:     ret
#[no_mangle]
pub unsafe fn pure_readonly_forwards_the_store(p: *mut u32) -> usize {
    let output: usize;
    *p = 7;
    asm!("/* {} */", out(reg) output, options(pure, readonly));
    output + *p as usize
}

// IR:     asm
// IR-NOT: load
// IR:     ret
#[no_mangle]
pub unsafe fn pure_nomem_forwards_the_store(p: *mut u32) -> usize {
    let output: usize;
    *p = 7;
    asm!("/* {} */", out(reg) output, options(pure, nomem));
    output + *p as usize
}

// IR: load i32
// IR: asm
// IR: load i32
#[no_mangle]
pub unsafe fn default_loads_twice(p: *const u32) -> u32 {
    let first = *p;
    asm!("");
    first.wrapping_mul(*p)
}

// IR:             load i32
// IR:             asm
// IR[<1.92]:      load i32
// IR-NOT[>=1.92]: load
#[no_mangle]
pub unsafe fn readonly_loads_once(p: *const u32) -> u32 {
    let first = *p;
    asm!("", options(readonly));
    first.wrapping_mul(*p)
}

// IR:     load i32
// IR-NOT: load
#[no_mangle]
pub unsafe fn nomem_loads_once(p: *const u32) -> u32 {
    let first = *p;
    asm!("", options(nomem));
    first.wrapping_mul(*p)
}

/// The block was not given the reference, so it may not write through it.
// IR-NOT: load
// IR:     asm
// IR-NOT: load
// IR:     ret i32 7
#[no_mangle]
pub unsafe fn unique_reference_is_not_reloaded(p: &mut u32) -> u32 {
    *p = 7;
    asm!("");
    *p
}

/// Now it was.
// IR: store i32 7
// IR: asm
// IR: load i32
#[no_mangle]
pub unsafe fn unique_reference_as_an_operand_is_reloaded(p: &mut u32) -> u32 {
    *p = 7;
    asm!("/* {} */", in(reg) p);
    *p
}
