//! Holds the assembly of any function against the atomic instructions of its own IR.
//!
//! Nothing ties an instruction in the IR to one in the assembly. What can soundly be asked is that
//! each has a counterpart that is strong enough, and that no atomic instruction in the assembly is
//! weaker than all those in the IR. A weak one can hide beside others of the same kind.
//!
//! Where the IR has one kind of access in several orderings, LLVM may give them one instruction
//! and lead the paths to it past different barriers. Then one strong enough path has to do.

use super::provided::{Provided, read_strength, unordered};
use super::report::Report;
use super::reservations::{is_link, pairs};
use super::rules::{RETRY, STAYS_RMW};
use crate::arch::atomic_rules::{Access, AtomicRules, Requirement};
use crate::listing::asm::Graph;
use crate::listing::ir::{Atomic, AtomicKind};
use crate::machine::Binary;
use crate::machine::analyse::{AccessKind, Direction, Event, Flow, Place};
use crate::model::atomic::{Ordering, Width};
use crate::model::fault::{AssemblyFault, Subject};
use crate::model::ordering::{Orders, Strength};
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// What an atomic instruction of the IR asks for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Demand {
    kind: AtomicKind,
    width: Option<Width>,
    ordering: Ordering,
    failure: Option<Ordering>,
}

/// One instruction of the assembly, with what each of its paths provides.
struct Candidate {
    node: usize,
    /// `Load` with `is_atomic` is the failure of a compare-exchange, or a wide load.
    access: Access,
    is_atomic: bool,
    /// Whether a compiler might use this atomic instruction for a mere load or store.
    may_be_plain: bool,
    width: Option<Width>,
    paths: Vec<Provided>,
    /// The same, with every barrier that some path meets.
    best_paths: Vec<Provided>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Paths {
    Every,
    Some,
}

pub fn judge(atomics: &[Atomic], machine: &AtomicRules, report: &mut Report) {
    let flow = &report.graph.flow;
    let candidates = candidates(report.graph, machine);
    let barriers = flow.nodes.iter().fold(Orders::NONE, |all, node| all | orders(&node.event));
    let demands = atomics.iter().filter(|atomic| atomic.sync_scope.is_none());
    let demands = demands.filter_map(|&Atomic { kind, width, ordering, failure, .. }| {
        Some(Demand { kind, width, ordering: ordering?, failure })
    });
    let demands = demands.unique().collect_vec();
    let unmet = |paths: &[Provided], access, ordering| -> Option<&'static Requirement> {
        let mut requirements = machine.mapping.requirements(access, ordering);
        requirements.find(|requirement| !paths.iter().all(|path| path.meets(access, requirement)))
    };
    let falls_short = |candidate: &Candidate, access, ordering, kind: AtomicKind, width| {
        let fault = unmet(&candidate.paths, access, ordering)?;
        let is_shared =
            demands.iter().filter(|other| other.kind == kind && other.width == width).count() > 1;
        let mut best = candidate.best_paths.chunks(1).filter(|_| is_shared);
        best.all(|path| unmet(path, access, ordering).is_some()).then_some(fault)
    };
    let mut lacks = |node, subject: Subject, requirement| {
        report.add(node, unordered(subject, machine.mapping, requirement));
    };
    let fits = |candidate: &Candidate, width: Option<Width>| {
        let in_word =
            candidate.is_atomic && candidate.width == Some(Width::W32) && width < candidate.width;
        candidate.width == width || (machine.masks_words && in_word)
    };
    for &Demand { kind, width, ordering, failure } in &demands {
        let (access, subject) = match kind {
            AtomicKind::Fence => {
                let fence = Provided { anywhere: barriers, ..Provided::default() };
                if let Some(requirement) = unmet(&[fence], Access::Fence, ordering) {
                    lacks(None, Subject::Fence, requirement);
                }
                continue;
            }
            AtomicKind::Load => (Access::Load, Subject::Load),
            AtomicKind::Store => (Access::Store, Subject::Store),
            AtomicKind::Rmw => (Access::Rmw, Subject::Rmw),
            AtomicKind::CompareExchange => (Access::Rmw, Subject::SuccessPath),
        };
        let on_failure = failure.map(|failure| (Access::Load, failure, Subject::FailurePath));
        for (access, ordering, subject) in
            [(access, ordering, subject)].into_iter().chain(on_failure)
        {
            let needs_atomic = matches!(kind, AtomicKind::Rmw | AtomicKind::CompareExchange);
            let possible = candidates.iter().filter(|candidate| {
                let serves = candidate.access == access
                    || (access, candidate.access) == (Access::Store, Access::Rmw);
                serves
                    && fits(candidate, width)
                    && if needs_atomic { candidate.is_atomic } else { candidate.may_be_plain }
            });
            let faults: Option<Vec<_>> = possible
                .map(|one| Some((one.node, falls_short(one, access, ordering, kind, width)?)))
                .collect();
            if let Some(&(node, requirement)) = faults.iter().flatten().next() {
                lacks(Some(node), subject, requirement);
            }
        }
    }
    // Any atomic write in the assembly stands for one of the IR's instructions of its width.
    for candidate in candidates.iter().filter(|candidate| candidate.access == Access::Rmw) {
        let origins = demands.iter().filter(|demand| fits(candidate, demand.width));
        let faults: Option<Vec<_>> = origins
            .map(|&Demand { kind, width, ordering, .. }| {
                let subject = match kind {
                    AtomicKind::Rmw => Subject::Rmw,
                    AtomicKind::CompareExchange => Subject::SuccessPath,
                    _ => return None,
                };
                Some((subject, falls_short(candidate, Access::Rmw, ordering, kind, width)?))
            })
            .collect();
        if let Some(&(subject, requirement)) = faults.iter().flatten().next() {
            lacks(Some(candidate.node), subject, requirement);
        }
    }
    rmws_stay(atomics, &candidates, barriers, machine, report);
}

