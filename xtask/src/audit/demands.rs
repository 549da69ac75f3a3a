//! The rules for instructions that ask more of an operand's register than its class ensures.

use super::interface::Bound;
use super::sharing::{choices, may_meet};
use super::subject::Subject;
use crate::arch::audit::{Demand, InstructionSet};
use crate::machine::{Part, Register, Text};
use crate::model::audit::{Breach, Direction, Finding, Need};

pub fn findings(subject: &Subject, set: &dyn InstructionSet) -> Vec<Finding> {
    let of_site = |site: usize| {
        let demands = set.demands(&Text::parse(&subject.listing.lines[site].shown));
        demands
            .into_iter()
            .filter_map(move |own| Some(subject.finding(breach(subject, own)?, site)))
    };
    subject.record.reached.ones().flat_map(of_site).collect()
}

fn breach(subject: &Subject, demand: Demand) -> Option<Breach> {
    let operands = |register: Register| subject.interface.in_register(register);
    let allocated = |register: Register| operands(register).find(|own| own.class.is_some());
    match demand {
        Demand::Within(register, class) => {
            let (operand, names) = (allocated(register)?, &subject.facts.class(class)?.registers);
            let fits = |parts: &[Part]| {
                let named = names.iter().filter_map(|name| subject.facts.names.get(name));
                parts.iter().all(|part| named.clone().any(|own| own.whole.contains(part)))
            };
            choices(subject, operand)
                .any(|parts| !fits(parts) && is_free(subject, parts, operand))
                .then_some(Breach::Misplaced { operand: operand.index, need: Need::Class(class) })
        }
        Demand::Listed(_) => None,
        Demand::Consecutive(registers) => {
            let counts = |own: &Bound| own.is_result || own.direction.is_input();
            let operand = registers.iter().find_map(|&own| allocated(own))?;
            (registers.len() > 1 && registers.into_iter().flat_map(operands).any(counts))
                .then_some(Breach::Misplaced { operand: operand.index, need: Need::Order })
        }
        Demand::Apart(written, read) => {
            let output = operands(written).find(|own| own.direction == Direction::LateOut)?;
            let input = operands(read).find(|own| own.direction == Direction::In)?;
            may_meet(subject, output, input)
                .then_some(Breach::EarlyLateout { output: output.index, input: input.index })
        }
    }
}

/// Whether the operands that name these registers leave them to `operand`.
pub fn is_free(subject: &Subject, parts: &[Part], operand: &Bound) -> bool {
    let holders = parts.iter().flat_map(|part| subject.interface.in_register(part.register));
    holders
        .filter(|own| own.class.is_none())
        .all(|own| own.direction.may_share_with(operand.direction))
}
