//! What the compiler made of a function, in the form that the gate compares.
//!
//! It is only text and debug locations. The gate reads it again where two compilers differ, so equal functions cost
//! nothing, and a saved run is judged by today's analysis instead of the one that wrote it.

use super::Outcome;
use super::line_table::LineTable;
use std::sync::Arc;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Observation {
    /// The cleaned IR; empty where none was captured.
    pub ir: Arc<str>,
    /// The cleaned assembly; empty where none was captured.
    pub asm: Arc<str>,
    /// The functions of the same listing that it reaches, since inlining moves work between them.
    pub callees: Vec<Callee>,
    /// Only for a function of a crate, and not in a version 1 saved run.
    pub lines: Option<Arc<LineTable>>,
}

impl Observation {
    /// Whether the two differ at most in where their code was written.
    pub fn has_code_of(&self, other: &Self) -> bool {
        let texts = |callee: &Callee| [&callee.name, &callee.ir, &callee.asm].map(Arc::clone);
        (&self.ir, &self.asm) == (&other.ir, &other.asm)
            && self.callees.iter().map(texts).eq(other.callees.iter().map(texts))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Callee {
    /// Demangled, as the cleaned texts refer to it.
    pub name: Arc<str>,
    pub ir: Arc<str>,
    pub asm: Arc<str>,
    pub lines: Option<Arc<LineTable>>,
}

/// Whether the machine outliner made the function of this name. It has no IR, is numbered afresh in
/// each listing, and counts as a part of each function that calls it.
pub fn is_outlined(name: &str) -> bool {
    name.starts_with("OUTLINED_FUNCTION")
}

/// The program of a check, or of a case file just the function that the check is named after.
pub fn source(outcome: &Outcome) -> &str {
    let file = outcome.evidence.as_ref().map_or("", |evidence| &evidence.reproducer.body);
    let function = || {
        let name = outcome.name.rsplit('/').next()?.split('#').next()?;
        let at = file.find(&format!("fn {name}("))?;
        let line_start = |end: usize| file[..end].rfind('\n').map_or(0, |at| at + 1);
        let mut start = line_start(at);
        let first_line = file[start..].lines().next()?;
        let end = match first_line.ends_with('}') {
            true => start + first_line.len(),
            false => start + file[start..].find("\n}")? + 2,
        };
        while start > 0 && file[line_start(start - 1)..].starts_with("#[") {
            start = line_start(start - 1);
        }
        Some(&file[start..end])
    };
    function().unwrap_or(file)
}
