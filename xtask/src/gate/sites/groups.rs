//! Matches the accesses, sites and calls of the two sides, so that their order can be compared.

use super::place::Place;
use super::reference::{Object, Reference};
use super::site::Site;
use super::{NEW, OLD, Sides};
use crate::listing::ir::Step;
use crate::model::event::Kind;
use indexmap::IndexMap;

/// A step has several names where it can, since the optimiser drops the location of one that it moves.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Name<'p> {
    Place(Place<'p>),
    Address(Reference<'p>),
    /// An access of so many bits at an index that is not known.
    Element(Reference<'p>, Option<u32>),
    /// All the sites that promise the same of one address.
    Alike(&'p Site, Option<Reference<'p>>),
}

/// The nodes of OLD and of NEW that have one name and one kind.
pub struct Group<'p> {
    pub name: Name<'p>,
    pub kind: Kind,
    pub nodes: [Vec<usize>; 2],
}

impl Group<'_> {
    pub fn is_paired(&self) -> bool {
        self.nodes.iter().all(|nodes| !nodes.is_empty())
    }

    pub fn is_access(&self) -> bool {
        matches!(self.kind, Kind::PlainLoad | Kind::PlainStore)
    }
}

impl<'p> Sides<'_, 'p> {
    pub fn groups(&self) -> Vec<Group<'p>> {
        let mut groups = IndexMap::<_, [Vec<usize>; 2]>::new();
        for (side, graph) in self.graphs.iter().enumerate() {
            for at in 0..graph.nodes.len() {
                let Some((kind, names)) = self.names(side, at) else { continue };
                for name in names.into_iter().flatten() {
                    groups.entry((name, kind.clone())).or_default()[side].push(at);
                }
            }
        }
        // These names are vague, so they count only where a location is missing and nothing else is.
        groups.retain(|(name, _), nodes| {
            let lacks_line = |side: usize| nodes[side].iter().any(|&at| !self.has_line(side, at));
            matches!(name, Name::Place(_) | Name::Address(_))
                || (nodes[OLD].len() == nodes[NEW].len() && lacks_line(OLD) != lacks_line(NEW))
        });
        // The copies in an unrolled loop stand on both sides of each other's sites.
        let groups = groups.into_iter().flat_map(|((name, kind), [old, new])| {
            let is_split = self.liveness.has_same_shape
                && matches!(name, Name::Place(_) | Name::Address(_))
                && old.len() == new.len()
                && old.iter().zip(&new).all(|(&old, &new)| self.is_same_access(old, new));
            let parts = match is_split {
                true => old.iter().zip(&new).map(|(&old, &new)| [vec![old], vec![new]]).collect(),
                false => vec![[old, new]],
            };
            parts.into_iter().map(move |nodes| Group {
                name: name.clone(),
                kind: kind.clone(),
                nodes,
            })
        });
        groups.collect()
    }

    fn names(&self, side: usize, at: usize) -> Option<(Kind, [Option<Name<'p>>; 2])> {
        let (graph, node) = (&self.graphs[side], &self.graphs[side].nodes[at]);
        let (place, step) = (node.place?, node.step()?);
        let is_told =
            self.has_line(side, at) || (self.liveness.has_same_shape && node.site().is_some());
        let place = is_told.then_some(Name::Place(place));
        let extent = graph.extent(at);
        let is_shared = |own: &Reference| own.object.is_shared(self.has_same_arguments);
        if let Some(site) = node.site() {
            let reference = extent.map(|own| own.reference);
            let is_known = reference.as_ref().is_none_or(is_shared);
            return Some((site.kind(), [place, is_known.then_some(Name::Alike(site, reference))]));
        }
        let Some(extent) = extent else {
            let callee = node.callee().filter(|_| node.is_call() && !step.diverges)?;
            return Some((Kind::Call(callee.to_owned()), [place, None]));
        };
        let address = is_shared(&extent.reference).then_some(match extent.reference.offset {
            Some(_) => Name::Address(extent.reference),
            None => Name::Element(extent.reference, extent.bits),
        });
        Some((if step.writes() { Kind::PlainStore } else { Kind::PlainLoad }, [place, address]))
    }

    /// Whether the group's nodes are the same accesses on both sides. What a loaded pointer or a callee's
    /// argument leads to is known for only some of them, so such a name stands in only for a lost line.
    pub fn has_same_members(&self, group: &Group) -> bool {
        let Name::Address(reference) = &group.name else { return true };
        let is_own =
            |side: usize| group.nodes[side].iter().all(|&at| self.graphs[side].nodes[at].is_own());
        let is_direct = match reference.object {
            Object::Loaded(_) => false,
            Object::Argument(_) => is_own(OLD) && is_own(NEW),
            _ => true,
        };
        let [old, new] = &group.nodes;
        is_direct || (old.len() == new.len() && new.iter().any(|&at| !self.has_line(NEW, at)))
    }

    pub fn has_line(&self, side: usize, at: usize) -> bool {
        self.graphs[side].nodes[at].place.is_some_and(|place| place.merged_after.is_none())
    }

    pub fn step(&self, side: usize, at: usize) -> &'p Step<'p> {
        self.graphs[side].nodes[at].step().expect("a group holds no branch")
    }

    /// As far as their offsets, widths and promises tell.
    fn is_same_access(&self, old: usize, new: usize) -> bool {
        let [old, new] = [(OLD, old), (NEW, new)].map(|(side, at)| {
            let memory = self.step(side, at).memory.as_ref();
            (memory.map(|own| (own.address.offset, own.bits)), self.graphs[side].nodes[at].site())
        });
        old == new
    }
}
