//! The rules for registers: what a block leaves changed, and what it takes from nowhere.

use super::subject::Subject;
use crate::machine::follow::{Note, Sink, State};
use crate::machine::{Purpose, Register};
use crate::model::audit::{Breach, Finding, Holder, Outcome, Writer};
use crate::model::inline_asm::Options;
use itertools::Itertools;
use std::collections::BTreeMap;

pub fn findings(subject: &Subject) -> Vec<Finding> {
    let at_exits = subject
        .exits()
        .flat_map(|exit| [changed(subject, &exit.state), results(subject, &exit.state)]);
    let within = subject.record.notes.iter().filter_map(|&(site, note)| {
        let Note::Undefined { origin, sink } = note else { return None };
        let decides = match sink {
            // A switch of context stores registers whatever they hold.
            Sink::Stored { is_copy: true }
                if subject.interface.in_register(origin).next().is_none() =>
            {
                return None;
            }
            // An exchange whose result is not wanted is there as a barrier.
            Sink::Swapped if !subject.interface.in_register(origin).any(|own| own.is_result) => {
                return None;
            }
            Sink::Destination if is_callers_link(subject, origin) => {
                return Some(
                    subject.finding(Breach::ReadsLink { name: subject.name(origin) }, site),
                );
            }
            Sink::Stored { .. } | Sink::Swapped => Outcome::StoredValue,
            Sink::Condition => Outcome::Condition,
            Sink::Address | Sink::Destination => Outcome::Address,
            Sink::System => Outcome::SystemState,
        };
        Some(subject.finding(undefined(subject, origin, decides)?, site))
    });
    at_exits.flatten().chain(within).collect()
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
        if bits == 0
            || facts.scratch.contains(&register)
            || register == code.description.convention.stack_pointer
        {
            continue;
        }
        let is_wholesale = subject.notes_at(site, Note::Purpose(Purpose::ControlWrite));
        if let Some(flag) = facts.flags.iter().find(|flag| flag.register == register) {
            flags.extend((bits & flag.mask != 0).then_some((is_wholesale, site, register)));
        } else if let Some(&(_, Some(invariant))) =
            facts.zero.iter().find(|(own, _)| *own == register)
        {
            findings
                .extend((!is_wholesale).then(|| subject.finding(Breach::Left(invariant), site)));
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
        let holders = changes.into_iter().map(|(_, holder)| holder).dedup().fold(
            Vec::new(),
            |mut all, own| {
                all.extend((!all.contains(&own)).then_some(own));
                all
            },
        );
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

/// Whether the block is one move of an input into the frame pointer, the base pointer or the link register.
fn is_set_on_purpose(subject: &Subject, register: Register, exit: &State) -> bool {
    let facts = subject.facts;
    [facts.frame_pointer, facts.base_pointer, facts.link].contains(&Some(register))
        && subject.listing.lines.len() == 1
        && subject.interface.in_register(register).next().is_none()
        && holds_an_input(subject, register, exit)
}

pub fn holds_an_input(subject: &Subject, register: Register, exit: &State) -> bool {
    let source = subject.words.copy_of(exit.get(register));
    source.is_some_and(|source| subject.interface.input_in(source).is_some())
}

fn holder(subject: &Subject, register: Register) -> Holder {
    let facts = subject.facts;
    match subject
        .interface
        .in_register(register)
        .find(|own| own.direction.is_input() || own.class.is_some())
    {
        Some(operand) => Holder::Operand(operand.index),
        None if [facts.frame_pointer, facts.base_pointer].contains(&Some(register))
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

/// `asm.rules.reg-not-input`, for the outputs.
fn results(subject: &Subject, exit: &State) -> Vec<Finding> {
    let results = subject.interface.operands.iter().filter(|own| own.is_result);
    let check = |output: &super::interface::Bound| {
        let origin = |part: &crate::machine::Part| {
            Some((*part, subject.words.origin(exit.get(part.register), part.mask)?))
        };
        let (part, origin) = output.value.iter().find_map(origin)?;
        let is_copy = subject.words.is_undefined_copy(exit.get(part.register), part.mask);
        let breach = match subject.interface.input_in(origin) {
            // What copies the flags out fills only a part of a register, and Rust code picks that part.
            None if origin == part.register
                && exit.changer(origin).is_some_and(|site| {
                    subject.notes_at(site, Note::Purpose(Purpose::FlagsRead))
                }) =>
            {
                return None;
            }
            None if origin == part.register => Breach::Unwritten { output: output.index },
            None if is_copy && is_callers_link(subject, origin) => {
                Breach::ReadsLink { name: subject.name(origin) }
            }
            _ => undefined(subject, origin, Outcome::Output(output.index))?,
        };
        Some(subject.finding(breach, exit.changer(part.register)))
    };
    results.filter_map(check).collect()
}

fn is_callers_link(subject: &Subject, register: Register) -> bool {
    Some(register) == subject.facts.link && !subject.interface.is_allocated(register)
}

/// `None` if something that the model does not see may have set `origin`, or the block asks for it.
fn undefined(subject: &Subject, origin: Register, decides: Outcome) -> Option<Breach> {
    if let Some(input) = subject.interface.input_in(origin) {
        return (!subject.notes(Note::Unknown))
            .then_some(Breach::UpperBits { input: input.index, decides });
    }
    let is_flag = subject.code.description.bits(origin) <= 4;
    let gives_flags =
        [Purpose::FlagsRead, Purpose::Trap].iter().any(|&own| subject.notes(Note::Purpose(own)));
    let is_excused = subject.notes(Note::Unknown) || (is_flag && gives_flags);
    (!is_excused).then(|| Breach::Unset { holder: holder(subject, origin), decides })
}
