//! MSP430. It has no rules for atomics in assembly.

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "msp430",
    title: "MSP430",
    target_archs: &["msp430"],
    profiles: &[NamedProfile::new("msp430-none", "msp430-none-elf").inline_asm_only()],
    machine: |_| None,
    inline_asm: |_| None,
    runtime: |_| None,
};
