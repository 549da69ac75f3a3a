//! Calls one function in many scenarios.

use super::adversary::{Adversary, Cell, History};
use super::coverage::Coverage;
use super::guided::{self, Trace};
use super::harvest;
use super::interface::{Answer, Interface};
use super::linearisation::Trial;
use super::scenario::{Move, Scenario};
use crate::judge::recording::Recording;
use crate::machine::run::{Call, Effect, Environment, Halted, Observer, Reservation, State};
use crate::machine::{Concurrency, Function, Image, MicroOp, digest};
use crate::model::execution::{Counterexample, ExecutionFault, Halt, Mistake, Number};
use crate::model::operation::valid_bits;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use std::sync::{LazyLock, Mutex, PoisonError};

/// How many scenarios a function gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Effort {
    pub least: u64,
    /// While a branch has gone only one way, trials go on up to this many. `None` where that is to
    /// be expected.
    pub until_covered: Option<u64>,
}

/// A function, and the way in which it is called.
pub struct Subject<'s, 'a> {
    interface: &'s Interface,
    call: Call<'s, 'a>,
    function: Rc<Function<'a>>,
    swaps_halves: bool,
}

/// What the trials of one function found.
#[derive(Default)]
pub struct Survey {
    /// Each fault with the first scenario that shows it.
    pub faults: Vec<(ExecutionFault, Scenario)>,
    /// The number of a scenario for each different path on which nothing was wrong.
    pub paths: Vec<u64>,
}

/// What one call did.
pub struct Outcome {
    history: History,
    /// `Ok(None)` for a `Result` that is neither `Ok` nor `Err`.
    answer: Result<Option<Answer>, Halted>,
}

struct World<'w, O> {
    adversary: Adversary<'w>,
    observer: &'w mut O,
}

impl<'s, 'a> Subject<'s, 'a> {
    pub fn new(
        image: &'s Image<'a>,
        function: &Rc<Function<'a>>,
        interface: &'s Interface,
        swaps_halves: bool,
    ) -> Self {
        let call = Call::new(image, &interface.prototype, function.clone());
        Self { interface, call, function: function.clone(), swaps_halves }
    }

    /// Many profiles and opt-levels give one body, so the paths of one that has passed are kept for
    /// all listings. That takes a body which runs nothing else of its listing.
    pub fn survey(
        &self,
        effort: Effort,
        scenarios: &mut dyn FnMut(u64) -> Scenario,
        state: &mut State,
    ) -> Survey {
        static PASSED: LazyLock<Mutex<FxHashMap<u64, Vec<u64>>>> = LazyLock::new(Mutex::default);
        let passed = || PASSED.lock().unwrap_or_else(PoisonError::into_inner);
        let key = digest((self.call.digest(), self.interface.task, self.swaps_halves, effort));
        if let Some(paths) = passed().get(&key) {
            return Survey { faults: Vec::new(), paths: paths.clone() };
        }
        state.has_left_function = false;
        let survey = self.make_trials(effort, scenarios, state);
        if survey.faults.is_empty() && !state.has_left_function {
            passed().insert(key, survey.paths.clone());
        }
        survey
    }

    fn make_trials(
        &self,
        effort: Effort,
        scenarios: &mut dyn FnMut(u64) -> Scenario,
        state: &mut State,
    ) -> Survey {
        let mut survey = Survey::default();
        let (mut coverage, mut paths) =
            (Coverage::new(self.function.clone()), FxHashSet::default());
        for number in 0..effort.until_covered.unwrap_or(effort.least) {
            if number >= effort.least
                && (coverage.one_sided(&state.description.convention).is_none()
                    || !survey.faults.is_empty())
            {
                break;
            }
            let scenario = scenarios(number);
            let outcome = self.attempt(&scenario, state, &mut coverage);
            let decisions = coverage.end_call();
            match self.fault(&scenario, &outcome) {
                Some(fault) => {
                    let runs_long = fault == ExecutionFault::Halted(Halt::NoProgress);
                    if survey.faults.iter().all(|(known, _)| *known != fault) {
                        survey.faults.push((fault, scenario));
                    }
                    if runs_long {
                        break;
                    }
                }
                None if decisions.is_new || decisions.is_short() => {
                    let path = (decisions.digest(), self.succeeds(&scenario, &outcome));
                    survey.paths.extend(paths.insert(path).then_some(number));
                }
                None => {}
            }
        }
        if survey.faults.is_empty() {
            let fault = self.fault_with_own_constant(scenarios, state);
            survey.faults.extend(fault.or_else(|| self.fault_at_comparison(scenarios(0), state)));
        }
        if let Some(most) = effort.until_covered
            && survey.faults.is_empty()
            && self.one_sided(&mut coverage, (0..most).map(&mut *scenarios), state).is_some()
        {
            survey.faults.push((ExecutionFault::UntriedBranch, scenarios(0)));
        }
        survey
    }

