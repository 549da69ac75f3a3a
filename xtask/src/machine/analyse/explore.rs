//! The dataflow driver: it steps through a function until nothing new is learnt.

use super::event::Event;
use super::flow::{Flow, Node};
use super::jumps::Jumps;
use super::knowledge::Knowledge;
use super::step::{Context, End, Step, Way};
use super::value::{Birth, Values};
use super::{Analyser, Hints};
use crate::machine::{Definition, Delay, Destination, Instruction, Site, Source, Transfer};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

/// Where control is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Position {
    Site(usize),
    /// In the delay slot of a branch whose destination is known.
    DelaySlot {
        site: usize,
        then: Target,
    },
    /// Inside the function that the instruction `site` has gone to.
    Callee {
        site: usize,
        address: Option<u64>,
        returns_to: Option<usize>,
    },
    /// At any block of the jump table with this index, or of any table.
    AnyBlock(Option<usize>),
    Exit,
}

/// Where a branch that is taken leads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    Site(usize),
    Callee { address: Option<u64>, is_tail_call: bool },
    AnyBlock(Option<usize>),
    Exit,
}

struct State {
    position: Position,
    context: Context,
    knowledge: Knowledge,
    /// The one way that leads here, as its state and its index, until a second turns up.
    only_source: Option<(usize, usize)>,
    /// What can happen here. A node's successors are states until the graph is assembled.
    nodes: SmallVec<[Node; 1]>,
    is_queued: bool,
}

struct Explorer<'e, 'a> {
    analyser: &'e Analyser<'a>,
    sites: &'e [Site<'a>],
    jumps: &'e Jumps,
    hints: &'e Hints<'e>,
    /// Whether a jump whose table does not show may go to the block of any.
    may_hide_tables: bool,
    values: Values,
    states: Vec<State>,
    index: FxHashMap<(Position, Context), usize>,
    /// By place in the text, so that a block is seldom run before those that lead to it.
    queue: BinaryHeap<Reverse<(usize, usize)>>,
    is_visited: Vec<bool>,
    /// Whether the instruction before goes on to it without a branch.
    is_run_into: Vec<bool>,
}

pub fn flow<'a>(
    analyser: &Analyser<'a>,
    sites: Vec<Site<'a>>,
    jumps: &Jumps,
    hints: &Hints,
) -> Flow<'a> {
    // A jump whose table does not show is a tail call, unless a table is then left without a jump.
    let (mut explorer, mut roots) = explore(analyser, &sites, jumps, hints, !jumps.knows_tables);
    let is_used =
        |table| explorer.index.contains_key(&(Position::AnyBlock(Some(table)), Context::default()));
    if !(0..jumps.tables.len()).all(is_used) {
        (explorer, roots) = explore(analyser, &sites, jumps, hints, true);
    }
    let (nodes, side_entries) = assemble(explorer.states, &roots);
    let (values, pointer_bits) = (explorer.values, analyser.description().pointer_bits);
    Flow { sites, nodes, side_entries, symbols: analyser.image.symbols(), values, pointer_bits }
}

/// Also gives the states at which paths start.
fn explore<'e, 'a>(
    analyser: &'e Analyser<'a>,
    sites: &'e [Site<'a>],
    jumps: &'e Jumps,
    hints: &'e Hints,
    may_hide_tables: bool,
) -> (Explorer<'e, 'a>, Vec<usize>) {
    let mut explorer = Explorer {
        analyser,
        sites,
        may_hide_tables,
        jumps,
        hints,
        values: Values::new(analyser.image.symbol_span()),
        states: Vec::with_capacity(2 * sites.len()),
        index: FxHashMap::default(),
        queue: BinaryHeap::new(),
        is_visited: vec![false; sites.len()],
        is_run_into: vec![false; sites.len() + 1],
    };
    let mut roots = vec![explorer.explore_from(0)];
    for &pad in &jumps.landing_pads {
        if !explorer.is_run_into[pad] {
            roots.push(explorer.explore_from(pad));
        }
    }
    for site in jumps.side_entries.iter().copied() {
        if !explorer.is_visited[site] {
            roots.push(explorer.explore_from(site));
        }
    }
    (explorer, roots)
}

