//! Finds the accesses that have crossed a site which orders them.

use super::Tied;
use super::points::Points;
use super::roles::{Duty, Half, kind};
use crate::listing::ir::{Action, AtomicKind, Step};
use crate::machine::analyse::{Direction, Event, Place};

use crate::model::fault::{AssemblyFault, Mover, Side};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// The step `mover` is on the wrong side of the site `barrier`.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub mover: usize,
    pub barrier: usize,
    side: Side,
}

/// How a step can be reached from a place in the IR.
enum Way {
    Free,
    /// With the number of steps on the way.
    Barred(usize, Crossing),
    None,
}

impl Tied<'_, '_, '_> {
    /// Each ordinary access that is known for what it is, and lies where none of its candidates may.
    pub fn crossings(&self) -> impl Iterator<Item = (usize, Crossing)> {
        let steps = self.steps();
        self.points.all.iter().enumerate().filter_map(move |(index, point)| {
            let is_held = |step: &Step| match &step.action {
                Action::Block(block) => !block.side_effect,
                _ => !step.is_site() && step.memory.as_ref().is_some_and(|own| !own.is_private),
            };
            // A reload has the location of the load that it repeats, and a spill that of a neighbour.
            let graph = self.translation.graph;
            let access = graph.flow.event(point.node).access();
            let is_spill = graph.line(point.node).is_some_and(|line| line.is_spill);
            let may_be_a_slot = (point.half == Half::Read || is_spill)
                && access.is_some_and(|own| own.place == Place::Stack);
            // To save bytes, x86 stores all zeros or all ones by an `and` or an `or`.
            let stores_a_constant =
                |own| graph.flow.new_value(own).is_some_and(|new| new.inputs().next().is_none());
            let is_idle_read = point.half == Half::Read && access.is_some_and(stores_a_constant);
            let is_known = !may_be_a_slot
                && !is_idle_read
                && point.candidates.iter().any(|own| own.is_attested);
            (is_known && point.candidates.iter().all(|own| is_held(&steps[own.step])))
                .then_some(())?;
            let movers: Vec<_> = point.candidates.iter().map(|own| own.step).collect();
            Some((
                index,
                self.crossing(index, &movers).or_else(|| self.passes_a_silent_fence(index))?,
            ))
        })
    }

    /// `None` if one of `movers` may stand at `point`, on every path. A path is looked at from both
    /// ends, since in a loop the place after a site is also one before it.
    pub fn crossing(&self, point: usize, movers: &[usize]) -> Option<Crossing> {
        let of = |direction| self.paths(point, movers, direction).flatten().next();
        of(Direction::Backward).or_else(|| of(Direction::Forward))
    }

    /// Whether `mover` may stand at `point` on some path. Equal stores of two branches become one
    /// after they join, which is then each of them on its own path.
    pub fn may_be_merged_into(&self, point: usize, mover: usize) -> bool {
        let movers = [mover];
        let is_free = |direction| self.paths(point, &movers, direction).any(|own| own.is_none());
        is_free(Direction::Backward) && is_free(Direction::Forward)
    }

    /// For each way from `point` to a tied instruction, what `movers` would have had to cross.
    fn paths(
        &self,
        point: usize,
        movers: &[usize],
        direction: Direction,
    ) -> impl Iterator<Item = Option<Crossing>> {
        let neighbours = move |at: usize| match direction {
            Direction::Backward => &self.points.all[at].predecessors,
            Direction::Forward => &self.points.all[at].successors,
        };
        let (mut pending, mut seen) = (neighbours(point).to_vec(), FxHashSet::default());
        std::iter::from_fn(move || {
            while let Some(at) = pending.pop() {
                let node = &self.translation.graph.flow.nodes[self.points.all[at].node];
                let may_never_run = node.site.is_none() && node.event == Event::IndirectJump;
                if at == point || may_never_run || !seen.insert(at) {
                    continue;
                }
                let mut anchors: Vec<_> =
                    self.ties.of_point[at].iter().map(|own| own.step).collect();
                anchors.extend((at == Points::ENTRY).then_some(0));
                let mut nearest: Option<(usize, Crossing)> = None;
                let is_in_place = anchors.iter().any(|&anchor| {
                    movers.iter().any(|&mover| {
                        [true, false].into_iter().any(|is_onward| {
                            match self.way(anchor, mover, direction, is_onward) {
                                Way::Free => true,
                                Way::Barred(length, crossing) => {
                                    nearest = nearest
                                        .filter(|(own, _)| *own <= length)
                                        .or(Some((length, crossing)));
                                    false
                                }
                                Way::None => false,
                            }
                        })
                    })
                });
                if is_in_place {
                    return Some(None);
                } else if at != Points::ENTRY && (anchors.is_empty() || self.is_dispensable(at)) {
                    pending.extend(neighbours(at));
                } else if let Some((_, crossing)) = nearest {
                    return Some(Some(crossing));
                }
            }
            None
        })
    }

    /// Whether `point` may be something else than what it is tied to. It cannot be if a site has no
    /// other instruction.
    fn is_dispensable(&self, point: usize) -> bool {
        let site =
            |point: usize| self.translation.graph.flow.nodes[self.points.all[point].node].site;
        let has_another =
            |step: usize| self.ties.of_step[step].iter().any(|&other| site(other) != site(point));
        self.ties.can_be_passed[point]
            && self.ties.of_point[point]
                .iter()
                .all(|own| !self.steps()[own.step].is_site() || has_another(own.step))
    }

    /// The instruction of `mover` lies beside that of `anchor`, which was found in `direction` from
    /// it. The search goes `onward` over the place of the instruction, or else back over the anchor.
    fn way(&self, anchor: usize, mover: usize, direction: Direction, is_onward: bool) -> Way {
        let steps = self.steps();
        let goes_down = (direction == Direction::Backward) == is_onward;
        let next =
            |at: usize| if goes_down { &steps[at].successors } else { &steps[at].predecessors };
        let starts = if is_onward { next(anchor).to_vec() } else { vec![anchor] };
        // A fence without an instruction is crossed only along with something that has one.
        let mut pending: VecDeque<_> = starts.into_iter().map(|at| (at, false, 0, None)).collect();
        let (mut seen, mut barred) = (FxHashSet::default(), VecDeque::new());
        while let Some((at, has_crossed, length, barrier)) =
            pending.pop_front().or_else(|| barred.pop_front())
        {
            if at == mover {
                let side = if goes_down { Side::Above } else { Side::Below };
                return barrier.map_or(Way::Free, |barrier| {
                    Way::Barred(length, Crossing { mover, barrier, side })
                });
            } else if !seen.insert((at, has_crossed)) {
                continue;
            }
            let (step, is_placed) = (&steps[at], !self.ties.of_step[at].is_empty());
            let holds = if goes_down {
                step.keeps_below(&steps[mover])
            } else {
                step.keeps_above(&steps[mover])
            };
            let bars = holds && (is_placed || (has_crossed && self.is_silent_fence(step)));
            let barrier = barrier.or(bars.then_some(at));
            let queue = if barrier.is_some() { &mut barred } else { &mut pending };
            queue.extend(
                next(at).iter().map(|&next| (next, has_crossed || is_placed, length + 1, barrier)),
            );
        }
        Way::None
    }

    fn is_silent_fence(&self, step: &Step) -> bool {
        step.atomic().is_some_and(|own| own.kind == AtomicKind::Fence)
            && self.translation.duty(step) == Duty::Floating
    }

    /// Two ordinary accesses of one basic block that have changed places around a fence which needs
    /// no instruction, as a compiler fence does.
    fn passes_a_silent_fence(&self, point: usize) -> Option<Crossing> {
        let steps = self.steps();
        let only = |point: usize| match self.points.all[point].candidates[..] {
            [only] if only.is_attested => Some(only.step),
            _ => None,
        };
        let mover = only(point)?;
        let rest =
            (mover + 1..steps.len()).take_while(|&at| !matches!(steps[at].action, Action::Start));
        let mut rest = rest.skip_while(|&at| {
            !(self.is_silent_fence(&steps[at]) && steps[at].keeps_above(&steps[mover]))
        });
        let (barrier, end) = (rest.next()?, rest.last()?);
        let site =
            |point: usize| self.translation.graph.flow.nodes[self.points.all[point].node].site;
        let before = |&at: &usize| match self.points.all[at].predecessors[..] {
            [only] if site(only) <= site(at) && self.points.all[only].successors.len() == 1 => {
                Some(only)
            }
            _ => None,
        };
        let is_held_below = |step: &Step| {
            step.memory.as_ref().is_some_and(|own| !own.is_private)
                && (step.writes() || steps[barrier].keeps_below(step))
        };
        let mut earlier = std::iter::successors(before(&point), before).filter_map(only);
        earlier
            .any(|other| (barrier..=end).contains(&other) && is_held_below(&steps[other]))
            .then_some(Crossing { mover, barrier, side: Side::Below })
    }

    pub fn fault(&self, Crossing { mover, barrier, side }: Crossing) -> Option<AssemblyFault> {
        let as_mover = |step: &Step| match (kind(step), &step.action) {
            (Some(kind), _) => Mover::Site(kind),
            (_, Action::Load { .. }) => Mover::Load,
            (_, Action::Store { .. }) => Mover::Store,
            _ => Mover::Call,
        };
        let (mover, barrier) = (&self.steps()[mover], &self.steps()[barrier]);
        Some(match kind(barrier) {
            Some(site) => AssemblyFault::Crossed { mover: as_mover(mover), side, site },
            None => AssemblyFault::Crossed {
                mover: as_mover(barrier),
                side: side.opposite(),
                site: kind(mover)?,
            },
        })
    }
}
