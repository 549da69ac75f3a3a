//! Why a check, or a part of one, was not compared.

use super::{Pair, Side};
use crate::model::fault::{COMPILES, Complaint, RefusalKind};
use crate::model::{Fault, Finding, Note, Origin, Outcome, Skip, SkipKind, Status};
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapReason<'a> {
    /// `None` if both compilers lack it.
    NoTarget(Option<Side>),
    OnlyOld(Absence<'a>),
    OnlyNew {
        absence: Absence<'a>,
        holds: bool,
    },
    Neither(&'a Skip),
    /// Neither compiler gave code. `known_bug` is set if entries explain every refusal.
    NoCode {
        known_bug: Option<&'a Arc<str>>,
    },
    /// The machine kept OLD from giving code, so NEW has neither a baseline nor anything to fix.
    OldStarved,
    /// The two runs did not build the same sources in the same way.
    OtherBuild,
    PartlySkipped(&'a Skip),
    PartlyRead(Limit),
}

/// Why one side did not run a check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Absence<'a> {
    Skipped(&'a Skip),
    /// The function of a crate has no namesake.
    NoPartner,
    /// The compiler refuses the whole crate.
    NotBuilt,
    NoSuchCheck,
}

/// Why two listings were not compared in full.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    /// Only one side has the function's IR or assembly.
    OneSided,
    NoLifter,
    /// Only one side calls `core` for a generated atomic, and so has the code of all its orderings.
    OneSideDispatches,
    /// There are too many paths.
    TooLarge,
    /// NEW may lack a copy of a site or have a weaker one, and nothing shows whether it needs it.
    UntracedSites,
    /// The sides part at a branch, an operand, a store or a call, on values that may never occur or may not be the same.
    UnmatchedValues,
}

/// Whether anything was learnt. A check with a skip may still have been compiled and partly judged.
pub fn has_run(outcome: &Outcome) -> bool {
    outcome.skip.is_none() || !outcome.findings.is_empty() || outcome.observation().is_some()
}

/// The part of a check that should have run and did not.
pub fn skip(outcome: &Outcome) -> Option<&Skip> {
    outcome.skip.as_deref().filter(|skip| skip.kind != SkipKind::NotApplicable)
}

/// The finding which says that the compiler gave no code for a check: it refused the program, or
/// left the function out of every listing.
pub fn lack_of_code(outcome: &Outcome) -> Option<&Finding> {
    let is_empty =
        outcome.observation().is_some_and(|seen| seen.ir.is_empty() && seen.asm.is_empty());
    outcome.findings.iter().find(|finding| is_empty || finding.fault.is_refusal())
}

/// For a function that was skipped because it does not compile, the finding that this is once
/// another compiler is known to compile it.
pub fn refusal(outcome: &Outcome) -> Option<Finding> {
    let is_refusal = |skip: &&Skip| matches!(skip.kind, SkipKind::Refused | SkipKind::Hidden);
    let skip = outcome.skip.as_deref().filter(is_refusal)?;
    let fault = Fault::Refused { kind: RefusalKind::Rejected, complaint: skip.complaint.clone() };
    let location = outcome.evidence.as_ref().and_then(|kept| kept.location.clone()).map(Box::new);
    Some(Finding {
        location,
        ..Finding::new(&COMPILES, fault).with([Note::Output(skip.reason.clone())])
    })
}

/// The finding which says that the machine, not the program, stopped the compiler.
pub fn starvation(outcome: &Outcome) -> Option<&Finding> {
    outcome.findings.iter().find(|finding| {
        matches!(finding.fault, Fault::Refused { complaint: Some(Complaint::Machine), .. })
    })
}

/// If both sides have the check, and each either skipped it or tried and got no code.
pub fn no_code(pair: Pair) -> Option<GapReason> {
    let tried = [pair.old?, pair.new?].into_iter().filter(|side| has_run(side));
    let lacks: Vec<_> = tried.map(lack_of_code).collect::<Option<_>>()?;
    let known_bug = lacks.last()?.known_bug.as_ref();
    Some(GapReason::NoCode { known_bug: known_bug.filter(|_| lacks[0].known_bug.is_some()) })
}

/// Why a pair of which at most one side ran was not compared; `None` if the check is for neither.
/// `is_refused` says whether a side refuses to build the crate.
pub fn one_sided(pair: Pair, is_refused: bool) -> Option<GapReason> {
    let missing = match pair.either().origin {
        _ if is_refused => Absence::NotBuilt,
        Origin::CrateFunction => Absence::NoPartner,
        _ => Absence::NoSuchCheck,
    };
    let [old, new] = [pair.old, pair.new]
        .map(|side| side.and_then(|side| side.skip.as_deref()).map_or(missing, Absence::Skipped));
    match (pair.old.filter(|old| has_run(old)), pair.new.filter(|new| has_run(new))) {
        (Some(_), _) => Some(GapReason::OnlyOld(new)),
        (None, Some(ran)) => {
            let holds = !matches!(ran.status(), Status::Failed | Status::KnownBug);
            Some(GapReason::OnlyNew { absence: old, holds })
        }
        (None, None) => {
            [pair.new, pair.old].into_iter().flatten().find_map(skip).map(GapReason::Neither)
        }
    }
}
