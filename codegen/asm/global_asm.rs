//! `global_asm!` becomes `module asm`: text that LLVM passes on, outside every function.
//!
//! On x86 rustc brackets it with directives that switch to Intel syntax and back. LLVM cannot see
//! into the text, so an item that a `sym` operand names is listed in `llvm.compiler.used`.
//@ targets: x86_64-linux aarch64-none riscv32imac thumbv7m
//@ since: 1.82

static TABLE: u32 = 0x5151;
static UNUSED: u32 = 0x6161;

// MODULE-IR[x86]:      module asm ".intel_syntax"
// MODULE-IR-NOT[!x86]: .intel_syntax
// MODULE-IR:           module asm ".globl entry"
// MODULE-IR:           module asm "nop"
// MODULE-IR:           module asm ".long 42"
// MODULE-IR[x86]:      module asm ".att_syntax"
// MODULE-IR-NOT:       UNUSED
// MODULE-IR:           @llvm.compiler.used = {{.*}}TABLE
// MODULE-IR-NOT:       define
// MODULE-ASM:          entry:
// MODULE-ASM:          nop
core::arch::global_asm!(
    ".globl entry",
    "entry:",
    "nop",
    ".long {}",
    ".long {} - .",
    const 6 * 7,
    sym TABLE,
);
