//! Arithmetic on words. Each rewriting holds for all inputs.

use super::{Bit, Expression, Traits, Word, Words};
use crate::machine::{Binary, Unary, mask, sign_extend};
use smallvec::{SmallVec, smallvec};

/// A longer sum is not kept apart.
const MOST_TERMS: usize = 6;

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
        let then = self.where_equal(condition, then, otherwise);
        let otherwise = self.where_equal(fails, otherwise, then);
        let undefined = self.all_if_any(&[condition]).undefined
            | self.undefined_in_choice(condition, [then, otherwise]);
        let traits = Traits {
            is_stack_address: self.is_stack_address(then) && self.is_stack_address(otherwise),
            ..self.derived(undefined, &[condition, then, otherwise])
        };
        let expression = Expression::Select(self.bits(condition)[0], then, otherwise);
        let fresh = self.fresh(expression, traits, self.width(then));
        self.merge(then, fresh, self.difference(then, otherwise))
    }

    /// Where `condition` says that two words are equal, `word` takes from `other` the bits that this
    /// makes equal. So a compare-exchange gives what memory held, even if it expected junk.
    fn where_equal(&mut self, condition: Word, word: Word, other: Word) -> Word {
        let holds = self.bits(condition)[0];
        let &Expression::Binary(Binary::Equal, a, b) = self.expression(holds) else { return word };
        if holds.is_inverted() || self.undefined(condition) == 0 {
            return word;
        }
        let choose = |(&own, &theirs): (&Bit, &Bit)| {
            let mut pairs = self.bits(a).iter().zip(self.bits(b));
            let are_equal =
                pairs.any(|(&a, &b)| (a, b) == (own, theirs) || (b, a) == (own, theirs));
            if are_equal && self.is_undefined(own) { theirs } else { own }
        };
        self.word(self.bits(word).iter().zip(self.bits(other)).map(choose).collect())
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
