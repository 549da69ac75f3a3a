//! What the two forms have in common: a check line's suffix and pattern, and the rules for a sequence.

use super::file::CaseFile;
use super::mistake::{Mistake, nearest};
use super::pattern;
use crate::model::checks::{CheckLine, Expression, Kind, Piece, collapse_blanks, first_unanchored};
use crate::model::{Location, Problem};
use rustc_hash::{FxHashMap, FxHashSet};

const SUFFIXES: [(&str, Kind); 7] = [
    ("", Kind::Count(1)),
    ("-NEXT", Kind::Next),
    ("-SAME", Kind::Same),
    ("-NOT", Kind::Not),
    ("-DAG", Kind::Dag),
    ("-LABEL", Kind::Label),
    ("-EMPTY", Kind::Empty),
];
const MAX_COUNT: u32 = 1_000_000;

pub fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

/// Splits off the leading run of the characters that prefixes and suffixes are made of.
pub fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_word_character(c)).unwrap_or(text.len()))
}

pub fn kind(suffix: &str) -> Option<Kind> {
    match suffix.strip_prefix("-COUNT-") {
        Some(count) => count.parse().ok().filter(|n| (1..=MAX_COUNT).contains(n)).map(Kind::Count),
        None => SUFFIXES.iter().find(|(own, _)| *own == suffix).map(|(_, kind)| *kind),
    }
}

/// Splits `word` before its suffix, which is empty if it has no valid one.
pub fn split_suffix(word: &str) -> (&str, &str) {
    let mut starts = word.rmatch_indices('-').take(2).map(|(start, _)| start);
    word.split_at(starts.find(|&start| kind(&word[start..]).is_some()).unwrap_or(word.len()))
}

pub fn nearest_suffix(suffix: &str) -> Option<&'static str> {
    nearest(suffix, SUFFIXES.map(|(own, _)| own).into_iter().skip(1))
}

pub fn unknown_suffix(prefix: &str, suffix: &str) -> Mistake {
    let help = match nearest_suffix(suffix) {
        _ if suffix.to_ascii_uppercase().contains("COUNT") => {
            format!("write `{prefix}-COUNT-2`, with a count from 1 to {MAX_COUNT}")
        }
        Some(near) => format!("did you mean `{prefix}{near}`?"),
        None => "use one of -NEXT, -SAME, -NOT, -DAG, -COUNT-n, -EMPTY and -LABEL".to_owned(),
    };
    Mistake::new(format!("unknown suffix in `{prefix}{suffix}`"), help)
}

/// How the text after the colon is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Pattern,
    /// FileCheck's `{LITERAL}`: brackets and braces are plain text.
    Literal,
}

/// `head` is what stands before the colon, and `text` what follows it.
pub fn parse(
    head: &str,
    kind: Kind,
    text: &str,
    reading: Reading,
    location: Location,
) -> Result<CheckLine, Mistake> {
    let text = collapse_blanks(text.trim_matches([' ', '\t']));
    // Pasted from a web page, it would make a `-NOT` line hold on any output.
    let is_unseen =
        |c: &char| !c.is_ascii() && (c.is_whitespace() || "\u{200b}\u{feff}".contains(*c));
    if let Some(unseen) = text.chars().find(is_unseen) {
        let message =
            format!("the pattern holds the invisible character U+{:04X}", u32::from(unseen));
        return Err(Mistake::new(message, "replace it with a plain space"));
    }
    let pattern = match (kind, text.is_empty()) {
        (Kind::Empty, true) => Vec::new(),
        (Kind::Empty, false) => {
            return Err(Mistake::new(format!("`{head}` takes no pattern"), "use `-NEXT` instead"));
        }
        (_, true) => {
            let help = "write what must match after the colon, or use `-EMPTY` for an empty line";
            return Err(Mistake::new(format!("`{head}` has an empty pattern"), help));
        }
        _ if reading == Reading::Literal => vec![Piece::Literal(text.clone())],
        _ => pattern::parse(&text, location.line)?,
    };
    let is_fixed = |piece: &Piece| {
        matches!(
            piece,
            Piece::Literal(_) | Piece::Regex(_) | Piece::Number { name: None, value: None, .. }
        )
    };
    if kind == Kind::Label && !pattern.iter().all(is_fixed) {
        let help = "labels are found before any other line; move the variable to a `-SAME` line";
        return Err(Mistake::new(format!("`{head}` cannot define or use a variable"), help));
    }
    let written = format!("{head}: {text}").trim_end().to_owned();
    Ok(CheckLine { kind, pattern, written, location })
}

/// Refuses a sequence that could not hold on any text. `given` are the variables set from outside.
pub fn validate<'a>(
    file: &CaseFile,
    lines: impl Iterator<Item = &'a CheckLine> + Clone,
    given: impl Iterator<Item = &'a str>,
) -> Result<(), Problem> {
    if let Some(line) = first_unanchored(lines.clone()) {
        let message = format!("{line} has no match before it");
        let help = "start with a plain or `-LABEL` line; `-DAG` and `-NOT` lines do not count";
        return Err(file.problem(line.location.line, Mistake::new(message, help)));
    }
    let mut texts: FxHashSet<&str> = given.collect();
    let (mut numbers, mut formats) = (FxHashSet::default(), FxHashMap::default());
    for piece in lines.clone().flat_map(|line| &line.pattern) {
        match piece {
            Piece::Define { name, .. } => drop(texts.insert(name)),
            Piece::Number { name: Some(name), .. } => drop(numbers.insert(name.as_str())),
            _ => {}
        }
    }
    for line in lines {
        let mistake = line.pattern.iter().find_map(|piece| match piece {
            Piece::Define { name, .. } if numbers.contains(name.as_str()) => Some(Mistake::new(
                format!("`{name}` names both a number and a piece of text"),
                "rename one of them",
            )),
            Piece::Number { name: Some(name), format, value: None } => {
                let format = format.unwrap_or_default();
                (*formats.entry(name).or_insert(format) != format).then(|| {
                    Mistake::new(format!("`{name}` had another format before"), "use a new name")
                })
            }
            Piece::Use(name) => undefined(name, &texts, "define it with `[[NAME:regex]]`"),
            Piece::Number { value: Some(value), .. } => undefined_in(value, &numbers),
            _ => None,
        });
        if let Some(mistake) = mistake {
            return Err(file.problem(line.location.line, mistake));
        }
    }
    Ok(())
}

fn undefined(name: &str, defined: &FxHashSet<&str>, help: &str) -> Option<Mistake> {
    (!defined.contains(name))
        .then(|| Mistake::unknown("variable", name, defined.iter().copied(), help))
}

fn undefined_in(expression: &Expression, defined: &FxHashSet<&str>) -> Option<Mistake> {
    match expression {
        Expression::Literal(_) => None,
        Expression::Variable(name) => undefined(name, defined, "define it with `[[#NAME:]]`"),
        Expression::Binary(_, operands) => operands.iter().find_map(|o| undefined_in(o, defined)),
    }
}
