//! The form in which an architecture states how LLVM prints the instructions of an `asm!` block.
//!
//! LLVM parses a template and prints each instruction anew, under the name that it prefers.

use crate::machine::Text;
use itertools::Itertools;
use regex::Regex;
use std::cell::OnceCell;

/// All in lower case. `aliases`, `expansions`, `reordered` and `modifiers` hold regular expressions for
/// whole names.
#[derive(Clone, Copy, Default)]
pub struct Table {
    /// What may come or go at the start of a mnemonic, and at its end.
    pub starts: &'static [&'static str],
    pub ends: &'static [&'static str],
    /// The two names of a condition, wherever it stands in a mnemonic.
    pub synonyms: &'static [(&'static str, &'static str)],
    /// Instructions, and their other names. Either may be printed for the other.
    pub aliases: &'static [(&'static str, &'static str)],
    /// Pseudo-instructions, and the instructions of which they may become one or several.
    pub expansions: &'static [(&'static str, &'static str)],
    /// What the assembler may put in by itself.
    pub added: &'static [&'static str],
    /// The words before a mnemonic that change what it does, and those that only choose an encoding.
    pub prefixes: &'static [&'static str],
    pub hints: &'static [&'static str],
    /// What starts a comment after an instruction, beside `//`.
    pub comment: Option<char>,
    /// The instructions whose registers may be printed in another order.
    pub reordered: &'static str,
    /// The words among operands that are not printed as they were written, or not at all.
    pub fillers: &'static [&'static str],
    /// Words among operands, each with the one that is printed for it.
    pub renamed: &'static [(&'static str, &'static str)],
    /// The instructions whose registers may be printed at another width.
    pub resized: &'static [&'static str],
    /// The words that give the size of an access, each with the end that it adds to a mnemonic.
    pub sizes: &'static [(&'static str, &'static str)],
    /// What a number needs before it, if it would otherwise be an address.
    pub immediate_mark: Option<char>,
    /// The codes of register classes, each with a register that it leaves out.
    pub excluded: &'static [(&'static str, &'static str)],
    /// LLVM's modifiers that print an operand's own register, each with the names that it gives.
    pub modifiers: &'static [(&'static str, &'static str)],
    /// Where a bare number may be a general register, the start of that register's name.
    pub bare_registers: Option<&'static str>,
    /// The name of each number that the intrinsic of a barrier takes.
    pub barrier_options: &'static [&'static str],
}

/// Most blocks are printed as they were written, so the expressions are compiled on first use.
pub struct Respellings {
    table: Table,
    aliases: OnceCell<Vec<[Regex; 2]>>,
    expansions: OnceCell<Vec<[Regex; 2]>>,
    modifiers: OnceCell<Vec<[Regex; 2]>>,
    reordered: OnceCell<Regex>,
}

impl Respellings {
    pub fn new(table: Table) -> Self {
        let (aliases, expansions, modifiers, reordered) = Default::default();
        Self { table, aliases, expansions, modifiers, reordered }
    }

    /// Whether `printed` may be the instruction `written`, or the first that it expands to.
    pub fn allows(&self, written: &str, printed: &str) -> bool {
        let is_alias = || {
            let aliases = self.aliases.get_or_init(|| compile(self.table.aliases));
            self.has_pair(aliases, written, printed) || self.has_pair(aliases, printed, written)
        };
        self.is_respelt(written, printed) || is_alias() || self.expands(written, printed)
    }

    /// Whether the two differ only in what may come or go, and so take the same operands.
    pub fn is_respelt(&self, written: &str, printed: &str) -> bool {
        let is_form_of = |long, short| self.forms(long).contains(&self.forms(short)[0]);
        written == printed || is_form_of(written, printed) || is_form_of(printed, written)
    }

    pub fn expands(&self, written: &str, printed: &str) -> bool {
        let expansions = self.expansions.get_or_init(|| compile(self.table.expansions));
        self.has_pair(expansions, written, printed)
    }

    pub fn is_added(&self, printed: &str) -> bool {
        self.table.added.contains(&printed)
    }

    pub fn is_prefix(&self, word: &str) -> bool {
        self.table.prefixes.contains(&word)
    }

    pub fn is_hint(&self, word: &str) -> bool {
        self.table.hints.contains(&word) || word.starts_with('{')
    }

    pub fn reorders(&self, mnemonic: &str) -> bool {
        self.fits(self.reordered.get_or_init(|| whole(self.table.reordered)), mnemonic)
    }

