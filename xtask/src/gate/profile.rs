//! Pairs up and compares the checks of one profile.

use super::callers::{self, Chosen};
use super::cause::{Analysis, Analyst, Difference, Grain, IrMemory, by_site};
use super::gap::{self, Absence, GapReason, Limit};
use super::shift::Shift;
use super::sites::{self, Crates, Modules, NEW, OLD};
use super::{Class, Fingerprint, Member, Pair, Reason, Side, State, check};
use crate::model::cause::Written;
use crate::model::meaning::Observation;
use crate::model::{Finding, Origin, Outcome, Run, SkipKind, Target};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// What one profile adds to a comparison.
#[derive(Default)]
pub struct Part<'a> {
    pub pairs: Vec<(Pair<'a>, State)>,
    pub members: Vec<Member<'a>>,
    pub gaps: BTreeMap<GapReason<'a>, Vec<&'a Outcome>>,
    /// The sites that a gap is about.
    pub untraced: BTreeMap<GapReason<'a>, BTreeSet<Written>>,
    pub still_failing: Vec<&'a Outcome>,
}

/// What one run has of the profile.
struct Half<'a> {
    outcomes: Vec<&'a Outcome>,
    unselected: Vec<&'a Outcome>,
    target: Option<&'a Target>,
}

impl<'a> Half<'a> {
    fn new(run: &'a Run, chosen: Chosen<'a>, profile: &str) -> Self {
        let target = run.targets.iter().find(|target| target.name() == profile);
        Self {
            outcomes: chosen.checks,
            unselected: chosen.unselected,
            target: target.map(Arc::as_ref),
        }
    }

    fn hides_functions(&self) -> bool {
        self.outcomes.iter().any(|outcome| outcome.is_skipped_as(SkipKind::Hidden))
    }

    fn functions(&self) -> FxHashMap<&'a str, &'a Outcome> {
        let functions =
            self.outcomes.iter().copied().filter(|own| own.origin == Origin::CrateFunction);
        functions
            .filter(|own| own.observation().is_some())
            .map(|own| (sites::path(own), own))
            .collect()
    }

    fn has(&self, origin: Origin) -> bool {
        self.outcomes.iter().any(|outcome| outcome.origin == origin)
    }
}

struct Comparer<'a, 'm> {
    runs: [&'a Run; 2],
    /// Why no check of the profile can be compared.
    obstacle: Option<GapReason<'a>>,
    /// Whether each side's compiler has the target and got as far as building for it.
    has_tried: [bool; 2],
    /// Whether either refuses to build the user's crate.
    is_refused: bool,
    /// Whether an error hides inline functions from each side.
    hides: [bool; 2],
    old_bugs: BTreeSet<&'a Arc<str>>,
    lost_atomics: Option<Arc<Reason>>,
    analyst: Analyst<'a, 'm>,
    crates: Crates<'m>,
    /// The functions of a crate on each side, by their paths.
    functions: [FxHashMap<&'a str, &'a Outcome>; 2],
    /// Observations are shared, so their addresses tell whether a pair was seen before.
    known: FxHashMap<(*const Observation, *const Observation), Arc<Analysed>>,
    part: Part<'a>,
}

struct Analysed {
    code: Vec<(Difference, Arc<Reason>)>,
    limit: Option<Limit>,
    untraced: BTreeSet<Written>,
    /// If sites were compared, the fingerprints of the differences that the flows alone give.
    of_flows: Option<Vec<Fingerprint>>,
}

impl Analysed {
    fn new(analysis: Analysis, grain: Grain) -> Self {
        let with_reason = |difference| {
            let reason = check::of_code(&difference, grain);
            (difference, reason.into())
        };
        let code = analysis.differences.into_iter().map(with_reason).collect();
        Self { code, limit: analysis.gap, untraced: analysis.untraced, of_flows: None }
    }

