//! Packing for the saved run and the page: each value once, and columns of indices that compress well.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::hash::Hash;

pub struct Table<T> {
    /// In the order of first use.
    pub rows: Vec<T>,
    indices: FxHashMap<T, usize>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { rows: Vec::new(), indices: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Table<T> {
    pub fn index(&mut self, row: &T) -> usize {
        self.indices.get(row).copied().unwrap_or_else(|| {
            self.indices.insert(row.clone(), self.rows.len());
            self.rows.push(row.clone());
            self.rows.len() - 1
        })
    }
}

/// Each index as the step from the one before, which is mostly 0 or 1. `None` counts as -1.
pub fn steps(indices: impl Iterator<Item = Option<usize>>) -> Vec<i64> {
    let indices = indices.map(|index| index.map_or(-1, |index| index as i64));
    std::iter::once(0)
        .chain(indices)
        .tuple_windows()
        .map(|(before, index)| index - before)
        .collect()
}

/// Undoes `steps`.
pub fn indices(steps: Vec<i64>) -> impl Iterator<Item = Option<usize>> {
    steps.into_iter().scan(0i64, |index, step| {
        *index = index.saturating_add(step);
        Some(usize::try_from(*index).ok())
    })
}
