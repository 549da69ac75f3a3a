//! Plays the caller: it passes arguments with as much junk as the convention allows, and holds the
//! callee to its side of the convention.

use super::interpreter::{CallersFrame, Interpreter};
use super::{Environment, State};
use crate::machine::{
    Argument, Extension, FrameChain, Function, Image, Instruction, MemoryMap, Passing, Register,
    Results, Scalar, Signature, Slot, digest, mask, sign_extend,
};
use crate::model::execution::Halt;
use smallvec::SmallVec;
use std::rc::Rc;

/// The caller's frame takes the top of the stack. These are distances from the stack's end.
const FRAME: u64 = 0x300;
const ARGUMENT_COPIES: u64 = 0x140;
const RESULT_BUFFER: u64 = 0x80;
/// The room for each copy of an argument, which is also the alignment of the widest.
const COPY_BYTES: u64 = 16;

/// A signature together with where this target passes it.
pub struct Prototype {
    pub signature: Signature,
    /// What the function must keep up.
    pub frame_chain: Option<FrameChain>,
    passing: Passing,
    frame: CallersFrame,
    copies: u64,
    result_buffer: u64,
}

/// One function, ready to be called many times.
pub struct Call<'c, 'a> {
    image: &'c Image<'a>,
    prototype: &'c Prototype,
    function: Rc<Function<'a>>,
    entry: Instruction,
}

/// The results that were returned by value.
pub type Returned = SmallVec<[u128; 2]>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Halted {
    pub halt: Halt,
    /// The register that was not preserved, if that is the reason.
    pub register: Option<Register>,
}

impl From<Halt> for Halted {
    fn from(halt: Halt) -> Self {
        Self { halt, register: None }
    }
}

impl Prototype {
    /// `result_bytes` is the size of what an `sret` parameter points to.
    pub fn new(image: &Image, signature: Signature, result_bytes: u64) -> Option<Self> {
        let passing = image.processor().pass(&signature)?;
        let end = image.map().stack + MemoryMap::STACK_BYTES;
        // The stack is aligned as the convention promises, and no better.
        let start = end - FRAME + image.description().convention.stack_alignment;
        let (copies, result_buffer) = (end - ARGUMENT_COPIES, end - RESULT_BUFFER);
        let result_bytes = match passing.results {
            Results::Memory(_) => {
                fields(&signature.results).map(|(at, bits)| at + u64::from(bits / 8)).last()?
            }
            Results::Registers(_) => result_bytes,
        };
        let area = passing.callee_area.iter().map(|area| start + area.start..start + area.end);
        let copied =
            (0..).zip(&passing.arguments).filter(|(_, how)| matches!(how, Argument::Indirect(_)));
        let copied =
            copied.map(|(index, _)| copies + index * COPY_BYTES..copies + (index + 1) * COPY_BYTES);
        let result = std::iter::once(result_buffer..result_buffer + result_bytes);
        let frame = CallersFrame { start, writable: area.chain(copied).chain(result).collect() };
        let frame_chain = image.processor().frame_chain();
        Some(Self { signature, frame_chain, passing, frame, copies, result_buffer })
    }

    /// Where a result in memory is written.
    pub fn result_buffer(&self) -> u64 {
        self.result_buffer
    }
}

/// The offset and the stored width of each field of a struct, each aligned to its size.
fn fields(scalars: &[Scalar]) -> impl Iterator<Item = (u64, u8)> {
    scalars.iter().scan(0u64, |end, scalar| {
        let bytes = scalar.bits.div_ceil(8);
        let offset = end.next_multiple_of(bytes.into());
        *end = offset + u64::from(bytes);
        Some((offset, bytes * 8))
    })
}

impl<'c, 'a> Call<'c, 'a> {
    pub fn new(image: &'c Image<'a>, prototype: &'c Prototype, function: Rc<Function<'a>>) -> Self {
        let entry = image.entry(function.sites.first().map_or(0, |site| site.address));
        Self { image, prototype, function, entry }
    }

    /// Calls with equal digests do the same, as long as they do not leave their function.
    pub fn digest(&self) -> u64 {
        let Prototype { signature, frame_chain, passing, frame, .. } = self.prototype;
        let image = self.image;
        let caller = (signature, frame_chain, passing, &frame.writable, image.entry(0));
        let processor = (image.description(), image.processor().has_strict_alignment());
        digest((self.function.behaviour(), caller, processor))
    }

    /// `arguments` leave out an `sret` parameter. `seed` chooses the junk. The caller of this
    /// has filled `state.shared`.
    pub fn run(
        &self,
        state: &mut State,
        arguments: &[u128],
        seed: u64,
        environment: &mut impl Environment<'a>,
    ) -> Result<Returned, Halted> {
        let Prototype { signature, passing, frame, result_buffer, .. } = self.prototype;
        let convention = &self.image.description().convention;
        self.pass(state, arguments, seed)?;
        Interpreter::new(self.image, state, environment, frame).execute_for_caller(&self.entry)?;
        let before = convention.preserved.iter().map(|(own, _)| state.registers[own.index()]);
        state.preserved.clear();
        state.preserved.extend(before);
        Interpreter::new(self.image, state, environment, frame)
            .run(self.function.clone(), self.prototype.frame_chain)?;

        if state.stack_top() != frame.start + passing.popped_by_callee {
            return Err(Halt::StackPointerChanged.into());
        }
        let mut preserved = convention.preserved.iter().zip(&state.preserved);
        let changed = preserved.find(|&(&(own, bits), was)| {
            state.get(own) != *was && (state.get(own) ^ was) & mask(bits) != 0
        });
        if let Some((&(register, _), _)) = changed {
            return Err(Halted { halt: Halt::PreservedRegisterChanged, register: Some(register) });
        }
        if state.operands.len() > signature.results.len() {
            return Err(Halt::UnbalancedOperands.into());
        }
        let pointer = mask(state.description.pointer_bits);
        let loses_address = |register| state.get(register) & pointer != u128::from(*result_buffer);
        if passing.returns_result_address.is_some_and(loses_address) {
            return Err(Halt::ResultAddressLost.into());
        }
        Ok(self.results(state)?)
    }

