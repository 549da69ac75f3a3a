//! Gives each function of a crate one name and one outcome, however many copies it has.

use crate::judge::user_code::{identity, stable_name};
use crate::listing::ir::{self, SourceLine};
use crate::model::{Evidence, Outcome, atomic::Ordering};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// A function is taken from the first stage that has it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    AsBuilt,
    /// The panic handler and the allocator of a program, before its LTO.
    Hooks,
    /// The library with its inline functions.
    Whole,
}

/// The code of a function in one codegen unit.
pub struct Copy {
    /// As yet without its name.
    pub outcome: Outcome,
    pub strength: Strength,
}

/// Of copies that break no rule, reports show the least: the one that has the most atomics, and then
/// the weakest.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Strength {
    atomics: Reverse<usize>,
    orderings: usize,
}

impl Strength {
    pub fn of(function: &ir::Function) -> Self {
        let orderings =
            function.atomics().flat_map(|atomic| [atomic.ordering, atomic.failure]).flatten();
        let rank = |ordering| Ordering::ALL.iter().position(|&own| own == ordering);
        Self {
            atomics: Reverse(function.atomics().count()),
            orderings: orderings.filter_map(rank).sum(),
        }
    }
}

pub struct Function {
    /// With generic arguments, and without hashes.
    pub path: String,
    stage: Stage,
    source: Option<SourceLine>,
    /// Empty if the function is of no interest.
    pub copies: Vec<Copy>,
    /// Whether it has no site, and is judged only for a later gate.
    pub is_spare: bool,
}

#[derive(Default)]
pub struct Functions {
    all: Vec<Function>,
    by_identity: FxHashMap<String, usize>,
}

impl Functions {
    /// `None` if an earlier stage has the function.
    pub fn entry(
        &mut self,
        symbol: &str,
        stage: Stage,
        source: impl FnOnce() -> Option<SourceLine>,
    ) -> Option<&mut Function> {
        let index = *self.by_identity.entry(identity(symbol)).or_insert_with(|| {
            self.all.push(Function {
                path: stable_name(symbol),
                stage,
                source: source(),
                copies: Vec::new(),
                is_spare: false,
            });
            self.all.len() - 1
        });
        Some(&mut self.all[index]).filter(|function| function.stage == stage)
    }

    /// Namesakes are numbered in the order of the source, which no split into codegen units changes.
    /// The spares come second.
    pub fn outcomes(mut self, label: &str) -> [Vec<Outcome>; 2] {
        self.all.sort_by_cached_key(|Function { path, stage, source, .. }| {
            (path.clone(), *stage, source.clone().map(|source| (source.file, source.line)))
        });
        let mut outcomes = [Vec::new(), Vec::new()];
        for namesakes in self.all.chunk_by_mut(|a, b| a.path == b.path) {
            for (function, ordinal) in namesakes.iter_mut().zip(1..) {
                let mut name = format!("{label}/{}", function.path);
                if ordinal > 1 {
                    name += &format!("#{ordinal}");
                }
                let outcome = join(std::mem::take(&mut function.copies));
                outcomes[usize::from(function.is_spare)]
                    .extend(outcome.map(|outcome| Outcome { name: name.into(), ..outcome }));
            }
        }
        outcomes
    }
}

/// The findings and gaps of every copy, with the evidence of the worst and the code of all.
fn join(mut copies: Vec<Copy>) -> Option<Outcome> {
    copies
        .sort_by(|a, b| (b.outcome.status(), &a.strength).cmp(&(a.outcome.status(), &b.strength)));
    let code = copies.iter().flat_map(|copy| copy.outcome.copies()).unique().cloned().collect_vec();
    let mut outcome = copies.into_iter().map(|copy| copy.outcome).reduce(|mut worst, other| {
        worst.findings.extend(other.findings);
        worst.skip = worst.skip.or(other.skip);
        if let Some(more) = other.sites {
            let sites = worst.sites.get_or_insert_default();
            sites.tied += more.tied;
            sites.untied.extend(more.untied);
            sites.unrun.extend(more.unrun);
        }
        worst
    })?;
    outcome.findings = outcome.findings.into_iter().unique().collect();
    if let Some(Evidence { observation: Some(shown), other_copies, .. }) =
        outcome.evidence.as_deref_mut()
    {
        other_copies.extend(code.into_iter().filter(|copy| copy != shown));
    }
    Some(outcome)
}
