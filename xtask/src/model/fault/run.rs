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
    /// An input of a block is not in the register that the block reads.
    Operand,
    Result,
    /// An output that a block may write at once has the register of an input.
    SharedRegister,
    /// An ordinary store is not in memory at the return.
    Stores,
    /// A register that the caller keeps has another value at the return.
    Preserved,
    /// A callee is given another value.
    Argument,
    /// It reads a volatile place once more.
    Reads,
}

/// The values that show a departure.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SiteRun {
    /// `None` for one that was not chosen.
    pub arguments: Vec<Option<Number>>,
    /// Each read of a site so far.
    pub found: Vec<SiteRead>,
    /// The IR's value, and then the assembly's.
    pub values: Option<[Number; 2]>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SiteRead {
    pub kind: SiteKind,
    pub address: Number,
    pub value: Number,
    /// Whether the attempt to store after it was made to fail.
    pub store_fails: bool,
}
