//! What can go wrong when a function runs on the machine model.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// Why an instruction cannot be run.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flaw {
    /// Nothing is known of it.
    Unknown,
    /// Only what it may read and write is known.
    Inexact,
    /// Under LLVM's name for the feature or the CPU.
    MissingExtension(Cow<'static, str>),
    Breaks(Constraint),
}

/// What an architecture's manual demands of an instruction's operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Constraint {
    OperandWidth,
    /// Such as the status and the data of a store-conditional.
    DistinctRegisters,
    /// An even register and the one after it.
    RegisterPair,
    /// The register cannot be encoded in this place, or is unpredictable there.
    AllowedRegister,
    ImmediateRange,
    /// A predicated instruction agrees with the instruction that announces it.
    Predication,
    /// No branch stands in a delay slot.
    DelaySlot,
}

/// Why a call did not end as its convention demands.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Halt {
    Instruction(Flaw),
    /// To memory that is neither the stack, a constant, nor what the function was given.
    StrayAccess,
    MisalignedAtomic,
    /// Below the stack pointer and any red zone, where a signal handler may write.
    BelowStack,
    WritesCallersFrame,
    WildJump,
    UnknownCallee,
    MisalignedCall,
    Trap,
    NoProgress,
    UnbalancedOperands,
    StackPointerChanged,
    PreservedRegisterChanged,
    ResultNotExtended,
    ResultAddressLost,
    /// The frame pointer does not lead to a record of the caller, on a target that asks for one.
    BrokenFrameChain,
}

/// What running an atomic operation showed to be wrong.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ExecutionFault {
    Halted(Halt),
    Wrong(Mistake),
    /// The function is right for every input whose narrow arguments are extended as their types are.
    WrongWithDirtyBits(Mistake),
    /// The function is right if memory holds the two halves of the value the other way round.
    SwappedHalves,
    /// No input and no interference makes a branch go one of its ways, so what follows is unchecked.
    UntriedBranch,
    /// The function's type in the IR is not one whose arguments and result the model can place.
    UnknownSignature,
}

/// How a call that returned differs from one indivisible step of its operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mistake {
    StoredValue,
    /// A maximum or minimum keeps the other of its two values.
    Selection,
    SeveralSteps,
    Neighbours,
    ReturnedValue,
    /// `Ok` for `Err`, or the reverse.
    Outcome,
}

/// One call that went wrong, for the reader.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Counterexample {
    /// The low bits of the atomic's address.
    pub offset: usize,
    pub initial: Number,
    pub operands: Vec<Number>,
    /// The argument registers at the entry, junk included.
    pub registers: Vec<(String, Number)>,
    pub history: Vec<Happening>,
    /// The value that the step is taken to have acted on, and what is then due.
    pub due: Option<(Number, Ending)>,
    /// `None` if it did not return.
    pub actual: Option<Ending>,
    /// The register that it did not preserve.
    pub changed_register: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Happening {
    Instruction(String),
    /// So many instructions that are not listed.
    Omitted(usize),
    /// By the other thread, just before the access of the instruction after it.
    Write(Number),
    NeighboursWritten,
    ReservationLost,
    /// What the `asm!` block after it did.
    Block(Vec<super::fault::Deed>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ending {
    /// `None` if it leaves the atomic as it is.
    pub stored: Option<Number>,
    pub returned: Option<Number>,
    pub is_ok: Option<bool>,
}

/// A bit pattern. It is saved as its two halves, since JSON has no integers of 128 bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "[u64; 2]", into = "[u64; 2]")]
pub struct Number(pub u128);

impl From<[u64; 2]> for Number {
    fn from([high, low]: [u64; 2]) -> Self {
        Self(u128::from(high) << 64 | u128::from(low))
    }
}

impl From<Number> for [u64; 2] {
    fn from(Number(pattern): Number) -> Self {
        [(pattern >> 64) as u64, pattern as u64]
    }
}
