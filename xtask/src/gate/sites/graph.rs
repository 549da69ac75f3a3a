//! Two versions of a function as graphs of steps, brought to the same inlining.
//!
//! A call that both versions make stays a call, since its callee is compared by itself. Every other
//! call that leads to a site is replaced by the callee's steps.

use super::body::{Body, Detail, Exit, Operand};
use super::place::{Chain, Chains, Place, has_same_source, is_glue};
use super::program::Program;
use super::site::Site;
use crate::listing::ir::{Action, Address, Step};
use crate::model::meaning::Observation;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// Past this many nodes, a call is no longer followed.
const LARGEST: usize = 50_000;

/// What one side of a comparison is made from.
#[derive(Clone, Copy)]
pub struct Root<'p> {
    pub program: &'p Program<'p>,
    pub seen: &'p Observation,
    pub body: &'p Body<'p>,
    /// Set if only what was inlined from the function of this name counts.
    pub part: Option<&'p str>,
}

pub struct Graph<'p> {
    pub root: Root<'p>,
    /// The first is the entry.
    pub nodes: Vec<Node<'p>>,
    /// The first is the root itself.
    activations: Vec<Activation<'p>>,
}

pub struct Node<'p> {
    pub body: &'p Body<'p>,
    /// Among the steps of `body`.
    pub at: usize,
    /// Whether it is the branch that follows the step.
    pub is_branch: bool,
    /// `None` outside the root's `part`.
    pub place: Option<Place<'p>>,
    pub next: SmallVec<[usize; 2]>,
    pub unwinds_to: Option<usize>,
    /// The node that starts its basic block.
    pub block: usize,
    /// Tells the copies of bodies in a graph apart.
    pub activation: usize,
    /// Whether it is a call whose callee's steps follow.
    pub is_followed: bool,
}

/// One copy of a body in a graph.
#[derive(Default)]
struct Activation<'p> {
    name: &'p str,
    caller: Option<usize>,
    /// Those that are constant.
    arguments: Vec<Option<i16>>,
    returns_to: SmallVec<[usize; 2]>,
    unwinds_to: Option<usize>,
}

/// Calls are the same if they pass the same orderings, too.
pub type CallKey<'p> = (Chain, &'p str, Vec<i16>);

impl<'p> Node<'p> {
    /// `None` for a branch.
    pub fn step(&self) -> Option<&'p Step<'p>> {
        (!self.is_branch).then(|| &self.body.steps[self.at])
    }

    fn site_and_callee(&self) -> Option<&'p Detail<'p>> {
        (!self.is_branch).then(|| &self.body.details[self.at])
    }

    pub fn frame(&self) -> Option<usize> {
        self.body.details[self.at].frame
    }

    pub fn site(&self) -> Option<&'p Site> {
        self.site_and_callee()?.site.as_ref()
    }

    /// Of a direct call.
    pub fn callee(&self) -> Option<&'p str> {
        Some(&self.site_and_callee()?.callee.as_ref()?.name)
    }

    pub fn operands(&self) -> &'p [Option<Address<'p>>] {
        self.site_and_callee().map_or(&[], |own| &own.operands)
    }

    /// The step, if it is an ordinary load or store.
    pub fn access(&self) -> Option<&'p Step<'p>> {
        self.step().filter(|step| step.memory.is_some() && !step.is_site())
    }

    /// Whether it calls code that is not in the graph.
    pub fn is_call(&self) -> bool {
        !self.is_followed && self.step().is_some_and(|step| matches!(step.action, Action::Call(_)))
    }

    /// Whether it is of the root, and not of a callee.
    pub fn is_own(&self) -> bool {
        self.activation == 0
    }

    /// Whether it returns from the root.
    pub fn returns(&self) -> bool {
        let is_return =
            |step: &Step| step.instruction.opcode == "ret" && matches!(step.action, Action::Return);
        self.is_own() && self.step().is_some_and(is_return)
    }

    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.next.iter().copied().chain(self.unwinds_to)
    }
}

