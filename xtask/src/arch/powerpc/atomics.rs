//! PowerPC: what each ordering requires, and the rules for reservations.

use crate::arch::atomic_rules::prelude::*;

static ORDERING: Rule = Rule {
    name: "powerpc-ordering",
    meaning: "`sync` leads a SeqCst access, `lwsync` a releasing write; `lwsync` or a branch and `isync` follows an acquiring read",
    basis: Basis::Specified,
    source: "WG21 N2745, \"Example POWER Implementation for C/C++ Memory Model\", \"PowerPC Code Sequences\"",
};

static RESERVATION: Rule = Rule {
    name: "powerpc-reservation",
    meaning: "No call, barrier or access other than a spill stands between `lwarx` and `stwcx.`",
    basis: Basis::Derived,
    source: "WG21 N2745, whose loops hold only a comparison; rust-lang/rust#160723 for barriers. Spills pass because the manuals of the 603e and the e500 (\"Reservations\") list no access of the same processor among what clears a reservation",
};

static MAPPING: Mapping = Mapping {
    rule: &ORDERING,
    requirements: &[
        need(&[Load, Rmw], ACQUIRING, &[After(Orders::ACQUIRE), BranchThenBarrier]),
        need(&[Load], SEQ_CST, &[BeforeRead(Orders::FULL)]),
        need(&[Store, Rmw], RELEASING, &[BeforeWrite(Orders::RELEASE)]),
        // If `stwcx.` succeeds, the value was still there after any `sync` that followed `lwarx`.
        need(&[Store, Rmw], SEQ_CST, &[BeforeWrite(Orders::FULL)]),
        need(&[Fence], ACQUIRING, &[Barrier(Orders::ACQUIRE)]),
        need(&[Fence], RELEASING, &[Barrier(Orders::RELEASE)]),
        need(&[Fence], SEQ_CST, &[Barrier(Orders::FULL)]),
    ],
    barriers: &[(Orders::ACQ_REL, "`lwsync`"), (Orders::FULL, "`sync`")],
    marks: &[],
};

static RESERVATIONS: Reservations = Reservations {
    allows_barriers: false,
    allows_spills: true,
    status_depends_on_read: true,
    ..Reservations::new(&RESERVATION)
};

const SYNCHRONISING: &[&str] =
    &["l[bhwdq]arx", "st[bhwdq]cx[.]", "(hw|lw|m|i|pte)?sync|eieio|mbar"];

pub fn rules(target: &Target) -> Option<AtomicRules> {
    let widest_access = match target.arch() {
        "powerpc" => W32,
        _ if target.has_feature("quadword-atomics") => W128,
        _ => W64,
    };
    let rules = AtomicRules::new(SYNCHRONISING, &MAPPING, widest_access);
    Some(AtomicRules { masks_words: true, reservations: Some(&RESERVATIONS), ..rules })
}
