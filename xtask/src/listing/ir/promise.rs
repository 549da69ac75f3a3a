//! What attributes and metadata promise of a value that a function is given or reads.

use super::call::CallParts;
use super::{Function, Instruction, Module, syntax};
use crate::machine::{Extension, Scalar, mask};
use itertools::Itertools;

/// A value's type, and the values that it may take. The back end may count on both.
#[derive(Debug, Clone)]
pub struct Promised {
    pub scalar: Scalar,
    /// The value lies in one range of each list. A range may wrap, and leaves out its end.
    ranges: Vec<Vec<[u128; 2]>>,
    pub is_non_null: bool,
    alignment: u128,
}

impl Promised {
    pub fn allows(&self, value: u128) -> bool {
        let distance = |from: u128, to: u128| to.wrapping_sub(from) & mask(self.scalar.bits);
        let holds = |&[start, end]: &[u128; 2]| distance(start, value) < distance(start, end);
        self.ranges.iter().all(|ranges| ranges.iter().any(holds))
            && (value != 0 || !self.is_non_null)
            && value.is_multiple_of(self.alignment)
    }

    /// The start of its range, if it has one.
    pub fn least(&self) -> Option<u128> {
        Some(self.ranges.first()?.first()?[0])
    }

    pub fn any(scalar: Scalar) -> Self {
        Self { scalar, ranges: Vec::new(), is_non_null: false, alignment: 1 }
    }

    /// `None` unless it is an integer or a pointer.
    fn of_type(type_name: &str, module: &Module) -> Option<Self> {
        let scalar = match type_name {
            "ptr" => Scalar::pointer(module.pointer_bits as u8),
            _ => {
                Scalar::integer(syntax::integer_bits(type_name).and(module.scalar_bits(type_name))?)
            }
        };
        Some(Self::any(scalar))
    }

    fn with_attributes(mut self, text: &str) -> Self {
        for (word, next) in syntax::words(text).chain([""]).tuple_windows() {
            match word {
                "zeroext" => self.scalar.extension = Extension::Zero,
                "signext" => self.scalar.extension = Extension::Sign,
                "align" => self.alignment = self.alignment.max(next.parse().unwrap_or(1)),
                _ => self.is_non_null |= word == "nonnull" || word.starts_with("dereferenceable("),
            }
            if let Some(bounds) = word.strip_prefix("range") {
                self.add_ranges(syntax::fields(syntax::inside(bounds)));
            }
        }
        self
    }

    fn add_ranges<'a>(&mut self, bounds: impl Iterator<Item = &'a str>) {
        let bounds = bounds.filter_map(number).map(|bound| bound & mask(self.scalar.bits));
        self.ranges.push(bounds.tuples().map(|(start, end)| [start, end]).collect());
    }
}

fn number(field: &str) -> Option<u128> {
    syntax::words(field).last()?.parse::<i128>().ok().map(|own| own as u128)
}

impl<'a> Function<'a> {
    pub fn promised_parameters(&self) -> impl Iterator<Item = Option<Promised>> {
        self.parameters().map(|text| {
            Some(Promised::of_type(syntax::words(text).next()?, self.module)?.with_attributes(text))
        })
    }

    /// Of what a load or an atomic instruction reads.
    pub fn promised_read(&self, access: Instruction<'a>) -> Option<Promised> {
        let module = self.module;
        let mut fields = syntax::fields(access.operands).skip((access.opcode != "load").into());
        let type_name = syntax::words(fields.next()?).find(|word| syntax::is_type(word))?;
        let mut promised = Promised::of_type(type_name, module)?;
        for (name, node) in fields.filter_map(|field| field.split_once(' ')) {
            match name {
                "!range" => promised.add_ranges(module.members(node).into_iter()),
                "!nonnull" | "!dereferenceable" => promised.is_non_null = true,
                "!align" => promised.alignment = number(module.members(node).first()?)?.max(1),
                _ => {}
            }
        }
        Some(promised)
    }

    /// One for each field of a call's result. The callee's own attributes count too.
    pub fn promised_results(&self, call: Instruction<'a>) -> Option<Vec<Promised>> {
        let parts = CallParts::parse(call)?;
        let type_name = syntax::words(parts.result).find(|word| syntax::is_type(word))?;
        if type_name.starts_with('{') {
            let fields = syntax::fields(syntax::inside(type_name));
            return fields.map(|field| Promised::of_type(field, self.module)).collect();
        }
        let name = parts.callee.strip_prefix('@').map(|name| syntax::name(name).0);
        let defined = name.and_then(|name| self.module.definition(name));
        let defined = defined.and_then(|own| Some(syntax::split_at_global(own.header)?.0));
        let declared = defined.or_else(|| self.module.declared_results.get(name?).copied());
        let promised = Promised::of_type(type_name, self.module)?.with_attributes(parts.result);
        Some(vec![promised.with_attributes(declared.unwrap_or_default())])
    }
}
