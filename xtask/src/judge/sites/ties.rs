//! Ties points to steps. Where the two graphs do not agree, finds the least that explains it.

use super::Translation;
use super::alignment::{Alignment, Break};
use super::automaton::{Automaton, State};
use super::candidates::Candidate;
use super::points::Points;
use super::roles::{Duty, Passage};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// The alignment is made again after each repair. Past so many, the rest is not tied.
const MOST_REPAIRS: usize = 24;
/// What it costs to explain a break by a lost site, and by a lost call. Calls are seldom lost.
const COSTS: [u32; 2] = [2, 5];
const HIGHEST_COST: u32 = 8;

#[derive(Default)]
pub struct Ties {
    /// For each point.
    pub of_point: Vec<Vec<Candidate>>,
    pub can_be_passed: Vec<bool>,
    /// For each step, the points that are tied to it.
    pub of_step: Vec<Vec<usize>>,
    /// The steps that a path of the assembly goes without.
    pub skipped: BTreeSet<usize>,
    /// The steps whose loop a path leaves before it has written.
    pub abandoned: BTreeSet<usize>,
    /// The points that run where the IR has none of their candidates.
    pub strays: BTreeSet<usize>,
    /// The steps next to a disagreement that no site explains.
    pub doubtful: BTreeSet<usize>,
    pub is_repaired: bool,
    /// Of the IR as it is, before any repair.
    pub automaton: Automaton,
}

struct Repairer<'r, 't, 'a> {
    translation: &'r Translation<'t, 'a>,
    points: &'r mut Points,
    duties: Vec<Duty>,
    cut: BTreeSet<(usize, usize)>,
    ties: Ties,
}

/// Makes the points of the repairs optional.
pub fn tie(translation: &Translation, points: &mut Points) -> Ties {
    let duties = translation.steps.steps.iter().map(|step| translation.duty(step)).collect_vec();
    let as_it_is = Automaton::new(translation.steps, &duties);
    let mut repairer = Repairer {
        translation,
        points,
        duties: duties.clone(),
        cut: BTreeSet::new(),
        ties: Ties::default(),
    };
    repairer.skip_sites_without_code();
    for repairs in 0.. {
        let repaired = (repairer.duties != duties)
            .then(|| Automaton::new(translation.steps, &repairer.duties));
        let automaton = repaired.as_ref().unwrap_or(&as_it_is);
        let alignment = Alignment::new(repairer.points, automaton, &repairer.cut);
        match alignment.first_break(&translation.graph.flow) {
            Some(found) if repairs < MOST_REPAIRS => repairer.repair(&found, automaton),
            unrepaired => {
                let (all, ties) = (0..repairer.points.all.len(), &mut repairer.ties);
                ties.doubtful.extend(translation.sites.iter().filter(|_| unrepaired.is_some()));
                ties.is_repaired = repairs > 0;
                ties.of_point = all.clone().map(|point| alignment.ties(point)).collect();
                ties.can_be_passed = all.map(|point| alignment.can_be_passed(point)).collect();
                break;
            }
        }
    }
    let mut ties = Ties { automaton: as_it_is, ..repairer.ties };
    ties.of_step = vec![Vec::new(); translation.steps.steps.len()];
    for (point, tied) in ties.of_point.iter().enumerate() {
        tied.iter().for_each(|candidate| ties.of_step[candidate.step].push(point));
    }
    ties
}

