//! Groups the cases of one target into compiler calls.

use crate::model::{Case, Setup, Source};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::sync::Arc;

/// Above this, rustc's time for each function starts to grow.
const MOST_ITEMS: usize = 4096;
/// Small enough that editing one file recompiles little more than that file.
pub const MOST_MODULES: usize = 128;

/// Cases with one `Setup`.
pub type Batch = Vec<Case>;

pub fn batches(cases: Vec<Case>) -> Vec<Batch> {
    let mut batches = Vec::new();
    for group in by_setup(cases) {
        let (mut items, mut modules) = (Vec::new(), Vec::new());
        for case in group {
            match case.source {
                Source::Items(_) => items.push(case),
                Source::Module { .. } => modules.push(case),
                Source::File { .. } => batches.push(vec![case]),
            }
        }
        cut(items, &mut batches, |batch| batch.len() == MOST_ITEMS);
        for layer in without_clashes(modules) {
            // Cuts depend on names, not positions, so adding a file leaves the other batches cached.
            let ends_batch = |case: &Case| {
                FxBuildHasher
                    .hash_one(case.checks.first().map(|check| &check.name))
                    .is_multiple_of(61)
            };
            cut(layer, &mut batches, |batch| {
                batch.len() == MOST_MODULES
                    || (batch.len() >= MOST_MODULES / 2 && batch.last().is_some_and(ends_batch))
            });
        }
    }
    batches
}

fn by_setup(cases: Vec<Case>) -> Vec<Vec<Case>> {
    let mut groups: Vec<Vec<Case>> = Vec::new();
    let mut positions: FxHashMap<Arc<Setup>, usize> = FxHashMap::default();
    for case in cases {
        let position = *positions.entry(case.setup.clone()).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(case);
    }
    groups
}

/// Spreads modules over layers so that no symbol occurs twice in one.
fn without_clashes(modules: Vec<Case>) -> Vec<Vec<Case>> {
    let mut layers: Vec<Vec<Case>> = Vec::new();
    let mut first_free: FxHashMap<String, usize> = FxHashMap::default();
    for case in modules {
        let Source::Module { symbols, .. } = &case.source else { continue };
        let layer =
            symbols.iter().filter_map(|symbol| first_free.get(symbol)).copied().max().unwrap_or(0);
        first_free.extend(symbols.iter().map(|symbol| (symbol.clone(), layer + 1)));
        layers.resize_with(layers.len().max(layer + 1), Vec::new);
        layers[layer].push(case);
    }
    layers
}

fn cut(cases: Vec<Case>, batches: &mut Vec<Batch>, is_full: impl Fn(&[Case]) -> bool) {
    let mut batch = Vec::new();
    for case in cases {
        batch.push(case);
        if is_full(&batch) {
            batches.push(std::mem::take(&mut batch));
        }
    }
    batches.extend(Some(batch).filter(|batch| !batch.is_empty()));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Emit;

    fn module(name: &str, opt_level: &str, symbols: &[&str]) -> Case {
        let symbols = symbols.iter().map(|&symbol| symbol.to_owned()).collect();
        let source = Source::Module { text: name.into(), path: None, symbols };
        Case {
            setup: Setup::library(opt_level, Emit::IR, "").into(),
            source,
            checks: Vec::new(),
            skip: None,
        }
    }

    #[test]
    fn cases_share_a_call_unless_flags_or_symbols_clash() {
        let cases = vec![
            module("a", "3", &["f"]),
            module("b", "s", &["g"]),
            module("c", "3", &["g"]),
            module("d", "3", &["h", "f"]),
        ];
        let names =
            |batch: &Batch| batch.iter().map(|case| &**case.source.text()).collect::<String>();
        assert_eq!(batches(cases).iter().map(names).collect::<Vec<_>>(), ["ac", "d", "b"]);
    }
}