impl Explorer<'_, '_> {
    fn explore_from(&mut self, site: usize) -> usize {
        let birth = if site == 0 { Birth::ENTRY } else { self.states.len() };
        let mut known = Knowledge::nothing(birth, self.analyser.description(), &mut self.values);
        if site == 0 {
            let (image, instruction) = (&self.analyser.image, &self.analyser.entry);
            let step = Step {
                image,
                values: &mut self.values,
                instruction,
                state: Birth::ENTRY,
                site: Birth::ENTRY,
                ways: SmallVec::new(),
            };
            known = step.ways(known, Context::default()).remove(0).knowledge;
        }
        let root = self.arrive(Position::Site(site), Context::default(), known, None);
        while let Some(Reverse((_, state))) = self.queue.pop() {
            self.states[state].is_queued = false;
            self.states[state].nodes = self.nodes(state);
        }
        root
    }

    /// A state with one source takes over what that source knows. Every loop has a state with
    /// several, whose knowledge only shrinks, so the search ends.
    fn arrive(
        &mut self,
        position: Position,
        context: Context,
        knowledge: Knowledge,
        source: Option<(usize, usize)>,
    ) -> usize {
        let (position, context) = match position {
            // Running off the end counts as a return, so that such a path is judged too.
            Position::Site(site) | Position::DelaySlot { site, .. } if site >= self.sites.len() => {
                (Position::Exit, Context::default())
            }
            Position::Exit | Position::AnyBlock(_) => (position, Context::default()),
            _ => (position, context),
        };
        let fresh = self.states.len();
        let number = *self.index.entry((position, context)).or_insert(fresh);
        if number == fresh {
            self.states.push(State {
                position,
                context,
                knowledge,
                only_source: source,
                nodes: SmallVec::new(),
                is_queued: false,
            });
        } else {
            let state = &mut self.states[number];
            let mut known = knowledge;
            if source.is_none() || state.only_source != source {
                state.only_source = None;
                let arriving = std::mem::replace(&mut known, state.knowledge.clone());
                known.join(&arriving, number, self.analyser.description(), &mut self.values);
            }
            if position == Position::Exit || known == state.knowledge {
                return number;
            }
            state.knowledge = known;
        }
        if !std::mem::replace(&mut self.states[number].is_queued, true) {
            let place = match position {
                Position::Site(site)
                | Position::DelaySlot { site, .. }
                | Position::Callee { site, .. } => site,
                Position::AnyBlock(_) | Position::Exit => usize::MAX,
            };
            self.queue.push(Reverse((place, number)));
        }
        number
    }

    fn nodes(&mut self, state: usize) -> SmallVec<[Node; 1]> {
        match self.states[state].position {
            Position::Exit => SmallVec::new(),
            Position::AnyBlock(table) => {
                let Jumps { any_block, knows_tables, tables, .. } = self.jumps;
                let blocks = table.map_or(any_block, |table| &tables[table].blocks);
                let may_be_tail_call = table.is_none() && (*knows_tables || blocks.is_empty());
                let exit = may_be_tail_call.then_some(Position::Exit);
                let blocks = blocks.iter().copied().map(Position::Site);
                let event = if table.is_none() && *knows_tables {
                    Event::IndirectJump
                } else {
                    Event::None
                };
                let knowledge = self.states[state].knowledge.clone();
                let arrive = |position| {
                    self.arrive(position, Context::default(), knowledge.clone(), Some((state, 0)))
                };
                smallvec![Node::new(None, event, blocks.chain(exit).map(arrive).collect())]
            }
            Position::Site(site) => self.instruction(state, site, None),
            Position::DelaySlot { site, then } => self.instruction(state, site, Some(then)),
            Position::Callee { site, address, returns_to } => {
                self.callee(state, site, address, returns_to)
            }
        }
    }

    fn ways(&mut self, state: usize, site: usize, instruction: &Instruction) -> SmallVec<[Way; 2]> {
        let State { context, ref knowledge, .. } = self.states[state];
        let step = Step {
            image: &self.analyser.image,
            values: &mut self.values,
            instruction,
            state,
            site,
            ways: SmallVec::new(),
        };
        step.ways(knowledge.clone(), context)
    }

