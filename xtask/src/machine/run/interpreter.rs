//! Executes micro-operations until the function returns.

use super::frames::Frames;
use super::state::State;
use super::{Effect, Environment, Reservation};
use crate::machine::{
    Binary, Concurrency, Definition, Delay, Description, Destination, FrameChain, Function, Image,
    Instruction, MemoryMap, MicroOp, Site, Source, Transfer, Value, decode, mask,
};
use crate::model::Endian;
use crate::model::execution::{Constraint, Flaw, Halt};
use std::ops::Range;
use std::rc::Rc;

/// Unoptimised code that retries several times runs a few thousand instructions.
const MOST_STEPS: usize = 20_000;

pub(super) struct Interpreter<'i, 'a, E> {
    image: &'i Image<'a>,
    description: &'i Description,
    state: &'i mut State,
    environment: &'i mut E,
    frame: &'i CallersFrame,
    /// The address and the width of the latest load-linked, while its reservation lasts.
    reservation: Option<(u64, u8)>,
    /// Whether something else has had a chance to run since the last access to shared memory.
    may_be_preempted: bool,
    /// The lowest address of the stack that the current instruction has touched.
    lowest_access: u64,
    /// The lowest that the top of the stack has been since a signal handler could last run.
    lowest_top: u64,
    /// Whether the current instruction is an `asm!` block or has accessed shared memory.
    is_seen: bool,
}

/// The stack from `start` up belongs to the caller.
pub(super) struct CallersFrame {
    pub start: u64,
    pub writable: Vec<Range<u64>>,
}

/// Where a branch that was taken leads.
#[derive(Clone, Copy)]
enum Jump {
    Local(usize),
    Address(u64),
}

