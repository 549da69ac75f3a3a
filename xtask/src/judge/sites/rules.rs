//! The rules for the sites of a user's function, beside those that every atomic has.

use crate::model::{Basis, Rule};

pub static ALL: &[&Rule] = &[&PRESENT, &ORDERS, &RUNS_ALIKE];

pub static PRESENT: Rule = Rule {
    name: "site-present",
    meaning: "Each atomic, volatile access and `asm!` block of the IR has its instructions on just the paths on which the IR has it",
    basis: Basis::Derived,
    source: "LLVM Language Reference, \"Volatile Memory Accesses\", \"Memory Model for Concurrent Operations\" and \"Inline Assembler Expressions\"",
};

pub static ORDERS: Rule = Rule {
    name: "site-orders-accesses",
    meaning: "No access that an atomic, a fence, a volatile access or an `asm!` block orders has crossed it or is gone",
    basis: Basis::Derived,
    source: "LLVM Language Reference, \"Atomic Memory Ordering Constraints\", \"Volatile Memory Accesses\" and \"Clobber constraints\"",
};

pub static RUNS_ALIKE: Rule = Rule {
    name: "site-values",
    meaning: "Given the same values, the assembly reaches the same sites as the IR, at the same addresses, and stores the same values",
    basis: Basis::Derived,
    source: "LLVM Language Reference, \"Instruction Reference\" and \"Memory Model for Concurrent Operations\"",
};
