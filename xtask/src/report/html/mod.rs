//! One self-contained page. The verdict and the causes are plain HTML; a script builds the grid and
//! the search from the packed table of all checks.

mod table;

use super::accepted;
use super::digest::{self, Checks, Digest};
use super::example::{self, Example, Row};
use super::sites;
use super::words::{self, printable};
use crate::gate::{Change, Class, Comparison, Verdict};
use crate::model::{BugNote, Exit, Problem, Standing};
use crate::report::hits;
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// Nothing is fetched, whatever a check's text may hold.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
/// Further entries are only in the grid and the search.
const ENTRIES: usize = 100;
const LISTING_LINES: usize = 60;

pub fn run(digest: &Digest) -> anyhow::Result<String> {
    let run = digest.run;
    let failures = digest.failures.iter().map(|failure| {
        let body = html! {
            @if let Some(at) = &failure.finding.location {
                p { code { (text(&at.file)) ":" (at.line) ": " (text(&at.text)) } }
            }
            (listing(&failure.example.id(), &failure.finding.message()))
            @for (title, code) in digest::listings(failure.example) { (listing(title, &code)) }
            (listing("repeat", &digest.repeat(failure.example)))
        };
        entry("bad", "failed", &failure.finding.headline(), &failure.checks.extent(3), body)
    });
    let bugs = digest.known_bugs.iter().map(|(note, checks)| {
        let hits = hits::of(note, checks);
        let fails = hits.iter().any(|hit| hit.standing == Standing::Fails);
        let body = html! { (bug(note)) @for hit in &hits { p { code { (text(&hit.line())) } } } };
        entry(
            if fails { "bad" } else { "notice" },
            "known bug",
            &note.title,
            &checks.extent(3),
            body,
        )
    });
    let untraced = digest.untraced_bugs().map(|(note, untraced)| {
        let body = html! { (bug(note)) p { (prose(&untraced.reason)) } };
        entry("notice", "untraced", &note.title, &words::some_of(&untraced.profiles, 3), body)
    });
    let fixed = digest
        .fixed_bugs
        .iter()
        .map(|note| entry("good", "looks fixed", &note.title, "", bug(note)));
    let sections = html! {
        (problems(&digest.problems))
        (section("Failures", failures))
        (section("Known compiler bugs", bugs.chain(fixed)))
        (section(hits::UNTRACED, untraced))
    };
    let skips = digest.skips.iter().map(|(skip, checks)| (&*skip.reason, checks.extent(3)));
    let unrun = sites::unrun_by_reason(run).into_iter().map(|(reason, places)| {
        (reason, places.into_iter().map(|own| own.1).collect::<Vec<_>>().join(", "))
    });
    let unchecked = html! { (reasons("Not checked", skips)) (reasons(sites::UNRUN, unrun)) };
    let banner = Banner {
        tone: if digest.exit == Exit::Success { "good" } else { "bad" },
        verdict: digest.verdict().to_owned(),
        summary: digest.counts(),
        subject: format!("{} on {}", run.compiler, words::count(digest.profile_count(), "target")),
    };
    Ok(page(&banner, sections, unchecked, &table::of_run(run)?))
}

pub fn gate(comparison: &Comparison, repeat: &[String]) -> anyhow::Result<String> {
    let changes = comparison.changes.iter().map(|one| change(comparison, one, repeat));
    let sections = html! {
        @for note in comparison.notes() { p .reason { "Note: " (prose(&note)) "." } }
        (problems(&comparison.problems()))
        (section("Changes by cause", changes))
    };
    let outdated = accepted::outdated(comparison).map(|one| {
        let body = html! { pre { (text(&one.describe())) } };
        entry("notice", "outdated", &one.entry.cause, &accepted::place(one.entry), body)
    });
    let stale =
        accepted::unused(comparison, true).map(|entry| (&*entry.cause, accepted::place(entry)));
    let gaps =
        comparison.gaps.iter().map(|gap| (gap.describe(), Checks(gap.checks.clone()).extent(3)));
    let failing =
        Some(Checks(comparison.still_failing.clone())).filter(|checks| checks.count() > 0);
    let failing = failing.map(|checks| (words::some_of(checks.topics(), 8), checks.extent(3)));
    let end = html! {
        (section(accepted::OUTDATED, outdated))
        (reasons("Stale entries", stale))
        (reasons("Failing on both sides", failing.into_iter()))
        (reasons("Not compared", gaps))
    };
    let banner = Banner {
        tone: match comparison.verdict() {
            Verdict::Pass => "good",
            Verdict::Review => "notice",
            Verdict::Fail => "bad",
        },
        verdict: example::verdict(comparison),
        summary: example::causes(comparison),
        subject: format!(
            "{} to {}. {}.",
            comparison.old.compiler,
            comparison.new.compiler,
            example::counts(comparison)
        ),
    };
    Ok(page(&banner, sections, end, &table::of_comparison(comparison)?))
}

