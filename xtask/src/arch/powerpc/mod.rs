//! PowerPC.

mod atomics;
mod audit;
mod inline_asm;
mod lift;
mod respellings;
mod runtime;

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "powerpc",
    title: "PowerPC",
    target_archs: &["powerpc", "powerpc64"],
    profiles: &[
        NamedProfile::new("powerpc-linux", "powerpc-unknown-linux-gnu"),
        NamedProfile::new("powerpc64-linux", "powerpc64-unknown-linux-gnu"),
        NamedProfile::new("powerpc64le-linux", "powerpc64le-unknown-linux-gnu"),
    ],
    atomic_rules: atomics::rules,
    processor: lift::processor,
    inline_asm: inline_asm::facts,
    audit: audit::instruction_set,
    runtime: runtime::runtime,
};
