//! Follows the chain of frames, which a debugger or a profiler walks from the frame pointer.

use super::State;
use crate::machine::{FrameChain, Instruction, mask};
use crate::model::execution::Halt;
use smallvec::SmallVec;

/// Code lies low. A return address may have a signature above these bits, and a mode in bit 0.
const CODE_ADDRESS: u64 = 0xffff_fffe;

pub(super) struct Frames {
    chain: FrameChain,
    /// One for each call that has not returned, the outermost first.
    active: SmallVec<[Activation; 4]>,
}

struct Activation {
    callers_pointer: u64,
    return_address: u64,
    /// A function that restores the frame pointer has a frame, and so must have pointed to it.
    has_written_pointer: bool,
    has_linked: bool,
    has_called: bool,
}

impl Frames {
    pub fn new(chain: FrameChain, state: &State) -> Self {
        let mut frames = Self { chain, active: SmallVec::new() };
        frames.activate(state.map.caller, state);
        frames
    }

    /// `is_seen` if the instruction was an `asm!` block or an access to shared memory. The chain must
    /// be whole there, while a prologue or an epilogue may borrow the register.
    #[inline]
    pub fn after(&mut self, own: &Instruction, is_seen: bool, state: &State) -> Result<(), Halt> {
        if own.writes.iter().any(|&(register, _)| register == self.chain.pointer) {
            if let Some(owner) = self.owner_of_record(state) {
                self.active[owner].has_linked = true;
            }
            self.active.last_mut().into_iter().for_each(|own| own.has_written_pointer = true);
        }
        if is_seen && self.chain.includes_leaves { self.require_whole(state) } else { Ok(()) }
    }

    pub fn call(&mut self, return_address: u64, state: &State) -> Result<(), Halt> {
        self.require_whole(state)?;
        self.active.last_mut().into_iter().for_each(|caller| caller.has_called = true);
        self.activate(return_address, state);
        Ok(())
    }

    /// For any other jump, which may be a return.
    pub fn jump(&mut self, address: u64) -> Result<(), Halt> {
        if self.active.last().is_none_or(|own| own.return_address != address) {
            return Ok(());
        }
        let is_left_out = self.active.pop().is_some_and(|own| {
            own.has_written_pointer
                && !own.has_linked
                && (own.has_called || self.chain.includes_leaves)
        });
        if is_left_out { Err(Halt::BrokenFrameChain) } else { Ok(()) }
    }

    fn activate(&mut self, return_address: u64, state: &State) {
        self.active.push(Activation {
            callers_pointer: self.pointer(state),
            return_address,
            has_written_pointer: false,
            has_linked: false,
            has_called: false,
        });
    }

    fn require_whole(&self, state: &State) -> Result<(), Halt> {
        let is_callers =
            self.active.last().is_some_and(|own| own.callers_pointer == self.pointer(state));
        let is_whole = is_callers || self.owner_of_record(state).is_some();
        is_whole.then_some(()).ok_or(Halt::BrokenFrameChain)
    }

    /// The activation whose record the frame pointer leads to. That may be an outer one while
    /// outlined code runs.
    fn owner_of_record(&self, state: &State) -> Option<usize> {
        let word_bits = state.description.word_bits;
        let word = |index: i64| {
            let address = self.pointer(state).wrapping_add_signed(index * i64::from(word_bits / 8));
            let held = state.read(address, word_bits).filter(|_| address >= state.stack_top())?;
            Some((held & mask(state.description.pointer_bits)) as u64)
        };
        let previous = word(self.chain.previous)?;
        self.active.iter().rposition(|own| {
            let is_own = |saved: u64| (saved ^ own.return_address) & CODE_ADDRESS == 0;
            own.callers_pointer == previous
                && self.chain.return_address.is_none_or(|index| word(index).is_some_and(is_own))
        })
    }

    fn pointer(&self, state: &State) -> u64 {
        (state.get(self.chain.pointer) & mask(state.description.pointer_bits)) as u64
    }
}
