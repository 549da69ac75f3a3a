//! Whether NEW comes to each site under OLD's conditions, and with OLD's operands.
//!
//! The optimiser respells conditions at will, so both sides are run instead: from the entry, a site or
//! a call to the next site, on the same made-up values. Such values may be ones that never occur, so a
//! difference is a regression only in a form that they cannot explain. Any other is named.

mod effects;
mod walk;
mod world;

use super::crossing::bits;
use super::groups::{Group, Name};
use super::place::Place;
use super::{NEW, OLD, Sides, Spotted, Verdicts};
use crate::model::cause::SiteChange;
use crate::model::event::Kind;
use indexmap::IndexMap;
use itertools::Itertools;
use std::collections::BTreeSet;
use walk::{CONTENTS, Course, End, Path};
use world::{Draw, Inputs, Value, World};

const DRAWS: u64 = 12;
/// A step with more copies than this, as in drop glue, is not followed from.
const MOST_COPIES: usize = 8;
/// Of the draws on which the sides part, so many are varied to find the input that is to blame.
const MOST_VARIED: usize = 2;

/// The paths of each side on one draw, one from each copy of the start.
type Trial = [Vec<Path>; 2];

/// The code that follows one step.
struct Stretch<'s, 'c, 'p> {
    sides: &'c Sides<'c, 'p>,
    courses: &'s [Course<'c, 'p>; 2],
    starts: [&'s [usize]; 2],
    world: World<'p>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Address,
    Operands,
}

/// What one draw says of a part of a site. Over all draws, the greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Doubtful,
    Other,
    /// The draws on which it differs may be ones that never occur.
    Same,
    /// The same operand has another effect.
    OtherOperation,
}

impl<'p> Sides<'_, 'p> {
    pub fn compare_values(&self, groups: &[Group<'p>], verdicts: &mut Verdicts<'p>) {
        let is_marked = |group: &&Group| {
            matches!(group.name, Name::Place(_))
                && group.is_paired()
                && group.kind != Kind::PlainLoad
        };
        let groups = groups.iter().filter(is_marked).collect_vec();
        let courses = [OLD, NEW].map(|side| {
            let graph = &self.graphs[side];
            let mut marks = vec![None; graph.nodes.len()];
            for (mark, group) in groups.iter().enumerate() {
                group.nodes[side].iter().for_each(|&at| marks[at] = Some(mark));
            }
            let steps = graph.nodes.iter().enumerate().filter(|(_, node)| !node.is_branch);
            let nodes = steps.map(|(at, node)| ((node.activation, node.at), at)).collect();
            Course { sides: self, graph, marks, nodes }
        });
        let is_whole = self.graphs.iter().all(|graph| graph.root.part.is_none());
        let starts = groups.iter().filter(|group| !group.is_access());
        let starts = starts.map(|group| group.nodes.each_ref().map(Vec::as_slice));
        for starts in starts.chain(is_whole.then_some([&[0][..]; 2])) {
            let world = World::default();
            Stretch { sides: self, courses: &courses, starts, world }.compare(verdicts);
        }
    }
}

impl<'p> Stretch<'_, '_, 'p> {
    fn run(&mut self, draw: Draw) -> Trial {
        [OLD, NEW].map(|side| {
            let starts = self.starts[side].iter();
            starts.map(|&at| self.courses[side].walk(at, &mut self.world, draw)).collect()
        })
    }

