//! LDC marks every form of inline assembly `sideeffect`, even `asm pure`, and adds no `alignstack`, memory attribute or flag clobber.
//@ targets: x86_64-linux
import ldc.llvmasm : __asm;

extern (C):

//@ function: llvm_style
// IR: asm sideeffect "movl $1, $0", "=r,r"(
// IR-NOT: memory(
int llvm_style(int x) { return __asm!int("movl $1, $0", "=r,r", x); }

/// The result is unused and the block stays. A `pure` block in Rust would be deleted.
//@ function: gcc_style_pure
// IR: asm sideeffect "leal 1($1), $0", "=r,r"(
// IR-NOT: memory(
void gcc_style_pure(int x) pure nothrow
{
    int unused;
    asm pure nothrow { "leal 1(%1), %0" : "=r" (unused) : "r" (x); }
}

//@ function: dmd_style
// IR: asm sideeffect "nop{{ *}}", ""()
void dmd_style() { asm { nop; } }
