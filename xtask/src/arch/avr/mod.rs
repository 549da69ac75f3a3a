//! AVR.

mod atomics;
mod audit;
mod inline_asm;
mod lift;
mod respellings;

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "avr",
    title: "AVR",
    target_archs: &["avr"],
    profiles: &[NamedProfile::new("avr-atmega328", "avr-none")
        .cpu("atmega328p")
        .formerly("avr-unknown-gnu-atmega328")],
    atomic_rules: atomics::rules,
    processor: lift::processor,
    inline_asm: inline_asm::facts,
    audit: audit::instruction_set,
    runtime: |_| None,
};
