//! Every name of every register: in listings, in operands, and among LLVM's implicit operands.

use crate::arch::inline_asm::Registers;
use crate::machine::{Part, Parts, Register};
use rustc_hash::FxHashMap;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Named {
    /// Registers of one kind can stand in the same places.
    pub kind: &'static str,
    /// What an instruction reads under this name.
    pub view: Parts,
    /// What it changes by writing that, and what an operand of this name takes up.
    pub whole: Parts,
    /// Whether a value of a smaller type lies in the low bits and leaves the others undefined.
    pub takes_narrow_values: bool,
}

#[derive(Default)]
pub struct Names {
    by_name: FxHashMap<String, Named>,
    /// The first name that was given to each.
    first: FxHashMap<Register, String>,
}

impl Named {
    pub fn new(kind: &'static str, registers: impl IntoIterator<Item = Register>) -> Self {
        Self::of_parts(kind, registers.into_iter().map(Part::whole).collect())
    }

    pub fn of_parts(kind: &'static str, parts: Parts) -> Self {
        Self { kind, view: parts.clone(), whole: parts, takes_narrow_values: true }
    }

    /// For a name of only the low bits.
    pub fn low(self, bits: u8) -> Self {
        let view = self.whole.iter().take(1).map(|part| Part::low(part.register, bits)).collect();
        Self { view, ..self }
    }

    /// For a register in which every value has the width of the view.
    pub fn converting(self) -> Self {
        Self { takes_narrow_values: false, ..self }
    }
}

impl Names {
    pub fn add(&mut self, name: impl Into<String>, named: Named) {
        let name = name.into();
        for part in &named.whole {
            self.first.entry(part.register).or_insert_with(|| name.clone());
        }
        self.by_name.insert(name, named);
    }

    pub fn add_numbered(&mut self, prefix: &str, count: usize, named: impl Fn(usize) -> Named) {
        (0..count).for_each(|number| self.add(format!("{prefix}{number}"), named(number)));
    }

    pub fn get(&self, name: &str) -> Option<&Named> {
        self.by_name.get(name)
    }

    /// The first register of each name in `text`.
    pub fn within(&self, text: &str) -> Vec<Register> {
        let words =
            text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"$%".contains(letter));
        words.filter_map(|word| self.register(word)).collect()
    }

    pub fn register(&self, name: &str) -> Option<Register> {
        Some(self.get(name)?.whole.first()?.register)
    }

    /// The name by which a block would declare it.
    pub fn of(&self, register: Register) -> Option<&str> {
        self.first.get(&register).map(String::as_str)
    }

    /// MIR has a register under a name that few would write, such as `cx` or `x10`.
    pub fn usual<'n>(&'n self, name: &'n str) -> &'n str {
        let first = self.get(name).and_then(|named| self.of(named.whole.first()?.register));
        first.filter(|first| self.get(first) == self.get(name)).unwrap_or(name)
    }

    /// All that the registers of a list such as `x[0-17] x30` take up.
    pub fn parts(&self, list: &'static str) -> Vec<Part> {
        let whole = |name: String| self.get(&name).expect("the list is of this architecture");
        numbered(list).flat_map(|name| whole(name).whole.iter().copied()).collect()
    }

    pub fn registers(&self, list: &'static str) -> Vec<Register> {
        self.parts(list).into_iter().map(|part| part.register).collect()
    }
}

/// The names in a list such as `x[9-15] x30`.
pub fn numbered(list: &'static str) -> impl Iterator<Item = String> {
    Registers::new(list).groups().flat_map(|(_, names)| names)
}
