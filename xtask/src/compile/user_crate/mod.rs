//! Builds a user's cargo package with the compiler under test, up to the link.
//!
//! Cargo does the building, so features, profiles and build scripts are exactly its own. Nothing is
//! written outside the cache.

mod cargo;
mod configuration;
mod environment;
mod folder;
mod inputs;
mod libraries;
mod lockfile;
mod messages;
mod request;
mod shim;
// `shim` has it compiled as a program; only its constants and a few helpers are used here.
#[allow(dead_code)]
#[clippy::msrv = "1.60"]
mod shim_program;
mod sources;
mod standard_library;
mod unit;
mod verbosity;
mod view;
mod workspace;

use super::Refusal;
use crate::model::{Built, Target};
use crate::toolchain::digest::Digest;
use crate::toolchain::{Toolchain, files};
use anyhow::{Context, Result, bail, ensure};
use cargo::{Job, Output, Purpose};
use configuration::Configuration;
pub use configuration::default_targets;
use itertools::Itertools;
pub use libraries::build_libraries;
pub(super) use messages::errors_and_prose;
pub use request::{Crates, Request, Role};
use standard_library::StandardLibrary;
use std::path::{Path, PathBuf};
pub use unit::Unit;
pub use view::{CompileError, Listings, Module, View, Viewer};
pub use workspace::Workspace;

pub struct Build<'a> {
    /// The crates for the target, or why the compiler would not build them.
    pub units: Result<Vec<Unit>, Refusal>,
    job: Job<'a>,
    configuration: Configuration,
    /// Holds the units' files.
    output: Output,
}

impl<'a> Build<'a> {
    /// Builds what `request` selects, and its dependencies. A failure that is not the compiler's
    /// doing is an error.
    pub fn new(
        toolchain: &'a Toolchain,
        workspace: &'a Workspace,
        request: &'a Request,
        target: &'a Target,
    ) -> Result<Self> {
        environment::mention_variables();
        let choose = |needs_std| StandardLibrary::choose(toolchain, workspace, target, needs_std);
        let (library, purpose) = (choose(workspace.links_std(request))?, Purpose::Listings);
        let mut job = Job { toolchain, workspace, request, target, library, purpose };
        let configuration = Configuration::of(&job).with_context(|| job.cannot_build())?;
        let suited = |library: StandardLibrary| {
            if configuration.runs_lto { library.for_lto(toolchain, target) } else { library }
        };
        // A build that fails leaves nothing to reuse, so one that lacked `std` is not tried again.
        let lesson = toolchain.key(("lacked std", request, &target.profile, workspace.digests()));
        let has_lacked_std = toolchain.recall::<bool>(lesson).is_some();
        job.library =
            suited(has_lacked_std.then(|| choose(true).ok()).flatten().unwrap_or(library));
        let mut output = job.run()?;
        if output.lacks_std {
            let library = suited(choose(true).context("the crate needs `std`")?);
            if library != job.library {
                // With `std` installed, the second job has the same folder.
                drop(output);
                job.library = library;
                output = job.run().context("the crate needs `std`")?;
                if output.refusal.is_none() && library == StandardLibrary::FromSource {
                    toolchain.remember(lesson, &true)?;
                }
            }
        }
        // A target with an operating system should have had one, so the compiler is not to blame.
        let lacks_std = output.lacks_std && !target.has_cfg("target_os", "none");
        if let Some(refusal) = output.refusal.as_ref().filter(|_| lacks_std) {
            bail!("{}\n{}", job.cannot_build(), refusal.details);
        }
        let units = match output.refusal.take() {
            Some(refusal) => Err(refusal),
            None => Ok(units(&output, target)?),
        };
        Ok(Self { units, job, configuration, output })
    }

    pub fn cannot_build(&self) -> String {
        self.job.cannot_build()
    }

    pub fn inputs(&self) -> Result<Built> {
        let mut built = inputs::record(&self.job, &self.configuration, &self.output)
            .context("cannot tell what was built")?;
        for unit in self.units.iter().flatten() {
            built
                .cfgs
                .entry(unit.package.clone())
                .or_default()
                .extend(unit.cfgs().map(str::to_owned));
            built.selected.extend(unit.is_selected.then(|| unit.package.clone()));
        }
        Ok(built)
    }

    /// Changes whenever cargo compiles a crate for the target again.
    pub fn stamp(&self) -> Result<Digest> {
        let written =
            |record: &PathBuf| record.join(shim_program::record::FACTS).metadata()?.modified();
        let records = self.output.records.iter().sorted();
        let stamps: Vec<_> =
            records.map(|record| written(record).map(|at| (record, at))).try_collect()?;
        Ok(Digest::of(stamps))
    }

    pub fn viewer<'b>(&'b self, unit: &'b Unit) -> Viewer<'b> {
        Viewer { toolchain: self.job.toolchain, shim: &self.output.site.shim, unit }
    }

    /// Whether a build script wrote the file.
    pub fn is_generated(&self, path: &Path) -> bool {
        path.starts_with(self.output.folder.target())
    }

    /// The user's own file, for a path that the compiler gave.
    pub fn original(&self, path: &Path) -> PathBuf {
        self.output.site.mirror.original(path)
    }
}

/// Fetches the rust-src or rust-std that the build will need, as far as that can be told before it.
pub fn fetch_libraries(
    toolchain: &Toolchain,
    workspace: &Workspace,
    request: &Request,
    target: &Target,
) -> Result<()> {
    StandardLibrary::choose(toolchain, workspace, target, workspace.links_std(request)).map(drop)
}

fn units(output: &Output, target: &Target) -> Result<Vec<Unit>> {
    let units = Unit::read_all(&output.records, &output.artifacts)?;
    for unit in &units {
        let own = unit.call.target().unwrap_or_default();
        let is_as_asked = own == shim::name_for_cargo(&target.profile);
        ensure!(is_as_asked, "cargo built {} for {own}, not for {}", unit.label, target.triple());
    }
    // A crate that slipped past the shim would otherwise pass unread.
    let built = output.artifacts.iter().filter(|artifact| {
        artifact.filenames.iter().any(|file| file.starts_with(&output.for_target))
    });
    for artifact in built {
        let name = artifact.target.name.replace('-', "_");
        ensure!(
            units.iter().any(|unit| unit.name == name),
            "cargo built {name} but left no listing"
        );
    }
    Ok(units)
}

fn read_toml(path: &Path) -> Result<toml::Table> {
    files::read_text(path)?.parse().with_context(|| format!("cannot read {}", path.display()))
}
