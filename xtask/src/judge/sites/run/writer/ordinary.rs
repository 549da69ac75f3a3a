//! The loads, stores and copies of a path that are no sites.

use super::{FIRST_PAGE, Store, Writer};
use crate::judge::sites::run::draw::Draw;
use crate::judge::sites::run::memory::{self, Byte, Bytes, Cell, Found, Ordinary};
use crate::judge::sites::run::script::{Call, Event, Kind, Pointer};
use crate::listing::ir::Promised;
use crate::listing::ir::evaluate::partial::{Data, Datum, End};
use smallvec::smallvec;

const LONGEST_COPY: u128 = 512;

impl Writer<'_, '_, '_> {
    pub(super) fn load(
        &mut self,
        step: usize,
        promised: Option<&Promised>,
        from: Datum,
        bits: u8,
    ) -> Result<Datum, End> {
        let description = self.subject.translation.description;
        let bytes = self.read(step, from, bits.div_ceil(8).into(), |draw| {
            let value = promised.map_or(Some(draw.junk()), |own| draw.value(own))?;
            Some(memory::to_bytes(Datum::Known(value), bits, description.endian))
        })?;
        match memory::from_bytes(&bytes, description.pointer_bits, description.endian) {
            _ if !bits.is_multiple_of(8) => Ok(Datum::Unknown),
            Datum::Known(value) if promised.is_some_and(|own| !own.allows(value)) => {
                Err(End::Undefined)
            }
            datum => Ok(datum),
        }
    }

    /// `choose` gives the bytes that the path has not touched before, or leaves them unknown.
    pub(super) fn read(
        &mut self,
        step: usize,
        from: Datum,
        count: u64,
        choose: impl FnOnce(&mut Draw) -> Option<Bytes>,
    ) -> Result<Bytes, End> {
        let (subject, own) = (self.subject, self.subject.step(step));
        let is_constant =
            own.memory.as_ref().is_some_and(|own| own.is_private && own.address.is_global());
        let start = match from {
            Datum::Local(address) => {
                if let Some((event, offset)) = self.locals.unread_result(address, count)
                    && let Kind::Call(Call { in_memory: Some((_, result)), .. }) =
                        &mut self.script.events[event].kind
                    && let Some(chosen) = choose(&mut self.draw)
                {
                    result.extend(
                        (offset..).zip(&chosen).filter_map(|(at, byte)| Some((at, byte.known()?))),
                    );
                    self.locals.write(address, &chosen)?;
                }
                return self.locals.read(address, count);
            }
            Datum::Known(address) if !is_constant => address as u64,
            _ => return Ok(smallvec![Byte::Unknown; count as usize]),
        };
        let mut bytes = smallvec::SmallVec::<[_; 16]>::new();
        self.touch(step, start, count, false, |cell| bytes.push(cell.value()))?;
        if bytes.contains(&None)
            && let Some(chosen) = choose(&mut self.draw)
        {
            let after = self.script.events.iter().rposition(|event| {
                let site = subject.step(event.step);
                site.atomic().is_some() && site.keeps_below(own) && !own.is_apart_by_scope(site)
            });
            let mut both = bytes.iter_mut().zip(chosen);
            self.touch(step, start, count, false, |cell| {
                if let Some((vacant @ None, Byte::Known(byte))) = both.next() {
                    (cell.found, *vacant) = (Some(Found { byte, after }), Some(Byte::Known(byte)));
                }
            })?;
        }
        Ok(bytes.into_iter().map(|own| own.unwrap_or(Byte::Unknown)).collect())
    }

    pub(super) fn store(&mut self, step: usize, to: Datum, bytes: &[Byte]) -> Result<Data, End> {
        match to {
            Datum::Local(address) => {
                self.locals.write(address, bytes)?;
                self.unsettle(address..address + bytes.len() as u64, Some(step));
            }
            Datum::Known(address) => {
                let (start, count) = (address as u64, bytes.len() as u64);
                let (mut rest, mut first_write) = (bytes.iter(), None);
                self.touch(step, start, count, true, |cell| {
                    first_write.get_or_insert(cell.written.len());
                    cell.written.extend(rest.next().copied())
                })?;
                let description = self.subject.translation.description;
                if let (Some(Byte::OfLocal(_)), Some(write)) = (bytes.first(), first_write) {
                    let to =
                        memory::from_bytes(bytes, description.pointer_bits, description.endian);
                    self.exposed.extend(to.local().map(|to| (Pointer::InMemory(start, write), to)));
                }
                // The back end drops a store of `undef`, and may leave out a part of any other.
                let is_computed = bytes.iter().all(|own| own.known().is_none())
                    && self
                        .subject
                        .step(step)
                        .stored_value()
                        .is_some_and(|own| own.starts_with('%'));
                self.unordered.push(Store { step, bytes: start..start + count, is_computed });
            }
            Datum::Unknown => return Err(End::Lost),
        }
        Ok(Data::new())
    }

    pub(super) fn bulk(
        &mut self,
        step: usize,
        to: Datum,
        count: Datum,
        bytes: impl FnOnce(&mut Self, u64) -> Result<Bytes, End>,
    ) -> Result<Data, End> {
        match (count.known().filter(|&count| count <= LONGEST_COPY), to) {
            (Some(count), _) => {
                bytes(self, count as u64).and_then(|own| self.store(step, to, &own))
            }
            (None, Datum::Local(address)) => self.forget(address),
            (None, _) => Err(End::Lost),
        }
    }

    /// The back end may take pointers of different origins to be apart, which chosen ones need not
    /// be. So a path ends before it writes a byte that two of them reach.
    fn touch(
        &mut self,
        step: usize,
        start: u64,
        count: u64,
        writes: bool,
        mut visit: impl FnMut(&mut Ordinary),
    ) -> Result<(), End> {
        let own = self.subject.step(step);
        let memory = own
            .memory
            .as_ref()
            .filter(|_| self.is_free(start, FIRST_PAGE))
            .ok_or(End::Undefined)?;
        if !start.is_multiple_of(own.alignment().unwrap_or(1)) {
            return Err(End::Undefined);
        }
        let base = Some(&memory.address.base);
        let is_clear = |address| match self.script.memory.get(&address) {
            Some(Cell::Ordinary(cell)) => cell.base == base || (!writes && cell.written.is_empty()),
            other => other.is_none(),
        };
        if !(start..start + count).all(is_clear) {
            // It may have moved above a site that the back end takes to be elsewhere.
            let is_other_site = |event: &Event| {
                matches!(&event.kind, Kind::Access(site) if site.address < start + count && start < site.bytes().end)
                    && self.subject.step(event.step).memory.as_ref().map(|own| &own.address.base)
                        != base
            };
            return Err(if self.script.events.iter().any(is_other_site) {
                End::Undefined
            } else {
                End::Lost
            });
        }
        for address in start..start + count {
            let fresh =
                || Cell::Ordinary(Ordinary { found: None, written: Default::default(), base });
            if let Cell::Ordinary(cell) = self.script.memory.entry(address).or_insert_with(fresh) {
                cell.base = cell.base.filter(|_| cell.base == base);
                visit(cell);
            }
        }
        Ok(())
    }
}
