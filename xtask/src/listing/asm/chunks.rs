//! A module as the machine model links it.

use super::{Function, Line, LineKind, Module, Symbols, syntax};
use crate::machine::{Assembly, ChunkId, Statement};
use crate::model::meaning::is_outlined;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

/// Numbers the module's functions, then its objects, then its literals.
pub struct Chunks<'a> {
    module: &'a Module<'a>,
    /// Made on first use, since optimised code rarely refers to anything outside its function.
    by_label: OnceCell<FxHashMap<&'a str, ChunkId>>,
}

/// The same, with only what the back end has made for a function: its labels, literals and jump
/// tables, and what the machine outliner has taken from it. All that the IR names is external.
pub struct PrivateChunks<'a>(pub Chunks<'a>);

impl<'a> Module<'a> {
    pub fn chunks(&'a self) -> Chunks<'a> {
        Chunks { module: self, by_label: OnceCell::new() }
    }

    /// The chunk of the function `symbol`, following aliases.
    pub fn chunk_of(&self, symbol: &str) -> Option<ChunkId> {
        self.by_name.get(self.function(symbol)?.name).map(|&index| ChunkId(index))
    }

    pub fn chunk(&self, ChunkId(index): ChunkId) -> &Function<'a> {
        self.all_chunks().nth(index).expect("the module numbered it")
    }

    fn all_chunks(&self) -> impl Iterator<Item = &Function<'a>> {
        self.functions.iter().chain(&self.objects).chain(&self.literals)
    }
}

impl<'a> Function<'a> {
    /// For analysis, which looks into `asm!` blocks: each is an empty block, followed by its code.
    /// Also gives the line of each statement that is an instruction or a block.
    pub fn open_statements(&self) -> (Vec<Statement<'a>>, Vec<Line<'a>>) {
        let (mut statements, mut lines) =
            (Vec::with_capacity(self.lines.len()), Vec::with_capacity(self.lines.len()));
        for &line in &self.lines {
            let statement = match line.kind {
                LineKind::Label => Statement::Label(line.text),
                LineKind::InlineStart => Statement::InlineAsm(Vec::new()),
                LineKind::Instruction => Statement::Instruction(line.text),
                LineKind::Directive if !line.inline || emits_code(line.text) => {
                    Statement::Instruction(line.text)
                }
                _ => continue,
            };
            lines.extend((line.kind != LineKind::Label).then_some(line));
            statements.push(statement);
        }
        (statements, lines)
    }
}

fn emits_code(directive: &str) -> bool {
    const DATA: [&str; 10] = [
        ".ins", ".byte", ".2byte", ".4byte", ".8byte", ".short", ".half", ".hword", ".word",
        ".long",
    ];
    let (name, operands) = syntax::first_word(directive);
    !operands.is_empty() && DATA.iter().any(|start| name.starts_with(start))
}

/// A listing that defines nothing, for functions that are analysed one by one.
impl<'a> Assembly<'a> for Symbols {
    fn chunk_of(&self, _symbol: &str) -> Option<ChunkId> {
        None
    }

    fn statements(&self, _chunk: ChunkId) -> Vec<Statement<'a>> {
        Vec::new()
    }

    fn assignment(&self, _symbol: &str) -> Option<&'a str> {
        None
    }

    fn undecorated<'s>(&self, symbol: &'s str) -> &'s str {
        Symbols::undecorated(*self, symbol)
    }
}

impl<'a> Assembly<'a> for Chunks<'a> {
    fn chunk_of(&self, symbol: &str) -> Option<ChunkId> {
        let index = || {
            let labelled = self.module.all_chunks().enumerate().flat_map(|(index, chunk)| {
                let labels = chunk.lines.iter().filter(|line| line.kind == LineKind::Label);
                labels
                    .map(|line| line.text)
                    .chain([chunk.name])
                    .map(move |name| (name, ChunkId(index)))
            });
            labelled.collect()
        };
        let name = self.undecorated(symbol);
        self.module.chunk_of(name).or_else(|| {
            let by_label = self.by_label.get_or_init(index);
            by_label.get(symbol).or(by_label.get(name)).copied()
        })
    }

    fn statements(&self, chunk: ChunkId) -> Vec<Statement<'a>> {
        let mut lines = self.module.chunk(chunk).lines.iter();
        let mut statements = Vec::with_capacity(lines.len());
        while let Some(&Line { kind, text, .. }) = lines.next() {
            statements.push(match kind {
                LineKind::Label => Statement::Label(text),
                LineKind::Instruction | LineKind::Directive => Statement::Instruction(text),
                LineKind::Data | LineKind::Layout => {
                    Statement::Directive(syntax::split_comment(text).0)
                }
                LineKind::InlineStart => {
                    let block = lines.by_ref().take_while(|line| line.kind != LineKind::InlineEnd);
                    Statement::InlineAsm(block.map(|line| line.text).collect())
                }
                LineKind::Comment | LineKind::InlineEnd => continue,
            });
        }
        statements
    }

    fn assignment(&self, symbol: &str) -> Option<&'a str> {
        self.module.assignments.get(symbol).copied()
    }

    fn undecorated<'s>(&self, symbol: &'s str) -> &'s str {
        self.module.symbols.undecorated(symbol)
    }
}

impl<'a> Assembly<'a> for PrivateChunks<'a> {
    fn chunk_of(&self, symbol: &str) -> Option<ChunkId> {
        let (module, name) = (self.0.module, self.undecorated(symbol));
        let is_label = |chunk: &ChunkId| chunk.0 < module.functions.len() && !module.defines(name);
        let chunk = self.0.chunk_of(symbol);
        chunk.filter(|chunk| syntax::is_literal(symbol) || is_outlined(name) || is_label(chunk))
    }

    fn statements(&self, chunk: ChunkId) -> Vec<Statement<'a>> {
        self.0.statements(chunk)
    }

    fn assignment(&self, symbol: &str) -> Option<&'a str> {
        self.0.assignment(symbol)
    }

    fn undecorated<'s>(&self, symbol: &'s str) -> &'s str {
        self.0.undecorated(symbol)
    }
}
