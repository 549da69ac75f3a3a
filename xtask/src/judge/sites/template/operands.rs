//! Holds the operands of each printed instruction to those of the written one that it comes from.

use super::atoms::{Atoms, Constant, Register};
use super::statements::Statements;
use super::{Binding, Choices, Fit, Syntax};
use crate::arch::respellings::Respellings;
use crate::listing::ir::{AsmOperand, AsmPlace};
use crate::machine::Part;
use itertools::Itertools;

pub struct Comparison<'c> {
    operands: &'c [AsmOperand<'c>],
    is_intel: bool,
    syntax: Syntax<'c>,
}

/// What the statements so far have shown.
struct Evidence {
    /// `None` for an operand that none has shown.
    registers: Vec<Option<Choices>>,
    /// The operands of each instruction whose order is open, with the registers that they share out.
    unordered: Vec<(Vec<usize>, Choices)>,
    /// The registers that those operands have if the order is the written one.
    in_order: Vec<(usize, Part)>,
    fit: Fit,
}

impl<'c> Comparison<'c> {
    pub fn new(operands: &'c [AsmOperand<'c>], is_intel: bool, syntax: Syntax<'c>) -> Self {
        Self { operands, is_intel, syntax }
    }

    /// It has only the registers that the constraints name.
    pub fn unknown(&self) -> Binding {
        self.conclude(self.evidence(Fit::Unknown))
    }

    /// `owners` gives the written statement of each printed one. `None` if an operand is another.
    pub fn bind(
        &self,
        written: &Statements,
        printed: &Statements,
        owners: &[Option<usize>],
    ) -> Option<Binding> {
        let (syntax, respellings) = (self.syntax, self.syntax.respellings);
        let is_register = |number: usize| {
            let place = self.operands.get(number).map(|own| own.place);
            place.is_some_and(|own| !matches!(own, AsmPlace::Other | AsmPlace::Symbol(_)))
        };
        // The written statement that a printed label stands before.
        let relabel = |own| match own {
            Constant::Label(at) => {
                let next = owners.iter().skip(at).flatten().next();
                Constant::Label(next.copied().unwrap_or(written.all.len()))
            }
            _ => own,
        };
        let mut evidence = self.evidence(Fit::Operands);
        let owned = owners.iter().enumerate().filter_map(|(at, owner)| Some((at, (*owner)?)));
        for (owner, group) in &owned.chunk_by(|own| own.1) {
            let lines = group.map(|own| own.0).collect_vec();
            let due = Atoms::of(written, owner, self.is_intel, &is_register, syntax);
            let mut found = Atoms::default();
            for &line in &lines {
                let own = Atoms::of(printed, line, false, &is_register, syntax);
                found.registers.extend(own.registers);
                found.modes.extend(own.modes);
                found.constants.extend(own.constants.into_iter().map(relabel));
            }
            let (name, first) = (written.all[owner].mnemonic, printed.all[lines[0]].mnemonic);
            let is_same = lines.len() == 1 && respellings.is_respelt(name, first);
            let keeps_order = lines.len() == 1
                && !respellings.reorders(name)
                && !respellings.reorders(first)
                && (is_same || !respellings.expands(name, first));
            // A move from a special register may be printed at another width.
            let keeps_width = is_same
                && !respellings.resizes(name)
                && !due.constants.iter().any(|own| matches!(own, Constant::Word(_)));
            let has_widths = self.has_widths(&due.registers, &found.registers);
            (has_widths || !keeps_width || !keeps_order).then_some(())?;
            self.compare_registers(&due.registers, &found.registers, keeps_order, &mut evidence)?;
            // What an alias does to its operands is not known.
            let is_plain = is_same
                && has_widths
                && due.modes == found.modes
                && respellings.keeps_size(name, written.all[owner].operands, first);
            let fit = compare_constants(&due, &found, is_same, respellings)?;
            evidence.fit = evidence.fit.min(if is_plain { fit } else { Fit::Mnemonics });
        }
        evidence.share_out()?;
        let is_in_its_class = |(operand, own): (&AsmOperand, &Option<Choices>)| {
            let AsmPlace::Class(class) = operand.place else { return true };
            let excluded = respellings.excluded(class).and_then(|name| syntax.names?.get(name));
            excluded.is_none_or(|excluded| own.as_deref() != Some(&excluded.whole[..]))
        };
        self.operands.iter().zip(&evidence.registers).all(is_in_its_class).then_some(())?;
        Some(self.conclude(evidence))
    }

    /// Whether each register is printed as its modifier or its written name asks, as far as they pair up.
    fn has_widths(&self, due: &[Register], found: &[Register]) -> bool {
        let respellings = self.syntax.respellings;
        let fits = |pair: (&Register, &Register)| match pair {
            (&Register::Operand(_, modifier), &Register::Named(_, name)) => {
                !respellings.keeps_register(modifier) || respellings.is_modified(modifier, name)
            }
            (&Register::Named(_, written), &Register::Named(_, name)) => {
                respellings.is_same_view(written, name)
            }
            _ => true,
        };
        due.len() != found.len() || due.iter().zip(found).all(fits)
    }

    fn compare_registers(
        &self,
        due: &[Register],
        found: &[Register],
        keeps_order: bool,
        evidence: &mut Evidence,
    ) -> Option<()> {
        let respellings = self.syntax.respellings;
        let named = |own: &Register<'_>| match *own {
            Register::Named(part, _) => Some(part),
            Register::Operand(..) => None,
        };
        let is_plain = |own: &Register| match *own {
            Register::Operand(_, modifier) => respellings.keeps_register(modifier),
            Register::Named(..) => true,
        };
        let is_readable = self.syntax.names.is_some() && due.iter().all(is_plain);
        if is_readable && keeps_order && due.len() == found.len() {
            return due.iter().zip(found).try_for_each(|pair| match pair {
                (&Register::Operand(number, _), &Register::Named(part, _)) => {
                    evidence.narrow(number, &[part])
                }
                (due, found) => (named(due) == named(found)).then_some(()),
            });
        }
        for pair in due.iter().zip_longest(found) {
            match pair.both() {
                Some((&Register::Operand(number, _), &Register::Named(part, _))) => {
                    evidence.in_order.push((number, part))
                }
                Some((due, found)) if named(due) == named(found) => {}
                _ => evidence.fit = evidence.fit.min(Fit::Mnemonics),
            }
        }
        // An alias or an expansion names each register, but in any order and any number of times.
        let numbers = due.iter().filter_map(|own| match *own {
            Register::Operand(number, _) => Some(number),
            Register::Named(..) => None,
        });
        let (numbers, literals) = (numbers.unique().collect_vec(), due.iter().filter_map(named));
        let mut rest = Choices::from_iter(found.iter().filter_map(named).unique());
        let has_literals = literals.clone().all(|own| rest.contains(&own));
        let all = rest.clone();
        rest.retain(|own| !literals.clone().contains(own));
        if is_readable && has_literals && rest.len() == numbers.len() {
            evidence.unordered.push((numbers, rest));
        } else if is_readable
            && has_literals
            && due.len() == found.len()
            && rest.len() < numbers.len()
        {
            numbers.into_iter().try_for_each(|number| evidence.narrow(number, &all))?;
        } else {
            evidence.fit = evidence.fit.min(Fit::Mnemonics);
        }
        Some(())
    }

    fn evidence(&self, fit: Fit) -> Evidence {
        Evidence {
            registers: vec![None; self.operands.len()],
            unordered: Vec::new(),
            in_order: Vec::new(),
            fit,
        }
    }

    fn conclude(&self, Evidence { registers: shown, fit, .. }: Evidence) -> Binding {
        let own = |number: usize| match self.operands.get(number)?.place {
            AsmPlace::Named(name) => {
                Some(self.syntax.names?.get(name)?.whole.iter().take(1).copied().collect())
            }
            _ => shown[number].clone(),
        };
        let registers = self.operands.iter().enumerate().map(|(number, operand)| {
            let tied = if let AsmPlace::Tied(output) = operand.place { own(output) } else { None };
            tied.or_else(|| own(number)).unwrap_or_default()
        });
        let registers = registers.collect_vec();
        let is_open = |(operand, own): (&AsmOperand, &Choices)| {
            own.len() > 1
                || (own.is_empty()
                    && matches!(operand.place, AsmPlace::Named(_))
                    && operand.is_input())
        };
        let is_open = self.operands.iter().zip(&registers).any(is_open);
        Binding { registers, fit: if is_open { fit.min(Fit::Mnemonics) } else { fit } }
    }
}

