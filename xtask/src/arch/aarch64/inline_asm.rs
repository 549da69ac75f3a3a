//! AArch64 and Arm64EC: what `asm!` must become.
//!
//! The clobber lists are those of the Rust Reference, `asm.abi-clobbers.supported-abis`.

use crate::arch::inline_asm::{Abi, InModel, InlineAsm, NamedRegister, Registers, called};
use crate::machine::{Description, Register};
use crate::model::Target;

const FLAGS: &[Registers] = &[Registers::new("cc")];

pub fn facts(target: &Target) -> Option<InlineAsm> {
    let (since, abi) = if target.arch() == "arm64ec" {
        (84, Abi::new(&["C", "system"], "x[0-12] x[15-17] x30 v[0-15]", "x[18-29]"))
    } else {
        let names = ["C", "system", "efiapi"];
        let abi = Abi::new(&names, "x[0-17] x30 v[0-31] p[0-15] ffr", "x[19-29]");
        (InlineAsm::FIRST_STABLE, abi.clobbering_if(!reserves_x18(target), "x18"))
    };
    Some(InlineAsm {
        integer: "u64",
        flags: FLAGS,
        abis: vec![abi],
        table_name: |name| name.replace('w', "x").replace(['q', 'd', 's'], "v"),
        callee_saved: Some("x20"),
        in_model: Some(InModel::new(locate).lacking_if(!target.has_feature("neon"), "v[0-31]")),
        respellings: super::respellings::table(target),
        ..InlineAsm::stable(since, NamedRegister::new("x0"))
    })
}

pub fn reserves_x18(target: &Target) -> bool {
    ["android", "fuchsia", "windows", "uefi"].iter().any(|os| target.has_cfg("target_os", os))
        || target.has_cfg("target_vendor", "apple")
        || target.has_cfg("target_env", "ohos")
        || target.has_feature("reserve-x18")
}

fn locate(description: &Description, name: &str) -> Vec<Register> {
    match name {
        "cc" => called(description, ["n", "z", "c", "v"]),
        _ => called(description, [name]),
    }
}
