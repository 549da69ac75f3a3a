//! Runs built by hand, and the binary run on them.

use crate::common::{self, Output};
use asmgate::compile::{Refusal, RefusalKind};
use asmgate::gate::{Comparison, Policy};
use asmgate::model::meaning::Observation;
use asmgate::model::{
    BugNote, Built, CompilerInfo, Evidence, Fault, Finding, Judge, Note, Origin, Outcome, Package,
    Profile, Reproducer, Run, Scope, Skip, SkipKind, Target,
};
use asmgate::report::saved;
use itertools::Itertools;
use std::sync::Arc;
use tempfile::TempDir;

/// A profile is named after its `target_arch`, with an optional `.suffix`.
pub fn target(name: &str) -> Arc<Target> {
    let arch = name.split('.').next().unwrap();
    let cfg =
        format!("target_arch=\"{arch}\"\ntarget_has_atomic=\"32\"\ntarget_pointer_width=\"64\"");
    let specification = serde_json::json!({ "features": "+a,+v7", "llvm-target": "none" });
    Arc::new(Target::new(Profile::plain(name).into(), &cfg, &specification))
}

pub fn run(version: &str, outcomes: impl IntoIterator<Item = Outcome>) -> Run {
    let banner = format!("rustc {version}\nhost: h\nrelease: {version}\nLLVM version: 20.1.0");
    let outcomes = outcomes.into_iter().collect_vec();
    let profiles = outcomes.iter().map(|outcome| &outcome.profile.name).sorted().dedup();
    let bugs = outcomes.iter().flat_map(|outcome| &outcome.findings);
    let bugs = bugs.filter_map(|finding| finding.known_bug.clone()).sorted().dedup();
    let mut run = Run {
        compiler: CompilerInfo::parse(&banner).unwrap(),
        judge: Judge::Model,
        scope: Scope::default(),
        targets: profiles.map(|name| target(name)).collect(),
        bugs: bugs.map(|name| note(&name)).collect(),
        outcomes,
        problems: Vec::new(),
        built: Default::default(),
        plain_functions: Default::default(),
        spares: Vec::new(),
    };
    run.sort();
    run
}

pub fn note(name: &str) -> BugNote {
    let link = Some("https://example.org/1".to_owned());
    BugNote {
        name: name.into(),
        title: format!("Title of {name}"),
        explanation: "Why.".to_owned(),
        link,
        ..BugNote::default()
    }
}

pub fn passed(id: &str) -> Outcome {
    let (name, profile) = id.rsplit_once('@').unwrap();
    let origin = if name == "target" { Origin::MissingTarget } else { Origin::Case };
    Outcome::judged(name.into(), &Profile::plain(profile).into(), origin, Vec::new())
}

pub fn failed(id: &str, message: &str) -> Outcome {
    let (headline, rest) = message.split_once('\n').map_or((message, None), |(a, b)| (a, Some(b)));
    let rule = "some-rule".to_owned();
    let finding = Finding {
        fault: Fault::Unrecognised { rule: rule.clone(), headline: headline.to_owned() },
        rule: rule.into(),
        details: Vec::from_iter(rest.map(|rest| Note::Output(rest.to_owned()))),
        location: None,
        known_bug: None,
        standing: None,
    };
    Outcome { findings: vec![finding], ..passed(id) }
}

pub fn known(id: &str, bug: &str) -> Outcome {
    let mut outcome = failed(id, &format!("as {bug} says"));
    outcome.findings[0].known_bug = Some(bug.into());
    outcome
}

/// The compiler rejects the program, and prints `said`.
pub fn refused(id: &str, said: &str) -> Outcome {
    Outcome { findings: vec![Refusal::new(RefusalKind::Rejected, said).finding()], ..passed(id) }
}

/// As a function of a user's crate.
pub fn found(outcome: Outcome) -> Outcome {
    Outcome { origin: Origin::CrateFunction, ..outcome }
}

/// The record of the package `lock`, whose sources have `digest`.
pub fn built(digest: &str) -> Built {
    let [name, version, source, digest] = ["lock", "0.1.0", ".", digest].map(str::to_owned);
    let packages = [Package { name, version, source, digest }].into();
    Built { packages, profile: "release".to_owned(), ..Built::default() }
}

pub fn skipped(id: &str, kind: SkipKind, reason: &str) -> Outcome {
    Outcome { skip: Some(Skip::new(kind, reason).into()), ..passed(id) }
}

/// `asm` has `;` for its line breaks.
pub fn with_code(outcome: Outcome, ir: &str, asm: &str) -> Outcome {
    let lines = asm.split(';').map(str::trim).filter(|line| !line.is_empty());
    let asm = lines
        .map(|line| format!("{}{line}\n", if line.ends_with(':') { "" } else { "    " }))
        .join("");
    let observation = Observation { ir: ir.into(), asm: asm.into(), ..Observation::default() };
    let reproducer = Reproducer {
        header: "#![no_std]".into(),
        body: "fn f() {}".into(),
        command: ["rustc".to_owned()].into(),
    };
    let evidence =
        Evidence { reproducer, observation: Some(observation.into()), ..Evidence::default() };
    Outcome { evidence: Some(evidence.into()), ..outcome }
}

/// A function with `body`, whose lines are separated by `;`.
pub fn function(body: &str) -> String {
    let lines = body.split(';').map(str::trim).filter(|line| !line.is_empty());
    let body = lines
        .map(|line| format!("{}{line}\n", if line.ends_with(':') { "" } else { "  " }))
        .join("");
    format!("define void @f(ptr %a) {{\nstart:\n{body}  ret void\n}}\n")
}

pub fn with_ir(id: &str, body: &str) -> Outcome {
    with_code(passed(id), &function(body), "")
}

/// Each change as `class: cause`.
pub fn causes(old: &Run, new: &Run) -> Vec<String> {
    let comparison = Comparison::new(old, new, Policy::default());
    comparison
        .changes
        .iter()
        .map(|change| format!("{}: {}", change.class(), change.cause()))
        .collect()
}

/// A folder of saved runs, in which the binary is run.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(runs: &[(&str, &Run)]) -> Self {
        let folder = TempDir::new().unwrap();
        runs.iter().for_each(|(name, run)| saved::write(run, &folder.path().join(name)).unwrap());
        Self(folder)
    }

    /// `arguments` are split at spaces.
    pub fn asmgate(&self, arguments: &str) -> Output {
        common::run(common::asmgate(arguments.split(' ')).current_dir(self.0.path()))
    }
}
