//! What was built of a user's crate. Two runs compare compilers only if these records are equal.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The inputs of one target's build. Nothing in it may depend on the compiler, on the machine or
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
