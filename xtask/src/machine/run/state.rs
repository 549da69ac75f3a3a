//! Registers and memory while a function runs.

use crate::machine::{Description, Image, MemoryMap, Register, decode, encode, mask};
use crate::model::execution::Halt;
use std::ops::Range;

/// How many different fillings of the registers there are.
const JUNK_FILES: usize = 16;

pub struct State {
    pub description: Description,
    pub(super) map: MemoryMap,
    pub(super) registers: Vec<u128>,
    /// What other threads can reach. It lies at `shared_address`.
    pub shared: Vec<u8>,
    /// If this is set, the next call finds it in each register that would hold junk, and its low
    /// byte all over the stack.
    pub leftover: Option<u128>,
    pub(super) temporaries: Vec<u128>,
    /// The stack that `MicroOp::Push` works on.
    pub(super) operands: Vec<u128>,
    /// What the registers that a callee must preserve held when it was called.
    pub(super) preserved: Vec<u128>,
    /// Whether a call has gone to another function or read a constant of the image.
    pub has_left_function: bool,
    /// For each register, the bits that it has.
    masks: Vec<u128>,
    stack: Stack,
    /// The stack that is not in use. One of the two is junk when it is clean, and the other zeros.
    spare_stack: Stack,
    /// One byte, repeated. `stack` is seen through it, so that each bit of junk goes both ways, and
    /// zeros stand for any byte.
    stack_inversion: u128,
    junk_stack: Vec<u8>,
    junk_registers: Vec<Vec<u128>>,
    random: fastrand::Rng,
}

struct Stack {
    bytes: Vec<u8>,
    is_junk: bool,
    /// The part that has been written since it was clean.
    dirty: Range<usize>,
}

impl Stack {
    #[inline]
    fn written(&mut self, at: Range<usize>) -> &mut [u8] {
        self.dirty = self.dirty.start.min(at.start)..self.dirty.end.max(at.end);
        &mut self.bytes[at]
    }

    fn clean(&mut self, junk: &[u8]) {
        let dirty = std::mem::replace(&mut self.dirty, Range { start: junk.len(), end: 0 });
        match self.bytes.get_mut(dirty.clone()) {
            Some(bytes) if self.is_junk => bytes.copy_from_slice(&junk[dirty]),
            Some(bytes) => bytes.fill(0),
            None => {}
        }
    }
}

impl State {
    pub fn new(image: &Image) -> Self {
        let description = image.description();
        let mut random = fastrand::Rng::with_seed(0);
        let mut junk_stack = vec![0; MemoryMap::STACK_BYTES as usize];
        random.fill(&mut junk_stack);
        // Each filling comes with its complement, so that every bit is seen both ways.
        let mut junk_registers = Vec::new();
        while junk_registers.len() < JUNK_FILES {
            let junk = description.registers().map(|register| {
                let (pattern, all) = (random.u128(..), mask(description.bits(register)));
                (pattern & all, !pattern & all)
            });
            junk_registers.extend(<[Vec<_>; 2]>::from(junk.unzip::<_, _, Vec<_>, Vec<_>>()));
        }
        Self {
            description: description.clone(),
            map: *image.map(),
            registers: junk_registers[0].clone(),
            shared: Vec::new(),
            leftover: None,
            temporaries: Vec::new(),
            operands: Vec::new(),
            preserved: Vec::new(),
            has_left_function: false,
            masks: description.registers().map(|own| mask(description.bits(own))).collect(),
            stack: Stack { bytes: junk_stack.clone(), is_junk: true, dirty: 0..0 },
            spare_stack: Stack { bytes: vec![0; junk_stack.len()], is_junk: false, dirty: 0..0 },
            stack_inversion: 0,
            junk_stack,
            junk_registers,
            random,
        }
    }

    pub fn shared_address(&self) -> u64 {
        self.map.shared
    }

