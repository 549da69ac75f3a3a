//! Checks that bring their own way of running.

use crate::model::{Detail, Outcome, Target};
use crate::toolchain::Toolchain;
use std::sync::Arc;

/// The names of the checks for `target`. Compiles nothing.
pub fn names(_target: &Target) -> Vec<Arc<str>> {
    Vec::new()
}

/// One outcome for each of `names`.
pub fn run(
    _toolchain: &Toolchain,
    _target: &Arc<Target>,
    _names: &[Arc<str>],
    _detail: Detail,
) -> anyhow::Result<Vec<Outcome>> {
    Ok(Vec::new())
}
