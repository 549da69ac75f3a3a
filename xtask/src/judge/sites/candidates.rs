//! For one instruction, the steps of the IR that it may stand for, by its address and its location.

use super::Translation;
use super::address::{Agreement, Shape};
use super::library::is_library_function;
use super::roles::{Duty, Half, Passage, is_idempotent};
use super::template::Fit;
use crate::arch::atomic_rules::Access as Operation;
use crate::judge::atomics::provided::Provided;
use crate::listing::ir::{Action, AtomicKind, Step};
use crate::machine::analyse::{Access, Event, Place};
use crate::model::ordering::Orders;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Time grows with the square of this.
const MOST_ALIKE: usize = 1024;

/// Lines and columns, from where an instruction was written out to the function that holds it.
type Chain = Vec<(u32, u32)>;

#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    pub step: usize,
    pub passage: Passage,
    /// Whether the address, the location or the text is known to be that of the step.
    pub is_attested: bool,
}

/// The steps of a function, made ready to be held against instructions.
pub struct Candidates<'c, 't, 'a> {
    translation: &'c Translation<'t, 'a>,
    chains: Vec<Chain>,
    by_chain: FxHashMap<Chain, Vec<usize>>,
    shapes: Vec<Option<Shape>>,
    /// The steps that have an address, and those that have none.
    accesses: Vec<usize>,
    others: Vec<usize>,
    calls: FxHashMap<&'a str, Vec<usize>>,
}

/// What speaks for a step, beside its kind.
#[derive(Clone, Copy)]
struct Clues {
    candidate: Candidate,
    /// The address of an access, or the text of a block.
    has_content: bool,
    location: Agreement,
}

impl<'c, 't, 'a> Candidates<'c, 't, 'a> {
    pub fn new(translation: &'c Translation<'t, 'a>) -> Self {
        let steps = &translation.steps.steps;
        let depth = if translation.has_inlined_at { usize::MAX } else { 1 };
        let chain = |step: &Step| match step.action {
            Action::Start => Chain::new(),
            _ => translation.function.lines_and_columns(step.instruction).take(depth).collect(),
        };
        let chains = steps.iter().map(chain).collect_vec();
        let shape = |step: &Step| Some(translation.shapes.of_step(&step.memory.as_ref()?.address));
        let events = (0..steps.len()).filter(|&at| !matches!(steps[at].action, Action::Start));
        let (accesses, others): (Vec<_>, Vec<_>) =
            events.partition(|&at| steps[at].memory.is_some());
        let callee = |&at: &usize| match &steps[at].action {
            Action::Call(call) => Some((call.callee?, at)),
            _ => None,
        };
        Self {
            translation,
            by_chain: accesses
                .iter()
                .map(|&at| (chains[at].clone(), at))
                .into_group_map()
                .into_iter()
                .collect(),
            chains,
            shapes: steps.iter().map(shape).collect(),
            calls: others.iter().filter_map(callee).into_group_map().into_iter().collect(),
            accesses,
            others,
        }
    }

    /// Sites with one address and one location are all candidates for each other's instructions.
    pub fn are_too_many(&self) -> bool {
        let steps = &self.translation.steps.steps;
        let likeness = |&at: &usize| Some((&steps[at].memory.as_ref()?.address, &self.chains[at]));
        let counts = self.translation.sites.iter().filter_map(likeness).counts();
        counts.into_values().any(|count| count > MOST_ALIKE)
    }

    pub fn of_access(&self, node: usize, access: &Access, half: Half) -> Vec<Candidate> {
        let text = self.translation.graph.line(node).map_or("", |line| line.text);
        if self.translation.table_reads.iter().any(|own| text.contains(own)) {
            return Vec::new();
        }
        let (chain, shape) = (self.chain(node), self.translation.shapes.of_access(access));
        let clues = |&step: &usize| {
            let own = &self.translation.steps.steps[step];
            let passage = self.translation.passage(node, access, half, own)?;
            let address = self.address(node, access, &shape, step);
            let location = match self.location(node, &chain, step) {
                // Without columns, the prologue has the location of all that shares its line.
                Agreement::Same if access.place == Place::Stack && chain[0].1 == 0 => {
                    Agreement::Unknown
                }
                location => location,
            };
            // Most of the stack is the back end's own, and so are all literals.
            let is_possible = match access.place {
                _ if address != Agreement::Unknown => address == Agreement::Same,
                Place::Constant => false,
                Place::Stack => {
                    own.memory.as_ref()?.may_be_local
                        && (own.is_site() || location != Agreement::Different)
                }
                Place::Shared => true,
            };
            let candidate = Candidate { step, passage, is_attested: false };
            is_possible.then_some(Clues {
                candidate,
                has_content: address == Agreement::Same,
                location,
            })
        };
        let located =
            self.by_chain.get(&chain).into_iter().flatten().filter_map(clues).collect_vec();
        if !self.may_be_stale(node)
            && located.iter().any(|own| own.has_content && own.location == Agreement::Same)
        {
            return self.likeliest(node, located);
        }
        self.likeliest(node, self.accesses.iter().filter_map(clues).collect())
    }

