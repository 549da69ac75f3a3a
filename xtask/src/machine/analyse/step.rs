//! One instruction on symbolic values: each way in which it can go.

use super::event::{Access, AccessKind, Event, Place};
use super::knowledge::Knowledge;
use super::operands::Operands;
use super::slots::Slot;
use super::value::{Birth, Provenance, ValueId, Values};
use crate::machine::{
    Binary, Concurrency, Destination, Image, Instruction, MicroOp, Source, Value, mask, sign_extend,
};
use crate::model::execution::Flaw;
use crate::model::ordering::{Orders, Strength};
use smallvec::SmallVec;

/// What a path has done that later branches are likely to test. Paths are kept apart by it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Context {
    /// The outcome of the latest store-conditional or compare-and-swap.
    pub succeeded: Option<bool>,
    /// What that was before a compare-and-swap, until the next conditional branch. The values that
    /// the branch compares would be lost if the attempts were merged sooner.
    pub earlier: Option<bool>,
    /// How the latest predicate came out, until a flag changes or a reservation starts.
    pub predicate: Option<bool>,
    /// Inside a reservation, a one and then a bit for each of the first few branches. Otherwise 0.
    pub branches: u8,
}

/// One way through an instruction.
#[derive(Clone)]
pub struct Way {
    pub knowledge: Knowledge,
    pub context: Context,
    pub event: Event,
    pub end: End,
    temporaries: SmallVec<[ValueId; 16]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// It has no branch, or its branch is not taken.
    Next,
    Skipped,
    ToSite(usize),
    ToAddress(ValueId),
    Trap,
}

pub struct Step<'s, 'a> {
    pub image: &'s Image<'a>,
    pub values: &'s mut Values,
    pub instruction: &'s Instruction,
    /// Tells the unknown values that are born here from all others.
    pub state: usize,
    pub site: usize,
    pub ways: SmallVec<[Way; 2]>,
}

impl Step<'_, '_> {
    pub fn ways(mut self, mut knowledge: Knowledge, context: Context) -> SmallVec<[Way; 2]> {
        let mut event = Event::None;
        if self.instruction.flaw == Some(Flaw::Unknown) {
            knowledge.forget(self.state, self.image.description(), self.values);
            event = Event::Unknown;
        }
        self.go_on(Way { knowledge, context, event, end: End::Next, temporaries: SmallVec::new() });
        self.ways
    }

    /// Runs the micro-operations that `way` has no result for yet.
    fn go_on(&mut self, mut way: Way) {
        while let Some(&operation) = self.instruction.operations.get(way.temporaries.len()) {
            let result = match operation {
                MicroOp::SkipUnless(predicate) => {
                    let Some(running) = self.predicated(way, predicate) else { return };
                    way = running;
                    Values::FALSE
                }
                MicroOp::TrapUnless(condition) if self.value(condition, &way) == Values::FALSE => {
                    return self.ways.push(Way { end: End::Trap, ..way });
                }
                MicroOp::StoreConditional { .. } | MicroOp::CompareSwap { .. } => {
                    let mut failing = way.clone();
                    let result = self.attempt(operation, false, &mut failing);
                    failing.temporaries.push(result);
                    self.go_on(failing);
                    self.attempt(operation, true, &mut way)
                }
                _ => self.perform(operation, &mut way),
            };
            way.temporaries.push(way.knowledge.decided(result));
        }
        self.finish(way);
    }

    /// Records the way on which the instruction is skipped, and returns the one on which it runs.
    fn predicated(&mut self, mut way: Way, predicate: Value) -> Option<Way> {
        let predicate = self.value(predicate, &way);
        if predicate != Values::TRUE {
            let mut skipped = Way { end: End::Skipped, ..way.clone() };
            if predicate != Values::FALSE {
                skipped.context.predicate =
                    Some(skipped.knowledge.assume(predicate, false, self.values));
                way.context.predicate = Some(way.knowledge.assume(predicate, true, self.values));
            }
            self.ways.push(skipped);
        }
        (predicate != Values::FALSE).then_some(way)
    }

