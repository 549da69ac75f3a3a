//! Drives the stages for one compiler.

use crate::model::{Detail, Run, Scope};
use crate::toolchain::Toolchain;
use std::path::PathBuf;

#[derive(Debug, Clone)]
pub struct Selection {
    pub scope: Scope,
    pub subject: Subject,
}

#[derive(Debug, Clone)]
pub enum Subject {
    BuiltIn,
    Suite(PathBuf),
}

pub fn run(_toolchain: &Toolchain, _selection: &Selection, _detail: Detail) -> anyhow::Result<Run> {
    anyhow::bail!("not written yet")
}
