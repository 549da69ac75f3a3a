//! Follows one side from a step to the next site, along the path that the world's values choose.

use super::effects::{Access, Call, Content, Write};
use super::world::{Draw, Input, Inputs, Source, Value, World};
use crate::gate::sites::Sides;
use crate::gate::sites::graph::{Graph, Node};
use crate::gate::sites::reference::Object;
use crate::listing::ir::{Action, BasicBlock, Formula, Origin, Use};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::hash::BuildHasher;

/// A longer path is taken to be a loop that these values never leave.
const LONGEST_PATH: usize = 400;
/// A value that takes more instructions than this to compute counts as unknown.
const LARGEST_FORMULA: usize = 64;
/// What memory is taken to hold, to tell what a read-modify-write does.
pub const CONTENTS: [u128; 2] = [u128::MAX / 3, u128::MAX / 5 * 4];

/// One side's graph, with what both sides call its nodes.
pub struct Course<'c, 'p> {
    pub sides: &'c Sides<'c, 'p>,
    pub graph: &'c Graph<'p>,
    /// For each node, the index of its group if the other side has that too.
    pub marks: Vec<Option<usize>>,
    /// By activation and the index of the step.
    pub nodes: FxHashMap<(usize, usize), usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    /// At a site or a call that leads to one, by its mark.
    Marked(usize),
    /// At one that the other side lacks, or has in another place.
    Unmarked,
    Returns,
    /// It panics or unwinds.
    Leaves,
    /// The path cannot run, or leads out of what is compared.
    #[default]
    Open,
}

#[derive(Default)]
pub struct Path {
    pub end: End,
    /// The nodes at which it starts and ends.
    pub first: usize,
    pub last: usize,
    /// The marks of the stores and calls on the way.
    pub passed: BTreeSet<usize>,
    /// Those that its branches depend on.
    pub inputs: Inputs,
    /// Of the site at its end.
    pub address: Option<Value>,
    /// What that site stores or combines, if it is atomic. `operands` has the effect of that instead.
    pub combined: Option<u128>,
    /// Those of that site, or the fields of what is returned.
    pub operands: SmallVec<[Value; 3]>,
    pub writes: Vec<Write>,
    pub accesses: Vec<Access>,
    /// With the one at its end.
    pub calls: Vec<Call>,
}

struct Walker<'w, 'c, 'p> {
    course: &'w Course<'c, 'p>,
    world: &'w mut World<'p>,
    draw: Draw,
    /// The `phi`s and results of calls that the path has passed, by activation, name and field.
    bound: FxHashMap<(usize, &'p str, usize), Value>,
    fuel: usize,
}

impl<'p> Course<'_, 'p> {
    pub fn walk(&self, start: usize, world: &mut World<'p>, draw: Draw) -> Path {
        let nodes = &self.graph.nodes;
        let mut walker = Walker { course: self, world, draw, bound: FxHashMap::default(), fuel: 0 };
        let mut path = Path { first: start, last: start, ..Path::default() };
        for length in 0..LONGEST_PATH {
            let node = &nodes[path.last];
            if length > 0 {
                walker.record_effect(&mut path);
                if let Some(end) = self.end_at(path.last) {
                    walker.read_operands(node, &mut path);
                    return Path { end, ..path };
                }
                path.passed.extend(self.marks[path.last]);
            }
            let way = match (&node.next[..], self.block(node).ends_with.first()) {
                ([_], _) => 0,
                (_, Some(&on)) if node.is_branch => {
                    let (on, ways) = (walker.get(node.activation, on), &self.block(node).ways);
                    path.inputs |= on.inputs;
                    ways.iter().flatten().for_each(|&case| {
                        walker.world.note(case);
                        walker.world.note_threshold(case);
                    });
                    let way = |value| ways.iter().position(|own| *own == value);
                    way(Some(on.pattern)).or(way(None)).unwrap_or_default()
                }
                _ => break,
            };
            let Some(&next) = node.next.get(way) else { break };
            walker.cross(node, next);
            path.last = next;
        }
        path
    }

    fn block(&self, node: &Node<'p>) -> &'p BasicBlock<'p> {
        &node.body.dataflow.blocks[&self.graph.nodes[node.block].at]
    }

    fn end_at(&self, at: usize) -> Option<End> {
        let node = &self.graph.nodes[at];
        let step = node.step()?;
        let leads_to_site = |name| {
            node.is_call() && self.sides.graphs.iter().all(|own| own.root.program.has_body(name))
        };
        let is_whole = self.sides.graphs.iter().all(|own| own.root.part.is_none());
        let is_exit = node.next.is_empty() && matches!(step.action, Action::Return);
        Some(match step.action {
            Action::Start => return None,
            _ if node.place.is_none() && (node.site().is_some() || node.is_call()) => End::Open,
            _ if is_exit && !is_whole => End::Open,
            _ if node.returns() => End::Returns,
            _ if is_exit || (step.diverges && node.is_call()) => End::Leaves,
            _ if node.site().is_some() || node.callee().is_some_and(leads_to_site) => {
                self.marks[at].map_or(End::Unmarked, End::Marked)
            }
            _ => return None,
        })
    }
}

