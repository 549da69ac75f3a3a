//! Whether NEW keeps a site on every path, told from the steps next to its copies.
//!
//! The optimiser unrolls, merges and threads code, so the number of copies proves nothing by itself.
//! But it copies a site together with its neighbours, and a copy that is deleted leaves those side by side.

use super::graph::{Graph, Node};
use super::place::Chain;
use super::{NEW, OLD};
use crate::model::event::Kind;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// What a node that the optimiser cannot move at will is known by. A chain is kept only if both sides
/// have the mark.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Mark {
    Entry,
    Return,
    Branch(Option<Chain>),
    Site(Option<Chain>, Kind),
    Call(Chain),
    /// A landing pad, or the end of a path that does not return.
    Other,
}

impl Mark {
    fn of(node: &Node, is_whole: bool) -> Option<Self> {
        let chain = node.place.filter(|place| place.merged_after.is_none()).map(|own| own.chain);
        let writes = node.step().is_some_and(|step| step.writes());
        match node.site() {
            Some(site) => Some(Self::Site(chain, site.kind())),
            None if node.next.len() > 1 => Some(Self::Branch(chain)),
            None if node.returns() && is_whole => Some(Self::Return),
            None if node.next.is_empty() => Some(Self::Other),
            None => chain.filter(|_| node.is_call() && writes).map(Self::Call),
        }
    }

    /// What is left of a mark that the other side lacks.
    fn blurred(&self) -> Option<Self> {
        match self {
            Self::Branch(_) => Some(Self::Branch(None)),
            Self::Site(_, kind) => Some(Self::Site(None, kind.clone())),
            Self::Call(_) => None,
            _ => Some(Self::Other),
        }
    }

    /// Whether it stands for one point of the source.
    fn is_sharp(&self) -> bool {
        !matches!(self, Self::Branch(None) | Self::Site(None, _) | Self::Other)
    }
}

/// One side's graph without the nodes that have no mark.
#[derive(Default)]
struct Outline {
    marks: FxHashMap<usize, Mark>,
    copies: FxHashMap<Mark, Vec<usize>>,
    /// For each node, the next marked node on each of its ways. Unwinding is no way.
    after: Vec<Vec<usize>>,
    before: Vec<Vec<usize>>,
    /// How many ways lead straight from one mark to another.
    ways: FxHashMap<(Mark, Mark), usize>,
}

impl Outline {
    fn new(graph: &Graph, marks: FxHashMap<usize, Mark>) -> Self {
        let empty = vec![Vec::new(); graph.nodes.len()];
        let mut outline = Self { after: empty.clone(), before: empty, ..Self::default() };
        let mut ends: FxHashMap<_, _> = marks.keys().map(|&at| (at, Some(at))).collect();
        for (&from, mark) in &marks {
            outline.copies.entry(mark.clone()).or_default().push(from);
            for &start in &graph.nodes[from].next {
                let (mut at, mut passed) = (start, Vec::new());
                while !ends.contains_key(&at) {
                    // It stays `None` in a loop that has no mark.
                    ends.insert(at, None);
                    passed.push(at);
                    at = graph.nodes[at].next[0];
                }
                let Some(to) = ends[&at] else { continue };
                ends.extend(passed.into_iter().map(|at| (at, Some(to))));
                outline.after[from].push(to);
                outline.before[to].push(from);
                *outline.ways.entry((mark.clone(), marks[&to].clone())).or_default() += 1;
            }
        }
        Self { marks, ..outline }
    }

    fn copies(&self, mark: &Mark) -> &[usize] {
        self.copies.get(mark).map_or(&[], Vec::as_slice)
    }

    fn marks_of<'n>(&self, nodes: impl IntoIterator<Item = &'n usize>) -> FxHashSet<&Mark> {
        nodes.into_iter().map(|at| &self.marks[at]).collect()
    }
}

pub enum Keeping {
    Kept,
    /// NEW goes straight from one step to another, between which OLD always has the site.
    Bypassed,
    Undecided,
}

pub struct Outlines([Outline; 2]);

