//! Which differences in the code are a fault's own. Those are reported with the fault, and every
//! other difference by itself.

use super::cause::{Difference, Level, Loss};
use crate::model::Fault;
use crate::model::cause::{BlockChange, CodeChange, FlowChange, SignatureChange};
use crate::model::event::{Kind, Role};
use crate::model::fault::{AssemblyFault, Barrier, BlockFault, Intruder, Remedy, TextFault};

/// Whether `difference` is how `fault` came about.
pub fn brings(difference: &Difference, fault: &Fault) -> bool {
    let is_flow_of = |roles: &[Role]| difference.role.is_some_and(|role| roles.contains(&role));
    match fault {
        Fault::Text(TextFault::Line { line, .. }) => {
            tokens(&difference.change).iter().any(|token| line.contains(token.as_str()))
        }
        Fault::Text(TextFault::FunctionEmpty(_)) => difference.role.is_some(),
        // The assembly follows the IR.
        Fault::Ir(_) => is_flow_of(&[Role::Atomic, Role::Barrier, Role::Plain, Role::Cleanup]),
        Fault::Assembly(fault) | Fault::HandWritten(fault) => {
            difference.level == Level::Asm && in_assembly(difference, fault)
        }
        Fault::Block(BlockFault::MissingFromIr | BlockFault::MissingFromAssembly) => {
            is_flow_of(&[Role::Opaque])
        }
        Fault::Block(BlockFault::Diverges | BlockFault::FallsThrough) => {
            is_flow_of(&[Role::Boundary])
        }
        Fault::Block(fault) => {
            matches!(&difference.change, CodeChange::Block(change) if in_block(change, fault))
        }
        _ => false,
    }
}

/// Whether `difference` is how `fault` was mended. Taking protection away mends only a surplus.
pub fn mends(difference: &Difference, fault: &Fault) -> bool {
    use BlockFault::*;
    let is_surplus = matches!(
        fault,
        Fault::Assembly(AssemblyFault::CompilerFenceEmitsBarrier)
            | Fault::Block(
                NeedlessMemoryClobber
                    | PreservedRegisterClobbered(_)
                    | ClobberDespitePreservesFlags(_)
                    | ClobberWithoutAbi(_)
            )
    );
    brings(difference, fault) && (difference.loss.is_none() || is_surplus)
}

fn in_assembly(difference: &Difference, fault: &AssemblyFault) -> bool {
    use AssemblyFault::*;
    let (Some(role), CodeChange::Flow(change)) = (difference.role, &difference.change) else {
        return false;
    };
    match fault {
        // No path comes to lack a full barrier by losing a lesser one.
        Unordered { any_of, .. } if role == Role::Barrier => {
            difference.loss != Some(Loss::Other) || !any_of.iter().all(is_full_barrier)
        }
        Unordered { .. } => {
            role == Role::Atomic
                && matches!(change, FlowChange::Orders { .. } | FlowChange::Replaced { .. })
        }
        InReservation(Intruder::Barrier) | BeforeRetry(Intruder::Barrier) => {
            role == Role::Barrier
                && (matches!(change, FlowChange::BarrierMoved(_)) || difference.loss.is_none())
        }
        InReservation(_) | BeforeRetry(_) => matches!(role, Role::Plain | Role::Call),
        CompilerFenceEmitsBarrier => role == Role::Barrier,
        UnknownCall => role == Role::Call,
        // A barrier may stand for a read-modify-write, and masking interrupts counts as one.
        RmwVanished | InterruptsNotSaved | InterruptSplitsAccess | InterruptsStayMasked => {
            matches!(role, Role::Atomic | Role::Barrier | Role::Plain)
        }
        _ => matches!(role, Role::Atomic | Role::Plain | Role::Cleanup),
    }
}

fn is_full_barrier(remedy: &Remedy) -> bool {
    let (Remedy::Barrier(barrier)
    | Remedy::BeforeRead(barrier)
    | Remedy::BeforeWrite(barrier)
    | Remedy::After(barrier)) = remedy
    else {
        return false;
    };
    *barrier == Barrier::Full
}

fn in_block(change: &BlockChange, fault: &BlockFault) -> bool {
    use BlockFault::*;
    match change {
        BlockChange::GainedAttribute(name) | BlockChange::LostAttribute(name) => match fault {
            LacksSideEffect | NeedlessSideEffect => name == "sideeffect",
            HasWillReturn | LacksWillReturn => name == "willreturn",
            LacksAlignStack | NeedlessAlignStack => name == "alignstack",
            HasIntelDialect | LacksIntelDialect => name == "inteldialect",
            MemoryTooNarrow | MemoryTooWide => name.starts_with("memory("),
            _ => false,
        },
        BlockChange::Clobbers { gained, lost } => match fault {
            LacksMemoryClobber | NeedlessMemoryClobber => {
                gained.union(lost).all(|name| name == "memory")
            }
            FlagsNotClobbered(_)
            | AbiRegisterNotClobbered(_)
            | PreservedRegisterClobbered(_)
            | ClobberDespitePreservesFlags(_)
            | ClobberWithoutAbi(_) => gained.union(lost).all(|name| name != "memory"),
            _ => false,
        },
        BlockChange::Constraints { .. } => {
            matches!(
                fault,
                NoOutputConstraint(_)
                    | NotEarlyClobber(_)
                    | NeedlessEarlyClobber(_)
                    | SharedRegister
            )
        }
    }
}

/// The words of a listing that `change` is about, which a check line would have to mention.
fn tokens(change: &CodeChange) -> Vec<String> {
    let token = |kind: &Kind| match kind {
        Kind::Ir(opcode) => Some(opcode.to_string()),
        Kind::Fence(_) => Some("fence".to_owned()),
        Kind::Instruction(name) | Kind::Call(name) => name.split(' ').next().map(str::to_owned),
        Kind::AsmBlock => Some("asm".to_owned()),
        Kind::VolatileLoad | Kind::VolatileStore => Some("volatile".to_owned()),
        _ => None,
    };
    match change {
        CodeChange::IrFlow(change) | CodeChange::Flow(change) => {
            change.kinds().into_iter().filter_map(token).collect()
        }
        CodeChange::Block(
            BlockChange::GainedAttribute(name) | BlockChange::LostAttribute(name),
        )
        | CodeChange::Signature(SignatureChange::Attribute { name, .. }) => vec![name.clone()],
        _ => Vec::new(),
    }
}