    /// Whether the address of `node` is known not to be that of `step`.
    pub fn is_elsewhere(&self, node: usize, access: &Access, step: usize) -> bool {
        let shape = self.translation.shapes.of_access(access);
        self.address(node, access, &shape, step) == Agreement::Different
    }

    fn address(&self, node: usize, access: &Access, shape: &Shape, step: usize) -> Agreement {
        let is_exact = !self.translation.guesses_width(node);
        let bits = (is_exact && access.bits > 0).then_some(access.bits.into());
        let step_bits = self.translation.steps.steps[step].memory.as_ref().and_then(|own| own.bits);
        self.shapes[step]
            .as_ref()
            .map_or(Agreement::Different, |own| shape.agreement(bits, own, step_bits))
    }

    /// The fences that barriers with `orders` serve. A barrier may serve several, whichever of them
    /// it was made for, so its location leaves none out.
    pub fn of_barrier(&self, node: usize, orders: Orders) -> Vec<Candidate> {
        let Translation { rules, graph, .. } = self.translation;
        let provided = Provided { anywhere: orders, ..Provided::default() };
        let line = graph.line(node).map_or("", |line| line.text);
        let is_barrier = graph.flow.event(node).access().is_none();
        let serves = |step: &Step| match &step.action {
            Action::Atomic(atomic) if atomic.kind == AtomicKind::Fence => {
                let requirements = self.translation.fence_requirements(atomic);
                !requirements.is_empty()
                    && requirements.iter().all(|own| provided.meets(Operation::Fence, own))
            }
            Action::Atomic(atomic) => {
                is_barrier
                    && orders == Orders::FULL
                    && rules.barrier_as_rmw.is_some()
                    && is_idempotent(atomic)
            }
            _ => self.translation.is_barrier_of(step, line),
        };
        let sites = self.translation.sites.iter().copied();
        let served = sites.filter(|&step| serves(&self.translation.steps.steps[step]));
        served.map(|step| Candidate { step, passage: Passage::WHOLE, is_attested: true }).collect()
    }

    pub fn of_block(&self, node: usize) -> Vec<Candidate> {
        let translation = self.translation;
        let Some(site) = translation.graph.flow.nodes[node].site else { return Vec::new() };
        let (emitted, chain) = (translation.block_length(site), self.chain(node));
        let clues = |&step: &usize| {
            let Action::Block(block) = &translation.steps.steps[step].action else { return None };
            let is_emptied = emitted < block.mnemonics().count() && !block.has_directives();
            (!is_emptied).then(|| Clues {
                candidate: Candidate { step, passage: Passage::WHOLE, is_attested: false },
                has_content: false,
                location: self.location(node, &chain, step),
            })
        };
        let found = translation.sites.iter().filter_map(clues).collect_vec();
        // Texts are dear to compare, and that of the block with this location usually fits.
        let with_text = |is_located: bool| {
            let group = found.iter().filter(|own| (own.location == Agreement::Same) == is_located);
            let fitting = group.filter_map(|&own| {
                let binding = translation.binding(site, own.candidate.step)?;
                Some(Clues { has_content: binding.fit > Fit::Unknown, ..own })
            });
            Some(fitting.collect_vec()).filter(|all| !all.is_empty())
        };
        self.likeliest(node, with_text(true).or_else(|| with_text(false)).unwrap_or(found))
    }

    /// Also says whether the call must be one of them.
    pub fn of_call(&self, node: usize, name: Option<&str>) -> (Vec<Candidate>, bool) {
        let translation = self.translation;
        let named = name.and_then(|name| self.calls.get(name));
        let may_be = |step: &usize| match (&translation.steps.steps[*step].action, name) {
            (Action::Call(_), None) => true,
            (Action::Call(_), Some(_)) => {
                translation.duty(&translation.steps.steps[*step]) == Duty::Optional
            }
            (Action::Return, Some(name)) => super::RESUMES_UNWINDING.contains(&name),
            (Action::Return, None) => translation.steps.steps[*step].instruction.opcode == "resume",
            _ => false,
        };
        let steps =
            named.cloned().unwrap_or_else(|| self.others.iter().copied().filter(may_be).collect());
        let is_required = name.is_some_and(|name| {
            super::RESUMES_UNWINDING.contains(&name)
                || (named.is_some() && !is_library_function(name))
        });
        let mut found = self.by_location(node, steps);
        if name.is_some_and(|name| {
            ["__atomic_", "__sync_"].iter().any(|start| name.starts_with(start))
        }) {
            found.extend(self.of_unknown(node));
        }
        (found, is_required)
    }

