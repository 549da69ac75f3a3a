//! SPARC: what `asm!` must become.
//!
//! The flags are those of the Unstable Book, `asm_experimental_arch`. In LLVM, `icc` includes `xcc`.

use crate::arch::inline_asm::{InlineAsm, NamedRegister, Registers};
use crate::model::Target;

const FLAGS: &[Registers] = &[Registers::new("icc fcc[0-3]")];

pub fn facts(_target: &Target) -> Option<InlineAsm> {
    // A function that holds a block always takes a register window, so it returns in `i0`.
    let result = NamedRegister::new("i0").printed("%i0");
    Some(InlineAsm { flags: FLAGS, ..InlineAsm::unstable(Some(result)) })
}
