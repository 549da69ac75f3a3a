//! The changes that a team has reviewed and accepts.
//!
//! An entry names its checks and the fingerprints of what changed in them. The same cause in one
//! more check, or a further change in an accepted check, is therefore not accepted.
//!
//! Version 1 of the file has the same fields, but its fingerprints hash sentences and so match
//! nothing. Each fingerprint shows its own version, so one file can hold entries of both.

mod patterns;

use super::{Class, Fingerprint, Member, Pair, Reason, State};
use crate::model::{Location, Outcome, Problem, Scope};
use itertools::Itertools;
pub use patterns::Pattern;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::sync::Arc;
use toml::Spanned;

const VERSION: i64 = 2;
/// What a new file starts with.
pub const PREAMBLE: &str = "version = 2";

#[derive(Debug, Default)]
pub struct Accepted {
    entries: Vec<Entry>,
}

#[derive(Debug)]
pub struct Entry {
    pub class: Class,
    /// For the reader; the fingerprints decide.
    pub cause: String,
    pub reason: String,
    pub location: Location,
    checks: Vec<Pattern>,
    fingerprints: BTreeSet<Fingerprint>,
    /// Whether it has a fingerprint of version 1.
    pub is_outdated: bool,
}

/// An entry that accepted nothing.
#[derive(Debug)]
pub struct Unused<'a> {
    pub entry: &'a Entry,
    /// False if a narrower selection left out all its checks.
    pub is_stale: bool,
}

#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<i64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    accept: Vec<Written>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    class: Class,
    cause: Spanned<String>,
    reason: Spanned<String>,
    checks: Vec<Spanned<String>>,
    fingerprints: Vec<String>,
}

impl Accepted {
    pub fn parse(file: &str, text: &str) -> Result<Self, Box<Problem>> {
        let source = Source::new(file, text);
        let malformed = |error: toml::de::Error| {
            source.problem(error.span().unwrap_or_default().start, error.message())
        };
        match toml::from_str::<Versioned>(text).map_err(malformed)?.version {
            None => {
                return Err(source.problem(0, &format!("the file must start with `{PREAMBLE}`")));
            }
            Some(version) if !(1..=VERSION).contains(version.get_ref()) => {
                let message = format!(
                    "this asmgate reads versions 1 to {VERSION} of the file; upgrade asmgate"
                );
                return Err(source.problem(version.span().start, &message));
            }
            Some(_) => {}
        }
        let written = toml::from_str::<File>(text).map_err(malformed)?.accept;
        Ok(Self { entries: written.into_iter().map(|entry| source.entry(entry)).try_collect()? })
    }

    pub fn reason_for(&self, member: &Member) -> Option<&str> {
        self.entries.iter().find(|entry| entry.accepts(member)).map(|entry| &*entry.reason)
    }

    pub fn unused(
        &self,
        members: &[Member],
        pairs: &[(Pair, State)],
        scope: &Scope,
    ) -> Vec<Unused<'_>> {
        let is_whole = *scope == Scope { all_targets: scope.all_targets, ..Scope::default() };
        let compared = || pairs.iter().filter(|(_, state)| *state != State::NotCompared);
        let unused =
            self.entries.iter().filter(|entry| !members.iter().any(|member| entry.accepts(member)));
        unused
            .map(|entry| Unused {
                entry,
                is_stale: is_whole || compared().any(|(pair, _)| entry.names(pair.either())),
            })
            .collect()
    }
}

impl Entry {
    fn accepts(&self, member: &Member) -> bool {
        let Reason { class, fingerprint, formerly, .. } = &*member.reason;
        self.class == *class
            && formerly.iter().chain([fingerprint]).any(|own| self.fingerprints.contains(own))
            && self.names(member.pair.either())
    }

    pub fn names(&self, check: &Outcome) -> bool {
        self.checks.iter().any(|pattern| pattern.matches(&check.name, &check.profile.name))
    }
}

struct Source<'a> {
    file: Arc<str>,
    text: &'a str,
    line_ends: Vec<usize>,
}

impl<'a> Source<'a> {
    fn new(file: &str, text: &'a str) -> Self {
        Self {
            file: file.into(),
            text,
            line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        }
    }

    fn entry(&self, written: Written) -> Result<Entry, Box<Problem>> {
        if written.reason.get_ref().trim().is_empty() {
            return Err(
                self.problem(written.reason.span().start, "an accepted change needs a reason")
            );
        }
        let pattern = |text: &Spanned<String>| {
            Pattern::parse(text.get_ref()).ok_or_else(|| {
                self.problem(
                    text.span().start,
                    "expected `NAME@PROFILE`, in which a segment may be `{a,b}`",
                )
            })
        };
        let parsed = written.fingerprints.iter().map(|text| Fingerprint::parse(text)).collect_vec();
        Ok(Entry {
            class: written.class,
            location: self.location(written.cause.span().start),
            cause: written.cause.into_inner(),
            reason: written.reason.into_inner(),
            checks: written.checks.iter().map(pattern).try_collect()?,
            is_outdated: parsed.contains(&None),
            fingerprints: parsed.into_iter().flatten().collect(),
        })
    }

    fn location(&self, offset: usize) -> Location {
        let index = self.line_ends.partition_point(|&end| end < offset);
        let start = index.checked_sub(1).map_or(0, |before| self.line_ends[before] + 1);
        let line = self.text[start..].lines().next().unwrap_or_default();
        Location {
            file: self.file.clone(),
            line: index + 1,
            text: line.chars().take(400).collect(),
        }
    }

    fn problem(&self, offset: usize, message: &str) -> Box<Problem> {
        Box::new(Problem {
            location: Some(self.location(offset)),
            ..Problem::new(message.trim_end())
        })
    }
}
