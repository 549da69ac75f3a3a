//! Which parts of the stack hold what the code has put there.

use super::Stepper;
use crate::machine::follow::state::Location;
use crate::machine::follow::{Note, Origin, Place, State, Word};
use crate::machine::{Destination, mask, sign_extend};
use itertools::Itertools;
use std::ops::{Range, RangeInclusive};

impl Stepper<'_> {
    /// Why a byte that the code has no record of is undefined, if it is.
    pub(super) fn spoiler(&self, location: &Location, state: &State) -> Option<Origin> {
        if state.exposed.contains(location) {
            return Some(Origin::ExposedStack);
        }
        if self.is_in_callers_locals(location) {
            return Some(Origin::Frame);
        }
        let is_unwritten = !state.has_vague_stack && self.is_in_own_frame(location);
        is_unwritten.then_some(Origin::Stack)
    }

    /// The least and the greatest offset of an address from the top of the stack at the entry.
    fn offsets(&mut self, address: Word) -> Option<(i128, i128)> {
        let convention = &self.code.description.convention;
        let distances = self.words.distances(self.start.get(convention.stack_pointer), address)?;
        let unbiased = |distance: &i128| distance.saturating_sub(convention.stack_bias.into());
        Some((unbiased(distances.start()), unbiased(distances.end())))
    }

    /// For an access of `count` elements, which may run from the code's own stack into the frame.
    pub(super) fn check_length(&mut self, address: Word, count: Word, bytes: u32) {
        let (known, ones) = self.words.known_bits(count);
        let longest =
            ((ones | !known) & mask(self.words.width(count))).saturating_mul(bytes.into());
        if self.words.is_stack_address(address)
            && self
                .offsets(address)
                .is_none_or(|(_, most)| most.saturating_add_unsigned(longest) > 0)
        {
            self.note(Note::UnplacedStackAccess);
        }
    }

    /// On which side of the stack pointer at the entry an access lies.
    pub(super) fn place_on_stack(&mut self, address: Word, bytes: u32, state: &State) -> Place {
        let convention = &self.code.description.convention;
        let (base, bias) = (self.start.get(convention.stack_pointer), convention.stack_bias.into());
        let offsets = self.offsets(address);
        match offsets {
            Some((_, most)) if most <= -i128::from(bytes) => return Place::OwnStack,
            Some((least, most)) if least == most => return Place::CallersFrame(least.max(0) as i64),
            _ => self.note(Note::UnplacedStackAccess),
        }
        // Code that has set no stack aside, and adds an input to the stack pointer, indexes the frame.
        let (terms, constant) = self.words.terms(address);
        let width = self.words.width(address);
        let offset = sign_extend(constant, width).saturating_sub_unsigned(bias);
        let indexes_frame = state.get(convention.stack_pointer) == base
            && offset >= 0
            && terms.contains(&(base, 1))
            && terms
                .iter()
                .all(|&(term, by)| sign_extend(by, width) > 0 && self.words.is_of_entry(term));
        match offsets {
            Some((least @ 0.., _)) => Place::CallersFrame(least as i64),
            _ if indexes_frame => Place::CallersFrame(offset as i64),
            _ => Place::OwnStack,
        }
    }

    /// Whether it is a fixed place above the stack pointer at the entry, which the compiler uses as it likes.
    fn is_in_callers_locals(&self, (terms, offset): &Location) -> bool {
        let convention = &self.code.description.convention;
        let base = self.start.get(convention.stack_pointer);
        let offset = sign_extend(*offset, self.words.width(base)) as i64;
        let offset = offset.saturating_sub_unsigned(convention.stack_bias);
        terms[..] == [(base, 1)]
            && offset >= 0
            && !self.entry.linkage.iter().any(|own| own.contains(&offset))
    }

    /// Whether it is a fixed place below the stack pointer at the entry, or one that was aligned from it.
    pub(super) fn is_in_own_frame(&self, (terms, offset): &Location) -> bool {
        let convention = &self.code.description.convention;
        match terms[..] {
            [(base, 1)] if base == self.start.get(convention.stack_pointer) => {
                let width = self.words.width(base);
                offset.wrapping_sub(convention.stack_bias.into()) >> (width - 1) & 1 == 1
            }
            [(base, 1)] => self.words.is_stack_address(base) && !self.words.is_joined(base),
            _ => false,
        }
    }

    /// After code that may write any live part of the stack. A saved register is taken to survive it.
    pub(super) fn write_anywhere(&mut self, state: &mut State) {
        state.bytes.retain(|_, byte| self.words.as_constant(*byte).is_none());
        state.has_vague_stack = true;
        let red_zone = self.code.description.convention.red_zone as i64;
        for range in self.around_top(-red_zone..i64::MAX, state) {
            for location in state.exposed.range(range).cloned().collect_vec() {
                state.exposed.remove(&location);
            }
        }
    }

    /// A signal or an interrupt may come between any two instructions.
    pub(super) fn expose_red_zone(&mut self, state: &mut State) {
        self.expose(i64::MIN..-(self.code.description.convention.red_zone as i64), state);
    }

    /// At a call.
    pub(super) fn lend_stack(&mut self, state: &mut State) {
        self.expose(i64::MIN..0, state);
        self.expose(self.entry.callee_area.clone(), state);
        if self.is_misaligned(state.get(self.code.description.convention.stack_pointer)) {
            self.note(Note::MisalignedCall);
        }
    }

    /// After an instruction that found the stack pointer at `top`.
    pub(super) fn check_stack_pointer(&mut self, top: Word, state: &State) {
        let register = self.code.description.convention.stack_pointer;
        if self.words.distance(self.start.get(register), state.get(register)) > Some(0) {
            self.note(Note::RaisesStack);
        }
        if state.get(register) != top && !self.words.is_of_entry(top) && self.is_in_loop() {
            self.note(Note::PushesInLoop);
        }
        let accesses = [Note::Load, Note::Store]
            .iter()
            .any(|own| self.notes.contains(&(self.site, own(Place::OwnStack))));
        if self.entry.needs_aligned_stack
            && accesses
            && self.reads.contains(&register)
            && self.is_misaligned(top)
        {
            self.note(Note::MisalignedAccess);
        }
    }

    fn is_in_loop(&self) -> bool {
        let mut later =
            self.code.steps[self.site..].iter().filter_map(|step| step.instruction.branch);
        later.any(|branch| matches!(branch.destination, Destination::Local(to) if to <= self.site))
    }

    /// Only if that is certain.
    fn is_misaligned(&mut self, top: Word) -> bool {
        let convention = &self.code.description.convention;
        let (terms, offset) = self.words.terms(top);
        let low_bits = convention.stack_alignment.trailing_zeros() as u8;
        let mut is_aligned = |term: Word| {
            let low = self.words.field(term, 0, low_bits);
            term == self.start.get(convention.stack_pointer)
                || self.words.as_constant(low) == Some(0)
        };
        !offset.is_multiple_of(convention.stack_alignment.into())
            && terms.iter().all(|&(term, _)| is_aligned(term))
    }

    fn expose(&mut self, offsets: Range<i64>, state: &mut State) {
        if state.bytes.is_empty() {
            return;
        }
        for range in self.around_top(offsets, state) {
            for location in state.bytes.range(range).map(|(at, _)| at.clone()).collect_vec() {
                state.bytes.remove(&location);
                state.exposed.insert(location);
            }
        }
    }

    /// The locations at these distances from the top of the stack. They are two runs if they wrap around.
    fn around_top(&mut self, offsets: Range<i64>, state: &State) -> Vec<RangeInclusive<Location>> {
        let convention = &self.code.description.convention;
        let top = state.get(convention.stack_pointer);
        let ((terms, constant), width) = (self.words.terms(top), self.words.width(top));
        let reach = 1 << (width - 2);
        let [first, last] = [offsets.start, offsets.end - 1].map(|offset| {
            let distance = offset.clamp(-reach, reach) + convention.stack_bias as i64;
            constant.wrapping_add_signed(distance.into()) & mask(width)
        });
        let run = |first, last| (terms.clone(), first)..=(terms.clone(), last);
        match first <= last {
            _ if offsets.is_empty() => Vec::new(),
            true => vec![run(first, last)],
            false => vec![run(first, mask(width)), run(0, last)],
        }
    }
}
