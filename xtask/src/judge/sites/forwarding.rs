//! A load whose value a store earlier in its basic block has just written.

use crate::listing::ir::{Action, Step};

/// The nearest ordinary store before `load` in its basic block that has all its bytes, if no step
/// between the two is known to write any of them.
pub fn feeding_store(steps: &[Step], load: usize) -> Option<usize> {
    let read = steps[load].memory.as_ref()?;
    let mut earlier = (0..load).rev().take_while(|&at| !matches!(steps[at].action, Action::Start));
    let (store, written) = earlier.find_map(|at| {
        let own = steps[at].memory.as_ref().filter(|_| steps[at].writes())?;
        let overlaps = own.address.base == read.address.base
            && !own.address.is_apart_from(own.bits, &read.address, read.bits);
        overlaps.then_some((at, own))
    })?;
    let skipped = read.address.offset?.checked_sub(written.address.offset?)?;
    let end = u32::try_from(skipped).ok()?.checked_mul(8)?.checked_add(read.bits?)?;
    let is_ordinary = steps[store].instruction.opcode == "store" && !steps[store].is_site();
    (is_ordinary && end <= written.bits?).then_some(store)
}

/// Whether the load may take the stored value, although an acquire stands between them. Another
/// thread can write there without a race only after a release, and before a later acquire.
pub fn may_be_forwarded(steps: &[Step], load: usize) -> bool {
    let Some(store) = feeding_store(steps, load) else { return false };
    let between = &steps[store + 1..load];
    let hands_over = |(at, step): (usize, &Step)| {
        // No thread gets in between the halves of one access, but it may during a block.
        let later = &between[at + usize::from(step.memory.is_some())..];
        matches!(step.action, Action::Call(_))
            || (step.keeps_above(&steps[store])
                && later.iter().any(|own| own.keeps_below(&steps[load])))
    };
    !between.iter().enumerate().any(hands_over)
}
