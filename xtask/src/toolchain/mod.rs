//! The compiler under test: finding it, completing it and running it.

mod back_end;
pub mod cache;
mod conda;
pub mod digest;
pub mod files;
pub mod host;
mod install;
mod libraries;
mod locate;
pub mod once;
pub mod peers;
pub mod process;
pub mod progress;
pub mod releases;
mod rustup;

use crate::model::{CompilerInfo, Profile, Target};
use anyhow::{Context, Result};
use cache::Cache;
use digest::Digest;
pub use install::{Component, Installer};
use locate::Installation;
use serde::{Serialize, de::DeserializeOwned};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

#[derive(Debug, Clone)]
pub struct Settings {
    /// False under `--no-cache`.
    pub reuse_output: bool,
    pub installer: Option<Installer>,
    /// Whether cargo must keep off the network.
    pub is_offline: bool,
    /// For one compiler call.
    pub timeout: Duration,
}

impl Settings {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            reuse_output: true,
            installer: None,
            is_offline: false,
            timeout: Self::DEFAULT_TIMEOUT,
        }
    }
}

pub struct Toolchain {
    pub info: CompilerInfo,
    pub settings: Settings,
    installation: Installation,
    /// Of the sysroot's compiler, also when a wrapper stands in front of it.
    digest: Digest,
    /// A wrapper may read any file or variable, so nothing identifies what it does: its output is never kept.
    is_wrapper: bool,
    libraries: libraries::Libraries,
    peers: once::OnceMap<&'static peers::Program, Option<peers::Peer>>,
    back_ends: once::OnceMap<(&'static peers::Program, String), bool>,
    folders: once::OnceMap<Digest, Arc<tempfile::TempDir>>,
    /// Last, so that its lock outlives the scratch folders above.
    cache: Cache,
}

impl Toolchain {
    /// `name` is a rustup name, a release number, a sysroot or a program; `None` means `$RUSTC` or `rustc`.
    pub fn locate(name: Option<&str>, settings: &Settings) -> Result<Self> {
        let cache = Cache::open()?;
        let installation = Installation::find(name, settings, &cache)?;
        let (digest, is_wrapper) = (installation.digest(&cache)?, installation.is_wrapper());
        let ask = || {
            process::stdout(
                isolated(&installation.program, &installation, &cache).arg("-vV"),
                settings.timeout,
            )
        };
        let banner = if is_wrapper {
            ask()?
        } else {
            cache.load_or_store(Digest::of((digest, "-vV")), ask)?
        };
        let info = CompilerInfo::parse(&banner).with_context(|| {
            format!(
                "{} is not a rustc that uses LLVM: `-vV` printed {:?}",
                installation.program.display(),
                process::excerpt(&banner)
            )
        })?;
        Ok(Self {
            info,
            settings: settings.clone(),
            installation,
            digest,
            is_wrapper,
            cache,
            libraries: Default::default(),
            peers: Default::default(),
            back_ends: Default::default(),
            folders: Default::default(),
        })
    }

    pub fn program(&self) -> &Path {
        &self.installation.program
    }

    pub fn sysroot(&self) -> &Path {
        &self.installation.sysroot
    }

    pub fn is_wrapper(&self) -> bool {
        self.is_wrapper
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        self.cache.scratch()
    }

    /// A scratch folder that `fill` fills once for each `key`, and that lasts as long as this toolchain.
    pub fn folder_for_run(
        &self,
        key: Digest,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let folder = self.folders.get(key, || {
            let folder = self.scratch()?;
            fill(folder.path())?;
            Ok(Arc::new(folder))
        })?;
        Ok(folder.path().to_owned())
    }

    /// The compiler, with nothing of the caller's environment that could change its output.
    pub fn rustc(&self) -> Command {
        self.command(self.program())
    }

    /// A program that drives the compiler, or ships with it, in the compiler's environment.
    pub fn command(&self, program: &Path) -> Command {
        isolated(program, &self.installation, &self.cache)
    }

    /// A program that ships with the compiler, such as `rust-lld` or `cargo`.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        let folders =
            [self.sysroot().join("lib/rustlib").join(&self.info.host), self.sysroot().to_owned()];
        let name = format!("bin/{name}{}", std::env::consts::EXE_SUFFIX);
        folders.into_iter().map(|folder| folder.join(&name)).find(|path| path.is_file())
    }

    /// Ties `parts` to this compiler's files.
    pub fn key(&self, parts: impl Hash) -> Digest {
        Digest::of((self.digest, parts))
    }

