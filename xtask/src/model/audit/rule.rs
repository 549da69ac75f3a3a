//! The rules of `audit`, each with its place in the Rust Reference.

use super::{
    Block, Breach, Choice, Direction, Finding, Holder, Invariant, Leftover, Outcome, StackFault,
    Writer,
};
use crate::model::inline_asm::Options;

/// Users name these in `--allow`, so their names are stable.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::EnumIter,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    UndeclaredClobber,
    ChangedInput,
    UnwrittenOutput,
    EarlyLateout,
    AliasedOperand,
    UndefinedUpperBits,
    UnsetRegister,
    ChangedFlags,
    DirectionFlag,
    #[strum(serialize = "x87-stack")]
    X87Stack,
    FloatEnvironment,
    AccessUnderNomem,
    WriteUnderReadonly,
    StackUnderNostack,
    UnrestoredStackPointer,
    MisusedStack,
    CallClobbers,
    SyscallClobbers,
    NoreturnFallsThrough,
    UnfinishedSequence,
    UnrestoredDirective,
    UnorderedSideEffect,
    ImpureBlock,
    ReservedRegister,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, serde::Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    /// Only the author's intent decides whether it is wrong.
    Warning,
}

impl Rule {
    pub fn level(self) -> Level {
        match self {
            Self::UnorderedSideEffect | Self::ImpureBlock | Self::ReservedRegister => {
                Level::Warning
            }
            _ => Level::Error,
        }
    }

    /// What a block must do.
    pub fn meaning(self) -> &'static str {
        self.describe().0
    }

    /// The name of the Reference's rule.
    pub fn section(self) -> &'static str {
        self.describe().1
    }

    pub fn link(self) -> String {
        format!("https://doc.rust-lang.org/reference/inline-assembly.html#r-{}", self.section())
    }

    fn describe(self) -> (&'static str, &'static str) {
        const KEPT: &str = "asm.rules.reg-not-output";
        const UNSET: &str = "asm.rules.reg-not-input";
        const MEMORY: &str = "asm.rules.mem-same-as-ffi";
        match self {
            Self::UndeclaredClobber => ("A register that is changed is declared or restored", KEPT),
            Self::ChangedInput => ("An `in` operand keeps its value", KEPT),
            Self::UnwrittenOutput => ("An output is written on every path", UNSET),
            Self::EarlyLateout => (
                "A `lateout` is written only after the last use of each input that may share its register",
                "asm.operand-type.supported-operands.lateout",
            ),
            Self::AliasedOperand => (
                "An operand works in every register of its class, also in one that the block saves and restores",
                "asm.register-names.fp-bp-reserved",
            ),
            Self::UndefinedUpperBits => (
                "Nothing depends on the bits above a narrow input",
                "asm.register-operands.smaller-value",
            ),
            Self::UnsetRegister => {
                ("Nothing depends on a register that is neither an input nor written", UNSET)
            }
            Self::ChangedFlags => (
                "Under `preserves_flags`, the flags end as they were",
                "asm.rules.preserved-registers",
            ),
            Self::DirectionFlag => ("The direction flag ends clear", "asm.rules.x86-df"),
            Self::X87Stack => (
                "The x87 stack neither overflows nor underflows, and ends as deep as it was",
                "asm.rules.x86-x87",
            ),
            Self::FloatEnvironment => (
                "The rounding mode and the other settings of floating-point arithmetic end as they were",
                KEPT,
            ),
            Self::AccessUnderNomem => {
                ("Under `nomem`, only the block's own stack is accessed", MEMORY)
            }
            Self::WriteUnderReadonly => {
                ("Under `readonly`, only the block's own stack is written", MEMORY)
            }
            Self::StackUnderNostack => (
                "Under `nostack`, nothing is pushed or called",
                "asm.options.supported-options.nostack",
            ),
            Self::UnrestoredStackPointer => {
                ("The stack pointer ends as it was", "asm.rules.stack-below-sp")
            }
            Self::MisusedStack => (
                "Data on the stack lies below the function's frame, and out of reach of callees and signal handlers",
                "asm.rules.stack-below-sp",
            ),
            Self::CallClobbers => {
                ("What a callee may overwrite is declared or restored", "asm.abi-clobbers.intro")
            }
            Self::SyscallClobbers => {
                ("What the kernel may overwrite is declared or restored", KEPT)
            }
            Self::NoreturnFallsThrough => {
                ("Under `noreturn`, no path reaches the end", "asm.rules.noreturn")
            }
            Self::UnfinishedSequence => (
                "No prefix, predicate or delay slot reaches past the end",
                "asm.rules.x86-prefix-restriction",
            ),
            Self::UnrestoredDirective => (
                "The section, the macros and the mode of the assembler end as they were",
                "asm.directives.stateful",
            ),
            Self::UnorderedSideEffect => (
                "A barrier, an interrupt mask or a trap has neither `nomem` nor `readonly`, and a call has no `nomem`",
                "asm.options.supported-options.nomem",
            ),
            Self::ImpureBlock => (
                "Under `pure`, equal inputs give equal outputs, and nothing else happens",
                "asm.rules.pure",
            ),
            Self::ReservedRegister => (
                "The registers that the compiler or the platform keeps are left alone",
                "asm.register-names.not-for-io",
            ),
        }
    }
}

