//! Compiled regular expressions, built on first use and shared by every pattern that spells them alike.

use regex::bytes::{Regex, RegexBuilder};
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::{MatchKind, util::syntax};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// The most memory that one compiled expression may take, in bytes.
const MAX_SIZE: usize = 1 << 20;
/// Bounds the memory that a suite of any size takes.
const MAX_KEPT: usize = 1024;

/// A search that was given up. It fails its check, because it shows nothing either way.
#[derive(Debug)]
pub struct TooCostly;

#[derive(Default)]
pub struct Engines {
    locators: FxHashMap<String, Regex>,
    steppers: FxHashMap<String, (DFA, Cache)>,
}

thread_local! {
    static ENGINES: RefCell<Engines> = RefCell::default();
}

impl Engines {
    pub fn with<T>(job: impl FnOnce(&mut Self) -> T) -> T {
        ENGINES.with_borrow_mut(|engines| {
            if engines.locators.len() + engines.steppers.len() > MAX_KEPT {
                *engines = Self::default();
            }
            job(engines)
        })
    }

    /// Finds where the leftmost match starts.
    pub fn locator(&mut self, source: &str) -> Result<&Regex, TooCostly> {
        if !self.locators.contains_key(source) {
            let mut builder = RegexBuilder::new(source);
            let regex = builder.unicode(false).multi_line(true).size_limit(MAX_SIZE).build();
            self.locators.insert(source.to_owned(), regex.map_err(|_| TooCostly)?);
        }
        Ok(&self.locators[source])
    }

    /// Passes through every end of a match, where `Regex` reports only the one that Perl prefers.
    pub fn stepper(&mut self, source: &str) -> Result<&mut (DFA, Cache), TooCostly> {
        if !self.steppers.contains_key(source) {
            // Clearing the cache would renumber states that a search has noted, so it fails instead.
            let config =
                DFA::config().match_kind(MatchKind::All).minimum_cache_clear_count(Some(0));
            let dfa = DFA::builder()
                .configure(config)
                .syntax(syntax::Config::new().unicode(false).utf8(false).multi_line(true))
                .thompson(thompson::Config::new().utf8(false).nfa_size_limit(Some(MAX_SIZE)))
                .build(source)
                .map_err(|_| TooCostly)?;
            let cache = dfa.create_cache();
            self.steppers.insert(source.to_owned(), (dfa, cache));
        }
        self.steppers.get_mut(source).ok_or(TooCostly)
    }

    /// Drops the states that a costly search piled up, so that the next search does not inherit them.
    pub fn forget_states(&mut self) {
        self.steppers.clear();
    }
}
