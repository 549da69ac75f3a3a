//! Builds a `Flow` by running a function on abstract values until nothing changes.

use super::Function;
use super::decoder::Decoder;
use super::effect::Effect;
use super::flow::{Flow, Learnt, Node, Place};
use super::program::{Program, Site};
use super::registers::Registers;
use super::value::{Known, Traits, Value};
use crate::arch::machine::{
    Class, Condition, Delay, InstructionSet, Operand, Operator, Orders, Register, Strength,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Positions that stand for no site.
const LEAVE: usize = usize::MAX;
const ANY_BLOCK: usize = usize::MAX - 1;

/// A place in the code and the situation in which it is reached. Paths that agree in all this share
/// their knowledge of the registers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Point {
    position: usize,
    /// In a delay slot, where control goes next.
    then: Option<usize>,
    /// Of the latest store-conditional or compare-and-swap.
    succeeded: Option<bool>,
    learnt: Option<Learnt>,
    flags: Known,
}

struct State {
    point: Point,
    registers: Registers,
    /// What can happen here. A node's successors are states until the graph is assembled.
    steps: SmallVec<[Node; 1]>,
    queued: bool,
}

struct Explorer<'p, 'a> {
    program: &'p Program<'a>,
    set: &'static InstructionSet,
    /// The stack pointers.
    stack: SmallVec<[Operand; 2]>,
    /// Paths are kept apart only where something can depend on it.
    has_attempts: bool,
    has_predicates: bool,
    states: Vec<State>,
    index: FxHashMap<Point, usize>,
    /// By position, so that a block is seldom run before those that lead to it.
    queue: BinaryHeap<Reverse<(usize, usize)>>,
    visited: Vec<bool>,
}

