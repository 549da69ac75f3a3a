//! What the options and operands of an `asm!` block call for.
//!
//! The Rust Reference promises behaviour, not IR. A derived rule names the IR without which LLVM
//! could break that promise.

use crate::model::{Basis, Rule};

pub static ALL: [&Rule; 11] = [
    &BLOCK,
    &SIDE_EFFECT,
    &MEMORY,
    &STACK,
    &FLAGS,
    &NORETURN,
    &SYNTAX,
    &ABI_CLOBBERS,
    &EARLY_CLOBBER,
    &DISTINCT_REGISTERS,
    &NOTHING_NEEDLESS,
];

pub static BLOCK: Rule = Rule {
    name: "asm-block",
    meaning: "A block that has side effects or a used output reaches the IR and the assembly",
    basis: Basis::Derived,
    source: "Rust Reference, asm.rules.black-box",
};

pub static SIDE_EFFECT: Rule = Rule {
    name: "asm-side-effect",
    meaning: "Without `pure`, the call is `sideeffect` and is not `willreturn`",
    basis: Basis::Derived,
    source: "Rust Reference, asm.options.supported-options.pure",
};

pub static MEMORY: Rule = Rule {
    name: "asm-memory",
    meaning: "`memory(..)` allows every access that the options allow, and without `nomem` the call clobbers `memory`",
    basis: Basis::Derived,
    source: "Rust Reference, asm.rules.mem-same-as-ffi",
};

pub static STACK: Rule = Rule {
    name: "asm-stack",
    meaning: "Without `nostack`, the call is `alignstack`",
    basis: Basis::Derived,
    source: "Rust Reference, asm.rules.stack-below-sp",
};

pub static FLAGS: Rule = Rule {
    name: "asm-flags",
    meaning: "Without `preserves_flags`, the call clobbers the architecture's flags",
    basis: Basis::Derived,
    source: "Rust Reference, asm.rules.preserved-registers; Unstable Book, asm_experimental_arch",
};

pub static NORETURN: Rule = Rule {
    name: "asm-noreturn",
    meaning: "Without `noreturn`, execution goes on after the block",
    basis: Basis::Derived,
    source: "Rust Reference, asm.options.supported-options.noreturn",
};

pub static SYNTAX: Rule = Rule {
    name: "asm-syntax",
    meaning: "The call is `inteldialect` on x86 without `att_syntax`, and nowhere else",
    basis: Basis::Derived,
    source: "Rust Reference, asm.options.supported-options.att_syntax",
};

pub static ABI_CLOBBERS: Rule = Rule {
    name: "asm-abi-clobbers",
    meaning: "`clobber_abi` clobbers every register that a call under that ABI may change",
    basis: Basis::Specified,
    source: "Rust Reference, asm.abi-clobbers (its table omits PowerPC, AVR, BPF and MSP430)",
};

pub static EARLY_CLOBBER: Rule = Rule {
    name: "asm-early-clobber",
    meaning: "The output of `out` and `inout` is early-clobber (`=&`)",
    basis: Basis::Derived,
    source: "Rust Reference, asm.operand-type.supported-operands.lateout",
};

pub static DISTINCT_REGISTERS: Rule = Rule {
    name: "asm-distinct-registers",
    meaning: "Two operands share a register only if one is `in` and the other is `lateout` or has the same input and is not written early",
    basis: Basis::Specified,
    source: "Rust Reference, asm.operand-type.supported-operands",
};

pub static NOTHING_NEEDLESS: Rule = Rule {
    name: "asm-nothing-needless",
    meaning: "Each option removes the keyword, clobber or access that it rules out; no callee-saved register is clobbered, and no output needlessly moved",
    basis: Basis::Observed,
    source: "rustc's output; a breach costs speed, not correctness",
};
