//! Fetching what is missing, from conda-forge or with rustup.

use super::cache::{Area, Cache};
use super::{process, progress};
use crate::model::CompilerInfo;
use anyhow::{Context, Result, anyhow, bail};
use semver::Version;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const QUERY_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Installer {
    /// conda-forge, into asmgate's cache; needs micromamba
    Conda,
    /// rustup, into its own toolchains
    Rustup,
    /// Fetch nothing
    None,
}

impl Installer {
    pub fn or_default(chosen: Option<Self>) -> Self {
        chosen.unwrap_or_else(|| {
            if which::which("micromamba").is_ok() { Self::Conda } else { Self::Rustup }
        })
    }

    /// Returns the sysroot of the toolchain `name`. `release` is set if the name is a release number.
    pub fn toolchain(
        self,
        name: &str,
        release: Option<&Version>,
        cache: &Cache,
    ) -> Result<PathBuf> {
        let mut rustup =
            rustup(["toolchain", "install", name, "--profile", "minimal", "--no-self-update"]);
        match (self, release) {
            (Self::Conda, Some(release)) => {
                let packages = ["rust".to_owned(), format!("rust-std-{}", env!("ASMGATE_HOST"))];
                conda_install(&conda_toolchain(release, cache), &packages, release, cache)
                    .with_context(|| missing(format_args!("rustc {release}"), &rustup))
            }
            (Self::Rustup, _) => {
                rustup_install(&mut rustup, cache)
                    .with_context(|| missing(format_args!("the toolchain {name}"), &rustup))?;
                let installed =
                    rustup_toolchains().into_iter().find(|toolchain| toolchain.is_called(name));
                Ok(installed
                    .with_context(|| format!("rustup does not list {name} after installing it"))?
                    .sysroot)
            }
            _ => bail!(missing(format_args!("the toolchain {name}"), &rustup)),
        }
    }

    /// Returns a folder, laid out like a sysroot, that holds `component` for the compiler in `sysroot`.
    pub fn component(
        self,
        component: &Component,
        info: &CompilerInfo,
        sysroot: &Path,
        cache: &Cache,
    ) -> Result<PathBuf> {
        let fetched = component.conda_prefix(info, cache).filter(|prefix| component.is_in(prefix));
        if let Some(prefix) = fetched {
            return Ok(prefix);
        }
        let owner = rustup_toolchains().into_iter().find(|toolchain| {
            same_file::is_same_file(&toolchain.sysroot, sysroot).unwrap_or(false)
        });
        let name =
            owner.as_ref().map_or_else(|| info.version(), |toolchain| toolchain.name.clone());
        let mut rustup = match component {
            Component::Source => rustup(["component", "add", "rust-src", "--toolchain", &name]),
            Component::Std(triple) => rustup(["target", "add", triple, "--toolchain", &name]),
        };
        let help = missing(format_args!("{component} for rustc {}", info.version()), &rustup);
        let folder = match (self, component.conda_prefix(info, cache)) {
            (Self::Conda, Some(prefix)) => {
                conda_install(&prefix, &[component.to_string()], &info.release, cache)
            }
            (Self::Conda, None) => Err(anyhow!("conda-forge has only stable releases")),
            (Self::Rustup, _) if owner.is_some() => {
                rustup_install(&mut rustup, cache).map(|()| sysroot.to_owned())
            }
            (Self::Rustup, _) => Err(anyhow!("rustup does not manage {}", sysroot.display())),
            (Self::None, _) => Err(anyhow!("--installer none forbids fetching it")),
        };
        let folder = folder.context(help.clone())?;
        if !component.is_in(&folder) {
            return Err(
                anyhow!("the installer reported success but left no {component}").context(help)
            );
        }
        Ok(folder)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Component {
    Source,
    Std(String),
}

impl Component {
    /// Where it lies in a sysroot.
    pub fn folder(&self, sysroot: &Path) -> PathBuf {
        match self {
            Self::Source => sysroot.join("lib/rustlib/src/rust/library"),
            Self::Std(triple) => sysroot.join("lib/rustlib").join(triple).join("lib"),
        }
    }

    pub fn is_in(&self, sysroot: &Path) -> bool {
        match self {
            Self::Source => self.folder(sysroot).join("core/src/lib.rs").is_file(),
            Self::Std(_) => {
                !super::files_starting_with(&self.folder(sysroot), &["libcore-", "libcore."])
                    .is_empty()
            }
        }
    }

    pub fn conda_prefix(&self, info: &CompilerInfo, cache: &Cache) -> Option<PathBuf> {
        info.channel
            .is_empty()
            .then(|| cache.path(Area::Toolchains).join(format!("{self}-{}", info.release)))
    }
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Source => f.write_str("rust-src"),
            Self::Std(triple) => write!(f, "rust-std-{triple}"),
        }
    }
}

