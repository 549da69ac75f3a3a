//! Which findings of one check came or went with the compiler, and not with the judge.

use super::attribution;
use super::check::Code;
use super::sites::{Findings, NEW, OLD};
use crate::model::{Fault, Finding, Outcome, Run};
use itertools::Itertools;

/// The findings that only one side has.
pub struct Shift<'a> {
    pub broken: Vec<&'a Finding>,
    pub mended: Vec<&'a Finding>,
    /// Known bugs of NEW that OLD may have had too, unseen by its judge.
    pub doubtful: Vec<&'a Finding>,
}

impl<'a> Shift<'a> {
    pub fn new(old: &'a Outcome, new: &'a Outcome, sites: &Findings) -> Self {
        let [mended, broken] = [OLD, NEW].map(|side| only_in(side, [old, new], sites));
        Self { broken, mended, doubtful: Vec::new() }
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

/// The findings of `side` that the other has neither at the same site, nor in the function that the
/// site was inlined from or into.
fn only_in<'a>(side: usize, outcomes: [&'a Outcome; 2], sites: &Findings) -> Vec<&'a Finding> {
    let [own, other] = [side, 1 - side].map(|side| {
        let line = |finding: &Finding| {
            let is_placed = !sites.sites_of(side, outcomes[side], finding).is_empty();
            finding.location.as_ref().filter(|_| is_placed).map(|at| at.line)
        };
        outcomes[side].findings.iter().map(|finding| (finding, line(finding))).collect_vec()
    });
    // One whose site is not known answers for one line, or for all if its side has no line tables.
    let mut unplaced = other.iter().filter(|(_, line)| line.is_none()).collect_vec();
    let mut answered = Vec::new();
    let mut is_shared = |finding: &'a Finding, line: Option<usize>| {
        let mut alike = other.iter().chain(&answered).filter(|(other, _)| other.is_like(finding));
        if alike.any(|(_, theirs)| line.is_none() || line == *theirs) {
            return true;
        }
        let Some(at) = unplaced.iter().position(|(other, _)| other.is_like(finding)) else {
            return false;
        };
        if sites.has_lines(1 - side, outcomes[1 - side]) {
            unplaced.remove(at);
        }
        answered.push((finding, line));
        true
    };
    let unshared = own.into_iter().filter(|&(finding, line)| !is_shared(finding, line));
    let partner = Some(outcomes[1 - side]);
    let findings = unshared.map(|(finding, _)| finding);
    findings.filter(|finding| !sites.has_moved(side, outcomes[side], finding, partner)).collect()
}
