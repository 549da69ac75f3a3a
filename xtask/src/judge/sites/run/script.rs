//! One path of the IR: the values that it was given, and what it did that others can see.

use super::draw::Choice;
use super::memory::Cell;
use crate::listing::ir::evaluate::partial::{Datum, End, Origin};
use crate::machine::Register;
use rustc_hash::FxHashMap;
use std::ops::Range;

#[derive(Default)]
pub struct Script<'s, 'a> {
    pub arguments: Vec<Datum>,
    pub events: Vec<Event>,
    pub memory: FxHashMap<u64, Cell<'s, 'a>>,
    /// What `memset` has written, which the model does not have as a function.
    pub fills: Vec<(Range<u64>, u8)>,
    /// The step of each fence, with the number of events before it.
    pub fences: Vec<(usize, usize)>,
    pub end: End,
    /// From these the same path can be made again.
    pub choices: Vec<Choice>,
    pub comparisons: Vec<Comparison>,
    /// Each branch that it took, with the latest step that was an event.
    pub turns: Vec<[usize; 3]>,
    pub arms: Vec<Arm>,
    /// The step of each `pure` block whose inputs are known, with what stands for that call.
    pub pure_calls: Vec<(usize, u64)>,
    /// The sites that have accessed a local, and so are no events.
    pub sites_on_stack: Vec<usize>,
    /// The bytes outside the frame that ordinary stores have written, as in `Event::published`.
    pub stored: Vec<(u64, usize)>,
    /// The known bytes of a result in memory, by their offsets.
    pub result: Vec<(i64, u8)>,
}

/// A way from one basic block to another.
pub struct Arm {
    pub from: usize,
    pub to: usize,
    pub events_before: usize,
}

pub struct Comparison {
    /// The address of its line, its case if it is of a `switch`, and whether it held.
    pub outcome: (usize, usize, bool),
    /// For each operand, the choice that it comes from and the change that would turn the outcome.
    pub changes: [(Origin, i128); 2],
}

/// What the back end makes of a weak compare-exchange whose store fails. It may do either.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weak {
    GivesUp,
    TriesAgain,
}

pub struct Event {
    pub step: usize,
    pub kind: Kind,
    /// The bytes that ordinary stores must have written by now, each with the index of that write.
    pub published: Vec<(u64, usize)>,
    /// The stores among those whose value is not known. Each must have written something.
    pub computed: Vec<Range<u64>>,
    /// The locals that others may read by now.
    pub sights: Vec<Sight>,
    /// Whether all that it stores or is given is known.
    pub has_values: bool,
}

/// A local as it is seen through one pointer. The assembly has it at an address of its own.
pub struct Sight {
    pub pointer: Pointer,
    /// What that holds in the IR.
    pub address: u64,
    /// The known bytes, by their distance from there.
    pub bytes: Vec<(i64, u8)>,
}

/// Where the assembly has the address of a local.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pointer {
    /// As the operand of the block with this number.
    Operand(usize),
    /// The site of this event has stored it.
    StoredBy(usize),
    /// An ordinary store has put it at this address, as the write with this index.
    InMemory(u64, usize),
    /// At this distance in the event's sight with this index.
    InLocal(usize, i64),
    /// Nowhere for sure, since a later store may have replaced it.
    Overwritten,
}

pub enum Kind {
    Access(Access),
    Call(Call),
    Block(Block),
}

pub struct Call {
    pub address: u64,
    /// Those that are known and in registers, with their widths.
    pub arguments: Vec<(Register, u128, u8)>,
    pub results: Vec<(Register, u128)>,
    /// The register with the address of a result in memory, and the bytes to write from there.
    pub in_memory: Option<(Register, Vec<(u64, u8)>)>,
}

pub struct Block {
    /// For each operand, what it is given or what the block writes to it.
    pub values: Vec<Option<u128>>,
}

pub struct Access {
    pub address: u64,
    pub bits: u8,
    /// What another thread or a device has just put there.
    pub found: Option<u128>,
    pub written: Option<Datum>,
    pub setback: Option<Setback>,
}

/// The first attempt to store fails, wherever the instructions allow that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setback {
    /// It has found this value, and the next attempt finds that of the access.
    Retry(u128),
    /// A weak compare-exchange then reports a failure.
    Spurious,
}

impl Access {
    pub fn bytes(&self) -> Range<u64> {
        self.address..self.address + u64::from(self.bits / 8)
    }
}

impl Script<'_, '_> {
    pub fn accesses(&self) -> impl DoubleEndedIterator<Item = (usize, &Access)> {
        self.events.iter().enumerate().filter_map(|(index, own)| Some((index, own.access()?)))
    }

    pub fn fails_spuriously(&self) -> bool {
        self.accesses().any(|(_, own)| own.setback == Some(Setback::Spurious))
    }
}

impl Event {
    /// Whether some bytes of a local are compared through `pointer`.
    pub fn shows(&self, pointer: Pointer) -> bool {
        self.sights.iter().any(|own| own.pointer == pointer && !own.bytes.is_empty())
    }

    pub fn access(&self) -> Option<&Access> {
        if let Kind::Access(access) = &self.kind { Some(access) } else { None }
    }
}
