//! The rule for directives that govern what is assembled after them: `asm.directives.stateful`.

use crate::arch::audit::{InstructionSet, is_any};
use crate::machine::Text;
use crate::model::audit::{Breach, Finding, Leftover};
use itertools::Itertools;

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Own,
    /// Each of these has the index of the directive that entered it.
    Subsection(usize),
    Text(usize),
    Other(usize),
}

/// `template` has its operands filled in.
pub fn finding(set: &dyn InstructionSet, template: &str, is_att: bool) -> Option<Finding> {
    let lines = template.lines().filter(|line| !line.trim_start().starts_with(['#', '@']));
    let statements =
        lines.filter_map(|line| line.split("//").next()).flat_map(|own| own.split(';'));
    let lines = statements.map(without_labels).filter(|own| own.contains('.')).collect_vec();
    let directives = lines.iter().map(|line| Text::parse(line)).collect_vec();
    let (leftover, at) = unrestored_section(&directives)
        .or_else(|| Some((Leftover::Definition, unremoved_definition(&directives)?)))
        .or_else(|| Some((Leftover::Mode, set.unrestored_mode(&directives, is_att)?)))?;
    Some(Finding { breach: Breach::Directive(leftover), instruction: Some(lines[at].to_owned()) })
}

fn without_labels(statement: &str) -> &str {
    let is_of_name = |letter: char| letter.is_alphanumeric() || "_.$\\@".contains(letter);
    match statement.trim().split_once(':') {
        Some((label, rest)) if label.chars().all(is_of_name) => without_labels(rest),
        _ => statement.trim(),
    }
}

/// A macro or a name for a register. One that is defined only if it is missing is meant to stay.
fn unremoved_definition(directives: &[Text]) -> Option<usize> {
    let is_guarded = directives.iter().any(|own| is_any(own.mnemonic, ".ifndef .ifnotdef"));
    let is_removed = |remover: &str, name: &str| {
        // A name that a macro makes up cannot be compared.
        directives
            .iter()
            .any(|own| own.mnemonic == remover && (own.rest == name || name.contains('\\')))
    };
    directives.iter().position(|own| match own.rest.split([' ', '\t', ',']).next() {
        _ if is_guarded => false,
        Some(name) if own.mnemonic == ".macro" => !is_removed(".purgem", name),
        Some(".req") => !is_removed(".unreq", own.mnemonic),
        _ => false,
    })
}

/// The assembler keeps a stack, each of whose entries has a current and a previous section.
fn unrestored_section(directives: &[Text]) -> Option<(Leftover, usize)> {
    let (mut current, mut previous, mut stack) = (Section::Own, Section::Own, Vec::new());
    for (at, directive) in directives.iter().enumerate() {
        let first = directive.operands.first().copied().unwrap_or_default();
        let named = match first {
            ".text" => Section::Text(at),
            _ if directive.rest.starts_with("__TEXT,__text") => Section::Text(at),
            _ => Section::Other(at),
        };
        (current, previous) = match (directive.mnemonic, current) {
            (".pushsection", _) => {
                stack.push((current, previous));
                (Section::Other(at), current)
            }
            (".popsection", _) => stack.pop().unwrap_or((Section::Other(at), current)),
            (".previous", _) => (previous, current),
            (".section", _) => (named, current),
            (".text", _) => (Section::Text(at), current),
            (".data" | ".bss" | ".rodata", _) => (Section::Other(at), current),
            (".subsection", Section::Own | Section::Subsection(_)) => (
                if matches!(first, "" | "0") { Section::Own } else { Section::Subsection(at) },
                current,
            ),
            _ => continue,
        };
    }
    match current {
        Section::Own => None,
        Section::Text(at) => Some((Leftover::TextSection, at)),
        Section::Subsection(at) | Section::Other(at) => Some((Leftover::Section, at)),
    }
}
