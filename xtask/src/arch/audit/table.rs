//! The effects of an instruction set, from a table that `tests/effects/` generates from LLVM.
//!
//! A row has these fields, separated by tabs:
//!
//! | Field | Holds |
//! |---|---|
//! | Mnemonic | As LLVM prints it. The rows are sorted by it |
//! | Shape | The kinds of the registers in the operands |
//! | Roles | For each mention of registers: `r` if it is read, `w` if written, `u` if both, else `-`. `+1` adds the register after it |
//! | Writes, reads | The registers that it does not name |
//! | Traits | `load`, `store`, `call`, `branch`, and `float` if it may raise a floating-point exception |
//! | Example | The operands of one such instruction |

use super::{Named, Names};
use crate::machine::{Address, Control, Effects, Part, Parts, Register, Text};
use itertools::Itertools;
use std::sync::OnceLock;

pub struct Table {
    text: &'static str,
    rows: OnceLock<Vec<&'static str>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub mnemonic: &'static str,
    pub shape: &'static str,
    roles: &'static str,
    writes: &'static str,
    reads: &'static str,
    traits: &'static str,
    pub example: &'static str,
}

/// A register in an operand, or all those of a list.
pub struct Mention {
    pub registers: Vec<Named>,
    operand: usize,
}

/// A row, applied to one instruction.
pub struct Found {
    pub effects: Effects,
    pub raises_float_exceptions: bool,
    /// Whether an operand has the form of an address.
    pub has_address: bool,
}

impl Table {
    pub const fn new(text: &'static str) -> Self {
        Self { text, rows: OnceLock::new() }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> {
        self.lines().iter().filter_map(|line| Row::parse(line))
    }

    pub fn find(&self, mnemonic: &str, text: &Text, names: &Names) -> Option<Found> {
        let lines = self.lines();
        let first = lines.partition_point(|line| line.split('\t').next() < Some(mnemonic));
        let rows = lines[first..].iter().filter_map(|line| Row::parse(line));
        let (shape, mentions) = shape(text, names);
        let row = rows.take_while(|row| row.mnemonic == mnemonic).find(|row| row.shape == shape)?;
        Some(row.apply(text, &mentions, names))
    }

    fn lines(&self) -> &[&'static str] {
        self.rows.get_or_init(|| self.text.lines().filter(|line| !line.starts_with('#')).collect())
    }
}

impl Row {
    fn parse(line: &'static str) -> Option<Self> {
        let (mnemonic, shape, roles, writes, reads, traits, example) =
            line.split('\t').next_tuple()?;
        Some(Self { mnemonic, shape, roles, writes, reads, traits, example })
    }

