//! Runs a function on concrete values, from its calling convention in to its result out.
//!
//! Memory is sequentially consistent here. Barriers and orderings are reported to the environment,
//! and judged by what it saw.

mod call;
mod frames;
mod interpreter;
mod state;

pub use call::{Call, Halted, Prototype, Returned};
pub use state::State;

use super::{Function, MicroOp, Site};
use crate::model::execution::{Flaw, Halt};
use std::rc::Rc;

/// All that is outside the function: other threads, the reservation's hardware and `asm!` blocks.
pub trait Environment<'a>: Observer<'a> {
    /// Something else may run now. This is called before each access to shared memory, unless the
    /// target has no threads or interrupts have stayed masked since the last one.
    fn preempt(&mut self, shared: &mut [u8]) -> Reservation;

    /// Plays an `asm!` block.
    fn inline_asm(&mut self, _site: &Site<'a>, _state: &mut State) -> Result<(), Halt> {
        Err(Halt::Instruction(Flaw::Unknown))
    }

    /// `operation` is about to access `address`, which is neither shared memory nor the stack.
    fn announce(
        &mut self,
        _operation: &MicroOp,
        _address: u64,
        _state: &State,
    ) -> Result<Reservation, Halt> {
        Ok(Reservation::Kept)
    }

    /// Reads there, unless the image has a constant there.
    fn load(&mut self, _address: u64, _bits: u8) -> Result<u128, Halt> {
        Err(Halt::StrayAccess)
    }

    fn store(
        &mut self,
        _address: u64,
        _bits: u8,
        _pattern: u128,
        _state: &State,
    ) -> Result<(), Halt> {
        Err(Halt::StrayAccess)
    }

    /// Control goes to `address`. True if this has done the work of a function there, all but its return.
    fn play_callee(&mut self, _address: u64, _state: &mut State) -> Result<bool, Halt> {
        Ok(false)
    }
}

/// Is told what a function does, and changes nothing.
pub trait Observer<'a> {
    /// The instruction `function.sites[index]` starts.
    fn enter(&mut self, _function: &Rc<Function<'a>>, _index: usize) {}

    /// Its micro-operation with this index has run. This is not called for arithmetic.
    fn observe(&mut self, _index: usize, _operation: &MicroOp, _effect: Effect) {}

    /// An operator has these operands, of which the second is zero if it takes one. For a
    /// compare-and-swap they are the value that it found and the one that it expected.
    #[inline(always)]
    fn compute(&mut self, _operation: &MicroOp, _operands: [u128; 2]) {}

    /// Its branch has a condition, which has been decided.
    fn decide(&mut self, _is_taken: bool) {}

    /// The environment is about to have its turn.
    fn preempted(&mut self) {}
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reservation {
    Kept,
    Lost,
}

/// What a micro-operation turned out to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Effect {
    /// For an access to shared memory, how far into it.
    pub shared_offset: Option<usize>,
    /// False for a store-conditional or compare-and-swap that failed, and for a predicate that
    /// ended its instruction.
    pub succeeds: bool,
}
