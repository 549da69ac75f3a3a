//! Finds the sites that the IR repeats and the assembly does not.

use super::Tied;
use crate::machine::{Destination, Site};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashSet;

impl Tied<'_, '_, '_> {
    /// The flow is taken by instruction, so that no knowledge of values can hide a loop.
    pub fn sites_out_of_their_loops(&self) -> Vec<usize> {
        let (steps, flow) = (self.steps(), &self.translation.graph.flow);
        let edges = steps
            .iter()
            .enumerate()
            .flat_map(|(at, step)| step.successors.iter().map(move |&next| (at, next)));
        let repeated = on_cycles(edges);
        let sites = self.translation.sites.iter().copied();
        let mut sites: Vec<_> = sites
            .filter(|site| repeated.contains(site) && !self.ties.of_step[*site].is_empty())
            .collect();
        if !sites.is_empty() {
            let place = |node: usize| flow.nodes[node].site.unwrap_or(flow.sites.len() + node);
            let edges = flow
                .nodes
                .iter()
                .enumerate()
                .flat_map(|(at, node)| node.successors.iter().map(move |&next| (at, next)));
            // The work of a callee has the place of its call.
            let is_step = |&(at, next): &(usize, usize)| place(at) != place(next) || at == next;
            let edges = edges.filter(is_step).map(|(at, next)| (place(at), place(next)));
            let repeated = on_cycles(edges.chain(conditional_edges(&flow.sites)));
            let is_repeated =
                |&point: &usize| repeated.contains(&place(self.points.all[point].node));
            sites.retain(|&site| !self.ties.of_step[site].iter().any(is_repeated));
        }
        sites
    }
}

/// Both ways of each conditional branch. The flow leaves out one that is never taken, which the IR
/// still has where a `phi` gives its condition a constant.
fn conditional_edges(sites: &[Site]) -> impl Iterator<Item = (usize, usize)> {
    let ways = |(at, site): (usize, &Site)| {
        let branch = site.instruction.branch.filter(|own| own.condition.is_some())?;
        let Destination::Local(to) = branch.destination else { return None };
        Some([(at, to), (at, at + 1)])
    };
    sites.iter().enumerate().filter_map(ways).flatten().filter(|&(_, to)| to < sites.len())
}

fn on_cycles(edges: impl Iterator<Item = (usize, usize)>) -> FxHashSet<usize> {
    let graph = DiGraph::<(), (), usize>::from_edges(edges);
    let is_cycle = |nodes: &Vec<_>| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]);
    kosaraju_scc(&graph).into_iter().filter(is_cycle).flatten().map(|node| node.index()).collect()
}
