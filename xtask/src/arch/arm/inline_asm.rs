//! Arm: what `asm!` must become.
//!
//! The clobber lists are those of the Rust Reference, `asm.abi-clobbers.supported-abis`.
//! They leave out `d[0-7]`, which are the same storage as `s[0-15]`.

use crate::arch::inline_asm::{Abi, InModel, InlineAsm, NamedRegister, Registers, called, number};
use crate::machine::{Description, Register};
use crate::model::Target;

const FLAGS: &[Registers] = &[Registers::new("cc")];

pub fn facts(_target: &Target) -> Option<InlineAsm> {
    let names = ["C", "system", "efiapi", "aapcs"];
    Some(InlineAsm {
        flags: FLAGS,
        abis: vec![Abi::new(
            &names,
            "r[0-3] r12 r14 s[0-15] d[16-31]",
            "r[4-8] r[10-11] s[16-31] d[8-15]",
        )],
        table_name: |name| name.replace("lr", "r14"),
        callee_saved: Some("r4"),
        in_model: Some(InModel::new(locate)),
        respellings: super::respellings::table(),
        ..InlineAsm::stable(InlineAsm::FIRST_STABLE, NamedRegister::new("r0"))
    })
}

fn locate(description: &Description, name: &str) -> Vec<Register> {
    match (name, number(name, "s")) {
        ("cc", _) => called(description, ["n", "z", "c", "v"]),
        ("r14", _) => called(description, ["lr"]),
        // The tables name both halves of a double-precision register, or neither.
        (_, Some(single)) => called(description, [format!("d{}", single / 2)]),
        _ => called(description, [name]),
    }
}
