//! M68k. It has no rules for atomics in assembly.

use super::inline_asm::{InlineAsm, NamedRegister, Registers};
use super::{Architecture, NamedProfile};
use crate::model::Target;

pub static ARCHITECTURE: Architecture = Architecture {
    family: "m68k",
    title: "M68k",
    target_archs: &["m68k"],
    profiles: &[NamedProfile::new("m68k-linux", "m68k-unknown-linux-gnu").inline_asm_only()],
    atomic_rules: |_| None,
    processor: |_| None,
    inline_asm,
    audit: |_| None,
    runtime: |_| None,
};

/// From the Unstable Book, `asm_experimental_arch`.
const FLAGS: &[Registers] = &[Registers::new("ccr")];

fn inline_asm(_target: &Target) -> Option<InlineAsm> {
    let result = NamedRegister::new("d0").printed("%d0");
    Some(InlineAsm { flags: FLAGS, ..InlineAsm::unstable(Some(result)) })
}
