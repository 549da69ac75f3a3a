//! Finds the sites that have no instruction to themselves.
//!
//! The copies of an unrolled loop look alike, so each may be tied to the instructions of all. Yet two
//! sites share one instruction only where LLVM has merged them, which takes equal code after both.

use super::Tied;
use super::automaton::Automaton;
use super::roles::{Passage, kind};
use crate::listing::ir::{Action, AtomicKind};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// Futures are told apart up to so many steps ahead.
const LOOK_AHEAD: usize = 12;

impl Tied<'_, '_, '_> {
    /// One site of each class that is left over when classes and instructions are paired off.
    pub fn sites_without_an_instruction(&self, automaton: &Automaton) -> Vec<usize> {
        let (steps, flow) = (self.steps(), &self.translation.graph.flow);
        // A pair counts by its store, and a barrier may serve any number of fences.
        let instructions = |step: usize| {
            let points = self.ties.of_step[step].iter().map(|&point| &self.points.all[point]);
            let ends = points.filter(move |point| {
                let writes = flow
                    .event(point.node)
                    .kind()
                    .is_none_or(|own| own.writes() || !steps[step].writes());
                writes
                    && point
                        .candidates
                        .iter()
                        .any(|own| own.step == step && own.passage.contains(Passage::TO_END))
            });
            ends.filter_map(|point| Some((flow.nodes[point.node].site?, point.half as u8)))
                .unique()
                .collect_vec()
        };
        let is_counted = |&step: &usize| {
            steps[step].atomic().is_none_or(|own| own.kind != AtomicKind::Fence)
                && !matches!(steps[step].action, Action::Barrier(_))
        };
        let sites = self.translation.sites.iter().copied().filter(is_counted);
        let options = sites
            .map(|step| (step, instructions(step)))
            .filter(|(_, own)| !own.is_empty())
            .collect_vec();
        if unmatched(options.iter().map(|(_, own)| own.clone()).collect()).is_empty() {
            return Vec::new();
        }
        let futures = self.futures(automaton);
        let classes = options
            .into_iter()
            .into_group_map_by(|(step, _)| futures[step])
            .into_values()
            .sorted()
            .collect_vec();
        let options = classes
            .iter()
            .map(|class| class.iter().flat_map(|(_, own)| own.iter().copied()).unique().collect());
        // An instruction that has lost its location is known to be merged.
        let is_merged = |step: usize| {
            self.ties.of_step[step].iter().any(|&point| {
                self.ties.of_point[point].len() > 1
                    && !self.candidates.is_located(self.points.all[point].node)
            })
        };
        unmatched(options.collect())
            .into_iter()
            .map(|class| classes[class][0].0)
            .filter(|&step| !is_merged(step))
            .collect()
    }

    /// Numbers the placed steps so that two are equal if the same kinds of step can follow both.
    fn futures(&self, automaton: &Automaton) -> FxHashMap<usize, usize> {
        let steps = self.steps();
        let placed = (0..automaton.dead_end())
            .step_by(2)
            .filter_map(|member| Some((automaton.state(member)?.step, member)))
            .collect_vec();
        let label = |step: usize| {
            (
                kind(&steps[step]).is_some(),
                steps[step].reads(),
                if let Action::Call(call) = &steps[step].action { call.callee } else { None },
            )
        };
        let mut classes: FxHashMap<_, _> = placed.iter().map(|&(step, _)| (step, 0)).collect();
        for _ in 0..LOOK_AHEAD {
            let mut numbers = FxHashMap::default();
            let refined = placed.iter().map(|&(step, member)| {
                let next = automaton
                    .after(member)
                    .ones()
                    .filter_map(|own| automaton.state(own))
                    .map(|own| classes[&own.step]);
                let fresh = numbers.len();
                (
                    step,
                    *numbers
                        .entry((label(step), next.sorted().dedup().collect_vec()))
                        .or_insert(fresh),
                )
            });
            classes = refined.collect();
        }
        classes
    }
}

/// The indices of the lists that get no member of their own in a largest matching.
fn unmatched(options: Vec<Vec<(usize, u8)>>) -> Vec<usize> {
    let mut owners = FxHashMap::default();
    let mut is_served = |start: usize| {
        // Breadth first, with the way back to `start` for each member that is reached.
        let (mut ways, mut seen) =
            (vec![(start, None::<(usize, (usize, u8))>)], FxHashSet::default());
        let mut position = 0;
        while let Some(&(list, _)) = ways.get(position) {
            if let Some(&free) = options[list].iter().find(|member| !owners.contains_key(*member)) {
                let mut link = Some((position, free));
                while let Some((at, member)) = link {
                    owners.insert(member, ways[at].0);
                    link = ways[at].1;
                }
                return true;
            }
            let taken = options[list].iter().filter(|&&member| seen.insert(member));
            ways.extend(taken.map(|&member| (owners[&member], Some((position, member)))));
            position += 1;
        }
        false
    };
    (0..options.len()).filter(|&list| !is_served(list)).collect()
}
