//! SPARC: what `asm!` must become.
//!
//! The flags are those of the Unstable Book, `asm_experimental_arch`. In LLVM, `icc` includes `xcc`.

use crate::arch::inline_asm::{
    InModel, InlineAsm, NamedRegister, Registers, called, in_bank, number,
};
use crate::machine::{Description, Register};
use crate::model::Target;

const FLAGS: &[Registers] = &[Registers::new("icc fcc[0-3]")];

pub fn facts(_target: &Target) -> Option<InlineAsm> {
    // A function that holds a block always takes a register window, so it returns in `i0`.
    let result = NamedRegister::new("i0").printed("%i0").in_tables("r24");
    Some(InlineAsm {
        flags: FLAGS,
        in_model: Some(InModel::new(locate)),
        respellings: super::respellings::table(),
        ..InlineAsm::unstable(Some(result))
    })
}

fn locate(description: &Description, name: &str) -> Vec<Register> {
    match (name, number(name, "r")) {
        ("icc", _) => {
            description.registers().filter(|&bit| description.name(bit).contains("cc.")).collect()
        }
        (_, Some(number)) => {
            let first = ["%g0", "%o0", "%l0", "%i0"].get(number / 8);
            Vec::from_iter(first.and_then(|first| in_bank(description, first, number % 8)))
        }
        _ => called(description, [name, &format!("%{name}")]),
    }
}
