//! Two runs to classified changes. Nothing here does I/O.

pub mod accepted;
mod attribution;
pub mod bisect;
mod callers;
mod cause;
mod check;
mod coverage;
mod fingerprint;
mod gap;
mod paths;
mod profile;
mod shift;
mod sites;

pub use cause::Level;
pub use coverage::{Shortfall, narrow};
pub use fingerprint::Fingerprint;
pub use gap::{Absence, GapReason, Limit};
pub use paths::Witness;

use crate::model::cause::{Cause, Written};
use crate::model::event::Event;
use crate::model::{BugNote, Exit, Finding, Judge, Origin, Outcome, Run};
use accepted::{Accepted, Unused};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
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

/// Displayed as on the command line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Side {
    Old,
    New,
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
    pub cause: Cause,
    pub level: Level,
    /// The finding that came or went, if the verdict changed.
    pub finding: Option<Finding>,
    /// A path that only one side has, if the flow changed.
    pub witness: Option<Witness<Event>>,
    /// Stands for the cause and its particulars in the accepted-changes file.
    pub fingerprint: Fingerprint,
    /// Others that accept it: those that it has against a run without line tables.
    pub formerly: Vec<Fingerprint>,
    /// In a crate, where it is.
    pub sites: BTreeSet<Written>,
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
    pub reason: GapReason<'a>,
    pub checks: Vec<&'a Outcome>,
    /// In a crate, those that could not be compared.
    pub sites: BTreeSet<Written>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Policy<'a> {
    pub deny_review: bool,
    pub strict: bool,
    /// Whether NEW was read from a file, instead of being run on the selection.
    pub is_new_saved: bool,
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
    pub shortfalls: Vec<Shortfall<'a>>,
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
        let shortfalls = coverage::shortfalls(old, new, policy.is_new_saved, &parts);

        let (mut pairs, mut members, mut still_failing) = (Vec::new(), Vec::new(), Vec::new());
        let mut gaps = BTreeMap::<_, Vec<_>>::new();
        let mut untraced = BTreeMap::<_, BTreeSet<_>>::new();
        for part in parts {
            for (reason, sites) in part.untraced {
                untraced.entry(reason).or_default().extend(sites);
            }
            pairs.extend(part.pairs);
            members.extend(part.members);
            still_failing.extend(part.still_failing);
            part.gaps
                .into_iter()
                .for_each(|(reason, checks)| gaps.entry(reason).or_default().extend(checks));
        }
        let gaps = gaps.into_iter().map(|(reason, checks)| Gap {
            sites: untraced.remove(&reason).unwrap_or_default(),
            reason,
            checks,
        });
        let gaps = gaps.sorted_by_key(|gap| std::cmp::Reverse(gap.checks.len())).collect();
        let unused = policy
            .accepted
            .map(|file| file.unused(&members, &pairs, &new.scope))
            .unwrap_or_default();
        let changes = group(members, old, new, policy.accepted);
        Self { old, new, policy, pairs, changes, gaps, still_failing, unused, shortfalls }
    }

    pub fn count(&self, state: State) -> usize {
        self.pairs.iter().filter(|(_, own)| *own == state).count()
    }

    pub fn compared(&self) -> usize {
        self.pairs.len() - self.count(State::NotCompared)
    }

    /// The sides that judged a crate and do not record what they built, as in a version 1 saved run.
    pub fn unrecorded(&self) -> Vec<Side> {
        let lacks_record = |run: &Run| {
            let functions = run.outcomes.iter().filter(|outcome| outcome.origin.is_crate());
            functions
                .map(|outcome| &outcome.profile.name)
                .dedup()
                .any(|name| !run.built.contains_key(name))
        };
        let sides = [(Side::Old, self.old), (Side::New, self.new)];
        sides.into_iter().filter(|(_, run)| lacks_record(run)).map(|(side, _)| side).collect()
    }

    /// The side that was not run on the machine model, if the other was.
    pub fn unmodelled(&self) -> Option<Side> {
        match (self.old.judge, self.new.judge) {
            (Judge::Shapes, Judge::Model) => Some(Side::Old),
            (Judge::Model, Judge::Shapes) => Some(Side::New),
            _ => None,
        }
    }

    /// The changed checks whose case file is not the same on both sides.
    pub fn edited_cases(&self) -> Vec<&'a Outcome> {
        let file = |side: Option<&'a Outcome>| Some(&side?.evidence.as_ref()?.reproducer.body);
        let changed = self.pairs.iter().filter(|(_, state)| *state == State::Changed);
        let edited = changed.map(|(pair, _)| *pair).filter(|pair| {
            matches!(pair.either().origin, Origin::Case | Origin::PeerCase)
                && file(pair.old).zip(file(pair.new)).is_some_and(|(old, new)| old != new)
        });
        edited.map(Pair::either).collect()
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
        self.shortfalls.is_empty() && (self.gaps.is_empty() || !self.policy.strict)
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

    /// Each once, however often it was inlined.
    pub fn sites(&self) -> BTreeSet<&Written> {
        self.members.iter().flat_map(|member| &member.reason.sites).collect()
    }

    /// Each once, though a check can change twice for one cause.
    pub fn checks(&self) -> Vec<&'a Outcome> {
        let checks = self.members.iter().map(|member| member.pair.either());
        checks.unique_by(|check| std::ptr::from_ref(*check)).collect()
    }
}

fn group<'a>(
    members: Vec<Member<'a>>,
    old: &'a Run,
    new: &'a Run,
    accepted: Option<&'a Accepted>,
) -> Vec<Change<'a>> {
    // In the order of each cause's first check.
    let (mut groups, mut places) = (Vec::new(), FxHashMap::default());
    for member in &members {
        let acceptance = accepted.and_then(|file| file.reason_for(member));
        let place = places
            .entry((member.reason.class, &member.reason.cause, acceptance))
            .or_insert_with(|| {
                groups.push((acceptance, Vec::new()));
                groups.len() - 1
            });
        groups[*place].1.push(member.clone());
    }
    let changes = groups.into_iter().filter_map(|(accepted, members): (_, Vec<Member>)| {
        let example = members.iter().min_by_key(|member| reading_length(member.pair))?.clone();
        let name = example.reason.finding.as_ref().and_then(|finding| finding.known_bug.as_ref());
        let bug = new.bugs.iter().chain(&old.bugs).find(|note| name == Some(&note.name));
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
