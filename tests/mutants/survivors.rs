//! Why each mutant that passes does so. The counts are exact, so that none can join unnoticed.

#[derive(Debug)]
pub enum Kind {
    /// The code is still right.
    Equivalent,
    /// The code is wrong, or may be, in a way that no rule for listings looks at.
    OutOfReach,
}

pub struct Explanation {
    pub kind: Kind,
    pub count: usize,
    /// Found in `Damage profile claim: old line => new line`.
    pub survivors: &'static str,
    pub why: &'static str,
}

pub const EXPLANATIONS: &[Explanation] = &[
    Explanation {
        kind: Kind::Equivalent,
        count: 12,
        survivors: r"^ChangeOperation .*/zero/O3: .*(ldset|or|lao).* => .*(eor|xor|lax)",
        why: "`or` and `xor` of zero both change nothing",
    },
    Explanation {
        kind: Kind::Equivalent,
        count: 2,
        survivors: r"^ChangeOperation s390x.*: crjlh ",
        why: "signedness does not matter to a test for equality",
    },
    Explanation {
        kind: Kind::Equivalent,
        count: 7,
        survivors: r"^ChangeWidth .*/fetch_(or|nand)/.*: (movzwl|lw) ",
        why: "the load is only the first guess of a compare-and-swap loop",
    },
    Explanation {
        kind: Kind::Equivalent,
        count: 24,
        survivors: r"aarch64-windows .*SeqCst.*: dmb ish =>",
        why: "Windows adds a barrier for MSVC's sake that the Arm ABI does not ask for",
    },
    Explanation {
        kind: Kind::Equivalent,
        count: 1,
        survivors: r"^WeakenAccess aarch64-windows atomics/store/u128/SeqCst.*: ldaxp ",
        why: "that same barrier stands in for the acquire",
    },
    Explanation {
        kind: Kind::Equivalent,
        count: 8,
        survivors: r"^WeakenAccess aarch64.*/(load|compare_exchange)/u128/SeqCst.*: (stlxp w\d+, (x0, x1|x9, x10)|caspal x2, x3, x2, x3)",
        why: "the write only puts the value read back, and a load needs no release",
    },
    Explanation {
        kind: Kind::Equivalent,
        count: 5,
        survivors: r"^WeakenBarrier (aarch64|loongarch).*/load/.*/SeqCst/.* => (dmb ishld|dbar 20)$",
        why: "an acquiring barrier is enough after a SeqCst load",
    },
    Explanation {
        kind: Kind::Equivalent,
        count: 5,
        survivors: r"^WeakenBarrier (loongarch|sparc).*/store/.*/SeqCst/.* => (dbar 18$|membar.*#StoreLoad)",
        why: "a SeqCst store needs only release before it and store-to-load order after it",
    },
    Explanation {
        kind: Kind::Equivalent,
        count: 12,
        survivors: r"^InvertBranch powerpc.*, \.\+4 =>",
        why: "the branch goes to the next instruction either way",
    },
    Explanation {
        kind: Kind::Equivalent,
        count: 4,
        survivors: r"^InsertSpill arm.*/load/u64/",
        why: "a lone `ldrexd` has no store to lose its reservation for",
    },
    Explanation {
        kind: Kind::Equivalent,
        count: 2,
        survivors: r"^DeleteBarrier avr.*/u8/.*: cli ",
        why: "an interrupt cannot split one byte",
    },
    Explanation {
        kind: Kind::OutOfReach,
        count: 9,
        survivors: r"^(ChangeOperation powerpc64.*: xor 3, 4, 6|(Drop|Invert)Branch thumb.*/compare_exchange_weak/)",
        why: "only the returned `Ok` or `Err` is wrong, and results are not followed",
    },
    Explanation {
        kind: Kind::OutOfReach,
        count: 5,
        survivors: r"^(ChangeOperation arm.*/u64/.*: orrs |InvertBranch sparc64.*/compare_exchange/u8/)",
        why: "a comparison in several steps is not evaluated",
    },
    Explanation {
        kind: Kind::OutOfReach,
        count: 2,
        survivors: r"^ChangeOperation wasm32-plain ",
        why: "without threads only the accesses are judged",
    },
    Explanation {
        kind: Kind::OutOfReach,
        count: 2,
        survivors: r"^DeleteBarrier loongarch.*: dbar 1792 ",
        why: "no published rule asks for this barrier between two loads of one address",
    },
];
