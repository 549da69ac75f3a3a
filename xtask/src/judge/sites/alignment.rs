//! Lays the paths of the assembly on those of the IR, without listing any.
//!
//! One pass forwards finds what the IR expects at each point, and one backwards what the rest of
//! the assembly can serve. A point is tied to the candidates that lie in both.

use super::automaton::{Automaton, Expected};
use super::candidates::Candidate;
use super::points::{Point, Points};
use crate::machine::analyse::{Event, Flow};
use std::collections::BTreeSet;

pub struct Alignment<'l> {
    points: &'l Points,
    automaton: &'l Automaton,
    /// The edges that no path of the IR has, and that are taken not to run.
    cut: &'l BTreeSet<(usize, usize)>,
    /// Before each point.
    expected: Vec<Expected>,
    served: Vec<Expected>,
}

/// A place that the assembly reaches and the IR cannot.
pub struct Break {
    /// The edge that fails. `from` is `None` if the point `to` fails however it is reached.
    pub from: Option<usize>,
    pub to: usize,
    pub expected: Expected,
    pub served: Expected,
}

impl<'l> Alignment<'l> {
    pub fn new(
        points: &'l Points,
        automaton: &'l Automaton,
        cut: &'l BTreeSet<(usize, usize)>,
    ) -> Self {
        let nothing = vec![automaton.nothing(); points.all.len()];
        let mut alignment =
            Self { points, automaton, cut, expected: nothing.clone(), served: nothing };
        alignment.go_forwards();
        alignment.go_backwards();
        alignment
    }

