//! Sums up the paths of a function that makes one atomic access. Paths with the same summary merge
//! as they go, so none is enumerated.

use crate::arch::machine::{Access, Class, Means, Orders, Requirement, Strength};
use crate::listing::asm::{Flow, Learnt, Node, Place};
use crate::model::atomic::Width;
use rustc_hash::FxHashSet;

/// Far above what one operation needs. Past it the function is reported, not judged.
const MOST_STATES: usize = 200_000;

/// What one path has done. `read` and `write` are the nodes of the latest such access.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Trace {
    pub read: Option<usize>,
    pub write: Option<usize>,
    pub ordering: Provided,
    /// Whether the path ends on a store-conditional or compare-and-swap that failed.
    pub failed: bool,
    /// Whether anything has used the outcome of the latest attempt.
    pub outcome_used: bool,
    /// What the path has found out about the value read.
    pub learnt: Option<Learnt>,
    /// Whether there was another attempt after one that failed.
    pub retried: bool,
    /// Whether there was another write or attempt after a write.
    pub repeated: bool,
    pub branched_on_read: bool,
}

/// The ordering that a path gives an access.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Provided {
    pub anywhere: Orders,
    pub before_read: Orders,
    pub before_write: Orders,
    pub after: Orders,
    /// `None` if the path does not read.
    pub read: Option<Strength>,
    pub write: Strength,
    pub earlier_load: Strength,
    pub branch_then_barrier: bool,
    pub single_instruction: bool,
}

impl Provided {
    pub fn meets(&self, access: Access, requirement: &Requirement) -> bool {
        let read = self.read.unwrap_or_default();
        let own = if access == Access::Load { read } else { self.write };
        let gives = |&means: &Means| match means {
            Means::Barrier(orders) => self.anywhere.contains(orders),
            Means::BeforeRead(orders) => self.before_read.contains(orders),
            Means::BeforeWrite(orders) => self.before_write.contains(orders),
            Means::After(orders) => self.after.contains(orders),
            Means::Read(strength) => read.contains(strength),
            Means::Write(strength) => self.write.contains(strength),
            Means::EarlierLoad(strength) => self.earlier_load.contains(strength),
            Means::BranchThenBarrier => self.branch_then_barrier,
            Means::SingleInstruction => self.single_instruction,
            Means::NoRead => self.read.is_none(),
        };
        own == Strength::FULL || requirement.any_of.iter().any(gives)
    }
}

/// A compare-and-swap that fails writes nothing, so it releases nothing.
pub fn read_strength(node: &Node, strength: Strength) -> Strength {
    match node.succeeds {
        Some(false) if strength != Strength::FULL => strength - Strength::RELEASE,
        _ => strength,
    }
}

/// The summaries of the paths from the entry to the exit, or `None` if there are too many.
///
/// Arguments and results may travel through pointers too. So plain stores count only towards a
/// store, and plain loads only towards a load or, if they are wide enough, a read-modify-write.
pub fn traces(flow: &Flow, access: Access, width: Width) -> Option<Vec<Trace>> {
    let mut seen = FxHashSet::default();
    let mut pending = vec![(Flow::ENTRY, Trace::default())];
    let mut complete = Vec::new();
    while let Some((at, mut trace)) = pending.pop() {
        if at == Flow::EXIT {
            complete.push(trace);
        }
        trace.step(flow, at, access, width);
        for &next in &flow.nodes[at].successors {
            if flow.nodes[next].predecessors.len() == 1 || seen.insert((next, trace)) {
                pending.push((next, trace));
            }
        }
        if seen.len() > MOST_STATES {
            return None;
        }
    }
    Some(complete)
}

impl Trace {
    fn step(&mut self, flow: &Flow, at: usize, access: Access, width: Width) {
        let node = &flow.nodes[at];
        let Some(instruction) = flow.instruction(at) else { return };
        self.branched_on_read |= node.depends_on_read;
        self.outcome_used |= node.uses_outcome;
        if self.learnt != Some(Learnt::Different) {
            self.learnt = node.learnt.or(self.learnt);
        }
        let is_plain_candidate = node.place == Some(Place::Pointer);
        let (reads, writes) = match node.class {
            Class::Barrier(orders) => {
                self.ordering.anywhere |= orders;
                self.ordering.after |= orders;
                return;
            }
            Class::InstructionBarrier => {
                self.ordering.branch_then_barrier |= self.branched_on_read;
                return;
            }
            _ if node.place == Some(Place::Stack) => return,
            Class::Load if is_plain_candidate => {
                let counts = access == Access::Load
                    || (access == Access::Rmw
                        && self.write.is_none()
                        && instruction.width >= Some(width));
                (counts, false)
            }
            Class::Store | Class::Update => (false, is_plain_candidate && access == Access::Store),
            Class::LoadLinked => (true, false),
            Class::StoreConditional => (false, node.writes()),
            Class::Rmw | Class::CompareSwap => (true, node.writes()),
            _ => return,
        };
        self.repeated |= self.write.is_some() && (writes || node.class.is_atomic());
        self.retried |= self.failed && node.class.is_atomic();
        if node.class.is_atomic() {
            self.failed = node.succeeds == Some(false);
            self.outcome_used = false;
        }
        let ordering = &mut self.ordering;
        if reads {
            if self.read.is_some_and(|earlier| flow.nodes[earlier].class == Class::Load) {
                ordering.earlier_load = ordering.read.unwrap_or_default();
            }
            self.read = Some(at);
            self.branched_on_read = false;
            self.learnt = None;
            ordering.read = Some(read_strength(node, instruction.strength));
            ordering.before_read = ordering.anywhere;
        }
        if writes {
            self.write = Some(at);
            ordering.write = instruction.strength;
            ordering.before_write = ordering.anywhere;
            ordering.single_instruction = reads;
        }
        if reads || writes {
            ordering.after = Orders::NONE;
            ordering.branch_then_barrier = false;
        }
    }
}
