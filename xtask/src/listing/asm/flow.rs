//! The control-flow graph of a function: every order in which its instructions can run.
//!
//! An instruction has one node for each thing that it can do (be skipped, succeed, fail) in each of
//! a bounded number of situations. So a path through the graph keeps to one outcome of a
//! store-conditional and to one value of a predicate, and the graph stays linear in the code.

use super::instruction::Instruction;
use super::program::Site;
use super::value::Value;
use crate::arch::machine::Class;
use smallvec::SmallVec;

#[derive(Debug)]
pub struct Flow<'a> {
    /// In the order of the text.
    pub sites: Vec<Site<'a>>,
    /// `nodes[Flow::ENTRY]` and `nodes[Flow::EXIT]` stand for no instruction.
    pub nodes: Vec<Node>,
    /// Where code starts that no path from the entry reaches, such as a landing pad.
    pub side_entries: Vec<usize>,
}

#[derive(Debug, Clone)]
pub struct Node {
    /// `None` for the entry, the exit and the fan-out of an indirect jump.
    pub site: Option<usize>,
    /// What happens here: `Compute` for an instruction whose condition fails, and `Barrier` for a
    /// locked no-op on the stack.
    pub class: Class,
    /// The outcome of a store-conditional or a compare-and-swap.
    pub succeeds: Option<bool>,
    pub place: Option<Place>,
    /// Whether bits of the address were cleared first, as for the word around a narrower value.
    pub masked_address: bool,
    /// Whether the address is a copy of the one that the latest load-linked used.
    pub has_reserved_address: bool,
    /// What a write puts in memory, or the operand of a read-modify-write.
    pub stored: Value,
    /// What the path has found out about the latest value read, by this node's own condition too.
    pub learnt: Option<Learnt>,
    /// Whether a compare-and-swap expects the very value that was read.
    pub expects_value_read: bool,
    /// Whether this decides on, or computes with, the outcome of a store-conditional.
    pub uses_outcome: bool,
    /// Whether this is a conditional branch on something that was read.
    pub depends_on_read: bool,
    pub successors: SmallVec<[usize; 2]>,
    pub predecessors: SmallVec<[usize; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Stack,
    /// A static, a constant pool or the GOT.
    Symbol,
    Pointer,
}

/// The result of comparing the value read with another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Learnt {
    Equal,
    Different,
    Rank { read_is_greater: bool, unsigned: bool },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Node {
    pub(super) fn empty(site: Option<usize>) -> Self {
        Self {
            site,
            class: Class::Compute,
            succeeds: None,
            place: None,
            masked_address: false,
            has_reserved_address: false,
            stored: Value::default(),
            learnt: None,
            depends_on_read: false,
            expects_value_read: false,
            uses_outcome: false,
            successors: SmallVec::new(),
            predecessors: SmallVec::new(),
        }
    }

    /// Whether memory is changed here.
    pub fn writes(&self) -> bool {
        matches!(self.class, Class::Store | Class::Update | Class::Rmw)
            || self.succeeds == Some(true)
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

    pub fn instruction(&self, node: usize) -> Option<&Instruction<'a>> {
        self.site(node).map(|site| &*site.instruction)
    }

    pub fn nodes_where(&self, wanted: impl Fn(&Node) -> bool) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(move |&node| wanted(&self.nodes[node]))
    }

    /// The nodes one or more steps from `starts`, sorted. The search takes in a node for which
    /// `stops` holds, but does not go through it. Its cost is that of the nodes found.
    pub fn reach(
        &self,
        starts: impl IntoIterator<Item = usize>,
        direction: Direction,
        stops: impl Fn(&Node) -> bool,
    ) -> Vec<usize> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending: Vec<_> = starts.into_iter().collect();
        while let Some(node) = pending.pop() {
            for &next in self.nodes[node].neighbours(direction) {
                if seen.insert(next) && !stops(&self.nodes[next]) {
                    pending.push(next);
                }
            }
        }
        let mut found: Vec<_> = seen.into_iter().collect();
        found.sort_unstable();
        found
    }
}
