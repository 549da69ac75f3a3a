//! Pairs up and compares the checks of one profile.

use super::cause::{Analysis, Analyst, Grain, IrMemory};
use super::{Member, Pair, Reason, State, check, coverage};
use crate::model::meaning::Observation;
use crate::model::{Outcome, Run, Status, Target};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// What one profile adds to a comparison.
#[derive(Default)]
pub struct Part<'a> {
    pub pairs: Vec<(Pair<'a>, State)>,
    pub members: Vec<Member<'a>>,
    pub gaps: BTreeMap<String, Vec<&'a Outcome>>,
    pub still_failing: Vec<&'a Outcome>,
}

struct Comparer<'a, 'm> {
    runs: (&'a Run, &'a Run),
    analyst: Analyst<'a, 'm>,
    /// Observations are shared, so their addresses tell whether a pair was seen before.
    known: FxHashMap<(*const Observation, *const Observation), Arc<CodeChange>>,
    part: Part<'a>,
}

#[derive(Default)]
struct CodeChange {
    analysis: Analysis,
    reasons: Vec<Arc<Reason>>,
}

/// One of `sides` may be empty.
pub fn compare<'a>(
    runs: (&'a Run, &'a Run),
    sides: (&'a [Outcome], &'a [Outcome]),
    ir_memory: &IrMemory,
) -> Part<'a> {
    let target = |run: &'a Run, side: &[Outcome]| {
        let name = &side.first()?.profile.name;
        run.targets.iter().map(|target| &**target).find(|target| target.name() == name)
    };
    let targets = (target(runs.0, sides.0), target(runs.1, sides.1));
    let lost_atomics = targets.0.zip(targets.1).and_then(|(old, new)| lost_atomics(old, new));
    let old_bugs = sides
        .0
        .iter()
        .flat_map(|old| &old.findings)
        .filter_map(|finding| finding.known_bug.as_ref())
        .collect();
    let lacks =
        |side: &[Outcome]| side.first().is_some_and(coverage::lacks_target) && side.len() == 1;
    let lacking = match (lacks(sides.0), lacks(sides.1)) {
        (true, true) => Some("neither compiler has the target"),
        (true, false) => Some("OLD does not have the target"),
        (false, true) => Some("NEW does not have the target"),
        (false, false) => None,
    };
    let analyst = Analyst::new(targets.1.or(targets.0), ir_memory);
    let mut comparer =
        Comparer { runs, analyst, known: FxHashMap::default(), part: Part::default() };
    for both in sides.0.iter().merge_join_by(sides.1, |old, new| old.name.cmp(&new.name)) {
        let (old, new) = both.left_and_right();
        let pair = Pair { old, new };
        let (old, new) =
            (old.filter(|old| check::has_run(old)), new.filter(|new| check::has_run(new)));
        let is_lost = |old: &Outcome| {
            check::grain(old) == Grain::Case
                && pair.new.and_then(check::gap).is_none()
                && runs.1.scope.selects(&old.name, &old.profile.name)
        };
        match (old, new, &lost_atomics) {
            (Some(old), Some(new), _) => comparer.both(old, new),
            (Some(old), None, Some(reason)) if is_lost(old) => {
                comparer.part.members.push(Member { pair, reason: reason.clone() });
                comparer.part.pairs.push((pair, State::Changed));
            }
            // Where a compiler inlines is its own affair, so a broken function counts wherever it turns up.
            (None, Some(new), _)
                if pair.old.is_none()
                    && check::grain(new) == Grain::Found
                    && !new.findings.is_empty()
                    && !sides.0.is_empty() =>
            {
                let reasons = check::unpaired_findings(runs.1, new, &old_bugs);
                comparer.part.members.extend(
                    reasons.into_iter().map(|reason| Member { pair, reason: reason.into() }),
                );
                comparer.part.pairs.push((pair, State::Changed));
            }
            _ => {
                if let Some(reason) =
                    lacking.map(str::to_owned).or_else(|| check::why_not_compared(pair))
                {
                    comparer.part.gaps.entry(reason).or_default().push(pair.either());
                    comparer.part.pairs.push((pair, State::NotCompared));
                }
            }
        }
    }
    comparer.part
}

impl<'a> Comparer<'a, '_> {
    fn both(&mut self, old: &'a Outcome, new: &'a Outcome) {
        let pair = Pair { old: Some(old), new: Some(new) };
        let seen = |side: &'a Outcome| side.evidence.as_ref()?.observation.as_deref();
        let texts = seen(old).zip(seen(new)).filter(|(old, new)| old != new);
        let grain = check::grain(new);
        let code = texts.map(|(old, new)| self.code_change(old, new, grain));
        let unchanged = CodeChange::default();
        let CodeChange { analysis, reasons } = code.as_deref().unwrap_or(&unchanged);

        let verdicts = check::verdict_changes(self.runs, old, new, analysis);
        if verdicts.is_empty() && new.status() == Status::Failed {
            self.part.still_failing.push(new);
        }
        let reasons = match verdicts.is_empty() {
            true => reasons.clone(),
            false => verdicts.into_iter().map(Arc::new).collect(),
        };
        let state = match (reasons.is_empty(), &code, analysis.gap) {
            (false, ..) => State::Changed,
            (true, Some(_), None) => State::Cosmetic,
            (true, ..) => State::Same,
        };
        self.part.pairs.push((pair, state));
        self.part.members.extend(reasons.into_iter().map(|reason| Member { pair, reason }));

        // Equal code needs no rules to be compared.
        let is_equal = code.is_none() && seen(old).is_some() && seen(new).is_some();
        let skip = check::gap(new).or(check::gap(old)).filter(|_| !is_equal);
        if let Some(reason) = analysis.gap.or(skip.map(|skip| &*skip.reason)) {
            self.part.gaps.entry(format!("compared in part: {reason}")).or_default().push(new);
        }
    }

    fn code_change(
        &mut self,
        old: &'a Observation,
        new: &'a Observation,
        grain: Grain,
    ) -> Arc<CodeChange> {
        let analyse = || {
            let analysis = self.analyst.compare([old, new], grain);
            let reasons = analysis
                .differences
                .iter()
                .map(|found| Arc::new(check::of_code(found, grain)))
                .collect();
            Arc::new(CodeChange { analysis, reasons })
        };
        self.known.entry((old, new)).or_insert_with(analyse).clone()
    }
}

/// The matrix holds only what a target claims, so a withdrawn claim shows as checks that are missing.
fn lost_atomics(old: &Target, new: &Target) -> Option<Arc<Reason>> {
    let claims = [Target::rmw_widths, Target::load_store_widths];
    let lost = claims
        .iter()
        .flat_map(|widths| widths(old).into_iter().filter(|width| !widths(new).contains(width)));
    let lost = lost.sorted().dedup().join(", ");
    (!lost.is_empty()).then(|| Arc::new(check::lost_atomics(&lost)))
}
