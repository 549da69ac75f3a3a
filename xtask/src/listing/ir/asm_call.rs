//! Calls of inline assembly.

use super::call::CallParts;
use super::{Function, Instruction, spelling, syntax};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AsmCall<'a> {
    pub side_effect: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub unwind: bool,
    /// Unescaped, with LLVM's `${0}` placeholders.
    pub template: String,
    /// Outputs, inputs and clobbers in order, in today's spelling: `=&r`, `{ax}`, `~{memory}`.
    pub constraints: Vec<String>,
    /// The call's own attributes, in today's spelling: `nounwind`, `memory(none)`.
    pub attributes: Vec<String>,
    /// Whether `unreachable` is the next instruction.
    pub diverges: bool,
    /// Its opcode is `call`, `invoke` or `callbr`.
    pub instruction: Instruction<'a>,
}

impl<'a> AsmCall<'a> {
    /// Each with its type and attributes.
    pub fn arguments(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        syntax::fields(AsmParts::parse(self.instruction).map_or("", |parts| parts.call.arguments))
    }

    /// The names in `~{..}`, `memory` among them.
    pub fn clobbers(&self) -> impl Iterator<Item = &str> {
        self.constraints.iter().filter_map(|text| text.strip_prefix("~{")?.strip_suffix('}'))
    }

    /// The registers that outputs name: `ax` for `={ax}` or `=&{ax}`.
    pub fn output_registers(&self) -> impl Iterator<Item = &str> {
        let outputs = self.constraints.iter().filter_map(|text| text.strip_prefix('='));
        outputs.filter_map(|text| text.trim_start_matches('&').strip_prefix('{')?.strip_suffix('}'))
    }

    /// For each argument, its width if it is an integer or a pointer that arrives in a register.
    pub fn register_inputs(&self, pointer_bits: u8) -> Vec<Option<u8>> {
        let inputs = self.constraints.iter().filter(|own| !own.starts_with(['=', '~', '!']));
        let is_direct = !self.constraints.iter().any(|own| own.contains('*'));
        let bits = |(argument, constraint): (&str, &String)| {
            let is_register =
                constraint == "r" || constraint.starts_with(|c: char| c == '{' || c.is_numeric());
            match syntax::words(argument).next().filter(|_| is_direct && is_register)? {
                "ptr" => Some(pointer_bits),
                name => syntax::integer_bits(name)?.try_into().ok(),
            }
        };
        self.arguments().zip(inputs).map(bits).collect()
    }

    /// The width of its result, if that is one integer or pointer which the block must write to a
    /// register of the compiler's choice.
    pub fn lone_output(&self, pointer_bits: u8) -> Option<u8> {
        let mut outputs = self.constraints.iter().filter(|own| own.starts_with('='));
        let is_alone = matches!(&**outputs.next()?, "=r" | "=&r") && outputs.next().is_none();
        let result = AsmParts::parse(self.instruction)?.call.result;
        let is_tied = self.constraints.iter().any(|own| own == "0");
        match syntax::words(result).last().filter(|_| is_alone && !is_tied)? {
            "ptr" => Some(pointer_bits),
            name => syntax::integer_bits(name)?.try_into().ok(),
        }
    }

    /// Of the instructions of the template, in order. A comment may pass for one.
    pub fn mnemonics(&self) -> impl Iterator<Item = &str> {
        self.first_words().filter(|word| word.starts_with(char::is_alphabetic))
    }

    /// Whether the template may have a comment. A `#` or an `@` that a blank follows starts one.
    pub fn has_comments(&self) -> bool {
        ["# ", "@ ", "; ", "! ", "//", "/*"].iter().any(|mark| self.template.contains(mark))
            || self.template.lines().any(|line| line.trim_start().starts_with(['#', '@', ';', '!']))
    }

    /// Whether the template has a directive or a comment, either of which can hide an instruction.
    pub fn has_directives(&self) -> bool {
        self.has_comments()
            || self.template.contains([';', '='])
            || self.first_words().any(|word| word.starts_with('.'))
    }

    /// The first word of each statement, past its labels.
    fn first_words(&self) -> impl Iterator<Item = &str> {
        let statements = self.template.split(['\n', ';']);
        statements.filter_map(|text| text.split_whitespace().find(|word| !word.ends_with(':')))
    }

    /// What `memory(..)` holds. `None` lets the block read and write anything.
    pub fn memory(&self) -> Option<&str> {
        self.attributes.iter().find_map(|text| text.strip_prefix("memory(")?.strip_suffix(')'))
    }

    /// Whether it may `read` or `write` memory that a pointer reaches. LLVM's back end goes by the
    /// clobber, and its optimiser by the attribute, so both must allow it.
    pub fn may(&self, access: &str) -> bool {
        let allows =
            |effect: &str| !effect.starts_with("inaccessiblemem") && effect.contains(access);
        self.clobbers().any(|clobber| clobber == "memory")
            && self.memory().is_none_or(|effects| syntax::fields(effects).any(allows))
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        self.attributes.iter().any(|attribute| attribute == name)
    }
}

/// `asm KEYWORDS "TEMPLATE", "CONSTRAINTS"`, with the quotes removed.
pub(super) struct AsmParts<'a> {
    pub call: CallParts<'a>,
    keywords: &'a str,
    template: &'a str,
    pub constraints: &'a str,
}

impl<'a> AsmParts<'a> {
    pub fn parse(instruction: Instruction<'a>) -> Option<Self> {
        let call = CallParts::parse(instruction)?;
        let mut pieces = call.callee.strip_prefix("asm ")?.split('"');
        Some(Self {
            keywords: pieces.next()?,
            template: pieces.next()?,
            constraints: pieces.nth(1)?,
            call,
        })
    }
}

impl<'a> Function<'a> {
    pub fn asm_calls(&self) -> Vec<AsmCall<'a>> {
        let mut instructions = self.instructions().peekable();
        let mut calls = Vec::new();
        while let Some(instruction) = instructions.next() {
            let Some(parts) = AsmParts::parse(instruction) else { continue };
            let has = |keyword| syntax::words(parts.keywords).any(|word| word == keyword);
            let rest = parts.call.rest;
            let attributes =
                &rest[..syntax::find_outermost(rest, |b| b == b',').unwrap_or(rest.len())];
            calls.push(AsmCall {
                side_effect: has("sideeffect"),
                align_stack: has("alignstack"),
                intel_dialect: has("inteldialect"),
                unwind: has("unwind"),
                template: syntax::unquote(parts.template),
                constraints: spelling::modern_constraints(&parts, self.module.triple),
                attributes: syntax::words(attributes)
                    .flat_map(|word| {
                        syntax::words(self.module.attribute_group(word).unwrap_or(word))
                    })
                    .map(str::to_owned)
                    .collect(),
                diverges: instructions.peek().is_some_and(|next| next.opcode == "unreachable"),
                instruction,
            });
        }
        calls
    }
}