impl<'a> Decoder<'a> {
    pub fn flow(&mut self, function: &Function<'a>) -> Flow<'a> {
        let program = self.program(function);
        self.flow_of(program)
    }

    pub fn flow_of(&self, program: Program<'a>) -> Flow<'a> {
        let instructions = || program.sites.iter().map(|site| &site.instruction);
        let mut explorer = Explorer {
            program: &program,
            set: self.set,
            stack: self.set.stack.iter().map(|name| (self.set.operand)(name)).collect(),
            has_attempts: instructions().any(|instruction| instruction.class.can_fail()),
            has_predicates: instructions().any(|instruction| {
                instruction.condition.is_some()
                    && !matches!(instruction.class, Class::Compute | Class::Branch | Class::Return)
            }),
            states: Vec::with_capacity(program.sites.len() * 2),
            index: FxHashMap::default(),
            queue: BinaryHeap::new(),
            visited: vec![false; program.sites.len()],
        };
        let mut roots = vec![explorer.explore_from(0)];
        for position in 0..program.sites.len() {
            if !explorer.visited[position] {
                roots.push(explorer.explore_from(position));
            }
        }
        let (nodes, side_entries) = assemble(explorer.states, &roots);
        Flow { sites: program.sites, nodes, side_entries }
    }
}

impl Explorer<'_, '_> {
    fn explore_from(&mut self, position: usize) -> usize {
        let root = self.arrive(Point { position, ..Point::default() }, Registers::default());
        while let Some(Reverse((_, state))) = self.queue.pop() {
            self.states[state].queued = false;
            let State { point, ref registers, .. } = self.states[state];
            self.states[state].steps = self.steps(point, registers.clone());
        }
        root
    }

    fn arrive(&mut self, mut point: Point, mut registers: Registers) -> usize {
        if point.position >= self.program.sites.len() {
            // Running off the end counts as a return, so that such a path is judged too.
            let position = if point.position == ANY_BLOCK { ANY_BLOCK } else { LEAVE };
            point = Point { position, ..Point::default() };
            registers.forget();
        } else if self.has_predicates {
            point.flags = match registers.get(Operand::Register(Register::FLAGS)).known {
                Known::Constant(difference) => Known::Constant(difference.signum()),
                known => known,
            };
        }
        let fresh = self.states.len();
        let state = *self.index.entry(point).or_insert(fresh);
        let changed = if state == fresh {
            self.states.push(State { point, registers, steps: SmallVec::new(), queued: false });
            true
        } else {
            self.states[state].registers.join(&registers)
        };
        if changed && !std::mem::replace(&mut self.states[state].queued, true) {
            self.queue.push(Reverse((point.position, state)));
        }
        state
    }

    fn steps(&mut self, point: Point, mut registers: Registers) -> SmallVec<[Node; 1]> {
        let program = self.program;
        let Some(site) = program.sites.get(point.position) else {
            if point.position == LEAVE {
                return SmallVec::new();
            }
            let blocks = program.indirect_targets.iter().copied().chain([LEAVE]);
            let arrive = |position| self.arrive(Point { position, ..point }, registers.clone());
            return smallvec![Node {
                successors: blocks.map(arrive).collect(),
                ..Node::empty(None)
            }];
        };
        self.visited[point.position] = true;
        for &pointer in &self.stack {
            if !registers.get(pointer).traits.contains(Traits::STACK_ADDRESS) {
                registers.set(pointer, Value { traits: Traits::STACK_ADDRESS, ..Value::default() });
            }
        }
        let instruction = &*site.instruction;
        let (place, masked_address) = Effect::place(instruction, &registers).unzip();
        let families = 1 + point.position as u32 * Effect::FAMILIES_PER_SITE;
        let effect = Effect { instruction, place, families };
        let mut node = Node {
            place,
            masked_address: masked_address.unwrap_or_default(),
            learnt: point.learnt,
            ..Node::empty(Some(point.position))
        };
        let mut steps = SmallVec::new();
        let Some(condition) = instruction.condition else {
            self.run(&effect, node, point, registers, &mut steps);
            return steps;
        };
        let subject = effect.subject(&registers);
        let known = subject.known.satisfies(condition.relation);
        node.depends_on_read = instruction.class == Class::Branch && subject.from_read;
        node.uses_outcome = subject.traits.contains(Traits::OUTCOME);
        for holds in [true, false].into_iter().filter(|&holds| known != Some(!holds)) {
            let (mut registers, mut point) = (registers.clone(), point);
            // An outcome that is known in advance can still rank the value read.
            let learnt = effect.assume(&mut registers, Condition { holds, ..condition });
            let is_news = known.is_none() || matches!(learnt, Some(Learnt::Rank { .. }));
            // One half that differs is enough.
            let is_settled =
                point.learnt == Some(Learnt::Different) && learnt == Some(Learnt::Equal);
            if self.has_attempts && is_news && !is_settled {
                point.learnt = learnt.or(point.learnt);
            }
            if holds == condition.holds {
                let node = Node { learnt: point.learnt, ..node.clone() };
                self.run(&effect, node, point, registers, &mut steps);
            } else {
                effect.skip(&mut registers);
                let skipped = if instruction.delay() == Delay::Annulled { 2 } else { 1 };
                let position = point.then.unwrap_or(point.position + skipped);
                let next = self.arrive(Point { position, then: None, ..point }, registers);
                steps.push(Node { place: None, successors: smallvec![next], ..node.clone() });
            }
        }
        steps
    }

    fn run(
        &mut self,
        effect: &Effect,
        mut node: Node,
        mut point: Point,
        mut registers: Registers,
        steps: &mut SmallVec<[Node; 1]>,
    ) {
        let instruction = effect.instruction;
        node.class = instruction.class;
        if node.class.accesses_memory() {
            node.stored = effect.stored(&registers);
            node.expects_value_read = effect.expects_value_read(&registers);
        }
        node.has_reserved_address = effect.has_reserved_address(&registers);
        node.uses_outcome |= point.succeeded.is_some() && effect.passes_on_outcome(&registers);
        if node.class.can_fail() {
            for succeeds in [true, false] {
                let mut registers = registers.clone();
                effect.attempt(&mut registers, succeeds, self.set.status);
                let point = Point { succeeded: Some(succeeds), learnt: None, ..point };
                let successors = self.leave(point, registers);
                steps.push(Node { succeeds: Some(succeeds), successors, ..node.clone() });
            }
            return;
        }
        if node.class == Class::Rmw
            && node.place == Some(Place::Stack)
            && instruction.strength == Strength::FULL
            && matches!(instruction.operator, Operator::Or | Operator::Add)
            && node.stored.known == Known::Constant(0)
        {
            node.class = Class::Barrier(Orders::FULL);
        }
        match node.class {
            Class::LoadLinked | Class::Call => (point.succeeded, point.learnt) = (None, None),
            Class::Load if node.place == Some(Place::Pointer) => point.learnt = None,
            _ => {}
        }
        effect.run(&mut registers);
        node.successors = self.leave(point, registers);
        steps.push(node);
    }

    /// The states that follow an instruction that has run.
    fn leave(&mut self, point: Point, registers: Registers) -> SmallVec<[usize; 2]> {
        let sites = &self.program.sites;
        let Site { instruction, targets, is_tail_call, .. } = &sites[point.position];
        let next = point.position + 1;
        let jumps: &[usize] = match instruction.class {
            _ if *is_tail_call => &[LEAVE],
            Class::Return => &[LEAVE],
            Class::IndirectJump => &[ANY_BLOCK],
            Class::Trap => &[],
            // A call with nothing after it does not return.
            Class::Call if next == sites.len() => &[],
            _ if !targets.is_empty() => targets,
            _ => {
                let position = point.then.unwrap_or(next);
                return smallvec![self.arrive(Point { position, then: None, ..point }, registers)];
            }
        };
        let runs_slot = match instruction.delay() {
            Delay::Never => false,
            Delay::Always => true,
            Delay::Annulled => instruction.condition.is_some(),
        };
        let arrive = |&target| {
            let (position, then) = if runs_slot { (next, Some(target)) } else { (target, None) };
            self.arrive(Point { position, then, ..point }, registers.clone())
        };
        jumps.iter().map(arrive).collect()
    }
}

/// Numbers the steps that the roots lead to. States left behind on the way to the fixed point drop out.
fn assemble(mut states: Vec<State>, roots: &[usize]) -> (Vec<Node>, Vec<usize>) {
    let mut nodes = Vec::with_capacity(states.len() + 8);
    nodes.push(Node { successors: smallvec![roots[0]], ..Node::empty(None) });
    nodes.push(Node::empty(None));
    let mut ranges = vec![None; states.len()];
    let mut nodes_of = |state: usize, nodes: &mut Vec<Node>| -> std::ops::Range<usize> {
        let place = || {
            if states[state].point.position == LEAVE {
                return Flow::EXIT..Flow::EXIT + 1;
            }
            let start = nodes.len();
            nodes.extend(states[state].steps.drain(..));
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
