//! What a function takes and returns.

use super::{Function, clean, syntax};

/// In today's spelling.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// Such as `fastcc`, `ghccc` or `x86_64_sysvcc`. `None` is the C convention.
    pub convention: Option<String>,
    pub result: Value,
    pub parameters: Vec<Value>,
    /// The function's own attributes.
    pub attributes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Value {
    pub type_name: String,
    /// Such as `noalias`, `align 4` or `sret([16 x i8])`.
    pub attributes: Vec<String>,
}

impl Value {
    /// Whether an attribute has this name, whatever its argument.
    pub fn has(&self, name: &str) -> bool {
        self.attributes.iter().any(|text| text.split(['(', ' ']).next() == Some(name))
    }

    /// Attributes precede the type of a result, and follow that of a parameter.
    fn parse<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        let mut value = Self::default();
        for word in words {
            if value.type_name.is_empty() && (syntax::is_type(word) || word == "...") {
                value.type_name = word.to_owned();
            } else if word.starts_with("addrspace(") {
                value.type_name = format!("{} {word}", value.type_name);
            } else if let Some(align) = value.attributes.last_mut().filter(|last| *last == "align")
            {
                *align = format!("align {word}");
            } else if !word.starts_with('%') {
                value.attributes.push(word.to_owned());
            }
        }
        value
    }
}

impl Function<'_> {
    pub fn signature(&self) -> Signature {
        parse(&clean::Cleaner::new(self.module).header(self)).unwrap_or_default()
    }
}

pub(super) fn is_convention(word: &str) -> bool {
    word.ends_with("cc") || word.starts_with("cc") || word.starts_with("ptx_")
}

pub(super) fn is_usual_convention(name: &str) -> bool {
    matches!(name, "fastcc" | "arm_aapcscc" | "arm_aapcs_vfpcc")
}

fn parse(header: &str) -> Option<Signature> {
    const LINKAGE: &str = "define private internal available_externally linkonce linkonce_odr weak \
        weak_odr external dso_local hidden protected dllexport";
    let (before, _, after) = syntax::split_at_global(header)?;
    let (parameters, rest) = syntax::parenthesised(after)?;
    let before = syntax::words(before).filter(|word| !LINKAGE.split(' ').any(|own| own == *word));
    let ends_attributes = |word: &str| {
        matches!(word, "{" | "section" | "comdat" | "align" | "prefix" | "personality")
    };
    Some(Signature {
        convention: before.clone().find(|word| is_convention(word)).map(str::to_owned),
        result: Value::parse(before.filter(|word| !is_convention(word))),
        parameters: syntax::fields(parameters)
            .map(|text| Value::parse(syntax::words(text)))
            .collect(),
        attributes: syntax::words(rest)
            .take_while(|word| !ends_attributes(word))
            .filter(|word| !word.starts_with("addrspace("))
            .map(str::to_owned)
            .collect(),
    })
}
