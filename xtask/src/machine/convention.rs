//! Calling conventions: what a function must keep, and where its arguments and results go.

use super::Register;
use crate::model::{FramePointers, Target};

/// What holds for every function.
#[derive(Debug, Clone, Hash)]
pub struct Convention {
    pub stack_pointer: Register,
    /// The stack lies this far above the value in the stack pointer.
    pub stack_bias: u64,
    /// Of the stack just before a call.
    pub stack_alignment: u64,
    /// The bytes below the stack pointer that no signal handler touches.
    pub red_zone: u64,
    /// The bytes by which a call instruction lowers the stack pointer.
    pub pushed_by_call: u64,
    /// Each register that a callee gives back or leaves alone, and how many of its low bits. Any
    /// other is junk after a call. The stack pointer is not listed.
    pub preserved: Vec<(Register, u8)>,
}

/// Each frame has a record that leads to the frame of its caller.
#[derive(Debug, Clone, Copy, Hash)]
pub struct FrameChain {
    pub pointer: Register,
    /// How many words above `pointer` its caller's value lies.
    pub previous: i64,
    /// The same for the return address, if the record has it.
    pub return_address: Option<i64>,
    /// Otherwise a function that calls none may use the register as it likes.
    pub includes_leaves: bool,
}

impl FrameChain {
    /// Records of the caller's frame pointer and then the return address, if the target asks for them.
    pub fn of(target: &Target, pointer: Register, previous: i64) -> Option<Self> {
        let includes_leaves = target.frame_pointers? == FramePointers::Always;
        Some(Self { pointer, previous, return_address: Some(previous + 1), includes_leaves })
    }
}

/// A function's type in LLVM IR, where rustc has already lowered Rust's types.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Scalar>,
    /// Empty for `void`, and several for a struct that is returned by value.
    pub results: Vec<Scalar>,
    /// Whether the first parameter is `sret`: the address to which the result is written.
    pub has_result_address: bool,
}

/// An integer or a pointer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub bits: u8,
    pub is_pointer: bool,
    pub extension: Extension,
}

/// What the bits of a register above a narrow value hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Extension {
    Junk,
    Zero,
    Sign,
}

impl Scalar {
    pub const fn integer(bits: u8) -> Self {
        Self { bits, is_pointer: false, extension: Extension::Junk }
    }

    pub const fn pointer(bits: u8) -> Self {
        Self { bits, is_pointer: true, extension: Extension::Junk }
    }
}

/// Where the arguments and results of one signature go.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Passing {
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    pub results: Results,
    /// The width to which `zeroext` and `signext` extend an argument.
    pub argument_extension: u8,
    /// The same for a result.
    pub result_extension: u8,
    /// What a pointer that is narrower than its register is extended with.
    pub pointer_extension: Extension,
    /// The parts of the caller's frame that the callee may write, as offsets like those of
    /// `Slot::Stack`: its stack arguments, and any save area.
    pub callee_area: Vec<std::ops::Range<u64>>,
    /// The bytes of arguments that the callee takes off the stack.
    pub popped_by_callee: u64,
    /// The register in which the callee hands back the address of a result in memory.
    pub returns_result_address: Option<Register>,
    /// Whether the caller goes on to push each register that it has filled, as `MicroOp::Push` does.
    pub pushes_arguments: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Argument {
    /// The least significant part comes first.
    Direct(Vec<Slot>),
    /// The caller makes a copy, and passes its address here.
    Indirect(Slot),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Results {
    /// For each result its registers, the least significant first.
    Registers(Vec<Vec<Register>>),
    /// The back end adds an address of its own, to which the results are written as a struct.
    Memory(Slot),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Register(Register),
    /// An integer of `bits` bits, so far above the stack as it is just before the call.
    Stack {
        offset: u64,
        bits: u8,
    },
}

impl Passing {
    /// With the commonest choice for all else: narrow values are extended to `word_bits`, and the
    /// callee may write only its stack arguments.
    pub fn new(arguments: Vec<Argument>, results: Results, word_bits: u8) -> Self {
        let mut passing = Self {
            arguments,
            results,
            argument_extension: word_bits,
            result_extension: word_bits,
            pointer_extension: Extension::Zero,
            callee_area: Vec::new(),
            popped_by_callee: 0,
            returns_result_address: None,
            pushes_arguments: false,
        };
        let on_stack = passing.slots().filter_map(|slot| match slot {
            Slot::Stack { offset, bits } => Some(offset..offset + u64::from(bits / 8)),
            Slot::Register(_) => None,
        });
        passing.callee_area = on_stack.collect();
        passing
    }

    /// All that the caller fills.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let of_arguments = self.arguments.iter().flat_map(|argument| match argument {
            Argument::Direct(slots) => &slots[..],
            Argument::Indirect(slot) => std::slice::from_ref(slot),
        });
        let of_result = if let Results::Memory(slot) = &self.results { Some(slot) } else { None };
        of_result.into_iter().chain(of_arguments).copied()
    }
}

/// Hands out words as most conventions do: from a list of registers, and then from the stack.
pub struct Allocator<'r> {
    registers: &'r [Register],
    word_bits: u8,
    /// The offset of the first word that has no register.
    stack_start: u64,
    /// How many words are taken.
    used: usize,
}

impl<'r> Allocator<'r> {
    pub fn new(registers: &'r [Register], word_bits: u8, stack_start: u64) -> Self {
        Self { registers, word_bits, stack_start, used: 0 }
    }

    /// Skips a word if needed, so that a pair starts at an even one.
    pub fn align_to_pair(&mut self) {
        self.used = self.used.next_multiple_of(2);
    }

    pub fn word(&mut self) -> Slot {
        self.used += 1;
        match (self.used - 1).checked_sub(self.registers.len()) {
            None => Slot::Register(self.registers[self.used - 1]),
            Some(spilled) => Slot::Stack {
                offset: self.stack_start + spilled as u64 * u64::from(self.word_bits / 8),
                bits: self.word_bits,
            },
        }
    }

    /// As many words as `scalar` needs, in the order in which they were handed out.
    pub fn words(&mut self, scalar: Scalar) -> Vec<Slot> {
        (0..scalar.bits.div_ceil(self.word_bits)).map(|_| self.word()).collect()
    }

    /// `words` for a result, or `None` if the registers run out.
    pub fn registers(&mut self, scalar: Scalar) -> Option<Vec<Register>> {
        let register =
            |slot| if let Slot::Register(register) = slot { Some(register) } else { None };
        self.words(scalar).into_iter().map(register).collect()
    }
}
