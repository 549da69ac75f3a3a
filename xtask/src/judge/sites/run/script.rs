//! One path of the IR: the values that it was given, and what it did that others can see.

use super::memory::Cell;
use crate::listing::ir::evaluate::partial::{Datum, End};
use crate::machine::Register;
use rustc_hash::FxHashMap;
use std::ops::Range;

pub struct Script<'s, 'a> {
    pub arguments: Vec<Datum>,
    pub events: Vec<Event>,
    pub memory: FxHashMap<u64, Cell<'s, 'a>>,
    /// What `memset` has written, which the model does not have as a function.
    pub fills: Vec<(Range<u64>, u8)>,
    pub end: End,
    /// From these the same path can be made again.
    pub choices: Vec<u64>,
    /// Each branch that it took, with the latest step that was an event.
    pub turns: Vec<[usize; 3]>,
}

pub struct Event {
    pub step: usize,
    pub kind: Kind,
    /// The bytes that ordinary stores must have written by now, each with the index of that write.
    pub published: Vec<(u64, usize)>,
}

pub enum Kind {
    Access(Access),
    Call(Call),
    Block(Vec<Input>),
}

pub struct Call {
    pub address: u64,
    pub results: Vec<(Register, u128)>,
    /// The register with the address of a result in memory, and the bytes to write from there.
    pub in_memory: Option<(Register, Vec<(u64, u8)>)>,
}

/// What some register must hold when a block starts.
pub enum Input {
    Value {
        pattern: u128,
        bits: u8,
    },
    /// The address of a local, which has these bytes at these distances from it.
    Local(Vec<(i64, u8)>),
}

pub struct Access {
    pub address: u64,
    pub bits: u8,
    /// What another thread or a device has just put there.
    pub found: Option<u128>,
    pub written: Option<Datum>,
}

impl Access {
    pub fn bytes(&self) -> Range<u64> {
        self.address..self.address + u64::from(self.bits / 8)
    }
}