    /// `pending` is the target of the branch in whose delay slot the instruction stands.
    fn instruction(
        &mut self,
        state: usize,
        site: usize,
        pending: Option<Target>,
    ) -> SmallVec<[Node; 1]> {
        self.is_visited[site] = true;
        let instruction = &*self.sites[site].instruction;
        let delay = instruction.branch.map_or(Delay::None, |branch| branch.delay);
        let is_computed = instruction.branch.is_some_and(|branch| {
            matches!(branch.destination, Destination::Address(to) if !matches!(to.source, Source::Constant(_)))
        });
        let (ways, jumps) = (self.ways(state, site, instruction), self.jumps);
        let node = |(index, way): (usize, Way)| {
            let target = self.target(site, way.end);
            let position = match (pending, target, delay) {
                _ if way.end == End::Trap => None,
                (Some(target), ..) => Some(self.reach(target, site - 1, site + 1)),
                (None, Some(target), Delay::None) => Some(self.reach(target, site, site + 1)),
                (None, Some(then), _) => Some(Position::DelaySlot { site: site + 1, then }),
                (None, None, Delay::IfTaken) => Some(Position::Site(site + 2)),
                (None, None, _) => Some(Position::Site(site + 1)),
            };
            self.is_run_into[site + 1] |=
                target.or(pending).is_none() && position == Some(Position::Site(site + 1));
            let event = match target {
                Some(Target::Site(_))
                    if self.copy_around(site).is_some_and(|(call, _)| call == site) =>
                {
                    self.copied_call(way.end)
                }
                Some(Target::Site(_)) if self.copy_around(site).is_some() => Event::None,
                Some(Target::AnyBlock(_)) => way.event.and(Event::IndirectJump),
                // A jump through a register is indirect even where its destination is known.
                Some(Target::Site(_)) if is_computed => way.event.and(Event::IndirectJump),
                // Saving the return address, and fetching the destination, are part of the call.
                Some(Target::Callee { .. }) => Event::None,
                _ => way.event,
            };
            let (labels, source) = (jumps.labels_after(site), Some((state, index)));
            let mut next: SmallVec<_> = labels
                .map(|to| {
                    self.arrive(Position::Site(to), way.context, way.knowledge.clone(), source)
                })
                .collect();
            next.extend(position.map(|own| self.arrive(own, way.context, way.knowledge, source)));
            Node::new(Some(site), event, next)
        };
        ways.into_iter().enumerate().map(node).collect()
    }

    fn copy_around(&self, site: usize) -> Option<(usize, usize)> {
        let copies = &self.hints.copied_calls;
        copies
            .get(copies.partition_point(|&(_, last)| last < site))
            .copied()
            .filter(|&(call, _)| call <= site)
    }

    /// The call is still made, which matters to a reservation.
    fn copied_call(&self, end: End) -> Event {
        let address = if let End::ToAddress(to) = end { self.values.as_constant(to) } else { None };
        Event::Call(address.and_then(|address| self.library_name(address as u64)))
    }

    fn library_name(&self, address: u64) -> Option<Rc<str>> {
        match &self.analyser.image.locate(address)?.0.definition {
            Definition::Library(name) => Some(name.clone()),
            Definition::Listing(_) => None,
        }
    }

    fn target(&self, site: usize, end: End) -> Option<Target> {
        let branch = self.sites[site].instruction.branch?;
        let copy = self.copy_around(site);
        let is_call = |site: usize| {
            self.sites[site].instruction.branch.is_some_and(|own| own.transfer == Transfer::Call)
        };
        let returns_here = copy.is_some_and(|(call, last)| last == site && is_call(call));
        Some(match (branch.transfer, end) {
            (_, End::Next | End::Skipped | End::Trap) => return None,
            _ if copy.is_some_and(|(call, _)| call == site) => Target::Site(site + 1),
            (Transfer::Return, _) if returns_here => Target::Site(site + 1),
            // The register of the return address is free for other uses once it is saved.
            (Transfer::Return, End::ToAddress(to)) => {
                match self.jumps.table(site, to, &self.values) {
                    None if !(self.may_hide_tables && self.values.is_sum_of_unknowns(to)) => {
                        Target::Exit
                    }
                    table => Target::AnyBlock(table),
                }
            }
            (Transfer::Return, _) => Target::Exit,
            (Transfer::Jump, End::ToSite(to)) => Target::Site(to),
            // Position-independent code finds its own address by calling the next instruction.
            (Transfer::Call, End::ToSite(to))
                if to == site + 1 + usize::from(branch.delay != Delay::None) =>
            {
                Target::Site(to)
            }
            (Transfer::Call, End::ToSite(_)) => {
                Target::Callee { address: None, is_tail_call: false }
            }
            (transfer, End::ToAddress(to)) => {
                let address = self.values.as_constant(to).map(|address| address as u64);
                let jumps = transfer == Transfer::Jump;
                let table = self.jumps.table(site, to, &self.values);
                match self.sites.binary_search_by_key(&address, |site| Some(site.address)) {
                    Ok(to) if jumps => Target::Site(to),
                    _ if jumps
                        && address.is_none()
                        && (table.is_some() || self.may_hide_tables)
                        && !returns_here =>
                    {
                        Target::AnyBlock(table)
                    }
                    _ => Target::Callee { address, is_tail_call: jumps && !returns_here },
                }
            }
        })
    }

