//! Whether the two sides cover the selection. A comparison of less than was asked for is no pass.

use super::gap::{self, Absence, GapReason};
use super::profile::Part;
use super::{Pair, Side, State};
use crate::arch::{self, Coverage};
use crate::model::{Built, Finding, Origin, Outcome, Problem, Profile, Run, Scope, SkipKind};
use crate::plan;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};

/// Why a comparison is incomplete, which makes the exit status 2. No list of checks is empty.
#[derive(Debug)]
pub enum Shortfall<'a> {
    /// `side` is `None` if both runs had the problem.
    OfRun {
        side: Option<Side>,
        problem: &'a Problem,
    },
    /// `side` was saved with filters that leave out `checks`.
    FilteredOut {
        side: Side,
        checks: Vec<&'a Outcome>,
    },
    /// NEW is a saved run without these checks of OLD.
    NotSaved(Vec<&'a Outcome>),
    /// Neither compiler gave code, and no known bug explains that. `finding` is of the first check.
    NoCode {
        checks: Vec<&'a Outcome>,
        finding: &'a Finding,
    },
    /// The machine stopped OLD. `finding` is of the first check.
    OldStarved {
        checks: Vec<&'a Outcome>,
        finding: &'a Finding,
    },
    /// An error in another inline function hides this one, and no change tells of that.
    Hidden(&'a Outcome),
    OtherBuild {
        profiles: Vec<&'a str>,
        old: &'a Built,
        new: &'a Built,
    },
    NothingOnProfiles {
        profiles: Vec<&'a str>,
        reason: GapReason<'a>,
    },
    /// A `--target` value. `is_known` says whether NEW has such a target.
    NothingOnSelector {
        selector: &'a str,
        is_known: bool,
    },
    Nothing,
}

/// Drops from a saved run what `scope` does not select.
pub fn narrow(run: &mut Run, scope: &Scope) {
    let is_selected = |profile: &Profile| {
        scope.targets.is_empty()
            || scope.targets.iter().any(|selector| plan::selects(selector, profile))
    };
    let profiles = run.outcomes.iter().map(|outcome| &outcome.profile).dedup();
    let selected: BTreeSet<_> = profiles
        .filter(|profile| is_selected(profile))
        .map(|profile| profile.name.clone())
        .collect();
    run.keep_checks(|outcome| {
        selected.contains(&outcome.profile.name)
            && (scope.selects(&outcome.name, &outcome.profile.name)
                || outcome.origin.is_whole_target())
    });
    run.problems.retain(|problem| {
        problem.profile.as_ref().is_none_or(|name| is_selected(&Profile::plain(name)))
    });
    // Its filters stay, since they tell what it never tried.
    run.scope.targets.clone_from(&scope.targets);
    if run.scope.filters.is_empty() {
        run.scope.filters.clone_from(&scope.filters);
    }
    run.scope.skips.extend(scope.skips.iter().cloned());
}

pub(super) fn shortfalls<'a>(
    old: &'a Run,
    new: &'a Run,
    is_new_saved: bool,
    parts: &[Part<'a>],
) -> Vec<Shortfall<'a>> {
    let pairs = || parts.iter().flat_map(|part| &part.pairs).map(|(pair, _)| *pair);
    let mut found = of_runs(old, new);
    found.extend(filtered_out(Side::Old, old, pairs().filter(|pair| pair.old.is_none())));
    found.extend(filtered_out(Side::New, new, pairs().filter(|pair| pair.new.is_none())));
    found.extend(not_saved(old, new, parts).filter(|_| is_new_saved));
    found.extend(no_code(parts));
    found.extend(old_starved(parts));
    found.extend(parts.iter().filter_map(hidden));
    found.extend(other_builds(old, new, parts));

    let is_compared =
        |part: &&Part| part.pairs.iter().any(|(_, state)| *state != State::NotCompared);
    let compared = parts.iter().filter(is_compared).filter_map(profile_of).collect_vec();
    let problems = old.problems.iter().chain(&new.problems);
    let explained: BTreeSet<_> = problems.filter_map(|problem| problem.profile.as_ref()).collect();
    let mut uncompared = BTreeMap::<_, Vec<&str>>::new();
    for part in parts.iter().filter(|part| !is_compared(part)) {
        let widest = part.gaps.iter().max_by_key(|(_, checks)| checks.len());
        let Some((profile, (reason, _))) = profile_of(part).zip(widest) else { continue };
        let is_reported = explained.contains(&profile.name)
            || matches!(
                reason,
                GapReason::OtherBuild
                    | GapReason::OldStarved
                    | GapReason::NoCode { known_bug: None }
            );
        if !is_reported && !is_excused(part, profile, (old, new), &compared) {
            uncompared.entry(reason.clone()).or_default().push(&profile.name);
        }
    }
    found.extend(
        uncompared
            .into_iter()
            .map(|(reason, profiles)| Shortfall::NothingOnProfiles { profiles, reason }),
    );

    let is_present =
        |selector: &&String| pairs().any(|pair| plan::selects(selector, &pair.either().profile));
    let absent = new.scope.targets.iter().filter(|selector| !is_present(selector));
    for selector in absent.filter(|_| new.scope.partition.is_none() && explained.is_empty()) {
        let is_known = new.targets.iter().any(|target| plan::selects(selector, &target.profile));
        found.push(Shortfall::NothingOnSelector { selector, is_known });
    }
    // One job's share of the work may be empty.
    if compared.is_empty() && found.is_empty() && new.scope.partition.is_none() {
        found.push(Shortfall::Nothing);
    }
    found
}

