//! Finds one pattern in a stretch of text: the leftmost match, and of those the longest, as POSIX says.
//!
//! A regular expression for the whole pattern finds where a match can start. A walk over the pieces
//! then settles what that engine cannot: the longest end, repeated variables and token boundaries.

use super::engines::{Engines, TooCostly};
use regex_automata::hybrid::LazyStateID;
use regex_automata::{Anchored, Input};
use rustc_hash::FxHashSet;
use std::borrow::Cow;
use std::ops::Range;

/// A piece of a pattern, with the variables of earlier lines filled in.
pub enum Part<'a> {
    Text(Cow<'a, [u8]>),
    Regex(Cow<'a, str>),
    /// What the part with this index matched.
    Repeat(usize),
}

/// Where a match may begin and end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edges {
    Anywhere,
    Tokens,
    /// Between tokens, or at a dot within one.
    Words,
}

impl Edges {
    fn allow(self, text: &[u8], position: usize) -> bool {
        let (Some(&before), Some(&after)) = (text[..position].last(), text.get(position)) else {
            return true;
        };
        let joins = |byte: u8| {
            byte.is_ascii_alphanumeric()
                || byte == b'_'
                || !byte.is_ascii()
                || (byte == b'.' && self == Self::Tokens)
        };
        let splits_sign = self == Self::Tokens && before == b'-' && after.is_ascii_digit();
        self == Self::Anywhere || !(splits_sign || (joins(before) && joins(after)))
    }
}

/// The work that one sequence may still do, in bytes looked at by walks.
pub struct Budget(usize);

impl Budget {
    pub fn for_text(text: &[u8]) -> Self {
        Self(10_000_000 + 50 * text.len())
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), TooCostly> {
        self.0 = self.0.checked_sub(steps).ok_or(TooCostly)?;
        Ok(())
    }
}

/// The places between the parts of a match: part `i` covers `cuts[i]..cuts[i + 1]`.
pub type Cuts = Vec<usize>;

/// `^` and `$` also match at the ends of `region`, while tokens are those of the whole `text`.
pub fn find(
    parts: &[Part],
    text: &[u8],
    region: Range<usize>,
    edges: Edges,
    budget: &mut Budget,
) -> Result<Option<Cuts>, TooCostly> {
    Engines::with(|engines| {
        let mut walk = Walk {
            parts,
            text,
            region,
            edges,
            engines,
            budget,
            seen: FxHashSet::default(),
            bound_parts: bound_parts(parts),
            cuts: Vec::with_capacity(parts.len() + 1),
            longest: None,
        };
        let found = walk.leftmost();
        if found.is_err() {
            engines.forget_states();
        }
        found
    })
}

/// What marks the places where a match can start.
enum Locator {
    Text(Vec<u8>),
    Regex(String),
}

impl Locator {
    fn new(parts: &[Part]) -> Self {
        if !parts.iter().any(|part| matches!(part, Part::Regex(_))) {
            let texts = parts.iter().flat_map(|part| match part {
                Part::Text(text) => &text[..],
                _ => &[],
            });
            return Self::Text(texts.copied().collect());
        }
        let mut source = String::new();
        for part in parts {
            let part = if let Part::Repeat(index) = part { &parts[*index] } else { part };
            match part {
                Part::Text(text) => escape(text, &mut source),
                Part::Regex(regex) => source.extend(["(?:", regex, ")"]),
                Part::Repeat(_) => unreachable!("only definitions are repeated"),
            }
        }
        Self::Regex(source)
    }
}

fn escape(text: &[u8], source: &mut String) {
    for &byte in text {
        if byte.is_ascii_alphanumeric() || byte == b' ' {
            source.push(byte.into());
        } else {
            let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
            source.extend(['\\', 'x', digit(byte >> 4), digit(byte & 15)]);
        }
    }
}

/// The parts from the first repeated definition to the last repetition. What follows from a place in
/// one of them depends on the path that led there.
fn bound_parts(parts: &[Part]) -> Range<usize> {
    let repeats = parts.iter().enumerate().filter_map(|(index, part)| match part {
        Part::Repeat(definition) => Some(*definition..index),
        _ => None,
    });
    repeats.reduce(|all, next| all.start.min(next.start)..next.end).unwrap_or_default()
}

