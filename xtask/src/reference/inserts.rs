//! Fills the `{{kind}}` and `{{kind ID}}` inserts of a page with real output.

use super::explain::{self, about};
use super::{architecture, audit, markdown, tables};
use crate::listing::ir::Module;
use crate::model::checks::About;
use crate::model::{Expectation, Profile, Status};
use crate::pipeline::{Catalog, Entry};
use crate::{arch, execute, judge};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rayon::prelude::*;

pub fn fill(template: &str, catalog: &Catalog) -> Result<String> {
    let pieces =
        template.split("{{").enumerate().collect_vec().into_par_iter().map(|(position, piece)| {
            if position == 0 {
                return Ok(piece.to_owned());
            }
            let (insert, rest) = piece.split_once("}}").context("an insert is not closed")?;
            let text = match insert.split_once(' ') {
                Some((kind, id)) => of_check(kind, id, catalog),
                None => of_suite(insert, catalog),
            };
            Ok(text.with_context(|| format!("in `{insert}`"))?.trim_end().to_owned() + rest)
        });
    pieces.collect()
}

fn of_suite(kind: &str, catalog: &Catalog) -> Result<String> {
    match kind {
        "architectures" => Ok(architecture::links()),
        "audit-rules" => Ok(audit::rules()),
        "audit-cases" => audit::cases(),
        "flags" => tables::flags(catalog),
        "seq-cst" => architecture::seq_cst_costs(catalog),
        "without-compare-exchange" => tables::without_compare_exchange(catalog),
        "known-bugs" => tables::known_bugs(catalog),
        "asm-rules" => Ok(markdown::rules(judge::inline_asm::rules::ALL)),
        "atomics-rules" => Ok(markdown::rules(judge::atomics::rules::GENERAL.iter().copied())),
        "site-rules" => Ok(markdown::rules(judge::sites::rules::ALL.iter().copied())),
        "run-rules" => Ok(markdown::rules(execute::RULES.iter().copied())),
        _ => bail!("there is no such insert"),
    }
}

fn of_check(kind: &str, id: &str, catalog: &Catalog) -> Result<String> {
    if kind == "summary" {
        // It needs no output, so that the pages do not depend on which peers are installed.
        let (name, profile) = split(id, catalog)?;
        let Some(Expectation::Text(claim)) =
            catalog.expectations(&profile, &|other| other == name)?.pop()
        else {
            bail!("there is no such case")
        };
        let first_paragraph = claim.about.claim.split("\n\n").next().unwrap_or_default();
        return Ok(format!(
            "{} ({})",
            first_paragraph.lines().join(" "),
            link("case", &claim.about)
        ));
    }
    let entry = entry(id, catalog)?;
    ensure!(
        entry.outcome.status() == Status::Passed,
        "the check's status is `{}`",
        entry.outcome.status()
    );
    let ([ir, asm], written) =
        (&explain::listings(&entry), || about(&entry).context("it is not a written case"));
    Ok(match kind {
        "claim" => format!("{} ({})", written()?.claim.trim(), link("case", written()?)),
        "yes" | "no" | "kept" | "removed" => link(kind, written()?),
        "rust" => {
            let is_code =
                |line: &&str| !line.trim_start().starts_with("//") && !line.starts_with("#[");
            markdown::block("rust", &explain::source(&entry).lines().filter(is_code).join("\n"))
        }
        "ir" => markdown::block("llvm", &without_function_attributes(ir)),
        "asm" => markdown::block("asm", asm),
        "call" => {
            let call = ir
                .lines()
                .find_map(|line| line.split_once(" asm "))
                .context("the IR holds no block")?
                .1;
            tables::asm_call(call)
        }
        "sequence" => architecture::sequence(&entry),
        _ => bail!("there is no such insert"),
    })
}

pub fn entry(id: &str, catalog: &Catalog) -> Result<Entry> {
    let (name, profile) = split(id, catalog)?;
    catalog
        .entries(&profile, &|other| other == name)?
        .pop()
        .with_context(|| format!("there is no check {id}"))
}

fn split<'a>(id: &'a str, catalog: &Catalog) -> Result<(&'a str, Profile)> {
    let (name, wanted) = id.split_once('@').unwrap_or((id, arch::ALL[0].profiles[0].name));
    let profiles = catalog.profiles(&[wanted.to_owned()])?;
    Ok((name, profiles.into_iter().next().context("there is no such profile")?))
}

/// The `define` line ends in a dozen attributes that say nothing about the example.
fn without_function_attributes(ir: &str) -> String {
    let (header, body) = ir.split_once('\n').unwrap_or((ir, ""));
    let module = Module::parse(ir);
    let first = module
        .functions()
        .next()
        .and_then(|function| function.signature().attributes.into_iter().next());
    match first.and_then(|attribute| header.rfind(&format!(") {attribute}"))) {
        Some(end) => format!("{}) {{\n{body}", &header[..end]),
        None => ir.to_owned(),
    }
}

fn link(text: &str, about: &About) -> String {
    format!("[{text}](../../{})", about.location.file)
}
