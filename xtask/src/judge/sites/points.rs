//! The assembly as a graph of points, each of which stands for at most one step of the IR.

use super::Translation;
use super::candidates::{Candidate, Candidates, orders};
use super::library::MemoryRoutine;
use super::roles::{Duty, Half};
use crate::machine::analyse::{AccessKind, Event, Flow, Place};
use crate::model::meaning::is_outlined;
use crate::model::ordering::Orders;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

pub struct Point {
    /// In the flow. An instruction that reads and then writes has a point for each.
    pub node: usize,
    pub half: Half,
    pub candidates: Vec<Candidate>,
    /// Whether it may be none of them.
    pub is_optional: bool,
    /// Whether its candidates are fences that it serves, rather than what it was made for.
    pub is_barrier: bool,
    pub successors: SmallVec<[usize; 2]>,
    pub predecessors: SmallVec<[usize; 2]>,
}

pub struct Points {
    pub all: Vec<Point>,
    /// Where unwinding comes in.
    pub landing_pads: Vec<usize>,
    /// For each step, the points that have it as a candidate.
    pub of_step: Vec<Vec<usize>>,
    /// For each node, its first point, and then the number of points.
    starts: Vec<usize>,
}

impl Points {
    /// The points of the flow's entry and exit have their numbers.
    pub const ENTRY: usize = Flow::ENTRY;
    pub const EXIT: usize = Flow::EXIT;

    pub fn new(translation: &Translation, candidates: &Candidates) -> Self {
        let (graph, flow) = (translation.graph, &translation.graph.flow);
        let mut points = Self {
            all: Vec::new(),
            landing_pads: Vec::new(),
            of_step: Vec::new(),
            starts: Vec::new(),
        };
        for node in 0..flow.nodes.len() {
            let start = points.all.len();
            points.starts.push(start);
            points.add(node, translation, candidates);
            for point in start + 1..points.all.len() {
                points.link(point - 1, point);
            }
        }
        points.starts.push(points.all.len());
        points.index_candidates(translation);
        for (node, own) in flow.nodes.iter().enumerate() {
            // Whether a block returns is its own affair.
            let leaves = |next: &&usize| **next == Flow::EXIT && graph.is_hand_written(node);
            for &next in own.successors.iter().filter(|next| !leaves(next)) {
                points.link(points.starts[node + 1] - 1, points.starts[next]);
            }
        }
        for &entry in &flow.side_entries {
            // The compiler takes it that a block goes on, even after what the model takes for a trap.
            let site = flow.nodes[entry].site.unwrap_or_default();
            let within = graph.lines[..site].iter().rev().take_while(|line| line.inline).count();
            let block = (site - within..site).rfind(|&at| flow.sites[at].inline_asm.is_some());
            for node in (0..flow.nodes.len())
                .filter(|&node| block.is_some() && flow.nodes[node].site == block)
            {
                points.link(points.starts[node], points.starts[entry]);
            }
            if block.is_none() {
                points.landing_pads.push(points.starts[entry]);
            }
        }
        points
    }

    pub fn of_node(&self, node: usize) -> std::ops::Range<usize> {
        self.starts[node]..self.starts[node + 1]
    }

    /// Most accesses to the stack are the back end's own. One is taken for a site without a clue
    /// only if no instruction has one.
    fn index_candidates(&mut self, translation: &Translation) {
        let steps = &translation.steps.steps;
        let attested: FxHashSet<_> = self
            .all
            .iter()
            .flat_map(|point| &point.candidates)
            .filter(|own| own.is_attested)
            .map(|own| own.step)
            .collect();
        self.of_step = vec![Vec::new(); steps.len()];
        for (index, point) in self.all.iter_mut().enumerate() {
            let event = translation.graph.flow.event(point.node);
            if event.access().is_some_and(|own| own.place == Place::Stack) && !event.synchronises()
            {
                point.candidates.retain(|own| {
                    own.is_attested || !(steps[own.step].is_site() && attested.contains(&own.step))
                });
            }
            point.candidates.iter().for_each(|own| self.of_step[own.step].push(index));
        }
    }

    fn link(&mut self, from: usize, to: usize) {
        self.all[from].successors.push(to);
        self.all[to].predecessors.push(from);
    }