    /// What an earlier run stored under `key`, unless output may not be reused.
    pub fn recall<T: DeserializeOwned>(&self, key: Digest) -> Option<T> {
        (self.settings.reuse_output && !self.is_wrapper).then(|| self.cache.load(key)).flatten()
    }

    pub fn remember<T: Serialize>(&self, key: Digest, value: &T) -> Result<()> {
        if self.is_wrapper { Ok(()) } else { self.cache.store(key, value) }
    }

    /// `parts` must cover all that `make` depends on but the compiler; `library_digest` covers `core`.
    /// An error is not kept.
    pub fn cached<T: Serialize + DeserializeOwned>(
        &self,
        parts: impl Hash,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let key = self.key(parts);
        if let Some(value) = self.recall(key) {
            return Ok(value);
        }
        let value = make()?;
        self.remember(key, &value)?;
        Ok(value)
    }

    /// The built-in targets.
    pub fn triples(&self) -> Result<Vec<String>> {
        Ok(self.ask(&["--print=target-list".to_owned()], ())?.lines().map(str::to_owned).collect())
    }

    pub fn target(&self, profile: &Profile) -> Result<Arc<Target>> {
        let mut arguments = profile.flags();
        arguments.extend(
            ["-Zunstable-options", "--print=target-spec-json", "--print=cfg"].map(str::to_owned),
        );
        let printed = self.ask(&arguments, self.target_digest(&profile.triple)?)?;
        // Some releases print the answers in the order asked, others in an order of their own.
        let (start, end) = printed
            .find('{')
            .zip(printed.rfind('}'))
            .with_context(|| format!("rustc does not describe {}", profile.triple))?;
        let specification = serde_json::from_str(printed.get(start..=end).unwrap_or_default())?;
        let cfg = [&printed[..start], &printed[end + 1..]].concat();
        let mut target = Target::new(Arc::new(profile.clone()), &cfg, &specification);
        target.llvm_major = Some(self.info.llvm.major);
        anyhow::ensure!(
            !target.arch().is_empty(),
            "rustc prints no `target_arch` for {}",
            profile.triple
        );
        Ok(Arc::new(self.as_back_end_sees(target)?))
    }

    /// A custom target is identified by its file's contents too.
    pub fn target_digest(&self, triple: &str) -> Result<Digest> {
        let contents =
            Profile::is_custom(triple).then(|| Digest::of_file(Path::new(triple))).transpose()?;
        Ok(Digest::of((triple, contents)))
    }

    /// `cached` for what `--no-cache` keeps, as it keeps the built `core`s.
    pub fn kept<T: Serialize + DeserializeOwned>(
        &self,
        parts: impl Hash,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if self.is_wrapper { make() } else { self.cache.load_or_store(self.key(parts), make) }
    }

    fn ask(&self, arguments: &[String], also: impl Hash) -> Result<String> {
        self.kept((arguments, also), || {
            process::stdout(self.rustc().args(arguments), self.settings.timeout)
        })
    }
}

fn isolated(program: &Path, installation: &Installation, cache: &Cache) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("RUSTC_")
            || text.ends_with("RUSTFLAGS")
            || text.ends_with("_DEPLOYMENT_TARGET")
            || text == "RUST_TARGET_PATH"
        {
            command.env_remove(name);
        }
    }
    // Unstable architectures, 128-bit atomics and building `core` all need nightly features.
    command.env("RUSTC_BOOTSTRAP", "1").env("RUSTC_ICE", "0").env("RUST_BACKTRACE", "0");
    // `cargo run` puts the libraries of the compiler that built us on this path.
    if let Some(inherited) = std::env::var_os("LD_LIBRARY_PATH") {
        let folders = std::iter::once(installation.sysroot.join("lib"))
            .chain(std::env::split_paths(&inherited));
        command.envs(std::env::join_paths(folders).map(|path| ("LD_LIBRARY_PATH", path)));
    }
    // A wrapper may call rustup's proxy, which must not choose anew in our folders.
    if installation.program != installation.plain_program() {
        command.env("RUSTUP_TOOLCHAIN", &installation.sysroot);
    }
    command.current_dir(cache.root());
    command
}

/// The entries of `folder` whose names start with one of `prefixes`, sorted; none if there is no such folder.
pub fn files_starting_with(folder: &Path, prefixes: &[&str]) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let wanted = |entry: &std::fs::DirEntry| {
        prefixes.iter().any(|prefix| entry.file_name().to_string_lossy().starts_with(prefix))
    };
    let mut paths: Vec<_> = entries.filter(wanted).map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
