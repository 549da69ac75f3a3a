//! Hexagon. It has no rules for atomics in assembly.

use super::inline_asm::{InlineAsm, NamedRegister};
use super::{Architecture, NamedProfile};
use crate::model::Target;

pub static ARCHITECTURE: Architecture = Architecture {
    family: "hexagon",
    title: "Hexagon",
    target_archs: &["hexagon"],
    profiles: &[NamedProfile::new("hexagon-linux", "hexagon-unknown-linux-musl").inline_asm_only()],
    atomic_rules: |_| None,
    processor: |_| None,
    inline_asm,
    audit: |_| None,
    runtime: |_| None,
};

/// Hexagon has no flags: a block names the predicate registers that it writes.
fn inline_asm(_target: &Target) -> Option<InlineAsm> {
    Some(InlineAsm::unstable(Some(NamedRegister::new("r0"))))
}
