//! What one instruction does, as micro-operations.

use super::{Binary, Register, Unary};
use crate::model::execution::Flaw;
use crate::model::ordering::{Orders, Strength};

/// The micro-operations run in order and see the registers as they were before the instruction.
/// Then the branch is decided, and last all registers are written.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// The one at index `n` defines `Temporary(n)`, if it has a result.
    pub operations: Vec<MicroOp>,
    /// No value here is a register that an earlier entry writes.
    pub writes: Vec<(Register, Value)>,
    pub branch: Option<Branch>,
    /// Why it cannot be run.
    pub flaw: Option<Flaw>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Temporary(pub u16);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    pub source: Source,
    /// From 1 to 128. The source may be narrower, and is then extended with zeros.
    pub bits: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Register(Register),
    Temporary(Temporary),
    Constant(u128),
}

/// An access is single-copy atomic if it is aligned to its size. An instruction whose access is
/// not lifts to several.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum MicroOp {
    Unary(Unary, Value),
    Binary(Binary, Value, Value),
    Select {
        condition: Value,
        then: Value,
        otherwise: Value,
    },
    /// What the manual leaves undefined, or what the model does not follow. It may be anything.
    Undefined {
        bits: u8,
    },
    /// Unless the condition holds, the instruction ends here, writes nothing and does not branch.
    SkipUnless(Value),
    /// Unless the condition holds, the processor raises an exception.
    TrapUnless(Value),

    Load {
        address: Value,
        bits: u8,
        strength: Strength,
    },
    Store {
        address: Value,
        value: Value,
        strength: Strength,
    },
    /// With `may_tear`, the halves are read apart, and belong together only if the
    /// store-conditional after it succeeds.
    LoadLinked {
        address: Value,
        bits: u8,
        strength: Strength,
        may_tear: bool,
    },
    /// Its result is one bit, set if it stored.
    StoreConditional {
        address: Value,
        value: Value,
        strength: Strength,
    },
    ClearReservation,
    /// Indivisibly stores `operator(old, operand)`. Its result is `old`.
    ReadModifyWrite {
        operator: Binary,
        address: Value,
        operand: Value,
        strength: Strength,
    },
    /// Its result is the value that it found.
    CompareSwap {
        address: Value,
        expected: Value,
        new: Value,
        strength: Strength,
    },
    /// `memmove`, which is not atomic in any way.
    Copy {
        to: Value,
        from: Value,
        bytes: Value,
    },
    Barrier(Orders),
    /// Orders a load only through a branch that depends on it.
    InstructionBarrier,
    /// A prefetch, cache maintenance, an access to a system register, or an exception.
    System,

    /// Onto a stack that no address reaches, such as WebAssembly's operands.
    Push(Value),
    Pop {
        bits: u8,
    },
    /// An `asm!` block, which is opaque to the compiler and so to the model.
    InlineAsm,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Branch {
    pub transfer: Transfer,
    pub destination: Destination,
    /// `None` if it is always taken.
    pub condition: Option<Value>,
    pub delay: Delay,
}

/// What a branch is for. Running needs only its destination; a control-flow graph needs this too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Transfer {
    Jump,
    Call,
    Return,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Destination {
    /// The instruction with this index in the same function.
    Local(usize),
    Address(Value),
}

/// When the instruction after a branch runs before the branch takes effect.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Delay {
    #[default]
    None,
    Always,
    /// The slot is annulled if the branch is not taken.
    IfTaken,
}

impl Instruction {
    /// The registers on which the instruction's effect depends.
    pub fn reads(&self) -> impl Iterator<Item = Register> {
        let inputs = self.operations.iter().flat_map(|operation| operation.inputs());
        let of_branch = self.branch.into_iter().flat_map(|branch| match branch.destination {
            Destination::Address(address) => [Some(address), branch.condition],
            Destination::Local(_) => [None, branch.condition],
        });
        let written = self.writes.iter().map(|&(_, value)| value);
        inputs.chain(of_branch.flatten()).chain(written).filter_map(|value| match value.source {
            Source::Register(register) => Some(register),
            _ => None,
        })
    }

