//! On x86 a template is in Intel syntax unless it says `att_syntax`.
//!
//! The two blocks below are the same instruction. rustc marks the first `inteldialect`; in the
//! second the operands are reversed and registers print with `%`. The assembly listing uses AT&T
//! syntax for both.
//@ targets: x86
use core::arch::asm;

// IR:  asm sideeffect alignstack inteldialect "mov eax, ${1:k}"
// ASM: #APP
// ASM: movl %e{{..}}, %eax
// ASM: #NO_APP
#[no_mangle]
pub unsafe fn intel_by_default(x: u32) {
    asm!("mov eax, {:e}", in(reg_abcd) x, out("eax") _);
}

// IR:  asm sideeffect alignstack "movl ${1:k}, %eax"
// ASM: #APP
// ASM: movl %e{{..}}, %eax
// ASM: #NO_APP
#[no_mangle]
pub unsafe fn att_on_request(x: u32) {
    asm!("movl {:e}, %eax", in(reg_abcd) x, out("eax") _, options(att_syntax));
}
