//! Runs a function that does one atomic operation on the machine model, against another thread.
//!
//! Functions that differ only in their orderings compute the same values. So the many trials are
//! made once for all of them, and each function then repeats one trial for each different path.

mod accesses;
mod adversary;
mod constants;
mod coverage;
mod expression;
mod guided;
mod harvest;
mod interface;
mod linearisation;
mod outlined;
mod path;
mod plan;
mod scenario;
mod trials;

use super::expected::Expected;
use super::rules;
use crate::arch::atomic_rules::AtomicRules;
use crate::judge::recording::Recording;
use crate::listing::ir::CallType;
use crate::machine::run::State;
use crate::machine::{Behaviour, ChunkId, Definition, Function, Image, MicroOp};
use crate::model::atomic::{Operation, OptLevel, ValueType, Width};
use crate::model::execution::{ExecutionFault, Flaw, Halt};
use crate::model::{Finding, Note};
use accesses::Accesses;
use interface::Interface;
pub use interface::{Answer, Task};
use itertools::Itertools;
use path::Path;
use rustc_hash::FxHashMap;
pub use scenario::Scenario;
use std::collections::BTreeSet;
use std::rc::Rc;
use trials::{Effort, Subject, Survey};

const OPTIMISED: Effort = Effort { least: 96, until_covered: Some(2048) };
/// The function calls into `core`, and takes there only the branches that its orderings choose.
const UNOPTIMISED: Effort = Effort { least: 36, until_covered: None };
/// A narrow atomic has several places in its word, and a fault may show at only one of them.
const UNOPTIMISED_NARROW: Effort = Effort { least: OPTIMISED.least, ..UNOPTIMISED };
/// A compare-and-swap fails only if the `bool` has its other value, which ends a `fetch_update`.
/// The later attempts of an unrolled loop are then dead code.
const ONE_ATTEMPT: Effort = Effort { least: 512, until_covered: None };
/// A fence has no inputs, and no access for another thread to come before.
const FENCE: Effort = Effort { least: 2, until_covered: Some(16) };

pub struct Runner<'a> {
    image: Image<'a>,
    state: State,
    scenarios: Scenarios,
    interfaces: FxHashMap<(Task, CallType), Option<Rc<Interface>>>,
    explanations: FxHashMap<(Behaviour, *const Interface), Rc<Explanation>>,
    executions: FxHashMap<(ChunkId, Task), Rc<Execution>>,
}

/// What running one function showed, whatever orderings are claimed for it.
#[derive(Default)]
pub struct Execution {
    findings: Vec<Finding>,
    paths: Vec<Path>,
    /// The functions of the listing that it runs through, itself included.
    pub visits: Vec<Visit>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Visit {
    pub chunk: ChunkId,
    /// The instructions of a callee that ran, since its other arms serve other orderings. `None`
    /// for the function itself, all of which counts.
    pub ran: Option<BTreeSet<usize>>,
}

/// The trials as specified and, if they fail, the assumption under which they would all pass.
struct Explanation {
    survey: Survey,
    excuse: Option<(Excuse, Survey)>,
}

/// Each describes a known kind of bug exactly, so that an entry for it covers nothing else.
#[derive(Clone)]
enum Excuse {
    CleanBits(Rc<Interface>),
    SwappedHalves,
}

#[derive(Default)]
struct Scenarios(FxHashMap<(ValueType, bool), Vec<Scenario>>);

impl Scenarios {
    fn of(&mut self, task: Task) -> impl FnMut(u64) -> Scenario {
        let is_zero = task.shape.has_zero_operand();
        let made = self.0.entry((task.value, is_zero)).or_default();
        move |number| {
            let missing = made.len() as u64..=number;
            made.extend(
                missing.map(|number| Scenario::new(number, task.value, is_zero.then_some(0))),
            );
            made[number as usize]
        }
    }
}

impl<'a> Runner<'a> {
    pub fn new(image: Image<'a>) -> Self {
        let (scenarios, interfaces, explanations, executions) = Default::default();
        Self { state: State::new(&image), image, scenarios, interfaces, explanations, executions }
    }

