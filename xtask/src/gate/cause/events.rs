//! Changes in the barriers, atomics and calls along a function's paths, from the coarsest to the finest.

use super::{Analysis, Difference, Grain, Level, TOO_LARGE, and, capitalised, placement};
use crate::gate::paths::{Paths, TooLarge, Witness};
use crate::listing::meaning::flow::{Event, Flow, Role};

use itertools::Itertools;
use std::collections::BTreeSet;

pub fn compare([old, new]: &[Flow; 2], level: Level, grain: Grain, analysis: &mut Analysis) {
    if old == new {
        return;
    }
    let sides =
        Sides { old, new, grain, before: old.events().collect(), after: new.events().collect() };
    let witness = match sides.difference(|event| Some(&event.exact)) {
        Ok(None) => return,
        Ok(witness) => witness,
        Err(TooLarge) => {
            analysis.gap = Some(TOO_LARGE);
            None
        }
    };
    let mut sentences = sides.replaced_kinds();
    sentences.extend(sides.changed_details());
    // Another mechanism brings its own barriers and loops.
    if witness.is_some() && sides.kinds_only_in(Role::Atomic) == Default::default() {
        sentences.extend(placement::sentences(&sides, sentences.is_empty()));
    }
    let particulars = sides.particulars();
    for (role, sentence) in sentences {
        // A call or a block shows at both levels, and is one cause.
        let is_of_ir = level == Level::Ir && !matches!(role, Role::Call | Role::Opaque);
        let weakens =
            is_of_ir && (sides.promises_less(role) || sentence.ends_with(placement::LOST));
        let sentence =
            if is_of_ir { format!("In the IR, {sentence}") } else { capitalised(sentence) };
        analysis.differences.push(Difference {
            detail: witness.as_ref().map(describe),
            weakens,
            ..Difference::new(level, sentence, particulars.clone())
        });
    }
}

pub struct Sides<'a> {
    pub old: &'a Flow,
    pub new: &'a Flow,
    grain: Grain,
    pub before: BTreeSet<&'a Event>,
    pub after: BTreeSet<&'a Event>,
}

pub type Names<'a> = BTreeSet<&'a str>;

impl<'a> Sides<'a> {
    pub fn difference(
        &self,
        label: impl Fn(&'a Event) -> Option<&'a str>,
    ) -> Result<Option<Witness<'a>>, TooLarge> {
        let (old, new) = (Paths::new(self.old, &label)?, Paths::new(self.new, &label)?);
        match self.grain {
            Grain::Case => old.difference(&new),
            Grain::Found => {
                let label = |event: &'a Event| label(event).filter(|_| event.role != Role::Barrier);
                let bare = [Paths::new(self.old, label)?, Paths::new(self.new, label)?];
                Ok(old
                    .other_order(&new)
                    .or_else(|| old.other_guards(&new, &bare).into_iter().next()))
            }
        }
    }

    /// Whether an ordering of the old side gave way to a weaker one, or to nothing.
    fn promises_less(&self, role: Role) -> bool {
        let gone = self.before.difference(&self.after).filter(|event| event.role == role);
        let come =
            self.after.difference(&self.before).filter(|event| event.role == role).collect_vec();
        let [before, after] = [&self.before, &self.after]
            .map(|side| side.iter().fold(0, |all, event| all | event.promises));
        before & !after != 0
            || gone.into_iter().any(|old| {
                let is_alike = |new: &&&&Event| role == Role::Barrier || new.kind == old.kind;
                let mut heirs = come.iter().filter(is_alike).peekable();
                (role == Role::Barrier || heirs.peek().is_some())
                    && heirs.all(|new| old.promises & !new.promises != 0)
            })
    }
    /// What `name` gives for the events of only the old side, and of only the new one.
    fn only_in(&self, name: impl Fn(&'a Event) -> Option<&'a str>) -> (Names<'a>, Names<'a>) {
        let [before, after]: [Names; 2] = [&self.before, &self.after]
            .map(|side| side.iter().filter_map(|event| name(event)).collect());
        (&before - &after, &after - &before)
    }

    pub fn kinds_only_in(&self, role: Role) -> (Names<'a>, Names<'a>) {
        self.only_in(|event| (event.role == role).then_some(&event.kind))
    }

    /// The barriers that went and came. One that merely got rarer counts if another took its place.
    pub fn changed_barriers(&self) -> (Names<'a>, Names<'a>) {
        let (gone, come) = self.kinds_only_in(Role::Barrier);
        let rarer_in = |flow: &'a Flow, other: &'a Flow| -> Names<'a> {
            let [here, there] = [flow, other].map(|flow| {
                flow.events()
                    .filter(|event| event.role == Role::Barrier)
                    .counts_by(|event| &*event.kind)
            });
            here.into_iter()
                .filter(|(kind, count)| there.get(kind) > Some(count))
                .map(|(kind, _)| kind)
                .collect()
        };
        match (gone.is_empty(), come.is_empty()) {
            (true, false) => (rarer_in(self.new, self.old), come),
            (false, true) => (gone, rarer_in(self.old, self.new)),
            _ => (gone, come),
        }
    }

