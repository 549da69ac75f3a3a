//! The forms that a claim's operation may rightly take, in IR and in assembly alike.

use crate::arch::atomic_rules::Access;
use crate::machine::Binary;
use crate::model::atomic::{AtomicClaim, Operation, Ordering, ValueKind, Width};

#[derive(Debug, Clone, Copy)]
pub struct Expected {
    pub claim: AtomicClaim,
    pub access: Access,
    /// `W8` for a fence.
    pub width: Width,
    /// What the method stands for. `Second` for a store, swap or compare-exchange.
    pub operator: Binary,
    /// On RISC-V and LoongArch, `core` builds the compare-exchange of a `bool` from `and` and `or`.
    pub is_emulated: bool,
}

/// What a constant operand makes of the operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    General,
    Unchanged,
    StoresZero,
    StoresOnes,
}

impl Expected {
    pub fn of(claim: &AtomicClaim) -> Self {
        let is_signed = claim.value.is_some_and(|value| value.kind == ValueKind::Signed);
        let operator = match claim.operation {
            Operation::FetchAdd | Operation::FetchByteAdd | Operation::FetchPtrAdd => Binary::Add,
            Operation::FetchSub | Operation::FetchByteSub | Operation::FetchPtrSub => Binary::Sub,
            Operation::FetchAnd => Binary::And,
            Operation::FetchNand => Binary::Nand,
            Operation::FetchOr => Binary::Or,
            Operation::FetchXor | Operation::FetchNot => Binary::Xor,
            Operation::FetchMax if is_signed => Binary::SignedMax,
            Operation::FetchMin if is_signed => Binary::SignedMin,
            Operation::FetchMax => Binary::UnsignedMax,
            Operation::FetchMin => Binary::UnsignedMin,
            _ => Binary::Second,
        };
        Self {
            claim: *claim,
            access: Access::of(claim.operation),
            width: claim.value.map_or(Width::W8, |value| value.width),
            operator,
            is_emulated: false,
        }
    }

    pub fn is_bool(&self) -> bool {
        self.claim.value.is_some_and(|value| value.kind == ValueKind::Bool)
    }

    /// Nobody can tell whether a Relaxed load was made if its result is not used.
    pub fn may_vanish(&self) -> bool {
        self.access == Access::Load
            && self.claim.ordering == Ordering::Relaxed
            && self.claim.shape.drops_result()
    }

    /// The ordering of a path that writes. An emulated compare-exchange writes even when it fails.
    pub fn write_ordering(&self) -> Ordering {
        let AtomicClaim { ordering, failure, .. } = self.claim;
        let covers_both = |merged: &Ordering| {
            merged.implies(ordering) && failure.is_none_or(|failure| merged.implies(failure))
        };
        Ordering::ALL.into_iter().find(covers_both).filter(|_| self.is_emulated).unwrap_or(ordering)
    }

    pub fn effect(&self) -> Effect {
        use Binary::*;
        match self.operator {
            _ if !self.claim.shape.has_zero_operand() || self.claim.failure.is_some() => {
                Effect::General
            }
            Add | Sub | Or | Xor | UnsignedMax => Effect::Unchanged,
            Second | And | UnsignedMin => Effect::StoresZero,
            Nand => Effect::StoresOnes,
            _ => Effect::General,
        }
    }

    /// Whether a read-modify-write with `operator` can do the job.
    pub fn accepts(&self, operator: Binary) -> bool {
        use Binary::*;
        let others: &[Binary] = match (self.effect(), self.operator) {
            // `true` makes it a flip and `false` a swap.
            (Effect::General, Nand) if self.is_bool() => &[Xor, Second, Or],
            (Effect::General, Second) if self.is_bool() && self.access == Access::Rmw => &[And, Or],
            (Effect::General, _) => &[],
            (Effect::Unchanged, _) => &[Add, Sub, Or, Xor],
            (Effect::StoresZero, _) => &[Second, And],
            (Effect::StoresOnes, _) => &[Second, Or],
        };
        operator == self.operator || others.contains(&operator)
    }
}
