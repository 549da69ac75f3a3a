//! From the ties of a function to its findings, and to the count of its sites.

use super::candidates::{Candidate, Candidates};
use super::losses::Loss;
use super::motion::Crossing;
use super::operation::Written;
use super::points::Points;
use super::roles::{Duty, Half, Passage, is_atomic, is_idempotent, kind, selects};
use super::rules::{ORDERS, PRESENT};
use super::{Blame, Judgement, Tied, Translation, ties};
use crate::judge::atomics::provided::unordered;
use crate::judge::atomics::rules::{OPERATION, PAIRING, RETRY, STAYS_RMW, WIDTH};
use crate::listing::ir::{Action, AtomicKind, Instruction, Step};
use crate::machine::Concurrency;
use crate::machine::analyse::{Access, AccessKind, Direction, Event, Flow};
use crate::model::atomic::{Ordering, Width};
use crate::model::fault::{AssemblyFault, Mover, Side, SiteKind, Subject};
use crate::model::meaning::is_outlined;
use crate::model::sites::Doubt;
use crate::model::{Finding, Note, Rule};
use itertools::Itertools;

/// A finding, with the node that shows it.
type Shown = (Finding, Option<usize>);

/// `others` are the findings of other rules, which get their sites here.
pub fn judge<'a>(
    translation: &Translation<'_, 'a>,
    others: Vec<Shown>,
    judgement: &mut Judgement<'a>,
) {
    let candidates = Candidates::new(translation);
    let mut points = Points::new(translation, &candidates);
    let ties = ties::tie(translation, &mut points);
    let tied = Tied { translation, candidates: &candidates, points, ties };
    let blame = |(finding, node): Shown| Blame {
        finding,
        sites: node.map(|node| tied.sites_around(node)).unwrap_or_default(),
    };
    judgement.findings.extend(others.into_iter().map(blame));
    tied.verdict(judgement);
    judgement.ties = tied.sites_by_node().into_group_map().into_iter().collect();
}

