//! Changes in what LLVM is told about an `asm!` block.

use super::{Difference, Level, quoted};
use crate::listing::meaning::Block;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};

/// Blocks that come or go show in the flow instead.
pub fn differences(old: &BTreeSet<Block>, new: &BTreeSet<Block>) -> Vec<Difference> {
    let mut versions = BTreeMap::<&str, (Vec<&Block>, Vec<&Block>)>::new();
    old.iter().for_each(|block| versions.entry(&block.template).or_default().0.push(block));
    new.iter().for_each(|block| versions.entry(&block.template).or_default().1.push(block));
    // Blocks whose template changed are each other's candidates.
    let (mut groups, lone): (Vec<_>, Vec<_>) =
        versions.into_values().partition(|(old, new)| !old.is_empty() && !new.is_empty());
    let (lone_old, lone_new): (Vec<_>, Vec<_>) = lone.into_iter().unzip();
    groups.push((lone_old.concat(), lone_new.concat()));

    let mut sentences = BTreeSet::new();
    for (before, after) in groups {
        let gone: Vec<_> = before.iter().copied().filter(|block| !new.contains(block)).collect();
        let come: Vec<_> = after.iter().copied().filter(|block| !old.contains(block)).collect();
        let (before, after) = (
            if gone.is_empty() { &before } else { &gone },
            if come.is_empty() { &after } else { &come },
        );
        for block in &come {
            sentences.extend(nearest(before.iter().map(|old| changes(old, block))));
        }
        for block in &gone {
            sentences.extend(nearest(after.iter().map(|new| changes(block, new))));
        }
    }
    sentences
        .into_iter()
        .map(|sentence| Difference::new(Level::Ir, abridged(&sentence), sentence))
        .collect()
}

/// Keeps the first few and the last two of a long list of registers.
fn abridged(sentence: &str) -> String {
    let items: Vec<_> = sentence.split(", `").collect();
    match items.len() {
        ..8 => sentence.to_owned(),
        count => format!("{}, {} more, `{}", items[..4].join(", `"), count - 5, items[count - 1]),
    }
}

/// The shortest account among the first candidates; looking at all would be quadratic.
fn nearest(accounts: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    accounts.take(64).min_by_key(|sentences| sentences.concat().len()).unwrap_or_default()
}

fn changes(old: &Block, new: &Block) -> Vec<String> {
    let mut sentences = Vec::new();
    for gained in new.attributes.difference(&old.attributes) {
        sentences.push(format!("`asm!` blocks gain the attribute `{gained}`"));
    }
    for lost in old.attributes.difference(&new.attributes) {
        sentences.push(format!("`asm!` blocks lose the attribute `{lost}`"));
    }
    // By length first, so that `v10` comes after `v9`.
    let [gained, lost] = [(new, old), (old, new)].map(|(a, b)| {
        quoted(
            a.clobbers
                .difference(&b.clobbers)
                .sorted_by_key(|name| (name.trim_end_matches(char::is_numeric), name.len())),
        )
    });
    match (gained.is_empty(), lost.is_empty()) {
        (true, true) => {}
        (false, true) => sentences.push(format!("`asm!` blocks now also clobber {gained}")),
        (true, false) => sentences.push(format!("`asm!` blocks no longer clobber {lost}")),
        (false, false) => {
            sentences.push(format!("`asm!` blocks clobber {gained} instead of {lost}"))
        }
    }
    if old.operands != new.operands {
        let [old, new] = [old, new].map(|block| block.operands.iter().collect::<BTreeSet<_>>());
        let (lost, gained) = (quoted(old.difference(&new)), quoted(new.difference(&old)));
        sentences.push(match (gained.is_empty(), lost.is_empty()) {
            (true, true) => "`asm!` operands differ in number or order".to_owned(),
            (false, true) => format!("`asm!` operands gain the constraint {gained}"),
            (true, false) => format!("`asm!` operands lose the constraint {lost}"),
            (false, false) => {
                format!("`asm!` operands have the constraint {gained} instead of {lost}")
            }
        });
    }
    sentences
}
