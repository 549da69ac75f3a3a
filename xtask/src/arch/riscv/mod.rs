//! RISC-V.

mod atomics;
mod audit;
mod base_set;
mod features;
mod inline_asm;
mod lift;
mod respellings;
mod runtime;

use super::{Architecture, NamedProfile};
pub(super) use features::in_attributes as features_in_attributes;

pub static ARCHITECTURE: Architecture = Architecture {
    family: "riscv",
    title: "RISC-V",
    target_archs: &["riscv32", "riscv64"],
    profiles: &[
        NamedProfile::new("riscv32imc", "riscv32imc-unknown-none-elf"),
        NamedProfile::new("riscv32imac", "riscv32imac-unknown-none-elf"),
        NamedProfile::new("riscv32-zalrsc", "riscv32imac-unknown-none-elf")
            .features("-a,-zaamo,+zalrsc"),
        NamedProfile::new("riscv64gc", "riscv64gc-unknown-linux-gnu"),
        NamedProfile::new("riscv64-zacas", "riscv64gc-unknown-linux-gnu")
            .features("+zacas")
            .not_emulated(),
        NamedProfile::new("riscv64-zabha", "riscv64gc-unknown-linux-gnu")
            .features("+zabha,+zacas")
            .not_emulated(),
        NamedProfile::new("riscv64-ztso", "riscv64gc-unknown-linux-gnu").features("+ztso"),
    ],
    atomic_rules: atomics::rules,
    processor: lift::processor,
    inline_asm: inline_asm::facts,
    audit: audit::instruction_set,
    runtime: runtime::runtime,
};
