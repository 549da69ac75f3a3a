//! Loads and stores: where they go, and what is expected back.

use super::Stepper;
use crate::machine::follow::state::Location;
use crate::machine::follow::{Note, Place, Sink, State, Word};
use crate::machine::{Address, Binary, Effects, mask, sign_extend};

impl Stepper<'_> {
    pub(super) fn load(&mut self, address: Word, bits: u8, state: &State) -> Word {
        self.access(address, Note::Load);
        let offsets = self.code.description.endian.least_significant_first((0..bits / 8).collect());
        let birth = self.next_birth();
        let unknown = self.words.loaded(birth, address, bits);
        if state.bytes.is_empty() {
            return unknown;
        }
        let byte =
            |(index, offset): (usize, u8)| match state.bytes.get(&self.locate(address, offset)) {
                Some(&known) => known,
                None => self.words.field(unknown, 8 * index as u8, 8),
            };
        let bytes: Vec<_> = offsets.into_iter().enumerate().map(byte).collect();
        self.words.concatenate(&bytes)
    }

    pub(super) fn store(&mut self, address: Word, value: Word, state: &mut State) {
        let is_own = self.access(address, Note::Store) == Some(Place::OwnStack);
        if !is_own {
            let is_copy = self.words.is_undefined_copy(value, u128::MAX);
            self.sink(value, Sink::Stored { is_copy });
        }
        // Another thread may write any other memory, so only a saved register is expected back from it.
        let is_kept = self.predicate.is_none() && (is_own || self.words.copy_of(value).is_some());
        let count = self.words.width(value) / 8;
        let offsets = self.code.description.endian.least_significant_first((0..count).collect());
        for (index, offset) in offsets.into_iter().enumerate() {
            let location = self.locate(address, offset);
            if is_kept {
                state.bytes.insert(location, self.words.field(value, 8 * index as u8, 8));
            } else {
                state.bytes.remove(&location);
            }
        }
    }

    /// A store that may not happen.
    pub(super) fn update(&mut self, address: Word, value: Word, state: &mut State) {
        let outer = self.predicate;
        self.predicate = Some(self.fresh(1));
        self.store(address, value, state);
        self.predicate = outer;
    }

    /// `None` for a constant among the code or in the linker's tables.
    pub(super) fn access(&mut self, address: Word, note: fn(Place) -> Note) -> Option<Place> {
        self.sink(address, Sink::Address);
        let step = &self.code.steps[self.site];
        let is_literal = step.effects.as_ref().is_some_and(|own| own.address == Address::Literal)
            || self
                .words
                .as_constant(address)
                .is_some_and(|at| self.code.map.is_constant(at as u64));
        let (terms, offset) = self.locate(address, 0);
        let convention = &self.code.description.convention;
        let stack_pointer = self.start.get(convention.stack_pointer);
        let offset = sign_extend(offset, self.words.width(address)) as i64;
        let offset = offset.saturating_sub_unsigned(convention.stack_bias);
        let place = match terms[..] {
            _ if is_literal && note(Place::Elsewhere) == Note::Load(Place::Elsewhere) => {
                return None;
            }
            [(base, 1)] if base == stack_pointer && offset >= 0 => Place::CallersFrame(offset),
            _ if self.words.is_stack_address(address) => Place::OwnStack,
            _ => Place::Elsewhere,
        };
        self.note(note(place));
        Some(place)
    }

    fn locate(&mut self, address: Word, offset: u8) -> Location {
        let (terms, constant) = self.words.terms(address);
        (terms, constant.wrapping_add(offset.into()) & mask(self.words.width(address)))
    }

    pub(super) fn access_unfollowed(
        &mut self,
        effects: &Effects,
        taint: Option<Word>,
        inputs: &[Word],
        state: &mut State,
    ) {
        let address = match effects.address {
            Address::Literal => return,
            Address::Based(base, offset) => {
                let base = self.read(base, state);
                let offset = self.words.constant(offset as u128, self.words.width(base));
                self.words.binary(Binary::Add, base, offset)
            }
            Address::Unknown => {
                let on_stack =
                    inputs.iter().copied().find(|&word| self.words.is_stack_address(word));
                let width = self.code.description.word_bits;
                let offset = self.fresh(on_stack.map_or(width, |word| self.words.width(word)));
                on_stack.map_or(offset, |base| self.words.binary(Binary::Add, base, offset))
            }
        };
        if effects.loads {
            self.access(address, Note::Load);
        }
        if effects.stores {
            if self.access(address, Note::Store) != Some(Place::OwnStack) {
                let is_copy =
                    taint.is_some_and(|word| self.words.is_undefined_copy(word, u128::MAX));
                taint.inspect(|&word| self.sink(word, Sink::Stored { is_copy }));
                self.observe(inputs);
            }
            // Its size is not known, but it is at least a byte.
            let location = self.locate(address, 0);
            state.bytes.remove(&location);
            state.forget_constants(self.words);
            for part in effects.reads.iter().flatten() {
                let word = self.read(part.register, state);
                if word == self.start.get(self.entry.real(part.register)) {
                    state.stashed.insert(part.register, word);
                }
            }
        }
    }
}
