//! Everything that one compiler did with one selection of checks.

use super::{
    BugNote, Built, CompilerInfo, Location, Origin, Outcome, SkipKind, Status, Target,
    without_ordinal,
};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::{fmt, str::FromStr};

#[derive(Debug, Clone)]
pub struct Run {
    pub compiler: CompilerInfo,
    pub judge: Judge,
    pub scope: Scope,
    /// Every selected target that the compiler described, sorted by name.
    pub targets: Vec<Arc<Target>>,
    /// Sorted by profile name, then by check name. No id occurs twice.
    pub outcomes: Vec<Outcome>,
    /// Parts of the job that could not be done.
    pub problems: Vec<Problem>,
    /// The known-bug entries that cover a finding of this run, were expected to, or cannot be traced.
    pub bugs: Vec<BugNote>,
    /// For a user's crate, what was built for each profile, by the profile's name. Empty for other
    /// subjects, and in a version 1 saved run.
    pub built: BTreeMap<String, Built>,
    /// For a crate's run that is saved or compared, the ids of the functions that have code but no
    /// atomic or `asm!`, less the numbers of namesakes. They tell a function that has lost its
    /// atomics from one that was inlined.
    pub plain_functions: BTreeSet<String>,
    /// The outcomes of those functions and of all that are not selected, in the order of `outcomes`.
    /// They are no checks, but a gate needs each one that leads to a site under either compiler.
    pub spares: Vec<Outcome>,
}

/// What reached the verdicts of a run. Two judges can find different faults in the same code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Judge {
    /// Matches the shapes of instructions and computes no values, as in a version 1 saved run.
    Shapes,
    /// Runs the code on the machine model.
    Model,
}

/// Why a run did not judge what it was asked to. It makes the exit status 2. Unlike a `Problem` it is
/// not saved, since a gate may still learn something from the run.
#[derive(Debug, Clone, Copy)]
pub enum Unjudged<'a> {
    /// The compiler refuses to build the crate.
    Build(&'a Outcome),
    /// The first function on its profile that an error in another function hides.
    Hidden(&'a Outcome),
    /// No function of the crate is judged on this profile.
    Profile(&'a str),
    /// No check passed, failed or hit a known bug.
    Everything,
}

fn plain_id(function: &Outcome) -> String {
    format!("{}@{}", without_ordinal(&function.name), function.profile.name)
}

impl Run {
    pub fn sort(&mut self) {
        for outcomes in [&mut self.outcomes, &mut self.spares] {
            outcomes.sort_by(|a, b| (&a.profile.name, &a.name).cmp(&(&b.profile.name, &b.name)));
        }
    }

    /// Makes spares of the other functions of a crate, and drops any other check.
    pub fn keep_checks(&mut self, is_kept: impl Fn(&Outcome) -> bool) {
        for spare in self.spares.iter().filter(|own| !is_kept(own)) {
            self.plain_functions.remove(&plain_id(spare));
        }
        let others = self.outcomes.extract_if(.., |own| !is_kept(own));
        self.spares.extend(others.filter(|own| own.origin == Origin::CrateFunction));
        self.sort();
    }

    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        for outcome in &self.outcomes {
            *match outcome.status() {
                Status::Passed => &mut summary.passed,
                Status::Failed => &mut summary.failed,
                Status::KnownBug => &mut summary.known_bugs,
                Status::Skipped => &mut summary.skipped,
            } += 1;
        }
        summary
    }

    /// Whether something could not be run, which `--strict` makes an error.
    pub fn has_gaps(&self) -> bool {
        let mut skips = self.outcomes.iter().filter_map(|outcome| outcome.skip.as_ref());
        skips.any(|skip| skip.kind != SkipKind::NotApplicable)
    }

    /// Whether `function`, of another run, has code in this one but no atomic or `asm!`.
    pub fn has_plain_function(&self, function: &Outcome) -> bool {
        self.plain_functions.contains(&plain_id(function))
    }

    /// Leaves out what `problems` already explain.
    pub fn unjudged(&self) -> Vec<Unjudged<'_>> {
        let is_judged = |outcome: &Outcome| outcome.status() != Status::Skipped;
        // One job's share may be empty, or all skipped.
        let is_whole = self.scope.partition.is_none();
        let mut found = Vec::new();
        let mut with_outcomes = BTreeSet::new();
        for outcomes in self.outcomes.chunk_by(|a, b| a.profile.name == b.profile.name) {
            let first = &outcomes[0];
            with_outcomes.insert(&first.profile.name);
            if first.origin == Origin::CrateBuild {
                found.push(Unjudged::Build(first));
            } else if first.origin == Origin::CrateFunction {
                let hidden = outcomes.iter().find(|own| own.is_skipped_as(SkipKind::Hidden));
                let is_bare = is_whole && !outcomes.iter().any(is_judged);
                let bare = is_bare.then_some(Unjudged::Profile(&first.profile.name));
                found.extend(hidden.map(Unjudged::Hidden).or(bare));
            }
        }
        // A `--target` may stand for several profiles, of which one with checks is enough.
        if is_whole && self.scope.targets.is_empty() {
            let empty = self.built.keys().filter(|profile| !with_outcomes.contains(profile));
            found.extend(empty.map(|profile| Unjudged::Profile(profile)));
        }
        let has_problem =
            |name| self.problems.iter().any(|problem| problem.profile.as_deref() == Some(name));
        found.retain(|own| !matches!(*own, Unjudged::Profile(name) if has_problem(name)));
        let is_explained = !found.is_empty() || !self.problems.is_empty();
        if is_whole && !is_explained && !self.outcomes.iter().any(is_judged) {
            found.push(Unjudged::Everything);
        }
        found
    }

    pub fn exit(&self, strict: bool) -> Exit {
        if !self.problems.is_empty() || !self.unjudged().is_empty() || (strict && self.has_gaps()) {
            Exit::Incomplete
        } else if self.summary().failed > 0 || self.outcomes.iter().any(Outcome::is_made_wrong) {
            Exit::Failed
        } else {
            Exit::Success
        }
    }
}

