//! The options that several commands share.

use crate::model::{Partition, Scope};
use crate::pipeline::{Selection, Subject};
use crate::toolchain::{Installer, Settings};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct Selecting {
    /// A triple with all its profiles, one profile, or a family such as `riscv`
    #[arg(long = "target", value_name = "T")]
    targets: Vec<String>,
    /// Every target that the compiler lists
    #[arg(long, conflicts_with = "targets")]
    all_targets: bool,
    /// Run the cases under DIR instead of the built-in ones
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,
    /// Do only the Kth of N shares of the work
    #[arg(long, value_name = "K/N")]
    partition: Option<Partition>,
}

impl Selecting {
    pub fn selection(&self, filters: &[String]) -> Selection {
        let scope = Scope {
            filters: filters.to_vec(),
            targets: self.targets.clone(),
            all_targets: self.all_targets,
            partition: self.partition,
        };
        Selection { scope, subject: self.suite.clone().map_or(Subject::BuiltIn, Subject::Suite) }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Compiling")]
pub struct Compiling {
    /// Compile every case again; built `core`s are kept
    #[arg(long)]
    no_cache: bool,
    /// Where a missing toolchain, rust-src or rust-std comes from [default: conda if micromamba is on PATH, else rustup]
    #[arg(long, value_enum)]
    installer: Option<Installer>,
    /// How long one compiler call may take
    #[arg(long, value_name = "SECONDS", default_value_t = Settings::DEFAULT_TIMEOUT.as_secs(), value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

impl Compiling {
    pub fn settings(&self) -> Settings {
        Settings {
            reuse_output: !self.no_cache,
            installer: self.installer,
            timeout: Duration::from_secs(self.timeout),
        }
    }
}
