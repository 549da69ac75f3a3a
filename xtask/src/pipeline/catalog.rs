//! Looks up single checks, for `show` and the reference pages.

use super::work::Work;
use crate::model::{Detail, Expectation, Outcome, Profile, Scope, Target};
use crate::plan::{self, Extent};
use crate::suite::Suite;
use crate::toolchain::Toolchain;
use anyhow::Result;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

pub struct Catalog<'a> {
    pub toolchain: &'a Toolchain,
    suite: &'a Suite,
    is_built_in: bool,
}

/// A check that was run, with its evidence and what was expected of it.
pub struct Entry {
    pub target: Arc<Target>,
    pub outcome: Outcome,
    /// `None` for the checks under `ui/` and `run/`.
    pub expectation: Option<Expectation>,
    pub symbol: Option<Arc<str>>,
}

impl<'a> Catalog<'a> {
    pub fn new(toolchain: &'a Toolchain, suite: &'a Suite, is_built_in: bool) -> Self {
        Self { toolchain, suite, is_built_in }
    }

    /// The profiles that `--target` would select, less those that the compiler does not have.
    pub fn profiles(&self, selectors: &[String]) -> Result<Vec<Profile>> {
        let scope = Scope { targets: selectors.to_vec(), ..Scope::default() };
        let wanted = if selectors.is_empty() {
            self.suite.profiles(&self.toolchain.info)
        } else {
            Vec::new()
        };
        let chosen = plan::choose(&scope, &self.toolchain.triples()?, &wanted, self.is_built_in)?;
        Ok(chosen
            .by_triple
            .into_iter()
            .flatten()
            .filter(|chosen| chosen.is_known)
            .map(|chosen| chosen.profile)
            .collect())
    }

    /// The names on `profile` that `wanted` accepts. Builds no case.
    pub fn names(
        &self,
        profile: &Profile,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<BTreeSet<String>> {
        let names = RefCell::new(BTreeSet::new());
        let record = |name: &str| {
            if wanted(name) {
                names.borrow_mut().insert(name.to_owned());
            }
            false
        };
        self.plan(profile, &record)?;
        Ok(names.into_inner())
    }

    /// What the checks on `profile` whose names `wanted` accepts expect. Compiles nothing.
    pub fn expectations(
        &self,
        profile: &Profile,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Expectation>> {
        Ok(self.plan(profile, wanted)?.checks().map(|check| check.expectation.clone()).collect())
    }

    /// Runs the checks on `profile` whose names `wanted` accepts.
    pub fn entries(&self, profile: &Profile, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Entry>> {
        let work = self.plan(profile, wanted)?;
        let target = work.target.clone();
        let mut checks: FxHashMap<_, _> =
            work.checks().map(|check| (check.name.clone(), check.clone())).collect();
        let done = work.run(self.toolchain, Detail::Everything);
        done.errors.into_iter().next().map_or(Ok(()), Err)?;
        let entry = |outcome: Outcome| {
            let (expectation, symbol) =
                checks.remove(&outcome.name).map(|check| (check.expectation, check.symbol)).unzip();
            Entry { target: target.clone(), outcome, expectation, symbol: symbol.flatten() }
        };
        Ok(done.outcomes.into_iter().map(entry).collect())
    }

    fn plan(&self, profile: &Profile, wanted: &dyn Fn(&str) -> bool) -> Result<Work> {
        let extent = if self.is_built_in { Extent::Everything } else { Extent::Suite };
        Work::plan(self.toolchain, self.toolchain.target(profile)?, extent, self.suite, wanted)
    }
}
