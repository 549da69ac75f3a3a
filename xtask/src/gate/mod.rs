//! Two runs to classified changes. Nothing here does I/O.

pub mod accepted;
pub mod bisect;
mod cause;
mod check;
mod coverage;
mod paths;
mod profile;

pub use cause::Level;
pub use coverage::narrow;

use crate::model::{BugNote, Exit, Outcome, Problem, Run};
use accepted::{Accepted, Unused};
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// In the order in which reports list them.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    serde::Serialize,
    serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    Regression,
    Review,
    Fixed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Pass,
    Review,
    Fail,
}

/// One check on both sides. At least one is there.
#[derive(Debug, Clone, Copy)]
pub struct Pair<'a> {
    pub old: Option<&'a Outcome>,
    pub new: Option<&'a Outcome>,
}

impl<'a> Pair<'a> {
    /// For the name and the profile, which the sides share.
    pub fn either(self) -> &'a Outcome {
        self.new.or(self.old).expect("a pair comes from one of the two runs")
    }
}

/// What became of a pair, apart from its changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Same,
    Cosmetic,
    Changed,
    NotCompared,
}

/// One reason why one check changed. Checks with equal code share it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reason {
    pub class: Class,
    pub cause: String,
    pub rule: Option<String>,
    pub known_bug: Option<Arc<str>>,
    pub level: Level,
    /// For the reader of one example.
    pub detail: Option<String>,
    /// Stands for the cause and its particulars in the accepted-changes file.
    pub fingerprint: String,
}

/// The checks that changed for one cause.
#[derive(Debug)]
pub struct Change<'a> {
    /// In the order of a run, and never empty.
    pub members: Vec<Member<'a>>,
    /// The reason given in the accepted-changes file.
    pub accepted: Option<&'a str>,
    /// The member with the least to read.
    pub example: Member<'a>,
    pub bug: Option<&'a BugNote>,
}

#[derive(Debug, Clone)]
pub struct Member<'a> {
    pub pair: Pair<'a>,
    pub reason: Arc<Reason>,
}

/// Checks, or parts of checks, that were not compared for one reason.
#[derive(Debug)]
pub struct Gap<'a> {
    pub reason: String,
    pub checks: Vec<&'a Outcome>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Policy<'a> {
    pub deny_review: bool,
    pub strict: bool,
    pub accepted: Option<&'a Accepted>,
}

