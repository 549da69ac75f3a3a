//! What an instruction reads, writes and accesses, without what it computes.
//!
//! A decoder or a generated table says this much of a whole instruction set.

use super::{Register, mask};
use smallvec::{SmallVec, smallvec};
use std::ops::RangeInclusive;

/// Some bits of a register.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Part {
    pub register: Register,
    pub mask: u128,
}

/// One register of the architecture may be several of the model's, the least significant first.
pub type Parts = SmallVec<[Part; 2]>;

impl Part {
    pub const fn whole(register: Register) -> Self {
        Self { register, mask: u128::MAX }
    }

    pub const fn low(register: Register, bits: u8) -> Self {
        Self { register, mask: mask(bits) }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.register == other.register && self.mask & other.mask != 0
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Effects {
    /// What its results depend on, register by register. One into which it only merges a lane is left out.
    pub reads: Vec<Parts>,
    /// Whether every bit that it reads counts. Otherwise it may be using only some lanes.
    pub reads_every_bit: bool,
    pub writes: Vec<Part>,
    /// The registers that it touches without naming them.
    pub implicit: Vec<Register>,
    pub loads: bool,
    pub stores: bool,
    pub address: Address,
    /// A further place from which it only loads.
    pub source: Option<Address>,
    /// The registers that say where its accesses go and how far. Each of their bits counts.
    pub pointers: Vec<Part>,
    /// The length of the access at `address`.
    pub bytes: Option<u32>,
    /// The register that says how often the access is repeated, and the length of each.
    pub repeats: Option<(Part, u32)>,
    /// The registers that it stores whatever they hold.
    pub saves: Vec<Register>,
    /// Those among `writes` that become constants.
    pub sets: Vec<(Register, u128)>,
    pub selector: Option<Selector>,
    /// What a register must hold for these to be the effects.
    pub presumes: Option<(Register, u128)>,
    /// A result that it leaves as it was for one value of its source.
    pub may_skip: Option<Part>,
    /// The register that has the depth of a stack of registers, and the depths at which it works.
    pub depths: Option<(Register, RangeInclusive<i8>)>,
    /// How many of the instructions after it it applies to, as a prefix or a predicate.
    pub governs: usize,
    /// A register to which it adds a constant, as a write-back does.
    pub step: Option<(Register, i64)>,
    pub control: Control,
    pub purpose: Option<Purpose>,
    /// Whether they hold in place of the lifter's semantics, which leave out something that counts here.
    pub overrides_lifter: bool,
}

/// How a number picks what an instruction does, as for a system call or `cpuid`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selector {
    pub number: Number,
    pub services: Vec<(u32, Service)>,
    /// What some of the services take.
    pub argument: Part,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Number {
    /// In the low word of this register.
    In(Register),
    Fixed(u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Service {
    /// It needs neither the argument nor memory.
    Plain,
    ReadsArgument,
    LoadsThroughArgument,
    StoresThroughArgument,
    NeverReturns,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Address {
    #[default]
    Unknown,
    /// A register, as it was before the instruction, and an offset.
    Based(Register, i64),
    /// At an unknown distance from the sum of these.
    Indexed([Option<Register>; 2]),
    /// A literal among the code, or an entry of one of the linker's tables. An instruction that accesses
    /// nothing computes this address.
    Literal,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Control {
    #[default]
    Next,
    /// It may go to a place that the model cannot tell, or to the next instruction.
    Branch,
    /// It goes elsewhere for good, as a return from an exception does.
    Leave,
    /// It faults, and nothing resumes after it.
    Stop,
    Call,
}

/// What an instruction is there for, where that is more than its operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Purpose {
    /// It orders accesses, or maintains a cache.
    Barrier,
    InterruptMask,
    /// It enters a handler, a hypervisor or a debugger, whose convention is not known.
    Trap,
    /// The same, where the effects are those of the target's operating system.
    SystemCall,
    /// It reads a counter, a status register, a port or a random number.
    ChangingRead,
    /// It copies the flags out, so their values at the entry are what the block is after.
    FlagsRead,
    /// It writes a register that holds both flags and control bits.
    ControlWrite,
    /// It may change the instruction set, or which registers some names stand for.
    ModeSwitch,
    /// It changes any other state of the system.
    SystemWrite,
}

impl Effects {
    pub fn of(purpose: Purpose) -> Self {
        Self { purpose: Some(purpose), reads_every_bit: true, ..Self::default() }
    }

    pub fn reading(mut self, registers: impl IntoIterator<Item = Register>) -> Self {
        self.reads.extend(registers.into_iter().map(|own| smallvec![Part::whole(own)]));
        self
    }

    pub fn writing(mut self, registers: impl IntoIterator<Item = Register>) -> Self {
        self.writes.extend(registers.into_iter().map(Part::whole));
        self
    }

    pub fn with_control(self, control: Control) -> Self {
        Self { control, ..self }
    }

    /// For an instruction that picks lanes from its sources, so that it may not need one of them at all.
    pub fn picking_lanes(self) -> Self {
        Self { reads: vec![self.reads.iter().flatten().copied().collect()], ..self }
    }

    /// For a load to one lane, of `bits`, of each register that `is_vector` accepts.
    pub fn into_lane(mut self, lane: u32, bits: u8, is_vector: impl Fn(Register) -> bool) -> Self {
        for part in self.writes.iter_mut().filter(|part| is_vector(part.register)) {
            part.mask = mask(bits) << (lane * u32::from(bits));
        }
        self
    }

    /// For an exclusive or, a difference or a comparison: of a register with itself, that is a constant.
    pub fn cancelling(mut self) -> Self {
        if self.reads.len() > 1 && self.reads.iter().all(|own| *own == self.reads[0]) {
            self.reads.clear();
        }
        self
    }

    /// For an instruction that its source lists as an access only to keep it in its place.
    pub fn without_access(self) -> Self {
        Self { loads: false, stores: false, ..self }
    }

    /// For an instruction that does more than compute, so that each bit of its operands matters.
    pub fn for_purpose(self, purpose: Purpose) -> Self {
        Self { purpose: Some(purpose), reads_every_bit: true, ..self }
    }

    /// Whether code that the model cannot see runs before the next instruction.
    pub fn enters_handler(&self) -> bool {
        matches!(self.purpose, Some(Purpose::Trap | Purpose::SystemCall))
    }
}
