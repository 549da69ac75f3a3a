//! Judges the functions of a listing about which no case makes a claim.

use super::run::{Machine, Runner};
use super::{Translation, address, diverging, verdict};
use crate::arch::{self, atomic_rules::AtomicRules, atomic_rules::locking_call};
use crate::arch::{audit::InstructionSet, inline_asm::InlineAsm, respellings::Respellings};
use crate::judge::atomics::report::Report;
use crate::judge::atomics::reservations::{self, Context};
use crate::judge::atomics::rules::OPERATION;
use crate::judge::atomics::{ir_only, locks};
use crate::listing::asm::PrivateChunks;
use crate::listing::ir::{Function, Instruction, Step, Steps};
use crate::listing::{Listing, asm};
use crate::machine::analyse::Analyser;
use crate::machine::{Description, Image, Register};
use crate::model::fault::AssemblyFault;
use crate::model::sites::{Doubt, Gap, SiteTally, Unrun, Untied};
use crate::model::{Fault, Finding, Skip, SkipKind, Target};
use itertools::Itertools;
use rustc_hash::FxHashMap;

pub struct Judge<'a> {
    listing: &'a Listing<'a>,
    target: &'a Target,
    /// `None` if there is no assembly, or no rules for it.
    model: Option<Model<'a>>,
}

pub(super) struct Model<'a> {
    pub module: &'a asm::Module<'a>,
    pub analyser: Analyser<'a>,
    pub rules: AtomicRules,
    pub respellings: Respellings,
    /// For the names of registers.
    pub instruction_set: Option<Box<dyn InstructionSet>>,
    pub flags: FxHashMap<String, Vec<Register>>,
    machine: Machine<'a>,
}

#[derive(Default)]
pub struct Judgement<'a> {
    pub findings: Vec<Blame<'a>>,
    /// The part that could not be judged. An untied site gives one.
    pub skip: Option<Skip>,
    /// Its sites have no location yet.
    pub tally: SiteTally,
    /// One for each site in the list of that name in `tally`.
    pub untied: Vec<Instruction<'a>>,
    pub unrun: Vec<Instruction<'a>>,
    /// Of a function that has both IR and assembly.
    pub graph: Option<asm::Graph<'a>>,
    /// For a node of `graph`, the sites whose own access or block it may be.
    pub ties: FxHashMap<usize, Vec<Instruction<'a>>>,
    /// Each load that has no instruction, by its step, after the site whose finding that is.
    pub lost_loads: Vec<(Instruction<'a>, usize)>,
}

/// A finding and the site that it is about. There are several where one instruction may be any of
/// them. Where there is none, the finding has the location of its instruction.
pub struct Blame<'a> {
    pub finding: Finding,
    pub sites: Vec<Instruction<'a>>,
}

impl<'a> Judgement<'a> {
    pub(super) fn leave_untied(&mut self, step: &Step<'a>, doubt: Doubt) {
        if let Some(kind) = super::roles::kind(step) {
            self.tally.untied.push(Untied { kind, doubt, location: None });
            self.untied.push(step.instruction);
        }
    }

    pub(super) fn leave_unrun(&mut self, step: &Step<'a>, gap: Gap) {
        if let Some(kind) = super::roles::kind(step) {
            self.tally.unrun.push(Unrun { kind, gap, location: None });
            self.unrun.push(step.instruction);
        }
    }

    pub(super) fn leave_all_untied(&mut self, steps: &Steps<'a>, doubt: Doubt) {
        for (step, _) in
            steps.steps.iter().zip(steps.reached()).filter(|(_, is_reached)| *is_reached)
        {
            self.leave_untied(step, doubt);
        }
    }

    /// Takes out the findings that only show the limits of the model, which then make a skip.
    fn excuse(&mut self, is_excused: impl Fn(&AssemblyFault) -> bool, skip: Option<Skip>) {
        let is_taken = |own: &mut Blame| {
            skip.is_some()
                && matches!(&own.finding.fault, Fault::Assembly(fault) | Fault::HandWritten(fault) if is_excused(fault))
        };
        if self.findings.extract_if(.., is_taken).count() > 0 {
            self.skip = skip;
        }
    }
}

impl<'a> Judge<'a> {
    pub fn new(listing: &'a Listing<'a>, target: &'a Target) -> Self {
        let model = listing.asm.as_ref().and_then(|module| {
            let analyser = Analyser::new(module.symbols, arch::processor(target)?);
            let mut image = Image::with_room_for_statics(
                PrivateChunks(module.chunks()),
                arch::processor(target)?,
            );
            analyser.share_rooms_with(&mut image);
            let (facts, instruction_set) = (InlineAsm::of(target), arch::audit::of(target));
            let respellings = facts.as_ref().map(|own| own.respellings).unwrap_or_default();
            // A block is played only where its operands can be read.
            let played = facts.filter(|_| instruction_set.is_some());
            Some(Model {
                respellings: Respellings::new(respellings),
                instruction_set,
                flags: played.and_then(|own| flags(&own, image.description())).unwrap_or_default(),
                module,
                analyser,
                rules: AtomicRules::of(target)?,
                machine: Machine::new(image),
            })
        });
        Self { listing, target, model }
    }

