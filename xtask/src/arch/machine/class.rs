//! What an instruction does, in terms that all architectures share.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    /// Touches registers only.
    Compute,
    Load,
    Store,
    /// Reads and writes memory in two steps.
    Update,
    LoadLinked,
    StoreConditional,
    ClearReservation,
    /// An indivisible read-modify-write. Its `Operator` says which.
    Rmw,
    CompareSwap,
    Barrier(Orders),
    /// Orders a load only through a branch that depends on it.
    InstructionBarrier,
    SaveInterrupts,
    MaskInterrupts,
    RestoreInterrupts,
    /// Prefetches, cache maintenance, system registers and exceptions.
    System,
    Branch,
    IndirectJump,
    Call,
    Return,
    /// Execution does not go on.
    Trap,
    Structure(Structure),
    Unknown,
}

impl Class {
    pub const fn accesses_memory(self) -> bool {
        matches!(self, Self::Load | Self::Store | Self::Update) || self.is_atomic()
    }

    /// Whether it is, or is half of, a read-modify-write.
    pub const fn is_atomic(self) -> bool {
        matches!(self, Self::LoadLinked | Self::Rmw) || self.can_fail()
    }

    pub const fn can_fail(self) -> bool {
        matches!(self, Self::StoreConditional | Self::CompareSwap)
    }
}

/// The markers of structured control flow, in which a branch names a depth.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Structure {
    Block,
    Loop,
    /// Its condition is the one on which the body is skipped.
    If,
    Else,
    End,
}

bitflags::bitflags! {
    /// The pairs of an earlier and a later access that a barrier keeps in order.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Orders: u8 {
        const LOAD_LOAD = 1;
        const LOAD_STORE = 2;
        const STORE_LOAD = 4;
        const STORE_STORE = 8;
    }

    /// The ordering that an access carries in itself.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Strength: u8 {
        /// Acquires, but may pass an earlier store-release (RCpc).
        const WEAK_ACQUIRE = 1;
        const ACQUIRE = 1 | 2;
        const RELEASE = 4;
        /// A full barrier on both sides, which meets every requirement.
        const FULL = 1 | 2 | 4 | 8;
    }
}

impl Orders {
    pub const NONE: Self = Self::empty();
    pub const ACQUIRE: Self = Self::LOAD_LOAD.union(Self::LOAD_STORE);
    pub const RELEASE: Self = Self::LOAD_STORE.union(Self::STORE_STORE);
    pub const ACQ_REL: Self = Self::ACQUIRE.union(Self::RELEASE);
    pub const FULL: Self = Self::all();

    /// Each flag says whether the barrier covers (loads, stores) on that side.
    pub fn between(earlier: (bool, bool), later: (bool, bool)) -> Self {
        let mut orders = Self::NONE;
        orders.set(Self::LOAD_LOAD, earlier.0 && later.0);
        orders.set(Self::LOAD_STORE, earlier.0 && later.1);
        orders.set(Self::STORE_LOAD, earlier.1 && later.0);
        orders.set(Self::STORE_STORE, earlier.1 && later.1);
        orders
    }
}

impl Strength {
    pub const NONE: Self = Self::empty();
    pub const ACQ_REL: Self = Self::ACQUIRE.union(Self::RELEASE);
}

/// How an instruction makes its result from its inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Operator {
    /// In a read-modify-write, a swap.
    #[strum(to_string = "swap")]
    Move,
    /// Zero or sign extension.
    Extend,
    /// Shifts, rotates and bit-field moves.
    Shift,
    Add,
    Sub,
    Negate,
    And,
    AndNot,
    Or,
    OrNot,
    Xor,
    Not,
    Nand,
    Nor,
    Max,
    Min,
    UnsignedMax,
    UnsignedMin,
    /// Sets the flags. The condition that reads them gives the signedness.
    Compare,
    CompareUnsigned,
    Other,
}

/// When a branch is taken or a predicated instruction runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Condition {
    pub relation: Relation,
    pub holds: bool,
}

/// Between the two sides of a comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    Less,
    Greater,
    /// Unsigned.
    Below,
    /// Unsigned.
    Above,
    Negative,
    Overflow,
    /// One whose outcome is never known.
    Other,
}

impl Condition {
    pub const EQ: Self = Self::is(Relation::Equal);
    pub const NE: Self = Self::is_not(Relation::Equal);
    pub const LT: Self = Self::is(Relation::Less);
    pub const GE: Self = Self::is_not(Relation::Less);
    pub const GT: Self = Self::is(Relation::Greater);
    pub const LE: Self = Self::is_not(Relation::Greater);
    pub const LTU: Self = Self::is(Relation::Below);
    pub const GEU: Self = Self::is_not(Relation::Below);
    pub const GTU: Self = Self::is(Relation::Above);
    pub const LEU: Self = Self::is_not(Relation::Above);
    pub const OTHER: Self = Self::is(Relation::Other);

    pub const fn is(relation: Relation) -> Self {
        Self { relation, holds: true }
    }

    pub const fn is_not(relation: Relation) -> Self {
        Self { relation, holds: false }
    }
}
