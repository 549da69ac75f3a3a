//! How many of a crate's sites were tied to their instructions and run, and which were not.

use super::faults::site;
use super::words::{count, number};
use crate::model::fault::SiteKind;
use crate::model::sites::{Doubt, Gap, Unrun, Untied};
use crate::model::{Location, Outcome, Run};
use itertools::Itertools;

pub const UNTIED: &str = "Sites that were not tied to their instructions";
pub const UNRUN: &str = "Sites whose values and conditions were not compared";

/// `None` unless the run is of a crate.
pub fn tied_and_total(run: &Run) -> Option<(usize, usize)> {
    let tallies = run.outcomes.iter().filter_map(|outcome| outcome.sites.as_deref());
    tallies.map(|own| (own.tied, own.total())).reduce(|sum, own| (sum.0 + own.0, sum.1 + own.1))
}

pub fn sentence(run: &Run) -> Option<String> {
    let (tied, total) = tied_and_total(run)?;
    let unrun = Some(unrun(run).count()).filter(|&own| own > 0);
    let unrun = unrun.map(|own| format!(", {} of them not run in full", number(own)));
    Some(format!("{} of {} tied{}", number(tied), count(total, "site"), unrun.unwrap_or_default()))
}

pub fn unrun(run: &Run) -> impl Iterator<Item = &Unrun> {
    run.outcomes.iter().flat_map(|outcome| &outcome.sites).flat_map(|own| &own.unrun)
}

/// For each reason, the places that it holds for and the number of sites at each.
pub fn unrun_by_reason(run: &Run) -> Vec<(&'static str, Vec<(usize, String)>)> {
    let groups = unrun(run).into_group_map_by(|own| own.gap).into_iter().sorted_by_key(|own| own.0);
    let places = |sites: Vec<&Unrun>| {
        let places = sites.into_iter().map(|own| place(own.kind, &own.location));
        places.sorted().dedup_with_count().collect()
    };
    groups.map(|(gap, sites)| (gap_reason(gap), places(sites))).collect()
}

/// Without those of a target that has no model, whose skip says all that there is to say.
pub fn untied(run: &Run) -> impl Iterator<Item = (&Outcome, &Untied)> {
    let all = run.outcomes.iter().flat_map(|outcome| {
        outcome.sites.iter().flat_map(|own| &own.untied).map(move |untied| (outcome, untied))
    });
    all.filter(|(_, untied)| untied.doubt != Doubt::NoModel)
}

/// The site and its line.
pub fn place(kind: SiteKind, location: &Option<Location>) -> String {
    let line = location.as_ref().map(|at| format!(" at {}:{}", at.file, at.line));
    format!("{}{}", site(kind), line.unwrap_or_default())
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

fn gap_reason(gap: Gap) -> &'static str {
    match gap {
        Gap::Operands => "not every operand of its instructions could be held to its template",
        Gap::Value => "no run knew all that it stores or is given",
        Gap::Branch => "a branch that decides on it has an arm that no run took",
        Gap::Copy => "no run went through one of its copies in the assembly",
        Gap::Call => "its function has a call that the assembly does not name",
        Gap::Frame => "it may use the stack, which is not aligned there",
        Gap::Form => "a run cannot follow an access of its kind and width",
        Gap::Stack => "it is on the stack",
        Gap::NotReached => "no run got as far",
        Gap::Unwinding => "only unwinding leads to it",
        Gap::Function => "the model cannot call its function",
    }
}
