//! Steps that have crossed a site which orders them.

use super::dropping::Others;
use super::groups::Group;
use super::place::Place;
use super::reach::Reach;
use super::{NEW, OLD, Sides, Spotted, Verdicts};
use crate::model::cause::SiteChange;
use crate::model::event::Kind;
use itertools::Itertools;

/// Where a group stands on one side, with a bit for each site.
#[derive(Clone, Copy)]
pub struct Standing {
    pub above: u64,
    pub below: u64,
    /// The sites that it is both above and below, by way of a loop or not.
    around: u64,
}

/// Where every node stands to some of the sites.
pub struct View<'v, 'p> {
    pub sites: &'v [&'v Group<'p>],
    pub direct: [Reach; 2],
    looping: [Reach; 2],
}

impl View<'_, '_> {
    pub fn standing(&self, side: usize, nodes: &[usize]) -> Standing {
        let (direct, looping) = (&self.direct[side], &self.looping[side]);
        let around = union(&looping.above, nodes) & union(&looping.below, nodes);
        Standing { above: union(&direct.above, nodes), below: union(&direct.below, nodes), around }
    }
}

pub fn union(sets: &[u64], nodes: &[usize]) -> u64 {
    nodes.iter().fold(0, |all, &at| all | sets[at])
}

pub fn bits(mask: u64) -> impl Iterator<Item = usize> {
    (0..u64::BITS - mask.leading_zeros())
        .map(|bit| bit as usize)
        .filter(move |bit| mask >> bit & 1 == 1)
}

impl<'p> Sides<'_, 'p> {
    /// What has moved across a site or is gone from its side, on all paths or on some.
    pub fn compare_order(&self, groups: &[Group<'p>], verdicts: &mut Verdicts<'p>) {
        let others = Others::new(self);
        let sites = groups.iter().filter(|group| group.is_paired() && self.may_hold(group));
        let sites = sites.collect_vec();
        let has_lost = groups.iter().map(|group| self.has_lost(group)).collect_vec();
        let mut is_told = vec![false; groups.len()];
        for sites in sites.chunks(u64::BITS as usize) {
            let reach = |repeats| {
                [OLD, NEW].map(|side| {
                    let members = self.sets(side, sites.iter().map(|site| &*site.nodes[side]));
                    self.orders[side].reach(&members, &[], repeats)
                })
            };
            let view = View { sites, direct: reach(false), looping: reach(true) };
            for (index, group) in groups.iter().enumerate() {
                let mut spotted = self.crossed_by(group, &view, &mut verdicts.untraced);
                if has_lost[index] {
                    spotted.extend(self.dropped(group, groups, &view, &others));
                }
                is_told[index] |= !spotted.is_empty();
                verdicts.spotted.extend(spotted);
            }
        }
        let rest =
            groups.iter().zip(is_told).filter(|(group, is_told)| group.is_access() && !is_told);
        self.compare_paths(&rest.map(|(group, _)| group).collect_vec(), &sites, &others, verdicts);
    }

    /// For each node of `side`, a bit for each of at most 64 `sets` that it is in.
    pub fn sets<'s>(&self, side: usize, sets: impl Iterator<Item = &'s [usize]>) -> Vec<u64> {
        let mut members = vec![0; self.graphs[side].nodes.len()];
        for (bit, nodes) in sets.enumerate() {
            nodes.iter().for_each(|&at| members[at] |= 1 << bit);
        }
        members
    }

    pub fn spot(&self, change: SiteChange, site: &Group) -> Option<Spotted<'p>> {
        let side = if self.has_line(NEW, site.nodes[NEW][0]) { NEW } else { OLD };
        Some(Spotted::at(change, self.graphs[side].nodes[site.nodes[side][0]].place?))
    }

    fn crossed_by(
        &self,
        group: &Group,
        view: &View,
        untraced: &mut Vec<Place<'p>>,
    ) -> Vec<Spotted<'p>> {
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
            let is_told = has_sunk || !self.may_hold(group);
            let is_held = |side: usize| self.is_held(side, &group.nodes[side], site, has_sunk);
            let is_excused = may_be_rotated || !self.has_same_members(group);
            if is_excused || !is_told || !is_held(OLD) || !is_held(NEW) {
                return None;
            }
            if self.may_be_rearranged(group, site) {
                untraced.extend(self.graphs[OLD].nodes[site.nodes[OLD][0]].place);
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

    /// Whether the two groups may be of other fields on each side, or of another release's library.
    pub fn may_be_rearranged(&self, group: &Group, site: &Group) -> bool {
        let places = [group, site].map(|own| self.graphs[OLD].nodes[own.nodes[OLD][0]].place);
        let [Some(own), Some(other)] = places else { return false };
        let is_within = |inner: Place, outer: Place| {
            outer.library.is_some() && self.chains.starts_with(inner.chain, outer.chain)
        };
        let has_call = [group, site].iter().any(|own| matches!(own.kind, Kind::Call(_)));
        // One side shows the steps of a field whose glue the other only calls.
        let has_other_fields = |own: &&Group| {
            !self.liveness.has_same_shape
                && own.is_paired()
                && own.nodes[OLD].len() != own.nodes[NEW].len()
                && self.graphs[OLD].is_in_glue(own.nodes[OLD][0])
        };
        (has_call && (is_within(own, other) || is_within(other, own)))
            || [group, site].iter().any(has_other_fields)
    }
}
