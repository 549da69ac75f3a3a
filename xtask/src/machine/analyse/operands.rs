//! What the analysis has learnt of the address of an access, and of the value that it writes.

use super::value::{Birth, Expression, Provenance, ValueId, Values};
use super::{Access, Flow};
use crate::machine::{Binary, mask, sign_extend};

use std::rc::Rc;

/// An expression with more operations than this is not looked into.
const LARGEST_EXPRESSION: usize = 200;
/// The loads that are followed back, where one pointer is read through another.
const DEEPEST_LOAD: u8 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Operands {
    /// The lowest. `None` for an instruction that reads in one place and writes in another.
    pub(super) address: Option<ValueId>,
    /// What it reads, or what a compare-and-swap expects.
    pub(super) old: Option<ValueId>,
    /// `None` also for an instruction that writes several values.
    pub(super) new: Option<ValueId>,
    /// The latest conditions that its path has decided.
    pub(super) guards: [Option<(ValueId, bool)>; 2],
}

/// The sum of `roots`, `offset` and, if it `is_indexed`, a multiple of something.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Address {
    pub roots: Vec<Root>,
    pub offset: i64,
    pub is_indexed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Root {
    /// What the register with this index held when the function was entered.
    Entry(usize),
    Loaded(Rc<Address>),
    Other,
}

/// What an address adds a constant to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin(ValueId);

/// A value that is not computed from others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Input {
    value: ValueId,
    /// The index of the register that held it when the function was entered.
    pub entry: Option<usize>,
    /// Whether it comes from the stack, where it may be a copy of another input.
    pub is_reloaded: bool,
}

/// A value as a function of inputs.
#[derive(Clone)]
pub struct Formula<'f> {
    values: &'f Values,
    /// Each after its operands. The last is the value itself.
    parts: Vec<ValueId>,
}

impl Flow<'_> {
    pub fn address(&self, access: &Access) -> Option<Address> {
        Some(self.sum(access.operands.address?, DEEPEST_LOAD))
    }

    /// Two accesses with one origin lie as far apart as their offsets.
    pub fn origin_and_offset(&self, access: &Access) -> Option<(Origin, i64)> {
        let address = access.operands.address?;
        let (base, offset) = match self.values.as_constant(address) {
            Some(constant) => (Values::FALSE, constant),
            None => self.values.split(address),
        };
        Some((
            Origin(base),
            sign_extend(offset & mask(self.pointer_bits), self.pointer_bits) as i64,
        ))
    }

    pub fn address_value(&self, access: &Access) -> Option<Formula<'_>> {
        Formula::new(&self.values, access.operands.address?)
    }

    /// What the access reads, or what it expects to find.
    pub fn old_value(&self, access: &Access) -> Option<Formula<'_>> {
        Formula::new(&self.values, access.operands.old?)
    }

    pub fn new_value(&self, access: &Access) -> Option<Formula<'_>> {
        Formula::new(&self.values, access.operands.new?)
    }

    /// Conditions that hold, or do not, whenever the access is made.
    pub fn guards(&self, access: &Access) -> impl Iterator<Item = (Formula<'_>, bool)> {
        let guards = access.operands.guards.into_iter().flatten();
        guards
            .filter_map(|(condition, holds)| Some((Formula::new(&self.values, condition)?, holds)))
    }

    fn sum(&self, value: ValueId, depth: u8) -> Address {
        let (mut address, mut terms) = (Address::default(), vec![value]);
        while let Some(term) = terms.pop() {
            let constant = |value| self.values.as_constant(value);
            match self.values.expression(term) {
                Expression::Constant(pattern) => {
                    let offset = sign_extend(pattern & mask(self.pointer_bits), self.pointer_bits);
                    address.offset = address.offset.wrapping_add(offset as i64);
                }
                Expression::Binary(Binary::Add, a, b, _)
                    if terms.len() + address.roots.len() < 8 =>
                {
                    terms.extend([a, b]);
                }
                Expression::Binary(Binary::And, a, b, _)
                    if constant(b).is_some_and(|kept| self.keeps_the_word(kept)) =>
                {
                    terms.push(a);
                }
                Expression::Binary(Binary::ShiftLeft, ..) => address.is_indexed = true,
                Expression::Unknown(Birth::Before { state: Birth::ENTRY, register }, ..) => {
                    address.roots.push(Root::Entry(register));
                }
                _ => address.roots.push(match self.values.source(term).zip(depth.checked_sub(1)) {
                    Some((from, depth)) => Root::Loaded(Rc::new(self.sum(from, depth))),
                    None => Root::Other,
                }),
            }
        }
        address
    }

    /// Whether an `and` only finds the word around a narrow atomic, or cuts a register to a pointer.
    fn keeps_the_word(&self, kept: u128) -> bool {
        (kept | 3) & mask(self.pointer_bits) == mask(self.pointer_bits)
    }
}

impl<'f> Formula<'f> {
    fn new(values: &'f Values, value: ValueId) -> Option<Self> {
        let (mut parts, mut pending) = (Vec::new(), vec![value]);
        while let Some(part) = pending.pop() {
            if parts.len() == LARGEST_EXPRESSION {
                return None;
            } else if !parts.contains(&part) {
                parts.push(part);
                pending.extend(values.expression(part).operands());
            }
        }
        // A value is numbered after its operands.
        parts.sort_unstable();
        Some(Self { values, parts })
    }

    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.parts.iter().filter_map(|&part| self.input(part))
    }

    pub fn evaluate(&self, of: impl Fn(Input) -> u128) -> u128 {
        let mut known = Vec::<u128>::with_capacity(self.parts.len());
        for &part in &self.parts {
            let operand =
                |value, bits| known[self.parts.partition_point(|own| *own < value)] & mask(bits);
            known.push(match self.values.expression(part) {
                Expression::Constant(pattern) => pattern,
                Expression::Unknown(.., bits) => self.input(part).map_or(0, &of) & mask(bits),
                Expression::Unary(operator, a, bits) => operator.apply(operand(a, bits), bits),
                Expression::Binary(operator, a, b, bits) => {
                    operator.apply(operand(a, bits), operand(b, bits), bits)
                }
                Expression::Select(condition, then, otherwise) => {
                    operand(if operand(condition, 128) != 0 { then } else { otherwise }, 128)
                }
            });
        }
        known.pop().unwrap_or_default()
    }

    fn input(&self, value: ValueId) -> Option<Input> {
        let Expression::Unknown(birth, provenance, _) = self.values.expression(value) else {
            return None;
        };
        let entry = if let Birth::Before { state: Birth::ENTRY, register } = birth {
            Some(register)
        } else {
            None
        };
        Some(Input { value, entry, is_reloaded: provenance == Provenance::Reloaded })
    }
}