    /// Code without a branch can be wrong for just one value, which seeded inputs would not meet.
    fn fault_with_own_constant(
        &self,
        scenarios: &mut dyn FnMut(u64) -> Scenario,
        state: &mut State,
    ) -> Option<(ExecutionFault, Scenario)> {
        let (task, stack_pointer) =
            (self.interface.task, state.description.convention.stack_pointer);
        // The atomic's address is at hand in a register too. Scenario 0 has it at this one.
        state.place_shared(false);
        let address = u128::from(state.shared_address()) & valid_bits(task.value);
        let own = harvest::constants(&self.function, task.value, stack_pointer);
        let constants = (0..).zip([address].into_iter().chain(own));
        let mut planted = constants.flat_map(|(number, constant)| {
            scenarios(number).with_constant(constant, task.arguments())
        });
        let mut unread = Coverage::new(self.function.clone());
        planted.find_map(|scenario| {
            let outcome = self.attempt(&scenario, state, &mut unread);
            Some((self.fault(&scenario, &outcome)?, scenario))
        })
    }

    fn fault_at_comparison(
        &self,
        plain: Scenario,
        state: &mut State,
    ) -> Option<(ExecutionFault, Scenario)> {
        let mut longest = 0;
        let call = |scenario: &Scenario| {
            let mut trace = Trace::with_capacity(longest);
            let outcome = self.attempt(scenario, state, &mut trace);
            longest = longest.max(trace.comparisons());
            self.fault(scenario, &outcome).map_or(Ok(trace), |own| Err(Box::new((own, *scenario))))
        };
        guided::search(&self.interface.task, plain, call).err().map(|found| *found)
    }

