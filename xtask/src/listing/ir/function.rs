//! One function and its instructions.

use super::{Definition, Module, clean, syntax};
use itertools::Itertools;

#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub(super) module: &'a Module<'a>,
    /// The symbol that was asked for, without quotes.
    pub name: &'a str,
    /// The symbol that holds the code. Functions that LLVM merged share it.
    pub defined_as: &'a str,
    /// The `define` line as the compiler wrote it.
    pub header: &'a str,
    /// The lines after it, likewise.
    pub body: &'a str,
}

/// One line of a body, as the compiler wrote it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Instruction<'a> {
    pub line: &'a str,
    /// `call` for a tail call too.
    pub opcode: &'a str,
    /// What follows the opcode.
    pub operands: &'a str,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Block<'a> {
    /// Empty for an entry block without a name.
    pub label: &'a str,
    pub instructions: Vec<Instruction<'a>>,
    /// The labels that its last instruction names, in order.
    pub successors: Vec<&'a str>,
}

impl<'a> Instruction<'a> {
    /// The name of the value that it defines, without `%`.
    pub fn result(&self) -> Option<&'a str> {
        self.line.strip_prefix('%').map(|name| syntax::name(name).0)
    }

    pub fn without_metadata(&self) -> &'a str {
        let mut fields = syntax::fields(self.line).filter(|field| field.starts_with('!'));
        let end = fields
            .next()
            .map_or(self.line.len(), |first| first.as_ptr().addr() - self.line.as_ptr().addr());
        self.line[..end].trim_end_matches([',', ' '])
    }

    /// `None` for a label, a comment, a debug record or the second line of an instruction.
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let line = line.strip_prefix([' ', '\t'])?.trim_ascii();
        let mut text = match line.strip_prefix('%') {
            Some(result) => syntax::name(result).1.strip_prefix(" = ")?,
            None => line,
        };
        if let Some(("tail" | "musttail" | "notail", rest)) = text.split_once(' ') {
            text = rest;
        }
        let (opcode, operands) = text.split_at(text.find([' ', ',']).unwrap_or(text.len()));
        let continues = matches!(opcode, "to" | "cleanup" | "catch" | "filter")
            || syntax::integer_bits(opcode).is_some();
        let is_opcode = opcode.starts_with(|c: char| c.is_ascii_lowercase()) && !continues;
        is_opcode.then(|| Self { line, opcode, operands: operands.trim_ascii_start() })
    }
}

impl<'a> Function<'a> {
    pub(super) fn new(module: &'a Module<'a>, name: &'a str, definition: Definition<'a>) -> Self {
        let Definition { name: defined_as, header, body } = definition;
        Self { module, name, defined_as, header, body }
    }

    /// The cleaned text. It does not depend on what else the module holds.
    pub fn text(&self) -> String {
        clean::Cleaner::new(self.module).function(self)
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.body.lines().filter_map(Instruction::parse)
    }

    /// Each parameter with its type and attributes, as the compiler wrote it.
    pub fn parameters(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let list =
            syntax::split_at_global(self.header).and_then(|(.., rest)| syntax::parenthesised(rest));
        syntax::fields(list.map_or("", |(parameters, _)| parameters))
    }

    /// The index of the parameter that `value` names, such as `%x`.
    pub fn argument(&self, value: &str) -> Option<usize> {
        self.parameters().position(|parameter| syntax::words(parameter).last() == Some(value))
    }

    /// Whether the value `name` has another use than to tell the optimiser something about it.
    pub fn needs(&self, name: &str) -> bool {
        let names = |own: &Instruction, name: &str| {
            own.operands.split('%').skip(1).any(|rest| syntax::name(rest).0 == name)
        };
        let is_assumed = |test: &str| {
            self.instructions()
                .filter(|own| names(own, test))
                .all(|own| own.operands.contains("@llvm.assume"))
        };
        self.instructions().filter(|own| names(own, name)).any(|user| {
            !user.operands.contains("@llvm.assume") && !user.result().is_some_and(is_assumed)
        })
    }

    /// A list such as `+a,-b`, with the target's features and the function's own.
    pub fn target_features(&self) -> Option<&'a str> {
        let group = self.header.rsplit(' ').find_map(|word| word.strip_prefix('#')?.parse().ok());
        self.module.features.get(&group?).copied()
    }

    /// The globals that the body names, with repeats.
    pub fn globals(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let next =
            |text: &'a str| syntax::split_at_global(text).map(|(_, name, rest)| (name, rest));
        let of_line = move |line| std::iter::successors(next(line), move |(_, rest)| next(rest));
        self.body.lines().flat_map(of_line).map(|(name, _)| name)
    }

    /// In bytes, as the module declares it.
    pub fn size_of_global(&self, name: &str) -> Option<u64> {
        self.module.size_of(self.module.variables.get(name)?)
    }

    /// The value of each case of `switch`, which stand on the lines after it.
    pub fn switch_values(&self, switch: Instruction) -> impl Iterator<Item = &'a str> + use<'a> {
        let start = switch.line.as_ptr().addr().wrapping_sub(self.body.as_ptr().addr());
        let lines = self.body.get(start..).unwrap_or_default().lines().skip(1);
        lines.map_while(|line| line.split_once(", label ")?.0.rsplit(' ').next())
    }

    /// The named statics that it mentions and that nothing may write, each once.
    pub fn constants(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let constants = &self.module.constants;
        self.globals()
            .filter(|name| constants.contains(name) && !clean::is_anonymous(name))
            .unique()
    }

    /// The entry block first.
    pub fn blocks(&self) -> Vec<Block<'a>> {
        let mut blocks: Vec<Block> = Vec::new();
        for line in self.body.lines() {
            let (label, rest) = syntax::name(line);
            let instruction = Instruction::parse(line);
            if rest.starts_with(':') || (blocks.is_empty() && instruction.is_some()) {
                blocks.push(Block { label, ..Block::default() });
            }
            let Some(block) = blocks.last_mut() else { continue };
            block.instructions.extend(instruction);
            // `switch`, `invoke` and `callbr` name labels on further lines. Quotes hold `asm` text.
            let code = if line.contains(" asm ") { line.rsplit('"').next() } else { Some(line) };
            let targets = code.unwrap_or_default().split("label %").skip(1);
            block.successors.extend(targets.map(|target| syntax::name(target).0));
        }
        blocks
    }

    /// Where this is the thunk that LLVM leaves of a merged function, the function that it calls.
    ///
    /// rustc names every entry block `start` and LLVM leaves a thunk's unnamed, which tells a thunk
    /// from a function that was written to forward its arguments.
    pub(super) fn merged_into(&self) -> Option<Definition<'a>> {
        let is_from_rustc = |body: &str| body.trim_ascii_start().starts_with("start:");
        if is_from_rustc(self.body) {
            return None;
        }
        const GLUE: [&str; 6] =
            ["ret", "bitcast", "ptrtoint", "inttoptr", "extractvalue", "insertvalue"];
        let mut work = self.instructions().filter(|step| !GLUE.contains(&step.opcode));
        let call = work.next().filter(|call| call.opcode == "call" && work.next().is_none())?;
        let (_, callee, _) = syntax::split_at_global(call.operands)?;
        self.module.definition(callee).filter(|callee| is_from_rustc(callee.body))
    }
}
