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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AsmOperand<'c> {
    pub direction: AsmDirection,
    pub place: AsmPlace<'c>,
    /// Its width, if it is an integer or a pointer.
    pub bits: Option<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AsmDirection {
    Input,
    /// It may be written before the inputs are read.
    EarlyOutput,
    LateOutput,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AsmPlace<'c> {
    /// A register of the compiler's choice, with the code of its class.
    Class(&'c str),
    Named(&'c str),
    /// The register of the output with this number.
    Tied(usize),
    Symbol(&'c str),
    /// A label, a number or memory.
    Other,
}

impl AsmOperand<'_> {
    pub fn is_input(&self) -> bool {
        self.direction == AsmDirection::Input
    }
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

    /// By the numbers that the template has for them: the outputs, the inputs, and then any labels.
    pub fn operands(&self, pointer_bits: u8) -> Vec<AsmOperand<'_>> {
        let result = AsmParts::parse(self.instruction).map_or("", |parts| parts.call.result);
        let result = syntax::words(result).last().unwrap_or_default();
        let fields = if result.starts_with('{') { syntax::inside(result) } else { result };
        let (mut results, mut arguments) = (syntax::fields(fields), self.arguments());
        let is_direct = !self.constraints.iter().any(|own| own.contains('*'));
        let operand = |constraint| {
            let code = str::trim_start_matches(constraint, ['=', '&']);
            let (direction, value) = match &constraint[..constraint.len() - code.len()] {
                "" => (AsmDirection::Input, arguments.next()),
                "=" => (AsmDirection::LateOutput, results.next()),
                _ => (AsmDirection::EarlyOutput, results.next()),
            };
            let mut words = syntax::words(value.unwrap_or_default());
            let bits = words.next().filter(|_| is_direct).and_then(|name| match name {
                "ptr" => Some(pointer_bits),
                _ => syntax::integer_bits(name)?.try_into().ok(),
            });
            let symbol =
                words.last().and_then(|word| Some(syntax::name(word.strip_prefix('@')?).0));
            let named = code.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
            let place = match code {
                _ if !is_direct => AsmPlace::Other,
                "s" | "i" | "X" | "!i" => symbol.map_or(AsmPlace::Other, AsmPlace::Symbol),
                _ => (named.map(AsmPlace::Named))
                    .or_else(|| code.parse().ok().map(AsmPlace::Tied))
                    .unwrap_or(AsmPlace::Class(code)),
            };
            AsmOperand { direction, place, bits }
        };
        let constraints = self.constraints.iter().filter(|own| !own.starts_with('~'));
        constraints.map(String::as_str).map(operand).collect()
    }

    /// Of the instructions of the template, in order. A comment may pass for one.
    pub fn mnemonics(&self) -> impl Iterator<Item = &str> {
        self.first_words().filter(|word| word.starts_with(char::is_alphabetic))
    }

    /// Whether the template may have a comment. A `#` or an `@` that a blank follows starts one.
    fn has_comments(&self) -> bool {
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
    /// Whether the output of `block` with this number is used.
    pub fn uses_output(&self, block: &AsmCall, number: usize) -> bool {
        let Some(result) = block.instruction.result() else { return false };
        if block.constraints.iter().filter(|own| own.starts_with('=')).count() == 1 {
            return self.needs(result);
        }
        self.instructions().filter(|own| own.opcode == "extractvalue").any(|own| {
            let mut fields = syntax::fields(own.operands).map(|own| syntax::words(own).last());
            let from = fields.next().flatten().and_then(|own| own.strip_prefix('%'));
            from.is_some_and(|own| syntax::name(own).0 == result)
                && fields.next().flatten().and_then(|own| own.parse().ok()) == Some(number)
        })
    }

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
