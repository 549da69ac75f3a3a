//! s390x: what `asm!` must become.
//!
//! The clobber lists are those of the Rust Reference, `asm.abi-clobbers.supported-abis`.

use crate::arch::inline_asm::{Abi, InlineAsm, NamedRegister, Registers};
use crate::model::Target;

const FLAGS: &[Registers] = &[Registers::new("cc")];

pub fn facts(_target: &Target) -> Option<InlineAsm> {
    Some(InlineAsm {
        flags: FLAGS,
        abis: vec![Abi::new(
            &["C", "system"],
            "r[0-5] r14 f[0-7] v[0-31] a[2-15]",
            "r[6-13] a[0-1]",
        )],
        ..InlineAsm::stable(84, NamedRegister::new("r2").printed("%r2"))
    })
}
