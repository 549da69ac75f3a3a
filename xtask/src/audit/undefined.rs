//! The rules for values that a block takes from nowhere: `asm.rules.reg-not-input`.

use super::interface::Bound;
use super::registers::holder;
use super::subject::Subject;
use crate::machine::follow::{Note, Origin, Sink, State, Step};
use crate::machine::{Part, Purpose, Register, mask};
use crate::model::audit::{Breach, Finding, Gap, Outcome, StackFault};
use crate::model::inline_asm::Options;
use itertools::Itertools;

/// A block that stores so many registers as they are is saving a context.
const SMALLEST_CONTEXT: usize = 3;
/// Fewer will do of those that a callee preserves, since a switch of context needs no others.
const SMALLEST_PRESERVED_CONTEXT: usize = 2;

/// The instructions that store registers which nothing has set, so many that they are taken for a context.
fn context_stores(subject: &Subject) -> Vec<usize> {
    let copies = subject.record.notes.iter().filter_map(|&(site, note)| match note {
        Note::Undefined {
            origin: Origin::Entry(register),
            sink: Sink::Stored { is_copy: true },
        } if is_foreign(subject, register) => Some((site, register)),
        _ => None,
    });
    let is_context = make_a_context(subject, copies.clone().map(|own| own.1));
    let has_long_list = |&site: &usize| {
        subject.code.steps[site].effects.as_ref().is_some_and(|effects| {
            let listed = effects.reads.iter().filter_map(|parts| Some(parts.first()?.register));
            let listed =
                listed.filter(|own| is_foreign(subject, *own) && !effects.implicit.contains(own));
            make_a_context(subject, listed)
        })
    };
    let unsaved = copies.filter(|&(_, register)| !is_saved(subject, register));
    unsaved.map(|(site, _)| site).filter(|site| is_context || has_long_list(site)).collect()
}

fn make_a_context(subject: &Subject, registers: impl Iterator<Item = Register>) -> bool {
    let is_preserved = |&&register: &&Register| {
        let mut overwritten = subject.facts.conventions[0].iter();
        subject.facts.link == Some(register)
            || !overwritten.any(|own| own.overlaps(Part::low(register, 1)))
    };
    let registers = registers.unique().collect_vec();
    registers.len() >= SMALLEST_CONTEXT
        || registers.iter().filter(is_preserved).count() >= SMALLEST_PRESERVED_CONTEXT
}

/// An instruction such as `bsr` leaves its result unwritten for one input, which callers mostly rule out.
/// If that makes for a finding, they are taken to.
pub fn trust_inputs(subject: &mut Subject) {
    let may_skip = |step: &Step| step.effects.as_ref().is_some_and(|own| own.may_skip.is_some());
    if subject.code.steps.iter().any(may_skip) && !findings(subject).is_empty() {
        subject.code.steps.iter_mut().for_each(|step| step.never_skips = true);
        subject.follow_again();
    }
}

pub fn gap(subject: &Subject) -> Option<Gap> {
    subject.instruction(*context_stores(subject).first()?).map(Gap::SavesContext)
}

pub fn findings(subject: &Subject) -> Vec<Finding> {
    let context = context_stores(subject);
    let within = subject.record.notes.iter().filter_map(|&(site, note)| {
        let Note::Undefined { origin, sink } = note else { return None };
        let breach = match (origin, sink) {
            (Origin::Entry(register), Sink::Stored { is_copy: true } | Sink::System)
                if is_foreign(subject, register)
                    && (context.contains(&site) || is_saved(subject, register)) =>
            {
                return None;
            }
            // An exchange through one register, whose result is not wanted, is there as a barrier.
            (Origin::Entry(register), Sink::Swapped)
                if !subject.interface.in_register(register).any(|own| own.is_result)
                    && subject.code.steps[site]
                        .instruction
                        .writes
                        .iter()
                        .any(|own| own.0 == register) =>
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

/// Whether no operand takes it up.
fn is_foreign(subject: &Subject, register: Register) -> bool {
    subject.interface.in_register(register).next().is_none()
}

/// Whether it is used meanwhile, and then comes back.
fn is_saved(subject: &Subject, register: Register) -> bool {
    subject.record.first_changer(register).is_some() && subject.keeps(register)
}

fn results(subject: &Subject, exit: &State) -> Vec<Finding> {
    let check = |output: &Bound| {
        let origin =
            |part: &Part| Some((*part, subject.words.origin(exit.get(part.register), part.mask)?));
        let (part, origin) = output.value.iter().find_map(origin)?;
        let changer = exit.changer(part.register);
        let is_copy = subject.words.is_undefined_copy(exit.get(part.register), part.mask);

        let breach = match origin {
            Origin::Entry(register) if subject.interface.input_in(register).is_some() => {
                undefined(subject, origin, Outcome::Output(output.index))?
            }

            Origin::Entry(register) if register == part.register => {
                (!is_read_in_part(subject, output, exit))
                    .then_some(Breach::Unwritten { output: output.index })?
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

/// Whether a part of the output is written, and Rust code can be expected to pick that part: its type says
/// so, or it is a copy of the flags, which fills no register.
fn is_read_in_part(subject: &Subject, output: &Bound, exit: &State) -> bool {
    let has_defined_bits = |part: &Part| {
        let word = exit.get(part.register);
        !subject.words.undefined(word) & part.mask & mask(subject.words.width(word)) != 0
    };
    let copies_flags = |&(site, note): &(usize, Note)| {
        let mut written = subject.code.steps[site].instruction.writes.iter();
        note == Note::Purpose(Purpose::FlagsRead)
            && written.any(|own| own.0 == output.whole[0].register)
    };
    output.value.iter().any(has_defined_bits)
        && (output.may_be_uninit || subject.record.notes.iter().any(copies_flags))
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
        Origin::FurtherResult(register) => {
            let breach = Breach::FurtherResult { holder: holder(subject, register), decides };
            return (!subject.notes(Note::SwitchesStack)).then_some(breach);
        }
        Origin::Preserved(register) => {
            let breach = Breach::LeftToCallee { holder: holder(subject, register), decides };
            return (!subject.notes(Note::SwitchesStack)).then_some(breach);
        }
        Origin::Frame => {
            // Under `nomem` the load is reported as such.
            let is_excused = subject.has(Options::NOMEM)
                || subject.notes(Note::LosesStack)
                || subject.notes(Note::Purpose(Purpose::ModeSwitch));
            return (!is_excused).then_some(Breach::Stack(StackFault::ReadsFrame));
        }
        Origin::Stack => return Some(Breach::Stack(StackFault::Unwritten)),
        Origin::ExposedStack => return Some(Breach::Stack(StackFault::Exposed)),
    };
    let has_unknown = subject.notes(Note::Unknown);
    if let Some(input) = subject.interface.input_in(register) {
        return (!has_unknown).then_some(Breach::UpperBits { input: input.index, decides });
    }
    let is_tested = subject.notes(Note::Undefined { origin, sink: Sink::Condition });
    if is_tested && subject.facts.link_describes_exceptions && is_callers_link(subject, register) {
        return Some(Breach::ReadsLink { name: subject.name(register) });
    }
    let is_flag = subject.code.description.bits(register) <= 4
        || subject.facts.flags.iter().any(|part| part.register == register);
    let is_only_copied = subject.notes(Note::Purpose(Purpose::FlagsRead))
        && !subject.notes(Note::UsesFlag(register));
    let is_excused =
        is_flag && (has_unknown || is_only_copied || subject.notes(Note::Purpose(Purpose::Trap)));
    (!is_excused).then(|| Breach::Unset { holder: holder(subject, register), decides })
}
