//! Which packages to build, and how: cargo's own options.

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
}

impl Request {
    /// The options that ask for this on our command line.
    pub fn arguments(&self) -> Vec<String> {
        let mut words = vec!["--manifest-path".to_owned(), self.manifest.display().to_string()];
        words.extend(self.packages.iter().map(|name| format!("--package={name}")));
        words.extend(self.feature_arguments());
        words.extend(self.profile.iter().map(|name| format!("--profile={name}")));
        words
    }

    pub(super) fn feature_arguments(&self) -> Vec<String> {
        let named = self.features.iter().map(|names| format!("--features={names}"));
        named
            .chain(self.no_default_features.then(|| "--no-default-features".to_owned()))
            .chain(self.all_features.then(|| "--all-features".to_owned()))
            .collect()
    }
}
