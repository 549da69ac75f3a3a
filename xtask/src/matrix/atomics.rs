//! A matrix.

use crate::model::{Case, CompilerInfo, Target};

/// The cases for `target` whose names `selected` accepts.
pub fn cases(
    _target: &Target,
    _compiler: &CompilerInfo,
    _selected: &dyn Fn(&str) -> bool,
) -> Vec<Case> {
    Vec::new()
}
