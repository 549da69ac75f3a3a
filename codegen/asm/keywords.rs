//! Each option of `asm!` takes something away from the call that rustc hands to LLVM.
//!
//! A block with no options is `sideeffect` and `alignstack`, clobbers the flags and `memory`, and has
//! no `memory(..)` attribute. LLVM's IR passes go by that attribute and its back end by the clobber,
//! so `nomem` has to change both. The checks under `asm/options/` cover every combination.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;

// IR:      asm sideeffect alignstack
// IR-SAME: ~{memory}"()
// IR-NOT:  memory(
#[no_mangle]
pub unsafe fn no_options() {
    asm!("");
}

/// `inaccessiblemem` stands for effects that no Rust code can see, and keeps blocks in order.
// IR:              asm sideeffect alignstack
// IR-SAME:         ~{memory}"()
// IR-SAME[>=1.92]: memory(read, inaccessiblemem: readwrite)
// IR-NOT[<1.92]:   memory(
#[no_mangle]
pub unsafe fn only_readonly() {
    asm!("", options(readonly));
}

// IR:      asm sideeffect alignstack
// IR-NOT:  ~{memory}
// IR-SAME: memory(inaccessiblemem: readwrite)
#[no_mangle]
pub unsafe fn only_nomem() {
    asm!("", options(nomem));
}

// IR:      asm alignstack
// IR-SAME: ~{memory}"()
// IR-SAME: willreturn memory(read)
#[no_mangle]
pub unsafe fn pure_and_readonly() -> usize {
    let output;
    asm!("/* {} */", out(reg) output, options(pure, readonly));
    output
}

// IR:      asm alignstack
// IR-NOT:  ~{memory}
// IR-SAME: willreturn memory(none)
#[no_mangle]
pub unsafe fn pure_and_nomem() -> usize {
    let output;
    asm!("/* {} */", out(reg) output, options(pure, nomem));
    output
}

/// Nothing is left but the output.
// IR:      asm {{(inteldialect )?}}"/* ${0{{(:.)?}}} */", "=&r"()
// IR-SAME: willreturn memory(none)
#[no_mangle]
pub unsafe fn every_promise() -> usize {
    let output;
    asm!("/* {} */", out(reg) output, options(pure, nomem, nostack, preserves_flags));
    output
}
