//! One check's verdicts and code on the two compilers, to the reasons why it changed.

use super::cause::{Difference, Grain};
use super::shift::Shift;
use super::{Class, Fingerprint, Level, Reason, attribution, gap};
use crate::model::atomic::Width;
use crate::model::cause::{Breach, Cause};
use crate::model::{Fault, Finding, Outcome};
use itertools::Itertools;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The differences between two versions of a function, each with the reason that reports it.
pub type Code = [(Difference, Arc<Reason>)];

/// Every fault that came or went, and every difference in `code` that is not part of one.
pub fn reasons(shift: &Shift, new: &Outcome, code: &Code) -> Vec<Arc<Reason>> {
    let doubts =
        shift.doubtful.iter().map(|finding| of_finding(Class::Review, finding, code).into());
    doubts.chain(certain_reasons(shift, new, code)).collect()
}

fn certain_reasons(shift: &Shift, new: &Outcome, code: &Code) -> Vec<Arc<Reason>> {
    let Shift { broken, mended, .. } = shift;
    let (class, findings, is_own): (_, _, fn(&Difference, &Fault) -> bool) = match broken.is_empty()
    {
        false => (Class::Regression, broken, attribution::brings),
        true => (Class::Fixed, mended, attribution::mends),
    };
    let others = code.iter().filter(|(difference, reason)| {
        reason.class == Class::Regression
            || !findings.iter().any(|finding| is_own(difference, &finding.fault))
    });
    // A fault also goes when the function gets weaker still, or can no longer be judged.
    let is_right = || {
        new.findings.is_empty()
            && findings.iter().all(|finding| is_judged(new, &finding.fault))
            && others.clone().all(|(difference, reason)| {
                difference.loss.is_none() && reason.class == Class::Review
            })
    };
    if class == Class::Regression || is_right() {
        let verdicts = findings.iter().map(|finding| of_finding(class, finding, code).into());
        verdicts.chain(others.map(|(_, reason)| reason.clone())).collect()
    } else if code.is_empty() {
        let unconfirmed = |finding| Reason {
            cause: Cause::Unconfirmed(breach(finding)),
            ..of_finding(Class::Review, finding, code)
        };
        findings.iter().map(|finding| unconfirmed(finding).into()).collect()
    } else {
        code.iter().map(|(_, reason)| reason.clone()).collect()
    }
}

/// The part of a check that can be skipped while the rest runs is its assembly.
fn is_judged(outcome: &Outcome, fault: &Fault) -> bool {
    gap::skip(outcome).is_none() || !matches!(fault, Fault::Assembly(_) | Fault::HandWritten(_))
}

pub fn of_finding(class: Class, finding: &Finding, code: &Code) -> Reason {
    // The code is part of what a reviewer accepts, since the fault's own differences are not listed.
    let differences = code.iter().map(|(difference, _)| difference.fingerprint);
    Reason {
        class,
        cause: Cause::Verdict(breach(finding)),
        // The earliest stage that changed is the one to read.
        level: code.first().map_or(Level::Asm, |(first, _)| first.level),
        finding: Some(finding.clone()),
        witness: None,
        fingerprint: fingerprint(finding, differences),
        formerly: Vec::new(),
        sites: BTreeSet::new(),
    }
}

/// Of a finding beside the differences with these fingerprints.
pub fn fingerprint(finding: &Finding, code: impl Iterator<Item = Fingerprint>) -> Fingerprint {
    Fingerprint::of(&(&finding.fault, code.sorted().collect_vec()))
}

fn breach(finding: &Finding) -> Breach {
    let fault = || Breach::Fault(finding.rule.clone(), finding.fault.clone());
    finding.known_bug.clone().map_or_else(fault, Breach::KnownBug)
}

/// A case says what its IR must be. A user's function does not, so there the old IR is the claim.
pub fn of_code(difference: &Difference, grain: Grain) -> Reason {
    Reason {
        class: if difference.weakens && grain == Grain::Found {
            Class::Regression
        } else {
            Class::Review
        },
        cause: Cause::Code(difference.change.clone()),
        level: difference.level,
        finding: None,
        witness: difference.witness.clone(),
        fingerprint: difference.fingerprint,
        formerly: difference.formerly.clone(),
        sites: difference.sites.clone(),
    }
}

/// A check that went missing because the target withdrew its claim to `widths`.
pub fn lost_atomics(widths: Vec<Width>) -> Reason {
    Reason {
        class: Class::Regression,
        fingerprint: Fingerprint::of(&widths),
        formerly: Vec::new(),
        sites: BTreeSet::new(),
        cause: Cause::LostAtomics(widths),
        level: Level::Asm,
        finding: None,
        witness: None,
    }
}