    fn apply(self, text: &Text, mentions: &[Mention], names: &Names) -> Found {
        let has = |name| self.traits.split(' ').any(|own| own == name);
        let control = match (has("call"), has("branch")) {
            (true, _) => Control::Call,
            (_, true) => Control::Branch,
            _ => Control::Next,
        };
        let mut effects =
            Effects { loads: has("load"), stores: has("store"), control, ..Effects::default() };
        for (mention, role) in mentions.iter().zip(self.roles.split(' ')) {
            let (letter, others) = role.split_at(1);
            let offsets = || others.split('+').map(|offset| offset.parse().unwrap_or(0));
            // What it merges a lane into need not be set.
            let is_merged = letter == "u" && has_lane(text.operands[mention.operand]);
            for (named, offset) in
                mention.registers.iter().flat_map(|own| offsets().map(move |at| (own, at)))
            {
                if matches!(letter, "r" | "u") && !is_merged && !named.view.is_empty() {
                    effects.reads.push(shifted(&named.view, offset));
                }
                if matches!(letter, "w" | "u") {
                    effects.writes.extend(shifted(&named.whole, offset));
                }
            }
        }
        let implicit = |list: &'static str| list.split(' ').filter_map(|name| names.get(name));
        effects.reads.extend(implicit(self.reads).map(|named| named.view.clone()));
        effects.writes.extend(implicit(self.writes).flat_map(|named| named.whole.clone()));
        let all = implicit(self.reads).chain(implicit(self.writes));
        effects.implicit = all.flat_map(|named| &named.whole).map(|part| part.register).collect();
        let is_address = |mention: &&Mention| is_address(text.operands[mention.operand]);
        let addresses = mentions.iter().filter(is_address).collect_vec();
        let pointers = addresses.iter().flat_map(|mention| &mention.registers);
        effects.pointers = pointers.flat_map(|named| named.view.clone()).collect();
        let by_operand = addresses.chunk_by(|a, b| a.operand == b.operand);
        let mut places =
            by_operand.map(|own| Address::Indexed([0, 1].map(|at| own.get(at)?.first())));
        (effects.address, effects.source) = (places.next().unwrap_or_default(), places.next());
        if let [mention] = addresses[..]
            && let Some(base) = mention.first()
        {
            locate(&mut effects, base, &text.operands[mention.operand..]);
        }
        Found { effects, raises_float_exceptions: has("float"), has_address: !addresses.is_empty() }
    }
}

impl Mention {
    pub fn first(&self) -> Option<Register> {
        Some(self.registers.first()?.whole.first()?.register)
    }
}

/// `operands` starts with the address. A write-back is marked by `!`, or by an amount after the address.
fn locate(effects: &mut Effects, base: Register, operands: &[&str]) {
    let number = |text: &str| text.trim_matches([' ', '#']).parse().ok();
    let within = match operands[0].strip_prefix('[') {
        Some(inner) => inner.split([',', ']']).nth(1).filter(|_| inner.contains(',')),
        None => operands[0].split('(').next().filter(|offset| !offset.is_empty()),
    };
    let Some(offset) = within.map_or(Some(0), number) else { return };
    effects.address = Address::Based(base, offset);
    let amount = operands.get(1).map_or(within.map(|_| offset), |after| number(after));
    if effects.writes.iter().any(|part| part.register == base)
        && (operands[0].ends_with('!') || operands.len() > 1)
    {
        effects.step = amount.map(|amount| (base, amount));
    }
}

fn shifted(parts: &Parts, by: u16) -> Parts {
    parts.iter().map(|part| Part { register: part.register.plus(by), ..*part }).collect()
}

fn is_address(operand: &str) -> bool {
    operand.starts_with('[') || operand.ends_with(')')
}

fn has_lane(operand: &str) -> bool {
    !operand.starts_with('[') && operand.contains('[') && !operand.contains("[]")
}

/// What a table is keyed by beside the mnemonic, and the registers in the operands.
pub fn shape(text: &Text, names: &Names) -> (String, Vec<Mention>) {
    let mut mentions = Vec::new();
    let mut describe = |(index, operand): (usize, &&str)| {
        let is_part_of_word =
            |letter: char| letter.is_ascii_alphanumeric() || "_$%".contains(letter);
        // What follows a dot is an arrangement, and what follows a slash a qualifier.
        let words = operand.split(|letter| !is_part_of_word(letter) && !"./".contains(letter));
        let words = words.filter_map(|word| word.split(['.', '/']).next());
        let mut registers = words.filter_map(|word| names.get(word)).cloned().collect_vec();
        let is_list = operand.starts_with('{');
        if is_list && operand.contains('-') {
            registers = range(&registers).unwrap_or(registers);
        }
        let kinds =
            registers.iter().map(|own| own.kind).take(if is_list { 1 } else { 3 }).join(" ");
        if is_list && !registers.is_empty() {
            mentions.push(Mention { registers, operand: index });
        } else {
            let single = |own| Mention { registers: vec![own], operand: index };
            mentions.extend(registers.into_iter().map(single));
        }
        let marks = [
            (is_list, "{"),
            (is_address(operand), "("),
            (has_lane(operand), "["),
            (operand.contains('!'), "!"),
            (operand.ends_with("/m"), "/m"),
        ];
        let marks = marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| mark).join("");
        if kinds.is_empty() { "#".to_owned() } else { marks + &kinds }
    };
    let shape = text.operands.iter().enumerate().map(&mut describe).join(",");
    (shape, mentions)
}

/// From the first of two registers to the second.
fn range(ends: &[Named]) -> Option<Vec<Named>> {
    let [first, last] = ends else { return None };
    let count =
        last.whole.first()?.register.index().checked_sub(first.whole.first()?.register.index())?;
    let member =
        |at| Named { view: shifted(&first.view, at), whole: shifted(&first.whole, at), ..*first };
    Some((0..=count as u16).map(member).collect())
}
