//! MIPS: what `asm!` must become.
//!
//! It has no flags and no `clobber_abi`.

use crate::arch::inline_asm::{InlineAsm, NamedRegister};
use crate::model::Target;

pub fn facts(_target: &Target) -> Option<InlineAsm> {
    Some(InlineAsm::unstable(Some(NamedRegister::new("$2"))))
}
