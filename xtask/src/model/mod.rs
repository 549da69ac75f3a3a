//! The data that flows between the stages. Nothing here does I/O.

pub mod atomic;
pub mod audit;
mod bug;
mod built;
mod case;
pub mod cause;
pub mod checks;
mod compiler;
pub mod event;
pub mod execution;
pub mod fault;
pub mod inline_asm;
pub mod line_table;
pub mod meaning;
pub mod operation;
pub mod ordering;
mod outcome;
mod rule;
mod run;
pub mod sites;
mod target;

pub use bug::{BugNote, Harm, Standing, Untraced};
pub use built::{Built, Package};
pub use case::{Case, Check, Emit, Expectation, Extern, FrontEnd, Library, Setup, Source};
pub use compiler::CompilerInfo;
pub use fault::{Fault, Note};
pub use outcome::{
    Detail, Evidence, Finding, Location, Origin, Outcome, Reproducer, Skip, SkipKind, Status,
    without_ordinal,
};
pub use rule::{Basis, Rule, RuleName};
pub use run::{Exit, Judge, Partition, Problem, Run, Scope, Summary, Unjudged};
pub use target::{Endian, FramePointers, Profile, Target};