    pub fn judge(
        &mut self,
        expected: &Expected,
        chunk: ChunkId,
        call_type: impl FnOnce() -> Option<CallType>,
        atomic_rules: &AtomicRules,
        findings: &mut Vec<Finding>,
    ) -> Rc<Execution> {
        let task = Task::of(&expected.claim);
        let execution = self.executions.get(&(chunk, task)).cloned().unwrap_or_else(|| {
            let effort = match expected.claim.level {
                OptLevel::O0 if task.value.width.bits() < 32 => UNOPTIMISED_NARROW,
                OptLevel::O0 => UNOPTIMISED,
                _ if task.operation.is_fence() => FENCE,
                _ if task.operation == Operation::FetchUpdate
                    && expected.is_bool()
                    && atomic_rules.reservations.is_none() =>
                {
                    ONE_ATTEMPT
                }
                _ => OPTIMISED,
            };
            let execution = Rc::new(self.execute(chunk, task, call_type(), effort));
            self.executions.entry((chunk, task)).or_insert(execution).clone()
        });
        findings.extend_from_slice(&execution.findings);
        let mut accesses =
            Accesses { expected, atomic_rules, description: self.image.description(), findings };
        execution.paths.iter().for_each(|path| accesses.judge(path));
        execution
    }

    pub fn has_store_conditional(&self, chunk: ChunkId) -> bool {
        let function = self.image.function(chunk);
        let mut operations = function.sites.iter().flat_map(|site| &site.instruction.operations);
        operations.any(|operation| matches!(operation, MicroOp::StoreConditional { .. }))
    }

    fn execute(
        &mut self,
        chunk: ChunkId,
        task: Task,
        call_type: Option<CallType>,
        effort: Effort,
    ) -> Execution {
        let mut execution =
            Execution { visits: vec![Visit { chunk, ran: None }], ..Execution::default() };
        let Some(interface) = call_type.and_then(|call_type| self.interface(task, call_type))
        else {
            execution.findings.push(finding(ExecutionFault::UnknownSignature));
            return execution;
        };
        let function = self.image.function(chunk);
        let explanation = self.explain(&function, &interface, effort);
        let Self { image, state, scenarios, .. } = self;
        let mut scenario = scenarios.of(task);
        let as_specified = Subject::new(image, &function, &interface, false);

        for (fault, failing) in &explanation.survey.faults {
            let excuse = explanation.excuse.as_ref().map(|(excuse, _)| excuse);
            let fault = match (fault.clone(), excuse) {
                (_, Some(Excuse::SwappedHalves)) => ExecutionFault::SwappedHalves,
                (ExecutionFault::Wrong(mistake), Some(Excuse::CleanBits(_))) => {
                    ExecutionFault::WrongWithDirtyBits(mistake)
                }
                (fault, _) => fault,
            };
            let notes = if fault == ExecutionFault::UntriedBranch {
                let tried = (0..effort.until_covered.unwrap_or(0)).map(&mut scenario);
                as_specified.untried_branch(tried, state).map(instruction).into_iter().collect()
            } else {
                let (recording, outcome) = as_specified.record(failing, state);
                let last = recording
                    .steps
                    .len()
                    .checked_sub(1)
                    .filter(|_| matches!(fault, ExecutionFault::Halted(_)));
                let example = as_specified.counterexample(failing, &recording, &outcome, state);
                let at = last.map(|step| Note::Instruction(recording.text(step)));
                at.into_iter().chain([Note::Counterexample(example.into())]).collect_vec()
            };
            execution.findings.push(finding(fault).with(notes));
        }

        let (subject, survey) = match &explanation.excuse {
            Some((excuse, survey)) => (excuse.subject(image, &function, &interface), survey),
            None => (as_specified, &explanation.survey),
        };
        for &number in &survey.paths {
            let scenario = scenario(number);
            let (recording, outcome) = subject.record(&scenario, state);
            let path = Path::new(
                &recording,
                subject.cell(&scenario, state),
                subject.succeeds(&scenario, &outcome),
            );
            execution.paths.push(path);
            execution.note_callees(&recording);
        }
        for visit in &execution.visits {
            execution.findings.extend(illegal_instructions(&image.function(visit.chunk)));
        }
        execution.findings =
            execution.findings.into_iter().unique_by(|finding| finding.fault.clone()).collect();
        execution
    }

