//! What became of one check.

use super::meaning::Observation;
use super::{Profile, Rule};
use std::borrow::Cow;
use std::sync::Arc;

#[derive(Debug, Clone)]
pub struct Outcome {
    /// The id without `@profile`.
    pub name: Arc<str>,
    pub profile: Arc<Profile>,
    /// Every broken rule, not only the first.
    pub findings: Vec<Finding>,
    /// Why the check, or part of it, did not run.
    pub skip: Option<Box<Skip>>,
    /// Always kept for a check with findings; for the rest, only in a run that is saved, compared or shown.
    pub evidence: Option<Box<Evidence>>,
}

impl Outcome {
    pub fn judged(name: Arc<str>, profile: &Arc<Profile>, findings: Vec<Finding>) -> Self {
        Self { name, profile: profile.clone(), findings, skip: None, evidence: None }
    }

    pub fn skipped(name: Arc<str>, profile: &Arc<Profile>, skip: Skip) -> Self {
        Self { skip: Some(Box::new(skip)), ..Self::judged(name, profile, Vec::new()) }
    }

    pub fn id(&self) -> String {
        format!("{}@{}", self.name, self.profile.name)
    }

    pub fn status(&self) -> Status {
        if self.findings.iter().any(|finding| finding.known_bug.is_none()) {
            Status::Failed
        } else if !self.findings.is_empty() {
            Status::KnownBug
        } else if self.skip.is_some() {
            Status::Skipped
        } else {
            Status::Passed
        }
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, serde::Serialize,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Passed,
    Skipped,
    KnownBug,
    Failed,
}

/// One broken rule.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Finding {
    /// A `Rule::name`. Owned only when read from a saved run.
    pub rule: Cow<'static, str>,
    /// The first line says what is wrong, free of registers, labels and paths: known-bug entries
    /// match it and the gate groups by it. Further lines give the details.
    pub message: String,
    pub location: Option<Box<Location>>,
    /// The name of the known-bug entry that covers this finding.
    pub known_bug: Option<Arc<str>>,
}

impl Finding {
    pub fn new(rule: &'static Rule, message: impl Into<String>) -> Self {
        Self {
            rule: Cow::Borrowed(rule.name),
            message: message.into(),
            location: None,
            known_bug: None,
        }
    }

    pub fn at(self, location: Location) -> Self {
        Self { location: Some(Box::new(location)), ..self }
    }

    pub fn headline(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

/// A line of a file that the user can open.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: usize,
    /// The line itself; empty when it is not at hand.
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Skip {
    pub kind: SkipKind,
    /// Equal for all checks that share the cause, since summaries group by it. Says how to mend it.
    pub reason: String,
}

impl Skip {
    pub fn new(kind: SkipKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SkipKind {
    /// The case itself says that it is not for this target. `--strict` accepts only this kind.
    NotApplicable,
    /// The compiler lacks the syntax, feature or target.
    OldCompiler,
    /// An emulator, a peer compiler or a standard library is not installed.
    MissingProgram,
    /// asmgate has no rules for the target, or does not support a directive.
    Unsupported,
}

/// What a reader needs to understand an outcome, and the gate to compare it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Evidence {
    pub reproducer: Reproducer,
    pub observation: Option<Arc<Observation>>,
    /// Where the function stands, for a function of the user's crate.
    pub location: Option<Location>,
}

/// `header` and `body` make one self-contained file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Reproducer {
    pub header: Arc<str>,
    pub body: Arc<str>,
    /// The compiler and its arguments, less the file name.
    pub command: Arc<[String]>,
}

/// Which outcomes keep their `Evidence`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Findings,
    Everything,
}

impl Detail {
    pub fn keeps(self, outcome: &Outcome) -> bool {
        self == Self::Everything || !outcome.findings.is_empty()
    }
}
