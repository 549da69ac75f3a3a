//! RISC-V: what each ordering requires, and the rules for constrained loops.
//!
//! The psABI's mappings with note 3 do not interoperate with code built for the older "Table A.6".
//! They are accepted only with Zalasr, whose instructions they were made for.

use super::features;
use crate::arch::atomic_rules::prelude::*;
use crate::arch::atomic_rules::{ConstrainedLoop, Requirement};

static ORDERING: Rule = Rule {
    name: "riscv-ordering",
    meaning: "Each path has the `.aq` and `.rl` bits, or the fences, of the RISC-V atomics ABI",
    basis: Basis::Specified,
    source: "RISC-V Atomics ABI Specification, \"RISC-V atomics mappings\" and \"Ztso atomics mappings\"",
};

static CONSTRAINED: Rule = Rule {
    name: "riscv-constrained-loop",
    meaning: "An LR/SC loop is at most 16 consecutive base instructions, with no access, fence, call or inner loop",
    basis: Basis::SecondHand,
    source: "RISC-V Unprivileged ISA, \"Eventual Success of Store-Conditional Instructions\"",
};

#[rustfmt::skip]
const RVWMO: [Requirement; 7] = [
    need(&[Load, Rmw], ACQUIRING, &[Read(Strength::ACQUIRE), After(Orders::ACQUIRE)]),
    need(&[Store, Rmw], RELEASING, &[Write(Strength::RELEASE), BeforeWrite(Orders::RELEASE)]),
    need(&[Store, Rmw], SEQ_CST, &[Write(Strength::RELEASE), After(Orders::FULL)]),
    need(&[Fence], ACQUIRING, &[Barrier(Orders::ACQUIRE)]),
    need(&[Fence], RELEASING, &[Barrier(Orders::RELEASE)]),
    need(&[Fence], SEQ_CST, &[Barrier(Orders::FULL)]),
    need(&[Load, Rmw], SEQ_CST, &[Read(Strength::ACQ_REL), BeforeRead(Orders::FULL)]),
];

#[rustfmt::skip]
const ZALASR: [Requirement; 7] = {
    let mut requirements = RVWMO;
    requirements[6] = need(&[Load, Rmw], SEQ_CST, &[Read(Strength::ACQUIRE), BeforeRead(Orders::FULL)]);
    requirements
};

/// Every load acquires, every store releases, and an AMO does both as if it had `.aqrl`.
#[rustfmt::skip]
const ZTSO: &[Requirement] = &[
    need(&[Load], SEQ_CST, &[Read(Strength::ACQ_REL), BeforeRead(Orders::FULL)]),
    need(&[Rmw], SEQ_CST, &[SingleInstruction, Read(Strength::ACQ_REL), BeforeRead(Orders::FULL)]),
    need(&[Store, Rmw], SEQ_CST, &[SingleInstruction, Write(Strength::RELEASE), After(Orders::FULL)]),
    need(&[Fence], SEQ_CST, &[Barrier(Orders::FULL)]),
];

/// A SeqCst store is then a bare `.rl`, which an `.aq` waits for since both are RCsc.
#[rustfmt::skip]
const ZTSO_AND_ZALASR: &[Requirement] = &[
    need(&[Load], SEQ_CST, &[Read(Strength::ACQUIRE), BeforeRead(Orders::FULL)]),
    need(&[Rmw], SEQ_CST, &[SingleInstruction, Read(Strength::ACQUIRE), BeforeRead(Orders::FULL)]),
    need(&[Store, Rmw], SEQ_CST, &[SingleInstruction, Write(Strength::RELEASE), After(Orders::FULL)]),
    need(&[Fence], SEQ_CST, &[Barrier(Orders::FULL)]),
];

const fn mapping(requirements: &'static [Requirement]) -> Mapping {
    Mapping {
        rule: &ORDERING,
        requirements,
        barriers: &[
            (Orders::ACQUIRE, "`fence r, rw`"),
            (Orders::RELEASE, "`fence rw, w`"),
            (Orders::FULL, "`fence rw, rw`"),
        ],
        marks: &[
            (Strength::ACQUIRE, "`.aq`"),
            (Strength::RELEASE, "`.rl`"),
            (Strength::ACQ_REL, "`.aqrl`"),
        ],
    }
}

static MAPPINGS: [Mapping; 4] =
    [mapping(&RVWMO), mapping(&ZALASR), mapping(ZTSO), mapping(ZTSO_AND_ZALASR)];

static RESERVATIONS: Reservations = Reservations {
    allows_barriers: false,
    restricts_retry: true,
    constrained: Some(ConstrainedLoop { most_instructions: 16, length: super::base_set::length }),
    ..Reservations::new(&CONSTRAINED)
};

const SYNCHRONISING: &[&str] =
    &["(lr|sc|amo[a-z]+)[.][a-z.]+", "[ls][bhwd][.](aq|rl|aqrl)", "fence([.]tso)?"];

pub fn rules(target: &Target) -> Option<AtomicRules> {
    let has = |feature| features::has(target, feature);
    let [rvwmo, zalasr, ztso, both] = &MAPPINGS;
    let mapping = match (has("ztso"), has("zalasr")) {
        (true, true) => both,
        (true, false) => ztso,
        (false, true) => zalasr,
        (false, false) => rvwmo,
    };
    let register = if target.arch() == "riscv32" { W32 } else { W64 };
    let rules = AtomicRules::new(SYNCHRONISING, mapping, register);
    let is_zalrsc_only = has("zalrsc") && !has("zaamo");
    Some(AtomicRules {
        masks_words: true,
        since_llvm: if is_zalrsc_only { 22 } else { 0 },
        reservations: Some(&RESERVATIONS),
        ..rules
    })
}
