//! Which steps a site keeps on their side of it.

use super::{Action, Step};
use crate::model::atomic::Ordering;

impl Step<'_> {
    /// Whether `earlier`, which comes before this step, must stay there.
    pub fn keeps_above(&self, earlier: &Self) -> bool {
        must_precede(earlier, self)
    }

    /// Whether `later`, which comes after this step, must stay there.
    pub fn keeps_below(&self, later: &Self) -> bool {
        must_precede(self, later)
    }

    /// Whether the cleaned text says that `site` has no bearing on this access. That is what becomes
    /// of `noalias` when a function is inlined.
    pub fn is_apart_by_scope(&self, site: &Self) -> bool {
        let scopes = |step: &Self, name: &str| {
            let list =
                step.instruction.line.split_once(name).and_then(|(_, rest)| rest.split_once('}'));
            list.into_iter().flat_map(|(list, _)| list.split(", "))
        };
        scopes(self, "!alias.scope !{")
            .any(|own| scopes(site, "!noalias !{").any(|other| other == own))
    }

    /// Whether it happens for its own sake, in order with all others that do.
    fn is_observable(&self) -> bool {
        match &self.action {
            Action::Block(block) => block.side_effect,
            Action::Atomic(atomic) => atomic.volatile,
            _ => self.is_site(),
        }
    }

    /// Whether others can tell that it reads or writes.
    fn is_shared(&self) -> bool {
        match &self.memory {
            Some(memory) => !memory.is_private || self.is_site(),
            None => {
                self.reads()
                    || self.writes()
                    || self.is_site() && !matches!(self.action, Action::Block(_))
            }
        }
    }

    fn has_ordering(&self, wanted: impl Fn(Ordering) -> bool) -> bool {
        let is_barrier = matches!(self.action, Action::Barrier(_));
        is_barrier
            || self
                .atomic()
                .is_some_and(|own| own.ordering.into_iter().chain(own.failure).any(&wanted))
    }
}

/// What sites order, by the LLVM Language Reference: "Volatile Memory Accesses", "Atomic Memory
/// Ordering Constraints" and the `memory` attribute. Two ordinary accesses are not looked at.
fn must_precede(earlier: &Step, later: &Step) -> bool {
    if !earlier.is_site() && !later.is_site() {
        return false;
    }
    let is_call = |step: &Step| matches!(step.action, Action::Call(_) | Action::Return);
    if is_call(earlier) || is_call(later) {
        let site = if earlier.is_site() { earlier } else { later };
        return site.is_observable() || site.is_shared();
    }
    if earlier.is_observable() && later.is_observable() {
        return true;
    }
    if !earlier.is_shared() || !later.is_shared() {
        return false;
    }
    let is_fence = |step: &Step| step.memory.is_none() && !matches!(step.action, Action::Block(_));
    let is_block = |step: &Step| matches!(step.action, Action::Block(_));
    let is_unshared =
        |step: &Step| !step.is_site() && step.memory.as_ref().is_some_and(|own| own.is_unshared);
    if (is_unshared(earlier) && !is_block(later)) || (is_unshared(later) && !is_block(earlier)) {
        return false;
    }
    let (acquires, releases) = (
        |step: &Step| step.has_ordering(Ordering::acquires) && (step.reads() || is_fence(step)),
        |step: &Step| step.has_ordering(Ordering::releases) && (step.writes() || is_fence(step)),
    );
    let is_seq_cst = |step: &Step| step.has_ordering(|ordering| ordering == Ordering::SeqCst);
    let conflict = (earlier.writes() && (later.reads() || later.writes()))
        || (earlier.reads() && later.writes());
    let may_overlap = || match (&earlier.memory, &later.memory) {
        (Some(a), Some(b)) => !a.address.is_apart_from(a.bits, &b.address, b.bits),
        _ => false,
    };
    acquires(earlier)
        || releases(later)
        || (is_seq_cst(earlier) && is_seq_cst(later))
        // A fence gives its ordering to the atomics on its other side.
        || (acquires(later) && is_fence(later) && earlier.is_site() && earlier.reads())
        || (releases(earlier) && is_fence(earlier) && later.is_site() && later.writes())
        || (conflict && (is_block(earlier) || is_block(later)))
        || (earlier.atomic().is_some() && later.atomic().is_some() && may_overlap())
}
