//! One function as the tracers see it: its IR, its flow graph, and what ties the two.

use super::conditions::Site;
use crate::listing::Listing;
use crate::listing::asm::{self, Graph};
use crate::listing::ir::{self, AsmCall, Atomic, AtomicKind, SourceLine};
use crate::machine::analyse::{Direction, Event, Flow};
use crate::machine::{Description, Instruction};
use crate::model::{Note, Target};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;

pub struct Machine<'a> {
    pub listing: &'a Listing<'a>,
    pub module: &'a asm::Module<'a>,
    pub target: &'a Target,
    pub description: Description,
    /// What a call of an unknown function does.
    pub call: Instruction,
}

pub struct Subject<'s, 'a> {
    pub function: ir::Function<'a>,
    pub atomics: Vec<Atomic<'a>>,
    pub blocks: Vec<AsmCall<'a>>,
    pub code: Option<Code<'s, 'a>>,
    /// Whether a tracer had to leave a block out.
    pub has_doubt: Cell<bool>,
}

/// The assembly of a function.
pub struct Code<'s, 'a> {
    pub machine: &'s Machine<'a>,
    pub graph: &'s Graph<'a>,
    /// By node, the sites that it may stand for.
    pub ties: &'s FxHashMap<usize, Vec<ir::Instruction<'a>>>,
    /// Each load that has no instruction, by its step, after the site that orders it.
    pub lost_loads: &'s [(ir::Instruction<'a>, usize)],
}

/// Two instructions of a function can have the same text.
pub fn is_among(sites: &[ir::Instruction], instruction: ir::Instruction) -> bool {
    sites.iter().any(|site| std::ptr::eq(site.line, instruction.line))
}

impl<'s, 'a> Subject<'s, 'a> {
    pub fn new(function: ir::Function<'a>, code: Option<Code<'s, 'a>>) -> Self {
        let blocks = function.body.contains(" asm ").then(|| function.asm_calls());
        let (atomics, blocks) = (function.atomics().collect(), blocks.unwrap_or_default());
        Self { function, atomics, blocks, code, has_doubt: Cell::new(false) }
    }

    pub fn uses(&self, instruction: ir::Instruction) -> bool {
        let mut operands = self.function.instructions().flat_map(|user| user.locals());
        instruction.result().is_some_and(|name| operands.contains(name))
    }

    /// The code, if an atomic of the function fits `site`.
    pub fn code_with(&self, site: &Site) -> Option<&Code<'s, 'a>> {
        self.code.as_ref().filter(|_| self.atomics.iter().any(|atomic| site.fits(atomic)))
    }

    /// The atomics that fit `site` and that the instruction of `node` may stand for.
    pub fn fitting(&self, site: &Site, node: usize) -> impl Iterator<Item = &Atomic<'a>> {
        let may_be = move |own| self.code.as_ref().is_some_and(|code| code.may_be(node, own));
        self.atomics.iter().filter(move |own| site.fits(own) && may_be(own.instruction))
    }

    /// The atomics among the `sites` of a finding. One without any may be about each update.
    pub fn atomics_behind(&self, sites: &[ir::Instruction]) -> Vec<Atomic<'a>> {
        let is_behind = |own: &Atomic| match sites {
            [] => matches!(own.kind, AtomicKind::Rmw | AtomicKind::CompareExchange),
            _ => is_among(sites, own.instruction),
        };
        self.atomics.iter().copied().filter(is_behind).collect()
    }
}

impl<'a> Code<'_, 'a> {
    pub fn flow(&self) -> &Flow<'a> {
        &self.graph.flow
    }

    pub fn description(&self) -> &Description {
        &self.machine.description
    }

    /// An instruction that is tied to nothing may be of any site.
    pub fn may_be(&self, node: usize, site: ir::Instruction) -> bool {
        self.ties.get(&node).is_none_or(|sites| is_among(sites, site))
    }

    pub fn source_line(&self, node: usize) -> Option<SourceLine> {
        let position = self.graph.line(node)?.position?;
        let file = self.machine.module.file(position.file)?;
        Some(SourceLine { file, line: position.line as usize })
    }

    pub fn quote(&self, site: usize) -> Note {
        Note::Instruction(self.flow().sites[site].text.split_whitespace().join(" "))
    }

    pub fn quote_node(&self, node: usize) -> Option<Note> {
        self.flow().nodes[node].site.map(|site| self.quote(site))
    }

    /// Whether the node is the work of a function that is called, and not the call itself.
    pub fn is_callee(&self, node: usize) -> bool {
        let node = &self.flow().nodes[node];
        matches!(node.event, Event::Call(_)) || node.library_function.is_some()
    }

    /// What the compiler's code does at `node`; `None` inside a block.
    pub fn compiled(&self, node: usize) -> Option<&Instruction> {
        let site = self.flow().site(node).filter(|_| !self.graph.is_hand_written(node))?;
        Some(if self.is_callee(node) { &self.machine.call } else { &site.instruction })
    }

    /// `Flow::reach`, for a search that stops at nodes and not at events.
    pub fn reach(
        &self,
        start: usize,
        direction: Direction,
        stops: impl Fn(usize) -> bool,
    ) -> FxHashSet<usize> {
        let (mut found, mut pending) = (FxHashSet::default(), vec![start]);
        while let Some(node) = pending.pop() {
            let next = self.flow().nodes[node].neighbours(direction).iter().copied();
            pending.extend(next.filter(|&next| found.insert(next) && !stops(next)));
        }
        found
    }
}
