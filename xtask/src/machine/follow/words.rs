//! Values whose every bit is followed: it is a constant, or a bit of a numbered expression.
//!
//! Equal words are equal on every path, which is how a register is seen to be restored. A word also
//! knows which of its bits depend on something undefined.

use crate::machine::{Binary, Register, Unary, mask, sign_extend};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

/// A longer sum is not kept apart.
const MOST_TERMS: usize = 6;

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

#[derive(Debug, Clone, Copy, Default)]
struct Traits {
    undefined: u128,
    /// The register at the entry that the undefined bits come from; the first, if there are several.
    origin: Option<Register>,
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
    pub fn origin(&self, word: Word, bits: u128) -> Option<Register> {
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

    /// The word as a sum of others and a constant.
    pub fn terms(&mut self, word: Word) -> (Terms, u128) {
        if let Some(constant) = self.as_constant(word) {
            return (Terms::new(), constant);
        }
        let (width, first) = (self.width(word), self.bits(word)[0]);
        let is_whole = || {
            let mut bits = self.bits(word).iter().enumerate();
            bits.all(|(at, &bit)| bit == Bit::of(first.node(), at))
        };
        match self.expression(first) {
            Expression::Sum(terms, constant, own) if *own == width && is_whole() => {
                (terms.clone(), *constant)
            }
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
        let traits = Traits { undefined, origin: Some(register), is_stack_address: is_sp };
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

/// Arithmetic. Each rewriting holds for all inputs.
impl Words {
    pub fn unary(&mut self, operator: Unary, a: Word) -> Word {
        let width = self.width(a);
        let own = self.bits(a);
        match operator {
            Unary::Extract { from, bits } => self.field(a, from, bits),
            Unary::SignExtend { bits } => {
                self.word((0..bits).map(|at| own[usize::from(at.min(width - 1))]).collect())
            }
            // These only move bits, so the image of each bit says where it goes.
            Unary::ReverseBits | Unary::ReverseBytes => {
                let place = |at: u8| operator.apply(1 << at, width).trailing_zeros() as usize;
                self.word((0..width).map(|at| own[place(at)]).collect())
            }
            _ => match self.as_constant(a) {
                Some(pattern) => self.constant(operator.apply(pattern, width), width),
                None => self.fresh(Expression::Unary(operator, a), self.all_if_any(&[a]), width),
            },
        }
    }

    pub fn binary(&mut self, operator: Binary, a: Word, b: Word) -> Word {
        use Binary::*;
        let width = self.width(a);
        let result_width = if operator.is_comparison() { 1 } else { width };
        let undefined = self.undefined(a) | self.undefined(b);
        let traits = match (operator, self.as_constant(a), self.as_constant(b)) {
            (_, Some(a), Some(b)) => {
                return self.constant(operator.apply(a, b, width), result_width);
            }
            (Second, ..) => return b,
            (Add, ..) => return self.sum(a, b, 1),
            (Sub, ..) => return self.sum(a, b, mask(width)),
            (And | Or | Xor, ..) => return self.bitwise(operator, a, b),
            (Nand, ..) => {
                let both = self.bitwise(And, a, b);
                return self.not(both);
            }
            (_, _, Some(amount)) if operator.is_shift() => return self.shift(operator, a, amount),
            (Equal | SignedLess | UnsignedLess, ..) if a == b => {
                return self.constant((operator == Equal).into(), 1);
            }
            (UnsignedLess, _, Some(0)) => return self.constant(0, 1),
            (SignedLess, _, Some(0)) => return self.field(a, width - 1, 1),
            (Equal, ..) if width == 1 => {
                let differ = self.bitwise(Xor, a, b);
                return self.not(differ);
            }
            (Equal, ..) if self.bits(a).iter().zip(self.bits(b)).any(|(a, b)| *a == b.not()) => {
                return self.constant(0, 1);
            }
            (Equal, ..) => self.derived((undefined & self.difference(a, b) != 0).into(), &[a, b]),
            (Mul, ..) => self.derived(and_above(undefined), &[a, b]),
            (ShiftLeft, ..) if self.undefined(b) == 0 => self.derived(and_above(undefined), &[a]),
            _ => self.all_if_any(&[a, b]),
        };
        self.fresh(Expression::Binary(operator, a, b), traits, result_width)
    }

    pub fn select(&mut self, condition: Word, then: Word, otherwise: Word) -> Word {
        if let Some(holds) = self.as_constant(condition) {
            return if holds == 1 { then } else { otherwise };
        }
        let fails = self.not(condition);
        let (then, otherwise) = (self.assuming(then, condition), self.assuming(otherwise, fails));
        let undefined = self.all_if_any(&[condition]).undefined
            | self.undefined(then)
            | self.undefined(otherwise);
        let traits = Traits {
            is_stack_address: self.is_stack_address(then) && self.is_stack_address(otherwise),
            ..self.derived(undefined, &[condition, then, otherwise])
        };
        let expression = Expression::Select(self.bits(condition)[0], then, otherwise);
        let fresh = self.fresh(expression, traits, self.width(then));
        self.merge(then, fresh, self.difference(then, otherwise))
    }

    fn shift(&mut self, operator: Binary, a: Word, amount: u128) -> Word {
        let (own, width) = (self.bits(a), usize::from(self.width(a)));
        let (turn, amount) = ((amount % width as u128) as usize, amount.min(128) as usize);
        let bit = |at: usize| match operator {
            Binary::ShiftLeft => at.checked_sub(amount).map_or(Bit::ZERO, |from| own[from]),
            Binary::ShiftRight => own.get(at + amount).copied().unwrap_or(Bit::ZERO),
            Binary::ShiftRightSigned => own[(at + amount).min(width - 1)],
            _ => own[(at + width - turn) % width],
        };
        self.word((0..width).map(bit).collect())
    }

    fn bitwise(&mut self, operator: Binary, a: Word, b: Word) -> Word {
        let (a, b) = (a.min(b), a.max(b));
        let traits = self.derived(self.undefined(a) | self.undefined(b), &[a, b]);
        let node = self.node(Expression::Binary(operator, a, b), traits);
        // `(x ^ y) ^ y` is `x`, which swaps two registers without a third.
        let cancelled = |outer: Bit, other: Bit| match self.expression(outer) {
            Expression::Binary(Binary::Xor, x, y) => {
                let [x, y] = [x, y].map(|&own| self.bits(own)[outer.position()]);
                let rest = [(x, y), (y, x)].into_iter().find(|&(own, _)| own == other)?.1;
                Some(rest.inverted_if(outer.is_inverted()))
            }
            _ => None,
        };
        let neutral = if operator == Binary::And { Bit::ONE } else { Bit::ZERO };
        let simpler = |x: Bit, y: Bit| match operator {
            Binary::Xor if y.node() == 0 => Some(x.inverted_if(y == Bit::ONE)),
            Binary::Xor if x == y || x == y.not() => Some(Bit((x != y).into())),
            Binary::Xor => cancelled(x, y),
            _ if y == neutral || x == y => Some(x),
            _ if y == neutral.not() || x == y.not() => Some(neutral.not()),
            _ => None,
        };
        let pairs = self.bits(a).iter().zip(self.bits(b)).enumerate();
        let bit = |(at, (&x, &y))| simpler(x, y).or(simpler(y, x)).unwrap_or(Bit::of(node, at));
        self.word(pairs.map(bit).collect())
    }

    /// `a + factor * b`.
    fn sum(&mut self, a: Word, b: Word, factor: u128) -> Word {
        let width = self.width(a);
        let ((mut terms, first), (others, second)) = (self.terms(a), self.terms(b));
        let mut constant = first.wrapping_add(second.wrapping_mul(factor)) & mask(width);
        for (term, by) in others {
            let by = by.wrapping_mul(factor) & mask(width);
            match terms.iter_mut().find(|(own, _)| *own == term) {
                Some((_, own)) => *own = own.wrapping_add(by) & mask(width),
                None => terms.push((term, by)),
            }
        }
        terms.retain(|(_, by)| *by != 0);
        if terms.len() > MOST_TERMS {
            (terms, constant) = (smallvec![(a, 1), (b, factor)], 0);
        }
        terms.sort_unstable();
        match (&terms[..], constant) {
            ([], _) => self.constant(constant, width),
            (&[(term, 1)], 0) => term,
            _ => {
                let inputs: SmallVec<[_; 4]> = terms.iter().map(|&(term, _)| term).collect();
                let undefined = inputs.iter().fold(0, |bits, &term| bits | self.undefined(term));
                let of_stack = terms.iter().filter(|&&(term, _)| self.is_stack_address(term));
                let traits = Traits {
                    is_stack_address: of_stack.map(|&(_, by)| sign_extend(by, width)).sum::<i128>()
                        == 1,
                    ..self.derived(and_above(undefined), &inputs)
                };
                self.fresh(Expression::Sum(terms, constant, width), traits, width)
            }
        }
    }
}

/// A carry takes each of these bits to all above it.
fn and_above(bits: u128) -> u128 {
    bits | bits.wrapping_neg()
}

#[cfg(test)]
#[path = "words_tests.rs"]
mod tests;
