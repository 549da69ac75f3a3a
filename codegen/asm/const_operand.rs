//! A `const` operand is pasted into the template as text.
//!
//! rustc evaluates it and prints it in decimal, by its type's signedness. LLVM sees no operand.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
//@ since: 1.82
use core::arch::asm;

// IR: "/* 42 -1 255 */", ""()
#[no_mangle]
pub unsafe fn const_is_text() {
    asm!("/* {} {} {} */", const 6 * 7, const -1i8, const u8::MAX, options(nomem, preserves_flags));
}

/// The same number as an input takes a register.
// IR: "/* ${0{{(:.)?}}} */", "r"(i{{32|64}} 42)
#[no_mangle]
pub unsafe fn input_is_a_register() {
    asm!("/* {} */", in(reg) 6usize * 7, options(nomem, preserves_flags));
}
