//! The little that must be known about values to tell which way a branch goes, and what a loop stores.

use crate::arch::machine::{Operator, Relation};

/// A set of `Operator`s.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Operators(u32);

impl Operators {
    pub const fn of(operators: &[Operator]) -> Self {
        match operators {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn is_within(self, other: Self) -> bool {
        self.without(other).0 == 0
    }

    pub const fn has(self, operator: Operator) -> bool {
        Self::of(&[operator]).is_within(self)
    }
}

bitflags::bitflags! {
    /// What is true of a value on every path.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Traits: u8 {
        const STACK_ADDRESS = 1;
        const NEGATED = 2;
        const INVERTED = 4;
        /// Some bits were cleared, as when an address is aligned.
        const MASKED = 8;
        /// The result of a compare-and-swap.
        const EXCHANGED = 16;
        /// The outcome of a store-conditional, or a comparison with it.
        const OUTCOME = 32;
    }
}

/// The flags hold the difference between the two sides of the latest comparison.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Known {
    #[default]
    Nothing,
    Constant(i64),
    NonZero,
    /// Of the flags, on a path that has tested them.
    Outcome(Relation, bool),
}

impl Known {
    fn is_zero(self) -> Option<bool> {
        match self {
            Self::Constant(value) => Some(value == 0),
            Self::NonZero => Some(false),
            _ => None,
        }
    }

    pub(super) fn satisfies(self, relation: Relation) -> Option<bool> {
        match (self, relation) {
            (_, Relation::Other) => None,
            (_, Relation::Equal) => self.is_zero(),
            (Self::Constant(difference), Relation::Less) => Some(difference < 0),
            (Self::Outcome(tested, outcome), _) if tested == relation => Some(outcome),
            _ => None,
        }
    }
}

/// A comparison in which just one side comes from the value read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Comparison {
    pub read_is_left: bool,
    pub unsigned: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Value {
    pub known: Known,
    /// Whether it may be computed from a value read from memory other than the stack.
    pub from_read: bool,
    /// What was done to that value on the way.
    pub operators: Operators,
    pub traits: Traits,
    pub(super) comparison: Option<Comparison>,
    /// Copies of one value share a family; 0 is none.
    pub(super) family: u32,
    pub(super) differs_from: u32,
}

impl Value {
    pub(super) fn known(known: Known) -> Self {
        Self { known, ..Self::default() }
    }

    pub(super) fn read() -> Self {
        Self { from_read: true, ..Self::default() }
    }

    pub(super) fn constant(&self) -> Option<i64> {
        if let Known::Constant(value) = self.known { Some(value) } else { None }
    }

    /// What holds whichever of the two it is. The caller joins the families.
    pub(super) fn join(&self, other: &Self) -> Self {
        let nonzero = |value: &Self| value.known.is_zero() == Some(false);
        Self {
            known: match self.known == other.known {
                true => self.known,
                false if nonzero(self) && nonzero(other) => Known::NonZero,
                false => Known::Nothing,
            },
            from_read: self.from_read || other.from_read,
            operators: self.operators.union(other.operators),
            traits: self.traits & other.traits,
            comparison: self.comparison.filter(|_| self.comparison == other.comparison),
            family: 0,
            differs_from: 0,
        }
    }

    /// The flags after comparing `self` with `right`.
    pub(super) fn compared_with(&self, right: &Self, unsigned: bool) -> Self {
        let exchanged = (self.traits | right.traits).contains(Traits::EXCHANGED);
        let related = |a: u32, b: u32| exchanged && a != 0 && a == b;
        let known = match (self.known, right.known) {
            (Known::Constant(a), Known::Constant(b)) if a == b => Known::Constant(0),
            (Known::Constant(_), Known::Constant(_))
            | (Known::NonZero, Known::Constant(0))
            | (Known::Constant(0), Known::NonZero) => Known::NonZero,
            _ if related(self.family, right.family) => Known::Constant(0),
            _ if related(self.differs_from, right.family) => Known::NonZero,
            _ if related(self.family, right.differs_from) => Known::NonZero,
            _ => Known::Nothing,
        };
        let comparison = Comparison { read_is_left: self.from_read, unsigned };
        Self {
            known,
            from_read: self.from_read || right.from_read,
            traits: (self.traits | right.traits) & Traits::OUTCOME,
            comparison: (self.from_read != right.from_read).then_some(comparison),
            ..Self::default()
        }
    }

