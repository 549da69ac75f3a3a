//! Chooses the functions without a site that a comparison of a crate needs.
//!
//! A call orders what the sites of its callee order, so a function that only calls `unlock` is compared too.

use super::sites::path;
use crate::listing::ir;
use crate::model::{Origin, Outcome, Run, without_ordinal};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// What one run has of a profile.
pub struct Chosen<'a> {
    /// Sorted by name.
    pub checks: Vec<&'a Outcome>,
    /// The functions that lead to a site and that the user did not select. A check may call them.
    pub unselected: Vec<&'a Outcome>,
}

/// `outcomes` are those of each of `runs` on `profile`.
pub fn choose<'a>(
    runs: [&'a Run; 2],
    outcomes: [&'a [Outcome]; 2],
    profile: &str,
) -> [Chosen<'a>; 2] {
    let spares =
        runs.map(|run| run.spares.iter().filter(|own| own.profile.name == profile).collect_vec());
    let checks =
        || outcomes.into_iter().flatten().filter(|own| own.origin == Origin::CrateFunction);
    let names: FxHashSet<_> = checks().map(|own| without_ordinal(&own.name)).collect();
    let leading = leading_to_sites(checks().chain(spares.iter().flatten().copied()));
    [0, 1].map(|side| {
        let needed = spares[side].iter().copied().filter(|own| {
            leading.contains(path(own)) || names.contains(without_ordinal(&own.name))
        });
        let (selected, unselected): (Vec<_>, _) =
            needed.partition(|own| runs[side].has_plain_function(own));
        let checks = outcomes[side].iter().merge_by(selected, |a, b| a.name <= b.name);
        Chosen { checks: checks.dedup_by(|a, b| a.name == b.name).collect(), unselected }
    })
}

/// The paths of those that have a site, or call one that leads to a site.
fn leading_to_sites<'a>(functions: impl Iterator<Item = &'a Outcome>) -> FxHashSet<&'a str> {
    let (mut pending, mut callers) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
    for outcome in functions {
        for seen in outcome.copies() {
            let module = ir::Module::parse(&seen.ir);
            let Some(function) = module.functions().next() else { continue };
            if function.has_sites() || seen.callees.iter().any(|callee| !callee.ir.is_empty()) {
                pending.push(path(outcome));
                continue;
            }
            for callee in function.calls().filter_map(|call| call.callee) {
                callers.entry(ir::stable_path(callee)).or_default().push(path(outcome));
            }
        }
    }
    let mut found = FxHashSet::default();
    while let Some(name) = pending.pop() {
        found.insert(name);
        pending.extend(callers.remove(name).into_iter().flatten());
    }
    found
}
