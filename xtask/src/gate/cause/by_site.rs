//! Joins the comparison of a crate's function site by site with that of its flows.
//!
//! The sites tell what changed in the IR. The flows add what the back end does differently.

use super::{Analysis, Difference, Level};
use crate::model::cause::{CodeChange, FlowChange};
use crate::model::event::{Kind, Role};

pub fn join(mut by_site: Analysis, by_flow: &Analysis) -> Analysis {
    let of_ir = || by_flow.differences.iter().filter(|own| own.level == Level::Ir);
    for difference in &mut by_site.differences {
        let alike = of_ir().filter(|own| tells_of(own, &difference.change));
        difference.formerly = alike.map(|own| own.fingerprint).collect();
    }
    // Where the IR has other events, as after inlining, other instructions are only their effect.
    let of_ir = || of_ir().filter_map(flow_change);
    let has_same_events = by_flow.gap.is_none() && !of_ir().any(is_replacement);
    // Where only one side unrolls a loop, its barriers are on other paths for that alone.
    let has_same_paths = has_same_events && of_ir().next().is_none() && !by_site.has_other_copies;
    let is_of_back_end = |difference: &&Difference| match flow_change(difference) {
        _ if difference.level == Level::Ir => false,
        Some(FlowChange::BarriersReplaced { gone, come })
            if !gone.is_empty() && !come.is_empty() =>
        {
            true
        }
        // Each side's own rules have found every atomic in an instruction of its operation and width.
        // Which of several that is depends on how the result is used.
        Some(FlowChange::OtherAtomicForm(_)) => false,
        // No barrier has left or joined a path, and the rules have placed each.
        Some(FlowChange::BarriersRearranged) => false,
        Some(FlowChange::Replaced { gone, come }) if gone.is_empty() || come.is_empty() => {
            has_same_events && difference.role == Some(Role::Opaque)
        }
        Some(change) if is_replacement(change) => has_same_events,
        // The layout of blocks decides which paths seem to lead from one atomic to the next.
        _ => has_same_paths && difference.role == Some(Role::Barrier),
    };
    let is_respelt = by_site.differences.iter().any(|own| own.change.is_of_block_text());
    let of_back_end = by_flow.differences.iter().filter(is_of_back_end).filter(|_| !is_respelt);
    by_site.differences.extend(of_back_end.cloned());
    Analysis { gap: by_flow.gap.or(by_site.gap), ..by_site }
}

fn flow_change(difference: &Difference) -> Option<&FlowChange> {
    match &difference.change {
        CodeChange::IrFlow(change) | CodeChange::Flow(change) => Some(change),
        _ => None,
    }
}

/// As against a change in the order of the same events.
fn is_replacement(change: &FlowChange) -> bool {
    use FlowChange::*;
    matches!(
        change,
        Replaced { .. }
            | BarriersReplaced { .. }
            | BarrierWeakened(_)
            | Orders { .. }
            | OtherAtomicForm(_)
            | OtherForm(_)
    )
}

/// Whether the flows' `difference` is about the same kind of site as `change`.
fn tells_of(difference: &Difference, change: &CodeChange) -> bool {
    let kind = match change {
        CodeChange::Site(change) => change.changed_kind(),
        _ => None,
    };
    kind.is_some_and(|kind| match flow_change(difference) {
        Some(flow) => flow.kinds().into_iter().any(|own| own.without_order() == kind),
        None => kind == Kind::AsmBlock,
    })
}
