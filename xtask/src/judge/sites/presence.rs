//! Whether one site has its instructions, and what has become of it if not.

use super::Tied;
use super::roles::{Duty, Half, Passage, is_atomic, is_idempotent, kind};
use super::rules::PRESENT;
use super::verdict::{Shown, shown};
use crate::judge::atomics::provided::unordered;
use crate::judge::atomics::reservations::is_store_conditional;
use crate::judge::atomics::rules::{PAIRING, STAYS_RMW, WIDTH};
use crate::listing::ir::{Action, AtomicKind};
use crate::machine::Concurrency;
use crate::machine::analyse::{Access, AccessKind, Direction, Event};
use crate::model::atomic::Width;
use crate::model::fault::{AssemblyFault, SiteKind, Subject};
use crate::model::sites::Doubt;
use itertools::Itertools;

impl Tied<'_, '_, '_> {
    pub fn strays_of(&self, step: usize) -> impl Iterator<Item = usize> {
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

    /// Adds what is wrong with the site `step` to `found`, or says why that is not known.
    pub fn judge(&self, step: usize, found: &mut Vec<Shown>) -> Result<(), Doubt> {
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
        let may_store = |own: &usize| {
            let event = flow.event(*own);
            is_store_conditional(event) || matches!(event, Event::Unknown | Event::IndirectJump)
        };
        let points = self.points.of_step[step]
            .iter()
            .copied()
            .filter(|&point| !self.points.all[point].is_barrier);
        let own = points.filter(|&point| {
            self.ties.of_point[point].iter().all(|own| own.step == step)
                || self.ties.of_step[step].contains(&point)
        });
        own.filter(only_writes)
            .map(|point| self.points.all[point].node)
            .filter(|_| !translation.calls_exclusives)
            .find_map(|node| match flow.event(node).kind()? {
                AccessKind::LoadLinked
                    if !flow.reach([node], Direction::Forward, is_atomic).iter().any(may_store) =>
                {
                    Some(shown(&STAYS_RMW, AssemblyFault::NoSuccessPath, Some(node)))
                }
                AccessKind::StoreConditional { .. }
                    if !translation.has_unknown_code
                        && translation.links(node).next().is_none() =>
                {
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
        let is_whole = || {
            site.atomic().is_some()
                || site.memory.as_ref().is_none_or(|own| {
                    Some(self.bits_reached(step, &self.ties.of_step[step])) >= own.bits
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
    pub fn missing(&self, step: usize) -> Vec<Shown> {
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
        let is_misfit = |node: usize, access: &Access| {
            access.width() != width
                && !self.translation.guesses_width(node)
                && !site.atomic().is_some_and(|own| self.translation.is_masked(access, own))
        };
        if let Some((&(node, access), value)) =
            remains.iter().find(|(node, access)| is_misfit(*node, access)).zip(width)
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
}
