//! What a lifter may ask about the place of its instruction, and about symbols.

use super::expression::{self, Scope};
use super::layout::{Chunk, Layout};
use crate::machine::Processor;
use std::cell::Cell;

/// Bounds a chain of assignments, which hand-written assembly can make circular.
const LONGEST_CHAIN: u8 = 16;

/// An instruction that asks nothing but `evaluate` on plain numbers means the same everywhere, and
/// is lifted once.
pub struct Linker<'l> {
    symbols: &'l dyn Symbols,
    chunk: &'l Chunk<'l>,
    address: u64,
    depends_on_place: Cell<bool>,
    assignments_followed: Cell<u8>,
}

/// The part of a `Layout` that does not depend on the listing's lifetime.
pub(super) trait Symbols {
    fn processor(&self) -> &dyn Processor;
    fn defined(&self, name: &str) -> Option<u64>;
    fn assignment(&self, name: &str) -> Option<&str>;
    fn undefined(&self, name: &str) -> u64;
    fn got(&self) -> u64;
    fn got_entry(&self, value: i64) -> u64;
}

impl<'l> Linker<'l> {
    pub(super) fn new(symbols: &'l dyn Symbols, chunk: &'l Chunk<'l>, address: u64) -> Self {
        let (depends_on_place, assignments_followed) = Default::default();
        Self { symbols, chunk, address, depends_on_place, assignments_followed }
    }

    /// The value of a number, a label, a symbol, or an expression of those.
    pub fn evaluate(&self, expression: &str) -> Option<i64> {
        expression.parse().ok().or_else(|| expression::evaluate(expression, self))
    }

    /// The address of this instruction.
    pub fn here(&self) -> i64 {
        self.depends_on_place.set(true);
        self.address as i64
    }

    /// The address of the instruction so many after this one, or of the end of the function.
    pub fn address_after(&self, instructions: usize) -> i64 {
        let end = self.chunk.code.last().map_or(self.address, |last| last.address + last.size);
        self.chunk.code.get(self.position() + instructions).map_or(end, |code| code.address) as i64
    }

    /// The index of this instruction among `instructions`.
    pub fn position(&self) -> usize {
        self.depends_on_place.set(true);
        self.chunk.code.partition_point(|code| code.address < self.address)
    }

    /// The address and the text of each instruction of the function.
    pub fn instructions(
        &self,
    ) -> impl DoubleEndedIterator<Item = (i64, &'l str)> + ExactSizeIterator + Clone {
        self.depends_on_place.set(true);
        self.chunk.code.iter().map(|code| (code.address as i64, code.text))
    }

    /// The text of the function's instruction with this index.
    pub fn instruction(&self, index: usize) -> Option<&'l str> {
        self.depends_on_place.set(true);
        self.chunk.code.get(index).map(|code| code.text)
    }

    /// The address of the global offset table.
    pub fn got(&self) -> i64 {
        self.symbols.got() as i64
    }

    /// The address of an entry of the global offset table that holds `value`.
    pub fn got_entry(&self, value: i64) -> i64 {
        self.symbols.got_entry(value) as i64
    }

    /// The index of the instruction at `address`, if it is of this function.
    pub fn index_of(&self, address: u64) -> Option<usize> {
        self.depends_on_place.set(true);
        self.chunk.index_of(address)
    }

    pub(super) fn depends_on_place(&self) -> bool {
        self.depends_on_place.get()
    }

    /// `1b` is the nearest `1:` before, and `1f` the nearest after.
    fn numeric_label(&self, name: &str) -> Option<u64> {
        let number = name.strip_suffix(['b', 'f']).filter(|rest| rest.parse::<u32>().is_ok())?;
        let places = self.chunk.places_of(number);
        let later = places.partition_point(|&(_, place)| place <= self.address);
        let nearest = if name.ends_with('f') { later } else { later.checked_sub(1)? };
        places.get(nearest).map(|&(_, place)| place)
    }

    /// Code that is copied into a function several times has its labels in each copy, and this
    /// instruction equally often in each.
    fn label(&self, name: &str) -> Option<u64> {
        let places = self.chunk.places_of(name);
        let copy = || {
            let (before, rest) = self.chunk.code.split_at(self.position());
            let text = rest.first()?.text;
            let [before, rest] =
                [before, rest].map(|code| code.iter().filter(|own| own.text == text).count());
            Some(before * places.len() / (before + rest))
        };
        let copy = (places.len() > 1).then(copy).flatten();
        places.get(copy.unwrap_or(0)).map(|&(_, place)| place)
    }

    fn assigned(&self, expression: &str) -> Option<i64> {
        let followed = self.assignments_followed.get();
        self.assignments_followed.set(followed + 1);
        (followed < LONGEST_CHAIN).then(|| self.evaluate(expression))?
    }
}

impl Scope for Linker<'_> {
    fn symbol(&self, name: &str) -> Option<i64> {
        let here = self.here();
        if name == "." {
            return Some(here);
        }
        if name.starts_with(char::is_numeric) {
            return self.numeric_label(name).map(|address| address as i64);
        }
        if let Some(value) = self.symbols.processor().linker_symbol(self, name) {
            return Some(value);
        }
        match self.label(name).or_else(|| self.symbols.defined(name)) {
            Some(address) => Some(address as i64),
            None => match self.symbols.assignment(name) {
                Some(expression) => self.assigned(expression),
                None => Some(self.symbols.undefined(name) as i64),
            },
        }
    }

    fn relocate(&self, modifier: &str, value: i64) -> Option<i64> {
        self.symbols.processor().relocate(self, modifier, value)
    }
}

impl Symbols for Layout<'_> {
    fn processor(&self) -> &dyn Processor {
        &*self.processor
    }

    fn defined(&self, name: &str) -> Option<u64> {
        let chunk = self.chunk(self.assembly.chunk_of(name)?);
        Some(chunk.label(name).unwrap_or(chunk.entry()))
    }

    fn assignment(&self, name: &str) -> Option<&str> {
        self.assembly.assignment(name)
    }

    fn undefined(&self, name: &str) -> u64 {
        self.external(self.assembly.undecorated(name))
    }

    fn got(&self) -> u64 {
        self.map.got
    }

    fn got_entry(&self, value: i64) -> u64 {
        Layout::got_entry(self, value)
    }
}