    /// The copies and fills that a call may make. One without a name needs the location of theirs.
    pub fn of_copy(&self, node: usize, half: Half, is_named: bool) -> Vec<Candidate> {
        let steps = &self.translation.steps.steps;
        let is_bulk = |&at: &usize| {
            steps[at].instruction.opcode == "call" && steps[at].writes() == (half == Half::Write)
        };
        let chain = self.chain(node);
        let is_possible =
            |&at: &usize| is_named || self.location(node, &chain, at) != Agreement::Different;
        let found = self.by_location(
            node,
            self.accesses.iter().copied().filter(is_bulk).filter(is_possible).collect(),
        );
        found
            .into_iter()
            .map(|own| Candidate {
                passage: Passage::empty(),
                is_attested: own.is_attested && is_named,
                ..own
            })
            .collect()
    }

    /// An instruction that is not understood may be any site but a block.
    pub fn of_unknown(&self, node: usize) -> Vec<Candidate> {
        let (chain, steps) = (self.chain(node), &self.translation.steps.steps);
        let sites = self.translation.sites.iter().copied().filter(|&step| {
            !matches!(steps[step].action, Action::Block(_))
                && self.location(node, &chain, step) != Agreement::Different
        });
        sites.map(|step| Candidate { step, passage: Passage::WHOLE, is_attested: false }).collect()
    }

    pub fn of_exit(&self) -> Vec<Candidate> {
        let returns = self
            .others
            .iter()
            .filter(|&&step| matches!(self.translation.steps.steps[step].action, Action::Return));
        returns
            .map(|&step| Candidate { step, passage: Passage::WHOLE, is_attested: true })
            .collect()
    }

    fn by_location(&self, node: usize, steps: Vec<usize>) -> Vec<Candidate> {
        let chain = self.chain(node);
        let clues = steps.into_iter().map(|step| Clues {
            candidate: Candidate { step, passage: Passage::WHOLE, is_attested: false },
            has_content: false,
            location: self.location(node, &chain, step),
        });
        self.likeliest(node, clues.collect())
    }

    fn chain(&self, node: usize) -> Chain {
        let position = self.translation.graph.line(node).and_then(|line| line.position);
        position.iter().flat_map(|position| position.lines_and_columns()).collect()
    }

    /// Where LLVM merges instructions, it keeps what their locations share and puts 0 for the rest.
    fn location(&self, node: usize, chain: &Chain, step: usize) -> Agreement {
        let own = &self.chains[step];
        let is_lost = |chain: &Chain| chain.first().is_none_or(|&(line, _)| line == 0);
        if is_lost(chain) || is_lost(own) {
            return Agreement::Unknown;
        }
        let is_merged =
            chain.iter().any(|&(line, column)| line == 0 || (column == 0 && own[0].1 != 0));
        let mut frames = own.iter();
        let mut kept = chain.iter().filter(|(line, _)| *line != 0);
        if chain == own && !is_merged {
            Agreement::Same
        } else if self.may_be_stale(node)
            || (is_merged
                && kept.all(|&(line, column)| {
                    frames.any(|own| own.0 == line && (column == 0 || own.1 == column))
                }))
        {
            Agreement::Unknown
        } else {
            Agreement::Different
        }
    }

    /// A step for which both clues speak leaves only the steps of that location. Otherwise either clue
    /// may mislead: an access that is folded into another instruction has the location of that one.
    fn likeliest(&self, node: usize, mut all: Vec<Clues>) -> Vec<Candidate> {
        let is_located = |clues: &Clues| clues.location == Agreement::Same;
        if all.iter().any(|clues| clues.has_content && is_located(clues)) {
            all.retain(|clues| is_located(clues) || (self.may_be_stale(node) && clues.has_content));
        } else if all.iter().any(|clues| clues.has_content || is_located(clues)) {
            all.retain(|clues| clues.has_content || clues.location != Agreement::Different);
        }
        let attested = |clues: Clues| Candidate {
            is_attested: clues.has_content || is_located(&clues),
            ..clues.candidate
        };
        all.into_iter().map(attested).collect()
    }

    /// Whether the instruction has a location in which nothing is left out.
    pub fn is_located(&self, node: usize) -> bool {
        let chain = self.chain(node);
        !chain.is_empty()
            && !self.may_be_stale(node)
            && chain.iter().all(|&(line, column)| line != 0 && column != 0)
    }

    fn may_be_stale(&self, node: usize) -> bool {
        let site = self.translation.graph.flow.nodes[node].site;
        site.is_some_and(|site| self.translation.may_be_mislocated[site])
    }
}

/// What an instruction orders for the purpose of a fence.
pub fn orders(event: &Event) -> Orders {
    match event {
        Event::Barrier(orders) => *orders,
        Event::Access(access) if access.is_full_barrier() => Orders::FULL,
        _ => Orders::NONE,
    }
}
