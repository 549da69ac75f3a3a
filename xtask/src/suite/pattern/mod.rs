//! The text after a check line's colon, to pieces.

mod number;
mod posix;

use super::mistake::Mistake;
use crate::model::checks::Piece;

/// The longest pattern, in bytes. It also bounds how deep the matcher recurses.
const MAX_LENGTH: usize = 4096;

/// `text` has its blanks collapsed and trimmed. `line` is the value of `@LINE`.
pub fn parse(text: &str, line: usize) -> Result<Vec<Piece>, Mistake> {
    if text.len() > MAX_LENGTH {
        let message = format!("the pattern is longer than {MAX_LENGTH} bytes");
        return Err(Mistake::new(message, "continue it on a `-SAME` line"));
    }
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        if let Some(inner) = rest.strip_prefix("{{") {
            let (regex, after) = inner.split_once("}}").ok_or_else(|| unclosed("{{", "}}"))?;
            pieces.push(Piece::Regex(posix::translate(regex)?));
            rest = after;
        } else if let Some(inner) = rest.strip_prefix("[[").filter(|inner| !inner.starts_with('['))
        {
            let end = variable_end(inner).ok_or_else(|| unclosed("[[", "]]"))?;
            pieces.push(variable(&inner[..end], line, &pieces)?);
            rest = &inner[end + 2..];
        } else {
            match pieces.last_mut() {
                Some(Piece::Literal(literal)) => literal.push(first),
                _ => pieces.push(Piece::Literal(first.into())),
            }
            rest = &rest[first.len_utf8()..];
        }
    }
    Ok(pieces)
}

fn unclosed(open: &str, close: &str) -> Mistake {
    let escaped: String = open.chars().flat_map(|bracket| ['\\', bracket]).collect();
    let help = format!("close it, or write `{{{{{escaped}}}}}` to match the brackets themselves");
    Mistake::new(format!("`{open}` without `{close}`"), help)
}

/// Where the `]]` stands that no bracket expression claims.
fn variable_end(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    let mut bytes = text.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b']' if depth == 0 => return text[index..].starts_with("]]").then_some(index),
            b']' => depth -= 1,
            b'[' => depth += 1,
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
    None
}

fn variable(text: &str, line: usize, earlier: &[Piece]) -> Result<Piece, Mistake> {
    if let Some(block) = text.strip_prefix('#') {
        return number::parse(block, line, earlier);
    }
    if text.starts_with("@LINE") && !text.contains([' ', ':']) {
        return number::parse(text, line, earlier);
    }
    let (name, regex) = text.split_once(':').map_or((text, None), |(n, regex)| (n, Some(regex)));
    let name = variable_name(name)?;
    Ok(match regex {
        Some("") => Piece::Define { name, regex: String::new() },
        Some(regex) => Piece::Define { name, regex: posix::translate(regex)? },
        None => earlier
            .iter()
            .rposition(|piece| matches!(piece, Piece::Define { name: own, .. } if *own == name))
            .map_or(Piece::Use(name), Piece::Repeat),
    })
}

pub fn variable_name(text: &str) -> Result<String, Mistake> {
    let bare = text.strip_prefix('$').unwrap_or(text);
    if bare.starts_with(|c: char| !c.is_ascii_digit()) && bare.chars().all(is_name_character) {
        return Ok(text.to_owned());
    }
    let help = r"use letters, digits and `_`, or write `{{\[\[}}` to match two brackets";
    Err(Mistake::new(format!("`{text}` cannot name a variable"), help))
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
