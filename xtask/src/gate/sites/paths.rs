//! Accesses that OLD has on one side of a site on every path, and NEW does not.
//!
//! That shows a fault in one copy of an unrolled loop, in a loop that is rotated, or in one way of a
//! branch. A path that NEW has and OLD lacks may be one that cannot run, so it is not enough by itself.

use super::crossing::{bits, union};
use super::dropping::Others;
use super::groups::{Group, Name};
use super::{NEW, OLD, Sides, Verdicts};
use crate::model::cause::SiteChange;
use crate::model::event::Kind;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// By their indices, an access and a site that may have come apart.
type Suspects = BTreeSet<(usize, usize)>;

enum Guard {
    Kept,
    Lost(SiteChange),
    Undecided,
}

impl<'p> Sides<'_, 'p> {
    pub fn compare_paths(
        &self,
        accesses: &[&Group],
        sites: &[&Group],
        others: &Others,
        verdicts: &mut Verdicts<'p>,
    ) {
        let has_place =
            |group: &&Group| matches!(group.name, Name::Place(_)) && !group.nodes[OLD].is_empty();
        let [accesses, sites] =
            [accesses, sites].map(|groups| groups.iter().copied().filter(has_place).collect_vec());
        let [mut before, after] = self.parted(&accesses, &sites);
        before.extend(self.avoidable(&accesses, &sites));
        let paired: FxHashSet<_> =
            sites.iter().flat_map(|site| &site.nodes[NEW]).copied().collect();
        for (suspects, is_above) in [(before, true), (after, false)] {
            for (access, own) in &suspects.into_iter().chunk_by(|&(access, _)| access) {
                let access = accesses[access];
                // The nearest site says the most.
                let distance = |site: &&Group| site.nodes[OLD][0].abs_diff(access.nodes[OLD][0]);
                for site in own.map(|(_, site)| sites[site]).sorted_by_key(distance) {
                    let guard = match is_above {
                        true => self.store_before(access, site, others),
                        false => self.access_after(access, site, &paired),
                    };
                    let place = self.graphs[OLD].nodes[site.nodes[OLD][0]].place;
                    match guard {
                        Guard::Kept => continue,
                        _ if self.may_be_rearranged(access, site) => {
                            verdicts.untraced.extend(place);
                            continue;
                        }
                        Guard::Lost(change) => verdicts.spotted.extend(self.spot(change, site)),
                        Guard::Undecided => verdicts.untraced.extend(place),
                    }
                    break;
                }
            }
        }
    }

    /// The stores that no longer lead to some copy of a site, and the accesses that no longer follow one.
    fn parted(&self, accesses: &[&Group], sites: &[&Group]) -> [Suspects; 2] {
        let copies = sites.iter().enumerate().flat_map(|(index, site)| {
            site.nodes[NEW].iter().map(move |copy| (index, std::slice::from_ref(copy)))
        });
        let (mut before, mut after) = (Suspects::new(), Suspects::new());
        for copies in copies.collect_vec().chunks(u64::BITS as usize) {
            let [of_old, of_new] = [OLD, NEW]
                .map(|side| self.sets(side, copies.iter().map(|own| &*sites[own.0].nodes[side])));
            let members = self.sets(NEW, copies.iter().map(|own| own.1));
            let old = self.orders[OLD].reach(&of_old, &of_old, false);
            let new = self.orders[NEW].reach(&members, &of_new, false);
            for (index, Group { kind, nodes, .. }) in accesses.iter().enumerate() {
                let parted = |old: &[u64], new: &[u64]| {
                    let lost = union(old, &nodes[OLD]) & !union(new, &nodes[NEW]);
                    bits(lost).map(move |bit| (index, copies[bit].0))
                };
                if *kind == Kind::PlainStore {
                    before.extend(parted(&old.above, &new.above));
                }
                if !nodes[NEW].is_empty() {
                    after.extend(parted(&old.below, &new.below));
                }
            }
        }
        [before, after]
    }

    /// The stores that only NEW can pass by on its way to a site.
    fn avoidable(&self, accesses: &[&Group], sites: &[&Group]) -> Suspects {
        let stores = accesses.iter().positions(|group| group.kind == Kind::PlainStore);
        let mut suspects = Suspects::new();
        for stores in stores.collect_vec().chunks(u64::BITS as usize) {
            let [old, new] = [OLD, NEW].map(|side| {
                let entry = self.sets(side, stores.iter().map(|_| &[0][..]));
                let stops = self.sets(side, stores.iter().map(|&at| &*accesses[at].nodes[side]));
                self.orders[side].reach(&entry, &stops, false).below
            });
            for (index, site) in sites.iter().enumerate() {
                let avoidable = union(&new, &site.nodes[NEW]) & !union(&old, &site.nodes[OLD]);
                suspects.extend(bits(avoidable).map(|bit| (stores[bit], index)));
            }
        }
        suspects
    }

    /// Whether each path to `copies` passes one of `first`, since the entry or the last of `second`.
    fn is_always_after(
        &self,
        side: usize,
        first: &[usize],
        second: &[usize],
        copies: &[usize],
    ) -> bool {
        let mut behind = self.orders[side].behind(copies, |at| first.contains(&at));
        !behind.any(|at| at == 0 || second.contains(&at))
    }

    /// Whether NEW never gets to one of `later` before it has passed one of `earlier`.
    fn comes_first(&self, earlier: &[usize], later: &[usize]) -> bool {
        !self.orders[NEW].behind(later, |at| earlier.contains(&at)).any(|at| at == 0)
    }

    fn store_before(&self, store: &Group, site: &Group, others: &Others) -> Guard {
        let ([old, new], copies) = (&store.nodes, &site.nodes[NEW]);
        let is_owed = old.iter().all(|&at| self.stays_in_memory(at, site))
            && self.is_always_after(OLD, old, &site.nodes[OLD], &site.nodes[OLD])
            && !self.is_always_after(NEW, new, copies, copies)
            && self.is_held(OLD, old, site, true)
            && self.is_held(NEW, new, site, true)
            && self.would_hold(site, old[0], true)
            && !self.may_do_without(store, site);
        if !is_owed {
            return Guard::Kept;
        }
        let place = |side: usize, at: usize| self.graphs[side].nodes[at].place;
        let later = self.overwriting(store).into_iter().map(|at| place(OLD, at)).collect_vec();
        let stores = self.graphs[NEW].nodes.iter().positions(|node| {
            node.access().is_some_and(|step| step.writes()) && later.contains(&node.place)
        });
        let stores = stores.chain(new.iter().copied()).collect_vec();
        let stand_ins = self.stand_ins(store, others);
        let leads_to = |nodes: &[usize], copy: usize| {
            self.orders[NEW]
                .behind(&[copy], |at| copies.contains(&at))
                .any(|at| nodes.contains(&at))
        };
        let bare = copies.iter().copied().filter(|&copy| {
            !self.is_always_after(NEW, &stores, copies, &[copy])
                && !leads_to(&stand_ins, copy)
                && !self.may_unwind_from(store, copy)
        });
        let bare = bare.collect_vec();
        let across = site.kind.clone();
        if bare.is_empty() {
            Guard::Kept
        } else if !new.is_empty() && self.comes_first(copies, new) {
            Guard::Lost(SiteChange::Sunk { moved: Kind::PlainStore, across })
        } else if self.liveness.has_same_shape
            || bare.iter().any(|&copy| !leads_to(new, copy))
            || self.has_sunk_below_branch(store)
        {
            Guard::Lost(SiteChange::StoreDropped(across))
        } else {
            Guard::Undecided
        }
    }

    /// Whether a branch that each side has once comes after the store in OLD, and before it in NEW.
    fn has_sunk_below_branch(&self, store: &Group) -> bool {
        let branches = |side: usize, nodes: &mut dyn Iterator<Item = usize>| {
            let nodes = nodes.filter(|&at| self.has_line(side, at));
            let nodes = nodes.map(|at| &self.graphs[side].nodes[at]);
            nodes.filter(|node| node.is_branch).filter_map(|node| node.place).counts()
        };
        let [old, new] = [OLD, NEW].map(|side| {
            let (order, own) = (&self.orders[side], &store.nodes[side]);
            [
                branches(side, &mut (0..self.graphs[side].nodes.len())),
                branches(side, &mut order.behind(own, |_| false)),
                branches(side, &mut order.ahead(own, |_| false)),
            ]
        });
        old[0].keys().any(|place| {
            let [old, new] = [&old, &new].map(|side| side.each_ref().map(|own| own.get(place)));
            matches!((old, new), ([Some(1), None, Some(_)], [Some(1), Some(_), None]))
        })
    }

    /// `paired` are the sites and calls of NEW that OLD has too. Any other may be a copy of `site`.
    fn access_after(&self, access: &Group, site: &Group, paired: &FxHashSet<usize>) -> Guard {
        let ([old, new], copies) = (&access.nodes, &site.nodes[NEW]);
        // An access that is split has several copies after one site.
        let extents = [OLD, NEW].into_iter().flat_map(|side| {
            let extents =
                access.nodes[side].iter().filter_map(move |&at| self.graphs[side].extent(at));
            extents.map(|own| (own.reference.offset, own.bits))
        });
        let is_bare = |&copy: &usize| {
            let mut behind = self.orders[NEW].behind(&[copy], |at| new.contains(&at));
            !behind.any(|at| copies.contains(&at)) && !self.may_unwind_from(site, copy)
        };
        let may_be_copy = |at: usize| {
            let node = &self.graphs[NEW].nodes[at];
            !paired.contains(&at)
                && match node.site() {
                    Some(own) => own.kind() == site.kind,
                    None => node.is_call() && self.may_lead_to(at, site),
                }
        };
        let is_lost = { extents }.all_equal()
            && self.is_always_after(OLD, &site.nodes[OLD], old, old)
            && (new.iter().any(is_bare) || self.comes_first(new, copies))
            && !self.orders[NEW].behind(new, |_| false).any(may_be_copy)
            && [OLD, NEW].iter().all(|&side| self.is_held(side, &access.nodes[side], site, false));
        let (moved, across) = (access.kind.clone(), site.kind.clone());
        if is_lost { Guard::Lost(SiteChange::Hoisted { moved, across }) } else { Guard::Kept }
    }

    /// Whether `at` of NEW is in the clean-up of a call that leads to `group`. The graph goes there
    /// straight from the call, although the callee's steps come first.
    fn may_unwind_from(&self, group: &Group, at: usize) -> bool {
        let calls = self.graphs[NEW].nodes.iter().enumerate().filter(|(_, node)| node.is_followed);
        let calls = calls.filter(|&(call, _)| self.may_lead_to(call, group));
        let pads = calls.filter_map(|(_, node)| node.unwinds_to).collect_vec();
        !pads.is_empty() && self.orders[NEW].behind(&[at], |_| false).any(|own| pads.contains(&own))
    }

    /// Whether `site` may have been written in what the node `call` of NEW calls.
    fn may_lead_to(&self, call: usize, site: &Group) -> bool {
        let Name::Place(own) = site.name else { return true };
        self.graphs[NEW].nodes[call].place.is_none_or(|call| {
            self.chains.starts_with(own.chain, call.chain) || self.chains.may_be_one(call, own)
        })
    }
}
