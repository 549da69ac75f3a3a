//! Accesses that have crossed a site which orders them, or are gone from before it.

use super::graph::Node;
use super::place::Place;
use super::reach::{Order, Reach};
use super::{NEW, OLD, Sides, Spotted};
use crate::listing::ir::{Address, Base, Step};
use crate::model::cause::SiteChange;
use crate::model::event::Kind;
use indexmap::IndexMap;
use itertools::Itertools;

/// What the steps of both sides are matched by. An access has both names where it can, since the
/// optimiser drops the location of one that it hoists.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Name<'p> {
    Place(Place<'p>),
    Address(&'p Address<'p>),
}

/// The nodes of OLD and of NEW that have one name and one kind.
struct Group<'p> {
    name: Name<'p>,
    kind: Kind,
    nodes: [Vec<usize>; 2],
}

/// Where a group stands on one side, with a bit for each site.
#[derive(Clone, Copy)]
struct Standing {
    above: u64,
    below: u64,
    /// The sites that it is both above and below, by way of a loop or not.
    around: u64,
}

/// Where every node stands to some of the sites.
struct View<'v, 'p> {
    sites: &'v [&'v Group<'p>],
    direct: [Reach; 2],
    looping: [Reach; 2],
    /// The sites above which NEW has a store or a call that OLD lacks.
    with_other_stores: u64,
    /// Those below which it has such a load or call.
    with_other_loads: u64,
}

impl View<'_, '_> {
    fn standing(&self, side: usize, nodes: &[usize]) -> Standing {
        let any = |sets: &[u64]| nodes.iter().fold(0, |all, &at| all | sets[at]);
        let (direct, looping) = (&self.direct[side], &self.looping[side]);
        let around = any(&looping.above) & any(&looping.below);
        Standing { above: any(&direct.above), below: any(&direct.below), around }
    }
}

fn bits(mask: u64) -> impl Iterator<Item = usize> {
    (0..u64::BITS - mask.leading_zeros())
        .map(|bit| bit as usize)
        .filter(move |bit| mask >> bit & 1 == 1)
}

