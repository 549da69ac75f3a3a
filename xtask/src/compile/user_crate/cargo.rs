//! One `cargo build`.

use super::folder::Folder;
use super::lockfile::{self, Mirror};
use super::messages::Messages;
use super::shim::{self, Shim};
use super::shim_program::{SEPARATOR, mode};
use super::standard_library::{self, StandardLibrary};
use super::verbosity::Verbosity;
use super::{Crates, Request, Workspace, configuration, environment};
use crate::compile::Refusal;
use crate::model::Target;
use crate::toolchain::process;
use crate::toolchain::{Toolchain, files};
use anyhow::{Context, Result};
use cargo_metadata::Artifact;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

/// Held for the whole of a build, since cargo alone fills every core.
static RESOLVED: Mutex<lockfile::Resolved> = Mutex::new(lockfile::Resolved::new());

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Listings,
    /// Libraries for cases to use.
    Libraries,
}

impl Purpose {
    /// The user's crate is built as their shell would build it. A library must suit the cases that use
    /// it, which no variable reaches.
    pub fn set_variables(self, cargo: &mut Command) {
        match self {
            Self::Listings => cargo.envs(environment::rustflags()),
            Self::Libraries => cargo.env("CARGO_INCREMENTAL", "0"),
        };
    }
}

pub struct Job<'a> {
    pub toolchain: &'a Toolchain,
    pub workspace: &'a Workspace,
    pub request: &'a Request,
    pub target: &'a Target,
    pub library: StandardLibrary,
    pub purpose: Purpose,
}

pub struct Output {
    /// Holds the files below.
    pub folder: Folder,
    /// Less those of the standard library.
    pub artifacts: Vec<Artifact>,
    /// The shim's record of each crate that was built for the target.
    pub records: Vec<PathBuf>,
    /// Holds the artifacts for the target, and none for the host.
    pub for_target: PathBuf,
    /// Why the compiler stopped the build, if it did.
    pub refusal: Option<Refusal>,
    /// Whether it stopped for want of `std`.
    pub lacks_std: bool,
    /// Whether a macro could show a crate that the compiler was unlocked for verbose assembly.
    has_telling_macro: bool,
    pub site: Site,
}

/// Where cargo finds the workspace, and with what it compiles.
pub struct Site {
    pub shim: Shim,
    pub mirror: Mirror,
    is_mirrored: bool,
    /// In place of the user's, where the target's profile adds to them.
    rustflags: Option<Vec<String>>,
}

