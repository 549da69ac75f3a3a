//! Finds the ordinary accesses that a site orders and that have no instruction on their side of it.

use super::Tied;
use super::forwarding::may_be_forwarded;
use super::motion::Crossing;
use super::points::Point;
use super::roles::Half;
use crate::listing::ir::{Action, Base, Step};
use crate::machine::analyse::{Access, Place};
use crate::model::execution::Flaw;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

pub enum Loss {
    /// The step has no instruction, or too few. The site was to make it known.
    Store { store: usize, site: usize },
    /// The load takes its value from an access on the other side of the site.
    Load { load: usize, site: usize },
    /// No instruction is known to be the step, and all that may be lie on the wrong side.
    Moved { point: usize, crossing: Crossing },
}

impl Tied<'_, '_, '_> {
    pub fn losses(&self) -> impl Iterator<Item = Loss> {
        let steps = self.steps();
        let is_held = move |&at: &usize| {
            self.translation.is_reached[at]
                && !steps[at].is_site()
                && steps[at].memory.as_ref().is_some_and(|own| !own.is_private)
        };
        let accesses =
            (0..steps.len()).filter(is_held).filter(|_| !self.translation.has_unknown_code);
        accesses.filter_map(|step| {
            self.loss(step).filter(|_| {
                !self.may_be_left_out(step)
                    && !self.may_share_a_load(step)
                    && !self.dies_unseen(step)
            })
        })
    }

    fn loss(&self, step: usize) -> Option<Loss> {
        let (own, points) = (&self.steps()[step], &self.points.of_step[step]);
        if own.writes() && !self.covers(points, step) {
            return Some(Loss::Store { store: step, site: self.publisher(step)? });
        } else if points.is_empty() {
            return Some(Loss::Load { load: step, site: self.forwarded_across(step)? });
        }
        let is_reload = own.reads() && own.memory.as_ref()?.may_be_local;
        let is_attested = |&point: &usize| {
            self.points.all[point].candidates.iter().any(|own| own.step == step && own.is_attested)
        };
        (!is_reload && !points.iter().all(is_attested)).then_some(())?;
        let mut crossings =
            points.iter().map(|&point| Some((point, self.crossing(point, &[step])?)));
        let (point, crossing) = crossings.next()??;
        let is_explained = |point: usize| {
            let all = self.points.all[point].candidates.iter().map(|own| own.step).collect_vec();
            self.crossing(point, &all).is_none()
        };
        let is_merged = |&own: &usize| self.may_be_merged_into(own, step) && is_explained(own);
        // A load that is folded into another instruction has no clue either, and may be in its place.
        let may_be_in_place =
            if own.writes() { points.iter().any(is_merged) } else { is_explained(point) };
        (!may_be_in_place).then_some(())?;
        crossings.all(|own| own.is_some()).then_some(Loss::Moved { point, crossing })
    }

    fn access_of(&self, point: &Point) -> Option<&Access> {
        let is_exact = self
            .translation
            .instruction(point.node)
            .is_some_and(|own| own.flaw != Some(Flaw::Inexact));
        self.translation
            .graph
            .flow
            .event(point.node)
            .access()
            .filter(|own| is_exact && own.bits > 0)
    }

    /// Whether the instructions are enough for a store. Those of a short copy must reach each byte.
    fn covers(&self, points: &[usize], step: usize) -> bool {
        const LONGEST_WITHOUT_A_LOOP: u32 = 512;
        let store = &self.steps()[step];
        let bits = store.memory.as_ref().and_then(|own| own.bits);
        let Some(bits) = bits
            .filter(|&bits| store.instruction.opcode == "call" && bits <= LONGEST_WITHOUT_A_LOOP)
        else {
            return !points.is_empty();
        };
        let may_be_all = |&point: &usize| {
            self.access_of(&self.points.all[point]).is_none_or(|own| own.place == Place::Stack)
        };
        points.iter().any(may_be_all) || self.bits_reached(step, points) >= bits
    }

    /// The back end leaves out a store of nothing, and one of an argument to the slot that it came
    /// in. It also merges neighbours into one wider instruction, which has the location of one of them.
    fn may_be_left_out(&self, step: usize) -> bool {
        let (steps, translation) = (self.steps(), self.translation);
        let is_local = steps[step]
            .memory
            .as_ref()
            .is_some_and(|own| matches!(own.address.base, Base::Stack(_)));
        let came_on_the_stack = |value| {
            translation
                .function
                .argument(value)
                .is_some_and(|index| translation.shapes.register_of(index).is_none())
        };
        let is_start = |at: &usize| matches!(steps[*at].action, Action::Start);
        let block = (0..step).rfind(is_start).unwrap_or(0)
            ..(step..steps.len()).find(is_start).unwrap_or(steps.len());
        let half = if steps[step].writes() { Half::Write } else { Half::Read };
        let takes_it_in = |(other, &point): (usize, &usize)| {
            let (point, bits) =
                (&self.points.all[point], steps[other].memory.as_ref().and_then(|own| own.bits));
            let access = translation.graph.flow.event(point.node).access();
            point.half == half
                && self.access_of(point).is_none_or(|own| bits != Some(own.bits.into()))
                && access.is_some_and(|own| !self.candidates.is_elsewhere(point.node, own, step))
        };
        let others = block.filter(|&other| other != step);
        steps[step].stored_value().is_some_and(|value| {
            matches!(value, "undef" | "poison") || (is_local && came_on_the_stack(value))
        }) || others
            .flat_map(|other| self.points.of_step[other].iter().map(move |point| (other, point)))
            .any(takes_it_in)
    }

    /// Whether `step` accesses a local whose life ends before any site can see it.
    fn dies_unseen(&self, step: usize) -> bool {
        let steps = &self.steps()[step..];
        let Some(Base::Stack(local)) = steps[0].memory.as_ref().map(|own| &own.address.base) else {
            return false;
        };
        let bound = steps.iter().find(|own| own.is_site() || matches!(own.action, Action::Start));
        let line = |step: &Step<'_>| step.instruction.line.as_ptr();
        let instructions = self.translation.function.instructions();
        let mut between = instructions
            .skip_while(|own| own.line.as_ptr() != line(&steps[0]))
            .take_while(|own| Some(own.line.as_ptr()) != bound.map(line));
        between.any(|own| own.ends_life_of(local))
    }

    /// Equal loads of two branches become one, with the location of either.
    fn may_share_a_load(&self, step: usize) -> bool {
        let is_like_it = |(index, point): (usize, &Point)| {
            let access = self
                .translation
                .graph
                .flow
                .event(point.node)
                .access()
                .filter(|own| own.place == Place::Shared);
            let is_plain = point.candidates.iter().any(|own| !self.steps()[own.step].is_site());
            point.half == Half::Read
                && is_plain
                && access.is_some_and(|own| !self.candidates.is_elsewhere(point.node, own, step))
                && self.crossing(index, &[step]).is_none()
        };
        self.steps()[step].reads() && self.points.all.iter().enumerate().any(is_like_it)
    }

    /// The nearest site after `store` that orders it, on a path that does not store there again.
    fn publisher(&self, store: usize) -> Option<usize> {
        let steps = self.steps();
        let (mut pending, mut seen) =
            (VecDeque::from(steps[store].successors.to_vec()), FxHashSet::default());
        while let Some(at) = pending.pop_front() {
            if steps[at].keeps_above(&steps[store]) {
                return Some(at);
            } else if !(steps[at].writes() && overlap(&steps[at], &steps[store])) && seen.insert(at)
            {
                pending.extend(&steps[at].successors);
            }
        }
        None
    }

    /// The site that keeps `load` below it, if the nearest access to the same place is above that.
    fn forwarded_across(&self, load: usize) -> Option<usize> {
        let steps = self.steps();
        let is_needed = steps[load]
            .instruction
            .result()
            .is_some_and(|name| self.translation.function.needs(name));
        (is_needed && !steps[load].memory.as_ref()?.may_be_local).then_some(())?;
        (!may_be_forwarded(steps, load)).then_some(())?;
        let (mut pending, mut seen) = (
            steps[load].predecessors.iter().map(|&at| (at, None)).collect::<VecDeque<_>>(),
            FxHashSet::default(),
        );
        while let Some((at, site)) = pending.pop_front() {
            if at != load && overlap(&steps[at], &steps[load]) {
                return site;
            } else if seen.insert(at) {
                let site = site.or(steps[at].keeps_below(&steps[load]).then_some(at));
                pending.extend(steps[at].predecessors.iter().map(|&at| (at, site)));
            }
        }
        None
    }
}

/// Whether the two are of one object, and may share a byte.
fn overlap(a: &Step, b: &Step) -> bool {
    a.memory.as_ref().zip(b.memory.as_ref()).is_some_and(|(a, b)| {
        a.address.base == b.address.base && !a.address.is_apart_from(a.bits, &b.address, b.bits)
    })
}