    fn reasons(&self) -> impl Iterator<Item = Arc<Reason>> {
        self.code.iter().map(|(_, reason)| reason.clone())
    }
}

/// One of `sides` may be empty.
pub fn compare<'a>(
    runs: (&'a Run, &'a Run),
    sides: (&'a [Outcome], &'a [Outcome]),
    ir_memory: &IrMemory,
) -> Part<'a> {
    let Some(first) = sides.0.first().or(sides.1.first()) else { return Part::default() };
    let name = &first.profile.name;
    let [old, new] = callers::choose(runs.into(), sides.into(), name);
    let (old, new) = (Half::new(runs.0, old, name), Half::new(runs.1, new, name));
    let builds = runs.0.built.get(name).zip(runs.1.built.get(name));
    let obstacle = match (old.has(Origin::MissingTarget), new.has(Origin::MissingTarget)) {
        (true, true) => Some(GapReason::NoTarget(None)),
        (true, false) => Some(GapReason::NoTarget(Some(Side::Old))),
        (false, true) => Some(GapReason::NoTarget(Some(Side::New))),
        (false, false) => {
            builds.filter(|(old, new)| !old.has_inputs_of(new)).map(|_| GapReason::OtherBuild)
        }
    };
    let old_findings = old.outcomes.iter().flat_map(|outcome| &outcome.findings);
    let modules = [&old, &new].map(|half| Modules::parse(&half.outcomes, &half.unselected));
    let has_same_library = runs.0.compiler.banner == runs.1.compiler.banner;
    let mut comparer = Comparer {
        crates: Crates::new(&modules, new.target.or(old.target), builds, has_same_library),
        functions: [&old, &new].map(Half::functions),
        runs: runs.into(),
        obstacle,
        has_tried: [old.target.is_some(), new.target.is_some()],
        is_refused: old.has(Origin::CrateBuild) || new.has(Origin::CrateBuild),
        hides: [&old, &new].map(Half::hides_functions),
        old_bugs: old_findings.filter_map(|finding| finding.known_bug.as_ref()).collect(),
        lost_atomics: old.target.zip(new.target).and_then(|(old, new)| lost_atomics(old, new)),
        analyst: Analyst::new(new.target.or(old.target), ir_memory),
        known: FxHashMap::default(),
        part: Part::default(),
    };
    let [old, new] = [&old, &new].map(|half| half.outcomes.iter().copied());
    for both in old.merge_join_by(new, |old, new| old.name.cmp(&new.name)) {
        let (old, new) = both.left_and_right();
        comparer.pair(Pair { old, new });
    }
    comparer.settle_unpaired();
    comparer.part
}

/// Whether the function leaves it to `core` to choose among the orderings at run time.
fn dispatches(seen: &Observation) -> bool {
    seen.callees.iter().any(|callee| callee.name.contains("core::sync::atomic::"))
}

