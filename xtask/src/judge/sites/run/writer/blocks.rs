//! The `asm!` blocks of a path.

use super::Writer;
use crate::judge::sites::run::blocks::{Plan, Seat};
use crate::judge::sites::run::memory::Cell;
use crate::judge::sites::run::script::{Block, Kind, Pointer};
use crate::listing::ir::Promised;
use crate::listing::ir::evaluate::partial::{Data, Datum, End};
use crate::machine::Scalar;

impl Writer<'_, '_, '_> {
    pub(super) fn block(
        &mut self,
        step: usize,
        plan: &Plan,
        arguments: &[Datum],
    ) -> Result<Data, End> {
        let outputs = plan.outputs();
        let input = |number: usize| {
            arguments.get(number - outputs.len()).copied().unwrap_or(Datum::Unknown)
        };
        let call = plan.call(|number| input(number).known());
        let results = (0..outputs.len()).map(|number| {
            let value = match (outputs[number].seat, outputs[number].tied_input) {
                (Seat::Shown(_), _) if plan.is_pure => {
                    call.and_then(|own| plan.result(own, number))
                }
                (Seat::Shown(bits), _) => self.draw.value(&Promised::any(Scalar::integer(bits))),
                (_, Some(tied)) => return input(tied),
                (_, None) => None,
            };
            value.map_or(Datum::Unknown, Datum::Known)
        });
        let results = Data::from_iter(results);
        let is_followed = |seat| matches!(seat, Seat::Shown(_) | Seat::Hidden(_));
        let is_compared = |number: usize| match plan.operands[number].seat {
            Seat::Text => true,
            seat => is_followed(seat) && input(number).known().is_some(),
        };
        if plan.is_pure {
            let is_whole = plan.inputs().all(|(number, _)| is_compared(number));
            let written = self.script.memory.iter().filter_map(|(&address, cell)| match cell {
                Cell::Ordinary(cell) => Some((address, cell.written.last()?.known())),
                Cell::OfSite(_) => None,
            });
            let witness = call.filter(|_| is_whole).map(|call| plan.witness(call, written));
            self.script.pure_calls.extend(witness.map(|own| (step, own)));
            return Ok(results);
        }
        let inputs = plan.inputs().map(|(number, _)| input(number));
        let values = results.iter().copied().chain(inputs).map(Datum::known).collect();
        self.add(step, Kind::Block(Block { values }))?;
        if self.subject.step(step).reads() {
            let given = plan.inputs().filter(|(_, own)| is_followed(own.seat));
            let locals = given
                .filter_map(|(number, _)| Some((Pointer::Operand(number), input(number).local()?)));
            self.show_locals(locals, false);
        }
        if let Some(event) = self.script.events.last_mut() {
            let is_seen = |number| event.shows(Pointer::Operand(number));
            event.has_values =
                plan.inputs().all(|(number, _)| is_compared(number) || is_seen(number));
        }
        Ok(results)
    }
}
