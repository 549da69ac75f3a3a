//! Marks the findings that a known compiler bug explains.

use crate::model::{BugNote, CompilerInfo, Outcome, Target};

/// Marks covered findings among the outcomes of one target. Returns the entries that
/// apply to one of these checks on this compiler, whether or not they reproduced.
pub fn mark(_outcomes: &mut [Outcome], _target: &Target, _compiler: &CompilerInfo) -> Vec<BugNote> {
    Vec::new()
}
