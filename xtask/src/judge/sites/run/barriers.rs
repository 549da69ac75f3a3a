//! Holds the atomics of one replay to the architecture's mapping.
//!
//! Where LLVM has merged the instructions of sites with different orderings, only a run knows which
//! site a path is of.

use super::replay::Departed;
use super::script::{Kind, Script};
use super::subject::Subject;
use crate::judge::atomics::provided::{Provided, read_strength, unordered};
use crate::judge::sites::ordering::{Demand, must_order};
use crate::machine::MicroOp;
use crate::machine::analyse::Direction;
use crate::machine::run::Effect;
use crate::model::ordering::{Orders, Strength};

/// Those that have run, in their order. `None` is an instruction barrier.
#[derive(Default)]
pub struct Barriers {
    met: Vec<Option<Orders>>,
    latest_load: Strength,
}

/// How the assembly has gone through an event. A place is the number of barriers before it.
#[derive(Clone, Default)]
pub struct Passage {
    read: Option<usize>,
    pub end: Option<usize>,
    provided: Provided,
}

impl Passage {
    pub fn is_read(&self) -> bool {
        self.read.is_some()
    }

    pub fn read(&mut self, operation: &MicroOp, barriers: &Barriers) {
        self.read = Some(barriers.here());
        self.provided.read = Some(operation.strength());
        self.provided.earlier_load = barriers.latest_load;
        self.provided.single_instruction = operation.bits_written().is_some();
    }

    pub fn write(&mut self, operation: &MicroOp) {
        self.provided.write = operation.strength();
    }
}

impl Barriers {
    pub fn here(&self) -> usize {
        self.met.len()
    }

    pub fn note(&mut self, operation: &MicroOp, effect: Effect) {
        match *operation {
            MicroOp::Barrier(orders) => self.met.push(Some(orders)),
            MicroOp::InstructionBarrier => self.met.push(None),
            _ if operation.strength() == Strength::FULL && effect.succeeds => {
                self.met.push(Some(Orders::FULL))
            }
            MicroOp::Load { strength, .. } => self.latest_load = strength,
            _ => {}
        }
    }

    /// A barrier counts up to the nearest event that the atomic must order.
    pub fn shortfall(
        &self,
        subject: &Subject,
        script: &Script,
        passages: &[Passage],
        has_returned: bool,
    ) -> Option<Departed> {
        let (mapping, step) =
            (subject.translation.rules.mapping, |at: usize| subject.step(script.events[at].step));
        let between = |from: usize, to: usize| self.met.get(from..to).unwrap_or_default();
        let orders =
            |from, to| between(from, to).iter().flatten().fold(Orders::NONE, |all, &own| all | own);
        (0..passages.len()).find_map(|event| {
            let (Kind::Access(access), passage) = (&script.events[event].kind, &passages[event])
            else {
                return None;
            };
            let (writes, end) = (access.written.is_some(), passage.end?);
            let demand = Demand::of(step(event).atomic()?, writes)?;
            let place = |other: usize, direction| {
                passages[other].end.filter(|_| must_order(step(event), step(other), direction))
            };
            let start =
                (0..event).rev().find_map(|own| place(own, Direction::Backward)).unwrap_or(0);
            let next = (event + 1..passages.len()).find_map(|own| place(own, Direction::Forward));
            let next = next.or(has_returned.then_some(self.here()));
            let provided = Provided {
                before_read: orders(start, passage.read.unwrap_or(end)),
                before_write: orders(start, end),
                after: next.map_or(Orders::FULL, |next| orders(end, next)),
                branch_then_barrier: next.is_none_or(|next| between(end, next).contains(&None)),
                read: passage
                    .provided
                    .read
                    .map(|own| read_strength(own, writes || !passage.provided.single_instruction)),
                ..passage.provided
            };
            let mut requirements = mapping.requirements(demand.access, demand.ordering);
            let unmet = requirements.find(|own| !provided.meets(demand.access, own))?;
            Some(Departed {
                how: Err(unordered(demand.subject, mapping, unmet)),
                event,
                values: None,
            })
        })
    }
}
