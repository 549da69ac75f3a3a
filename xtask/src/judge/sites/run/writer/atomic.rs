//! The atomics, fences and volatile accesses of a path.

use super::Writer;
use crate::judge::sites::roles::selects;
use crate::judge::sites::run::memory::{self, Cell};
use crate::judge::sites::run::script::{Access, Kind, Pointer, Setback, Weak};
use crate::listing::ir::evaluate::partial::{Data, Datum, End};
use crate::listing::ir::{Atomic, AtomicKind, Promised};
use crate::machine::library::operator_named;
use crate::machine::mask;
use crate::model::atomic::Ordering;
use smallvec::smallvec;

/// What an atomic finds in the end, what it writes, and what happens to its first attempt.
type Course = (u128, Option<Datum>, Option<Setback>);

fn releases(atomic: &Atomic) -> bool {
    atomic.ordering.is_some_and(Ordering::releases)
}

impl Writer<'_, '_, '_> {
    pub(super) fn atomic(
        &mut self,
        step: usize,
        promised: Option<&Promised>,
        pointer: Datum,
        [value, expected]: [Datum; 2],
    ) -> Result<Data, End> {
        let (subject, own) = (self.subject, self.subject.step(step));
        let atomic = own.atomic().ok_or(End::Lost)?;
        let Some(bits) = atomic.width.map(|width| width.bits() as u8) else {
            let ordered =
                self.unordered.extract_if(.., |store| own.keeps_above(subject.step(store.step)));
            self.fenced.extend(ordered);
            self.locals.fences += usize::from(releases(atomic));
            self.script.fences.push((step, self.script.events.len()));
            return Ok(Data::new());
        };
        if pointer.local().is_some() {
            return self.on_stack(step, atomic, bits, pointer, [value, expected]);
        }
        if atomic.kind == AtomicKind::Store {
            return self.access(step, pointer, bits, None, Some(value), None).map(|()| Data::new());
        }
        let drawn = self.find(pointer, promised)?;
        let (found, written, setback) = match atomic.kind {
            AtomicKind::CompareExchange => {
                let expected = expected.known().ok_or(End::Lost)?;
                let course = self.exchange(atomic, expected, value, drawn);
                self.draw.latest.take_if(|_| course.0 == expected);
                course
            }
            AtomicKind::Rmw => self.update(atomic, value, drawn, bits).ok_or(End::Lost)?,
            _ => (drawn, None, None),
        };
        self.access(step, pointer, bits, Some(found), written, setback)?;
        self.turn(usize::MAX, usize::from(written.is_some()) + 2 * usize::from(setback.is_some()));
        Ok(smallvec![Datum::Known(found), Datum::Known(written.is_some().into())])
    }

    /// The assembly has its locals at addresses of its own, so no other thread is played there.
    fn on_stack(
        &mut self,
        step: usize,
        atomic: &Atomic,
        bits: u8,
        pointer: Datum,
        [value, expected]: [Datum; 2],
    ) -> Result<Data, End> {
        let found = self.load(step, None, pointer, bits)?;
        let new = match atomic.kind {
            AtomicKind::Store => Some(value),
            AtomicKind::CompareExchange => {
                let (found, expected) = found.known().zip(expected.known()).ok_or(End::Lost)?;
                (found == expected).then_some(value)
            }
            AtomicKind::Rmw => {
                let apply = |(old, operand): (u128, u128)| {
                    Some(operator_named(atomic.operation)?.apply(old, operand & mask(bits), bits))
                };
                Some(
                    found
                        .known()
                        .zip(value.known())
                        .and_then(apply)
                        .map_or(Datum::Unknown, Datum::Known),
                )
            }
            AtomicKind::Load | AtomicKind::Fence => None,
        };
        if let Some(new) = new {
            let endian = self.subject.translation.description.endian;
            self.store(step, pointer, &memory::to_bytes(new, bits, endian))?;
        }
        Ok(smallvec![found, Datum::Known(new.is_some().into())])
    }

    /// Only one weak one on a path has its store fail, since each may give up or try again.
    fn exchange(&mut self, atomic: &Atomic, expected: u128, new: Datum, other: u128) -> Course {
        let mut random = self.draw.choice();
        let found = if random.bool() { expected } else { other };
        let written = (found == expected).then_some(new);
        let can_fail = self.subject.translation.rules.reservations.is_some();
        if !can_fail || random.u8(..3) > 0 || (atomic.weak && self.has_failed_weakly) {
            return (found, written, None);
        }
        self.has_failed_weakly |= atomic.weak;
        match (atomic.weak, self.weak) {
            (true, Weak::GivesUp) => (expected, None, Some(Setback::Spurious)),
            (true, Weak::TriesAgain) => (expected, Some(new), Some(Setback::Retry(expected))),
            (false, _) => (found, written, Some(Setback::Retry(expected))),
        }
    }

    /// A `fetch_max` or `fetch_min` that changes nothing need not store.
    fn update(&mut self, atomic: &Atomic, operand: Datum, found: u128, bits: u8) -> Option<Course> {
        let operator = operator_named(atomic.operation)?;
        let new = |old| operand.known().map(|own| operator.apply(old, own & mask(bits), bits));
        let stores =
            |old| if selects(atomic) { new(old).map(|new| new != old) } else { Some(true) };
        let written = stores(found)?.then(|| new(found).map_or(Datum::Unknown, Datum::Known));
        let mut random = self.draw.choice();
        let earlier = (written.is_some() && random.bool()).then(|| random.u128(..) & mask(bits));
        Some((found, written, earlier.filter(|&own| stores(own) == Some(true)).map(Setback::Retry)))
    }

    /// What a site reads. It is often what the last one there has read, which keeps a loop spinning.
    pub(super) fn find(
        &mut self,
        pointer: Datum,
        promised: Option<&Promised>,
    ) -> Result<u128, End> {
        let promised = promised.ok_or(End::Lost)?;
        let here = |own: &&Access| pointer == Datum::Known(own.address.into());
        let earlier =
            self.script.accesses().rev().find_map(|(_, own)| Some(own).filter(here)?.found);
        let (stays, fresh) = (self.draw.choice().u8(..3) == 0, self.draw.value(promised));
        let stays = stays && !self.draw.is_fixed();
        earlier.filter(|&own| stays && promised.allows(own)).or(fresh).ok_or(End::Lost)
    }

    /// A site shares no byte with an ordinary access or with a site of another size, or their
    /// instructions could not be told apart.
    pub(super) fn access(
        &mut self,
        step: usize,
        pointer: Datum,
        bits: u8,
        found: Option<u128>,
        written: Option<Datum>,
        setback: Option<Setback>,
    ) -> Result<(), End> {
        let own = self.subject.step(step);
        let address = pointer.known().map(|own| own as u64).filter(|&own| self.is_free(own, 0));
        let access = Access { address: address.ok_or(End::Lost)?, bits, found, written, setback };
        if !access.address.is_multiple_of(own.alignment().unwrap_or((bits / 8).into())) {
            return Err(End::Undefined);
        }
        for address in access.bytes() {
            match self.script.memory.entry(address).or_insert(Cell::OfSite(access.bytes())) {
                Cell::OfSite(bytes) if *bytes == access.bytes() => {}
                _ => return Err(End::Lost),
            }
        }
        let place = Pointer::StoredBy(self.script.events.len());
        self.add(step, Kind::Access(access))?;
        if let Some(written) = written {
            self.exposed.extend(written.local().map(|address| (place, address)));
            self.show_locals([], !own.atomic().is_some_and(releases));
            if let Some(event) = self.script.events.last_mut() {
                event.has_values = written.known().is_some() || event.shows(place);
            }
        }
        Ok(())
    }
}
