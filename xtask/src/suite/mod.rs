//! Case files to cases.

use crate::model::{Case, CompilerInfo, Problem, Profile, Run, Target};
use std::path::Path;

pub mod bless {
    /// Rewrites the case files under `folder` from the evidence in `run`. Returns the files that changed.
    pub fn apply(
        _folder: &super::Path,
        _run: &super::Run,
    ) -> anyhow::Result<Vec<std::path::PathBuf>> {
        anyhow::bail!("not written yet")
    }
}

#[derive(Default)]
pub struct Suite {
    /// The malformed files.
    pub problems: Vec<Problem>,
}

impl Suite {
    /// The files under `codegen/`, as embedded.
    pub fn built_in() -> Self {
        Self::default()
    }

    /// Reads a folder or a single file.
    pub fn read(_path: &Path) -> anyhow::Result<Self> {
        anyhow::bail!("not written yet")
    }

    /// The profiles that the files ask for, the host's among them if a file names no target.
    pub fn profiles(&self, _compiler: &CompilerInfo) -> Vec<Profile> {
        Vec::new()
    }

    /// The cases for `target`, with only the checks whose names `selected` accepts.
    pub fn cases(
        &self,
        _target: &Target,
        _compiler: &CompilerInfo,
        _selected: &dyn Fn(&str) -> bool,
    ) -> Vec<Case> {
        Vec::new()
    }
}