    /// For a library function, whether it stands for an atomic instruction or a barrier.
    pub fn is_atomic_helper(&self) -> bool {
        self.operations.iter().any(|operation| {
            let is_atomic =
                matches!(operation, MicroOp::ReadModifyWrite { .. } | MicroOp::CompareSwap { .. });
            is_atomic
                || matches!(operation, MicroOp::Barrier(_))
                || !operation.strength().is_empty()
        })
    }

    /// Only what decides whether the instruction runs at all.
    pub fn predicate(&self) -> Self {
        let last = self.operations.iter().position(|own| matches!(own, MicroOp::SkipUnless(_)));
        let operations = self.operations[..last.map_or(0, |last| last + 1)].to_vec();
        Self { operations, ..Self::default() }
    }

    /// Whether anything reads the result of the micro-operation with this index.
    pub fn uses_result_of(&self, index: usize) -> bool {
        let inputs = self.operations.iter().flat_map(|operation| operation.inputs());
        let mut values = inputs.chain(self.writes.iter().map(|&(_, value)| value));
        values.any(|value| value.source == Source::Temporary(Temporary(index as u16)))
    }

    /// Brings up to date the registers that depend on a value: the result of the micro-operation
    /// `source`, if it is made here. Says whether the condition of a branch depends on it.
    pub fn pass_on_dependency(&self, registers: &mut Vec<Register>, source: Option<usize>) -> bool {
        let depends = |value: Value, temporaries: &[bool]| match value.source {
            Source::Register(register) => registers.contains(&register),
            Source::Temporary(temporary) => temporaries[usize::from(temporary.0)],
            Source::Constant(_) => false,
        };
        let mut temporaries = Vec::with_capacity(self.operations.len());
        for (index, operation) in self.operations.iter().enumerate() {
            let is_derived =
                operation.is_pure() && operation.inputs().any(|input| depends(input, &temporaries));
            temporaries.push(is_derived || Some(index) == source);
        }
        let predicates = self.operations.iter().filter_map(|operation| match operation {
            MicroOp::SkipUnless(predicate) => Some(*predicate),
            _ => None,
        });
        let decides = self.branch.is_some_and(|branch| {
            predicates.chain(branch.condition).any(|own| depends(own, &temporaries))
        });
        let (derived, other): (Vec<_>, Vec<_>) =
            self.writes.iter().partition(|(_, value)| depends(*value, &temporaries));
        registers
            .retain(|own| !derived.iter().chain(&other).any(|&&(register, _)| register == *own));
        registers.extend(derived.iter().map(|(register, _)| register));
        registers.sort_unstable_by_key(|register| register.index());
        decides
    }

    /// Drops the arithmetic whose result nothing uses, such as a flag that the instruction does not set.
    pub(super) fn without_unused_results(mut self) -> Self {
        let mut is_used = vec![false; self.operations.len()];
        let mark = |is_used: &mut [bool], value: &Value| {
            if let Source::Temporary(Temporary(index)) = value.source {
                is_used[usize::from(index)] = true;
            }
        };
        self.results_mut().for_each(|value| mark(&mut is_used, value));
        for (index, operation) in self.operations.iter_mut().enumerate().rev() {
            is_used[index] |= !operation.is_pure();
            if is_used[index] {
                operation.inputs_mut().for_each(|value| mark(&mut is_used, value));
            }
        }
        let renumber = |value: &mut Value| {
            if let Source::Temporary(Temporary(index)) = &mut value.source {
                *index = is_used[..usize::from(*index)].iter().filter(|&&kept| kept).count() as u16;
            }
        };
        let mut kept = is_used.iter();
        self.operations.retain(|_| kept.next() == Some(&true));
        self.operations.iter_mut().flat_map(MicroOp::inputs_mut).for_each(renumber);
        self.results_mut().for_each(renumber);
        self
    }