impl<'p> Sides<'_, 'p> {
    pub fn crossings(&self) -> Vec<Spotted<'p>> {
        let groups = self.groups();
        let is_site = |group: &&Group| !matches!(group.kind, Kind::PlainLoad | Kind::PlainStore);
        let is_paired = |group: &&Group| group.nodes.iter().all(|nodes| !nodes.is_empty());
        let sites = groups.iter().filter(is_site).filter(is_paired).collect_vec();
        let orders = self.graphs.each_ref().map(Order::new);
        let lost = groups.iter().filter(|group| !is_site(group) && self.has_lost(group));
        let lost = lost.collect_vec();
        let [other_loads, other_stores] = [false, true].map(|writes| self.only_in_new(writes));
        let mut spotted = Vec::new();
        for sites in sites.chunks(u64::BITS as usize) {
            let reach = |repeats| {
                [OLD, NEW].map(|side| {
                    let mut members = vec![0; self.graphs[side].nodes.len()];
                    for (bit, site) in sites.iter().enumerate() {
                        site.nodes[side].iter().for_each(|&at| members[at] |= 1 << bit);
                    }
                    orders[side].reach(&self.graphs[side], &members, repeats)
                })
            };
            let direct = reach(false);
            let any =
                |nodes: &[usize], sets: &[u64]| nodes.iter().fold(0, |all, &at| all | sets[at]);
            let view = View {
                sites,
                with_other_stores: any(&other_stores, &direct[NEW].above),
                with_other_loads: any(&other_loads, &direct[NEW].below),
                direct,
                looping: reach(true),
            };
            for group in groups.iter().filter(is_paired) {
                spotted.extend(self.crossed_by(group, &view));
            }
            for group in &lost {
                spotted.extend(self.dropped(group, &groups, &view));
            }
        }
        spotted
    }

    fn groups(&self) -> Vec<Group<'p>> {
        // Another number of parameters means that the optimiser has dropped or split some.
        let has_same_arguments = self.graphs.iter().all(|graph| graph.root.part.is_none())
            && self.graphs.iter().map(|graph| graph.root.body.parameters).all_equal();
        let address = |node: &Node<'p>| {
            let address = &node.access()?.memory.as_ref()?.address;
            let is_shared = match address.base {
                Base::Argument { .. } => has_same_arguments && node.is_own(),
                Base::Global(_) | Base::Zero => true,
                _ => false,
            };
            (is_shared && address.offset.is_some()).then_some(Name::Address(address))
        };
        let mut groups = IndexMap::<_, [Vec<usize>; 2]>::new();
        for (side, graph) in self.graphs.iter().enumerate() {
            for (at, node) in graph.nodes.iter().enumerate() {
                let plain = node.access().map(|step| match step.writes() {
                    true => Kind::PlainStore,
                    false => Kind::PlainLoad,
                });
                let Some(kind) = plain.or(node.site().map(|site| site.kind())) else { continue };
                let is_told = |place: &Place| {
                    place.merged_after.is_none()
                        || (self.liveness.has_same_shape && node.site().is_some())
                };
                let place = node.place.filter(is_told).map(Name::Place);
                for name in place.into_iter().chain(node.place.and(address(node))) {
                    groups.entry((name, kind.clone())).or_default()[side].push(at);
                }
            }
        }
        // The copies in an unrolled loop stand on both sides of each other's sites.
        let groups = groups.into_iter().flat_map(|((name, kind), [old, new])| {
            let is_split = self.liveness.has_same_shape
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

    fn step(&self, side: usize, at: usize) -> &'p Step<'p> {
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

    /// Whether `site` keeps each node of `side` in `nodes` above it, or else below it.
    fn is_held(&self, side: usize, nodes: &[usize], site: &Group, is_above: bool) -> bool {
        let holder = self.step(side, site.nodes[side][0]);
        nodes.iter().all(|&at| {
            let (node, step) = (&self.graphs[side].nodes[at], self.step(side, at));
            // Scopes are numbered within a function.
            let has_same_scopes =
                std::ptr::eq(node.body, self.graphs[side].nodes[site.nodes[side][0]].body);
            // Only a block can look at a local that no other thread knows of.
            let is_local = step.memory.as_ref().is_some_and(|memory| memory.is_unshared);
            let is_local = is_local && site.kind != Kind::AsmBlock;
            let is_free = !step.is_site()
                && (is_local
                    || node.body.is_private(step)
                    || (has_same_scopes && step.is_apart_by_scope(holder)));
            !is_free && if is_above { holder.keeps_above(step) } else { holder.keeps_below(step) }
        })
    }

    fn spot(&self, change: SiteChange, site: &Group) -> Option<Spotted<'p>> {
        Some(Spotted::at(change, self.graphs[NEW].nodes[site.nodes[NEW][0]].place?))
    }

    fn crossed_by(&self, group: &Group, view: &View) -> Vec<Spotted<'p>> {
        let [old, new] = [OLD, NEW].map(|side| view.standing(side, &group.nodes[side]));
        let sunk = old.above & !old.below & new.below & !new.above;
        let hoisted = old.below & !old.above & new.above & !new.below;
        let crossed = bits(sunk | hoisted).filter_map(|bit| {
            let (site, has_sunk) = (view.sites[bit], sunk >> bit & 1 == 1);
            let shares_block = |side: usize| {
                let nodes = group.nodes[side].iter().chain(&site.nodes[side]);
                nodes.map(|&at| self.graphs[side].nodes[at].block).all_equal()
            };
            // Rotating a loop changes which of its steps comes first.
            let may_be_rotated = (old.around & new.around) >> bit & 1 == 1
                && !self.liveness.has_same_shape
                && !(shares_block(OLD) && shares_block(NEW));
            // Two sites that change places are one change, told by the one that sinks.
            let is_told = has_sunk || matches!(group.kind, Kind::PlainLoad | Kind::PlainStore);
            let is_held = |side: usize| self.is_held(side, &group.nodes[side], site, has_sunk);
            if may_be_rotated || !is_told || !is_held(OLD) || !is_held(NEW) {
                return None;
            }
            let (moved, across) = (group.kind.clone(), site.kind.clone());
            match has_sunk {
                true => self.spot(SiteChange::Sunk { moved, across }, site),
                false => self.spot(SiteChange::Hoisted { moved, across }, site),
            }
        });
        crossed.collect()
    }

    /// Whether NEW lacks accesses of the group in code that it still has.
    fn has_lost(&self, group: &Group) -> bool {
        let [old, new] = &group.nodes;
        // Inlining lets the optimiser keep a local in registers, be it the callee's or the caller's.
        let stays_in_memory = |at: usize| {
            let is_local = self.step(OLD, at).memory.as_ref().is_some_and(|own| own.may_be_local);
            self.liveness.has_same_shape || (self.graphs[OLD].nodes[at].is_own() && !is_local)
        };
        match new.is_empty() {
            true => {
                old.iter().any(|&at| stays_in_memory(at) && self.liveness.is_live_in_other(OLD, at))
            }
            false => old.len() > new.len() && self.liveness.are_among(OLD, new, old),
        }
    }

    /// A store that is gone from before a site, or a load after it that has given way to a value
    /// from before.
    fn dropped(&self, group: &Group, groups: &[Group], view: &View) -> Vec<Spotted<'p>> {
        let is_store = group.kind == Kind::PlainStore;
        let near = |side: usize, at: usize| {
            let reach = &view.direct[side];
            if is_store { reach.above[at] } else { reach.below[at] }
        };
        let count = |side: usize, nodes: &[usize], bit: usize| {
            nodes.iter().filter(|&&at| near(side, at) >> bit & 1 == 1).count()
        };
        let all = group.nodes[OLD].iter().fold(0, |all, &at| all | near(OLD, at));
        // The optimiser merges accesses, widens them and turns them into copies.
        let excused = match is_store {
            true if all & !view.with_other_stores == 0 => all,
            true => view.with_other_stores | self.overwritten_before(group, view),
            false => view.with_other_loads | !self.known_before(group, groups, view),
        };
        let dropped = bits(all & !excused).filter(|&bit| {
            let site = view.sites[bit];
            count(NEW, &group.nodes[NEW], bit) < count(OLD, &group.nodes[OLD], bit)
                && self.is_held(OLD, &group.nodes[OLD], site, is_store)
                && self.would_hold(site, group.nodes[OLD][0], is_store)
        });
        // The nearest site says the most.
        let nearest =
            dropped.min_by_key(|&bit| view.sites[bit].nodes[OLD][0].abs_diff(group.nodes[OLD][0]));
        let spotted = nearest.map(|bit| view.sites[bit]).and_then(|site| {
            let across = site.kind.clone();
            match is_store {
                true => self.spot(SiteChange::StoreDropped(across), site),
                false => self.spot(SiteChange::Hoisted { moved: Kind::PlainLoad, across }, site),
            }
        });
        Vec::from_iter(spotted)
    }

    /// Whether NEW's version of `site` orders the access `old` of OLD too.
    fn would_hold(&self, site: &Group, old: usize, is_above: bool) -> bool {
        let (holder, step) = (self.step(NEW, site.nodes[NEW][0]), self.step(OLD, old));
        if is_above { holder.keeps_above(step) } else { holder.keeps_below(step) }
    }

    /// The calls, and the stores or else the loads, of which NEW has more than OLD.
    fn only_in_new(&self, writes: bool) -> Vec<usize> {
        let shape = |node: &Node<'p>| {
            let access = node.access().filter(|step| step.writes() == writes);
            let memory = access.and_then(|step| step.memory.as_ref());
            let extent = memory.map(|own| (own.address.offset, own.bits));
            (node.is_call() || extent.is_some()).then_some((node.place, extent))
        };
        let [old, new] =
            self.graphs.each_ref().map(|own| own.nodes.iter().filter_map(shape).counts());
        let is_surplus =
            |node: &Node<'p>| shape(node).is_some_and(|own| old.get(&own) < new.get(&own));
        self.graphs[NEW].nodes.iter().positions(is_surplus).collect()
    }

    /// The sites before which OLD stores again what `group` stores, so that its store may be dead.
    fn overwritten_before(&self, group: &Group, view: &View) -> u64 {
        let Some(own) = &self.step(OLD, group.nodes[OLD][0]).memory else { return 0 };
        let overlaps = |step: &Step| {
            step.writes()
                && step.memory.as_ref().is_some_and(|other| {
                    own.address.base == other.address.base
                        && !own.address.is_apart_from(own.bits, &other.address, other.bits)
                })
        };
        let stores =
            self.graphs[OLD].nodes.iter().positions(|node| node.access().is_some_and(overlaps));
        let is_own = |at: &usize| match group.nodes[NEW].is_empty() {
            true => group.nodes[OLD].contains(at),
            false => *at == group.nodes[OLD][0],
        };
        view.standing(OLD, &stores.filter(|at| !is_own(at)).collect_vec()).above
    }

    /// The sites before which, and not after, NEW accesses the address of `group`. Elsewhere its load
    /// was just not needed.
    fn known_before(&self, group: &Group, groups: &[Group], view: &View) -> u64 {
        let Name::Address(_) = group.name else { return 0 };
        let at_address = groups.iter().filter(|other| other.name == group.name);
        let nodes = at_address.flat_map(|other| &other.nodes[NEW]).copied().collect_vec();
        let standing = view.standing(NEW, &nodes);
        standing.above & !standing.below
    }
}
