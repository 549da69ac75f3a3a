//! What stack a block without `nostack` finds: a frame, aligned for a call, with nothing below it.
//!
//! Rust Reference, `asm.rules.stack-below-sp`. Only a block that shrink-wrapping has left outside the
//! frame is the known bug. Any other fault of the stack is a failure.

use super::Mark;
use super::blocks::{self, Block, is_unknown};
use super::dataflow::{self, Fact, Facts, writes};
use super::subject::{Code, Subject};
use crate::judge::inline_asm::rules::{LIVE_STATE, STACK_ALIGNED};
use crate::machine::analyse::{Direction, Flow};
use crate::machine::{
    Binary, Description, Destination, Instruction, MicroOp, Transfer, Value, sign_extend,
};
use crate::model::Fault;
use crate::model::fault::{BlockFault, Liberty, Trace};
use itertools::Itertools;
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Address {
    Number(i64),
    /// So far from the stack pointer at the function's entry.
    Stack(i64),
}

impl Fact for Address {
    fn constant(pattern: u128, bits: u8) -> Option<Self> {
        Some(Self::Number(sign_extend(pattern, bits) as i64))
    }

    fn result(operation: MicroOp, of: impl Fn(Value) -> Option<Self>) -> Option<Self> {
        use Address::*;
        let MicroOp::Binary(operator, a, b) = operation else { return None };
        match (operator, of(a)?, of(b)?) {
            (Binary::Add, Stack(at), Number(step)) | (Binary::Add, Number(step), Stack(at)) => {
                at.checked_add(step).map(Stack)
            }
            (Binary::Sub, Stack(at), Number(step)) => at.checked_sub(step).map(Stack),
            (Binary::Or, a, b) if a == b => Some(a),
            _ => None,
        }
    }

    fn join(self, other: Self) -> Option<Self> {
        (self == other).then_some(self)
    }
}

/// An access of the compiler's below the stack pointer.
struct Spill {
    node: usize,
    offset: i64,
    is_store: bool,
}

struct Stack<'c, 's, 'a> {
    code: &'c Code<'s, 'a>,
    facts: Vec<Option<Facts<Address>>>,
    /// The nodes that a path reaches without moving the stack pointer.
    before_prologue: FxHashSet<usize>,
    has_prologue: bool,
    in_red_zone: Vec<Spill>,
}

pub fn trace<'a>(subject: &Subject<'_, 'a>) -> Option<Vec<Mark<'a>>> {
    let (code, blocks) = blocks::find(subject, |call| call.align_stack)?;
    // The processor, and no call, has set up the stack of an interrupt handler.
    let is_called = subject.function.signature().convention.is_none_or(|own| !own.contains("intr"));
    let (stack, mut marks) = (Stack::of(code), Vec::new());
    for block in &blocks {
        let failure = |rule, fault: BlockFault, note| Mark {
            breaks: Some(rule),
            ..Mark::new(fault, block.call, note)
        };
        if block.nodes.iter().any(|&node| stack.is_outside_frame(node)) {
            let fault = || Fault::Traced(Trace::BlockOutsideFrame);
            let user = needs_frame(code, block).map(|site| code.quote(site));
            marks.extend(user.map(|note| Mark::new(fault(), block.call, Some(note))));
        } else if is_called && block.nodes.iter().any(|&node| stack.is_misaligned(node)) {
            marks.push(failure(&STACK_ALIGNED, BlockFault::StackMisaligned, None));
        }
        if let Some(reload) = block.nodes.iter().find_map(|&node| stack.reload_from_below(node)) {
            let fault = BlockFault::DoesNotSurvive(Liberty::StackBelow);
            marks.push(failure(&LIVE_STATE, fault, code.quote_node(reload)));
        }
    }
    Some(marks)
}

impl<'c, 's, 'a> Stack<'c, 's, 'a> {
    fn of(code: &'c Code<'s, 'a>) -> Self {
        let pointer = code.description().convention.stack_pointer;
        let moves = |node| {
            code.compiled(node).is_some_and(|own| own.branch.is_none() && writes(own, pointer))
        };
        let mut stack = Self {
            code,
            facts: dataflow::solve(code, Facts::from([(pointer, Address::Stack(0))])),
            before_prologue: code.reach(Flow::ENTRY, Direction::Forward, moves),
            has_prologue: false,
            in_red_zone: Vec::new(),
        };
        let mut reached = (0..stack.facts.len()).filter(|&node| stack.facts[node].is_some());
        stack.has_prologue =
            reached.any(|node| moves(node) && stack.after(node).is_none_or(|at| at < 0));
        stack.in_red_zone = (0..stack.facts.len()).flat_map(|node| stack.spills(node)).collect();
        stack
    }

