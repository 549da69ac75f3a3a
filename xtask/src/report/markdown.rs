//! GitHub-flavoured Markdown for a pull request or a job summary.

use super::accepted;
use super::digest::{self, Checks, Digest, Failure};
use super::example::{self, Example, Row};
use super::hits;
use super::sites;
use super::words::{self, count, number, printable};
use crate::gate::Comparison;
use crate::model::{BugNote, Problem};
use itertools::Itertools;
use std::io::{self, Write};

/// GitHub refuses a comment of more than 65,536 characters.
const IN_FULL: usize = 12;
const ROWS: usize = 60;
const LISTING_LINES: usize = 30;

pub fn run(out: &mut dyn Write, digest: &Digest) -> io::Result<()> {
    let run = digest.run;
    writeln!(out, "## asmgate: {}\n", digest.verdict())?;
    let (compiler, targets) = (run.compiler.to_string(), count(digest.profile_count(), "target"));
    writeln!(out, "{} on {targets}: {}.\n", text(&compiler), digest.counts())?;
    problems(out, &digest.problems)?;
    let failures = digest.failures.iter().map(|Failure { checks, finding, .. }| {
        let topics = words::some_of(checks.topics(), 6);
        [finding.headline(), finding.rule.to_string(), topics, checks.extent(3)]
    });
    table(out, "Failures", ["Failure", "Rule", "In", "Extent"], failures)?;
    for Failure { example, finding, .. } in digest.failures.iter().take(IN_FULL) {
        details(out, &example.id(), |out| {
            code(out, "text", &finding.message(), LISTING_LINES)?;
            code(out, "text", &digest::code(example), LISTING_LINES)?;
            code(out, "sh", &digest.repeat(example), LISTING_LINES)
        })?;
    }
    let bugs = digest.known_bugs.iter();
    let bugs = bugs.map(|(bug, checks)| bug_row(bug, checks.extent(3)));
    table(out, "Known compiler bugs", ["Bug", "Entry", "Extent", "Harm", "Workaround"], bugs)?;
    let hits = digest.known_bugs.iter().flat_map(|(bug, checks)| hits::of(bug, checks));
    let hits = hits.sorted_by_key(|hit| hit.standing).map(|hit| {
        let name = hit.finding.known_bug.as_deref().unwrap_or_default().to_owned();
        [name, hit.function.id(), hit.place(), hit.standing.to_string()]
    });
    table(out, "Where they hit", ["Entry", "Function", "Place", "Result"], hits)?;
    let untraced = digest.untraced_bugs().map(|(bug, own)| bug_row(bug, own.reason.clone()));
    table(out, hits::UNTRACED, ["Bug", "Entry", "Why", "Harm", "Workaround"], untraced)?;
    let fixed = digest.fixed_bugs.iter().map(|bug| [bug.title.clone(), bug.name.to_string()]);
    table(out, "Known bugs that look fixed", ["Bug", "Entry"], fixed)?;
    let skips = digest.skips.iter().map(|(skip, checks)| [skip.reason.clone(), checks.extent(3)]);
    table(out, "Not checked", ["Reason", "Extent"], skips)?;
    let untied = sites::untied(digest.run).map(|(outcome, own)| {
        [sites::place(own.kind, &own.location), sites::reason(own.doubt).to_owned(), outcome.id()]
    });
    table(out, sites::UNTIED, ["Site", "Reason", "Check"], untied)?;
    let unrun = sites::unrun_by_reason(digest.run).into_iter().flat_map(|(reason, places)| {
        places
            .into_iter()
            .map(move |(copies, place)| [place, reason.to_owned(), copies.to_string()])
    });
    table(out, sites::UNRUN, ["Site", "Reason", "Copies"], unrun)
}

fn bug_row(bug: &BugNote, remark: String) -> [String; 5] {
    let harm = bug.harm.map(|harm| harm.to_string()).unwrap_or_default();
    let workaround = bug.workaround.clone().unwrap_or_default();
    [bug.title.clone(), bug.name.to_string(), remark, harm, workaround]
}

