//! One pass over a listing that finds where each function starts and ends.

use super::syntax::{self, Symbols};
use super::{Function, Line, LineKind, Module, Position};

pub fn module(raw: &str, symbols: Symbols) -> Module<'_> {
    let mut parser = Parser::new(raw, symbols);
    raw.trim_start_matches('\u{feff}').lines().for_each(|line| parser.line(line));
    parser.close();
    parser.module
}

pub fn function(cleaned: &str, symbols: Symbols) -> Function<'_> {
    let mut parser = Parser::new(cleaned, symbols);
    parser.open = Some("");
    for line in cleaned.lines() {
        match line.strip_suffix(':').filter(|_| !line.starts_with(' ')) {
            Some(label) => parser.push(LineKind::Label, label, ""),
            None => parser.line(line),
        }
    }
    Function { name: "", lines: parser.lines, symbols }
}

struct Parser<'a> {
    module: Module<'a>,
    open: Option<&'a str>,
    lines: Vec<Line<'a>>,
    has_code: bool,
    /// Symbols named by `.globl` and the like. Any other label inside a function belongs to it.
    declared: rustc_hash::FxHashSet<&'a str>,
    /// The latest symbol declared to be a function, which counts even with no instructions.
    typed_function: &'a str,
    inline: bool,
    position: Option<Position<'a>>,
    /// Whether a MIPS assembler would fill delay slots itself, as it does until `.set noreorder`.
    reorders: bool,
    /// The index in `lines` of the first such instruction outside `asm!`.
    first_reordered: Option<usize>,
}

impl<'a> Parser<'a> {
    fn new(raw: &'a str, symbols: Symbols) -> Self {
        Self {
            module: Module {
                raw,
                symbols,
                functions: Vec::new(),
                objects: Vec::new(),
                literals: Vec::new(),
                by_name: Default::default(),
                assignments: Default::default(),
                aliases: Default::default(),
                files: Default::default(),
                has_inlined_at: false,
                by_label: Default::default(),
            },
            open: None,
            lines: Vec::new(),
            has_code: false,
            declared: Default::default(),
            typed_function: "",
            inline: false,
            position: None,
            reorders: false,
            first_reordered: None,
        }
    }

    fn line(&mut self, whole: &'a str) {
        let mut line = whole.trim_ascii();
        while let Some((label, rest)) = syntax::leading_label(line) {
            self.label(label);
            line = rest;
        }
        let is_fastcall = self.module.symbols == Symbols::Decorated && line.starts_with('@');
        if line.is_empty() {
        } else if syntax::is_comment(line) && !is_fastcall {
            self.comment(line);
        } else if line.starts_with('.') {
            self.directive(line);
        } else if !self.inline && !whole.starts_with([' ', '\t']) && self.unindented(line) {
        } else {
            let (text, comment) = syntax::split_comment(line);
            if self.reorders && !self.inline {
                self.first_reordered.get_or_insert(self.lines.len());
            }
            self.push(LineKind::Instruction, text, comment);
            self.has_code = self.open.is_some();
        }
    }

    /// Takes `a = b`, and the braces around a PTX function.
    fn unindented(&mut self, line: &'a str) -> bool {
        match line.split_once(" = ") {
            Some((name, value)) => self.alias(name, value),
            None if line == "}" => self.close(),
            None => return matches!(line, "{" | "(" | ")" | ";"),
        }
        true
    }

    fn alias(&mut self, name: &'a str, value: &'a str) {
        let symbols = self.module.symbols;
        let (name, value) = (name.trim_ascii(), syntax::split_comment(value.trim_ascii()).0);
        self.module.assignments.insert(name, value);
        let (name, value) = (symbols.undecorated(name), symbols.referenced(value));
        if name != value {
            self.module.aliases.insert(name, value);
        }
    }

    fn comment(&mut self, line: &'a str) {
        match syntax::inline_marker(line) {
            Some(true) => {
                self.inline = true;
                self.has_code = self.open.is_some();
                self.push(LineKind::InlineStart, "#APP", "");
            }
            Some(false) => {
                self.push(LineKind::InlineEnd, "#NO_APP", "");
                self.inline = false;
            }
            None if self.inline => self.push(LineKind::Comment, line, ""),
            None => {}
        }
    }