/// The copies of one site on both sides, and the marks next to them.
struct Surroundings<'o> {
    outlines: &'o [Outline; 2],
    copies: [FxHashSet<usize>; 2],
    before: [FxHashSet<&'o Mark>; 2],
    after: [FxHashSet<&'o Mark>; 2],
}

impl Outlines {
    pub fn new(graphs: &[Graph; 2]) -> Self {
        let is_whole = graphs.iter().all(|graph| graph.root.part.is_none());
        let marks = graphs.each_ref().map(|graph| {
            let pads = graph.nodes.iter().filter_map(|node| node.unwinds_to);
            let nodes = graph.nodes.iter().enumerate();
            pads.map(|at| (at, Mark::Other))
                .chain([(0, if is_whole { Mark::Entry } else { Mark::Other })])
                .chain(nodes.filter_map(|(at, node)| Some((at, Mark::of(node, is_whole)?))))
                .collect::<FxHashMap<_, _>>()
        });
        Self([OLD, NEW].map(|side| {
            let shared: FxHashSet<_> = marks[1 - side].values().collect();
            let own = marks[side].iter().filter_map(|(&at, mark)| {
                Some((at, if shared.contains(mark) { mark.clone() } else { mark.blurred()? }))
            });
            Outline::new(&graphs[side], own.collect())
        }))
    }

    /// `copies` are the nodes of a site on each side. Unless they `have_one_place`, NEW's only look as
    /// if they did the work of OLD's.
    pub fn keeping(&self, copies: [&[usize]; 2], have_one_place: bool) -> Keeping {
        let next_to = |neighbours: fn(&Outline) -> &[Vec<usize>]| {
            [OLD, NEW].map(|side| {
                let outline = &self.0[side];
                outline.marks_of(copies[side].iter().flat_map(|&at| &neighbours(outline)[at]))
            })
        };
        let site = Surroundings {
            outlines: &self.0,
            copies: copies.map(|nodes| nodes.iter().copied().collect()),
            before: next_to(|outline| &outline.before),
            after: next_to(|outline| &outline.after),
        };
        let shortcuts = site.shortcuts();
        let is_as_many = copies[OLD].len() == copies[NEW].len();
        let is_bypass = |&(from, to): &(&Mark, &Mark)| {
            site.is_bypass(from, to) || site.has_left_loop(from, to) || site.is_on_one_way(from, to)
        };
        let bypasses = shortcuts.iter().filter(|own| is_bypass(own)).collect_vec();
        if bypasses.iter().any(|(from, to)| !site.may_be_threaded(from, to)) {
            Keeping::Bypassed
        } else if copies[NEW].is_empty() || !bypasses.is_empty() {
            Keeping::Undecided
        } else if site.is_anchored()
            || (shortcuts.is_empty()
                && is_as_many
                && ((have_one_place && !site.has_lost_loop()) || site.stands_alike()))
        {
            Keeping::Kept
        } else {
            Keeping::Undecided
        }
    }

    /// Whether `node` of NEW is one way of a branch that chooses among `arms`.
    pub fn is_one_arm(&self, node: usize, arms: &[usize]) -> bool {
        let new = &self.0[NEW];
        let mut siblings = new.before[node].iter().flat_map(|&branch| &new.after[branch]);
        siblings.any(|other| *other != node && arms.contains(other))
    }
}

impl<'o> Surroundings<'o> {
    /// The pairs of a mark before the site and one after it that are side by side more often in NEW.
    fn shortcuts(&self) -> Vec<(&'o Mark, &'o Mark)> {
        let [old, new] = self.outlines;
        let starts = self.before.iter().flatten().unique().flat_map(|mark| new.copies(mark));
        let ways = starts.flat_map(|from| new.after[*from].iter().map(move |to| (from, to)));
        // A branch that only NEW has is no way round the site if that is next to it on all its ways.
        let is_met = |at: usize, beyond: &[Vec<usize>]| {
            new.marks[&at] == Mark::Branch(None)
                && beyond[at].iter().all(|next| self.copies[NEW].contains(next))
        };
        let ways = ways.filter(|&(from, to)| {
            !self.copies[NEW].contains(to)
                && !is_met(*to, &new.after)
                && !is_met(*from, &new.before)
        });
        let pairs = ways.map(|(from, to)| (&new.marks[from], &new.marks[to])).unique();
        let is_shortcut = |&(from, to): &(&Mark, &Mark)| {
            let pair = (from.clone(), to.clone());
            self.after.iter().any(|marks| marks.contains(to))
                && new.ways.get(&pair) > old.ways.get(&pair)
        };
        pairs.filter(is_shortcut).collect()
    }

    /// Whether a copy is all that a loop holds.
    fn is_alone_in_loop(&self, side: usize) -> bool {
        let outline = &self.outlines[side];
        let is_alone =
            |&at: &usize| outline.after[at].iter().any(|to| outline.before[at].contains(to));
        self.copies[side].iter().any(is_alone)
    }

    /// Then NEW has unrolled the loop, and no neighbour tells how many rounds it had.
    fn has_lost_loop(&self) -> bool {
        self.is_alone_in_loop(OLD) && !self.is_alone_in_loop(NEW)
    }

    /// Whether the branch that repeats the site in OLD goes round without it in NEW.
    fn has_left_loop(&self, from: &Mark, to: &Mark) -> bool {
        let new = &self.outlines[NEW];
        from == to
            && from.is_sharp()
            && self.has_lost_loop()
            && new.copies(from).iter().any(|at| new.after[*at].contains(at))
            && self.is_always_between(from, to)
    }

    /// Whether the site stands before the branch `to` in OLD, and in NEW on only some of its ways.
    fn is_on_one_way(&self, from: &Mark, to: &Mark) -> bool {
        let [old, new] = self.outlines;
        let ([before], [after]) = (old.copies(to), new.copies(to)) else { return false };
        let is_copy = |side: usize, at: &usize| self.copies[side].contains(at);
        let is_bare = |at: &usize| {
            let end = &new.marks[at];
            !is_copy(NEW, at)
                && end.is_sharp()
                && !matches!(end, Mark::Branch(_))
                && old.marks_of(&old.after[*before]).contains(end)
                && !new.after[*at].iter().any(|next| is_copy(NEW, next))
                && self.is_always_between(from, end)
        };
        matches!(to, Mark::Branch(Some(_)))
            && from.is_sharp()
            && old.before[*before].iter().all(|at| is_copy(OLD, at))
            && new.after[*after].iter().any(is_bare)
    }

    fn stands_alike(&self) -> bool {
        self.before[OLD] == self.before[NEW] && self.after[OLD] == self.after[NEW]
    }

    /// How many ways lead straight from the node to the site.
    fn ways_in(&self, side: usize, at: usize) -> usize {
        self.outlines[side].after[at].iter().filter(|to| self.copies[side].contains(to)).count()
    }

    /// Whether each copy of `mark` in NEW has as many ways to the site as any in OLD.
    fn leads_in(&self, mark: &Mark) -> bool {
        let [old, new] = self.outlines.each_ref().map(|own| own.copies(mark).iter());
        let most = old.map(|&at| self.ways_in(OLD, at)).max();
        mark.is_sharp() && { new }.all(|&at| Some(self.ways_in(NEW, at)) >= most)
    }

    /// Whether the way that NEW has between two branches may be one on which OLD knows the outcome of
    /// the second, and so skips it. The first then still leads to the site.
    fn may_be_threaded(&self, from: &Mark, to: &Mark) -> bool {
        matches!((from, to), (Mark::Branch(_), Mark::Branch(_)))
            && self.before[OLD].contains(from)
            && self.leads_in(from)
    }

    /// Whether NEW has the site next to each copy of the steps that come before it in OLD, or of those
    /// that come after it. Then any number of copies is right.
    fn is_anchored(&self) -> bool {
        let new = &self.outlines[NEW];
        let leads_in = |mark: &&Mark| self.leads_in(mark);
        let follows = |mark: &&Mark| {
            let mut before = new.copies(mark).iter().flat_map(|&at| &new.before[at]);
            mark.is_sharp() && before.all(|at| self.copies[NEW].contains(at))
        };
        // Nothing tells how long a row of copies should be.
        let is_in_row =
            |side: usize| self.copies[side].iter().any(|&at| self.ways_in(side, at) > 0);
        let is_followed = !self.after[OLD].is_empty() && self.after[OLD].iter().all(follows);
        !is_in_row(OLD) && !is_in_row(NEW) && (is_followed || self.before[OLD].iter().all(leads_in))
    }

    /// Whether NEW goes straight `from` one mark `to` the other, and OLD only by way of the site.
    fn is_bypass(&self, from: &Mark, to: &Mark) -> bool {
        let [old, new] = self.outlines;
        // OLD may have the same way under a mark that has lost its line.
        let is_blurred = |from: Option<Mark>, to: Option<Mark>| {
            from.zip(to).is_some_and(|pair| old.ways.contains_key(&pair))
        };
        // A branch can be hoisted out of a loop, and a site from both ways of a branch.
        let stays = |at: usize, beyond: fn(&Outline) -> &[Vec<usize>]| {
            let (mark, own) = (&new.marks[&at], &beyond(new)[at]);
            let of_old = old.marks_of(old.copies(mark).iter().flat_map(|&at| &beyond(old)[at]));
            !matches!(mark, Mark::Branch(_))
                || (own.iter().all(|at| !self.copies[NEW].contains(at))
                    && new.marks_of(own).is_subset(&of_old))
        };
        let is_straight = || {
            new.copies(from).iter().any(|&start| {
                let mut ends = new.after[start].iter().filter(|end| new.marks[end] == *to);
                stays(start, |own| &own.before) && ends.any(|&end| stays(end, |own| &own.after))
            })
        };
        from.is_sharp()
            && to.is_sharp()
            && !is_blurred(from.blurred(), Some(to.clone()))
            && !is_blurred(Some(from.clone()), to.blurred())
            && is_straight()
            && self.is_always_between(from, to)
    }

    fn is_always_between(&self, from: &Mark, to: &Mark) -> bool {
        let old = &self.outlines[OLD];
        let mut pending = old.copies(from).iter().flat_map(|&at| &old.after[at]).collect_vec();
        let (mut seen, mut has_met) = (FxHashSet::default(), false);
        while let Some(at) = pending.pop() {
            if self.copies[OLD].contains(at) {
                has_met = true;
            } else if old.marks[at] == *to {
                return false;
            } else if seen.insert(at) {
                pending.extend(&old.after[*at]);
            }
        }
        has_met
    }
}
