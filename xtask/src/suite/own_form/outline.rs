//! Where a file has comments, code and exported functions.

use crate::model::FrontEnd;
use crate::suite::file::CaseFile;
use crate::suite::tokens::{self, Token, TokenKind};
use std::ops::RangeInclusive;

#[derive(Default)]
pub struct Outline<'a> {
    /// One for each line of the file.
    pub lines: Vec<Line<'a>>,
    pub code: Vec<Token<'a>>,
    /// The unmangled names that the file defines or declares.
    pub symbols: Vec<String>,
    /// Whether the file could change the code of other files in its crate.
    pub is_intrusive: bool,
    /// The first line with an attribute that works only at the root of a crate.
    pub crate_attribute: Option<usize>,
}

#[derive(Default, Clone)]
pub struct Line<'a> {
    pub text: &'a str,
    /// What follows the comment marker, less the space that Haskell needs before `@` and `!`.
    pub comment: Option<&'a str>,
    /// Attributes do not count.
    pub has_code: bool,
    pub has_attribute: bool,
    /// The exported function that begins here.
    pub function: Option<Exported<'a>>,
}

#[derive(Clone)]
pub struct Exported<'a> {
    pub name: &'a str,
    pub symbol: &'a str,
    /// From the first attribute to the closing brace.
    pub lines: RangeInclusive<usize>,
}

/// What opens a comment, and what stands before the `@` of a directive or the `!` of a claim.
pub fn markers(front_end: FrontEnd) -> (&'static str, &'static str) {
    match front_end {
        FrontEnd::Rustc | FrontEnd::Clang | FrontEnd::Ldc => ("//", "//"),
        // `--@` and `--!` are operators.
        FrontEnd::Ghc => ("--", "-- "),
        FrontEnd::Llvm => (";", ";"),
    }
}

/// The comment that fills the line `text`, if one does.
pub fn whole_line_comment(text: &str, front_end: FrontEnd) -> Option<&str> {
    let (text, (comment, special)) = (text.trim_start(), markers(front_end));
    let special = text.strip_prefix(special).filter(|rest| rest.starts_with(['@', '!']));
    special.or_else(|| text.strip_prefix(comment))
}

impl<'a> Outline<'a> {
    pub fn of(file: &'a CaseFile) -> Self {
        let lines = file.text.lines().map(|text| Line { text, ..Line::default() }).collect();
        let mut outline = Self { lines, ..Self::default() };
        if file.front_end == FrontEnd::Rustc {
            outline.read_rust(&file.text);
            return outline;
        }
        for line in &mut outline.lines {
            let whole = whole_line_comment(line.text, file.front_end);
            line.has_code = whole.is_none() && !line.text.trim().is_empty();
            line.comment =
                whole.or_else(|| Some(line.text.rsplit_once(markers(file.front_end).0)?.1));
        }
        outline
    }

    fn read_rust(&mut self, source: &'a str) {
        let all = tokens::tokens(source);
        for comment in all.iter().filter(|token| token.kind == TokenKind::LineComment) {
            self.lines[comment.line - 1].comment = Some(&comment.text[2..]);
        }
        let code = tokens::code(&all);
        let closers = closers(&code);
        let mut attributes = Attributes::default();
        let mut index = 0;
        while let Some(token) = code.get(index) {
            let is_inner = code.get(index + 1).is_some_and(|next| next.is("!"));
            let opener = index + 1 + usize::from(is_inner);
            if token.is("#") && code.get(opener).is_some_and(|next| next.is("[")) {
                let attribute = &code[index..=closers[opener]];
                self.read_attribute(attribute, is_inner, &mut attributes);
                index += attribute.len();
                continue;
            }
            self.lines[token.line - 1].has_code = true;
            self.is_intrusive |= token.is("global_asm");
            let attributes = std::mem::take(&mut attributes);
            if attributes.is_exported || token.is("fn") || token.is("static") {
                self.read_item(&code, index, &closers, &attributes);
            }
            index += 1;
        }
        self.code = code;
    }

