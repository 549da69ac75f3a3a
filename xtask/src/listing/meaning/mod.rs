//! A function's code to what the gate compares: first to shared text, and that to its meaning.

pub mod flow;
mod from_asm;
mod from_ir;
mod lines;

pub use from_asm::AsmReader;
pub use from_ir::{Block, IrMeaning, atomic_event};
pub use lines::{FileNames, LineReader, has_row};

use super::{Listing, asm, ir};
use crate::model::Target;
use crate::model::line_table::LineTable;
use crate::model::meaning::{Callee, Observation, is_outlined};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// How many functions one observation follows. Calls of any others are compared by name.
const MOST_CALLEES: usize = 48;

/// What an observation calls its own function, so that equal functions have equal texts.
pub const OWN_NAME: &str = "self";

/// Observes the functions of one listing, sharing the work between equal ones.
pub struct Observer<'a> {
    listing: &'a Listing<'a>,
    /// By the `define` line around the name, and the body.
    ir_texts: FxHashMap<[&'a str; 3], Arc<str>>,
    asm_texts: FxHashMap<&'a str, Arc<str>>,
    callees: FxHashMap<&'a str, (Callee, Vec<&'a str>)>,
    /// Of the functions that call none, by the addresses of their texts.
    leaves: FxHashMap<[*const u8; 2], Arc<Observation>>,
    synchronising: Option<FxHashSet<&'a str>>,
    has_outlined: bool,
    lines: Option<LineReader<'a>>,
}

impl<'a> Observer<'a> {
    pub fn new(listing: &'a Listing<'a>, _target: &'a Target) -> Self {
        let (ir_texts, asm_texts, callees, leaves) = Default::default();
        let mut functions = listing.asm.iter().flat_map(asm::Module::functions);
        let has_outlined = functions.any(|function| is_outlined(function.name));
        let (synchronising, lines) = (None, None);
        Self { listing, ir_texts, asm_texts, callees, leaves, synchronising, has_outlined, lines }
    }

    /// Makes it keep where each instruction was written.
    pub fn with_line_tables(self, file_names: FileNames<'a>) -> Self {
        Self { lines: Some(LineReader::new(file_names)), ..self }
    }

    /// `None` stands for the whole output.
    pub fn observe(&mut self, symbol: Option<&str>) -> Arc<Observation> {
        let Some(symbol) = symbol else {
            let ir = shared(self.listing.ir.as_ref().map(ir::Module::text));
            let asm = shared(self.listing.asm.as_ref().map(asm::Module::text));
            return Arc::new(Observation { ir, asm, ..Observation::default() });
        };
        self.function(symbol, &|_| true)
    }

    /// For a function of a user's crate: only the callees that lead to an atomic or an `asm!` are kept.
    pub fn observe_found(&mut self, symbol: &str) -> Arc<Observation> {
        let wanted = self.synchronising.take().unwrap_or_else(|| self.find_synchronising());
        let observation = self.function(symbol, &|name| wanted.contains(name) || is_outlined(name));
        self.synchronising = Some(wanted);
        observation
    }

