//! A `sym` operand prints a symbol's name, and keeps the symbol alive.
//!
//! It becomes the constraint `s` with the function or static as its argument, so LLVM writes the
//! name as the object format spells it and knows that the item is used. The block must add any
//! relocation itself.
//@ targets: x86_64-linux aarch64-none riscv32imac thumbv7m
//@ since: 1.66
use core::arch::asm;

extern "C" {
    fn handler();
}

// IR:               ${0:c}", "s"(ptr {{(nonnull )?}}@handler)
// ASM:              #APP
// ASM[x86_64]:      callq handler
// ASM[aarch64 arm]: bl handler
// ASM[riscv]:       call handler
#[no_mangle]
pub unsafe fn sym_is_a_name() {
    #[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
    asm!("bl {}", sym handler, options(nomem, preserves_flags, noreturn));
    #[cfg(not(any(target_arch = "aarch64", target_arch = "arm")))]
    asm!("call {}", sym handler, options(nomem, preserves_flags, noreturn));
}

/// As an input, the address is worked out before the block.
// IR:      "r"(ptr {{(nonnull )?}}@handler)
// ASM:     #APP
// ASM-NOT: handler
// ASM:     #NO_APP
#[no_mangle]
pub unsafe fn input_is_an_address() {
    asm!("/* {} */", in(reg) handler as *const (), options(nomem, preserves_flags));
}
