//! Applies the rules for assembly to the functions of one listing.

use super::executed::{Runner, Visit};
use super::expected::Expected;
use super::locks;
use super::report::Report;
use super::reservations::{self, Context};
use super::rules::OPERATION;
use crate::arch::{self, atomic_rules::AtomicRules};

use crate::listing::asm::{Function, Graph, Module};
use crate::listing::ir;
use crate::machine::analyse::Analyser;
use crate::machine::{ChunkId, Image};
use crate::model::fault::AssemblyFault;

use crate::model::{Finding, Target};
use itertools::Itertools;
use rustc_hash::FxHashMap;

pub struct Assembly<'a> {
    module: &'a Module<'a>,
    target: &'a Target,
    atomic_rules: AtomicRules,
    pointer_bits: u8,
    call_types: FxHashMap<[&'a str; 2], Option<ir::CallType>>,
    runner: Runner<'a>,
    analyser: Analyser<'a>,
    /// What is wrong with a function's text, as far as a call reaches it.
    of_text: FxHashMap<Visit, Vec<Finding>>,
    /// Of the functions that several others call.
    graphs: FxHashMap<ChunkId, Graph<'a>>,
}

impl<'a> Assembly<'a> {
    /// `None` if there are no rules for the target.
    pub fn new(module: &'a Module<'a>, target: &'a Target) -> Option<Self> {
        let (atomic_rules, image) =
            (AtomicRules::of(target)?, Image::new(module.chunks(), arch::processor(target)?));
        Some(Self {
            module,
            target,
            pointer_bits: image.description().pointer_bits,
            call_types: FxHashMap::default(),
            runner: Runner::new(image),
            analyser: Analyser::new(module.symbols, arch::processor(target)?),
            atomic_rules,
            of_text: FxHashMap::default(),
            graphs: FxHashMap::default(),
        })
    }

    pub fn judge(
        &mut self,
        expected: &Expected,
        symbol: &str,
        ir: Option<&'a ir::Module<'a>>,
        findings: &mut Vec<Finding>,
    ) {
        let Some(chunk) =
            self.function(symbol, findings).and_then(|body| self.module.chunk_of(body.name))
        else {
            return;
        };
        let call_type = || {
            let function = ir?.function(symbol)?;
            let known = self.call_types.entry(function.type_text()?);
            known.or_insert_with(|| function.call_type(self.pointer_bits)).clone()
        };
        let execution = self.runner.judge(expected, chunk, call_type, &self.atomic_rules, findings);
        for visit in &execution.visits {
            let known = self.of_text(visit).iter();
            let new: Vec<_> = known
                .filter(|one| findings.iter().all(|other| other.fault != one.fault))
                .cloned()
                .collect();
            findings.extend(new);
        }
        if execution.has_outlined_pair() {
            findings.retain(|finding| finding.fault != AssemblyFault::NoReservation.into());
        }
    }

    fn function(&self, symbol: &str, findings: &mut Vec<Finding>) -> Option<&'a Function<'a>> {
        let function = self.module.body(symbol);
        if function.is_none_or(|function| function.instructions().next().is_none()) {
            findings.push(Finding::new(&OPERATION, AssemblyFault::NoCode));
            return None;
        }
        function
    }

    fn of_text(&mut self, visit: &Visit) -> &[Finding] {
        let Self { module, target, atomic_rules, runner, analyser, of_text, graphs, .. } = self;
        if !of_text.contains_key(visit) {
            let function = module.chunk(visit.chunk);
            let is_claimed = |width| target.load_store_widths().contains(&width);
            let mut findings = Vec::from_iter(locks::locking_call_in(function, is_claimed));
            if let Some(rules) =
                atomic_rules.reservations.filter(|_| runner.has_store_conditional(visit.chunk))
            {
                let graph = graphs.remove(&visit.chunk).unwrap_or_else(|| function.graph(analyser));
                let mut report =
                    Report { graph: &graph, ran: visit.ran.as_ref(), module, found: Vec::new() };
                reservations::judge(rules, Context::OneOperation, &mut report);
                findings.extend(
                    report
                        .found
                        .into_iter()
                        .map(|(finding, _)| finding)
                        .unique_by(|own| own.fault.clone()),
                );
                graphs.extend(visit.ran.is_some().then_some((visit.chunk, graph)));
            }
            of_text.insert(visit.clone(), findings);
        }
        &of_text[visit]
    }
}
