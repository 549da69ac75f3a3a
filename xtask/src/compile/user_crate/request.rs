//! Which packages to build, and how: cargo's own options.

use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Request {
    pub manifest: PathBuf,
    /// Empty for those that `cargo build` would choose.
    pub packages: Vec<String>,
    pub features: Vec<String>,
    pub no_default_features: bool,
    pub all_features: bool,
    /// `None` for `release`.
    pub profile: Option<String>,
    /// The known bugs that do not fail the crate, by name.
    pub allowed: Vec<String>,
    /// The ids that another compiler gave. These functions are wanted even if they hold no atomic now.
    pub partners: BTreeSet<String>,
}

impl Request {
    /// The options that ask for this on our command line.
    pub fn arguments(&self) -> Vec<String> {
        let mut words = vec!["--manifest-path".to_owned(), self.manifest.display().to_string()];
        words.extend(self.selection());
        words.extend(self.profile.iter().map(|name| format!("--profile={name}")));
        words.extend(self.allowed.iter().map(|name| format!("--allow={name}")));
        words
    }

    pub(super) fn cargo_profile(&self) -> &str {
        self.profile.as_deref().unwrap_or("release")
    }

    /// The options that choose packages and features.
    pub(super) fn selection(&self) -> impl Iterator<Item = String> {
        let packages = self.packages.iter().map(|name| format!("--package={name}"));
        packages
            .chain(self.features.iter().map(|names| format!("--features={names}")))
            .chain(self.no_default_features.then(|| "--no-default-features".to_owned()))
            .chain(self.all_features.then(|| "--all-features".to_owned()))
    }
}