impl Job<'_> {
    pub fn run(&self) -> Result<Output> {
        let verbosity = Verbosity::of(self)?;
        let output = self.run_with(&verbosity)?;
        if !output.has_telling_macro {
            return Ok(output);
        }
        // Nobody knows which crates expand it.
        drop(output);
        self.run_with(&Verbosity::default())
    }

    fn run_with(&self, verbosity: &Verbosity) -> Result<Output> {
        let Self { toolchain, target, .. } = *self;
        // Which packages are selected changes what the shim records, and cargo does not track that.
        let selection = (self.purpose == Purpose::Listings)
            .then(|| Vec::from_iter(self.request.package_options()));
        let key = toolchain.key((
            (shim::SOURCE, self.purpose, &self.workspace.manifest, selection, verbosity),
            (&target.profile, toolchain.target_digest(target.triple())?),
            (self.library.digest(toolchain, target)?, environment::bootstrap()),
        ));
        let libraries = self.library.folders(toolchain, target)?;
        let mut resolved = RESOLVED.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = Folder::open(toolchain, key)?;
        let mut site = Site {
            shim: Shim::for_build(toolchain, target, &libraries, verbosity, &folder.path)?,
            mirror: Mirror::new(folder.path.join("mirror"), self.workspace.root()),
            is_mirrored: false,
            rustflags: self.rustflags_with_profile()?,
        };
        let messages = self.build_locked(&folder, &mut site, &mut resolved)?;
        let refusal = messages.refusal(&site.mirror).with_context(|| self.cannot_build())?;
        if refusal.is_none() {
            folder.sweep(&messages.records);
            let files = messages.artifacts.iter().flat_map(|artifact| &artifact.filenames);
            folder.seal(files.map(|file| file.as_std_path()), &site.mirror)?;
        }
        Ok(Output {
            for_target: folder.target().join(shim::name_for_cargo(&target.profile)),
            lacks_std: messages.lacks_std(),
            has_telling_macro: messages.has_telling_macro(),
            artifacts: messages.own_artifacts(),
            records: messages.records,
            folder,
            refusal,
            site,
        })
    }

    pub fn cannot_build(&self) -> String {
        let (version, manifest) = (self.toolchain.info.version(), self.request.manifest.display());
        format!("rustc {version} cannot build {manifest} for {}", self.target.name())
    }

    /// The packages of the build, in lines of the form `PACKAGE|FEATURES|`. Cargo knows them all, even
    /// if the build stopped early.
    pub fn tree(&self, output: &Output) -> Result<String> {
        let mut cargo = environment::cargo(self.toolchain, self.workspace.folder());
        cargo.args(["tree", "--quiet", "--locked", "--edges=normal,build", "--prefix=none"]);
        cargo.args(self.request.is_for_development().then_some("--edges=dev"));
        cargo.args(["--format={p}|{f}|", "--manifest-path"]).arg(self.manifest(&output.site));
        environment::confine(&mut cargo, &output.folder.target());
        self.select(&mut cargo, &output.site);
        process::stdout(&mut cargo, self.toolchain.settings.timeout)
    }

    /// The lockfile that the build followed.
    pub fn lockfile(&self, site: &Site) -> PathBuf {
        if site.is_mirrored {
            site.mirror.lockfile()
        } else {
            self.workspace.root().join(lockfile::NAME)
        }
    }

    fn manifest(&self, site: &Site) -> PathBuf {
        let own = &self.workspace.manifest;
        if site.is_mirrored { site.mirror.image(own) } else { own.clone() }
    }

    /// The features and CPU of the profile go into the rustflags, where build scripts look for them.
    fn rustflags_with_profile(&self) -> Result<Option<Vec<String>>> {
        let mut flags = shim::codegen_flags(&self.target.profile);
        if flags.is_empty() {
            return Ok(None);
        }
        // The user's come last and so have the last word.
        flags.extend(configuration::rustflags(self)?);
        Ok(Some(flags))
    }

    /// Builds in place if the user's lockfile serves, and else in the mirror.
    fn build_locked(
        &self,
        folder: &Folder,
        site: &mut Site,
        resolved: &mut lockfile::Resolved,
    ) -> Result<Messages> {
        if self.request.is_locked {
            return self.build(folder, site, true);
        }
        let root = self.workspace.root();
        let own = std::fs::read(root.join(lockfile::NAME)).ok();
        if own.is_some() && !resolved.contains_key(root) {
            let messages = self.build(folder, site, true)?;
            if !messages.is_lockfile_out_of_date() {
                return Ok(messages);
            }
        }
        // An earlier run's choice of versions stands until the user's own lockfile changes.
        let key = self.toolchain.key((lockfile::NAME, root, &own));
        let shared = resolved.get(root).cloned();
        let seed = shared.clone().or_else(|| self.toolchain.recall(key)).or(own);
        site.mirror.make(seed.as_deref())?;
        site.is_mirrored = true;
        let messages = self.build(folder, site, shared.is_some())?;
        if let (None, Ok(bytes)) =
            (shared, files::read(&site.mirror.lockfile(), u64::from(u32::MAX)))
        {
            self.toolchain.remember(key, &bytes)?;
            resolved.insert(root.to_owned(), bytes);
        }
        Ok(messages)
    }

    fn build(&self, folder: &Folder, site: &Site, locked: bool) -> Result<Messages> {
        let Self { toolchain, workspace, request, .. } = *self;
        let manifest = self.manifest(site);
        let mut cargo =
            environment::cargo_build(toolchain, workspace.folder(), &manifest, &folder.target());
        self.select(&mut cargo, site);
        if self.library == StandardLibrary::ByCargo {
            standard_library::provide_source(toolchain, &mut cargo)?;
        }
        cargo.args(["--message-format=json", "--profile", request.cargo_profile()]);
        cargo.env("CARGO_BUILD_DEP_INFO_BASEDIR", folder.path.join("none"));
        match locked {
            true => cargo.arg("--locked"),
            // The newest versions may not build with the older compiler of a gate.
            false => cargo.env("CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS", "fallback"),
        };
        cargo.args(request.crates.iter().map(Crates::option));
        loop {
            let finished = process::run(&mut cargo, environment::build_timeout(toolchain))?;
            let messages = Messages::read(&finished);
            if !messages.asks_again() {
                return Ok(messages);
            }
        }
    }

    /// Names the compiler, target, packages and features.
    fn select(&self, cargo: &mut Command, site: &Site) {
        self.purpose.set_variables(cargo);
        if let Some(flags) = &site.rustflags {
            cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join(SEPARATOR));
        }
        if site.is_mirrored {
            cargo.env(lockfile::PATH_VARIABLE, site.mirror.lockfile());
        }
        let mode = if self.purpose == Purpose::Listings { mode::RECORD } else { mode::BUILD };
        site.shim.install(cargo, mode);
        cargo.arg("--target").arg(shim::name_for_cargo(&self.target.profile));
        cargo.args(self.request.selection());
    }
}
