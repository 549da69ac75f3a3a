//! One crate from its listings to outcomes.

use super::callees::{CallGraph, Callers};
use super::functions::{Copy, Functions, Stage, Strength};
use super::pinning;
use super::sources::Sources;
use super::verdicts::{self, Unlocated};
use crate::compile::complaint;
use crate::compile::user_crate::{Listings, Unit, View, Viewer};
use crate::judge::Verdict;
use crate::judge::user_code::unseen::{self, Body, Seen};
use crate::judge::user_code::{self, Found, Judge, Packages, identity, reach};
use crate::listing::Listing;
use crate::listing::ir::{self, SourceLine};
use crate::listing::meaning::{FileNames, Observer};
use crate::model::meaning::Observation;
use crate::model::{
    CompilerInfo, Detail, Evidence, Finding, Origin, Outcome, Skip, SkipKind, Target,
};
use anyhow::{Context as _, Result, bail};
use itertools::{Itertools, izip};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What all the crates of a build share.
pub struct Context<'a> {
    pub target: &'a Target,
    pub compiler: &'a CompilerInfo,
    pub detail: Detail,
    /// Whether the user asked for the check of this name.
    pub is_selected: &'a (dyn Fn(&str) -> bool + Sync),
    /// The names that the other compiler of a gate had, without their ordinals.
    pub partners: FxHashSet<&'a str>,
    /// Whether the other functions are judged too, and set aside.
    pub keeps_spares: bool,
    /// The user's own file, for a path that the compiler gave.
    pub original: &'a (dyn Fn(&Path) -> PathBuf + Sync),
    pub packages: Packages<'a>,
    pub file_names: FileNames<'a>,
    /// The names of all the crates.
    pub crates: FxHashSet<&'a str>,
    /// The names of the selected libraries.
    pub libraries: FxHashSet<&'a str>,
}

#[derive(Default)]
pub struct Survey {
    pub outcomes: Vec<Outcome>,
    /// The functions of selected libraries that have an outcome here, or left code in one that has.
    pub seen: FxHashSet<Seen>,
    /// Empty unless this is a selected library.
    pub bodies: Vec<Body>,
    /// Whether a constant of such a library may lead to a function.
    pub has_leading_constant: bool,
    /// For a comparison, the names of the functions that have code and no outcome.
    pub plain_functions: Vec<String>,
    /// The outcomes that those would have, and those that are not selected.
    pub spares: Vec<Outcome>,
    /// Why the compiler gave no code for any inline function.
    obstacle: Option<Skip>,
}

/// What the unoptimised IR says of a function.
struct Declaration {
    source: SourceLine,
    seen: Option<Seen>,
}

struct Surveyor<'a> {
    unit: &'a Unit,
    viewer: &'a Viewer<'a>,
    context: &'a Context<'a>,
    sources: Sources<'a>,
    functions: Functions,
    /// By identity. It costs a compiler call, so it is read only once a function needs it.
    outline: Option<FxHashMap<String, Declaration>>,
    survey: Survey,
}

pub fn survey(unit: &Unit, viewer: &Viewer, context: &Context) -> Result<Survey> {
    let (functions, outline, survey) = Default::default();
    let sources = Sources::new(context.original);
    let mut surveyor = Surveyor { unit, viewer, context, sources, functions, outline, survey };
    // The call for a library's inline functions keeps only one core busy.
    let (whole, as_built) = rayon::join(
        || unit.is_selected_library().then(|| viewer.view(View::Whole, None)),
        || surveyor.as_built(),
    );
    as_built
        .and_then(|()| surveyor.hooks())
        .with_context(|| format!("cannot judge {}", unit.label))?;
    if let Some(whole) = whole {
        whole
            .and_then(|_| surveyor.whole())
            .with_context(|| format!("cannot judge the inline functions of {}", unit.label))?;
    }
    let Surveyor { functions, mut survey, .. } = surveyor;
    let [outcomes, spares] = functions.outcomes(&unit.label);
    survey.outcomes.extend(outcomes);
    let unselected = survey.outcomes.extract_if(.., |own| !(context.is_selected)(&own.name));
    survey.spares = unselected.filter(|_| context.keeps_spares).chain(spares).collect();
    survey.plain_functions.retain(|name| (context.is_selected)(name));
    Ok(survey)
}

