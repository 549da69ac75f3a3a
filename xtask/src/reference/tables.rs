//! The parts of the pages that range over all architectures or all known bugs.

use super::{explain, inserts, markdown};
use crate::arch::{self, inline_asm::InlineAsm};
use crate::judge::known_bugs;
use crate::model::Expectation;
use crate::pipeline::{Catalog, Entry};
use crate::report::words;
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The cells for one `asm` call in the IR, given what follows the word `asm`: keywords, clobbers and attributes.
pub fn asm_call(call: &str) -> String {
    let keywords = call.split('"').next().unwrap_or_default().split_whitespace();
    let constraints = call.rsplit('"').nth(1).unwrap_or_default();
    let clobbers = constraints.split(',').filter(|constraint| constraint.starts_with('~'));
    let memory = call.find("memory(").and_then(|start| call[start..].split_inclusive(')').next());
    let attributes = call.contains("willreturn").then_some("willreturn").into_iter().chain(memory);
    [markdown::codes(keywords), markdown::codes(clobbers), markdown::codes(attributes)]
        .map(|cell| if cell.is_empty() { "none".to_owned() } else { cell })
        .join(" | ")
}

/// What a block without `preserves_flags` clobbers, and since when `asm!` is stable.
pub fn flags(catalog: &Catalog) -> Result<String> {
    let mut rows: Vec<(Vec<String>, [String; 2])> = Vec::new();
    for profile in catalog.profiles(&[])? {
        let target = catalog.toolchain.target(&profile)?;
        let Some(facts) = InlineAsm::of(&target) else { continue };
        let names = facts.flags.iter().flat_map(|registers| registers.names.split_whitespace());
        let flags = Some(markdown::codes(names)).filter(|names| !names.is_empty());
        let stable = facts.stable_since.map_or("unstable".to_owned(), |minor| format!("1.{minor}"));
        let (arch, cells) = (
            target.arch().to_owned(),
            [stable, flags.unwrap_or("none: the option changes nothing".to_owned())],
        );
        match rows.last_mut() {
            Some((archs, last)) if *last == cells => archs.push(arch),
            _ => rows.push((vec![arch], cells)),
        }
    }
    let rows = rows
        .into_iter()
        .map(|(archs, [stable, flags])| [markdown::codes(archs.iter().unique()), stable, flags]);
    Ok(markdown::table(
        &["`target_arch`", "`asm!` stable since", "Clobbered without `preserves_flags`"],
        rows,
    ))
}

/// Every built-in target that has no compare-exchange, by what it has instead.
pub fn without_compare_exchange(catalog: &Catalog) -> Result<String> {
    let triples = catalog.toolchain.triples()?;
    let targets = triples
        .par_iter()
        .filter_map(|triple| catalog.toolchain.target(&arch::base_profile(triple)).ok());
    let mut by_width: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for target in targets.filter(|target| target.rmw_widths().is_empty()).collect::<Vec<_>>() {
        by_width.entry(target.load_store_widths()).or_default().push(target.triple().to_owned());
    }
    let rows = by_width.iter().rev().map(|(widths, triples)| {
        let widths = if widths.is_empty() {
            "none".to_owned()
        } else {
            widths.iter().map(|width| width.bits()).join(", ") + " bits"
        };
        [widths, markdown::codes(triples)]
    });
    Ok(markdown::table(&["Atomic load and store", "Targets"], rows))
}

/// Each entry, with a reproducer and its output if it reproduces on this compiler.
pub fn known_bugs(catalog: &Catalog) -> Result<String> {
    let entries = known_bugs::all();
    let index = entries.iter().map(|bug| {
        let targets = bug.symptoms.iter().flat_map(|symptom| &symptom.targets).unique();
        [
            format!("[{}](#{})", bug.title, bug.name),
            bug.harm.to_string(),
            Some(markdown::codes(targets))
                .filter(|names| !names.is_empty())
                .unwrap_or("all".to_owned()),
            if bug.releases == semver::VersionReq::STAR {
                "all that were tried".to_owned()
            } else {
                format!("`{}`", bug.releases)
            },
        ]
    });
    let sections = entries
        .par_iter()
        .map(|bug| section(bug, catalog).with_context(|| format!("in the known bug {}", bug.name)));
    Ok(markdown::table(&["Bug", "Harm", "Targets", "Releases"], index)
        + &sections.collect::<Result<String>>()?)
}

fn section(bug: &known_bugs::KnownBug, catalog: &Catalog) -> Result<String> {
    let report = bug
        .link
        .as_ref()
        .map_or("No upstream report is known.".to_owned(), |link| format!("Upstream: <{link}>"));
    let mut text = format!(
        "\n## {}\n\n**{}.** {}\n\nHarm: {}. Workaround: {}\n\n{report}\n\n",
        bug.name,
        bug.title.trim_end_matches('.'),
        bug.explanation.trim(),
        bug.harm,
        bug.workaround.trim()
    );
    if !bug.releases.matches(&catalog.toolchain.info.release) {
        return Ok(text + &format!("It shows in `{}` on the releases above.\n", bug.example));
    }
    if bug.needs_similar_functions {
        let example = &bug.example;
        return Ok(text + &format!("It shows in `{example}` when the whole target is tested.\n"));
    }
    let entry = inserts::entry(&bug.example, catalog)?;
    let finding = entry
        .outcome
        .findings
        .iter()
        .find(|finding| finding.known_bug.as_deref() == Some(&*bug.name));
    ensure!(
        entry.outcome.skip.is_none(),
        "{} could not be run: {:?}",
        bug.example,
        entry.outcome.skip
    );
    let finding = finding.with_context(|| format!("{} does not show it", bug.example))?;
    let reproducer =
        &entry.outcome.evidence.as_ref().context("its example has no evidence")?.reproducer;
    let command = words::command(reproducer.command.iter().map(String::as_str).chain(["bug.rs"]));
    let source = alone(&entry, &reproducer.body, catalog)?;
    text += &format!(
        "`cargo asmgate show {}` reports, under the rule `{}`:\n\n",
        bug.example, finding.rule
    );
    text += &markdown::block("text", &finding.message());
    text += &format!(
        "\n{}",
        markdown::block(
            "rust",
            &format!("// RUSTC_BOOTSTRAP=1 {command}\n{}\n{source}", reproducer.header.trim_end())
        )
    );
    let [_, asm] = &explain::listings(&entry);
    if !asm.is_empty() && asm.lines().count() < 40 {
        text += &format!("\n{}", markdown::block("asm", asm));
    }
    Ok(text)
}

/// `body` without the other checks of its file, and without comments.
fn alone(entry: &Entry, body: &str, catalog: &Catalog) -> Result<String> {
    let mut body = body.to_owned();
    if let Some(about) = explain::about(entry) {
        let file = entry.outcome.name.rsplit_once('/').map_or("", |(file, _)| file);
        for expectation in
            catalog.expectations(&entry.target.profile, &|name| name.starts_with(file))?
        {
            if let Expectation::Text(other) = expectation
                && other.about.excerpt != about.excerpt
            {
                body = body.replacen(&*other.about.excerpt, "", 1);
            }
        }
        let code = body.lines().filter(|line| !line.starts_with("//"));
        body = code.dedup_by(|a, b| a.is_empty() && b.is_empty()).join("\n");
    }
    Ok(body)
}
