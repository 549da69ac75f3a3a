//! A comparison on the terminal: one entry for each cause, the verdict last.

use super::{BAD, BOLD, DIM, GOOD, LISTING_LINES, NOTICE, field, listing};
use crate::gate::accepted::PREAMBLE;
use crate::gate::{Change, Class, Comparison, Verdict};
use crate::report::accepted::{self, Outdated};
use crate::report::digest::Checks;
use crate::report::example::{self, Example, Row};
use crate::report::words::{self, number, printable};
use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use std::io::{self, Write};

/// Further causes get two lines each.
const CAUSES_IN_FULL: usize = 40;
const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();

pub fn gate(out: &mut dyn Write, comparison: &Comparison, repeat: &[String]) -> io::Result<()> {
    for (index, change) in comparison.changes.iter().enumerate() {
        heading(out, change)?;
        if change.accepted.is_none() && index < CAUSES_IN_FULL {
            let example = Example::new(change);
            show(out, comparison, change, &example)?;
            field(out, "repeat", &words::repeat(repeat, example.check))?;
        }
        writeln!(out)?;
    }
    let outdated = accepted::outdated(comparison).collect_vec();
    outdated_entries(out, &outdated)?;
    entries_to_paste(out, comparison, &outdated)?;
    unused_entries(out, comparison)?;
    left_out(out, comparison)?;
    for note in comparison.notes() {
        writeln!(out, "{NOTICE}note{NOTICE:#}: {note}\n")?;
    }
    super::problems(out, &comparison.problems())?;
    if comparison.policy.strict && !comparison.gaps.is_empty() {
        writeln!(
            out,
            "{BAD}error{BAD:#}: some checks were not compared, and --strict was given\n"
        )?;
    }
    let compilers = format!("{} to {}", comparison.old.compiler, comparison.new.compiler);
    writeln!(out, "{}\n{}", printable(&compilers), example::counts(comparison))?;
    let style = match comparison.verdict() {
        Verdict::Pass => GOOD,
        Verdict::Review => NOTICE,
        Verdict::Fail => BAD,
    };
    writeln!(
        out,
        "{style}{}{style:#}: {}",
        example::verdict(comparison),
        example::causes(comparison)
    )
}

fn heading(out: &mut dyn Write, change: &Change) -> io::Result<()> {
    let (style, class) = match (change.accepted, change.class()) {
        (Some(_), class) => (DIM, format!("accepted {class}")),
        (None, class @ Class::Regression) => (BAD, class.to_string()),
        (None, class @ Class::Review) => (NOTICE, class.to_string()),
        (None, class @ Class::Fixed) => (GOOD, class.to_string()),
    };
    writeln!(out, "{style}{class}{style:#}: {BOLD}{}{BOLD:#}", printable(&change.cause()))?;
    let checks = Checks(change.checks());
    let extent = format!("{}, in {}", checks.extent(4), words::some_of(checks.topics(), 4));
    writeln!(out, "  {}", printable(&extent))?;
    change.listed_sites().iter().try_for_each(|sites| writeln!(out, "  {}", printable(sites)))?;
    change.accepted.map_or(Ok(()), |reason| field(out, "reason", reason))
}

fn show(
    out: &mut dyn Write,
    comparison: &Comparison,
    change: &Change,
    example: &Example,
) -> io::Result<()> {
    let reason = &change.example.reason;
    if let Some(rule) = reason.finding.as_ref().map(|finding| &finding.rule) {
        let bug = change.bug.map(|bug| {
            let link = bug.link.as_ref().map(|link| format!(", {link}")).unwrap_or_default();
            format!(" (known bug {}{link})", bug.name)
        });
        field(out, "rule", &format!("{rule}{}", bug.unwrap_or_default()))?;
    }
    let place = example.check.evidence.as_ref().and_then(|evidence| evidence.location.as_ref());
    let place = place.map(|at| format!(" ({}:{})", at.file, at.line)).unwrap_or_default();
    field(out, "example", &format!("{}{place}", example.check.id()))?;
    if let Some(detail) = reason.detail().filter(|_| example.title != "result") {
        let detail = words::excerpt(&detail, 4);
        printable(&detail).lines().try_for_each(|line| writeln!(out, "    {line}"))?;
    }
    if !example.source.trim().is_empty() {
        listing(out, "source", example.source)?;
    }
    writeln!(out, "  {DIM}{}:{DIM:#}", example.title)?;
    let versions = [comparison.old, comparison.new].map(|run| run.compiler.version());
    columns(
        out,
        &example.rows(LISTING_LINES),
        [&format!("old: {}", versions[0]), &format!("new: {}", versions[1])],
    )
}

