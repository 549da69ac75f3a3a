//! The rules for memory, the stack, `noreturn` and `pure`.

use super::registers::holds_an_input;
use super::subject::Subject;
use crate::machine::Purpose;
use crate::machine::follow::{Note, Place, State};
use crate::model::audit::{Breach, Finding, SideEffect};
use crate::model::inline_asm::Options;
use std::ops::Range;

pub fn findings(subject: &Subject, callee_save_area: &Range<i64>) -> Vec<Finding> {
    let notes = subject.record.notes.iter().flat_map(|&(site, note)| {
        let breaches = [
            of_access(subject, site, note, callee_save_area),
            unordered(subject, note),
            impure(subject, note),
        ];
        breaches.into_iter().flatten().map(move |breach| subject.finding(breach, site))
    });
    let mut findings: Vec<_> = notes.collect();
    if findings.iter().any(|own| own.breach == Breach::Stores) {
        findings.retain(|own| own.breach != Breach::Loads);
    }
    findings.extend(subject.exits().filter_map(|exit| stack_pointer(subject, &exit.state)));
    // A callee or a handler may never come back.
    let falls_through = subject
        .record
        .exits
        .iter()
        .any(|exit| exit.falls_through && !exit.state.has_run_unseen_code);
    if falls_through && subject.has(Options::NORETURN) {
        findings.push(subject.finding(Breach::FallsThrough, subject.record.reached.maximum()));
    }
    findings
}

/// `asm.rules.mem-same-as-ffi`, `asm.rules.stack-below-sp` and `asm.rules.stack-above-sp`.
fn of_access(
    subject: &Subject,
    site: usize,
    note: Note,
    callee_save_area: &Range<i64>,
) -> Option<Breach> {
    let is_own = |place| match place {
        Place::OwnStack => true,
        Place::CallersFrame(offset) => {
            callee_save_area.contains(&offset) || subject.notes(Note::LosesStack)
        }
        Place::Elsewhere => false,
    };
    let (breach, forbidding) = match note {
        Note::Store(place) if is_own(place) => (Breach::UsesStack, Options::NOSTACK),
        Note::Store(_) => (Breach::Stores, Options::NOMEM | Options::READONLY),
        Note::Load(place) if !is_own(place) => (Breach::Loads, Options::NOMEM),
        Note::Call
            if subject.code.steps[site].is_ordinary_call && !subject.notes(Note::SwitchesStack) =>
        {
            (Breach::UsesStack, Options::NOSTACK)
        }
        _ => return None,
    };
    subject.has(forbidding).then_some(breach)
}

fn stack_pointer(subject: &Subject, exit: &State) -> Option<Finding> {
    let register = subject.code.description.convention.stack_pointer;
    let site = exit
        .changer(register)
        .filter(|_| exit.get(register) != subject.record.start.get(register))?;
    if holds_an_input(subject, register, exit) && subject.listing.lines.len() == 1 {
        return Some(subject.finding(Breach::SetsReserved { name: subject.name(register) }, site));
    }
    let is_switched_back = subject.notes(Note::SwitchesStack)
        && (exit.has_run_unseen_code || subject.words.is_loaded(exit.get(register)));
    let is_unknown = is_switched_back
        || subject.notes(Note::LosesStack)
        || subject.notes(Note::Unknown)
        || (subject.facts.has_callees_that_pop && subject.notes(Note::Call));
    (!is_unknown).then(|| subject.finding(Breach::StackPointer, site))
}

fn side_effect(note: Note) -> Option<SideEffect> {
    let Note::Purpose(purpose) = note else { return None };
    Some(match purpose {
        Purpose::Barrier => SideEffect::Barrier,
        Purpose::InterruptMask => SideEffect::InterruptMask,
        Purpose::Trap | Purpose::SystemCall => SideEffect::Trap,
        Purpose::ChangingRead | Purpose::FlagsRead => SideEffect::ChangingRead,
        Purpose::ControlWrite | Purpose::SystemWrite => SideEffect::SystemWrite,
    })
}

fn unordered(subject: &Subject, note: Note) -> Option<Breach> {
    // Many system calls only read, and `readonly` is there for them.
    let is_system_call = note == Note::Purpose(Purpose::SystemCall);
    let options = if is_system_call { Options::NOMEM } else { Options::NOMEM | Options::READONLY };
    let orders = |effect: &SideEffect| {
        matches!(effect, SideEffect::Barrier | SideEffect::InterruptMask | SideEffect::Trap)
    };
    side_effect(note).filter(|effect| orders(effect) && subject.has(options)).map(Breach::Unordered)
}

fn impure(subject: &Subject, note: Note) -> Option<Breach> {
    // A block may copy out the flags that it has set itself, or save and restore them.
    let is_own_flags = matches!(note, Note::Purpose(Purpose::FlagsRead | Purpose::ControlWrite))
        && subject.listing.lines.len() > 2;
    let effect =
        side_effect(note).filter(|&effect| effect != SideEffect::Barrier && !is_own_flags)?;
    subject.has(Options::PURE).then_some(Breach::Impure(effect))
}
