//! Reads version 1 of the saved run, in which a finding is a sentence and a check has no origin.

mod assembly;
mod wording;

use super::tables::File;
use crate::compile::complaint;
use crate::model::{self, Fault, Location, Note, Origin, Outcome, Run};
use serde::Deserialize;
use std::sync::Arc;

#[derive(Deserialize)]
struct Finding {
    rule: String,
    message: String,
    location: Option<Location>,
    known_bug: Option<Arc<str>>,
}

pub fn read(json: &str) -> anyhow::Result<Run> {
    let mut run = serde_json::from_str::<File<Finding>>(json)?.into_run()?;
    // Only a function of a crate has no command that reproduces it.
    let is_crate = run.outcomes.iter().any(|outcome| command(outcome).is_some_and(<[_]>::is_empty));
    for outcome in &mut run.outcomes {
        outcome.origin = origin(outcome, is_crate);
    }
    Ok(run)
}

fn command(outcome: &Outcome) -> Option<&[String]> {
    Some(&outcome.evidence.as_ref()?.reproducer.command)
}

/// By the names that the checks of version 1 had.
fn origin(outcome: &Outcome, is_crate: bool) -> Origin {
    let name = &*outcome.name;
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let is_generated = ["/O0", "/O3", "/Os"].iter().any(|level| name.ends_with(level))
        || starts(&["asm/options/", "asm/clobber_abi/", "asm/operands/"]);
    let program = command(outcome).and_then(<[_]>::first);
    let is_peer = program.map_or(starts(&["peers/"]), |program| program != "rustc");
    match (is_peer, is_generated) {
        _ if name == "target" && outcome.skip.is_some() => Origin::MissingTarget,
        _ if is_crate => Origin::CrateFunction,
        _ if starts(&["ui/"]) => Origin::Ui,
        _ if starts(&["run/"]) => Origin::Probe,
        (true, true) => Origin::PeerMatrix,
        (true, false) => Origin::PeerCase,
        (false, true) => Origin::Matrix,
        (false, false) => Origin::Case,
    }
}

impl From<Finding> for model::Finding {
    fn from(Finding { rule, message, location, known_bug }: Finding) -> Self {
        let (headline, rest) = message.split_once('\n').unwrap_or((&message, ""));
        let mut details = Vec::new();
        let fault = match wording::refusal(headline) {
            Some(kind) => Some(Fault::Refused { kind, complaint: complaint::of(rest) }),
            None => wording::fault(&rule, headline, &mut details),
        };
        let unrecognised =
            || Fault::Unrecognised { rule: rule.clone(), headline: headline.to_owned() };
        let fault = fault.unwrap_or_else(unrecognised);
        match wording::fields("at `{}`", rest) {
            Some([instruction]) => details.push(Note::Instruction(instruction.to_owned())),
            None if rest.is_empty() => {}
            None => details.push(Note::Output(rest.to_owned())),
        }
        Self {
            rule: rule.into(),
            fault,
            location: location.map(Box::new),
            known_bug,
            standing: None,
            details,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A rule, a sentence of version 1 that has fields, and the fault as version 2 saves it.
    const SENTENCES: &str = r#"
check-line | `ASM-COUNT-3: a` b` matches only 1 of 3 times | {"text":{"line":{"line":"ASM-COUNT-3: a` b","miss":{"too-few":{"seen":1,"due":3}}}}}
has-code | the function is empty in the assembly | {"text":{"function-empty":"asm"}}
has-code | the module is missing from the IR | {"text":{"module-missing":"ir"}}
diagnostics | the expected diagnostic `E0432` is missing | {"diagnostics":{"missing":"E0432"}}
atomic-ir-instruction | the IR has `load` where `atomicrmw` is due | {"ir":{"other-instruction":{"found":"load","due":"rmw"}}}
atomic-ir-instruction | the `store` is not aligned to its size | {"ir":{"misaligned":"store"}}
atomic-ir-instruction | the `cmpxchg` is not `weak` | {"ir":"not-weak"}
atomic-ir-ordering | the `cmpxchg` is `unordered` on failure, not `acquire` | {"ir":{"wrong-ordering":{"kind":"compare-exchange","path":"failure","found":null,"due":"Acquire"}}}
atomic-ir-ordering | the sync scope is the whole system, not `singlethread` | {"ir":{"wrong-scope":{"found":null,"due":"singlethread"}}}
atomic-width | the value is 64-bit, but the access is not indivisible | {"assembly":{"wrong-width":{"value":"W64","access":null}}}
atomic-extension | an instruction needs `zacas`, which the target lacks | {"assembly":{"missing-extension":"zacas"}}
riscv-constrained-loop | the loop is longer than 16 instructions in an `asm!` block | {"hand-written":{"loop-too-long":{"limit":16}}}
arm-exclusives | a call stands between a failed store and its retry | {"assembly":{"before-retry":"call"}}
s390x-ordering | the store lacks `bcr 14, 0` or `bcr 15, 0` after the access | {"assembly":{"unordered":{"subject":"store","any_of":[{"after":"full"}]}}}
asm-early-clobber | an `inout` operand is not early-clobber | {"block":{"not-early-clobber":"inout"}}
asm-nothing-needless | `clobber_abi` clobbers the preserved `x[19-28]` | {"block":{"preserved-register-clobbered":"x[19-28]"}}
run-returned-value | it takes the two halves of the atomic in the wrong order | {"probe":"returns-swapped-halves"}
compiles | the compiler hangs | {"refused":{"kind":"timed-out","complaint":null}}
"#;

    fn rows() -> impl Iterator<Item = [&'static str; 3]> {
        SENTENCES.trim().lines().map(|row| wording::fields("{} | {} | {}", row).unwrap())
    }

    fn migrated(rule: &str, message: &str) -> Fault {
        let (rule, message) = (rule.to_owned(), message.to_owned());
        model::Finding::from(Finding { rule, message, location: None, known_bug: None }).fault
    }

    #[test]
    fn the_fields_of_a_sentence_become_those_of_its_fault() {
        for [rule, sentence, fault] in rows() {
            assert_eq!(serde_json::to_string(&migrated(rule, sentence)).unwrap(), fault);
        }
    }

    #[test]
    fn a_damaged_sentence_is_never_the_fault_of_the_whole_one() {
        let mut random = fastrand::Rng::with_seed(1);
        for [rule, sentence, _] in rows() {
            for _ in 0..100 {
                let mut damaged = sentence.to_owned();
                damaged.insert(random.usize(..=sentence.len()), 'é');
                assert_ne!(migrated(rule, &damaged), migrated(rule, sentence), "{damaged}");
            }
        }
    }
}
