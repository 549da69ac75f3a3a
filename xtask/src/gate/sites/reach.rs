//! Which nodes of a graph come before and after each of 64 sets of nodes.

use super::graph::Graph;

/// The nodes in reverse postorder, in which only the edges that close a loop lead backwards.
pub struct Order {
    nodes: Vec<usize>,
    /// Of each node in `nodes`.
    ranks: Vec<usize>,
}

/// For each node, a bit for each set.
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
        Self { nodes, ranks }
    }

    /// `members` has the sets that each node is in. Without `repeats`, no path goes round a loop.
    pub fn reach(&self, graph: &Graph, members: &[u64], repeats: bool) -> Reach {
        let (mut above, mut below) = (vec![0; members.len()], vec![0; members.len()]);
        let edges = self
            .nodes
            .iter()
            .flat_map(|&from| graph.nodes[from].successors().map(move |to| (from, to)));
        let edges: Vec<_> =
            edges.filter(|&(from, to)| repeats || self.ranks[from] < self.ranks[to]).collect();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            let mut spread = |sets: &mut [u64], from: usize, to: usize| {
                let all = sets[to] | sets[from] | members[from];
                has_grown |= std::mem::replace(&mut sets[to], all) != all;
            };
            edges.iter().for_each(|&(from, to)| spread(&mut below, from, to));
            edges.iter().rev().for_each(|&(from, to)| spread(&mut above, to, from));
        }
        Reach { above, below }
    }
}