    /// `next` is the instruction after the branch `site` and its delay slot.
    fn reach(&self, target: Target, site: usize, next: usize) -> Position {
        match target {
            Target::Site(to) => Position::Site(to),
            Target::Callee { address, is_tail_call } => {
                Position::Callee { site, address, returns_to: (!is_tail_call).then_some(next) }
            }
            Target::AnyBlock(table) => Position::AnyBlock(table),
            Target::Exit => Position::Exit,
        }
    }

    fn callee(
        &mut self,
        state: usize,
        site: usize,
        address: Option<u64>,
        returns_to: Option<usize>,
    ) -> SmallVec<[Node; 1]> {
        let analyser = self.analyser;
        let function = address
            .and_then(|address| analyser.image.locate(address))
            .map(|(function, _)| function);
        let name = address.and_then(|address| self.library_name(address));
        let modelled = function.as_ref().map(|function| &*function.sites[0].instruction);
        let helper = modelled.filter(|instruction| instruction.is_atomic_helper());
        let before = self.states[state].knowledge.clone();
        self.states[state].knowledge.call(analyser.description(), &self.values);
        let ways =
            self.ways(state, self.sites.len() + site, helper.unwrap_or(&analyser.opaque_function));
        self.states[state].knowledge = before;
        let node = |(index, mut way): (usize, Way)| {
            if helper.is_none() {
                (way.event, way.context) = (Event::Call(name.clone()), Context::default());
            }
            way.knowledge.forget_operands();
            let position = match returns_to {
                _ if name.as_deref().is_some_and(|name| self.hints.diverging.contains(&name)) => {
                    None
                }
                None => Some(Position::Exit),
                // A call with nothing after it does not return.
                Some(next) => (next < self.sites.len()).then_some(Position::Site(next)),
            };
            let next = position.map(|position| {
                self.arrive(position, way.context, way.knowledge, Some((state, index)))
            });
            if let Some(Position::Site(next)) = position {
                // Only a callee with a name is known to return.
                self.is_run_into[next] |= name.is_some();
            }
            let library_function = helper.and(name.clone());
            Node {
                library_function,
                ..Node::new(Some(site), way.event, next.into_iter().collect())
            }
        };
        ways.into_iter().enumerate().map(node).collect()
    }
}

/// Numbers the nodes that the roots lead to. States left behind on the way to the fixed point drop out.
fn assemble(mut states: Vec<State>, roots: &[usize]) -> (Vec<Node>, Vec<usize>) {
    let mut nodes = Vec::with_capacity(states.len() + 8);
    nodes.push(Node::new(None, Event::None, smallvec![roots[0]]));
    nodes.push(Node::new(None, Event::None, SmallVec::new()));
    let mut ranges = vec![None; states.len()];
    let mut nodes_of = |state: usize, nodes: &mut Vec<Node>| -> std::ops::Range<usize> {
        let place = || {
            if states[state].position == Position::Exit {
                return Flow::EXIT..Flow::EXIT + 1;
            }
            let start = nodes.len();
            nodes.extend(states[state].nodes.drain(..));
            start..nodes.len()
        };
        ranges[state].get_or_insert_with(place).clone()
    };
    let side_entries = roots[1..].iter().flat_map(|&root| nodes_of(root, &mut nodes)).collect();
    let mut node = 0;
    while node < nodes.len() {
        for state in std::mem::take(&mut nodes[node].successors) {
            for next in nodes_of(state, &mut nodes) {
                nodes[node].successors.push(next);
                nodes[next].predecessors.push(node);
            }
        }
        node += 1;
    }
    (nodes, side_entries)
}
