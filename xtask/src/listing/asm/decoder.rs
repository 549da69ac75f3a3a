//! Finds the row of an architecture's table that an instruction fits.

use super::Symbols;
use super::instruction::Instruction;
use super::roles::with_operands;
use super::syntax::first_word;
use crate::arch::machine::{Class, InstructionSet, Operator, Row, SYNC_CALLS};
use crate::model::atomic::Width;
use regex::{Captures, Regex};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::rc::Rc;
use std::sync::{LazyLock, Mutex, PoisonError};

/// Classifies the lines of one listing, each distinct text once.
pub struct Decoder<'a> {
    pub(super) set: &'static InstructionSet,
    pub(super) symbols: Symbols,
    /// The rows that each mnemonic fits, with its groups filled in.
    candidates: FxHashMap<Cow<'a, str>, Vec<(Instruction<'a>, Option<&'static Regex>)>>,
    decoded: FxHashMap<&'a str, Rc<Instruction<'a>>>,
    helpers: FxHashMap<&'a str, Option<Instruction<'a>>>,
}

impl<'a> Decoder<'a> {
    pub fn new(set: &'static InstructionSet, symbols: Symbols) -> Self {
        Self {
            set,
            symbols,
            candidates: FxHashMap::default(),
            decoded: FxHashMap::default(),
            helpers: FxHashMap::default(),
        }
    }

    /// `prefix` is one that stood on the line before, or empty.
    pub fn decode(&mut self, prefix: &str, text: &'a str) -> Rc<Instruction<'a>> {
        if !prefix.is_empty() {
            return Rc::new(self.classify(prefix, text));
        }
        if let Some(known) = self.decoded.get(text) {
            return known.clone();
        }
        let instruction = Rc::new(match first_word(text) {
            (word, rest) if !rest.is_empty() && self.set.prefixes.contains(&word) => {
                self.classify(word, rest)
            }
            _ => self.classify("", text),
        });
        self.decoded.insert(text, instruction.clone());
        instruction
    }

    fn classify(&mut self, prefix: &str, text: &'a str) -> Instruction<'a> {
        let set = self.set;
        let (word, operand_text) = first_word(text);
        let mnemonic: Cow<str> =
            if prefix.is_empty() { word.into() } else { format!("{prefix} {word}").into() };
        let candidates = self.candidates.entry(mnemonic.clone()).or_insert_with(|| {
            let rows = set.rows.iter().zip(patterns(set.rows, set.suffix));
            rows.filter_map(|(row, (pattern, operands))| {
                Some((from_groups(set, row, &pattern.captures(&mnemonic)?)?, operands.as_ref()))
            })
            .collect()
        });
        let operands = split_operands(operand_text);
        let mut fitting = candidates
            .iter()
            .filter(|(_, pattern)| pattern.is_none_or(|pattern| pattern.is_match(operand_text)));
        let found = fitting.find_map(|(candidate, _)| with_operands(set, candidate, &operands));
        let found = found.and_then(|mut instruction| {
            if let Some(read) = instruction.row.orders {
                instruction.class = Class::Barrier(read(operand_text)?);
            }
            if matches!(instruction.class, Class::Barrier(_)) && !operands.is_empty() {
                let roles = instruction.row.roles.split(' ').chain(std::iter::repeat("_"));
                let shown = operands.iter().zip(roles).filter(|(_, role)| *role != "in");
                let shown: Vec<_> = shown.map(|(operand, _)| *operand).collect();
                instruction.spelling =
                    format!("{} {}", instruction.spelling, shown.join(", ")).into();
            }
            Some(instruction)
        });
        found.unwrap_or_else(|| Instruction {
            operator: Operator::Other,
            outputs: operands.iter().map(|operand| (set.operand)(operand)).collect(),
            ..Instruction::unknown(&mnemonic)
        })
    }

    /// What a call to `symbol` amounts to, if it is a library function that the tables know.
    pub fn helper(&mut self, symbol: &'a str) -> Option<Instruction<'a>> {
        let set = self.set;
        let rows = match symbol.strip_prefix("__")? {
            name if name.starts_with("sync_") => SYNC_CALLS,
            _ => set.helpers,
        };
        let look_up = || {
            rows.iter().zip(patterns(rows, "")).find_map(|(row, (pattern, _))| {
                let helper = from_groups(set, row, &pattern.captures(symbol)?)?;
                Some(Instruction { destination: Some(symbol), ..with_operands(set, &helper, &[])? })
            })
        };
        self.helpers.entry(symbol).or_insert_with(look_up).clone()
    }
}

/// For the mnemonic, whose group `stem` leaves the suffix out, and for the operands.
type Patterns = (Regex, Option<Regex>);

/// Compiles each table once, on first use.
fn patterns(rows: &'static [Row], suffix: &str) -> &'static [Patterns] {
    type Tables = FxHashMap<(usize, usize), &'static [Patterns]>;
    static TABLES: LazyLock<Mutex<Tables>> = LazyLock::new(Mutex::default);
    let compile = |pattern: &str| {
        // Unicode classes would take most of the time.
        let ascii =
            pattern.replace(r"\d", "[0-9]").replace(r"\w", "[0-9A-Za-z_]").replace(r"\S", "[!-~]");
        Regex::new(&ascii).expect("the tables hold valid patterns")
    };
    let both = |row: &Row| {
        (compile(&format!("^(?<stem>{}){suffix}$", row.mnemonic)), row.operands.map(compile))
    };
    let mut tables = TABLES.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (rows.as_ptr().addr(), rows.len());
    tables.entry(key).or_insert_with(|| rows.iter().map(both).collect::<Vec<_>>().leak())
}

pub fn look_up<T: Copy>(list: &[(&str, T)], word: &str) -> Option<T> {
    list.iter().find(|(key, _)| *key == word).map(|(_, value)| *value)
}

/// `None` if a group holds a word that the set does not list.
fn from_groups<'a>(
    set: &InstructionSet,
    row: &'static Row,
    groups: &Captures,
) -> Option<Instruction<'a>> {
    let group = |name| groups.name(name).map(|found| found.as_str());
    let mut instruction = Instruction::of(row, groups["stem"].into());
    if let Some(word) = group("w") {
        // The name of a library function gives bytes.
        let bytes = || Width::from_bits(word.parse::<u8>().ok().map(u32::from)? * 8);
        let is_helper = row.mnemonic.starts_with("__");
        instruction.width = Some(if is_helper { bytes()? } else { look_up(set.widths, word)? });
    }
    for word in [group("o"), group("o2")].into_iter().flatten() {
        instruction.strength |= look_up(set.strengths, word)?;
    }
    if let Some(word) = group("op") {
        instruction.operator = look_up(set.operators, word)?;
    }
    if let Some(word) = group("c") {
        instruction.condition = Some(look_up(set.conditions, word)?);
    }
    instruction.sets_flags |= group("f").is_some();
    Some(instruction)
}

/// Splits at the commas that stand outside brackets.
fn split_operands(text: &str) -> SmallVec<[&str; 5]> {
    let mut depth = 0_usize;
    let is_separator = |c| {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim_ascii).filter(|operand| !operand.is_empty()).collect()
}
