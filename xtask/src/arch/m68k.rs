//! M68k. It has no rules for atomics in assembly.

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "m68k",
    title: "M68k",
    target_archs: &["m68k"],
    profiles: &[NamedProfile::new("m68k-linux", "m68k-unknown-linux-gnu").inline_asm_only()],
    machine: |_| None,
    inline_asm: |_| None,
    runtime: |_| None,
};
