//! NVPTX. It has no rules for atomics in assembly.

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "nvptx",
    title: "NVPTX",
    target_archs: &["nvptx64"],
    profiles: &[NamedProfile::new("nvptx64-cuda", "nvptx64-nvidia-cuda").inline_asm_only()],
    machine: |_| None,
    inline_asm: |_| None,
    runtime: |_| None,
};
