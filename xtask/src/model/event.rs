//! The things that a function does to other threads and other code, as the gate compares them.
//!
//! Fingerprints hold the serde names and sort by the order of the variants. A variant may be added
//! anywhere, but renaming or reordering them voids accepted changes.

use super::atomic::{AtomicKind, Ordering, Width};
use serde::Serialize;

/// One thing that a function does, at three levels of detail: `kind`, `order` and `form`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Event {
    pub role: Role,
    pub kind: Kind,
    /// `None` for all but an atomic access.
    pub order: Option<Order>,
    pub form: Form,
    /// A bit for each guarantee of the ordering or the barrier, so that a weaker one has fewer.
    pub promises: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// An atomic access, or the call of a helper that performs one.
    Atomic,
    Barrier,
    Call,
    Volatile,
    /// An instruction that gives up a reservation.
    Cleanup,
    /// An `asm!` block, a system instruction, or one in a block that is in no table.
    Opaque,
    /// An ordinary load or store outside the stack frame.
    Plain,
    /// The start of code that the entry does not lead to, such as a landing pad.
    SideEntry,
    /// A return, or the start of one of several functions.
    Boundary,
}

/// The same for every operation, width and ordering of an access.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// An atomic access in the IR.
    Ir(AtomicKind),
    /// A fence in the IR.
    Fence(IrOrder),
    /// A barrier, or another instruction that is told by its mnemonic alone.
    Instruction(String),
    Call(String),
    /// The call of a library function that performs an atomic operation: `sync` for `__sync_*`.
    Helper(String),
    CompareSwap,
    /// The start of one of several functions.
    Function,
    LoadLinked,
    Rmw,
    Return,
    StoreConditional,
    VolatileLoad,
    VolatileStore,
    AsmBlock,
    IndirectCall,
    OrderedLoad,
    OrderedStore,
    PlainLoad,
    PlainStore,
    PlainUpdate,
    SideEntry,
    /// Stands for the barriers that took each other's places. No function has it.
    ReplacedBarrier,
}

impl Kind {
    /// The same for all fences.
    pub fn without_order(&self) -> Self {
        if let Self::Fence(_) = self { Self::Ir(AtomicKind::Fence) } else { self.clone() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    Ir(IrOrder),
    // What a machine instruction carries in itself. The weak acquire is RCpc.
    Relaxed,
    WeakAcquire,
    Acquire,
    Release,
    WeakAcqRel,
    AcqRel,
    Full,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct IrOrder {
    /// `None` is the whole system.
    pub scope: Option<String>,
    /// `None` for `unordered`.
    pub ordering: Option<Ordering>,
    /// Of a `cmpxchg`.
    pub failure: Option<Ordering>,
}

/// For sets alone: a later one need not be stronger.
impl Ord for IrOrder {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        let ranks =
            |order: &Self| [order.ordering, order.failure].map(|one| one.map(|one| one as u8));
        (&self.scope, ranks(self)).cmp(&(&other.scope, ranks(other)))
    }
}

impl PartialOrd for IrOrder {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

/// What else must be equal for two events to be the same.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Form {
    Bare,
    /// Of a function or a helper.
    Symbol(String),
    /// Of an `asm!` block in the IR.
    Template(String),
    /// Of an ordinary access.
    Width(Option<Width>),
    Instruction {
        mnemonic: String,
        width: Option<Width>,
    },
    /// `operation` is LLVM's name for that of an `atomicrmw`, and otherwise empty.
    Ir {
        is_weak: bool,
        is_volatile: bool,
        operation: String,
        bits: Option<u32>,
    },
}

impl Event {
    /// An event with no details beyond its kind.
    pub fn new(role: Role, kind: Kind) -> Self {
        Self { role, kind, order: None, form: Form::Bare, promises: 0 }
    }

    pub fn with_form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    /// The call of a library function that performs an atomic operation.
    pub fn helper(name: &str) -> Self {
        let family = name.trim_start_matches('_').split('_').next().unwrap_or_default();
        Self::new(Role::Atomic, Kind::Helper(family.to_owned()))
            .with_form(Form::Symbol(name.to_owned()))
    }

    pub fn call(name: &str) -> Self {
        match name.starts_with("__atomic_") || name.starts_with("__sync_") {
            true => Self::helper(name),
            false => Self::new(Role::Call, Kind::Call(name.to_owned())),
        }
    }
}
