//! WebAssembly: every atomic instruction is sequentially consistent, whatever the ordering.

use crate::arch::atomic_rules::prelude::*;
use crate::model::atomic::Ordering;

static ORDERING: Rule = Rule {
    name: "wasm-ordering",
    meaning: "With threads, every atomic access is an `atomic` instruction and every fence `atomic.fence`",
    basis: Basis::Specified,
    source: "Threading proposal for WebAssembly, \"Atomic Memory Accesses\"",
};

static SINGLE_THREAD: Rule = Rule {
    name: "wasm-single-thread",
    meaning: "Without threads, an atomic operation is a plain load or store, or both, of the right width",
    basis: Basis::Derived,
    source: "Without the `atomics` feature a module cannot share its memory, so nothing runs beside it",
};

static THREADS: Mapping = Mapping {
    rule: &ORDERING,
    requirements: &[
        need(&[Load], &Ordering::ALL, &[Read(Strength::FULL)]),
        need(&[Store, Rmw], &Ordering::ALL, &[Write(Strength::FULL)]),
        need(&[Fence], &Ordering::ALL, &[Barrier(Orders::FULL)]),
    ],
    barriers: &[(Orders::FULL, "`atomic.fence`")],
    marks: &[(Strength::FULL, "an `atomic` instruction")],
};

static NO_THREADS: Mapping =
    Mapping { rule: &SINGLE_THREAD, requirements: &[], barriers: &[], marks: &[] };

const SYNCHRONISING: &[&str] = &["(i32[.]|i64[.]|memory[.])?atomic[.][a-z0-9_.]+"];

pub fn rules(target: &Target) -> Option<AtomicRules> {
    Some(if target.has_feature("atomics") {
        AtomicRules::new(SYNCHRONISING, &THREADS, W64)
    } else {
        AtomicRules::new(SYNCHRONISING, &NO_THREADS, W64)
    })
}
