//! A function's control-flow graph together with the lines that its instructions stand on.

use super::{Function, Line, LineKind, Module, render, syntax};
use crate::machine::Statement;
use crate::machine::analyse::{Analyser, Event, Flow, Hints, JumpTable, Node};
use crate::model::meaning::is_outlined;
use itertools::Itertools;

pub struct Graph<'a> {
    pub flow: Flow<'a>,
    /// One for each of the flow's sites.
    pub lines: Vec<Line<'a>>,
}

impl<'a> Function<'a> {
    pub fn graph(&self, analyser: &Analyser<'a>) -> Graph<'a> {
        let (statements, lines) = self.open_statements();
        Graph { flow: analyser.flow(statements, syntax::is_block, &Hints::default()), lines }
    }
}

impl<'a> Module<'a> {
    /// A truer graph than the function alone gives. It follows jump tables, ends at a call of one
    /// of `diverging`, and takes in what the machine outliner has moved to other functions.
    pub fn graph(
        &self,
        function: &Function<'a>,
        analyser: &Analyser<'a>,
        diverging: Vec<&str>,
    ) -> Graph<'a> {
        let (mut statements, mut lines, mut copied_calls) = (Vec::new(), Vec::new(), Vec::new());
        let (own_statements, own_lines) = function.open_statements();
        let mut own_lines = own_lines.into_iter();
        for statement in own_statements {
            let line =
                (!matches!(statement, Statement::Label(_))).then(|| own_lines.next()).flatten();
            statements.push(statement);
            lines.extend(line);
            if let Some(callee) = line.and_then(|line| self.outlined_callee(&line)) {
                let (call, code) = (lines.len() - 1, callee.instructions());
                lines.extend(code.map(|&line| Line { position: None, ..line }));
                statements
                    .extend(lines[call + 1..].iter().map(|line| Statement::Instruction(line.text)));
                copied_calls.push((call, lines.len() - 1));
            }
        }
        let follows_a_block = |at: &usize| lines[at - 1].inline;
        let hand_written = (1..lines.len()).filter(follows_a_block).collect();
        let hints = Hints {
            tables: Some(self.jump_tables(function)),
            diverging,
            copied_calls,
            hand_written,
        };
        Graph { flow: analyser.flow(statements, syntax::is_block, &hints), lines }
    }

    fn outlined_callee(&self, line: &Line<'a>) -> Option<&Function<'a>> {
        let names = words(line).map(|word| self.symbols.undecorated(word));
        names.filter(|name| is_outlined(name)).find_map(|name| self.function(name))
    }

    /// A table is a run of data that names blocks. It lies in the function, or is a literal that
    /// the function names, directly or through another.
    fn jump_tables(&self, function: &Function<'a>) -> Vec<JumpTable<'a>> {
        let is_data = |line: &&Line| matches!(line.kind, LineKind::Data | LineKind::Layout);
        let table = |names, lines: &[Line<'a>]| {
            let entries = lines.iter().take_while(is_data).flat_map(words);
            let blocks = entries.filter(|word| syntax::is_block(word)).collect_vec();
            (!blocks.is_empty()).then_some(JumpTable { names, blocks })
        };
        let literal = |name: &'a str| Some(&self.literals[*self.by_label.get(name)?]);
        let labels =
            function.lines.iter().enumerate().filter(|(_, line)| line.kind == LineKind::Label);
        let mut tables = labels
            .filter_map(|(at, label)| table(vec![label.text], &function.lines[at + 1..]))
            .collect_vec();
        let named = function.lines.iter().flat_map(words).filter_map(literal);
        for outer in named.unique_by(|outer| outer.name) {
            let inner = outer.lines.iter().flat_map(words).filter_map(literal);
            let found = std::iter::once(outer)
                .chain(inner)
                .find_map(|own| table(vec![own.name, outer.name], &own.lines));
            tables.extend(found);
        }
        tables
    }
}

/// The names and numbers among the operands.
fn words<'a>(line: &Line<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    render::pieces(syntax::first_word(line.text).1).filter(|piece| piece.len() > 1)
}

impl<'a> Graph<'a> {
    pub fn line(&self, node: usize) -> Option<&Line<'a>> {
        self.flow.nodes[node].site.map(|site| &self.lines[site])
    }

    /// What each instruction does when it runs, by its first node that has an event.
    pub fn by_site(&self) -> Vec<(&Line<'a>, &Node)> {
        let nodes = self.flow.nodes.iter().filter(|node| node.site.is_some());
        let nodes = nodes
            .sorted_by_key(|node| (node.site, node.event == Event::None))
            .dedup_by(|a, b| a.site == b.site);
        nodes.filter_map(|node| Some((&self.lines[node.site?], node))).collect()
    }

    /// Whether the node is of an instruction in an `asm!` block.
    pub fn is_hand_written(&self, node: usize) -> bool {
        self.line(node).is_some_and(|line| line.inline)
    }
}
