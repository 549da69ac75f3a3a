//! Tells the loads that AArch64's load and store optimiser replaces by the register of a store.
//!
//! The pass looks back from a load within its basic block. It gives up at a call, and at whatever may
//! write the same bytes, as a barrier instruction may. It does not look at orderings.

use super::subject::{Subject, is_among};
use crate::judge::sites::feeding_store;
use crate::listing::ir::{Action, AtomicKind, Instruction, Step};
use crate::model::Finding;

/// Whether `finding`, which is about `sites`, is only of such loads. One that has moved has an
/// instruction.
pub fn explains(finding: &Finding, sites: &[Instruction], subject: &Subject) -> bool {
    let steps = subject.function.steps().steps;
    let lost = subject.code.iter().flat_map(|code| code.lost_loads);
    let mut own = lost.filter(|(site, _)| is_among(sites, *site)).peekable();
    finding.instruction().is_none()
        && own.peek().is_some()
        && own.all(|&(_, load)| is_within_reach(&steps, load))
}

fn is_within_reach(steps: &[Step], load: usize) -> bool {
    let is_apart = |step: &Step| {
        step.memory.as_ref().zip(steps[load].memory.as_ref()).is_some_and(|(own, read)| {
            own.is_unshared
                || own.address.is_apart_from(own.bits, &read.address, read.bits)
                || step.is_apart_by_scope(&steps[load])
                || steps[load].is_apart_by_scope(step)
        })
    };
    let is_passed = |step: &Step| match &step.action {
        Action::Call(_) | Action::Barrier(_) => false,
        Action::Atomic(own) if own.kind == AtomicKind::Fence => own.sync_scope.is_some(),
        _ => !step.writes() || is_apart(step),
    };
    feeding_store(steps, load).is_some_and(|store| steps[store + 1..load].iter().all(is_passed))
}
