//! Values whose every bit is followed: it is a constant, or a bit of a numbered expression.
//!
//! Equal words are equal on every path, which is how a register is seen to be restored. A word also
//! knows which of its bits depend on something undefined.

mod arithmetic;
mod bounds;
mod cases;
#[cfg(test)]
mod tests;

use crate::machine::{Binary, Register, Unary, mask, sign_extend};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(u32);

/// The number of an expression, a position in it, and whether it is inverted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Bit(u32);

impl Bit {
    const ZERO: Self = Self(0);
    const ONE: Self = Self(1);

    fn of(node: usize, position: usize) -> Self {
        Self((node << 8 | position << 1) as u32)
    }

    fn node(self) -> usize {
        self.0 as usize >> 8
    }

    fn position(self) -> usize {
        self.0 as usize >> 1 & 127
    }

    fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    fn inverted_if(self, inverts: bool) -> Self {
        Self(self.0 ^ u32::from(inverts))
    }

    fn not(self) -> Self {
        self.inverted_if(true)
    }
}

/// Words with their coefficients, in order.
pub type Terms = SmallVec<[(Word, u128); 2]>;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Expression {
    Constant,
    Entry(Register, u128),
    /// What an instruction makes of its inputs, where the model does not know.
    Opaque(Birth, Vec<Word>),
    Loaded(Birth, Word),
    Junk(Birth, Origin),
    Sum(Terms, u128, u8),
    Unary(Unary, Word),
    Binary(Binary, Word, Word),
    Select(Bit, Word, Word),
    /// Where paths meet: a state, a place in it, and the undefined bits.
    Join(usize, u64, u128, bool),
}

/// The execution of an instruction, and a number that sets its results apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Birth(pub usize, pub usize);

/// Where an undefined value comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    Entry(Register),
    /// A callee or the kernel was free to overwrite it, and returns nothing there.
    Overwritten(Register),
    /// It held a value before a call, and holds a result afterwards only if that is a large one.
    FurtherResult(Register),
    /// An output that the code has left to a callee, whose convention preserves it.
    Preserved(Register),
    /// The frame of the function around the code.
    Frame,
    /// A part of the stack that the code has not written.
    Stack,
    /// One that it has written, and then left to a callee or to a signal handler.
    ExposedStack,
}

#[derive(Debug, Clone, Copy, Default)]
struct Traits {
    undefined: u128,
    /// Of the undefined bits; the first, if there are several.
    origin: Option<Origin>,
    is_stack_address: bool,
}

pub struct Words {
    nodes: IndexMap<Expression, Traits, FxBuildHasher>,
    words: IndexMap<Box<[Bit]>, (Traits, Option<u128>), FxBuildHasher>,
}

impl Default for Words {
    fn default() -> Self {
        let nodes = [(Expression::Constant, Traits::default())].into_iter().collect();
        Self { nodes, words: IndexMap::default() }
    }
}

/// Questions.
impl Words {
    pub fn count(&self) -> usize {
        self.words.len().max(self.nodes.len())
    }

    pub fn width(&self, word: Word) -> u8 {
        self.bits(word).len() as u8
    }

    pub fn as_constant(&self, word: Word) -> Option<u128> {
        self.words[word.0 as usize].1
    }

    pub fn undefined(&self, word: Word) -> u128 {
        self.traits(word).undefined
    }

    /// Where the lowest undefined bit among `bits` comes from.
    pub fn origin(&self, word: Word, bits: u128) -> Option<Origin> {
        let lowest = (self.undefined(word) & bits).trailing_zeros();
        self.nodes[self.bits(word).get(lowest as usize)?.node()].origin
    }

    pub fn is_stack_address(&self, word: Word) -> bool {
        self.traits(word).is_stack_address
    }

    /// The bits in which two words of one width are not known to be equal.
    pub fn difference(&self, a: Word, b: Word) -> u128 {
        let pairs = self.bits(a).iter().zip(self.bits(b)).enumerate();
        pairs.fold(0, |bits, (at, (a, b))| bits | u128::from(a != b) << at)
    }

    /// Whether each undefined bit among `bits` is one of a register at the entry, merely moved.
    pub fn is_undefined_copy(&self, word: Word, bits: u128) -> bool {
        let undefined = self.undefined(word) & bits;
        let mut own = self.bits(word).iter().enumerate().filter(|(at, _)| undefined >> at & 1 == 1);
        own.all(|(_, &bit)| matches!(self.expression(bit), Expression::Entry(..)))
    }