pub fn pair<'p>(roots: [Root<'p>; 2], chains: &mut Chains<'p>) -> [Graph<'p>; 2] {
    let [old, new] = roots.map(|root| root.part.unwrap_or(&root.body.lines.function));
    let has_lines = has_same_source(old, new);
    let mut graphs = roots.map(|root| {
        let mut graph = Graph { root, nodes: Vec::new(), activations: Vec::new() };
        let own = Activation { name: &root.body.lines.function, ..Activation::default() };
        let start = root.part.is_none().then(Place::default);
        graph.add(root.body, own, start, has_lines, chains);
        graph
    });
    // Outer calls come first: an inner one may find its partner in what they bring.
    loop {
        let calls = graphs.each_ref().map(Graph::calls);
        let unmatched = (0..2).flat_map(|side| {
            let other = &calls[1 - side];
            let own = calls[side].iter();
            let own = own.filter(|(key, nodes)| other.get(key).map(Vec::len) != Some(nodes.len()));
            own.flat_map(|(_, nodes)| nodes).map(move |&node| (side, node))
        });
        let followed =
            unmatched.filter_map(|(side, at)| Some((side, at, graphs[side].callee(at)?)));
        let outermost = followed.min_set_by_key(|&(side, at, _)| graphs[side].depth(at));
        if outermost.is_empty() {
            return graphs;
        }
        for (side, at, callee) in outermost.into_iter().sorted_by_key(|&(side, at, _)| (side, at)) {
            graphs[side].follow(at, callee, chains);
        }
    }
}

