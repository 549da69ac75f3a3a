//! s390x.

mod atomics;
mod audit;
mod inline_asm;
mod lift;
mod respellings;
mod runtime;

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "s390x",
    title: "s390x",
    target_archs: &["s390x"],
    profiles: &[
        NamedProfile::new("s390x-linux", "s390x-unknown-linux-gnu"),
        NamedProfile::new("s390x-z15", "s390x-unknown-linux-gnu").cpu("z15"),
    ],
    atomic_rules: atomics::rules,
    processor: lift::processor,
    inline_asm: inline_asm::facts,
    audit: audit::instruction_set,
    runtime: runtime::runtime,
};
