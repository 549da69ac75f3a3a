//! GitHub-flavoured Markdown for a pull request or a job summary.

use super::digest::{self, Digest, Failure};
use super::words::{self, count, number, printable};
use crate::model::Problem;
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
    problems(out, &run.problems)?;
    let failures = digest.failures.iter().map(|Failure { checks, finding, .. }| {
        let topics = words::some_of(checks.topics(), 6);
        [finding.headline().to_owned(), finding.rule.to_string(), topics, checks.extent(3)]
    });
    table(out, "Failures", ["Failure", "Rule", "In", "Extent"], failures)?;
    for Failure { example, finding, .. } in digest.failures.iter().take(IN_FULL) {
        details(out, &example.id(), |out| {
            code(out, "text", &finding.message)?;
            code(out, "text", digest::code(example))?;
            code(out, "sh", &digest.repeat(example))
        })?;
    }
    let bugs = digest.known_bugs.iter();
    let bugs =
        bugs.map(|(bug, checks)| [bug.title.clone(), bug.name.to_string(), checks.extent(3)]);
    table(out, "Known compiler bugs", ["Bug", "Entry", "Extent"], bugs)?;
    let fixed = digest.fixed_bugs.iter().map(|bug| [bug.title.clone(), bug.name.to_string()]);
    table(out, "Known bugs that look fixed", ["Bug", "Entry"], fixed)?;
    let skips = digest.skips.iter().map(|(skip, checks)| [skip.reason.clone(), checks.extent(3)]);
    table(out, "Not checked", ["Reason", "Extent"], skips)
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

fn code(out: &mut dyn Write, language: &str, listing: &str) -> io::Result<()> {
    let listing = words::excerpt(listing, LISTING_LINES);
    if listing.is_empty() {
        return Ok(());
    }
    let longest_run = listing.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    writeln!(out, "{fence}{language}\n{}\n{fence}\n", printable(&listing))
}

/// One line in which nothing is markup.
fn text(plain: &str) -> String {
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
