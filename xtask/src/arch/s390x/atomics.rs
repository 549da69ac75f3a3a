//! s390x: what each ordering requires.

use crate::arch::atomic_rules::prelude::*;

static ORDERING: Rule = Rule {
    name: "s390x-ordering",
    meaning: "A SeqCst store or fence is, or is followed by, a serialising instruction",
    basis: Basis::SecondHand,
    source: "z/Architecture Principles of Operation, \"CPU Serialization\". Whether `laa` and its kin \
             are enough for SeqCst is open: they serialise only their own operand, and Linux and \
             HotSpot follow them with `bcr 14, 0`. They are accepted alone, as LLVM emits them",
};

/// Every load acquires and every store releases. Only a store followed by a load can be reordered.
static MAPPING: Mapping = Mapping {
    rule: &ORDERING,
    requirements: &[
        need(&[Store], SEQ_CST, &[After(Orders::FULL)]),
        need(&[Fence], SEQ_CST, &[Barrier(Orders::FULL)]),
    ],
    barriers: &[(Orders::FULL, "`bcr 14, 0` or `bcr 15, 0`")],
    marks: &[],
};

const SYNCHRONISING: &[&str] = &["cd?s[gy]?", "la(a|al|n|o|x)g?", "lpq|stpq", "bcr 1[45], %r0"];

pub fn rules(_target: &Target) -> Option<AtomicRules> {
    Some(AtomicRules { masks_words: true, ..AtomicRules::new(SYNCHRONISING, &MAPPING, W128) })
}
