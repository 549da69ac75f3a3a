//! Holds the instructions of each atomic to the architecture's mapping.
//!
//! A barrier counts for an access only up to the nearest thing that the access must order.

use super::Tied;
use super::candidates::orders;
use super::library::{MemoryRoutine, is_library_function};
use super::roles::{Half, Passage, is_idempotent};
use crate::arch::atomic_rules::{Access, Requirement};
use crate::judge::atomics::provided::{Provided, read_strength};
use crate::judge::atomics::reservations::is_store_conditional;
use crate::listing::ir::{Action, Atomic, AtomicKind, Step};
use crate::machine::Register;
use crate::machine::analyse::{AccessKind, Direction, Event, Flow};
use crate::model::atomic::Ordering;
use crate::model::fault::Subject;
use crate::model::meaning::is_outlined;
use crate::model::ordering::{Orders, Strength};
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashSet;

pub struct Shortfall {
    pub node: usize,
    pub subject: Subject,
    pub requirement: &'static Requirement,
}

/// What a path has met since it left an access.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
struct Met {
    orders: Orders,
    /// The registers that depend on the value read. They matter only until a branch does.
    dependent: Vec<Register>,
    has_branched: bool,
    has_branch_then_barrier: bool,
}

/// What the mapping is asked for, once an atomic has written or not.
pub struct Demand {
    pub access: Access,
    pub subject: Subject,
    pub ordering: Ordering,
}

/// One way in which a node ends its step.
struct Ending {
    demand: Demand,
    /// The nodes that read the value which counts. Empty for a store.
    reads: Vec<usize>,
}

impl Demand {
    pub fn of(atomic: &Atomic, writes: bool) -> Option<Self> {
        let ordering = atomic.ordering.filter(|_| atomic.sync_scope.is_none())?;
        let (access, subject, ordering) = match (atomic.kind, writes) {
            (AtomicKind::Load, _) => (Access::Load, Subject::Load, ordering),
            (AtomicKind::Store, _) => (Access::Store, Subject::Store, ordering),
            (AtomicKind::Rmw, true) => (Access::Rmw, Subject::Rmw, ordering),
            (AtomicKind::Rmw, false) => (Access::Load, Subject::Load, ordering.load_part()),
            (AtomicKind::CompareExchange, true) => (Access::Rmw, Subject::SuccessPath, ordering),
            (AtomicKind::CompareExchange, false) => {
                (Access::Load, Subject::FailurePath, atomic.failure?)
            }
            (AtomicKind::Fence, _) => return None,
        };
        Some(Self { access, subject, ordering })
    }
}

/// Whether a barrier of `site` must stand before `other`, which lies in `direction` from it.
pub fn must_order(site: &Step, other: &Step, direction: Direction) -> bool {
    let is_seq_cst = |own: &Atomic| [own.ordering, own.failure].contains(&Some(Ordering::SeqCst));
    (site.atomic().is_some_and(is_seq_cst) && other.atomic().is_some())
        || match direction {
            Direction::Backward => site.keeps_above(other),
            Direction::Forward => site.keeps_below(other),
        }
}

