//! Whether one instruction does what the site that it is tied to asks.

use super::Tied;
use super::candidates::Candidate;
use super::operation::Written;
use super::roles::{Passage, is_atomic, selects};
use super::verdict::{Shown, shown};
use crate::judge::atomics::rules::{OPERATION, RETRY, STAYS_RMW, WIDTH};
use crate::listing::ir::{Action, AtomicKind};
use crate::machine::analyse::{AccessKind, Direction, Event};
use crate::model::fault::AssemblyFault;
use crate::model::meaning::is_outlined;
use crate::model::sites::Doubt;

impl Tied<'_, '_, '_> {
    pub fn judge_instruction(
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
                if !self.ties.of_point[point]
                    .iter()
                    .any(|own| self.has_text_of(node, own.step)) =>
            {
                return Err(Doubt::Text);
            }
            Event::Access(access) if !self.points.all[point].is_barrier => access,
            _ => return Ok(()),
        };
        let is_misfit = site.memory.as_ref().is_some_and(|own| match own.bits {
            Some(bits) if site.atomic().is_none() && self.translation.is_divisible(site) => {
                bits < access.bits.into()
            }
            bits => bits != Some(access.bits.into()),
        });
        if is_misfit && !access.kind.is_atomic() && self.translation.guesses_width(node) {
            return Err(Doubt::UnknownInstruction);
        }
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

    fn has_text_of(&self, node: usize, step: usize) -> bool {
        let site = self.translation.graph.flow.nodes[node].site;
        !matches!(self.steps()[step].action, Action::Block(_))
            || site.and_then(|site| self.translation.binding(site, step)).is_some()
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
        let is_stop = |node: usize| is_atomic(flow.event(node));
        let ends = after.iter().copied().filter(|&node| is_stop(node));
        let on_the_way = flow.reach(ends, Direction::Backward, is_atomic);
        // It returns, traps or idles for ever.
        let is_stranded = |node: usize| !is_stop(node) && on_the_way.binary_search(&node).is_err();
        after.iter().any(|&node| is_stranded(node) || is_call(flow.event(node)) || is_another(node))
    }
}
