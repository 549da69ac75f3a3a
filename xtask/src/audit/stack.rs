//! The rules for the stack pointer, and for what lies above and below it.

use super::registers::holds_an_input;
use super::subject::Subject;
use crate::machine::follow::{Note, Origin, Place, State};
use crate::model::audit::{Breach, Finding, StackFault};
use itertools::Itertools;

pub fn findings(subject: &Subject) -> Vec<Finding> {
    // A block that never ends may do with the function's frame as it likes.
    let returns = subject.exits().next().is_some();
    let register = subject.code.description.convention.stack_pointer;
    let within = subject.record.notes.iter().filter_map(|&(site, note)| {
        let fault = match note {
            Note::Store(place @ Place::CallersFrame(_)) if returns && !subject.owns(place) => {
                StackFault::WritesFrame
            }
            Note::StoresThroughFramePointer if returns => StackFault::WritesFrame,
            Note::RaisesStack if returns && subject.keeps(register) => StackFault::Raised,
            Note::MisalignedAccess => StackFault::MisalignedAccess,
            Note::MisalignedCall => StackFault::MisalignedCall,
            _ => return None,
        };
        Some(subject.finding(Breach::Stack(fault), site))
    });
    within.chain(subject.exits().filter_map(|exit| stack_pointer(subject, &exit.state))).collect()
}

/// Where callees may remove their arguments, a lone one is taken to remove what would be left.
pub fn let_callee_pop(subject: &mut Subject) {
    let calls = subject.record.notes.iter().filter(|(_, note)| *note == Note::Call);
    let Ok(&(site, _)) = calls.exactly_one() else { return };
    let left = subject.exits().map(|exit| left_to_callees(subject, &exit.state)).max().flatten();
    if let Some(bytes) = left {
        subject.code.steps[site].callee_pops = bytes;
        subject.follow_again();
    }
}

fn left_to_callees(subject: &Subject, exit: &State) -> Option<u64> {
    let register = subject.code.description.convention.stack_pointer;
    let rise = subject.words.distance(subject.record.start.get(register), exit.get(register))?;
    let may_pop = subject.facts.has_callees_that_pop && subject.notes(Note::Call);
    (may_pop && rise < 0).then_some(rise.unsigned_abs() as u64)
}

/// `asm.rules.stack-below-sp`.
fn stack_pointer(subject: &Subject, exit: &State) -> Option<Finding> {
    let register = subject.code.description.convention.stack_pointer;
    let last = exit.get(register);
    let site = exit.changer(register).filter(|_| last != subject.record.start.get(register))?;
    if holds_an_input(subject, register, exit) && subject.listing.lines.len() == 1 {
        return Some(subject.finding(Breach::SetsReserved { name: subject.name(register) }, site));
    }
    let is_lost_to_callee = matches!(subject.words.origin(last, u128::MAX), Some(Origin::Overwritten(own)) if subject.notes(Note::KeepsStackIn(own)));
    // Another context can hand back only a stack pointer that it was told of.
    let is_switched_back = subject.notes(Note::SwitchesStack)
        && !subject.words.is_of_entry(last)
        && !is_lost_to_callee
        && (exit.has_run_unseen_code || subject.notes(Note::SavesStackPointer));
    let is_unknown = is_switched_back
        || subject.switches_mode_before(site)
        || subject.notes(Note::LosesStack)
        || (subject.notes(Note::PushesInLoop) && !subject.words.is_of_entry(last))
        || subject.notes(Note::Unknown)
        || left_to_callees(subject, exit).is_some();
    (!is_unknown).then(|| subject.finding(Breach::StackPointer, site))
}
