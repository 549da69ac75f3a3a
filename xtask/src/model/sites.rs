//! How many of a function's atomics, fences, volatile accesses and `asm!` blocks were checked.

use super::Location;
use super::fault::SiteKind;
use serde::{Deserialize, Serialize};

/// Saved runs hold it under these field names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SiteTally {
    /// Those that got a verdict, whether or not they hold.
    pub tied: usize,
    pub untied: Vec<Untied>,
    /// Some of those that are tied.
    #[serde(default)]
    pub unrun: Vec<Unrun>,
}

/// A site that could not be held to its instructions, and so has not passed.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Untied {
    pub kind: SiteKind,
    pub doubt: Doubt,
    pub location: Option<Location>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    /// Neither address nor location tells its instruction from that of an ordinary access.
    Ambiguous,
    /// The paths of the assembly around it are not those of the IR, in a way that no site explains.
    ControlFlow,
    /// It has passed other sites, none of which orders it.
    Moved,
    UnknownInstruction,
    /// The block in its place has other instructions than its template.
    Text,
    /// What it stores could not be followed.
    Value,
    /// It is made atomic by masking interrupts.
    Interrupts,
    TooLarge,
    /// There is no assembly, or no model of it.
    NoModel,
}

/// A site that has its instructions, but whose values and conditions the runs have not compared.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unrun {
    pub kind: SiteKind,
    pub gap: Gap,
    pub location: Option<Location>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    /// Not every operand of a block's instructions could be held to its template.
    Operands,
    /// No run has known all that it stores or is given.
    Value,
    /// A branch that decides whether it happens has an arm that no run has taken.
    Branch,
    /// No run has gone through one of its copies in the assembly.
    Copy,
    /// Its function has a call whose callee the assembly does not name.
    Call,
    /// It is a block that may use the stack, which a run has found misaligned there.
    Frame,
    /// The back end has several ways with an access of its kind and width.
    Form,
    Stack,
    NotReached,
    Unwinding,
    /// The model cannot call its function.
    Function,
}

impl SiteTally {
    /// Those of the untied sites come first.
    pub fn locations(&mut self) -> impl Iterator<Item = &mut Option<Location>> {
        let untied = self.untied.iter_mut().map(|own| &mut own.location);
        untied.chain(self.unrun.iter_mut().map(|own| &mut own.location))
    }

    pub fn total(&self) -> usize {
        self.tied + self.untied.len()
    }
}