fn of_runs<'a>(old: &'a Run, new: &'a Run) -> Vec<Shortfall<'a>> {
    let of_old = old.problems.iter().filter(|problem| !new.problems.contains(problem));
    let of_old = of_old.map(|problem| Shortfall::OfRun { side: Some(Side::Old), problem });
    let of_new = new.problems.iter().map(|problem| {
        let side = (!old.problems.contains(problem)).then_some(Side::New);
        Shortfall::OfRun { side, problem }
    });
    of_old.chain(of_new).collect()
}

/// The checks among `missing` that `run` never tried, because it was saved with other filters.
fn filtered_out<'a>(
    side: Side,
    run: &Run,
    missing: impl Iterator<Item = Pair<'a>>,
) -> Option<Shortfall<'a>> {
    let is_untried = |check: &&Outcome| {
        !check.origin.is_whole_target() && !run.scope.selects(&check.name, &check.profile.name)
    };
    let checks = missing.map(Pair::either).filter(is_untried).collect_vec();
    (!checks.is_empty()).then_some(Shortfall::FilteredOut { side, checks })
}

/// A compiler is asked for every check that the suite has. A saved run may come from another suite
/// or selection, so nothing says that its compiler would pass those that it lacks.
fn not_saved<'a>(old: &Run, new: &Run, parts: &[Part<'a>]) -> Option<Shortfall<'a>> {
    let may_lack_target = |part: &&Part| {
        part.pairs.iter().all(|(pair, _)| pair.new.is_none())
            && profile_of(part).is_some_and(|profile| leaves_no_trace(&new.scope, profile))
    };
    let gaps = parts.iter().filter(|part| !may_lack_target(part)).flat_map(|part| &part.gaps);
    let absent = gaps.filter(|(reason, _)| {
        matches!(reason, GapReason::OnlyOld(Absence::NoSuchCheck | Absence::NoPartner))
    });
    let checks = absent.flat_map(|(_, checks)| checks).copied();
    let checks = checks.filter(|check| {
        new.scope.selects(&check.name, &check.profile.name) && !may_be_inlined(check, old, new)
    });
    let checks = checks.collect_vec();
    (!checks.is_empty()).then_some(Shortfall::NotSaved(checks))
}

/// Whether it is a function of a crate that NEW has no code for, although NEW selected the same packages
/// or no other crate can call it. If there is code that was not saved, it may have lost its atomics.
fn may_be_inlined(check: &Outcome, old: &Run, new: &Run) -> bool {
    const LOCAL: [&str; 5] =
        ["internal", "private", "hidden", "linkonce_odr", "available_externally"];
    let header = check.observation().and_then(|seen| seen.ir.split('@').next()).unwrap_or_default();
    let builds = old.built.get(&check.profile.name).zip(new.built.get(&check.profile.name));
    let has_same_packages = builds.is_some_and(|(old, new)| {
        !old.selected.is_empty() && old.selected.is_subset(&new.selected)
    });
    check.origin == Origin::CrateFunction
        && (has_same_packages || header.split(' ').any(|word| LOCAL.contains(&word)))
        && !new.has_plain_function(check)
}

/// Whether a run has no outcome at all for `profile` if its compiler does not have the target.
fn leaves_no_trace(scope: &Scope, profile: &Profile) -> bool {
    let is_minor = arch::named_profiles().any(|(_, named)| {
        named.name == profile.name && matches!(named.coverage, Coverage::InlineAsm)
    });
    scope.all_targets || (scope.targets.is_empty() && !scope.filters.is_empty() && is_minor)
}

