//! What cargo says of a manifest and its workspace.

use super::{Request, Role, environment};
use crate::toolchain::digest::Digest;
use crate::toolchain::{Toolchain, files, process};
use anyhow::{Context, Result, ensure};
use cargo_metadata::Metadata;
use std::path::{Path, PathBuf};

/// A manifest and the workspace that it belongs to.
pub struct Workspace {
    pub manifest: PathBuf,
    /// Of the members alone.
    pub metadata: Metadata,
}

impl Workspace {
    /// `manifest` may also be the folder that holds Cargo.toml.
    pub fn read(toolchain: &Toolchain, manifest: &Path) -> Result<Self> {
        let given =
            if manifest.is_dir() { manifest.join("Cargo.toml") } else { manifest.to_owned() };
        ensure!(given.is_file(), "there is no manifest at {}", given.display());
        let given = std::path::absolute(given)?;
        let (folder, name) =
            given.parent().zip(given.file_name()).context("a file has a folder")?;
        // Cargo resolves `..` by spelling alone, which goes astray after a symbolic link.
        let folder = folder.canonicalize()?;
        let manifest = folder.join(name);
        let mut cargo = environment::cargo(toolchain, &folder);
        cargo
            .args(["metadata", "--no-deps", "--format-version=1", "--manifest-path"])
            .arg(&manifest);
        let finished = process::run(&mut cargo, toolchain.settings.timeout)?;
        ensure!(
            finished.end.success(),
            "the cargo of rustc {} cannot read {}\n{}",
            toolchain.info.version(),
            manifest.display(),
            process::excerpt(&finished.stderr)
        );
        Ok(Self { manifest, metadata: serde_json::from_slice(&finished.stdout)? })
    }

    pub fn folder(&self) -> &Path {
        self.manifest.parent().expect("it was joined to one")
    }

    /// The manifests and the lockfile, each with its digest if it exists.
    pub(super) fn digests(&self) -> Vec<(PathBuf, Option<Digest>)> {
        let members = self.metadata.packages.iter().map(|own| own.manifest_path.clone().into());
        let paths = members.chain(["Cargo.toml", "Cargo.lock"].map(|name| self.root().join(name)));
        paths.map(|path: PathBuf| (path.clone(), Digest::of_file(&path).ok())).collect()
    }

    pub(super) fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// Whether a test harness is built, or a selected crate's root file never mentions `no_std`. If
    /// only a feature or a dependency brings `std` in, nothing but the build shows it.
    pub(super) fn links_std(&self, request: &Request) -> bool {
        if request.names_any(&[Role::Test, Role::Bench]) {
            return true;
        }
        let metadata = &self.metadata;
        let mut selected = match request.packages.is_empty() && !request.is_whole_workspace {
            true if metadata.workspace_default_members.is_available() => {
                metadata.workspace_default_packages()
            }
            // Cargo names the default members only from 1.71.
            true => metadata.root_package().into_iter().collect(),
            false => metadata.workspace_packages(),
        };
        selected.retain(|package| {
            (request.packages.is_empty() || request.packages.contains(&package.name))
                && !request.excluded.contains(&package.name)
        });
        let roots = selected.iter().flat_map(|package| &package.targets).filter(|target| {
            let is_built_by_default = target.is_bin() && target.required_features.is_empty();
            target.is_lib() || (is_built_by_default && request.crates.is_empty())
        });
        let mut texts =
            roots.filter_map(|target| files::read_text(target.src_path.as_std_path()).ok());
        texts.any(|text| !text.contains("no_std") && !text.contains("no_core"))
    }
}