impl<'p> Walker<'_, '_, 'p> {
    /// Gives their values to the result of the call that `from` returns to, and to the `phi`s at `to`.
    fn cross(&mut self, from: &Node<'p>, to: usize) {
        let (course, nodes) = (self.course, &self.course.graph.nodes);
        let activation = nodes[to].activation;
        let callers =
            std::iter::successors(Some(from), |own| Some(&nodes[course.graph.caller(own)?]));
        let Some(source) = { callers }.find(|own| own.activation == activation) else { return };
        if from.activation != activation
            && let Some(name) =
                source.step().and_then(|call| call.instruction.line.split_once(" = "))
        {
            for &field in &course.block(from).ends_with {
                let value = self.get(from.activation, field);
                self.bound.insert((activation, name.0, field.field), value);
            }
        }
        if nodes[to].block != to {
            return;
        }
        // All of them read before any of them writes.
        let (label, mut values) = (course.block(source).label, Vec::new());
        for (name, ways) in &course.block(&nodes[to]).phis {
            let fields = ways.iter().find(|way| way.0 == label).into_iter().flat_map(|way| &way.1);
            values.extend(
                fields.map(|&own| ((activation, *name, own.field), self.get(activation, own))),
            );
        }
        self.bound.extend(values);
    }

    fn read_operands(&mut self, node: &Node<'p>, path: &mut Path) {
        let Some(step) = node.step() else { return };
        let block = self.course.block(node);
        let mut get = |operand| self.get(node.activation, operand);
        if node.returns() {
            path.operands = block.ends_with.iter().copied().map(get).collect();
        } else if node.site().is_some() {
            path.address = step.address_operand().map(&mut get);
            for (position, operand) in step.value_operands().into_iter().enumerate() {
                let value = get(operand);
                // One operation can be spelt in several ways, such as `add -1` and `sub 1`.
                match step.atomic().filter(|_| position == 0) {
                    Some(atomic) => {
                        let effect = |before| atomic.outcome(before, value.pattern, operand.bits);
                        path.operands
                            .extend(CONTENTS.map(|own| Value { pattern: effect(own), ..value }));
                        path.combined = Some(value.pattern);
                    }
                    None => path.operands.push(value),
                }
            }
        }
    }

    /// Of the node that `path` has come to.
    fn record_effect(&mut self, path: &mut Path) {
        let (at, node) = (path.last, &self.course.graph.nodes[path.last]);
        let Some(step) = node.step().filter(|_| node.place.is_some()) else { return };
        match &step.action {
            Action::Call(call) if node.is_call() => {
                let operands = [call.target()].into_iter().chain(call.arguments().map(Use::parse));
                let operands = operands.map(|own| Some(self.get(node.activation, own?).pattern));
                let accesses_before = path.accesses.len();
                path.calls.push(Call { node: at, operands: operands.collect(), accesses_before });
            }
            _ => _ = self.record_access(node, path),
        }
    }

    fn record_access(&mut self, node: &Node<'p>, path: &mut Path) -> Option<()> {
        let (step, extent) = (node.access()?, self.course.graph.extent(path.last)?);
        // Inlining lets the optimiser keep a local in registers.
        if matches!(extent.reference.object, Object::Local(..))
            || step.memory.as_ref()?.may_be_local
        {
            return None;
        }
        let (is_store, bulk) = (step.writes(), step.bulk_operands());
        let mut get = |operand| self.get(node.activation, operand);
        let of_bulk = bulk.map(|[to, from, _]| if is_store { to } else { from });
        let address = get(of_bulk.or_else(|| step.address_operand())?);
        let may_move = extent.is_owned || node.body.is_private(step);
        path.accesses.extend((!may_move).then_some(Access { is_store, address }));
        let (bytes, content) = match bulk {
            _ if !is_store => return None,
            Some([_, byte, length]) if byte.bits == 8 => {
                (get(length).pattern, Content::Filled(get(byte)))
            }
            Some([_, from, length]) => (get(length).pattern, Content::CopiedFrom(get(from))),
            None => {
                let value = step.value_operands().pop().filter(|own| !own.value.ends_with('>'));
                let content = value.map_or(Content::Other, |own| Content::Scalar(get(own)));
                (extent.bits?.div_ceil(8).into(), content)
            }
        };
        path.writes.push(Write { node: path.last, address, bytes, content, may_move });
        Some(())
    }

