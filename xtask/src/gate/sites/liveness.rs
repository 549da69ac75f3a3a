//! Whether a step that one side lacks was lost from code that still runs, or went with dead code.

use super::graph::{Graph, Node};
use super::place::Place;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// A branch with its number of ways, or a call that can unwind, with none.
type Guard<'p> = (Place<'p>, usize);

pub struct Liveness {
    /// For each node of each side, whether the other side still has a way to where it stands.
    live: [Vec<bool>; 2],
    /// For each node of each side, the number of its basic block.
    blocks: [Vec<usize>; 2],
    /// Whether both have the same blocks and branches, so that nothing was unrolled, merged or found dead.
    pub has_same_shape: bool,
}

impl Liveness {
    pub fn new(graphs: &[Graph; 2]) -> Self {
        let guards =
            graphs.each_ref().map(|graph| graph.nodes.iter().filter_map(guard).collect_vec());
        let blocks = graphs.each_ref().map(block_numbers);
        // Releases differ in which function of the standard library a branch is of.
        let outside = |side: usize| guards[side].iter().map(|(place, ways)| (place.chain, ways));
        let has_same_shape = graphs.iter().all(|graph| graph.root.part.is_none())
            && outside(0).eq(outside(1))
            && edges(&graphs[0], &blocks[0]).eq(edges(&graphs[1], &blocks[1]));
        let counts = guards.map(|guards| guards.into_iter().counts());
        let effects = graphs.each_ref().map(|graph| graph.nodes.iter().filter_map(effect).counts());
        let live = [0, 1].map(|side| {
            let graph = &graphs[side];
            // What one inlined copy does, the function itself does too.
            if has_same_shape || graph.root.part.is_some() {
                return vec![true; graph.nodes.len()];
            }
            let is_kept = |guard: Guard| {
                guard.0.merged_after.is_none()
                    && counts[1 - side].get(&guard) >= counts[side].get(&guard)
            };
            let is_done = |place: Place| effects[1 - side].get(&place) >= effects[side].get(&place);
            let running = graph.nodes.iter().filter(|node| effect(node).is_some_and(is_done));
            live_nodes(graph, is_kept, running.map(|node| node.block))
        });
        Self { live, blocks, has_same_shape }
    }

    pub fn is_live_in_other(&self, side: usize, at: usize) -> bool {
        self.live[side][at]
    }

    /// Whether each of `fewer`, on the other side, is in the basic block of one of `nodes`. Copies that
    /// are merged into one leave their blocks.
    pub fn are_among(&self, side: usize, fewer: &[usize], nodes: &[usize]) -> bool {
        self.has_same_shape && {
            let blocks: FxHashSet<_> = nodes.iter().map(|&at| self.blocks[side][at]).collect();
            fewer.iter().all(|&at| blocks.contains(&self.blocks[1 - side][at]))
        }
    }
}

fn guard<'p>(node: &Node<'p>) -> Option<Guard<'p>> {
    let ways = if node.is_branch { node.next.len() } else { node.unwinds_to.map(|_| 0)? };
    Some((node.place?, ways))
}

/// The place of a step that is never speculated, so that it shows that its basic block can run.
fn effect<'p>(node: &Node<'p>) -> Option<Place<'p>> {
    let has_effect = node.is_call() || node.step().is_some_and(|own| own.is_site() || own.writes());
    node.place.filter(|place| has_effect && place.merged_after.is_none() && place.library.is_none())
}

fn block_numbers(graph: &Graph) -> Vec<usize> {
    let mut count = 0;
    let number = |(at, node): (usize, &Node)| {
        count += usize::from(node.block == at);
        count
    };
    graph.nodes.iter().enumerate().map(number).collect()
}

/// Those between basic blocks, by their numbers.
fn edges(graph: &Graph, blocks: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    graph.nodes.iter().zip(blocks).flat_map(move |(node, &from)| {
        let starts = node.successors().filter(|&to| graph.nodes[to].block == to);
        starts.map(move |to| (from, blocks[to]))
    })
}

/// Those that straight-line code leads to from the entry, from a guard that `is_kept`, from one of
/// `running`, or from a node through which every path returns.
fn live_nodes<'p>(
    graph: &Graph<'p>,
    is_kept: impl Fn(Guard<'p>) -> bool,
    running: impl Iterator<Item = usize>,
) -> Vec<bool> {
    let kept = graph.nodes.iter().filter(|node| guard(node).is_some_and(&is_kept));
    let mut pending = kept
        .flat_map(Node::successors)
        .chain([0])
        .chain(running)
        .chain(unavoidable(graph))
        .collect_vec();
    let mut live = vec![false; graph.nodes.len()];
    while let Some(at) = pending.pop() {
        if !std::mem::replace(&mut live[at], true) && !graph.nodes[at].is_branch {
            pending.extend(&graph.nodes[at].next);
        }
    }
    live
}

/// The nodes that lie on every path to a return. They are those of any one such path that no detour
/// passes by.
fn unavoidable(graph: &Graph) -> Vec<usize> {
    let nodes = &graph.nodes;
    let returns = |at: &usize| nodes[*at].returns();
    let (mut found, mut came_from) = (vec![0], FxHashMap::from_iter([(0, None)]));
    for next in 0.. {
        let Some(&at) = found.get(next) else { break };
        for to in nodes[at].successors() {
            came_from.entry(to).or_insert_with(|| {
                found.push(to);
                Some(at)
            });
        }
    }
    let backwards = std::iter::successors(found.into_iter().find(returns), |at| came_from[at]);
    let mut path = backwards.collect_vec();
    path.reverse();
    let positions: FxHashMap<_, _> = path.iter().copied().zip(0..).collect();
    let (mut furthest, mut seen) = (0, FxHashSet::default());
    path.retain(|start| {
        let is_unavoidable = furthest <= positions[start];
        let mut pending = nodes[*start].successors().collect_vec();
        while let Some(at) = pending.pop() {
            match positions.get(&at) {
                Some(&position) => furthest = furthest.max(position),
                None if returns(&at) => furthest = usize::MAX,
                None if seen.insert(at) => pending.extend(nodes[at].successors()),
                None => {}
            }
        }
        is_unavoidable
    });
    path
}