pub fn gate(out: &mut dyn Write, comparison: &Comparison, repeat: &[String]) -> io::Result<()> {
    let compilers = format!("{} to {}", comparison.old.compiler, comparison.new.compiler);
    writeln!(out, "## asmgate: {}\n", example::verdict(comparison))?;
    writeln!(out, "{}: **{}**.\n", text(&compilers), example::causes(comparison))?;
    writeln!(out, "{}.\n", example::counts(comparison))?;
    comparison.notes().iter().try_for_each(|note| writeln!(out, "Note: {}.\n", text(note)))?;
    problems(out, &comparison.problems())?;
    let changes = comparison.changes.iter().map(|change| {
        let class = change.class();
        let class =
            change.accepted.map_or(class.to_string(), |why| format!("accepted {class}: {why}"));
        [class, change.cause(), Checks(change.checks()).extent(3)]
    });
    table(out, "Changes", ["Class", "Cause", "Extent"], changes)?;
    for change in comparison.changes.iter().filter(|change| change.accepted.is_none()).take(IN_FULL)
    {
        let example = Example::new(change);
        details(out, &format!("{}: {}", change.class(), change.cause()), |out| {
            change
                .listed_sites()
                .iter()
                .try_for_each(|sites| writeln!(out, "{}\n", text(sites)))?;
            code(out, "rust", example.source, LISTING_LINES)?;
            code(out, "diff", &unified(&example.rows(LISTING_LINES)), 2 * LISTING_LINES + 1)?;
            let again = words::repeat(repeat, example.check);
            code(out, "sh", &again, usize::MAX)?;
            let entry = comparison.is_failed_by(change).then(|| accepted::entry_for(change));
            code(
                out,
                "toml",
                &entry.filter(|entry| entry.len() < 2000).unwrap_or_default(),
                usize::MAX,
            )
        })?;
    }
    let outdated = accepted::outdated(comparison).collect_vec();
    let rows = outdated
        .iter()
        .map(|one| [accepted::place(one.entry), one.entry.cause.clone(), one.entry.reason.clone()]);
    table(out, accepted::OUTDATED, ["Entry", "Cause", "Reason"], rows)?;
    for one in outdated.iter().take(ROWS) {
        details(out, &accepted::place(one.entry), |out| {
            writeln!(out, "{}\n", one.advice)?;
            code(out, "toml", &one.replacement, usize::MAX)
        })?;
    }
    let stale = accepted::unused(comparison, true)
        .map(|entry| [accepted::place(entry), entry.cause.clone()]);
    table(out, "Stale entries", ["Entry", "Cause"], stale)?;
    let failing =
        Some(Checks(comparison.still_failing.clone())).filter(|checks| checks.count() > 0);
    let failing = failing.map(|checks| [words::some_of(checks.topics(), 8), checks.extent(3)]);
    table(out, "Failing on both sides", ["In", "Extent"], failing.into_iter())?;
    let gaps =
        comparison.gaps.iter().map(|gap| [gap.describe(), Checks(gap.checks.clone()).extent(3)]);
    table(out, "Not compared", ["Reason", "Extent"], gaps)
}

fn unified(rows: &[Row]) -> String {
    let mut lines = Vec::new();
    for run in rows.chunk_by(|a, b| matches!((a, b), (Row::Changed(..), Row::Changed(..)))) {
        let mut added = Vec::new();
        for row in run {
            match row {
                Row::Same(line) => lines.push(format!(" {line}")),
                Row::Gap => lines.push("@@ ... @@".to_owned()),
                Row::Changed(old, new) => {
                    lines.extend(old.map(|line| format!("-{line}")));
                    added.extend(new.map(|line| format!("+{line}")));
                }
            }
        }
        lines.extend(added);
    }
    lines.join("\n")
}

fn problems(out: &mut dyn Write, problems: &[Problem]) -> io::Result<()> {
    table(
        out,
        "Problems",
        ["What could not be done"],
        problems.iter().map(|p| [digest::describe(p)]),
    )
}

fn table<const N: usize>(
    out: &mut dyn Write,
    title: &str,
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> io::Result<()> {
    let mut rows = rows.peekable();
    if rows.peek().is_none() {
        return Ok(());
    }
    writeln!(out, "### {title}\n\n| {} |\n|{}", header.join(" | "), "---|".repeat(N))?;
    for row in rows.by_ref().take(ROWS) {
        writeln!(out, "| {} |", row.iter().map(|cell| text(&words::cut(cell, 400))).join(" | "))?;
    }
    match rows.count() {
        0 => writeln!(out),
        rest => writeln!(out, "\n{} more are in the JSON and HTML reports.\n", number(rest)),
    }
}

fn details(
    out: &mut dyn Write,
    summary: &str,
    body: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let summary = maud::html! { summary { code { (printable(summary).replace('\n', " ")) } } };
    writeln!(out, "<details>{}\n", summary.into_string())?;
    body(out)?;
    writeln!(out, "</details>\n")
}

pub fn code(out: &mut dyn Write, language: &str, listing: &str, lines: usize) -> io::Result<()> {
    let is_whole = lines == usize::MAX;
    let listing =
        if is_whole { listing.trim_end().to_owned() } else { words::excerpt(listing, lines) };
    if listing.is_empty() {
        return Ok(());
    }
    let longest_run = listing.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    writeln!(out, "{fence}{language}\n{}\n{fence}\n", printable(&listing))
}

/// One line in which only `code` is markup.
pub fn text(plain: &str) -> String {
    let pieces = plain.split('`').collect_vec();
    // A backslash or a bar in code would end the table's cell.
    let is_safe = |code: &&str| !code.is_empty() && !code.contains(['|', '\\', '\n', '<']);
    let codes = pieces.iter().skip(1).step_by(2);
    let adjoin = plain.contains("``");
    if pieces.len().is_multiple_of(2) || adjoin || !codes.clone().all(is_safe) {
        return escaped(plain);
    }
    let shown = |(index, piece): (usize, &&str)| match index % 2 {
        0 => escaped(piece),
        _ => printable(piece).into_owned(),
    };
    pieces.iter().enumerate().map(shown).join("`")
}

fn escaped(plain: &str) -> String {
    let mut escaped = String::new();
    for c in printable(plain).chars() {
        match c {
            '\n' => escaped.push(' '),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' | '#' | '@' => {
                escaped.extend(['\\', c]);
            }
            _ => escaped.push(c),
        }
    }
    escaped
}
