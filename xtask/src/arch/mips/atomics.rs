//! MIPS: what each ordering requires. No mapping for C and C++ is published.

use crate::arch::atomic_rules::prelude::*;

static ORDERING: Rule = Rule {
    name: "mips-ordering",
    meaning: "`sync` comes before a releasing write and after an acquiring read or SeqCst store",
    basis: Basis::Derived,
    source: "LLVM Atomic Instructions and Concurrency Guide, \"SequentiallyConsistent\" and \"Atomics and Codegen\"",
};

static RESERVATION: Rule = Rule {
    name: "mips-reservation",
    meaning: "No access, call or `sync` stands between `ll` and `sc`",
    basis: Basis::Derived,
    source: "MIPS R10000 Microprocessor User's Manual, 1.8, \"LL/SC\", where a load, a store or `sync` makes `sc` fail; code for the architecture must suit that core too",
};

static MAPPING: Mapping = Mapping {
    rule: &ORDERING,
    requirements: &[
        need(&[Load, Rmw], ACQUIRING, &[After(Orders::ACQUIRE)]),
        need(&[Store, Rmw], RELEASING, &[BeforeWrite(Orders::RELEASE)]),
        need(&[Store, Rmw], SEQ_CST, &[After(Orders::FULL)]),
        need(&[Fence], ACQUIRING, &[Barrier(Orders::ACQUIRE)]),
        need(&[Fence], RELEASING, &[Barrier(Orders::RELEASE)]),
        need(&[Fence], SEQ_CST, &[Barrier(Orders::FULL)]),
    ],
    barriers: &[(Orders::FULL, "`sync`")],
    marks: &[],
};

static RESERVATIONS: Reservations =
    Reservations { allows_barriers: false, ..Reservations::new(&RESERVATION) };

const SYNCHRONISING: &[&str] = &["(ll|sc)d?", "sync"];

pub fn rules(target: &Target) -> Option<AtomicRules> {
    let register = if target.arch().starts_with("mips64") { W64 } else { W32 };
    let rules = AtomicRules::new(SYNCHRONISING, &MAPPING, register);
    Some(AtomicRules { masks_words: true, reservations: Some(&RESERVATIONS), ..rules })
}
