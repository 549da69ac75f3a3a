//! Loads and stores: where they go, and what is expected back.

use super::Stepper;
use crate::machine::follow::state::Location;
use crate::machine::follow::{Note, Place, Sink, State, Word};
use crate::machine::{Address, Binary, Effects, Register, mask, sign_extend};

/// How far a list of registers may reach, where the length of an access is not known.
const LONGEST_LIST: u32 = 512;

impl Stepper<'_> {
    pub(super) fn load(&mut self, address: Word, bits: u8, state: &State) -> Word {
        self.access(address, (bits / 8).into(), Note::Load, state);
        self.held(address, bits, state)
    }

    fn held(&mut self, address: Word, bits: u8, state: &State) -> Word {
        let offsets = self.code.description.endian.least_significant_first((0..bits / 8).collect());
        let birth = self.next_birth();
        let unknown = self.words.loaded(birth, address, bits);
        let is_blank = state.bytes.is_empty() && state.exposed.is_empty();
        if is_blank && !self.words.is_stack_address(address) {
            return unknown;
        }
        let byte = |(index, offset): (usize, u8)| {
            let location = self.locate(address, offset.into());
            state.bytes.get(&location).copied().unwrap_or_else(|| {
                let spoiler = self.spoiler(&location, state);
                let whole = spoiler.map_or(unknown, |origin| self.words.junk(birth, origin, bits));
                self.words.field(whole, 8 * index as u8, 8)
            })
        };
        let bytes: Vec<_> = offsets.into_iter().enumerate().map(byte).collect();
        self.words.concatenate(&bytes)
    }

    pub(super) fn store(&mut self, address: Word, mut value: Word, state: &mut State) {
        let (start, bits) = (self.locate(address, 0), self.words.width(value));
        let place = self.access(address, (bits / 8).into(), Note::Store, state);
        let is_own = place == Some(Place::OwnStack);
        if is_own {
            state.has_vague_stack |= !self.is_in_own_frame(&start);
            if let Some(holds) = self.predicate {
                let old = self.held(address, bits, state);
                value = self.words.select(holds, value, old);
            }
        } else {
            let is_copy = self.words.is_undefined_copy(value, u128::MAX);
            self.sink(value, Sink::Stored { is_copy });
            if self.words.is_stack_address(value) {
                self.note(Note::SavesStackPointer);
            }
        }
        // Another thread may write any other memory, so only a saved register is expected back from it.
        let is_expected = place != Some(Place::Elsewhere) || self.words.copy_of(value).is_some();
        let is_kept = is_own || (self.predicate.is_none() && is_expected);
        let offsets = self.code.description.endian.least_significant_first((0..bits / 8).collect());
        for (index, offset) in offsets.into_iter().enumerate() {
            let byte = is_kept.then(|| self.words.field(value, 8 * index as u8, 8));
            self.put(address, offset.into(), byte, state);
        }
    }

    fn put(&mut self, address: Word, offset: u32, byte: Option<Word>, state: &mut State) {
        let location = self.locate(address, offset);
        state.exposed.remove(&location);
        match byte {
            Some(byte) => state.bytes.insert(location, byte),
            None => state.bytes.remove(&location),
        };
    }

    /// A store that may not happen.
    pub(super) fn update(&mut self, address: Word, value: Word, state: &mut State) {
        let outer = self.predicate;
        self.predicate = Some(self.fresh(1));
        self.store(address, value, state);
        self.predicate = outer;
    }

    /// `None` for a constant among the code or in the linker's tables.
    pub(super) fn access(
        &mut self,
        address: Word,
        bytes: u32,
        note: fn(Place) -> Note,
        state: &State,
    ) -> Option<Place> {
        self.sink(address, Sink::Address);
        let loads = note(Place::Elsewhere) == Note::Load(Place::Elsewhere);
        if loads && let Some(own) = self.own_data(address) {
            self.note(own);
            return None;
        }
        let place = match self.words.is_stack_address(address) {
            true => self.place_on_stack(address, bytes, state),
            false => Place::Elsewhere,
        };
        let (terms, _) = self.words.terms(address);
        if self.entry.frame_pointer.is_some_and(|own| terms.contains(&(self.start.get(own), 1))) {
            self.note(if loads {
                Note::LoadsThroughFramePointer
            } else {
                Note::StoresThroughFramePointer
            });
        }
        self.note(note(place));
        Some(place)
    }

    fn locate(&mut self, address: Word, offset: u32) -> Location {
        let (terms, constant) = self.words.terms(address);
        (terms, constant.wrapping_add(offset.into()) & mask(self.words.width(address)))
    }

    /// Gives the address from which a saved register may come back, and what makes the results undefined.
    pub(super) fn access_unfollowed(
        &mut self,
        effects: &Effects,
        mut taint: Option<Word>,
        inputs: &[Word],
        state: &mut State,
    ) -> (Option<Word>, Option<Word>) {
        let description = self.code.description;
        // Of a vector of addresses only some lanes may count.
        for &part in &effects.pointers {
            if description.bits(part.register) <= description.word_bits {
                let word = self.part(part, state);
                self.sink(word, Sink::Address);
            }
        }
        let first = self.resolve(effects.address, inputs, state);
        let second = effects.source.and_then(|own| self.resolve(own, inputs, state));
        let loads_first = effects.loads && !(effects.stores && effects.source.is_some());
        let mut loaded = None;
        for address in first.filter(|_| loads_first).into_iter().chain(second) {
            self.access(address, effects.bytes.unwrap_or(1), Note::Load, state);
            self.check_repeats(address, effects, state);
            let location = self.locate(address, 0);
            match self.spoiler(&location, state).filter(|_| !state.bytes.contains_key(&location)) {
                Some(origin) => taint = taint.or(Some(self.junk(origin, 8))),
                None => loaded = Some(address),
            }
        }
        if let Some(address) = first.filter(|_| effects.stores) {
            self.store_unfollowed(address, effects, taint, inputs, state);
        }
        (loaded, taint)
    }

    fn check_repeats(&mut self, address: Word, effects: &Effects, state: &State) {
        if let Some((count, bytes)) = effects.repeats {
            let count = self.part(count, state);
            self.check_length(address, count, bytes);
        }
    }

    /// `None` for a literal.
    fn resolve(&mut self, address: Address, inputs: &[Word], state: &State) -> Option<Word> {
        let summands: Vec<_> = match address {
            Address::Literal => return None,
            Address::Based(base, offset) => {
                let base = self.read(base, state);
                let offset = self.words.constant(offset as u128, self.words.width(base));
                return Some(self.words.binary(Binary::Add, base, offset));
            }
            Address::Indexed(own) => {
                own.iter().flatten().map(|&own| self.read(own, state)).collect()
            }
            Address::Unknown => inputs.to_vec(),
        };
        let on_stack = summands.iter().copied().find(|&word| self.words.is_stack_address(word));
        let base =
            on_stack.or_else(|| summands.into_iter().find(|&word| self.is_beside_label(word)));
        let width = base.map_or(self.code.description.word_bits, |word| self.words.width(word));
        let offset = self.fresh(width);
        Some(base.map_or(offset, |base| self.words.binary(Binary::Add, base, offset)))
    }

    fn store_unfollowed(
        &mut self,
        address: Word,
        effects: &Effects,
        taint: Option<Word>,
        inputs: &[Word],
        state: &mut State,
    ) {
        let place = self.access(address, effects.bytes.unwrap_or(1), Note::Store, state);
        let is_own = place == Some(Place::OwnStack);
        self.check_repeats(address, effects, state);
        if !is_own {
            let is_copy = taint.is_some_and(|word| self.words.is_undefined_copy(word, u128::MAX));
            taint.inspect(|&word| self.sink(word, Sink::Stored { is_copy }));
            self.observe(inputs);
        }
        for offset in 0..effects.bytes.unwrap_or(1) {
            let birth = self.next_birth();
            let byte = is_own.then(|| self.words.opaque(birth, inputs, taint, 8));
            self.put(address, offset, byte, state);
        }
        let start = self.locate(address, 0);
        if is_own && (effects.bytes.is_none() || !self.is_in_own_frame(&start)) {
            self.write_anywhere(state);
            if self.may_reach_saved_register(address, effects, inputs, state) {
                self.note(Note::MayOverwrite);
            }
        }
        let place = matches!(effects.address, Address::Based(..)).then_some(start);
        let sources = effects.reads.iter().flatten().map(|part| part.register);
        for register in sources.chain(effects.saves.iter().copied()) {
            let word = self.read(register, state);
            if word == self.start.get(self.entry.real(register)) {
                state.stashed.insert(register, (word, place.clone()));
            }
        }
    }

    /// An instruction stores no more than its registers hold, unless it repeats or saves a whole state.
    fn may_reach_saved_register(
        &mut self,
        address: Word,
        effects: &Effects,
        inputs: &[Word],
        state: &State,
    ) -> bool {
        let data = inputs.iter().filter(|&&word| !self.words.is_stack_address(word));
        let held: u32 = data.map(|&word| u32::from(self.words.width(word) / 8)).sum();
        let is_open_ended = effects.pointers.len() > 1 || effects.saves.len() > effects.reads.len();
        let mut offsets =
            1..effects.bytes.unwrap_or(if is_open_ended { LONGEST_LIST } else { held });
        offsets.any(|offset| {
            let byte = state.bytes.get(&self.locate(address, offset));
            byte.is_some_and(|&byte| self.words.copy_of(byte).is_some())
        })
    }

    /// What `register` held when it was stored at or near `address`.
    pub(super) fn stashed(
        &mut self,
        register: Register,
        address: Word,
        effects: &Effects,
        state: &State,
    ) -> Option<Word> {
        let (word, place) = state.stashed.get(&register)?;
        let (terms, offset) = self.locate(address, 0);
        let is_elsewhere = |(own_terms, own): &Location| {
            let distance = sign_extend(offset.wrapping_sub(*own), self.words.width(address));
            *own_terms != terms || distance.unsigned_abs() >= LONGEST_LIST.into()
        };
        let is_known = matches!(effects.address, Address::Based(..));
        (!is_known || !place.as_ref().is_some_and(is_elsewhere)).then_some(*word)
    }
}
