//! The operands of one statement, as the registers, numbers and words that they are made of.

use super::Syntax;
use super::statements::{DATUM, OPERAND, Statements};
use crate::machine::{Part, Text};
use regex::Regex;
use std::sync::LazyLock;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"§\w*|[%$]?[\w.][\w.$]*|[-+*/<>|&~^]").expect("it is valid"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Register<'t> {
    Named(Part, &'t str),
    /// The operand of the block with this number, and its modifier.
    Operand(usize, &'t str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Constant<'t> {
    /// Never zero, which may be left out.
    Number(i128),
    Word(&'t str),
    /// That of the statement with this index.
    Label(usize),
    /// A label outside the block, which the graph of the function follows.
    Outside,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mode {
    position: usize,
    is_memory: bool,
    writes_back: bool,
    /// Of registers and constants together.
    atoms: usize,
}

#[derive(Default)]
pub struct Atoms<'t> {
    pub registers: Vec<Register<'t>>,
    pub constants: Vec<Constant<'t>>,
    /// For each operand with any of those, where it stands and how it is addressed.
    pub modes: Vec<Mode>,
    /// Whether the assembler makes one number of several.
    pub computes: bool,
}

impl<'t> Atoms<'t> {
    /// Intel's syntax is put in the order of AT&T's, which is the one that is printed.
    pub fn of(
        statements: &Statements<'t>,
        index: usize,
        is_intel: bool,
        is_register: &dyn Fn(usize) -> bool,
        syntax: Syntax,
    ) -> Self {
        let mut operands = Text::split(statements.all[index].operands);
        if is_intel {
            operands.reverse();
        }
        let mut atoms = Self::default();
        for (position, operand) in operands.into_iter().enumerate() {
            let earlier = atoms.registers.len() + atoms.constants.len();
            let tokens = Vec::from_iter(TOKEN.find_iter(operand).map(|own| own.as_str()));
            let (mut indices, mut scales, numbers) = (Vec::new(), Vec::new(), atoms.numbers());
            for (at, &token) in tokens.iter().enumerate() {
                let beside = |by| at.checked_add_signed(by).and_then(|at| tokens.get(at)).copied();
                let register = |token| register(token, is_register, syntax);
                let is_scaled =
                    |sign| is_intel && beside(sign) == Some("*") && beside(2 * sign).is_some();
                let is_scale =
                    |sign| is_scaled(sign) && beside(2 * sign).and_then(register).is_some();
                match (register(token), number(token)) {
                    (Some(own), _) if is_scaled(-1) || is_scaled(1) => indices.extend(own),
                    (Some(own), _) => atoms.registers.extend(own),
                    (_, Some(0)) => {}
                    (_, Some(scale)) if is_scale(-1) || is_scale(1) => {
                        scales.extend((scale != 1).then_some(Constant::Number(scale)))
                    }
                    (_, Some(own)) => {
                        let own = if beside(-1) == Some("-") { -own } else { own };
                        atoms.constants.push(Constant::Number(own));
                    }
                    _ if token.starts_with(OPERAND) => atoms.constants.push(Constant::Outside),
                    _ if token.contains(char::is_alphanumeric) => {
                        let label = statements.label(token, index).map(Constant::Label);
                        let word = token.trim_start_matches(['$', '%', '_']);
                        let is_said = !syntax.respellings.is_filler(word);
                        atoms.constants.extend(label.or(is_said.then_some(Constant::Word(word))));
                    }
                    _ => atoms.computes |= !"+-*".contains(token),
                }
            }
            atoms.computes |= atoms.numbers() > numbers + 1 && operand.contains(['+', '-', '*']);
            atoms.registers.extend(indices);
            atoms.constants.extend(scales);
            let is_memory = match is_intel {
                _ if statements.all[index].mnemonic == DATUM => false,
                true => operand.contains('['),
                false => syntax.respellings.is_memory(operand),
            };
            let count = atoms.registers.len() + atoms.constants.len() - earlier;
            let mode =
                Mode { position, is_memory, writes_back: operand.ends_with('!'), atoms: count };
            atoms.modes.extend((count > 0).then_some(mode));
        }
        atoms
    }

    fn numbers(&self) -> usize {
        self.constants.iter().filter(|own| matches!(own, Constant::Number(_))).count()
    }
}

/// The inner `None` is a register that always reads as zero, which aliases leave out.
fn register<'t>(
    token: &'t str,
    is_register: &dyn Fn(usize) -> bool,
    syntax: Syntax,
) -> Option<Option<Register<'t>>> {
    if let Some(rest) = token.strip_prefix(OPERAND) {
        let digits = rest.trim_end_matches(char::is_alphabetic);
        let number = digits.parse().ok().filter(|&number| is_register(number))?;
        return Some(Some(Register::Operand(number, &rest[digits.len()..])));
    }
    let (names, name) = (syntax.names?, token.split('.').next()?);
    let named = names.get(name).or_else(|| names.get(name.strip_prefix('%')?));
    // Where registers are printed as bare numbers, those of all banks look alike.
    let number =
        if named.is_some() { name.trim_start_matches(|own: char| !own.is_numeric()) } else { name };
    let numbered = syntax.respellings.register_numbered(number).and_then(|own| names.get(&own));
    let named = numbered.or(named)?;
    Some(named.whole.first().map(|&part| Register::Named(part, name)))
}

fn number(token: &str) -> Option<i128> {
    let digits = token.trim_start_matches('$').replace('_', "");
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (rest, 16),
        Some(("0b", rest)) => (rest, 2),
        _ => (&*digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    i128::from_str_radix(digits, radix).ok().filter(|_| !token.starts_with(['_', '-', '+']))
}
