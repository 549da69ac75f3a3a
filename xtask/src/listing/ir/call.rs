//! Calls of functions and intrinsics.

use super::signature::{is_convention, is_usual_convention};
use super::{Function, Instruction, syntax};
use crate::machine::Scalar;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Call<'a> {
    /// The symbol as it stands, mangled or not. `None` for an indirect call.
    pub callee: Option<&'a str>,
    arguments: &'a str,
    pub instruction: Instruction<'a>,
}

/// A call of `llvm.memcpy` or `llvm.memmove`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Memcpy<'a> {
    pub may_overlap: bool,
    /// `None` when the length is not a constant.
    pub bytes: Option<u64>,
    pub instruction: Instruction<'a>,
}

/// `call RESULT CALLEE(ARGUMENTS) REST`, where the callee may be an `asm` expression.
pub(super) struct CallParts<'a> {
    pub result: &'a str,
    pub callee: &'a str,
    pub arguments: &'a str,
    pub rest: &'a str,
}

impl<'a> CallParts<'a> {
    pub fn parse(instruction: Instruction<'a>) -> Option<Self> {
        if !matches!(instruction.opcode, "call" | "invoke" | "callbr") {
            return None;
        }
        let text = instruction.operands;
        let is_callee = |word: &&str| {
            *word == "asm"
                || word.strip_prefix(['@', '%']).is_some_and(|n| syntax::name(n).1.starts_with('('))
        };
        let start = syntax::words(text).find(is_callee)?.as_ptr().addr() - text.as_ptr().addr();
        let (result, text) = text.split_at(start);
        let (callee, text) = text.split_at(syntax::find_outermost(text, |byte| byte == b'(')?);
        let (arguments, rest) = syntax::parenthesised(text)?;
        Some(Self { result, callee, arguments, rest })
    }
}

impl<'a> Call<'a> {
    pub(super) fn parse(instruction: Instruction<'a>) -> Option<Self> {
        let Some(parts) = CallParts::parse(instruction) else {
            // The callee is a constant expression, such as a cast address.
            let is_call = matches!(instruction.opcode, "call" | "invoke");
            return is_call.then_some(Call { callee: None, arguments: "", instruction });
        };
        let callee = parts.callee.strip_prefix('@').map(|name| syntax::name(name).0);
        let call = Call { callee, arguments: parts.arguments, instruction };
        (!parts.callee.starts_with("asm ")).then_some(call)
    }

    pub fn is_intrinsic(&self) -> bool {
        self.callee.is_some_and(|callee| callee.starts_with("llvm."))
    }

    /// Whether its results and the stack are left as by a call of C. LLVM's `fastcc` does the same.
    pub fn has_usual_convention(&self) -> bool {
        let result = CallParts::parse(self.instruction).map_or("", |parts| parts.result);
        syntax::words(result).filter(|word| is_convention(word)).all(is_usual_convention)
    }

    pub fn gives_nothing(&self) -> bool {
        CallParts::parse(self.instruction)
            .is_some_and(|own| syntax::words(own.result).last() == Some("void"))
    }

    /// Its arguments as far as each is an integer or a pointer of one word. A variadic call has none.
    pub fn leading_words(&self, pointer_bits: u8, word_bits: u8) -> Vec<Scalar> {
        let is_variadic =
            CallParts::parse(self.instruction).is_none_or(|own| own.result.contains("..."));
        let is_special = |word: &str| {
            ["byval", "inreg", "inalloca", "nest", "swift"].iter().any(|own| word.starts_with(own))
        };
        let word = |argument: &str| {
            (!is_variadic && !syntax::words(argument).any(is_special)).then_some(())?;
            super::call_type::word(syntax::words(argument).next()?, pointer_bits, word_bits)
        };
        self.arguments().map_while(word).collect()
    }

    /// The size of what the callee writes through its first argument, if that is `sret`.
    pub fn result_bytes(&self, function: &Function<'a>) -> Option<u64> {
        let mut words = self.arguments().take(1).flat_map(syntax::words);
        let written = words.find_map(|word| word.strip_prefix("sret"))?;
        Some(function.module.size_of(syntax::inside(written)).unwrap_or(0))
    }

    /// Each with its type and attributes, as the compiler wrote it.
    pub fn arguments(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        syntax::fields(self.arguments)
    }
}

impl<'a> Function<'a> {
    /// Every `call` and `invoke` but those of `asm`.
    pub fn calls(&self) -> impl Iterator<Item = Call<'a>> + use<'a> {
        self.instructions().filter_map(Call::parse)
    }

    pub fn memcpys(&self) -> impl Iterator<Item = Memcpy<'a>> + use<'a> {
        self.calls().filter_map(|call| {
            let may_overlap = match call.callee?.strip_prefix("llvm.")?.split('.').next()? {
                "memcpy" => false,
                "memmove" => true,
                _ => return None,
            };
            let length = call.arguments().nth(2).and_then(|length| syntax::words(length).last());
            let bytes = length.and_then(|length| length.parse().ok());
            Some(Memcpy { may_overlap, bytes, instruction: call.instruction })
        })
    }
}
