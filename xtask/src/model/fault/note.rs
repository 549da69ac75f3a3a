//! What illustrates a fault without being part of its identity.

use crate::model::checks::Output;
use crate::model::execution::Counterexample;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Note {
    /// The machine instruction at fault, with single spaces.
    Instruction(String),
    IrInstruction(String),
    Callee(String),
    /// The remedies of an `Unordered` fault, as the architecture's table spells them.
    Remedies(String),
    Counterexample(Arc<Counterexample>),
    BlockCall(Arc<super::BlockCall>),
    IrCall(Arc<super::IrCall>),
    SiteRun(Arc<super::SiteRun>),
    SharedRegister(String),
    MemoryAttribute {
        expected: String,
        found: String,
    },
    /// What a program printed, and how it ended.
    Output(String),

    // Check lines.
    Quote {
        landmark: Landmark,
        output: Output,
        line: usize,
        text: String,
    },
    Variable {
        name: String,
        value: String,
    },
    Number(i128),
    Pattern(PatternError),
    /// A function that is missing may never have been instantiated.
    MayBeUninstantiated,

    // Probes.
    Inputs(String),
    /// The probe completes when it has the process to itself.
    PassesAlone,
    Mismatch {
        quantity: Quantity,
        expected: String,
        actual: String,
    },
    Frequency {
        wrong: usize,
        inputs: usize,
    },
}

/// Why a line of output is quoted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Landmark {
    LastMatch,
    PreviousMatch,
    ThisMatch,
    ForbiddenMatch,
    SearchStart,
    PartOfToken,
    EarlierMatch,
}

/// Why a pattern cannot be searched for.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PatternError {
    /// By the name of the variable.
    Unset(String),
    NumberTooLarge,
    Overflow,
    MixedFormats,
    Negative,
    TooCostly,
}

/// What a probe reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Quantity {
    Outcome,
    Stored,
    Neighbours,
    Returned,
    /// By its index in the output of an `asm!` probe.
    Word(usize),
}
