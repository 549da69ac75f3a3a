//! One `cargo build`, and what it reports.

use super::folder::Folder;
use super::{Request, environment, lockfile, shim, shim_program};
use crate::model::{Library, Profile, Target};
use crate::toolchain::process::{self, End, Finished};
use crate::toolchain::{Toolchain, files};
use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{Artifact, Message, Metadata};
use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Held for the whole of a build, since cargo alone fills every core.
static RESOLVED: Mutex<lockfile::Resolved> = Mutex::new(lockfile::Resolved::new());

/// The shim limits each compiler call. This many such limits bound downloads and build scripts.
const CALLS_IN_A_BUILD: u32 = 100;

/// A manifest and the workspace that it belongs to.
pub struct Workspace {
    pub manifest: PathBuf,
    /// Of the members alone.
    pub metadata: Metadata,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Listings,
    /// Libraries for cases to use.
    Libraries,
}

pub struct Job<'a> {
    pub toolchain: &'a Toolchain,
    pub workspace: &'a Workspace,
    pub request: &'a Request,
    pub target: &'a Target,
    pub library: Library,
    pub purpose: Purpose,
}

pub struct Output {
    /// Holds the files below.
    pub folder: Folder,
    pub artifacts: Vec<Artifact>,
    /// The shim's record of each crate that was built for the target.
    pub records: Vec<PathBuf>,
    /// Holds the artifacts for the target, and none for the host.
    pub for_target: PathBuf,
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

    fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }
}

impl Job<'_> {
    pub fn run(&self) -> Result<Output> {
        let Self { toolchain, target, .. } = *self;
        // Which packages are selected changes what the shim records, and cargo does not track that.
        let selection = (self.purpose == Purpose::Listings).then_some(&self.request.packages);
        let key = toolchain.key((
            (shim::SOURCE, self.purpose, &self.workspace.manifest, selection),
            (&target.profile, toolchain.target_digest(target.triple())?),
            (toolchain.library_digest(target, self.library)?, environment::bootstrap()),
        ));
        environment::mention_variables();
        let mut resolved = RESOLVED.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = Folder::open(toolchain, key)?;
        let finished = self.build_locked(&folder, &mut resolved)?;

        let messages = Message::parse_stream(&finished.stdout[..]).flatten();
        let (mut artifacts, mut errors) = (Vec::new(), Vec::new());
        for message in messages {
            match message {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::CompilerMessage(said)
                    if matches!(
                        said.message.level,
                        DiagnosticLevel::Error | DiagnosticLevel::Ice
                    ) =>
                {
                    errors.extend(said.message.rendered);
                }
                _ => {}
            }
        }
        let (records, said): (Vec<_>, Vec<_>) = finished.stderr.lines().partition_map(|line| {
            match line.strip_prefix(shim_program::ANNOUNCEMENT) {
                Some(record) => itertools::Either::Left(PathBuf::from(record)),
                None => itertools::Either::Right(line),
            }
        });
        if !finished.end.success() {
            return self.failure(finished.end, &errors, &said);
        }
        let files = artifacts.iter().flat_map(|artifact| &artifact.filenames);
        folder.seal(files.map(|file| file.as_std_path()))?;
        let for_target = folder.target().join(self.target_name());
        Ok(Output { folder, artifacts, records, for_target })
    }

    /// Builds in place if the user's lockfile serves, and else in a mirror.
    fn build_locked(&self, folder: &Folder, resolved: &mut lockfile::Resolved) -> Result<Finished> {
        let (root, manifest) = (self.workspace.root(), &self.workspace.manifest);
        let own = std::fs::read(root.join(lockfile::NAME)).ok();
        if own.is_some() && !resolved.contains_key(root) {
            let finished = self.build(folder, manifest, true)?;
            if finished.end.success() || !lockfile::is_out_of_date(&finished.stderr) {
                return Ok(finished);
            }
        }
        // An earlier run's choice of versions stands until the user's own lockfile changes.
        let key = self.toolchain.key((lockfile::NAME, root, &own));
        let shared = resolved.get(root).cloned();
        let seed = shared.clone().or_else(|| self.toolchain.recall(key)).or(own);
        let mirror = folder.path.join("mirror");
        lockfile::mirror(root, &mirror, seed.as_deref())?;
        let finished =
            self.build(folder, &lockfile::reflect(manifest, &mirror), shared.is_some())?;
        let written = lockfile::reflect(root, &mirror).join(lockfile::NAME);
        if let (None, Ok(bytes)) = (shared, files::read(&written, u64::from(u32::MAX))) {
            self.toolchain.remember(key, &bytes)?;
            resolved.insert(root.to_owned(), bytes);
        }
        Ok(finished)
    }

    fn build(&self, folder: &Folder, manifest: &Path, locked: bool) -> Result<Finished> {
        let Self { toolchain, workspace, request, target, .. } = *self;
        let mut cargo = environment::cargo(toolchain, workspace.folder());
        environment::add_profile(&mut cargo, toolchain, workspace.folder(), &target.profile)?;
        shim::install(&mut cargo, toolchain, target, self.library, &folder.path)?;
        cargo.args(["build", "--quiet", "--message-format=json", "--manifest-path"]).arg(manifest);
        cargo.arg("--target").arg(self.target_name()).args(request.cargo_arguments());
        cargo
            .arg("--target-dir")
            .arg(folder.target())
            .env("CARGO_BUILD_BUILD_DIR", folder.target());
        cargo.env("CARGO_BUILD_DEP_INFO_BASEDIR", folder.path.join("none"));
        match locked {
            true => cargo.arg("--locked"),
            // The newest versions may not build with the older compiler of a gate.
            false => cargo.env("CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS", "fallback"),
        };
        match self.purpose {
            Purpose::Listings => cargo.env(shim_program::LISTINGS, "1"),
            Purpose::Libraries => cargo.arg("--lib"),
        };
        process::run(&mut cargo, toolchain.settings.timeout * CALLS_IN_A_BUILD)
    }

    /// Stable cargo refuses the path of a custom target, so it gets the name and the shim the path.
    fn target_name(&self) -> &std::ffi::OsStr {
        let triple = Path::new(self.target.triple());
        let stem = triple.file_stem().filter(|_| Profile::is_custom(self.target.triple()));
        stem.unwrap_or(triple.as_os_str())
    }

    fn failure<T>(&self, end: End, errors: &[String], said: &[&str]) -> Result<T> {
        let mut message = format!(
            "rustc {} cannot build {} for {}",
            self.toolchain.info.version(),
            self.request.manifest.display(),
            self.target.name()
        );
        if !matches!(end, End::Exited(_)) {
            message += &format!(": cargo {end}");
        }
        let complaints = [errors.concat(), said.join("\n")].map(|text| process::excerpt(&text));
        let complaints = complaints.iter().filter(|text| !text.is_empty()).join("\n");
        let help = match complaints.contains("E0554") {
            true => {
                "\nset RUSTC_BOOTSTRAP=1 to let a stable compiler build a crate that needs nightly"
            }
            false => "",
        };
        bail!("{message}\n{complaints}{help}")
    }
}