impl Evidence {
    /// `None` if that leaves the operand no register.
    fn narrow(&mut self, number: usize, choices: &[Part]) -> Option<()> {
        let own = self.registers[number].get_or_insert_with(|| choices.into());
        own.retain(|part| choices.contains(part));
        (!own.is_empty()).then_some(())
    }

    /// Where as many registers as operands stand in an open order, each operand has one of its own.
    fn share_out(&mut self) -> Option<()> {
        let unordered = std::mem::take(&mut self.unordered);
        for (numbers, choices) in unordered.iter().chain(&unordered) {
            for &number in numbers {
                let is_taken = |part: &Part| {
                    let mut others = numbers.iter().filter(|&&other| other != number);
                    others.any(|&other| self.registers[other].as_deref() == Some(&[*part]))
                };
                let free = Choices::from_iter(choices.iter().copied().filter(|own| !is_taken(own)));
                self.narrow(number, &free)?;
            }
        }
        let has =
            |&(number, part): &(usize, Part)| self.registers[number].as_deref() == Some(&[part]);
        if !self.in_order.iter().all(has) {
            self.fit = self.fit.min(Fit::Mnemonics);
        }
        Some(())
    }
}

/// The assembler works out expressions and has its own names for numbers, so only some differences
/// make another instruction. Those give `None`.
fn compare_constants(
    due: &Atoms,
    found: &Atoms,
    is_same: bool,
    respellings: &Respellings,
) -> Option<Fit> {
    if due.computes || due.constants.len() != found.constants.len() {
        return Some(Fit::Mnemonics);
    }
    let is_name = |word: &str| word.chars().all(|own| own.is_ascii_alphabetic());
    let compare = |pair: (&Constant, &Constant)| match pair {
        _ if pair.0 == pair.1 => Some(Fit::Operands),
        (Constant::Outside, Constant::Word(_)) => Some(Fit::Operands),
        (Constant::Word(a), Constant::Word(b)) if respellings.is_same_word(a, b) => {
            Some(Fit::Operands)
        }
        // One may be signed and the other not, at a width that is not known here.
        (&Constant::Number(a), &Constant::Number(b))
            if (a < 0) != (b < 0)
                && [8, 16, 32, 64].into_iter().any(|bits| a.abs_diff(b) == 1 << bits) =>
        {
            Some(Fit::Mnemonics)
        }
        (Constant::Label(_), Constant::Label(_)) => None,
        (Constant::Number(_), Constant::Number(_)) if is_same => None,
        (Constant::Word(a), Constant::Word(b)) if is_same && is_name(a) && is_name(b) => None,
        _ => Some(Fit::Mnemonics),
    };
    let mut fits = due.constants.iter().zip(&found.constants).map(compare);
    fits.try_fold(Fit::Operands, |all, own| Some(all.min(own?)))
}
