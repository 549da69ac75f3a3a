//! NVPTX. It has no rules for atomics in assembly.

use super::inline_asm::InlineAsm;
use super::{Architecture, NamedProfile};
use crate::model::Target;

pub static ARCHITECTURE: Architecture = Architecture {
    family: "nvptx",
    title: "NVPTX",
    target_archs: &["nvptx64"],
    profiles: &[NamedProfile::new("nvptx64-cuda", "nvptx64-nvidia-cuda").inline_asm_only()],
    atomic_rules: |_| None,
    processor: |_| None,
    inline_asm,
    audit: |_| None,
    runtime: |_| None,
};

/// PTX has no flags, and its registers are virtual.
fn inline_asm(_target: &Target) -> Option<InlineAsm> {
    Some(InlineAsm { class: "reg64", constraint: "l", ..InlineAsm::unstable(None) })
}
