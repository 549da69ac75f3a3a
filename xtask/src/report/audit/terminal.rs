//! An audit for people: each finding as rustc would print it, and then what was covered.

use super::gaps;
use super::words::{self as wording, Wording};
use crate::model::Exit;
use crate::model::audit::{Audit, Audited, Coverage, Finding, Level};
use crate::report::terminal::{self, BAD, BOLD, DIM, GOOD, NOTICE};
use crate::report::words::{self, count, printable};
use annotate_snippets::{AnnotationKind, Group, Origin, Renderer, Snippet};
use itertools::Itertools;
use std::io::{self, Write};

/// For each reason why blocks were not checked in full.
const EXAMPLES: usize = 3;

pub fn audit(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    for (block, finding, _) in audit.findings().filter(|(.., allowance)| allowance.is_none()) {
        writeln!(out, "{}\n", diagnostic(block, finding, audit.targets.len() > 1))?;
    }
    terminal::problems(out, &audit.problems)?;
    for (coverage, title) in
        [(Coverage::PartlyChecked, "Partly checked"), (Coverage::Unchecked, "Unchecked")]
    {
        gaps(out, audit, coverage, title)?;
    }
    allowed(out, audit)?;
    let (style, verdict) = match audit.exit() {
        Exit::Success => (GOOD, "ok"),
        Exit::Failed => (BAD, "FAIL"),
        Exit::Incomplete => (NOTICE, "INCOMPLETE"),
    };
    writeln!(out, "{style}{verdict}{style:#}: {}", summary(audit))
}

pub fn summary(audit: &Audit) -> String {
    if audit.targets.is_empty() {
        return "no target was audited".to_owned();
    }
    let targets = words::some_of(&audit.targets, 4);
    if audit.blocks.is_empty() {
        return format!("no `asm!` block was found on {targets}");
    }
    let [checked, partly, unchecked] =
        [Coverage::Checked, Coverage::PartlyChecked, Coverage::Unchecked]
            .map(|own| words::number(audit.covered(own)));
    format!(
        "{} and {} in {} on {targets}; {checked} checked, {partly} partly checked, {unchecked} unchecked",
        count(audit.count(Level::Error), "error"),
        count(audit.count(Level::Warning), "warning"),
        count(audit.blocks.len(), "block"),
    )
}

pub fn place(block: &Audited) -> String {
    format!("{}:{}", block.location.file, block.location.line)
}

fn diagnostic(block: &Audited, finding: &Finding, names_target: bool) -> String {
    use annotate_snippets::Level as Style;
    let (rule, Wording { headline, risk, mend }) =
        (finding.rule(block.block.options), wording::finding(&block.block, finding));
    let style =
        if finding.level(&block.block) == Level::Error { Style::ERROR } else { Style::WARNING };
    let group = Group::with_title(
        style.primary_title(printable(&headline).into_owned()).id(rule.to_string()),
    );
    let (file, source) = (printable(&block.location.file), printable(&block.location.text));
    let start = source.char_indices().nth(block.column - 1).map_or(0, |(at, _)| at);
    let call = start
        ..source[start..].find(['(', '{', '[', '\n']).map_or(source.len(), |length| start + length);
    let label = finding.instruction.as_ref().map(|own| format!("at `{}`", printable(own)));
    let group =
        match (source.is_empty(), label.as_ref().and_then(|_| mention(&source, call.end, finding)))
        {
            (true, _) => group
                .element(Origin::path(file).line(block.location.line))
                .elements(label.map(|own| Style::NOTE.message(own))),
            (false, mention) => {
                let snippet = Snippet::source(&*source).path(file).line_start(block.location.line);
                group.element(match mention {
                    Some(own) => snippet
                        .annotation(AnnotationKind::Primary.span(call))
                        .annotation(AnnotationKind::Context.span(own).label(label)),
                    None => snippet.annotation(AnnotationKind::Primary.span(call).label(label)),
                })
            }
        };
    let package = if block.is_dependency {
        format!(", of the dependency {} {}", block.package, block.version)
    } else {
        String::new()
    };
    let target = if names_target { format!(", on {}", block.target) } else { String::new() };
    let notes = [
        format!("in `{}`{package}{target}", block.function),
        risk.to_owned(),
        format!("the Rust Reference, `{}`", rule.section()),
    ];
    let notes = notes.iter().map(|own| Style::NOTE.message(printable(own)));
    Renderer::styled()
        .render(&[group.elements(notes).element(Style::HELP.message(printable(&mend)))])
}

