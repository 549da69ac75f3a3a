//! BPF. It has no rules for atomics in assembly.

use super::inline_asm::{Abi, InlineAsm, NamedRegister};
use super::{Architecture, NamedProfile};
use crate::model::Target;

pub static ARCHITECTURE: Architecture = Architecture {
    family: "bpf",
    title: "BPF",
    target_archs: &["bpf"],
    profiles: &[NamedProfile::new("bpfel", "bpfel-unknown-none").inline_asm_only()],
    atomic_rules: |_| None,
    processor: |_| None,
    inline_asm,
    audit: |_| None,
    runtime: |_| None,
};

/// BPF has no flags. The clobber list is observed.
fn inline_asm(_target: &Target) -> Option<InlineAsm> {
    let abi = Abi { since: 86, ..Abi::new(&["C", "system"], "r[0-5]", "r[6-9]") };
    Some(InlineAsm { abis: vec![abi], ..InlineAsm::unstable(Some(NamedRegister::new("r0"))) })
}