impl Repairer<'_, '_, '_> {
    /// They end up with no ties, and cost no repair.
    fn skip_sites_without_code(&mut self) {
        let candidates = self.points.all.iter().flat_map(|point| &point.candidates);
        let with_code: FxHashSet<_> = candidates
            .filter(|own| own.passage.contains(Passage::TO_END))
            .map(|own| own.step)
            .collect();
        for &site in self.translation.sites.iter().filter(|site| !with_code.contains(site)) {
            if self.duties[site] == Duty::Strict {
                self.duties[site] = Duty::Optional;
                self.release_points_of(site);
            }
        }
    }

    /// What is left of a loop, such as its load-linked, may be passed.
    fn release_points_of(&mut self, step: usize) {
        for point in &mut self.points.all {
            point.is_optional |=
                point.candidates.iter().any(|own| own.step == step && !own.passage.is_empty());
        }
    }

    fn repair(&mut self, found: &Break, automaton: &Automaton) {
        let steps = &self.translation.steps.steps;
        let is_site = |step: &usize| steps[*step].is_site();
        let at = &self.points.all[found.to];
        let is_displaced = found.from.is_none()
            && at.candidates.iter().any(|own| self.ties.skipped.contains(&own.step));
        let neighbours = || {
            let members = found.expected.ones().chain(found.served.ones());
            members
                .filter_map(|member| automaton.state(member))
                .map(|state| state.step)
                .filter(is_site)
                .collect_vec()
        };
        if let Some(lost) = self.fewest_lost(found, automaton).filter(|_| !is_displaced) {
            if !lost.iter().all(|state| is_site(&state.step)) {
                self.ties.doubtful.extend(neighbours());
            }
            lost.into_iter().for_each(|state| self.skip(state));
        } else if found.from.is_none() && found.to != Points::EXIT {
            if !at.candidates.iter().any(|own| is_site(&own.step)) {
                self.ties.doubtful.extend(neighbours());
            }
            self.make_stray(found.to);
        } else if let Some(point) = self.stray_near(found, automaton) {
            self.make_stray(point);
        } else {
            self.ties.doubtful.extend(neighbours());
            let into = self.points.all[found.to]
                .predecessors
                .iter()
                .filter(|&&from| found.from.is_none_or(|own| own == from));
            self.cut.extend(into.map(|&from| (from, found.to)));
        }
    }

    fn skip(&mut self, State { step, is_open }: State) {
        if is_open {
            self.ties.abandoned.insert(step);
            let candidates = self.points.all.iter_mut().flat_map(|point| &mut point.candidates);
            let opening =
                candidates.filter(|own| own.step == step && own.passage.contains(Passage::TO_OPEN));
            opening.for_each(|own| own.passage |= Passage::TO_END);
        } else {
            self.ties.skipped.insert(step);
            self.duties[step] = Duty::Optional;
        }
    }

    /// All the nodes of its instruction go with it.
    fn make_stray(&mut self, point: usize) {
        let nodes = &self.translation.graph.flow.nodes;
        let site = nodes[self.points.all[point].node].site;
        for (index, own) in self.points.all.iter_mut().enumerate() {
            if nodes[own.node].site == site && !std::mem::replace(&mut own.is_optional, true) {
                self.ties.strays.insert(index);
            }
        }
    }

    /// The cheapest run of steps from what is expected to what is served.
    fn fewest_lost(&self, found: &Break, automaton: &Automaton) -> Option<Vec<State>> {
        let mut queue: BinaryHeap<_> =
            found.expected.ones().map(|member| Reverse((0, member, Vec::new()))).collect();
        let mut seen = FxHashSet::default();
        while let Some(Reverse((cost, member, mut lost))) = queue.pop() {
            let Some(state) = automaton.state(member).filter(|_| seen.insert(member)) else {
                continue;
            };
            if found.served[member] {
                return Some(
                    lost.into_iter().filter_map(|member| automaton.state(member)).collect(),
                );
            }
            let cost =
                cost + COSTS[usize::from(!self.translation.steps.steps[state.step].is_site())];
            if cost <= HIGHEST_COST {
                lost.push(member);
                queue.extend(
                    automaton.after(member).ones().map(|next| Reverse((cost, next, lost.clone()))),
                );
            }
        }
        None
    }

    /// A site's instruction on either side of a broken edge, without which the edge is whole.
    fn stray_near(&mut self, found: &Break, automaton: &Automaton) -> Option<usize> {
        let from = found.from.or(self.points.all[found.to].predecessors.first().copied())?;
        let mut suspects = self.nearest_required(from, true);
        suspects.extend(self.nearest_required(found.to, false));
        suspects.into_iter().take(4).find(|&suspect| {
            self.points.all[suspect].is_optional = true;
            let is_whole =
                !Alignment::new(self.points, automaton, &self.cut).is_broken(from, found.to);
            self.points.all[suspect].is_optional = false;
            is_whole
        })
    }

    fn nearest_required(&self, start: usize, goes_back: bool) -> Vec<usize> {
        let (mut pending, mut seen, mut found) = (vec![start], FxHashSet::default(), Vec::new());
        while let Some(at) = pending.pop() {
            let point = &self.points.all[at];
            if !seen.insert(at) {
            } else if point.is_optional {
                pending.extend(if goes_back { &point.predecessors } else { &point.successors });
            } else if point
                .candidates
                .iter()
                .all(|own| self.translation.steps.steps[own.step].is_site())
            {
                found.push(at);
            }
        }
        found
    }
}
