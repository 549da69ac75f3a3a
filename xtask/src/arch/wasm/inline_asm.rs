//! WebAssembly: what `asm!` must become.
//!
//! Operands are locals, which have no names.

use crate::arch::inline_asm::InlineAsm;
use crate::model::Target;

pub fn facts(_target: &Target) -> Option<InlineAsm> {
    Some(InlineAsm { class: "local", ..InlineAsm::unstable(None) })
}
