//! What the runs of a function have compared, and so what they have not.

use super::blocks::{Operand, Plan, Seat};
use super::script::Script;
use super::subject::{Role, Subject};
use crate::judge::sites::points::Point;
use crate::judge::sites::roles::Duty;
use crate::judge::sites::template::Fit;
use crate::judge::sites::{Tied, Translation};
use crate::listing::ir::{Action, AtomicKind, Step};
use crate::model::sites::Gap;
use itertools::Itertools;
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

/// It holds only what the assembly has done as the IR does.
#[derive(Default)]
pub struct Coverage {
    /// Steps.
    reached: FxHashSet<usize>,
    with_values: FxHashSet<usize>,
    on_stack: FxHashSet<usize>,
    /// Blocks around which a run has seen something that may be wrong.
    doubts: FxHashMap<usize, Gap>,
    /// Each way from one basic block to another.
    arms: FxHashSet<(usize, usize)>,
    instructions: FxHashSet<Executed>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Executed {
    /// By the address of its text.
    Line(usize),
    /// By its index among the instructions of the graph.
    Block(usize),
}

impl Executed {
    pub fn line(text: &str) -> Self {
        Self::Line(text.as_ptr().addr())
    }
}

/// How far the assembly has gone along with one script.
pub struct Agreement<'r> {
    pub events: Vec<usize>,
    /// The steps of those whose barriers were looked for.
    pub fences: Vec<usize>,
    pub has_returned: bool,
    pub instructions: &'r [Executed],
    pub pure_calls: &'r [u64],
    pub doubts: Vec<(usize, Gap)>,
}

impl Coverage {
    pub fn note(&mut self, script: &Script, agreement: Agreement) {
        let Agreement { events, fences, has_returned, instructions, pure_calls, doubts } =
            agreement;
        self.doubts.extend(doubts);
        for event in events.iter().map(|&index| &script.events[index]) {
            self.reached.insert(event.step);
            self.with_values.extend(event.has_values.then_some(event.step));
        }
        let calls = script.pure_calls.iter().filter(|(_, call)| pure_calls.contains(call));
        for step in calls.map(|own| own.0).chain(fences) {
            self.reached.insert(step);
            self.with_values.insert(step);
        }
        // Only what follows a branch shows that both forms have taken the same arm.
        let is_borne_out =
            |before: usize| has_returned || events.last().is_some_and(|&last| before <= last);
        let arms = script.arms.iter().take_while(|own| is_borne_out(own.events_before));
        self.arms.extend(arms.map(|own| (own.from, own.to)));
        self.on_stack.extend(&script.sites_on_stack);
        self.instructions.extend(instructions);
    }

    /// Each of `sites` that the runs have not compared in full. Without a subject there were none.
    pub fn gaps(
        &self,
        tied: &Tied,
        subject: Option<&Subject>,
        sites: &[usize],
    ) -> Vec<(usize, Gap)> {
        let (translation, steps) = (tied.translation, tied.steps());
        let (is_usual, undecided) = (reached_without_unwinding(steps), self.undecided(translation));
        let lacks_a_callee = subject.is_some_and(Subject::lacks_a_callee);
        let has_run = |&point: &usize| {
            let Point { node, is_barrier, .. } = tied.points.all[point];
            let forms =
                |site| [Executed::Block(site), Executed::line(translation.graph.lines[site].text)];
            let site = translation.graph.flow.nodes[node].site.filter(|_| !is_barrier);
            site.is_none_or(|site| forms(site).iter().any(|own| self.instructions.contains(own)))
        };
        let gap = |step: usize| {
            let is_fence = steps[step].atomic().is_some_and(|own| own.kind == AtomicKind::Fence);
            // It has no instruction, and the ties show what may cross it.
            (!is_fence || translation.duty(&steps[step]) != Duty::Floating).then_some(())?;
            let Some(subject) = subject else { return Some(Gap::Function) };
            let is_reached = self.reached.contains(&step);
            Some(match subject.role(step) {
                _ if !is_usual.contains(&step) => Gap::Unwinding,
                Role::EndsPath => Gap::Form,
                _ if self.doubts.contains_key(&step) => self.doubts[&step],
                Role::Block(plan) if plan.fit < Fit::Operands => Gap::Operands,
                _ if !is_reached && self.on_stack.contains(&step) => Gap::Stack,
                _ if !is_reached => Gap::NotReached,
                _ if !self.with_values.contains(&step) => Gap::Value,
                Role::Block(plan) if has_unplayed_output(translation, step, plan) => Gap::Value,
                _ if !tied.ties.of_step[step].iter().all(has_run) => Gap::Copy,
                _ if undecided.contains(&step) => Gap::Branch,
                _ if lacks_a_callee => Gap::Call,
                _ => return None,
            })
        };
        sites.iter().filter_map(|&step| Some((step, gap(step)?))).collect()
    }

