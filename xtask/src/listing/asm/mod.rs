//! Assembly text to functions (`Module`), and a function to its control-flow graph (`Function::graph`).

mod chunks;
mod graph;
mod parse;
mod render;
pub(super) mod syntax;
#[cfg(test)]
mod tests;

use crate::model::Target;
pub use chunks::{Chunks, PrivateChunks};
pub use graph::Graph;
use rustc_hash::FxHashMap;
pub use syntax::{Symbols, is_literal};

/// Bounds a chain of aliases or thunks, which hand-written assembly can make circular.
const LONGEST_CHAIN: usize = 32;

pub struct Module<'a> {
    pub raw: &'a str,
    pub symbols: Symbols,
    functions: Vec<Function<'a>>,
    /// Symbols with data and no code.
    objects: Vec<Function<'a>>,
    /// Data under a local label outside any function, such as a jump table.
    literals: Vec<Function<'a>>,
    by_name: FxHashMap<&'a str, usize>,
    /// The expression that each `a = b` or `.set` gives its symbol, as written.
    assignments: FxHashMap<&'a str, &'a str>,
    aliases: FxHashMap<&'a str, &'a str>,
    /// The directory, which may be empty, and the name.
    files: FxHashMap<u32, (&'a str, &'a str)>,
    /// Whether the positions name the calls that code was inlined through.
    pub has_inlined_at: bool,
    /// The index of each literal, by its label.
    by_label: FxHashMap<&'a str, usize>,
}

#[derive(Debug)]
pub struct Function<'a> {
    /// As in the IR, without the object format's decoration.
    pub name: &'a str,
    pub lines: Vec<Line<'a>>,
    symbols: Symbols,
}

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub kind: LineKind,
    /// Trimmed; a label has no colon and an instruction no comment.
    pub text: &'a str,
    /// The comment after an instruction of an `asm!` block, marker included.
    pub comment: &'a str,
    /// Whether the line comes from an `asm!` block.
    pub inline: bool,
    /// Whether the compiler's comment says that it saves a register in a slot of the back end's own.
    pub is_spill: bool,
    pub position: Option<Position<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Label,
    Instruction,
    /// `.functype`, or any directive inside an `asm!` block.
    Directive,
    /// `.byte` and the like, outside `asm!` blocks. Only `Module::text` shows it.
    Data,
    /// An alignment, or data that only the linker can fill in. No text shows it.
    Layout,
    /// A comment inside an `asm!` block.
    Comment,
    /// Printed as `#APP` on every target.
    InlineStart,
    /// Printed as `#NO_APP` on every target.
    InlineEnd,
}

/// A source line, from debug information. `Module::file` names the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position<'a> {
    pub file: u32,
    pub line: u32,
    /// 0 where it is not known.
    pub column: u32,
    /// The comment that `-Zverbose-asm` adds, from its first `@[`.
    inlined_at: &'a str,
    /// CodeView has no line 0, so there an instruction without a line seems to have the last one.
    pub may_be_stale: bool,
}

impl Position<'_> {
    /// The line and column of this position, and then of each call that it was inlined through, as
    /// far as the listing tells them.
    pub fn lines_and_columns(&self) -> impl Iterator<Item = (u32, u32)> {
        let place = |text: &str| {
            let mut numbers = text.trim_end_matches([' ', ']']).rsplit(':').map(str::parse);
            match (numbers.next(), numbers.next()) {
                (Some(Ok(column)), Some(Ok(line))) => (line, column),
                (Some(Ok(line)), _) => (line, 0),
                _ => (0, 0),
            }
        };
        let callers = self.inlined_at.split("@[ ").skip(1).map(place);
        std::iter::once((self.line, self.column)).chain(callers)
    }
}

impl<'a> Module<'a> {
    pub fn parse(raw: &'a str, target: &Target) -> Self {
        parse::module(raw, Symbols::of(target))
    }

    /// Whether the module has code for `symbol`, under that name or through an alias.
    pub fn defines(&self, symbol: &str) -> bool {
        self.function(symbol).is_some()
    }

    /// The symbol and the offset, where `name` is defined as a place in another.
    pub fn alias_of(&self, name: &str) -> Option<(&'a str, i64)> {
        let expression = *self.assignments.get(name)?;
        let (whole, offset) = expression.split_once('+').unwrap_or((expression, "0"));
        Some((whole, offset.parse().ok()?))
    }