impl<'a: 'm, 'm> Comparer<'a, 'm> {
    fn pair(&mut self, pair: Pair<'a>) {
        let starved = || pair.old.and_then(gap::starvation).map(|_| GapReason::OldStarved);
        if let Some(reason) = self.obstacle.clone().or_else(|| gap::no_code(pair)).or_else(starved)
        {
            return self.not_compared(pair, reason);
        }
        let [old, new] = [pair.old, pair.new].map(|side| side.filter(|side| gap::has_run(side)));
        let reasons = match (old, new) {
            (Some(old), Some(new)) => return self.both(old, new),
            _ if pair.either().origin.is_crate() => self.in_crate(pair, (old, new)),
            (Some(old), None) => self.withdrawn(old, pair.new),
            (None, _) => Vec::new(),
        };
        let through_parts = match (old, new) {
            (Some(old), None) => self.through_parts(OLD, old),
            (None, Some(new)) => self.through_parts(NEW, new),
            _ => None,
        };
        if !reasons.is_empty() {
            self.record(pair, State::Changed, reasons);
        } else if let Some(state) = through_parts {
            self.record(pair, state, reasons);
        } else if let Some(reason) = gap::one_sided(pair, self.is_refused) {
            self.not_compared(pair, reason);
        }
    }

    /// Compares a function that only `side` has with those of the other side that it has inlined.
    /// `None` if they show no change and do not hold all its sites.
    fn through_parts(&mut self, side: usize, function: &'a Outcome) -> Option<State> {
        let parts = self.crates.parts(side, function)?;
        let (mut has_changed, mut limit, mut untraced) = (false, None, BTreeSet::new());
        for name in parts.partners {
            let mut outcomes = [*self.functions[1 - side].get(name)?; 2];
            outcomes[side] = function;
            let [old, new] = outcomes;
            let analysis =
                self.crates.compare([old.observation()?, new.observation()?], Some(name))?;
            let analysed = Analysed::new(analysis, Grain::Found);
            let pair = Pair { old: Some(old), new: Some(new) };
            self.part.members.extend(analysed.reasons().map(|reason| Member { pair, reason }));
            has_changed |= !analysed.code.is_empty();
            limit = limit.or(analysed.limit);
            untraced.extend(analysed.untraced);
        }
        let is_whole = parts.are_whole && limit.is_none();
        match has_changed {
            true => {
                self.partly_compared(function, limit.map(GapReason::PartlyRead), untraced);
                Some(State::Changed)
            }
            false => (is_whole && self.may_lack(side, function)).then_some(State::Cosmetic),
        }
    }

    /// False if NEW has code for a function of OLD, and that has lost all its sites.
    fn may_lack(&self, side: usize, function: &Outcome) -> bool {
        side == NEW || !self.runs[NEW].has_plain_function(function)
    }

    /// A function without a partner is no gap if its callers have compared it, or if the other side
    /// compiles other source in its place.
    fn settle_unpaired(&mut self) {
        let is_unpaired = |reason: &GapReason| match reason {
            GapReason::OnlyOld(Absence::NoPartner) => Some(OLD),
            GapReason::OnlyNew { absence: Absence::NoPartner, .. } => Some(NEW),
            _ => None,
        };
        let (mut gaps, mut settled) = (std::mem::take(&mut self.part.gaps), FxHashMap::default());
        gaps.retain(|reason, functions| {
            let Some(side) = is_unpaired(reason) else { return true };
            functions.retain(|&function| {
                let differences = self.crates.left_out_by_cfgs(side, function);
                let analysed =
                    Analysed::new(Analysis { differences, ..Analysis::default() }, Grain::Found);
                let is_covered =
                    self.crates.is_covered(side, function) && self.may_lack(side, function);
                let is_settled = is_covered || !analysed.code.is_empty();
                settled.extend(is_settled.then_some((std::ptr::from_ref(function), analysed)));
                !is_settled
            });
            !functions.is_empty()
        });
        self.part.gaps = gaps;
        for (pair, state) in self.part.pairs.iter_mut().filter(|_| !settled.is_empty()) {
            let Some(analysed) = settled.get(&std::ptr::from_ref(pair.either())) else { continue };
            *state = if analysed.code.is_empty() { State::Cosmetic } else { State::Changed };
            self.part
                .members
                .extend(analysed.reasons().map(|reason| Member { pair: *pair, reason }));
        }
    }

    /// The findings of a function that only NEW has, less those that OLD has at the same site.
    fn unpaired_findings(&self, new: &Outcome) -> Vec<Arc<Reason>> {
        let sites = self.crates.findings();
        let reason = |finding: &Finding| {
            // Without line tables, a bug that OLD has anywhere may only have been inlined here.
            let may_have_moved = !self.crates.has_lines()
                && finding.known_bug.as_ref().is_some_and(|bug| self.old_bugs.contains(bug));
            let class = if may_have_moved { Class::Review } else { Class::Regression };
            let sites = sites.sites_of(NEW, new, finding);
            Reason { sites, ..check::of_finding(class, finding, &[]) }.into()
        };
        new.findings
            .iter()
            .filter(|own| !sites.has_moved(NEW, new, own, None))
            .map(reason)
            .collect()
    }

    /// The changes in a crate's build or function, which is among `ran` on at most one side.
    fn in_crate(&self, pair: Pair, ran: (Option<&Outcome>, Option<&Outcome>)) -> Vec<Arc<Reason>> {
        let reason = |class, finding| Arc::new(check::of_finding(class, finding, &[]));
        // A function that a side does not list may only have been inlined. But hidden functions are
        // named from the source, so that the side which compiles them may have other names.
        let is_compiled = |side: usize, own: Option<&Outcome>, other: &Outcome| match own {
            Some(own) => gap::has_run(own),
            None => {
                let is_hidden = other.is_skipped_as(SkipKind::Hidden) && !self.hides[side];
                (is_hidden && self.has_tried[side] && !self.is_refused)
                    || self.runs[side].has_plain_function(other)
            }
        };
        let broken = pair.new.filter(|new| is_compiled(0, pair.old, new)).and_then(gap::refusal);
        let mended = pair.old.filter(|old| is_compiled(1, pair.new, old)).and_then(gap::refusal);
        match (ran, &broken, &mended) {
            (_, Some(refusal), _) => vec![reason(Class::Regression, refusal)],
            // Where a compiler inlines is its own affair, so a broken function counts wherever it turns up.
            ((None, Some(new)), ..) if self.has_tried[0] && !new.findings.is_empty() => {
                self.unpaired_findings(new)
            }
            (_, _, Some(refusal)) => vec![reason(Class::Fixed, refusal)],
            ((Some(old), _), ..) if old.origin == Origin::CrateBuild && self.has_tried[1] => {
                old.findings.iter().map(|refusal| reason(Class::Fixed, refusal)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Why it is a change that NEW did not run a check; nothing if it is only a gap.
    fn withdrawn(&self, old: &Outcome, new: Option<&Outcome>) -> Vec<Arc<Reason>> {
        let is_lost = new.and_then(gap::skip).is_none()
            && self.runs[1].scope.selects(&old.name, &old.profile.name);
        self.lost_atomics.iter().filter(|_| is_lost).cloned().collect()
    }

    fn both(&mut self, old: &'a Outcome, new: &'a Outcome) {
        let seen = old.observation().zip(new.observation());
        let grain = if new.origin.is_crate() { Grain::Found } else { Grain::Case };
        let is_generated = new.origin == Origin::Matrix;
        let analysed = seen.filter(|(old, new)| !old.has_code_of(new)).map(|(old, new)| {
            match is_generated && dispatches(old) != dispatches(new) {
                true => {
                    let gap = Some(Limit::OneSideDispatches);
                    Analysed::new(Analysis { gap, ..Analysis::default() }, grain).into()
                }
                false => self.analyse(old, new, grain),
            }
        });
        let (code, limit) =
            analysed.as_deref().map_or((&[][..], None), |found| (&found.code, found.limit));

        let (of_copies, limit_of_copies, mut untraced) = self.in_other_copies(old, new);
        untraced.extend(analysed.iter().flat_map(|own| &own.untraced).cloned());
        // Version 1 holds no IR for unoptimised code, so there the assembly has to do.
        let is_read = seen.is_some_and(|(old, new)| match limit {
            Some(Limit::OneSided) => !old.asm.is_empty() && !new.asm.is_empty(),
            _ => limit.is_none(),
        });
        let is_equivalent = is_read && code.is_empty() && of_copies.is_empty();
        let sites = self.crates.findings();
        let mut shift = Shift::new(old, new, &sites);
        shift.discount_judges(self.runs, code, is_equivalent, analysed.is_none());
        let mut reasons = check::reasons(&shift, new, code);
        for reason in reasons.iter_mut().filter(|reason| reason.finding.is_some()) {
            let Reason { class, finding: Some(finding), formerly, sites: own, .. } =
                Arc::make_mut(reason)
            else {
                continue;
            };
            let (side, function) =
                if *class == Class::Regression { (NEW, new) } else { (OLD, old) };
            *own = sites.sites_of(side, function, finding);
            let of_flows = analysed.as_ref().and_then(|analysed| analysed.of_flows.as_ref());
            formerly.extend(of_flows.map(|code| check::fingerprint(finding, code.iter().copied())));
        }
        for reason in of_copies {
            let is_listed =
                code.iter().map(|(_, own)| own).chain(&reasons).any(|own| *own == reason);
            reasons.extend((!is_listed).then_some(reason));
        }
        let state = match (reasons.is_empty(), &analysed, limit) {
            (false, ..) => State::Changed,
            (true, Some(_), None) => State::Cosmetic,
            (true, ..) => State::Same,
        };
        self.record(Pair { old: Some(old), new: Some(new) }, state, reasons);
        self.part.still_failing.extend(shift.still_fails(new).then_some(new));

        // Equal code needs no rules to be compared.
        let is_equal = seen.is_some() && analysed.is_none();
        let skip = gap::skip(new).or(gap::skip(old)).filter(|_| !is_equal);
        let limit = limit.or(limit_of_copies).map(GapReason::PartlyRead);
        self.partly_compared(new, limit.or(skip.map(GapReason::PartlySkipped)), untraced);
    }

    fn partly_compared(
        &mut self,
        check: &'a Outcome,
        reason: Option<GapReason<'a>>,
        sites: BTreeSet<Written>,
    ) {
        if let Some(reason) = reason {
            self.part.untraced.entry(reason.clone()).or_default().extend(sites);
            self.part.gaps.entry(reason).or_default().push(check);
        }
    }

    /// Copies have no names to be paired by, so each is held to the copy of OLD that it is most like.
    fn in_other_copies(
        &mut self,
        old: &'a Outcome,
        new: &'a Outcome,
    ) -> (Vec<Arc<Reason>>, Option<Limit>, BTreeSet<Written>) {
        let distance = |analysed: &Arc<Analysed>| {
            let classes = analysed.code.iter().map(|(_, reason)| reason.class);
            let regressions = classes.filter(|&class| class == Class::Regression).count();
            (regressions, analysed.code.len(), analysed.limit)
        };
        let (mut reasons, mut limit, mut untraced) = (Vec::new(), None, BTreeSet::new());
        for copy in
            new.copies().skip(1).filter(|copy| !old.copies().any(|own| own.has_code_of(copy)))
        {
            let analyses = old.copies().map(|own| self.analyse(own, copy, Grain::Found));
            let Some(nearest) = analyses.min_by_key(distance) else { continue };
            reasons.extend(nearest.reasons());
            limit = limit.or(nearest.limit);
            untraced.extend(nearest.untraced.iter().cloned());
        }
        (reasons, limit, untraced)
    }

    fn analyse(
        &mut self,
        old: &'a Observation,
        new: &'a Observation,
        grain: Grain,
    ) -> Arc<Analysed> {
        let analyse = || {
            // The back end's work on the sites of a callee is compared there.
            let by_flow = match self.crates.only_calls([old, new]) {
                true => Analysis::default(),
                false => self.analyst.compare([old, new], grain),
            };
            let Some(by_site) = self.crates.compare([old, new], None) else {
                return Arc::new(Analysed::new(by_flow, grain));
            };
            let of_flows = Some(by_flow.differences.iter().map(|own| own.fingerprint).collect());
            Arc::new(Analysed {
                of_flows,
                ..Analysed::new(by_site::join(by_site, &by_flow), grain)
            })
        };
        self.known.entry((old, new)).or_insert_with(analyse).clone()
    }

    fn record(&mut self, pair: Pair<'a>, state: State, reasons: Vec<Arc<Reason>>) {
        self.part.pairs.push((pair, state));
        self.part.members.extend(reasons.into_iter().map(|reason| Member { pair, reason }));
    }

    fn not_compared(&mut self, pair: Pair<'a>, reason: GapReason<'a>) {
        self.part.pairs.push((pair, State::NotCompared));
        self.part.gaps.entry(reason).or_default().push(pair.either());
    }
}

/// The matrix holds only what a target claims, so a withdrawn claim shows as checks that are missing.
fn lost_atomics(old: &Target, new: &Target) -> Option<Arc<Reason>> {
    let claims = [Target::rmw_widths, Target::load_store_widths];
    let lost = claims
        .iter()
        .flat_map(|widths| widths(old).into_iter().filter(|width| !widths(new).contains(width)));
    let lost = lost.sorted().dedup().collect_vec();
    (!lost.is_empty()).then(|| Arc::new(check::lost_atomics(lost)))
}
