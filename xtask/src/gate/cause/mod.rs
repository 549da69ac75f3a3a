//! Why two versions of a function differ, in terms that hold across operations, widths and targets.

mod blocks;
pub mod by_site;
mod events;
mod placement;
mod signature;

pub use blocks::changes as block_changes;

use super::paths::Witness;
use super::{Fingerprint, Limit};
use crate::listing::meaning::flow::View;
use crate::listing::meaning::{AsmReader, IrMeaning};
use crate::model::Target;
use crate::model::cause::{CodeChange, Written};
use crate::model::event::{Event, Role};
use crate::model::meaning::{Observation, is_outlined};

use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

/// One way in which two versions of a function really differ.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    pub change: CodeChange,
    pub level: Level,
    /// Of the events that changed; `None` for a signature or the attributes of a block.
    pub role: Option<Role>,
    /// Of the change, and of the particulars that it leaves out but an accepted change must match.
    pub fingerprint: Fingerprint,
    /// For the reader of one example.
    pub witness: Option<Witness<Event>>,
    pub loss: Option<Loss>,
    /// Whether the IR now promises less than it did.
    pub weakens: bool,
    /// In a crate's IR, where it is.
    pub sites: BTreeSet<Written>,
    /// The fingerprints that the comparison of flows gives the same change.
    pub formerly: Vec<Fingerprint>,
}

/// Protection that the old code has and the new code may lack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    FullBarrier,
    Other,
}

/// The listing in which a difference shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Ir,
    Asm,
}

impl Difference {
    pub fn new(level: Level, change: CodeChange, particulars: &impl serde::Serialize) -> Self {
        let fingerprint = Fingerprint::of(&(&change, particulars));
        let (role, witness, loss, weakens, sites, formerly) = Default::default();
        Self { change, level, role, fingerprint, witness, loss, weakens, sites, formerly }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Analysis {
    /// Empty if the functions differ only in spelling.
    pub differences: Vec<Difference>,
    /// The part that could not be compared: of the assembly, or else of the IR.
    pub gap: Option<Limit>,
    /// In a crate's IR, the sites that could not be compared.
    pub untraced: BTreeSet<Written>,
    /// Whether a site that both sides have has more copies on one of them.
    pub has_other_copies: bool,
}

/// How closely two functions are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Grain {
    /// A program written to show one thing: every call and every path counts.
    Case,
    /// A function found in a user's crate, which the optimiser inlines and unrolls at will. Only
    /// atomics, barriers and `asm!` count, and of their paths only what can come before what,
    /// and whether a barrier must lie between.
    Found,
}

/// What two versions of the IR say, of themselves and of how to read the assembly.
#[derive(Default)]
struct IrChange {
    analysis: Analysis,
    is_all_atomic: bool,
    /// For each side, the functions that never return. `None` unless both have IR, so that the two
    /// listings are read alike.
    diverging: Option<[BTreeSet<String>; 2]>,
}

/// Texts are shared, so the addresses of two stand for the pair.
type Addresses = [usize; 2];

/// Most targets get the same IR, so what was found in it is kept for all of them.
#[derive(Default)]
pub struct IrMemory(Mutex<FxHashMap<(Addresses, Grain), Arc<IrChange>>>);

/// Compares the functions of one target.
pub struct Analyst<'a, 'm> {
    target: Option<&'a Target>,
    /// Made on first use.
    reader: Option<Option<AsmReader<'a>>>,
    ir_memory: &'m IrMemory,
    asm_memory: FxHashMap<(Addresses, Grain, bool, bool), Analysis>,
}

impl<'a, 'm> Analyst<'a, 'm> {
    pub fn new(target: Option<&'a Target>, ir_memory: &'m IrMemory) -> Self {
        Self { target, reader: None, ir_memory, asm_memory: FxHashMap::default() }
    }