    fn label(&mut self, label: &'a str) {
        let symbols = self.module.symbols;
        if self.inline || syntax::is_numeric(label) {
            self.push(LineKind::Label, label, "");
        } else if symbols.is_local(label.trim_matches('"')) {
            if label.contains("func_end") {
                if label.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with("func_end") {
                    self.mark_reordering();
                }
                self.close();
            } else if self.open.is_none() {
                self.module.by_label.insert(label, self.module.literals.len());
                self.module.literals.push(Function { name: label, lines: Vec::new(), symbols });
            } else {
                self.push(LineKind::Label, label, "");
            }
        } else if self.open.is_none()
            || self.declared.contains(label)
            || (symbols != Symbols::Plain && symbols.undecorated(label) != label)
        {
            self.start(symbols.undecorated(label));
        } else {
            self.push(LineKind::Label, label, "");
        }
    }

    /// The compiler fills its own delay slots, so its code means something else if the assembler
    /// fills them too. As an instruction the mark is unknown. Hand-written functions get none,
    /// since only the compiler ends a function with a numbered `func_end` label.
    fn mark_reordering(&mut self) {
        if let Some(index) = self.first_reordered
            && let Some(&line) = self.lines.get(index)
        {
            let mark = Line { kind: LineKind::Directive, text: ".set reorder", ..line };
            self.lines.insert(index, mark);
        }
    }

    fn directive(&mut self, line: &'a str) {
        let (name, operands) = syntax::first_word(line);
        let symbol = || operands.split([',', ';', ' ', '\t']).next().unwrap_or_default();
        match name {
            ".loc" | ".cv_loc" => {
                self.position = position(operands, name == ".cv_loc");
                self.module.has_inlined_at |=
                    self.position.is_some_and(|own| !own.inlined_at.is_empty());
            }
            ".file" | ".cv_file" => self.file(name, operands),
            ".ent" if !self.inline => self.reorders = true,
            ".set"
                if !self.inline
                    && matches!(symbol(), "reorder" | "noreorder")
                    && !operands.contains(',') =>
            {
                self.reorders = symbol() == "reorder";
            }
            // MIPS wraps every block in `.set push`, `.set reorder` and so on.
            ".set" if !operands.contains(',') => {}
            ".functype" if self.inline || self.open == Some(symbol()) => {
                self.push(LineKind::Directive, line, "");
            }
            _ if self.inline => self.push(LineKind::Directive, line, ""),
            ".insn" | ".inst" | ".inst.n" | ".inst.w" if !operands.is_empty() => {
                self.push(LineKind::Directive, line, "");
                self.has_code = self.open.is_some();
            }
            // These change which code is assembled, and the model does not expand them. As
            // instructions they are unknown, so that no function is judged as if they were absent.
            _ if self.open.is_some() && alters_code(name, operands, self.has_code) => {
                self.push(LineKind::Directive, line, "")
            }
            // Without a `.type` no `.size` ends a function, and this may open the next naked one.
            ".pushsection" if self.is_function() => self.push(LineKind::Directive, line, ""),
            ".byte" | ".short" | ".half" | ".hword" | ".word" | ".long" | ".quad" | ".xword"
            | ".dword" | ".2byte" | ".4byte" | ".8byte" | ".int8" | ".int16" | ".int32"
            | ".int64" | ".ascii" | ".asciz" | ".zero" | ".space" => {
                self.push(LineKind::Data, line, "")
            }
            ".p2align" | ".gpword" | ".gpdword" | ".tc" | ".vbyte" => {
                self.push(LineKind::Layout, line, "")
            }
            ".set" | ".thumb_set" => {
                if let Some((name, value)) = operands.split_once(',') {
                    self.alias(name, value);
                }
            }
            ".globl" | ".global" | ".weak" | ".def" | ".type" => {
                self.declared.insert(symbol());
                if name == ".type" && operands.contains("function") {
                    self.typed_function = symbol();
                }
            }
            ".size" | ".cfi_endproc" | ".seh_endproc" => self.close(),
            // A function descriptor puts a section switch between a label and its code.
            ".section" | ".data" | ".text" if self.has_code || !self.is_function() => self.close(),
            ".csect" if symbol().ends_with("[PR]") && !symbol().starts_with("..") => {
                self.start(self.module.symbols.undecorated(symbol()));
            }
            ".csect" | ".toc" => self.close(),
            ".visible" | ".func" | ".entry" => {
                if let Some(name) = ptx_function(line) {
                    self.start(name);
                }
            }
            _ if operands.starts_with("= ") => self.alias(name, &operands["= ".len()..]),
            _ => {}
        }
    }