    /// Whether its lowest bit is one of a register at the entry, and of which.
    pub fn copy_of(&self, word: Word) -> Option<Register> {
        match self.expression(self.bits(word)[0]) {
            Expression::Entry(register, _) => Some(*register),
            _ => None,
        }
    }

    pub fn is_loaded(&self, word: Word) -> bool {
        matches!(self.expression(self.bits(word)[0]), Expression::Loaded(..))
    }

    /// Whether it stands for different values on different paths.
    pub fn is_joined(&self, word: Word) -> bool {
        self.bits(word).iter().any(|&bit| matches!(self.expression(bit), Expression::Join(..)))
    }

    /// Whether it is computed from constants and from registers at the entry, by masks and sums alone.
    pub fn is_of_entry(&self, word: Word) -> bool {
        let nodes = self.bits(word).iter().dedup_by(|a, b| a.node() == b.node());
        nodes.into_iter().all(|&bit| match self.expression(bit) {
            Expression::Constant | Expression::Entry(..) => true,
            Expression::Sum(terms, ..) => terms.iter().all(|&(term, _)| self.is_of_entry(term)),
            _ => false,
        })
    }

    /// By how much `to` lies above `from`, if it is that word plus a constant.
    pub fn distance(&self, from: Word, to: Word) -> Option<i128> {
        match self.as_sum(to)? {
            (terms, constant) if terms[..] == [(from, 1)] => {
                Some(sign_extend(constant, self.width(to)))
            }
            _ => None,
        }
    }

    fn as_sum(&self, word: Word) -> Option<(&Terms, u128)> {
        let first = self.bits(word)[0];
        let Expression::Sum(terms, constant, width) = self.expression(first) else { return None };
        let mut bits = self.bits(word).iter().enumerate();
        let is_whole =
            *width == self.width(word) && bits.all(|(at, &bit)| bit == Bit::of(first.node(), at));
        is_whole.then_some((terms, *constant))
    }

    /// The word as a sum of others and a constant.
    pub fn terms(&mut self, word: Word) -> (Terms, u128) {
        if let Some(constant) = self.as_constant(word) {
            return (Terms::new(), constant);
        }
        let (width, first) = (self.width(word), self.bits(word)[0]);
        match self.as_sum(word) {
            Some((terms, constant)) => (terms.clone(), constant),
            // `!x` is `-x - 1`.
            _ if first.is_inverted() => {
                let inverse = self.not(word);
                let (terms, constant) = self.terms(inverse);
                let negated = |(term, by): (Word, u128)| (term, by.wrapping_neg() & mask(width));
                (terms.into_iter().map(negated).collect(), !constant & mask(width))
            }
            _ => (smallvec![(word, 1)], 0),
        }
    }

    fn bits(&self, word: Word) -> &[Bit] {
        self.words.get_index(word.0 as usize).expect("this table numbered it").0
    }

    fn expression(&self, bit: Bit) -> &Expression {
        self.nodes.get_index(bit.node()).expect("this table numbered it").0
    }

    fn traits(&self, word: Word) -> Traits {
        self.words[word.0 as usize].0
    }

    /// The traits of a result that is `undefined` in these bits for the sake of `inputs`.
    fn derived(&self, undefined: u128, inputs: &[Word]) -> Traits {
        let origin = inputs.iter().find_map(|&input| self.traits(input).origin);
        Traits { undefined, origin, is_stack_address: false }
    }

    fn all_if_any(&self, inputs: &[Word]) -> Traits {
        let is_undefined = inputs.iter().any(|&input| self.undefined(input) != 0);
        self.derived(if is_undefined { u128::MAX } else { 0 }, inputs)
    }
}

/// Leaves, and the moving of bits.
impl Words {
    pub fn constant(&mut self, pattern: u128, width: u8) -> Word {
        self.word((0..width).map(|at| Bit((pattern >> at & 1) as u32)).collect())
    }

    pub fn entry(&mut self, register: Register, width: u8, undefined: u128, is_sp: bool) -> Word {
        let origin = Some(Origin::Entry(register));
        let traits = Traits { undefined, origin, is_stack_address: is_sp };
        self.fresh(Expression::Entry(register, undefined), traits, width)
    }

    /// Something that depends on `inputs`. It is undefined if `taint` is.
    pub fn opaque(
        &mut self,
        birth: Birth,
        inputs: &[Word],
        taint: Option<Word>,
        width: u8,
    ) -> Word {
        let traits = self.all_if_any(taint.as_slice());
        let inputs = inputs.iter().copied().chain(taint).collect();
        self.fresh(Expression::Opaque(birth, inputs), traits, width)
    }

