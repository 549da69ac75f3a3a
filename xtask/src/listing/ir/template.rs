//! What the template of a block in IR has in common with the one in the source.

use itertools::Itertools;

/// LLVM writes an operand as `${0}` or `${0:w}`, and doubles any other dollar.
pub fn without_placeholders(template: &str) -> String {
    let strip = |text: &str| {
        let mut pieces = text.split("${");
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |all, piece| all + piece.split_once('}').map_or(piece, |(_, rest)| rest))
    };
    template.split("$$").map(strip).join("$")
}

/// Text without placeholders, less the digits and signs that a constant may have put there.
pub fn outline(text: &str) -> String {
    text.replace(|letter: char| letter.is_ascii_digit() || letter == '-', "")
}