    fn pointer(&self, facts: &Facts<Address>) -> Option<i64> {
        match facts.get(&self.code.description().convention.stack_pointer)? {
            Address::Stack(offset) => Some(*offset),
            Address::Number(_) => None,
        }
    }

    fn before(&self, node: usize) -> Option<i64> {
        self.pointer(self.facts[node].as_ref()?)
    }

    fn after(&self, node: usize) -> Option<i64> {
        self.pointer(&dataflow::step(self.code, node, self.facts[node].as_ref()?))
    }

    fn is_outside_frame(&self, node: usize) -> bool {
        self.has_prologue && (self.before_prologue.contains(&node) || self.before(node) == Some(0))
    }

    fn is_misaligned(&self, node: usize) -> bool {
        let Description { convention, word_bits, .. } = self.code.description();
        // In a 32-bit convention that pushes its arguments, a callee may pop them.
        let is_in_doubt = || {
            let earlier = || self.code.reach(node, Direction::Backward, |_| false).into_iter();
            convention.pushed_by_call > 0
                && *word_bits == 32
                && earlier().any(|own| self.code.is_callee(own))
        };
        let alignment = convention.stack_alignment as i64;
        let is_off = |offset| (offset - convention.pushed_by_call as i64) % alignment != 0;
        self.before(node).is_some_and(is_off) && !is_in_doubt()
    }

    fn spills(&self, node: usize) -> Vec<Spill> {
        let instruction = self.code.compiled(node).filter(|own| own.branch.is_none());
        let (Some(instruction), Some(facts)) = (instruction, &self.facts[node]) else {
            return Vec::new();
        };
        let value = dataflow::evaluate(instruction, facts);
        let spill = |operation: &MicroOp| {
            let (&MicroOp::Load { address, .. } | &MicroOp::Store { address, .. }) = operation
            else {
                return None;
            };
            let Address::Stack(offset) = value(address)? else { return None };
            let is_store = matches!(operation, MicroOp::Store { .. });
            (offset < self.before(node)?.min(self.after(node)?)).then_some(Spill {
                node,
                offset,
                is_store,
            })
        };
        instruction.operations.iter().filter_map(spill).collect()
    }

    /// A load after the block of what was stored before it, below the block's stack pointer.
    fn reload_from_below(&self, block: usize) -> Option<usize> {
        let top = self.before(block)?;
        let below = self.in_red_zone.iter().filter(|spill| spill.offset < top);
        let slots = below.into_group_map_by(|spill| spill.offset).into_iter();
        slots.sorted_by_key(|(offset, _)| *offset).find_map(|(_, spills)| {
            let (stores, loads): (Vec<&Spill>, Vec<_>) =
                spills.into_iter().partition(|spill| spill.is_store);
            let is_store = |node| stores.iter().any(|store| store.node == node);
            let [earlier, later] = [Direction::Backward, Direction::Forward]
                .map(|direction| self.code.reach(block, direction, is_store));
            let load = loads.iter().find(|load| later.contains(&load.node))?;
            earlier.into_iter().any(is_store).then_some(load.node)
        })
    }
}

/// The first instruction of the block that may depend on the frame. Pushing and popping single
/// words does not: it needs no alignment, and a function without a frame keeps nothing below.
fn needs_frame(code: &Code, block: &Block) -> Option<usize> {
    let description = code.description();
    let pointer = description.convention.stack_pointer;
    let pushes_or_pops = |own: &Instruction| {
        let accesses =
            own.operations.iter().filter_map(|own| own.bits_read().or(own.bits_written()));
        description.convention.pushed_by_call > 0
            && writes(own, pointer)
            && accesses.max().is_some_and(|bits| bits <= description.word_bits)
    };
    let leaves = |own: &Instruction| {
        own.branch.is_some_and(|branch| {
            branch.transfer != Transfer::Jump
                || matches!(branch.destination, Destination::Address(_))
        })
    };
    let mut instructions = block.instructions(code);
    let user = instructions.find(|(_, own)| {
        is_unknown(own) || leaves(own) || (own.reads().contains(&pointer) && !pushes_or_pops(own))
    });
    user.map(|(site, _)| site)
}
