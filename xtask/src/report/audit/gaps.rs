//! Why a block was not checked in full, in words.

use crate::model::audit::{Gap, Unreadable};

/// Why, and the instruction or the message that shows it.
pub fn gap(gap: &Gap) -> (&'static str, Option<&str>) {
    match gap {
        Gap::Call(at) => ("it calls code that is not seen", Some(at)),
        Gap::Handler(at) => ("it enters a kernel or a handler, whose code is not seen", Some(at)),
        Gap::Unknown(at) => ("it has an unknown encoding", Some(at)),
        Gap::SwitchesStack(at) => ("it switches to another stack", Some(at)),
        Gap::LosesStack(at) => ("it moves the stack pointer by an unknown amount", Some(at)),
        Gap::Leaves(at) => ("it jumps to code that is not seen", Some(at)),
        Gap::PartlyDefined(at) => ("it may use undefined lanes or bits of a register", Some(at)),
        Gap::MayRestore(at) => {
            ("it seems to restore a register in a way that is not followed", Some(at))
        }
        Gap::MayOverwrite(at) => ("a store of unknown length may reach a saved register", Some(at)),
        Gap::SavesContext(at) => {
            ("it stores registers that nothing has set, as a switch of context does", Some(at))
        }
        Gap::SwitchesMode(at) => ("it may switch to another mode or bank of registers", Some(at)),
        Gap::GuessedState(at) => {
            ("an instruction depends on a setting that is not known there", Some(at))
        }
        Gap::UnplacedStackAccess(at) => {
            ("it accesses the stack at an offset that may reach the function's frame", Some(at))
        }
        Gap::ReadsFrameRecord(at) => {
            ("it loads through the frame pointer, which the function need not keep", Some(at))
        }
        Gap::UnknownService(at) => {
            ("an unset register counts for some values of an input", Some(at))
        }
        Gap::UntypedConstant => {
            ("nothing instantiates it, so the type of a constant input is not known", None)
        }
        Gap::Unreached(at) => ("it has code that only a handler or other code can reach", Some(at)),
        Gap::IndexesOwnData(at) => {
            ("it loads at an unknown distance from a label of its own", Some(at))
        }
        Gap::UnknownFeatures => (
            "it would be wrong in a function with wider vectors, into which it may be inlined",
            None,
        ),
        Gap::OtherSection => ("it puts code into another section", None),
        Gap::GuessedConstants => ("nothing instantiates it, so its constants are guessed", None),
        Gap::TooLarge => ("it is too long to follow to its end", None),
        Gap::Unreadable(Unreadable::NoInstructionSet) => {
            ("the instruction set of this target is not known", None)
        }
        Gap::Unreadable(Unreadable::Refused(message)) => {
            ("it does not assemble on its own", Some(message))
        }
        Gap::Unreadable(Unreadable::Operand(name)) => {
            ("no register could be found for an operand", Some(name))
        }
        Gap::Unreadable(Unreadable::Layout) => {
            ("it changes the section or the width of the code", None)
        }
        Gap::Unreadable(Unreadable::Mir) => {
            ("this compiler prints it in a form that is not known", None)
        }
    }
}

pub fn reason(own: &Gap) -> String {
    match gap(own) {
        (why, Some(detail)) => format!("{why}: `{detail}`"),
        (why, None) => why.to_owned(),
    }
}
