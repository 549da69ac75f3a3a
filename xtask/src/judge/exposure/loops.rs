//! The marks that known bugs leave on the instructions of one atomic.

use super::Mark;
use super::conditions::Site;
use super::subject::{Code, Subject};
use crate::listing::ir::Atomic;
use crate::machine::analyse::{AccessKind, Direction, Event, Flow};
use crate::model::Fault;
use crate::model::execution::ExecutionFault;
use crate::model::fault::{AssemblyFault, Trace};
use crate::model::meaning::is_outlined;
use itertools::Itertools;

fn is_link(event: &Event) -> bool {
    event.kind() == Some(AccessKind::LoadLinked)
}

fn is_store_conditional(event: &Event) -> bool {
    matches!(event.kind(), Some(AccessKind::StoreConditional { .. }))
}

fn is_half_of_pair(event: &Event) -> bool {
    is_link(event) || is_store_conditional(event)
}

/// The compiler's own load-linked instructions.
pub fn links<'c>(code: &'c Code) -> impl Iterator<Item = usize> + 'c {
    code.flow().nodes_where(is_link).filter(|&node| !code.graph.is_hand_written(node))
}

/// The nodes on the paths from `link` to its store-conditional, and whether any path goes elsewhere.
pub fn reservation(flow: &Flow, link: usize) -> (Vec<usize>, bool) {
    let after = flow.reach([link], Direction::Forward, is_half_of_pair);
    let stores = after.iter().copied().filter(|&node| is_store_conditional(flow.event(node)));
    let before = flow.reach(stores, Direction::Backward, is_half_of_pair);
    let later = after.into_iter().filter(|&node| !is_store_conditional(flow.event(node)));
    let (inside, outside): (Vec<_>, Vec<_>) =
        later.partition(|node| !is_link(flow.event(*node)) && before.binary_search(node).is_ok());
    (inside, !outside.is_empty())
}

/// One mark for each atomic that fits `site` and that one of `nodes` may stand for.
fn marks<'a>(
    subject: &Subject<'_, 'a>,
    site: &Site,
    nodes: impl Iterator<Item = usize>,
    fault: Fault,
) -> Option<Vec<Mark<'a>>> {
    let code = subject.code()?;
    let found = nodes.flat_map(|node| subject.fitting(site, node).map(move |own| (own, node)));
    let found = found.unique_by(|(atomic, _)| atomic.instruction.line.as_ptr());
    let mark = |(atomic, node): (&Atomic<'a>, _)| {
        Mark::new(fault.clone(), atomic.instruction, code.quote_node(node))
    };
    Some(found.map(mark).collect())
}

/// Loops that a path leaves without trying to store.
pub fn skipped_stores<'a>(subject: &Subject<'_, 'a>, site: &Site) -> Option<Vec<Mark<'a>>> {
    let code = subject.code_with(site)?;
    let skipping = links(code).filter(|&link| reservation(code.flow(), link).1);
    marks(subject, site, skipping, AssemblyFault::WinnerNotWritten.into())
}

/// Exclusive accesses of two registers, as against a call of a helper.
pub fn wide_pairs<'a>(subject: &Subject<'_, 'a>, site: &Site) -> Option<Vec<Mark<'a>>> {
    let code = subject.code_with(site)?;
    let bits = 2 * u16::from(code.description().word_bits);
    let is_wide =
        |&link: &usize| code.flow().event(link).access().is_some_and(|own| own.bits == bits);
    marks(subject, site, links(code).filter(is_wide), ExecutionFault::SwappedHalves.into())
}

pub fn barriers<'a>(subject: &Subject<'_, 'a>, site: &Site) -> Option<Vec<Mark<'a>>> {
    let code = subject.code_with(site)?;
    let barriers = code.flow().nodes_where(|event| matches!(event, Event::Barrier(_)));
    let compiled = barriers.filter(|&node| !code.graph.is_hand_written(node));
    marks(subject, site, compiled, AssemblyFault::CompilerFenceEmitsBarrier.into())
}

/// Calls of an outlined function that takes a reservation and returns with it.
pub fn outlined_halves<'a>(subject: &Subject<'_, 'a>) -> Option<Vec<Mark<'a>>> {
    let code = subject.code_if_it_names(is_outlined)?;
    let machine = code.machine;
    let keeps_reservation = |name: &str| {
        machine.module.function(name).is_some_and(|callee| {
            let flow = callee.graph(&machine.analyser).flow;
            let ends = |own: &Event| is_half_of_pair(own) || *own == Event::ClearReservation;
            flow.reach(flow.nodes_where(is_link), Direction::Forward, ends).contains(&Flow::EXIT)
        })
    };
    let calls = code.flow().nodes_where(|event| {
        matches!(event, Event::Call(Some(name)) if is_outlined(name) && keeps_reservation(name))
    });
    // A wide load takes a reservation and never stores.
    let stores_later = |&call: &usize| {
        let is_end = |own: &Event| is_half_of_pair(own) || matches!(own, Event::Call(_));
        let later = code.flow().reach([call], Direction::Forward, is_end);
        later.into_iter().any(|node| is_store_conditional(code.flow().event(node)))
    };
    let fault = Fault::Traced(Trace::OutlinedHalfOfPair);
    marks(subject, &Site::default(), calls.filter(stores_later), fault)
}
