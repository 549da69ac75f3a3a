//! Drafts check lines from what a run saw.

use crate::model::Run;
use std::path::{Path, PathBuf};

/// Rewrites the case files under `folder` from the evidence in `run`. Returns the files that changed.
pub fn apply(_folder: &Path, _run: &Run) -> anyhow::Result<Vec<PathBuf>> {
    anyhow::bail!("not written yet")
}
