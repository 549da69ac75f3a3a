//! Plays the other thread at the accesses of sites, and holds each store to the script.

use super::Replay;
use crate::judge::sites::run::memory::{self, Cell};
use crate::judge::sites::run::script::{Access, Setback};
use crate::listing::ir::evaluate::partial::{Datum, End};
use crate::machine::run::{Reservation, State};
use crate::machine::{MicroOp, mask};
use crate::model::execution::Halt;
use crate::model::fault::Departure;

impl<'r> Replay<'r, '_, '_> {
    pub(super) fn event_of(
        &self,
        operation: &MicroOp,
        address: u64,
    ) -> Option<(usize, &'r Access)> {
        let bits = operation.bits_read().or(operation.bits_written()).unwrap_or(8);
        let is_of_site = |offset| {
            matches!(self.script.memory.get(&address.wrapping_add(offset)), Some(Cell::OfSite(_)))
        };
        (0..u64::from(bits / 8)).any(is_of_site).then(|| self.event_at(address, bits))?
    }

    /// For an access that is of no open event. A script that is cut short may have one more.
    pub(super) fn repeats_volatile_read(&self, operation: &MicroOp, address: u64) -> bool {
        let is_volatile =
            |index: usize| self.subject.step(self.script.events[index].step).atomic().is_none();
        let here = || self.script.accesses().filter(|(_, own)| own.address == address);
        matches!(operation, MicroOp::Load { .. })
            && self.script.end != End::Lost
            && matches!(self.script.memory.get(&address), Some(Cell::OfSite(_)))
            && here().next().is_some()
            && here().all(|(index, _)| is_volatile(index) && self.passages[index].end.is_some())
    }

    /// The first open event that an access may be of. An update of a narrow atomic may take its word.
    fn event_at(&self, address: u64, bits: u8) -> Option<(usize, &'r Access)> {
        let end = address.saturating_add((bits / 8).into());
        let mut open = self.script.accesses().filter(|(own, _)| self.passages[*own].end.is_none());
        open.find(|&(index, access)| {
            let step = self.subject.step(self.script.events[index].step);
            let is_word = bits == 32 && access.address & !3 == address && access.bits < 32;
            (access.address <= address && end <= access.bytes().end)
                || (is_word && step.reads() && step.writes())
        })
    }

    /// `operation` is about to access the bytes of an open event, from `address` on.
    pub(super) fn approach(
        &mut self,
        index: usize,
        access: &'r Access,
        operation: &MicroOp,
        address: u64,
        state: &State,
    ) -> Result<Reservation, Halt> {
        let step = self.subject.step(self.script.events[index].step);
        let passage = &mut self.passages[index];
        let setback = access.setback.filter(|_| !passage.is_past_setback);
        match (operation, setback) {
            // It is left over from a site that has found no need to store.
            (MicroOp::StoreConditional { .. }, _) if !passage.has_attempted => {
                return Ok(Reservation::Kept);
            }
            (MicroOp::StoreConditional { .. }, Some(setback)) => {
                passage.is_past_setback = true;
                if setback == Setback::Spurious {
                    self.end(index, state)?;
                }
                return Ok(Reservation::Lost);
            }
            _ => {}
        }
        // A plain load may only fetch the first guess of a loop.
        let counts = !matches!(operation, MicroOp::Load { .. }) || !step.writes();
        let mut is_last_attempt = true;
        if operation.bits_read().is_some() {
            // An instruction that reads and writes at once cannot be disturbed.
            passage.is_past_setback |= operation.bits_written().is_some();
            passage.has_attempted = true;
            let setback = setback.filter(|_| !passage.is_past_setback);
            let earlier = if let Some(Setback::Retry(own)) = setback { Some(own) } else { None };
            is_last_attempt = setback.is_none();
            if counts {
                passage.read(operation, &self.barriers);
            }
            if let Some(found) = earlier.or(access.found) {
                self.memory.extend(self.bytes(access.address, access.bits, found));
            }
        }
        match (access.written, operation.bits_read(), operation.bits_written()) {
            (None, Some(bits), _)
                if counts && is_last_attempt && self.completes(index, access, address, bits) =>
            {
                self.end(index, state)?
            }
            (Some(_), _, Some(_)) if access.found.is_none() || self.passages[index].is_read() => {
                self.passages[index].write(operation);
                self.writing = Some((index, access));
            }
            _ => {}
        }
        Ok(Reservation::Kept)
    }

    /// A volatile access of two words may take an instruction for each.
    fn completes(&mut self, index: usize, access: &Access, address: u64, bits: u8) -> bool {
        let is_atomic = self.subject.step(self.script.events[index].step).atomic().is_some();
        if is_atomic || access.bits <= self.subject.translation.description.word_bits {
            return true;
        }
        let covered = &mut self.passages[index].covered;
        *covered |= (mask(bits / 8) << (address - access.address)) as u16;
        covered.count_ones() == u32::from(access.bits / 8)
    }

    fn changes(&self, &(address, byte): &(u64, u8)) -> bool {
        self.byte(address) != byte
    }

    pub(super) fn store_of_site(
        &mut self,
        index: usize,
        access: &Access,
        (address, bits): (u64, u8),
        pattern: u128,
        state: &State,
    ) -> Result<(), Halt> {
        let (own, beside): (Vec<_>, Vec<_>) =
            self.bytes(address, bits, pattern).partition(|own| access.bytes().contains(&own.0));
        if beside.iter().any(|own| self.changes(own)) {
            return Err(self.depart(Departure::Neighbours, index, None));
        }
        self.memory.extend(own);
        if !self.completes(index, access, address, bits) {
            return Ok(());
        }
        let (stored, all) = (self.read(access.address, access.bits), mask(access.bits));
        self.passages[index].stored = Some(stored);
        match access.written {
            Some(Datum::Known(due)) if due & all != stored => {
                Err(self.depart(Departure::Value, index, Some([due & all, stored])))
            }
            _ => self.end(index, state),
        }
    }

    pub(super) fn ordinary_store(
        &mut self,
        address: u64,
        bits: u8,
        pattern: u128,
        state: &State,
    ) -> Result<(), Halt> {
        self.reach(address)?;
        let image = self.subject.image;
        let links_record = image.processor().exception_chain().is_some_and(|own| {
            address.wrapping_sub(state.get(own) as u64)
                < (state.description.pointer_bits / 8).into()
        });
        let is_forbidden = |&(address, _): &(u64, u8)| match self.script.memory.get(&address) {
            Some(Cell::OfSite(_)) => true,
            Some(Cell::Ordinary(cell)) if !cell.written.is_empty() => false,
            _ => self.script.end != End::Lost && memory::is_free(address, image.map()),
        };
        let mut forbidden = self.bytes(address, bits, pattern).filter(is_forbidden);
        match (!links_record && forbidden.any(|own| self.changes(&own)), &self.script.end) {
            (false, _) => {
                self.memory.extend(self.bytes(address, bits, pattern));
                Ok(())
            }
            // It may be a site from beyond the end of the script, which has moved up.
            (true, End::Lost) if self.event_at(address, bits).is_none() => Err(Halt::Trap),
            (true, _) => {
                let due = self.open().next().map_or(self.script.events.len(), |(own, _)| own);
                Err(self.depart(Departure::Writes, due, None))
            }
        }
    }
}
