//! What the probes hold a running program to.

use crate::model::{Basis, Rule};

pub static ALL: &[&Rule] = &[
    &COMPLETES,
    &STORED_VALUE,
    &RETURNED_VALUE,
    &NEIGHBOURS,
    &EXCHANGE_OUTCOME,
    &WEAK_PROGRESS,
    &STACK_ALIGNED,
    &STACK_SPACE,
    &FLAGS,
    &CLOBBERS,
    &OPERANDS,
];

const METHODS: &str = "core::sync::atomic, the documentation of each method";

pub static COMPLETES: Rule = Rule {
    name: "run-completes",
    meaning: "The probe returns for every input, and its report arrives whole.",
    basis: Basis::Derived,
    source: "No probe panics, loops for ever or has undefined behaviour",
};

pub static STORED_VALUE: Rule = Rule {
    name: "run-stored-value",
    meaning: "The atomic holds the operation's result; a load or a failed compare-exchange leaves it alone.",
    basis: Basis::Specified,
    source: METHODS,
};

pub static RETURNED_VALUE: Rule = Rule {
    name: "run-returned-value",
    meaning: "The operation returns the value that the atomic held before.",
    basis: Basis::Specified,
    source: METHODS,
};

pub static NEIGHBOURS: Rule = Rule {
    name: "run-neighbours",
    meaning: "The bytes around the atomic keep their values.",
    basis: Basis::Derived,
    source: "core::sync::atomic: an atomic has the size of its value",
};

pub static EXCHANGE_OUTCOME: Rule = Rule {
    name: "run-exchange-outcome",
    meaning: "The result is `Ok` if the new value was to be written, and `Err` if not.",
    basis: Basis::Specified,
    source: "core::sync::atomic, compare_exchange and fetch_update",
};

pub static WEAK_PROGRESS: Rule = Rule {
    name: "run-weak-progress",
    meaning: "With no other thread, a weak compare-exchange of equal values succeeds within 1,000 tries.",
    basis: Basis::Derived,
    source: "core::sync::atomic, compare_exchange_weak: the retry loop shown there must be able to end",
};

pub static STACK_ALIGNED: Rule = Rule {
    name: "run-stack-aligned",
    meaning: "A block without `nostack` starts with the stack aligned for a call.",
    basis: Basis::Specified,
    source: "The Rust Reference, asm.rules.stack-below-sp",
};

pub static STACK_SPACE: Rule = Rule {
    name: "run-stack-space",
    meaning: "A block without `nostack` may use the stack as a called function would, and harms no local.",
    basis: Basis::Specified,
    source: "The Rust Reference, asm.rules.stack-below-sp and asm.rules.stack-above-sp",
};

pub static FLAGS: Rule = Rule {
    name: "run-flags",
    meaning: "No result depends on flags that a block may change.",
    basis: Basis::Specified,
    source: "The Rust Reference, asm.rules.preserved-registers",
};

pub static CLOBBERS: Rule = Rule {
    name: "run-clobbers",
    meaning: "No value is lost when a block overwrites every register that `clobber_abi` gives up.",
    basis: Basis::Specified,
    source: "The Rust Reference, asm.abi-clobbers",
};

pub static OPERANDS: Rule = Rule {
    name: "run-operands",
    meaning: "Operands share a register only where their kinds allow it, and named registers are honoured.",
    basis: Basis::Specified,
    source: "The Rust Reference, asm.operand-type.supported-operands",
};
