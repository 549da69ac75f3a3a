//! AVR: what `asm!` must become.
//!
//! The flags are those of the Unstable Book, `asm_experimental_arch`. The clobber list is observed.

use crate::arch::inline_asm::{Abi, InModel, InlineAsm, NamedRegister, Registers, called};
use crate::machine::{Description, Register};
use crate::model::Target;

const FLAGS: &[Registers] = &[Registers::new("sreg")];

pub fn facts(_target: &Target) -> Option<InlineAsm> {
    Some(InlineAsm {
        integer: "u8",
        flags: FLAGS,
        abis: vec![Abi::new(&["C", "system"], "r[18-27] r[30-31]", "r[2-17] r[28-29]")],
        callee_saved: Some("r16"),
        in_model: Some(InModel::new(locate)),
        respellings: super::respellings::table(),
        ..InlineAsm::unstable(Some(NamedRegister::new("r24")))
    })
}

/// Whether interrupts are enabled is for the block to decide, and nothing that a compiler could keep.
fn locate(description: &Description, name: &str) -> Vec<Register> {
    match name {
        "sreg" => called(description, ["c", "z", "n", "v", "s", "h", "t"]),
        _ => called(description, [name]),
    }
}
