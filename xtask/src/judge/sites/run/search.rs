//! Chooses the values of the next path, in search of branches that no path has taken.

use super::draw::Choice;
use super::script::{Comparison, Script};
use crate::listing::ir::evaluate::partial::End;
use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::rc::Rc;

/// A comparison is often of a field that lies a few bits up, above some flags.
const SHIFTS: std::ops::Range<u32> = 0..4;
/// So many paths may try to turn one comparison.
const MOST_ATTEMPTS: u8 = 3;

#[derive(Default)]
pub struct Search {
    turns: FxHashSet<[usize; 3]>,
    /// The attempts that have been made at each outcome. One that a path has had needs none.
    attempts: FxHashMap<(usize, usize, bool), u8>,
    /// The choices of each path that was new.
    fruitful: Vec<Vec<Choice>>,
    /// The choices of a path, the index of one of them and the value to give that.
    aimed: VecDeque<(Rc<[Choice]>, usize, u128)>,
}

impl Search {
    /// Takes in a path, and says whether it has made a turn that no other has. One that the language
    /// leaves undefined has made none, but its last comparisons show the way to one that it defines.
    pub fn is_new(&mut self, script: &Script) -> bool {
        let (known, is_defined) = (self.turns.len(), script.end != End::Undefined);
        self.turns.extend(script.turns.iter().copied().filter(|_| is_defined));
        let is_new = self.turns.len() > known;
        if is_new {
            self.attempts.extend(script.comparisons.iter().map(|own| (own.outcome, MOST_ATTEMPTS)));
            self.fruitful.push(script.choices.clone());
        }
        if is_new || !is_defined {
            self.aim(script);
        }
        is_new
    }

    fn aim(&mut self, script: &Script) {
        let choices = Rc::<[_]>::from(&script.choices[..]);
        for comparison in script.comparisons.iter().rev().unique_by(|own| own.outcome) {
            let Comparison { outcome: (line, case, holds), changes } = *comparison;
            let attempts = self.attempts.entry((line, case, !holds)).or_default();
            for (origin, change) in changes {
                if let Some(at) = origin.filter(|_| *attempts < MOST_ATTEMPTS && change != 0)
                    && let Some(value) = choices.get(at).and_then(|own| own.value)
                {
                    *attempts += 1;
                    let values = SHIFTS.map(|shift| value.wrapping_add_signed(change << shift));
                    self.aimed.extend(values.map(|value| (choices.clone(), at, value)));
                }
            }
        }
    }

    /// The choices of an earlier path, with one changed so that a comparison may turn.
    pub fn aimed(&mut self) -> Option<Vec<Choice>> {
        let (choices, at, value) = self.aimed.pop_front()?;
        let mut choices = choices.to_vec();
        choices[at].fix(value);
        Some(choices)
    }

    /// Those of a path that was new, with one of them made again, or all from some point on. A later path is likelier,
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
