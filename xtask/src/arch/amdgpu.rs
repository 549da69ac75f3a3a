//! AMD GPUs. They have no `asm!` and no rules for atomics in assembly.

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "amdgpu",
    title: "AMDGPU",
    target_archs: &["amdgpu"],
    profiles: &[NamedProfile::new("amdgpu-gfx900", "amdgcn-amd-amdhsa").cpu("gfx900").on_request()],
    atomic_rules: |_| None,
    processor: |_| None,
    inline_asm: |_| None,
    audit: |_| None,
    runtime: |_| None,
};
