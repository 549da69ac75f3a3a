//! The values of `const` operands, which only IR has: rustc writes them into the template.

use crate::listing::ir::template::{outline, without_placeholders};
use crate::listing::ir::{self, Module};
use crate::model::audit::{Operand, Piece, Written};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// A block with more instances than this is audited with the first of them.
const MOST_INSTANCES: usize = 64;

/// The templates of some IR, by their outlines.
#[derive(Default)]
pub struct Templates(FxHashMap<String, Vec<Filled>>);

#[derive(PartialEq)]
struct Filled {
    text: String,
    /// The last part of the path of the function that it was written in.
    function: String,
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
                let function = last_name(&ir::stable_path(&ir::readable_name(frame.function)));
                self.0.entry(outline(&text)).or_default().push(Filled {
                    text,
                    function,
                    line: frame.source.line,
                });
            }
        }
    }

    /// For each instance of the block, the value for each use of a `const` operand.
    pub fn instances(&self, written: &Written) -> Vec<Vec<String>> {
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
        let function = last_name(&written.function);
        let candidates = candidates.filter(|own| own.function == function);
        let found = candidates
            .filter_map(|own| Some((own.line, numbers(&own.text, &texts)?)))
            .collect_vec();
        // Debug information may give the line at which a macro is called instead.
        let line = written
            .span
            .as_ref()
            .map(|span| span.start.0)
            .filter(|line| found.iter().any(|(own, _)| own == line));
        let found = found.into_iter().filter(|(own, _)| line.is_none_or(|line| line == *own));
        found.map(|(_, numbers)| numbers).unique().take(MOST_INSTANCES).collect()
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

/// Without generic arguments and closures, which MIR and symbols write differently.
fn last_name(path: &str) -> String {
    let mut depth = 0;
    let is_outside = |letter: &char| {
        let before = depth;
        depth += i32::from("<{".contains(*letter)) - i32::from(">}".contains(*letter));
        before == 0 && depth == 0
    };
    let bare: String = path.replace("->", "").chars().filter(is_outside).collect();
    bare.rsplit("::").find(|name| !name.is_empty()).unwrap_or_default().to_owned()
}
