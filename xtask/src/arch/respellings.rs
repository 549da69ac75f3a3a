//! The form in which an architecture states how LLVM prints the instructions of an `asm!` block.
//!
//! LLVM parses a template and prints each instruction anew, under the name that it prefers.

use regex::Regex;
use std::cell::OnceCell;

/// All in lower case. The pairs of `aliases` and `expansions` are regular expressions for whole mnemonics.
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
}

/// Most blocks are printed as they were written, so the expressions are compiled on first use.
pub struct Respellings {
    table: Table,
    aliases: OnceCell<Vec<[Regex; 2]>>,
    expansions: OnceCell<Vec<[Regex; 2]>>,
}

impl Respellings {
    pub fn new(table: Table) -> Self {
        Self { table, aliases: OnceCell::new(), expansions: OnceCell::new() }
    }

    /// Whether `printed` may be the instruction `written`, or the first that it expands to.
    pub fn allows(&self, written: &str, printed: &str) -> bool {
        let is_alias = || {
            let aliases = self.aliases.get_or_init(|| compile(self.table.aliases));
            self.has_pair(aliases, written, printed) || self.has_pair(aliases, printed, written)
        };
        let is_form_of = |long, short| self.forms(long).contains(&self.forms(short)[0]);
        written == printed
            || is_form_of(written, printed)
            || is_form_of(printed, written)
            || is_alias()
            || self.expands(written, printed)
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

    fn has_pair(&self, pairs: &[[Regex; 2]], first: &str, second: &str) -> bool {
        let fits = |pattern: &Regex, name: &str| {
            pattern.is_match(name) || self.forms(name).iter().any(|own| pattern.is_match(own))
        };
        pairs.iter().any(|[a, b]| fits(a, first) && fits(b, second))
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

fn compile(pairs: &[(&str, &str)]) -> Vec<[Regex; 2]> {
    let whole = |own| Regex::new(&format!("^(?:{own})$")).expect("the tables hold valid patterns");
    pairs.iter().map(|&(first, second)| [first, second].map(whole)).collect()
}
