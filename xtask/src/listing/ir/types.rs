//! The widths and sizes of the IR's types.

use super::{Item, Module, syntax};

/// Bounds the nesting of types, which damaged text can make circular.
const DEEPEST_TYPE: u8 = 8;

pub fn is_type(word: &str) -> bool {
    word.ends_with('*') || syntax::is_type(word)
}

impl<'a> Module<'a> {
    /// The width of an integer, a pointer or a float.
    pub(super) fn scalar_bits(&self, name: &str) -> Option<u8> {
        let bits = super::atomic::bits(name, self.pointer_bits)?;
        u8::try_from(bits).ok().filter(|bits| (1..=128).contains(bits))
    }

    /// Also that of a small vector, which can be loaded and stored but not computed with.
    pub(super) fn stored_bits(&self, name: &str) -> Option<u8> {
        let Some(vector) = name.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) else {
            return self.scalar_bits(name);
        };
        let (count, element) = vector.split_once(" x ")?;
        self.scalar_bits(element)?
            .checked_mul(count.parse().ok()?)
            .filter(|bits| (1..=128).contains(bits))
    }

    /// A struct has no padding here, since rustc writes its padding out as fields.
    pub(super) fn size_of(&self, name: &'a str) -> Option<u64> {
        self.nested_size(name, 0)
    }

    fn nested_size(&self, name: &'a str, depth: u8) -> Option<u64> {
        let size = |inner| (depth < DEEPEST_TYPE).then(|| self.nested_size(inner, depth + 1))?;
        if let Some(bits) = self.stored_bits(name) {
            Some(bits.div_ceil(8).into())
        } else if let Some((count, element)) = array(name) {
            count.checked_mul(size(element)?)
        } else {
            self.fields_of(name)?.try_fold(0u64, |sum, field| sum.checked_add(size(field)?))
        }
    }

    /// Whether `size_of` is right on any target, since no field needs padding before it.
    pub(super) fn spells_out_padding(&self, name: &'a str) -> bool {
        self.size_of(name).is_some() && self.alignment_without_padding(name).is_some()
    }

    /// The largest alignment that a target may give the type. It is nested no deeper than its size.
    fn alignment_without_padding(&self, name: &'a str) -> Option<u64> {
        if let Some(bits) = self.stored_bits(name) {
            return Some(u64::from(bits.div_ceil(8))).filter(|bytes| bytes.is_power_of_two());
        } else if let Some((_, element)) = array(name) {
            return self.alignment_without_padding(element);
        }
        let (mut end, mut largest) = (0u64, 1);
        for field in self.fields_of(name)? {
            let alignment = self.alignment_without_padding(field)?;
            end.is_multiple_of(alignment).then_some(())?;
            (end, largest) = (end + self.size_of(field)?, largest.max(alignment));
        }
        end.is_multiple_of(largest).then_some(largest)
    }

    pub(super) fn fields_of(
        &self,
        name: &'a str,
    ) -> Option<impl Iterator<Item = &'a str> + use<'a>> {
        let definition = |item: &Item<'a>| match *item {
            Item::Line(line) => line.strip_prefix(name)?.strip_prefix(" = type "),
            Item::Definition(_) => None,
        };
        let literal =
            if name.starts_with('%') { self.items.iter().find_map(definition)? } else { name };
        let literal = if literal.starts_with("<{") { syntax::inside(literal) } else { literal };
        literal.starts_with('{').then(|| syntax::fields(syntax::inside(literal)))
    }
}

/// The count and the element of `[N x T]`.
pub fn array(name: &str) -> Option<(u64, &str)> {
    let (count, element) = name.strip_prefix('[')?.strip_suffix(']')?.split_once(" x ")?;
    Some((count.parse().ok()?, element))
}