impl<'p> Graph<'p> {
    /// The direct calls that are not followed.
    pub fn calls(&self) -> FxHashMap<CallKey<'p>, Vec<usize>> {
        let mut calls = FxHashMap::<_, Vec<_>>::default();
        for (at, node) in self.nodes.iter().enumerate().filter(|(_, node)| !node.is_followed) {
            let callee = node.site_and_callee().and_then(|detail| detail.callee.as_ref());
            let Some((callee, place)) = callee.zip(node.place) else { continue };
            let constants = self.arguments(node).into_iter().flatten().collect();
            calls.entry((place.chain, &*callee.name, constants)).or_default().push(at);
        }
        calls
    }

    /// The functions whose steps were put in the place of a call.
    pub fn followed(&self) -> impl Iterator<Item = &'p str> {
        self.activations.iter().skip(1).map(|activation| activation.name)
    }

    /// Each site that counts, with its place.
    pub fn sites(&self) -> impl Iterator<Item = (usize, Place<'p>, &'p Site)> {
        let nodes = self.nodes.iter().enumerate();
        nodes.filter_map(|(at, node)| Some((at, node.place?, node.site()?)))
    }

    /// The call that `node` was put in the place of.
    pub fn caller(&self, node: &Node) -> Option<usize> {
        self.activations[node.activation].caller
    }

    fn callers(&self, node: &Node) -> impl Iterator<Item = &Node<'p>> {
        let caller = |node: &Node| Some(&self.nodes[self.caller(node)?]);
        std::iter::successors(caller(node), move |node| caller(node))
    }

    /// Whether drop glue leads to the node. Glue has one line for all its fields, so that a place there
    /// can stand for the steps of several.
    pub fn is_in_glue(&self, at: usize) -> bool {
        self.functions_around(at).any(is_glue)
    }

    /// Those that lead to the node, inlined or not.
    pub fn functions_around(&self, at: usize) -> impl Iterator<Item = &'p str> {
        let node = &self.nodes[at];
        [node].into_iter().chain(self.callers(node)).flat_map(|node| {
            let frames = node.body.lines.chain(node.frame()).map(|frame| &*frame.function);
            frames.chain([&*node.body.lines.function])
        })
    }

    /// How many calls lead to a node, inlined or not.
    fn depth(&self, at: usize) -> usize {
        let node = &self.nodes[at];
        let frames = |node: &Node| {
            let chain = node.body.lines.chain(node.frame());
            let is_outside = |name: &str| node.is_own() && Some(name) == self.root.part;
            chain.take_while_inclusive(|frame| !is_outside(&frame.function)).count()
        };
        frames(node) + self.callers(node).map(frames).sum::<usize>()
    }

    /// `None` if the call cannot be followed.
    fn callee(&self, at: usize) -> Option<&'p Body<'p>> {
        let node = &self.nodes[at];
        let name = node.callee()?;
        let body = self.root.program.callee(name, self.root.seen)?;
        let mut active = [node].into_iter().chain(self.callers(node));
        let is_recursive = active.any(|own| own.body.lines.function == body.lines.function);
        (!is_recursive && self.nodes.len() < LARGEST).then_some(body)
    }

    fn arguments(&self, call: &Node) -> Vec<Option<i16>> {
        let arguments = call.site_and_callee().iter().flat_map(|own| &own.callee).collect_vec();
        let arguments = arguments.into_iter().flat_map(|callee| &callee.arguments);
        arguments.map(|&operand| self.activations[call.activation].value(operand)).collect()
    }

    fn follow(&mut self, at: usize, callee: &'p Body<'p>, chains: &mut Chains<'p>) {
        let (arguments, entry) = (self.arguments(&self.nodes[at]), self.nodes.len());
        if entry >= LARGEST {
            return;
        }
        let call = &mut self.nodes[at];
        call.is_followed = true;
        let name = call.callee().unwrap_or_default();
        let activation = Activation {
            name,
            caller: Some(at),
            arguments,
            returns_to: std::mem::replace(&mut call.next, smallvec![entry]),
            unwinds_to: call.unwinds_to.or(self.activations[call.activation].unwinds_to),
        };
        let place = call.place;
        self.add(callee, activation, place, has_same_source(&callee.lines.function, name), chains);
    }

    fn add(
        &mut self,
        body: &'p Body<'p>,
        activation: Activation<'p>,
        caller: Option<Place<'p>>,
        has_lines: bool,
        chains: &mut Chains<'p>,
    ) {
        let places = self.places(body, caller, chains);
        let nowhere = caller.map(|caller| chains.merged(caller));
        let place =
            |frame: Option<usize>| frame.filter(|_| has_lines).map_or(nowhere, |at| places[at]);

        let reached = activation.reached(body);
        let has_branch = |at: usize| {
            matches!(body.details[at].exit, Exit::Branch { .. })
                && activation.successors(body, at).len() > 1
        };
        let mut numbers = vec![0; body.steps.len()];
        let mut next_number = self.nodes.len();
        for &at in &reached {
            numbers[at] = next_number;
            next_number += 1 + usize::from(has_branch(at));
        }
        let mut block = 0;
        for at in reached {
            let (step, detail) = (&body.steps[at], &body.details[at]);
            if matches!(step.action, Action::Start) {
                block = numbers[at];
            }
            let node = |is_branch, frame, next| Node {
                body,
                at,
                is_branch,
                place: place(frame),
                next,
                unwinds_to: step.unwinds_to.map(|pad| numbers[pad]),
                block,
                activation: self.activations.len(),
                is_followed: false,
            };
            let next = match (&step.action, &detail.exit) {
                (_, Exit::Resume) => activation.unwinds_to.into_iter().collect(),
                (Action::Return, _) => activation.returns_to.clone(),
                _ => activation.successors(body, at).iter().map(|&next| numbers[next]).collect(),
            };
            match detail.exit {
                Exit::Branch { frame, .. } if has_branch(at) => self.nodes.extend([
                    node(false, detail.frame, smallvec![numbers[at] + 1]),
                    node(true, frame, next),
                ]),
                _ => self.nodes.push(node(false, detail.frame, next)),
            }
        }
        self.activations.push(activation);
    }

    /// One for each frame of `body`.
    fn places(
        &self,
        body: &'p Body<'p>,
        caller: Option<Place<'p>>,
        chains: &mut Chains<'p>,
    ) -> Vec<Option<Place<'p>>> {
        let mut places = Vec::with_capacity(body.lines.frames.len());
        for frame in &body.lines.frames {
            let starts_part = self.root.part == Some(&frame.function);
            let outer = frame.caller.map_or(caller, |outer| places[outer]);
            let outer = outer.or(starts_part.then(Place::default));
            places.push(outer.map(|outer| chains.enter(outer, frame)));
        }
        places
    }
}

impl Activation<'_> {
    fn value(&self, operand: Operand) -> Option<i16> {
        match operand {
            Operand::Byte(value) => Some(value),
            Operand::Parameter(index) => *self.arguments.get(index)?,
            Operand::Other => None,
        }
    }

    /// A branch on a constant argument, such as an ordering, has only one.
    fn successors<'b>(&self, body: &'b Body, at: usize) -> &'b [usize] {
        let all = &body.steps[at].successors;
        let Exit::Branch { on, cases, otherwise, .. } = &body.details[at].exit else { return all };
        let taken = self.value(*on).and_then(|value| {
            let way = cases.iter().find(|(case, _)| *case == value).map_or(*otherwise, |own| own.1);
            all.get(way..=way)
        });
        taken.unwrap_or(all)
    }

    /// The steps that can run, in order.
    fn reached(&self, body: &Body) -> Vec<usize> {
        let mut is_reached = vec![false; body.steps.len()];
        let mut pending = vec![0];
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut is_reached[at], true) {
                pending.extend(self.successors(body, at).iter().chain(&body.steps[at].unwinds_to));
            }
        }
        is_reached.into_iter().positions(|is_reached| is_reached).collect()
    }
}
