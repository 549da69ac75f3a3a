//! Accesses that are gone from beside a site, and what may do their work in NEW.

use super::crossing::{View, bits};
use super::graph::Node;
use super::groups::{Group, Name};
use super::{NEW, OLD, Sides, Spotted};
use crate::listing::ir::Step;
use crate::model::cause::SiteChange;
use crate::model::event::Kind;
use itertools::Itertools;

/// The accesses and calls of which NEW has more than OLD.
pub struct Others(Vec<usize>);

impl Others {
    pub fn new<'p>(sides: &Sides<'_, 'p>) -> Self {
        let shape = |node: &Node<'p>| {
            let extent = node.access().and_then(|step| {
                let memory = step.memory.as_ref()?;
                Some((step.writes(), memory.address.offset, memory.bits))
            });
            (node.is_call() || extent.is_some()).then_some((node.place, node.callee(), extent))
        };
        let [old, new] =
            sides.graphs.each_ref().map(|own| own.nodes.iter().filter_map(shape).counts());
        let is_surplus =
            |node: &Node<'p>| shape(node).is_some_and(|own| old.get(&own) < new.get(&own));
        Self(sides.graphs[NEW].nodes.iter().positions(is_surplus).collect())
    }
}

impl<'p> Sides<'_, 'p> {
    /// Whether NEW lacks accesses of the group in code that it still has.
    pub fn has_lost(&self, group: &Group) -> bool {
        let [old, new] = &group.nodes;
        let is_told = match (&group.name, &group.kind) {
            (Name::Place(_), Kind::PlainStore) | (Name::Address(_), Kind::PlainLoad) => true,
            // A store that has a line is told by that, however NEW derives its address.
            (Name::Address(_), Kind::PlainStore) => old.iter().any(|&at| !self.has_line(OLD, at)),
            _ => false,
        };
        is_told
            && match new.is_empty() {
                true => old.iter().any(|&at| self.liveness.is_live_in_other(OLD, at)),
                false => old.len() > new.len() && self.liveness.are_among(OLD, new, old),
            }
    }

    /// Inlining lets the optimiser keep a local in registers, be it the callee's or the caller's,
    /// unless a block takes its address.
    pub fn stays_in_memory(&self, at: usize, site: &Group) -> bool {
        let is_shared = || match self.graphs[OLD].nodes[at].is_own() {
            true => self.step(OLD, at).memory.as_ref().is_some_and(|own| !own.may_be_local),
            false => self.graphs[OLD].extent(at).is_some_and(|own| {
                !own.is_owned && own.reference.object.is_shared(self.has_same_arguments)
            }),
        };
        self.liveness.has_same_shape || is_shared() || self.is_handed(OLD, at, site)
    }

    /// A store that is gone from before a site, or a load after it that has given way to a value
    /// from before.
    pub fn dropped(
        &self,
        group: &Group,
        groups: &[Group],
        view: &View,
        others: &Others,
    ) -> Option<Spotted<'p>> {
        let is_store = group.kind == Kind::PlainStore;
        let near = |side: usize, at: usize| {
            let reach = &view.direct[side];
            if is_store { reach.above[at] } else { reach.below[at] }
        };
        let count = |side: usize, bit: usize| {
            group.nodes[side].iter().filter(|&&at| near(side, at) >> bit & 1 == 1).count()
        };
        let old = &group.nodes[OLD];
        let mut all = old.iter().fold(0, |all, &at| all | near(OLD, at));
        if all != 0 {
            all = self.stand_ins(group, others).iter().fold(all, |all, &at| all & !near(NEW, at));
        }
        if all != 0 {
            all &= match is_store {
                true => !view.standing(OLD, &self.overwriting(group)).above,
                false => self.known_before(group, groups, view),
            };
        }
        let dropped = bits(all).filter(|&bit| {
            let site = view.sites[bit];
            let is_owed = |&at: &usize| {
                self.liveness.is_live_in_other(OLD, at) && self.stays_in_memory(at, site)
            };
            count(NEW, bit) < count(OLD, bit)
                && old.iter().any(is_owed)
                && !self.may_be_rearranged(group, site)
                && self.is_held(OLD, old, site, is_store)
                && self.would_hold(site, old[0], is_store)
                && !self.may_do_without(group, site)
        });
        // The nearest site says the most.
        let nearest = dropped.min_by_key(|&bit| view.sites[bit].nodes[OLD][0].abs_diff(old[0]));
        let site = view.sites[nearest?];
        let across = site.kind.clone();
        match is_store {
            true => self.spot(SiteChange::StoreDropped(across), site),
            false => self.spot(SiteChange::Hoisted { moved: Kind::PlainLoad, across }, site),
        }
    }

    /// The nodes of NEW that may do the work of the group. The optimiser merges accesses, widens them,
    /// turns them into copies, and leaves them in callees.
    pub fn stand_ins(&self, group: &Group, others: &Others) -> Vec<usize> {
        let [old, new] = self.graphs;
        let own = group.nodes[OLD].iter().filter_map(|&at| Some((at, old.extent(at)?)));
        let own = own.collect_vec();
        let is_given = |call: usize| {
            let is_own =
                |other| own.iter().any(|(_, own)| own.may_be(&other, self.has_same_arguments));
            new.handed(call).any(is_own)
        };
        let may_hold = |call: usize, at: usize| {
            let places = new.nodes[call].place.zip(old.nodes[at].place);
            places.is_none_or(|(call, own)| {
                self.chains.starts_with(own.chain, call.chain) || self.chains.may_be_one(call, own)
            })
        };
        let is_alike = |at: usize| {
            let is_store = new.nodes[at].access().map(Step::writes);
            let other = new.extent(at).filter(|_| is_store == Some(group.kind == Kind::PlainStore));
            other.is_some_and(|other| {
                own.iter().any(|(_, own)| own.may_be(&other, self.has_same_arguments))
            })
        };
        let others = others.0.iter().copied().filter(|&at| match new.nodes[at].is_call() {
            true => own.iter().any(|&(own, _)| may_hold(at, own)) || is_given(at),
            false => is_alike(at),
        });
        // A callee can write its result straight to where it was copied.
        let is_copy = own.iter().any(|&(at, _)| self.step(OLD, at).instruction.opcode == "call");
        // NEW may derive an address in another way.
        let is_respelt = |at: usize| {
            matches!(group.name, Name::Address(_))
                && own.iter().any(|&(own, _)| old.nodes[own].place == new.nodes[at].place)
                && is_alike(at)
        };
        let shared = (0..new.nodes.len()).filter(|&at| match new.nodes[at].is_call() {
            true => is_copy && is_given(at),
            false => is_respelt(at),
        });
        others.chain(shared).filter(|at| !group.nodes[NEW].contains(at)).collect()
    }

    /// Whether the access may be needless although `site` orders it: it stores what is there already,
    /// or to memory that the callee fills.
    pub fn may_do_without(&self, group: &Group, site: &Group) -> bool {
        let (graph, first) = (&self.graphs[OLD], group.nodes[OLD][0]);
        let Some(own) = graph.extent(first) else { return false };
        let is_filled = matches!(site.kind, Kind::Call(_))
            && (graph.handed(site.nodes[OLD][0]))
                .any(|other| other.reference.object == own.reference.object);
        let value = self.step(OLD, first).stored_value();
        let has_value = |at: usize| {
            let step = graph.nodes[at].access().filter(|_| !group.nodes[OLD].contains(&at));
            let loaded =
                |step: &Step<'p>| Some(step.instruction.result()? == value?.strip_prefix('%')?);
            step.is_some_and(|step| step.stored_value() == value || loaded(step) == Some(true))
                && graph.extent(at).is_some_and(|other| other.reference == own.reference)
        };
        is_filled
            || (value.is_some() && self.orders[OLD].behind(&[first], |_| false).any(has_value))
    }

    /// The later stores of OLD that may together write all that the group does, so that it may be dead.
    pub fn overwriting(&self, group: &Group) -> Vec<usize> {
        let (graph, first) = (&self.graphs[OLD], group.nodes[OLD][0]);
        let Some(own) = graph.extent(first) else { return Vec::new() };
        let is_own = |at: &usize| match group.nodes[NEW].is_empty() {
            true => group.nodes[OLD].contains(at),
            false => *at == first,
        };
        let later = self.orders[OLD].ahead(&group.nodes[OLD], |_| false).filter(|at| !is_own(at));
        let shares = later.filter_map(|at| {
            let step = graph.nodes[at].access().filter(|step| step.writes())?;
            let other =
                graph.extent(at).filter(|it| it.reference.object == own.reference.object)?;
            // The optimiser does not take two indices for the same.
            let pointers = pointer(self.step(OLD, first)).zip(pointer(step));
            let is_apart = pointers.is_some_and(|(own, other)| own != other)
                && graph.nodes[at].activation == graph.nodes[first].activation;
            match own.overlap(&other) {
                Some(0) => None,
                Some(bits) => Some((at, bits)),
                None => (!is_apart).then_some((at, i64::MAX)),
            }
        });
        let (stores, shares): (Vec<_>, Vec<_>) = shares.unzip();
        let covered = shares.into_iter().fold(0, i64::saturating_add);
        if covered >= own.bits.map_or(0, i64::from) { stores } else { Vec::new() }
    }

    /// The sites before which, and not after, NEW accesses the address of `group`. Elsewhere its load
    /// was just not needed.
    fn known_before(&self, group: &Group, groups: &[Group], view: &View) -> u64 {
        let at_address = groups.iter().filter(|other| other.name == group.name);
        let nodes = at_address.flat_map(|other| &other.nodes[NEW]).copied().collect_vec();
        let standing = view.standing(NEW, &nodes);
        standing.above & !standing.below
    }
}

/// The name of the pointer that a store writes through. `None` for a copy.
fn pointer<'p>(step: &Step<'p>) -> Option<&'p str> {
    let operands = Some(step.instruction).filter(|own| own.opcode == "store")?.operands;
    operands.rsplit_once(", ptr ")?.1.split(',').next()
}
