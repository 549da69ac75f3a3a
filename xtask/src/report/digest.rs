//! A run grouped for reading: failures by cause, known bugs by entry, skips by reason.

use super::{example, gaps, words};
use crate::gate::Level;
use crate::model::meaning::source;
use crate::model::{
    BugNote, Exit, Finding, Origin, Outcome, Problem, Run, Skip, SkipKind, Summary, Untraced,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// How many lines stand before the one that a finding points at.
const LEAD_IN: usize = 12;

pub struct Digest<'a> {
    pub run: &'a Run,
    pub summary: Summary,
    pub strict: bool,
    pub exit: Exit,
    /// Why the run is incomplete, `--strict` aside.
    pub problems: Vec<Problem>,
    /// The widest first.
    pub failures: Vec<Failure<'a>>,
    pub known_bugs: Vec<(BugNote, Checks<'a>)>,
    /// Entries that were expected to cover a finding and did not.
    pub fixed_bugs: Vec<&'a BugNote>,
    /// Gaps first, then what does not apply.
    pub skips: Vec<(&'a Skip, Checks<'a>)>,
    repeat: &'a [String],
}

/// The checks that break one rule in one way.
pub struct Failure<'a> {
    pub checks: Checks<'a>,
    pub example: &'a Outcome,
    /// The example's finding.
    pub finding: &'a Finding,
}

/// In the order of the run, and never empty.
#[derive(Default)]
pub struct Checks<'a>(pub Vec<&'a Outcome>);

impl<'a> Checks<'a> {
    fn add(&mut self, outcome: &'a Outcome) {
        if !self.0.last().is_some_and(|last| std::ptr::eq(*last, outcome)) {
            self.0.push(outcome);
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn profiles(&self) -> Vec<&'a str> {
        self.0.iter().map(|outcome| outcome.profile.name.as_str()).dedup().collect()
    }

    pub fn topics(&self) -> Vec<&'a str> {
        self.0.iter().map(|outcome| topic(outcome)).unique().sorted().collect()
    }

    /// `12 checks on a, b and 3 more`.
    pub fn extent(&self, profiles: usize) -> String {
        let checks = words::count(self.count(), "check");
        format!("{checks} on {}", words::some_of(self.profiles(), profiles))
    }
}

impl<'a> Digest<'a> {
    pub fn new(run: &'a Run, strict: bool, repeat: &'a [String]) -> Self {
        let mut failures = BTreeMap::<_, Failure>::new();
        // Numbered in the order of their first checks.
        let mut faults = FxHashMap::default();
        let mut bugs = BTreeMap::<_, Checks>::new();
        let mut skips = BTreeMap::<_, (&Skip, Checks)>::new();
        for outcome in &run.outcomes {
            for finding in &outcome.findings {
                if let Some(name) = &finding.known_bug {
                    bugs.entry(name).or_default().add(outcome);
                    continue;
                }
                let place = finding.location.as_ref().map(|at| (&at.file, at.line));
                let next = faults.len();
                let first = || Failure { checks: Checks::default(), example: outcome, finding };
                let failure = failures
                    .entry((place, &finding.rule, *faults.entry(&finding.fault).or_insert(next)))
                    .or_insert_with(first);
                failure.checks.add(outcome);
                if size(outcome) < size(failure.example) {
                    (failure.example, failure.finding) = (outcome, finding);
                }
            }
            if let Some(skip) = outcome.skip.as_deref() {
                let key = (skip.kind == SkipKind::NotApplicable, &skip.reason);
                skips.entry(key).or_insert_with(|| (skip, Checks::default())).1.add(outcome);
            }
        }
        let widest_first = |checks: &Checks| std::cmp::Reverse(checks.count());
        let note = |name: &std::sync::Arc<str>| {
            let listed = run.bugs.iter().find(|bug| bug.name == *name).cloned();
            listed.unwrap_or_else(|| BugNote { name: name.clone(), ..BugNote::default() })
        };
        let is_fixed = |bug: &&BugNote| bug.untraced.is_none() && !bugs.contains_key(&bug.name);
        Self {
            run,
            summary: run.summary(),
            strict,
            exit: run.exit(strict),
            problems: gaps::of_run(run),
            failures: failures.into_values().sorted_by_key(|f| widest_first(&f.checks)).collect(),
            fixed_bugs: run.bugs.iter().filter(is_fixed).collect(),
            known_bugs: bugs.into_iter().map(|(name, checks)| (note(name), checks)).collect(),
            skips: skips
                .into_values()
                .sorted_by_key(|(skip, checks)| {
                    (skip.kind == SkipKind::NotApplicable, widest_first(checks))
                })
                .collect(),
            repeat,
        }
    }

