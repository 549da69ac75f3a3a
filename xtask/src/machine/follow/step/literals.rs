//! The data that is private to the code, which `asm.rules.mem-same-as-ffi` lets it read under any option.

use super::Stepper;
use crate::machine::follow::{Note, State, Word};
use crate::machine::{Address, Effects, mask, sign_extend};
use std::ops::Range;

/// How far a table may reach from its label, or from the page that an instruction computes for it.
const REACH: Range<i128> = -0x1000..0x3000;

impl Stepper<'_> {
    /// After an instruction, which may have computed the address of a literal.
    pub(super) fn remember_label(&mut self, effects: &Effects, state: &State) {
        let is_branch = self.code.steps[self.site].instruction.branch.is_some();
        if effects.address == Address::Literal && !effects.loads && !is_branch {
            let words = effects.writes.iter().map(|own| state.get(self.entry.real(own.register)));
            // One that builds an address in two halves has only a small number so far.
            let is_whole =
                |&word: &Word| self.words.as_constant(word).is_none_or(|own| own > mask(16));
            self.labels.extend(words.filter(is_whole));
        }
    }

    /// What a load from `address` is, if that is no memory of the program.
    pub(super) fn own_data(&mut self, address: Word) -> Option<Note> {
        let (steps, width) = (&self.code.steps, self.words.width(address));
        if steps[self.site].effects.as_ref().is_some_and(|own| own.address == Address::Literal) {
            return Some(Note::LoadsOwnData);
        }
        if !self.entry.can_load_literals || self.words.is_stack_address(address) {
            return None;
        }
        let (terms, constant) = self.words.terms(address);
        let code = steps[0].address..steps[self.code.end()].address + REACH.end as u64;
        if terms.is_empty() && code.contains(&(constant as u64)) {
            return Some(Note::LoadsOwnData);
        }
        let beside =
            |label: &Word| {
                let (base, start) = self.words.terms(*label);
                let is_near = REACH.contains(&sign_extend(constant.wrapping_sub(start), width));
                (is_near && base.iter().all(|own| terms.contains(own))).then_some(
                    if base == terms { Note::LoadsOwnData } else { Note::IndexesOwnData },
                )
            };
        self.labels.iter().filter_map(beside).min()
    }

    pub(super) fn is_beside_label(&mut self, word: Word) -> bool {
        self.words.width(word) == self.code.description.word_bits && self.own_data(word).is_some()
    }
}
