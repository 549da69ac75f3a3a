//! What ordinary stores must have put in memory when a replay reaches an event.

use super::Replay;
use super::blocks::any_register;
use crate::judge::sites::run::memory::{Byte, Cell};
use crate::judge::sites::run::script::{Pointer, Sight};
use crate::machine::mask;
use crate::machine::run::State;
use crate::model::execution::Halt;
use crate::model::fault::Departure;
use itertools::Itertools;

impl Replay<'_, '_, '_> {
    pub(super) fn check_payload(&mut self, index: usize, state: &State) -> Result<(), Halt> {
        let event = &self.script.events[index];
        if let Some(values) = self.unwritten(&event.published) {
            return Err(self.depart(Departure::Payload, index, Some(values)));
        }
        let is_written = |address| self.memory.contains_key(&address);
        let is_whole = event.computed.iter().all(|bytes| bytes.clone().any(is_written))
            && (0..event.sights.len()).all(|own| self.is_in_sight(&event.sights, own, state));
        if is_whole { Ok(()) } else { Err(self.depart(Departure::Payload, index, None)) }
    }

    /// The first of `writes` that memory does not show: its byte, and the one that is there.
    pub(super) fn unwritten(&self, writes: &[(u64, usize)]) -> Option<[u128; 2]> {
        writes.iter().find_map(|&(address, write)| {
            let Cell::Ordinary(cell) = &self.script.memory[&address] else { return None };
            // A later store may have moved up into the stretch that the site guards.
            let (own, mut allowed) = (self.byte(address), cell.written[write..].iter());
            let due = cell.written[write].known()?;
            let is_lost = allowed.all(|byte| matches!(byte, Byte::Known(other) if *other != own));
            is_lost.then_some([due.into(), own.into()])
        })
    }

    /// A local that another local points to is judged with that one.
    fn is_in_sight(&self, sights: &[Sight], index: usize, state: &State) -> bool {
        let holds = |pointer: u128| self.holds(sights, index, pointer, state);
        match sights[index].pointer {
            Pointer::Operand(number) => {
                let choices = self.binding.as_ref().map(|own| &own.registers[number][..]);
                any_register(choices.unwrap_or_default(), state, holds)
            }
            Pointer::StoredBy(event) => self.passages[event].stored.is_none_or(holds),
            Pointer::InMemory(address, write) => match &self.script.memory[&address] {
                Cell::Ordinary(cell) if cell.written.len() == write + 1 => {
                    holds(self.read(address, state.description.pointer_bits))
                }
                _ => true,
            },
            Pointer::InLocal(..) | Pointer::Overwritten => true,
        }
    }

    fn holds(&self, sights: &[Sight], index: usize, pointer: u128, state: &State) -> bool {
        let pointer_bits = state.description.pointer_bits;
        let read = |distance: i64, bits| {
            let address = ((pointer & mask(pointer_bits)) as u64).wrapping_add_signed(distance);
            state.read(address, bits).unwrap_or_else(|| self.read(address, bits))
        };
        let is_pointee =
            |own: &Sight| matches!(own.pointer, Pointer::InLocal(holder, _) if holder == index);
        let leads_there = |own: usize| match sights[own].pointer {
            Pointer::InLocal(_, distance) => {
                self.holds(sights, own, read(distance, pointer_bits), state)
            }
            _ => true,
        };
        sights[index].bytes.iter().all(|&(distance, due)| read(distance, 8) == due.into())
            && sights.iter().positions(is_pointee).all(leads_there)
    }
}
