//! Reports for scripts. docs/reports.md lists the fields.

use super::accepted;
use super::digest::{self, Digest};
use super::example::Example;
use super::hits::{self, Hit};
use crate::gate::{Change, Class, Comparison, State};
use crate::model::cause::Written;
use crate::model::sites::SiteTally;
use crate::model::{BugNote, CompilerInfo, Finding, Location, Outcome, Problem, SkipKind, Status};
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};
use std::io::{self, Write};

pub const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    verdict: &'static str,
    compiler: Value,
    summary: crate::model::Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    sites: Option<Value>,
    known_bugs: Vec<Value>,
    untraced_bugs: Vec<Value>,
    problems: Vec<Value>,
    results: Results<'a>,
}

/// Written one at a time, since a default run has hundreds of thousands.
struct Results<'a>(&'a [Outcome]);

impl Serialize for Results<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(CheckResult::new))
    }
}

#[derive(Serialize)]
struct CheckResult<'a> {
    id: String,
    target: &'a str,
    profile: &'a str,
    status: Status,
    rule: String,
    message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    findings: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skip: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sites: Option<&'a SiteTally>,
}

impl<'a> CheckResult<'a> {
    fn new(outcome: &'a Outcome) -> Self {
        let main = digest::main_finding(outcome);
        let skip = outcome.skip.as_deref();
        let message = main.map(Finding::message).or_else(|| skip.map(|skip| skip.reason.clone()));
        Self {
            id: outcome.id(),
            target: &outcome.profile.triple,
            profile: &outcome.profile.name,
            status: outcome.status(),
            rule: main.map(|finding| finding.rule.to_string()).unwrap_or_default(),
            message: message.unwrap_or_default(),
            findings: outcome.findings.iter().map(finding).collect(),
            sites: outcome.sites.as_deref(),
            skip: skip.map(|skip| json!({ "kind": skip_kind(skip.kind), "reason": skip.reason })),
        }
    }
}

pub fn run(out: &mut dyn Write, digest: &Digest) -> io::Result<()> {
    let present = digest
        .known_bugs
        .iter()
        .map(|(note, checks)| tally(note, checks.count(), &hits::of(note, checks)));
    let fixed = digest.fixed_bugs.iter().map(|note| tally(note, 0, &[]));
    let untraced = digest.untraced_bugs().map(|(note, untraced)| {
        bug(note, json!({ "reason": untraced.reason, "profiles": untraced.profiles }))
    });
    let report = Report {
        schema: SCHEMA,
        verdict: digest.verdict(),
        compiler: compiler(&digest.run.compiler),
        summary: digest.summary,
        sites: super::sites::tied_and_total(digest.run)
            .map(|(tied, total)| json!({ "tied": tied, "untied": total - tied, "unrun": super::sites::unrun(digest.run).count() })),
        known_bugs: present.chain(fixed).collect(),
        untraced_bugs: untraced.collect(),
        problems: digest.problems.iter().map(problem).collect(),
        results: Results(&digest.run.outcomes),
    };
    write(out, &report)
}

pub fn write(out: &mut dyn Write, report: &impl Serialize) -> io::Result<()> {
    // serde_json writes a few bytes at a time, which is slow through `dyn`.
    let mut out = io::BufWriter::new(out);
    serde_json::to_writer(&mut out, report)?;
    writeln!(out)?;
    out.flush()
}

pub fn gate(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    let gaps = comparison.gaps.iter().map(|gap| {
        let sites = gap.sites.iter().map(site).collect_vec();
        with_checks(json!({ "reason": gap.reason.to_string(), "sites": sites }), &gap.checks)
    });
    let unused = comparison.unused.iter().map(|unused| {
        let entry = unused.entry;
        let Location { file, line, .. } = &entry.location;
        let replacement =
            entry.is_outdated.then(|| accepted::replace(unused, comparison).replacement);
        json!({
            "cause": entry.cause,
            "reason": entry.reason,
            "file": file,
            "line": line,
            "stale": unused.is_stale,
            "outdated": entry.is_outdated,
            "replacement": replacement.filter(|text| !text.is_empty()),
        })
    });
    let report = json!({
        "schema": SCHEMA,
        "verdict": comparison.verdict(),
        "complete": comparison.is_complete(),
        "old_compiler": compiler(&comparison.old.compiler),
        "new_compiler": compiler(&comparison.new.compiler),
        "compared": comparison.compared(),
        "cosmetic": comparison.count(State::Cosmetic),
        "changes": comparison.changes.iter().map(change).collect_vec(),
        "not_compared": gaps.collect_vec(),
        "still_failing": comparison.still_failing.iter().map(|check| check.id()).collect_vec(),
        "unused_entries": unused.collect_vec(),
        "notes": comparison.notes(),
        "problems": comparison.problems().iter().map(problem).collect_vec(),
    });
    write(out, &report)
}

