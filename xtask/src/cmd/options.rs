//! The options that several commands share.

use crate::compile::user_crate::Request;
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
    /// Leave out the checks whose id contains FILTER
    #[arg(long = "skip", value_name = "FILTER")]
    skips: Vec<String>,
    /// Do only the Kth of N shares of the work
    #[arg(long, value_name = "K/N")]
    partition: Option<Partition>,
    #[command(flatten)]
    package: Package,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Your own crate")]
struct Package {
    /// Judge this cargo package and its dependencies instead of the built-in cases
    #[arg(long, value_name = "FILE", conflicts_with_all = ["suite", "all_targets"])]
    manifest_path: Option<PathBuf>,
    /// A package of the workspace, or one that it depends on
    #[arg(short, long = "package", value_name = "NAME", requires = "manifest_path")]
    packages: Vec<String>,
    /// Features to activate, separated by commas or spaces
    #[arg(short = 'F', long, requires = "manifest_path")]
    features: Vec<String>,
    /// Do not activate the `default` feature
    #[arg(long, requires = "manifest_path")]
    no_default_features: bool,
    /// Activate every feature
    #[arg(long, requires = "manifest_path")]
    all_features: bool,
    /// The cargo profile [default: release]
    #[arg(long, value_name = "NAME", requires = "manifest_path")]
    profile: Option<String>,
}

impl Package {
    fn request(&self) -> Option<Request> {
        Some(Request {
            manifest: self.manifest_path.clone()?,
            packages: self.packages.clone(),
            features: self.features.clone(),
            no_default_features: self.no_default_features,
            all_features: self.all_features,
            profile: self.profile.clone(),
            ..Request::default()
        })
    }
}

impl Selecting {
    pub fn selection(&self, filters: &[String]) -> Selection {
        let scope = Scope {
            filters: filters.to_vec(),
            skips: self.skips.clone(),
            targets: self.targets.clone(),
            all_targets: self.all_targets,
            partition: self.partition,
        };
        let own = self.package.request().map(Subject::Crate);
        let subject = own.or_else(|| self.suite.clone().map(Subject::Suite));
        Selection { scope, subject: subject.unwrap_or(Subject::BuiltIn) }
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