    fn find_synchronising(&self) -> FxHashSet<&'a str> {
        let (mut pending, mut callers) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for function in self.listing.ir.iter().flat_map(ir::Module::functions) {
            if function.has_sites() {
                pending.push(function.name);
            }
            for callee in function.calls().filter_map(|call| call.callee) {
                callers.entry(callee).or_default().push(function.name);
            }
        }
        let mut found = FxHashSet::default();
        while let Some(name) = pending.pop() {
            found.insert(name);
            pending.extend(callers.remove(name).into_iter().flatten());
        }
        found
    }

    fn function(&mut self, symbol: &str, is_wanted: &dyn Fn(&str) -> bool) -> Arc<Observation> {
        let ir = self.own_ir(symbol).unwrap_or_default();
        let asm = self.own_asm(symbol).unwrap_or_default();
        let callees = self.reached_from(symbol, is_wanted);
        let lines = self.line_table(symbol);
        if !callees.is_empty() || lines.is_some() {
            return Arc::new(Observation { ir, asm, callees, lines });
        }
        let leaf = self.leaves.entry([ir.as_ptr(), asm.as_ptr()]);
        leaf.or_insert_with(|| Arc::new(Observation { ir, asm, callees, lines })).clone()
    }

    fn line_table(&mut self, symbol: &str) -> Option<Arc<LineTable>> {
        self.lines.as_mut()?.table(&self.listing.ir.as_ref()?.function(symbol)?)
    }

    fn own_ir(&mut self, symbol: &str) -> Option<Arc<str>> {
        let function = self.listing.ir.as_ref()?.function(symbol)?;
        let (before, after) = function.header.split_once('@').unwrap_or((function.header, ""));
        let key = [before, after.strip_prefix(function.defined_as).unwrap_or(after), function.body];
        let clean = || {
            let mut renamed = function;
            renamed.name = OWN_NAME;
            shared(Some(renamed.text()))
        };
        Some(self.ir_texts.entry(key).or_insert_with(clean).clone())
    }

    fn own_asm(&mut self, symbol: &str) -> Option<Arc<str>> {
        let module = self.listing.asm.as_ref()?;
        let unnamed = |text: String| match text
            .strip_prefix("    .functype ")
            .and_then(|rest| rest.strip_prefix(symbol))
        {
            Some(rest) => format!("    .functype {OWN_NAME}{rest}"),
            None => text,
        };
        let text = self.asm_texts.entry(module.function(symbol)?.name);
        Some(text.or_insert_with(|| shared(module.function_text(symbol).map(unnamed))).clone())
    }

    /// The functions of this listing that `symbol` calls, directly or not, nearest first.
    fn reached_from(&mut self, symbol: &str, is_wanted: &dyn Fn(&str) -> bool) -> Vec<Callee> {
        let mut queue = self.called_by(symbol);
        queue.retain(|name| is_wanted(name));
        let mut reached = Vec::new();
        while let Some(&next) = queue.get(reached.len()).filter(|_| reached.len() < MOST_CALLEES) {
            if !self.callees.contains_key(next) {
                let ir =
                    shared(self.listing.ir.as_ref().and_then(|module| module.function_text(next)));
                let asm =
                    shared(self.listing.asm.as_ref().and_then(|module| module.function_text(next)));
                let lines = self.line_table(next);
                let callee = Callee { name: ir::readable_name(next).into(), ir, asm, lines };
                self.callees.insert(next, (callee, self.called_by(next)));
            }
            let (callee, further) = &self.callees[next];
            reached.push(callee.clone());
            for name in further.iter().filter(|name| is_wanted(name)) {
                if queue.len() < MOST_CALLEES && *name != symbol && !queue.contains(name) {
                    queue.push(name);
                }
            }
        }
        reached
    }

    fn called_by(&self, symbol: &str) -> Vec<&'a str> {
        let Listing { ir, asm, .. } = self.listing;
        let in_ir = ir.iter().flat_map(|module| {
            let function = module.function(symbol).filter(|function| function.body.contains('@'));
            let calls = function.iter().flat_map(|function| function.calls());
            let callees = calls.filter_map(|call| call.callee);
            callees.filter(|name| module.function(name).is_some()).collect_vec()
        });
        // A call can take several instructions, so any mention of a function counts.
        let in_asm = asm.iter().filter(|_| ir.is_none() || self.has_outlined).flat_map(|module| {
            let lines = module.function(symbol).into_iter().flat_map(asm::Function::instructions);
            let is_separator = |c: char| !c.is_alphanumeric() && !"_.$".contains(c);
            let words = lines.flat_map(move |line| line.text.split(is_separator).skip(1));
            let names = words.filter(|word| !word.is_empty());
            let names = names.map(|word| module.symbols.undecorated(word));
            names.filter(|name| module.defines(name) && (ir.is_none() || is_outlined(name)))
        });
        in_ir.chain(in_asm).filter(|&name| name != symbol).unique().collect()
    }
}

/// Both sides of a gate and most targets produce the same texts, so one copy of each is kept.
fn shared(text: Option<String>) -> Arc<str> {
    // In shards, so that threads seldom wait for each other.
    static POOL: LazyLock<[Mutex<FxHashSet<Arc<str>>>; 32]> = LazyLock::new(Default::default);
    let text = text.unwrap_or_default();
    let mut shard = POOL[text.len() % POOL.len()].lock().unwrap_or_else(PoisonError::into_inner);
    shard.get(&*text).cloned().unwrap_or_else(|| {
        let text = Arc::<str>::from(text);
        shard.insert(text.clone());
        text
    })
}
