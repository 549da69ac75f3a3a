//! Validates the translation of any function, site by site, with no baseline.
//!
//! A *site* is an atomic, a fence, a volatile access or an `asm!` block of the IR. Its address and
//! its location give each instruction its `candidates`. The `alignment` of the two control-flow
//! graphs narrows those to `ties`, on which the other modules are queries.
//! `run` compares the values of some paths, and `verdict` gathers all the answers.

mod address;
mod alignment;
mod automaton;
mod candidates;
mod census;
mod extent;
mod forwarding;
mod function;
mod instruction;
mod library;
mod loops;
mod losses;
mod motion;
mod operation;
mod ordering;
mod points;
mod presence;
mod roles;
pub mod rules;
mod run;
mod succession;
mod template;
mod ties;
mod verdict;

pub use forwarding::feeding_store;
pub use function::{Blame, Judge, Judgement};
pub use roles::is_idempotent;

use crate::arch::atomic_rules::AtomicRules;
use crate::listing::asm::{Graph, Line, LineKind};
use crate::listing::ir::{Action, Function, Step, Steps};
use crate::machine::analyse::Event;
use crate::machine::{Description, Instruction, MicroOp, Register};
use address::Shapes;
use candidates::Candidates;
use function::Model;
use itertools::Itertools;
use points::Points;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::rc::Rc;
use template::{Binding, Syntax};
use ties::Ties;

/// What a `resume` of the IR is lowered to.
const RESUMES_UNWINDING: [&str; 3] = ["_Unwind_Resume", "_Unwind_SjLj_Resume", "__cxa_end_cleanup"];

/// The instructions of a function times its steps. Memory grows with this product.
const LARGEST_FUNCTION: usize = 1 << 30;

/// One function in both its forms.
struct Translation<'t, 'a> {
    function: &'t Function<'a>,
    steps: &'t Steps<'a>,
    graph: &'t Graph<'a>,
    rules: &'t AtomicRules,
    description: &'t Description,
    shapes: Shapes<'t>,
    syntax: Syntax<'t>,
    /// The model's registers for each of the flags that a block may clobber.
    flags: &'t FxHashMap<String, Vec<Register>>,
    /// By the index of a block among the instructions, and a step.
    bindings: RefCell<FxHashMap<[usize; 2], Option<Rc<Binding>>>>,
    /// For each instruction, whether its location may be that of another.
    may_be_mislocated: Vec<bool>,
    table_reads: &'static [&'static str],
    /// For each step, whether a path of the IR leads to it.
    is_reached: Vec<bool>,
    /// The steps that are sites and are reached.
    sites: Vec<usize>,
    /// Those that the assembly names.
    symbols: FxHashSet<&'t str>,
    has_inlined_at: bool,
    has_instruction_barriers: bool,
    /// Whether the compiler's code has an instruction that is not understood, or an access that no
    /// path is known to lead to.
    has_unknown_code: bool,
    /// Whether it makes atomic instructions through intrinsics or library routines, which are no sites.
    calls_exclusives: bool,
}

/// The same, once its instructions are tied to its steps.
struct Tied<'d, 't, 'a> {
    translation: &'d Translation<'t, 'a>,
    candidates: &'d Candidates<'d, 't, 'a>,
    points: Points,
    ties: Ties,
}

/// The functions that never return to `steps`, which the graph of its assembly must be told.
fn diverging<'a>(steps: &Steps<'a>) -> Vec<&'a str> {
    let calls = steps.steps.iter().filter_map(|step| match &step.action {
        Action::Call(call) => Some((call.callee?, step.diverges)),
        _ => None,
    });
    let by_name = calls.into_grouping_map().reduce(|all, _, own| all && own);
    let own = by_name.into_iter().filter(|(_, always)| *always).map(|(name, _)| name);
    own.chain(RESUMES_UNWINDING).chain(["__stack_chk_fail"]).collect()
}

impl<'t, 'a> Translation<'t, 'a> {
    /// `None` if the function is too large.
    fn new(
        model: &'t Model<'a>,
        function: &'t Function<'a>,
        steps: &'t Steps<'a>,
        graph: &'t Graph<'a>,
    ) -> Option<Self> {
        (graph.flow.nodes.len().saturating_mul(steps.steps.len()) <= LARGEST_FUNCTION)
            .then_some(())?;
        let (flow, is_reached) = (&graph.flow, steps.reached());
        let visited: FxHashSet<_> = flow.nodes.iter().filter_map(|node| node.site).collect();
        let is_overlooked = |site: usize| {
            let mut operations = flow.sites[site].instruction.operations.iter();
            !visited.contains(&site)
                && operations.any(|own| own.bits_written().is_some() || *own == MicroOp::InlineAsm)
        };
        let may_be_mislocated = |line: &Line| {
            line.position.is_some_and(|at| at.may_be_stale)
                || model.analyser.processor().may_be_mislocated(line.text)
        };
        Some(Self {
            function,
            steps,
            graph,
            rules: &model.rules,
            description: model.analyser.description(),
            shapes: Shapes::new(function, flow, model.module, &model.analyser),
            syntax: Syntax {
                respellings: &model.respellings,
                names: model.instruction_set.as_ref().map(|own| &own.facts().names),
                pointer_bits: model.analyser.description().pointer_bits,
            },
            flags: &model.flags,
            bindings: RefCell::default(),
            may_be_mislocated: graph.lines.iter().map(may_be_mislocated).collect(),
            table_reads: model.analyser.processor().table_reads(),
            sites: (0..steps.steps.len())
                .filter(|&at| is_reached[at] && steps.steps[at].is_site())
                .collect(),
            is_reached,
            symbols: flow.symbols.iter().map(|(_, name)| &**name).collect(),
            has_inlined_at: model.module.has_inlined_at,
            has_instruction_barriers: flow
                .nodes_where(|event| *event == Event::InstructionBarrier)
                .next()
                .is_some(),
            has_unknown_code: (0..flow.sites.len()).any(is_overlooked)
                || flow
                    .nodes_where(|event| *event == Event::Unknown)
                    .any(|node| !graph.is_hand_written(node)),
            calls_exclusives: function.calls().any(|call| call.is_atomic_routine()),
        })
    }

    /// `None` for the work of a callee too.
    fn instruction(&self, node: usize) -> Option<&Instruction> {
        let site = self
            .graph
            .flow
            .site(node)
            .filter(|_| self.graph.flow.nodes[node].library_function.is_none())?;
        Some(&site.instruction)
    }

    /// The number of instructions in the block that has the index `site` among them.
    fn block_length(&self, site: usize) -> usize {
        let lines = self.graph.lines.iter().skip(site + 1);
        lines.take_while(|line| line.inline && line.kind != LineKind::InlineStart).count()
    }

    /// `None` unless that block has the text of `step`.
    fn binding(&self, site: usize, step: usize) -> Option<Rc<Binding>> {
        let Action::Block(block) = &self.steps.steps[step].action else { return None };
        let bind = || template::bind(block, &self.graph.block_text(site), self.syntax).map(Rc::new);
        self.bindings.borrow_mut().entry([site, step]).or_insert_with(bind).clone()
    }

    /// Whether `line` is the instruction that the intrinsic of `step` stands for.
    fn is_barrier_of(&self, step: &Step, line: &str) -> bool {
        let Action::Barrier(mnemonic) = step.action else { return false };
        self.syntax.respellings.is_barrier(mnemonic, step.barrier_option(), line)
    }
}

impl<'a> Tied<'_, '_, 'a> {
    fn steps(&self) -> &[Step<'a>] {
        &self.translation.steps.steps
    }
}
