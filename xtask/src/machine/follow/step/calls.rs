//! Code that the model does not see: a callee, a handler, or an unknown instruction.

use super::Stepper;
use crate::machine::follow::{Note, Origin, State, Step};
use crate::machine::{Binary, Effects, Part, Purpose, sign_extend};

/// A register of no more bits is a flag, in which any callee may return something.
pub(super) const WIDEST_FLAG: u8 = 4;

impl Stepper<'_> {
    pub(super) fn call(&mut self, step: &Step, state: &mut State) {
        self.note(Note::Call);
        self.run_unseen_code(state, &self.entry.results);
        if step.is_exact {
            // What the return reads is the call's own doing.
            let (notes, observations) = (std::mem::take(&mut self.notes), self.observations.take());
            self.run(self.code.bare_return, state);
            (self.notes, self.observations) = (notes, observations);
        }
        if step.is_ordinary_call {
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
        self.overwrite(&step.callee_writes, state);
    }

    pub(super) fn enter_handler(&mut self, effects: &Effects, state: &mut State) {
        let is_known = effects.purpose == Some(Purpose::SystemCall);
        self.run_unseen_code(state, if is_known { &[] } else { &self.entry.results });
        self.overwrite(&effects.writes, state);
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

    fn overwrite(&mut self, parts: &[Part], state: &mut State) {
        for &part in parts {
            let width = self.code.description.bits(part.register);
            let may_be_result =
                width <= WIDEST_FLAG || self.entry.returned.contains(&part.register);
            if self.words.is_stack_address(state.get(part.register)) {
                self.note(Note::KeepsStackIn(part.register));
            }
            let junk =
                (!may_be_result).then(|| self.junk(Origin::Overwritten(part.register), width));
            self.clobber(part, &[], junk, state);
            state.prepared.remove(&part.register);
        }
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