    fn interface(&mut self, task: Task, call_type: CallType) -> Option<Rc<Interface>> {
        let make = |(_, call_type): &(Task, CallType)| {
            Interface::new(task, call_type.clone(), &self.image).map(Rc::new)
        };
        self.interfaces.entry((task, call_type)).or_insert_with_key(make).clone()
    }

    fn explain(
        &mut self,
        function: &Rc<Function<'a>>,
        interface: &Rc<Interface>,
        effort: Effort,
    ) -> Rc<Explanation> {
        let Self { image, state, scenarios, explanations, .. } = self;
        let explain = || {
            let mut scenarios = scenarios.of(interface.task);
            let survey = Subject::new(image, function, interface, false).survey(
                effort,
                &mut scenarios,
                state,
            );
            let has_mistake =
                survey.faults.iter().any(|(fault, _)| matches!(fault, ExecutionFault::Wrong(_)));
            let excuses = has_mistake.then(|| {
                let clean = interface
                    .without_dirty_bits(image)
                    .map(|clean| Excuse::CleanBits(clean.into()));
                clean.into_iter().chain(
                    (interface.task.value.width == Width::W128).then_some(Excuse::SwappedHalves),
                )
            });
            let excuse = excuses.into_iter().flatten().find_map(|excuse| {
                let survey = excuse.subject(image, function, interface).survey(
                    effort,
                    &mut scenarios,
                    state,
                );
                survey.faults.is_empty().then_some((excuse, survey))
            });
            Rc::new(Explanation { survey, excuse })
        };
        explanations
            .entry((function.behaviour(), Rc::as_ptr(interface)))
            .or_insert_with(explain)
            .clone()
    }
}

impl Execution {
    /// Whether a store-conditional was seen to have its load-linked in another function.
    pub fn has_outlined_pair(&self) -> bool {
        self.paths.iter().any(|path| path.outlined_intruders.is_some())
    }

    fn note_callees(&mut self, recording: &Recording) {
        for steps in recording.steps.chunk_by(|a, b| a.function == b.function) {
            let Definition::Listing(chunk) = recording.functions[steps[0].function].definition
            else {
                continue;
            };
            let known =
                self.visits.iter().position(|visit| visit.chunk == chunk).unwrap_or_else(|| {
                    self.visits.push(Visit { chunk, ran: Some(BTreeSet::new()) });
                    self.visits.len() - 1
                });
            self.visits[known]
                .ran
                .iter_mut()
                .for_each(|ran| ran.extend(steps.iter().map(|step| step.site)));
        }
    }
}

impl Excuse {
    fn subject<'s, 'a>(
        &'s self,
        image: &'s Image<'a>,
        function: &Rc<Function<'a>>,
        interface: &'s Interface,
    ) -> Subject<'s, 'a> {
        match self {
            Self::CleanBits(clean) => Subject::new(image, function, clean, false),
            Self::SwappedHalves => Subject::new(image, function, interface, true),
        }
    }
}

/// An instruction that the processor lacks, or that no assembler takes, is wrong even if it never runs.
fn illegal_instructions(function: &Function) -> impl Iterator<Item = Finding> {
    function.sites.iter().filter_map(|site| {
        let flaw = site
            .instruction
            .flaw
            .clone()
            .filter(|flaw| matches!(flaw, Flaw::MissingExtension(_) | Flaw::Breaks(_)))?;
        Some(
            finding(ExecutionFault::Halted(Halt::Instruction(flaw))).with([instruction(site.text)]),
        )
    })
}

fn instruction(text: &str) -> Note {
    Note::Instruction(text.split_whitespace().join(" "))
}

fn finding(fault: ExecutionFault) -> Finding {
    Finding::new(rules::broken_by(&fault), fault)
}
