//! AArch64.

mod atomics;
mod audit;
mod features;
mod inline_asm;
mod lift;
mod respellings;
mod runtime;

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "aarch64",
    title: "AArch64",
    target_archs: &["aarch64", "arm64ec"],
    profiles: &[
        NamedProfile::new("aarch64-none", "aarch64-unknown-none"),
        NamedProfile::new("aarch64-lse", "aarch64-unknown-none").features("+lse"),
        NamedProfile::new("aarch64-rcpc", "aarch64-unknown-none").features("+rcpc"),
        NamedProfile::new("aarch64-lse2", "aarch64-unknown-none").features("+lse,+lse2"),
        NamedProfile::new("aarch64-lse128", "aarch64-unknown-none")
            .features("+lse,+lse2,+lse128")
            .not_emulated(),
        NamedProfile::new("aarch64-rcpc3", "aarch64-unknown-none")
            .features("+lse,+lse2,+rcpc3")
            .not_emulated(),
        NamedProfile::new("aarch64-linux", "aarch64-unknown-linux-gnu"),
        NamedProfile::new("aarch64-musl", "aarch64-unknown-linux-musl"),
        NamedProfile::new("aarch64-apple", "aarch64-apple-darwin"),
        NamedProfile::new("aarch64-windows", "aarch64-pc-windows-msvc"),
        NamedProfile::new("arm64ec-windows", "arm64ec-pc-windows-msvc").inline_asm_only(),
    ],
    atomic_rules: atomics::rules,
    processor: lift::processor,
    inline_asm: inline_asm::facts,
    audit: audit::instruction_set,
    runtime: runtime::runtime,
};
