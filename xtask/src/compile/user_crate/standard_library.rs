//! The standard library that a user's crate is built against.

use super::messages::Messages;
use super::shim::{self, Shim};
use super::shim_program::{SEPARATOR, mode};
use super::{Workspace, configuration, environment};
use crate::arch;
use crate::model::{Library, Target};
use crate::toolchain::digest::Digest;
use crate::toolchain::{Component, Toolchain, process, progress};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Where cargo looks for rust-src, in place of the sysroot.
const SOURCE_VARIABLE: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";

/// As for a rust-std: real code, with the bitcode and line tables that LTO takes into a program.
const RUSTFLAGS: [&str; 3] =
    ["-Zforce-unstable-if-unmarked", "-Cembed-bitcode=yes", "--cap-lints=allow"];
const CARGO_OPTIONS: [&str; 7] = [
    "--release",
    "--locked",
    "--message-format=json",
    "-Zprofile-rustflags",
    "--config=profile.release.debug=1",
    "--config=profile.release.incremental=false",
    "--config=profile.release.package.panic_abort.rustflags=['-Cpanic=abort']",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StandardLibrary {
    /// What cases get: the installed one, a fetched rust-std, or our own `core` and `alloc`.
    Provided(Library),
    /// Our own `core` and `alloc` with their code, for a profile with LTO.
    ForLto,
    /// `std` and `test`, which we build from rust-src.
    FromSource,
    /// Cargo builds it along with the crate, since its configuration has `build-std`.
    ByCargo,
}

impl StandardLibrary {
    /// Fetches what the library comes from, and builds nothing.
    pub fn choose(
        toolchain: &Toolchain,
        workspace: &Workspace,
        target: &Target,
        needs_std: bool,
    ) -> Result<Self> {
        if configuration::build_std(toolchain, workspace)?.is_some() {
            toolchain.component(&Component::Source)?;
            return Ok(Self::ByCargo);
        }
        let triple = target.triple();
        // `std` is a large download, and most targets have none.
        if !needs_std || target.has_cfg("target_os", "none") {
            toolchain.fetch_origin_of(triple, Library::Alloc)?;
            return Ok(Self::Provided(Library::Alloc));
        }
        // An installer takes seconds to say again that it has no rust-std.
        let was_built = !toolchain.has_origin_of(triple, Library::Std)
            && toolchain.has(&Component::Source)
            && toolchain.has_library(Self::FromSource.digest(toolchain, target)?);
        if was_built {
            return Ok(Self::FromSource);
        }
        match toolchain.fetch_origin_of(triple, Library::Std) {
            Ok(()) => Ok(Self::Provided(Library::Std)),
            Err(_)
                if toolchain.can_build_core()
                    && toolchain.component(&Component::Source).is_ok() =>
            {
                Ok(Self::FromSource)
            }
            Err(error) => Err(error),
        }
    }

    /// Our own `core` is otherwise only metadata.
    pub(super) fn for_lto(self, toolchain: &Toolchain, target: &Target) -> Self {
        let is_own =
            self == Self::Provided(Library::Alloc) && toolchain.builds_core_for(target.triple());
        if is_own { Self::ForLto } else { self }
    }

    /// Identifies the library without building it.
    pub(super) fn digest(self, toolchain: &Toolchain, target: &Target) -> Result<Digest> {
        let recipe = match self {
            Self::Provided(library) => return toolchain.library_digest(target, library),
            Self::ForLto => return toolchain.digest_for_lto(target),
            Self::FromSource => Some((RUSTFLAGS, CARGO_OPTIONS)),
            Self::ByCargo => None,
        };
        Ok(toolchain.key((
            toolchain.source_digest()?,
            recipe,
            toolchain.target_digest(target.triple())?,
        )))
    }

    /// Where rustc finds the library, beyond its sysroot. Builds it on first use.
    pub(super) fn folders(self, toolchain: &Toolchain, target: &Target) -> Result<Vec<PathBuf>> {
        match self {
            Self::Provided(library) => toolchain.library_folders(target, library),
            Self::ForLto => Ok(vec![toolchain.libraries_for_lto(target)?]),
            Self::FromSource => {
                let build = |folder: &Path| build_std(toolchain, target, folder);
                Ok(vec![toolchain.kept_library(self.digest(toolchain, target)?, build)?])
            }
            Self::ByCargo => Ok(Vec::new()),
        }
    }
}

/// Shows `cargo` the rust-src for `build-std`, which may lie in our cache.
pub fn provide_source(toolchain: &Toolchain, cargo: &mut Command) -> Result<()> {
    cargo.env(SOURCE_VARIABLE, toolchain.component(&Component::Source)?.0);
    Ok(())
}

/// Builds the library's own workspace, whose package `sysroot` depends on all that a rust-std holds.
fn build_std(toolchain: &Toolchain, target: &Target, into: &Path) -> Result<()> {
    let (triple, version) = (target.triple(), toolchain.info.version());
    progress::note(&format!(
        "building std for {triple} with rustc {version}, for want of a rust-std"
    ));
    let (source, _) = toolchain.component(&Component::Source)?;
    let scratch = toolchain.scratch()?;
    let (manifest, built) = (source.join("sysroot/Cargo.toml"), scratch.path().join("target"));
    let profile = arch::base_profile(triple);
    let mut cargo = environment::cargo_build(toolchain, scratch.path(), &manifest, &built);
    cargo.args(CARGO_OPTIONS).arg("--target").arg(shim::name_for_cargo(&profile));
    let remap = format!("--remap-path-prefix={}=/library", source.display());
    cargo.env("CARGO_ENCODED_RUSTFLAGS", [&RUSTFLAGS[..], &[&remap]].concat().join(SEPARATOR));
    // The metadata keeps the library's `libc` apart from the user's.
    cargo.env("RUSTC_BOOTSTRAP", "1").env("__CARGO_DEFAULT_LIB_METADATA", "asmgate");
    environment::ignore_profile_variables(&mut cargo);
    Shim::for_standard_library(toolchain, &profile, scratch.path())?
        .install(&mut cargo, mode::BUILD);
    let finished = process::run(&mut cargo, environment::build_timeout(toolchain))?;

    let messages = Messages::read(&finished);
    ensure!(
        finished.end.success(),
        "rustc {version} cannot build `std` for {triple} from rust-src, and no rust-std can be had\n{}",
        process::excerpt(&messages.text())
    );
    let for_target = built.join(shim::name_for_cargo(&profile));
    for file in messages.artifacts.iter().flat_map(|artifact| &artifact.filenames) {
        if file.starts_with(&for_target) && file.extension() == Some("rlib") {
            std::fs::copy(file, into.join(file.file_name().context("an artifact has a name")?))?;
        }
    }
    Ok(())
}