/// Side by side where the lines fit, and otherwise one above the other.
fn columns(out: &mut dyn Write, rows: &[Row], titles: [&str; 2]) -> io::Result<()> {
    let shown = |line: &str| printable(line).replace('\t', " ");
    let sides = |row: &Row| match *row {
        Row::Same(line) => [Some(shown(line)), Some(shown(line))],
        Row::Changed(old, new) => [old.map(shown), new.map(shown)],
        Row::Gap => [Some("...".to_owned()), None],
    };
    let lines = rows.iter().map(|row| (matches!(row, Row::Changed(..)), sides(row))).collect_vec();
    let titles = titles.map(shown);
    let [left, right] = [0, 1].map(|side| {
        let texts =
            lines.iter().filter_map(|(_, sides)| sides[side].as_ref()).chain([&titles[side]]);
        texts.map(|text| text.chars().count()).max().unwrap_or(0)
    });
    let room = terminal_size::terminal_size_of(io::stdout())
        .map_or(120, |(width, _)| usize::from(width.0));
    if left + right + 11 > room {
        writeln!(out, "    {REMOVED}- {}{REMOVED:#}  {ADDED}+ {}{ADDED:#}", titles[0], titles[1])?;
        for run in lines.chunk_by(|a, b| a.0 == b.0) {
            let marks = if run[0].0 {
                vec![(0, '-', REMOVED), (1, '+', ADDED)]
            } else {
                vec![(0, ' ', Style::new())]
            };
            for (side, mark, style) in marks {
                for text in run.iter().filter_map(|(_, sides)| sides[side].as_ref()) {
                    writeln!(out, "    {style}{mark} {text}{style:#}")?;
                }
            }
        }
        return Ok(());
    }
    writeln!(out, "    {DIM}  {:left$} |   {}{DIM:#}", titles[0], titles[1])?;
    for (differs, [old, new]) in lines {
        let cell = |text: Option<String>, mark, style| match text {
            Some(text) if differs => (style, mark, text),
            text => (Style::new(), ' ', text.unwrap_or_default()),
        };
        let (style, mark, text) = cell(old, '-', REMOVED);
        write!(out, "    {style}{mark} {text:left$}{style:#} {DIM}|{DIM:#}")?;
        let (style, mark, text) = cell(new, '+', ADDED);
        writeln!(out, "{style}{}{style:#}", format!(" {mark} {text}").trim_end())?;
    }
    Ok(())
}

fn entries_to_paste(
    out: &mut dyn Write,
    comparison: &Comparison,
    outdated: &[Outdated],
) -> io::Result<()> {
    let is_shown = |change: &Change| {
        outdated.iter().flat_map(|one| &one.covered).any(|covered| std::ptr::eq(*covered, change))
    };
    let failing = comparison
        .changes
        .iter()
        .filter(|change| comparison.is_failed_by(change) && !is_shown(change));
    let failing = failing.collect_vec();
    if failing.is_empty() {
        return Ok(());
    }
    writeln!(
        out,
        "{BOLD}To accept a change{BOLD:#}, add its entry, with a reason, to the file that --accept names:\n"
    )?;
    if comparison.policy.accepted.is_none() {
        writeln!(out, "{PREAMBLE}\n")?;
    }
    for change in failing.iter().take(CAUSES_IN_FULL) {
        writeln!(out, "{}", printable(&accepted::entry_for(change)))?;
    }
    if failing.len() > CAUSES_IN_FULL {
        writeln!(out, "# --format json has the other entries.\n")?;
    }
    Ok(())
}

fn outdated_entries(out: &mut dyn Write, outdated: &[Outdated]) -> io::Result<()> {
    if !outdated.is_empty() {
        writeln!(out, "{NOTICE}{}{NOTICE:#}", accepted::OUTDATED)?;
    }
    for one in outdated {
        let text =
            format!("{}: {}\n{}", accepted::place(one.entry), one.entry.cause, one.describe());
        writeln!(out, "{}\n", printable(&text))?;
    }
    Ok(())
}

fn unused_entries(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    let titles = [
        (true, NOTICE, "Stale entries, which accept nothing"),
        (false, BOLD, "Entries for checks outside this selection"),
    ];
    for (is_stale, style, title) in titles {
        let entries = accepted::unused(comparison, is_stale).collect_vec();
        if !entries.is_empty() {
            writeln!(out, "{style}{title}{style:#}")?;
            for entry in entries {
                let line = format!("{}: {}", accepted::place(entry), entry.cause);
                writeln!(out, "  {}", printable(&line))?;
            }
            writeln!(out)?;
        }
    }
    Ok(())
}

fn left_out(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    if !comparison.still_failing.is_empty() {
        let checks = Checks(comparison.still_failing.clone());
        let line = format!("{}, in {}", checks.extent(4), words::some_of(checks.topics(), 8));
        writeln!(
            out,
            "{NOTICE}Failing on both sides{NOTICE:#} (`test` shows why)\n  {}\n",
            printable(&line)
        )?;
    }
    if !comparison.gaps.is_empty() {
        writeln!(out, "{BOLD}Not compared{BOLD:#}")?;
        for gap in &comparison.gaps {
            let checks = Checks(gap.checks.clone());
            let place = format!(
                "{} on {}",
                words::some_of(checks.topics(), 2),
                words::some_of(checks.profiles(), 2)
            );
            let reason = gap.reason.to_string();
            let (reason, place) = (printable(&reason), printable(&place));
            writeln!(out, "{:>8}  {reason} {DIM}({place}){DIM:#}", number(checks.count()))?;
            if let Some(sites) = gap.listed_sites() {
                writeln!(out, "{:>8}  {}", "", printable(&sites))?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
