//! From the ties of a function to its findings, and to the count of its sites.

use super::candidates::Candidates;
use super::losses::Loss;
use super::motion::Crossing;
use super::points::Points;
use super::roles::kind;
use super::rules::{ORDERS, PRESENT};
use super::run::{Runner, Runs};
use super::{Blame, Judgement, Tied, Translation, ties};
use crate::listing::ir::{Instruction, Step};
use crate::machine::analyse::{AccessKind, Direction, Event};
use crate::model::atomic::Ordering;
use crate::model::fault::{AssemblyFault, Mover, Side};
use crate::model::sites::Doubt;
use crate::model::{Fault, Finding, Note, Rule};
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// A finding, with the node that shows it.
pub type Shown = (Finding, Option<usize>);

/// `others` are the findings of other rules, which get their sites here.
pub fn judge<'a>(
    translation: &Translation<'_, 'a>,
    others: Vec<Shown>,
    runner: Runner<'_, 'a>,
    judgement: &mut Judgement<'a>,
) {
    let candidates = Candidates::new(translation);
    if candidates.are_too_many() {
        let unplaced = others.into_iter().map(|(finding, _)| Blame { finding, sites: Vec::new() });
        judgement.findings.extend(unplaced);
        return judgement.leave_all_untied(translation.steps, Doubt::TooLarge);
    }
    let mut points = Points::new(translation, &candidates);
    let ties = ties::tie(translation, &mut points);
    let tied = Tied { translation, candidates: &candidates, points, ties };
    let blame = |(finding, node): Shown| Blame {
        finding,
        sites: node.map(|node| tied.sites_around(node)).unwrap_or_default(),
    };
    judgement.findings.extend(others.into_iter().map(blame));
    tied.verdict(runner, judgement);
    judgement.ties = tied.sites_by_node().into_group_map().into_iter().collect();
}

pub fn shown(rule: &Rule, fault: AssemblyFault, node: Option<usize>) -> Shown {
    (Finding::new(rule, fault), node)
}

impl<'a> Tied<'_, '_, 'a> {
    /// A point without ties may be any of its candidates.
    fn sites_by_node(&self) -> impl Iterator<Item = (usize, Instruction<'a>)> {
        let points = self.points.all.iter().zip(&self.ties.of_point);
        let steps = points.filter(|(point, _)| !point.is_barrier).flat_map(|(point, ties)| {
            let steps = if ties.is_empty() { &point.candidates[..] } else { ties };
            steps.iter().map(|own| (point.node, own.step))
        });
        let sites = steps.filter(|&(_, step)| self.steps()[step].is_site()).unique();
        sites.map(|(node, step)| (node, self.steps()[step].instruction))
    }

