//! Arm.

mod atomics;
mod audit;
mod barrier;
mod features;
mod inline_asm;
mod lift;
mod respellings;
mod runtime;

use super::{Architecture, NamedProfile};
pub(super) use barrier::{BARRIER_OPTIONS, barrier};
pub(super) use features::in_attributes as features_in_attributes;

pub static ARCHITECTURE: Architecture = Architecture {
    family: "arm",
    title: "Arm",
    target_archs: &["arm"],
    profiles: &[
        NamedProfile::new("armv6-linux", "arm-unknown-linux-gnueabi"),
        NamedProfile::new("armv7-linux", "armv7-unknown-linux-gnueabihf"),
        NamedProfile::new("thumbv6m", "thumbv6m-none-eabi"),
        NamedProfile::new("thumbv7m", "thumbv7m-none-eabi"),
        NamedProfile::new("thumbv8m-base", "thumbv8m.base-none-eabi"),
        NamedProfile::new("thumbv8m-main", "thumbv8m.main-none-eabi"),
    ],
    atomic_rules: atomics::rules,
    processor: lift::processor,
    inline_asm: inline_asm::facts,
    audit: audit::instruction_set,
    runtime: runtime::runtime,
};
