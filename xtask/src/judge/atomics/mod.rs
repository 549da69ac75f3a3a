//! Atomic operations against their architecture's rules.

mod assembly;
mod executed;
mod expected;
mod ir;
mod ir_values;
pub(super) mod locks;
pub(super) mod provided;
pub(super) mod report;
pub(super) mod reservations;
pub mod rules;

use super::Verdict;
use crate::arch::atomic_rules::AtomicRules;
use crate::listing::Listing;
use crate::listing::ir::{Atomic, Module};
use crate::model::atomic::{AtomicClaim, OptLevel};
use crate::model::fault::IrFault;
use crate::model::{Finding, Rule, Skip, SkipKind, Target};
use assembly::Assembly;
pub use executed::{Scenario, Task};
use expected::Expected;
use ir_values::IrValues;
use std::cell::OnceCell;

/// Every rule for atomics that applies on one of `targets`, the general ones first.
pub fn rules_for<'t>(targets: impl IntoIterator<Item = &'t Target>) -> Vec<&'static Rule> {
    let own = targets
        .into_iter()
        .filter_map(AtomicRules::of)
        .flat_map(|atomic_rules| atomic_rules.rules());
    itertools::Itertools::unique_by(rules::GENERAL.iter().copied().chain(own), |rule| rule.name)
        .collect()
}

pub struct Judge<'a> {
    listing: &'a Listing<'a>,
    target: &'a Target,
    /// Made on first use. `None` inside if there is no assembly, or no rules for it.
    assembly: OnceCell<Option<Assembly<'a>>>,
    ir_values: Option<IrValues<'a>>,
}

impl<'a> Judge<'a> {
    pub fn new(listing: &'a Listing<'a>, target: &'a Target) -> Self {
        let ir_values = listing.ir.as_ref().map(IrValues::new);
        Self { listing, target, assembly: OnceCell::new(), ir_values }
    }

    /// Judges a function that does the one operation of `claim`, through a pointer that it is given.
    /// It may be written in any language.
    pub fn judge(&mut self, claim: &AtomicClaim, symbol: &str) -> Verdict {
        let mut expected = Expected::of(claim);
        let mut findings = Vec::new();
        if self.dispatches_at_run_time(claim, symbol) {
            findings
                .extend(self.ir_values.as_mut().and_then(|own| own.judge_briefly(claim, symbol)));
        } else if self.listing.ir.is_some() {
            match self.atomics(symbol) {
                Some(atomics) => {
                    expected.is_emulated = ir::is_emulated(&expected, &atomics);
                    ir::judge(&expected, &atomics, &mut findings);
                    // The values of the wrong instruction would only repeat its fault.
                    if findings
                        .iter()
                        .all(|finding| finding.rule != (&rules::IR_INSTRUCTION).into())
                    {
                        findings.extend(
                            self.ir_values.as_mut().and_then(|own| own.judge(claim, symbol)),
                        );
                    }
                }
                None => {
                    findings.push(Finding::new(&rules::IR_INSTRUCTION, IrFault::FunctionMissing))
                }
            }
        }
        let ir = self.listing.ir.as_ref();
        let skip =
            self.with_assembly(|assembly| assembly.judge(&expected, symbol, ir, &mut findings));
        let skip = locks::excuse(&mut findings, self.target).or(skip);
        Verdict { findings, skip }
    }

    /// Where `core`'s function is not inlined, the orderings are arguments, and only running the code
    /// shows which of its arms they choose.
    fn dispatches_at_run_time(&self, claim: &AtomicClaim, symbol: &str) -> bool {
        let calls_into_core = |module: &Module| {
            let calls = module.function(symbol).into_iter().flat_map(|function| function.calls());
            calls.filter_map(|call| call.callee).any(|callee| module.function(callee).is_some())
        };
        match claim.level {
            OptLevel::O3 | OptLevel::Os => false,
            OptLevel::O2 | OptLevel::O1 | OptLevel::Oz => {
                self.listing.ir.as_ref().is_some_and(calls_into_core)
            }
            OptLevel::O0 => true,
        }
    }

    fn atomics(&self, symbol: &str) -> Option<Vec<Atomic<'a>>> {
        Some(self.listing.ir.as_ref()?.function(symbol)?.atomics().collect())
    }

    /// Says why, if `judge` could not be called.
    fn with_assembly(&mut self, judge: impl FnOnce(&mut Assembly<'a>)) -> Option<Skip> {
        let Self { listing, target, .. } = *self;
        self.assembly.get_or_init(|| Assembly::new(listing.asm.as_ref()?, target));
        if let Some(Some(assembly)) = self.assembly.get_mut() {
            judge(assembly);
            return None;
        }
        Some(ir_only(target))
    }
}

/// What a check says whose assembly cannot be judged.
pub(super) fn ir_only(target: &Target) -> Skip {
    let reason =
        format!("atomics were checked in IR only on {}: {}", target.triple(), why_ir_only(target));
    Skip::new(SkipKind::Unsupported, reason)
}

fn why_ir_only(target: &Target) -> String {
    match AtomicRules::of(target) {
        Some(_) => "no assembly was captured".to_owned(),
        None if target.cfg_values("sanitize").next().is_some() => {
            "its sanitizer reads shadow memory, which the model does not have".to_owned()
        }
        None => format!("there are no rules for {} assembly", target.arch()),
    }
}
