//! AArch64: what each ordering requires, and the rules for exclusives.

use super::features;
use crate::arch::atomic_rules::Requirement;
use crate::arch::atomic_rules::prelude::*;

static ORDERING: Rule = Rule {
    name: "aarch64-ordering",
    meaning: "Each path has the acquire and release forms, or the barriers, of the Arm atomics ABI",
    basis: Basis::Specified,
    source: "C/C++ Atomics ABI for the Arm 64-bit Architecture, \"AArch64 atomics\"",
};

static MSVC_ORDERING: Rule = Rule {
    name: "aarch64-msvc-ordering",
    meaning: "Each path is ordered as in the Arm atomics ABI, and a SeqCst write also holds back the plain load with which MSVC reads",
    basis: Basis::SecondHand,
    source: "C/C++ Atomics ABI for the Arm 64-bit Architecture; MSVC's convention as told in \
             llvm/llvm-project#169596 and microsoft/STL#83",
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
        ACQUIRE_LOAD,
        // A SeqCst store is a bare `stlr`, which only `ldar` or a full barrier waits for.
        need(&[Load], SEQ_CST, &[Read(Strength::ACQUIRE), EarlierLoad(Strength::ACQUIRE), BeforeRead(Orders::FULL)]),
        RELEASE_WRITE, SEQ_CST_WRITE, SEQ_CST_STORE, ACQUIRE_RMW, SEQ_CST_RMW,
        ACQUIRE_FENCE, RELEASE_FENCE, SEQ_CST_FENCE,
    ],
    barriers: &[(Orders::ACQUIRE, "`dmb ishld`"), (Orders::FULL, "`dmb ish`")],
    marks: &[
        (Strength::WEAK_ACQUIRE, "acquire (as `ldapr`)"),
        (Strength::ACQUIRE, "acquire (as `ldar`)"),
        (Strength::RELEASE, "release (as `stlr`)"),
    ],
};

/// MSVC's SeqCst load is `ldr` and then `dmb ish`, so it waits for no `stlr` or `stlxr`. Every
/// SeqCst write must itself hold back later loads: with a barrier after it, or as one LSE
/// instruction that both acquires and releases.
#[rustfmt::skip]
static MSVC_MAPPING: Mapping = Mapping {
    rule: &MSVC_ORDERING,
    requirements: &[
        ACQUIRE_LOAD,
        need(&[Load], SEQ_CST, &[Read(Strength::ACQUIRE), EarlierLoad(Strength::ACQUIRE), BeforeRead(Orders::FULL), After(Orders::FULL)]),
        RELEASE_WRITE, SEQ_CST_WRITE, SEQ_CST_STORE, ACQUIRE_RMW, SEQ_CST_RMW,
        need(&[Store, Rmw], SEQ_CST, &[After(Orders::FULL), SingleInstruction]),
        need(&[Rmw], SEQ_CST, &[Read(Strength::ACQUIRE), After(Orders::FULL)]),
        ACQUIRE_FENCE, RELEASE_FENCE, SEQ_CST_FENCE,
    ],
    ..MAPPING
};

const ACQUIRE_LOAD: Requirement =
    need(&[Load], ACQUIRING, &[Read(Strength::WEAK_ACQUIRE), After(Orders::ACQUIRE)]);
const RELEASE_WRITE: Requirement =
    need(&[Store, Rmw], RELEASING, &[Write(Strength::RELEASE), BeforeWrite(Orders::RELEASE)]);
const SEQ_CST_WRITE: Requirement =
    need(&[Store, Rmw], SEQ_CST, &[Write(Strength::RELEASE), After(Orders::FULL)]);
const SEQ_CST_STORE: Requirement =
    need(&[Store], SEQ_CST, &[NoRead, Read(Strength::ACQUIRE), After(Orders::FULL)]);
const ACQUIRE_RMW: Requirement =
    need(&[Rmw], ACQUIRING, &[Read(Strength::ACQUIRE), After(Orders::ACQUIRE)]);
const SEQ_CST_RMW: Requirement =
    need(&[Rmw], SEQ_CST, &[Read(Strength::ACQUIRE), BeforeRead(Orders::FULL)]);
const ACQUIRE_FENCE: Requirement = need(&[Fence], ACQUIRING, &[Barrier(Orders::ACQUIRE)]);
const RELEASE_FENCE: Requirement = need(&[Fence], RELEASING, &[Barrier(Orders::RELEASE)]);
const SEQ_CST_FENCE: Requirement = need(&[Fence], SEQ_CST, &[Barrier(Orders::FULL)]);

static RESERVATIONS: Reservations =
    Reservations { restricts_retry: true, ..Reservations::new(&EXCLUSIVES) };

const SYNCHRONISING: &[&str] = &[
    "ld(a|ax|x|ap)(r[bh]?|p)",
    "ld(apurs?[bhw]?|iapp|lar[bh]?)",
    "st(l|lx|x|ll)(r[bh]?|p)",
    "st(lur[bh]?|ilp)",
    "(cas|swp)p?a?l?[bh]?",
    "(ld|st)(add|clr|eor|set|[su](max|min))p?a?l?[bh]?",
    "d[ms]b|isb|clrex",
    "bl _*__aarch64_.*",
];

pub fn rules(target: &Target) -> Option<AtomicRules> {
    let has = |extension| features::has(target, extension);
    let mapping = if target.has_cfg("target_env", "msvc") { &MSVC_MAPPING } else { &MAPPING };
    let rules = AtomicRules::new(SYNCHRONISING, mapping, if has("lse2") { W128 } else { W64 });
    Some(AtomicRules {
        reservations: Some(&RESERVATIONS),
        result_needed: Some(&RESULT_NEEDED),
        ..rules
    })
}
