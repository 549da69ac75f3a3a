//! `clobber_abi("C")` makes the compiler treat a block like a call of a C function.
//!
//! Each register that such a function may change becomes a discarded late output, so a live value
//! moves to a callee-saved register or the stack, and the return address is saved. A register of
//! which the ABI preserves only a part is clobbered whole, and the enclosing function then saves
//! that part for its own caller: `d8` to `d15` on AArch64, `xmm6` to `xmm15` on Windows.
//@ targets: x86_64-linux x86_64-windows aarch64-linux aarch64-none riscv32imc riscv32imac riscv64gc
//@ targets: powerpc64le-linux s390x-linux loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;

// ASM[x86_64-linux]:   movq %rdi, {{%rbx|%rbp|%r1[2-5]|.*\(%rsp\)}}
// ASM[x86_64-windows]: movaps %xmm6, {{.*}}(%rsp)
// ASM[aarch64]:        stp d9, d8
// ASM[riscv]:          {{sw|sd}} ra
// ASM[powerpc]:        mr {{1[4-9]|2[0-9]|3[01]}}, 3
// ASM[s390x]:          stmg
// ASM[loongarch]:      st.d $ra
// ASM:                 #APP
#[no_mangle]
pub unsafe extern "C" fn clobber_abi_saves_registers(live: usize) -> usize {
    asm!("", clobber_abi("C"), options(nostack));
    live
}

// ASM-NOT: {{%rbx|%rsp|stp|ra|mr|stmg}}
// ASM:     #APP
#[no_mangle]
pub unsafe extern "C" fn default_saves_nothing(live: usize) -> usize {
    asm!("", options(nostack));
    live
}

/// A register whose feature is off cannot hold an output, so it is a plain clobber instead.
//@ only: riscv
// IR[riscv64gc]: ={f0}
// IR[riscv32]:   ~{f0}
#[no_mangle]
pub unsafe fn absent_registers_are_clobbered_too() {
    asm!("", clobber_abi("C"));
}
