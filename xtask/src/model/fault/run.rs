//! How the assembly of a user's function departs from its IR when both are run on the same values.

use super::{Mover, SiteKind};
use crate::model::execution::Number;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Departure {
    /// It goes on without this site or call.
    Skips(Mover),
    /// It does not return where the IR does.
    GoesOn,
    /// A site stores another value.
    Value,
    /// A site changes the bytes beside it.
    Neighbours,
    /// It writes outside its frame where the IR does not.
    Writes,
    /// An ordinary store that a site orders is not in memory by then.
    Payload,
    /// No register holds an input of a block.
    Operand,
    Result,
}

/// The values that show a departure.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SiteRun {
    /// `None` for one that was not chosen.
    pub arguments: Vec<Option<Number>>,
    /// Each site that has read so far, with its address and the value that it found.
    pub found: Vec<(SiteKind, Number, Number)>,
    /// The IR's value, and then the assembly's.
    pub values: Option<[Number; 2]>,
}
