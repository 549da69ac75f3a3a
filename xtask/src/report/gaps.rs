//! What a gate did not compare, and why it or a run is incomplete, in words.

use super::digest::Checks;
use super::words;
use crate::gate::{Absence, Comparison, GapReason, Limit, Shortfall, Side};
use crate::model::{Built, Outcome, Package, Problem, Run, Unjudged};
use itertools::Itertools;
use std::collections::BTreeSet;
use std::fmt;

/// How many differences between two builds are named.
const MOST_DIFFERENCES: usize = 20;

impl fmt::Display for GapReason<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoTarget(None) => write!(f, "neither compiler has the target"),
            Self::NoTarget(Some(side)) => write!(f, "{side} does not have the target"),
            Self::OnlyOld(absence) => write!(f, "only OLD ran it: {}", excuse(*absence, Side::New)),
            Self::OnlyNew { absence, holds } => {
                let fails = if *holds { "" } else { ", and it does not hold there" };
                write!(f, "only NEW ran it{fails}: {}", excuse(*absence, Side::Old))
            }
            Self::Neither(skip) => write!(f, "neither ran it: {}", skip.reason),
            Self::NoCode { known_bug: None } => write!(f, "neither compiler gave code for it"),
            Self::NoCode { known_bug: Some(bug) } => {
                write!(f, "neither compiler gave code for it, by the known bug {bug}")
            }
            Self::OldStarved => write!(f, "the machine stopped OLD before it gave code"),
            Self::OtherBuild => write!(f, "OLD and NEW did not build the same code"),
            Self::PartlySkipped(skip) => write!(f, "compared in part: {}", skip.reason),
            Self::PartlyRead(limit) => write!(f, "compared in part: {}", unread(*limit)),
        }
    }
}

fn excuse(absence: Absence, side: Side) -> String {
    match absence {
        Absence::Skipped(skip) => skip.reason.clone(),
        Absence::NoPartner => {
            "the function has no partner; the other compiler may have inlined it".to_owned()
        }
        Absence::NotBuilt => format!("{side} does not build the crate"),
        Absence::NoSuchCheck => "the other has no such check".to_owned(),
    }
}

fn unread(limit: Limit) -> &'static str {
    match limit {
        Limit::OneSided => "only one side has the function's IR or assembly",
        Limit::NoLifter => {
            "the assembly differs and asmgate cannot lift the target's instructions; only the IR was compared"
        }
        Limit::OneSideDispatches => {
            "only one compiler inlines `core`'s choice among the orderings; only the findings were compared"
        }
        Limit::UntracedSites => {
            "nothing shows that NEW keeps every copy of a site, and the stores before it: it is in a branch which NEW leaves out, in code that the two copy or merge differently, or in library code that NEW replaces"
        }
        Limit::UnmatchedValues => {
            "nothing shows that NEW comes to a site under OLD's conditions and with its operands, and has the same stores, calls and result around it: the two compute them from other values, or differ on values that may never occur"
        }
        Limit::TooLarge => {
            "the function has too many paths to follow; only its sets of instructions were compared"
        }
    }
}

impl Comparison<'_> {
    /// Why the comparison is incomplete.
    pub fn problems(&self) -> Vec<Problem> {
        self.shortfalls.iter().map(problem).collect()
    }

    /// What the reader must know before trusting the verdict, though it does not change it.
    pub fn notes(&self) -> Vec<String> {
        let note = |side| {
            format!(
                "{side} does not record what was built, so it is unknown whether the sources, dependencies \
                 and options are the same on both sides; a run that is saved again records them"
            )
        };
        let edited = self.edited_cases();
        let of_edits = edited.first().map(|first| {
            format!(
                "OLD and NEW ran different versions of the case file of {}, such as {}, so the change \
                 need not be the compiler's; save the baseline again with the present suite",
                words::count(edited.len(), "changed check"),
                first.id()
            )
        });
        let of_judges = self.unmodelled().map(|side| {
            format!(
                "{side} was saved by an asmgate that did not run code on the machine model, so a known \
                 bug that only one side shows in equivalent code counts as no change; save {side} again \
                 with `test --save`"
            )
        });
        self.unrecorded().into_iter().map(note).chain(of_judges).chain(of_edits).collect()
    }
}

/// The problems of `run`, and what it left unjudged.
pub fn of_run(run: &Run) -> Vec<Problem> {
    let on = |profile: &str, why: &str| Problem {
        profile: Some(profile.to_owned()),
        ..Problem::new(format!("nothing is judged on {profile}: {why}"))
    };
    let unjudged = run.unjudged().into_iter().map(|unjudged| match unjudged {
        Unjudged::Build(build) => on(&build.profile.name, "the crate does not build"),
        Unjudged::Hidden(function) => hidden(function),
        Unjudged::Profile(profile) => on(profile, "each selected function, if any, is skipped"),
        Unjudged::Everything => Problem::new("nothing is judged: every selected check is skipped"),
    });
    run.problems.iter().cloned().chain(unjudged).collect()
}

