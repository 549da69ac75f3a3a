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
use crate::arch::respellings::Respellings;
use crate::listing::asm::{Graph, Line, LineKind};
use crate::listing::ir::{Action, Function, Step, Steps};
use crate::machine::analyse::Event;
use crate::machine::{Description, Instruction, MicroOp};
use address::Shapes;
use candidates::Candidates;
use function::Model;
use itertools::Itertools;
use points::Points;
use rustc_hash::FxHashSet;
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
    respellings: &'t Respellings,
    /// For each instruction, whether its location may be that of another.
    may_be_mislocated: Vec<bool>,
    thread_table_relocations: &'static [&'static str],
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
            respellings: &model.respellings,
            may_be_mislocated: graph.lines.iter().map(may_be_mislocated).collect(),
            thread_table_relocations: model.analyser.processor().thread_table_relocations(),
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

    /// The instructions of the block that starts at `node`.
    fn block_lines(&self, node: usize) -> Vec<&Line<'a>> {
        let start = self.graph.flow.nodes[node].site.map_or(0, |site| site + 1);
        self.graph.lines[start..]
            .iter()
            .take_while(|line| line.inline && line.kind != LineKind::InlineStart)
            .collect()
    }
}

impl<'a> Tied<'_, '_, 'a> {
    fn steps(&self) -> &[Step<'a>] {
        &self.translation.steps.steps
    }
}