impl<'i, 'a, E: Environment<'a>> Interpreter<'i, 'a, E> {
    pub fn new(
        image: &'i Image<'a>,
        state: &'i mut State,
        environment: &'i mut E,
        frame: &'i CallersFrame,
    ) -> Self {
        let (reservation, may_be_preempted, lowest_access) = (None, false, u64::MAX);
        Self {
            image,
            description: image.description(),
            state,
            environment,
            frame,
            reservation,
            may_be_preempted,
            lowest_access,
            lowest_top: u64::MAX,
            is_seen: false,
        }
    }

    pub fn run(
        &mut self,
        mut function: Rc<Function<'a>>,
        chain: Option<FrameChain>,
    ) -> Result<(), Halt> {
        let (mut index, mut frames) = (0, chain.map(|chain| Frames::new(chain, self.state)));
        for _ in 0..MOST_STEPS {
            let mut jump = self.step(&function, index)?;
            if let Some(frames) = &mut frames {
                self.follow_frames(frames, &function.sites[index..], jump)?;
            }
            let delay = function.sites[index].instruction.branch.map_or(Delay::None, |b| b.delay);
            if delay != Delay::None {
                index += 1;
                if (jump.is_some() || delay == Delay::Always)
                    && self.step(&function, index)?.is_some()
                {
                    return Err(Halt::Instruction(Flaw::Breaks(Constraint::DelaySlot)));
                }
            }
            if let Some(Jump::Address(callee)) = jump
                && self.environment.play_callee(callee, self.state)?
            {
                jump = self.execute(self.image.bare_return(), None)?;
                self.lowest_access = u64::MAX;
            }
            match jump {
                None => index += 1,
                Some(Jump::Local(to)) => index = to,
                Some(Jump::Address(address)) if address == self.state.map.caller => return Ok(()),
                Some(Jump::Address(address)) => {
                    self.state.has_left_function = true;
                    (function, index) = self.image.locate(address).ok_or(Halt::WildJump)?;
                }
            }
        }
        Err(Halt::NoProgress)
    }

    /// The first of `sites` has just run. No architecture with a chain of frames has delay slots.
    fn follow_frames(
        &mut self,
        frames: &mut Frames,
        sites: &[Site],
        jump: Option<Jump>,
    ) -> Result<(), Halt> {
        let instruction = &sites[0].instruction;
        frames.after(instruction, std::mem::take(&mut self.is_seen), self.state)?;
        let Some(Jump::Address(to)) = jump else { return Ok(()) };
        match instruction.branch.map(|branch| branch.transfer) {
            Some(Transfer::Call) => {
                frames.call(sites.get(1).map_or(0, |next| next.address), self.state)
            }
            _ => frames.jump(to),
        }
    }

    fn step(&mut self, function: &Rc<Function<'a>>, index: usize) -> Result<Option<Jump>, Halt> {
        let site = function.sites.get(index).ok_or(Halt::WildJump)?;
        self.environment.enter(function, index);
        let convention = &self.description.convention;
        let top = self.state.stack_top();
        match (&site.instruction.flaw, &function.definition) {
            (None, Definition::Listing(_)) => {}
            (Some(flaw), Definition::Listing(_)) => return Err(Halt::Instruction(flaw.clone())),
            (Some(_), Definition::Library(_)) => return Err(Halt::UnknownCallee),
            (None, Definition::Library(_)) => {
                let at_call = top.wrapping_add(convention.pushed_by_call);
                if !at_call.is_multiple_of(convention.stack_alignment) {
                    return Err(Halt::MisalignedCall);
                }
            }
        }
        let was_masked = matches!(self.description.concurrency,
            Concurrency::Interrupts { enabled } if self.state.get(enabled) == 0);
        let jump = self.execute(&site.instruction, Some(site))?;
        // An instruction may move the stack pointer before or after its accesses.
        let lowest = std::mem::replace(&mut self.lowest_access, u64::MAX);
        if lowest.saturating_add(convention.red_zone) < top.min(self.state.stack_top()) {
            return Err(Halt::BelowStack);
        }
        self.spoil_freed_stack(site, top, was_masked);
        Ok(jump)
    }

    /// A signal handler may overwrite whatever a rising stack pointer leaves beyond the red zone.
    #[inline]
    fn spoil_freed_stack(&mut self, site: &Site, old_top: u64, was_masked: bool) {
        let top = self.state.stack_top();
        self.lowest_top = self.lowest_top.min(old_top);
        // An interrupt waits for the instruction after the one that unmasks it.
        if top <= self.lowest_top
            || was_masked
            || self.image.processor().defers_interrupts(site.text)
        {
            return;
        }
        let red_zone = self.description.convention.red_zone;
        let lowest = std::mem::replace(&mut self.lowest_top, top);
        self.state.spoil_stack(lowest.wrapping_sub(red_zone)..top.wrapping_sub(red_zone));
    }

    /// For what the caller does, to which the rules for the stack do not apply.
    pub fn execute_for_caller(&mut self, instruction: &Instruction) -> Result<(), Halt> {
        self.execute(instruction, None)?;
        self.lowest_access = u64::MAX;
        Ok(())
    }

    #[inline]
    fn execute(
        &mut self,
        instruction: &Instruction,
        site: Option<&Site<'a>>,
    ) -> Result<Option<Jump>, Halt> {
        self.may_be_preempted |= match self.description.concurrency {
            Concurrency::Interrupts { enabled } => self.state.get(enabled) != 0,
            Concurrency::Threads | Concurrency::None => false,
        };
        if self.state.temporaries.len() < instruction.operations.len() {
            self.state.temporaries.resize(instruction.operations.len(), 0);
        }
        for (index, operation) in instruction.operations.iter().enumerate() {
            self.state.temporaries[index] = match *operation {
                MicroOp::Binary(operator, a, b) => {
                    let (first, second) = (self.value(a), self.value(b));
                    self.environment.compute(operation, [first, second]);
                    operator.apply(first, second, a.bits)
                }
                MicroOp::Unary(operator, a) => {
                    let operand = self.value(a);
                    self.environment.compute(operation, [operand, 0]);
                    operator.apply(operand, a.bits)
                }
                MicroOp::Select { condition, then, otherwise } => {
                    self.value(if self.value(condition) != 0 { then } else { otherwise })
                }
                MicroOp::Undefined { bits } => self.state.junk() & mask(bits),
                _ => {
                    let (result, effect) = self.perform(operation, site)?;
                    self.environment.observe(index, operation, effect);
                    if matches!(operation, MicroOp::SkipUnless(_)) && !effect.succeeds {
                        return Ok(None);
                    }
                    result
                }
            };
        }
        let is_taken = |condition: Option<Value>| condition.is_none_or(|bit| self.value(bit) != 0);
        let taken = instruction.branch.as_ref().filter(|branch| is_taken(branch.condition));
        let jump = taken.map(|branch| match branch.destination {
            Destination::Local(index) => Jump::Local(index),
            Destination::Address(address) => Jump::Address(self.value(address) as u64),
        });
        if instruction.branch.is_some_and(|branch| branch.condition.is_some()) {
            self.environment.decide(jump.is_some());
        }
        for (register, value) in &instruction.writes {
            self.state.registers[register.index()] = self.value(*value);
        }
        Ok(jump)
    }

    #[inline(always)]
    fn value(&self, value: Value) -> u128 {
        match value.source {
            Source::Register(register) => self.state.get(register),
            Source::Temporary(temporary) => self.state.temporaries[usize::from(temporary.0)],
            Source::Constant(pattern) => pattern,
        }
    }

    /// Any micro-operation that is not arithmetic.
    fn perform(
        &mut self,
        operation: &MicroOp,
        site: Option<&Site<'a>>,
    ) -> Result<(u128, Effect), Halt> {
        let mut effect = Effect { shared_offset: None, succeeds: true };
        let (mut address, mut result) = (0, 0);
        if let Some(operand) = operation.address() {
            address = self.value(operand) as u64;
            effect.shared_offset = self.shared_offset(address);
            if effect.shared_offset.is_none()
                && !self.is_stack(address)
                && self.environment.announce(operation, address, self.state)? == Reservation::Lost
            {
                self.reservation = None;
            }
        }
        match *operation {
            MicroOp::Load { bits, .. } => {
                let is_aligned = address.is_multiple_of(u64::from(bits / 8));
                result = self.load_in_pieces(address, bits, if is_aligned { bits } else { 8 })?;
            }
            MicroOp::Store { value, .. } => {
                self.store_in_pieces(address, value.bits, self.value(value))?;
            }
            MicroOp::LoadLinked { bits, may_tear, .. } => {
                let address = aligned(address, bits)?;
                self.preempt(address);
                self.reservation = Some((address, bits));
                result = self.read(address, bits)?;
                if may_tear {
                    self.preempt(address);
                    let later_half = mask(bits) - mask(bits / 2);
                    result = result & !later_half | self.read(address, bits)? & later_half;
                }
            }
            MicroOp::StoreConditional { value, .. } => {
                let address = aligned(address, value.bits)?;
                self.preempt(address);
                effect.succeeds = self.reservation.take() == Some((address, value.bits));
                if effect.succeeds {
                    self.write(address, value.bits, self.value(value))?;
                }
                result = effect.succeeds.into();
            }
            MicroOp::ReadModifyWrite { operator, operand, .. } => {
                result = self.update(address, operator, operand, None)?;
            }
            MicroOp::CompareSwap { expected, new, .. } => {
                let expected = self.value(expected);
                result = self.update(address, Binary::Second, new, Some(expected))?;
                self.environment.compute(operation, [result, expected]);
                effect.succeeds = result == expected;
            }
            MicroOp::Copy { to, from, bytes } => self.copy(to, from, bytes)?,
            MicroOp::ClearReservation => self.reservation = None,
            MicroOp::SkipUnless(condition) => effect.succeeds = self.value(condition) != 0,
            MicroOp::TrapUnless(condition) if self.value(condition) == 0 => return Err(Halt::Trap),
            MicroOp::Push(value) => self.state.operands.push(self.value(value)),
            MicroOp::Pop { bits } => {
                result = self.state.operands.pop().ok_or(Halt::UnbalancedOperands)? & mask(bits);
            }
            MicroOp::InlineAsm => {
                self.is_seen = true;
                self.environment.inline_asm(site.ok_or(Halt::WildJump)?, self.state)?;
            }
            MicroOp::System => return Err(Halt::Instruction(Flaw::Inexact)),
            MicroOp::TrapUnless(_) | MicroOp::Barrier(_) | MicroOp::InstructionBarrier => {}
            MicroOp::Unary(..)
            | MicroOp::Binary(..)
            | MicroOp::Select { .. }
            | MicroOp::Undefined { .. } => {
                unreachable!("`execute` does the arithmetic")
            }
        }
        self.is_seen |= effect.shared_offset.is_some();
        Ok((result, effect))
    }

    fn update(
        &mut self,
        address: u64,
        operator: Binary,
        operand: Value,
        only_if: Option<u128>,
    ) -> Result<u128, Halt> {
        let bits = operand.bits;
        self.preempt(aligned(address, bits)?);
        let old = self.read(address, bits)?;
        if only_if.is_none_or(|expected| old == expected) {
            self.write(address, bits, operator.apply(old, self.value(operand), bits))?;
        }
        Ok(old)
    }

    fn load_in_pieces(&mut self, address: u64, bits: u8, piece_bits: u8) -> Result<u128, Halt> {
        if piece_bits == bits {
            self.preempt(address);
            return self.read(address, bits);
        }
        self.allow_misaligned(address, bits)?;
        let bytes = (0..u64::from(bits / 8)).map(|offset| {
            self.load_in_pieces(address.wrapping_add(offset), 8, 8).map(|byte| byte as u8)
        });
        Ok(decode(&bytes.collect::<Result<Vec<_>, _>>()?, self.description.endian))
    }

    fn store_in_pieces(&mut self, address: u64, bits: u8, pattern: u128) -> Result<(), Halt> {
        let bytes = u64::from(bits / 8);
        if address.is_multiple_of(bytes) {
            self.preempt(address);
            return self.write(address, bits, pattern);
        }
        self.allow_misaligned(address, bits)?;
        (0..bytes).try_for_each(|offset| {
            let significance = match self.description.endian {
                Endian::Little => offset,
                Endian::Big => bytes - 1 - offset,
            };
            self.store_in_pieces(address.wrapping_add(offset), 8, pattern >> (8 * significance))
        })
    }

    /// For an access that is not aligned to its size. Only the stack traps, since the judge holds
    /// shared memory to alignment on every target.
    fn allow_misaligned(&mut self, address: u64, bits: u8) -> Result<(), Halt> {
        let traps = self.image.processor().has_strict_alignment()
            && self.touch(address)
            && aligned(address, bits.min(self.description.word_bits)).is_err();
        if traps { Err(Halt::Trap) } else { Ok(()) }
    }

    fn copy(&mut self, to: Value, from: Value, bytes: Value) -> Result<(), Halt> {
        let [to, from, bytes] = [to, from, bytes].map(|value| self.value(value) as u64);
        // Any longer copy leaves the memory that there is, so reading stops with a fault.
        let read = (0..bytes).map(|offset| self.load_in_pieces(from.wrapping_add(offset), 8, 8));
        let copied = read.collect::<Result<Vec<_>, _>>()?;
        (0..)
            .zip(copied)
            .try_for_each(|(offset, byte)| self.store_in_pieces(to.wrapping_add(offset), 8, byte))
    }

    fn shared_offset(&self, address: u64) -> Option<usize> {
        let offset = usize::try_from(address.wrapping_sub(self.state.map.shared)).ok()?;
        (offset < self.state.shared.len()).then_some(offset)
    }

    fn preempt(&mut self, address: u64) {
        let has_threads = self.state.description.concurrency == Concurrency::Threads;
        if self.shared_offset(address).is_some()
            && (has_threads || std::mem::take(&mut self.may_be_preempted))
        {
            self.environment.preempted();
            if self.environment.preempt(&mut self.state.shared) == Reservation::Lost {
                self.reservation = None;
            }
        }
    }

    #[inline]
    fn read(&mut self, address: u64, bits: u8) -> Result<u128, Halt> {
        self.touch(address);
        let own = self.state.read(address, bits);
        self.state.has_left_function |= own.is_none();
        let known = own.or_else(|| self.image.constant(address, bits));
        known.map_or_else(|| self.environment.load(address, bits), Ok)
    }

    fn write(&mut self, address: u64, bits: u8, pattern: u128) -> Result<(), Halt> {
        let end = address.wrapping_add(u64::from(bits / 8));
        if self.touch(address) && end > self.frame.start {
            let is_writable = |byte| self.frame.writable.iter().any(|area| area.contains(&byte));
            if !(address.max(self.frame.start)..end).all(is_writable) {
                return Err(Halt::WritesCallersFrame);
            }
        }
        self.state
            .write(address, bits, pattern)
            .or_else(|_| self.environment.store(address, bits, pattern, self.state))
    }

    fn is_stack(&self, address: u64) -> bool {
        address.wrapping_sub(self.state.map.stack) < MemoryMap::STACK_BYTES
    }

    /// Notes an access to the stack, and says whether it is one.
    fn touch(&mut self, address: u64) -> bool {
        let is_stack = self.is_stack(address);
        if is_stack {
            self.lowest_access = self.lowest_access.min(address);
        }
        is_stack
    }
}

fn aligned(address: u64, bits: u8) -> Result<u64, Halt> {
    address.is_multiple_of(u64::from(bits / 8)).then_some(address).ok_or(Halt::MisalignedAtomic)
}
