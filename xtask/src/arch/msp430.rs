//! MSP430. It has no rules for atomics in assembly.

use super::inline_asm::{Abi, InlineAsm, NamedRegister, Registers};
use super::{Architecture, NamedProfile};
use crate::model::Target;

pub static ARCHITECTURE: Architecture = Architecture {
    family: "msp430",
    title: "MSP430",
    target_archs: &["msp430"],
    profiles: &[NamedProfile::new("msp430-none", "msp430-none-elf").inline_asm_only()],
    atomic_rules: |_| None,
    processor: |_| None,
    inline_asm,
    audit: |_| None,
    runtime: |_| None,
};

/// From the Unstable Book, `asm_experimental_arch`.
const FLAGS: &[Registers] = &[Registers::new("sr")];

/// The clobber list is observed.
fn inline_asm(_target: &Target) -> Option<InlineAsm> {
    Some(InlineAsm {
        flags: FLAGS,
        abis: vec![Abi::new(&["C", "system"], "r[11-15]", "r[4-10]")],
        ..InlineAsm::unstable(Some(NamedRegister::new("r12")))
    })
}