    fn compare(mut self, verdicts: &mut Verdicts<'p>) {
        if self.starts.iter().any(|copies| copies.len() > MOST_COPIES) {
            let start = self.subject(&Trial::default());
            return verdicts.unmatched.extend(start.map(|(_, place)| place));
        }
        let mut trials = Vec::new();
        for seed in 0..DRAWS {
            let draw = self.world.draw(seed);
            let trial = self.run(draw);
            trials.push((draw, trial));
            if self.world.is_empty() {
                break;
            }
        }
        let is_sharp = |path: &Path| !matches!(path.end, End::Open | End::Unmarked);
        let parted = trials.iter().filter(|(_, [old, new])| {
            old.iter().chain(new).all(is_sharp) && outcomes(old) != outcomes(new)
        });
        let inverted = parted.take(MOST_VARIED).find(|(draw, own)| self.is_inverted(*draw, own));
        if let Some((kind, place)) = inverted.and_then(|(_, trial)| self.subject(trial)) {
            return verdicts.spotted.push(Spotted::at(SiteChange::OtherCondition(kind), place));
        }
        let aimed = self.world.aimed_draws().into_iter().map(|draw| self.run(draw)).collect_vec();
        for trial in trials.iter().map(|(_, trial)| trial).chain(&aimed) {
            let astray = self.goes_astray(trial).then(|| self.subject(trial)).flatten();
            verdicts.unmatched.extend(astray.map(|(_, place)| place));
            verdicts.unmatched.extend(self.other_effects(trial));
        }
        self.compare_operands(trials.iter().map(|(_, trial)| trial), verdicts);
    }

    /// The site that a difference in `trial` is told at: the start, or else where a path ends.
    fn subject(&self, trial: &Trial) -> Option<(Kind, Place<'p>)> {
        let ends = [OLD, NEW].into_iter().flat_map(|side| {
            let is_at_site = |path: &&Path| matches!(path.end, End::Marked(_) | End::Unmarked);
            trial[side].iter().filter(is_at_site).map(move |path| (side, path.last))
        });
        let start = &self.sides.graphs[OLD].nodes[self.starts[OLD][0]];
        let program = self.sides.graphs[OLD].root.program;
        let is_site =
            start.site().is_some() || start.callee().is_some_and(|own| program.has_body(own));
        let start = is_site.then_some((OLD, self.starts[OLD][0]));
        start.into_iter().chain(ends).find_map(|(side, at)| {
            let node = &self.sides.graphs[side].nodes[at];
            let call = || Some(Kind::Call(node.callee()?.to_owned()));
            Some((node.site().map(|site| site.kind()).or_else(call)?, node.place?))
        })
    }

    /// Whether another value of one input makes each side do just what the other does in `trial`.
    fn is_inverted(&mut self, draw: Draw, trial: &Trial) -> bool {
        let [old, new] = trial.each_ref().map(|paths| inputs(paths));
        // Two unknown values may differ by a constant that the sides make up for.
        let is_exact = (old | new) & self.world.unknown == 0;
        let suspects = old & new & self.world.stable;
        let suspects = if is_exact { suspects } else { suspects & self.world.flags };
        bits(suspects).any(|input| {
            self.world.choices(input).into_iter().any(|pattern| {
                let mut varied = draw;
                varied.changed = Some((input, pattern));
                let varied = self.run(varied);
                [OLD, NEW].into_iter().all(|side| {
                    let (own, other) = (&varied[side], &trial[1 - side]);
                    inputs(own) == inputs(other) && outcomes(own) == outcomes(other)
                })
            })
        })
    }

    /// Whether a side comes to a site or an exit that the other does not.
    fn goes_astray(&self, trial: &Trial) -> bool {
        let is_matched = |side: usize, path: &Path| {
            path.end == End::Open
                || trial[1 - side].iter().any(|other| {
                    other.end == End::Open
                        || self.meet(if side == OLD { [path, other] } else { [other, path] })
                })
        };
        [OLD, NEW].into_iter().any(|side| trial[side].iter().any(|path| !is_matched(side, path)))
    }

    /// Whether a path of OLD and one of NEW may end at the same step.
    fn meet(&self, paths: [&Path; 2]) -> bool {
        let [old, new] = [OLD, NEW].map(|side| &self.sides.graphs[side].nodes[paths[side].last]);
        match paths.map(|path| path.end) {
            [End::Unmarked, End::Unmarked | End::Marked(_)] | [End::Marked(_), End::Unmarked] => {
                old.site().map(|own| own.kind()) == new.site().map(|own| own.kind())
            }
            [old, new] => old == new,
        }
    }

