//! A template or its printed form as a list of statements.

use crate::arch::respellings::Respellings;
use crate::listing::ir::{AsmOperand, AsmPlace};
use regex::{Captures, Regex};
use std::sync::LazyLock;

/// What stands in place of an operand of the block, before its number and its modifier.
pub const OPERAND: char = '§';
/// The one name of all directives that emit a number.
pub const DATUM: &str = "datum";
/// A `.rept` that makes the block longer than this is left to the assembler.
const MOST_STATEMENTS: usize = 1 << 14;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:\$|(\d+)|\{(\d*):?([^}]*)\})").expect("it is valid"));
/// `#`, `@` and `!` have other uses too, but only after a mnemonic.
static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s:/\*.*?\*/)|(?m:(//|^\s*[#@!]).*)").expect("it is valid"));
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*([\w.$§]+)\s*:").expect("it is valid"));

/// The directives that neither emit an instruction nor decide which are assembled, by their starts.
const INERT: [&str; 13] = [
    ".align", ".arch", ".balign", ".cfi_", ".code", ".cpu", ".fpu", ".machine", ".option",
    ".p2align", ".set", ".syntax", ".thumb",
];
const DATA: [&str; 15] = [
    ".byte", ".2byte", ".4byte", ".8byte", ".short", ".half", ".hword", ".word", ".long", ".quad",
    ".xword", ".dword", ".inst", ".inst.n", ".inst.w",
];

#[derive(Debug, Clone, Copy)]
pub struct Statement<'t> {
    pub mnemonic: &'t str,
    pub operands: &'t str,
}

#[derive(Default)]
pub struct Statements<'t> {
    pub all: Vec<Statement<'t>>,
    /// Each with the index of the statement after it.
    labels: Vec<(&'t str, usize)>,
}

/// In lower case, without comments, and with each symbol in its place.
pub fn marked(template: &str, operands: &[AsmOperand]) -> String {
    let marked = PLACEHOLDER.replace_all(template, |found: &Captures| {
        let Some(number) = found.get(1).or(found.get(2)).map(|own| own.as_str()) else {
            return "$".to_owned();
        };
        match number.parse().ok().and_then(|at: usize| operands.get(at)).map(|own| own.place) {
            Some(AsmPlace::Symbol(name)) => name.to_owned(),
            _ => format!("{OPERAND}{number}{}", found.get(3).map_or("", |own| own.as_str())),
        }
    });
    COMMENT.replace_all(&marked, " ").to_lowercase()
}

pub fn parse<'t>(code: &'t str, respellings: &Respellings) -> Statements<'t> {
    let (mut parsed, mut repeats) = (Statements::default(), Vec::new());
    for mut text in code.lines().flat_map(|line| respellings.without_comment(line).split(';')) {
        while let Some(found) = LABEL.captures(text) {
            parsed.labels.extend(found.get(1).map(|name| (name.as_str(), parsed.all.len())));
            text = &text[found[0].len()..];
        }
        if text.split_once('=').is_some_and(|(name, _)| name.split_whitespace().count() == 1) {
            continue;
        }
        let Some(own) = parsed.take_prefixes(text, respellings) else { continue };
        match own.mnemonic {
            ".rept" => repeats.push((own, parsed.all.len())),
            ".endr" if repeats.pop().is_some_and(|(rept, start)| parsed.repeat(rept, start)) => {}
            name if DATA.contains(&name) => {
                let each = own.operands.split(',');
                parsed.all.extend(each.map(|operands| Statement { mnemonic: DATUM, operands }));
            }
            name if INERT.iter().any(|start| name.starts_with(start)) => {}
            _ => parsed.all.push(own),
        }
    }
    parsed
}

impl Statement<'_> {
    /// A macro, a condition or another section may make anything of the statements around it.
    pub fn needs_assembler(&self) -> bool {
        self.mnemonic.starts_with('.') || self.mnemonic.contains(OPERAND)
    }
}

impl<'t> Statements<'t> {
    /// A prefix counts as an instruction, since the assembler may print it as one. Gives the rest.
    fn take_prefixes(
        &mut self,
        mut text: &'t str,
        respellings: &Respellings,
    ) -> Option<Statement<'t>> {
        loop {
            text = text.trim();
            let word = text.split_whitespace().next()?;
            if respellings.is_prefix(word) {
                self.all.push(Statement { mnemonic: word, operands: "" });
            } else if !respellings.is_hint(word) {
                let mnemonic = word.split(['[', '(', '{']).next()?;
                return Some(Statement { mnemonic, operands: text[mnemonic.len()..].trim() });
            }
            text = &text[word.len()..];
        }
    }

    /// False if the count is no small number.
    fn repeat(&mut self, rept: Statement, start: usize) -> bool {
        let body = self.all[start..].to_vec();
        let is_small = |count: &usize| start + count.saturating_mul(body.len()) <= MOST_STATEMENTS;
        let count = rept.operands.parse::<u16>().ok().map(usize::from).filter(is_small);
        if let Some(count) = count {
            self.all.truncate(start);
            self.all.extend(body.repeat(count));
        }
        count.is_some()
    }

    /// The index of the statement that `word` names in statement `from`. `1b` and `1f` are the
    /// nearest labels `1` before and after it.
    pub fn label(&self, word: &str, from: usize) -> Option<usize> {
        let named = |name| self.labels.iter().filter(move |own| own.0 == name).map(|own| own.1);
        match word.split_at_checked(word.len().checked_sub(1)?) {
            Some((number, "b")) if number.parse::<u32>().is_ok() => {
                named(number).rfind(|&at| at <= from)
            }
            Some((number, "f")) if number.parse::<u32>().is_ok() => {
                named(number).find(|&at| at > from)
            }
            _ if word.parse::<u32>().is_ok() => None,
            _ => named(word).next(),
        }
    }
}
