//! MIPS.

mod atomics;
mod audit;
mod inline_asm;
mod lift;
mod respellings;
mod runtime;

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "mips",
    title: "MIPS",
    target_archs: &["mips", "mips64", "mips32r6", "mips64r6"],
    profiles: &[
        NamedProfile::new("mips-linux", "mips-unknown-linux-gnu"),
        NamedProfile::new("mipsel-linux", "mipsel-unknown-linux-gnu"),
        NamedProfile::new("mips64el-linux", "mips64el-unknown-linux-gnuabi64"),
    ],
    atomic_rules: atomics::rules,
    processor: lift::processor,
    inline_asm: inline_asm::facts,
    audit: audit::instruction_set,
    runtime: runtime::runtime,
};
