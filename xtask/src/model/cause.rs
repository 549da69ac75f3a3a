//! Why a check changed between two compilers, as data. `report::causes` puts it into words.
//!
//! Checks with equal causes are reported together, so a cause holds across operations, widths and
//! targets. Fingerprints hold the serde names: a variant may be added, but none may be renamed.

use super::atomic::{AtomicKind, Width};
use super::audit::Promise;
use super::event::{IrOrder, Kind, Order};
use super::line_table::SourceSite;
use super::{Fault, RuleName};
use serde::Serialize;
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Cause {
    /// A fault came or went.
    Verdict(Breach),
    /// A fault went with no change of substance in the code, and the function is not known to be right.
    Unconfirmed(Breach),
    /// The target withdrew its claim to atomics of these widths.
    LostAtomics(Vec<Width>),
    Code(CodeChange),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Breach {
    /// Every fault that the entry of this name covers.
    KnownBug(Arc<str>),
    Fault(RuleName, Fault),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CodeChange {
    Signature(SignatureChange),
    Block(BlockChange),
    /// In the atomics, fences and volatile accesses of the IR.
    IrFlow(FlowChange),
    /// In the assembly; or in a call or an `asm!` block, which shows in both listings.
    Flow(FlowChange),
    Site(SiteChange),
    /// Sites come or go because a build script sets these `cfg`s for one compiler alone.
    OtherCfgs {
        package: String,
        gained: BTreeSet<String>,
        lost: BTreeSet<String>,
    },
}

impl CodeChange {
    /// Whether a site of a crate promises less for it.
    pub fn is_loss(&self) -> bool {
        use SiteChange::*;
        let Self::Site(change) = self else { return false };
        match change {
            Strengthened { .. }
            | OtherForm(_)
            | Replaced { .. }
            | New(_)
            | Respelt { .. }
            | ReadonlyHonoured => false,
            Weakened { .. }
            | NoLongerAtomic(_)
            | NoLongerVolatile(_)
            | Resized(_)
            | MayFailSpuriously
            | Gone(_)
            | Sunk { .. }
            | Hoisted { .. }
            | StoreDropped(_)
            | OtherCondition(_)
            | OtherOperand(_)
            | OtherAddress(_)
            | LostSideEffect
            | LostMemoryClobber
            | FalseOption(_) => true,
        }
    }

    /// Whether the source gives the assembler other text for it.
    pub fn is_of_block_text(&self) -> bool {
        matches!(self, Self::Site(SiteChange::Respelt { .. }) | Self::OtherCfgs { .. })
    }
}

/// At an atomic, a fence, a volatile access or an `asm!` block in the IR of a crate. No `Kind` here
/// holds an ordering.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SiteChange {
    /// In its ordering or its scope.
    Weakened {
        kind: Kind,
        old: IrOrder,
        new: IrOrder,
    },
    Strengthened {
        kind: Kind,
        old: IrOrder,
        new: IrOrder,
    },
    NoLongerAtomic(Kind),
    NoLongerVolatile(Kind),
    Resized(Kind),
    MayFailSpuriously,
    OtherForm(Kind),
    Replaced {
        old: Kind,
        new: Kind,
    },
    Gone(Kind),
    New(Kind),
    /// `moved` is now after the site `across`, which keeps it above.
    Sunk {
        moved: Kind,
        across: Kind,
    },
    Hoisted {
        moved: Kind,
        across: Kind,
    },
    /// From before a site of this kind, which may read or publish it.
    StoreDropped(Kind),
    /// A branch or a result next to a site of this kind goes the other way.
    OtherCondition(Kind),
    /// It stores, combines or compares with another value, or combines it in another way.
    OtherOperand(Kind),
    OtherAddress(Kind),
    /// The templates of a block.
    Respelt {
        old: String,
        new: String,
    },
    LostSideEffect,
    LostMemoryClobber,
    /// The optimiser is now told that a block writes no memory.
    ReadonlyHonoured,
    /// The compiler now relies on an option that the block's instructions break.
    FalseOption(Promise),
}

impl SiteChange {
    /// Of the site that is no longer what it was. `None` if the change lies in what surrounds it.
    pub fn changed_kind(&self) -> Option<Kind> {
        use SiteChange::*;
        match self {
            Weakened { kind, .. }
            | Strengthened { kind, .. }
            | Replaced { old: kind, .. }
            | NoLongerAtomic(kind)
            | NoLongerVolatile(kind)
            | Resized(kind)
            | OtherForm(kind)
            | OtherOperand(kind)
            | OtherAddress(kind)
            | Gone(kind)
            | New(kind) => Some(kind.clone()),
            MayFailSpuriously => Some(Kind::Ir(AtomicKind::CompareExchange)),
            Respelt { .. }
            | LostSideEffect
            | LostMemoryClobber
            | ReadonlyHonoured
            | FalseOption(_) => Some(Kind::AsmBlock),
            Sunk { .. } | Hoisted { .. } | StoreDropped(_) | OtherCondition(_) => None,
        }
    }
}

/// Where a site was written.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Written {
    /// The innermost place outside the standard library.
    pub site: Option<SourceSite>,
    /// The library's function that holds it, such as `Arc::drop`.
    pub library: Option<String>,
}

