//! Which functions of its dependencies a selected package can reach. In doubt, a function is reached.
//!
//! Any mention of a symbol counts, so function pointers, vtables and statics lead on as calls do.

use super::names::{identity, stable_name};
use crate::listing::ir::{Global, Module};
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::LazyLock;

/// A symbol, with the number of its module if no other can name it.
type Symbol = (Option<usize>, String);

#[derive(Default)]
pub struct References {
    modules: usize,
    roots: Vec<Symbol>,
    mentions: FxHashMap<Symbol, Vec<Symbol>>,
}

impl References {
    /// Everything in a module that `is_selected` is reached.
    pub fn add(&mut self, module: &Module, is_selected: bool) {
        self.modules += 1;
        let locals: FxHashSet<_> =
            module.globals().filter(|own| own.is_local).map(|own| own.name).collect();
        let number = self.modules;
        let symbol = |name: &str| (locals.contains(name).then_some(number), name.to_owned());
        let in_assembly = |text: String| {
            let words = text.split(|c: char| !(c.is_alphanumeric() || "_.$".contains(c)));
            // Some object formats put an underscore or a dot before each name.
            let plain =
                words.flat_map(|word| [word, word.strip_prefix(['_', '.']).unwrap_or(word)]);
            plain.map(symbol).collect::<FxHashSet<_>>()
        };
        self.roots.extend(module.module_asm().flat_map(in_assembly));
        for global in module.globals() {
            let named: FxHashSet<_> = global.references().collect();
            let mentions = self.mentions.entry(symbol(global.name)).or_default();
            mentions.extend(named.into_iter().map(symbol));
            mentions.extend(global.templates().flat_map(in_assembly));
            if is_selected || is_entry_point(&global) {
                self.roots.push(symbol(global.name));
            }
        }
    }

    /// The functions that are not reached, as ids name them. One that shares its name with a
    /// function that is reached is not among them.
    pub fn unreached(mut self) -> FxHashSet<String> {
        let mut reached = FxHashSet::default();
        while let Some(symbol) = self.roots.pop() {
            if let Some(mentions) = self.mentions.remove(&symbol) {
                self.roots.extend(mentions);
                reached.insert(stable_name(&symbol.1));
            }
        }
        let others = self.mentions.keys().map(|(_, name)| stable_name(name));
        others.filter(|name| !reached.contains(name)).collect()
    }
}

/// Whether the linker, the hardware or code that was compiled elsewhere may go to it: an export, an
/// interrupt handler, `llvm.used`, or the panic handler and the allocator that `core` calls.
fn is_entry_point(global: &Global) -> bool {
    let path = identity(global.name);
    // LTO gives a constant that two units share a name that ends in `.llvm.` and a number.
    let is_export = path == global.name && !global.is_local && !global.name.contains(".llvm.");
    is_export || global.has_section || path.starts_with("__rustc[")
}

/// Whether a library with these Rust files may hand an item of one of `dependencies` on to its users.
pub fn may_reexport(sources: &[String], dependencies: &[&str]) -> bool {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [r"\bpub\s+(?:use|extern\s+crate)\b([^;]*);", r"\bmod\s+(?:r#)?(\w+)", r"\w+"]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [export, module, word] = &*PATTERNS;
    let captured = |pattern: &'static Regex| {
        let found = sources.iter().flat_map(move |text| pattern.captures_iter(text));
        found.map(|found| found.extract::<1>().1[0])
    };
    let own: FxHashSet<_> =
        captured(module).chain(["crate", "self", "super", "core", "alloc", "std"]).collect();
    captured(export).any(|path| {
        let mut words = word.find_iter(path).map(|found| found.as_str()).peekable();
        // A dependency may go by another name, and a group may start each path anew.
        path.trim_start().starts_with('{')
            || words.peek().is_none_or(|first| !own.contains(first))
            || words.any(|word| dependencies.contains(&word))
    })
}
