//! Holds the atomics and fences of one replay to the architecture's mapping.
//!
//! Where LLVM has merged the instructions of sites with different orderings, only a run knows which
//! site a path is of.

use super::replay::Departed;
use super::script::Script;
use super::subject::Subject;
use crate::arch::atomic_rules::Access;
use crate::judge::atomics::provided::{Provided, read_strength, unordered};
use crate::judge::sites::ordering::{Demand, must_order};
use crate::judge::sites::roles::selects;
use crate::judge::sites::rules::PRESENT;
use crate::listing::ir::Step;
use crate::machine::MicroOp;
use crate::machine::analyse::Direction;
use crate::machine::run::Effect;
use crate::model::Finding;
use crate::model::fault::{self, AssemblyFault, SiteKind};
use crate::model::ordering::{Orders, Strength};
use std::ops::Range;

#[derive(Default)]
pub struct Barriers<'a> {
    /// Those that have run, in their order, with their lines. `None` is an instruction barrier.
    met: Vec<(Option<Orders>, &'a str)>,
    latest_load: Strength,
    /// That of the instruction which is running.
    pub line: &'a str,
}

/// How the assembly has gone through an event. A place is the number of barriers before it.
#[derive(Clone, Default)]
pub struct Passage {
    read: Option<usize>,
    pub end: Option<usize>,
    /// Whether its setback has happened, or can no longer happen.
    pub is_past_setback: bool,
    /// Whether an instruction has fetched what its first attempt finds.
    pub has_attempted: bool,
    /// A bit for each byte that has been accessed.
    pub covered: u16,
    /// What it has stored.
    pub stored: Option<u128>,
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

impl Barriers<'_> {
    pub fn here(&self) -> usize {
        self.met.len()
    }

    pub fn note(&mut self, operation: &MicroOp, effect: Effect) {
        match *operation {
            MicroOp::Barrier(orders) => self.met.push((Some(orders), self.line)),
            MicroOp::InstructionBarrier => self.met.push((None, self.line)),
            _ if operation.strength() == Strength::FULL && effect.succeeds => {
                self.met.push((Some(Orders::FULL), self.line))
            }
            MicroOp::Load { strength, .. } => self.latest_load = strength,
            _ => {}
        }
    }

    /// A barrier counts up to the nearest event that the atomic or the fence must order. Gives the
    /// steps of the fences that it could judge.
    pub fn judge(
        &self,
        subject: &Subject,
        script: &Script,
        passages: &[Passage],
        has_returned: bool,
    ) -> Result<Vec<usize>, Box<Departed>> {
        let mapping = subject.translation.rules.mapping;
        let between = |from: usize, to: usize| self.met.get(from..to).unwrap_or_default();
        let orders = |from, to| {
            between(from, to)
                .iter()
                .filter_map(|own| own.0)
                .fold(Orders::NONE, |all, own| all | own)
        };
        // The places of those nearest events, among the events before and after the site.
        let bounds = |site: &Step, before: Range<usize>, mut after: Range<usize>| {
            let place = |other: usize, direction| {
                let step = subject.step(script.events[other].step);
                passages[other].end.filter(|_| must_order(site, step, direction))
            };
            let start = before.rev().find_map(|own| place(own, Direction::Backward));
            let next = after.find_map(|own| place(own, Direction::Forward));
            (start.unwrap_or(0), next.or(has_returned.then_some(self.here())))
        };
        let of_access = script.accesses().find_map(|(event, access)| {
            let (site, passage) = (subject.step(script.events[event].step), &passages[event]);
            let (atomic, writes, end) = (site.atomic()?, access.written.is_some(), passage.end?);
            // Whether it stores is left to the back end, so only the ties know what it needs.
            let demand = Demand::of(atomic, writes).filter(|_| writes || !selects(atomic))?;
            let (start, next) = bounds(site, 0..event, event + 1..passages.len());
            let provided = Provided {
                before_read: orders(start, passage.read.unwrap_or(end)),
                before_write: orders(start, end),
                after: next.map_or(Orders::FULL, |next| orders(end, next)),
                branch_then_barrier: next
                    .is_none_or(|next| between(end, next).iter().any(|own| own.0.is_none())),
                read: passage
                    .provided
                    .read
                    .map(|own| read_strength(own, writes || !passage.provided.single_instruction)),
                ..passage.provided
            };
            let mut requirements = mapping.requirements(demand.access, demand.ordering);
            let unmet = requirements.find(|own| !provided.meets(demand.access, own))?;
            Some((script.events[event].step, event, unordered(demand.subject, mapping, unmet)))
        });
        let mut judged = Vec::new();
        let of_fence = |&(step, event): &(usize, usize)| {
            passages[..event].iter().all(|own| own.end.is_some()).then_some(())?;
            let site = subject.step(step);
            let (start, next) = bounds(site, 0..event, event..passages.len());
            let met = between(start, next?);
            judged.push(step);
            let Some(atomic) = site.atomic() else {
                let is_met = met.iter().any(|own| subject.translation.is_barrier_of(site, own.1));
                let fault = AssemblyFault::Missing(SiteKind::Barrier);
                return (!is_met).then(|| (step, event, Finding::new(&PRESENT, fault)));
            };
            let provided = Provided { anywhere: orders(start, next?), ..Provided::default() };
            let mut requirements = subject.translation.fence_requirements(atomic).into_iter();
            let unmet = requirements.find(|own| !provided.meets(Access::Fence, own))?;
            Some((step, event, unordered(fault::Subject::Fence, mapping, unmet)))
        };
        match of_access.or_else(|| script.fences.iter().find_map(of_fence)) {
            Some((step, event, finding)) => {
                Err(Box::new(Departed { how: Err((step, finding)), event, values: None }))
            }
            None => Ok(judged),
        }
    }
}
