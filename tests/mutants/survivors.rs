//! Why a mutant is right although it lacks an access or a barrier of its original.
//!
//! A second opinion has found its values right. The reasons are model-labelled, and the counts are
//! exact, so that no mutant can join unnoticed.

pub struct Explanation {
    /// In the sample that is taken by default.
    pub count: usize,
    /// Found in `Damage profile claim #line: old lines => new lines`.
    pub survivors: &'static str,
    pub why: &'static str,
}

pub const EXPLANATIONS: &[Explanation] = &[
    Explanation {
        count: 8,
        survivors: r"^WeakenAccess aarch64.*/(load|compare_exchange)/u128/SeqCst.*: (stlxp w\d+, (x0, x1|x9, x10)|caspal x2, x3, x2, x3)",
        why: "the write only puts back the value read, and a load needs no release",
    },
    Explanation {
        count: 1,
        survivors: r"^\w+ aarch64-windows .*(/O0 .*dmb ish|/store/u128/SeqCst.*: ldaxp )",
        why: "the barrier that follows for MSVC gives the same order",
    },
    Explanation {
        count: 5,
        survivors: r"^\w+ (aarch64|loongarch)\S* atomics/load/.*/SeqCst/.* => (dmb ishld|dbar 20)$",
        why: "an acquiring barrier is enough after a SeqCst load",
    },
    Explanation {
        count: 5,
        survivors: r"^\w+ (loongarch|sparc)\S* atomics/store/.*/SeqCst/.*(dbar|membar)",
        why: "a SeqCst store needs only release before it, and store-to-load order after it",
    },
    Explanation {
        count: 2,
        survivors: r"^\w+ loongarch\S* atomics/compare_exchange\w*/.*-Relaxed/",
        why: "no published rule asks for `dbar 0x700` on a Relaxed path of failure",
    },
    Explanation {
        count: 1,
        survivors: r"^\w+ \S+ atomics/compare_exchange\w*/.*/(Relaxed-\w+|\w+-Relaxed)/",
        why: "LLVM gives both outcomes the stronger ordering, and the Relaxed one loses it",
    },
    Explanation {
        count: 1,
        survivors: r"^\w+ \S+ atomics/fetch_update/.*(dmb|mcr|sync|membar|dbar|fence)",
        why: "the barrier after the first load, or after a failed attempt, also precedes the write",
    },
    Explanation {
        count: 0,
        survivors: r"^\w+ avr\S* atomics/(load|store)/u16/",
        why: "the order of the two bytes does not matter while interrupts are masked",
    },
];