    /// The registers that hold arguments when `run` starts, junk included.
    pub fn argument_registers(
        &self,
        state: &mut State,
        arguments: &[u128],
        seed: u64,
    ) -> Vec<(Register, u128)> {
        let passed =
            self.pass(state, arguments, seed).ok().map(|()| self.prototype.passing.slots());
        let held =
            |slot| if let Slot::Register(own) = slot { Some((own, state.get(own))) } else { None };
        passed.into_iter().flatten().filter_map(held).collect()
    }

    fn pass(&self, state: &mut State, arguments: &[u128], seed: u64) -> Result<(), Halt> {
        let Prototype { signature, passing, frame, copies, result_buffer, .. } = self.prototype;
        let convention = &self.image.description().convention;
        state.reset(seed);
        state.set(convention.stack_pointer, (frame.start - convention.stack_bias).into());
        let result_address = signature.has_result_address.then_some(u128::from(*result_buffer));
        let arguments = result_address.into_iter().chain(arguments.iter().copied());
        let pointer = Scalar::pointer(state.description.pointer_bits);
        if let Results::Memory(slot) = passing.results {
            self.place(state, &[slot], pointer, (*result_buffer).into())?;
        }
        let places = passing.arguments.iter().zip(&signature.parameters);
        for (index, ((argument, &scalar), pattern)) in (0..).zip(places.zip(arguments)) {
            match argument {
                Argument::Direct(slots) => self.place(state, slots, scalar, pattern)?,
                Argument::Indirect(slot) => {
                    let copy = copies + index * COPY_BYTES;
                    state.write(copy, scalar.bits, pattern)?;
                    self.place(state, &[*slot], pointer, copy.into())?;
                }
            }
        }
        Ok(())
    }

    fn place(
        &self,
        state: &mut State,
        slots: &[Slot],
        scalar: Scalar,
        pattern: u128,
    ) -> Result<(), Halt> {
        let Prototype { passing, frame, .. } = self.prototype;
        let (mut rest, defined) = self.extended(pattern, scalar, passing.argument_extension);
        rest |= state.junk() & !mask(defined);
        for &slot in slots {
            let bits = match slot {
                Slot::Register(register) => {
                    state.set(register, rest);
                    if passing.pushes_arguments {
                        state.operands.push(state.get(register));
                    }
                    state.bits(register)
                }
                Slot::Stack { offset, bits } => {
                    state.write(frame.start + offset, bits, rest).map(|()| bits)?
                }
            };
            rest = rest.unbounded_shr(bits.into());
        }
        Ok(())
    }

    /// The pattern as its attribute extends it, and how many of its bits are then defined.
    fn extended(&self, pattern: u128, scalar: Scalar, width: u8) -> (u128, u8) {
        let (extension, width) = match scalar.is_pointer {
            true => (self.prototype.passing.pointer_extension, self.image.description().word_bits),
            false => (scalar.extension, width),
        };
        let (pattern, width) = (pattern & mask(scalar.bits), width.max(scalar.bits));
        match extension {
            Extension::Junk => (pattern, scalar.bits),
            Extension::Zero => (pattern, width),
            Extension::Sign => (sign_extend(pattern, scalar.bits) as u128 & mask(width), width),
        }
    }

    fn results(&self, state: &State) -> Result<Returned, Halt> {
        let Prototype { signature, passing, result_buffer, .. } = self.prototype;
        let scalars = signature.results.iter();
        match &passing.results {
            Results::Memory(_) => {
                let field = |((offset, bits), scalar): (_, &Scalar)| {
                    let stored =
                        state.read(result_buffer + offset, bits).ok_or(Halt::StrayAccess)?;
                    Ok(stored & mask(scalar.bits))
                };
                fields(&signature.results).zip(scalars).map(field).collect()
            }
            Results::Registers(results) => {
                let result = |(registers, &scalar): (&Vec<Register>, &Scalar)| {
                    let whole = registers.iter().rev().fold(0u128, |high, &register| {
                        high.unbounded_shl(state.bits(register).into()) | state.get(register)
                    });
                    // Only an attribute promises anything of a result's upper bits.
                    let integer = Scalar { is_pointer: false, ..scalar };
                    let (due, defined) = self.extended(whole, integer, passing.result_extension);
                    let is_extended = whole & mask(defined) == due;
                    is_extended.then_some(whole & mask(scalar.bits)).ok_or(Halt::ResultNotExtended)
                };
                results.iter().zip(scalars).map(result).collect()
            }
        }
    }
}