    /// The bugs of this compiler that may hit the crate unseen.
    pub fn untraced_bugs(&self) -> impl Iterator<Item = (&'a BugNote, &'a Untraced)> {
        self.run.bugs.iter().filter_map(|bug| Some((bug, bug.untraced.as_ref()?)))
    }

    pub fn profile_count(&self) -> usize {
        self.run.outcomes.iter().map(|outcome| &outcome.profile.name).dedup().count()
    }

    pub fn verdict(&self) -> &'static str {
        match self.exit {
            Exit::Success => "ok",
            Exit::Failed => "failed",
            Exit::Incomplete => "incomplete",
        }
    }

    /// `10 passed, 0 failed, 2 known bugs, 1 skipped`.
    pub fn counts(&self) -> String {
        let Summary { passed, failed, known_bugs, skipped } = self.summary;
        let [passed, failed, skipped] = [passed, failed, skipped].map(words::number);
        let known_bugs = words::number(known_bugs);
        let wrong = match self.run.outcomes.iter().filter(|own| own.is_made_wrong()).count() {
            0 => String::new(),
            some => format!(" ({} made wrong)", words::number(some)),
        };
        format!(
            "{passed} passed, {failed} failed, {known_bugs} with known bugs{wrong}, {skipped} skipped"
        )
    }

    pub fn repeat(&self, outcome: &Outcome) -> String {
        words::repeat(self.repeat, outcome)
    }
}

/// The case file, operation or crate's function that a check belongs to.
pub fn topic(outcome: &Outcome) -> &str {
    let name = &*outcome.name;
    let slashes = name.match_indices('/').map(|(at, _)| at).collect_vec();
    match (outcome.origin, &slashes[..]) {
        (Origin::CrateFunction, _) | (_, []) => name,
        // The further segments of a long generated name are the axes of its matrix.
        (Origin::Matrix | Origin::PeerMatrix | Origin::Probe, [_, second, _, _, ..]) => {
            &name[..*second]
        }
        (_, [.., last]) => &name[..*last],
    }
}

fn size(outcome: &Outcome) -> usize {
    outcome.observation().map_or(0, |seen| seen.asm.len() + seen.ir.len())
}

/// The assembly of a check, or its IR where no assembly was captured. If a finding quotes an
/// instruction, this starts shortly before it, even if it is in a function that the check calls.
pub fn code(outcome: &Outcome) -> String {
    let Some(seen) = outcome.observation() else { return String::new() };
    let text = example::listing(outcome, if seen.asm.is_empty() { Level::Ir } else { Level::Asm })
        .unwrap_or_default();
    let words = str::split_whitespace;
    let instruction = main_finding(outcome).and_then(Finding::instruction);
    let quoted =
        instruction.and_then(|quote| text.lines().position(|line| words(line).eq(words(quote))));
    match quoted.filter(|&line| line > 2 * LEAD_IN) {
        Some(line) => ["..."]
            .into_iter()
            .chain(text.lines().skip(line - LEAD_IN).take(2 * LEAD_IN))
            .chain(["..."])
            .join("\n"),
        None => text,
    }
}

/// The source, IR and assembly that were kept for a check, each with its title.
pub fn listings(outcome: &Outcome) -> Vec<(&'static str, String)> {
    let mut listings = vec![("source", source(outcome).to_owned())];
    match outcome.observation() {
        Some(seen) if seen.asm.is_empty() => listings.push(("LLVM IR", code(outcome))),
        Some(seen) => {
            listings.extend([("LLVM IR", seen.ir.to_string()), ("assembly", code(outcome))])
        }
        None => {}
    }
    listings.retain(|(_, text)| !text.trim().is_empty());
    listings
}

/// The finding that decides an outcome's status.
pub fn main_finding(outcome: &Outcome) -> Option<&Finding> {
    outcome.findings.iter().min_by_key(|finding| (finding.known_bug.is_some(), finding.standing))
}

/// A problem as plain text, for the formats that have no place for its parts.
pub fn describe(problem: &crate::model::Problem) -> String {
    let place = problem.location.as_ref().map(|at| format!("{}:{}: ", at.file, at.line));
    let profile = problem.profile.as_ref().filter(|profile| !problem.message.contains(*profile));
    let profile = profile.map(|profile| format!("{profile}: "));
    let help = problem.help.as_ref().map(|help| format!("\nhelp: {help}"));
    [place, profile, Some(problem.message.clone()), help].into_iter().flatten().collect()
}