    /// The steps that are control dependent on a branch with an arm that no run has taken. An arm that
    /// can only panic does not count, since the other one is then the only way on.
    fn undecided(&self, translation: &Translation) -> FxHashSet<usize> {
        let steps = &translation.steps.steps;
        let starts =
            steps.iter().positions(|own| matches!(own.action, Action::Start)).collect_vec();
        let block = |step: usize| starts.partition_point(|&start| start <= step) - 1;
        let matters = |step: &Step| step.is_site() || matches!(step.action, Action::Return);
        let live = closure(steps.iter().positions(matters), |at| &steps[at].predecessors);
        let onward =
            |at: usize| steps[at].successors.iter().copied().filter(|to| live.contains(to));
        let is_open = |&at: &usize| {
            let is_taken = |to| self.arms.contains(&(block(at), block(to)));
            !onward(at).all_equal() && onward(at).any(is_taken) && !onward(at).all(is_taken)
        };
        let open = live.iter().copied().filter(is_open).collect_vec();
        let mut undecided = FxHashSet::default();
        if open.is_empty() {
            return undecided;
        }
        let exit = steps.len();
        let ends = live.iter().filter(|&&at| onward(at).next().is_none()).map(|&at| (exit, at));
        let backward = live.iter().flat_map(|&at| onward(at).map(move |to| (to, at)));
        let edges = backward.chain(ends).chain([(exit, exit)]);
        let graph = DiGraph::<(), (), usize>::from_edges(edges);
        let tree = dominators::simple_fast(&graph, NodeIndex::new(exit));
        let after = |at| tree.immediate_dominator(NodeIndex::new(at)).map(NodeIndex::index);
        for branch in open {
            // In a loop without an end, nothing comes after all paths.
            let next = |&at: &usize| {
                after(at).or_else(|| (at != exit).then(|| onward(at).exactly_one().ok())?)
            };
            for arm in onward(branch) {
                let chain = std::iter::successors(Some(arm), next).take(steps.len());
                undecided.extend(chain.take_while(|&at| at != exit && Some(at) != after(branch)));
            }
        }
        undecided
    }
}

/// Whether the function uses an output to which no run gives a value.
fn has_unplayed_output(translation: &Translation, step: usize, plan: &Plan) -> bool {
    let Action::Block(block) = &translation.steps.steps[step].action else { return false };
    let is_unplayed = |own: &Operand| match own.seat {
        Seat::Shown(_) => false,
        Seat::Hidden(_) => own.tied_input.is_none(),
        Seat::Foreign | Seat::Text => true,
    };
    let mut unplayed = plan.outputs().iter().positions(is_unplayed);
    unplayed.any(|number| translation.function.uses_output(block, number))
}

fn reached_without_unwinding(steps: &[Step]) -> FxHashSet<usize> {
    closure([0], |at| &steps[at].successors)
}

fn closure<'s>(
    from: impl IntoIterator<Item = usize>,
    next: impl Fn(usize) -> &'s [usize],
) -> FxHashSet<usize> {
    let mut pending = Vec::from_iter(from);
    let mut found = FxHashSet::from_iter(pending.iter().copied());
    while let Some(at) = pending.pop() {
        pending.extend(next(at).iter().filter(|&&own| found.insert(own)));
    }
    found
}
