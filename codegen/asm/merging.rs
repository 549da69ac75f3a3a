//! Two equal `pure` blocks with equal inputs run once.
//!
//! With `readonly`, memory counts as an input, so a store between the two keeps them apart. With
//! `nomem` it does not. Without `pure`, each block runs as often as the program says, which is what
//! reading a counter or a device register needs.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;

// IR-COUNT-2: asm
#[no_mangle]
pub unsafe fn default_runs_twice(x: usize) -> usize {
    let (first, second): (usize, usize);
    asm!("/* {} */", inout(reg) x => first);
    asm!("/* {} */", inout(reg) x => second);
    first.wrapping_mul(second)
}

// IR-COUNT-2: asm
#[no_mangle]
pub unsafe fn readonly_runs_twice(x: usize) -> usize {
    let (first, second): (usize, usize);
    asm!("/* {} */", inout(reg) x => first, options(readonly));
    asm!("/* {} */", inout(reg) x => second, options(readonly));
    first.wrapping_mul(second)
}

// IR-COUNT-2: asm
#[no_mangle]
pub unsafe fn nomem_runs_twice(x: usize) -> usize {
    let (first, second): (usize, usize);
    asm!("/* {} */", inout(reg) x => first, options(nomem));
    asm!("/* {} */", inout(reg) x => second, options(nomem));
    first.wrapping_mul(second)
}

// IR:     asm
// IR-NOT: asm
#[no_mangle]
pub unsafe fn pure_readonly_runs_once(x: usize) -> usize {
    let (first, second): (usize, usize);
    asm!("/* {} */", inout(reg) x => first, options(pure, readonly));
    asm!("/* {} */", inout(reg) x => second, options(pure, readonly));
    first.wrapping_mul(second)
}

// IR:     asm
// IR-NOT: asm
#[no_mangle]
pub unsafe fn pure_nomem_runs_once(x: usize) -> usize {
    let (first, second): (usize, usize);
    asm!("/* {} */", inout(reg) x => first, options(pure, nomem));
    asm!("/* {} */", inout(reg) x => second, options(pure, nomem));
    first.wrapping_mul(second)
}

/// The second block may read what was stored.
// IR: asm
// IR: store i32 1
// IR: asm
#[no_mangle]
pub unsafe fn pure_readonly_runs_again_after_a_store(x: usize, p: *mut u32) -> usize {
    let (first, second): (usize, usize);
    asm!("/* {} */", inout(reg) x => first, options(pure, readonly));
    *p = 1;
    asm!("/* {} */", inout(reg) x => second, options(pure, readonly));
    first.wrapping_mul(second)
}

// IR:     asm
// IR-NOT: asm
#[no_mangle]
pub unsafe fn pure_nomem_runs_once_despite_a_store(x: usize, p: *mut u32) -> usize {
    let (first, second): (usize, usize);
    asm!("/* {} */", inout(reg) x => first, options(pure, nomem));
    *p = 1;
    asm!("/* {} */", inout(reg) x => second, options(pure, nomem));
    first.wrapping_mul(second)
}
