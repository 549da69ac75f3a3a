//! Builds a user's cargo package with the compiler under test, up to the link.
//!
//! Cargo does the building, so features, profiles and build scripts are exactly its own. Nothing is
//! written outside the cache.

mod cargo;
mod environment;
mod folder;
mod libraries;
mod lockfile;
mod request;
mod shim;
// Only its constants are used here; `shim` has the rest compiled as a program.
#[allow(dead_code)]
mod shim_program;
mod unit;

use crate::model::{Library, Target};
use crate::toolchain::Toolchain;
use anyhow::{Result, ensure};
pub use cargo::Workspace;
use cargo::{Job, Purpose};
pub use environment::default_targets;
pub use libraries::build_libraries;
pub use request::Request;
pub use unit::{Module, Unit, Whole};

pub struct Build {
    pub units: Vec<Unit>,
    /// Holds the units' files.
    _folder: folder::Folder,
}

/// Builds what `request` selects, and its dependencies, with their IR and assembly.
pub fn build(
    toolchain: &Toolchain,
    workspace: &Workspace,
    request: &Request,
    target: &Target,
) -> Result<Build> {
    let run = |library| {
        Job { toolchain, workspace, request, target, library, purpose: Purpose::Listings }.run()
    };
    // `std` is a large download, and most targets have none.
    let output = run(Library::Alloc).or_else(|error| {
        let message = format!("{error:#}");
        let may_have_std = !target.has_cfg("target_os", "none");
        if may_have_std && message.contains("can't find crate for `std`") {
            return run(Library::Std).map_err(|error| error.context("the crate needs `std`"));
        }
        Err(error)
    })?;
    let units = Unit::read_all(&output.records)?;
    // A crate that slipped past the shim would otherwise pass unread.
    let built = output.artifacts.iter().filter(|artifact| {
        let is_standard =
            artifact.manifest_path.as_str().replace('\\', "/").contains("/rustlib/src/");
        !is_standard && artifact.filenames.iter().any(|file| file.starts_with(&output.for_target))
    });
    for artifact in built {
        let name = artifact.target.name.replace('-', "_");
        ensure!(
            units.iter().any(|unit| unit.name == name),
            "cargo built {name} but left no listing"
        );
    }
    Ok(Build { units, _folder: output.folder })
}
