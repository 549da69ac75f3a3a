//! What a check is held to, in words.

use crate::arch::atomic_rules::AtomicRules;
use crate::compile::ui;
use crate::execute;
use crate::judge::{self, inline_asm::rules as asm_rules};
use crate::listing::meaning::OWN_NAME;
use crate::model::checks::About;
use crate::model::inline_asm::Topic;
use crate::model::{Expectation, Origin, Rule};
use crate::pipeline::Entry;

#[derive(Default)]
pub struct Explanation {
    /// What this very check requires, a paragraph each.
    pub requirements: Vec<String>,
    pub rules: Vec<&'static Rule>,
}

pub fn explain(entry: &Entry) -> Explanation {
    match &entry.expectation {
        Some(Expectation::Atomic(claim)) => {
            let atomic_rules = AtomicRules::of(&entry.target);
            let requirements = atomic_rules
                .iter()
                .flat_map(|atomic_rules| atomic_rules.mapping.describe_claim(claim))
                .collect();
            let is_plain = !claim.operation.reads_and_writes();
            let particular = atomic_rules.iter().flat_map(AtomicRules::rules).take(if is_plain {
                1
            } else {
                usize::MAX
            });
            Explanation { requirements, rules: particular.collect() }
        }
        Some(Expectation::InlineAsm(claim)) => {
            let rules = match claim.topic {
                Topic::Operands | Topic::ReturnedOutput => {
                    vec![
                        &asm_rules::EARLY_CLOBBER,
                        &asm_rules::DISTINCT_REGISTERS,
                        &asm_rules::OPERANDS,
                    ]
                }
                _ if claim.block.abi.is_some() => {
                    vec![&asm_rules::ABI_CLOBBERS, &asm_rules::LIVE_STATE]
                }
                Topic::Surroundings => vec![
                    &asm_rules::OPERANDS,
                    &asm_rules::RUNS_ONCE,
                    &asm_rules::MEMORY_ORDER,
                    &asm_rules::STACK_ALIGNED,
                    &asm_rules::LIVE_STATE,
                    &asm_rules::FUNCTION,
                ],
                Topic::Options => vec![
                    &asm_rules::SIDE_EFFECT,
                    &asm_rules::MEMORY,
                    &asm_rules::STACK,
                    &asm_rules::FLAGS,
                    &asm_rules::NOTHING_NEEDLESS,
                ],
            };
            Explanation { rules, ..Explanation::default() }
        }
        Some(Expectation::Text(claim)) => {
            let lines = claim
                .sequences
                .iter()
                .flat_map(|sequence| &sequence.lines)
                .map(|line| line.written.as_str());
            let paragraphs =
                [&*claim.about.claim, &claim.about.comment, &lines.collect::<Vec<_>>().join("\n")];
            let requirements = paragraphs
                .iter()
                .filter(|text| !text.is_empty())
                .map(|text| text.trim().to_owned())
                .collect();
            Explanation { requirements, rules: vec![&judge::text::CHECK_LINE] }
        }
        None if entry.outcome.origin == Origin::Ui => {
            Explanation { rules: vec![&ui::DIAGNOSTICS], ..Explanation::default() }
        }
        None => Explanation { rules: execute::RULES.to_vec(), ..Explanation::default() },
    }
}

pub fn about(entry: &Entry) -> Option<&About> {
    match &entry.expectation {
        Some(Expectation::Text(claim)) => Some(&claim.about),
        _ => None,
    }
}

/// The function of a written case, or the whole of a generated one.
pub fn source(entry: &Entry) -> &str {
    let generated =
        || entry.outcome.evidence.as_ref().map_or("", |evidence| &evidence.reproducer.body);
    about(entry).map_or_else(generated, |about| &about.excerpt).trim()
}

/// The cleaned IR and assembly, with the function under its own name; empty where there is none.
pub fn listings(entry: &Entry) -> [String; 2] {
    let observation =
        entry.outcome.evidence.as_ref().and_then(|evidence| evidence.observation.as_ref());
    let symbol = entry.symbol.as_deref().unwrap_or(OWN_NAME);
    let named = |text: &str, before: &str, after: &str| {
        text.trim_end()
            .replace(&[before, OWN_NAME, after].concat(), &[before, symbol, after].concat())
    };
    observation
        .map(|seen| [named(&seen.ir, "@", "("), named(&seen.asm, ".functype ", " ")])
        .unwrap_or_default()
}
