//! Symbolic values, numbered so that equal expressions are one value.
//!
//! Each rewriting rule holds for all inputs. They are the few that it takes to see that a branch
//! tests the outcome of an atomic instruction, or the same condition as an earlier one.

use crate::machine::{Binary, Unary, mask};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueId(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Expression {
    Constant(u128),
    Unknown(Birth, Provenance, u8),
    /// Each with the width of its first operand.
    Unary(Unary, ValueId, u8),
    Binary(Binary, ValueId, ValueId, u8),
    Select(ValueId, ValueId, ValueId),
}

impl Expression {
    pub fn operands(self) -> impl Iterator<Item = ValueId> {
        let operands = match self {
            Self::Constant(_) | Self::Unknown(..) => [None; 3],
            Self::Unary(_, a, _) => [Some(a), None, None],
            Self::Binary(_, a, b, _) => [Some(a), Some(b), None],
            Self::Select(a, b, c) => [a, b, c].map(Some),
        };
        operands.into_iter().flatten()
    }
}

/// Where an unknown value comes into being. On any one path, only its latest instance is in use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Birth {
    /// The result of the micro-operation with this index.
    Operation {
        state: usize,
        index: usize,
    },
    /// The same, whichever path has led to the instruction `site`. Paths that then meet agree on it.
    Site {
        site: usize,
        index: usize,
    },
    /// What a register holds where paths meet or start, or after an unknown instruction.
    Before {
        state: usize,
        register: usize,
    },
    After {
        state: usize,
        register: usize,
    },
}

impl Birth {
    /// The state of what the caller leaves.
    pub const ENTRY: usize = usize::MAX;
}

/// What is known of where a value comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Provenance {
    Other,
    /// It is computed from something that was loaded from the stack.
    Reloaded,
    StackAddress,
}

#[derive(Clone, Copy)]
struct Traits {
    /// The bits that may be set.
    ones: u128,
    provenance: Provenance,
    /// The address from which it was loaded.
    source: Option<ValueId>,
}

pub struct Values {
    all: IndexMap<Expression, Traits, FxBuildHasher>,
    /// The addresses that the model has made up for symbols.
    symbols: Range<u64>,
}

impl Values {
    pub const FALSE: ValueId = ValueId(0);
    pub const TRUE: ValueId = ValueId(1);

    pub fn new(symbols: Range<u64>) -> Self {
        let mut values =
            Self { all: IndexMap::with_capacity_and_hasher(256, FxBuildHasher), symbols };
        assert_eq!([0, 1].map(|bit| values.constant(bit)), [Self::FALSE, Self::TRUE]);
        values
    }

    pub fn expression(&self, value: ValueId) -> Expression {
        *self.all.get_index(value.0 as usize).expect("this table numbered it").0
    }

    pub fn as_constant(&self, value: ValueId) -> Option<u128> {
        if let Expression::Constant(pattern) = self.expression(value) {
            Some(pattern)
        } else {
            None
        }
    }

    pub fn provenance(&self, value: ValueId) -> Provenance {
        self.all[value.0 as usize].provenance
    }

    pub fn source(&self, loaded: ValueId) -> Option<ValueId> {
        self.all[loaded.0 as usize].source
    }

    /// The last call counts, since it is made with what holds on every path.
    pub fn set_source(&mut self, loaded: ValueId, address: ValueId) {
        self.all[loaded.0 as usize].source = Some(address);
    }

    /// The constants that `value` is computed from or loaded through, the nearest first.
    pub fn constants_behind(&self, value: ValueId) -> impl Iterator<Item = u128> {
        let mut pending = std::collections::VecDeque::from([value]);
        let parts = std::iter::from_fn(move || {
            let part = pending.pop_front()?;
            pending.extend(self.expression(part).operands().chain(self.source(part)));
            Some(part)
        });
        parts.take(32).filter_map(|part| self.as_constant(part))
    }

    pub fn constant(&mut self, pattern: u128) -> ValueId {
        self.intern(Expression::Constant(pattern), pattern, Provenance::Other)
    }

    pub fn unknown(&mut self, birth: Birth, provenance: Provenance, bits: u8) -> ValueId {
        self.intern(Expression::Unknown(birth, provenance, bits), mask(bits), provenance)
    }

