//! What became of one check.

use super::fault::Complaint;
use super::meaning::Observation;
use super::sites::SiteTally;
use super::{Fault, Note, Profile, Rule, RuleName, Standing};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Debug, Clone)]
pub struct Outcome {
    /// The id without `@profile`.
    pub name: Arc<str>,
    pub profile: Arc<Profile>,
    pub origin: Origin,
    /// Every broken rule, not only the first.
    pub findings: Vec<Finding>,
    /// Why the check, or part of it, did not run.
    pub skip: Option<Box<Skip>>,
    /// Always kept for a check with findings; for the rest, only in a run that is saved, compared or shown.
    pub evidence: Option<Box<Evidence>>,
    /// Only for a function of a crate.
    pub sites: Option<Box<SiteTally>>,
}

impl Outcome {
    pub fn judged(
        name: Arc<str>,
        profile: &Arc<Profile>,
        origin: Origin,
        findings: Vec<Finding>,
    ) -> Self {
        Self {
            name,
            profile: profile.clone(),
            origin,
            findings,
            skip: None,
            evidence: None,
            sites: None,
        }
    }

    pub fn skipped(name: Arc<str>, profile: &Arc<Profile>, origin: Origin, skip: Skip) -> Self {
        Self { skip: Some(Box::new(skip)), ..Self::judged(name, profile, origin, Vec::new()) }
    }

    /// The only outcome of a target that the compiler does not have.
    pub fn missing_target(profile: &Arc<Profile>) -> Self {
        let skip = Skip::new(SkipKind::OldCompiler, "this compiler does not have the target");
        Self::skipped("target".into(), profile, Origin::MissingTarget, skip)
    }

    /// The only outcome of a target for which the compiler refuses to build the user's crate.
    pub fn refused_build(profile: &Arc<Profile>, refusal: Finding) -> Self {
        Self::judged("build".into(), profile, Origin::CrateBuild, vec![refusal])
    }

    pub fn id(&self) -> String {
        format!("{}@{}", self.name, self.profile.name)
    }

    /// The code that was kept.
    pub fn observation(&self) -> Option<&Observation> {
        self.evidence.as_ref()?.observation.as_deref()
    }

    /// The observation, then the other copies.
    pub fn copies(&self) -> impl Iterator<Item = &Arc<Observation>> {
        self.evidence.iter().flat_map(|kept| kept.observation.iter().chain(&kept.other_copies))
    }

    pub fn is_skipped_as(&self, kind: SkipKind) -> bool {
        self.skip.as_ref().is_some_and(|skip| skip.kind == kind)
    }

    /// Whether a known bug in this function of a crate fails the run.
    pub fn is_made_wrong(&self) -> bool {
        self.findings.iter().any(|finding| finding.standing == Some(Standing::Fails))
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

/// The name of a crate's function, less the number that tells namesakes apart.
pub fn without_ordinal(name: &str) -> &str {
    let numbered = name.rsplit_once('#').filter(|(_, ordinal)| ordinal.parse::<usize>().is_ok());
    numbered.map_or(name, |(plain, _)| plain)
}

/// Where a check comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// A case file in Rust.
    Case,
    /// A generated function in Rust.
    Matrix,
    /// A case file for another front end.
    PeerCase,
    /// A generated function for another front end.
    PeerMatrix,
    /// A program whose diagnostics are checked.
    Ui,
    /// A program that is run.
    Probe,
    /// A function of the user's crate or of one of its dependencies.
    CrateFunction,
    /// The build of the user's crate as a whole. It has an outcome only when it is refused.
    CrateBuild,
    /// Stands for all the checks of a target that the compiler does not have.
    MissingTarget,
}

impl Origin {
    /// Whether the compiler under test has no part in it.
    pub fn is_peer(self) -> bool {
        matches!(self, Self::PeerCase | Self::PeerMatrix)
    }

    /// Whether its outcome stands for all the checks of a target, whichever of them are selected.
    pub fn is_whole_target(self) -> bool {
        matches!(self, Self::CrateBuild | Self::MissingTarget)
    }

    pub fn is_crate(self) -> bool {
        matches!(self, Self::CrateFunction | Self::CrateBuild)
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

/// One broken rule. Saved runs hold it under these field names.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Finding {
    pub rule: RuleName,
    pub fault: Fault,
    pub location: Option<Box<Location>>,
    /// The name of the known-bug entry that covers this finding.
    pub known_bug: Option<Arc<str>>,
    /// Only for a known bug in a function of a crate.
    #[serde(default)]
    pub standing: Option<Standing>,
    pub details: Vec<Note>,
}

impl Finding {
    pub fn new(rule: &Rule, fault: impl Into<Fault>) -> Self {
        Self {
            rule: rule.into(),
            fault: fault.into(),
            location: None,
            known_bug: None,
            standing: None,
            details: Vec::new(),
        }
    }

    pub fn with(mut self, details: impl IntoIterator<Item = Note>) -> Self {
        self.details.extend(details);
        self
    }

    pub fn at(self, location: Location) -> Self {
        Self { location: Some(Box::new(location)), ..self }
    }

    /// Whether the two have one fault, or one known-bug entry covers both under one rule.
    pub fn is_like(&self, other: &Self) -> bool {
        let is_known = self.known_bug.is_some();
        self.fault == other.fault
            || (is_known && (&self.known_bug, &self.rule) == (&other.known_bug, &other.rule))
    }

    /// The machine instruction at fault, if there is one.
    pub fn instruction(&self) -> Option<&str> {
        self.details.iter().find_map(|note| match note {
            Note::Instruction(text) => Some(text.as_str()),
            _ => None,
        })
    }
}

/// A line of a file that the user can open.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: usize,
    /// The line itself; empty when it is not at hand.
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Skip {
    pub kind: SkipKind,
    /// Equal for all checks that share the cause, since summaries group by it. Says how to mend it.
    pub reason: String,
    /// The compiler's error, for `SkipKind::Refused` and `SkipKind::Hidden`.
    pub complaint: Option<Complaint>,
}

impl Skip {
    pub fn new(kind: SkipKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into(), complaint: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SkipKind {
    /// The case itself says that it is not for this target. `--strict` accepts only this kind.
    NotApplicable,
    /// The compiler lacks the syntax, feature or target.
    OldCompiler,
    /// An emulator, a peer compiler or a standard library is not installed.
    MissingProgram,
    /// asmgate has no rules for the target, or does not support a directive.
    Unsupported,
    /// A function of a crate does not compile on its own. It may be meant for callers with other
    /// features, so that is a fault only if another compiler compiles it.
    Refused,
    /// An error in one inline function of a crate keeps rustc from giving code for any.
    Hidden,
}

/// What a reader needs to understand an outcome, and the gate to compare it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Evidence {
    pub reproducer: Reproducer,
    pub observation: Option<Arc<Observation>>,
    /// The code of a crate's function in other codegen units, where that differs.
    pub other_copies: Vec<Arc<Observation>>,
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
