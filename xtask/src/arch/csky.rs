//! C-SKY. It has no rules for atomics in assembly.

use super::inline_asm::{InlineAsm, NamedRegister, Registers};
use super::{Architecture, NamedProfile};
use crate::model::Target;

pub static ARCHITECTURE: Architecture = Architecture {
    family: "csky",
    title: "C-SKY",
    target_archs: &["csky"],
    profiles: &[NamedProfile::new("csky-linux", "csky-unknown-linux-gnuabiv2").inline_asm_only()],
    atomic_rules: |_| None,
    processor: |_| None,
    inline_asm,
    audit: |_| None,
    runtime: |_| None,
};

/// From the Unstable Book, `asm_experimental_arch`.
const FLAGS: &[Registers] = &[Registers::new("psr").since(86)];

fn inline_asm(_target: &Target) -> Option<InlineAsm> {
    Some(InlineAsm {
        flags: FLAGS,
        ..InlineAsm::unstable(Some(NamedRegister::new("a0").in_tables("r0")))
    })
}