impl Finding {
    pub fn level(&self, block: &Block) -> Level {
        let shares_by_chance = |output: usize| {
            let operand = block.registers().find(|(index, _)| *index == output);
            operand.is_some_and(|(_, own)| {
                own.direction == Direction::In
                    || (own.direction.is_input() && matches!(own.choice, Choice::Explicit(_)))
            })
        };
        match self.breach {
            // An input shares only with one that is known to be equal, and an `inlateout` in a named register
            // is mostly the number of a call. Only the callers can say whether that happens.
            Breach::EarlyLateout { output, .. } if shares_by_chance(output) => Level::Warning,
            // It depends on the callee whether that matters.
            Breach::Stack(StackFault::MisalignedCall)
            | Breach::FurtherResult { .. }
            | Breach::LeftToCallee { .. } => Level::Warning,
            // The block keeps the Reference's rules, and the fault is the compiler's.
            Breach::SharedOutputs { .. } => Level::Warning,
            // The function may be in `.text`, and the others matter only to some code after the block.
            Breach::Directive(Leftover::TextSection | Leftover::Definition | Leftover::Mode) => {
                Level::Warning
            }
            // The new value may be the default one.
            Breach::FloatControl { is_certain: false, .. } => Level::Warning,
            _ => self.rule(block.options).level(),
        }
    }

    /// `options` are those of its block.
    pub fn rule(&self, options: Options) -> Rule {
        match &self.breach {
            Breach::Changed { writer: Writer::Callee, .. } => Rule::CallClobbers,
            Breach::Changed { writer: Writer::Kernel, .. } => Rule::SyscallClobbers,
            Breach::Changed { holders, .. } if matches!(holders[..], [Holder::Operand(_), ..]) => {
                Rule::ChangedInput
            }
            Breach::Changed { .. } => Rule::UndeclaredClobber,
            Breach::Unwritten { .. } => Rule::UnwrittenOutput,
            Breach::EarlyLateout { .. } | Breach::SharedOutputs { .. } => Rule::EarlyLateout,
            Breach::Aliased { .. } | Breach::Misplaced { .. } => Rule::AliasedOperand,
            Breach::UpperBits { .. } => Rule::UndefinedUpperBits,
            Breach::LeftToCallee { decides: Outcome::Output(_), .. } => Rule::UnwrittenOutput,
            Breach::Unset { .. }
            | Breach::Overwritten { .. }
            | Breach::FurtherResult { .. }
            | Breach::LeftToCallee { .. } => Rule::UnsetRegister,
            Breach::FloatControl { .. } => Rule::FloatEnvironment,
            Breach::Stack(_) => Rule::MisusedStack,
            Breach::Flags { .. } => Rule::ChangedFlags,
            Breach::Left(Invariant::DirectionFlag) => Rule::DirectionFlag,
            Breach::Left(Invariant::FloatStack) | Breach::FloatStackBounds => Rule::X87Stack,
            Breach::Stores if options.contains(Options::READONLY) => Rule::WriteUnderReadonly,
            Breach::Loads | Breach::Stores => Rule::AccessUnderNomem,
            Breach::UsesStack => Rule::StackUnderNostack,
            Breach::StackPointer => Rule::UnrestoredStackPointer,
            Breach::FallsThrough => Rule::NoreturnFallsThrough,
            Breach::Unfinished => Rule::UnfinishedSequence,
            Breach::Directive(_) => Rule::UnrestoredDirective,
            Breach::Unordered(_) => Rule::UnorderedSideEffect,
            Breach::Impure(_) => Rule::ImpureBlock,
            Breach::SetsReserved { .. } | Breach::SetsStatus | Breach::ReadsLink { .. } => {
                Rule::ReservedRegister
            }
        }
    }
}
