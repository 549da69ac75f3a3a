//! SPARC: what each ordering requires under relaxed memory order, the weakest model of V9.

use crate::arch::atomic_rules::prelude::*;

static ORDERING: Rule = Rule {
    name: "sparc-ordering",
    meaning: "A `membar` with the right mask comes before a releasing write and after an acquiring read or SeqCst store",
    basis: Basis::Derived,
    source: "LLVM Atomic Instructions and Concurrency Guide, \"SequentiallyConsistent\", with the masks of SPARC V9",
};

/// `cas` and `swap` count as loads too, so the acquiring barrier orders a later load after them.
static MAPPING: Mapping = Mapping {
    rule: &ORDERING,
    requirements: &[
        need(&[Load, Rmw], ACQUIRING, &[After(Orders::ACQUIRE)]),
        need(&[Store, Rmw], RELEASING, &[BeforeWrite(Orders::RELEASE)]),
        need(&[Store], SEQ_CST, &[After(Orders::STORE_LOAD)]),
        need(&[Fence], ACQUIRING, &[Barrier(Orders::ACQUIRE)]),
        need(&[Fence], RELEASING, &[Barrier(Orders::RELEASE)]),
        need(&[Fence], SEQ_CST, &[Barrier(Orders::FULL)]),
    ],
    barriers: &[
        (Orders::ACQUIRE, "`membar #LoadLoad | #LoadStore`"),
        (Orders::RELEASE, "`membar #LoadStore | #StoreStore`"),
        (Orders::STORE_LOAD, "`membar #StoreLoad`"),
        (Orders::FULL, "`membar` with all four masks"),
    ],
    marks: &[],
};

/// V8 has no `membar`. Its weakest model, partial store order, never lets an access pass a load.
static V8: Mapping = Mapping {
    rule: &ORDERING,
    requirements: &[
        need(&[Store, Rmw], RELEASING, &[BeforeWrite(Orders::STORE_STORE)]),
        need(&[Store], SEQ_CST, &[After(Orders::STORE_LOAD)]),
        need(&[Fence], RELEASING, &[Barrier(Orders::STORE_STORE)]),
        need(&[Fence], SEQ_CST, &[Barrier(Orders::STORE_LOAD)]),
    ],
    barriers: &[(Orders::STORE_STORE, "`stbar`"), (Orders::STORE_LOAD, "an `ldstub` on the stack")],
    marks: &[],
};

const SYNCHRONISING: &[&str] = &["cas[ax]*", "swap|ldstub", "membar|stbar"];

pub fn rules(target: &Target) -> Option<AtomicRules> {
    let mapping = if super::is_v9(target) { &MAPPING } else { &V8 };
    Some(AtomicRules { masks_words: true, ..AtomicRules::new(SYNCHRONISING, mapping, W64) })
}
