//! The rules for the registers that a block leaves changed.

use super::subject::Subject;
use crate::machine::follow::{Note, Origin, State};
use crate::machine::{Purpose, Register, sign_extend};
use crate::model::audit::{Breach, Finding, Holder, StackFault, Writer};
use crate::model::inline_asm::Options;
use itertools::Itertools;
use std::collections::BTreeMap;

pub fn findings(subject: &Subject) -> Vec<Finding> {
    let within = subject.record.notes.iter().filter_map(|&(site, note)| {
        if note == Note::OutOfBounds {
            return Some(subject.finding(Breach::FloatStackBounds, site));
        }
        let Note::CallsWith(register) = note else { return None };
        let breach = match subject.facts.zero.iter().find(|(own, _)| *own == register)?.1 {
            Some(invariant) => Breach::Left(invariant),
            None => Breach::Changed {
                holders: vec![holder(subject, register)],
                writer: Writer::Instruction,
            },
        };
        Some(subject.finding(breach, site))
    });
    subject.exits().flat_map(|exit| changed(subject, &exit.state)).chain(within).collect()
}

/// `asm.rules.reg-not-output` and `asm.rules.preserved-registers`.
fn changed(subject: &Subject, exit: &State) -> Vec<Finding> {
    let Subject { facts, interface, record, words, code, .. } = subject;
    let (mut findings, mut flags) = (Vec::new(), Vec::new());
    let mut undeclared = BTreeMap::<_, Vec<_>>::new();
    for register in code.description.registers() {
        let (before, after) = (record.start.get(register), exit.get(register));
        let Some(site) = exit.changer(register) else { continue };
        let bits = words.difference(before, after) & !interface.declared(register);
        let is_flag = facts.flags.iter().any(|flag| flag.register == register);
        let is_setting = facts.float_controls.iter().any(|own| own.bits.register == register);
        if bits == 0
            || (is_setting && !is_flag)
            || is_covered_by_low_bits(subject, register, exit)
            || facts.scratch.contains(&register)
            || register == code.description.convention.stack_pointer
            || (facts.link == Some(register) && subject.switches_mode_before(site))
        {
            continue;
        }
        let is_wholesale = subject.notes_at(site, Note::Purpose(Purpose::ControlWrite));
        if let Some(flag) = facts.flags.iter().find(|flag| flag.register == register) {
            flags.extend((bits & flag.mask != 0).then_some((is_wholesale, site, register)));
        } else if let Some(&(_, Some(invariant))) =
            facts.zero.iter().find(|(own, _)| *own == register)
        {
            let is_left = match words.as_constant(after) {
                // A callee may have left its result on the x87 stack, for the block to pop.
                Some(value) => {
                    value == 1
                        || sign_extend(value, words.width(after)) > 0
                        || !subject.notes(Note::Call)
                }
                None => !is_wholesale,
            };
            findings.extend(is_left.then(|| subject.finding(Breach::Left(invariant), site)));
        } else if words.origin(after, bits) == Some(Origin::ExposedStack) {
            findings.push(subject.finding(Breach::Stack(StackFault::Exposed), site));
        } else if facts.reserved.contains(&register) || is_set_on_purpose(subject, register, exit) {
            findings
                .push(subject.finding(Breach::SetsReserved { name: subject.name(register) }, site));
        } else if !(subject.notes(Note::SwitchesStack) && words.is_loaded(after)) {
            let holder = holder(subject, register);
            let is_input = matches!(holder, Holder::Operand(_));
            let writer = writer(subject, site);
            undeclared
                .entry((writer, is_input && writer == Writer::Instruction))
                .or_default()
                .push((site, holder));
        }
    }
    for ((writer, _), changes) in undeclared {
        let site = changes.iter().map(|&(site, _)| site).min();
        let holders = changes.into_iter().map(|(_, holder)| holder).unique().collect();
        findings.push(subject.finding(Breach::Changed { holders, writer }, site));
    }
    if let Some(&(is_wholesale, site, _)) =
        flags.iter().min().filter(|_| subject.has(Options::PRESERVES_FLAGS))
    {
        let names = flags.iter().map(|&(.., flag)| code.description.name(flag)).collect();
        findings.push(subject.finding(
            if is_wholesale { Breach::SetsStatus } else { Breach::Flags { names } },
            site,
        ));
    }
    findings
}

/// Whether `register` is the upper bits of a vector that an operand takes up, or that is reported itself.
fn is_covered_by_low_bits(subject: &Subject, register: Register, exit: &State) -> bool {
    let vector = subject.facts.upper_bits.iter().find(|own| own.upper == register);
    vector.is_some_and(|own| {
        subject.interface.in_register(own.low).next().is_some() || exit.changer(own.low).is_some()
    })
}

/// Whether the block is one move of an input into the frame pointer, the base pointer or the link register.
fn is_set_on_purpose(subject: &Subject, register: Register, exit: &State) -> bool {
    let facts = subject.facts;
    [facts.frame_pointer, facts.base_pointer, facts.link].contains(&Some(register))
        && subject.listing.lines.len() == 1
        && subject.interface.in_register(register).next().is_none()
        && holds_an_input(subject, register, exit)
}

pub fn holds_an_input(subject: &Subject, register: Register, exit: &State) -> bool {
    let word = exit.get(register);
    let mut constants = subject.interface.operands.iter().filter(|own| own.constant.is_some());
    subject.words.copy_of(word).is_some_and(|source| subject.interface.input_in(source).is_some())
        || constants.any(|own| subject.record.start.get(own.whole[0].register) == word)
}

pub fn holder(subject: &Subject, register: Register) -> Holder {
    let facts = subject.facts;
    match subject
        .interface
        .in_register(register)
        .find(|own| own.direction.is_input() || own.class.is_some())
    {
        Some(operand) => Holder::Operand(operand.index),
        None if [facts.frame_pointer, facts.base_pointer].contains(&Some(register))
            || (facts.link == Some(register) && !facts.is_link_nameable)
            || facts.zero.iter().any(|(own, _)| *own == register) =>
        {
            Holder::Reserved(subject.name(register))
        }
        None => Holder::Register(subject.name(register)),
    }
}

fn writer(subject: &Subject, site: usize) -> Writer {
    let enters_kernel = [Purpose::SystemCall, Purpose::Trap]
        .iter()
        .any(|&own| subject.notes_at(site, Note::Purpose(own)));
    match (subject.notes_at(site, Note::Call), enters_kernel) {
        (true, _) => Writer::Callee,
        (_, true) => Writer::Kernel,
        _ => Writer::Instruction,
    }
}
