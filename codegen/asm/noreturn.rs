//! After a `noreturn` block comes `unreachable`, and no destructor runs.
//!
//! The call itself carries no `noreturn` attribute. As with any diverging call, the locals that are
//! in scope are not dropped.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
use core::arch::asm;

extern "C" {
    fn release_guard();
}

struct Guard;

impl Drop for Guard {
    #[inline]
    fn drop(&mut self) {
        unsafe { release_guard() }
    }
}

// IR-NOT:  @release_guard
// IR:      asm sideeffect
// IR-NEXT: unreachable
// IR-NOT:  @release_guard
#[no_mangle]
pub unsafe fn noreturn_drops_nothing() {
    let _guard = Guard;
    asm!("", options(noreturn));
}

// IR:      asm sideeffect
// IR-NEXT: @release_guard
// IR-NEXT: ret void
#[no_mangle]
pub unsafe fn default_drops_afterwards() {
    let _guard = Guard;
    asm!("");
}
