//! Forward dataflow over a function's micro-operations, for facts about single registers.

use super::blocks::is_unknown;
use super::subject::Code;
use crate::machine::analyse::Flow;
use crate::machine::{Destination, Instruction, MicroOp, Register, Source, Transfer, Value};
use std::collections::{BTreeMap, BTreeSet};

/// What is known of a value. `None` always stands for nothing.
pub trait Fact: Copy + Eq {
    fn constant(pattern: u128, bits: u8) -> Option<Self>;

    fn result(operation: MicroOp, of: impl Fn(Value) -> Option<Self>) -> Option<Self>;

    /// What holds of both. Joining again and again must come to an end.
    fn join(self, other: Self) -> Option<Self>;
}

pub type Facts<F> = BTreeMap<Register, F>;

/// What holds before each node; `None` where no path from the entry leads.
///
/// A call and a block give the stack pointer back as they found it.
pub fn solve<F: Fact>(code: &Code, at_entry: Facts<F>) -> Vec<Option<Facts<F>>> {
    let nodes = &code.flow().nodes;
    let mut before = vec![None; nodes.len()];
    before[Flow::ENTRY] = Some(at_entry);
    // In the order of the text, so that a block is seldom run before those that lead to it.
    let mut pending = BTreeSet::from([(None, Flow::ENTRY)]);
    while let Some((_, node)) = pending.pop_first() {
        let after = step(code, node, before[node].as_ref().expect("a path has led here"));
        for &next in &nodes[node].successors {
            let joined =
                before[next].as_ref().map_or_else(|| after.clone(), |own| join(own, &after));
            if before[next].as_ref() != Some(&joined) {
                before[next] = Some(joined);
                pending.insert((nodes[next].site, next));
            }
        }
    }
    before
}

fn join<F: Fact>(own: &Facts<F>, other: &Facts<F>) -> Facts<F> {
    let both =
        own.iter().map(|(&register, fact)| Some((register, fact.join(*other.get(&register)?)?)));
    both.flatten().collect()
}

/// What holds after `node`.
pub fn step<F: Fact>(code: &Code, node: usize, before: &Facts<F>) -> Facts<F> {
    let mut after = before.clone();
    let Some(site) = code.flow().site(node) else { return after };
    let instruction = if code.is_callee(node) { &code.machine.call } else { &*site.instruction };
    let stack_pointer = code.description().convention.stack_pointer;
    let calls = instruction.branch.is_some_and(|branch| {
        branch.transfer == Transfer::Call && !matches!(branch.destination, Destination::Local(_))
    });
    let keeps_stack = calls || code.is_callee(node) || code.graph.is_hand_written(node);
    if is_unknown(instruction) {
        after.retain(|&register, _| register == stack_pointer && keeps_stack);
    }
    let value = evaluate(instruction, before);
    for &(register, written) in &instruction.writes {
        let fact = match is_predicated(instruction) {
            true => value(written).zip(before.get(&register)).and_then(|(new, &old)| old.join(new)),
            false => value(written),
        };
        match fact {
            _ if register == stack_pointer && keeps_stack => None,
            Some(fact) => after.insert(register, fact),
            None => after.remove(&register),
        };
    }
    after
}

/// Says what holds of each value within the instruction.
pub fn evaluate<F: Fact>(
    instruction: &Instruction,
    before: &Facts<F>,
) -> impl Fn(Value) -> Option<F> {
    let look_up = |results: &[Option<F>], value: Value| match value.source {
        Source::Register(register) => before.get(&register).copied(),
        Source::Temporary(temporary) => results[usize::from(temporary.0)],
        Source::Constant(pattern) => F::constant(pattern, value.bits),
    };
    let mut results = Vec::with_capacity(instruction.operations.len());
    for &operation in &instruction.operations {
        results.push(F::result(operation, |value| look_up(&results, value)));
    }
    move |value| look_up(&results, value)
}

pub fn is_predicated(instruction: &Instruction) -> bool {
    instruction.operations.iter().any(|operation| matches!(operation, MicroOp::SkipUnless(_)))
}

pub fn writes(instruction: &Instruction, register: Register) -> bool {
    instruction.writes.iter().any(|&(own, _)| own == register)
}
