//! MIPS: what `asm!` must become.
//!
//! It has no flags and no `clobber_abi`.

use crate::arch::inline_asm::{InModel, InlineAsm, NamedRegister, called};
use crate::machine::{Description, Register};
use crate::model::Target;

pub fn facts(_target: &Target) -> Option<InlineAsm> {
    Some(InlineAsm {
        callee_saved: Some("$16"),
        in_model: Some(InModel::new(locate)),
        respellings: super::respellings::table(),
        ..InlineAsm::unstable(Some(NamedRegister::new("$2")))
    })
}

/// LLVM prints most registers by number.
fn locate(description: &Description, name: &str) -> Vec<Register> {
    let numbered = match name {
        "$gp" => "$28",
        "$fp" => "$30",
        "$ra" => "$31",
        _ => name,
    };
    called(description, [numbered])
}
