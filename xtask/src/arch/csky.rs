//! C-SKY. It has no rules for atomics in assembly.

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "csky",
    title: "C-SKY",
    target_archs: &["csky"],
    profiles: &[NamedProfile::new("csky-linux", "csky-unknown-linux-gnuabiv2").inline_asm_only()],
    machine: |_| None,
    inline_asm: |_| None,
    runtime: |_| None,
};
