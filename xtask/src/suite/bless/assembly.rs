//! What a draft pins of a function's assembly: the instructions that synchronise, or that there are none.

use super::patterns::{Pin, literal};
use crate::arch::{self, atomic_rules::AtomicRules, atomic_rules::locking_call};
use crate::listing::asm::{self, Line, LineKind, Symbols};
use crate::listing::ir::{self, AtomicKind};
use crate::machine::analyse::{AccessKind, Analyser, Event, Node, Place};
use crate::model::Target;
use itertools::Itertools;
use regex::Regex;

pub struct Draft {
    /// Never empty.
    pub pins: Vec<Pin>,
    /// Whether the IR has more read-modify-writes than the assembly.
    pub has_lost_an_atomic: bool,
}

struct Instruction<'g> {
    line: &'g Line<'g>,
    node: &'g Node,
    /// As it is written, with any prefix.
    mnemonic: String,
}

/// `text` is the assembly of `function`. `None` if there is none, or the target has no lifter.
pub fn draft(text: &str, function: ir::Function, target: &Target) -> Option<Draft> {
    let atomic_rules = AtomicRules::of(target).filter(|_| !text.is_empty())?;
    let analyser = Analyser::new(Symbols::of(target), arch::processor(target)?);
    let graph = asm::Function::parse(text, target).graph(&analyser);
    let helpers =
        graph.flow.nodes.iter().filter_map(|node| node.library_function.as_deref()).collect_vec();
    let (mut patterns, mut others, mut atomics) = (Vec::new(), Vec::new(), 0);
    for (line, node) in
        graph.by_site().into_iter().filter(|(line, _)| line.kind != LineKind::InlineStart)
    {
        let words = analyser.spelling(line.text, &Event::None).split(' ').count();
        let instruction = Instruction {
            line,
            node,
            mnemonic: line.text.split_whitespace().take(words).join(" "),
        };
        // The line that names a library function is not always the one that calls it.
        let mut words = line.text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let library_function = words.find(|&word| {
            locking_call(word).is_some() || helpers.contains(&Symbols::of(target).undecorated(word))
        });
        let starts_atomic = node.event.kind().is_some_and(|kind| {
            kind.is_atomic() && !matches!(kind, AccessKind::StoreConditional { .. })
        });
        atomics += usize::from(
            library_function.is_some() || (starts_atomic && node.library_function.is_none()),
        );
        match library_function
            .map(str::to_owned)
            .or_else(|| of_synchronising(&instruction, &analyser))
        {
            Some(pattern) => patterns.push(pattern),
            None => others.push(instruction),
        }
    }
    if patterns.is_empty() {
        patterns = of_ordinary(&others, function);
    }
    let is_rmw = |kind| matches!(kind, AtomicKind::Rmw | AtomicKind::CompareExchange);
    let has_lost_an_atomic = function.atomics().filter(|own| is_rmw(own.kind)).count() > atomics;
    let present = patterns.into_iter().map(Pin::Present).collect_vec();
    let pins = if has_lost_an_atomic || present.is_empty() {
        let absent = Pin::Absent(any_synchronising(atomic_rules.synchronising, &others));
        let followed = present.into_iter().flat_map(|pin| [pin, absent.clone()]);
        std::iter::once(absent.clone()).chain(followed).collect()
    } else {
        present
    };
    Some(Draft { pins, has_lost_an_atomic })
}

/// `None` for an ordinary instruction.
fn of_synchronising(instruction: &Instruction, analyser: &Analyser) -> Option<String> {
    let Instruction { line, node, mnemonic } = instruction;
    match node.event {
        _ if node.library_function.is_some() => None,
        // Its operands say what it orders, unless they are an address.
        Event::Barrier(_) if !line.text.contains(['(', '[']) => {
            // The spelling leaves out the registers among them.
            let spelling = analyser.spelling(line.text, &node.event);
            let spelt = spelling.split([' ', ',']).collect_vec();
            let operands =
                line.text.split_whitespace().skip(1).map(|word| match word.trim_end_matches(',') {
                    bare if spelt.contains(&bare) => literal(word),
                    _ => "{{[^ ]+}}".to_owned(),
                });
            Some(std::iter::once(mnemonic.clone()).chain(operands).join(" "))
        }
        _ => node.event.synchronises().then(|| mnemonic.clone()),
    }
}

/// The ordinary instructions that do the work of the IR's atomics and `asm!` blocks: the first
/// plain access like each atomic load or store, and what the blocks hold.
fn of_ordinary(instructions: &[Instruction], function: ir::Function) -> Vec<String> {
    let mut wanted = function.atomics().map(|atomic| (atomic.kind, atomic.width)).collect_vec();
    let patterns = instructions.iter().filter_map(|Instruction { line, node, mnemonic }| {
        let mnemonic = literal(mnemonic);
        if line.inline {
            return Some(mnemonic);
        }
        let access = node.event.access().filter(|access| access.place == Place::Shared)?;
        let kind = match access.kind {
            AccessKind::Load => AtomicKind::Load,
            AccessKind::Store => AtomicKind::Store,
            _ => return None,
        };
        wanted.swap_remove(wanted.iter().position(|own| *own == (kind, access.width()))?);
        // The same mnemonic may also move a value between registers.
        Some(match line.text.chars().find(|c| matches!(c, '(' | '[')) {
            Some(bracket) => format!("{mnemonic} {{{{.*}}}}{bracket}"),
            None => mnemonic,
        })
    });
    patterns.collect()
}

/// A pattern for every line that `draft` would pin as synchronising.
/// A family that one of the ordinary instructions in `others` belongs to as well is left out.
fn any_synchronising(families: &[&str], others: &[Instruction]) -> String {
    let is_unused = |pattern: &&&str| {
        let whole =
            Regex::new(&format!("^({pattern})( .*)?$")).expect("the families are valid patterns");
        !others.iter().any(|other| whole.is_match(other.line.text))
    };
    let families = families.iter().filter(is_unused).join("|");
    format!("{{{{^ *({families})( .*)?$|_*__(sync|atomic)_.*}}}}")
}