fn shown(rule: &Rule, fault: AssemblyFault, node: Option<usize>) -> Shown {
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

    fn verdict(&self, judgement: &mut Judgement<'a>) {
        let (steps, mut found) = (self.steps(), Vec::new());
        for &step in &self.translation.sites {
            let mut own = Vec::new();
            match self.judge(step, &mut own) {
                Ok(()) => judgement.tally.tied += 1,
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
        found.extend(self.losses().filter_map(|loss| self.lost(loss)));
        for step in self.sites_without_an_instruction() {
            found.extend(self.missing(step).into_iter().map(|finding| (step, finding)));
        }
        for step in self.sites_out_of_their_loops() {
            found.extend(
                kind(&steps[step])
                    .map(|kind| (step, shown(&PRESENT, AssemblyFault::OutOfItsLoop(kind), None))),
            );
        }
        for (step, (finding, node)) in
            found.into_iter().unique_by(|(step, (finding, _))| (*step, finding.fault.clone()))
        {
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

    fn crossed(&self, point: usize, crossing: Crossing) -> Option<Shown> {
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

    fn strays_of(&self, step: usize) -> impl Iterator<Item = usize> {
        self.ties.strays.iter().copied().filter(move |&point| {
            self.points.all[point].candidates.iter().any(|own| own.step == step)
        })
    }

    /// The points that are known to be of `step`, whatever part they play.
    fn attested(&self, step: usize) -> impl Iterator<Item = usize> {
        let is_of_step = move |point: &usize| {
            self.points.all[*point].candidates.iter().any(|own| own.step == step && own.is_attested)
        };
        self.points.of_step[step]
            .iter()
            .copied()
            .filter(is_of_step)
            .filter(|&point| !self.points.all[point].is_barrier)
    }

    fn judge(&self, step: usize, found: &mut Vec<Shown>) -> Result<(), Doubt> {
        let (site, ties) = (&self.steps()[step], &self.ties);
        if self.translation.duty(site) == Duty::Floating {
            return self.judge_floating(step, found);
        }
        let is_lost = ties.skipped.contains(&step) || ties.of_step[step].is_empty();
        let strays = self.strays_of(step).collect_vec();
        let has_no_code = || {
            self.points.of_step[step].iter().all(|&point| {
                self.points.all[point]
                    .candidates
                    .iter()
                    .all(|own| own.step != step || !own.passage.contains(Passage::TO_END))
            })
        };
        if let Some(half) = self.lone_half(step) {
            found.push(half);
            return Ok(());
        } else if has_no_code() && !self.translation.has_unknown_code {
            found.extend(self.missing(step));
            return Ok(());
        } else if is_lost && !strays.is_empty() {
            let crossing = strays
                .iter()
                .find_map(|&point| self.crossed(point, self.crossing(point, &[step])?));
            return crossing.map(|finding| found.push(finding)).ok_or(Doubt::Moved);
        } else if ties.doubtful.contains(&step)
            || (is_lost && !ties.skipped.contains(&step) && self.has_unaligned_code(step))
        {
            return Err(Doubt::ControlFlow);
        } else if is_lost && self.translation.has_unknown_code && !ties.skipped.contains(&step) {
            return Err(Doubt::UnknownInstruction);
        } else if is_lost {
            found.extend(self.missing(step));
            return Ok(());
        }
        // A stray that may be several steps is a fault only if none of them was lost elsewhere.
        let is_surplus = |point: &&usize| {
            self.points.all[**point]
                .candidates
                .iter()
                .all(|own| !ties.skipped.contains(&own.step) && !ties.of_step[own.step].is_empty())
        };
        if let Some((&point, kind)) = strays.iter().find(is_surplus).zip(kind(site)) {
            found.push(shown(
                &PRESENT,
                AssemblyFault::Surplus(kind),
                Some(self.points.all[point].node),
            ));
        }
        let mapping = self.translation.rules.mapping;
        found.extend(
            self.shortfalls(step)
                .into_iter()
                .map(|own| (unordered(own.subject, mapping, own.requirement), Some(own.node))),
        );
        let results = ties.of_step[step]
            .iter()
            .map(|&point| self.judge_instruction(point, step, found))
            .collect_vec();
        results.into_iter().try_for_each(|own| own)?;
        self.is_unmistakable(step)
    }

    /// Whether an instruction that can only be a site, and may be `step`, lies on no path of the IR.
    fn has_unaligned_code(&self, step: usize) -> bool {
        self.points.all.iter().zip(&self.ties.of_point).any(|(point, tied)| {
            !point.is_optional
                && tied.is_empty()
                && point
                    .candidates
                    .iter()
                    .any(|own| own.step == step && own.passage.contains(Passage::TO_END))
        })
    }

    /// A load-linked of a step that writes and no store-conditional after it, or the reverse.
    fn lone_half(&self, step: usize) -> Option<Shown> {
        let (translation, flow) = (self.translation, &self.translation.graph.flow);
        let only_writes = |&point: &usize| {
            self.points.all[point]
                .candidates
                .iter()
                .all(|own| own.passage.is_empty() || self.steps()[own.step].writes())
        };
        let is_store = |own: &usize| {
            matches!(flow.event(*own).kind(), Some(AccessKind::StoreConditional { .. }))
        };
        let points = self.points.of_step[step]
            .iter()
            .copied()
            .filter(only_writes)
            .filter(|&point| !self.points.all[point].is_barrier);
        let own = points.filter(|&point| {
            self.ties.of_point[point].iter().all(|own| own.step == step)
                || self.ties.of_step[step].contains(&point)
        });
        own.map(|point| self.points.all[point].node)
            .filter(|_| !translation.calls_exclusives && !translation.has_unknown_code)
            .find_map(|node| match flow.event(node).kind()? {
                AccessKind::LoadLinked
                    if !flow.reach([node], Direction::Forward, is_atomic).iter().any(is_store) =>
                {
                    Some(shown(&STAYS_RMW, AssemblyFault::NoSuccessPath, Some(node)))
                }
                AccessKind::StoreConditional { .. } if translation.links(node).next().is_none() => {
                    Some(shown(&PAIRING, AssemblyFault::NoReservation, Some(node)))
                }
                _ => None,
            })
    }

    /// A site without a fixed place needs only to be somewhere.
    fn judge_floating(&self, step: usize, found: &mut Vec<Shown>) -> Result<(), Doubt> {
        let site = &self.steps()[step];
        let is_possible = || !self.points.of_step[step].is_empty();
        match &site.action {
            Action::Block(_) if !is_possible() && !self.translation.has_unknown_code => {
                found.extend(self.missing(step))
            }
            Action::Atomic(atomic) if atomic.kind == AtomicKind::Fence => {}
            Action::Atomic(_) if self.translation.description.concurrency == Concurrency::None => {}
            Action::Atomic(_) => return Err(Doubt::Interrupts),
            _ if self.attested(step).next().is_none() => return Err(Doubt::Ambiguous),
            _ => {}
        }
        Ok(())
    }

    /// An ordinary instruction without a clue might as well be an ordinary access that has no other.
    fn is_unmistakable(&self, step: usize) -> Result<(), Doubt> {
        let is_sure = |&point: &usize| {
            let own = &self.points.all[point];
            let is_rival = |other: usize| {
                !self.steps()[other].is_site()
                    && self.attested(other).next().is_none()
                    && self.crossing(point, &[other]).is_none()
                    && self.is_near(step, other)
            };
            self.ties.of_point[point].iter().any(|tie| tie.step == step && tie.is_attested)
                || !own.candidates.iter().any(|other| is_rival(other.step))
        };
        let site = &self.steps()[step];
        let bits = |point: usize| {
            self.translation
                .graph
                .flow
                .event(self.points.all[point].node)
                .access()
                .map_or(0, |own| u32::from(own.bits))
        };
        let is_whole = || {
            site.atomic().is_some()
                || site.memory.as_ref().is_none_or(|own| {
                    Some(self.ties.of_step[step].iter().map(|&point| bits(point)).sum()) >= own.bits
                })
        };
        if self.ties.of_step[step].iter().any(is_sure) && is_whole() {
            Ok(())
        } else {
            Err(Doubt::Ambiguous)
        }
    }

    fn is_near(&self, step: usize, other: usize) -> bool {
        [Direction::Backward, Direction::Forward]
            .into_iter()
            .any(|direction| self.is_beside(step, other, direction))
    }

    /// What is left of a site that has no instruction in its place says what went wrong.
    fn missing(&self, step: usize) -> Vec<Shown> {
        let (site, flow) = (&self.steps()[step], &self.translation.graph.flow);
        let remains = self
            .attested(step)
            .filter(|&point| self.ties.of_point[point].is_empty())
            .filter_map(|point| {
                let point = &self.points.all[point];
                (point.half != Half::Read || !site.writes())
                    .then_some((point.node, flow.event(point.node).access()?))
            });
        let remains = remains.collect_vec();
        let width = site.memory.as_ref().and_then(|own| Width::from_bits(own.bits?));
        let is_misfit = |access: &Access| {
            access.width() != width
                && !site.atomic().is_some_and(|own| self.translation.is_masked(access, own))
        };
        if let Some((&(node, access), value)) =
            remains.iter().find(|(_, access)| is_misfit(access)).zip(width)
        {
            return vec![shown(
                &WIDTH,
                AssemblyFault::WrongWidth { value, access: access.width() },
                Some(node),
            )];
        }
        let plain_write =
            remains.iter().find(|(_, access)| !access.kind.is_atomic()).map(|(node, _)| *node);
        vec![match (kind(site), site.atomic()) {
            (Some(SiteKind::Fence), Some(atomic)) => {
                let (mapping, requirements) =
                    (self.translation.rules.mapping, self.translation.fence_requirements(atomic));
                return requirements
                    .last()
                    .map(|own| (unordered(Subject::Fence, mapping, own), None))
                    .into_iter()
                    .collect();
            }
            (Some(SiteKind::Rmw | SiteKind::CompareExchange), _) if plain_write.is_some() => {
                shown(&STAYS_RMW, AssemblyFault::DivisibleUpdate, plain_write)
            }
            // A known bug deletes those that change nothing, and must not cover the others.
            (Some(SiteKind::Rmw), Some(atomic)) if is_idempotent(atomic) => {
                shown(&STAYS_RMW, AssemblyFault::RmwVanished, None)
            }
            (Some(SiteKind::Rmw | SiteKind::CompareExchange), _) => {
                shown(&STAYS_RMW, AssemblyFault::ChangingRmwVanished, None)
            }
            (Some(kind), _) => shown(&PRESENT, AssemblyFault::Missing(kind), None),
            (None, _) => return Vec::new(),
        }]
    }

    fn judge_instruction(
        &self,
        point: usize,
        step: usize,
        found: &mut Vec<Shown>,
    ) -> Result<(), Doubt> {
        let (node, site, flow) =
            (self.points.all[point].node, &self.steps()[step], &self.translation.graph.flow);
        let access = match flow.event(node) {
            Event::Unknown | Event::Call(_) if self.ties.of_step[step].len() == 1 => {
                return Err(Doubt::UnknownInstruction);
            }
            Event::InlineAsm
                if !self.resembles(node, site) && self.ties.of_point[point].len() == 1 =>
            {
                return Err(Doubt::Text);
            }
            Event::Access(access) if !self.points.all[point].is_barrier => access,
            _ => return Ok(()),
        };
        if self.translation.is_in_nested_loop(node, site) || self.has_unsure_paths(point, step) {
            return Err(Doubt::ControlFlow);
        }
        let mut report = |rule, fault| found.push(shown(rule, fault, Some(node)));
        if let Some(atomic) = site.atomic() {
            let is_too_wide = !access.kind.is_atomic()
                && access.width() > Some(self.translation.rules.widest_access)
                && flow.nodes[node].library_function.is_none();
            let ends_here = self.ties.of_point[point]
                .iter()
                .any(|own| own.step == step && own.passage.contains(Passage::TO_END));
            match (atomic.kind, access.kind) {
                (AtomicKind::Load, _) if is_too_wide => {
                    report(&WIDTH, AssemblyFault::DivisibleLoad)
                }
                (AtomicKind::Store, _) if is_too_wide => {
                    report(&WIDTH, AssemblyFault::DivisibleStore)
                }
                (AtomicKind::Rmw, AccessKind::Load) if !self.is_fenced_load(node, step) => {
                    report(&STAYS_RMW, AssemblyFault::RmwBecameLoad)
                }
                (AtomicKind::Rmw, AccessKind::LoadLinked)
                    if selects(atomic) && self.can_skip_store(node) =>
                {
                    report(&STAYS_RMW, AssemblyFault::WinnerNotWritten)
                }
                (_, AccessKind::LoadLinked)
                    if self.ties.abandoned.contains(&step)
                        && self.can_skip_store(node)
                        && atomic.kind != AtomicKind::CompareExchange =>
                {
                    report(&STAYS_RMW, AssemblyFault::ChangeNotWritten);
                }
                (
                    _,
                    AccessKind::StoreConditional { succeeds: false }
                    | AccessKind::CompareSwap { succeeds: false },
                ) if self.ties.abandoned.contains(&step) && ends_here => {
                    report(&RETRY, AssemblyFault::FailedStoreNotRetried);
                }
                _ => {}
            }
        }
        let may_give_up = |own: &Candidate| own.step == step && own.passage == Passage::all();
        if access.kind.succeeds() == Some(false)
            && self.translation.hides_outcome(node)
            && self.ties.of_point[point].iter().any(may_give_up)
        {
            return Err(Doubt::ControlFlow);
        }
        // An instruction that several steps share needs to write what one of them does.
        let own = self.written(node, step);
        let mut others = self.ties.of_point[point].iter().filter(|other| other.step != step);
        if matches!(own, Written::Right)
            || self.ties.can_be_passed[point]
            || others.any(|other| matches!(self.written(node, other.step), Written::Right))
        {
            return Ok(());
        }
        match own {
            Written::Wrong(fault) => report(&OPERATION, fault),
            Written::NotFollowed => return Err(Doubt::Value),
            Written::Right => {}
        }
        Ok(())
    }

    /// The assembler prints its own aliases, but those of a whole block seldom all start otherwise.
    fn resembles(&self, node: usize, site: &Step) -> bool {
        let Action::Block(block) = &site.action else { return true };
        let start =
            |text: &str| text.chars().take(2).flat_map(char::to_lowercase).collect::<String>();
        let emitted = self
            .translation
            .block_lines(node)
            .into_iter()
            .map(|line| start(line.text))
            .collect_vec();
        block.has_directives()
            || block.mnemonics().next().is_none()
            || block.mnemonics().any(|own| emitted.contains(&start(own)))
    }

    /// Whether a path from the load-linked `link` goes on without meeting a store-conditional.
    fn can_skip_store(&self, link: usize) -> bool {
        let flow = &self.translation.graph.flow;
        let is_call = |event: &Event| matches!(event, Event::Call(name) if !name.as_deref().is_some_and(is_outlined));
        let after = flow.reach([link], Direction::Forward, |event| {
            is_call(event) || event.kind().is_some_and(AccessKind::is_atomic)
        });
        let is_another = |node: usize| {
            flow.event(node).kind() == Some(AccessKind::LoadLinked)
                && flow.nodes[node].site != flow.nodes[link].site
        };
        after
            .into_iter()
            .any(|node| node == Flow::EXIT || is_call(flow.event(node)) || is_another(node))
    }
}