    /// Each site of the function's IR, calls that may lock, and the rules for reservations, which
    /// hold for hand-written loops too.
    pub fn judge(&self, symbol: &str) -> Judgement<'a> {
        let function = self.listing.ir.as_ref().and_then(|module| module.function(symbol));
        let steps = function.as_ref().map(Function::steps);
        // A function that only calls another looks like a thunk in the assembly, but not in the IR.
        let code = self.listing.asm.as_ref().and_then(|module| {
            function.and_then(|own| module.function(own.defined_as)).or_else(|| module.body(symbol))
        });
        let (mut judgement, mut found) = (Judgement::default(), Vec::new());
        found.extend(
            code.and_then(|code| locks::locking_call_in(code, |_| true))
                .map(|finding| (finding, None)),
        );
        match (&self.model, code.filter(|code| code.instructions().next().is_some())) {
            (Some(model), Some(code)) => {
                model.judge(function.as_ref().zip(steps.as_ref()), code, &mut found, &mut judgement)
            }
            (Some(_), None) if function.is_none_or(|own| own.has_sites()) => {
                found.push((Finding::new(&OPERATION, AssemblyFault::NoCode), None))
            }
            (Some(_), None) => {}
            (None, _) => {
                judgement.skip = Some(ir_only(self.target));
                steps.iter().for_each(|steps| judgement.leave_all_untied(steps, Doubt::NoModel));
            }
        }
        judgement
            .findings
            .extend(found.into_iter().map(|(finding, _)| Blame { finding, sites: Vec::new() }));
        // Any instruction can turn up in a user's loop, and one that the lifter lacks is no fault of theirs.
        let unsupported = |reason| Some(Skip::new(SkipKind::Unsupported, reason));
        let unknown = "an instruction between a load-linked and its store-conditional is not known to the model";
        judgement
            .excuse(|fault| *fault == AssemblyFault::UnknownInReservation, unsupported(unknown));
        judgement
            .excuse(|fault| *fault == AssemblyFault::LockingCall, locks::excuse_on(self.target));
        if judgement.skip.is_none() && !judgement.untied.is_empty() {
            judgement.skip = unsupported("a site could not be tied to its instructions");
        }
        judgement
    }
}

fn flags(facts: &InlineAsm, description: &Description) -> Option<FxHashMap<String, Vec<Register>>> {
    let locate = facts.in_model.as_ref()?.locate;
    let names = facts.flags.iter().flat_map(|own| own.groups()).flat_map(|(_, names)| names);
    Some(names.map(|name| (name.clone(), locate(description, &name))).collect())
}

impl<'a> Model<'a> {
    /// What stays in `found` is about no site.
    fn judge(
        &self,
        source: Option<(&Function<'a>, &Steps<'a>)>,
        code: &asm::Function<'a>,
        found: &mut Vec<(Finding, Option<usize>)>,
        judgement: &mut Judgement<'a>,
    ) {
        let statics = source.map(|(function, steps)| address::statics(function, steps));
        self.analyser.make_room(statics.unwrap_or_default());
        let graph = match source {
            Some((_, steps)) => self.module.graph(
                code,
                &self.analyser,
                diverging(steps),
                !steps.landing_pads.is_empty(),
            ),
            None => code.graph(&self.analyser),
        };
        for (_, node) in found.iter_mut() {
            let callee = |node: &crate::machine::analyse::Node| {
                node.library_function.as_deref().and_then(locking_call).is_some()
            };
            *node = graph.flow.nodes.iter().position(callee);
        }
        if let Some(rules) = self.rules.reservations {
            let mut report =
                Report { graph: &graph, ran: None, module: self.module, found: Vec::new() };
            reservations::judge(rules, Context::Unknown, &mut report);
            found.extend(
                report.found.into_iter().map(|(finding, node)| (finding, Some(node))).collect_vec(),
            );
        }
        let Some((function, steps)) = source else { return };
        match Translation::new(self, function, steps, &graph) {
            Some(translation) => {
                let runner =
                    Runner { machine: &self.machine, chunk: self.module.chunk_of(code.name) };
                verdict::judge(&translation, std::mem::take(found), runner, judgement)
            }
            None => judgement.leave_all_untied(steps, Doubt::TooLarge),
        }
        judgement.graph = Some(graph);
    }
}
