//! A function's code to what the gate compares: first to shared text, and that to its meaning.

pub mod flow;
mod from_asm;
mod from_ir;

pub use from_asm::AsmReader;
pub use from_ir::{Block, IrMeaning};

use super::{Listing, ir};
use crate::model::Target;
use crate::model::meaning::{Callee, Observation};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// How many functions one observation follows. Calls of any others are compared by name.
const MOST_CALLEES: usize = 48;

/// Observes the functions of one listing, sharing the work between equal ones.
pub struct Observer<'a> {
    listing: &'a Listing<'a>,
    callees: FxHashMap<&'a str, (Callee, Vec<&'a str>)>,
}

impl<'a> Observer<'a> {
    pub fn new(listing: &'a Listing<'a>, _target: &'a Target) -> Self {
        Self { listing, callees: FxHashMap::default() }
    }

    /// `None` stands for the whole output.
    pub fn observe(&mut self, symbol: Option<&str>) -> Arc<Observation> {
        let (ir, asm) = self.texts(symbol);
        let callees = symbol.map(|symbol| self.reached_from(symbol)).unwrap_or_default();
        OBSERVATIONS.share(Arc::new(Observation { ir, asm, callees }))
    }

    fn texts(&self, symbol: Option<&str>) -> (Arc<str>, Arc<str>) {
        let Listing { ir, asm } = self.listing;
        let ir = ir
            .as_ref()
            .and_then(|ir| symbol.map_or_else(|| Some(ir.text()), |s| ir.function_text(s)));
        let asm = asm
            .as_ref()
            .and_then(|asm| symbol.map_or_else(|| Some(asm.text()), |s| asm.function_text(s)));
        let share = |text: Option<String>| TEXTS.share(text.unwrap_or_default().into());
        (share(ir), share(asm))
    }

    /// The functions of this listing that `symbol` calls, directly or not, nearest first.
    fn reached_from(&mut self, symbol: &str) -> Vec<Callee> {
        let mut queue = self.called_by(symbol);
        let mut reached = Vec::new();
        while let Some(&next) = queue.get(reached.len()).filter(|_| reached.len() < MOST_CALLEES) {
            if !self.callees.contains_key(next) {
                let (ir, asm) = self.texts(Some(next));
                let callee = Callee { name: ir::readable_name(next).into(), ir, asm };
                self.callees.insert(next, (callee, self.called_by(next)));
            }
            let (callee, further) = &self.callees[next];
            reached.push(callee.clone());
            for name in further {
                if queue.len() < MOST_CALLEES && *name != symbol && !queue.contains(name) {
                    queue.push(name);
                }
            }
        }
        reached
    }

    fn called_by(&self, symbol: &str) -> Vec<&'a str> {
        let others = |names: &mut dyn Iterator<Item = &'a str>| {
            names.filter(|&name| name != symbol).unique().collect()
        };
        match self.listing {
            Listing { ir: Some(module), .. } => {
                let function =
                    module.function(symbol).filter(|function| function.body.contains('@'));
                let callees = function
                    .iter()
                    .flat_map(|function| function.calls())
                    .filter_map(|call| call.callee);
                others(&mut callees.filter(|name| module.function(name).is_some()))
            }
            // A call can take several instructions, so any mention of a function counts.
            Listing { asm: Some(module), .. } => {
                let lines = module
                    .function(symbol)
                    .into_iter()
                    .flat_map(|function| function.instructions());
                let is_separator = |c: char| !c.is_alphanumeric() && !"_.$".contains(c);
                let words = lines.flat_map(|line| line.text.split(is_separator).skip(1));
                let names = words
                    .filter(|word| !word.is_empty())
                    .map(|word| module.symbols.undecorated(word));
                others(&mut names.filter(|name| module.defines(name)))
            }
            _ => Vec::new(),
        }
    }
}

/// Both sides of a gate and most targets produce the same texts, so one copy of each is kept.
static TEXTS: LazyLock<Pool<str>> = LazyLock::new(Pool::default);
static OBSERVATIONS: LazyLock<Pool<Observation>> = LazyLock::new(Pool::default);

/// In shards, so that threads seldom wait for each other.
struct Pool<T: ?Sized>([Mutex<FxHashSet<Arc<T>>>; 32]);

impl<T: ?Sized> Default for Pool<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T: ?Sized + Eq + Hash> Pool<T> {
    fn share(&self, value: Arc<T>) -> Arc<T> {
        // Bits that the set itself does not use to place a value.
        let shard = (FxBuildHasher.hash_one(&value) >> 32) as usize % self.0.len();
        let mut shard = self.0[shard].lock().unwrap_or_else(PoisonError::into_inner);
        shard.get(&value).cloned().unwrap_or_else(|| {
            shard.insert(value.clone());
            value
        })
    }
}
