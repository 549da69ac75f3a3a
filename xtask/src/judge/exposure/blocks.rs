//! The `asm!` blocks in the assembly that a tracer asks for, by their calls in the IR.

use super::subject::{Code, Subject};
use crate::listing::asm::LineKind;
use crate::listing::ir::{self, AsmCall};
use crate::machine::Instruction;
use crate::machine::analyse::Event;
use crate::model::execution::Flaw;
use itertools::Itertools;
use std::ops::Range;

/// One copy of a block in the assembly.
pub struct Block<'a> {
    pub call: ir::Instruction<'a>,
    /// Where it starts, in each context.
    pub nodes: Vec<usize>,
    /// Its own instructions.
    pub sites: Range<usize>,
}

/// The blocks for whose call `wanted` holds, with the code. `None` if there are none.
pub fn find<'c, 's, 'a>(
    subject: &'c Subject<'s, 'a>,
    wanted: impl Fn(&AsmCall) -> bool,
) -> Option<(&'c Code<'s, 'a>, Vec<Block<'a>>)> {
    let code = subject.code.as_ref().filter(|_| subject.blocks.iter().any(&wanted))?;
    let (flow, lines) = (code.flow(), &code.graph.lines);
    let starts = flow.nodes_where(|event| *event == Event::InlineAsm);
    let starts = starts.filter_map(|node| Some((flow.nodes[node].site?, node))).into_group_map();
    let block = |(start, nodes): (usize, Vec<usize>)| {
        let own = lines[start + 1..].iter();
        let own = own.take_while(|line| line.inline && line.kind != LineKind::InlineStart);
        let sites = start + 1..start + 1 + own.count();
        let calls = subject.blocks.iter().filter(|call| code.may_be(nodes[0], call.instruction));
        let calls = calls.collect_vec();
        let is_wanted = calls.iter().map(|call| wanted(call)).all_equal_value();
        subject.has_doubt.set(subject.has_doubt.get() || is_wanted.is_err());
        is_wanted.ok()?.then(|| Block { call: calls[0].instruction, nodes, sites })
    };
    Some((code, starts.into_iter().sorted().filter_map(block).collect()))
}

impl Block<'_> {
    /// Each instruction with its site.
    pub fn instructions<'c>(
        &self,
        code: &'c Code,
    ) -> impl Iterator<Item = (usize, &'c Instruction)> + Clone + use<'c> {
        let sites = code.flow().sites[self.sites.clone()].iter().map(|site| &*site.instruction);
        self.sites.clone().zip(sites.collect_vec())
    }
}

pub fn is_unknown(instruction: &Instruction) -> bool {
    instruction.flaw == Some(Flaw::Unknown)
}
