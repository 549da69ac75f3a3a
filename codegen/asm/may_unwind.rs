//! A `may_unwind` block is marked `unwind`, and pending destructors run if it does unwind.
//!
//! rustc then uses `invoke`, whose second successor is the landing pad. Without the option,
//! unwinding out of a block is undefined and there is no landing pad. The option is unstable.
//@ targets: x86_64-linux aarch64-linux riscv64gc
//@ features: asm_unwind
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

// IR: invoke void asm sideeffect alignstack {{(inteldialect )?}}unwind
// IR: landingpad
// IR: {{release_guard|drop_in_place}}
// IR: resume
#[no_mangle]
pub unsafe fn may_unwind_cleans_up() {
    let _guard = Guard;
    asm!("", options(may_unwind));
}

/// With nothing to clean up, a plain call will do.
// IR: call void asm sideeffect alignstack {{(inteldialect )?}}unwind
#[no_mangle]
pub unsafe fn may_unwind_without_destructors() {
    asm!("", options(may_unwind));
}

// IR:     call void asm
// IR-NOT: {{unwind|landingpad}}
#[no_mangle]
pub unsafe fn default_has_no_landing_pad() {
    let _guard = Guard;
    asm!("");
}