pub struct RustupToolchain {
    pub name: String,
    pub sysroot: PathBuf,
}

impl RustupToolchain {
    pub fn is_called(&self, name: &str) -> bool {
        // What follows the name is a host triple, never the date of a nightly.
        let is_host = |rest: &str| {
            rest.strip_prefix('-').is_some_and(|host| {
                host.starts_with(char::is_alphabetic) && host.matches('-').count() >= 2
            })
        };
        self.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || is_host(rest))
    }
}

/// Empty without rustup. Listing never downloads, which `rustup which` and `rustc +NAME` may.
pub fn rustup_toolchains() -> Vec<RustupToolchain> {
    let listing = process::stdout(&mut rustup(["toolchain", "list", "-v"]), QUERY_TIMEOUT)
        .unwrap_or_default();
    let line = regex::Regex::new(r"(?m)^(\S+)(?:[ \t]+\([^)]*\))*[ \t]+(\S.*?)\s*$")
        .expect("the pattern is valid");
    let toolchain = |found: regex::Captures| RustupToolchain {
        name: found[1].to_owned(),
        sysroot: found[2].into(),
    };
    line.captures_iter(&listing).map(toolchain).collect()
}

/// Where a release from conda-forge lies once it is fetched.
pub fn conda_toolchain(release: &Version, cache: &Cache) -> PathBuf {
    cache.path(Area::Toolchains).join(release.to_string())
}

/// Every version of rustc on conda-forge.
pub fn conda_releases(cache: &Cache) -> Result<Vec<Version>> {
    let listing =
        process::stdout(micromamba("search", cache).args(["rust", "--json"]), QUERY_TIMEOUT)?;
    let listing: serde_json::Value =
        serde_json::from_str(&listing).context("cannot read micromamba's list of releases")?;
    let packages = listing["result"]["pkgs"].as_array().into_iter().flatten();
    Ok(packages.filter_map(|package| Version::parse(package["version"].as_str()?).ok()).collect())
}

fn missing(what: fmt::Arguments, rustup: &Command) -> String {
    format!("{what} is missing; `{}` installs it", process::quoted(rustup))
}

fn rustup<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Command {
    let mut command = Command::new("rustup");
    command.args(arguments).env("RUSTUP_AUTO_INSTALL", "0");
    command
}

fn rustup_install(command: &mut Command, cache: &Cache) -> Result<()> {
    let _lock = cache.lock("installer")?;
    progress::note(&format!("fetching with `{}`", process::quoted(command)));
    process::stdout(command, DOWNLOAD_TIMEOUT).map(drop)
}

fn micromamba(verb: &str, cache: &Cache) -> Command {
    let mut command = Command::new("micromamba");
    command.args([verb, "--override-channels", "-c", "conda-forge"]);
    command
        .env("MAMBA_ROOT_PREFIX", cache.path(Area::Downloads))
        .env("CONDA_PKGS_DIRS", packages_folder(cache));
    // Else it lists the prefix in ~/.conda/environments.txt.
    command.env("MAMBA_REGISTER_ENVS", "false");
    command
}

fn packages_folder(cache: &Cache) -> PathBuf {
    cache.path(Area::Downloads).join("pkgs")
}

/// The prefix appears whole or not at all: it is made in the scratch area, then renamed.
fn conda_install(
    prefix: &Path,
    packages: &[String],
    release: &Version,
    cache: &Cache,
) -> Result<PathBuf> {
    let _lock = cache.lock("installer")?;
    if !prefix.exists() {
        progress::note(&format!(
            "fetching {} {release} from conda-forge into {}",
            packages[0],
            prefix.display()
        ));
        let scratch = cache.scratch()?;
        let unfinished = scratch.path().join("prefix");
        let mut command = micromamba("create", cache);
        command.args(["-y", "-q", "--no-deps", "-p"]).arg(&unfinished);
        process::stdout(
            command.args(packages.iter().map(|package| format!("{package}=={release}"))),
            DOWNLOAD_TIMEOUT,
        )?;
        // The manuals and the unpacked archives would triple the gigabyte that a release takes.
        let unpacked = super::files_starting_with(&packages_folder(cache), &["http", "rust"]);
        for needless in unpacked.into_iter().chain([unfinished.join("share/doc")]) {
            // Whatever stays only takes room.
            let _ = std::fs::remove_dir_all(&needless).or_else(|_| std::fs::remove_file(&needless));
        }
        std::fs::rename(&unfinished, prefix)
            .context("micromamba reported success but installed nothing")?;
    }
    Ok(prefix.to_owned())
}
