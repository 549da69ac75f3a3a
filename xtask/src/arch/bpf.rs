//! BPF. It has no rules for atomics in assembly.

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "bpf",
    title: "BPF",
    target_archs: &["bpf"],
    profiles: &[NamedProfile::new("bpfel", "bpfel-unknown-none").inline_asm_only()],
    machine: |_| None,
    inline_asm: |_| None,
    runtime: |_| None,
};
