//! SARIF 2.1.0, for code scanning: a result for each finding or change, at its line.

use super::audit::{gaps, words as wording};
use super::digest::{self, Digest};
use super::json;
use crate::gate::{Change, Class, Comparison};
use crate::model::audit::Audit;
use crate::model::cause::Written;
use crate::model::{Location, Outcome, Problem, Standing};
use itertools::Itertools;
use serde_json::json;
use std::io::{self, Write};
use std::path::Path;

struct Entry {
    rule: String,
    /// What the rule means, and where that is written.
    help: Option<(&'static str, String)>,
    level: &'static str,
    message: String,
    /// The file and the line.
    place: Option<(String, usize)>,
    function: String,
    /// Why it does not count.
    suppression: Option<String>,
}

pub fn audit(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    let entries = audit.findings().map(|(block, finding, allowance)| {
        let rule = finding.rule(block.block.options);
        let dependency = if block.is_dependency {
            format!(" (dependency {} {})", block.package, block.version)
        } else {
            String::new()
        };
        Entry {
            rule: rule.to_string(),
            help: Some((rule.meaning(), rule.link())),
            level: if finding.level(&block.block) == crate::model::audit::Level::Error {
                "error"
            } else {
                "warning"
            },
            message: format!("{}{dependency}", wording::message(&block.block, finding)),
            place: Some(place(&block.location)),
            function: format!("{}@{}", block.function, block.target),
            suppression: allowance
                .map(|own| own.reason.clone().unwrap_or_else(|| "allowed by name".to_owned())),
        }
    });
    let gaps = audit.blocks.iter().flat_map(|block| {
        block.verdict.gaps.iter().map(move |gap| {
            format!("{} is not checked in full: {}", block.function, gaps::reason(gap))
        })
    });
    write(out, entries.collect(), &audit.problems, gaps.collect())
}

pub fn run(out: &mut dyn Write, digest: &Digest) -> io::Result<()> {
    let findings = digest
        .run
        .outcomes
        .iter()
        .flat_map(|outcome| outcome.findings.iter().map(move |own| (outcome, own)));
    let entries = findings.map(|(outcome, finding)| Entry {
        rule: finding.known_bug.as_deref().map_or_else(|| finding.rule.to_string(), str::to_owned),
        help: None,
        level: match (&finding.known_bug, finding.standing) {
            (None, _) | (_, Some(Standing::Fails | Standing::Allowed)) => "error",
            (_, Some(Standing::Unreachable)) => "note",
            _ => "warning",
        },
        message: finding.message(),
        place: finding.location.as_deref().or_else(|| location(outcome)).map(place),
        function: outcome.id(),
        suppression: (finding.standing == Some(Standing::Allowed))
            .then(|| "allowed by name".to_owned()),
    });
    let skips = digest
        .skips
        .iter()
        .map(|(skip, checks)| format!("{} not checked: {}", checks.extent(3), skip.reason));
    write(out, entries.collect(), &digest.problems, skips.collect())
}

pub fn gate(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    let entries = comparison.changes.iter().flat_map(|change| {
        let (rule, level) = match change.class() {
            Class::Regression => ("regression", "error"),
            Class::Review if comparison.is_failed_by(change) => ("review", "error"),
            Class::Review => ("review", "warning"),
            Class::Fixed => ("fixed", "note"),
        };
        places(change).into_iter().map(move |(function, place)| Entry {
            rule: rule.to_owned(),
            help: None,
            level,
            message: change.cause(),
            place,
            function,
            suppression: change.accepted.map(str::to_owned),
        })
    });
    let gaps = comparison
        .gaps
        .iter()
        .map(|gap| format!("{} not compared: {}", gap.checks.len(), gap.reason));
    write(out, entries.collect(), &comparison.problems(), gaps.collect())
}

/// Each site once. A site names its file from its package, and a function in that file gives the path.
/// Where none does, the function that has the site stands in.
fn places(change: &Change) -> Vec<(String, Option<(String, usize)>)> {
    let files = change
        .checks()
        .into_iter()
        .filter_map(location)
        .map(|own| &*own.file)
        .unique()
        .collect_vec();
    let of_site = |written: &Written| {
        let site = written.site.as_ref()?;
        let within = site.file.split_once('/')?.1;
        let file =
            files.iter().filter(|file| Path::new(file).ends_with(within)).exactly_one().ok()?;
        Some((file.to_string(), site.line as usize))
    };
    let places = change.members.iter().flat_map(|member| {
        let check = member.pair.either();
        let sites = member.reason.sites.iter().map(of_site).pad_using(1, |_| None);
        sites.map(move |site| (check.id(), site.or_else(|| location(check).map(place))))
    });
    places.unique_by(|(id, place)| place.clone().ok_or_else(|| id.clone())).collect()
}

fn location(outcome: &Outcome) -> Option<&Location> {
    outcome.evidence.as_ref()?.location.as_ref()
}

fn place(location: &Location) -> (String, usize) {
    (location.file.to_string(), location.line)
}

/// Relative to the working folder, if the file lies within it.
fn uri(file: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let path = file.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/");
    let encoded = percent_encoding::utf8_percent_encode(path.trim_start_matches('/'), RESERVED);
    if Path::new(file).is_absolute() { format!("file:///{encoded}") } else { encoded.to_string() }
}

fn write(
    out: &mut dyn Write,
    entries: Vec<Entry>,
    problems: &[Problem],
    gaps: Vec<String>,
) -> io::Result<()> {
    let rules = entries.iter().unique_by(|entry| &entry.rule).map(|entry| match &entry.help {
        Some((meaning, link)) => {
            json!({ "id": entry.rule, "shortDescription": { "text": meaning }, "helpUri": link })
        }
        None => json!({ "id": entry.rule }),
    });
    let results = entries.iter().map(|entry| {
        let mut location = json!({ "logicalLocations": [{ "fullyQualifiedName": entry.function }] });
        if let Some((file, line)) = &entry.place {
            location["physicalLocation"] = json!({ "artifactLocation": { "uri": uri(file) }, "region": { "startLine": line.max(&1) } });
        }
        let suppressions = entry.suppression.iter().map(|why| json!({ "kind": "external", "justification": why }));
        json!({
            "ruleId": entry.rule,
            "level": entry.level,
            "message": { "text": entry.message },
            "locations": [location],
            "suppressions": suppressions.collect_vec(),
        })
    });
    let notices = problems
        .iter()
        .map(|own| ("error", digest::describe(own)))
        .chain(gaps.into_iter().map(|own| ("note", own)));
    let notices =
        notices.map(|(level, text)| json!({ "level": level, "message": { "text": text } }));
    let run = json!({
        "tool": { "driver": { "name": "asmgate", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect_vec() } },
        "invocations": [{ "executionSuccessful": problems.is_empty(), "toolExecutionNotifications": notices.collect_vec() }],
        "results": results.collect_vec(),
    });
    json::write(
        out,
        &json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] }),
    )
}
