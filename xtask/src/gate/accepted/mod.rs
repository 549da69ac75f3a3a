//! The changes that a team has reviewed and accepts.
//!
//! An entry names its checks and the fingerprints of what changed in them. The same cause in one
//! more check, or a further change in an accepted check, is therefore not accepted.

mod patterns;

use super::{Change, Class, Member, Pair, State};
use crate::model::{Location, Outcome, Problem, Scope};
use itertools::Itertools;
use patterns::Pattern;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::sync::Arc;
use toml::Spanned;

const VERSION: i64 = 1;
/// What a new file starts with.
pub const PREAMBLE: &str = "version = 1";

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
    fingerprints: BTreeSet<String>,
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
    fingerprints: BTreeSet<String>,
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
            Some(version) if *version.get_ref() != VERSION => {
                let message = format!(
                    "this asmgate reads only version {VERSION} of the file; upgrade asmgate"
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
        self.class == member.reason.class
            && self.fingerprints.contains(&member.reason.fingerprint)
            && self.names(member.pair.either())
    }

    fn names(&self, check: &Outcome) -> bool {
        self.checks.iter().any(|pattern| pattern.matches(&check.name, &check.profile.name))
    }
}

/// The entry that accepts `change`, once someone has filled in the reason.
pub fn entry_for(change: &Change) -> String {
    // JSON's strings are TOML's too, and always fit one line.
    let string = |text: &str| serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f");
    let checks = change.checks().into_iter().map(|check| (&*check.name, &*check.profile.name));
    let checks: String = Pattern::covering(checks)
        .iter()
        .map(|pattern| format!("    {},\n", string(&pattern.to_string())))
        .collect();
    let fingerprints =
        change.members.iter().map(|member| &member.reason.fingerprint).unique().sorted();
    let fingerprints = fingerprints.map(|fingerprint| string(fingerprint)).collect_vec();
    let fingerprints =
        fingerprints.chunks(6).map(|line| line.join(", ")).join(",\n                ");
    format!(
        "[[accept]]\nclass = \"{}\"\ncause = {}\nreason = \"\"\nchecks = [\n{checks}]\nfingerprints = [{fingerprints}]\n",
        change.class(),
        string(change.cause()),
    )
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
        Ok(Entry {
            class: written.class,
            location: self.location(written.cause.span().start),
            cause: written.cause.into_inner(),
            reason: written.reason.into_inner(),
            checks: written.checks.iter().map(pattern).try_collect()?,
            fingerprints: written.fingerprints,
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
