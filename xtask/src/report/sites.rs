//! How many of a crate's sites were tied to their instructions, and which were not.

use super::faults::site;
use super::words::{count, number};
use crate::model::sites::{Doubt, Untied};
use crate::model::{Outcome, Run};

pub const UNTIED: &str = "Sites that were not tied to their instructions";

/// `None` unless the run is of a crate.
pub fn tied_and_total(run: &Run) -> Option<(usize, usize)> {
    let tallies = run.outcomes.iter().filter_map(|outcome| outcome.sites.as_deref());
    tallies.map(|own| (own.tied, own.total())).reduce(|sum, own| (sum.0 + own.0, sum.1 + own.1))
}

pub fn sentence(run: &Run) -> Option<String> {
    tied_and_total(run)
        .map(|(tied, total)| format!("{} of {} tied", number(tied), count(total, "site")))
}

/// Without those of a target that has no model, whose skip says all that there is to say.
pub fn untied(run: &Run) -> impl Iterator<Item = (&Outcome, &Untied)> {
    let all = run.outcomes.iter().flat_map(|outcome| {
        outcome.sites.iter().flat_map(|own| &own.untied).map(move |untied| (outcome, untied))
    });
    all.filter(|(_, untied)| untied.doubt != Doubt::NoModel)
}

/// The site and its line.
pub fn place(untied: &Untied) -> String {
    let line = untied.location.as_ref().map(|at| format!(" at {}:{}", at.file, at.line));
    format!("{}{}", site(untied.kind), line.unwrap_or_default())
}

pub fn reason(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::Ambiguous => "neither address nor location tells its instruction from another",
        Doubt::ControlFlow => "the paths of the assembly around it are not those of the IR",
        Doubt::Moved => "it has changed places with sites that do not order it",
        Doubt::UnknownInstruction => "it may be an instruction that the model does not know",
        Doubt::Text => "the block in its place has other instructions than its template",
        Doubt::Value => "the value that it stores could not be followed",
        Doubt::Interrupts => {
            "it is made atomic by masking interrupts, which is not followed in a crate"
        }
        Doubt::TooLarge => "its function is too large",
        Doubt::NoModel => "there is no model of the target's assembly",
    }
}
