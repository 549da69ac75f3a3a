//! LLVM IR as text, from rustc, clang, LDC or GHC, split into functions without copying.

mod address;
mod asm_call;
mod atomic;
mod call;
mod call_type;
mod clean;
mod dataflow;
pub mod evaluate;
mod function;
mod metadata;
mod promise;
mod references;
mod signature;
mod spelling;
mod steps;
mod switch;
pub(super) mod syntax;
pub mod template;
#[cfg(test)]
mod tests;
mod types;

pub use address::{Address, Base, Pointers};
pub use asm_call::{AsmCall, AsmDirection, AsmOperand, AsmPlace};
pub use atomic::{Atomic, AtomicKind};
pub use call::{Call, Memcpy};
pub use call_type::CallType;
pub use dataflow::{BasicBlock, Dataflow, Formula, Origin, Use};
pub use function::{Block, Function, Instruction};
pub use metadata::{Frame, SourceLine, Subprogram};
pub use promise::Promised;
pub use references::Global;
pub use signature::{Signature, Value};
pub use steps::{Action, Memory, Step, Steps};

use crate::model::Endian;
use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::LazyLock;

/// Longer chains of aliases, thunks or metadata links than this are taken to be cycles.
const LONGEST_CHAIN: usize = 1024;

pub struct Module<'a> {
    pub raw: &'a str,
    triple: &'a str,
    pointer_bits: u32,
    endian: Endian,
    definitions: Vec<Definition<'a>>,
    /// For each function that is only declared, the text before its name.
    declared_results: FxHashMap<&'a str, &'a str>,
    aliases: Vec<&'a str>,
    symbols: FxHashMap<&'a str, Symbol<'a>>,
    /// The globals that nothing may write.
    constants: FxHashSet<&'a str>,
    /// The type of each global variable.
    variables: FxHashMap<&'a str, &'a str>,
    /// What `text` prints, in order.
    items: Vec<Item<'a>>,
    /// In today's spelling.
    attribute_groups: FxHashMap<u32, String>,
    /// The `"target-features"` of each group of attributes.
    features: FxHashMap<u32, &'a str>,
    metadata: FxHashMap<u32, &'a str>,
}

#[derive(Clone, Copy)]
struct Definition<'a> {
    name: &'a str,
    header: &'a str,
    body: &'a str,
}

#[derive(Clone, Copy)]
enum Symbol<'a> {
    Defined(usize),
    AliasOf(&'a str),
}

#[derive(Clone, Copy)]
enum Item<'a> {
    Line(&'a str),
    Definition(usize),
}

