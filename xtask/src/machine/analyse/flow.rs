//! The control-flow graph of a function: every order in which its events can happen.
//!
//! An instruction has one node for each thing that it can do (be skipped, succeed, fail) in each of
//! a bounded number of contexts. So a path through the graph keeps to one outcome of a
//! store-conditional and to one value of a predicate, and the graph stays linear in the code.

use super::Event;
use super::value::Values;
use crate::machine::Site;
use smallvec::SmallVec;
use std::rc::Rc;

pub struct Flow<'a> {
    /// In the order of the text.
    pub sites: Vec<Site<'a>>,
    /// `nodes[Flow::ENTRY]` and `nodes[Flow::EXIT]` stand for no instruction.
    pub nodes: Vec<Node>,
    /// Where code starts that no path from the entry reaches, such as a landing pad.
    pub side_entries: Vec<usize>,
    /// The symbols that the code refers to, in the order of the addresses that they were given.
    pub symbols: Vec<(u64, Rc<str>)>,
    pub(super) values: Values,
    pub(super) pointer_bits: u8,
}

#[derive(Debug, Clone)]
pub struct Node {
    /// `None` for the entry, the exit and the fan-out of an indirect jump, whose event is
    /// `IndirectJump` if the jump's table should be known and is not. The work of a callee is
    /// a node of its own, after any delay slot, with the site of the call.
    pub site: Option<usize>,
    pub event: Event,
    /// The library function whose work this is.
    pub library_function: Option<Rc<str>>,
    pub successors: SmallVec<[usize; 2]>,
    pub predecessors: SmallVec<[usize; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Node {
    pub(super) fn new(site: Option<usize>, event: Event, successors: SmallVec<[usize; 2]>) -> Self {
        Self { site, event, library_function: None, successors, predecessors: SmallVec::new() }
    }

    pub fn neighbours(&self, direction: Direction) -> &[usize] {
        match direction {
            Direction::Forward => &self.successors,
            Direction::Backward => &self.predecessors,
        }
    }
}

impl<'a> Flow<'a> {
    pub const ENTRY: usize = 0;
    pub const EXIT: usize = 1;

    pub fn site(&self, node: usize) -> Option<&Site<'a>> {
        self.nodes[node].site.map(|site| &self.sites[site])
    }

    pub fn event(&self, node: usize) -> &Event {
        &self.nodes[node].event
    }

    pub fn nodes_where(&self, wanted: impl Fn(&Event) -> bool) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(move |&node| wanted(&self.nodes[node].event))
    }

    /// The nodes one or more steps from `starts`, sorted. The search takes in a node for which
    /// `stops` holds, but does not go through it. Its cost is that of the nodes found.
    pub fn reach(
        &self,
        starts: impl IntoIterator<Item = usize>,
        direction: Direction,
        stops: impl Fn(&Event) -> bool,
    ) -> Vec<usize> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending: Vec<_> = starts.into_iter().collect();
        while let Some(node) = pending.pop() {
            for &next in self.nodes[node].neighbours(direction) {
                if seen.insert(next) && !stops(&self.nodes[next].event) {
                    pending.push(next);
                }
            }
        }
        let mut found: Vec<_> = seen.into_iter().collect();
        found.sort_unstable();
        found
    }
}
