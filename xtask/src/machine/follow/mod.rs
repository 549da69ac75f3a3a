//! Follows every bit of every register through hand-written code, on all its paths.
//!
//! [`analyse`](super::analyse) gives the events of compiled code, and keeps only what orders them.
//! This gives what the code leaves in the registers, and what depends on bits that nothing set. It runs
//! the same micro-operations, and an instruction that has none takes part through its [`Effects`].

mod explore;
mod state;
mod step;
mod words;

pub use explore::{Exit, Record};
pub use state::State;
pub use words::{Origin, Word, Words};

use super::{Description, Effects, Instruction, Part, Purpose, Register};
use std::ops::Range;
use std::rc::Rc;

/// One instruction.
pub struct Step {
    pub address: u64,
    /// Its exact semantics. Where it has none, at most its predicate.
    pub instruction: Rc<Instruction>,
    pub is_exact: bool,
    /// Beside exact semantics, these add only what the model's own registers cannot hold.
    pub effects: Option<Effects>,
    /// For a call, what its callee may overwrite.
    pub callee_writes: Vec<Part>,
    /// Whether the callee has one of the target's calling conventions, unless it is a [`Routine`].
    pub is_ordinary_call: bool,
    /// The bytes of arguments that the callee removes from the stack.
    pub callee_pops: u64,
    /// Whether its source is taken never to have the value for which it writes no result.
    pub never_skips: bool,
}

pub struct Code<'a> {
    /// Two steps follow the last instruction: the end, and wherever a `label` operand leads.
    pub steps: Vec<Step>,
    pub description: &'a Description,
    /// How a callee returns.
    pub bare_return: &'a Instruction,
    /// The first register that exact semantics do not know of.
    pub first_unmodelled: Register,
    pub routines: &'a [Routine],
    /// The one whose address the text has. A call of an unknown address is taken to be of this one.
    pub named_routine: Option<&'a Routine>,
}

/// A callee at a fixed address, with a convention of its own.
pub struct Routine {
    pub address: u64,
    pub writes: Vec<Part>,
    pub purpose: Option<Purpose>,
}

/// Two registers that trade places in some lists.
#[derive(Clone)]
pub struct Exchange {
    pub registers: [Register; 2],
    pub sites: Vec<usize>,
}

/// What the code is entered with.
#[derive(Clone, Default)]
pub struct Entry {
    /// Every other bit is undefined.
    pub defined: Vec<Part>,
    pub zero: Vec<Register>,
    /// The bits whose values are known.
    pub constants: Vec<(Part, u128)>,
    /// What a callee or a handler may read.
    pub arguments: Vec<Register>,
    /// What it may be there to write.
    pub results: Vec<Part>,
    /// Where it may return something. Any other register that it overwrites is then undefined.
    pub returned: Vec<Register>,
    /// Where it returns something only if its result is a large one.
    pub further_results: Vec<Register>,
    /// The offsets from the stack pointer at the entry that the ABI gives a meaning.
    pub linkage: Vec<Range<i64>>,
    /// Whether a load can reach the code and the linker's tables by their addresses.
    pub can_load_literals: bool,
    /// The offsets from the stack pointer at a call that the callee may write.
    pub callee_area: Range<i64>,
    /// The register that may point into the frame of the function around the code.
    pub frame_pointer: Option<Register>,
    /// Whether an access through the stack pointer faults unless that is aligned.
    pub needs_aligned_stack: bool,
    /// Those that stand for whichever register the compiler chooses.
    pub allocated: Vec<Register>,
    /// What an unknown instruction may write beside the results.
    pub other_outputs: Vec<Part>,
    /// Each first register starts with the value of the second.
    pub equal: Vec<(Register, Register)>,
    /// Each first register is really the second.
    pub shared: Vec<(Register, Register)>,
    pub exchange: Option<Exchange>,
}

/// What an instruction does on some path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Note {
    Load(Place),
    Store(Place),
    /// It loads from among the code, from beside a label of the code, or from a linker's table.
    LoadsOwnData,
    /// The same, at an unknown distance.
    IndexesOwnData,
    /// A stack of registers is too shallow or too deep for it.
    OutOfBounds,
    Purpose(Purpose),
    Call,
    /// The callee has one of the target's calling conventions, and so may use the stack.
    OrdinaryCall,
    /// The system call is not one whose accesses are known.
    MayAccessAnything,
    /// Its argument is undefined, and it is not known whether its service takes one.
    MayNeedArgument,
    /// The stack pointer is not aligned at a call.
    MisalignedCall,
    MisalignedAccess,
    StoresThroughFramePointer,
    LoadsThroughFramePointer,
    /// It accesses the stack at a place that may lie on either side of the stack pointer at the entry.
    UnplacedStackAccess,
    /// The stack pointer lies above its value at the entry.
    RaisesStack,
    /// A callee may overwrite this register, which holds an address on the stack.
    KeepsStackIn(Register),
    /// It reads a flag that nothing has set, and not in order to copy the flags out.
    UsesFlag(Register),
    /// Its effects presume a setting that is not known to hold.
    Presumes,
    /// A register that a callee expects to be zero is not.
    CallsWith(Register),
    Undefined {
        origin: Origin,
        sink: Sink,
    },
    /// It reads a register of which only a part is defined, and the model cannot tell which part it uses.
    PartlyDefined,
    /// The stack pointer gets a value that is no address on the stack it had.
    SwitchesStack,
    /// It stores an address on the stack somewhere else.
    SavesStackPointer,
    /// It adds an unknown amount to the stack pointer.
    LosesStack,
    /// It moves the stack pointer in a loop whose rounds are no longer told apart.
    PushesInLoop,
    /// It loads what may be a saved register, in a way that the model does not follow.
    MayRestore,
    /// It stores an unknown number of bytes, which may reach a saved register.
    MayOverwrite,
    /// It goes on outside the code.
    Leaves,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// Below the stack pointer at the entry.
    OwnStack,
    /// So many bytes above it.
    CallersFrame(i64),
    Elsewhere,
}

/// Where an undefined value starts to matter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sink {
    Condition,
    Address,
    /// `is_copy` says that the register is stored as it was, as by a switch of context.
    Stored {
        is_copy: bool,
    },
    /// It is exchanged with memory as it was.
    Swapped,
    Destination,
    System,
}

/// What one path shows to the world, in order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Observation {
    pub site: usize,
    pub words: Vec<Word>,
}

impl Entry {
    pub fn real(&self, register: Register) -> Register {
        let shared = self.shared.iter().find(|(named, _)| *named == register);
        shared.map_or(register, |&(_, real)| real)
    }
}

impl Code<'_> {
    pub fn end(&self) -> usize {
        self.steps.len() - 2
    }
}