    fn file(&mut self, directive: &str, operands: &'a str) {
        let (number, rest) = syntax::first_word(operands);
        let mut strings = rest.split('"').skip(1).step_by(2);
        if let (Ok(number), Some(first)) = (number.parse(), strings.next()) {
            // The second string of `.cv_file` is a checksum.
            let name = strings.next().filter(|_| directive == ".file");
            self.module.files.insert(number, name.map_or(("", first), |name| (first, name)));
        }
    }

    fn push(&mut self, kind: LineKind, text: &'a str, comment: &'a str) {
        let (inline, position) = (self.inline, self.position);
        let is_spill = !inline && comment.ends_with(" Spill");
        let comment = if inline { comment } else { "" };
        let line = Line { kind, text, comment, inline, is_spill, position };
        if self.open.is_some() {
            self.lines.push(line);
        } else if let Some(literal) = self.module.literals.last_mut()
            && matches!(kind, LineKind::Data | LineKind::Layout)
            && !text.starts_with(".p2align")
        {
            literal.lines.push(line);
        }
    }

    fn start(&mut self, name: &'a str) {
        match self.open {
            // XCOFF writes an alias as a second label on the same code.
            Some(first) if !self.has_code && self.module.symbols == Symbols::Dotted => {
                if name != first {
                    self.module.aliases.insert(name, first);
                }
            }
            _ => {
                self.close();
                self.open = Some(name);
            }
        }
    }

    fn is_function(&self) -> bool {
        self.open == Some(self.typed_function)
    }

    fn close(&mut self) {
        if let Some(name) = self.open.take() {
            let module = &mut self.module;
            let function = Function { name, lines: self.lines.clone(), symbols: module.symbols };
            if self.has_code || name == self.typed_function {
                module.by_name.entry(name).or_insert(module.functions.len());
                module.functions.push(function);
            } else if !name.starts_with("GCC_except_table") {
                module.objects.push(function);
            }
        }
        self.lines.clear();
        self.first_reordered = None;
        self.has_code = false;
        self.position = None;
    }
}

/// Repetition, conditions, and bytes other than the assembler's own padding. The last are data
/// unless they come `after_code`. GNU as manual, "Assembler Directives".
fn alters_code(name: &str, operands: &str, after_code: bool) -> bool {
    let fill = || syntax::split_comment(operands).0.split(',').nth(1).map(str::trim_ascii);
    match name {
        ".rept" | ".irp" | ".irpc" | ".macro" | ".include" => true,
        ".fill" | ".skip" | ".org" | ".incbin" => after_code,
        // LLVM pads x86 code with `nop`, and tables with zeros.
        ".p2align" => after_code && !matches!(fill(), None | Some("" | "0x90" | "0x0")),
        _ => name.starts_with(".if"),
    }
}

/// CodeView names a function before the file. Line 0 stands for no line.
fn position(operands: &str, is_codeview: bool) -> Option<Position<'_>> {
    let mut numbers = operands.split_ascii_whitespace().skip(is_codeview.into()).map(str::parse);
    let mut number = || numbers.next()?.ok();
    let position = Position {
        file: number()?,
        line: number()?,
        column: number().unwrap_or(0),
        inlined_at: operands.find("@[ ").map_or("", |start| &operands[start..]),
        may_be_stale: is_codeview,
    };
    (position.line != 0).then_some(position)
}

/// The name in `.visible .func (.param .b32 result) name(`. A declaration has no parenthesis after it.
fn ptx_function(line: &str) -> Option<&str> {
    let head = line.strip_suffix("()").or_else(|| line.strip_suffix('('))?;
    head.rsplit([' ', ')']).next()
}
