//! x86 and x86_64.

mod atomics;
mod audit;
mod inline_asm;
mod lift;
mod respellings;
mod runtime;

use super::{Architecture, NamedProfile};
use crate::model::Target;

pub static ARCHITECTURE: Architecture = Architecture {
    family: "x86",
    title: "x86 and x86_64",
    target_archs: &["x86", "x86_64"],
    profiles: &[
        NamedProfile::new("x86_64-linux", "x86_64-unknown-linux-gnu"),
        NamedProfile::new("x86_64-windows", "x86_64-pc-windows-msvc"),
        NamedProfile::new("x86_64-macos", "x86_64-apple-darwin"),
        NamedProfile::new("x86_64-macos-avx", "x86_64-apple-darwin").features("+avx"),
        NamedProfile::new("i686-linux", "i686-unknown-linux-gnu"),
        NamedProfile::new("i586-linux", "i586-unknown-linux-gnu"),
    ],
    atomic_rules: atomics::rules,
    processor: lift::processor,
    inline_asm: inline_asm::facts,
    audit: audit::instruction_set,
    runtime: runtime::runtime,
};

/// Whether the C convention is Microsoft's.
fn is_like_windows(target: &Target) -> bool {
    ["windows", "uefi", "cygwin"].iter().any(|os| target.has_cfg("target_os", os))
}
