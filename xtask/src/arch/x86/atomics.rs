//! x86 and x86_64: what each ordering requires.

use crate::arch::atomic_rules::prelude::*;

static ORDERING: Rule = Rule {
    name: "x86-ordering",
    meaning: "A SeqCst store or fence is, or is followed by, a locked instruction or `mfence`",
    basis: Basis::Specified,
    source: "LLVM Atomic Instructions and Concurrency Guide, \"Atomics and Codegen\"",
};

static BARRIER_AS_RMW: Rule = Rule {
    name: "x86-idempotent-rmw",
    meaning: "A read-modify-write that changes nothing may be a full barrier and then a plain load",
    basis: Basis::Derived,
    source: "Total store order: a locked instruction drains the store buffer and then reads, and \
             nobody can see it write the same value back",
};

/// Every load acquires and every store releases. Only a store followed by a load can be reordered.
static MAPPING: Mapping = Mapping {
    rule: &ORDERING,
    requirements: &[
        need(&[Store], SEQ_CST, &[After(Orders::FULL)]),
        need(&[Fence], SEQ_CST, &[Barrier(Orders::FULL)]),
    ],
    barriers: &[(Orders::FULL, "a full barrier (`mfence` or a locked instruction)")],
    marks: &[],
};

const SYNCHRONISING: &[&str] = &["lock", "xchg[bwlq]?", "[lms]fence"];

pub fn rules(target: &Target) -> Option<AtomicRules> {
    // A sanitizer's checks read shadow memory, which the model does not have.
    if target.cfg_values("sanitize").next().is_some() {
        return None;
    }
    // Processors with AVX make aligned 16-byte vector accesses atomic.
    let widest_access = if target.has_feature("avx") { W128 } else { W64 };
    let rules = AtomicRules::new(SYNCHRONISING, &MAPPING, widest_access);
    Some(AtomicRules { barrier_as_rmw: Some(&BARRIER_AS_RMW), ..rules })
}