    fn push(&mut self, node: usize, half: Half, candidates: Vec<Candidate>, is_optional: bool) {
        let (successors, predecessors) = Default::default();
        let is_optional = is_optional || candidates.is_empty();
        self.all.push(Point {
            node,
            half,
            candidates,
            is_optional,
            is_barrier: false,
            successors,
            predecessors,
        });
    }

    /// It leads to itself, since it may serve several fences in a row.
    fn push_barrier(&mut self, node: usize, candidates: Vec<Candidate>) {
        let point = self.all.len();
        self.push(node, Half::Both, candidates, true);
        self.all[point].is_barrier = true;
        self.link(point, point);
    }

    fn add(&mut self, node: usize, translation: &Translation, candidates: &Candidates) {
        let (graph, steps) = (translation.graph, &translation.steps.steps);
        let is_placed = |own: &Candidate| {
            !own.passage.is_empty() && translation.duty(&steps[own.step]) == Duty::Strict
        };
        let event = graph.flow.event(node);
        match event {
            _ if node == Flow::EXIT => self.push(node, Half::Both, candidates.of_exit(), false),
            Event::InlineAsm => {
                let found = candidates.of_block(node);
                let is_optional = !found.iter().all(is_placed);
                self.push(node, Half::Both, found, is_optional);
            }
            _ if graph.is_hand_written(node) => self.push(node, Half::Both, Vec::new(), true),
            Event::Access(access) => {
                let fences =
                    access.is_full_barrier().then(|| candidates.of_barrier(node, Orders::FULL));
                let fences = fences.filter(|fences| !fences.is_empty());
                let halves: &[_] = match access.kind {
                    AccessKind::Load => &[Half::Read],
                    AccessKind::Store => &[Half::Write],
                    AccessKind::Update => &[Half::Read, Half::Write],
                    _ => &[Half::Both],
                };
                fences.iter().for_each(|fences| self.push_barrier(node, fences.clone()));
                for &half in halves {
                    let found = candidates.of_access(node, access, half);
                    let is_only_a_part = |own: &Candidate| {
                        let step = &steps[own.step];
                        step.atomic().map_or_else(
                            || translation.is_divisible(step),
                            |_| step.reads() && step.writes(),
                        )
                    };
                    let is_required = match half {
                        Half::Both => found.iter().any(is_placed) && !translation.calls_exclusives,
                        // A spill has the location of whatever stands before it.
                        _ if access.place == Place::Stack && access.strength.is_empty() => false,
                        _ => {
                            found.iter().all(|own| is_placed(own) && !is_only_a_part(own))
                                && found.iter().any(|own| own.is_attested)
                        }
                    };
                    self.push(node, half, found, !is_required);
                }
                fences.into_iter().for_each(|fences| self.push_barrier(node, fences));
            }
            Event::Barrier(_) | Event::InstructionBarrier | Event::System => {
                self.push_barrier(
                    node,
                    candidates.of_barrier(node, run_of_barriers(&graph.flow, node)),
                );
            }
            Event::Call(Some(name)) if is_outlined(name) => {
                self.push(node, Half::Both, Vec::new(), true)
            }
            Event::Call(name) => {
                let (found, is_required) = candidates.of_call(node, name.as_deref());
                self.push(node, Half::Both, found, !is_required);
                let halves: &[_] = match name.as_deref().map(MemoryRoutine::of) {
                    None | Some(Some(MemoryRoutine::Copy)) => &[Half::Read, Half::Write],
                    Some(Some(MemoryRoutine::Fill)) => &[Half::Write],
                    Some(Some(MemoryRoutine::Scan) | None) => &[],
                };
                for &half in halves {
                    self.push(node, half, candidates.of_copy(node, half, name.is_some()), true);
                }
            }
            // It may be a tail call.
            Event::IndirectJump if graph.line(node).is_none() => {
                self.push(node, Half::Both, candidates.of_call(node, None).0, true)
            }
            Event::Unknown => self.push(node, Half::Both, candidates.of_unknown(node), true),
            _ => self.push(node, Half::Both, Vec::new(), true),
        }
    }
}

/// What the barrier `node` orders together with those straight before it.
fn run_of_barriers(flow: &Flow, node: usize) -> Orders {
    let before = |&node: &usize| match flow.nodes[node].predecessors[..] {
        [only] if matches!(flow.event(only), Event::Barrier(_)) => Some(only),
        _ => None,
    };
    let run = std::iter::successors(Some(node), before).take(4);
    run.fold(Orders::NONE, |all, node| all | orders(flow.event(node)))
}