    /// The result of `operator`, which is first reduced to what it does with these inputs.
    pub(super) fn compute(operator: Operator, inputs: &[Self]) -> Self {
        use Operator::*;
        let is = |value: &Self, constant| value.constant() == Some(constant);
        let is_low_mask =
            |value: &Self| matches!(value.constant(), Some(0xff | 0xffff | 0xffff_ffff));
        let has = |value: &Self, wanted| value.traits.contains(wanted);
        match (operator, inputs) {
            (Move, [value]) => *value,
            (Extend, [value, ..]) => value.extended(),
            (Add | Or | Xor, [zero, value]) if is(zero, 0) => *value,
            (Add | Or | Xor | Sub, [value, zero]) if is(zero, 0) => *value,
            (And, [value, mask] | [mask, value]) if is_low_mask(mask) => value.extended(),
            (Sub, [zero, value]) if is(zero, 0) => Self::applied(Negate, &[*value]),
            (Nor, [value, zero] | [zero, value]) if is(zero, 0) => Self::applied(Not, &[*value]),
            (Xor, [value, bits] | [bits, value])
                if bits.constant().is_some() && value.constant().is_none() =>
            {
                Self::applied(Not, &[*value])
            }
            // -x - 1 is !x.
            (Add, [value, one]) if has(value, Traits::NEGATED) && is(one, -1) => {
                let operators = value.operators.without(Operators::of(&[Negate]));
                Self::applied(Not, &[Self { operators, ..*value }])
            }
            (AndNot, [_, inverted]) if inverted.from_read => Self::applied(Nand, inputs),
            (Add, [a, b]) if has(a, Traits::NEGATED) != has(b, Traits::NEGATED) => {
                Self::applied(Sub, inputs)
            }
            (AndNot, [_, b]) if has(b, Traits::INVERTED) => Self::applied(And, inputs),
            _ => Self::applied(operator, inputs),
        }
    }

    fn extended(&self) -> Self {
        let survives = matches!(self.known, Known::Constant(0..=127));
        Self { known: if survives { self.known } else { Known::Nothing }, ..*self }
    }

    fn applied(operator: Operator, inputs: &[Self]) -> Self {
        use Operator::*;
        let mut result = Self::default();
        for input in inputs.iter().filter(|input| input.from_read) {
            result.from_read = true;
            result.operators =
                result.operators.union(input.operators).union(Operators::of(match operator {
                    Nand => &[And, Not],
                    Nor | OrNot => &[Or, Not],
                    Move => &[],
                    _ => std::slice::from_ref(&operator),
                }));
        }
        let first = inputs.first().map_or(Traits::empty(), |input| input.traits);
        let any = inputs.iter().fold(Traits::empty(), |all, input| all | input.traits);
        result.traits = match operator {
            Negate => !first & Traits::NEGATED,
            Not => !first & Traits::INVERTED,
            Add | Or => any & Traits::STACK_ADDRESS,
            Sub => first & Traits::STACK_ADDRESS,
            And | AndNot | Shift => {
                first & (Traits::STACK_ADDRESS | Traits::NEGATED) | Traits::MASKED
            }
            _ => Traits::empty(),
        };
        if let [a, b] = inputs {
            result.known = match (operator, a.known, b.known) {
                (Xor, Known::Constant(a), Known::Constant(b)) => Known::Constant(a ^ b),
                (And, Known::Constant(a), Known::Constant(b)) => Known::Constant(a & b),
                (Add, Known::Constant(a @ 0..64), Known::Constant(b @ 0..64)) => {
                    Known::Constant(a + b)
                }
                (Or, Known::Constant(a), Known::Constant(b)) => Known::Constant(a | b),
                (Or, Known::NonZero, _) | (Or, _, Known::NonZero) => Known::NonZero,
                (Xor | Sub, ..) => a.compared_with(b, false).known,
                _ => Known::Nothing,
            };
        }
        result
    }
}
