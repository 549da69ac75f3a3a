//! Ties each `asm!` block in the assembly to its call in the IR.

use super::subject::{Code, Subject};
use crate::listing::asm::LineKind;
use crate::listing::ir::{self, AsmCall};
use crate::machine::analyse::Event;
use crate::machine::{Instruction, Text};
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
    let code = subject.blocks.iter().any(&wanted).then(|| subject.code())??;
    let (flow, lines) = (code.flow(), &code.graph.lines);
    let by_line = subject.blocks.iter().into_group_map_by(|own| subject.innermost(own.instruction));
    let starts = flow.nodes_where(|event| *event == Event::InlineAsm);
    let starts = starts.filter_map(|node| Some((flow.nodes[node].site?, node))).into_group_map();
    let block = |(start, nodes): (usize, Vec<usize>)| {
        let own = lines[start + 1..].iter();
        let own = own.take_while(|line| line.inline && line.kind != LineKind::InlineStart);
        let sites = start + 1..start + 1 + own.count();
        let located = code.source_line(nodes[0]).and_then(|line| by_line.get(&Some(line)));
        let mut calls = located.map_or_else(|| subject.blocks.iter().collect(), Vec::clone);
        // A macro puts all its blocks on one line, and blocks that LLVM has merged have none.
        if !calls.iter().map(|call| wanted(call)).all_equal() {
            let printed = || lines[sites.clone()].iter().map(|line| line.text);
            let is_alike = |call: &&AsmCall| is_template_of(&call.template, printed());
            if calls.iter().any(is_alike) {
                calls.retain(is_alike);
            }
        }
        let is_wanted = calls.iter().map(|call| wanted(call)).all_equal_value();
        subject.has_doubt.set(subject.has_doubt.get() || is_wanted.is_err());
        is_wanted.ok()?.then(|| Block { call: calls[0].instruction, nodes, sites })
    };
    Some((code, starts.into_iter().sorted().filter_map(block).collect()))
}

/// The assembler may respell a mnemonic, but seldom its start: `mov` becomes `movq`.
fn is_template_of<'t>(template: &str, printed: impl Iterator<Item = &'t str>) -> bool {
    let written = template.split(['\n', ';']).filter_map(|line| {
        let mut words = line.split_whitespace().skip_while(|word| word.ends_with(':'));
        words.next().filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic()))
    });
    written.zip_longest(printed).all(|pair| {
        let both = pair.both();
        both.is_some_and(|(own, line)| Text::parse(line).mnemonic.starts_with(&own.to_lowercase()))
    })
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
