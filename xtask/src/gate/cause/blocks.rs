//! Changes in what LLVM is told about an `asm!` block.

use super::{Difference, Level, Loss};
use crate::listing::meaning::Block;
use crate::model::cause::{BlockChange, CodeChange};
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

    let mut found = BTreeSet::new();
    for (before, after) in groups {
        let gone: Vec<_> = before.iter().copied().filter(|block| !new.contains(block)).collect();
        let come: Vec<_> = after.iter().copied().filter(|block| !old.contains(block)).collect();
        let (before, after) = (
            if gone.is_empty() { &before } else { &gone },
            if come.is_empty() { &after } else { &come },
        );
        for block in &come {
            found.extend(nearest(before.iter().map(|old| changes(old, block))));
        }
        for block in &gone {
            found.extend(nearest(after.iter().map(|new| changes(block, new))));
        }
    }
    let difference = |change: BlockChange| Difference {
        loss: change.loses_clobbers().then_some(Loss::Other),
        ..Difference::new(Level::Ir, CodeChange::Block(change), &())
    };
    found.into_iter().map(difference).collect()
}

/// The smallest account among the first candidates; looking at all would be quadratic.
fn nearest(accounts: impl Iterator<Item = Vec<BlockChange>>) -> Vec<BlockChange> {
    let size = |change: &BlockChange| match change {
        BlockChange::GainedAttribute(_) | BlockChange::LostAttribute(_) => 1,
        BlockChange::Clobbers { gained, lost } | BlockChange::Constraints { gained, lost } => {
            (gained.len() + lost.len()).max(1)
        }
    };
    accounts
        .take(64)
        .min_by_key(|changes| changes.iter().map(size).sum::<usize>())
        .unwrap_or_default()
}

pub fn changes(old: &Block, new: &Block) -> Vec<BlockChange> {
    let gained =
        new.attributes.difference(&old.attributes).cloned().map(BlockChange::GainedAttribute);
    let lost = old.attributes.difference(&new.attributes).cloned().map(BlockChange::LostAttribute);
    let mut changes: Vec<_> = gained.chain(lost).collect();
    if old.clobbers != new.clobbers {
        let (gained, lost) = (&new.clobbers - &old.clobbers, &old.clobbers - &new.clobbers);
        changes.push(BlockChange::Clobbers { gained, lost });
    }
    if old.operands != new.operands {
        let [old, new] =
            [old, new].map(|block| block.operands.iter().cloned().collect::<BTreeSet<_>>());
        changes.push(BlockChange::Constraints { gained: &new - &old, lost: &old - &new });
    }
    changes
}
