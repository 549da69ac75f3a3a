//! Which packages to build, and how: cargo's own options.

use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Request {
    pub manifest: PathBuf,
    /// Empty for those that `cargo build` would choose.
    pub packages: Vec<String>,
    /// Every member of the workspace, less the `excluded`.
    pub is_whole_workspace: bool,
    pub excluded: Vec<String>,
    /// Empty for the library and the programs.
    pub crates: BTreeSet<Crates>,
    pub features: Vec<String>,
    pub no_default_features: bool,
    pub all_features: bool,
    /// `None` for `release`.
    pub profile: Option<String>,
    /// Whether a lockfile that is missing or out of date is an error.
    pub is_locked: bool,
    /// The known bugs that do not fail the crate, by name.
    pub allowed: Vec<String>,
    /// The ids that another compiler gave. These functions are wanted even if they hold no atomic now.
    pub partners: BTreeSet<String>,
    /// Whether every function is kept, since a comparison needs some that have no site.
    pub keeps_spares: bool,
}

/// Some crates of each selected package: what cargo calls targets.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Crates {
    Library,
    All(Role),
    Named(Role, String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Bin,
    Example,
    Test,
    Bench,
}

impl Crates {
    pub fn option(&self) -> String {
        match self {
            Self::Library => "--lib".to_owned(),
            Self::All(Role::Bench) => "--benches".to_owned(),
            Self::All(role) => format!("--{role}s"),
            Self::Named(role, name) => format!("--{role}={name}"),
        }
    }

    fn role(&self) -> Option<Role> {
        match self {
            Self::Library => None,
            Self::All(role) | Self::Named(role, _) => Some(*role),
        }
    }
}

impl Request {
    /// The options that ask for this on our command line.
    pub fn arguments(&self) -> Vec<String> {
        let mut words = vec!["--manifest-path".to_owned(), self.manifest.display().to_string()];
        words.extend(self.selection());
        words.extend(self.crates.iter().map(Crates::option));
        words.extend(self.profile.iter().map(|name| format!("--profile={name}")));
        words.extend(self.is_locked.then(|| "--locked".to_owned()));
        words.extend(self.allowed.iter().map(|name| format!("--allow={name}")));
        words
    }

    pub(super) fn cargo_profile(&self) -> &str {
        self.profile.as_deref().unwrap_or("release")
    }

    /// Whether a crate in one of `roles` is asked for by an option.
    pub(super) fn names_any(&self, roles: &[Role]) -> bool {
        self.crates.iter().filter_map(Crates::role).any(|role| roles.contains(&role))
    }

    /// Whether the build has dev-dependencies, and sources outside the library and the programs.
    pub(super) fn is_for_development(&self) -> bool {
        self.names_any(&[Role::Example, Role::Test, Role::Bench])
    }

    /// The options that choose packages.
    pub(super) fn package_options(&self) -> impl Iterator<Item = String> {
        let packages = self.packages.iter().map(|name| format!("--package={name}"));
        packages
            .chain(self.is_whole_workspace.then(|| "--workspace".to_owned()))
            .chain(self.excluded.iter().map(|name| format!("--exclude={name}")))
    }

    /// The options that choose packages and features.
    pub(super) fn selection(&self) -> impl Iterator<Item = String> {
        self.package_options()
            .chain(self.features.iter().map(|names| format!("--features={names}")))
            .chain(self.no_default_features.then(|| "--no-default-features".to_owned()))
            .chain(self.all_features.then(|| "--all-features".to_owned()))
    }
}