pub struct Comparison<'a> {
    pub old: &'a Run,
    pub new: &'a Run,
    pub policy: Policy<'a>,
    /// Every check that applies to either side, in the order of a run.
    pub pairs: Vec<(Pair<'a>, State)>,
    /// Regressions first and the accepted last; within a class, the widest first.
    pub changes: Vec<Change<'a>>,
    pub gaps: Vec<Gap<'a>>,
    /// Checks that fail on both sides in the same way, known bugs aside.
    pub still_failing: Vec<&'a Outcome>,
    pub unused: Vec<Unused<'a>>,
    pub problems: Vec<Problem>,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a Run, new: &'a Run, policy: Policy<'a>) -> Self {
        let by_profile =
            |run: &'a Run| run.outcomes.chunk_by(|a, b| a.profile.name == b.profile.name);
        let profiles = by_profile(old)
            .merge_join_by(by_profile(new), |a, b| a[0].profile.name.cmp(&b[0].profile.name));
        let profiles = profiles.map(|sides| sides.or(&[], &[])).collect_vec();
        let ir_memory = cause::IrMemory::default();
        let parts: Vec<_> = profiles
            .into_par_iter()
            .with_max_len(1)
            .map(|sides| profile::compare((old, new), sides, &ir_memory))
            .collect();
        let problems = coverage::problems(old, new, &parts);

        let (mut pairs, mut members, mut still_failing) = (Vec::new(), Vec::new(), Vec::new());
        let mut gaps = BTreeMap::<_, Vec<_>>::new();
        for part in parts {
            pairs.extend(part.pairs);
            members.extend(part.members);
            still_failing.extend(part.still_failing);
            part.gaps
                .into_iter()
                .for_each(|(reason, checks)| gaps.entry(reason).or_default().extend(checks));
        }
        let gaps = gaps.into_iter().map(|(reason, checks)| Gap { reason, checks });
        let gaps = gaps.sorted_by_key(|gap| std::cmp::Reverse(gap.checks.len())).collect();
        let unused = policy
            .accepted
            .map(|file| file.unused(&members, &pairs, &new.scope))
            .unwrap_or_default();
        let changes = group(members, old, new, policy.accepted);
        Self { old, new, policy, pairs, changes, gaps, still_failing, unused, problems }
    }

    pub fn count(&self, state: State) -> usize {
        self.pairs.iter().filter(|(_, own)| *own == state).count()
    }

    pub fn compared(&self) -> usize {
        self.pairs.len() - self.count(State::NotCompared)
    }

    /// The changes of `class` that nobody has accepted.
    pub fn open(&self, class: Class) -> impl Iterator<Item = &Change<'a>> {
        self.changes
            .iter()
            .filter(move |change| change.class() == class && change.accepted.is_none())
    }

    /// Whether `change` by itself makes the exit status 1.
    pub fn is_failed_by(&self, change: &Change) -> bool {
        let is_denied = self.policy.deny_review && change.class() == Class::Review;
        change.accepted.is_none() && (change.class() == Class::Regression || is_denied)
    }

    pub fn is_complete(&self) -> bool {
        self.problems.is_empty() && (self.gaps.is_empty() || !self.policy.strict)
    }

    /// An incomplete comparison fails, so that a script that reads only this cannot take it for a pass.
    pub fn verdict(&self) -> Verdict {
        if !self.is_complete() || self.open(Class::Regression).next().is_some() {
            Verdict::Fail
        } else if self.open(Class::Review).next().is_some() {
            Verdict::Review
        } else {
            Verdict::Pass
        }
    }

    pub fn exit(&self) -> Exit {
        if !self.is_complete() {
            Exit::Incomplete
        } else if self.changes.iter().any(|change| self.is_failed_by(change)) {
            Exit::Failed
        } else {
            Exit::Success
        }
    }
}

impl<'a> Change<'a> {
    pub fn class(&self) -> Class {
        self.example.reason.class
    }

    pub fn cause(&self) -> &str {
        &self.example.reason.cause
    }

    /// Each once, though a check can change twice for one cause.
    pub fn checks(&self) -> Vec<&'a Outcome> {
        let checks = self.members.iter().map(|member| member.pair.either());
        checks.dedup_by(|a, b| std::ptr::eq(*a, *b)).collect()
    }
}

fn group<'a>(
    members: Vec<Member<'a>>,
    old: &'a Run,
    new: &'a Run,
    accepted: Option<&'a Accepted>,
) -> Vec<Change<'a>> {
    let mut groups = BTreeMap::<_, Vec<Member>>::new();
    for member in &members {
        let acceptance = accepted.and_then(|file| file.reason_for(member));
        groups
            .entry((member.reason.class, &member.reason.cause, acceptance))
            .or_default()
            .push(member.clone());
    }
    let changes = groups.into_iter().filter_map(|((.., accepted), members)| {
        let example = members.iter().min_by_key(|member| reading_length(member.pair))?.clone();
        let mut notes = new.bugs.iter().chain(&old.bugs);
        let bug = notes.find(|note| example.reason.known_bug.as_ref() == Some(&note.name));
        Some(Change { members, accepted, example, bug })
    });
    let order = |change: &Change| {
        (change.accepted.is_some(), change.class(), std::cmp::Reverse(change.members.len()))
    };
    changes.sorted_by_key(order).collect()
}

/// An example that holds all of its code, in few lines, comes first.
fn reading_length(pair: Pair) -> (bool, bool, usize, usize) {
    let kept =
        || [pair.old, pair.new].into_iter().flatten().filter_map(|side| side.evidence.as_deref());
    let seen = || kept().filter_map(|evidence| evidence.observation.as_deref());
    let lines = |text: &str| memchr::memchr_iter(b'\n', text.as_bytes()).count();
    let length = seen().map(|seen| lines(&seen.ir) + lines(&seen.asm)).sum::<usize>()
        + kept().map(|evidence| lines(&evidence.reproducer.body)).sum::<usize>();
    (
        seen().count() < 2,
        seen().any(|seen| !seen.callees.is_empty()),
        length,
        pair.either().name.len(),
    )
}