    pub fn compare(&mut self, sides: [&'a Observation; 2], grain: Grain) -> Analysis {
        let [old, new] = sides.map(|seen| {
            let names = seen.callees.iter().map(|callee| &*callee.name);
            names.filter(|name| !is_outlined(name)).collect::<BTreeSet<_>>()
        });
        if grain == Grain::Case || old.is_disjoint(&new) {
            return self.following(sides, grain, &|_| true);
        }
        // A callee that both sides have is compared as a function of its own, and its changes are
        // not its callers'. It matters here only if one side has inlined some of its calls.
        let mut apart =
            self.following(sides, grain, &|name| !(old.contains(name) && new.contains(name)));
        if apart.differences.is_empty() {
            return apart;
        }
        let whole = self.following(sides, grain, &|_| true);
        if whole.gap.is_none() && whole.differences.len() < apart.differences.len() {
            return whole;
        }
        // Where inlining has changed, an atomic that a shared callee still has may only have moved there.
        let weakens = |difference: &Difference| difference.weakens;
        if old != new && whole.gap.is_none() && !whole.differences.iter().any(weakens) {
            apart.differences.iter_mut().for_each(|difference| difference.weakens = false);
        }
        apart
    }

    fn following(
        &mut self,
        sides: [&'a Observation; 2],
        grain: Grain,
        follows: &dyn Fn(&str) -> bool,
    ) -> Analysis {
        let is_leaf = sides.iter().all(|seen| seen.callees.is_empty());
        let key = (sides.map(|seen| seen.ir.as_ptr().addr()), grain);
        let memory = || self.ir_memory.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = memory().get(&key).filter(|_| is_leaf).cloned();
        let ir = known.unwrap_or_else(|| {
            let change = Arc::new(compare_ir(sides, grain, follows));
            memory().extend(is_leaf.then(|| (key, change.clone())));
            change
        });

        let key = (
            sides.map(|seen| seen.asm.as_ptr().addr()),
            grain,
            ir.is_all_atomic,
            ir.diverging.is_some(),
        );
        let is_leaf = is_leaf && ir.diverging.iter().flatten().all(BTreeSet::is_empty);
        let asm = self.asm_memory.get(&key).filter(|_| is_leaf).cloned().unwrap_or_else(|| {
            let analysis = self.compare_asm(sides, grain, &ir, follows);
            self.asm_memory.extend(is_leaf.then(|| (key, analysis.clone())));
            analysis
        });
        let differences = ir.analysis.differences.iter().cloned().chain(asm.differences).collect();
        Analysis { differences, gap: asm.gap.or(ir.analysis.gap), ..Analysis::default() }
    }

    fn compare_asm(
        &mut self,
        [old, new]: [&'a Observation; 2],
        grain: Grain,
        ir: &IrChange,
        follows: &dyn Fn(&str) -> bool,
    ) -> Analysis {
        let mut analysis = Analysis::default();
        if old.asm.is_empty() != new.asm.is_empty() {
            analysis.gap = Some(Limit::OneSided);
        } else if !old.asm.is_empty() && !assembly(old, follows).eq(assembly(new, follows)) {
            match self.reader.get_or_insert_with(|| AsmReader::new(self.target?)) {
                Some(reader) => {
                    let view = View { ignored: grain.ignores(ir.is_all_atomic), follows };
                    let diverging = |side: usize| ir.diverging.as_ref().map(|both| &both[side]);
                    let flows = [
                        reader.flow(old, diverging(0), view),
                        reader.flow(new, diverging(1), view),
                    ];
                    events::compare(&flows, Level::Asm, grain, &mut analysis);
                }
                None => analysis.gap = Some(Limit::NoLifter),
            }
        }
        analysis
    }
}

fn compare_ir(sides: [&Observation; 2], grain: Grain, follows: &dyn Fn(&str) -> bool) -> IrChange {
    let mut change = IrChange::default();
    if sides[0].ir.is_empty() != sides[1].ir.is_empty() {
        change.analysis.gap = Some(Limit::OneSided);
        return change;
    }
    let [old, new] =
        sides.map(|seen| IrMeaning::of(seen, View { ignored: grain.ignores(false), follows }));
    change.diverging = (!sides[0].ir.is_empty()).then(|| [old.diverging(), new.diverging()]);
    let analysis = &mut change.analysis;
    if grain == Grain::Case {
        analysis.differences.extend(signature::differences(&old.signatures, &new.signatures));
    }
    analysis.differences.extend(blocks::differences(&old.blocks, &new.blocks));
    events::compare(&[old.flow, new.flow], Level::Ir, grain, analysis);
    change.is_all_atomic = old.is_all_atomic && new.is_all_atomic;

    change
}

impl Grain {
    fn ignores(self, is_all_atomic: bool) -> &'static [Role] {
        match self {
            // Landing pads are compared in the IR, where an edge leads to them.
            Self::Found => {
                &[Role::Plain, Role::Call, Role::Volatile, Role::Cleanup, Role::SideEntry]
            }
            Self::Case if is_all_atomic => &[],
            // The optimiser moves, merges and splits ordinary accesses at will.
            Self::Case => &[Role::Plain],
        }
    }
}

fn assembly<'a>(
    seen: &'a Observation,
    follows: &dyn Fn(&str) -> bool,
) -> impl Iterator<Item = &'a str> {
    std::iter::once(&*seen.asm).chain(
        seen.callees.iter().filter(|callee| follows(&callee.name)).map(|callee| &*callee.asm),
    )
}
