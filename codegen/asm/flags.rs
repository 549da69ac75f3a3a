//! With `preserves_flags`, a condition that was computed before a block is used after it.
//!
//! Without the option, rustc lists the architecture's flags as clobbers and the compiler works the
//! condition out again. In both functions the block needs the sum, which holds it between the
//! addition and the use of the carry.
//!
//! RISC-V and LoongArch have no integer flags, and the option covers their floating-point and vector
//! state. On PowerPC it changes nothing: a block that sets the carry must name `xer` itself.
//@ targets: x86_64-linux i686-linux aarch64-none aarch64-linux thumbv6m thumbv7m riscv32imc riscv32imac
//@ targets: riscv64gc powerpc64le-linux s390x-linux loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;

// IR[x86]:             "=&r,0,~{dirflag},~{fpsr},~{flags}"
// IR[aarch64 arm s390x]: "=&r,0,~{cc}"
// IR[riscv >=1.92]:    "=&r,0,~{fflags},~{vtype},~{vl},~{vxsat},~{vxrm}"
// IR[riscv <1.92]:     "=&r,0,~{vtype},~{vl},~{vxsat},~{vxrm}"
// IR[loongarch]:       "=&r,0,~{$fcc0},{{.*}},~{$fcc7}"
// IR[powerpc]:         "=&r,0"
// ASM:                 #NO_APP
// ASM[x86]:            {{add[lq]|cmp[lq]|testb}}
// ASM[aarch64]:        {{cmn|cmp|tst}}
// ASM[thumbv7m]:       cmp
// ASM[s390x]:          algr
#[no_mangle]
pub unsafe fn default_recomputes_the_carry(a: usize, b: usize, c: usize) -> usize {
    let (mut sum, carry) = a.overflowing_add(b);
    asm!("/* {} */", inout(reg) sum, options(nomem, nostack));
    if carry { sum } else { c }
}

// IR:                "=&r,0"
// ASM:               #NO_APP
// ASM-NOT[x86]:      {{add[lq]|cmp[lq]|testb}}
// ASM-NOT[aarch64]:  {{cmn|cmp|tst}}
// ASM-NOT[thumbv7m]: cmp
// ASM-NOT[s390x]:    algr
#[no_mangle]
pub unsafe fn preserves_flags_keeps_the_carry(a: usize, b: usize, c: usize) -> usize {
    let (mut sum, carry) = a.overflowing_add(b);
    asm!("/* {} */", inout(reg) sum, options(nomem, nostack, preserves_flags));
    if carry { sum } else { c }
}

/// Nothing after the block reads the carry bit of `xer`.
//@ only: powerpc
// IR:      "=&r,0,~{xer}"
// ASM:     #NO_APP
// ASM-NOT: {{addze|adde|subfe}}
#[cfg(target_arch = "powerpc64")]
#[no_mangle]
pub unsafe fn powerpc_names_the_carry(a: usize, b: usize, c: usize) -> usize {
    let (mut sum, carry) = a.overflowing_add(b);
    asm!("/* {} */", inout(reg) sum, out("xer") _, options(nomem, nostack));
    if carry { sum } else { c }
}
