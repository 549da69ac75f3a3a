//! A function's control-flow graph together with the lines that its instructions stand on.

use super::{Function, Line, LineKind, Module, render, syntax};
use crate::machine::Statement;
use crate::machine::analyse::{Analyser, Event, Flow, Hints, JumpTable, Node};
use crate::model::meaning::is_outlined;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::RangeInclusive;

pub struct Graph<'a> {
    pub flow: Flow<'a>,
    /// One for each of the flow's sites.
    pub lines: Vec<Line<'a>>,
    /// What is printed for each `asm!` block, labels too, by its index in `lines`.
    blocks: FxHashMap<usize, Vec<Line<'a>>>,
}

impl<'a> Graph<'a> {
    fn new(flow: Flow<'a>, lines: Vec<Line<'a>>, function: &Function<'a>) -> Self {
        let starts = |all: &[Line]| {
            all.iter().positions(|own| own.kind == LineKind::InlineStart).collect_vec()
        };
        let inside = |start: usize| {
            let rest = function.lines[start + 1..].iter().copied();
            rest.take_while(|own| own.kind != LineKind::InlineEnd).collect()
        };
        let blocks =
            starts(&lines).into_iter().zip(starts(&function.lines).into_iter().map(inside));
        Self { flow, blocks: blocks.collect(), lines }
    }

    /// The block at `site` as an assembler would read it.
    pub fn block_text(&self, site: usize) -> String {
        let statement = |line: &Line| match line.kind {
            LineKind::Comment => None,
            LineKind::Label => Some(format!("{}:", line.text)),
            _ => Some(line.text.to_owned()),
        };
        self.blocks.get(&site).into_iter().flatten().filter_map(statement).join("\n")
    }
}

impl<'a> Function<'a> {
    pub fn graph(&self, analyser: &Analyser<'a>) -> Graph<'a> {
        let (statements, lines) = self.open_statements();
        Graph::new(analyser.flow(statements, syntax::is_block, &Hints::default()), lines, self)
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
        has_landing_pads: bool,
    ) -> Graph<'a> {
        let (mut statements, mut lines, mut copied_calls) = (Vec::new(), Vec::new(), Vec::new());
        let function = &self.with_funclets(function, has_landing_pads);
        let (own_statements, own_lines) = function.open_statements();
        let mut own_lines = own_lines.into_iter();
        // A literal among the code is made a symbol like any other, since the statements have no data.
        let is_literal = |own: &Statement| matches!(own, Statement::Label(name) if syntax::is_literal(name) && !name.contains("JTI"));
        for statement in own_statements.into_iter().filter(|own| !is_literal(own)) {
            let line =
                (!matches!(statement, Statement::Label(_))).then(|| own_lines.next()).flatten();
            statements.push(statement);
            lines.extend(line);
            if let Some(callee) = line.and_then(|line| self.outlined_callee(&line)) {
                let call = lines.len() - 1;
                // RISC-V expands an atomic into its loop only after it has been outlined.
                for &line in &callee.lines {
                    if line.kind == LineKind::Instruction {
                        statements.push(Statement::Instruction(line.text));
                        lines.push(Line { position: None, ..line });
                    } else if line.kind == LineKind::Label && syntax::is_block(line.text) {
                        statements.push(Statement::Label(line.text));
                    }
                }
                copied_calls.push((call, lines.len() - 1));
            }
        }
        let follows_a_block = |at: &usize| lines[at - 1].inline;
        let hand_written = (1..lines.len()).filter(follows_a_block).collect();
        let tables = self.jump_tables(function);
        let in_tables = tables.iter().flat_map(|table| table.blocks.iter().copied());
        let branches = function
            .instructions()
            .filter(|line| !line.text.starts_with("lea") && !line.text.starts_with("ad"));
        let block_labels = block_labels(function, &lines);
        let of_blocks = block_labels.iter().map(|&(_, label)| label);
        let named: FxHashSet<_> =
            branches.flat_map(words).chain(in_tables).chain(of_blocks).collect();
        let labels =
            function.lines.iter().filter(|line| has_landing_pads && line.kind == LineKind::Label);
        let landing_pads = labels
            .map(|line| line.text)
            .filter(|label| syntax::is_block(label) && !named.contains(label))
            .collect();
        let hints = Hints {
            tables: Some(tables),
            literals: self.words_loaded_by(function, analyser.description().pointer_bits),
            landing_pads,
            diverging,
            copied_calls,
            hand_written,
            block_labels,
        };
        Graph::new(analyser.flow(statements, syntax::is_block, &hints), lines, function)
    }

