//! What holds at one point on every path that reaches it.

use super::slots::Slots;
use super::value::{Birth, Expression, Provenance, ValueId, Values};
use crate::machine::{Binary, Description, Register};
use itertools::Itertools;
use smallvec::SmallVec;

/// Only the latest conditions are remembered, which is all that flags and status registers need.
const MOST_FACTS: usize = 4;
/// Deeper operands are forgotten, so that a function that only pushes stays cheap.
const MOST_OPERANDS: usize = 32;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Knowledge {
    registers: Vec<ValueId>,
    /// The top of the stack that `MicroOp::Push` works on.
    operands: SmallVec<[ValueId; 2]>,
    /// Conditions that a path has decided, the latest last.
    facts: SmallVec<[(ValueId, bool); MOST_FACTS]>,
    /// The address of the latest load-linked, as a base and an offset, while it can be followed.
    /// Where paths have joined, each register that leads to it gives it another name.
    pub reserved: SmallVec<[(ValueId, u128); 1]>,
    pub slots: Slots,
}

impl Knowledge {
    /// Where a path starts.
    pub fn nothing(state: usize, description: &Description, values: &mut Values) -> Self {
        let unknown = |register: Register| {
            let is_stack = register == description.convention.stack_pointer;
            let provenance = if is_stack { Provenance::StackAddress } else { Provenance::Other };
            values.unknown(
                Birth::Before { state, register: register.index() },
                provenance,
                description.bits(register),
            )
        };
        Self {
            registers: description.registers().map(unknown).collect(),
            operands: SmallVec::new(),
            facts: SmallVec::new(),
            reserved: SmallVec::new(),
            slots: Slots::default(),
        }
    }

    pub fn get(&self, register: Register) -> ValueId {
        self.registers[register.index()]
    }

    pub fn set(&mut self, register: Register, value: ValueId) {
        self.registers[register.index()] = value;
    }

    pub fn push(&mut self, value: ValueId) {
        if self.operands.len() == MOST_OPERANDS {
            self.operands.remove(0);
        }
        self.operands.push(value);
    }

    pub fn pop(&mut self) -> Option<ValueId> {
        self.operands.pop()
    }

    pub fn forget_operands(&mut self) {
        self.operands.clear();
    }

    /// Before a call, which may be given an address in any register that it need not keep.
    pub fn call(&mut self, description: &Description, values: &Values) {
        let convention = &description.convention;
        let is_kept = |register| {
            register == convention.stack_pointer
                || convention.preserved.iter().any(|(own, _)| *own == register)
        };
        let mut given = description
            .registers()
            .filter(|&register| values.provenance(self.get(register)) == Provenance::StackAddress);
        if !given.all(is_kept) {
            self.slots.expose();
        }
    }

    /// After an instruction of which nothing is known. A frame pointer is taken to stay one.
    pub fn forget(&mut self, state: usize, description: &Description, values: &mut Values) {
        for register in description.registers() {
            let (birth, provenance) = (
                Birth::After { state, register: register.index() },
                values.provenance(self.get(register)),
            );
            self.set(register, values.unknown(birth, provenance, description.bits(register)));
        }
        self.forget_operands();
        self.reserved.clear();
        self.slots.expose();
    }

    pub fn latest_facts(&self) -> [Option<(ValueId, bool)>; 2] {
        let mut latest = self.facts.iter().rev().copied();
        [latest.next(), latest.next()]
    }

    /// The value, as a constant if it is a condition that this path has decided.
    pub fn decided(&self, value: ValueId) -> ValueId {
        match self.facts.iter().find(|(condition, _)| *condition == value) {
            Some((_, true)) => Values::TRUE,
            Some((_, false)) => Values::FALSE,
            None => value,
        }
    }

    /// Returns the truth of what the condition is, or is the negation of.
    pub fn assume(&mut self, condition: ValueId, holds: bool, values: &Values) -> bool {
        if let Expression::Binary(Binary::Xor, negated, Values::TRUE, _) =
            values.expression(condition)
        {
            return self.assume(negated, !holds, values);
        }
        if self.facts.len() == MOST_FACTS {
            self.facts.remove(0);
        }
        self.facts.push((condition, holds));
        holds
    }

    /// The constant that, added to `register`, gives the reserved address.
    fn distance_to_reserved(&self, register: Register, values: &Values) -> Option<u128> {
        let (own_base, own_offset) = values.split(self.get(register));
        let (_, offset) = self.reserved.iter().find(|(base, _)| *base == own_base)?;
        offset.checked_sub(own_offset)
    }

    /// Keeps what also holds in `other`, at the place `state` where the two meet.
    pub fn join(
        &mut self,
        other: &Self,
        state: usize,
        description: &Description,
        values: &mut Values,
    ) {
        // Where the addresses differ, a register that lies equally far below both still leads to them.
        let holders = (self.reserved != other.reserved).then(|| {
            let distances = description.registers().filter_map(|register| {
                let distance = self.distance_to_reserved(register, values)?;
                (other.distance_to_reserved(register, values)? == distance)
                    .then_some((register, distance))
            });
            distances.collect_vec()
        });
        // Places that are equal on both ways stay so, under the name of the first of them.
        let mut merged = SmallVec::<[_; 16]>::new();
        let mut merge = |own: &mut ValueId, theirs, register, bits, least| {
            let is_from_here = || matches!(values.expression(*own), Expression::Unknown(Birth::Before { state: at, .. }, ..) if at == state);
            if *own != theirs || is_from_here() {
                let key = (*own, theirs, bits);
                let provenance = values.provenance(*own).min(values.provenance(theirs)).max(least);
                *own = merged
                    .iter()
                    .find(|(known, _)| *known == key)
                    .map(|&(_, value)| value)
                    .unwrap_or_else(|| {
                        let value =
                            values.unknown(Birth::Before { state, register }, provenance, bits);
                        merged.push((key, value));
                        value
                    });
            }
        };
        for (register, (own, &theirs)) in
            description.registers().zip(self.registers.iter_mut().zip(&other.registers))
        {
            merge(own, theirs, register.index(), description.bits(register), Provenance::Other);
        }
        if other.slots.is_exposed {
            self.slots.expose();
        }
        self.slots.values.retain_mut(|(slot, own)| {
            // A number that no register has.
            let name = (slot.offset as usize) << 16 | 0xffff;
            other
                .slots
                .get(*slot)
                .map(|theirs| merge(own, theirs, name, slot.bits, Provenance::Reloaded))
                .is_some()
        });
        if self.operands != other.operands {
            self.forget_operands();
        }
        if let Some(holders) = holders {
            let name = |(register, distance): (Register, u128)| {
                let (base, offset) = values.split(self.get(register));
                (base, offset + distance)
            };
            self.reserved = holders.into_iter().map(name).unique().collect();
        }
        self.facts.retain(|fact| other.facts.contains(fact));
    }
}
