//! AVR: what `asm!` must become.
//!
//! The flags are those of the Unstable Book, `asm_experimental_arch`. The clobber list is observed.

use crate::arch::inline_asm::{Abi, InlineAsm, NamedRegister, Registers};
use crate::model::Target;

const FLAGS: &[Registers] = &[Registers::new("sreg")];

pub fn facts(_target: &Target) -> Option<InlineAsm> {
    Some(InlineAsm {
        integer: "u8",
        flags: FLAGS,
        abis: vec![Abi::new(&["C", "system"], "r[18-27] r[30-31]", "r[2-17] r[28-29]")],
        ..InlineAsm::unstable(Some(NamedRegister::new("r24")))
    })
}
