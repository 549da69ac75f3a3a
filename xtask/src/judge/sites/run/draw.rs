//! The values that arguments, memory and callees give a path.

use crate::listing::ir::Promised;
use crate::listing::ir::evaluate::Routine;
use crate::machine::mask;
use fastrand::Rng;

/// The distance from one object to the next.
pub const OBJECT_BYTES: u64 = 0x1_0000;

#[derive(Clone, Copy)]
pub struct Choice {
    seed: u64,
    /// The value that it has given, if it was for one.
    pub value: Option<u128>,
    /// Whether it must give that value again, whatever its seed.
    is_fixed: bool,
}

impl Choice {
    pub fn seeded(seed: u64) -> Self {
        Self { seed, value: None, is_fixed: false }
    }

    pub fn fix(&mut self, value: u128) {
        (self.value, self.is_fixed) = (Some(value), true);
    }
}

pub struct Draw<'d, 'a> {
    routine: &'d Routine<'a>,
    /// Those that are given come first, and further ones are added.
    choices: Vec<Choice>,
    /// The index of the choice that has given the latest value, until that is taken.
    pub latest: Option<usize>,
    used: usize,
    fresh: Rng,
    earlier: Vec<u128>,
    next_object: u64,
}

impl<'d, 'a> Draw<'d, 'a> {
    pub fn new(
        routine: &'d Routine<'a>,
        pointer_bits: u8,
        choices: Vec<Choice>,
        fresh: Rng,
    ) -> Self {
        // As high as pointers allow, so that a truncated one misses.
        let next_object = if pointer_bits > 32 { 0x5566_0000_0000 } else { 0x6800_0000 };
        Self { routine, choices, latest: None, used: 0, fresh, earlier: Vec::new(), next_object }
    }

    pub fn into_choices(mut self) -> Vec<Choice> {
        self.choices.truncate(self.used);
        self.choices
    }

    pub fn choice(&mut self) -> Rng {
        self.choices
            .extend((self.used == self.choices.len()).then(|| Choice::seeded(self.fresh.u64(..))));
        self.used += 1;
        Rng::with_seed(self.choices[self.used - 1].seed)
    }

    /// Whether the latest choice was given its value.
    pub fn is_fixed(&self) -> bool {
        self.choices[self.used - 1].is_fixed
    }

    /// For bytes that are only copied.
    pub fn junk(&mut self) -> u128 {
        self.fresh.u128(..)
    }

    /// `None` if none is found that keeps the promise.
    pub fn value(&mut self, promised: &Promised) -> Option<u128> {
        let (mut random, all) = (self.choice(), mask(promised.scalar.bits));
        let object = u128::from(self.next_object);
        self.next_object += OBJECT_BYTES;
        let candidate = match random.u8(..8) {
            0..6 if promised.scalar.is_pointer => object,
            _ => self.candidate(object, &mut random),
        };
        let in_range = promised.least().map(|least| least.wrapping_add(random.u128(..4)));
        let choice = &mut self.choices[self.used - 1];
        let fixed = choice.value.filter(|_| choice.is_fixed);
        let candidates = [fixed, Some(candidate), in_range, promised.least(), Some(object)];
        let value =
            candidates.into_iter().flatten().map(|own| own & all).find(|&own| promised.allows(own));
        (choice.value, self.latest) = (value, Some(self.used - 1));
        self.earlier.extend(value);
        value
    }

    /// Comparisons turn on the function's constants, and on values that it has met before.
    fn candidate(&self, object: u128, random: &mut Rng) -> u128 {
        let constants = &self.routine.constants;
        let constant = |random: &mut Rng| {
            constants.get_index(random.usize(..=constants.len())).map_or(0, |own| *own)
        };
        let earlier = |random: &mut Rng| {
            let recent = &self.earlier[self.earlier.len().saturating_sub(6)..];
            random.choice(recent).copied().unwrap_or(0)
        };
        match random.u8(..14) {
            0 | 1 => 0,
            2 => random.u128(1..5),
            3 | 4 => constant(random),
            5 => constant(random).wrapping_add_signed(random.i128(-1..=1)),
            6 => constant(random) << random.u8(1..4),
            7 => constant(random) | constant(random),
            8 => earlier(random),
            9 => earlier(random).wrapping_add_signed(random.i128(-2..=2)),
            10 => u128::MAX << random.u8(..3),
            11 => object,
            12 => random.u128(..0x100),
            _ => random.u128(..),
        }
    }
}
