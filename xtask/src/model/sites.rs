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

impl SiteTally {
    pub fn total(&self) -> usize {
        self.tied + self.untied.len()
    }
}
