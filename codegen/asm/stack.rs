//! Without `nostack`, a block finds the stack ready for a call, and may push.
//!
//! rustc marks the block `alignstack`, and LLVM then treats the function as one that makes a call:
//! it aligns the stack pointer, builds the frame that the ABI wants, and keeps locals out of the red
//! zone below the stack pointer. `nostack` saves that work in a leaf function. AArch64, RISC-V and
//! LoongArch keep the stack aligned at all times and use no red zone, so only their IR is checked.
//@ targets: x86_64-linux i686-linux aarch64-linux thumbv6m thumbv7m riscv32imc riscv32imac riscv64gc
//@ targets: powerpc64le-linux s390x-linux loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;
use core::ptr::{read_volatile, write_volatile};

/// On x86 the return address has left the stack one word short of a multiple of 16.
// IR:             asm sideeffect alignstack
// ASM[x86_64]:    pushq
// ASM[i686]:      subl $12, %esp
// ASM[powerpc64]: stdu 1, -32(1)
// ASM[s390x]:     aghi %r15, -160
// ASM:            #APP
#[no_mangle]
pub unsafe fn default_builds_a_frame() {
    asm!("");
}

// IR-NOT:             alignstack
// IR:                 asm sideeffect
// IR-NOT:             alignstack
// ASM-NOT[x86_64]:    pushq
// ASM-NOT[i686]:      subl
// ASM-NOT[powerpc64]: stdu
// ASM-NOT[s390x]:     aghi
// ASM:                #APP
#[no_mangle]
pub unsafe fn nostack_builds_no_frame() {
    asm!("", options(nostack));
}

/// The local lies above the stack pointer, where a push cannot reach it. On Thumb its four bytes
/// take eight, which keeps the alignment.
//@ only: x86_64 powerpc64 thumbv7m
// ASM[x86_64]:    movl %edi, {{[0-9]*}}(%rsp)
// ASM[powerpc64]: stw 3, {{[0-9]+}}(1)
// ASM[thumbv7m]:  sub sp, #8
// ASM:            #APP
#[no_mangle]
pub unsafe fn default_avoids_the_red_zone(x: u32) -> u32 {
    let mut local = 0;
    write_volatile(&mut local, x);
    asm!("");
    read_volatile(&local)
}

//@ only: x86_64 powerpc64 thumbv7m
// ASM[x86_64 llvm>=16]: movl %edi, -4(%rsp)
// ASM[powerpc64]:       stw 3, -4(1)
// ASM[thumbv7m]:        sub sp, #4
#[no_mangle]
pub unsafe fn nostack_uses_the_red_zone(x: u32) -> u32 {
    let mut local = 0;
    write_volatile(&mut local, x);
    asm!("", options(nostack));
    read_volatile(&local)
}
