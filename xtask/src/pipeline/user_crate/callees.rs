//! Follows calls through all the codegen units of a crate.
//!
//! An observation holds the callees of its own listing, so that the gate can tell an atomic that has
//! moved into one from an atomic that is lost. Which unit a callee lands in is the compiler's choice.

use crate::judge::user_code::{self, Packages};
use crate::listing::ir::SourceLine;
use crate::listing::meaning::{FileNames, LineReader};
use crate::listing::{Listing, ir};
use crate::model::meaning::{Callee, Observation};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::sync::Arc;

/// As many as an observation follows within one listing.
const MOST_CALLEES: usize = 48;

/// A function, by the index of its listing and its symbol.
type Node<'a> = (usize, &'a str);

pub struct CallGraph<'a> {
    listings: &'a [Listing<'a>],
    /// Only the callees that lead to an atomic or an `asm!`.
    calls: FxHashMap<Node<'a>, Vec<Node<'a>>>,
    texts: FxHashMap<Node<'a>, Callee>,
    lines: LineReader<'a>,
}

impl<'a> CallGraph<'a> {
    pub fn new(listings: &'a [Listing<'a>], file_names: FileNames<'a>) -> Self {
        let modules = listings
            .iter()
            .enumerate()
            .filter_map(|(index, listing)| Some((index, listing.ir.as_ref()?)));
        let functions = || {
            modules
                .clone()
                .flat_map(|(index, module)| module.functions().map(move |own| (index, module, own)))
        };
        let homes: FxHashMap<_, _> =
            functions().map(|(index, _, function)| (function.name, index)).collect();
        let mut callers = FxHashMap::<Node, Vec<Node>>::default();
        for (index, module, function) in functions() {
            for callee in function.calls().filter_map(|call| call.callee) {
                let home = module.function(callee).map(|_| &index).or(homes.get(callee));
                if let Some(&home) = home {
                    callers.entry((home, callee)).or_default().push((index, function.name));
                }
            }
        }
        let mut pending = Vec::new();
        for (index, listing) in listings.iter().enumerate() {
            let found =
                user_code::functions(listing).into_iter().filter(|found| found.synchronises);
            pending.extend(found.map(|found| (index, found.symbol)));
        }
        let mut calls = FxHashMap::<Node, Vec<Node>>::default();
        while let Some(callee) = pending.pop() {
            for caller in callers.remove(&callee).into_iter().flatten() {
                calls.entry(caller).or_default().push(callee);
                pending.push(caller);
            }
        }
        Self { listings, calls, texts: FxHashMap::default(), lines: LineReader::new(file_names) }
    }

    /// Adds to the observation of `function` the callees that it lacks, nearest first.
    pub fn complete(&mut self, function: Node<'a>, observation: &mut Arc<Observation>) {
        let (mut queue, mut known) = (vec![function], FxHashSet::from_iter([function]));
        for next in 0..=MOST_CALLEES {
            let Some(caller) = queue.get(next) else { break };
            queue.extend(
                self.calls
                    .get(caller)
                    .into_iter()
                    .flatten()
                    .filter(|&&callee| known.insert(callee)),
            );
        }
        for &(index, symbol) in queue.iter().skip(1).take(MOST_CALLEES) {
            let Listing { ir, asm } = &self.listings[index];
            let callee = self.texts.entry((index, symbol)).or_insert_with(|| Callee {
                name: ir::readable_name(symbol).into(),
                lines: ir.as_ref().and_then(|module| self.lines.table(&module.function(symbol)?)),
                ir: ir
                    .as_ref()
                    .and_then(|module| module.function_text(symbol))
                    .unwrap_or_default()
                    .into(),
                asm: asm
                    .as_ref()
                    .and_then(|module| module.function_text(symbol))
                    .unwrap_or_default()
                    .into(),
            });
            if observation.callees.iter().all(|own| own.name != callee.name) {
                Arc::make_mut(observation).callees.push(callee.clone());
            }
        }
    }
}

/// Finds the user's own line behind a site.
pub struct Callers<'a> {
    listings: &'a [Listing<'a>],
    packages: &'a Packages<'a>,
    /// By the callee's symbol. Made on first use.
    calls: Option<FxHashMap<&'a str, Vec<(ir::Function<'a>, ir::Instruction<'a>)>>>,
}

impl<'a> Callers<'a> {
    pub fn new(listings: &'a [Listing<'a>], packages: &'a Packages<'a>) -> Self {
        Self { listings, packages, calls: None }
    }

    /// `chain` is a site in the function `symbol`, which stands at `source`. Where both are in the
    /// standard library, as with an atomic's method that was not inlined, it is the nearest call.
    pub fn own_line(
        &mut self,
        symbol: &str,
        chain: &[SourceLine],
        source: Option<&SourceLine>,
    ) -> Option<SourceLine> {
        let packages = self.packages;
        let within =
            packages.own_line(chain).or_else(|| packages.own_line(std::slice::from_ref(source?)));
        let outermost = || chain.iter().rfind(|own| own.line != 0).cloned();
        within.cloned().or_else(|| self.nearest_call(symbol)).or_else(outermost)
    }

    fn nearest_call(&mut self, symbol: &str) -> Option<SourceLine> {
        let calls = self.calls.get_or_insert_with(|| {
            let mut calls = FxHashMap::<_, Vec<_>>::default();
            let modules = self.listings.iter().filter_map(|listing| listing.ir.as_ref());
            for caller in modules.flat_map(ir::Module::functions) {
                for call in caller.calls() {
                    let Some(callee) = call.callee else { continue };
                    calls.entry(callee).or_default().push((caller, call.instruction));
                }
            }
            calls
        });
        let (mut queue, mut known) = (VecDeque::from([symbol]), FxHashSet::default());
        while let Some(callee) = queue.pop_front() {
            for (caller, call) in calls.get(callee).into_iter().flatten() {
                if let Some(line) = self.packages.own_line(&caller.source_lines(*call)) {
                    return Some(line.clone());
                }
                queue.extend(known.insert(caller.name).then_some(caller.name));
            }
        }
        None
    }
}