    fn finish(&mut self, mut way: Way) {
        let description = self.image.description();
        let branch = self.instruction.branch.map(|branch| {
            let end = match branch.destination {
                Destination::Local(index) => End::ToSite(index),
                Destination::Address(to) => End::ToAddress(self.value(to, &way)),
            };
            (end, branch.condition.map_or(Values::TRUE, |condition| self.value(condition, &way)))
        });
        for (index, &(register, value)) in self.instruction.writes.iter().enumerate() {
            let mut value = self.value(value, &way);
            // However it is computed, the stack pointer points to the stack.
            if register == description.convention.stack_pointer
                && self.values.provenance(value) != Provenance::StackAddress
            {
                let birth = Birth::After { state: self.state, register: index };
                value = self.values.unknown(
                    birth,
                    Provenance::StackAddress,
                    description.bits(register),
                );
            }
            way.knowledge.set(register, value);
            if description.concurrency == (Concurrency::Interrupts { enabled: register }) {
                way.event = way.event.and(Event::Interrupts);
            }
        }
        if self.instruction.writes.iter().any(|(_, value)| value.bits == 1) {
            way.context.predicate = None;
        }
        if self.instruction.branch.is_some_and(|branch| branch.condition.is_some()) {
            way.context.earlier = None;
        }
        match branch {
            None | Some((_, Values::FALSE)) => self.ways.push(way),
            Some((end, Values::TRUE)) => self.ways.push(Way { end, ..way }),
            Some((end, condition)) => {
                let mut taken = Way { end, ..way.clone() };
                taken.knowledge.assume(condition, true, self.values);
                way.knowledge.assume(condition, false, self.values);
                // A path that has branched more often has left the loop.
                let branches = way.context.branches;
                [way.context.branches, taken.context.branches] = if (1..4).contains(&branches) {
                    [2 * branches, 2 * branches + 1]
                } else {
                    [0, 0]
                };
                self.ways.extend([taken, way]);
            }
        }
    }

    fn attempt(&mut self, operation: MicroOp, succeeds: bool, way: &mut Way) -> ValueId {
        let earlier = way.context.succeeded.replace(succeeds);
        way.context.branches = 0;
        let MicroOp::CompareSwap { expected, .. } = operation else {
            self.access(AccessKind::StoreConditional { succeeds }, operation, None, way);
            return if succeeds { Values::TRUE } else { Values::FALSE };
        };
        way.context.earlier = earlier;
        let (bits, expected) = (expected.bits, self.value(expected, way));
        self.access(AccessKind::CompareSwap { succeeds }, operation, Some(expected), way);
        if succeeds {
            return expected;
        }
        let found = self.unknown(Provenance::Other, bits, way);
        let is_equal = self.values.binary(Binary::Equal, found, expected, bits);
        way.knowledge.assume(is_equal, false, self.values);
        found
    }

    /// Any micro-operation that goes only one way.
    fn perform(&mut self, operation: MicroOp, way: &mut Way) -> ValueId {
        let event = match operation {
            MicroOp::Unary(operator, a) => {
                let operand = self.value(a, way);
                return self.values.unary(operator, operand, a.bits);
            }
            MicroOp::Binary(operator, a, b) => {
                let [first, second] = [a, b].map(|operand| self.value(operand, way));
                return self.values.binary(operator, first, second, a.bits);
            }
            MicroOp::Select { condition, then, otherwise } => {
                let [condition, then, otherwise] =
                    [condition, then, otherwise].map(|own| self.value(own, way));
                return self.values.select(condition, then, otherwise);
            }
            MicroOp::Undefined { bits } => return self.unknown_of_site(bits, way),
            MicroOp::Load { address, bits, .. } => return self.load(operation, address, bits, way),
            MicroOp::LoadLinked { bits, .. } => {
                (way.context.succeeded, way.context.branches) = (None, 1);
                // Paths that joined only later would lose how their values follow from the one read.
                let is_predicate = |own: &MicroOp| matches!(own, MicroOp::SkipUnless(_));
                let is_predicated = self.instruction.operations.iter().any(is_predicate);
                way.context.predicate.take_if(|_| !is_predicated);
                let old = self.unknown_of_site(bits, way);
                self.access(AccessKind::LoadLinked, operation, Some(old), way);
                return old;
            }
            MicroOp::ReadModifyWrite { operator, address, operand, strength } => {
                let old = self.unknown(Provenance::Other, operand.bits, way);
                let changes_nothing = matches!(operator, Binary::Or | Binary::Add)
                    && self.value(operand, way) == Values::FALSE;
                if changes_nothing
                    && strength == Strength::FULL
                    && self.place(address, way) == Place::Stack
                {
                    way.event = way.event.clone().and(Event::Barrier(Orders::FULL));
                } else {
                    self.access(AccessKind::ReadModifyWrite(operator), operation, Some(old), way);
                }
                return old;
            }
            MicroOp::Store { .. } | MicroOp::Copy { .. } => {
                self.access(AccessKind::Store, operation, None, way);
                Event::None
            }
            MicroOp::Pop { bits } => {
                return way
                    .knowledge
                    .pop()
                    .unwrap_or_else(|| self.unknown(Provenance::Other, bits, way));
            }
            MicroOp::Push(value) => {
                let value = self.value(value, way);
                way.knowledge.push(value);
                Event::None
            }
            MicroOp::ClearReservation => Event::ClearReservation,
            MicroOp::Barrier(orders) => Event::Barrier(orders),
            MicroOp::InstructionBarrier => Event::InstructionBarrier,
            MicroOp::System => Event::System,
            MicroOp::InlineAsm => {
                way.knowledge.slots.expose();
                Event::InlineAsm
            }
            MicroOp::TrapUnless(_)
            | MicroOp::SkipUnless(_)
            | MicroOp::StoreConditional { .. }
            | MicroOp::CompareSwap { .. } => Event::None,
        };
        way.event = way.event.clone().and(event);
        Values::FALSE
    }