    pub fn unary(&mut self, operator: Unary, a: ValueId, bits: u8) -> ValueId {
        let ones = self.ones(a);
        let ones = match (operator, self.expression(a)) {
            (Unary::Extract { from: 0, bits: kept }, _) => {
                let low = self.constant(mask(kept));
                return self.binary(Binary::And, a, low, bits);
            }
            (_, Expression::Constant(pattern)) => {
                return self.constant(operator.apply(pattern, bits));
            }
            (Unary::SignExtend { .. }, _) if ones >> (bits - 1) == 0 => return a,
            (Unary::Extract { .. } | Unary::SignExtend { .. }, _) => operator.apply(ones, bits),
            _ => mask(bits),
        };
        self.intern(Expression::Unary(operator, a, bits), ones, self.provenance(a))
    }

    pub fn binary(&mut self, operator: Binary, a: ValueId, b: ValueId, bits: u8) -> ValueId {
        use Binary::*;
        // A constant goes second, and otherwise the older value first.
        let commutes = matches!(operator, Add | And | Or | Xor | Equal);
        let rank = |value| (self.as_constant(value).is_some(), value);
        let (a, b) = if commutes && rank(b) < rank(a) { (b, a) } else { (a, b) };
        let simpler = match (self.as_constant(a), self.as_constant(b)) {
            (Some(first), Some(second))
                if self.depends_on_linking(operator, first, second, bits) =>
            {
                let ones = match operator {
                    And => first.min(second),
                    _ => mask(if operator.is_comparison() { 1 } else { bits }),
                };
                let is_swapped = commutes && !self.is_symbol(first);
                let (a, b) = if is_swapped { (b, a) } else { (a, b) };
                return self.intern(
                    Expression::Binary(operator, a, b, bits),
                    ones,
                    Provenance::Other,
                );
            }
            (Some(a), Some(b)) => Some(self.constant(operator.apply(a, b, bits))),
            (_, Some(constant)) => self.with_constant(operator, a, constant, bits),
            _ => match operator {
                Second => Some(b),
                And | Or if a == b => Some(a),
                Equal if a == b => Some(Self::TRUE),
                Sub | Xor | SignedLess | UnsignedLess if a == b => Some(Self::FALSE),
                _ => None,
            },
        };
        simpler.unwrap_or_else(|| {
            let ones = match (operator, self.as_constant(b)) {
                (And, _) => self.ones(a) & self.ones(b),
                (Or | Xor, _) => self.ones(a) | self.ones(b),
                (ShiftLeft | ShiftRight | RotateLeft, Some(amount)) => {
                    operator.apply(self.ones(a), amount, bits)
                }
                _ => mask(if operator.is_comparison() { 1 } else { bits }),
            };
            let provenance = match (operator, self.provenance(a), self.provenance(b)) {
                // The distance between two addresses is no address.
                (Sub, _, Provenance::StackAddress) => Provenance::Other,
                (_, first, second) => first.max(second),
            };
            // The width of a bitwise operation or of an equality does not change its result.
            let bits = if matches!(operator, And | Or | Xor | Equal) { 128 } else { bits };
            self.intern(Expression::Binary(operator, a, b, bits), ones, provenance)
        })
    }

    pub fn select(&mut self, condition: ValueId, then: ValueId, otherwise: ValueId) -> ValueId {
        match (condition, then, otherwise) {
            (Self::TRUE, ..) => then,
            (Self::FALSE, ..) => otherwise,
            _ if then == otherwise => then,
            (_, Self::TRUE, Self::FALSE) => condition,
            (_, Self::FALSE, Self::TRUE) => self.not(condition),
            (_, Self::FALSE, _) if otherwise == condition => Self::FALSE,
            _ => {
                let provenance = self.provenance(then).min(self.provenance(otherwise));
                self.intern(
                    Expression::Select(condition, then, otherwise),
                    self.ones(then) | self.ones(otherwise),
                    provenance,
                )
            }
        }
    }

    /// An address as a base and a constant offset.
    pub fn split(&self, address: ValueId) -> (ValueId, u128) {
        match self.expression(address) {
            Expression::Binary(Binary::Add, base, offset, _) => {
                self.as_constant(offset).map_or((address, 0), |offset| (base, offset))
            }
            _ => (address, 0),
        }
    }

