//! The rules for values that a block takes from nowhere: `asm.rules.reg-not-input`.

use super::interface::Bound;
use super::registers::holder;
use super::subject::Subject;
use crate::machine::follow::{Note, Origin, Sink, State};
use crate::machine::{Part, Purpose, Register};
use crate::model::audit::{Breach, Finding, Outcome, StackFault};
use itertools::Itertools;

/// A block that stores so many registers as they are is saving a context.
const SMALLEST_CONTEXT: usize = 3;

pub fn findings(subject: &Subject) -> Vec<Finding> {
    let copied = subject.record.notes.iter().filter_map(|(_, note)| match note {
        Note::Undefined { origin, sink: Sink::Stored { is_copy: true } } => Some(origin),
        _ => None,
    });
    let saves_context = copied.unique().count() >= SMALLEST_CONTEXT;
    let within = subject.record.notes.iter().filter_map(|&(site, note)| {
        let Note::Undefined { origin, sink } = note else { return None };
        let breach = match (origin, sink) {
            (Origin::Entry(register), Sink::Stored { is_copy: true })
                if subject.interface.in_register(register).next().is_none()
                    && (saves_context || is_saved(subject, register, site)) =>
            {
                return None;
            }
            // An exchange whose result is not wanted is there as a barrier.
            (Origin::Entry(register), Sink::Swapped)
                if !subject.interface.in_register(register).any(|own| own.is_result) =>
            {
                return None;
            }
            (Origin::Entry(register), Sink::Destination | Sink::Stored { is_copy: true })
                if is_callers_link(subject, register) =>
            {
                Breach::ReadsLink { name: subject.name(register) }
            }
            _ => undefined(subject, origin, outcome(sink))?,
        };
        Some(subject.finding(breach, site))
    });
    subject.exits().flat_map(|exit| results(subject, &exit.state)).chain(within).collect()
}

fn outcome(sink: Sink) -> Outcome {
    match sink {
        Sink::Stored { .. } | Sink::Swapped => Outcome::StoredValue,
        Sink::Condition => Outcome::Condition,
        Sink::Address | Sink::Destination => Outcome::Address,
        Sink::System => Outcome::SystemState,
    }
}

/// Whether the store at `site` has it in a long list, or it is used meanwhile and then comes back.
fn is_saved(subject: &Subject, register: Register, site: usize) -> bool {
    let effects = subject.code.steps[site].effects.as_ref();
    effects.is_some_and(|own| own.reads.len() >= own.pointers.len() + SMALLEST_CONTEXT)
        || (subject.record.first_changer(register).is_some() && subject.keeps(register))
}

fn results(subject: &Subject, exit: &State) -> Vec<Finding> {
    let check = |output: &Bound| {
        let origin =
            |part: &Part| Some((*part, subject.words.origin(exit.get(part.register), part.mask)?));
        let (part, origin) = output.value.iter().find_map(origin)?;
        let changer = exit.changer(part.register);
        let is_copy = subject.words.is_undefined_copy(exit.get(part.register), part.mask);
        let copies_flags =
            changer.is_some_and(|site| subject.notes_at(site, Note::Purpose(Purpose::FlagsRead)));
        let breach = match origin {
            Origin::Entry(register) if subject.interface.input_in(register).is_some() => {
                undefined(subject, origin, Outcome::Output(output.index))?
            }
            // What copies the flags out fills only a part of a register, and Rust code picks that part.
            Origin::Entry(register) if register == part.register => {
                (!copies_flags).then_some(Breach::Unwritten { output: output.index })?
            }
            Origin::Entry(register) if is_copy && is_callers_link(subject, register) => {
                Breach::ReadsLink { name: subject.name(register) }
            }
            _ => undefined(subject, origin, Outcome::Output(output.index))?,
        };
        Some(subject.finding(breach, changer))
    };
    subject.interface.operands.iter().filter(|own| own.is_result).filter_map(check).collect()
}

fn is_callers_link(subject: &Subject, register: Register) -> bool {
    Some(register) == subject.facts.link && !subject.interface.is_allocated(register)
}

/// `None` if something that the model does not see may have set `origin`, or the block asks for it.
fn undefined(subject: &Subject, origin: Origin, decides: Outcome) -> Option<Breach> {
    let register = match origin {
        Origin::Entry(register) => register,
        Origin::Overwritten(register) => {
            return Some(Breach::Overwritten { holder: holder(subject, register), decides });
        }
        Origin::Stack => return Some(Breach::Stack(StackFault::Unwritten)),
        Origin::ExposedStack => return Some(Breach::Stack(StackFault::Exposed)),
    };
    let has_unknown = subject.notes(Note::Unknown);
    if let Some(input) = subject.interface.input_in(register) {
        return (!has_unknown).then_some(Breach::UpperBits { input: input.index, decides });
    }
    let gives_flags =
        [Purpose::FlagsRead, Purpose::Trap].iter().any(|&own| subject.notes(Note::Purpose(own)));
    let is_excused = subject.code.description.bits(register) <= 4 && (has_unknown || gives_flags);
    (!is_excused).then(|| Breach::Unset { holder: holder(subject, register), decides })
}
