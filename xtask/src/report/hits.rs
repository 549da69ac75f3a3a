//! Where known bugs hit a user's crate, in the words that every format shares.

use super::digest::Checks;
use crate::model::{BugNote, Finding, Harm, Outcome, Standing};
use itertools::Itertools;
use std::fmt;

/// One place at which a known bug hits a function of a crate.
pub struct Hit<'a> {
    pub function: &'a Outcome,
    pub finding: &'a Finding,
    pub standing: Standing,
}

/// The gravest first. There are none outside a crate.
pub fn of<'a>(bug: &BugNote, checks: &Checks<'a>) -> Vec<Hit<'a>> {
    let hits = checks.0.iter().flat_map(|&function| {
        let own = function.findings.iter().filter(|own| own.known_bug.as_ref() == Some(&bug.name));
        own.unique_by(|finding| &finding.location)
            .filter_map(move |finding| Some(Hit { function, finding, standing: finding.standing? }))
    });
    hits.sorted_by_key(|hit| hit.standing).collect()
}

impl Hit<'_> {
    /// `file:line`, or nothing where no line is known.
    pub fn place(&self) -> String {
        let place = self.finding.location.as_ref().map(|at| format!("{}:{}", at.file, at.line));
        place.unwrap_or_default()
    }

    /// The function, its place and what the hit does to the run.
    pub fn line(&self) -> String {
        let at = Some(self.place()).filter(|at| !at.is_empty()).map(|at| format!(" at {at}"));
        format!("{}{}: {}", self.function.id(), at.unwrap_or_default(), self.standing)
    }
}

/// The harm and the workaround, each with its label, as far as the note has them.
pub fn advice(bug: &BugNote) -> impl Iterator<Item = (&'static str, String)> {
    let harm = bug.harm.map(|harm| ("harm", harm.to_string()));
    harm.into_iter().chain(bug.workaround.clone().map(|text| ("workaround", text)))
}

pub const UNTRACED: &str = "Known bugs that cannot be traced to a function";

impl fmt::Display for Harm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WrongBehaviour => "wrong behaviour",
            Self::LostProgress => "lost progress",
            Self::Cost => "cost",
        })
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fails => "fails the run",
            Self::Allowed => "allowed",
            Self::Tolerated => "does not fail the run",
            Self::Unreachable => "no selected package reaches it",
        })
    }
}