    fn compare_operands<'t>(
        &self,
        trials: impl Iterator<Item = &'t Trial>,
        verdicts: &mut Verdicts<'p>,
    ) {
        // Only the parts that differ on some draw are told.
        let mut found = IndexMap::<_, (Likeness, bool)>::new();
        for [old, new] in trials {
            for (new, part) in new.iter().cartesian_product([Part::Address, Part::Operands]) {
                let met = old.iter().filter(|old| {
                    matches!(old.end, End::Marked(_) | End::Unmarked) && self.meet([old, new])
                });
                let met = met.map(|old| self.likeness([old, new], part)).collect_vec();
                let Some(&(best, _)) =
                    met.iter().max_by_key(|own| (own.1, std::cmp::Reverse(own.0)))
                else {
                    continue;
                };
                let entry = found.entry((new.last, part)).or_insert((best, false));
                *entry = (entry.0.max(best), entry.1 || met.iter().all(|(_, is_equal)| !is_equal));
            }
        }
        for ((at, part), (likeness, _)) in found.into_iter().filter(|(_, (_, differs))| *differs) {
            let node = &self.sides.graphs[NEW].nodes[at];
            let Some((site, place)) = node.site().zip(node.place) else { continue };
            let change = match (likeness, part) {
                (Likeness::Other, Part::Address) => SiteChange::OtherAddress(site.kind()),
                (Likeness::Other | Likeness::OtherOperation, _) => {
                    SiteChange::OtherOperand(site.kind())
                }
                _ => {
                    verdicts.unmatched.push(place);
                    continue;
                }
            };
            verdicts.spotted.push(Spotted::at(change, place));
        }
    }

    /// Also says whether the values are equal, be it by chance.
    fn likeness(&self, paths: [&Path; 2], part: Part) -> (Likeness, bool) {
        let values = paths.map(|path| match part {
            Part::Address => path.address.as_slice(),
            Part::Operands => path.operands.as_slice(),
        });
        let [old, new] = values.map(|own| own.iter().map(|value| value.pattern));
        let is_equal = old.eq(new);
        let [old, new] = values.map(union);
        let is_alike = (old | paths[OLD].inputs) == (new | paths[NEW].inputs);
        let given = self.world.given;
        let is_exchanged =
            old != new && (old | new) & !given == 0 && old.count_ones() == new.count_ones();
        let place = self.sides.graphs[NEW].nodes[paths[NEW].last].place;
        let has_same_operand = part == Part::Operands
            && paths[OLD].combined.is_some_and(|own| Some(own) == paths[NEW].combined)
            && values[OLD].len() == CONTENTS.len();
        // Another release may have other constants in its library, and put a field at another offset.
        let is_comparable = self.sides.has_same_library
            || (place.is_some_and(|own| own.library.is_none())
                && (is_exchanged
                    || has_same_operand
                    || (part == Part::Operands && old | new == 0)));
        let is_certain = is_comparable
            && (is_alike || (is_exchanged && paths[OLD].inputs == paths[NEW].inputs))
            && (old | new | paths[OLD].inputs) & self.world.unknown == 0
            && values[OLD].len() == values[NEW].len()
            && paths.iter().all(|path| matches!(path.end, End::Marked(_)))
            && self.starts.iter().all(|copies| copies.len() == 1);
        let likeness = match is_equal {
            true if is_alike => Likeness::Same,
            false if is_certain && has_same_operand && old == new => Likeness::OtherOperation,
            false if is_certain => Likeness::Other,
            _ => Likeness::Doubtful,
        };
        (likeness, is_equal)
    }
}

fn union(values: &[Value]) -> Inputs {
    values.iter().fold(0, |all, value| all | value.inputs)
}

/// Those that the outcomes of `paths` depend on.
fn inputs(paths: &[Path]) -> Inputs {
    let of_path =
        |path: &Path| path.inputs | union(&path.operands) | union(path.address.as_slice());
    paths.iter().fold(0, |all, path| all | of_path(path))
}

/// Where each path ends, what it does on the way, and what it returns.
fn outcomes(paths: &[Path]) -> BTreeSet<(End, &BTreeSet<usize>, Vec<u128>)> {
    let results = |path: &Path| {
        let results = path.operands.iter().filter(|_| path.end == End::Returns);
        results.map(|value| value.pattern).collect()
    };
    paths.iter().map(|path| (path.end, &path.passed, results(path))).collect()
}
