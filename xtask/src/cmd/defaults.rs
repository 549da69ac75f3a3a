//! `[package.metadata.asmgate]` and `[workspace.metadata.asmgate]`.
//!
//! Cargo is not asked: it gives no lines for errors, and a gate of two saved runs has no cargo.

use crate::model::Profile;
use crate::toolchain::{files, releases};
use anyhow::{Result, anyhow};
use serde::Deserialize;
use std::path::{Path, PathBuf};

const MANIFEST: &str = "Cargo.toml";

/// Its paths start from the working folder.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Defaults {
    pub targets: Option<Vec<String>>,
    /// OLD, for `gate`.
    pub baseline: Option<String>,
    pub accept: Option<PathBuf>,
    pub allow: Option<Vec<Allowed>>,
}

/// An entry of `allow`: the name of a known bug or of a rule of `audit`.
#[derive(Debug, Deserialize)]
#[serde(from = "Entry")]
pub struct Allowed {
    pub name: String,
    pub function: Option<String>,
    pub reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a name, or a table with `rule`, `reason` and perhaps `function`"
)]
enum Entry {
    Name(String),
    Explained { rule: String, function: Option<String>, reason: String },
}

impl From<Entry> for Allowed {
    fn from(entry: Entry) -> Self {
        match entry {
            Entry::Name(name) => Self { name, function: None, reason: None },
            Entry::Explained { rule, function, reason } => {
                Self { name: rule, function, reason: Some(reason) }
            }
        }
    }
}

/// The parts of a manifest that lead to the tables.
#[derive(Default, Deserialize)]
struct Manifest {
    package: Option<Section>,
    workspace: Option<Section>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Section {
    metadata: Metadata,
    /// Of a package: the folder of its workspace.
    workspace: Option<PathBuf>,
    /// Of a workspace.
    members: Vec<PathBuf>,
    exclude: Paths,
}

/// A package's `exclude` may be inherited, which makes it a table.
#[derive(Deserialize)]
#[serde(untagged)]
enum Paths {
    Listed(Vec<PathBuf>),
    Other(serde::de::IgnoredAny),
}

#[derive(Default, Deserialize)]
struct Metadata {
    asmgate: Option<Defaults>,
}

impl Default for Paths {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

/// The manifest that cargo would choose in the working folder.
pub fn nearest_manifest() -> Option<PathBuf> {
    let folder = std::env::current_dir().ok()?;
    let depth = folder.ancestors().position(|folder| folder.join(MANIFEST).is_file())?;
    Some(std::iter::repeat_n("..", depth).chain([MANIFEST]).collect())
}

impl Defaults {
    /// The package's table, with the keys that it lacks from its workspace's. `None` if neither has
    /// one. `manifest` may also be the folder that holds Cargo.toml.
    pub fn read(manifest: &Path) -> Result<Option<Self>> {
        let path = if manifest.is_dir() { manifest.join(MANIFEST) } else { manifest.to_owned() };
        let folder = path.parent().unwrap_or(Path::new(""));
        let Manifest { package, workspace } = Manifest::read(&path)?;
        let package = package.unwrap_or_default();
        let inherited = match (workspace, &package.workspace) {
            (Some(own), _) => own.defaults(folder),
            (None, Some(root)) => {
                let root = folder.join(root);
                Manifest::read(&root.join(MANIFEST))?.workspace.and_then(|own| own.defaults(&root))
            }
            (None, None) => enclosing_workspace(folder)?,
        };
        Ok([package.defaults(folder), inherited].into_iter().flatten().reduce(|own, other| Self {
            targets: own.targets.or(other.targets),
            baseline: own.baseline.or(other.baseline),
            accept: own.accept.or(other.accept),
            allow: own.allow.or(other.allow),
        }))
    }
}

/// The table of the nearest workspace above `folder` that does not exclude it.
fn enclosing_workspace(folder: &Path) -> Result<Option<Defaults>> {
    let Ok(real) = Path::new(".").join(folder).canonicalize() else { return Ok(None) };
    let mut spelt = folder.to_owned();
    for root in real.ancestors().skip(1) {
        spelt.push("..");
        let Some(workspace) = Manifest::read(&root.join(MANIFEST))?.workspace else { continue };
        let covers = |paths: &[PathBuf]| paths.iter().any(|path| real.starts_with(root.join(path)));
        let is_excluded = matches!(&workspace.exclude, Paths::Listed(paths) if covers(paths));
        if !is_excluded || covers(&workspace.members) {
            return Ok(workspace.defaults(&spelt));
        }
    }
    Ok(None)
}

impl Manifest {
    /// What is wrong with a manifest that never mentions us is for cargo to say.
    fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path).unwrap_or_default();
        match toml::from_str(&text) {
            Ok(manifest) => Ok(manifest),
            Err(_) if !text.contains("asmgate") => Ok(Self::default()),
            Err(error) => {
                let before = &text.as_bytes()[..error.span().unwrap_or_default().start];
                let line = 1 + memchr::memchr_iter(b'\n', before).count();
                Err(anyhow!("{}:{line}: {}", path.display(), error.message()))
            }
        }
    }
}

impl Section {
    /// `folder` holds the manifest.
    fn defaults(self, folder: &Path) -> Option<Defaults> {
        let mut table = self.metadata.asmgate?;
        let paths = table.targets.iter_mut().flatten().filter(|name| Profile::is_custom(name));
        for path in paths.chain(table.baseline.as_mut().filter(|name| !names_a_compiler(name))) {
            // With `./`, a file that is missing is not taken for the name of a toolchain.
            *path = Path::new(".").join(folder).join(&*path).to_string_lossy().into_owned();
        }
        table.accept = table.accept.map(|path| folder.join(path));
        Some(table)
    }
}

/// A release, a channel with its date or host, or any name of rustup's after `+`.
fn names_a_compiler(name: &str) -> bool {
    let first = name.split('-').next().unwrap_or_default();
    let is_channel = ["stable", "beta", "nightly"].contains(&first) && !name.contains(['.', '/']);
    is_channel || name.starts_with('+') || releases::Number::parse(name).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_baseline_is_a_path_unless_it_names_a_compiler() {
        for name in ["1.90", "1.90.0", "stable", "nightly-2026-01-01", "+mine"] {
            assert!(names_a_compiler(name), "{name}");
        }
        for name in ["old.run", "1.90.0.run", "stable-x86.run", "nightly/old", "baseline"] {
            assert!(!names_a_compiler(name), "{name}");
        }
    }
}