    /// Every function that has a body of its own, in the order of the text.
    pub fn functions(&self) -> &[Function<'a>] {
        &self.functions
    }

    /// Each other name of a function, with that function, sorted by name.
    pub fn aliases(&self) -> Vec<(&'a str, &Function<'a>)> {
        let names = self.aliases.keys().filter(|name| !self.by_name.contains_key(*name));
        let mut aliases: Vec<_> =
            names.filter_map(|&name| Some((name, self.function(name)?))).collect();
        aliases.sort_by_key(|(name, _)| *name);
        aliases
    }

    /// The function that `symbol` names, following aliases.
    pub fn function(&self, symbol: &str) -> Option<&Function<'a>> {
        std::iter::successors(Some(symbol), |name| self.aliases.get(name).copied())
            .take(LONGEST_CHAIN)
            .find_map(|name| self.by_name.get(name))
            .map(|&index| &self.functions[index])
    }

    /// The code that does the work of `symbol`, following aliases and thunks.
    pub fn body(&self, symbol: &str) -> Option<&Function<'a>> {
        self.chain(symbol).last()
    }

    fn chain(&self, symbol: &str) -> impl Iterator<Item = &Function<'a>> {
        std::iter::successors(self.function(symbol), |function| {
            self.function(function.thunk_destination()?).filter(|next| next.name != function.name)
        })
        .take(LONGEST_CHAIN)
    }

    /// The cleaned text of a function, following aliases, without its own label. A thunk cannot be
    /// told from a real tail call, so its jump is kept and the code that it jumps to comes after it.
    pub fn function_text(&self, symbol: &str) -> Option<String> {
        let mut chain = self.chain(symbol);
        let mut text = chain.next()?.text_as(symbol);
        for function in chain {
            text += &format!("{}:\n{}", function.name, function.text());
        }
        Some(text)
    }

    /// The cleaned text of the whole module, data included. An alias is printed with the code that it stands for.
    pub fn text(&self) -> String {
        let own =
            self.functions.iter().chain(&self.objects).map(|function| (function.name, function));
        let all = own.chain(self.aliases());
        all.map(|(name, function)| format!("{name}:\n{}", render::function(function, name, true)))
            .collect()
    }

    /// The path of the source file that a `Position` refers to.
    pub fn file(&self, number: u32) -> Option<std::path::PathBuf> {
        let (directory, name) = self.files.get(&number)?;
        let unescape = |text: &str| syntax::unescape(text);
        Some(std::path::Path::new(&unescape(directory)).join(unescape(name)))
    }
}

impl<'a> Function<'a> {
    /// Reads back what `text` or `Module::function_text` gave.
    pub fn parse(text: &'a str, target: &Target) -> Self {
        parse::function(text, Symbols::of(target))
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Line<'a>> {
        self.lines.iter().filter(|line| line.kind == LineKind::Instruction)
    }

    /// Every word of the operands, undecorated. The symbols that the code refers to are among them.
    pub fn symbols(&self) -> impl Iterator<Item = &'a str> {
        let lines = self
            .lines
            .iter()
            .filter(|line| matches!(line.kind, LineKind::Instruction | LineKind::Data));
        let words = lines.flat_map(|line| render::pieces(syntax::first_word(line.text).1));
        words.map(|word| self.symbols.undecorated(word))
    }

    pub fn has_inline_asm(&self) -> bool {
        self.lines.iter().any(|line| line.kind == LineKind::InlineStart)
    }

    /// Labels and instructions, with local labels numbered from 1.
    pub fn text(&self) -> String {
        self.text_as(self.name)
    }

    fn text_as(&self, name: &str) -> String {
        render::function(self, name, false)
    }

    /// The symbol that the function's one instruction, delay slot aside, refers to.
    fn thunk_destination(&self) -> Option<&'a str> {
        let mut instructions = self.instructions().filter(|line| line.text != "nop");
        let only = instructions.next().filter(|line| !line.inline)?;
        let (mnemonic, operand) = syntax::first_word(only.text);
        let is_jump = matches!(mnemonic, "jmp" | "b" | "b.w" | "j" | "jg" | "tail" | "return_call");
        (is_jump && instructions.next().is_none()).then(|| self.symbols.referenced(operand))
    }
}
