//! Renders a run or a gate's changes.

use crate::model::Run;
use std::path::Path;

pub mod saved {
    pub fn write(_run: &super::Run, _path: &super::Path) -> anyhow::Result<()> {
        anyhow::bail!("not written yet")
    }
}

#[derive(clap::Args)]
pub struct Reporting {}

impl Reporting {
    /// Whether the reports asked for show the code of checks that passed.
    pub fn needs_evidence(&self) -> bool {
        false
    }

    /// `repeat` is the command line that runs the same compiler on the same subject, before filters and `--target`.
    pub fn run(&self, run: &Run, _strict: bool, _repeat: &[String]) -> anyhow::Result<()> {
        println!("{:?}", run.summary());
        Ok(())
    }
}
