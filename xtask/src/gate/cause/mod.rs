//! Why two versions of a function differ, in sentences that hold across operations, widths and targets.

mod blocks;
mod events;
mod placement;
mod signature;

use crate::listing::meaning::flow::Role;
use crate::listing::meaning::{AsmReader, IrMeaning};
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
    /// Whether the IR now promises less than it did.
    pub weakens: bool,
}

/// The listing in which a difference shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Ir,
    Asm,
}

impl Difference {
    fn new(level: Level, sentence: String, particulars: String) -> Self {
        Self { sentence, level, particulars, detail: None, weakens: false }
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

/// How closely two functions are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    /// A program written to show one thing: every call and every path counts.
    Case,
    /// A function found in a user's crate, which the optimiser inlines and unrolls at will. Only
    /// atomics, barriers and `asm!` count, and of their paths only what can come before what,
    /// and whether a barrier must lie between.
    Found,
}

/// Compares the functions of one target.
pub struct Analyst<'a> {
    targets: [Option<&'a Target>; 2],
    /// Made on first use, since the tables take time to load.
    readers: Option<[Option<AsmReader<'a>>; 2]>,
}

impl<'a> Analyst<'a> {
    pub fn new(old_target: Option<&'a Target>, new_target: Option<&'a Target>) -> Self {
        Self { targets: [old_target, new_target], readers: None }
    }

    pub fn compare(
        &mut self,
        old: &'a Observation,
        new: &'a Observation,
        grain: Grain,
    ) -> Analysis {
        let mut analysis = Analysis::default();
        let (old_ir, new_ir) = (IrMeaning::of(old), IrMeaning::of(new));
        // Elsewhere the optimiser moves, merges and splits ordinary accesses at will.
        let ignored: &[Role] = match grain {
            Grain::Found => &[Role::Plain, Role::Call, Role::Volatile],
            Grain::Case if old_ir.is_all_atomic && new_ir.is_all_atomic => &[],
            Grain::Case => &[Role::Plain],
        };
        if old.ir.is_empty() != new.ir.is_empty() {
            analysis.gap = Some(ONE_SIDED);
        } else {
            if grain == Grain::Case {
                analysis
                    .differences
                    .extend(signature::differences(&old_ir.signatures, &new_ir.signatures));
            }
            analysis.differences.extend(blocks::differences(&old_ir.blocks, &new_ir.blocks));
            let flows = [old_ir.flow, new_ir.flow].map(|flow| flow.without(ignored));
            events::compare(&flows, Level::Ir, grain, &mut analysis);
        }
        if old.asm.is_empty() != new.asm.is_empty() {
            analysis.gap = Some(ONE_SIDED);
        } else if !old.asm.is_empty() && !assembly(old).eq(assembly(new)) {
            let diverging: BTreeSet<_> = old_ir.diverging.union(&new_ir.diverging).collect();
            match self
                .readers
                .get_or_insert_with(|| self.targets.map(|target| AsmReader::new(target?)))
            {
                [Some(old_reader), Some(new_reader)] => {
                    let flows =
                        [old_reader.flow(old, &diverging), new_reader.flow(new, &diverging)];
                    events::compare(
                        &flows.map(|flow| flow.without(ignored)),
                        Level::Asm,
                        grain,
                        &mut analysis,
                    );
                }
                _ => analysis.gap = Some(NO_TABLES),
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

pub fn capitalised(mut sentence: String) -> String {
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    sentence
}
