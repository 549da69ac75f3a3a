//! Which nodes of a graph come before and after others.

use super::graph::Graph;
use smallvec::SmallVec;

type Neighbours = Vec<SmallVec<[usize; 2]>>;

pub struct Order {
    /// By their starts in reverse postorder, in which only those that close a loop lead backwards.
    /// Each says whether it does.
    edges: Vec<(usize, usize, bool)>,
    successors: Neighbours,
    predecessors: Neighbours,
}

/// For each node, a bit for each of 64 sets of nodes.
pub struct Reach {
    /// The sets that the node leads to.
    pub above: Vec<u64>,
    /// The sets that lead to the node.
    pub below: Vec<u64>,
}

impl Order {
    pub fn new(graph: &Graph) -> Self {
        let mut is_seen = vec![false; graph.nodes.len()];
        let (mut nodes, mut stack) = (Vec::new(), vec![(0, graph.nodes[0].successors())]);
        is_seen[0] = true;
        while let Some((at, successors)) = stack.last_mut() {
            match successors.find(|&next| !std::mem::replace(&mut is_seen[next], true)) {
                Some(next) => stack.push((next, graph.nodes[next].successors())),
                None => {
                    nodes.push(*at);
                    stack.pop();
                }
            }
        }
        nodes.reverse();
        let mut ranks = vec![0; graph.nodes.len()];
        nodes.iter().enumerate().for_each(|(rank, &at)| ranks[at] = rank);
        let empty = vec![SmallVec::new(); graph.nodes.len()];
        let mut order = Self { edges: Vec::new(), successors: empty.clone(), predecessors: empty };
        for from in nodes {
            for to in graph.nodes[from].successors() {
                order.edges.push((from, to, ranks[from] >= ranks[to]));
                order.successors[from].push(to);
                order.predecessors[to].push(from);
            }
        }
        order
    }

    /// `members` has the sets that each node is in, and `stops`, unless it is empty, those whose paths
    /// end there. Without `repeats`, no path goes round a loop.
    pub fn reach(&self, members: &[u64], stops: &[u64], repeats: bool) -> Reach {
        let (mut above, mut below) = (vec![0; members.len()], vec![0; members.len()]);
        let edges = || self.edges.iter().filter(|&&(.., closes_loop)| repeats || !closes_loop);
        loop {
            let mut has_grown = false;
            let mut spread = |sets: &mut [u64], from: usize, to: usize| {
                let all = sets[to] | (sets[from] & !stops.get(from).unwrap_or(&0)) | members[from];
                has_grown |= std::mem::replace(&mut sets[to], all) != all;
            };
            edges().for_each(|&(from, to, _)| spread(&mut below, from, to));
            edges().rev().for_each(|&(from, to, _)| spread(&mut above, to, from));
            if !repeats || !has_grown {
                return Reach { above, below };
            }
        }
    }

    /// The nodes that lead to one of `nodes`, up to and with those at which a path `ends`.
    pub fn behind<F: Fn(usize) -> bool>(
        &self,
        nodes: &[usize],
        ends: F,
    ) -> impl Iterator<Item = usize> + use<'_, F> {
        walk(&self.predecessors, nodes, ends)
    }

    /// Likewise those that one of `nodes` leads to.
    pub fn ahead<F: Fn(usize) -> bool>(
        &self,
        nodes: &[usize],
        ends: F,
    ) -> impl Iterator<Item = usize> + use<'_, F> {
        walk(&self.successors, nodes, ends)
    }
}

fn walk<'n, F: Fn(usize) -> bool>(
    neighbours: &'n Neighbours,
    starts: &[usize],
    ends: F,
) -> impl Iterator<Item = usize> + use<'n, F> {
    let mut pending: Vec<_> = starts.iter().flat_map(|&at| &neighbours[at]).copied().collect();
    let mut seen = vec![false; neighbours.len()];
    std::iter::from_fn(move || {
        let mut at = pending.pop()?;
        while std::mem::replace(&mut seen[at], true) {
            at = pending.pop()?;
        }
        if !ends(at) {
            pending.extend_from_slice(&neighbours[at]);
        }
        Some(at)
    })
}
