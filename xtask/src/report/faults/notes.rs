//! The lines that follow a finding's headline.

use crate::model::Note;
use crate::model::fault::{Landmark, PatternError, Quantity};

/// `None` for a note that the headline has used.
pub fn line(note: &Note) -> Option<String> {
    Some(match note {
        Note::Remedies(_) => return None,
        Note::Instruction(text) => format!("at `{text}`"),
        Note::IrInstruction(text) | Note::Output(text) => text.clone(),
        Note::Callee(name) => format!("`{name}`"),
        Note::Counterexample(call) => super::execution::counterexample(call),
        Note::BlockCall(call) => super::block::call(call),
        Note::IrCall(call) => super::ir::call(call),
        Note::SiteRun(run) => super::run::values(run),
        Note::SharedRegister(name) => format!("both are in `{name}`"),
        Note::MemoryAttribute { expected, found } => {
            format!("expected `memory({expected})`, found `memory({found})`")
        }
        Note::Quote { landmark, output, line, text } => {
            format!("{} line {line} of the {output}: {text}", lead(*landmark))
        }
        Note::Variable { name, value } => format!("with {name} = `{value}`"),
        Note::Number(value) => format!("with the number {value}"),
        Note::Pattern(error) => pattern(error),
        Note::MayBeUninstantiated => {
            "a generic function, or one that `#[cfg]` leaves out, is not compiled".to_owned()
        }
        Note::Inputs(inputs) => format!("inputs: {inputs}"),
        Note::PassesAlone => {
            "it does not when run alone, so an earlier probe may have damaged the process"
                .to_owned()
        }
        Note::Mismatch { quantity, expected, actual } => {
            format!("{}: expected {expected}, actual {actual}", name(*quantity))
        }
        Note::Frequency { wrong, inputs } => {
            format!("wrong in this way for {wrong} of {inputs} inputs")
        }
    })
}

fn lead(landmark: Landmark) -> &'static str {
    match landmark {
        Landmark::LastMatch => "the last match is on",
        Landmark::PreviousMatch => "the previous match is on",
        Landmark::ThisMatch => "this one is on",
        Landmark::ForbiddenMatch => "on",
        Landmark::SearchStart => "the search began on",
        Landmark::PartOfToken => "it is only part of a token on",
        Landmark::EarlierMatch => "it matches earlier, on",
    }
}

fn pattern(error: &PatternError) -> String {
    use PatternError::*;
    String::from(match error {
        Unset(name) => return format!("no earlier match has set `{name}`"),
        NumberTooLarge => "the number exceeds 127 bits",
        Overflow => "the expression overflows or divides by zero",
        MixedFormats => "its variables differ in format, so it needs one such as `%d,`",
        Negative => "the value is negative, so it needs the format `%d,`",
        TooCostly => {
            "use smaller counts, and fewer wildcards between a variable and its repetition"
        }
    })
}

fn name(quantity: Quantity) -> String {
    String::from(match quantity {
        Quantity::Outcome => "outcome",
        Quantity::Stored => "the atomic afterwards",
        Quantity::Neighbours => "the memory around it",
        Quantity::Returned => "the result, widened",
        Quantity::Word(index) => return format!("output[{index}]"),
    })
}
