//! PowerPC: what `asm!` must become.

use crate::arch::inline_asm::InlineAsm;
use crate::model::Target;

pub fn facts(_target: &Target) -> Option<InlineAsm> {
    None
}