impl<'a> Module<'a> {
    /// A function that is cut short is left out, so that it counts as missing.
    pub fn parse(raw: &'a str) -> Self {
        let mut module = Self {
            raw,
            triple: "",
            pointer_bits: 64,
            endian: Endian::Little,
            definitions: Vec::new(),
            declared_results: FxHashMap::default(),
            aliases: Vec::new(),
            symbols: FxHashMap::default(),
            constants: FxHashSet::default(),
            variables: FxHashMap::default(),
            items: Vec::new(),
            attribute_groups: FxHashMap::default(),
            features: FxHashMap::default(),
            metadata: FxHashMap::default(),
        };
        let closing_brace = memchr::memmem::Finder::new("\n}");
        let mut rest = raw.trim_start_matches('\u{feff}');
        while !rest.is_empty() {
            let (line, after) =
                rest.split_at(memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len()));
            rest = if line.starts_with("define ") {
                let Some(end) = closing_brace.find(after.as_bytes()) else { break };
                module.add_definition(line.trim_end(), &after[..end]);
                &after[end + 2..]
            } else {
                module.add_line(line.trim_end());
                after.get(1..).unwrap_or_default()
            };
        }
        module
    }

    fn add_definition(&mut self, header: &'a str, body: &'a str) {
        let Some((_, name, _)) = syntax::split_at_global(header) else { return };
        self.symbols.insert(name, Symbol::Defined(self.definitions.len()));
        self.items.push(Item::Definition(self.definitions.len()));
        self.definitions.push(Definition { name, header, body });
    }

    fn add_line(&mut self, line: &'a str) {
        let numbered = |text: &'a str| {
            let (number, value) = text.split_once(" = ")?;
            Some((number.parse::<u32>().ok()?, value))
        };
        if let Some(node) = line.strip_prefix('!') {
            self.metadata.extend(numbered(node));
        } else if let Some(group) = line.strip_prefix("attributes #") {
            self.features.extend(numbered(group).and_then(|(number, list)| {
                Some((number, list.split_once("\"target-features\"=\"")?.1.split('"').next()?))
            }));
            let group = numbered(group)
                .map(|(number, list)| (number, spelling::modern_attributes(syntax::inside(list))));
            self.attribute_groups.extend(group);
        } else if !(line.is_empty() || line.starts_with(';') || line.starts_with("source_filename"))
        {
            if let Some(triple) = line.strip_prefix("target triple = ") {
                self.triple = triple.trim_matches('"');
            } else if let Some(layout) = line.strip_prefix("target datalayout = ") {
                self.pointer_bits = pointer_bits(layout).unwrap_or(self.pointer_bits);
                self.endian = if layout.starts_with("\"E") { Endian::Big } else { Endian::Little };
            } else if let Some(global) = line.strip_prefix('@') {
                self.add_global(global);
            } else if let Some(header) = line.strip_prefix("declare ") {
                let parts = syntax::split_at_global(header);
                self.declared_results.extend(parts.map(|(result, name, _)| (name, result)));
            }
            self.items.push(Item::Line(line));
        }
    }

    /// From `name = [linkage] alias TYPE, ptr @target` and its like.
    fn add_global(&mut self, text: &'a str) {
        let (name, rest) = syntax::name(text);
        let mut words = syntax::words(rest);
        let kind = words.find(|word| matches!(*word, "alias" | "global" | "constant"));
        self.variables.extend(words.next().map(|own| (name, own.trim_end_matches(','))));
        match kind {
            Some("constant") => drop(self.constants.insert(name)),
            Some("alias") => {
                if let Some((_, target, _)) = syntax::split_at_global(rest) {
                    self.symbols.insert(name, Symbol::AliasOf(target));
                    self.aliases.push(name);
                }
            }
            _ => {}
        }
    }

    /// The code that runs when `symbol` is called, following aliases and the thunks of merged functions.
    pub fn function(&self, symbol: &str) -> Option<Function<'_>> {
        let (&name, _) = self.symbols.get_key_value(symbol)?;
        let mut function = Function::new(self, name, self.definition(name)?);
        for _ in 0..LONGEST_CHAIN {
            match function.merged_into() {
                Some(definition) => function = Function::new(self, name, definition),
                None => return Some(function),
            }
        }
        None
    }

    fn definition(&self, symbol: &str) -> Option<Definition<'a>> {
        let mut entry = self.symbols.get(symbol)?;
        for _ in 0..LONGEST_CHAIN {
            match entry {
                Symbol::Defined(index) => return Some(self.definitions[*index]),
                Symbol::AliasOf(target) => entry = self.symbols.get(target)?,
            }
        }
        None
    }

    /// Every symbol that has code: the definitions in order, then the aliases.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        let defined = self.definitions.iter().map(|definition| definition.name);
        defined.chain(self.aliases.iter().copied()).filter_map(|name| self.function(name))
    }

    /// The cleaned text of a function, following aliases.
    pub fn function_text(&self, symbol: &str) -> Option<String> {
        self.function(symbol).map(|function| function.text())
    }

    /// The cleaned text of the whole module.
    pub fn text(&self) -> String {
        let mut cleaner = clean::Cleaner::new(self);
        let texts = self.items.iter().map(|item| match *item {
            Item::Line(line) => cleaner.line(line) + "\n",
            Item::Definition(index) => {
                let definition = self.definitions[index];
                cleaner.function(&Function::new(self, definition.name, definition))
            }
        });
        texts.collect()
    }

    /// The lines of `global_asm!` and `naked_asm!`, unescaped.
    pub fn module_asm(&self) -> impl Iterator<Item = String> {
        self.items.iter().filter_map(|item| match item {
            Item::Line(line) => line.strip_prefix("module asm ").map(syntax::unquote),
            Item::Definition(_) => None,
        })
    }

    /// What `#N` stands for.
    fn attribute_group(&self, reference: &str) -> Option<&str> {
        self.attribute_groups.get(&reference.strip_prefix('#')?.parse().ok()?).map(String::as_str)
    }
}

/// A Rust symbol as a path without hashes; any other symbol as it is.
pub fn readable_name(symbol: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(symbol))
}

/// A readable name as every release spells it.
pub fn stable_path(path: &str) -> String {
    // The atomic types became aliases of one generic type; users still write the aliases.
    static GENERIC: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\bcore::sync::atomic::Atomic<(?:\*mut |(bool|[iu](?:\d+|size))>)")
            .expect("the pattern is valid")
    });
    let alias = |found: &Captures| match found.get(1).map(|name| name.as_str().split_at(1)) {
        Some((first, rest)) => format!("core::sync::atomic::Atomic{}{rest}", first.to_uppercase()),
        None => "core::sync::atomic::AtomicPtr<".to_owned(),
    };
    GENERIC.replace_all(path, alias).into_owned()
}

fn pointer_bits(layout: &str) -> Option<u32> {
    let pointer = layout.trim_matches('"').split('-').find_map(|part| part.strip_prefix("p:"))?;
    pointer.split(':').next()?.parse().ok()
}
