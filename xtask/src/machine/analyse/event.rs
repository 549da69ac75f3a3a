//! What an instruction does that another thread, or a reservation, could notice.

use super::operands::Operands;
use crate::machine::Binary;
use crate::model::atomic::Width;
use crate::model::ordering::{Orders, Strength};
use std::rc::Rc;

/// An instruction that does several of these counts as the one that matters most to other threads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// Also an instruction whose predicate fails.
    None,
    IndirectJump,
    /// The interrupts of a single core are masked, or set to a state that was saved.
    Interrupts,
    ClearReservation,
    /// Orders a load only through a branch that depends on it.
    InstructionBarrier,
    Barrier(Orders),
    Access(Access),
    System,
    /// Of a function whose effect the model does not know, by its name if that is known.
    Call(Option<Rc<str>>),
    /// The start of an `asm!` block, whose instructions follow.
    InlineAsm,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Access {
    pub kind: AccessKind,
    /// The sum of its parts, for an instruction that makes several accesses of one kind.
    pub bits: u16,
    pub strength: Strength,
    pub place: Place,
    /// Whether its address is another than that of the latest load-linked. An address that is
    /// lost on its way over the stack does not count as another.
    pub is_off_reservation: bool,
    pub(super) operands: Operands,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    Load,
    Store,
    /// Reads and writes in two steps.
    Update,
    LoadLinked,
    StoreConditional {
        succeeds: bool,
    },
    ReadModifyWrite(Binary),
    CompareSwap {
        succeeds: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Stack,
    /// The global offset table, or a literal among the code.
    Constant,
    /// Whatever else an address may reach, statics included.
    Shared,
}

impl AccessKind {
    /// Whether it is, or is half of, an indivisible read-modify-write.
    pub fn is_atomic(self) -> bool {
        !matches!(self, Self::Load | Self::Store | Self::Update)
    }

    /// `Some` for the kinds that can fail.
    pub fn succeeds(self) -> Option<bool> {
        match self {
            Self::StoreConditional { succeeds } | Self::CompareSwap { succeeds } => Some(succeeds),
            _ => None,
        }
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Load | Self::LoadLinked) && self.succeeds() != Some(false)
    }
}

impl Event {
    pub fn access(&self) -> Option<&Access> {
        if let Self::Access(access) = self { Some(access) } else { None }
    }

    pub fn kind(&self) -> Option<AccessKind> {
        self.access().map(|access| access.kind)
    }

    /// Whether it is there for the sake of other threads or of interrupts.
    pub fn synchronises(&self) -> bool {
        match self {
            Self::Access(access) => access.kind.is_atomic() || !access.strength.is_empty(),
            Self::Barrier(_)
            | Self::InstructionBarrier
            | Self::ClearReservation
            | Self::Interrupts => true,
            _ => false,
        }
    }

    /// Sums up an instruction that has done `self` and then does `next`.
    pub(super) fn and(self, next: Self) -> Self {
        match (&self, &next) {
            (Self::Barrier(first), Self::Barrier(second)) => Self::Barrier(*first | *second),
            (Self::Access(first), Self::Access(second)) if first.rank() == second.rank() => {
                Self::Access(if first.kind == second.kind {
                    let operands = Operands { old: None, new: None, ..first.operands };
                    Access { bits: first.bits + second.bits, operands, ..*first }
                } else {
                    let address =
                        first.operands.address.filter(|&own| Some(own) == second.operands.address);
                    let operands = Operands { address, new: second.operands.new, ..first.operands };
                    Access { kind: AccessKind::Update, operands, ..*first }
                })
            }
            _ if next.rank() > self.rank() => next,
            _ => self,
        }
    }

    fn rank(&self) -> (u8, (bool, bool)) {
        let rank = match self {
            Self::None => 0,
            // A library function fetches its arguments from the stack.
            Self::Access(access) if access.rank() == (false, false) => 1,
            Self::IndirectJump => 2,
            Self::Interrupts => 3,
            Self::ClearReservation => 4,
            Self::InstructionBarrier => 5,
            Self::Barrier(_) => 6,
            Self::Access(access) => return (7, access.rank()),
            Self::System => 8,
            Self::Call(_) => 9,
            Self::InlineAsm => 10,
            Self::Unknown => 11,
        };
        (rank, (false, false))
    }
}

impl Access {
    pub fn is_full_barrier(&self) -> bool {
        self.strength == Strength::FULL && self.kind.writes()
    }

    pub fn width(&self) -> Option<Width> {
        Width::from_bits(self.bits.into())
    }

    fn rank(&self) -> (bool, bool) {
        (self.kind.is_atomic() || !self.strength.is_empty(), self.place == Place::Shared)
    }
}
