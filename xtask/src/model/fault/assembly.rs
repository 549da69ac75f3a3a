//! Faults in the machine code of an atomic operation.

use crate::model::atomic::Width;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AssemblyFault {
    /// The ordering needs one of `any_of`, and a path has none.
    Unordered {
        subject: Subject,
        any_of: Vec<Remedy>,
    },
    /// `access` is `None` if the instruction is not indivisible at any width.
    WrongWidth {
        value: Width,
        access: Option<Width>,
    },
    /// Between a load-linked and its store-conditional.
    InReservation(Intruder),
    /// Between a store-conditional that failed and the next load-linked.
    BeforeRetry(Intruder),
    /// `limit` counts instructions.
    LoopTooLong {
        limit: usize,
    },
    /// By the name of the target feature.
    MissingExtension(String),
    /// A system instruction or an indirect jump, by its mnemonic.
    MisplacedInstruction(String),
    /// By its mnemonic.
    UnknownInstruction(String),

    // The sites of a user's function.
    /// A path has no instruction for it.
    Missing(SiteKind),
    /// A path has its instruction where the IR has no such site.
    Surplus(SiteKind),
    /// The IR has it in a loop, and the assembly runs it at most once.
    OutOfItsLoop(SiteKind),
    /// `mover` stands on this side of the site, and the IR has it on the other.
    Crossed {
        mover: Mover,
        side: Side,
        site: SiteKind,
    },
    /// A store has no instruction, although such a site comes after it.
    StoreDropped(SiteKind),
    Departs(super::Departure),

    // The function as a whole.
    NoCode,
    NoAtomicInstruction,
    TooManyPaths,
    NeverReturns,

    // Single instructions and calls.
    LockingCall,
    UnknownCall,
    CompilerFenceEmitsBarrier,
    ResultDiscarded,

    // The access that each path makes.
    FenceAccessesMemory,
    PathDoesNotLoad,
    PathDoesNotStore,
    PathHasNoAccess,
    RelaxedLoadWrites,
    LoadChangesValue,
    DivisibleLoad,
    DivisibleStore,
    DivisibleUpdate,
    WinnerNotWritten,
    ChangeNotWritten,
    RmwBecameLoad,
    RmwVanished,
    ChangingRmwVanished,

    // Compare-exchange and retries.
    UnguardedStore,
    NoSuccessPath,
    NoFailurePath,
    FailsSpuriously,
    FailedStoreNotRetried,
    FailedStoreIgnored,
    NeighbourChangeNotRetried,
    SuccessRetried,
    RetryInverted,

    // The value stored.
    WrongOperator,
    WrongOperand,
    WholeWordOperation,
    NeighboursNotKept,
    NoComparison,
    WrongSignedness,
    WrongSelection,

    // Load-linked and store-conditional.
    NoReservation,
    PairDiffersInSize,
    PairDiffersInAddress,
    UnknownInReservation,
    BeyondBaseSet,
    BackwardBranch,

    // Targets with one core.
    NoLoadOfWidth,
    NoStoreOfWidth,
    WrongByteCount,
    InterruptsNotSaved,
    InterruptSplitsAccess,
    InterruptsStayMasked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SiteKind {
    AtomicLoad,
    AtomicStore,
    Rmw,
    CompareExchange,
    Fence,
    VolatileLoad,
    VolatileStore,
    Block,
    /// One of `core::arch`.
    Barrier,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mover {
    Load,
    Store,
    Call,
    Site(SiteKind),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Above,
    Below,
}

impl Side {
    pub fn opposite(self) -> Self {
        if self == Self::Above { Self::Below } else { Self::Above }
    }
}

/// The part of an operation that an ordering applies to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Subject {
    Fence,
    Load,
    Store,
    Rmw,
    SuccessPath,
    FailurePath,
}

/// One way to give an access the ordering that it lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remedy {
    /// Anywhere on the path of a fence.
    Barrier(Barrier),
    BeforeRead(Barrier),
    BeforeWrite(Barrier),
    After(Barrier),
    Read(Mark),
    Write(Mark),
    EarlierLoad(Mark),
    BranchThenBarrier,
    SingleInstruction,
    NoRead,
}

/// The weakest barrier of the architecture that would do, by what it orders.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Barrier {
    StoreStore,
    StoreLoad,
    Acquire,
    Release,
    AcqRel,
    Full,
}

/// The weakest ordering that the architecture's accesses can carry and that would do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    /// RCpc.
    WeakAcquire,
    Acquire,
    Release,
    AcqRel,
    Full,
}

/// An instruction across which no reservation should be held.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Intruder {
    StackLoad,
    StackStore,
    Load,
    Store,
    Barrier,
    SystemInstruction,
    Call,
    IndirectJump,
    /// The load-linked ran in a function that returns before the store-conditional.
    ReturnFromCallee,
}