    /// The branch that `survey` found to go only one way.
    pub fn untried_branch(
        &self,
        scenarios: impl Iterator<Item = Scenario>,
        state: &mut State,
    ) -> Option<&'a str> {
        let mut coverage = Coverage::new(self.function.clone());
        let scenarios = Vec::from_iter(scenarios);
        scenarios.iter().for_each(|scenario| drop(self.attempt(scenario, state, &mut coverage)));
        self.one_sided(&mut coverage, scenarios.into_iter(), state)
            .map(|index| self.function.sites[index].text)
    }

    /// Where nothing runs beside the function, a retry is dead code. So a branch that another thread
    /// would turn counts as covered there, and what such a call computes is not judged.
    fn one_sided(
        &self,
        coverage: &mut Coverage<'a>,
        mut scenarios: impl Iterator<Item = Scenario>,
        state: &mut State,
    ) -> Option<usize> {
        if state.description.concurrency == Concurrency::None {
            state.description.concurrency = Concurrency::Threads;
            while coverage.one_sided(&state.description.convention).is_some()
                && let Some(scenario) = scenarios.next()
            {
                self.attempt(&scenario, state, coverage);
            }
            state.description.concurrency = Concurrency::None;
        }
        coverage.one_sided(&state.description.convention)
    }

    pub fn record(&self, scenario: &Scenario, state: &mut State) -> (Recording<'a>, Outcome) {
        let mut recording = Recording::default();
        let outcome = self.attempt(scenario, state, &mut recording);
        (recording, outcome)
    }

    pub fn cell(&self, scenario: &Scenario, state: &State) -> Cell {
        let (width, endian) = (self.interface.task.value.width, state.description.endian);
        Cell { offset: scenario.offset, width, endian, swaps_halves: self.swaps_halves }
    }

    pub fn succeeds(&self, scenario: &Scenario, outcome: &Outcome) -> bool {
        self.trial(scenario, outcome).is_some_and(|trial| trial.succeeds())
    }

    pub fn counterexample(
        &self,
        scenario: &Scenario,
        recording: &Recording,
        outcome: &Outcome,
        state: &mut State,
    ) -> Counterexample {
        let arguments = self.interface.arguments(scenario, state);
        let registers = self.call.argument_registers(state, &arguments, scenario.number);
        let name = |register| state.description.name(register);
        let (trial, mut moves) = (self.trial(scenario, outcome), scenario.moves);
        if let Some((turn, undoing)) = outcome.history.undoing {
            moves[turn] = undoing;
        }
        Counterexample {
            offset: scenario.offset,
            initial: Number(scenario.initial),
            operands: scenario.operands[..self.interface.task.arguments().end]
                .iter()
                .copied()
                .map(Number)
                .collect(),
            registers: registers
                .into_iter()
                .map(|(register, held)| (name(register), Number(held)))
                .collect(),
            history: recording.history(moves.map(Move::happening)),
            due: trial.as_ref().map(Trial::due),
            actual: trial.as_ref().map(Trial::actual),
            changed_register: outcome
                .answer
                .as_ref()
                .err()
                .and_then(|halted| halted.register)
                .map(name),
        }
    }

    fn attempt(
        &self,
        scenario: &Scenario,
        state: &mut State,
        observer: &mut impl Observer<'a>,
    ) -> Outcome {
        state.place_shared(scenario.is_mirrored);
        let adversary = Adversary::new(scenario, self.cell(scenario, state), &mut state.shared);
        let (arguments, mut world) =
            (self.interface.arguments(scenario, state), World { adversary, observer });
        state.leftover = scenario.leftover;
        let returned = self.call.run(state, &arguments, scenario.number, &mut world);
        let answer = returned.map(|returned| self.interface.answer(&returned, state));
        Outcome { history: world.adversary.finish(&state.shared), answer }
    }

    fn fault(&self, scenario: &Scenario, outcome: &Outcome) -> Option<ExecutionFault> {
        match (&outcome.answer, self.trial(scenario, outcome)) {
            (Err(halted), _) => Some(ExecutionFault::Halted(halted.halt.clone())),
            (Ok(_), None) => Some(ExecutionFault::Wrong(Mistake::Outcome)),
            (Ok(_), Some(trial)) => trial.mistake().map(ExecutionFault::Wrong),
        }
    }

    fn trial<'t>(&'t self, scenario: &'t Scenario, outcome: &'t Outcome) -> Option<Trial<'t>> {
        let answer = (*outcome.answer.as_ref().ok()?)?;
        Some(Trial { task: &self.interface.task, scenario, history: &outcome.history, answer })
    }
}

impl<'a, O: Observer<'a>> Environment<'a> for World<'_, O> {
    fn preempt(&mut self, shared: &mut [u8]) -> Reservation {
        self.adversary.take_turn(shared)
    }
}

impl<'a, O: Observer<'a>> Observer<'a> for World<'_, O> {
    fn enter(&mut self, function: &Rc<Function<'a>>, index: usize) {
        self.observer.enter(function, index);
    }

    fn observe(&mut self, index: usize, operation: &MicroOp, effect: Effect) {
        self.adversary.observe(operation, effect);
        self.observer.observe(index, operation, effect);
    }

    #[inline(always)]
    fn compute(&mut self, operation: &MicroOp, operands: [u128; 2]) {
        self.observer.compute(operation, operands);
    }

    fn decide(&mut self, is_taken: bool) {
        self.observer.decide(is_taken);
    }

    fn preempted(&mut self) {
        self.observer.preempted();
    }
}
