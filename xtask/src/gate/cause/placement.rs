//! Changes in where events stand, once those that came, went or changed are set aside.

use super::events::{Names, Sides};
use crate::gate::paths::Paths;
use crate::listing::meaning::flow::{Event, Role};
use itertools::Itertools;

/// How many kinds of event are tried as the one that moved.
const SUSPECTS: usize = 16;
const REPLACED: &str = "that was replaced";
/// How a sentence ends that tells of an ordering lost on some path.
pub const LOST: &str = "is missing from a path that had it";

struct Placement<'s, 'a> {
    sides: &'s Sides<'a>,
    shared: Names<'a>,
    /// Barriers that took each other's places, and so count as one.
    swapped: Names<'a>,
}

/// With `is_only_change`, the flows are known to differ and there is always a sentence.
pub fn sentences(sides: &Sides, is_only_change: bool) -> Vec<(Role, String)> {
    let kinds = sides.before.iter().map(|event| &*event.kind);
    let (gone, come) = sides.changed_barriers();
    let swapped = if gone.is_empty() || come.is_empty() { Names::new() } else { &gone | &come };
    let placement =
        Placement { sides, shared: kinds.filter(|kind| sides.both_have(kind)).collect(), swapped };
    let mut sentences = placement.of_barriers();
    sentences.extend(placement.of_the_rest());
    if sentences.is_empty() && placement.differs(|_| true) {
        sentences.push((Role::Barrier, "barriers differ in number or order".to_owned()));
    }
    if sentences.is_empty() && is_only_change {
        sentences.push((Role::Atomic, "instructions of one kind change places".to_owned()));
    }
    sentences
}

impl<'a> Placement<'_, 'a> {
    fn label(&self, event: &'a Event) -> Option<&'a str> {
        self.swapped
            .contains(&*event.kind)
            .then_some(REPLACED)
            .or(self.shared.get(&*event.kind).copied())
    }

    fn differs(&self, counts: impl Fn(&'a Event) -> bool) -> bool {
        self.sides.difference(|event| self.label(event).filter(|_| counts(event))) != Ok(None)
    }

    fn paths(&self, counts: impl Fn(&'a Event) -> bool) -> Option<[Paths<'a>; 2]> {
        let label = |event: &'a Event| self.label(event).filter(|_| counts(event));
        Some([Paths::new(self.sides.old, label).ok()?, Paths::new(self.sides.new, label).ok()?])
    }

    fn suspects(&self, is_wanted: impl Fn(Role) -> bool) -> impl Iterator<Item = (Role, &'a str)> {
        let events = self.sides.before.iter().filter(move |event| is_wanted(event.role));
        events
            .filter_map(|event| Some((event.role, self.label(event)?)))
            .unique_by(|(_, kind)| *kind)
            .take(SUSPECTS)
    }

    fn of_barriers(&self) -> Vec<(Role, String)> {
        let Some(bare) = self.paths(|event| event.role != Role::Barrier) else { return Vec::new() };
        let sentences = self.suspects(|role| role == Role::Barrier).filter_map(|(role, kind)| {
            let [old, new] =
                self.paths(|event| event.role != Role::Barrier || self.label(event) == Some(kind))?;
            let unguarded = old.other_guards(&new, &bare);
            let change = match unguarded.iter().map(|pair| pair.is_new).all_equal_value() {
                _ if unguarded.is_empty() => return None,
                Ok(true) => LOST,
                Ok(false) => "is on a path that had none",
                Err(_) => "moves",
            };
            Some((role, format!("the barrier {kind} {change}")))
        });
        sentences.collect()
    }

    fn of_the_rest(&self) -> Option<(Role, String)> {
        let is_rest = |event: &Event| event.role != Role::Barrier;
        if !self.differs(is_rest) {
            return None;
        }
        let mut suspects =
            self.suspects(|role| !matches!(role, Role::Barrier | Role::Atomic | Role::Boundary));
        let moved =
            suspects.find(|(_, kind)| !self.differs(|event| is_rest(event) && event.kind != *kind));
        let Some((role, kind)) = moved else {
            let sentence = self.other_succession().unwrap_or_else(|| {
                "the same instructions and calls run in another order".to_owned()
            });
            return Some((Role::Atomic, sentence));
        };
        let [before, after] = [self.sides.old, self.sides.new]
            .map(|flow| flow.events().filter(|event| event.kind == kind).count());
        let change = match role {
            Role::Call if after < before => "is gone",
            Role::Call if after > before => "is new",
            _ => "stands at other places or on other paths",
        };
        Some((role, format!("{kind} {change}")))
    }

    /// Such as a retry loop that came or went. A way that is lost says more than one that is gained.
    fn other_succession(&self) -> Option<String> {
        let paths = self.paths(|event| matches!(event.role, Role::Atomic | Role::Boundary))?;
        let [before, after] = paths.map(|paths| paths.successions());
        let lost = before.difference(&after).map(|pair| (pair, "can no longer"));
        let (&(first, second), change) =
            lost.chain(after.difference(&before).map(|pair| (pair, "can now"))).next()?;
        Some(format!(
            "{} {change} lead straight to {second}",
            if first.is_empty() { "the entry" } else { first }
        ))
    }
}