    fn read_attribute(&mut self, tokens: &[Token<'a>], is_inner: bool, all: &mut Attributes<'a>) {
        let has = |words: &[&str]| tokens.iter().any(|token| words.iter().any(|w| token.is(w)));
        let value_of = |key: &str| {
            let mut triples = tokens.windows(3);
            triples.find(|triple| triple[0].is(key)).map(|triple| triple[2])
        };
        for token in tokens {
            self.lines[token.line - 1].has_attribute = true;
        }
        if is_inner {
            if has(&["no_std", "no_core", "no_main", "crate_type", "crate_name"])
                || tokens.windows(2).any(|pair| pair[0].is("feature") && pair[1].is("("))
            {
                self.crate_attribute.get_or_insert(tokens[0].line);
            }
            return;
        }
        all.first_line.get_or_insert(tokens[0].line);
        all.is_exported |= has(&["no_mangle", "export_name"]);
        for (key, slot) in [("export_name", &mut all.export_name), ("link_name", &mut None)] {
            match value_of(key) {
                Some(value) if value.kind == TokenKind::String => {
                    self.symbols.push(value.text.to_owned());
                    *slot = Some(value.text);
                }
                Some(_) => self.is_intrusive = true,
                None => {}
            }
        }
        self.is_intrusive |= has(&["macro_export", "panic_handler", "global_allocator", "lang"]);
    }

    /// Notes the function or static that begins at `start`, if the linker would know it by name.
    fn read_item(
        &mut self,
        code: &[Token<'a>],
        start: usize,
        closers: &[usize],
        attributes: &Attributes<'a>,
    ) {
        const LONGEST_PREAMBLE: usize = 16;
        let is_keyword = |index: &usize| code[*index].is("fn") || code[*index].is("static");
        let Some(keyword) = (start..code.len()).take(LONGEST_PREAMBLE).find(is_keyword) else {
            return;
        };
        let Some(name) = code[keyword + 1..].iter().find(|token| !token.is("mut")) else { return };
        if name.kind != TokenKind::Word {
            // A macro supplies the name, so nothing shows which symbols the file has.
            self.is_intrusive |= name.is("$");
            return;
        }
        let mut end = keyword + 1;
        let ends_head = |token: &Token| ["{", ";", "=", "fn", "static"].iter().any(|t| token.is(t));
        let is_type =
            |end: usize| code[end].is("fn") && code.get(end + 1).is_some_and(|t| t.is("("));
        while end + 1 < code.len() && (!ends_head(&code[end]) || is_type(end)) {
            end = (closers[end] + 1).min(code.len() - 1);
        }
        let has_definition = code[end].is("{") || code[end].is("=");
        if attributes.is_exported || !has_definition {
            self.symbols.push(name.text.to_owned());
        }
        if attributes.is_exported && code[keyword].is("fn") {
            let lines = attributes.first_line.unwrap_or(name.line)..=code[closers[end]].line;
            let symbol = attributes.export_name.unwrap_or(name.text);
            let function = Exported { name: name.text, symbol, lines };
            self.lines[code[start].line - 1].function.get_or_insert(function);
        }
    }
}

/// The attributes since the last token of code.
#[derive(Default)]
struct Attributes<'a> {
    first_line: Option<usize>,
    is_exported: bool,
    export_name: Option<&'a str>,
}

/// For each opening bracket the index of its partner, and for any other token its own.
fn closers(code: &[Token]) -> Vec<usize> {
    let mut closers: Vec<_> = (0..code.len()).collect();
    let mut open = Vec::new();
    for (index, token) in code.iter().enumerate().filter(|(_, t)| t.kind == TokenKind::Mark) {
        match token.text {
            "(" | "[" | "{" => open.push(index),
            ")" | "]" | "}" => open.pop().into_iter().for_each(|opener| closers[opener] = index),
            _ => {}
        }
    }
    closers
}
