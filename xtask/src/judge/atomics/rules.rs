//! The rules for atomics that hold on every architecture. Each architecture adds its own.

use crate::model::execution::{ExecutionFault, Flaw, Halt, Mistake};
use crate::model::{Basis, Rule};

const LANGUAGE_REFERENCE: &str =
    "The documentation of `core::sync::atomic`, which takes over the C++20 memory model";

pub static GENERAL: &[&Rule] = &[
    &IR_INSTRUCTION,
    &IR_ORDERING,
    &IR_VALUES,
    &OPERATION,
    &RESULT,
    &PROGRESS,
    &CONVENTION,
    &WIDTH,
    &STAYS_RMW,
    &RETRY,
    &PAIRING,
    &READ_ONLY_LOAD,
    &COMPILER_FENCE,
    &LOCK_FREE,
    &EXTENSION,
    &CONSTRAINTS,
    &CLASSIFIED,
];

pub static IR_INSTRUCTION: Rule = Rule {
    name: "atomic-ir-instruction",
    meaning: "The IR has the operation's atomic instruction and no other, with its width, alignment and `weak`",
    basis: Basis::Derived,
    source: LANGUAGE_REFERENCE,
};

pub static IR_ORDERING: Rule = Rule {
    name: "atomic-ir-ordering",
    meaning: "The IR has the orderings that were asked for, and only a compiler fence is `singlethread`",
    basis: Basis::Derived,
    source: "LLVM Atomic Instructions and Concurrency Guide, \"Atomic orderings\"",
};

pub static IR_VALUES: Rule = Rule {
    name: "atomic-ir-values",
    meaning: "Evaluated, the IR accesses the atomic's address with the right operands, and returns what it found and whether it succeeded",
    basis: Basis::Derived,
    source: LANGUAGE_REFERENCE,
};

pub static OPERATION: Rule = Rule {
    name: "atomic-operation",
    meaning: "The function is one indivisible step of the operation on a value that memory held, and touches nothing else",
    basis: Basis::Derived,
    source: LANGUAGE_REFERENCE,
};

pub static RESULT: Rule = Rule {
    name: "atomic-result",
    meaning: "The result is the value that the step acted on, and is `Ok` just if a compare-exchange stored",
    basis: Basis::Specified,
    source: LANGUAGE_REFERENCE,
};

pub static PROGRESS: Rule = Rule {
    name: "atomic-progress",
    meaning: "The function returns once other threads leave it alone",
    basis: Basis::Derived,
    source: "`core::sync::atomic`, \"Portability\": every atomic type is lock-free",
};

pub static CONVENTION: Rule = Rule {
    name: "calling-convention",
    meaning: "The stack pointer, the caller's frame, the chain of frames and the preserved registers are intact, and nothing is kept below the stack",
    basis: Basis::Derived,
    source: "The target's C calling convention, which LLVM also uses for Rust functions",
};

pub static CONSTRAINTS: Rule = Rule {
    name: "instruction-constraints",
    meaning: "Every instruction has operands that its manual allows",
    basis: Basis::SecondHand,
    source: "The architecture's manual, as each lifter cites it",
};

pub static WIDTH: Rule = Rule {
    name: "atomic-width",
    meaning: "The access is one indivisible access of the value's width, or a masked one of the word around it",
    basis: Basis::Derived,
    source: "LLVM Atomic Instructions and Concurrency Guide, \"Atomics and Codegen\"",
};

pub static STAYS_RMW: Rule = Rule {
    name: "atomic-stays-rmw",
    meaning: "A read-modify-write reads and writes indivisibly on every path, even if it changes nothing",
    basis: Basis::Derived,
    source: "C++20 [atomics.order]: it reads the last value before its own write, which others may synchronise with",
};

pub static RETRY: Rule = Rule {
    name: "atomic-retry",
    meaning: "A store that fails is tried again unless the operation is weak, and one that succeeds is not",
    basis: Basis::Derived,
    source: LANGUAGE_REFERENCE,
};

pub static PAIRING: Rule = Rule {
    name: "llsc-pairing",
    meaning: "A store-conditional follows a load-linked of the same address and size",
    basis: Basis::SecondHand,
    source: "RISC-V Unprivileged ISA, \"Eventual Success of Store-Conditional Instructions\"; the Arm manual agrees",
};

pub static READ_ONLY_LOAD: Rule = Rule {
    name: "atomic-read-only-load",
    meaning: "A Relaxed load no wider than a pointer does not write, so it works on read-only memory",
    basis: Basis::Specified,
    source: "The documentation of `core::sync::atomic`, \"Atomic accesses to read-only memory\"",
};

pub static COMPILER_FENCE: Rule = Rule {
    name: "compiler-fence-is-free",
    meaning: "`compiler_fence` emits no machine code",
    basis: Basis::Specified,
    source: "The documentation of `core::sync::atomic::compiler_fence`",
};

pub static LOCK_FREE: Rule = Rule {
    name: "atomic-lock-free",
    meaning: "No `__atomic_*` function, which may take a lock, is called for a width that the target claims",
    basis: Basis::Specified,
    source: "`core::sync::atomic`, \"Portability\"; LLVM Atomic Instructions and Concurrency Guide, \"Libcalls: __atomic_*\"",
};

pub static EXTENSION: Rule = Rule {
    name: "atomic-extension",
    meaning: "Every instruction exists on the target's processor",
    basis: Basis::Derived,
    source: "The target's features, as the compiler reports them",
};

pub static CLASSIFIED: Rule = Rule {
    name: "atomic-classified",
    meaning: "The model has exact semantics for every instruction and call, and every branch has run both ways",
    basis: Basis::Derived,
    source: "What the model cannot run has not been checked",
};

pub(super) fn broken_by(fault: &ExecutionFault) -> &'static Rule {
    use {ExecutionFault::*, Halt::*, Mistake::*};
    match fault {
        Wrong(mistake) | WrongWithDirtyBits(mistake) => match mistake {
            StoredValue | Selection | SeveralSteps | Neighbours => &OPERATION,
            ReturnedValue | Outcome => &RESULT,
        },
        SwappedHalves | Halted(StrayAccess | MisalignedAtomic | WildJump | Trap) => &OPERATION,
        Halted(NoProgress) => &PROGRESS,
        Halted(Instruction(Flaw::MissingExtension(_))) => &EXTENSION,
        Halted(Instruction(Flaw::Breaks(_))) => &CONSTRAINTS,
        Halted(Instruction(Flaw::Unknown | Flaw::Inexact) | UnknownCallee)
        | UntriedBranch
        | UnknownSignature => &CLASSIFIED,
        Halted(
            BelowStack
            | WritesCallersFrame
            | MisalignedCall
            | UnbalancedOperands
            | StackPointerChanged
            | PreservedRegisterChanged
            | ResultNotExtended
            | ResultAddressLost
            | BrokenFrameChain,
        ) => &CONVENTION,
    }
}
