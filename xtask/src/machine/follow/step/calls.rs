//! Code that the model does not see: a callee, a handler, or an unknown instruction.

use super::Stepper;
use crate::machine::follow::{Note, Origin, State, Step};
use crate::machine::{Binary, Effects, Part, Purpose, Register, mask, sign_extend};

/// A register of no more bits is a flag, in which any callee may return something.
pub(super) const WIDEST_FLAG: u8 = 4;

impl Stepper<'_> {
    pub(super) fn call(&mut self, step: &Step, address: Option<u128>, state: &mut State) {
        let routine = match address {
            Some(address) => self.code.routines.iter().find(|own| address == own.address.into()),
            None => self.code.named_routine,
        };
        let writes = routine.map_or(&step.callee_writes, |own| &own.writes);
        let is_ordinary = step.is_ordinary_call && routine.is_none();
        self.note(Note::Call);
        if let Some(purpose) = routine.and_then(|own| own.purpose) {
            self.note(Note::Purpose(purpose));
        }
        let held = self.held_in_further_results(state);
        let preserved = self.unset_results(writes, state);
        self.run_unseen_code(state, &self.entry.results);
        for &part in preserved.iter().filter(|_| is_ordinary) {
            self.spoil(part, Origin::Preserved(part.register), state);
        }
        if step.is_exact {
            // What the return reads is the call's own doing.
            let (notes, observations) = (std::mem::take(&mut self.notes), self.observations.take());
            self.run(self.code.bare_return, state);
            (self.notes, self.observations) = (notes, observations);
        }
        if is_ordinary {
            self.note(Note::OrdinaryCall);
            self.check_zeros(state);
            self.lend_stack(state);
        }
        if step.callee_pops > 0 {
            let register = self.code.description.convention.stack_pointer;
            let old = state.get(register);
            let popped = self.words.constant(step.callee_pops.into(), self.words.width(old));
            let new = self.words.binary(Binary::Add, old, popped);
            self.write(register, new, state);
        }
        self.overwrite(writes, &held, state);
    }

    pub(super) fn enter_handler(&mut self, effects: &Effects, state: &mut State) {
        let is_known = effects.purpose == Some(Purpose::SystemCall);
        let held = self.held_in_further_results(state);
        self.run_unseen_code(state, if is_known { &[] } else { &self.entry.results });
        self.overwrite(&effects.writes, &held, state);
    }

    pub(super) fn run_unseen_code(&mut self, state: &mut State, results: &[Part]) {
        let arguments = self.entry.arguments.iter().chain(&state.prepared);
        let arguments: Vec<_> = arguments.map(|&register| self.read(register, state)).collect();
        self.observe(&arguments);
        state.has_run_unseen_code = true;
        self.write_anywhere(state);
        for &part in results {
            // Any other value may be one that the code is keeping there.
            let word = state.get(self.entry.real(part.register));
            if word == self.start.get(self.entry.real(part.register))
                || self.words.as_constant(word).is_some()
            {
                self.clobber(part, &[], None, state);
            }
        }
        state.prepared.clear();
    }

    /// Those in which the code has put or been given a value, which it may mean to use afterwards.
    fn held_in_further_results(&self, state: &State) -> Vec<Register> {
        let holds_value = |register: &Register| {
            let word = state.get(self.entry.real(*register));
            self.words.undefined(word) != mask(self.words.width(word))
        };
        self.entry.further_results.iter().copied().filter(holds_value).collect()
    }

    /// The named outputs that nothing has set so far, and that are not among `writes`.
    fn unset_results(&self, writes: &[Part], state: &State) -> Vec<Part> {
        let is_unset = |part: &Part| {
            let word = state.get(self.entry.real(part.register));
            word == self.start.get(self.entry.real(part.register))
                && self.words.undefined(word) == mask(self.words.width(word))
                && writes.iter().all(|own| !own.overlaps(Part::low(part.register, 1)))
        };
        self.entry.results.iter().copied().filter(is_unset).collect()
    }

    fn overwrite(&mut self, parts: &[Part], held: &[Register], state: &mut State) {
        for &part in parts {
            let register = part.register;
            if self.words.is_stack_address(state.get(register)) {
                self.note(Note::KeepsStackIn(register));
            }
            if self.code.description.bits(register) <= WIDEST_FLAG
                || self.entry.returned.contains(&register)
            {
                self.clobber(part, &[], None, state);
            } else if !self.entry.further_results.contains(&register) {
                self.spoil(part, Origin::Overwritten(register), state);
            } else if held.contains(&register) {
                self.spoil(part, Origin::FurtherResult(register), state);
            } else {
                self.clobber(part, &[], None, state);
            }
            state.prepared.remove(&register);
        }
    }

    fn spoil(&mut self, part: Part, origin: Origin, state: &mut State) {
        let junk = self.junk(origin, self.code.description.bits(part.register));
        self.clobber(part, &[], Some(junk), state);
    }

    /// A depth below zero is that of results which earlier callees left. A flag of unknown value was
    /// set with its whole register, which is reported as such.
    fn check_zeros(&mut self, state: &State) {
        for &register in &self.entry.zero {
            let (word, width) = (state.get(register), self.code.description.bits(register));
            let is_raised = match self.words.as_constant(word) {
                Some(value) => value == 1 || sign_extend(value, width) > 0,
                None => width > 1,
            };
            if is_raised {
                self.note(Note::CallsWith(register));
            }
        }
    }
}
