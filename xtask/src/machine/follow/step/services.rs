//! Instructions whose effects depend on a value: the number of a service, a source, or the depth of a stack.

use super::Stepper;
use crate::machine::follow::{Note, Sink, State};
use crate::machine::{Effects, Number, Part, Selector, Service, sign_extend};

impl Stepper<'_> {
    pub(super) fn check_preconditions(
        &mut self,
        site: usize,
        effects: &Effects,
        state: &mut State,
    ) {
        (self.site, self.predicate) = (site, None);
        if let Some(result) = effects.may_skip.filter(|_| self.code.steps[site].never_skips)
            && self.words.undefined(state.get(self.entry.real(result.register))) & result.mask
                == result.mask
        {
            self.note(Note::MayNeedArgument);
            self.clobber(result, &[], None, state);
        }
        // A callee may have left its result on the stack.
        if let Some((register, depths)) = &effects.depths
            && let Some(depth) = self.words.as_constant(state.get(*register))
            && let Ok(depth) =
                i8::try_from(sign_extend(depth, self.code.description.bits(*register)))
            && !depths.contains(&depth)
            && !self.notes.iter().any(|own| matches!(own.1, Note::Call | Note::Unknown))
        {
            self.note(Note::OutOfBounds);
        }
    }

    /// Does what the service adds to the effects. `None` if the number is no constant that `selector` lists.
    pub(super) fn select(
        &mut self,
        selector: &Selector,
        effects: &Effects,
        state: &State,
    ) -> Option<Service> {
        let number = match selector.number {
            Number::In(register) => self.part(Part::low(register, 32), state),
            Number::Fixed(number) => self.words.constant(number.into(), 32),
        };
        let constant = self.words.as_constant(number);
        let listed = selector.services.iter().find(|own| Some(own.0.into()) == constant);
        let service = listed.map(|&(_, service)| service);
        match service {
            Some(Service::Plain) => {}
            Some(Service::ReadsArgument) => {
                let argument = self.part(selector.argument, state);
                self.sink(argument, Sink::System);
            }
            Some(Service::LoadsThroughArgument | Service::StoresThroughArgument) => {
                let buffer = self.part(selector.argument, state);
                let loads = service == Some(Service::LoadsThroughArgument);
                // A null pointer goes with a length of zero.
                if self.words.as_constant(buffer) != Some(0) {
                    self.access(buffer, 1, if loads { Note::Load } else { Note::Store }, state);
                }
            }
            // Other threads may read what was stored before this one ends.
            Some(Service::NeverReturns) => self.note(Note::MayAccessAnything),
            None if effects.enters_handler() => self.note(Note::MayAccessAnything),
            None => {
                let argument = self.part(selector.argument, state);
                if self.words.undefined(argument) != 0 {
                    self.note(Note::MayNeedArgument);
                }
            }
        }
        service
    }
}
