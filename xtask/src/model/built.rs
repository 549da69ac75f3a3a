//! What was built of a user's crate. Two runs compare compilers only if they had the same inputs.

use super::audit::Promise;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The inputs of one target's build. None of them may depend on the compiler, on the machine or
/// on where the checkout lies, so the standard library's own packages are left out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Built {
    /// The selected packages and all that they depend on.
    pub packages: BTreeSet<Package>,
    /// The options that chose among their crates, such as `--tests`.
    pub crates: Vec<String>,
    /// The cargo features that were enabled.
    pub features: BTreeSet<String>,
    /// The cargo profile.
    pub profile: String,
    /// The user's own flags for rustc.
    pub rustflags: Vec<String>,
    /// The `cfg`s that each package was compiled with, its features aside. They are no input, since
    /// a build script may choose them by the compiler.
    pub cfgs: BTreeMap<String, BTreeSet<String>>,
    /// The names of the selected packages, whose inline functions are judged too. Empty in a saved run
    /// that does not record them.
    pub selected: BTreeSet<String>,
    /// The options that `audit` finds broken, each with the outline of its block's template.
    pub broken_promises: BTreeSet<(Promise, String)>,
}

impl Built {
    pub fn has_inputs_of(&self, other: &Self) -> bool {
        let Self { packages, features, crates, profile, rustflags, .. } = self;
        (packages, features, crates, profile, rustflags)
            == (&other.packages, &other.features, &other.crates, &other.profile, &other.rustflags)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    /// A registry, a git repository with its commit, or a path from the workspace's root.
    pub source: String,
    /// Of its source files.
    pub digest: String,
}
