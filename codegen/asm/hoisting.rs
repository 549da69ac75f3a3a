//! A `pure` block whose inputs do not change is moved out of a loop.
//!
//! With `readonly` that holds only while the loop stores nothing that the block could read. In the
//! IR the loop begins at its `phi`, so a hoisted block stands before it.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;

// IR-NOT: asm
// IR:     phi
// IR:     asm
#[no_mangle]
pub unsafe fn default_stays_in_the_loop(seed: usize, mut x: usize) -> usize {
    loop {
        let step: usize;
        asm!("/* {} */", inout(reg) seed => step);
        x = x.rotate_left(1) ^ step;
        if x < 16 {
            return x;
        }
    }
}

// IR-NOT: asm
// IR:     phi
// IR:     asm
#[no_mangle]
pub unsafe fn readonly_stays_in_the_loop(seed: usize, mut x: usize) -> usize {
    loop {
        let step: usize;
        asm!("/* {} */", inout(reg) seed => step, options(readonly));
        x = x.rotate_left(1) ^ step;
        if x < 16 {
            return x;
        }
    }
}

// IR-NOT: asm
// IR:     phi
// IR:     asm
#[no_mangle]
pub unsafe fn nomem_stays_in_the_loop(seed: usize, mut x: usize) -> usize {
    loop {
        let step: usize;
        asm!("/* {} */", inout(reg) seed => step, options(nomem));
        x = x.rotate_left(1) ^ step;
        if x < 16 {
            return x;
        }
    }
}

// IR:     asm
// IR:     phi
// IR-NOT: asm
#[no_mangle]
pub unsafe fn pure_readonly_is_hoisted(seed: usize, mut x: usize) -> usize {
    loop {
        let step: usize;
        asm!("/* {} */", inout(reg) seed => step, options(pure, readonly));
        x = x.rotate_left(1) ^ step;
        if x < 16 {
            return x;
        }
    }
}

// IR:     asm
// IR:     phi
// IR-NOT: asm
#[no_mangle]
pub unsafe fn pure_nomem_is_hoisted(seed: usize, mut x: usize) -> usize {
    loop {
        let step: usize;
        asm!("/* {} */", inout(reg) seed => step, options(pure, nomem));
        x = x.rotate_left(1) ^ step;
        if x < 16 {
            return x;
        }
    }
}

/// Each round may change what the block reads.
// IR-NOT: asm
// IR:     phi
// IR:     asm
#[no_mangle]
pub unsafe fn pure_readonly_stays_beside_a_store(seed: usize, mut x: usize, p: *mut usize) -> usize {
    loop {
        let step: usize;
        asm!("/* {} */", inout(reg) seed => step, options(pure, readonly));
        x = x.rotate_left(1) ^ step;
        *p = x;
        if x < 16 {
            return x;
        }
    }
}

// IR:     asm
// IR:     phi
// IR-NOT: asm
#[no_mangle]
pub unsafe fn pure_nomem_is_hoisted_past_a_store(seed: usize, mut x: usize, p: *mut usize) -> usize {
    loop {
        let step: usize;
        asm!("/* {} */", inout(reg) seed => step, options(pure, nomem));
        x = x.rotate_left(1) ^ step;
        *p = x;
        if x < 16 {
            return x;
        }
    }
}
