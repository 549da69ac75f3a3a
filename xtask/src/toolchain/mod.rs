//! The compiler under test: finding it, completing it and running it.

use crate::model::CompilerInfo;
use std::time::Duration;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Installer {
    Conda,
    Rustup,
    None,
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub reuse_output: bool,
    pub installer: Option<Installer>,
    pub timeout: Duration,
}

impl Settings {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
}

pub struct Toolchain {
    pub info: CompilerInfo,
}

impl Toolchain {
    pub fn locate(_name: Option<&str>, _settings: &Settings) -> anyhow::Result<Self> {
        anyhow::bail!("not written yet")
    }
}