struct Banner {
    tone: &'static str,
    verdict: String,
    summary: String,
    subject: String,
}

fn page(banner: &Banner, start: Markup, end: Markup, packed_table: &[u8]) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "asmgate: " (banner.verdict) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header class=(banner.tone) {
                    h1 { strong { (banner.verdict) } " " (banner.summary) }
                    p { (text(&banner.subject)) }
                }
                main {
                    (start)
                    section {
                        h2 { "Targets by operation" }
                        noscript { p { "The grid and the search need JavaScript." } }
                        div #controls {
                            input #search type="search" placeholder="Search ids and messages" aria-label="Search";
                            span #legend {}
                        }
                        div #grid {}
                        p #found role="status" {}
                        div #checks {}
                    }
                    (end)
                }
                script #table type="application/gzip" { (BASE64_STANDARD.encode(packed_table)) }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string()
}

fn change(comparison: &Comparison, change: &Change, repeat: &[String]) -> Markup {
    let example = Example::new(change);
    let body = html! {
        @if let Some(reason) = change.accepted { p { "Accepted: " (text(reason)) } }
        @if let Some(note) = change.bug { (bug(note)) }
        @if let Some(sites) = change.listed_sites() { p { (text(&sites)) } }
        (listing(&example.check.id(), example.source))
        @if let Some(detail) = &change.example.reason.detail() { p { (prose(&words::excerpt(detail, 4))) } }
        table .sides {
            tr { @for (side, run) in [("old", comparison.old), ("new", comparison.new)] {
                th { (side) " " (example.title) ", " (text(&run.compiler.version())) }
            } }
            @for row in example.rows(LISTING_LINES) { tr { @match row {
                Row::Same(line) => { td { (text(line)) } td { (text(line)) } }
                Row::Gap => { td { "…" } td { "…" } }
                Row::Changed(old, new) => {
                    td .removed[old.is_some()] { (text(old.unwrap_or_default())) }
                    td .added[new.is_some()] { (text(new.unwrap_or_default())) }
                }
            } } }
        }
        (listing("repeat", &words::repeat(repeat, example.check)))
        @if change.accepted.is_none() && change.class() != Class::Fixed {
            details { summary { "Entry for the accepted-changes file" } pre { (text(&accepted::entry_for(change))) } }
        }
    };
    let (tone, label) = match (change.accepted, change.class()) {
        (Some(_), _) => ("quiet", "accepted"),
        (None, Class::Regression) => ("bad", "regression"),
        (None, Class::Review) => ("notice", "review"),
        (None, Class::Fixed) => ("good", "fixed"),
    };
    entry(tone, label, &change.cause(), &Checks(change.checks()).extent(3), body)
}

fn section(title: &str, mut entries: impl Iterator<Item = Markup>) -> Markup {
    let shown: Vec<_> = entries.by_ref().take(ENTRIES).collect();
    html! {
        @if !shown.is_empty() { section {
            h2 { (title) }
            @for entry in shown { (entry) }
            @if entries.next().is_some() { p { "The grid and the search below hold the rest." } }
        } }
    }
}

fn entry(tone: &str, label: &str, sentence: &str, extent: &str, body: Markup) -> Markup {
    html! {
        details .entry {
            summary { span class={ "badge " (tone) } { (label) } " " (prose(sentence)) " " small { (text(extent)) } }
            (body)
        }
    }
}

fn bug(note: &BugNote) -> Markup {
    // A saved run comes from outside, and could hold a `javascript:` link.
    let link = note.link.as_ref().filter(|link| link.starts_with("https://"));
    html! {
        p { code { (text(&note.name)) } ": " (prose(&note.explanation)) @if let Some(link) = link { " " a href=(link) { (text(link)) } } }
        @for (label, advice) in hits::advice(note) { p { (label) ": " (prose(&advice)) } }
    }
}

fn problems(problems: &[Problem]) -> Markup {
    section(
        "Problems",
        problems
            .iter()
            .map(|problem| html! { pre .problem { (text(&digest::describe(problem))) } }),
    )
}

fn reasons(title: &str, rows: impl Iterator<Item = (impl AsRef<str>, String)>) -> Markup {
    section(title, rows.map(|(reason, extent)| html! { p .reason { (prose(reason.as_ref())) " " small { (text(&extent)) } } }))
}

fn listing(title: &str, code: &str) -> Markup {
    html! { h3 { (text(title)) } @if !code.is_empty() { pre { (text(&words::excerpt(code, LISTING_LINES))) } } }
}

/// Text whose backticks mark code.
fn prose(sentence: &str) -> Markup {
    html! {
        @for (index, piece) in sentence.split('`').enumerate() {
            @if index % 2 == 1 { code { (text(piece)) } } @else { (text(piece)) }
        }
    }
}

fn text(plain: &str) -> Markup {
    html! { (printable(plain)) }
}
