//! Release numbers, and which of them an installer offers.

use super::Settings;
use super::cache::Cache;
use super::digest::Digest;
use super::install::{self, Installer};
use anyhow::{Context, Result};
use itertools::Itertools;
use semver::Version;

/// `1.90.0`, or `1.90` for its newest patch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Number {
    minor: u64,
    patch: Option<u64>,
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.strip_prefix("1.")?.splitn(2, '.').map(str::parse);
        Some(Self { minor: parts.next()?.ok()?, patch: parts.next().transpose().ok()? })
    }

    pub fn covers(self, release: &Version) -> bool {
        release.minor == self.minor && self.patch.is_none_or(|patch| patch == release.patch)
    }

    /// The conda-forge release that the number stands for. Asked once, so that later runs need no network.
    pub(super) fn on_conda(self, cache: &Cache) -> Result<Version> {
        match self.patch {
            Some(patch) => Ok(Version::new(1, self.minor, patch)),
            None => cache.load_or_store(Digest::of(("newest patch", self)), || {
                let offered = install::conda_releases(cache)?
                    .into_iter()
                    .filter(|release| self.covers(release));
                offered
                    .max()
                    .with_context(|| format!("conda-forge has no release 1.{}", self.minor))
            }),
        }
    }
}

/// The stable releases strictly between `old` and `new`, oldest first, the newest patch of each.
/// Each is a name for `Toolchain::locate`.
pub fn between(old: &Version, new: &Version, settings: &Settings) -> Result<Vec<String>> {
    let minors = old.minor + 1..new.minor;
    let cache = Cache::open()?;
    let offered = match Installer::or_default(settings.installer) {
        // rustup has every release, and takes `1.90` for the newest patch.
        Installer::Rustup => return Ok(minors.map(|minor| format!("1.{minor}")).collect()),
        Installer::Conda => cache.load_or_store(Digest::of(("releases before", new)), || {
            install::conda_releases(&cache)
        })?,
        Installer::None => installed(&cache),
    };
    let in_range = offered.into_iter().filter(|release| minors.contains(&release.minor));
    let newest = in_range.sorted().rev().dedup_by(|a, b| a.minor == b.minor).collect_vec();
    Ok(newest.iter().rev().map(Version::to_string).collect())
}

/// The releases that are in the cache or among rustup's toolchains.
pub fn installed(cache: &Cache) -> Vec<Version> {
    let rustup = install::rustup_toolchains().into_iter();
    let numbered =
        rustup.filter_map(|toolchain| Version::parse(toolchain.name.split('-').next()?).ok());
    fetched(cache).into_iter().chain(numbered).sorted().dedup().collect()
}

/// The releases that were fetched into the cache.
pub(super) fn fetched(cache: &Cache) -> Vec<Version> {
    let folders = super::files_starting_with(&cache.path(super::cache::Area::Toolchains), &["1."]);
    folders.iter().filter_map(|folder| Version::parse(folder.file_name()?.to_str()?).ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_release_numbers_parse() {
        assert!(Number::parse("1.9").is_some_and(|number| !number.covers(&Version::new(1, 90, 0))));
        assert!(Number::parse("1.91").is_some_and(|number| number.covers(&Version::new(1, 91, 1))));
        assert!(
            Number::parse("1.91.0").is_some_and(|number| !number.covers(&Version::new(1, 91, 1)))
        );
        for name in ["stable", "1.", "1.90.0-x86_64-unknown-linux-gnu", "1.90.0.1", "2.0"] {
            assert_eq!(Number::parse(name), None, "{name}");
        }
    }
}
