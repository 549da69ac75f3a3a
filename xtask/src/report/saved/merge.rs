//! Joins the runs of several CI jobs, and refuses a set that would hide checks or count them twice.

use crate::model::{BugNote, Outcome, Run, Scope};
use anyhow::{Context, bail, ensure};
use itertools::Itertools;

/// Each run comes with the name of its file.
pub fn merge(parts: Vec<(String, Run)>) -> anyhow::Result<Run> {
    let (first_file, first) = parts.first().context("no saved run was given")?;
    for (file, run) in &parts {
        ensure!(
            run.compiler == first.compiler,
            "{first_file} and {file} come from different compilers: {} on {}, and {} on {}",
            first.compiler.banner,
            first.compiler.host,
            run.compiler.banner,
            run.compiler.host,
        );
        ensure!(
            run.judge == first.judge,
            "only one of {first_file} and {file} was run on the machine model; run every job with \
             the same asmgate"
        );
        ensure!(
            fit_together(&first.scope, &run.scope),
            "{first_file} and {file} come from different selections; every job needs the same \
             filters and, with --partition, the same targets and number of jobs"
        );
    }
    all_partitions_once(&parts)?;
    no_check_twice(&parts)?;
    same_builds(&parts)?;

    let mut runs = parts.into_iter().map(|(_, run)| run);
    let mut whole = runs.next().context("no saved run was given")?;
    for run in runs {
        whole.scope.targets.extend(run.scope.targets);
        whole.targets.extend(run.targets);
        whole.outcomes.extend(run.outcomes);
        whole.bugs.extend(run.bugs);
        whole.built.extend(run.built);
        whole.plain_functions.extend(run.plain_functions);
        whole.spares.extend(run.spares);
        whole.problems.extend(run.problems);
    }
    whole.scope.partition = None;
    whole.scope.targets = whole.scope.targets.into_iter().unique().collect();
    whole.targets.sort_by(|a, b| a.name().cmp(b.name()));
    whole.targets.dedup_by(|a, b| a.name() == b.name());
    whole.bugs = BugNote::merged(whole.bugs);
    let problems = whole.problems.into_iter();
    whole.problems = problems
        .unique_by(|problem| {
            (problem.message.clone(), problem.location.clone(), problem.profile.clone())
        })
        .collect();
    whole.sort();
    whole.outcomes.dedup_by(|a, b| key(a) == key(b));
    whole.spares.dedup_by(|a, b| key(a) == key(b));
    // Each job sets aside the checks of the others.
    whole.spares.retain(|spare| whole.outcomes.binary_search_by_key(&key(spare), key).is_err());
    Ok(whole)
}

/// Jobs are split either by `--partition` or by `--target`.
fn fit_together(a: &Scope, b: &Scope) -> bool {
    let count = |scope: &Scope| scope.partition.map(|partition| partition.count);
    let split_by_target = a.partition.is_none() && !a.targets.is_empty() && !b.targets.is_empty();
    (&a.filters, &a.skips, a.all_targets, count(a))
        == (&b.filters, &b.skips, b.all_targets, count(b))
        && (a.targets == b.targets || split_by_target)
}

fn all_partitions_once(parts: &[(String, Run)]) -> anyhow::Result<()> {
    let present = parts.iter().filter_map(|(file, run)| Some((run.scope.partition?, file)));
    let present: Vec<_> = present.sorted_by_key(|(partition, _)| partition.index).collect();
    if let Some(((partition, a), (_, b))) = present.iter().tuple_windows().find(|(a, b)| a.0 == b.0)
    {
        bail!("{a} and {b} both hold partition {partition}");
    }
    let count = present.first().map_or(0, |(partition, _)| partition.count);
    let absent = |index: &usize| present.iter().all(|(partition, _)| partition.index != *index);
    if let Some(index) = (1..=count).find(absent) {
        bail!("partition {index}/{count} is missing: only {} of {count} were given", present.len());
    }
    Ok(())
}

fn no_check_twice(parts: &[(String, Run)]) -> anyhow::Result<()> {
    let checks =
        parts.iter().map(|(file, run)| run.outcomes.iter().map(move |check| (check, file)));
    let in_order = checks.kmerge_by(|(a, _), (b, _)| key(a) < key(b));
    // Each job that shares a target finds for itself that it cannot be built.
    match in_order
        .filter(|(check, _)| !check.origin.is_whole_target())
        .tuple_windows()
        .find(|((a, _), (b, _))| key(a) == key(b))
    {
        Some(((check, a), (_, b))) => bail!("{a} and {b} overlap: both hold {}", check.id()),
        None => Ok(()),
    }
}

fn same_builds(parts: &[(String, Run)]) -> anyhow::Result<()> {
    for [(a, first), (b, second)] in parts.iter().array_combinations() {
        for (profile, built) in &first.built {
            ensure!(
                second.built.get(profile).is_none_or(|other| other == built),
                "{a} and {b} were built from different sources or options for {profile}"
            );
        }
    }
    Ok(())
}

fn key(outcome: &Outcome) -> (&str, &str) {
    (&outcome.profile.name, &outcome.name)
}