fn rmws_stay(
    atomics: &[Atomic],
    candidates: &[Candidate],
    barriers: Orders,
    machine: &AtomicRules,
    report: &mut Report,
) {
    let flow = &report.graph.flow;
    let rmws = atomics
        .iter()
        .filter(|atomic| matches!(atomic.kind, AtomicKind::Rmw | AtomicKind::CompareExchange));
    let is_idempotent = |atomic: &Atomic| {
        matches!(
            (atomic.operation, atomic.value),
            ("add" | "sub" | "or" | "xor" | "umax", "0") | ("and" | "umin", "-1")
        )
    };
    let has_stand_in = machine.barrier_as_rmw.is_some() && barriers == Orders::FULL;
    // A call or an instruction that is not understood could be the missing one.
    let is_opaque = |event: &Event| match event {
        Event::Call(name) => name.as_ref().is_none_or(|name| name.starts_with("__")),
        _ => *event == Event::Unknown,
    };
    let has_rmw = candidates.iter().any(|candidate| candidate.access == Access::Rmw);
    if !has_rmw
        && rmws.clone().any(|atomic| !(has_stand_in && is_idempotent(atomic)))
        && flow.nodes_where(is_opaque).next().is_none()
    {
        // A known bug deletes those that change nothing, and must not cover the others.
        let fault = match rmws.clone().all(is_idempotent) {
            true => AssemblyFault::RmwVanished,
            false => AssemblyFault::ChangingRmwVanished,
        };
        report.whole(&STAYS_RMW, fault);
    }
    if !atomics.iter().any(|atomic| atomic.weak) {
        for pair in pairs(flow) {
            if !report.graph.is_hand_written(pair.stores[0]) && pair.gives_up(flow) {
                report.at(pair.stores[0], &RETRY, AssemblyFault::FailedStoreNotRetried);
            }
        }
    }
}

fn orders(event: &Event) -> Orders {
    if let Event::Barrier(orders) = event { *orders } else { Orders::NONE }
}

/// For each node, the barriers that `paths` meet in `direction` before `boundary` says what
/// the rest of that path gives.
fn nearby(
    flow: &Flow,
    direction: Direction,
    paths: Paths,
    gives: impl Fn(&Event) -> Orders,
    boundary: impl Fn(&Event) -> Option<Orders>,
) -> Vec<Orders> {
    let opposite =
        if direction == Direction::Forward { Direction::Backward } else { Direction::Forward };
    let start = if paths == Paths::Every { Orders::FULL } else { Orders::NONE };
    let mut found = vec![start; flow.nodes.len()];
    found[if direction == Direction::Forward { Flow::EXIT } else { Flow::ENTRY }] = Orders::NONE;
    let mut pending: Vec<_> = (0..flow.nodes.len()).collect();
    while let Some(at) = pending.pop() {
        let node = &flow.nodes[at];
        let passed_on = boundary(&node.event).unwrap_or(found[at] | gives(&node.event));
        for &next in node.neighbours(opposite) {
            let joined = match paths {
                Paths::Every => found[next] & passed_on,
                Paths::Some => found[next] | passed_on,
            };
            if std::mem::replace(&mut found[next], joined) != joined {
                pending.push(next);
            }
        }
    }
    found
}

/// The barriers around each node: those that every path meets, and those that some path does.
struct Surroundings {
    before: [Vec<Orders>; 2],
    after: [Vec<Orders>; 2],
}

