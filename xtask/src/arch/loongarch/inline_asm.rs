//! LoongArch: what `asm!` must become.
//!
//! The clobber lists are those of the Rust Reference, `asm.abi-clobbers.supported-abis`.

use crate::arch::inline_asm::{Abi, InlineAsm, NamedRegister, Registers};
use crate::model::Target;

const FLAGS: &[Registers] = &[Registers::new("$fcc[0-7]")];

pub fn facts(target: &Target) -> Option<InlineAsm> {
    let since = if target.arch() == "loongarch32" { 91 } else { 72 };
    Some(InlineAsm {
        flags: FLAGS,
        abis: vec![Abi::new(&["C", "system"], "$r1 $r[4-20] $f[0-23]", "$r[22-31] $f[24-31]")],
        ..InlineAsm::stable(since, NamedRegister::new("$a0"))
    })
}
