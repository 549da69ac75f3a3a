//! The IR as an automaton: which steps can come next, among those that have a place.

use super::roles::{Duty, Passage};
use crate::listing::ir::Steps;
use fixedbitset::FixedBitSet;

/// What a path may meet next. Each placed step has two members: its start, and its open loop. The
/// last member stands for a dead end, such as `unreachable`.
pub type Expected = FixedBitSet;

#[derive(Default)]
pub struct Automaton {
    /// By step.
    numbers: Vec<Option<usize>>,
    /// By number.
    steps: Vec<usize>,
    after: Vec<Expected>,
    pub at_entry: Expected,
    pub at_landing_pads: Expected,
}

/// A member of `Expected`, taken apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct State {
    pub step: usize,
    pub is_open: bool,
}

impl Automaton {
    pub fn new(graph: &Steps, duties: &[Duty]) -> Self {
        let steps: Vec<_> = (0..duties.len()).filter(|&at| duties[at] != Duty::Floating).collect();
        let mut numbers = vec![None; duties.len()];
        for (number, &step) in steps.iter().enumerate() {
            numbers[step] = Some(number);
        }
        let nothing = Expected::with_capacity(2 * steps.len() + 1);
        let (mut from, mut is_idle) =
            (vec![nothing.clone(); duties.len()], vec![false; duties.len()]);
        let leaving = |from: &[Expected], step: usize| {
            let mut all = nothing.clone();
            let successors = &graph.steps[step].successors;
            successors.iter().for_each(|&next| all.union_with(&from[next]));
            all.set(2 * steps.len(), successors.is_empty() || all[2 * steps.len()]);
            all
        };
        let mut pending: Vec<_> = (0..duties.len()).collect();
        let mut idle = (0..duties.len()).rev();
        // A loop without a step, which nothing has been found to follow, is a dead end too.
        while let Some(step) = pending
            .pop()
            .or_else(|| idle.find(|&at| from[at].is_clear()).inspect(|&at| is_idle[at] = true))
        {
            let mut found =
                if duties[step] == Duty::Strict { nothing.clone() } else { leaving(&from, step) };
            found.extend(
                numbers[step].map(|number| 2 * number).or(is_idle[step].then_some(2 * steps.len())),
            );
            if found != from[step] {
                from[step] = found;
                pending.extend(&graph.steps[step].predecessors);
            }
        }
        let mut at_landing_pads = nothing.clone();
        graph.landing_pads.iter().for_each(|&pad| at_landing_pads.union_with(&from[pad]));
        Self {
            after: steps.iter().map(|&step| leaving(&from, step)).collect(),
            at_entry: from.first().cloned().unwrap_or(nothing),
            at_landing_pads,
            numbers,
            steps,
        }
    }

    pub fn nothing(&self) -> Expected {
        Expected::with_capacity(self.at_entry.len())
    }

    pub fn dead_end(&self) -> usize {
        2 * self.steps.len()
    }

    /// Whether `expected` has more than a dead end.
    pub fn goes_on(&self, expected: &Expected) -> bool {
        expected.minimum().is_some_and(|first| first != self.dead_end())
    }

    pub fn state(&self, member: usize) -> Option<State> {
        Some(State { step: *self.steps.get(member / 2)?, is_open: member % 2 == 1 })
    }

    /// What can follow the step that `member` belongs to.
    pub fn after(&self, member: usize) -> &Expected {
        &self.after[member / 2]
    }

    /// The members in which `passage` can start.
    pub fn sources(&self, step: usize, passage: Passage) -> impl Iterator<Item = usize> + use<> {
        let number = self.numbers[step];
        let ways = [Passage::FROM_START, Passage::FROM_OPEN].into_iter().enumerate();
        ways.filter(move |(_, way)| passage.contains(*way))
            .filter_map(move |(open, _)| Some(2 * number? + open))
    }

    pub fn add_results(&self, step: usize, passage: Passage, results: &mut Expected) {
        let Some(number) = self.numbers[step] else { return };
        if passage.contains(Passage::TO_OPEN) {
            results.insert(2 * number + 1);
        }
        if passage.contains(Passage::TO_END) {
            results.union_with(&self.after[number]);
        }
    }

    /// Whether nothing follows `step`, as after a call that does not return.
    pub fn diverges(&self, step: usize) -> bool {
        self.numbers[step].is_some_and(|number| !self.goes_on(&self.after[number]))
    }

    /// Whether `passage` leads to one of `wanted`, or to where nothing more is asked.
    pub fn leads_to(&self, step: usize, passage: Passage, wanted: &Expected) -> bool {
        let Some(number) = self.numbers[step] else { return false };
        (passage.contains(Passage::TO_OPEN) && wanted[2 * number + 1])
            || (passage.contains(Passage::TO_END)
                && (self.diverges(step) || !self.after[number].is_disjoint(wanted)))
    }
}
