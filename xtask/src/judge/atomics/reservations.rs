//! The rules for load-linked and store-conditional pairs, in any function.

use super::report::Report;
use super::rules::{CLASSIFIED, PAIRING, RETRY};
use crate::arch::atomic_rules::{ConstrainedLoop, Reservations};
use crate::machine::analyse::{AccessKind, Direction, Event, Flow, Place};
use crate::machine::{Text, Transfer};
use crate::model::fault::{AssemblyFault, Intruder};
use crate::model::meaning::is_outlined;
use itertools::Itertools;

/// What is known of the code around a pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Context {
    /// The function does one atomic operation, so the way back from a failed store is its retry.
    OneOperation,
    /// The way back may be a loop of the user's own, which can do anything.
    Unknown,
}

/// One store-conditional instruction, with the nodes around it. All lists are sorted.
pub struct Pair {
    /// Its nodes, of both outcomes.
    pub stores: Vec<usize>,
    pub links: Vec<usize>,
    between: Vec<usize>,
    /// Whether a path reaches it with no reservation.
    is_unpaired: bool,
}

pub fn is_link(event: &Event) -> bool {
    event.kind() == Some(AccessKind::LoadLinked)
}

pub fn is_store_conditional(event: &Event) -> bool {
    matches!(event.kind(), Some(AccessKind::StoreConditional { .. }))
}

fn ends_reservation(event: &Event) -> bool {
    is_link(event) || is_store_conditional(event) || *event == Event::ClearReservation
}

pub fn pairs(flow: &Flow) -> Vec<Pair> {
    let by_site =
        flow.nodes_where(is_store_conditional).sorted_by_key(|&node| flow.nodes[node].site);
    let by_site = by_site.chunk_by(|&node| flow.nodes[node].site);
    let pair = |stores: Vec<usize>| {
        let before = flow.reach(stores.iter().copied(), Direction::Backward, ends_reservation);
        let (ends, between): (Vec<_>, Vec<_>) =
            before.into_iter().partition(|&node| ends_reservation(flow.event(node)));
        let links = |&node: &usize| is_link(flow.event(node));
        let is_unpaired = between.first() == Some(&Flow::ENTRY) || !ends.iter().all(links);
        Pair { stores, links: ends.into_iter().filter(links).collect(), between, is_unpaired }
    };
    by_site.into_iter().map(|(_, stores)| pair(stores.collect())).collect()
}

impl Pair {
    pub fn outcomes(&self, flow: &Flow, succeeds: bool) -> impl Iterator<Item = usize> {
        let kind = Some(AccessKind::StoreConditional { succeeds });
        self.stores.iter().copied().filter(move |&node| flow.event(node).kind() == kind)
    }

    /// The nodes from an outcome of the store up to the next reservation.
    pub fn after(&self, flow: &Flow, succeeds: bool) -> Vec<usize> {
        flow.reach(self.outcomes(flow, succeeds), Direction::Forward, ends_reservation)
    }
}

pub fn judge(rules: &Reservations, context: Context, report: &mut Report) {
    let (graph, flow) = (report.graph, &report.graph.flow);
    let has_links = flow.nodes_where(is_link).next().is_some();
    let in_block = |nodes: &[usize]| nodes.iter().all(|&node| graph.is_hand_written(node));
    let way_back = |from: &[usize], links: &[usize]| {
        common(from, &flow.reach(links.iter().copied(), Direction::Backward, ends_reservation))
    };
    for pair in pairs(flow) {
        let store = pair.stores[0];
        if pair.is_unpaired {
            // A function may wrap the bare instruction, and leave the load to its caller.
            if has_links || context == Context::OneOperation {
                report.at(store, &PAIRING, AssemblyFault::NoReservation);
            }
            continue;
        }
        let after_failure = pair.after(flow, false);
        let retry_links = common(&pair.links, &after_failure);
        matching(&pair, report);
        interior(&pair, &retry_links, rules, report);
        let mut retry = way_back(&after_failure, &retry_links);
        retry.retain(|&node| !ends_reservation(flow.event(node)));
        let is_one_loop = match context {
            Context::OneOperation => true,
            Context::Unknown if graph.is_hand_written(store) => {
                in_block(&retry) && in_block(&retry_links)
            }
            Context::Unknown => rules.constrained.is_some(),
        };
        if is_one_loop && rules.restricts_retry {
            retry_code(&retry, rules, report);
        }
        if let Some(limits) = &rules.constrained {
            constrained(&pair, if is_one_loop { &retry } else { &[] }, limits, rules, report);
        }
        if graph.is_hand_written(store) && retry_links.is_empty() {
            let after_success = pair.after(flow, true);
            let again = common(&pair.links, &after_success);
            if !again.is_empty() && in_block(&way_back(&after_success, &again)) {
                report.at(store, &RETRY, AssemblyFault::RetryInverted);
            }
        }
    }
}

fn common(sorted: &[usize], other_sorted: &[usize]) -> Vec<usize> {
    sorted.iter().copied().filter(|node| other_sorted.binary_search(node).is_ok()).collect()
}

fn matching(pair: &Pair, report: &mut Report) {
    let flow = &report.graph.flow;
    let accesses =
        |nodes: &[usize]| nodes.iter().filter_map(|&node| flow.event(node).access()).collect_vec();
    let (links, stores) = (accesses(&pair.links), accesses(&pair.stores));
    if !links.iter().chain(&stores).map(|access| access.bits).all_equal() {
        report.at(pair.stores[0], &PAIRING, AssemblyFault::PairDiffersInSize);
    }
    if stores.iter().any(|store| store.is_off_reservation) {
        report.at(pair.stores[0], &PAIRING, AssemblyFault::PairDiffersInAddress);
    }
}

