//! LoongArch.

mod atomics;
mod audit;
mod inline_asm;
mod lift;
mod respellings;
mod runtime;

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "loongarch",
    title: "LoongArch",
    target_archs: &["loongarch32", "loongarch64"],
    profiles: &[
        NamedProfile::new("loongarch64-linux", "loongarch64-unknown-linux-gnu"),
        NamedProfile::new("loongarch32-none", "loongarch32-unknown-none").inline_asm_only(),
    ],
    atomic_rules: atomics::rules,
    processor: lift::processor,
    inline_asm: inline_asm::facts,
    audit: audit::instruction_set,
    runtime: runtime::runtime,
};
