//! The two ways through the code: all paths at once, or a few of them one by one.

use super::step::Stepper;
use super::{Code, Entry, Note, Observation, State, Word, Words};
use crate::machine::{Delay, Destination, Register, digest};
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// Past this many at one instruction, paths are joined whatever they know.
const MOST_STATES: usize = 6;
/// Bounds the memory that one piece of code can take, at about 300 bytes each.
const MOST_WORDS: usize = 1_000_000;
/// The instructions that `observe` runs beyond a few times the length of the code.
const SPARE_STEPS: usize = 2000;

pub struct Exit {
    /// Whether it runs off the end, and does not jump to a `label` operand.
    pub falls_through: bool,
    pub state: State,
}

pub struct Record {
    pub start: State,
    pub exits: Vec<Exit>,
    /// Each with the index of its instruction.
    pub notes: BTreeSet<(usize, Note)>,
    pub reached: FixedBitSet,
    /// For each register, those that were changed on some path before it was read.
    changed_before_reading: Vec<FixedBitSet>,
    /// For each register that was changed, even for a while, the first instruction that did so.
    first_changers: Vec<Option<usize>>,
    /// False if the code is too large.
    pub is_complete: bool,
}

impl Record {
    pub fn first_changer(&self, register: Register) -> Option<usize> {
        self.first_changers[register.index()]
    }

    pub fn reads_after_change(&self, read: Register, changed: Register) -> bool {
        self.changed_before_reading[read.index()].contains(changed.index())
    }
}

/// Paths are kept apart while they are in different calls of a subroutine, or know different things.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    site: usize,
    callers: u64,
    knowledge: u64,
}

#[derive(Default)]
struct States {
    /// Each with a number of its own.
    known: BTreeMap<Key, (usize, State)>,
    pending: BTreeSet<Key>,
}

impl States {
    fn arrive(&mut self, site: usize, state: State, words: &mut Words) {
        let key = Key { site, callers: digest(&state.callers), knowledge: state.knowledge(words) };
        let crowd = self
            .known
            .range(Key { knowledge: 0, ..key }..=Key { knowledge: u64::MAX, ..key })
            .count();
        let key = if crowd < MOST_STATES || self.known.contains_key(&key) {
            key
        } else {
            Key { knowledge: 0, ..key }
        };
        let Some((number, known)) = self.known.get_mut(&key) else {
            self.known.insert(key, (self.known.len(), state));
            self.pending.insert(key);
            return;
        };
        let before = known.clone();
        known.join(&state, *number, words);
        if *known != before {
            self.pending.insert(key);
        }
    }
}

impl Code<'_> {
    pub fn follow(&self, entry: &Entry, words: &mut Words) -> Record {
        let start = State::at_entry(self, entry, words);
        let registers = FixedBitSet::with_capacity(self.description.registers().count());
        let mut changed_before_reading = vec![registers.clone(); registers.len()];
        let mut first_changers = vec![None; registers.len()];
        let mut reached = FixedBitSet::with_capacity(self.end());
        let mut stepper = Stepper::new(self, entry, start.clone(), words);
        let meetings = self.meetings();
        let mut states = States::default();
        states.arrive(0, start.clone(), stepper.words);
        while stepper.words.count() < MOST_WORDS
            && let Some(key) = states.pending.pop_first()
        {
            let (number, state) = states.known[&key].clone();
            let mut way = Some((key.site, state));
            while let Some((site, state)) = way.take().filter(|(site, _)| *site < self.end()) {
                reached.insert(site);
                let changed: Vec<_> = state.changed().collect();
                // Two visits that no meeting lies between must not give their unknowns one name.
                let successors = stepper.step(site, number * self.steps.len() + site, state);
                reached.extend(self.delay_slot(site));
                for read in stepper.reads.drain(..) {
                    changed_before_reading[read.index()].extend(changed.iter().copied());
                }
                for changed in successors.iter().flat_map(|(_, state)| state.changed()) {
                    first_changers[changed].get_or_insert(site);
                }
                let is_alone = successors.len() == 1 && stepper.words.count() < MOST_WORDS;
                for (next, state) in successors {
                    if is_alone && next > site && !meetings.contains(next) {
                        way = Some((next, state));
                    } else {
                        states.arrive(next, state, stepper.words);
                    }
                }
            }
        }
        let exits = states.known.into_iter().filter(|(key, _)| key.site >= self.end());
        let exits =
            exits.map(|(key, (_, state))| Exit { falls_through: key.site == self.end(), state });
        let (exits, is_complete) = (exits.collect(), states.pending.is_empty());
        let notes = stepper.notes;
        Record { start, exits, notes, reached, changed_before_reading, first_changers, is_complete }
    }

    /// Runs paths that visit no instruction more than twice, in a fixed order and without joining them.
    /// Two entries that give the same observations behave alike on those paths. `results` gives what
    /// counts at an exit.
    ///
    /// Each fork is left by its least trodden way first, so that a limit on the paths costs no instruction
    /// its turn.
    pub fn observe(
        &self,
        entry: &Entry,
        words: &mut Words,
        results: impl Fn(&State, &mut Words) -> Vec<Word>,
    ) -> Vec<Observation> {
        let start = State::at_entry(self, entry, words);
        let mut stepper = Stepper::new(self, entry, start.clone(), words);
        stepper.observations = Some(Vec::new());
        let mut ways = vec![(0, start, vec![0u8; self.steps.len()])];
        let (mut runs, mut execution) = (vec![0usize; self.steps.len()], 0);
        while let Some(least) = ways.iter().position_min_by_key(|(site, ..)| runs[*site])
            && (execution < 4 * self.steps.len() + SPARE_STEPS || runs[ways[least].0] == 0)
        {
            let mut way = Some(ways.swap_remove(least));
            while let Some((site, state, mut visits)) = way.take() {
                (runs[site], execution) = (runs[site] + 1, execution + 1);
                if site >= self.end() {
                    let words = results(&state, stepper.words);
                    stepper.observations.get_or_insert_default().push(Observation { site, words });
                } else if visits[site] < 2 && stepper.words.count() < MOST_WORDS {
                    // A loop with a fixed count would otherwise never be left.
                    stepper.takes_both_ways = visits[site] == 1;
                    visits[site] += 1;
                    let mut successors = stepper.step(site, execution, state);
                    successors.sort_by_key(|&(next, _)| Reverse((visits[next], runs[next])));
                    let copies = itertools::repeat_n(visits, successors.len());
                    let mut next = successors
                        .into_iter()
                        .zip(copies)
                        .map(|((a, b), c)| (a, b, c))
                        .collect_vec();
                    way = next.pop();
                    ways.extend(next);
                }
            }
        }
        stepper.observations.unwrap_or_default()
    }

    pub(super) fn delay_slot(&self, site: usize) -> Option<usize> {
        let branch = self.steps[site].instruction.branch?;
        (branch.delay != Delay::None && site + 1 < self.end()).then_some(site + 1)
    }

    /// The instructions that a branch names, and the exits.
    fn meetings(&self) -> FixedBitSet {
        let branches = self.steps.iter().filter_map(|step| step.instruction.branch);
        let targets = branches.filter_map(|branch| match branch.destination {
            Destination::Local(site) => Some(site),
            Destination::Address(_) => None,
        });
        targets.chain([self.end(), self.end() + 1]).collect()
    }
}
