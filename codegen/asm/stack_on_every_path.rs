//! The frame that a block without `nostack` needs is built before the block, whatever else the
//! function does.
//!
//! LLVM's shrink-wrapping moves a prologue down to the paths that need it, such as the one that
//! panics. A block that may use the stack needs it too. Without it, the stack is misaligned on
//! x86_64, and on PowerPC a call from the block would use the frame of the function's caller. On
//! AArch64 the stack is always aligned and a block needs no frame, unless it overwrites the return
//! address.
//!
//! Each check asks for the prologue, and then the block with no call between the two.
//@ targets: x86_64-linux x86_64-windows i686-linux aarch64-linux powerpc64le-linux s390x-linux
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;

extern "C" {
    #[cold]
    fn report_failure();
}

//@ only: !aarch64
// ASM[x86_64]:    {{pushq|subq}}
// ASM[i686]:      subl
// ASM[powerpc64]: stdu
// ASM[s390x]:     aghi %r15
// ASM-NOT:        {{callq|bl|brasl}}
// ASM:            #APP
#[no_mangle]
pub unsafe fn after_a_bounds_check(values: &[usize], index: usize) -> usize {
    let value = values[index];
    asm!("");
    value
}

//@ only: !aarch64
// ASM[x86_64]:    {{pushq|subq}}
// ASM[i686]:      subl
// ASM[powerpc64]: stdu
// ASM[s390x]:     aghi %r15
// ASM-NOT:        {{callq|bl|brasl}}
// ASM:            #APP
#[no_mangle]
pub unsafe fn before_a_cold_call(failed: bool) -> u32 {
    asm!("", options(nomem));
    if failed {
        report_failure();
        return 1;
    }
    0
}

//@ only: !aarch64
// ASM[x86_64]:    {{pushq|subq}}
// ASM[i686]:      subl
// ASM[powerpc64]: stdu
// ASM[s390x]:     aghi %r15
// ASM-NOT:        {{callq|bl|brasl}}
// ASM:            #APP
#[no_mangle]
pub unsafe fn after_an_early_return(done: bool) {
    if !done {
        asm!("");
    }
}

//@ only: !aarch64
// ASM[x86_64]:    {{pushq|subq}}
// ASM[i686]:      subl
// ASM[powerpc64]: stdu
// ASM[s390x]:     aghi %r15
// ASM-NOT:        {{callq|bl|brasl}}
// ASM:            #APP
#[no_mangle]
pub unsafe fn in_a_loop(flag: *const bool) {
    while flag.read_volatile() {
        asm!("");
    }
}

//@ only: aarch64
// ASM:     {{(stp|str) .*x30}}
// ASM-NOT: bl
// ASM:     #APP
#[no_mangle]
pub unsafe fn calling_after_a_bounds_check(values: &[usize], index: usize) -> usize {
    let value = values[index];
    asm!("", clobber_abi("C"));
    value
}

/// With `nostack` the prologue rightly moves to the path that panics.
//@ only: x86_64-linux aarch64 powerpc64
// ASM-NOT[>=1.73]: {{pushq|stp|str|stdu}}
// ASM[>=1.73]:     #APP
// ASM[>=1.73]:     {{pushq|stp|str|stdu}}
#[no_mangle]
pub unsafe fn nostack_after_a_bounds_check(values: &[usize], index: usize) -> usize {
    let value = values[index];
    asm!("", options(nostack));
    value
}