pub fn change(change: &Change) -> Value {
    let (example, reason) = (Example::new(change), &change.example.reason);
    let fields = json!({
        "class": change.class(),
        "cause": change.cause(),
        "rule": reason.finding.as_ref().map(|finding| &finding.rule),
        "known_bug": reason.finding.as_ref().map(|finding| &finding.known_bug),
        "accepted": change.accepted,
        "example": example.check.id(),
        "detail": reason.detail(),
        "sites": change.sites().into_iter().map(site).collect_vec(),
        "source": example.source,
        "old": example.old,
        "new": example.new,
        "entry": (change.class() != Class::Fixed).then(|| accepted::entry_for(change)),
    });
    with_checks(fields, &change.checks())
}

fn site(written: &Written) -> Value {
    let site = written.site.as_ref();
    json!({
        "file": site.map(|at| &at.file),
        "line": site.map(|at| at.line),
        "column": site.map(|at| at.column),
        "library": written.library,
    })
}

fn with_checks(mut fields: Value, checks: &[&Outcome]) -> Value {
    let profiles = || checks.iter().map(|check| &check.profile).dedup();
    fields["targets"] = profiles().map(|profile| &*profile.triple).sorted().dedup().collect();
    fields["profiles"] = profiles().map(|profile| &*profile.name).collect();
    fields["ids"] = checks.iter().map(|check| check.id()).collect();
    fields
}

pub fn compiler(info: &CompilerInfo) -> Value {
    json!({ "version": info.version(), "llvm": info.llvm, "host": info.host, "banner": info.banner })
}

fn finding(finding: &Finding) -> Value {
    let location = finding.location.as_deref();
    json!({
        "rule": finding.rule,
        "message": finding.message(),
        "known_bug": finding.known_bug,
        "standing": finding.standing,
        "file": location.map(|at| &at.file),
        "line": location.map(|at| at.line),
    })
}

fn tally(note: &BugNote, checks: usize, hits: &[Hit]) -> Value {
    let hits = hits.iter().map(|hit| {
        let location = hit.finding.location.as_deref();
        json!({
            "id": hit.function.id(),
            "file": location.map(|at| &at.file),
            "line": location.map(|at| at.line),
            "standing": hit.standing,
        })
    });
    bug(note, json!({ "checks": checks, "fixed": checks == 0, "hits": hits.collect_vec() }))
}

/// Adds what the entry says to `fields`.
fn bug(note: &BugNote, mut fields: Value) -> Value {
    fields["name"] = json!(note.name);
    fields["title"] = json!(note.title);
    fields["explanation"] = json!(note.explanation);
    fields["link"] = json!(note.link);
    fields["harm"] = json!(note.harm);
    fields["workaround"] = json!(note.workaround);
    fields
}

pub fn problem(problem: &Problem) -> Value {
    let location = problem.location.as_ref();
    json!({
        "message": problem.message,
        "help": problem.help,
        "profile": problem.profile,
        "file": location.map(|at| &at.file),
        "line": location.map(|at| at.line),
    })
}

fn skip_kind(kind: SkipKind) -> &'static str {
    match kind {
        SkipKind::NotApplicable => "not-applicable",
        SkipKind::OldCompiler => "old-compiler",
        SkipKind::MissingProgram => "missing-program",
        SkipKind::Unsupported | SkipKind::Refused | SkipKind::Hidden => "unsupported",
    }
}
