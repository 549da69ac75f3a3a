//! WebAssembly.

mod atomics;
mod inline_asm;
mod lift;

use super::{Architecture, NamedProfile};

pub static ARCHITECTURE: Architecture = Architecture {
    family: "wasm",
    title: "WebAssembly",
    target_archs: &["wasm32", "wasm64"],
    profiles: &[
        NamedProfile::new("wasm32-plain", "wasm32-unknown-unknown"),
        NamedProfile::new("wasm32-threads", "wasm32-wasip1-threads"),
        NamedProfile::new("wasm64-plain", "wasm64-unknown-unknown").inline_asm_only(),
    ],
    atomic_rules: atomics::rules,
    processor: lift::processor,
    inline_asm: inline_asm::facts,
    audit: |_| None,
    runtime: |_| None,
};