/// One for each fault, since a typo or a want of memory hits many checks alike.
fn no_code<'a>(parts: &[Part<'a>]) -> Vec<Shortfall<'a>> {
    let pairs =
        parts.iter().flat_map(|part| &part.pairs).filter(|(_, state)| *state == State::NotCompared);
    let mut groups: Vec<(&Finding, Vec<&Outcome>)> = Vec::new();
    for (pair, _) in
        pairs.filter(|(pair, _)| gap::no_code(*pair) == Some(GapReason::NoCode { known_bug: None }))
    {
        let mut lacks = [pair.new, pair.old].into_iter().flatten().filter_map(gap::lack_of_code);
        let Some(finding) = lacks.find(|finding| finding.known_bug.is_none()) else { continue };
        match groups.iter_mut().find(|(first, _)| first.fault == finding.fault) {
            Some((_, checks)) => checks.push(pair.either()),
            None => groups.push((finding, vec![pair.either()])),
        }
    }
    groups.into_iter().map(|(finding, checks)| Shortfall::NoCode { checks, finding }).collect()
}

fn old_starved<'a>(parts: &[Part<'a>]) -> Option<Shortfall<'a>> {
    let parts = parts.iter().filter(|part| part.gaps.contains_key(&GapReason::OldStarved));
    let of_old = parts.flat_map(|part| &part.pairs).filter_map(|(pair, _)| pair.old);
    let checks = of_old.filter(|check| gap::starvation(check).is_some()).collect_vec();
    Some(Shortfall::OldStarved { finding: gap::starvation(checks.first()?)?, checks })
}

fn hidden<'a>(part: &Part<'a>) -> Option<Shortfall<'a>> {
    let uncompared = part.pairs.iter().filter(|(_, state)| *state == State::NotCompared);
    let mut of_new = uncompared.filter_map(|(pair, _)| pair.new);
    of_new.find(|function| function.is_skipped_as(SkipKind::Hidden)).map(Shortfall::Hidden)
}

fn other_builds<'a>(old: &'a Run, new: &'a Run, parts: &[Part<'a>]) -> Vec<Shortfall<'a>> {
    let differing = parts.iter().filter(|part| part.gaps.contains_key(&GapReason::OtherBuild));
    let names = differing.filter_map(profile_of).map(|profile| profile.name.as_str());
    let by_records = names.chunk_by(|name| (&old.built[*name], &new.built[*name]));
    let shortfall =
        |((old, new), names)| Shortfall::OtherBuild { profiles: Vec::from_iter(names), old, new };
    by_records.into_iter().map(shortfall).collect()
}

fn profile_of<'a>(part: &Part<'a>) -> Option<&'a Profile> {
    part.pairs.first().map(|(pair, _)| &*pair.either().profile)
}

/// A target that one compiler is too old or too new to have, or that a known bug keeps from
/// compiling anything, is only named, unless the user asked for it.
fn is_excused(
    part: &Part,
    profile: &Profile,
    (old, new): (&Run, &Run),
    compared: &[&Profile],
) -> bool {
    let lacks = |run: &Run, side: &mut dyn Iterator<Item = &Outcome>| {
        let mut side = side.peekable();
        let is_beyond_compiler = |outcome: &Outcome| {
            let kind = outcome.skip.as_ref().map(|skip| skip.kind);
            matches!(kind, Some(SkipKind::OldCompiler | SkipKind::NotApplicable))
                || gap::lack_of_code(outcome).is_some_and(|finding| finding.known_bug.is_some())
        };
        match side.peek() {
            Some(_) => side.all(is_beyond_compiler),
            // A filtered run may leave no trace of a default target that its compiler does not have.
            None => {
                run.scope.all_targets
                    || (run.scope.targets.is_empty() && !run.scope.filters.is_empty())
            }
        }
    };
    let is_lacking = lacks(old, &mut part.pairs.iter().filter_map(|(pair, _)| pair.old))
        || lacks(new, &mut part.pairs.iter().filter_map(|(pair, _)| pair.new));
    // A triple stands for all its profiles, and is compared if one of them is.
    let came_along = !new.scope.targets.contains(&profile.name)
        && compared.iter().any(|other| other.triple == profile.triple);
    is_lacking && (new.scope.targets.is_empty() || came_along)
}