    fn replaced_kinds(&self) -> Vec<(Role, String)> {
        let mut sentences = Vec::new();
        let (gone, come) = self.kinds_only_in(Role::Atomic);
        let new_mechanism = !gone.is_empty() || !come.is_empty();
        // An atomic access can give way to an ordinary one, or to a barrier.
        let stand_ins = [Role::Plain, Role::Barrier].map(|role| self.kinds_only_in(role));
        let (gone, come) = stand_ins.into_iter().fold((gone, come), |(gone, come), others| {
            (
                if gone.is_empty() { others.0 } else { gone },
                if come.is_empty() { others.1 } else { come },
            )
        });
        sentences.extend(
            replacement(&gone, &come)
                .filter(|_| new_mechanism)
                .map(|sentence| (Role::Atomic, sentence)),
        );

        let (gone, come) = self.changed_barriers();
        if !new_mechanism || (!gone.is_empty() && !come.is_empty()) {
            // Which of the weaker ones it becomes depends on the ordering, and is one cause.
            let weaker = self.are_weaker(&come, &gone).then(|| Names::from(["a weaker one"]));
            let sentence = replacement(&gone, &weaker.unwrap_or(come));
            sentences.extend(
                sentence.map(|sentence| (Role::Barrier, format!("the barrier {sentence}"))),
            );
        }
        let of_the_mechanism = [Role::Plain, Role::Cleanup].into_iter().filter(|_| !new_mechanism);
        for role in [Role::Call, Role::Volatile, Role::Opaque, Role::SideEntry, Role::Boundary]
            .into_iter()
            .chain(of_the_mechanism)
        {
            let (gone, come) = self.kinds_only_in(role);
            sentences.extend(gone.iter().map(|kind| (role, format!("{kind} is gone"))));
            sentences.extend(come.iter().map(|kind| (role, format!("{kind} is new"))));
        }
        sentences
    }

    fn are_weaker(&self, come: &Names, gone: &Names) -> bool {
        let promises = |kind: &&str| {
            self.before
                .union(&self.after)
                .find(|event| event.kind == *kind)
                .map_or(0, |event| event.promises)
        };
        let Ok(old) = gone.iter().map(promises).exactly_one() else { return false };
        !come.is_empty() && come.iter().map(promises).all(|new| new != old && new & !old == 0)
    }

    /// For each kind that both sides have: another ordering, or else another instruction.
    fn changed_details(&self) -> Vec<(Role, String)> {
        let changed =
            self.before.symmetric_difference(&self.after).map(|event| (event.role, &event.kind));
        let shared = changed.unique_by(|(_, kind)| *kind).filter(|(_, kind)| self.both_have(kind));
        let sentences = shared.map(|(role, kind)| {
            let (gone, come) =
                self.only_in(|event| (event.kind == *kind).then_some(&event.ordering));
            let sentence = match (gone.is_empty(), come.is_empty()) {
                (true, true) if role == Role::Atomic => {
                    format!("{kind} has another operation, width or form")
                }
                (true, true) => format!("{kind} has another text or width"),
                (true, false) => format!("{kind} now also occurs as {}", and(come)),
                (false, true) => format!("{kind} no longer occurs as {}", and(gone)),
                (false, false) => format!("{kind} is {} instead of {}", and(come), and(gone)),
            };
            (role, sentence)
        });
        sentences.collect()
    }

    pub fn both_have(&self, kind: &str) -> bool {
        [&self.before, &self.after].iter().all(|side| side.iter().any(|event| event.kind == kind))
    }

    /// Both sides' orderings and successions, which no operation or width changes.
    fn particulars(&self) -> String {
        let side = |flow: &Flow, events: &BTreeSet<&Event>| {
            let successions =
                Paths::new(flow, |event| Some(&event.kind)).map(|paths| paths.successions());
            let successions =
                successions.unwrap_or_default().into_iter().map(|(a, b)| format!("{a}>{b}"));
            let events = events.iter().map(|event| format!("{} {}", event.kind, event.ordering));
            events.dedup().chain(successions).join(";")
        };
        format!("{}\n{}", side(self.old, &self.before), side(self.new, &self.after))
    }
}

fn replacement(gone: &Names, come: &Names) -> Option<String> {
    let verb = |names: &Names, one, many| if names.len() == 1 { one } else { many };
    match (gone.is_empty(), come.is_empty()) {
        (true, true) => None,
        (false, true) => Some(format!("{} {} gone", and(gone), verb(gone, "is", "are"))),
        (true, false) => Some(format!("{} {} new", and(come), verb(come, "is", "are"))),
        (false, false) => {
            Some(format!("{} {} {}", and(gone), verb(gone, "becomes", "become"), and(come)))
        }
    }
}

fn describe(witness: &Witness) -> String {
    let side = if witness.is_new { "new" } else { "old" };
    let skipped = witness.events.len().saturating_sub(8);
    let start = if skipped > 0 { "..., " } else { "" };
    format!("only the {side} code can run {start}{}", witness.events[skipped..].join(", "))
}