    /// Of a value of one bit.
    pub fn not(&mut self, condition: ValueId) -> ValueId {
        self.binary(Binary::Xor, condition, Self::TRUE, 1)
    }

    pub fn is_sum_of_unknowns(&self, value: ValueId) -> bool {
        matches!(self.expression(value), Expression::Binary(Binary::Add, _, b, _) if self.as_constant(b).is_none())
    }

    fn is_symbol(&self, pattern: u128) -> bool {
        u64::try_from(pattern).is_ok_and(|address| self.symbols.contains(&address))
    }

    /// Whether the result tells how a symbol is aligned, or where it lies from another. The made-up
    /// addresses must not decide that, or a branch on it would seem to go only one way.
    fn depends_on_linking(&self, operator: Binary, a: u128, b: u128, bits: u8) -> bool {
        use Binary::*;
        let is_of_a_symbol =
            (self.is_symbol(a) || self.is_symbol(b)) && !self.is_symbol(operator.apply(a, b, bits));
        is_of_a_symbol
            && match operator {
                Add => self.is_symbol(a) && self.is_symbol(b),
                And => a.min(b) != 0 && a.min(b) < self.symbols.start.into(),
                Sub | Xor => a != b,
                _ => operator.is_comparison() && a != b,
            }
    }

    fn with_constant(
        &mut self,
        operator: Binary,
        a: ValueId,
        constant: u128,
        bits: u8,
    ) -> Option<ValueId> {
        use Binary::*;
        let ones = self.ones(a);
        Some(match (operator, self.expression(a)) {
            (Second, _) => self.constant(constant),
            (Add | Sub | Or | Xor, _) if constant == 0 => a,
            (Or, _) if constant == mask(bits) && ones & !constant == 0 => self.constant(constant),
            (And, _) if ones & !constant == 0 => a,
            (And, _) if ones & constant == 0 => Self::FALSE,
            (UnsignedLess, _) if constant == 0 => Self::FALSE,
            (UnsignedLess, _) if constant == 1 => self.binary(Equal, a, Self::FALSE, bits),
            (Equal, _) if constant & !ones != 0 => Self::FALSE,
            (Equal, _) if ones == 1 => {
                if constant == 1 {
                    a
                } else {
                    self.not(a)
                }
            }
            (Sub, _) => self.with(Add, a, constant.wrapping_neg() & mask(bits), bits),
            (And, Expression::Binary(Or, x, y, _)) if self.ones(x) & constant == 0 => {
                self.with(And, y, constant, bits)
            }
            (And, Expression::Binary(Or, x, y, _)) if self.ones(y) & constant == 0 => {
                self.with(And, x, constant, bits)
            }
            (Equal, Expression::Binary(Or, _, y, _))
                if self.as_constant(y).is_some_and(|set| set & !constant != 0) =>
            {
                Self::FALSE
            }
            // The low bits of a difference are the difference of the low bits.
            (And, Expression::Binary(Sub, x, y, _))
                if constant == mask(constant.count_ones() as u8) =>
            {
                let [x, y] = [x, y].map(|operand| self.with(And, operand, constant, bits));
                self.binary(Sub, x, y, constant.count_ones() as u8)
            }
            (Equal, Expression::Binary(Sub | Xor, x, y, _)) if constant == 0 => {
                self.binary(Equal, x, y, bits)
            }
            (Equal, Expression::Binary(Add, x, y, width)) if self.ones(x) <= mask(width) => {
                let other = Sub.apply(constant, self.as_constant(y)?, width);
                self.with(Equal, x, other, width)
            }
            (Equal, Expression::Select(condition, then, otherwise))
                if self.as_constant(then).or(self.as_constant(otherwise)).is_some()
                    && !self.is_select(then)
                    && !self.is_select(otherwise) =>
            {
                let [then, otherwise] =
                    [then, otherwise].map(|arm| self.with(Equal, arm, constant, bits));
                self.select(condition, then, otherwise)
            }
            (Add, Expression::Binary(Add, x, y, width))
                if width == bits && constant == 1 && self.as_constant(y).is_none() =>
            {
                self.difference(x, y, bits).or_else(|| self.difference(y, x, bits))?
            }
            (Add | And | Xor, Expression::Binary(inner, x, y, width))
                if inner == operator && (inner != Add || width == bits) =>
            {
                let combined = operator.apply(
                    self.as_constant(y)?,
                    constant,
                    if inner == Add { bits } else { 128 },
                );
                self.with(operator, x, combined, bits)
            }
            _ => return None,
        })
    }

