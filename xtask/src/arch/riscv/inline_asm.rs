//! RISC-V: what `asm!` must become.
//!
//! The clobber lists are those of the Rust Reference, `asm.abi-clobbers.supported-abis`.

use crate::arch::inline_asm::{
    Abi, InModel, InlineAsm, NamedRegister, Registers, called, in_bank, number,
};
use crate::machine::{Description, Register};
use crate::model::Target;

/// Clobbered whether or not the target has the F and V extensions.
const FLAGS: &[Registers] =
    &[Registers::new("vtype vl vxsat vxrm"), Registers::new("fflags").since(92)];

pub fn facts(target: &Target) -> Option<InlineAsm> {
    let clobbered = "x1 x[5-7] x[10-15] f[0-7] f[10-17] f[28-31] v[0-31]";
    let abi = Abi::new(&["C", "system", "efiapi"], clobbered, "x[8-9] x[18-27] f[8-9] f[18-27]");
    let units: [(&[&str], &[&str]); 2] = [
        (&["f", "d", "zfinx", "zdinx"], &["fflags"]),
        (
            &["v", "zve32x", "zve32f", "zve64x", "zve64f", "zve64d"],
            &["vtype", "vl", "vxsat", "vxrm"],
        ),
    ];
    let absent =
        units.iter().filter(|(features, _)| !features.iter().any(|own| target.has_feature(own)));
    Some(InlineAsm {
        flags: FLAGS,
        absent_flags: absent.flat_map(|(_, flags)| *flags).copied().collect(),
        callee_saved: (!target.has_feature("e")).then_some("x18"),
        in_model: Some(InModel::new(locate)),
        // RV32E has only sixteen registers.
        abis: vec![abi.clobbering_if(!target.has_feature("e"), "x[16-17] x[28-31]")],
        respellings: super::respellings::table(),
        ..InlineAsm::stable(InlineAsm::FIRST_STABLE, NamedRegister::new("a0").in_tables("x10"))
    })
}

/// The tables number the registers, and templates and the model call them as the ABI does.
fn locate(description: &Description, name: &str) -> Vec<Register> {
    let numbered = [("x", "zero"), ("f", "ft0")]
        .into_iter()
        .find_map(|(prefix, first)| in_bank(description, first, number(name, prefix)?));
    numbered.map_or_else(|| called(description, [name]), |register| vec![register])
}
