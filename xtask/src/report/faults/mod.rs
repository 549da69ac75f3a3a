//! Findings in words. Scripts read these sentences, but no verdict does.

mod assembly;
mod block;
mod execution;
mod ir;
mod notes;
mod probe;
mod run;

pub use assembly::site;

use crate::model::fault::{DiagnosticFault, Miss, RefusalKind, TextFault, Trace};
use crate::model::{Fault, Finding};
use itertools::Itertools;

impl Finding {
    /// One line that says what is wrong.
    pub fn headline(&self) -> String {
        match &self.fault {
            Fault::Refused { kind, .. } => refusal(*kind).to_owned(),
            Fault::Text(fault) => text(fault),
            Fault::Ir(fault) => ir::sentence(fault),
            Fault::Assembly(fault) => assembly::sentence(fault, &self.details),
            Fault::HandWritten(fault) => {
                assembly::sentence(fault, &self.details) + " in an `asm!` block"
            }
            Fault::Execution(fault) => execution::sentence(fault),
            Fault::Block(fault) => block::sentence(fault),
            Fault::Diagnostics(fault) => diagnostics(fault),
            Fault::Probe(fault) => probe::sentence(*fault).to_owned(),
            Fault::Exposure { operation, width, bug } => format!(
                "`atomicrmw {operation}` on {} bits is open to the bug `{bug}`, which shows only when run",
                width.bits()
            ),
            Fault::Traced(found) => trace(found),
            Fault::Unrecognised { headline, .. } => headline.clone(),
        }
    }

    /// The headline, then the details on lines of their own.
    pub fn message(&self) -> String {
        let details = self.details.iter().filter_map(notes::line);
        std::iter::once(self.headline()).chain(details).join("\n")
    }
}

fn trace(trace: &Trace) -> String {
    String::from(match trace {
        Trace::BlockOutsideFrame => {
            "an `asm!` block uses the stack while the function has no frame"
        }
        Trace::LiveAcrossBlock(register) => {
            return format!(
                "an `asm!` block overwrites `{register}`, which the function still needs"
            );
        }
        Trace::UnwrittenLocalPublished => {
            "a local's address is published after an `asm!` block, and no store to the local is left"
        }
    })
}

fn refusal(kind: RefusalKind) -> &'static str {
    match kind {
        RefusalKind::Rejected => "the compiler rejects the program",
        RefusalKind::Crashed => "the compiler crashes",
        RefusalKind::TimedOut => "the compiler hangs",
        RefusalKind::Flooded => "the compiler floods its output",
        RefusalKind::NoOutput => "the compiler reports success but writes no output",
        RefusalKind::NoMetadata => "the compiler reports success and writes nothing",
        RefusalKind::Unpinned => {
            "the compiler fails on so many cases of a batch that this one was not tried alone"
        }
    }
}

fn text(fault: &TextFault) -> String {
    match fault {
        TextFault::Line { line, miss } => format!("`{line}` {}", missed(*miss)),
        TextFault::NoCheckLines => "the function has no check lines yet".to_owned(),
        TextFault::FunctionMissing(output) => format!("the function is missing from the {output}"),
        TextFault::FunctionEmpty(output) => format!("the function is empty in the {output}"),
        TextFault::ModuleMissing(output) => format!("the module is missing from the {output}"),
        TextFault::ModuleEmpty(output) => format!("the module is empty in the {output}"),
    }
}

fn missed(miss: Miss) -> String {
    String::from(match miss {
        Miss::TooFew { seen, due } => return format!("matches only {seen} of {due} times"),
        Miss::NoMatch => "finds no match",
        Miss::Forbidden => "matches",
        Miss::NotOnNextLine => "does not match on the next line",
        Miss::NotOnSameLine => "does not match on the same line",
        Miss::NoEmptyLine => "finds no empty line next",
        Miss::Unanchored => "has no match before it on this target",
        Miss::Unusable => "cannot be matched",
        Miss::TooCostly => "is too costly to match",
    })
}

fn diagnostics(fault: &DiagnosticFault) -> String {
    use DiagnosticFault::*;
    String::from(match fault {
        Missing(what) => return format!("the expected diagnostic `{what}` is missing"),
        Unexpected => "an unexpected diagnostic appears",
        BadAnnotations => "the annotations cannot be applied",
        AcceptsInvalid => "the compiler accepts an invalid program",
        RejectsValid => "the compiler rejects a valid program",
    })
}
