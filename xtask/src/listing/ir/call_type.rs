//! A function's type, as far as it decides where arguments and results go.

use super::signature::is_usual_convention;
use super::{Function, Value, syntax};
use crate::machine::{Extension, Scalar, Signature};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CallType {
    pub signature: Signature,
    /// The size that an `sret` attribute gives.
    pub result_bytes: Option<u64>,
}

/// `None` unless the type is a pointer, or an integer that fits a register.
pub(super) fn word(type_name: &str, pointer_bits: u8, word_bits: u8) -> Option<Scalar> {
    match type_name {
        "ptr" => Some(Scalar::pointer(pointer_bits)),
        _ => syntax::integer_bits(type_name)
            .filter(|&bits| bits <= word_bits.into())
            .map(|bits| Scalar::integer(bits as u8)),
    }
}

impl<'a> Function<'a> {
    /// Its `define` line around its name. Functions of one module have one type if this is equal.
    pub fn type_text(&self) -> Option<[&'a str; 2]> {
        syntax::split_at_global(self.header).map(|(before, _, after)| [before, after])
    }

    /// The parameters as far as each takes one word. Under LLVM's own `fastcc` too, those of them
    /// that C passes in registers are in the same ones. `None` if even the first may be elsewhere.
    pub fn leading_signature(&self, pointer_bits: u8, word_bits: u8) -> Option<Signature> {
        let declared = self.signature();
        let is_usual = declared.convention.as_deref().is_none_or(is_usual_convention);
        let word = |type_name: &str| word(type_name, pointer_bits, word_bits);
        // A larger result may go to memory, through an address that takes the first register.
        let result = &declared.result.type_name;
        let is_in_registers = match result.starts_with('{') {
            true => syntax::fields(syntax::inside(result))
                .map(word)
                .collect::<Option<Vec<_>>>()
                .is_some_and(|all| all.len() <= 2),
            false => {
                matches!(&**result, "void" | "float" | "double" | "i64") || word(result).is_some()
            }
        };
        let is_plain = |value: &&Value| !value.has("byval") && !value.has("inreg");
        let parameters = declared
            .parameters
            .iter()
            .take_while(is_plain)
            .map_while(|value| word(&value.type_name));
        (is_usual && is_in_registers).then(|| Signature {
            parameters: parameters.collect(),
            results: Vec::new(),
            has_result_address: declared.parameters.first().is_some_and(|first| first.has("sret")),
        })
    }

    /// `None` unless it has the C convention, and takes and returns only integers and pointers.
    pub fn call_type(&self, pointer_bits: u8) -> Option<CallType> {
        let declared = self.signature();
        declared.convention.is_none().then_some(())?;
        let scalar = |type_name: &str, value: &Value| {
            let extension = match (value.has("zeroext"), value.has("signext")) {
                (true, _) => Extension::Zero,
                (_, true) => Extension::Sign,
                _ => Extension::Junk,
            };
            let bits = || {
                type_name.strip_prefix('i')?.parse().ok().filter(|bits| (1..=128).contains(bits))
            };
            match type_name {
                _ if value.has("byval") || value.has("inreg") => None,
                "ptr" => Some(Scalar::pointer(pointer_bits)),
                _ => Some(Scalar { bits: bits()?, is_pointer: false, extension }),
            }
        };
        let result = &declared.result;
        let results =
            match result.type_name.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
                Some(fields) => {
                    syntax::fields(fields).map(|field| scalar(field.trim(), result)).collect()
                }
                None if result.type_name == "void" => Some(Vec::new()),
                None => scalar(&result.type_name, result).map(|only| vec![only]),
            };
        let parameters = declared.parameters.iter().map(|value| scalar(&value.type_name, value));
        let result_address = declared.parameters.first().filter(|first| first.has("sret"));
        let size = |attribute: &String| {
            attribute.strip_prefix("sret([")?.strip_suffix(" x i8])")?.parse().ok()
        };
        Some(CallType {
            signature: Signature {
                parameters: parameters.collect::<Option<_>>()?,
                results: results?,
                has_result_address: result_address.is_some(),
            },
            result_bytes: result_address.and_then(|first| first.attributes.iter().find_map(size)),
        })
    }
}
