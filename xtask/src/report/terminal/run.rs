//! One compiler's run on the terminal: failures first, the verdict last.

use super::{BAD, BOLD, DIM, GOOD, NOTICE, diagnostic, field, listing};
use crate::model::{BugNote, Exit, SkipKind, Standing};
use crate::report::digest::{self, Checks, Digest, Failure};
use crate::report::hits::{self, Hit};
use crate::report::sites;
use crate::report::words::{self, count, number, printable};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::io::{self, Write};

const FAILURES_IN_FULL: usize = 12;
/// Of those that leave the exit status alone, for each bug.
const LESSER_HITS: usize = 12;
const SKIP_REASONS: usize = 12;
const UNRUN_PLACES: usize = 4;

pub fn run(out: &mut dyn Write, digest: &Digest) -> io::Result<()> {
    for failure in digest.failures.iter().take(FAILURES_IN_FULL) {
        in_full(out, digest, failure)?;
    }
    further_failures(out, digest.failures.get(FAILURES_IN_FULL..).unwrap_or_default())?;
    for (bug, checks) in &digest.known_bugs {
        made_wrong(out, bug, &hits::of(bug, checks))?;
    }
    known_bugs(out, digest)?;
    untraced_bugs(out, digest)?;
    skips(out, digest)?;
    untied_sites(out, digest)?;
    unrun_sites(out, digest)?;
    super::problems(out, &digest.problems)?;
    if digest.strict && digest.run.has_gaps() {
        writeln!(out, "{BAD}error{BAD:#}: some checks could not run, and --strict was given\n")?;
    }
    let run = digest.run;
    let (checks, targets) = (run.outcomes.len(), digest.profile_count());
    write!(out, "{}: ", printable(&run.compiler.to_string()))?;
    write!(out, "{} on {}", count(checks, "check"), count(targets, "target"))?;
    if let Some(sites) = sites::sentence(run) {
        write!(out, ", {sites}")?;
    }
    if let Some(partition) = run.scope.partition {
        write!(out, " (partition {partition})")?;
    }
    let style = if digest.exit == Exit::Success { GOOD } else { BAD };
    writeln!(out, "\n{style}{}{style:#}: {}", digest.verdict(), digest.counts())
}

fn in_full(out: &mut dyn Write, digest: &Digest, failure: &Failure) -> io::Result<()> {
    let Failure { checks, example, finding } = failure;
    let function = example.evidence.as_ref().and_then(|evidence| evidence.location.as_ref());
    let location = finding.location.as_deref().or(function);
    diagnostic(out, Some(&finding.rule.to_string()), &finding.message(), location, None)?;
    field(out, "check", &example.id())?;
    if checks.count() > 1 {
        field(out, "in all", &checks.extent(8))?;
        field(out, "of", &checks.topics().join(", "))?;
    }
    for (title, text) in digest::listings(example) {
        // The snippet above has already led the reader to the file.
        if title != "source" || location.is_none() {
            listing(out, title, &text)?;
        }
    }
    field(out, "repeat", &digest.repeat(example))?;
    writeln!(out)
}

/// One line for each case file or operation.
fn further_failures(out: &mut dyn Write, failures: &[Failure]) -> io::Result<()> {
    if failures.is_empty() {
        return Ok(());
    }
    let mut topics = BTreeMap::<_, (Vec<_>, _)>::new();
    for Failure { checks, finding, .. } in failures {
        for &outcome in &checks.0 {
            let topic = topics.entry(digest::topic(outcome));
            topic.or_insert_with(|| (Vec::new(), finding)).0.push(outcome);
        }
    }
    let heading = count(failures.len(), "more kind");
    writeln!(out, "{BAD}{heading} of failure{BAD:#} (a filter shows one in full)")?;
    for (topic, (mut outcomes, finding)) in topics {
        outcomes.sort_by_key(|outcome| (&outcome.profile.name, &outcome.name));
        outcomes.dedup_by(|a, b| std::ptr::eq(*a, *b));
        let line = format!("{topic}: {}: {}", Checks(outcomes).extent(2), finding.headline());
        writeln!(out, "  {}", printable(&line))?;
    }
    writeln!(out)
}

/// A bug that fails the run is shown like any failure, at the first place that it hits.
fn made_wrong(out: &mut dyn Write, bug: &BugNote, hits: &[Hit]) -> io::Result<()> {
    let Some(first) = hits.first().filter(|hit| hit.standing == Standing::Fails) else {
        return Ok(());
    };
    let message = format!("{}\n{}", bug.title, first.finding.message());
    let help = format!("`--allow {}` lets the run pass with this bug", bug.name);
    diagnostic(out, Some(&bug.name), &message, first.finding.location.as_deref(), Some(&help))?;
    field(out, "check", &first.function.id())?;
    bug.link.iter().try_for_each(|link| field(out, "upstream", link))?;
    writeln!(out)
}

/// The lines under a bug's title in a list.
fn indented(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    write!(out, "{:8}", "")?;
    field(out, label, text)
}