/// The functions of `unit` that hold an atomic and are in none of the listings.
pub fn unseen(unit: &Unit, survey: &Survey, seen: &[&Seen], context: &Context) -> Vec<Outcome> {
    const REASON: &str = "rustc gave no code for the function, which is generic or always inlined; \
        call it from a function of the crate or from a case";
    let skip = survey.obstacle.clone().unwrap_or_else(|| Skip::new(SkipKind::Unsupported, REASON));
    let seen = seen.iter().copied().filter(|seen| seen.is_of(&unit.name)).collect_vec();
    let mut sources = Sources::new(context.original);
    let missed = unseen::unseen(&survey.bodies, &seen).into_iter();
    let outcomes = missed.map(|place| {
        let mut outcome = skipped(unit, &place.path, skip.clone(), context);
        if let Some(within) = place.within.filter(|_| context.detail.keeps(&outcome)) {
            let location = Some(sources.locate(&within));
            outcome.evidence = Some(Box::new(Evidence { location, ..Evidence::default() }));
        }
        outcome
    });
    outcomes.filter(|outcome| (context.is_selected)(&outcome.name)).collect()
}

fn skipped(unit: &Unit, what: &str, skip: Skip, context: &Context) -> Outcome {
    let name = format!("{}/{what}", unit.label);
    Outcome::skipped(name.into(), &context.target.profile, Origin::CrateFunction, skip)
}

/// A skip whose reason is `lead` and the compiler's `error`.
fn after_error(kind: SkipKind, lead: &str, error: &str) -> Skip {
    let complaint = complaint::of(&format!("error: {error}"));
    Skip { kind, reason: format!("{lead}: {error}"), complaint }
}

