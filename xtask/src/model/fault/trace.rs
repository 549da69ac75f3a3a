//! The marks that known bugs leave in a user's function, where no other rule would see them.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trace {
    /// A block uses the stack before the function's prologue, or after its epilogue.
    BlockOutsideFrame,
    /// A block overwrites a register that it declares, and the function relies on the old value.
    /// The register is named as in the entry.
    LiveAcrossBlock(String),
    /// A local's address is published after a block, and nothing has written the local.
    UnwrittenLocalPublished,
}
