//! LoongArch: what `asm!` must become.
//!
//! The clobber lists are those of the Rust Reference, `asm.abi-clobbers.supported-abis`.

use crate::arch::inline_asm::{
    Abi, InModel, InlineAsm, NamedRegister, Registers, called, in_bank, number,
};
use crate::machine::{Description, Register};
use crate::model::Target;

const FLAGS: &[Registers] = &[Registers::new("$fcc[0-7]")];

pub fn facts(target: &Target) -> Option<InlineAsm> {
    let since = if target.arch() == "loongarch32" { 91 } else { 72 };
    Some(InlineAsm {
        flags: FLAGS,
        abis: vec![Abi::new(&["C", "system"], "$r1 $r[4-20] $f[0-23]", "$r[22-31] $f[24-31]")],
        callee_saved: Some("$r23"),
        in_model: Some(InModel::new(locate)),
        respellings: super::respellings::table(),
        ..InlineAsm::stable(since, NamedRegister::new("$a0").in_tables("$r4"))
    })
}

/// The tables number the registers, and templates and the model call them as the ABI does.
fn locate(description: &Description, name: &str) -> Vec<Register> {
    if let Some(number) = number(name, "$f") {
        return [in_bank(description, "$fa0", number), in_bank(description, "$xr0", number)]
            .into_iter()
            .flatten()
            .collect();
    }
    let general = number(name, "$r").and_then(|number| in_bank(description, "$zero", number));
    general.map_or_else(|| called(description, [name]), |register| vec![register])
}