    pub fn without_comment<'l>(&self, line: &'l str) -> &'l str {
        self.table.comment.and_then(|mark| line.split_once(mark)).map_or(line, |(code, _)| code)
    }

    pub fn is_filler(&self, word: &str) -> bool {
        self.table.fillers.contains(&word)
    }

    /// The letters of a set of flags may come in any order.
    pub fn is_same_word(&self, written: &str, printed: &str) -> bool {
        let mut pairs = self.table.renamed.iter().chain(self.table.synonyms);
        written.chars().sorted().eq(printed.chars().sorted())
            || pairs.any(|(from, to)| {
                (from.trim_start_matches('.'), to.trim_start_matches('.')) == (written, printed)
            })
    }

    pub fn resizes(&self, mnemonic: &str) -> bool {
        self.table.resized.contains(&mnemonic)
    }

    /// Whether `printed` has no other size than the one that the written `operands` state.
    pub fn keeps_size(&self, written: &str, operands: &str, printed: &str) -> bool {
        let stated = |(word, _): &&(&str, &str)| operands.split([' ', '\t', ',']).contains(word);
        let end = printed.strip_prefix(written).filter(|end| !end.is_empty());
        self.table.sizes.iter().find(stated).zip(end).is_none_or(|(size, end)| size.1 == end)
    }

    /// Whether a printed operand, or one that is written in that syntax, is a place in memory.
    pub fn is_memory(&self, operand: &str) -> bool {
        let is_bare_number = |mark| {
            !operand.starts_with(mark) && operand.trim_start_matches('-').parse::<u64>().is_ok()
        };
        operand.contains(['[', '(']) || self.table.immediate_mark.is_some_and(is_bare_number)
    }

    pub fn excluded(&self, class: &str) -> Option<&'static str> {
        self.table.excluded.iter().find(|own| own.0 == class).map(|own| own.1)
    }

    /// Whether two names of one register are of the same part of it.
    pub fn is_same_view(&self, written: &str, printed: &str) -> bool {
        let is_alike = |own: &(&str, &str)| {
            self.is_modified(own.0, written) == self.is_modified(own.0, printed)
        };
        written.trim_start_matches('%') == printed.trim_start_matches('%')
            || self.table.modifiers.iter().all(is_alike)
    }

    /// Any other modifier prints a part of the register, or its neighbour.
    pub fn keeps_register(&self, modifier: &str) -> bool {
        modifier.is_empty() || self.table.modifiers.iter().any(|own| own.0 == modifier)
    }

    /// Whether an operand with `modifier` is printed under such a name.
    pub fn is_modified(&self, modifier: &str, name: &str) -> bool {
        let modifiers = || self.modifiers.get_or_init(|| compile(self.table.modifiers)).iter();
        modifier.is_empty() || modifiers().any(|[a, b]| a.is_match(modifier) && b.is_match(name))
    }

    pub fn register_numbered(&self, word: &str) -> Option<String> {
        Some(format!("{}{}", self.table.bare_registers?, word.parse::<u8>().ok()?))
    }

    /// Whether `printed` is the barrier `mnemonic`, with the option that its intrinsic is given.
    pub fn is_barrier(&self, mnemonic: &str, option: Option<usize>, printed: &str) -> bool {
        let Text { mnemonic: own, rest, .. } = Text::parse(printed);
        let is_option = |option: usize| {
            let numbers = [format!("{option}"), format!("{option:#x}")];
            numbers.iter().any(|number| number == rest.trim_start_matches('#'))
                || self.table.barrier_options.get(option) == Some(&rest)
        };
        own.starts_with(mnemonic) && (rest.is_empty() || option.is_none_or(is_option))
    }

    fn fits(&self, pattern: &Regex, name: &str) -> bool {
        pattern.is_match(name) || self.forms(name).iter().any(|own| pattern.is_match(own))
    }

    fn has_pair(&self, pairs: &[[Regex; 2]], first: &str, second: &str) -> bool {
        pairs.iter().any(|[a, b]| self.fits(a, first) && self.fits(b, second))
    }

    /// The mnemonic with one name for each condition, and then without what may come or go.
    fn forms(&self, mnemonic: &str) -> Vec<String> {
        let synonyms = self.table.synonyms.iter();
        let whole = synonyms.fold(mnemonic.to_owned(), |name, (from, to)| name.replace(from, to));
        let starts = self.table.starts.iter().filter_map(|own| whole.strip_prefix(own));
        let ends = self.table.ends.iter().filter_map(|own| whole.strip_suffix(own));
        std::iter::once(&*whole).chain(starts).chain(ends).map(str::to_owned).collect()
    }
}

fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("^(?:{pattern})$")).expect("the tables hold valid patterns")
}

fn compile(pairs: &[(&str, &str)]) -> Vec<[Regex; 2]> {
    pairs.iter().map(|&(first, second)| [first, second].map(whole)).collect()
}
