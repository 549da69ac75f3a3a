//! The JSON of a saved run. Users commit these files: a field may be added with a default, and
//! nothing may be renamed or removed. Versions differ in the form of a finding, which is `F`.
//!
//! What checks share stands once in a table. A profile's checks are columns of indices, each
//! written as the step from the one before, which is mostly 0 or 1 and so packs well.

mod line_tables;
mod reading;
mod writing;

use crate::model::{self, Built, Origin, SkipKind};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct File<F> {
    #[serde(with = "Compiler")]
    compiler: model::CompilerInfo,
    /// Every run on the machine model says so.
    judge: Option<model::Judge>,
    filters: Vec<String>,
    skips: Vec<String>,
    selectors: Vec<String>,
    all_targets: bool,
    partition: Option<String>,
    targets: Vec<Description>,
    problems: Vec<Problem>,
    bugs: Vec<model::BugNote>,
    #[serde(default)]
    built: BTreeMap<String, Built>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    plain_functions: BTreeSet<String>,
    texts: Vec<Arc<str>>,
    commands: Vec<Arc<[String]>>,
    /// A name, and the header and body of its source, as indices of `texts`.
    checks: Vec<Source>,
    /// One for each of `checks`. Version 1 has none.
    origins: Option<Vec<Origin>>,
    /// IR, assembly and the callees' names, IR and assembly, as indices of `texts`.
    observations: Vec<Seen>,
    /// For each of `observations`, its own row of `line_tables` and then those of its callees.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lines: Vec<Vec<Option<usize>>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    line_tables: Vec<line_tables::Packed>,
    profiles: Vec<Column<F>>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    spares: Vec<Column<F>>,
}

type Source = (Arc<str>, usize, usize);

type Seen = (usize, usize, Vec<[usize; 3]>);

#[derive(Serialize, Deserialize)]
#[serde(remote = "model::CompilerInfo")]
struct Compiler {
    banner: String,
    release: semver::Version,
    channel: String,
    llvm: semver::Version,
    host: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "model::Profile")]
struct Profile {
    name: String,
    triple: String,
    features: String,
    cpu: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Description {
    #[serde(with = "Profile")]
    profile: model::Profile,
    cfg: String,
    features: String,
    cpu: String,
    llvm_triple: String,
}

#[derive(Serialize, Deserialize)]
struct Column<F> {
    #[serde(with = "Profile")]
    profile: model::Profile,
    checks: Vec<i64>,
    /// -1 where no evidence was kept.
    commands: Vec<i64>,
    /// -1 where no code was captured.
    observations: Vec<i64>,
    remarks: Vec<Remark<F>>,
}

/// What is rare enough to have no column.
#[derive(Serialize, Deserialize)]
struct Remark<F> {
    row: usize,
    findings: Vec<F>,
    skip: Option<Skip>,
    location: Option<model::Location>,
    /// Rows of `observations`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    other_copies: Vec<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sites: Option<Box<model::sites::SiteTally>>,
}

#[derive(Serialize, Deserialize)]
struct Skip(
    #[serde(with = "Kind")] SkipKind,
    String,
    #[serde(default, skip_serializing_if = "Option::is_none")] Option<model::fault::Complaint>,
);

#[derive(Serialize, Deserialize)]
#[serde(remote = "SkipKind", rename_all = "kebab-case")]
enum Kind {
    NotApplicable,
    OldCompiler,
    MissingProgram,
    Unsupported,
    Refused,
    Hidden,
}

#[derive(Serialize, Deserialize)]
struct Problem {
    message: String,
    help: Option<String>,
    location: Option<model::Location>,
    profile: Option<String>,
}
