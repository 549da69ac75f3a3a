//! Which findings of one check came or went with the compiler, and not with the judge.

use super::attribution;
use super::check::Code;
use crate::model::{Fault, Finding, Outcome, Run};

/// The findings that only one side has.
pub struct Shift<'a> {
    pub broken: Vec<&'a Finding>,
    pub mended: Vec<&'a Finding>,
    /// Known bugs of NEW that OLD may have had too, unseen by its judge.
    pub doubtful: Vec<&'a Finding>,
}

impl<'a> Shift<'a> {
    pub fn new(old: &'a Outcome, new: &'a Outcome) -> Self {
        Self { broken: only_in(new, old), mended: only_in(old, new), doubtful: Vec::new() }
    }

    /// If the runs had different judges, a finding counts against or for the compiler only when a
    /// difference in `code` accounts for it. A fault that no known bug covers always counts against it.
    /// `is_equivalent` says whether the code could be compared and differs at most cosmetically.
    pub fn discount_judges(
        &mut self,
        [old, new]: [&Run; 2],
        code: &Code,
        is_equivalent: bool,
        is_identical: bool,
    ) {
        if old.judge == new.judge {
            return;
        }
        // A compiler that repeats its code has changed nothing, whichever rule speaks.
        let is_repeat = is_equivalent && old.compiler == new.compiler;
        let may_be_judges = |finding: &Finding| is_repeat || depends_on_judge(&finding.fault);
        let differences = || code.iter().map(|(difference, _)| difference);
        self.mended.retain(|finding| {
            !may_be_judges(finding)
                || differences().any(|own| attribution::mends(own, &finding.fault))
        });
        let unexplained = self.broken.extract_if(.., |finding| {
            finding.known_bug.is_some()
                && may_be_judges(finding)
                && !differences().any(|own| attribution::brings(own, &finding.fault))
        });
        // Arithmetic counts as cosmetic, and yet decides what the machine model computes.
        let is_of_values =
            |finding: &Finding| matches!(finding.fault, Fault::Execution(_) | Fault::Block(_));
        let may_be_new = |finding: &&Finding| {
            !is_equivalent || (!is_repeat && !is_identical && is_of_values(finding))
        };
        self.doubtful = unexplained.filter(may_be_new).collect();
    }

    /// Whether `new` fails, and only in ways that OLD does.
    pub fn still_fails(&self, new: &Outcome) -> bool {
        self.broken.is_empty() && new.findings.iter().any(|finding| finding.known_bug.is_none())
    }
}

/// Refusals, check lines, diagnostics and probes are found alike under every judge.
fn depends_on_judge(fault: &Fault) -> bool {
    matches!(
        fault,
        Fault::Ir(_)
            | Fault::Assembly(_)
            | Fault::HandWritten(_)
            | Fault::Execution(_)
            | Fault::Block(_)
            | Fault::Exposure { .. }
            | Fault::Traced(_)
            | Fault::Unrecognised { .. }
    )
}

/// A finding is the same if its fault is, or if one known-bug entry covers both under one rule.
fn only_in<'a>(outcome: &'a Outcome, other: &Outcome) -> Vec<&'a Finding> {
    let same = |a: &Finding, b: &Finding| {
        a.fault == b.fault
            || (a.known_bug.is_some() && (&a.known_bug, &a.rule) == (&b.known_bug, &b.rule))
    };
    outcome
        .findings
        .iter()
        .filter(|own| !other.findings.iter().any(|theirs| same(own, theirs)))
        .collect()
}
