//! 32-bit Arm: what each ordering requires, and the rules for exclusives.

use super::features::Features;
use crate::arch::atomic_rules::Requirement;
use crate::arch::atomic_rules::prelude::*;
use crate::model::atomic::Ordering::{AcqRel, Acquire};

static BARRIER_ORDERING: Rule = Rule {
    name: "arm-ordering",
    meaning: "Up to Armv7, `dmb` comes before a releasing write and after a SeqCst access; `dmb`, or a branch and `isb`, after an acquiring read",
    basis: Basis::SecondHand,
    source: "\"C/C++11 mappings to processors\" (University of Cambridge), ARMv7, trailing barriers; herdtools7, `arm.cat`",
};

static V8_ORDERING: Rule = Rule {
    name: "armv8-ordering",
    meaning: "From Armv8, each path has the load-acquire and store-release forms, or barriers as strong",
    basis: Basis::Derived,
    source: "The AArch64 mapping of the Arm atomics ABI, with `lda` for `ldar` and `stl` for `stlr`",
};

static SWIFT_ORDERING: Rule = Rule {
    name: "arm-swift-ordering",
    meaning: "As `arm-ordering`, but on Apple's Swift core `dmb ishst` is enough to release",
    basis: Basis::Observed,
    source: "LLVM chooses that barrier for this core on purpose; the architecture does not promise it",
};

static EXCLUSIVES: Rule = Rule {
    name: "arm-exclusives",
    meaning: "No access, call or system instruction inside an exclusive pair; no store or call before its retry",
    basis: Basis::SecondHand,
    source: "Arm Architecture Reference Manual, \"Load-Exclusive and Store-Exclusive instruction usage restrictions\"",
};

/// A branch on the value read holds back later stores, and an `isb` after it later loads: `ctrl` and
/// `ctrlisb` in herdtools7's `arm.cat`.
const ACQUIRES: Requirement =
    need(&[Load, Rmw], &[Acquire, AcqRel], &[After(Orders::ACQUIRE), BranchThenBarrier]);
/// That is not cumulative, so two readers could still disagree on the order of two stores.
const SEQ_CST_READS: Requirement = need(&[Load, Rmw], SEQ_CST, &[After(Orders::ACQUIRE)]);

static WITH_BARRIERS: Mapping = Mapping {
    rule: &BARRIER_ORDERING,
    requirements: &[
        ACQUIRES,
        SEQ_CST_READS,
        need(&[Store, Rmw], RELEASING, &[BeforeWrite(Orders::RELEASE)]),
        need(&[Store, Rmw], SEQ_CST, &[After(Orders::FULL)]),
        need(&[Fence], ACQUIRING, &[Barrier(Orders::ACQUIRE)]),
        need(&[Fence], RELEASING, &[Barrier(Orders::RELEASE)]),
        need(&[Fence], SEQ_CST, &[Barrier(Orders::FULL)]),
    ],
    barriers: &[(Orders::FULL, "`dmb`")],
    marks: &[],
};

static SWIFT: Mapping = Mapping {
    rule: &SWIFT_ORDERING,
    requirements: &[
        ACQUIRES,
        SEQ_CST_READS,
        need(&[Store, Rmw], RELEASING, &[BeforeWrite(Orders::STORE_STORE)]),
        need(&[Store, Rmw], SEQ_CST, &[After(Orders::FULL)]),
        need(&[Fence], ACQUIRING, &[Barrier(Orders::FULL)]),
        need(&[Fence], RELEASING, &[Barrier(Orders::STORE_STORE)]),
    ],
    barriers: &[(Orders::STORE_STORE, "`dmb ishst`"), (Orders::FULL, "`dmb`")],
    marks: &[],
};

#[rustfmt::skip]
static V8: Mapping = Mapping {
    rule: &V8_ORDERING,
    requirements: &[
        need(&[Load, Rmw], &[Acquire, AcqRel], &[Read(Strength::ACQUIRE), After(Orders::ACQUIRE), BranchThenBarrier]),
        need(&[Load, Rmw], SEQ_CST, &[Read(Strength::ACQUIRE), After(Orders::ACQUIRE)]),
        // A SeqCst store is a bare `stl`, which only `lda` or a full barrier waits for.
        need(&[Load, Rmw], SEQ_CST, &[Read(Strength::ACQUIRE), BeforeRead(Orders::FULL)]),
        need(&[Store, Rmw], RELEASING, &[Write(Strength::RELEASE), BeforeWrite(Orders::RELEASE)]),
        need(&[Store, Rmw], SEQ_CST, &[Write(Strength::RELEASE), After(Orders::FULL)]),
        need(&[Fence], ACQUIRING, &[Barrier(Orders::ACQUIRE)]),
        need(&[Fence], RELEASING, &[Barrier(Orders::RELEASE)]),
        need(&[Fence], SEQ_CST, &[Barrier(Orders::FULL)]),
    ],
    barriers: &[(Orders::FULL, "`dmb`")],
    marks: &[(Strength::ACQUIRE, "acquire (`lda`, `ldaex`)"), (Strength::RELEASE, "release (`stl`, `stlex`)")],
};

static RESERVATIONS: Reservations =
    Reservations { restricts_retry: true, ..Reservations::new(&EXCLUSIVES) };

const SYNCHRONISING: &[&str] =
    &["(ld[ar]|st[lr])ex[a-z]*", "(lda|stl)[a-z]*", "(d[ms]b|isb|clrex|mcr|swp)[a-z]*"];

pub fn rules(target: &Target) -> Option<AtomicRules> {
    let is_swift = target.cpu == "swift" || target.llvm_triple.starts_with("armv7s-");
    let mapping = if Features::of(target).has("acquire-release") {
        &V8
    } else if is_swift {
        &SWIFT
    } else {
        &WITH_BARRIERS
    };
    Some(AtomicRules {
        reservations: Some(&RESERVATIONS),
        ..AtomicRules::new(SYNCHRONISING, mapping, W32)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arch::lifter_tests::target;
    use crate::model::atomic::Ordering::SeqCst;

    #[test]
    fn the_features_choose_the_mapping_whatever_the_triple_says() {
        for (triple, features, rule) in [
            ("thumbv7m-none-eabi", "", "arm-ordering"),
            ("thumbv7m-none-eabi", "+v8m.main,+acquire-release", "armv8-ordering"),
            ("thumbv8m.base-none-eabi", "", "armv8-ordering"),
            ("armv7-none-eabi", "+v8", "armv8-ordering"),
            ("thumbv4t-none-eabi", "", "arm-ordering"),
        ] {
            let rules = rules(&target(triple, "target_arch=arm", features)).unwrap();
            assert_eq!(rules.mapping.rule.name, rule, "{triple} {features}");
        }
    }

    #[test]
    fn a_branch_and_isb_acquire_but_are_not_sequentially_consistent() {
        for mapping in [&WITH_BARRIERS, &SWIFT, &V8] {
            let serves = |ordering| {
                mapping
                    .requirements(Load, ordering)
                    .all(|own| own.any_of.contains(&BranchThenBarrier))
            };
            assert_eq!([serves(Acquire), serves(SeqCst)], [true, false], "{}", mapping.rule.name);
        }
    }
}