    fn successors(&self, point: usize) -> impl Iterator<Item = usize> + use<'l> {
        let cut = self.cut;
        self.points.all[point]
            .successors
            .iter()
            .copied()
            .filter(move |&next| !cut.contains(&(point, next)))
    }

    fn go_forwards(&mut self) {
        self.expected[Points::ENTRY] = self.automaton.at_entry.clone();
        for &pad in &self.points.landing_pads {
            self.expected[pad] = self.automaton.at_landing_pads.clone();
        }
        let mut pending: BTreeSet<_> =
            self.points.landing_pads.iter().copied().chain([Points::ENTRY]).collect();
        while let Some(point) = pending.pop_first() {
            let after = self.expected_after(point);
            for next in self.successors(point) {
                if !after.is_subset(&self.expected[next]) {
                    self.expected[next].union_with(&after);
                    pending.insert(next);
                }
            }
        }
    }

    fn expected_after(&self, point: usize) -> Expected {
        let mut after = match self.points.all[point].is_optional {
            true => self.expected[point].clone(),
            false => self.automaton.nothing(),
        };
        for candidate in self.expected_candidates(point) {
            self.automaton.add_results(candidate.step, candidate.passage, &mut after);
        }
        after
    }

    fn expected_candidates(&self, point: usize) -> impl Iterator<Item = &'l Candidate> {
        self.points.all[point].candidates.iter().filter(move |candidate| {
            self.automaton
                .sources(candidate.step, candidate.passage)
                .any(|own| self.expected[point][own])
        })
    }

    /// A path counts only if it comes to an end, or a loop would vouch for itself. Where none does,
    /// as in the main loop of a firmware, any state is served until the contrary shows.
    fn go_backwards(&mut self) {
        let all = &self.points.all;
        let mut ends = vec![false; all.len()];
        let mut pending: Vec<_> = (0..all.len())
            .filter(|&point| self.successors(point).all(|next| next == point))
            .collect();
        while let Some(point) = pending.pop() {
            if !std::mem::replace(&mut ends[point], true) {
                pending.extend(&all[point].predecessors);
            }
        }
        for point in (0..all.len()).filter(|&point| !ends[point]) {
            self.served[point].insert_range(..);
        }
        for wanted in [false, true] {
            let mut pending: BTreeSet<_> =
                (0..all.len()).filter(|&point| ends[point] == wanted).collect();
            while let Some(point) = pending.pop_last() {
                let served = self.served_before(point);
                if served != self.served[point] {
                    self.served[point] = served;
                    pending
                        .extend(all[point].predecessors.iter().filter(|&&own| ends[own] == wanted));
                }
            }
        }
    }

    fn served_after(&self, point: usize) -> Expected {
        let mut after = self.automaton.nothing();
        self.successors(point).for_each(|next| after.union_with(&self.served[next]));
        if self.successors(point).all(|next| next == point) {
            after.insert(self.automaton.dead_end());
        }
        after
    }

    fn served_before(&self, point: usize) -> Expected {
        let (Point { candidates, is_optional, .. }, after) =
            (&self.points.all[point], self.served_after(point));
        let mut before = if *is_optional { after.clone() } else { self.automaton.nothing() };
        for &Candidate { step, passage, .. } in candidates {
            if self.automaton.leads_to(step, passage, &after) {
                before.extend(self.automaton.sources(step, passage));
            }
        }
        before
    }

    /// The candidates that `point` is on some path that both have.
    pub fn ties(&self, point: usize) -> Vec<Candidate> {
        if self.points.all[point].candidates.is_empty() {
            return Vec::new();
        }
        let after = self.served_after(point);
        let leads_on = |own: &&Candidate| self.automaton.leads_to(own.step, own.passage, &after);
        self.expected_candidates(point).filter(leads_on).copied().collect()
    }

    /// Whether `point` is no step at all on some path that both have.
    pub fn can_be_passed(&self, point: usize) -> bool {
        self.points.all[point].is_optional
            && !self.expected[point].is_disjoint(&self.served_after(point))
    }

    pub fn is_broken(&self, from: usize, to: usize) -> bool {
        let expected = self.expected_after(from);
        self.automaton.goes_on(&expected) && expected.is_disjoint(&self.served[to])
    }

    /// A point that nothing expected comes first, since all edges before it are broken too.
    pub fn first_break(&self, flow: &Flow) -> Option<Break> {
        let sure = self.surely_reached(flow);
        let unexpected = sure.iter().copied().find(|&point| {
            !self.points.all[point].is_optional
                && self.automaton.goes_on(&self.expected[point])
                && self.expected_candidates(point).next().is_none()
        });
        if let Some(to) = unexpected {
            let mut served = self.automaton.nothing();
            for candidate in &self.points.all[to].candidates {
                served.extend(self.automaton.sources(candidate.step, candidate.passage));
            }
            return Some(Break { from: None, to, expected: self.expected[to].clone(), served });
        }
        let edges = sure.iter().filter(|&&from| self.surely_goes_on(from, flow));
        let edges = edges.flat_map(|&from| {
            self.successors(from).filter(move |&to| to != from).map(move |to| (from, to))
        });
        let is_served = |point: usize| !self.expected[point].is_disjoint(&self.served[point]);
        let broken = edges.filter(|&(from, to)| {
            self.automaton.goes_on(&self.served[to]) && self.is_broken(from, to)
        });
        // The fault lies where a bad path meets a good one, or else as late as it shows.
        let (from, to) = broken.max_by_key(|&(_, to)| is_served(to))?;
        Some(Break {
            from: Some(from),
            to,
            expected: self.expected_after(from),
            served: self.served[to].clone(),
        })
    }

    /// The flow has edges that never run: from a jump to every table, and from an indirect call that
    /// does not return to whatever stands after it.
    fn surely_goes_on(&self, point: usize, flow: &Flow) -> bool {
        let node = &flow.nodes[self.points.all[point].node];
        match node.event {
            Event::IndirectJump => node.site.is_some(),
            Event::Call(_) => {
                !self.expected_candidates(point).any(|own| self.automaton.diverges(own.step))
            }
            _ => true,
        }
    }

    /// Nearest first. What follows an edge that may not run counts if the IR can run it.
    fn surely_reached(&self, flow: &Flow) -> Vec<usize> {
        let mut found = indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::default();
        found.extend([Points::ENTRY].iter().chain(&self.points.landing_pads));
        let mut position = 0;
        while let Some(&point) = found.get_index(position) {
            let is_sure = self.surely_goes_on(point, flow);
            found.extend(
                self.successors(point).filter(|&next| is_sure || !self.is_broken(point, next)),
            );
            position += 1;
        }
        found.into_iter().collect()
    }
}
