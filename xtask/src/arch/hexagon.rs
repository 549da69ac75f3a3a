//! Hexagon. It has no rules for atomics in assembly.

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "hexagon",
    title: "Hexagon",
    target_archs: &["hexagon"],
    profiles: &[NamedProfile::new("hexagon-linux", "hexagon-unknown-linux-musl").inline_asm_only()],
    machine: |_| None,
    inline_asm: |_| None,
    runtime: |_| None,
};