    /// The block or the loop that `node` lies in.
    fn sites_around(&self, node: usize) -> Vec<Instruction<'a>> {
        let graph = self.translation.graph;
        let (direction, ends): (_, fn(&Event) -> bool) = match graph.is_hand_written(node) {
            true => (Direction::Backward, |event| *event == Event::InlineAsm),
            false => (Direction::Forward, |event| event.kind().is_some_and(AccessKind::is_atomic)),
        };
        let nodes = if ends(graph.flow.event(node)) {
            vec![node]
        } else {
            graph.flow.reach([node], direction, ends)
        };
        let points = nodes
            .into_iter()
            .filter(|&own| ends(graph.flow.event(own)))
            .flat_map(|own| self.points.of_node(own));
        let steps = points
            .filter(|&point| !self.points.all[point].is_barrier)
            .flat_map(|point| &self.ties.of_point[point]);
        let mut steps = steps
            .map(|own| own.step)
            .sorted()
            .dedup()
            .map(|step| &self.steps()[step])
            .collect_vec();
        // Where loops are merged, a barrier in one is on the paths of those that release.
        let releases = |step: &&Step| {
            step.atomic().and_then(|own| own.ordering).is_some_and(Ordering::releases)
        };
        if matches!(graph.flow.event(node), Event::Barrier(_)) && steps.iter().any(releases) {
            steps.retain(releases);
        }
        steps.into_iter().map(|step| step.instruction).collect()
    }

    fn verdict(&self, runner: Runner<'_, 'a>, judgement: &mut Judgement<'a>) {
        let (steps, mut found, mut tied) = (self.steps(), Vec::new(), Vec::new());
        for &step in &self.translation.sites {
            let mut own = Vec::new();
            match self.judge(step, &mut own) {
                Ok(()) => tied.push(step),
                Err(doubt) => judgement.leave_untied(&steps[step], doubt),
            }
            found.extend(own.into_iter().map(|finding| (step, finding)));
        }
        let moved_calls = self.ties.skipped.iter().filter(|&&step| !steps[step].is_site());
        let moved_calls = moved_calls.filter_map(|&call| {
            self.strays_of(call).find_map(|point| Some((point, self.crossing(point, &[call])?)))
        });
        for (point, crossing) in self.crossings().chain(moved_calls) {
            found.extend(self.crossed(point, crossing).map(|finding| (crossing.barrier, finding)));
        }
        for loss in self.losses() {
            if let Loss::Load { load, site } = loss {
                judgement.lost_loads.push((steps[site].instruction, load));
            }
            found.extend(self.lost(loss));
        }
        let automaton = &self.ties.automaton;
        // Any repair has made its finding or its doubt already.
        let passed_by = (!self.ties.is_repaired).then(|| self.sites_passed_by(automaton));
        for step in self
            .sites_without_an_instruction(automaton)
            .into_iter()
            .chain(passed_by.into_iter().flatten())
        {
            found.extend(self.missing(step).into_iter().map(|finding| (step, finding)));
        }
        for step in self.sites_out_of_their_loops() {
            found.extend(
                kind(&steps[step])
                    .map(|kind| (step, shown(&PRESENT, AssemblyFault::OutOfItsLoop(kind), None))),
            );
        }
        let broken: FxHashSet<_> = found.iter().map(|(step, _)| *step).collect();
        judgement.tally.tied = tied.len();
        tied.retain(|step| !broken.contains(step));
        let Runs { departure, gaps } = runner.run(self, &broken, &tied);
        gaps.into_iter().for_each(|(step, gap)| judgement.leave_unrun(&steps[step], gap));
        found.extend(departure.map(|(step, finding)| (step, (finding, None))));
        // A known bug may explain a load that is gone, and must not hide one that has moved.
        let sameness = |(step, (finding, node)): &(usize, Shown)| {
            let is_crossing =
                matches!(finding.fault, Fault::Assembly(AssemblyFault::Crossed { .. }));
            (*step, finding.fault.clone(), is_crossing && node.is_none())
        };
        for (step, (finding, node)) in found.into_iter().unique_by(sameness) {
            let line = node.and_then(|node| self.translation.graph.line(node));
            let instruction =
                line.map(|line| Note::Instruction(line.text.split_whitespace().join(" ")));
            let finding = finding.with(instruction).with([self.quote(step)]);
            judgement.findings.push(Blame { finding, sites: vec![steps[step].instruction] });
        }
    }

    fn quote(&self, step: usize) -> Note {
        Note::IrInstruction(self.steps()[step].instruction.without_metadata().to_owned())
    }

    pub fn crossed(&self, point: usize, crossing: Crossing) -> Option<Shown> {
        let finding =
            Finding::new(&ORDERS, self.fault(crossing)?).with([self.quote(crossing.mover)]);
        Some((finding, Some(self.points.all[point].node)))
    }

    /// With the site that it is about.
    fn lost(&self, loss: Loss) -> Option<(usize, Shown)> {
        let (fault, access, site) = match loss {
            Loss::Moved { point, crossing } => {
                return Some((crossing.barrier, self.crossed(point, crossing)?));
            }
            Loss::Store { store, site } => {
                (AssemblyFault::StoreDropped(kind(&self.steps()[site])?), store, site)
            }
            Loss::Load { load, site } => (
                AssemblyFault::Crossed {
                    mover: Mover::Load,
                    side: Side::Above,
                    site: kind(&self.steps()[site])?,
                },
                load,
                site,
            ),
        };
        Some((site, (Finding::new(&ORDERS, fault).with([self.quote(access)]), None)))
    }
}