/// What was asked for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub filters: Vec<String>,
    /// The `--skip` values.
    pub skips: Vec<String>,
    /// The `--target` values; empty for the default targets.
    pub targets: Vec<String>,
    pub all_targets: bool,
    pub partition: Option<Partition>,
}

impl Scope {
    /// Whether the filters select the check `name` on `profile`, and no `--skip` leaves it out.
    pub fn selects(&self, name: &str, profile: &str) -> bool {
        let in_id = |filter: &String| match filter.rsplit_once('@') {
            Some((end, start)) if name.ends_with(end) && profile.starts_with(start) => true,
            _ => name.contains(filter.as_str()) || profile.contains(filter.as_str()),
        };
        (self.filters.is_empty() || self.filters.iter().any(in_id)) && !self.skips.iter().any(in_id)
    }
}

/// Job `index` of `count`, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Partition {
    pub index: usize,
    pub count: usize,
}

impl FromStr for Partition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers =
            text.split_once('/').and_then(|(k, n)| Some((k.parse().ok()?, n.parse().ok()?)));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("expected K/N with K from 1 to N, such as 2/4".to_owned()),
        }
    }
}

impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// A malformed case, a target with no `core`, or the like. It makes the exit status 2.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    pub location: Option<Location>,
    /// The profile that it kept from running, if it concerns just one.
    pub profile: Option<String>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, location: None, profile: None }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub struct Summary {
    pub passed: usize,
    pub failed: usize,
    pub known_bugs: usize,
    pub skipped: usize,
}

/// The exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    Incomplete = 2,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_is_a_substring_of_the_whole_id() {
        let (name, profile) = ("atomics/fence/SeqCst", "x86_64-linux");
        let id = format!("{name}@{profile}");
        let selects = |filter: &str| {
            Scope { filters: vec![filter.to_owned()], ..Scope::default() }.selects(name, profile)
        };
        for start in 0..id.len() {
            assert!((start..=id.len()).all(|end| selects(&id[start..end])));
        }
        assert!(!selects("fence@x86_64") && !selects("SeqCst@linux") && !selects("load"));
    }

    #[test]
    fn a_partition_lies_between_one_and_the_count() {
        assert_eq!("2/4".parse(), Ok(Partition { index: 2, count: 4 }));
        for bad in ["0/4", "5/4", "1/0", "2", "a/b"] {
            assert!(bad.parse::<Partition>().is_err(), "{bad}");
        }
    }
}
