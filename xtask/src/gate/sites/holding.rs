//! Whether a site keeps a step on its side of it. A call does that for the sites of its callee.

use super::groups::Group;
use super::{NEW, OLD, Sides};
use crate::listing::ir::Step;
use crate::model::event::Kind;

impl<'p> Sides<'_, 'p> {
    /// Whether the group is a site, or a call that leads to one.
    pub fn may_hold(&self, group: &Group) -> bool {
        match &group.kind {
            Kind::Call(name) => self.graphs.iter().all(|graph| graph.root.program.has_body(name)),
            _ => !group.is_access(),
        }
    }

    /// The step of the node, or for a call the sites that it leads to.
    fn effects(&self, side: usize, at: usize) -> Vec<&'p Step<'p>> {
        let (root, node) = (self.graphs[side].root, &self.graphs[side].nodes[at]);
        match node.callee().filter(|_| node.site().is_none()) {
            Some(name) => root.program.sites_behind(name, root.seen),
            None => vec![self.step(side, at)],
        }
    }

    /// Whether `site` keeps each node of `side` in `nodes` above it, or else below it.
    pub fn is_held(&self, side: usize, nodes: &[usize], site: &Group, is_above: bool) -> bool {
        let is_bound = |&at: &usize| !self.is_free(side, at, site);
        nodes.iter().all(is_bound) && self.orders((side, site), (side, nodes), is_above)
    }

    /// Whether NEW's version of `site` orders the access `old` of OLD too.
    pub fn would_hold(&self, site: &Group, old: usize, is_above: bool) -> bool {
        self.orders((NEW, site), (OLD, &[old]), is_above)
    }

    fn orders(&self, site: (usize, &Group), nodes: (usize, &[usize]), is_above: bool) -> bool {
        let holders = self.effects(site.0, site.1.nodes[site.0][0]);
        let is_kept = |step: &&Step| {
            holders.iter().any(|own| match is_above {
                true => own.keeps_above(step),
                false => own.keeps_below(step),
            })
        };
        nodes.1.iter().all(|&at| {
            // A call that has a result may be of a pure function. Any other is made for its effect.
            let step =
                Some(self.step(nodes.0, at)).filter(|own| own.instruction.result().is_none());
            self.effects(nodes.0, at).iter().chain(&step).any(is_kept)
        })
    }

    /// Whether it is an ordinary access of memory that `site` cannot know of.
    fn is_free(&self, side: usize, at: usize, site: &Group) -> bool {
        let (nodes, holder) = (&self.graphs[side].nodes, site.nodes[side][0]);
        let Some(step) = nodes[at].access() else { return false };
        // Scopes are numbered within a function.
        let has_same_scopes = std::ptr::eq(nodes[at].body, nodes[holder].body);
        // Only a block can look at a local that no other thread knows of.
        let is_local = step.memory.as_ref().is_some_and(|memory| memory.is_unshared);
        (is_local && site.kind != Kind::AsmBlock)
            || (nodes[at].body.is_private(step) && !self.is_handed(side, at, site))
            || (has_same_scopes && step.is_apart_by_scope(self.step(side, holder)))
    }

    /// Whether the node stores to memory whose address `site` itself passes to a block or publishes.
    pub fn is_handed(&self, side: usize, at: usize, site: &Group) -> bool {
        let graph = &self.graphs[side];
        let Some(own) = graph.extent(at).filter(|_| self.step(side, at).writes()) else {
            return false;
        };
        let holders = site.nodes[side].iter().filter(|&&holder| {
            // A callee's `noalias` ends when it returns.
            graph.nodes[holder].site().is_some()
                && graph.nodes[holder].activation == graph.nodes[at].activation
        });
        let mut handed = holders.flat_map(|&holder| graph.handed(holder));
        handed.any(|other| other.reference.object == own.reference.object)
    }
}