/// In the events along a function's paths.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FlowChange {
    /// One of the sets may be empty.
    Replaced {
        gone: BTreeSet<Kind>,
        come: BTreeSet<Kind>,
    },
    BarriersReplaced {
        gone: BTreeSet<Kind>,
        come: BTreeSet<Kind>,
    },
    /// Which of the weaker ones it becomes depends on the ordering, and is one cause.
    BarrierWeakened(Kind),
    Orders {
        kind: Kind,
        gone: BTreeSet<Order>,
        come: BTreeSet<Order>,
    },
    OtherAtomicForm(Kind),
    OtherForm(Kind),
    /// From a path that had it.
    BarrierLost(Kind),
    BarrierGained(Kind),
    BarrierMoved(Kind),
    BarriersRearranged,
    Moved(Kind),
    /// `second` can follow `first` directly on one side only. `first` is `None` for the entry.
    Succession {
        first: Option<Kind>,
        second: Kind,
        is_new: bool,
    },
    Rearranged,
    /// Events of one kind, which differ in their details.
    Swapped,
}

impl FlowChange {
    /// Whether a path is less ordered for it, whichever events each side has.
    pub fn unorders_a_path(&self) -> bool {
        matches!(self, Self::BarrierLost(_))
    }

    /// The kinds of event that it is about.
    pub fn kinds(&self) -> Vec<&Kind> {
        use FlowChange::*;
        match self {
            Replaced { gone, come } | BarriersReplaced { gone, come } => gone.union(come).collect(),
            BarrierWeakened(kind)
            | Orders { kind, .. }
            | OtherAtomicForm(kind)
            | OtherForm(kind)
            | BarrierLost(kind)
            | BarrierGained(kind)
            | BarrierMoved(kind)
            | Moved(kind) => vec![kind],
            Succession { first, second, .. } => first.iter().chain([second]).collect(),
            BarriersRearranged | Rearranged | Swapped => Vec::new(),
        }
    }
}

/// In what LLVM is told about an `asm!` block.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum BlockChange {
    GainedAttribute(String),
    LostAttribute(String),
    Clobbers {
        gained: BTreeSet<String>,
        lost: BTreeSet<String>,
    },
    /// Both sets are empty if the constraints differ only in number or order.
    Constraints {
        gained: BTreeSet<String>,
        lost: BTreeSet<String>,
    },
}

impl BlockChange {
    pub fn loses_clobbers(&self) -> bool {
        matches!(self, Self::Clobbers { lost, .. } if !lost.is_empty())
    }
}

/// In how a function is called.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SignatureChange {
    /// By LLVM's keywords.
    Convention {
        old: String,
        new: String,
    },
    MoreValues,
    FewerValues,
    Attribute {
        slot: Slot,
        name: String,
        is_new: bool,
    },
    Manner {
        slot: Slot,
        old: Manner,
        new: Manner,
    },
    Type {
        slot: Slot,
        manner: Manner,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Slot {
    Argument,
    Result,
}

/// How a value is passed or returned.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Manner {
    /// `sret`.
    Memory,
    /// `byval`.
    Stack,
    Nothing,
    Pointer,
    Integer,
    Aggregate,
    Vector,
    Float,
}