fn hidden(function: &Outcome) -> Problem {
    let reason = function.skip.as_ref().map_or("", |skip| &skip.reason);
    let problem = with_help(
        format!("{} is not judged: {reason}", function.id()),
        "mend the function that has the error, or leave out those that it hides with --skip",
    );
    Problem { profile: Some(function.profile.name.clone()), ..problem }
}

fn with_help(message: String, help: &str) -> Problem {
    Problem { help: Some(help.to_owned()), ..Problem::new(message) }
}

fn problem(shortfall: &Shortfall) -> Problem {
    match shortfall {
        Shortfall::OfRun { side, problem } => {
            let label = side.map(|side| format!("{side}: ")).unwrap_or_default();
            Problem { message: label + &problem.message, ..(*problem).clone() }
        }
        Shortfall::FilteredOut { side, checks } => with_help(
            format!(
                "{side} covers less than the selection: its filters leave out {} of the checks, such as {}",
                checks.len(),
                checks[0].id()
            ),
            "give the same filters, or save the run again",
        ),
        Shortfall::NotSaved(checks) => with_help(
            format!(
                "NEW is a saved run that lacks {} that OLD has, such as {}",
                words::count(checks.len(), "check"),
                checks[0].id()
            ),
            "save both runs with the same asmgate, suite and selection, or give the compiler itself as NEW",
        ),
        Shortfall::NoCode { checks, finding } => Problem {
            location: finding.location.as_deref().cloned(),
            ..Problem::new(format!(
                "neither compiler gave code for {}, such as {}: {}",
                Checks(checks.clone()).extent(4),
                checks[0].id(),
                finding.message()
            ))
        },
        Shortfall::OldStarved { checks, finding } => Problem::new(format!(
            "the machine stopped OLD before it gave code for {}, such as {}: {}",
            Checks(checks.clone()).extent(4),
            checks[0].id(),
            finding.message()
        )),
        Shortfall::Hidden(function) => hidden(function),
        Shortfall::OtherBuild { profiles, old, new } => with_help(
            format!(
                "OLD and NEW did not build the same code for {}, so their differences need not be the compiler's\n{}",
                words::some_of(profiles, 4),
                words::excerpt(&differences(old, new).join("\n"), MOST_DIFFERENCES)
            ),
            "save the baseline again, with the old compiler and the present sources, lock file and options",
        ),
        Shortfall::NothingOnProfiles { profiles, reason } => with_help(
            format!("nothing could be compared on {}: {reason}", profiles.join(", ")),
            "choose targets with --target that both sides can run; a saved run must hold them too",
        ),
        Shortfall::NothingOnSelector { selector, is_known } => {
            let cause =
                if *is_known { "no selected check is for it" } else { "neither side holds it" };
            Problem::new(format!("nothing could be compared on `{selector}`: {cause}"))
        }
        Shortfall::Nothing => {
            Problem::new("nothing was compared: no selected check ran on both sides")
        }
    }
}

/// One line for each.
fn differences(old: &Built, new: &Built) -> Vec<String> {
    let (gone, come) =
        (old.packages.difference(&new.packages), new.packages.difference(&old.packages));
    let packages = gone.merge_join_by(come, |a, b| a.name.cmp(&b.name));
    let mut lines = packages.map(|sides| package(sides.left_and_right())).collect_vec();
    let only = |side: Side, features: BTreeSet<String>| {
        (!features.is_empty())
            .then(|| format!("features that only {side} has: {}", words::quoted(features)))
    };
    lines.extend(only(Side::Old, &old.features - &new.features));
    lines.extend(only(Side::New, &new.features - &old.features));
    if old.crates != new.crates {
        let [old, new] = [old, new].map(|built| built.crates.join(" "));
        lines.push(format!("the crates were chosen with `{old}` on OLD and `{new}` on NEW"));
    }
    if old.profile != new.profile {
        lines.push(format!(
            "the cargo profile is `{}` on OLD and `{}` on NEW",
            old.profile, new.profile
        ));
    }
    if old.rustflags != new.rustflags {
        let [old, new] = [old, new].map(|built| built.rustflags.join(" "));
        lines.push(format!("the flags for rustc are `{old}` on OLD and `{new}` on NEW"));
    }
    lines
}

fn package(sides: (Option<&Package>, Option<&Package>)) -> String {
    match sides {
        (Some(old), Some(new)) if old.version != new.version => {
            format!("{} is {} on OLD and {} on NEW", new.name, old.version, new.version)
        }
        (Some(old), Some(new)) if old.source != new.source => {
            format!("{} comes from {} on OLD and from {} on NEW", new.name, old.source, new.source)
        }
        (Some(_), Some(new)) => format!("the sources of {} {} differ", new.name, new.version),
        (Some(old), None) => format!("only OLD has {} {}", old.name, old.version),
        (None, Some(new)) => format!("only NEW has {} {}", new.name, new.version),
        (None, None) => unreachable!("a package comes from one of the two records"),
    }
}