fn in_crate(out: &mut dyn Write, bug: &BugNote, hits: &[Hit]) -> io::Result<()> {
    hits::advice(bug).try_for_each(|(label, text)| indented(out, label, &text))?;
    let failing = hits.iter().filter(|hit| hit.standing == Standing::Fails).count();
    let (named, rest) = hits.split_at(hits.len().min(failing + LESSER_HITS));
    named.iter().try_for_each(|hit| indented(out, "in", &hit.line()))?;
    if !rest.is_empty() {
        indented(out, "in", &format!("{} (see --format json)", count(rest.len(), "more place")))?;
    }
    Ok(())
}

fn untraced_bugs(out: &mut dyn Write, digest: &Digest) -> io::Result<()> {
    if digest.untraced_bugs().next().is_none() {
        return Ok(());
    }
    writeln!(out, "{NOTICE}{}{NOTICE:#}", hits::UNTRACED)?;
    for (bug, untraced) in digest.untraced_bugs() {
        let place = format!("{}; {}", bug.name, words::some_of(&untraced.profiles, 2));
        writeln!(out, "{:8}  {} {DIM}({}){DIM:#}", "", printable(&bug.title), printable(&place))?;
        hits::advice(bug).try_for_each(|(label, text)| indented(out, label, &text))?;
    }
    writeln!(out)
}

fn known_bugs(out: &mut dyn Write, digest: &Digest) -> io::Result<()> {
    if !digest.known_bugs.is_empty() {
        writeln!(out, "{NOTICE}Known compiler bugs{NOTICE:#}")?;
        for (bug, checks) in &digest.known_bugs {
            let place = format!("{}; {}", bug.name, words::some_of(checks.profiles(), 2));
            let (title, place) = (printable(&bug.title), printable(&place));
            writeln!(out, "{:>8}  {title} {DIM}({place}){DIM:#}", number(checks.count()))?;
            let hits = hits::of(bug, checks);
            if !hits.is_empty() {
                in_crate(out, bug, &hits)?;
            }
        }
        writeln!(out)?;
    }
    if !digest.fixed_bugs.is_empty() {
        writeln!(out, "{GOOD}Known bugs that look fixed in this compiler{GOOD:#}")?;
        for bug in &digest.fixed_bugs {
            let (title, name) = (printable(&bug.title), printable(&bug.name));
            writeln!(out, "{:>8}  {title} {DIM}({name}){DIM:#}", "")?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn untied_sites(out: &mut dyn Write, digest: &Digest) -> io::Result<()> {
    if sites::untied(digest.run).next().is_none() {
        return Ok(());
    }
    writeln!(out, "{BOLD}{}{BOLD:#}", sites::UNTIED)?;
    for (times, (outcome, untied)) in
        sites::untied(digest.run).dedup_by_with_count(|a, b| std::ptr::eq(a.0, b.0) && a.1 == b.1)
    {
        let (place, id) = (sites::place(untied.kind, &untied.location), outcome.id());
        let reason = sites::reason(untied.doubt);
        writeln!(
            out,
            "{:>8}  {}: {reason} {DIM}({}){DIM:#}",
            number(times),
            printable(&place),
            printable(&id)
        )?;
    }
    writeln!(out)
}

fn unrun_sites(out: &mut dyn Write, digest: &Digest) -> io::Result<()> {
    let groups = sites::unrun_by_reason(digest.run);
    if groups.is_empty() {
        return Ok(());
    }
    writeln!(out, "{BOLD}{}{BOLD:#}", sites::UNRUN)?;
    for (reason, places) in groups {
        writeln!(out, "{:>8}  {reason}", number(places.iter().map(|own| own.0).sum()))?;
        for (_, place) in places.iter().take(UNRUN_PLACES) {
            writeln!(out, "{:10}{DIM}{}{DIM:#}", "", printable(place))?;
        }
        if let Some(more @ 1..) = places.len().checked_sub(UNRUN_PLACES) {
            let more = count(more, "more place");
            writeln!(out, "{:10}{DIM}and {more}, which `--format json` lists{DIM:#}", "")?;
        }
    }
    writeln!(out)
}

fn skips(out: &mut dyn Write, digest: &Digest) -> io::Result<()> {
    if digest.skips.is_empty() {
        return Ok(());
    }
    writeln!(out, "{BOLD}Not checked{BOLD:#}")?;
    let gaps = digest.skips.iter().filter(|(skip, _)| skip.kind != SkipKind::NotApplicable).count();
    // Every gap is named; only what does not apply may be summed up.
    let (named, rest) = digest.skips.split_at(gaps.max(SKIP_REASONS).min(digest.skips.len()));
    for (skip, checks) in named {
        let place = match checks.0.iter().exactly_one() {
            Ok(only) => only.id(),
            Err(_) => words::some_of(checks.profiles(), 2),
        };
        let (reason, place) = (printable(&skip.reason), printable(&place));
        writeln!(out, "{:>8}  {reason} {DIM}({place}){DIM:#}", number(checks.count()))?;
    }
    if !rest.is_empty() {
        let checks = number(rest.iter().map(|(_, checks)| checks.count()).sum());
        let reasons = count(rest.len(), "other reason");
        writeln!(out, "{checks:>8}  do not apply, for {reasons} {DIM}(see --format json){DIM:#}")?;
    }
    writeln!(out)
}
