//! Gives each operand a register, as a compiler might, and fills in the template.
//!
//! Operands get registers of their own, and none that the template names, so that each effect can be put
//! down to one operand. `sharing` then tries the other choices that matter.

use super::directives;
use crate::arch::audit::{Facts, InstructionSet, Named, is_any};
use crate::machine::{Part, Register};
use crate::model::audit::{Block, Choice, Direction, Finding, Operand, Piece, Unreadable};
use crate::model::inline_asm::Options;
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// Where every `label` operand leads.
pub const LABEL: &str = "asmgate_label";

pub struct Instance {
    pub text: String,
    /// For each operand that is a register.
    pub registers: Vec<Option<Named>>,
    pub has_true_constants: bool,
    pub(super) is_reallocated: bool,
    pub(super) unrestored_directive: Option<Finding>,
}

impl Instance {
    pub(super) fn new(
        set: &dyn InstructionSet,
        block: &Block,
        constants: &[String],
        avoided: &[Register],
    ) -> Result<Self, Unreadable> {
        let (facts, is_att) = (set.facts(), block.options.contains(Options::ATT_SYNTAX));
        let names = allocate(set, block, avoided)?;
        let (mut text, mut constants) = (format!("{}\n", set.prologue(is_att)), constants.iter());
        for piece in &block.template {
            text += &match piece {
                Piece::Text(own) => set.literal(own, is_att),
                &Piece::Operand { index, modifier } => match (&block.operands[index], names[index])
                {
                    (Operand::Register(own), Some(name)) => {
                        let (Choice::Class(class) | Choice::Explicit(class)) = &own.choice;
                        set.spell(class, name, modifier, is_att)
                    }
                    (Operand::Const, _) => constants.next().cloned().unwrap_or_default(),
                    (Operand::Label, _) => LABEL.to_owned(),
                    _ => format!("asmgate_symbol_{index}"),
                },
            };
        }
        // These need the function around the block, and put nothing among its instructions.
        let is_for_unwinding = |line: &&str| {
            [".cfi_", ".seh_"].iter().any(|start| line.trim_start().starts_with(start))
                && !line.contains(';')
        };
        let unrestored_directive = directives::finding(set, &text, is_att);
        // Its instructions can still be followed, if it ends where blocks start.
        if unrestored_directive.is_some() {
            text += "\n.text";
        }
        Ok(Self {
            text: text.lines().filter(|line| !is_for_unwinding(line)).join("\n"),
            unrestored_directive,
            registers: names.into_iter().map(|name| facts.names.get(name?).cloned()).collect(),
            has_true_constants: true,
            is_reallocated: !avoided.is_empty(),
        })
    }

    /// Whether it asks what other blocks have defined, or changes how those after it are read.
    pub fn needs_own_call(&self) -> bool {
        let mut words = self.text.split(|letter: char| letter.is_whitespace() || letter == ';');
        self.unrestored_directive.is_some()
            || words.any(|word| is_any(word, ".ifdef .ifndef .ifnotdef .end"))
    }
}

fn allocate<'a>(
    set: &'a dyn InstructionSet,
    block: &'a Block,
    avoided: &[Register],
) -> Result<Vec<Option<&'a str>>, Unreadable> {
    let (facts, mut names) = (set.facts(), vec![None; block.operands.len()]);
    let unknown = |name: &String| Unreadable::Operand(name.clone());
    let (mut taken, mut classes) = (Vec::<(Direction, Part)>::new(), Vec::new());
    for (index, operand) in block.registers() {
        match &operand.choice {
            Choice::Class(name) => classes.push((
                index,
                operand.direction,
                name,
                facts.class(name).ok_or_else(|| unknown(name))?,
            )),
            Choice::Explicit(name) => {
                let named = facts.names.get(name).ok_or_else(|| unknown(name))?;
                taken.extend(named.whole.iter().map(|&part| (operand.direction, part)));
                names[index] = Some(&**name);
            }
        }
    }
    if classes.is_empty() {
        return Ok(names);
    }
    let words = words(block);
    let mentioned: FxHashSet<_> = words
        .iter()
        .flat_map(|word| registers(facts, word))
        .chain(avoided.iter().copied())
        .collect();
    // The operands with the fewest choices go first.
    classes.sort_by_key(|(.., class)| class.registers.len());
    for (index, direction, name, class) in classes {
        let cost = |candidate: &&String| {
            let parts = &facts.names.get(candidate)?.whole;
            let mut sharers = taken
                .iter()
                .filter(|(_, own)| parts.iter().any(|part| part.overlaps(*own)))
                .peekable();
            let is_shared = sharers.peek().is_some();
            let may_share = sharers.all(|&(other, _)| direction.may_share_with(other));
            let is_named = parts.iter().any(|part| mentioned.contains(&part.register))
                || words.contains(&set.spell(name, candidate, None, false));
            may_share.then_some((is_named, is_shared))
        };
        let costs =
            class.registers.iter().filter_map(|candidate| Some((cost(&candidate)?, candidate)));
        let mut best = None;
        for (cost, candidate) in costs {
            if best.is_none_or(|(least, _)| cost < least) {
                best = Some((cost, candidate));
            }
            if cost == (false, false) {
                break;
            }
        }
        let (_, chosen) = best.ok_or_else(|| unknown(name))?;
        taken.extend(
            facts
                .names
                .get(chosen)
                .into_iter()
                .flat_map(|named| &named.whole)
                .map(|&part| (direction, part)),
        );
        names[index] = Some(&**chosen);
    }
    Ok(names)
}

fn words(block: &Block) -> FxHashSet<String> {
    let words = block.text().flat_map(|text| {
        text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '$')
    });
    words.filter(|word| (1..=6).contains(&word.len())).map(str::to_ascii_lowercase).collect()
}

fn registers<'a>(facts: &'a Facts, name: &str) -> impl Iterator<Item = Register> + use<'a> {
    facts.names.get(name).into_iter().flat_map(|named| &named.whole).map(|part| part.register)
}