struct Walk<'a> {
    parts: &'a [Part<'a>],
    text: &'a [u8],
    region: Range<usize>,
    edges: Edges,
    engines: &'a mut Engines,
    budget: &'a mut Budget,
    /// Part, position and state that were followed to their ends before. This keeps walks linear.
    seen: FxHashSet<(usize, usize, LazyStateID)>,
    bound_parts: Range<usize>,
    cuts: Cuts,
    longest: Option<Cuts>,
}

impl Walk<'_> {
    fn leftmost(&mut self) -> Result<Option<Cuts>, TooCostly> {
        let locator = Locator::new(self.parts);
        if matches!(&locator, Locator::Text(text) if text.is_empty()) {
            // As in FileCheck, a pattern of nothing but empty variables matches nowhere.
            return Ok(None);
        }
        let offset = self.region.start;
        let haystack = &self.text[self.region.clone()];
        let mut from = 0;
        while from <= haystack.len() {
            let candidate = match &locator {
                Locator::Text(text) => memchr::memmem::find(&haystack[from..], text)
                    .map(|start| from + start..from + start + 1),
                Locator::Regex(source) => {
                    self.engines.locator(source)?.find_at(haystack, from).map(|found| found.range())
                }
            };
            let Some(candidate) = candidate else { break };
            // Trying each start within the candidate is cheaper than scanning it again for each.
            from = candidate.end.max(candidate.start + 1);
            for start in offset + candidate.start..offset + from {
                if self.edges.allow(self.text, start) {
                    self.follow(0, start)?;
                }
                if self.longest.is_some() {
                    return Ok(self.longest.take());
                }
            }
        }
        Ok(None)
    }

    /// Tries every way to match the parts from `index` on, giving earlier parts the longer share.
    fn follow(&mut self, index: usize, position: usize) -> Result<(), TooCostly> {
        self.budget.spend(1)?;
        self.cuts.truncate(index);
        self.cuts.push(position);
        let expected = match self.parts.get(index) {
            Some(Part::Text(text)) => &text[..],
            Some(Part::Repeat(earlier)) => &self.text[self.cuts[*earlier]..self.cuts[earlier + 1]],
            Some(Part::Regex(regex)) => {
                let ends = self.ends(index, regex, position)?;
                return ends.into_iter().rev().try_for_each(|end| self.follow(index + 1, end));
            }
            None => {
                let is_longer = self.longest.as_ref().is_none_or(|cuts| cuts[index] < position);
                if is_longer && self.edges.allow(self.text, position) {
                    self.longest = Some(self.cuts.clone());
                }
                return Ok(());
            }
        };
        self.budget.spend(expected.len() / 64)?;
        if self.text[position..self.region.end].starts_with(expected) {
            self.follow(index + 1, position + expected.len())?;
        }
        Ok(())
    }

    /// The ends of the matches of `regex` that begin at `start`, less those that were followed before.
    fn ends(&mut self, index: usize, regex: &str, start: usize) -> Result<Vec<usize>, TooCostly> {
        let (dfa, cache) = self.engines.stepper(regex)?;
        let input = Input::new(&self.text[self.region.clone()]);
        let input = input.range(start - self.region.start..).anchored(Anchored::Yes);
        let mut state = dfa.start_state_forward(cache, &input).map_err(|_| TooCostly)?;
        let mut ends = Vec::new();
        for position in start..=self.region.end {
            self.budget.spend(1)?;
            if !self.bound_parts.contains(&index) && !self.seen.insert((index, position, state)) {
                break;
            }
            // The automaton reports a match one byte late, when it has seen what follows.
            state = match self.text[position..self.region.end].first() {
                Some(&byte) => dfa.next_state(cache, state, byte),
                None => dfa.next_eoi_state(cache, state),
            }
            .map_err(|_| TooCostly)?;
            if state.is_match() {
                ends.push(position);
            } else if state.is_dead() {
                break;
            }
        }
        Ok(ends)
    }
}