impl Surroundings {
    fn of(flow: &Flow) -> Self {
        // A spill may stand anywhere; a store to a local atomic is a candidate all the same.
        let is_visible_write = |event: &Event| {
            event
                .access()
                .is_some_and(|access| access.kind.writes() && access.place != Place::Stack)
        };
        let before = [Paths::Every, Paths::Some].map(|paths| {
            nearby(flow, Direction::Backward, paths, orders, |event| {
                is_visible_write(event).then_some(Orders::NONE)
            })
        });
        // The branch before an instruction barrier is taken on trust here.
        let gives = |event: &Event| match event {
            Event::InstructionBarrier => Orders::ACQUIRE,
            _ => orders(event),
        };
        // A path that makes another attempt is judged there.
        let is_attempt =
            |event: &Event| is_link(event) || event.kind().and_then(AccessKind::succeeds).is_some();
        let after =
            [(Paths::Every, Orders::FULL), (Paths::Some, Orders::NONE)].map(|(paths, neutral)| {
                nearby(flow, Direction::Forward, paths, gives, |event| match is_attempt(event) {
                    true => Some(neutral),
                    false => is_visible_write(event).then_some(Orders::NONE),
                })
            });
        Self { before, after }
    }

    /// For an access that reads at the node `read` and ends at the node `last`.
    fn provided(&self, flow: &Flow, read: Option<usize>, last: usize) -> [Provided; 2] {
        let strength =
            |node: usize| flow.event(node).access().map_or(Strength::NONE, |one| one.strength);
        let succeeds =
            |node: usize| flow.event(node).kind().and_then(AccessKind::succeeds) != Some(false);
        [0, 1].map(|paths| Provided {
            before_read: read.map_or(Orders::NONE, |read| self.before[paths][read]),
            before_write: self.before[paths][last],
            after: self.after[paths][last],
            read: read.map(|read| read_strength(strength(read), succeeds(read))),
            write: strength(last),
            earlier_load: flow.nodes[last]
                .predecessors
                .first()
                .map_or(Strength::NONE, |&node| strength(node)),
            single_instruction: read == Some(last),
            ..Provided::default()
        })
    }
}

/// One way through an instruction of the assembly.
struct Use {
    node: usize,
    access: Access,
    /// On every path, and on the best one.
    provided: [Provided; 2],
}

fn uses(flow: &Flow) -> Vec<Use> {
    let surroundings = Surroundings::of(flow);
    let provided = |read, last| surroundings.provided(flow, read, last);
    let (mut uses, pairs) = (Vec::new(), pairs(flow));
    for pair in &pairs {
        let retry = flow.reach(pair.outcomes(flow, false), Direction::Forward, is_link);
        let is_retry = |link: &usize| retry.binary_search(link).is_ok();
        let (node, is_peeled) = (pair.stores[0], !pair.links.iter().all(is_retry));
        for (store, &link) in pair.outcomes(flow, true).cartesian_product(&pair.links) {
            uses.push(Use { node, access: Access::Rmw, provided: provided(Some(link), store) });
            let [every, mut some] = provided(Some(link), link);
            if is_peeled && is_retry(&link) {
                // A second attempt must not vouch for the first.
                some.before_read = Orders::NONE;
            }
            uses.push(Use { node, access: Access::Load, provided: [every, some] });
        }
    }
    let paired: FxHashSet<_> = pairs.into_iter().flat_map(|pair| pair.links).collect();
    for node in 0..flow.nodes.len() {
        let (access, read) = match flow.event(node).kind() {
            Some(AccessKind::Store) => (Access::Store, None),
            Some(AccessKind::ReadModifyWrite(_) | AccessKind::CompareSwap { succeeds: true }) => {
                (Access::Rmw, Some(node))
            }
            Some(AccessKind::Load | AccessKind::CompareSwap { succeeds: false }) => {
                (Access::Load, Some(node))
            }
            Some(AccessKind::LoadLinked) if !paired.contains(&node) => (Access::Load, Some(node)),
            _ => continue,
        };
        uses.push(Use { node, access, provided: provided(read, node) });
    }
    uses
}

fn candidates(graph: &Graph, machine: &AtomicRules) -> Vec<Candidate> {
    let flow = &graph.flow;
    let key = |one: &Use| (flow.nodes[one.node].site, one.access as u8);
    let uses = uses(flow)
        .into_iter()
        .filter(|one| !graph.is_hand_written(one.node))
        .sorted_by_key(key)
        .collect_vec();
    let candidate = |group: &[Use]| {
        let (Use { node, access, .. }, made) = (&group[0], flow.event(group[0].node).access()?);
        let width = made.width();
        Some(Candidate {
            node: *node,
            access: *access,
            is_atomic: made.kind.is_atomic(),
            may_be_plain: !made.kind.is_atomic()
                || made.strength == Strength::FULL
                || width > Some(machine.widest_access)
                || made.kind == AccessKind::ReadModifyWrite(Binary::Second),
            width,
            paths: group.iter().map(|one| one.provided[0]).collect(),
            best_paths: group.iter().map(|one| one.provided[1]).collect(),
        })
    };
    uses.chunk_by(|a, b| key(a) == key(b)).filter_map(candidate).collect()
}
