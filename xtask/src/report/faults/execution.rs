//! The sentence for each fault that running a function shows, and the call that shows it.

use crate::model::execution::{
    Constraint, Counterexample, Ending, ExecutionFault, Flaw, Halt, Happening, Mistake, Number,
};
use itertools::Itertools;

pub fn sentence(fault: &ExecutionFault) -> String {
    String::from(match fault {
        ExecutionFault::Halted(halt) => return halted(halt),
        ExecutionFault::Wrong(what) => mistake(*what),
        ExecutionFault::WrongWithDirtyBits(what) => {
            return format!(
                "{} when the register of a narrow operand has other bits set",
                mistake(*what)
            );
        }
        ExecutionFault::SwappedHalves => "it takes the two halves of the atomic in the wrong order",
        ExecutionFault::UntriedBranch => {
            "no input makes a branch go both ways, so a path is unchecked"
        }
        ExecutionFault::UnknownSignature => {
            "the function's type in the IR is not that of the operation"
        }
    })
}

pub fn mistake(mistake: Mistake) -> &'static str {
    match mistake {
        Mistake::StoredValue => "it leaves the wrong value in the atomic",
        Mistake::Selection => "it keeps the wrong one of two values",
        Mistake::SeveralSteps => "it changes the atomic in more than one step",
        Mistake::Neighbours => "it changes the bytes beside the atomic",
        Mistake::ReturnedValue => "it returns the wrong value",
        Mistake::Outcome => "it is wrong about whether it succeeded",
    }
}

pub fn halted(halt: &Halt) -> String {
    String::from(match halt {
        Halt::Instruction(Flaw::MissingExtension(name)) => {
            return format!("an instruction needs `{name}`, which the target lacks");
        }
        Halt::Instruction(Flaw::Breaks(what)) => constraint(*what),
        Halt::Instruction(Flaw::Unknown | Flaw::Inexact) => {
            "an instruction has no exact semantics in the model"
        }
        Halt::StrayAccess => "it accesses memory that it was not given",
        Halt::MisalignedAtomic => "an atomic access is misaligned",
        Halt::BelowStack => "it uses memory below the stack, where a signal handler may write",
        Halt::WritesCallersFrame => "it writes to its caller's frame",
        Halt::WildJump => "it goes on where there is no instruction",
        Halt::UnknownCallee => "it calls a function that the model does not know",
        Halt::MisalignedCall => "the stack is not aligned for a call",
        Halt::Trap => "it raises an exception",
        Halt::NoProgress => "it does not return although it is left alone",
        Halt::UnbalancedOperands => "the operand stack is unbalanced",
        Halt::StackPointerChanged => "it does not restore the stack pointer",
        Halt::PreservedRegisterChanged => "it changes a register that the caller relies on",
        Halt::ResultNotExtended => "its result is not extended as the IR promises",
        Halt::BrokenFrameChain => "the chain of frames does not lead to its caller",
        Halt::ResultAddressLost => "it does not return the address of its result",
    })
}

fn constraint(constraint: Constraint) -> &'static str {
    match constraint {
        Constraint::OperandWidth => "an instruction's operands do not fit in width",
        Constraint::DistinctRegisters => "an instruction has one register where two must differ",
        Constraint::RegisterPair => "an instruction needs an even register and the one after it",
        Constraint::AllowedRegister => "an instruction has a register that is not allowed there",
        Constraint::ImmediateRange => "an instruction has an immediate that cannot be encoded",
        Constraint::Predication => "an instruction's condition differs from that of its block",
        Constraint::DelaySlot => "a branch stands in a delay slot",
    }
}

pub fn counterexample(call: &Counterexample) -> String {
    let Counterexample { offset, initial, operands, registers, history, .. } = call;
    let mut lines =
        vec![format!("the atomic holds {}, at offset {offset} of 16 bytes", hex(initial))];
    if !operands.is_empty() {
        lines.push(format!("operands: {}", operands.iter().map(hex).join(", ")));
    }
    if !registers.is_empty() {
        let held =
            registers.iter().map(|(name, held)| format!("{name} = {}", hex(held))).join(", ");
        lines.push(format!("at the entry: {held}"));
    }
    lines.extend(history.iter().map(happening));
    if let Some(((old, due), actual)) = call.due.as_ref().zip(call.actual.as_ref()) {
        lines.push(format!("expected, for the value {}: {}", hex(old), ending(due)));
        lines.push(format!("actual: {}", ending(actual)));
    }
    lines.extend(call.changed_register.iter().map(|name| format!("{name} has changed")));
    lines.join("\n")
}

pub fn happening(happening: &Happening) -> String {
    match happening {
        Happening::Instruction(text) => format!("    {text}"),
        Happening::Omitted(count) => format!("    ... {count} more"),
        Happening::Write(value) => format!("  another thread writes {}", hex(value)),
        Happening::NeighboursWritten => {
            "  another thread writes the bytes beside the atomic".to_owned()
        }
        Happening::Block(deeds) => super::block::deeds(deeds),
        Happening::ReservationLost => "  any reservation is lost".to_owned(),
    }
}

fn ending(&Ending { stored, returned, is_ok }: &Ending) -> String {
    let stores =
        stored.map_or("changes nothing".to_owned(), |value| format!("stores {}", hex(&value)));
    let value = returned.as_ref().map(hex);
    let outcome = is_ok.map(|is_ok| if is_ok { "Ok" } else { "Err" });
    match (outcome, value) {
        (Some(outcome), Some(value)) => format!("{stores} and returns {outcome}({value})"),
        (Some(outcome), None) => format!("{stores} and returns {outcome}"),
        (None, Some(value)) => format!("{stores} and returns {value}"),
        (None, None) => stores,
    }
}

pub fn hex(Number(pattern): &Number) -> String {
    format!("{pattern:#x}")
}
