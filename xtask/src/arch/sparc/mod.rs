//! SPARC.

mod atomics;
mod inline_asm;
mod lift;
mod respellings;
mod runtime;

use super::{Architecture, NamedProfile};
use crate::model::Target;

pub static ARCHITECTURE: Architecture = Architecture {
    family: "sparc",
    title: "SPARC",
    target_archs: &["sparc", "sparc64"],
    profiles: &[
        NamedProfile::new("sparc64-linux", "sparc64-unknown-linux-gnu"),
        NamedProfile::new("sparc-linux", "sparc-unknown-linux-gnu").inline_asm_only(),
    ],
    atomic_rules: atomics::rules,
    processor: lift::processor,
    inline_asm: inline_asm::facts,
    audit: |_| None,
    runtime: runtime::runtime,
};

fn is_v9(target: &Target) -> bool {
    let v9_cpus = ["v9", "ultrasparc", "niagara"];
    target.arch() == "sparc64"
        || target.has_feature("v9")
        || v9_cpus.iter().any(|name| target.cpu.starts_with(name))
}