/// Where the source has the mnemonic of the finding's instruction, if it has it only once.
fn mention(source: &str, from: usize, finding: &Finding) -> Option<std::ops::Range<usize>> {
    let mnemonic = finding.instruction.as_ref()?.split(' ').next()?;
    let is_edge = |letter: Option<char>| {
        letter.is_none_or(|own| !own.is_alphanumeric() && !"_.({".contains(own))
    };
    let places =
        source[from..].match_indices(mnemonic).map(|(at, _)| from + at..from + at + mnemonic.len());
    places
        .filter(|own| {
            is_edge(source[..own.start].chars().next_back())
                && is_edge(source[own.end..].chars().next())
        })
        .exactly_one()
        .ok()
}

fn gaps(out: &mut dyn Write, audit: &Audit, coverage: Coverage, title: &str) -> io::Result<()> {
    let blocks = audit.blocks.iter().filter(|own| own.verdict.coverage == coverage);
    let gaps =
        blocks.flat_map(|block| block.verdict.gaps.iter().map(move |gap| (gaps::gap(gap), block)));
    let groups = gaps
        .into_group_map_by(|((why, _), _)| *why)
        .into_iter()
        .sorted_by_key(|(why, all)| (std::cmp::Reverse(all.len()), *why));
    for (position, (why, all)) in groups.enumerate() {
        if position == 0 {
            writeln!(out, "{BOLD}{title}{BOLD:#}")?;
        }
        writeln!(out, "{:>8}  {why}", words::number(all.len()))?;
        for ((_, detail), block) in all.iter().take(EXAMPLES) {
            let detail =
                detail.map(|own| format!(": `{}`", words::cut(own, 80))).unwrap_or_default();
            writeln!(
                out,
                "          {DIM}{}{DIM:#}",
                printable(&format!("{} at {}{detail}", block.function, place(block)))
            )?;
        }
        if all.len() > EXAMPLES {
            writeln!(
                out,
                "          {DIM}and {} more, which --list names{DIM:#}",
                words::number(all.len() - EXAMPLES)
            )?;
        }
    }
    Ok(())
}

fn allowed(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    for (position, allowance) in audit.allowances.iter().enumerate() {
        if position == 0 {
            writeln!(out, "{BOLD}Allowed{BOLD:#}")?;
        }
        let covered =
            audit.findings().filter(|(block, finding, _)| allowance.covers(block, finding)).count();
        let function =
            allowance.function.as_ref().map(|own| format!(" in `{own}`")).unwrap_or_default();
        let reason = allowance.reason.as_ref().map(|own| format!(": {own}")).unwrap_or_default();
        writeln!(
            out,
            "{:>8}  {}",
            words::number(covered),
            printable(&format!("{}{function}{reason}", allowance.rule))
        )?;
    }
    Ok(())
}

pub fn list(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    for block in &audit.blocks {
        let package = if block.is_dependency {
            format!(" (dependency {} {})", block.package, block.version)
        } else {
            String::new()
        };
        let title = format!("{}: {}@{}{package}", place(block), block.function, block.target);
        writeln!(out, "{BOLD}{}{BOLD:#}", printable(&title))?;
        let coverage = if block.verdict.coverage == Coverage::Unchecked {
            "unchecked"
        } else {
            "partly checked"
        };
        let or_none = |list: String| if list.is_empty() { "none".to_owned() } else { list };
        let fields = [
            ("operands", or_none(wording::operands(&block.block).join(", "))),
            ("clobbers", or_none(wording::clobbers(&block.block).join(", "))),
            ("options", or_none(block.block.options.keywords().join(", "))),
        ];
        for (name, text) in fields
            .into_iter()
            .chain(block.verdict.gaps.iter().map(|gap| (coverage, gaps::reason(gap))))
        {
            writeln!(out, "  {DIM}{name}:{DIM:#} {}", printable(&text))?;
        }
    }
    terminal::problems(out, &audit.problems)
}
