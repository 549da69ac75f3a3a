//! Chooses the values of the next path, in search of branches that no path has taken.

use super::draw::Choice;
use super::script::{Comparison, Script};
use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// A comparison is often of a field that lies a few bits up, above some flags.
const SHIFTS: std::ops::Range<u32> = 0..4;
/// So many paths may try to turn one comparison.
const MOST_ATTEMPTS: u8 = 3;

#[derive(Default)]
pub struct Search {
    turns: FxHashSet<[usize; 3]>,
    /// The attempts that have been made at each outcome. One that a path has had needs none.
    attempts: FxHashMap<(usize, bool), u8>,
    /// The choices of each path that was new.
    fruitful: Vec<Vec<Choice>>,
    /// An index of those, one of its choices and the value to give that.
    aimed: VecDeque<(usize, usize, u128)>,
}

impl Search {
    /// Takes in a path, and says whether it has made a turn that no other has.
    pub fn is_new(&mut self, script: &Script) -> bool {
        let known = self.turns.len();
        self.turns.extend(script.turns.iter().copied());
        if self.turns.len() == known {
            return false;
        }
        self.attempts.extend(script.comparisons.iter().map(|own| (own.outcome, MOST_ATTEMPTS)));
        for &Comparison { outcome: (line, holds), changes } in
            script.comparisons.iter().rev().unique_by(|own| own.outcome)
        {
            let attempts = self.attempts.entry((line, !holds)).or_default();
            for (origin, change) in changes {
                if let Some(at) = origin.filter(|_| *attempts < MOST_ATTEMPTS)
                    && let Some(value) = script.choices.get(at).and_then(|own| own.value)
                {
                    *attempts += 1;
                    let values = SHIFTS.map(|shift| value.wrapping_add_signed(change << shift));
                    self.aimed.extend(values.map(|value| (self.fruitful.len(), at, value)));
                }
            }
        }
        self.fruitful.push(script.choices.clone());
        true
    }

    /// The choices of a path that was new, with one changed so that a comparison may turn.
    pub fn aimed(&mut self) -> Option<Vec<Choice>> {
        let (path, at, value) = self.aimed.pop_front()?;
        let mut choices = self.fruitful[path].clone();
        choices[at].fix(value);
        Some(choices)
    }

    /// The same with one of them made again, or all from some point on. A later path is likelier,
    /// since it has usually gone further.
    pub fn varied(&self, random: &mut Rng) -> Option<Vec<Choice>> {
        let mut late =
            |count: usize| (count > 0).then(|| random.usize(..count).max(random.usize(..count)));
        let mut choices = self.fruitful[late(self.fruitful.len())?].clone();
        let at = late(choices.len())?;
        choices[at] = Choice::seeded(random.u64(..));
        choices.truncate(if random.bool() { at + 1 } else { usize::MAX });
        Some(choices)
    }
}