    /// `a - b`, which a processor's manual writes as `a + !b + 1`.
    fn difference(&mut self, a: ValueId, inverted: ValueId, bits: u8) -> Option<ValueId> {
        let Expression::Binary(Binary::Xor, b, all, _) = self.expression(inverted) else {
            return None;
        };
        (self.as_constant(all)? == mask(bits)).then(|| self.binary(Binary::Sub, a, b, bits))
    }

    fn with(&mut self, operator: Binary, a: ValueId, constant: u128, bits: u8) -> ValueId {
        let constant = self.constant(constant);
        self.binary(operator, a, constant, bits)
    }

    fn is_select(&self, value: ValueId) -> bool {
        matches!(self.expression(value), Expression::Select(..))
    }

    fn ones(&self, value: ValueId) -> u128 {
        self.all[value.0 as usize].ones
    }

    fn intern(&mut self, expression: Expression, ones: u128, provenance: Provenance) -> ValueId {
        let entry = self.all.entry(expression);
        let index = entry.index();
        entry.or_insert(Traits { ones, provenance, source: None });
        ValueId(index as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate(values: &Values, value: ValueId, inputs: &[u128; 3]) -> u128 {
        let of = |value| evaluate(values, value, inputs);
        match values.expression(value) {
            Expression::Constant(pattern) => pattern,
            Expression::Unknown(Birth::Operation { index, .. }, ..) => inputs[index],
            Expression::Unknown(..) => unreachable!(),
            Expression::Unary(operator, a, bits) => operator.apply(of(a), bits),
            Expression::Binary(operator, a, b, bits) => operator.apply(of(a), of(b), bits),
            Expression::Select(condition, then, otherwise) => {
                of(if of(condition) != 0 { then } else { otherwise })
            }
        }
    }

    #[test]
    fn rewriting_never_changes_a_value() {
        use Binary::*;
        const OPERATORS: [Binary; 11] =
            [Add, Add, Sub, And, Or, Xor, Xor, Equal, UnsignedLess, ShiftLeft, ShiftRight];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..1500 {
            let mut values = Values::new(0..0);
            let inputs = [(); 3].map(|()| u128::from(random.u8(..) >> random.u8(..8)));
            let born = |index| Birth::Operation { state: 0, index };
            let mut pool: Vec<_> = (0..3)
                .map(|at| (values.unknown(born(at), Provenance::Other, 8), inputs[at]))
                .collect();
            pool.extend([0, 1, 0xff, 0xf0].map(|pattern| (values.constant(pattern), pattern)));
            for _ in 0..30 {
                let (latest, bits) = (pool[pool.len() - 1], [8, 8, 16][random.usize(..3)]);
                let [(a, x), (b, y), (c, z)] =
                    [latest, *random.choice(&pool).unwrap(), *random.choice(&pool).unwrap()];
                let (value, due) = match random.usize(..14) {
                    _ if x.max(y) > mask(bits) => {
                        (values.unary(Unary::Extract { from: 0, bits: 8 }, a, 16), x & 0xff)
                    }
                    11 => (
                        values.unary(Unary::SignExtend { bits: 16 }, a, bits),
                        Unary::SignExtend { bits: 16 }.apply(x, bits),
                    ),
                    12 => {
                        let condition = values.binary(Equal, a, b, bits);
                        (values.select(condition, c, a), if x == y { z } else { x })
                    }
                    13 => (b, y),
                    at => {
                        (values.binary(OPERATORS[at], a, b, bits), OPERATORS[at].apply(x, y, bits))
                    }
                };
                assert_eq!(
                    evaluate(&values, value, &inputs),
                    due,
                    "{:?}",
                    values.expression(value)
                );
                assert_eq!(due & !values.ones(value), 0);
                pool.push((value, due));
            }
        }
    }
}