/// What the event is, if no reservation should be held across it.
fn intruder(event: &Event, rules: &Reservations) -> Option<Intruder> {
    Some(match event {
        Event::Access(access) => match (access.kind, access.place) {
            (AccessKind::Load | AccessKind::Store, Place::Stack) if rules.allows_spills => {
                return None;
            }
            (AccessKind::Load, Place::Stack) => Intruder::StackLoad,
            (AccessKind::Store, Place::Stack) => Intruder::StackStore,
            (AccessKind::Load, _) => Intruder::Load,
            _ => Intruder::Store,
        },
        Event::Barrier(_) if !rules.allows_barriers => Intruder::Barrier,
        Event::InstructionBarrier | Event::System | Event::Interrupts => {
            Intruder::SystemInstruction
        }
        Event::Call(_) => Intruder::Call,
        Event::IndirectJump => Intruder::IndirectJump,
        _ => return None,
    })
}

/// A call of outlined code, or the return from it. The graph holds that code, so they are only jumps there.
fn outlined_transfer(flow: &Flow, node: usize) -> Option<Intruder> {
    let site = flow.nodes[node].site?;
    let goes_on = |&next: &usize| flow.nodes[next].site == Some(site + 1);
    let is_jump = matches!(flow.event(node), Event::None | Event::IndirectJump);
    let names_outlined = |word: &str| is_outlined(word.trim_start_matches('_'));
    match flow.sites[site].instruction.branch?.transfer {
        _ if !is_jump || !flow.nodes[node].successors.iter().any(goes_on) => None,
        Transfer::Call if flow.sites[site].text.split_whitespace().any(names_outlined) => {
            Some(Intruder::Call)
        }
        Transfer::Return if *flow.event(node) == Event::IndirectJump => {
            Some(Intruder::ReturnFromCallee)
        }
        _ => None,
    }
}

fn is_load(event: &Event) -> bool {
    event.kind() == Some(AccessKind::Load)
}

fn interior(pair: &Pair, retry_links: &[usize], rules: &Reservations, report: &mut Report) {
    let flow = &report.graph.flow;
    // A first attempt that is peeled off the loop may lose its reservation to a load or a barrier:
    // the loop proper then takes over.
    let mut in_loop = None;
    let mut is_peeled = |node| {
        let find = || flow.reach(retry_links.iter().copied(), Direction::Forward, ends_reservation);
        !retry_links.is_empty() && in_loop.get_or_insert_with(find).binary_search(&node).is_err()
    };
    for &at in &pair.between {
        let event = flow.event(at);
        if *event == Event::Unknown {
            report.at(at, &CLASSIFIED, AssemblyFault::UnknownInReservation);
        } else if let Some(what) = outlined_transfer(flow, at).or_else(|| intruder(event, rules))
            && !((is_load(event) || matches!(event, Event::Barrier(_))) && is_peeled(at))
        {
            report.at(at, rules.rule, AssemblyFault::InReservation(what));
        }
    }
}

fn retry_code(retry: &[usize], rules: &Reservations, report: &mut Report) {
    for &at in retry {
        let event = report.graph.flow.event(at);
        let is_allowed = is_load(event) && rules.constrained.is_none();
        if let Some(what) = intruder(event, rules).filter(|_| !is_allowed) {
            report.at(at, rules.rule, AssemblyFault::BeforeRetry(what));
        }
    }
}

fn constrained(
    pair: &Pair,
    retry: &[usize],
    limits: &ConstrainedLoop,
    rules: &Reservations,
    report: &mut Report,
) {
    let flow = &report.graph.flow;
    let length = |site: usize| match flow.sites[site].inline_asm {
        Some(_) => Some(0),
        None => (limits.length)(&Text::parse(flow.sites[site].text)),
    };
    let sequence = || pair.links.iter().chain(&pair.between);
    for &at in sequence().chain(retry).filter(|&&at| *flow.event(at) != Event::Unknown) {
        if flow.nodes[at].site.is_some_and(|site| length(site).is_none()) {
            report.at(at, rules.rule, AssemblyFault::BeyondBaseSet);
        }
    }
    for &at in sequence() {
        let goes_back = |next: &usize| {
            flow.nodes[*next].site < flow.nodes[at].site
                && (pair.between.binary_search(next).is_ok() || pair.stores.contains(next))
        };
        let branches_to_itself = flow.nodes[at].successors.contains(&at);
        if branches_to_itself || flow.nodes[at].successors.iter().any(goes_back) {
            report.at(at, rules.rule, AssemblyFault::BackwardBranch);
        }
    }
    let sites =
        sequence().chain(&pair.stores).chain(retry).filter_map(|&node| flow.nodes[node].site);
    let Some((first, last)) = sites.minmax().into_option() else { return };
    let limit = limits.most_instructions;
    if (first..=last)
        .map(|site| length(site).unwrap_or(1))
        .filter(|&own| own > 0)
        .take(limit + 1)
        .sum::<usize>()
        > limit
    {
        report.at(pair.stores[0], rules.rule, AssemblyFault::LoopTooLong { limit });
    }
}
