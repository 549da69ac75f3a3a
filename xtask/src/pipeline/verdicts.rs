//! Keeps what the machine model found in a listing of atomics, since running it again costs several
//! times as much as the rest of a cached run.

use crate::compile::Artifacts;
use crate::judge::Verdict;
use crate::model::{Check, Expectation, Finding, Target};
use crate::toolchain::Toolchain;
use crate::toolchain::cache::Cache;
use crate::toolchain::digest::{Digest, Stamp};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};

/// Fewer checks than this are judged faster than they are looked up.
const FEWEST_CHECKS: usize = 32;

/// The findings of each check as JSON, since the cache's own encoding cannot leave out a field.
#[derive(Serialize, Deserialize)]
struct Kept(String);

/// The verdict of each check. `judge` is not called if this very program has judged the same claims
/// on the same listing for the same target.
pub fn of(
    checks: &[&Check],
    artifacts: &Artifacts,
    target: &Target,
    toolchain: &Toolchain,
    judge: impl FnMut(&Check) -> Verdict,
) -> Result<Vec<Verdict>> {
    let judge_all = || Vec::from_iter(checks.iter().copied().map(judge));
    let program = (checks.len() >= FEWEST_CHECKS).then(|| own_program(toolchain)).flatten();
    let Some(key) = program.and_then(|program| key(program, checks, artifacts, target)) else {
        return Ok(judge_all());
    };
    if let Some(Kept(json)) = toolchain.recall(key) {
        let findings: Vec<Vec<Finding>> = serde_json::from_str(&json)?;
        return Ok(findings.into_iter().map(|findings| Verdict { findings, skip: None }).collect());
    }
    let verdicts = judge_all();
    if verdicts.iter().all(|verdict| verdict.skip.is_none()) {
        let findings = Vec::from_iter(verdicts.iter().map(|verdict| &verdict.findings));
        toolchain.remember(key, &Kept(serde_json::to_string(&findings)?))?;
    }
    Ok(verdicts)
}

/// All that a verdict depends on. `None` unless every check is of an atomic operation.
fn key(
    program: Digest,
    checks: &[&Check],
    artifacts: &Artifacts,
    target: &Target,
) -> Option<Digest> {
    let claims = checks.iter().map(|check| match check.expectation {
        Expectation::Atomic(claim) => Some((claim, &check.symbol)),
        Expectation::InlineAsm(_) | Expectation::Text(_) => None,
    });
    let claims = claims.collect::<Option<Vec<_>>>()?;
    Some(Digest::of((program, target, claims, &artifacts.ir, &artifacts.asm)))
}

/// The judge is part of the running program, so any edit of a rule gives another digest. `None` if
/// the program has been replaced since it started.
pub(super) fn own_program(toolchain: &Toolchain) -> Option<Digest> {
    static DIGEST: OnceLock<Option<Digest>> = OnceLock::new();
    *DIGEST.get_or_init(|| PROGRAM.as_ref()?.digest(toolchain.cache()))
}

static PROGRAM: LazyLock<Option<Program>> =
    LazyLock::new(|| Program::at(std::env::current_exe().ok()?));

/// Call this at start-up. A build may put another program in this one's place during a run, and
/// that must not inherit this one's verdicts.
pub fn note_own_program() {
    LazyLock::force(&PROGRAM);
}

/// An executable as it was at some time. Its contents are read only if a run needs them.
struct Program {
    path: PathBuf,
    stamp: Stamp,
}

impl Program {
    fn at(path: PathBuf) -> Option<Self> {
        Some(Self { stamp: Stamp::of(&path).ok()?, path })
    }

    fn digest(&self, cache: &Cache) -> Option<Digest> {
        let digest = Digest::of_files(std::slice::from_ref(&self.path), cache).ok()?;
        (Stamp::of(&self.path).ok()? == self.stamp).then_some(digest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Profile;

    fn target(cfg: &str) -> Target {
        Target::new(Profile::plain("t").into(), cfg, &Default::default())
    }

    #[test]
    fn a_program_that_was_replaced_has_no_digest() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, path) = (Cache::at(folder.path()).unwrap(), folder.path().join("asmgate"));
        let install = |contents: &str| {
            std::fs::write(&path, contents).unwrap();
            Program::at(path.clone()).unwrap()
        };
        let old = install("old");
        let digest = old.digest(&cache).unwrap();
        let new = install("and new");
        assert_eq!(old.digest(&cache), None);
        assert_ne!(new.digest(&cache).unwrap(), digest);
    }

    #[test]
    fn each_input_of_a_verdict_is_in_its_key() {
        let plain = target("target_arch=x86");
        let claims = crate::matrix::atomics::claims(&plain);
        let check = |claim: usize, symbol: &str| Check {
            name: "".into(),
            symbol: Some(symbol.into()),
            expectation: Expectation::Atomic(claims[claim]),
        };
        let (first, claimed_otherwise, renamed) = (&check(0, "f"), check(1, "f"), check(0, "g"));
        let listing = |ir: &str, asm: &str| Artifacts {
            ir: Some(ir.into()),
            asm: Some(asm.into()),
            ..Artifacts::default()
        };
        let program = Digest::of(1);
        let keys = [
            key(program, &[first], &listing("a", "b"), &plain),
            key(Digest::of(2), &[first], &listing("a", "b"), &plain),
            key(program, &[&claimed_otherwise], &listing("a", "b"), &plain),
            key(program, &[&renamed], &listing("a", "b"), &plain),
            key(program, &[first], &listing("c", "b"), &plain),
            key(program, &[first], &listing("a", "c"), &plain),
            key(program, &[first], &listing("a", "b"), &target("target_arch=arm")),
        ];
        assert!(itertools::Itertools::all_unique(&mut keys.iter().map(|key| key.unwrap())));
    }
}
