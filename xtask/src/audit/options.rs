//! The rules for `nomem`, `readonly`, `nostack` and `pure`, and for how a block ends.

use super::floats::moves_restored_settings;
use super::subject::Subject;
use crate::machine::follow::Note;
use crate::machine::{Delay, Purpose};
use crate::model::audit::{Breach, Finding, SideEffect};
use crate::model::inline_asm::Options;

pub fn findings(subject: &Subject) -> Vec<Finding> {
    let notes = subject.record.notes.iter().flat_map(|&(site, note)| {
        let breaches = [of_access, unordered, impure].map(|rule| rule(subject, site, note));
        breaches.into_iter().flatten().map(move |breach| subject.finding(breach, site))
    });
    let mut findings: Vec<_> = notes.collect();
    if findings.iter().any(|own| own.breach == Breach::Stores) {
        findings.retain(|own| own.breach != Breach::Loads);
    }

    // A callee or a handler may never come back.
    let falls_through = subject
        .record
        .exits
        .iter()
        .any(|exit| exit.falls_through && !exit.state.has_run_unseen_code);
    if falls_through && subject.has(Options::NORETURN) {
        findings.push(subject.finding(Breach::FallsThrough, subject.record.reached.maximum()));
    }
    findings.extend(unfinished(subject));
    findings
}

/// `asm.rules.x86-prefix-restriction`, whose reason holds for all that governs later instructions.
fn unfinished(subject: &Subject) -> Option<Finding> {
    let end = subject.listing.own_end;
    let reaches_past = |&site: &usize| {
        let step = &subject.code.steps[site];
        let has_slot = step.instruction.branch.is_some_and(|own| own.delay != Delay::None);
        let governed = step.effects.as_ref().map_or(0, |own| own.governs).max(has_slot.into());
        site < end && site + governed >= end
    };
    let site = subject.record.reached.ones().find(reaches_past)?;
    Some(subject.finding(Breach::Unfinished, site))
}

/// `asm.rules.mem-same-as-ffi`, `asm.rules.stack-below-sp` and `asm.rules.stack-above-sp`.
fn of_access(subject: &Subject, _: usize, note: Note) -> Option<Breach> {
    let (breach, forbidding) = match note {
        Note::Store(place) if subject.owns(place) => (Breach::UsesStack, Options::NOSTACK),
        Note::Store(_) => (Breach::Stores, Options::NOMEM | Options::READONLY),
        Note::Load(place) if !subject.owns(place) => (Breach::Loads, Options::NOMEM),
        Note::OrdinaryCall if !subject.notes(Note::SwitchesStack) => {
            (Breach::UsesStack, Options::NOSTACK)
        }
        _ => return None,
    };
    subject.has(forbidding).then_some(breach)
}

fn side_effect(note: Note) -> Option<SideEffect> {
    let Note::Purpose(purpose) = note else { return None };
    Some(match purpose {
        Purpose::Barrier => SideEffect::Barrier,
        Purpose::InterruptMask => SideEffect::InterruptMask,
        Purpose::Trap | Purpose::SystemCall => SideEffect::Trap,
        Purpose::ChangingRead | Purpose::FlagsRead => SideEffect::ChangingRead,
        Purpose::ControlWrite | Purpose::ModeSwitch | Purpose::SystemWrite => {
            SideEffect::SystemWrite
        }
    })
}

fn unordered(subject: &Subject, site: usize, note: Note) -> Option<Breach> {
    if note == Note::OrdinaryCall {
        return subject.has(Options::NOMEM).then_some(Breach::Unordered(SideEffect::Call));
    }
    // Many system calls only read, and `readonly` is there for them.
    let is_system_call = note == Note::Purpose(Purpose::SystemCall);
    if is_system_call && !subject.notes_at(site, Note::MayAccessAnything) {
        return None;
    }
    let options = if is_system_call { Options::NOMEM } else { Options::NOMEM | Options::READONLY };
    let orders = |effect: &SideEffect| {
        matches!(effect, SideEffect::Barrier | SideEffect::InterruptMask | SideEffect::Trap)
    };
    side_effect(note).filter(|effect| orders(effect) && subject.has(options)).map(Breach::Unordered)
}

fn impure(subject: &Subject, site: usize, note: Note) -> Option<Breach> {
    // A block may copy out the flags that it has set itself, or save and restore them.
    let restores = || {
        [Purpose::FlagsRead, Purpose::ControlWrite]
            .iter()
            .all(|&own| subject.notes(Note::Purpose(own)))
    };
    let mut changers = subject
        .facts
        .flags
        .iter()
        .filter_map(|flag| Some((flag.register, subject.record.first_changer(flag.register)?)));
    let is_own_flags = match note {
        Note::Purpose(Purpose::FlagsRead) => {
            changers.any(|(flag, at)| at < site || subject.keeps(flag))
        }
        Note::Purpose(Purpose::ControlWrite) => restores(),
        _ => false,
    };
    let effect =
        side_effect(note).filter(|&effect| effect != SideEffect::Barrier && !is_own_flags)?;
    (subject.has(Options::PURE) && !moves_restored_settings(subject, site))
        .then_some(Breach::Impure(effect))
}
