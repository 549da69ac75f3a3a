//! Programs that the compiler must reject, and their controls, which it must accept.

mod annotations;
mod programs;

use super::COMPILES;
use crate::model::{
    Basis, Detail, Evidence, Finding, Library, Location, Outcome, Reproducer, Rule, Skip, SkipKind,
    Target,
};
use crate::toolchain::Toolchain;
use crate::toolchain::process::{self, End};
use annotations::Mismatch;
use anyhow::Result;
use programs::Program;
use rayon::prelude::*;
use std::sync::Arc;

pub static DIAGNOSTICS: Rule = Rule {
    name: "diagnostics",
    meaning: "An invalid program is rejected with the expected code or key phrase at the expected line, and a valid one is accepted",
    basis: Basis::Specified,
    source: "Rust Reference, asm.options.checks; the documentation of `core::sync::atomic`. The phrases are observed",
};

const FLAGS: [&str; 3] = ["--edition=2021", "--crate-type=lib", "--emit=metadata"];

/// The compiler neither accepted nor rejected a program. This is never cached, as a time-out may not recur.
#[derive(Debug)]
struct Breakdown(String);

impl std::fmt::Display for Breakdown {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Breakdown {}

/// The names of the checks for `target`. Compiles nothing.
pub fn names(target: &Target) -> Vec<Arc<str>> {
    let parts = programs::programs(target, 0).into_iter().flat_map(|program| program.parts);
    parts.map(|part| part.name).collect()
}

/// One outcome for each of `names`.
pub fn run(
    toolchain: &Toolchain,
    target: &Arc<Target>,
    names: &[Arc<str>],
    detail: Detail,
) -> Result<Vec<Outcome>> {
    let mut programs = programs::programs(target, toolchain.info.release.minor);
    programs.iter_mut().for_each(|program| program.parts.retain(|part| names.contains(&part.name)));
    programs.retain(|program| !program.parts.is_empty());
    let outcomes: Result<Vec<_>> =
        programs.par_iter().map(|program| outcomes(toolchain, target, program, detail)).collect();
    Ok(outcomes?.into_iter().flatten().collect())
}

fn outcomes(
    toolchain: &Toolchain,
    target: &Target,
    program: &Program,
    detail: Detail,
) -> Result<Vec<Outcome>> {
    let parts = program.parts.iter();
    if !toolchain.info.is_at_least(program.since) {
        let skip =
            Skip::new(SkipKind::OldCompiler, format!("needs rustc 1.{} or later", program.since));
        return Ok(parts
            .map(|part| Outcome::skipped(part.name.clone(), &target.profile, skip.clone()))
            .collect());
    }

    let text = program.text();
    let flags = target.profile.flags().into_iter().chain(FLAGS.map(str::to_owned));
    let command: Arc<[String]> = std::iter::once("rustc".to_owned()).chain(flags).collect();
    let key = (
        "ui",
        env!("CARGO_PKG_VERSION"),
        &text,
        &command,
        toolchain.library_digest(target, Library::Core)?,
    );
    let (rule, mismatches) = match toolchain
        .cached(key, || check(toolchain, target, &text, &command[1..]))
    {
        Ok(mismatches) => (&DIAGNOSTICS, mismatches),
        Err(error) => {
            (&COMPILES, vec![Mismatch { line: None, message: error.downcast::<Breakdown>()?.0 }])
        }
    };

    let finding = |mismatch: &Mismatch| Finding {
        location: mismatch.line.map(|line| {
            let text = text.lines().nth(line - 1).unwrap_or_default().to_owned();
            Box::new(Location { file: program.path.as_str().into(), line, text })
        }),
        ..Finding::new(rule, &mismatch.message)
    };
    let outcomes = parts.enumerate().map(|(index, part)| {
        let concerns_part = |mismatch: &&Mismatch| {
            mismatch.line.and_then(|line| program.part_at(line)).is_none_or(|owner| owner == index)
        };
        let findings = mismatches.iter().filter(concerns_part).map(finding).collect();
        let mut outcome = Outcome::judged(part.name.clone(), &target.profile, findings);
        if detail.keeps(&outcome) {
            let reproducer = Reproducer {
                header: program.header.clone(),
                body: part.text.clone(),
                command: command.clone(),
            };
            outcome.evidence =
                Some(Box::new(Evidence { reproducer, observation: None, location: None }));
        }
        outcome
    });
    Ok(outcomes.collect())
}

fn check(
    toolchain: &Toolchain,
    target: &Target,
    text: &str,
    flags: &[String],
) -> Result<Vec<Mismatch>> {
    let folder = toolchain.scratch()?;
    let path = folder.path().join("program.rs");
    std::fs::write(&path, text)?;
    let mut rustc = toolchain.rustc();
    rustc.args(flags).args(toolchain.library_flags(target, Library::Core)?);
    rustc.args(["--error-format=json", "--out-dir"]).arg(folder.path()).arg(&path);
    let finished = process::run(&mut rustc, toolchain.settings.timeout)?;

    let accepted = match finished.end {
        End::Exited(status) if matches!(status.code(), Some(0 | 1)) => status.success(),
        end => {
            let fault = if matches!(end, End::TimedOut(_)) { "hangs" } else { "crashes" };
            let complaints = finished.stderr.lines().filter(|line| !line.starts_with('{'));
            let complaints = process::excerpt(&complaints.collect::<Vec<_>>().join("\n"));
            return Err(Breakdown(format!("the compiler {fault}\nit {end}\n{complaints}")).into());
        }
    };
    if accepted && !folder.path().join("libprogram.rmeta").is_file() {
        return Err(Breakdown("the compiler reports success and writes nothing".to_owned()).into());
    }
    let mut mismatches = annotations::compare(&path, &finished.stderr)?;
    let wrong_status = match (accepted, text.lines().any(|line| line == "//@ check-pass")) {
        (true, false) => Some("the compiler accepts an invalid program"),
        (false, true) => Some("the compiler rejects a valid program"),
        _ => None,
    };
    mismatches
        .extend(wrong_status.map(|message| Mismatch { line: None, message: message.to_owned() }));
    Ok(mismatches)
}