    fn get(&mut self, activation: usize, wanted: Use<'p>) -> Value {
        self.fuel = LARGEST_FORMULA;
        self.compute(activation, wanted)
    }

    fn compute(&mut self, activation: usize, wanted: Use<'p>) -> Value {
        let value = self.known(activation, wanted);
        let value = value.unwrap_or_else(|| self.input(Source::Unknown, false, wanted));
        Value { pattern: wanted.fit(value.pattern), ..value }
    }

    fn known(&mut self, activation: usize, wanted: Use<'p>) -> Option<Value> {
        let Course { sides, graph, nodes, .. } = self.course;
        if let Some(pattern) = wanted.constant() {
            self.world.note(pattern);
            return Some(Value { pattern, inputs: 0 });
        } else if let Some(&value) = self.bound.get(&(activation, wanted.value, wanted.field)) {
            return Some(value);
        } else if wanted.value.starts_with('@') && !wanted.value.starts_with("@anon.") {
            return Some(self.input(Source::Global(wanted.value), true, wanted));
        }
        self.fuel = self.fuel.checked_sub(1)?;
        let entry = &graph.nodes[*nodes.get(&(activation, 0))?];
        match entry.body.dataflow.definitions.get(wanted.value)? {
            Origin::Computed(computation) => {
                computation.threshold().into_iter().for_each(|own| self.world.note_threshold(own));
                let mut inputs = 0;
                let pattern = computation.compute(wanted, |operand| {
                    let value = self.compute(activation, operand);
                    inputs |= value.inputs;
                    value.pattern
                });
                Some(Value { pattern, inputs })
            }
            Origin::Opaque(formula) => Some(self.made_up(activation, formula, wanted)),
            &Origin::Parameter(index) => {
                let Some(call) = graph.caller(entry).map(|at| &graph.nodes[at]) else {
                    let is_stable = sides.has_same_library || wanted.bits == 1;
                    let source = sides.has_same_arguments.then_some(Source::Argument(index))?;
                    return Some(self.input(source, is_stable, wanted));
                };
                let Action::Call(own) = &call.step()?.action else { return None };
                // Another codegen unit's copy of the callee may have dropped some.
                let passed = own.arguments().nth(index);
                let passed = passed.filter(|_| call.operands().len() == entry.body.parameters);
                self.known(call.activation, Use { value: Use::parse(passed?)?.value, ..wanted })
            }
            &Origin::Step(at) => self.result(*nodes.get(&(activation, at))?, wanted),
        }
    }

    /// The same operation on the same operands gives the same value on both sides.
    fn made_up(&mut self, activation: usize, formula: &Formula<'p>, wanted: Use<'p>) -> Value {
        let mut value = self.input(Source::Operation(formula.name), false, wanted);
        if self.draw.stirs_operands() {
            for (position, &operand) in formula.operands.iter().enumerate() {
                let position = if formula.is_commutative() { 0 } else { position };
                let hash =
                    FxBuildHasher.hash_one((position, self.compute(activation, operand).pattern));
                value.pattern = value.pattern.wrapping_add(hash.into());
            }
        }
        value
    }

    fn result(&mut self, at: usize, wanted: Use<'p>) -> Option<Value> {
        let Course { sides, graph, .. } = self.course;
        let node = Some(&graph.nodes[at]).filter(|node| !node.is_followed)?;
        let (step, reference) = (node.step()?, graph.extent(at).map(|own| own.reference));
        let offset = reference.as_ref().and_then(|own| own.offset);
        let shared = reference.filter(|own| {
            node.site().is_none()
                && offset.is_some()
                && own.object.is_shared(sides.has_same_arguments)
        });
        if let Some(reference) = shared {
            return Some(self.input(Source::Memory(reference), sides.has_same_library, wanted));
        }
        let place = node.place?;
        let opcode = if node.is_call() { "call" } else { step.instruction.opcode };
        // Another release may lay out a type otherwise, and number the states of its library otherwise.
        let is_stable = sides.has_same_library
            || (opcode == "cmpxchg" && wanted.bits == 1)
            || (place.library.is_none() && (wanted.bits == 1 || node.site().is_some()));
        let offset = offset.filter(|_| node.site().is_none());
        let source = Source::Result { chain: place.chain, opcode, offset };
        Some(self.input(source, is_stable, wanted))
    }

    fn input(&mut self, source: Source<'p>, is_stable: bool, wanted: Use) -> Value {
        let input = Input { source, field: wanted.field, bits: wanted.bits };
        self.world.value(input, is_stable, self.draw)
    }
}
