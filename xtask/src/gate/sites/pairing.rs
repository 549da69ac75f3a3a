//! Finds each site's partner on the other side, and says what became of those that have none.

use super::graph::CallKey;
use super::outline::Keeping;
use super::place::{Place, is_glue, short_name};
use super::site::Site;
use super::{NEW, OLD, Sides, Spotted, Verdicts};
use crate::listing::ir::Base;
use crate::model::cause::{CodeChange, SiteChange};
use crate::model::event::{Kind, Role};
use crate::model::line_table::Position;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::hash::Hash;

/// The nodes of one side that have the same place and promise the same. The optimiser copies and
/// merges code at will, so their number alone says nothing.
#[derive(Clone)]
struct Copies<'p> {
    place: Place<'p>,
    site: &'p Site,
    nodes: Vec<usize>,
}

enum Fate {
    Lost,
    /// The optimiser may remove it.
    Needless,
    /// It is in code that the other side has found dead, or may be in a function that is not at hand.
    Untraced,
}

impl<'p> Sides<'_, 'p> {
    pub fn pair_sites(&self) -> Verdicts<'p> {
        let mut verdicts = Verdicts::default();
        let all = self.graphs.each_ref().map(|graph| {
            let mut places = IndexMap::<_, BTreeMap<_, Vec<_>>>::new();
            for (at, place, site) in graph.sites() {
                places.entry(place).or_default().entry(site).or_default().push(at);
            }
            let copies = places.into_iter().flat_map(|(place, sites)| {
                sites.into_iter().map(move |(site, nodes)| Copies { place, site, nodes })
            });
            copies.collect_vec()
        });
        let rest = self.pair_by(all.clone(), |place| *place, &mut verdicts);
        let renamed = |place: &Place| (place.chain, place.library.map(short_name));
        let [missing, mut extra] = self.pair_by(rest, renamed, &mut verdicts);

        for old in missing {
            match self.stand_in(&old, &mut extra, &all[NEW]) {
                Some(new) => {
                    verdicts.spotted.extend(self.changes(&old, &new));
                    let others = all[NEW].iter().filter(|own| self.may_be_one(&old, own));
                    // One that has a partner of its own may have taken on this work too, or not.
                    let is_free = |own: &&Copies| {
                        all[OLD].iter().all(|old| (old.place, old.site) != (own.place, own.site))
                    };
                    let free = others.chain([&new]).filter(is_free);
                    let nodes = free.flat_map(|own| &own.nodes).copied().unique();
                    self.account(&old, &nodes.collect_vec(), false, &mut verdicts);
                }
                None => self.settle(&old, &mut verdicts),
            }
        }
        for new in extra {
            verdicts.untraced.extend(self.may_be_weakened(&new, &all).then_some(new.place));
            let is_merged_in_old = all[OLD].iter().any(|old| self.may_be_one(old, &new));
            if new.place.library.is_none()
                && !is_merged_in_old
                && self.is_only_in(NEW, new.place)
                && matches!(self.fate(NEW, &new), Fate::Lost)
            {
                verdicts.spotted.push(Spotted::at(SiteChange::New(new.site.kind()), new.place));
            }
        }
        verdicts
    }

    /// Compares the sites whose places have the same key, and returns those that found no partner.
    fn pair_by<K: Hash + Eq>(
        &self,
        sides: [Vec<Copies<'p>>; 2],
        key: impl Fn(&Place<'p>) -> K,
        verdicts: &mut Verdicts<'p>,
    ) -> [Vec<Copies<'p>>; 2] {
        let mut groups = IndexMap::<K, [Vec<Copies>; 2]>::new();
        for (side, all) in sides.into_iter().enumerate() {
            all.into_iter()
                .for_each(|own| groups.entry(key(&own.place)).or_default()[side].push(own));
        }
        let mut rest = [Vec::new(), Vec::new()];
        for [old, new] in groups.into_values() {
            let mut missing = self.surplus(OLD, &old, &new);
            let mut explained = Vec::new();
            for own in self.surplus(NEW, &new, &old) {
                match self.predecessor(own, [&old, &new], &missing) {
                    Some(before) => {
                        verdicts.spotted.extend(self.changes(before, own));
                        explained.push((before.site, own));
                    }
                    None => rest[NEW].push(own.clone()),
                }
            }
            missing.retain(|own| explained.iter().all(|(site, _)| *site != own.site));
            let paired = old.iter().filter(|own| missing.iter().all(|gone| gone.site != own.site));
            for first in paired {
                let nodes = |side: &[Copies]| {
                    let same = side.iter().filter(|own| own.site == first.site);
                    same.flat_map(|own| &own.nodes).copied().collect_vec()
                };
                let changed = explained.iter().filter(|(site, _)| *site == first.site);
                let changed = changed.flat_map(|(_, own)| &own.nodes).copied();
                let after = nodes(&new).into_iter().chain(changed).collect_vec();
                self.account(&Copies { nodes: nodes(&old), ..*first }, &after, true, verdicts);
            }
            rest[OLD].extend(missing.into_iter().cloned());
        }
        rest
    }

    /// Those of `own` that `others` lack, or of which they lack a copy that was not merged.
    fn surplus<'c>(
        &self,
        side: usize,
        own: &'c [Copies<'p>],
        others: &[Copies<'p>],
    ) -> Vec<&'c Copies<'p>> {
        let is_surplus = |own: &&Copies| {
            let Some(other) = others.iter().find(|other| other.site == own.site) else {
                return true;
            };
            own.nodes.len() > other.nodes.len()
                && self.liveness.are_among(side, &other.nodes, &own.nodes)
        };
        own.iter().filter(is_surplus).collect()
    }

    /// The site at the same place in OLD that `new` has come from.
    fn predecessor<'c>(
        &self,
        new: &Copies<'p>,
        [before, after]: [&'c [Copies<'p>]; 2],
        missing: &[&'c Copies<'p>],
    ) -> Option<&'c Copies<'p>> {
        // Sites without a line need have nothing to do with each other.
        if new.place.merged_after.is_some() && !self.liveness.has_same_shape {
            return None;
        }
        let is_alike = |old: &&Copies| old.site.kind() == new.site.kind();
        let distance = |old: &&Copies| {
            let changes = old.site.changes(new.site);
            (changes.iter().any(CodeChange::is_loss), changes.len())
        };
        let of_another_kind = || {
            let is_only = |others: &[Copies], site: &Site| {
                others.iter().all(|other| other.site.kind() != site.kind())
            };
            let mut gone = missing.iter().copied().filter(|old| is_only(after, old.site));
            gone.next().filter(|_| is_only(before, new.site))
        };
        // One of several copies can change. But where the ordering is chosen at run time, a copy with
        // another one is a further arm.
        let of_a_copy = || {
            let arms = after.iter().flat_map(|own| &own.nodes).copied().collect_vec();
            let is_copy = new.nodes.iter().any(|&at| {
                self.liveness.is_live_in_other(NEW, at) || !self.outlines.is_one_arm(at, &arms)
            });
            let is_unknown = before.iter().all(|old| old.site != new.site);
            let is_single = before.iter().filter(is_alike).count() == 1;
            before.iter().find(is_alike).filter(|_| is_copy && is_unknown && is_single)
        };
        let nearest = missing.iter().copied().filter(is_alike).min_by_key(distance);
        nearest.or_else(of_another_kind).or_else(of_a_copy)
    }

    fn changes(&self, old: &Copies<'p>, new: &Copies<'p>) -> Vec<Spotted<'p>> {
        let is_rewritten = old.place.library.is_some() && !self.has_same_library;
        let changes = old.site.changes(new.site).into_iter().filter(|change| {
            // The standard library may do its work in another way, as long as it promises no less.
            !is_rewritten || change.is_loss() || old.site.block.is_some()
        });
        let block = new.site.block.as_ref();
        changes.map(|change| Spotted { change, place: new.place, block }).collect()
    }

    fn may_be_one(&self, old: &Copies, new: &Copies) -> bool {
        // Drop glue has one line for all its fields, so what is merged there keeps a line.
        let is_of_glue =
            old.place.chain == new.place.chain && old.place.library != new.place.library;
        (is_of_glue || self.chains.may_be_one(old.place, new.place))
            && old.site.event == new.site.event
            && new.site.serves_for(old.site)
    }

    /// A site of NEW that does the work of `old` under another location: a merged one, or one that OLD
    /// does not have. Releases differ in the column that they give a call, and in which twin they keep.
    fn stand_in(
        &self,
        old: &Copies<'p>,
        extra: &mut Vec<Copies<'p>>,
        all: &[Copies<'p>],
    ) -> Option<Copies<'p>> {
        let merged = all.iter().filter(|new| {
            !self.liveness.has_same_shape
                && (old.place.merged_after.is_some() || new.place.merged_after.is_some())
        });
        if let Some(new) = extra.iter().chain(merged).find(|new| self.may_be_one(old, new)) {
            return Some(new.clone());
        }
        let at = extra.iter().position(|new| new.site == old.site);
        let is_rewritten = |new: &Copies| {
            let is_near = new.place.chain == old.place.chain && new.place.library.is_some();
            (is_near || new.site.event == old.site.event) && new.site.serves_for(old.site)
        };
        let at = at.or_else(|| extra.iter().position(is_rewritten))?;
        Some(extra.remove(at))
    }

    /// Holds the nodes `new`, which were paired with `old`, to be on every path that needs the site.
    fn account(
        &self,
        old: &Copies<'p>,
        new: &[usize],
        has_place: bool,
        verdicts: &mut Verdicts<'p>,
    ) {
        if old.nodes.iter().all(|&at| self.is_needless(OLD, at)) {
            return;
        }
        // The neighbours of a copy in drop glue may be those of another field.
        let may_be_mistaken =
            || new.len() >= old.nodes.len() && self.graphs[OLD].is_in_glue(old.nodes[0]);
        match self.outlines.keeping([&old.nodes, new], has_place) {
            Keeping::Kept if !self.has_longer_rounds([&old.nodes, new]) => {}
            Keeping::Bypassed if !self.may_be_elsewhere(OLD, old) && !may_be_mistaken() => {
                verdicts.spotted.push(Spotted::at(self.loss(old), old.place));
            }
            // Only the site was written there, so an ordinary access in its place is a copy of it.
            _ if old.place.library.is_none()
                && self.ordinary_accesses(OLD, old.place) == 0
                && self.has_become_ordinary(old) =>
            {
                verdicts.spotted.push(Spotted::at(self.loss(old), old.place));
            }
            _ => verdicts.untraced.push(old.place),
        }
    }

    /// Whether `new`, which has no partner, promises less than each site of OLD that it may be a copy of.
    fn may_be_weakened(&self, new: &Copies<'p>, all: &[Vec<Copies<'p>>; 2]) -> bool {
        let is_near = |other: &&Copies| {
            other.site.kind() == new.site.kind()
                && (other.place.chain == new.place.chain
                    || self.chains.may_be_one(other.place, new.place))
        };
        let [before, after] = all.each_ref().map(|side| side.iter().filter(is_near).collect_vec());
        // Both sides choose the ordering at run time, and OLD has ruled out one more.
        let is_further_arm = || {
            let arms = after.iter().flat_map(|own| &own.nodes).copied().collect_vec();
            !before.iter().map(|old| old.site).all_equal()
                && new.nodes.iter().all(|&at| self.outlines.is_one_arm(at, &arms))
        };
        !before.is_empty()
            && before.iter().all(|old| !new.site.serves_for(old.site))
            && !is_further_arm()
    }

    fn settle(&self, old: &Copies<'p>, verdicts: &mut Verdicts<'p>) {
        match self.fate(OLD, old) {
            Fate::Needless => {}
            Fate::Untraced if !self.has_become_ordinary(old) => {
                self.account(old, &[], false, verdicts);
            }
            _ => verdicts.spotted.push(Spotted::at(self.loss(old), old.place)),
        }
    }

    fn loss(&self, old: &Copies) -> SiteChange {
        let kind = old.site.kind();
        match old.site.event.role {
            _ if !self.has_become_ordinary(old) => SiteChange::Gone(kind),
            Role::Volatile => SiteChange::NoLongerVolatile(kind),
            _ => SiteChange::NoLongerAtomic(kind),
        }
    }

    fn ordinary_accesses(&self, side: usize, place: Place) -> usize {
        let nodes = self.graphs[side].nodes.iter().filter(|node| node.place == Some(place));
        nodes.filter(|node| node.access().is_some_and(|own| !node.body.is_private(own))).count()
    }

    fn has_become_ordinary(&self, old: &Copies) -> bool {
        let [before, after] = [OLD, NEW].map(|side| self.ordinary_accesses(side, old.place));
        let is_access =
            self.graphs[OLD].nodes[old.nodes[0]].step().is_some_and(|s| s.memory.is_some());
        let is_located = old.place.merged_after.is_none() || self.liveness.has_same_shape;
        is_access && is_located && after > before
    }

    /// Why the other side lacks these copies of `side`.
    fn fate(&self, side: usize, copies: &Copies<'p>) -> Fate {
        let (place, mut nodes) = (copies.place, copies.nodes.iter().copied());
        if nodes.clone().all(|at| self.is_needless(side, at)) {
            return Fate::Needless;
        }
        if self.may_be_elsewhere(side, copies) {
            return Fate::Untraced;
        }
        // A branch that holds nothing else goes with the site, and that looks like dead code.
        let is_inlined_alike = self
            .graphs
            .iter()
            .all(|graph| graph.root.part.is_none() && graph.followed().next().is_none());
        let is_gone_everywhere =
            is_inlined_alike && place.library.is_none() && self.is_only_in(side, place);
        match is_gone_everywhere || nodes.any(|at| self.liveness.is_live_in_other(side, at)) {
            true => Fate::Lost,
            false => Fate::Untraced,
        }
    }

    /// Whether the other side may do the work of these copies of `side` in code that is not at hand.
    fn may_be_elsewhere(&self, side: usize, copies: &Copies<'p>) -> bool {
        let other = &self.graphs[1 - side];
        let is_merged_outside = other.root.part.is_some()
            && other.nodes.iter().any(|node| {
                let mut chain = node.body.lines.chain(node.frame());
                let leads_to_it = |name| {
                    let sites = other.root.program.sites_behind(name, other.root.seen);
                    sites.into_iter().any(|step| Site::of(step).as_ref() == Some(copies.site))
                };
                node.place.is_none()
                    && (node.frame().is_none()
                        || chain.any(|frame| frame.position == Position::Merged))
                    && (node.site() == Some(copies.site) || node.callee().is_some_and(leads_to_it))
            });
        // A site that is merged from those of several fields keeps only the glue's own line.
        let is_merged_in_glue = !self.liveness.has_same_shape
            && copies.place.library.is_some_and(is_glue)
            && other.sites().any(|(_, own, site)| {
                own != copies.place && own.chain == copies.place.chain && site == copies.site
            });
        is_merged_outside
            || is_merged_in_glue
            || self.may_be_in_callee(side, copies.place)
            || self.is_rewritten(side, copies.place)
    }

    /// Whether no function of the other side has code from the line at which `place` was written.
    fn is_only_in(&self, side: usize, place: Place) -> bool {
        let other = self.graphs[1 - side].root.program;
        let written = self.chains.sites(place.chain).next();
        place.merged_after.is_none() && written.is_some_and(|site| !other.has_code_from(site))
    }

    /// A block without side effects, an atomic in a local that no other code sees, or a fence right
    /// beside one that is as strong.
    fn is_needless(&self, side: usize, at: usize) -> bool {
        let nodes = &self.graphs[side].nodes;
        let Some((step, site)) = nodes[at].step().zip(nodes[at].site()) else { return false };
        let covers = |beside: &usize| {
            nodes[*beside].place != nodes[at].place
                && nodes[*beside].site().is_some_and(|other| other.serves_for(site))
                && self.graphs[1 - side]
                    .sites()
                    .any(|(_, own, _)| Some(own) == nodes[*beside].place)
        };
        match (&site.event.kind, &site.block, &step.memory) {
            (_, Some(block), _) => !block.attributes.contains("sideeffect"),
            (Kind::Ir(_), _, Some(memory)) => {
                memory.is_private && matches!(memory.address.base, Base::Stack(_))
            }
            (Kind::Fence(_), ..) => {
                let before = nodes.iter().positions(|node| node.next.contains(&at));
                nodes[at].next.iter().copied().chain(before).any(|beside| covers(&beside))
            }
            _ => false,
        }
    }

    /// Whether only the other side calls a function on the way to `place`, and that is not at hand.
    fn may_be_in_callee(&self, side: usize, place: Place) -> bool {
        let [own, others] = [&self.calls[side], &self.calls[1 - side]];
        // Precompiled code has `a::B::f` in one release and `<a::B>::f` in the next.
        let plain = |(chain, name, orderings): &CallKey| {
            (*chain, name.replace(['<', '>'], ""), orderings.clone())
        };
        let is_on_way = |(chain, ..): &&CallKey| self.chains.starts_with(place.chain, *chain);
        let shared: FxHashMap<_, _> =
            own.keys().filter(is_on_way).map(|key| (plain(key), own[key].len())).collect();
        let (nodes, program) = (&self.graphs[1 - side].nodes, self.graphs[1 - side].root.program);
        let only_others =
            others.keys().filter(is_on_way).filter(|key| match shared.get(&plain(key)) {
                // Such a call is followed, unless it recurses or the graph is too large.
                Some(&count) => count < others[*key].len() && program.has_body(key.1),
                None => true,
            });
        let mut calls = only_others.flat_map(|key| &others[key]);
        calls.any(|&at| nodes[at].step().is_some_and(|call| !call.diverges))
    }

    /// Whether `place` is in a function of the standard library that the other release does not use there.
    fn is_rewritten(&self, side: usize, place: Place) -> bool {
        let Some(name) = place.library.filter(|_| !self.has_same_library).map(short_name) else {
            return false;
        };
        let others = self.graphs[1 - side].nodes.iter().filter_map(|node| node.place);
        let mut others = others.filter(|other| other.chain == place.chain);
        !others.any(|other| other.library.is_some_and(|other| short_name(other) == name))
    }
}
