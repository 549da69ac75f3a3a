//! Why two versions of a function differ, in sentences that hold across operations, widths and targets.

mod blocks;
mod events;
mod signature;

use crate::listing::meaning::flow::Role;
use crate::listing::meaning::{IrMeaning, asm_flow};
use crate::model::Target;
use crate::model::meaning::Observation;
use itertools::Itertools;
use std::collections::BTreeSet;

/// One way in which two versions of a function really differ.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    /// Functions with the same sentence changed for the same cause.
    pub sentence: String,
    pub level: Level,
    /// What the sentence leaves out but an accepted change must match.
    pub particulars: String,
    /// For the reader of one example.
    pub detail: Option<String>,
}

/// The listing in which a difference shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Ir,
    Asm,
}

impl Difference {
    fn new(level: Level, sentence: String, particulars: String) -> Self {
        Self { sentence, level, particulars, detail: None }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Analysis {
    /// Empty if the functions differ only in spelling.
    pub differences: Vec<Difference>,
    /// The part that could not be compared.
    pub gap: Option<&'static str>,
}

const ONE_SIDED: &str = "only one side has the function's IR or assembly";
const NO_TABLES: &str = "the assembly differs and asmgate has no instruction tables for the target; only the IR was compared";
const TOO_LARGE: &str =
    "the function has too many paths to follow; only its sets of instructions were compared";

/// Compares the functions of one target.
pub struct Analyst<'a> {
    old_target: Option<&'a Target>,
    new_target: Option<&'a Target>,
}

impl<'a> Analyst<'a> {
    pub fn new(old_target: Option<&'a Target>, new_target: Option<&'a Target>) -> Self {
        Self { old_target, new_target }
    }

    pub fn compare(&self, old: &Observation, new: &Observation) -> Analysis {
        let mut analysis = Analysis::default();
        let (old_ir, new_ir) = (IrMeaning::of(old), IrMeaning::of(new));
        if old.ir.is_empty() != new.ir.is_empty() {
            analysis.gap = Some(ONE_SIDED);
        } else {
            analysis
                .differences
                .extend(signature::differences(&old_ir.signatures, &new_ir.signatures));
            analysis.differences.extend(blocks::differences(&old_ir.blocks, &new_ir.blocks));
            events::compare(&old_ir.flow, &new_ir.flow, Level::Ir, &mut analysis);
        }
        if old.asm.is_empty() != new.asm.is_empty() {
            analysis.gap = Some(ONE_SIDED);
        } else if !assembly(old).eq(assembly(new)) {
            let diverging: BTreeSet<_> = old_ir.diverging.union(&new_ir.diverging).collect();
            let flow = |seen, target: Option<&Target>| asm_flow(seen, target?, &diverging);
            match flow(old, self.old_target).zip(flow(new, self.new_target)) {
                Some((mut old, mut new)) => {
                    // Elsewhere the optimiser moves, merges and splits ordinary accesses at will.
                    if !(old_ir.is_all_atomic && new_ir.is_all_atomic) {
                        old.forget(Role::Plain);
                        new.forget(Role::Plain);
                    }
                    events::compare(&old, &new, Level::Asm, &mut analysis);
                }
                None => analysis.gap = Some(NO_TABLES),
            }
        }
        analysis
    }
}

fn assembly(seen: &Observation) -> impl Iterator<Item = &str> {
    std::iter::once(&*seen.asm).chain(seen.callees.iter().map(|callee| &*callee.asm))
}

/// `a, b and c`.
fn and(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let items = items.into_iter().collect_vec();
    match items.split_last() {
        Some((last, [])) => last.to_string(),
        Some((last, others)) => format!("{} and {last}", others.iter().join(", ")),
        None => String::new(),
    }
}

/// `and`, with each item as code.
fn quoted(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    and(items.into_iter().map(|item| format!("`{item}`")))
}
