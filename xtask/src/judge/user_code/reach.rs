//! Which functions of its dependencies a selected package can reach. In doubt, a function is reached.
//!
//! Any mention of a symbol counts, so function pointers, vtables and statics lead on as calls do.

use super::arms::Arms;
use super::names::{identity, is_hook, is_written_in, stable_name};
use crate::listing::ir::{Global, Module};
use crate::model::{Finding, Note};
use itertools::Itertools;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::LazyLock;

/// A symbol, with the number of its module if no other can name it.
pub(super) type Symbol = (Option<usize>, String);

#[derive(Default)]
pub struct References {
    modules: usize,
    roots: Vec<Symbol>,
    mentions: FxHashMap<Symbol, Vec<Symbol>>,
    arms: Arms,
}

/// Functions are named as in ids. One that shares its name with a function that is reached is reached.
pub struct Unreached {
    functions: FxHashSet<String>,
    /// Atomics in an arm that no caller chooses, each after the name of its function.
    atomics: FxHashSet<(String, String)>,
}

impl Unreached {
    pub fn has_function(&self, name: &str) -> bool {
        self.functions.contains(name)
    }

    /// Whether a finding of the function `name` is about an atomic that no caller chooses.
    pub fn has_site(&self, name: &str, finding: &Finding) -> bool {
        matches!(finding.details.last(), Some(Note::IrInstruction(atomic))
            if self.atomics.contains(&(name.to_owned(), atomic.clone())))
    }
}

impl References {
    /// `selected` is the name of the module's crate, if that is selected. All of it is then reached.
    pub fn add(&mut self, module: &Module, selected: Option<&str>) {
        self.add_some(module, selected, |_| true);
    }

    /// Only the panic handler and the allocator, with what they lead to.
    pub fn add_hooks(&mut self, module: &Module) {
        let hooks = module.globals().map(|own| own.name).filter(|name| is_hook(name));
        let reached = super::reached(module, hooks);
        self.add_some(module, None, |name| reached.contains(name));
    }

    fn add_some(&mut self, module: &Module, selected: Option<&str>, counts: impl Fn(&str) -> bool) {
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
        let named = module.module_asm().flat_map(in_assembly).collect_vec();
        self.arms.open.extend(named.iter().cloned());
        self.roots.extend(named);
        for global in module.globals().filter(|own| counts(own.name)) {
            let named = global.references().counts();
            // A function that LLVM merged with another has that one's arms, and its own callers.
            let function = module.function(global.name);
            function.iter().for_each(|own| self.arms.add(own, symbol));
            let function = function.filter(|own| own.defined_as == global.name);
            let calls = function.iter().flat_map(|own| own.calls()).filter_map(|call| call.callee);
            let called = calls.chain([global.name]).counts();
            let taken = named.iter().filter(|&(name, count)| called.get(name) != Some(count));
            self.arms.open.extend(taken.map(|(name, _)| symbol(name)));
            let in_blocks = global.templates().flat_map(in_assembly).collect_vec();
            self.arms.open.extend(in_blocks.iter().cloned());
            let mentions = self.mentions.entry(symbol(global.name)).or_default();
            mentions.extend(named.into_keys().map(symbol));
            mentions.extend(in_blocks);
            let is_entry_point = is_entry_point(&global);
            if is_entry_point || selected.is_some_and(|name| is_written_in(global.name, name)) {
                self.arms.open.insert(symbol(global.name));
            }
            if is_entry_point || selected.is_some() {
                self.roots.push(symbol(global.name));
            }
        }
    }

    pub fn unreached(mut self) -> Unreached {
        let mut reached = FxHashSet::default();
        while let Some(symbol) = self.roots.pop() {
            if let Some(mentions) = self.mentions.remove(&symbol) {
                self.roots.extend(mentions);
                reached.insert(stable_name(&symbol.1));
            }
        }
        let others = self.mentions.keys().map(|(_, name)| stable_name(name));
        let functions = others.filter(|name| !reached.contains(name)).collect();
        self.arms.forget_calls(|caller| self.mentions.contains_key(caller));
        let arms = self.arms.chosen().map(|((_, name), atomic, is_chosen)| {
            ((stable_name(name), atomic.to_owned()), is_chosen)
        });
        let arms = arms.into_grouping_map().max().into_iter();
        let atomics = arms.filter(|(_, is_chosen)| !is_chosen).map(|(arm, _)| arm).collect();
        Unreached { functions, atomics }
    }
}

/// Whether the linker, the hardware or code that was compiled elsewhere may go to it: an export, an
/// interrupt handler, `llvm.used`, or the panic handler and the allocator that `core` calls.
fn is_entry_point(global: &Global) -> bool {
    let path = identity(global.name);
    // LTO gives a constant that two units share a name that ends in `.llvm.` and a number.
    let is_export = path == global.name && !global.is_local && !global.name.contains(".llvm.");
    is_export || global.has_section || is_hook(global.name)
}

/// Whether a value of the type that is so written can lead to no function.
fn is_plain_data(written: &str) -> bool {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        let word = r"[uif](?:\d+|size)|bool|char|str|'static|\d+";
        Regex::new(&format!(r"^(?:{word}|[ &\[\](),;])+$")).expect("the pattern is valid")
    });
    !written.trim().is_empty() && PLAIN.is_match(written)
}

/// Whether a constant in this MIR may lead to a function. No listing has one that its crate does not use.
pub fn has_leading_constant(mir: &str) -> bool {
    static CONSTANT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^const (?:.*::)?(?:r#)?\w+: (.*?) = ").expect("the pattern is valid")
    });
    CONSTANT.captures_iter(mir).any(|found| !is_plain_data(&found[1]))
}

/// Whether a library with these Rust files may hand an item of one of `dependencies` on to its users.
pub fn may_reexport(sources: &[String], dependencies: &[&str]) -> bool {
    static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"\bpub\s+(?:use|extern\s+crate)\b([^;]*);",
            r"\bmod\s+(?:r#)?(\w+)",
            r"\bpub\s+type\b[^=;]*=(.*)",
            r"\w+",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [export, module, alias, word] = &*PATTERNS;
    let captured = |pattern: &'static Regex| {
        let found = sources.iter().flat_map(move |text| pattern.captures_iter(text));
        found.map(|found| found.extract::<1>().1[0])
    };
    let own: FxHashSet<_> =
        captured(module).chain(["crate", "self", "super", "core", "alloc", "std"]).collect();
    captured(alias).any(|aliased| !is_plain_data(aliased.trim_end().trim_end_matches(';')))
        || captured(export).any(|path| {
            let mut words = word.find_iter(path).map(|found| found.as_str()).peekable();
            // A dependency may go by another name, and a group may start each path anew.
            path.trim_start().starts_with('{')
                || words.peek().is_none_or(|first| !own.contains(first))
                || words.any(|word| dependencies.contains(&word))
        })
}