impl Tied<'_, '_, '_> {
    /// Where LLVM has merged the instructions of steps with different orderings, the paths to that
    /// one instruction differ. Each path must then serve one of the steps, and each step have a path.
    pub fn shortfalls(&self, step: usize) -> Vec<Shortfall> {
        let ordering_of = |step: usize| {
            self.steps()[step].atomic().map(|own| (own.ordering, own.failure, own.sync_scope))
        };
        let is_shared = |point: usize| {
            let tied = self.ties.of_point[point].iter();
            self.ties.can_be_passed[point]
                && !self.translation.graph.flow.event(self.points.all[point].node).synchronises()
                || tied.into_iter().any(|own| ordering_of(own.step) != ordering_of(step))
        };
        let points = self.ties.of_step[step]
            .iter()
            .copied()
            .filter(|&point| !self.points.all[point].is_barrier);
        let (shared, own): (Vec<_>, Vec<_>) = points.partition(|&point| is_shared(point));
        let mut found = own
            .iter()
            .flat_map(|&point| self.unmet(point, step, !self.has_unsure_paths(point, step)))
            .collect_vec();
        for &point in &shared {
            let mut others =
                self.ties.of_point[point].iter().map(|own| self.unmet(point, own.step, true));
            if !self.ties.can_be_passed[point] && others.all(|unmet| !unmet.is_empty()) {
                found.extend(self.unmet(point, step, true));
            }
        }
        // A step that has an instruction of its own may have nothing to do with the shared ones.
        for writes in [true, false] {
            let ends = |point: &&usize| {
                self.ending(**point, step)
                    .is_some_and(|own| (own.demand.access != Access::Load) == writes)
            };
            let shared =
                shared.iter().filter(ends).filter(|_| !own.iter().any(|point| ends(&point)));
            found.extend(
                shared
                    .map(|&point| self.unmet(point, step, false))
                    .min_by_key(Vec::len)
                    .into_iter()
                    .flatten(),
            );
        }
        found
    }

    /// Whether the paths of success and of failure after a weak compare-exchange cannot be told
    /// apart, and only some have the ordering that they would need.
    pub fn has_unsure_paths(&self, point: usize, step: usize) -> bool {
        self.steps()[step].atomic().is_some_and(|own| own.weak)
            && self.translation.hides_outcome(self.points.all[point].node)
            && !self.unmet(point, step, true).is_empty()
    }

    fn unmet(&self, point: usize, step: usize, on_every_path: bool) -> Vec<Shortfall> {
        let (node, flow) = (self.points.all[point].node, &self.translation.graph.flow);
        let Some(ending) = self.ending(point, step) else { return Vec::new() };
        let mut requirements = self
            .translation
            .rules
            .mapping
            .requirements(ending.demand.access, ending.demand.ordering)
            .collect_vec();
        let strength =
            |node: usize| flow.event(node).access().map_or(Strength::NONE, |own| own.strength);
        let bare = |read: Option<usize>| Provided {
            read: read.map(|read| {
                read_strength(
                    strength(read),
                    flow.event(read).kind().and_then(AccessKind::succeeds) != Some(false),
                )
            }),
            write: strength(node),
            earlier_load: flow.nodes[node]
                .predecessors
                .first()
                .map_or(Strength::NONE, |&own| strength(own)),
            single_instruction: read == Some(node),
            ..Provided::default()
        };
        let reads = if ending.reads.is_empty() {
            vec![None]
        } else {
            ending.reads.iter().copied().map(Some).collect()
        };
        requirements
            .retain(|own| !reads.iter().all(|&read| bare(read).meets(ending.demand.access, own)));
        if requirements.is_empty() {
            return Vec::new();
        }
        let (before, after) =
            (self.walk(node, step, Direction::Backward), self.walk(node, step, Direction::Forward));
        let mut paths = Vec::new();
        for read in reads {
            let before_read = read
                .filter(|&read| read != node)
                .map(|read| self.walk(read, step, Direction::Backward));
            for (before, after) in iproduct!(&before, &after) {
                for before_read in before_read.as_deref().unwrap_or(std::slice::from_ref(before)) {
                    paths.push(Provided {
                        before_read: before_read.orders,
                        before_write: before.orders,
                        after: after.orders,
                        branch_then_barrier: after.has_branch_then_barrier,
                        ..bare(read)
                    });
                }
            }
        }
        requirements.retain(|own| {
            let met = paths.iter().filter(|path| path.meets(ending.demand.access, own)).count();
            if on_every_path { met < paths.len() } else { met == 0 && !paths.is_empty() }
        });
        requirements
            .into_iter()
            .map(|requirement| Shortfall { node, subject: ending.demand.subject, requirement })
            .collect()
    }

    fn ending(&self, point: usize, step: usize) -> Option<Ending> {
        let atomic = self.steps()[step].atomic()?;
        let (node, flow) = (self.points.all[point].node, &self.translation.graph.flow);
        let tie = self.ties.of_point[point].iter().find(|own| own.step == step)?;
        let kind = flow.event(node).kind().filter(|_| tie.passage.contains(Passage::TO_END))?;
        let reads = match kind {
            AccessKind::Store => Vec::new(),
            AccessKind::Update if atomic.kind == AtomicKind::Store => Vec::new(),
            AccessKind::StoreConditional { .. } => self.translation.links(node).collect(),
            _ => vec![node],
        };
        Some(Ending { demand: Demand::of(atomic, kind.writes())?, reads })
    }

    /// Whether a full barrier stands before the load `node` of a read-modify-write that changes nothing.
    pub fn is_fenced_load(&self, node: usize, step: usize) -> bool {
        self.translation.rules.barrier_as_rmw.is_some()
            && self.steps()[step].atomic().is_some_and(is_idempotent)
            && self
                .walk(node, step, Direction::Backward)
                .iter()
                .all(|met| met.orders == Orders::FULL)
    }

    /// What the paths from the instruction `start` of `step` meet before something that it orders.
    /// One that makes another attempt is judged there, and one that traps orders nothing.
    fn walk(&self, start: usize, step: usize, direction: Direction) -> Vec<Met> {
        let flow = &self.translation.graph.flow;
        let mut first = Met::default();
        if direction == Direction::Forward && self.translation.has_instruction_barriers {
            let by_status =
                self.translation.rules.reservations.is_some_and(|own| own.status_depends_on_read);
            let reads = !is_store_conditional(flow.event(start));
            let written =
                self.translation.instruction(start).into_iter().flat_map(|own| &own.writes);
            first.dependent =
                written.map(|(register, _)| *register).filter(|_| reads || by_status).collect();
        }
        let (mut pending, mut seen, mut ends) =
            (vec![(start, first)], FxHashSet::default(), Vec::new());
        while let Some((from, met)) = pending.pop() {
            let neighbours = flow.nodes[from].neighbours(direction);
            if direction == Direction::Backward && neighbours.is_empty() {
                ends.push(met.clone());
            }
            for &node in neighbours {
                let (mut met, event) = (met.clone(), flow.event(node));
                // Another ordinary access that may be the step is no further attempt of this one.
                let is_rival = !self.steps()[step].writes()
                    && event.kind() == Some(AccessKind::Load)
                    && flow.nodes[node].site != flow.nodes[start].site
                    && direction == Direction::Forward;
                // A load-linked may be tied to more steps than its own store-conditional is.
                let is_paired = is_store_conditional(event)
                    && direction == Direction::Forward
                    && self.translation.links(node).contains(&start);
                let is_own =
                    is_paired || (event.access().is_some() && !is_rival && self.is_of(node, step));
                if is_own
                    && direction == Direction::Forward
                    && !event.kind().is_some_and(|kind| kind == AccessKind::Store)
                {
                    continue;
                }
                let is_attempt = is_own
                    && (!event.kind().is_some_and(AccessKind::writes)
                        || self.translation.hides_outcome(node)
                        || self.translation.is_in_nested_loop(node, &self.steps()[step]));
                met.orders |= if self.translation.graph.is_hand_written(node) {
                    Orders::NONE
                } else {
                    orders(event)
                };
                met.has_branch_then_barrier |=
                    met.has_branched && *event == Event::InstructionBarrier;
                if let Some(instruction) =
                    self.translation.instruction(node).filter(|_| !met.dependent.is_empty())
                {
                    met.has_branched = instruction.pass_on_dependency(&mut met.dependent, None);
                    met.dependent.retain(|_| !met.has_branched);
                }
                if met.orders == Orders::FULL
                    || (!is_attempt && self.is_ordered_by(node, step, direction))
                {
                    ends.push(met);
                } else if seen.insert((node, met.clone())) {
                    pending.push((node, met));
                }
            }
        }
        // Where nothing follows that it orders, the barriers on its other side still count.
        ends.extend(ends.is_empty().then(|| Met { orders: Orders::FULL, ..Met::default() }));
        ends.into_iter().map(|met| Met { dependent: Vec::new(), ..met }).unique().collect()
    }

    /// Where ties are not unique, the nodes of one loop may have different ones.
    fn is_of(&self, node: usize, step: usize) -> bool {
        let is_attempt = self
            .translation
            .graph
            .flow
            .event(node)
            .kind()
            .is_some_and(|kind| kind.is_atomic() && !kind.writes());
        self.points.of_node(node).any(|point| {
            let tied = &self.ties.of_point[point];
            let mut own = self.points.all[point].candidates.iter().filter(|own| own.step == step);
            tied.iter().any(|own| own.step == step)
                || own.any(|own| {
                    is_attempt
                        || (own.is_attested
                            && tied.is_empty()
                            && (own.passage.is_empty() || self.steps()[step].writes()))
                })
        })
    }

    /// Whether `step` must order what `node` does, which lies in `direction` from it.
    fn is_ordered_by(&self, node: usize, step: usize, direction: Direction) -> bool {
        let (steps, graph) = (self.steps(), self.translation.graph);
        let orders = |other: &Step| must_order(&steps[step], other, direction);
        let is_held = |point: usize| {
            let (tied, candidates) =
                (&self.ties.of_point[point], &self.points.all[point].candidates);
            if !tied.is_empty() && !self.ties.can_be_passed[point] {
                return tied.iter().any(|own| orders(&steps[own.step]));
            }
            // An access from the other side has only moved into the stretch that the site guards.
            let is_from_beyond = |other: usize| {
                let opposite = if direction == Direction::Backward {
                    Direction::Forward
                } else {
                    Direction::Backward
                };
                self.is_beside(step, other, opposite) && !self.is_beside(step, other, direction)
            };
            let may_be_its_own = self.points.all[point].half == Half::Read
                && !candidates.iter().any(|own| own.is_attested);
            !candidates.is_empty()
                && !may_be_its_own
                && candidates
                    .iter()
                    .all(|own| orders(&steps[own.step]) && !is_from_beyond(own.step))
        };
        let is_in_the_ir = |name: &str| {
            let points = self.points.of_node(node);
            points.flat_map(|point| &self.points.all[point].candidates).any(|own| {
                matches!(&steps[own.step].action, Action::Call(call) if call.callee == Some(name))
            })
        };
        match graph.flow.event(node) {
            _ if node == Flow::ENTRY || node == Flow::EXIT => true,
            Event::InlineAsm => self.points.of_node(node).any(is_held),
            _ if graph.is_hand_written(node) => false,
            // The back end's routines for arithmetic touch no memory, so it moves them freely.
            Event::Call(Some(name)) if is_library_function(name) => {
                MemoryRoutine::of(name).is_some() || name.contains("atomic") || is_in_the_ir(name)
            }
            Event::Call(name) => !name.as_deref().is_some_and(is_outlined),
            Event::Access(_) => self
                .points
                .of_node(node)
                .any(|point| !self.points.all[point].is_barrier && is_held(point)),
            _ => false,
        }
    }

    /// Whether the IR has `other` in `direction` from `step`, with no site or call between.
    pub fn is_beside(&self, step: usize, other: usize, direction: Direction) -> bool {
        let steps = self.steps();
        let next = |at: usize| {
            if direction == Direction::Forward {
                &steps[at].successors
            } else {
                &steps[at].predecessors
            }
        };
        let (mut pending, mut seen) = (next(step).to_vec(), FxHashSet::default());
        while let Some(at) = pending.pop() {
            if at == other {
                return true;
            } else if self.ties.of_step[at].is_empty() && seen.insert(at) {
                pending.extend(next(at));
            }
        }
        false
    }
}