impl Surveyor<'_> {
    fn as_built(&mut self) -> Result<()> {
        let listings = self.viewer.view(View::AsBuilt, None)?;
        if listings.errors.is_empty() {
            return self.judge(&[listings], Stage::AsBuilt);
        }
        // The build succeeded. So the assembly relies on a macro or label from a unit with which the
        // build merged it, or it is in a function that LTO drops.
        if let Some(error) = self.judge_what_compiles(View::OneUnit, Stage::AsBuilt)? {
            bail!("it builds, but rustc gives no assembly for it: {error}");
        }
        Ok(())
    }

    fn hooks(&mut self) -> Result<()> {
        if self.unit.may_lose_hooks()?
            && let Some(error) = self.judge_what_compiles(View::BeforeLto, Stage::Hooks)?
        {
            bail!("it builds, but rustc gives no assembly for it without LTO: {error}");
        }
        Ok(())
    }

    fn whole(&mut self) -> Result<()> {
        let error = self.judge_what_compiles(View::Whole, Stage::Whole)?;
        let view = if error.is_some() { View::Mir } else { View::Whole };
        let mir = self.viewer.view(view, None)?.mir()?.context("the compiler wrote no MIR")?;
        self.survey.bodies = unseen::bodies(&mir, &self.unit.working_folder);
        self.survey.has_leading_constant = reach::has_leading_constant(&mir);
        if let Some(error) = error {
            let lead = format!(
                "rustc gives no code for the inline functions of {}, since one of them has an error",
                self.unit.label
            );
            let skip = after_error(SkipKind::Hidden, &lead, &error);
            self.survey.obstacle = Some(skip.clone());
            self.survey.outcomes.push(skipped(self.unit, "inline-functions", skip, self.context));
        }
        Ok(())
    }

    /// Returns the error if it came before any code was generated, and so belongs to no one function.
    fn judge_what_compiles(&mut self, view: View, stage: Stage) -> Result<Option<String>> {
        let listings = self.viewer.view(view, None)?;
        let Some(error) = listings.errors.first() else {
            return self.judge(&[listings], stage).map(|()| None);
        };
        let Some(text) = listings.ir()? else { return Ok(Some(error.message.clone())) };
        let listing = Listing::parse(Some(&text), None, self.context.target);
        let module = listing.ir.as_ref().expect("it was given");
        let pinned = pinning::pin(self.viewer, view, module, listings.errors)?;
        self.judge(&pinned.listings, stage)?;

        let is_refused = |symbol: &str| pinned.refused.contains_key(symbol);
        self.note_seen(module.subprograms().filter(|found| is_refused(found.symbol)));
        for Found { symbol, .. } in self.candidates(&listing, stage) {
            let Some(error) = pinned.refused.get(symbol) else { continue };
            let source = self.source(module, symbol, true)?;
            let lead = "the function does not compile on its own for this target";
            let skip = Some(after_error(SkipKind::Refused, lead, error));
            let verdict = Verdict { findings: Vec::new(), skip };
            let outcome = self.outcome(verdict, source.as_ref(), || None);
            if let Some(function) = self.functions.entry(symbol, stage, || source) {
                function.copies.push(Copy { outcome, strength: Strength::default() });
            }
        }
        Ok(None)
    }

    fn judge(&mut self, calls: &[Listings], stage: Stage) -> Result<()> {
        let Context { target, compiler, detail, file_names, .. } = *self.context;
        let modules: Vec<_> = calls.iter().flat_map(Listings::modules).try_collect()?;
        let listings: Vec<_> = modules
            .par_iter()
            .map(|module| Listing::parse(Some(&module.ir), Some(&module.asm), target))
            .collect();
        let is_compared = detail == Detail::Everything;
        let mut graph =
            (is_compared && listings.len() > 1).then(|| CallGraph::new(&listings, file_names));
        let mut callers = Callers::new(&listings, &self.context.packages);
        let wanted = self.wanted(&listings, stage);
        let is_optimised = self.unit.is_optimised();
        let new_judge = |listing| Judge::new(listing, target, compiler, is_optimised);
        let verdicts: Vec<_> = (listings.par_iter().zip(&wanted).with_max_len(1))
            .map(|(listing, symbols)| verdicts::judge(listing, symbols, new_judge))
            .collect();
        for (index, (listing, symbols, verdicts)) in izip!(&listings, wanted, verdicts).enumerate()
        {
            let module = listing.ir.as_ref().expect("it was given");
            self.note_seen(module.subprograms());
            let mut observer = Observer::new(listing, target).with_line_tables(file_names);
            for (symbol, Unlocated { findings, skip, mut tally, lines }) in izip!(symbols, verdicts)
            {
                let is_shown = is_compared || !findings.is_empty() || skip.is_some();
                let (function, source) =
                    (module.function(symbol), self.source(module, symbol, is_shown)?);
                let mut locate = |chain: &[SourceLine]| {
                    // The lines within a merged function are those of its twin.
                    let is_merged = function.is_some_and(|function| function.defined_as != symbol);
                    let chain = if is_merged { source.as_slice() } else { chain };
                    callers
                        .own_line(symbol, chain, source.as_ref())
                        .map(|line| self.sources.locate(&line))
                };
                let findings = findings.into_iter().map(|(finding, lines)| Finding {
                    location: locate(&lines).map(Box::new),
                    ..finding
                });
                let verdict = Verdict { findings: findings.collect(), skip };
                for (location, lines) in tally.locations().zip(lines) {
                    *location = locate(&lines);
                }
                let mut outcome = self.outcome(verdict, source.as_ref(), || {
                    let mut observation = observer.observe_found(symbol);
                    if let Some(graph) = &mut graph {
                        graph.complete((index, symbol), &mut observation);
                    }
                    Some(observation)
                });
                outcome.sites = Some(Box::new(tally));
                let copy = Copy {
                    outcome,
                    strength: function.as_ref().map(Strength::of).unwrap_or_default(),
                };
                let entry = self.functions.entry(symbol, stage, || None);
                entry.expect("it is wanted").copies.push(copy);
            }
        }
        Ok(())
    }

    /// Enters the functions of `listings`, and returns for each listing those that are to be judged.
    fn wanted<'l>(&mut self, listings: &'l [Listing<'l>], stage: Stage) -> Vec<Vec<&'l str>> {
        let candidates: Vec<_> =
            listings.par_iter().map(|listing| self.candidates(listing, stage)).collect();
        // A copy without atomics counts if another copy of its function has some.
        let synchronising = candidates.iter().flatten().filter(|found| found.synchronises);
        let synchronising: FxHashSet<_> =
            synchronising.map(|found| identity(found.symbol)).collect();
        let mut is_wanted = |listing: &Listing, symbol: &str| {
            let line = || listing.ir.as_ref()?.function(symbol)?.source_line();
            let Some(entry) = self.functions.entry(symbol, stage, line) else { return false };
            let name = format!("{}/{}", self.unit.label, entry.path);
            let is_wanted =
                synchronising.contains(&identity(symbol)) || self.context.partners.contains(&*name);
            let is_plain = !is_wanted && self.context.detail == Detail::Everything;
            self.survey.plain_functions.extend(is_plain.then_some(name));
            entry.is_spare = is_plain && self.context.keeps_spares;
            is_wanted || entry.is_spare
        };
        let wanted = listings.iter().zip(candidates).map(|(listing, found)| {
            let symbols = found.into_iter().map(|found| found.symbol);
            symbols.filter(|symbol| is_wanted(listing, symbol)).collect()
        });
        wanted.collect()
    }

    /// The functions of `listing` that belong to this crate.
    fn candidates<'l>(&self, listing: &'l Listing<'l>, stage: Stage) -> Vec<Found<'l>> {
        let mut functions = match stage {
            Stage::AsBuilt => user_code::functions(listing),
            Stage::Hooks => user_code::functions_from(listing, user_code::is_hook),
            Stage::Whole => user_code::functions_from(listing, |symbol| {
                user_code::is_written_in(symbol, &self.unit.name)
            }),
        };
        if self.unit.kind != "lib" {
            // The name of a hook does not say whether it is the standard library's own.
            let source = |symbol| listing.ir.as_ref()?.function(symbol)?.source_line();
            let is_own_hook = |symbol| {
                user_code::is_hook(symbol)
                    && source(symbol)
                        .is_none_or(|own| (self.context.file_names)(&own.file).is_some())
            };
            functions.retain(|&Found { symbol, .. }| {
                user_code::is_compiled_by(symbol, &self.context.crates) || is_own_hook(symbol)
            });
        }
        functions
    }

    /// `source` is where the function stands.
    fn outcome(
        &mut self,
        verdict: Verdict,
        source: Option<&SourceLine>,
        observe: impl FnOnce() -> Option<Arc<Observation>>,
    ) -> Outcome {
        let profile = &self.context.target.profile;
        let mut outcome =
            Outcome::judged("".into(), profile, Origin::CrateFunction, verdict.findings);
        outcome.skip = verdict.skip.map(Box::new);
        if self.context.detail.keeps(&outcome) {
            let location = source.map(|source| self.sources.locate(source));
            for finding in outcome.findings.iter_mut().filter(|finding| finding.location.is_none())
            {
                finding.location = location.clone().map(Box::new);
            }
            let observation = observe();
            outcome.evidence =
                Some(Box::new(Evidence { observation, location, ..Evidence::default() }));
        }
        outcome
    }

    fn note_seen<'m>(&mut self, subprograms: impl Iterator<Item = ir::Subprogram<'m>>) {
        if !self.context.libraries.is_empty() {
            self.survey.seen.extend(subprograms.filter_map(|found| seen(found, self.context)));
        }
    }

    /// Where the function `symbol` stands. One that LLVM merged with another has no debug information
    /// of its own, so it is looked up in the outline, and noted as seen here. That is spared where the
    /// line is not shown and no selected library could miss the function.
    fn source(
        &mut self,
        module: &ir::Module,
        symbol: &str,
        is_shown: bool,
    ) -> Result<Option<SourceLine>> {
        let Some(function) = module.function(symbol) else { return Ok(None) };
        let is_needed = || {
            (self.unit.is_selected && is_shown)
                || self.context.libraries.iter().any(|name| user_code::is_written_in(symbol, name))
        };
        if function.defined_as == symbol || !is_needed() {
            return Ok(function.source_line());
        }
        if self.outline.is_none() {
            self.outline = Some(self.read_outline()?);
        }
        let Some(declared) =
            self.outline.as_ref().and_then(|outline| outline.get(&identity(symbol)))
        else {
            return Ok(function.source_line());
        };
        self.survey.seen.extend(declared.seen.clone());
        Ok(Some(declared.source.clone()))
    }

    fn read_outline(&self) -> Result<FxHashMap<String, Declaration>> {
        let text = self.viewer.view(View::Outline, None)?.ir()?.unwrap_or_default();
        let module = ir::Module::parse(&text);
        let declarations = module.subprograms().map(|found| {
            (
                identity(found.symbol),
                Declaration { source: found.source.clone(), seen: seen(found, self.context) },
            )
        });
        Ok(declarations.collect())
    }
}

/// `None` unless the function is written in a selected library.
fn seen(subprogram: ir::Subprogram, context: &Context) -> Option<Seen> {
    context.libraries.contains(subprogram.path.first()?).then(|| Seen::of(subprogram))
}
