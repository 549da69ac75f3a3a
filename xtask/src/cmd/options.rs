//! The options that several commands share.

use super::defaults::{self, Defaults};
use crate::compile::user_crate::{Crates, Request, Role};
use crate::model::{Partition, Scope};
use crate::pipeline::{Selection, Subject};
use crate::toolchain::{Installer, Settings};
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct Selecting {
    /// A triple with all its profiles, one profile, a family such as `riscv`, or `host-tuple`
    #[arg(long = "target", value_name = "T")]
    targets: Vec<String>,
    /// Every target that the compiler lists
    #[arg(long, conflicts_with = "targets")]
    all_targets: bool,
    /// Run the cases under DIR instead of the built-in ones
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,
    /// Run the built-in cases even where Cargo.toml has a table for asmgate
    #[arg(long, conflicts_with = "suite")]
    built_in: bool,
    /// Leave out the checks whose id contains FILTER
    #[arg(long = "skip", value_name = "FILTER")]
    skips: Vec<String>,
    /// Do only the Kth of N shares of the work
    #[arg(long, value_name = "K/N")]
    partition: Option<Partition>,
    #[command(flatten)]
    package: Package,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Your own crate")]
#[group(conflicts_with_all = ["suite", "all_targets", "built_in"])]
struct Package {
    /// Judge this cargo package and its dependencies instead of the built-in cases [default with
    /// any option below: the nearest Cargo.toml]
    #[arg(long, value_name = "FILE")]
    manifest_path: Option<PathBuf>,
    /// A package of the workspace, or one that it depends on
    #[arg(short, long = "package", value_name = "NAME")]
    packages: Vec<String>,
    /// Every package of the workspace
    #[arg(long)]
    workspace: bool,
    /// Leave this package out of --workspace
    #[arg(long, value_name = "NAME", requires = "workspace")]
    exclude: Vec<String>,
    /// The library
    #[arg(long)]
    lib: bool,
    /// This program
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// Every program
    #[arg(long)]
    bins: bool,
    /// This example
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// Every example
    #[arg(long)]
    examples: bool,
    /// This integration test
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// Every test, which is compiled and never run
    #[arg(long)]
    tests: bool,
    /// This benchmark
    #[arg(long, value_name = "NAME")]
    bench: Vec<String>,
    /// Every benchmark
    #[arg(long)]
    benches: bool,
    /// Features to activate, separated by commas or spaces
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Do not activate the `default` feature
    #[arg(long)]
    no_default_features: bool,
    /// Activate every feature
    #[arg(long)]
    all_features: bool,
    /// The cargo profile [default: release]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// The same as --profile release
    #[arg(short, long, conflicts_with = "profile")]
    release: bool,
    /// Fail if Cargo.lock is missing or out of date
    #[arg(long)]
    locked: bool,
}

impl Package {
    fn request(&self, manifest: PathBuf) -> Request {
        let roles = [
            (Role::Bin, self.bins, &self.bin),
            (Role::Example, self.examples, &self.example),
            (Role::Test, self.tests, &self.test),
            (Role::Bench, self.benches, &self.bench),
        ];
        let crates = roles.into_iter().flat_map(|(role, all, names)| {
            let named = names.iter().map(move |name| Crates::Named(role, name.clone()));
            named.chain(all.then_some(Crates::All(role)))
        });
        Request {
            manifest,
            packages: self.packages.clone(),
            is_whole_workspace: self.workspace,
            excluded: self.exclude.clone(),
            crates: crates.chain(self.lib.then_some(Crates::Library)).collect(),
            features: self.features.clone(),
            no_default_features: self.no_default_features,
            all_features: self.all_features,
            profile: self.profile.clone(),
            is_locked: self.locked,
            ..Request::default()
        }
    }
}

impl Selecting {
    /// What the command line selects, completed from the manifest's table, and that table.
    pub fn selection(&self, filters: &[String]) -> Result<(Selection, Defaults)> {
        self.select(filters, false)
    }

    /// The same for a command that takes the nearest package unless it is given cases.
    pub fn crate_selection(&self, filters: &[String]) -> Result<(Selection, Defaults)> {
        self.select(filters, true)
    }

    fn select(&self, filters: &[String], needs_crate: bool) -> Result<(Selection, Defaults)> {
        let (subject, defaults) = self.subject(needs_crate)?;
        let targets = match self.targets.is_empty() {
            true => defaults.targets.as_deref().unwrap_or_default(),
            false => &self.targets,
        };
        // Cargo's name for the host. It is resolved here, since both sides of a gate must agree on it.
        let resolve = |name: &String| {
            if name == "host-tuple" { env!("ASMGATE_HOST") } else { name }.to_owned()
        };
        let scope = Scope {
            filters: filters.to_vec(),
            skips: self.skips.clone(),
            targets: targets.iter().map(resolve).collect(),
            all_targets: self.all_targets,
            partition: self.partition,
        };
        Ok((Selection { scope, subject }, defaults))
    }

    fn subject(&self, needs_crate: bool) -> Result<(Subject, Defaults)> {
        let cases = || {
            let subject = self.suite.clone().map_or(Subject::BuiltIn, Subject::Suite);
            Ok((subject, Defaults::default()))
        };
        if self.built_in || self.all_targets || self.suite.is_some() {
            return cases();
        }
        let manifest = self.package.manifest_path.clone().or_else(defaults::nearest_manifest);
        let defaults = manifest.as_deref().map(Defaults::read).transpose()?.flatten();
        if !needs_crate && defaults.is_none() && self.package == Package::default() {
            return cases();
        }
        let manifest = manifest.context(
            "there is no Cargo.toml in this folder or above it; name one with --manifest-path",
        )?;
        Ok((Subject::Crate(self.package.request(manifest)), defaults.unwrap_or_default()))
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
    /// Keep cargo off the network, and fetch nothing unless --installer is given
    #[arg(long)]
    offline: bool,
    /// How long one compiler call may take
    #[arg(long, value_name = "SECONDS", default_value_t = Settings::DEFAULT_TIMEOUT.as_secs(), value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

impl Compiling {
    pub fn settings(&self) -> Settings {
        Settings {
            reuse_output: !self.no_cache,
            installer: self.installer.or(self.offline.then_some(Installer::None)),
            is_offline: self.offline,
            timeout: Duration::from_secs(self.timeout),
        }
    }
}
