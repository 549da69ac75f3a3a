//! The rule for lists of registers, which lie in memory by their numbers and not as they are written.
//!
//! Where the compiler may put two of a list in either order, the block is run in both.

use super::demands::is_free;
use super::sharing::{choices, first_difference};
use super::subject::Subject;
use crate::arch::audit::{Demand, InstructionSet};
use crate::machine::follow::{Entry, Exchange, Words};
use crate::machine::{Part, Register, Text};
use crate::model::audit::{Breach, Finding, Need};
use itertools::Itertools;

pub fn findings(subject: &Subject, set: &dyn InstructionSet) -> Option<Finding> {
    let lists_at = |site: usize| {
        let demands = set.demands(&Text::parse(&subject.listing.lines[site].shown));
        demands.into_iter().filter_map(move |own| match own {
            Demand::Listed(registers) => Some((site, registers)),
            _ => None,
        })
    };
    let lists = subject.record.reached.ones().flat_map(lists_at).collect_vec();
    let pairs =
        lists.iter().flat_map(|(_, list)| list.iter().copied().sorted().array_combinations());
    pairs.unique().find_map(|registers: [Register; 2]| {
        let operand = reversible(subject, registers)?;
        let with_both =
            lists.iter().filter(|(_, list)| registers.iter().all(|own| list.contains(own)));
        let sites = with_both.map(|&(site, _)| site).collect_vec();
        let (first, entry) = (sites[0], subject.interface.entry(subject.code.first_unmodelled));
        let reversed = Entry { exchange: Some(Exchange { registers, sites }), ..entry.clone() };
        first_difference(subject, [entry, reversed], &wanted(subject), &mut Words::default())?;
        Some(subject.finding(Breach::Misplaced { operand, need: Need::Order }, first))
    })
}

/// An operand for whose sake the lower of two registers may be the higher.
fn reversible(subject: &Subject, registers: [Register; 2]) -> Option<usize> {
    let operands =
        registers.map(|own| subject.interface.in_register(own).find(|own| own.class.is_some()));
    let [low, high] = [0, 1].map(|at| match operands[at] {
        Some(operand) => choices(subject, operand)
            .filter(|parts| is_free(subject, parts, operand))
            .map(|parts| parts[0].register)
            .collect(),
        None => vec![registers[at]],
    });
    let operand = operands.into_iter().flatten().next()?;
    (low.iter().max() > high.iter().min()).then_some(operand.index)
}

/// The results, and the registers that the block has to give back.
fn wanted(subject: &Subject) -> Vec<Part> {
    let results = subject.interface.operands.iter().filter(|own| own.is_result);
    let kept =
        subject.code.description.registers().filter(|&register| {
            subject.interface.declared(register) == 0 && subject.keeps(register)
        });
    results.flat_map(|own| own.value.clone()).chain(kept.map(Part::whole)).collect()
}