    fn load(&mut self, operation: MicroOp, address: Value, bits: u8, way: &mut Way) -> ValueId {
        let is_reload = self.place(address, way) == Place::Stack;
        let address = self.value(address, way);
        let constant = self.values.as_constant(address);
        let constant = constant.and_then(|address| self.image.constant(address as u64, bits));
        let known = constant.map(|pattern| self.values.constant(pattern));
        let loaded = match known.or_else(|| way.knowledge.slots.get(self.slot(address, bits))) {
            Some(known) => known,
            None => {
                let provenance = if is_reload { Provenance::Reloaded } else { Provenance::Other };
                let loaded = self.unknown(provenance, bits, way);
                self.values.set_source(loaded, address);
                loaded
            }
        };
        self.access(AccessKind::Load, operation, Some(loaded), way);
        loaded
    }

    fn access(
        &mut self,
        kind: AccessKind,
        operation: MicroOp,
        old: Option<ValueId>,
        way: &mut Way,
    ) {
        let new = match (operation, old) {
            (MicroOp::ReadModifyWrite { operator, operand, .. }, Some(old)) => {
                let value = self.value(operand, way);
                Some(self.values.binary(operator, old, value, operand.bits))
            }
            (
                MicroOp::Store { value, .. }
                | MicroOp::StoreConditional { value, .. }
                | MicroOp::CompareSwap { new: value, .. },
                _,
            ) => Some(self.value(value, way)),
            _ => None,
        };
        let address = operation.inputs().next().expect("an access has its address first");
        let (place, address) = (self.place(address, way), self.value(address, way));
        let is_followed = self.values.provenance(address) != Provenance::Reloaded;
        let followed = is_followed.then(|| self.values.split(address));
        let reserved = &way.knowledge.reserved;
        let access = Access {
            kind,
            bits: operation.bits_read().or(operation.bits_written()).unwrap_or(0).into(),
            strength: operation.strength(),
            place,
            operands: Operands {
                address: Some(address),
                old,
                new,
                guards: way.knowledge.latest_facts(),
            },
            is_off_reservation: !reserved.is_empty()
                && followed.is_some_and(|own| !reserved.contains(&own)),
        };
        if kind.writes() {
            let slots = &mut way.knowledge.slots;
            if new.is_some_and(|new| self.values.provenance(new) == Provenance::StackAddress) {
                slots.expose();
            }
            match operation.bits_written() {
                _ if place != Place::Stack => {}
                Some(bits) if self.instruction.flaw.is_none() => {
                    slots.set(self.slot(address, bits), new)
                }
                _ => slots.values.clear(),
            }
        }
        if kind == AccessKind::LoadLinked {
            way.knowledge.reserved = followed.into_iter().collect();
        }
        way.event = way.event.clone().and(Event::Access(access));
    }

    fn slot(&self, address: ValueId, bits: u8) -> Slot {
        let ((base, offset), width) = (
            self.values.split(address),
            self.image.description().word_bits.max(self.image.description().pointer_bits),
        );
        Slot { base, offset: sign_extend(offset & mask(width), width) as i64, bits }
    }

    fn place(&mut self, address: Value, way: &Way) -> Place {
        let address = self.value(address, way);
        match self.values.as_constant(address) {
            Some(address) if self.image.map().is_constant(address as u64) => Place::Constant,
            _ if self.values.provenance(address) == Provenance::StackAddress => Place::Stack,
            _ => Place::Shared,
        }
    }

    fn unknown(&mut self, provenance: Provenance, bits: u8, way: &Way) -> ValueId {
        self.values.unknown(
            Birth::Operation { state: self.state, index: way.temporaries.len() },
            provenance,
            bits,
        )
    }

    fn unknown_of_site(&mut self, bits: u8, way: &Way) -> ValueId {
        let birth = Birth::Site { site: self.site, index: way.temporaries.len() };
        self.values.unknown(birth, Provenance::Other, bits)
    }

    fn value(&mut self, value: Value, way: &Way) -> ValueId {
        match value.source {
            Source::Register(register) => way.knowledge.decided(way.knowledge.get(register)),
            Source::Temporary(temporary) => way.temporaries[usize::from(temporary.0)],
            Source::Constant(pattern) => self.values.constant(pattern),
        }
    }
}
