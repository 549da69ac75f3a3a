//! LoongArch: what each ordering requires. No mapping for C and C++ is published.

use crate::arch::atomic_rules::prelude::*;

static ORDERING: Rule = Rule {
    name: "loongarch-ordering",
    meaning: "Each path has the `dbar` hints that its ordering needs, or an `am*_db`, or an `sc` that succeeds",
    basis: Basis::Observed,
    source: "LLVM's output, read with the `dbar` hints of Linux's `barrier.h`. That `ll` and `sc` \
             order in themselves rests on the output alone. Whether a Relaxed load needs \
             `dbar 0x700` after it without LD_SEQ_SA is open: GCC's `sync.md` has one, LLVM has one \
             only after an `ll` that fails its comparison, and none is asked for",
};

static RESERVATION: Rule = Rule {
    name: "loongarch-reservation",
    meaning: "No access or call stands between `ll` and `sc`",
    basis: Basis::Derived,
    source: "LLVM Atomic Instructions and Concurrency Guide, \"Atomics and Codegen\", on forward progress",
};

static MAPPING: Mapping = Mapping {
    rule: &ORDERING,
    requirements: &[
        need(&[Load, Rmw], ACQUIRING, &[After(Orders::ACQUIRE)]),
        need(&[Store, Rmw], RELEASING, &[BeforeWrite(Orders::RELEASE)]),
        // Only later loads must wait, since a later SeqCst write has its own barrier before it.
        need(&[Store, Rmw], SEQ_CST, &[After(Orders::STORE_LOAD)]),
        need(&[Fence], ACQUIRING, &[Barrier(Orders::ACQUIRE)]),
        need(&[Fence], RELEASING, &[Barrier(Orders::RELEASE)]),
        need(&[Fence], SEQ_CST, &[Barrier(Orders::FULL)]),
    ],
    barriers: &[
        (Orders::ACQUIRE, "`dbar 20`"),
        (Orders::RELEASE, "`dbar 18`"),
        (Orders::STORE_LOAD.union(Orders::STORE_STORE), "`dbar 24`"),
        (Orders::FULL, "`dbar 16`"),
    ],
    marks: &[],
};

static RESERVATIONS: Reservations = Reservations::new(&RESERVATION);

const SYNCHRONISING: &[&str] = &["(ll|sc|llacq|screl)[.][wdq]", "am[a-z_]+[.][a-z]+", "[di]bar"];

pub fn rules(target: &Target) -> Option<AtomicRules> {
    let register = if target.arch() == "loongarch32" { W32 } else { W64 };
    let rules = AtomicRules::new(SYNCHRONISING, &MAPPING, register);
    Some(AtomicRules { masks_words: true, reservations: Some(&RESERVATIONS), ..rules })
}
