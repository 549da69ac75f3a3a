//! Holds each two instructions that follow one another to the IR.
//!
//! The alignment asks that each edge lie on some path of the IR. Where a conditional site has lost
//! one copy, each edge still does, but the way from the instruction before to the one after does not.

use super::Tied;
use super::automaton::{Automaton, Expected};
use super::points::Points;
use crate::machine::analyse::Event;
use rustc_hash::FxHashMap;

/// The points that are looked at after each one.
const FARTHEST: usize = 96;

impl Tied<'_, '_, '_> {
    /// The sites that alone would explain such a way.
    pub fn sites_passed_by(&self, automaton: &Automaton) -> Vec<usize> {
        let starts = (0..self.points.all.len())
            .filter(|&point| !self.points.all[point].is_optional || point == Points::ENTRY);
        starts.filter_map(|start| self.site_passed_after(start, automaton)).collect()
    }

    fn site_passed_after(&self, start: usize, automaton: &Automaton) -> Option<usize> {
        let flow = &self.translation.graph.flow;
        let mut first =
            if start == Points::ENTRY { automaton.at_entry.clone() } else { automaton.nothing() };
        for tie in &self.ties.of_point[start] {
            (!automaton.diverges(tie.step)).then_some(())?;
            automaton.add_results(tie.step, tie.passage, &mut first);
        }
        let (mut known, mut pending) =
            (FxHashMap::<usize, Expected>::default(), vec![(start, first)]);
        while let Some((from, expected)) = pending.pop() {
            (known.len() < FARTHEST).then_some(())?;
            for &next in &self.points.all[from].successors {
                let (point, own) = (
                    &self.points.all[next],
                    known.entry(next).or_insert_with(|| automaton.nothing()),
                );
                if !expected.is_subset(own) {
                    own.union_with(&expected);
                    let node = &flow.nodes[point.node];
                    let is_sure = !matches!(node.event, Event::Call(None))
                        && (node.site.is_some() || node.event != Event::IndirectJump);
                    let mut after = own.clone();
                    let met = point.candidates.iter().filter(|candidate| {
                        automaton
                            .sources(candidate.step, candidate.passage)
                            .any(|member| own[member])
                    });
                    met.for_each(|candidate| {
                        automaton.add_results(candidate.step, candidate.passage, &mut after)
                    });
                    pending.extend((point.is_optional && is_sure).then_some((next, after)));
                }
            }
        }
        let mut ends: Vec<_> =
            known.iter().filter(|(point, _)| !self.points.all[**point].is_optional).collect();
        ends.sort_by_key(|(point, _)| **point);
        ends.into_iter().find_map(|(&point, expected)| {
            let mut served = automaton.nothing();
            self.points.all[point]
                .candidates
                .iter()
                .for_each(|own| served.extend(automaton.sources(own.step, own.passage)));
            let lost = expected
                .ones()
                .filter(|_| expected.is_disjoint(&served))
                .filter_map(|member| Some((automaton.state(member)?, member)));
            let mut lost = lost.filter(|(state, member)| {
                !state.is_open
                    && self.steps()[state.step].is_site()
                    && !automaton.after(*member).is_disjoint(&served)
            });
            lost.next().map(|(state, _)| state.step)
        })
    }
}
