//! The marks that known bugs leave on the instructions of one atomic.

use super::conditions::Site;
use super::subject::{Code, Subject, is_among};
use super::{Mark, is_of_the_value};
use crate::judge::atomics::reservations::is_link;
use crate::judge::sites;
use crate::machine::analyse::Event;
use crate::model::execution::ExecutionFault;
use crate::model::fault::AssemblyFault;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The compiler's own instructions whose event is `wanted`.
pub fn compiled<'c>(
    code: &'c Code,
    wanted: fn(&Event) -> bool,
) -> impl Iterator<Item = usize> + 'c {
    code.flow().nodes_where(wanted).filter(|&node| !code.graph.is_hand_written(node))
}

/// Exclusive accesses of two registers, as against a call of a helper.
pub fn wide_pairs<'a>(subject: &Subject<'_, 'a>, site: &Site) -> Option<Vec<Mark<'a>>> {
    let code = subject.code_with(site)?;
    let bits = 2 * u16::from(code.description().word_bits);
    let is_wide =
        |&link: &usize| code.flow().event(link).access().is_some_and(|own| own.bits == bits);
    // With its halves the other way round, the code is that of the other byte order.
    let twin = code.machine.target.with_other_endian();
    let swapped = sites::Judge::new(code.machine.listing, &twin).judge(subject.function.name);
    let wrong = swapped.findings.iter().filter(|own| is_of_the_value(&own.finding));
    let unexplained =
        &wrong.flat_map(|own| &own.sites).chain(&swapped.untied).copied().collect_vec();
    let marks = compiled(code, is_link).filter(is_wide).flat_map(|link| {
        let mark = move |site| Mark {
            explains_value: !is_among(unexplained, site),
            ..Mark::new(ExecutionFault::SwappedHalves, site, code.quote_node(link))
        };
        subject.fitting(site, link).map(move |atomic| mark(atomic.instruction))
    });
    Some(marks.collect())
}

/// A fence that needs no instruction is tied to none, so its barrier is known by its source line.
pub fn barriers<'a>(subject: &Subject<'_, 'a>, site: &Site) -> Option<Vec<Mark<'a>>> {
    let code = subject.code_with(site)?;
    let barriers = compiled(code, |event| matches!(event, Event::Barrier(_)));
    let by_line: FxHashMap<_, _> = barriers.map(|node| (code.source_line(node), node)).collect();
    let marks = subject.atomics.iter().filter(|own| site.fits(own)).filter_map(|fence| {
        let line = subject.function.source_lines(fence.instruction).into_iter().next();
        let barrier = code.quote_node(*by_line.get(&line).or(by_line.get(&None))?);
        Some(Mark::new(AssemblyFault::CompilerFenceEmitsBarrier, fence.instruction, barrier))
    });
    Some(marks.collect())
}
