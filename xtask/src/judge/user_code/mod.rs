//! Finds and judges the functions of a user's crate, about which no case makes a claim.

mod arms;
pub mod culprits;
pub mod interface;
mod lines;
mod names;
pub mod reach;
pub mod unseen;

use super::{exposure, sites};
use crate::listing::Listing;
use crate::listing::ir;
use crate::model::meaning::is_outlined;
use crate::model::{CompilerInfo, Target};
use itertools::Itertools;
pub use lines::Packages;
pub use names::{identity, is_compiled_by, is_hook, is_written_in, stable_name};
use rustc_hash::{FxHashMap, FxHashSet};

/// A function of a listing.
pub struct Found<'a> {
    pub symbol: &'a str,
    /// Whether it holds an atomic, a barrier, a volatile access or hand-written assembly.
    pub synchronises: bool,
}

/// Every function that has code, those of `global_asm!` and `naked_asm!` too.
pub fn functions<'a>(listing: &'a Listing<'a>) -> Vec<Found<'a>> {
    let compiled = listing.ir.iter().flat_map(ir::Module::functions);
    let mut found: Vec<_> = compiled
        .map(|function| Found { symbol: function.name, synchronises: function.has_sites() })
        .collect();
    if listing.ir.as_ref().is_some_and(|module| module.module_asm().next().is_some()) {
        let known: FxHashSet<_> = found.iter().map(|function| function.symbol).collect();
        let assembled = listing.asm.iter().flat_map(|module| module.functions());
        let symbols = assembled.map(|function| function.name);
        let written = symbols.filter(|name| !known.contains(name) && !is_outlined(name));
        found.extend(written.map(|symbol| Found { symbol, synchronises: true }));
    }
    found
}

/// The functions for whose symbol `is_root` holds, and those that they lead to.
///
/// A listing with dead code also holds what was inlined from other crates, such as `core`'s
/// compare-exchange with an arm for every ordering. No path from a crate's own functions leads there.
pub fn functions_from<'a>(
    listing: &'a Listing<'a>,
    is_root: impl Fn(&str) -> bool,
) -> Vec<Found<'a>> {
    let mut found = functions(listing);
    let roots = found.iter().map(|function| function.symbol).filter(|symbol| is_root(symbol));
    let reached = listing.ir.as_ref().map(|module| reached(module, roots)).unwrap_or_default();
    found.retain(|function| reached.contains(function.symbol));
    found
}

/// `symbols`, and all that they name, directly or not: by a call, a function pointer or a vtable.
fn reached<'a>(
    module: &ir::Module<'a>,
    symbols: impl IntoIterator<Item = &'a str>,
) -> FxHashSet<&'a str> {
    let globals: FxHashMap<_, _> = module.globals().map(|own| (own.name, own)).collect();
    let mut queue = symbols.into_iter().collect_vec();
    let mut reached: FxHashSet<_> = queue.iter().copied().collect();
    while let Some(symbol) = queue.pop() {
        let named = globals.get(symbol).into_iter().flat_map(ir::Global::references);
        queue.extend(named.filter(|&name| reached.insert(name)));
    }
    reached
}

pub struct Judge<'a> {
    sites: sites::Judge<'a>,
    exposure: exposure::Judge<'a>,
}

impl<'a> Judge<'a> {
    pub fn new(
        listing: &'a Listing<'a>,
        target: &'a Target,
        compiler: &CompilerInfo,
        is_optimised: bool,
    ) -> Self {
        let exposure = exposure::Judge::new(listing, target, compiler, is_optimised);
        Self { sites: sites::Judge::new(listing, target), exposure }
    }

    /// What the search for known bugs has found or explained stands apart.
    pub fn judge(&self, symbol: &str) -> (sites::Judgement<'a>, Vec<exposure::Traced>) {
        let mut judgement = self.sites.judge(symbol);
        let traced = self.exposure.judge(symbol, &mut judgement);
        (judgement, traced)
    }
}
