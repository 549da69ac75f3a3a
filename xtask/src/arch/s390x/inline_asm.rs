//! s390x: what `asm!` must become.
//!
//! The clobber lists are those of the Rust Reference, `asm.abi-clobbers.supported-abis`.

use crate::arch::inline_asm::{Abi, InModel, InlineAsm, NamedRegister, Registers, called, number};
use crate::machine::{Description, Register};
use crate::model::Target;

const FLAGS: &[Registers] = &[Registers::new("cc")];

pub fn facts(target: &Target) -> Option<InlineAsm> {
    let in_model = InModel::new(locate).lacking_if(!target.has_feature("vector"), "v[0-31]");
    Some(InlineAsm {
        flags: FLAGS,
        abis: vec![Abi::new(
            &["C", "system"],
            "r[0-5] r14 f[0-7] v[0-31] a[2-15]",
            "r[6-13] a[0-1]",
        )],
        callee_saved: Some("r7"),
        // The register save area, but for the back chain and the reserved word after it.
        in_model: Some(InModel { callee_save_area: 16..160, ..in_model }),
        respellings: super::respellings::table(),
        ..InlineAsm::stable(84, NamedRegister::new("r2").printed("%r2"))
    })
}

fn locate(description: &Description, name: &str) -> Vec<Register> {
    // The model keeps the left half of a vector register as the floating-point register.
    let left = number(name, "v").map(|vector| format!("%f{vector}"));
    called(description, [name.to_owned(), format!("%{name}")].into_iter().chain(left))
}