    /// What the writes and the branch take from the micro-operations.
    fn results_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let of_branch = self.branch.iter_mut().flat_map(|branch| {
            let address = match &mut branch.destination {
                Destination::Address(address) => Some(address),
                Destination::Local(_) => None,
            };
            address.into_iter().chain(&mut branch.condition)
        });
        self.writes.iter_mut().map(|(_, value)| value).chain(of_branch)
    }
}

impl MicroOp {
    /// Of an access to one place.
    #[inline]
    pub fn address(&self) -> Option<Value> {
        match *self {
            Self::Load { address, .. }
            | Self::Store { address, .. }
            | Self::LoadLinked { address, .. }
            | Self::StoreConditional { address, .. }
            | Self::ReadModifyWrite { address, .. }
            | Self::CompareSwap { address, .. } => Some(address),
            _ => None,
        }
    }

    /// Whether its result is all that it does.
    pub fn is_pure(&self) -> bool {
        matches!(
            self,
            Self::Unary(..) | Self::Binary(..) | Self::Select { .. } | Self::Undefined { .. }
        )
    }

    /// The values that it reads.
    pub fn inputs(mut self) -> impl Iterator<Item = Value> {
        self.input_slots().map(|slot| slot.copied()).into_iter().flatten()
    }

    fn inputs_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.input_slots().into_iter().flatten()
    }

    fn input_slots(&mut self) -> [Option<&mut Value>; 3] {
        match self {
            Self::Unary(_, a)
            | Self::SkipUnless(a)
            | Self::TrapUnless(a)
            | Self::Push(a)
            | Self::Load { address: a, .. }
            | Self::LoadLinked { address: a, .. } => [Some(a), None, None],
            Self::Binary(_, a, b)
            | Self::Store { address: a, value: b, .. }
            | Self::StoreConditional { address: a, value: b, .. }
            | Self::ReadModifyWrite { address: a, operand: b, .. } => [Some(a), Some(b), None],
            Self::Select { condition: a, then: b, otherwise: c }
            | Self::CompareSwap { address: a, expected: b, new: c, .. }
            | Self::Copy { to: a, from: b, bytes: c } => [a, b, c].map(Some),
            Self::Undefined { .. }
            | Self::ClearReservation
            | Self::Barrier(_)
            | Self::InstructionBarrier
            | Self::System
            | Self::Pop { .. }
            | Self::InlineAsm => [None, None, None],
        }
    }

    /// The width of the access, if it reads memory.
    pub fn bits_read(&self) -> Option<u8> {
        match *self {
            Self::Load { bits, .. } | Self::LoadLinked { bits, .. } => Some(bits),
            Self::ReadModifyWrite { operand: value, .. } | Self::CompareSwap { new: value, .. } => {
                Some(value.bits)
            }
            _ => None,
        }
    }

    /// The width of the access, if it may write memory.
    pub fn bits_written(&self) -> Option<u8> {
        match *self {
            Self::Store { value, .. }
            | Self::StoreConditional { value, .. }
            | Self::ReadModifyWrite { operand: value, .. }
            | Self::CompareSwap { new: value, .. } => Some(value.bits),
            _ => None,
        }
    }

    pub fn strength(mut self) -> Strength {
        self.strength_mut().map_or(Strength::NONE, |strength| *strength)
    }

    /// The ordering that it carries, if it is an access.
    pub fn strength_mut(&mut self) -> Option<&mut Strength> {
        match self {
            Self::Load { strength, .. }
            | Self::Store { strength, .. }
            | Self::LoadLinked { strength, .. }
            | Self::StoreConditional { strength, .. }
            | Self::ReadModifyWrite { strength, .. }
            | Self::CompareSwap { strength, .. } => Some(strength),
            _ => None,
        }
    }
}
