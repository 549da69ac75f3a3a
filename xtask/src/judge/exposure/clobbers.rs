//! Finds a register that a block declares and overwrites, and that the compiler keeps alive across it.

use super::Mark;
use super::blocks::{self, Block, is_unknown};
use super::dataflow::{is_predicated, writes};
use super::subject::{Code, Subject};
use crate::arch::inline_asm::{InlineAsm, Registers};
use crate::listing::ir::AsmCall;
use crate::machine::analyse::Flow;
use crate::machine::{Instruction, MicroOp, Register, Transfer};
use crate::model::Fault;
use crate::model::fault::Trace;
use itertools::Itertools;
use rustc_hash::FxHashSet;

pub fn trace<'a>(
    subject: &Subject<'_, 'a>,
    declared: &'static str,
    registers: &'static str,
) -> Option<Vec<Mark<'a>>> {
    let declares = |call: &AsmCall| {
        let mut names = Registers::new(declared).groups().flat_map(|(_, names)| names);
        names.all(|name| call.clobbers().chain(call.output_registers()).any(|own| own == name))
    };
    let (code, blocks) = blocks::find(subject, declares)?;
    let locate = InlineAsm::of(code.machine.target)?.in_model?.locate;
    let mut marks = Vec::new();
    for (group, names) in Registers::new(registers).groups() {
        let registers = names.iter().flat_map(|name| locate(code.description(), name));
        let live = registers.map(|own| (own, live_nodes(code, own))).collect_vec();
        for block in &blocks {
            let mut at_stake =
                live.iter().filter(|(_, nodes)| block.nodes.iter().any(|own| nodes.contains(own)));
            if let Some(site) = at_stake.find_map(|&(own, _)| overwriter(code, block, own)) {
                let fault = Fault::Traced(Trace::LiveAcrossBlock(group.to_owned()));
                marks.push(Mark::new(fault, block.call, Some(code.quote(site))));
            }
        }
    }
    Some(marks)
}

fn is_preserved(code: &Code, register: Register) -> bool {
    code.description().convention.preserved.iter().any(|&(own, _)| own == register)
}

/// The nodes before which the compiler's code, or the function's caller, relies on the register.
fn live_nodes(code: &Code, register: Register) -> FxHashSet<usize> {
    let nodes = &code.flow().nodes;
    let uses = |&node: &usize| match code.compiled(node) {
        Some(instruction) => instruction.reads().contains(&register),
        None => node == Flow::EXIT && is_preserved(code, register),
    };
    let sets =
        |node| code.compiled(node).is_some_and(|own| writes(own, register) && !is_predicated(own));
    let mut pending = (0..nodes.len()).filter(uses).collect_vec();
    let mut live: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(node) = pending.pop() {
        let earlier = nodes[node].predecessors.iter().copied();
        pending.extend(earlier.filter(|&own| !sets(own) && live.insert(own)));
    }
    live
}

/// The first instruction of the block that may change the register, unless the block puts it back.
fn overwriter(code: &Code, block: &Block, register: Register) -> Option<usize> {
    let leaves = |own: &Instruction| {
        own.branch.is_some_and(|branch| branch.transfer == Transfer::Call)
            || own.operations.contains(&MicroOp::System)
    };
    let may_write = |(_, own): &(usize, &Instruction)| {
        writes(own, register) || is_unknown(own) || (leaves(own) && !is_preserved(code, register))
    };
    let writers = block.instructions(code).filter(may_write).collect_vec();
    let (&(first, _), &(last, restorer)) = (writers.first()?, writers.last()?);
    let mut earlier = block.instructions(code).take_while(|&(site, _)| site < first);
    let is_restored = earlier.any(|(_, own)| own.reads().contains(&register))
        && last > first
        && !(leaves(restorer) || is_unknown(restorer));
    (!is_restored).then_some(first)
}