    pub fn junk(&mut self, birth: Birth, origin: Origin, width: u8) -> Word {
        let traits = Traits { undefined: u128::MAX, origin: Some(origin), is_stack_address: false };
        self.fresh(Expression::Junk(birth, origin), traits, width)
    }

    pub fn loaded(&mut self, birth: Birth, address: Word, width: u8) -> Word {
        self.fresh(Expression::Loaded(birth, address), Traits::default(), width)
    }

    pub fn field(&mut self, word: Word, from: u8, width: u8) -> Word {
        if from == 0 && width == self.width(word) {
            return word;
        }
        let own = self.bits(word).iter().copied().skip(from.into());
        self.word(own.chain(std::iter::repeat(Bit::ZERO)).take(width.into()).collect())
    }

    /// The least significant first.
    pub fn concatenate(&mut self, parts: &[Word]) -> Word {
        self.word(parts.iter().flat_map(|&part| self.bits(part)).copied().collect())
    }

    /// `new` in the bits of `chosen`, and `old` in the others.
    pub fn merge(&mut self, old: Word, new: Word, chosen: u128) -> Word {
        let pairs = self.bits(old).iter().zip(self.bits(new)).enumerate();
        self.word(pairs.map(|(at, (&a, &b))| if chosen >> at & 1 == 1 { b } else { a }).collect())
    }

    pub fn not(&mut self, word: Word) -> Word {
        self.word(self.bits(word).iter().map(|bit| bit.not()).collect())
    }

    /// What a place holds where two paths meet. A bit that came of this meeting stays with it, since
    /// the same name stands for another value on each arrival.
    pub fn join(&mut self, state: usize, place: u64, old: Word, new: Word) -> Word {
        if old == new {
            return old;
        }
        let is_from_here =
            |bit| matches!(self.expression(bit), Expression::Join(own, ..) if *own == state);
        let own = self.bits(old).iter().enumerate();
        let joined = own.fold(self.difference(old, new), |bits, (at, &bit)| {
            bits | u128::from(is_from_here(bit)) << at
        });
        let undefined = (self.undefined(old) | self.undefined(new)) & joined;
        let is_stack_address = self.is_stack_address(old) && self.is_stack_address(new);
        let traits = Traits { is_stack_address, ..self.derived(undefined, &[old, new]) };
        let expression = Expression::Join(state, place, undefined, is_stack_address);
        let fresh = self.fresh(expression, traits, self.width(old));
        self.merge(old, fresh, joined)
    }

    /// The word on a path where the one bit `condition` is set.
    pub fn assuming(&mut self, word: Word, condition: Word) -> Word {
        let condition = self.bits(condition)[0];
        let resolve = |mut bit: Bit| loop {
            bit = match self.expression(bit) {
                _ if bit == condition => return Bit::ONE,
                _ if bit == condition.not() => return Bit::ZERO,
                Expression::Select(own, then, _) if *own == condition => {
                    self.bits(*then)[bit.position()].inverted_if(bit.is_inverted())
                }
                Expression::Select(own, _, otherwise) if *own == condition.not() => {
                    self.bits(*otherwise)[bit.position()].inverted_if(bit.is_inverted())
                }
                _ => return bit,
            }
        };
        self.word(self.bits(word).iter().copied().map(resolve).collect())
    }

    fn node(&mut self, expression: Expression, traits: Traits) -> usize {
        let entry = self.nodes.entry(expression);
        let index = entry.index();
        entry.or_insert(traits);
        index
    }

    fn fresh(&mut self, expression: Expression, traits: Traits, width: u8) -> Word {
        let node = self.node(expression, traits);
        self.word((0..width.into()).map(|at| Bit::of(node, at)).collect())
    }

    fn word(&mut self, bits: SmallVec<[Bit; 128]>) -> Word {
        if let Some(known) = self.words.get_index_of(&bits[..]) {
            return Word(known as u32);
        }
        let (mut traits, mut constant) = (Traits::default(), Some(0));
        for (at, bit) in bits.iter().enumerate() {
            let node = &self.nodes[bit.node()];
            if node.undefined >> bit.position() & 1 == 1 {
                traits.undefined |= 1 << at;
                traits.origin = traits.origin.or(node.origin);
            }
            // Aligning an address clears its low bits, and leaves the high ones.
            traits.is_stack_address |= node.is_stack_address && bit.position() == at && at >= 12;
            constant =
                constant.filter(|_| bit.node() == 0).map(|own| own | u128::from(bit.0) << at);
        }
        Word(self.words.insert_full(bits[..].into(), (traits, constant)).0 as u32)
    }
}
