//! The values of `const` operands, which only IR has: rustc writes them into the template.

use crate::listing::ir::template::{outline, without_placeholders};
use crate::listing::ir::{self, Module};
use crate::model::audit::{Operand, Piece, Written};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The templates of some IR, by their outlines.
#[derive(Default)]
pub struct Templates(FxHashMap<String, Vec<Filled>>);

#[derive(PartialEq)]
struct Filled {
    text: String,
    /// The function that it was written in.
    path: Vec<String>,
    line: usize,
}

impl Templates {
    pub fn add(&mut self, ir: &str) {
        let module = Module::parse(ir);
        for function in module.functions() {
            for call in function.asm_calls() {
                let origin = function.origin(call.instruction);
                let Some(frame) = origin.first() else { continue };
                let text = without_placeholders(&call.template);
                let path = names(&ir::stable_path(&ir::readable_name(frame.function)));
                self.0.entry(outline(&text)).or_default().push(Filled {
                    text,
                    path,
                    line: frame.source.line,
                });
            }
        }
    }

    /// For each instance of the block, the value for each use of a `const` operand.
    pub fn instances(&self, crate_name: &str, written: &Written) -> Vec<Vec<String>> {
        let mut texts = vec![String::new()];
        for piece in &written.block.template {
            match piece {
                Piece::Text(text) => texts.last_mut().into_iter().for_each(|last| *last += text),
                Piece::Operand { index, .. }
                    if written.block.operands[*index] == Operand::Const =>
                {
                    texts.push(String::new())
                }
                Piece::Operand { .. } => {}
            }
        }
        let candidates = self.0.get(&outline(&texts.concat())).into_iter().flatten();
        let (function, mut owner) = (names(&written.function), names(&written.constants.owner));
        let mut candidates =
            candidates.filter(|own| own.path.last() == function.last()).collect_vec();
        // One macro may make namesakes. A symbol can spell the path otherwise, and then all of them count.
        owner.retain(|name| name != crate_name);
        let is_own = |own: &&Filled| own.path.iter().filter(|name| *name != crate_name).eq(&owner);
        if candidates.iter().any(is_own) {
            candidates.retain(is_own);
        }
        let found = candidates
            .into_iter()
            .filter_map(|own| Some((own.line, numbers(&own.text, &texts)?)))
            .collect_vec();
        // Debug information may give the line at which a macro is called instead.
        let line = written
            .span
            .as_ref()
            .map(|span| span.start.0)
            .filter(|line| found.iter().any(|(own, _)| own == line));
        let found = found.into_iter().filter(|(own, _)| line.is_none_or(|line| line == *own));
        found.map(|(_, numbers)| numbers).unique().collect()
    }
}

/// The numbers that stand between `texts` in `filled`.
fn numbers(filled: &str, texts: &[String]) -> Option<Vec<String>> {
    let rest = filled.strip_prefix(&texts[0])?;
    let Some(later) = texts.get(1..).filter(|later| !later.is_empty()) else {
        return rest.is_empty().then(Vec::new);
    };
    let sign = usize::from(rest.starts_with('-'));
    let digits = rest[sign..].bytes().take_while(u8::is_ascii_digit).count();
    (1..=digits).rev().find_map(|count| {
        let (number, rest) = rest.split_at(sign + count);
        Some([vec![number.to_owned()], numbers(rest, later)?].concat())
    })
}

/// The names in a path, without generic arguments and closures, which MIR and symbols write differently.
fn names(path: &str) -> Vec<String> {
    let (mut depth, mut bare) = (0, String::new());
    for letter in path.replace("->", "").chars() {
        // A bracket at the start is that of `<Type as Trait>`.
        let opens = letter == '{' || (letter == '<' && !bare.is_empty());
        match depth {
            _ if opens => depth += 1,
            0 => bare.push(letter),
            _ => depth -= i32::from(">}".contains(letter)),
        }
    }
    let words = bare.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
