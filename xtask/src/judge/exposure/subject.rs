//! One function as the tracers see it: its IR, its flow graph, and what ties the two.

use super::conditions::Site;
use crate::listing::asm::{self, Graph};
use crate::listing::ir::{self, AsmCall, Atomic, AtomicKind, SourceLine};
use crate::machine::analyse::{Analyser, Direction, Event, Flow};
use crate::machine::{Description, Instruction};
use crate::model::{Note, Target};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{Cell, OnceCell};

pub struct Machine<'a> {
    pub module: &'a asm::Module<'a>,
    pub target: &'a Target,
    pub analyser: Analyser<'a>,
    /// What a call of an unknown function does.
    pub call: Instruction,
}

pub struct Subject<'s, 'a> {
    pub function: ir::Function<'a>,
    pub atomics: Vec<Atomic<'a>>,
    pub blocks: Vec<AsmCall<'a>>,
    /// Whether a tracer had to leave a block out.
    pub has_doubt: Cell<bool>,
    machine: Option<&'s Machine<'a>>,
    code: OnceCell<Option<Code<'s, 'a>>>,
    /// The atomics by their innermost source line, which is all that the assembly records.
    by_line: OnceCell<FxHashMap<Option<SourceLine>, Vec<Atomic<'a>>>>,
}

/// The assembly of a function.
pub struct Code<'s, 'a> {
    pub machine: &'s Machine<'a>,
    pub graph: Graph<'a>,
}

impl<'s, 'a> Subject<'s, 'a> {
    pub fn new(function: ir::Function<'a>, machine: Option<&'s Machine<'a>>) -> Self {
        let blocks = function.body.contains(" asm ").then(|| function.asm_calls());
        let (atomics, blocks) = (function.atomics().collect(), blocks.unwrap_or_default());
        let (has_doubt, code, by_line) = Default::default();
        Self { function, atomics, blocks, has_doubt, machine, code, by_line }
    }

    /// It is analysed on first use, so a tracer first asks whether the IR has anything for it.
    pub fn code(&self) -> Option<&Code<'s, 'a>> {
        let analyse = || {
            let machine = self.machine?;
            let graph = machine.module.body(self.function.name)?.graph(&machine.analyser);
            Some(Code { machine, graph })
        };
        self.code.get_or_init(analyse).as_ref()
    }

    /// The code, if an atomic of the function fits `site`.
    pub fn code_with(&self, site: &Site) -> Option<&Code<'s, 'a>> {
        self.atomics.iter().any(|atomic| site.fits(atomic)).then(|| self.code())?
    }

    /// The code, if the function has an atomic and refers to a symbol for which `wanted` holds.
    pub fn code_if_it_names(&self, wanted: fn(&str) -> bool) -> Option<&Code<'s, 'a>> {
        let body = self.machine?.module.body(self.function.name)?;
        (!self.atomics.is_empty() && body.symbols().any(wanted)).then(|| self.code())?
    }

    pub fn innermost(&self, instruction: ir::Instruction) -> Option<SourceLine> {
        self.function.source_lines(instruction).into_iter().next()
    }

    /// The atomics that the instruction of `node` may stand for. Without a line, that is any.
    fn atomics_at(&self, node: usize) -> &[Atomic<'a>] {
        let index = || {
            let lines = self.atomics.iter().map(|&own| (self.innermost(own.instruction), own));
            lines.into_group_map().into_iter().collect()
        };
        let line = self.code().and_then(|code| code.source_line(node));
        let located = line.and_then(|line| self.by_line.get_or_init(index).get(&Some(line)));
        located.unwrap_or(&self.atomics)
    }

    pub fn fitting(&self, site: &Site, node: usize) -> impl Iterator<Item = &Atomic<'a>> {
        self.atomics_at(node).iter().filter(move |own| site.fits(own))
    }

    /// The atomics among the `sites` of a finding. One without any may be about each update.
    pub fn atomics_behind(&self, sites: &[ir::Instruction]) -> Vec<Atomic<'a>> {
        let is_behind = |own: &Atomic| match sites {
            [] => matches!(own.kind, AtomicKind::Rmw | AtomicKind::CompareExchange),
            _ => sites.iter().any(|site| std::ptr::eq(site.line, own.instruction.line)),
        };
        self.atomics.iter().copied().filter(is_behind).collect()
    }
}

impl<'a> Code<'_, 'a> {
    pub fn flow(&self) -> &Flow<'a> {
        &self.graph.flow
    }

    pub fn description(&self) -> &Description {
        self.machine.analyser.description()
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
