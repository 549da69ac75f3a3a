//! Finds and judges the functions of a user's crate, about which no case makes a claim.

pub mod culprits;
mod names;
pub mod unseen;

use super::known_bugs::{self, KnownBug};
use super::{Verdict, atomics};
use crate::listing::Listing;
use crate::listing::ir::{self, SourceLine};
use crate::model::meaning::is_outlined;
use crate::model::{Basis, BugNote, CompilerInfo, Fault, Finding, Location, Outcome, Rule, Target};
use itertools::Itertools;
pub use names::{identity, is_compiled_by, is_written_in, stable_name};
use rustc_hash::FxHashSet;

pub static EXPOSURE: Rule = Rule {
    name: "known-bug-exposure",
    meaning: "A crate uses no operation that this compiler is known to get wrong at run time.",
    basis: Basis::Observed,
    source: "The probes that the entries of codegen/known-bugs.toml name",
};

/// A function of a listing.
pub struct Found<'a> {
    pub symbol: &'a str,
    /// Whether it holds an atomic, a barrier, a volatile access or hand-written assembly.
    pub synchronises: bool,
}

/// Every function that has code, those of `global_asm!` and `naked_asm!` too.
pub fn functions<'a>(listing: &'a Listing<'a>) -> Vec<Found<'a>> {
    let compiled = listing.ir.iter().flat_map(ir::Module::functions);
    let mut found: Vec<_> = compiled
        .map(|function| Found { symbol: function.name, synchronises: function.has_sites() })
        .collect();
    if listing.ir.as_ref().is_some_and(|module| module.module_asm().next().is_some()) {
        let known: FxHashSet<_> = found.iter().map(|function| function.symbol).collect();
        let assembled = listing.asm.iter().flat_map(|module| module.functions());
        let symbols = assembled.map(|function| function.name);
        let written = symbols.filter(|name| !known.contains(name) && !is_outlined(name));
        found.extend(written.map(|symbol| Found { symbol, synchronises: true }));
    }
    found
}

/// The functions whose source is in the crate `name`, and those that they call.
///
/// A listing with dead code also holds what was inlined from other crates, such as `core`'s
/// compare-exchange with an arm for every ordering. No path of this crate leads there.
pub fn functions_of<'a>(listing: &'a Listing<'a>, name: &str) -> Vec<Found<'a>> {
    let mut found = functions(listing);
    let symbols = found.iter().map(|function| function.symbol);
    let own = symbols.filter(|symbol| is_written_in(symbol, name));
    let reached = listing.ir.as_ref().map(|module| reached(module, own)).unwrap_or_default();
    found.retain(|function| reached.contains(function.symbol));
    found
}

/// `symbols`, and all that they call, directly or not.
fn reached<'a>(
    module: &'a ir::Module,
    symbols: impl IntoIterator<Item = &'a str>,
) -> FxHashSet<&'a str> {
    let mut queue = symbols.into_iter().collect_vec();
    let mut reached: FxHashSet<_> = queue.iter().copied().collect();
    while let Some(symbol) = queue.pop() {
        let calls = module.function(symbol).into_iter().flat_map(|caller| caller.calls());
        queue.extend(calls.filter_map(|call| call.callee).filter(|&callee| reached.insert(callee)));
    }
    reached
}

/// The line of `function` itself that leads to `innermost`, which may lie in code that it inlined.
pub fn own_line(function: &ir::Function, innermost: &SourceLine) -> Option<SourceLine> {
    let sites = function.atomics().map(|atomic| atomic.instruction);
    let sites = sites.chain(function.asm_calls().into_iter().map(|call| call.instruction));
    let mut chains = sites.map(|site| function.source_lines(site));
    let chain = chains.find(|chain| chain.first() == Some(innermost))?;
    chain.into_iter().rfind(|source| source.line != 0)
}

pub struct Judge<'a> {
    listing: &'a Listing<'a>,
    target: &'a Target,
    compiler: &'a CompilerInfo,
    atomics: atomics::Judge<'a>,
}

impl<'a> Judge<'a> {
    pub fn new(listing: &'a Listing<'a>, target: &'a Target, compiler: &'a CompilerInfo) -> Self {
        Self { listing, target, compiler, atomics: atomics::Judge::new(listing, target) }
    }

    /// A finding's location is that of its instruction, which `own_line` leads back to the function.
    pub fn judge(&mut self, symbol: &str) -> Verdict {
        let mut verdict = self.atomics.judge_unclaimed(symbol);
        if let Some(function) = self.listing.ir.as_ref().and_then(|module| module.function(symbol))
        {
            let exposures = function.atomics().flat_map(|atomic| self.exposures(&function, atomic));
            verdict.findings.extend(exposures.unique_by(|finding| finding.fault.clone()));
        }
        verdict
    }

    fn exposures(&self, function: &ir::Function, atomic: ir::Atomic) -> Vec<Finding> {
        let Some(width) = atomic.width else { return Vec::new() };
        let bugs = known_bugs::touching(atomic.operation, width, self.target, self.compiler);
        let exposure = |bug: &KnownBug| {
            let fault = Fault::Exposure {
                operation: atomic.operation.to_owned(),
                width,
                bug: bug.name.clone(),
            };
            let source = function.source_lines(atomic.instruction).into_iter().next();
            let location = source.map(|SourceLine { file, line }| {
                Box::new(Location {
                    file: file.to_string_lossy().into(),
                    line,
                    text: String::new(),
                })
            });
            Finding {
                known_bug: Some(bug.name.clone()),
                location,
                ..Finding::new(&EXPOSURE, fault)
            }
        };
        bugs.into_iter().map(exposure).collect()
    }
}

/// Marks the findings that a known bug explains, and returns every entry that a finding names.
pub fn mark_known_bugs(
    outcomes: &mut [Outcome],
    target: &Target,
    compiler: &CompilerInfo,
) -> Vec<BugNote> {
    known_bugs::mark_in_crate(outcomes, target, compiler);
    let findings = outcomes.iter().flat_map(|outcome| &outcome.findings);
    let named: FxHashSet<_> = findings.filter_map(|finding| finding.known_bug.as_ref()).collect();
    known_bugs::all().iter().filter(|bug| named.contains(&bug.name)).map(KnownBug::note).collect()
}
