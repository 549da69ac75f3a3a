//! What can be wrong with a compiler's output, as data. `report::faults` puts it into words.
//!
//! A fault holds just what tells it from other faults: no allocated register, label or path. Two
//! compilers have the same fault if the values are equal, and known-bug entries list such values.
//!
//! Saved runs and fingerprints hold the serde names of variants and fields. A variant may be added
//! anywhere, but none may be renamed or removed.

mod assembly;
mod block;
mod ir;
mod note;
mod probe;
mod refusal;
mod run;
mod text;
mod trace;

pub use assembly::{
    AssemblyFault, Barrier, Intruder, Mark, Mover, Remedy, Side, SiteKind, Subject,
};
pub use block::{BlockCall, BlockFault, Deed, Liberty, Misstep};
pub use ir::{ExchangePath, IrCall, IrFault};
pub use note::{Landmark, Note, PatternError, Quantity};
pub use probe::{ProbeFault, StopKind};
pub use refusal::{COMPILES, Complaint, RefusalKind};
pub use run::{Departure, SiteRead, SiteRun};
pub use text::{DiagnosticFault, Miss, TextFault};
pub use trace::Trace;

use super::atomic::Width;
use super::execution::ExecutionFault;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// The compiler gave no code for a valid program.
    Refused {
        kind: RefusalKind,
        complaint: Option<Complaint>,
    },
    Text(TextFault),
    Ir(IrFault),
    Assembly(AssemblyFault),
    /// In the text of an `asm!` block, which is the user's own and not the compiler's.
    HandWritten(AssemblyFault),
    Execution(ExecutionFault),
    Block(BlockFault),
    Diagnostics(DiagnosticFault),
    Probe(ProbeFault),
    /// A crate has an `atomicrmw` that the known bug `bug` gets wrong at run time.
    Exposure {
        operation: String,
        width: Width,
        bug: Arc<str>,
    },
    Traced(Trace),
    /// A finding of a version 1 saved run whose sentence stands for no other variant.
    Unrecognised {
        rule: String,
        headline: String,
    },
}

impl Fault {
    /// Whether there is no code, so that no other rule could be applied.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused { .. })
    }
}

impl From<TextFault> for Fault {
    fn from(fault: TextFault) -> Self {
        Self::Text(fault)
    }
}

impl From<IrFault> for Fault {
    fn from(fault: IrFault) -> Self {
        Self::Ir(fault)
    }
}

impl From<AssemblyFault> for Fault {
    fn from(fault: AssemblyFault) -> Self {
        Self::Assembly(fault)
    }
}

impl From<ExecutionFault> for Fault {
    fn from(fault: ExecutionFault) -> Self {
        Self::Execution(fault)
    }
}

impl From<BlockFault> for Fault {
    fn from(fault: BlockFault) -> Self {
        Self::Block(fault)
    }
}

impl From<DiagnosticFault> for Fault {
    fn from(fault: DiagnosticFault) -> Self {
        Self::Diagnostics(fault)
    }
}

impl From<ProbeFault> for Fault {
    fn from(fault: ProbeFault) -> Self {
        Self::Probe(fault)
    }
}
