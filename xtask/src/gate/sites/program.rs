//! The functions of a crate and its dependencies, as one compiler built them for one profile.

use super::body::{Body, Detail};
use super::place::{has_same_source, without_library_modules};
use crate::listing::ir;
use crate::model::line_table::{Frame, LineTable, SourceSite};
use crate::model::meaning::Observation;
use crate::model::{Outcome, without_ordinal};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// Texts and tables are shared, so their addresses stand for a function's code.
type Addresses = (*const u8, *const LineTable);

/// The parsed texts, which a `Program` borrows.
pub struct Modules<'a> {
    outcomes: &'a [&'a Outcome],
    unselected: &'a [&'a Outcome],
    parsed: Vec<(Addresses, ir::Module<'a>, &'a LineTable)>,
}

pub struct Program<'p> {
    bodies: FxHashMap<Addresses, Body<'p>>,
    /// The functions that have an outcome, and those that only lead to one.
    by_name: FxHashMap<String, Addresses>,
    pub outcomes: &'p [&'p Outcome],
    /// The paths of the outcomes that have a line table.
    paths: FxHashSet<&'p str>,
    /// The same, by what is left of them without the standard library's modules.
    short_paths: HashMap<Cow<'p, str>, Vec<&'p str>>,
    /// Every place that left code in one of them.
    places: FxHashSet<&'p SourceSite>,
}

fn addresses(ir: &str, lines: &Option<Arc<LineTable>>) -> Option<Addresses> {
    Some((ir.as_ptr(), Arc::as_ptr(lines.as_ref()?)))
}

/// The path of a crate's function, without the crate that compiled it.
pub fn path(function: &Outcome) -> &str {
    without_ordinal(function.name.split_once('/').map_or("", |(_, path)| path))
}

impl<'a> Modules<'a> {
    pub fn parse(outcomes: &'a [&'a Outcome], unselected: &'a [&'a Outcome]) -> Self {
        let of_crate = outcomes.iter().chain(unselected).filter(|own| own.origin.is_crate());
        let texts = of_crate.flat_map(|own| own.copies()).flat_map(|seen| {
            let callees = seen.callees.iter().map(|callee| (&callee.ir, &callee.lines));
            [(&seen.ir, &seen.lines)].into_iter().chain(callees)
        });
        let texts = texts.filter_map(|(ir, own)| Some((addresses(ir, own)?, ir, own.as_deref()?)));
        let parsed = texts.unique_by(|(addresses, ..)| *addresses);
        let parsed = parsed.map(|(addresses, ir, lines)| (addresses, ir::Module::parse(ir), lines));
        Self { outcomes, unselected, parsed: parsed.collect() }
    }
}

impl<'p> Program<'p> {
    pub fn new(modules: &'p Modules<'p>) -> Self {
        let bodies = modules.parsed.iter().filter_map(|(addresses, module, lines)| {
            Some((*addresses, Body::new(module.functions().next()?, lines)?))
        });
        let frames = modules.parsed.iter().flat_map(|(.., lines)| &lines.frames);
        let mut program = Self {
            bodies: bodies.collect(),
            by_name: FxHashMap::default(),
            outcomes: modules.outcomes,
            paths: FxHashSet::default(),
            short_paths: HashMap::new(),
            places: frames.filter_map(Frame::site).collect(),
        };
        for outcome in modules.unselected.iter().chain(modules.outcomes) {
            let Some(seen) = outcome.observation() else { continue };
            let Some(own) = addresses(&seen.ir, &seen.lines) else { continue };
            program.by_name.insert(path(outcome).to_owned(), own);
            for callee in &seen.callees {
                if let Some(addresses) = addresses(&callee.ir, &callee.lines) {
                    program.by_name.entry(ir::stable_path(&callee.name)).or_insert(addresses);
                }
            }
        }
        let has_lines = |own: &&&Outcome| own.observation().is_some_and(|own| own.lines.is_some());
        program.paths = modules.outcomes.iter().filter(has_lines).map(|own| path(own)).collect();
        let paths = program.paths.iter().copied();
        program.short_paths = paths.into_group_map_by(|path| without_library_modules(path));
        program
    }

    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    /// `None` without a line table.
    pub fn body(&self, seen: &Observation) -> Option<&Body<'p>> {
        self.bodies.get(&addresses(&seen.ir, &seen.lines)?)
    }

    /// The function `name`, if it leads to a site. The copy that `caller` reaches comes first, since
    /// the optimiser fits a copy to the calls in its codegen unit.
    pub fn callee(&self, name: &str, caller: &Observation) -> Option<&Body<'p>> {
        let any = *self.by_name.get(name)?;
        let own = caller.callees.iter().find(|callee| *callee.name == *name);
        self.bodies.get(&own.and_then(|own| addresses(&own.ir, &own.lines)).unwrap_or(any))
    }

    pub fn has_body(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// One of each kind of site in the function `name` and in those that it leads to.
    pub fn sites_behind(&self, name: &str, caller: &Observation) -> Vec<&ir::Step<'p>> {
        let (mut pending, mut seen) = (vec![name], FxHashSet::from_iter([name]));
        let mut sites = BTreeMap::new();
        while let Some(name) = pending.pop() {
            let Some(body) = self.callee(name, caller) else { continue };
            for (step, detail) in body.steps.iter().zip(&body.details) {
                sites.extend(detail.site.as_ref().map(|site| (site, step)));
                let callee = detail.callee.as_ref().map(|own| &*own.name);
                pending.extend(callee.filter(|name| seen.insert(name)));
            }
        }
        sites.into_values().collect()
    }

    /// The innermost frame of each call in `body` that leads to a site.
    pub fn calls_of_sites(&self, body: &Body) -> Vec<Option<usize>> {
        let leads = |own: &&Detail| own.callee.as_ref().is_some_and(|own| self.has_body(&own.name));
        body.details.iter().filter(leads).map(|detail| detail.frame).collect()
    }

    /// `name`, if that function has an outcome.
    pub fn function(&self, name: &str) -> Option<&'p str> {
        self.paths.get(name).copied()
    }

    /// The one function that `other` lacks and that is `name` with its library types in other modules.
    pub fn moved(&self, name: &str, other: &Self) -> Option<&'p str> {
        let alike = self.short_paths.get(&*without_library_modules(name))?.iter().copied();
        alike.filter(|path| other.function(path).is_none()).exactly_one().ok()
    }

    pub fn has_own_lines(&self, name: &str) -> bool {
        let body = self.by_name.get(name).and_then(|own| self.bodies.get(own));
        body.is_some_and(|body| has_same_source(&body.lines.function, name))
    }

    pub fn has_code_from(&self, place: &SourceSite) -> bool {
        self.places.contains(place)
    }
}