    /// Puts shared memory at its usual address or at its mirror image.
    pub fn place_shared(&mut self, is_mirrored: bool) {
        let pointer_bits = self.description.pointer_bits;
        let mirror = if is_mirrored { MemoryMap::mirror(pointer_bits) } else { 0 };
        self.map.shared = MemoryMap::new(pointer_bits).shared ^ mirror;
    }

    #[inline]
    pub fn get(&self, register: Register) -> u128 {
        self.registers[register.index()]
    }

    #[inline]
    pub fn set(&mut self, register: Register, pattern: u128) {
        self.registers[register.index()] = pattern & self.masks[register.index()];
    }

    #[inline]
    pub(super) fn bits(&self, register: Register) -> u8 {
        self.masks[register.index()].trailing_ones() as u8
    }

    /// The same seed gives the same sequence.
    pub fn junk(&mut self) -> u128 {
        self.random.u128(..)
    }

    /// The lowest address of the stack that is in use, red zone aside.
    #[inline]
    pub fn stack_top(&self) -> u64 {
        let convention = &self.description.convention;
        let pointer = self.get(convention.stack_pointer) & mask(self.description.pointer_bits);
        (pointer as u64).wrapping_add(convention.stack_bias)
    }

    /// From the stack or from shared memory.
    #[inline]
    pub fn read(&self, address: u64, bits: u8) -> Option<u128> {
        let bytes = usize::from(bits / 8);
        if let Some(at) = within(address, bytes, self.map.shared, &self.shared) {
            return Some(decode(&self.shared[at], self.description.endian));
        }
        let at = within(address, bytes, self.map.stack, &self.stack.bytes)?;
        let stored = decode(&self.stack.bytes[at], self.description.endian);
        Some(stored ^ self.stack_inversion & mask(bits))
    }

    #[inline]
    pub fn write(&mut self, address: u64, bits: u8, mut pattern: u128) -> Result<(), Halt> {
        let bytes = usize::from(bits / 8);
        let place = if let Some(at) = within(address, bytes, self.map.shared, &self.shared) {
            &mut self.shared[at]
        } else {
            let at = within(address, bytes, self.map.stack, &self.stack.bytes);
            pattern ^= self.stack_inversion;
            self.stack.written(at.ok_or(Halt::StrayAccess)?)
        };
        encode(pattern, place, self.description.endian);
        Ok(())
    }

    /// Turns part of the stack back into junk, unless it reaches outside the stack.
    pub(super) fn spoil_stack(&mut self, addresses: Range<u64>) {
        let bytes = addresses.end.wrapping_sub(addresses.start) as usize;
        if let Some(at) = within(addresses.start, bytes, self.map.stack, &self.stack.bytes) {
            self.stack.written(at.clone()).copy_from_slice(&self.junk_stack[at]);
        }
    }

    /// Fills the registers and the stack with the junk that `seed` chooses.
    pub(super) fn reset(&mut self, seed: u64) {
        self.registers.copy_from_slice(&self.junk_registers[seed as usize % JUNK_FILES]);
        self.stack_inversion = if seed.count_ones().is_multiple_of(2) { 0 } else { u128::MAX };
        self.stack.clean(&self.junk_stack);
        if self.stack.is_junk == self.leftover.is_some() {
            std::mem::swap(&mut self.stack, &mut self.spare_stack);
        }
        if let Some(pattern) = self.leftover.take() {
            for (register, all) in self.registers.iter_mut().zip(&self.masks) {
                *register = pattern & all;
            }
            self.stack_inversion = u128::from_le_bytes([pattern as u8; 16]);
        }
        self.operands.clear();
        self.random.seed(seed);
    }
}

#[inline]
fn within(address: u64, bytes: usize, base: u64, region: &[u8]) -> Option<Range<usize>> {
    let start = usize::try_from(address.wrapping_sub(base)).ok()?;
    (start.checked_add(bytes)? <= region.len()).then_some(start..start + bytes)
}
