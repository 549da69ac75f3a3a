//! A `pure` block whose outputs are unused is deleted. No other block is.
//!
//! `nomem` and `readonly` say nothing about side effects outside memory, such as writing a control
//! register or halting. Only `pure` does, and rustc passes it on by leaving out `sideeffect`.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;

// IR: asm sideeffect
#[no_mangle]
pub unsafe fn default_is_kept(x: usize) {
    let _unused: usize;
    asm!("/* {} */", inout(reg) x => _unused);
}

// IR: asm sideeffect
#[no_mangle]
pub unsafe fn readonly_is_kept(x: usize) {
    let _unused: usize;
    asm!("/* {} */", inout(reg) x => _unused, options(readonly));
}

/// A block that touches no memory may still have an effect.
// IR: asm sideeffect
#[no_mangle]
pub unsafe fn nomem_is_kept(x: usize) {
    let _unused: usize;
    asm!("/* {} */", inout(reg) x => _unused, options(nomem));
}

// IR-NOT: asm
// IR:     ret void
#[no_mangle]
pub unsafe fn pure_readonly_is_deleted(x: usize) {
    let _unused: usize;
    asm!("/* {} */", inout(reg) x => _unused, options(pure, readonly));
}

// IR-NOT: asm
// IR:     ret void
#[no_mangle]
pub unsafe fn pure_nomem_is_deleted(x: usize) {
    let _unused: usize;
    asm!("/* {} */", inout(reg) x => _unused, options(pure, nomem));
}