    /// Windows has each clean-up in a function of its own, such as `?dtor$7@?0?name@4HA`.
    fn with_funclets(&self, function: &Function<'a>, has_landing_pads: bool) -> Function<'a> {
        let later = self
            .by_name
            .get(function.name)
            .filter(|_| has_landing_pads)
            .map_or(&[][..], |&own| &self.functions[own + 1..]);
        let funclets = later.iter().take_while(|own| own.name.contains("@?0?"));
        let lines = function.lines.iter().chain(funclets.flat_map(|own| &own.lines));
        Function { lines: lines.copied().collect(), ..*function }
    }

    /// The literals that are one number, or one symbol with an offset. The function names each.
    fn words_loaded_by(
        &self,
        function: &Function<'a>,
        pointer_bits: u8,
    ) -> Vec<(&'a str, &'a str)> {
        let labels =
            function.lines.iter().enumerate().filter(|(_, line)| line.kind == LineKind::Label);
        let among_code = labels.map(|(at, label)| (label.text, &function.lines[at + 1..]));
        let named =
            function.instructions().flat_map(words).unique().filter_map(|name| {
                Some((name, &self.literals[*self.by_label.get(name)?].lines[..]))
            });
        let word = |(label, lines): (&'a str, &[Line<'a>])| {
            let (directive, operands) =
                syntax::first_word(syntax::split_comment(lines.first()?.text).0);
            let is_a_word =
                matches!((directive, pointer_bits), (".tc", _) | (".long", 32) | (".quad", 64));
            let expression = operands.rsplit(',').next()?;
            let is_plain =
                expression.bytes().all(|byte| syntax::is_symbol_byte(byte) || byte == b'+');
            (syntax::is_literal(label) && is_a_word && is_plain).then_some((label, expression))
        };
        among_code.chain(named).filter_map(word).collect()
    }

    fn outlined_callee(&self, line: &Line<'a>) -> Option<&Function<'a>> {
        let names = words(line).map(|word| self.symbols.undecorated(word));
        names.filter(|name| is_outlined(name)).find_map(|name| self.function(name))
    }

    /// A table is a run of data that names blocks. It lies in the function, or is a literal that
    /// the function names, directly or through another.
    fn jump_tables(&self, function: &Function<'a>) -> Vec<JumpTable<'a>> {
        let table = |names: Vec<&'a str>, lines: &[Line<'a>]| {
            // Thumb has tables of branches, and Mach-O gives each entry a name.
            let is_entry = |line: &&Line| match line.kind {
                LineKind::Instruction => names[0].contains("JTI"),
                kind => matches!(kind, LineKind::Data | LineKind::Layout),
            };
            let meaning = |word| render::pieces(self.assignments.get(word).map_or(word, |own| own));
            let entries = lines.iter().take_while(is_entry).flat_map(words).flat_map(meaning);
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

/// The `label` operands of each block, with its place among `sites`. A block may name one only in a
/// comment or in data, as when it is patched at run time, and the compiler still takes it to go there.
fn block_labels<'a>(
    function: &Function<'a>,
    sites: &[Line<'a>],
) -> Vec<(RangeInclusive<usize>, &'a str)> {
    let is_start = |line: &Line| line.kind == LineKind::InlineStart;
    let length = |lines: &[Line], start: usize| {
        lines[start + 1..].iter().take_while(|line| line.inline && !is_start(line)).count()
    };
    let is_operand = |word: &&str| {
        let is_it =
            |line: &Line| line.kind == LineKind::Label && !line.inline && line.text == *word;
        syntax::is_block(word) && function.lines.iter().any(is_it)
    };
    let starts = function.lines.iter().positions(is_start).zip(sites.iter().positions(is_start));
    let labels = starts.flat_map(|(line, site)| {
        let own = &function.lines[line..=line + length(&function.lines, line)];
        let words = own.iter().flat_map(|line| [line.text, line.comment]).flat_map(render::pieces);
        words.filter(is_operand).map(move |label| (site..=site + length(sites, site), label))
    });
    labels.collect()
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
