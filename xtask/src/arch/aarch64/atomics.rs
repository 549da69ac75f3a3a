//! AArch64: what each ordering requires, and the rules for exclusives.

use super::instructions::INSTRUCTIONS;
use crate::arch::machine::prelude::*;

static ORDERING: Rule = Rule {
    name: "aarch64-ordering",
    meaning: "Each path has the acquire and release forms, or the barriers, of the Arm atomics ABI",
    basis: Basis::Specified,
    source: "C/C++ Atomics ABI for the Arm 64-bit Architecture, \"AArch64 atomics\"",
};

static RESULT_NEEDED: Rule = Rule {
    name: "aarch64-zero-destination",
    meaning: "An LSE instruction does not load into the zero register, which `dmb ishld` would not order",
    basis: Basis::Specified,
    source: "C/C++ Atomics ABI for the Arm 64-bit Architecture, \"Special Cases\"",
};

static EXCLUSIVES: Rule = Rule {
    name: "aarch64-exclusives",
    meaning: "No access, call or system instruction inside an exclusive pair; no store or call before its retry",
    basis: Basis::SecondHand,
    source: "Arm Architecture Reference Manual, \"Load-Exclusive and Store-Exclusive instruction usage restrictions\"",
};

#[rustfmt::skip]
static MAPPING: Mapping = Mapping {
    rule: &ORDERING,
    requirements: &[
        need(&[Load], ACQUIRING, &[Read(Strength::WEAK_ACQUIRE), After(Orders::ACQUIRE)]),
        // A SeqCst store is a bare `stlr`, which only `ldar` or a full barrier waits for.
        need(&[Load], SEQ_CST, &[Read(Strength::ACQUIRE), EarlierLoad(Strength::ACQUIRE), BeforeRead(Orders::FULL)]),
        need(&[Store, Rmw], RELEASING, &[Write(Strength::RELEASE), BeforeWrite(Orders::RELEASE)]),
        need(&[Store, Rmw], SEQ_CST, &[Write(Strength::RELEASE), After(Orders::FULL)]),
        need(&[Store], SEQ_CST, &[NoRead, Read(Strength::ACQUIRE), After(Orders::FULL)]),
        need(&[Rmw], ACQUIRING, &[Read(Strength::ACQUIRE), After(Orders::ACQUIRE)]),
        need(&[Rmw], SEQ_CST, &[Read(Strength::ACQUIRE), BeforeRead(Orders::FULL)]),
        need(&[Fence], ACQUIRING, &[Barrier(Orders::ACQUIRE)]),
        need(&[Fence], RELEASING, &[Barrier(Orders::RELEASE)]),
        need(&[Fence], SEQ_CST, &[Barrier(Orders::FULL)]),
    ],
    barriers: &[(Orders::ACQUIRE, "`dmb ishld`"), (Orders::FULL, "`dmb ish`")],
    marks: &[
        (Strength::WEAK_ACQUIRE, "acquire (as `ldapr`)"),
        (Strength::ACQUIRE, "acquire (as `ldar`)"),
        (Strength::RELEASE, "release (as `stlr`)"),
    ],
};

/// `ldxp` is atomic only if a `stxp` to the same address succeeds after it.
static RESERVATIONS: Reservations =
    Reservations { widest_lone_load: W64, restricts_retry: true, ..Reservations::new(&EXCLUSIVES) };

pub fn machine(target: &Target) -> Option<Machine> {
    let has = |feature| (feature, target.has_feature(feature));
    // Apple's processors all have LSE2, which older compilers do not list.
    let has_lse2 = target.has_feature("lse2") || target.cpu.starts_with("apple-m");
    let machine = Machine::new(&INSTRUCTIONS, &MAPPING, if has_lse2 { W128 } else { W64 });
    Some(Machine {
        reservations: Some(&RESERVATIONS),
        result_needed: Some(&RESULT_NEEDED),
        ..machine.with_extensions(&[
            has("lse"),
            has("lse128"),
            has("rcpc3"),
            ("rcpc", has("rcpc").1 || has("rcpc3").1),
        ])
    })
}
