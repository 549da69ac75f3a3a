//! One path of the IR: the values that it was given, and what it did that others can see.

use super::draw::{Draw, OBJECT_BYTES};
use super::memory::{self, Byte, Bytes, Cell, Found, Locals, Ordinary};
use super::subject::{Results, Role, Subject};
use crate::listing::ir::evaluate::partial::{Callee, Data, Datum, Effect, End, World};
use crate::listing::ir::{AtomicKind, Promised};
use crate::machine::library::operator_named;
use crate::machine::{Extension, Register, mask, sign_extend};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use std::ops::Range;

const MOST_STEPS: usize = 600;
const MOST_EVENTS: usize = 48;
const LONGEST_COPY: u128 = 512;
/// An ordinary access below this is through a null pointer.
const FIRST_PAGE: u64 = 0x1000;

pub struct Script<'s, 'a> {
    pub arguments: Vec<Datum>,
    pub events: Vec<Event>,
    pub memory: FxHashMap<u64, Cell<'s, 'a>>,
    /// What `memset` has written, which the model does not have as a function.
    pub fills: Vec<(Range<u64>, u8)>,
    pub end: End,
    /// From these the same path can be made again.
    pub choices: Vec<u64>,
    /// Each branch that it took, with the latest step that was an event.
    pub turns: Vec<[usize; 3]>,
}

pub struct Event {
    pub step: usize,
    pub kind: Kind,
    /// The bytes that ordinary stores must have written by now, each with the index of that write.
    pub published: Vec<(u64, usize)>,
}

pub enum Kind {
    Access(Access),
    Call(Call),
    Block(Vec<Input>),
}

pub struct Call {
    pub address: u64,
    pub results: Vec<(Register, u128)>,
    /// The register with the address of a result in memory, and the bytes to write from there.
    pub in_memory: Option<(Register, Vec<(u64, u8)>)>,
}

/// What some register must hold when a block starts.
pub enum Input {
    Value {
        pattern: u128,
        bits: u8,
    },
    /// The address of a local, which has these bytes at these distances from it.
    Local(Vec<(i64, u8)>),
}

pub struct Access {
    pub address: u64,
    pub bits: u8,
    /// What another thread or a device has just put there.
    pub found: Option<u128>,
    pub written: Option<Datum>,
}

impl Access {
    pub fn bytes(&self) -> Range<u64> {
        self.address..self.address + u64::from(self.bits / 8)
    }
}

struct Writer<'s, 't, 'a> {
    subject: &'s Subject<'s, 't, 'a>,
    script: Script<'s, 'a>,
    draw: Draw<'s, 'a>,
    locals: Locals,
    /// The ordinary stores that no site has ordered yet, and those that a fence has.
    unordered: Vec<(usize, Range<u64>)>,
    fenced: Vec<(usize, Range<u64>)>,
}

impl<'s, 'a> Script<'s, 'a> {
    pub fn write(
        subject: &'s Subject<'s, '_, 'a>,
        choices: Vec<u64>,
        fresh: fastrand::Rng,
    ) -> Self {
        let pointer_bits = subject.translation.description.pointer_bits;
        let (mut draw, mut locals) =
            (Draw::new(&subject.routine, pointer_bits, choices, fresh), Locals::default());
        let argument =
            |(index, promised): (usize, &Option<Promised>)| match subject.routine.result_bytes {
                Some(bytes) if index == 0 => locals.allocate(bytes),
                _ => promised
                    .as_ref()
                    .and_then(|own| draw.value(own))
                    .map_or(Datum::Unknown, Datum::Known),
            };
        let arguments = Vec::from_iter(subject.parameters.iter().enumerate().map(argument));
        let (events, memory, fills, choices, turns, unordered, fenced) = Default::default();
        let script = Self {
            arguments: arguments.clone(),
            events,
            memory,
            fills,
            end: End::Lost,
            choices,
            turns,
        };
        let mut writer = Writer { subject, script, draw, locals, unordered, fenced };
        let end = subject.routine.follow(&arguments, MOST_STEPS, &mut writer);
        Self { end, choices: writer.draw.into_choices(), ..writer.script }
    }
}

impl<'a> World<'a> for Writer<'_, '_, 'a> {
    /// The back end may read a constant itself, so its bytes cannot be chosen.
    fn address_of(&self, global: &str) -> Datum {
        let address = self.subject.translation.shapes.address_of(global);
        let address = address.filter(|_| !self.subject.constant_globals.contains(global));
        address.map_or(Datum::Unknown, |own| Datum::Known(own.into()))
    }

    fn branch(&mut self, from: usize, to: usize) {
        self.script.turns.push([self.script.events.last().map_or(0, |own| own.step), from, to]);
    }

    fn perform(&mut self, line: &'a str, effect: Effect<'a>) -> Result<Data, End> {
        let step = match effect {
            Effect::Allocate { bytes } => return Ok(smallvec![self.locals.allocate(bytes)]),
            Effect::Forget(Datum::Local(address)) => {
                return self.locals.forget(address).map(|()| Data::new());
            }
            _ => self.subject.step_of(line).ok_or(End::Lost)?,
        };
        let (own, endian) = (self.subject.step(step), self.subject.translation.description.endian);
        match (self.subject.role(step), effect) {
            (Role::Call(results), Effect::Call { callee, first_argument, is_result_used }) => {
                self.call(step, callee, results, first_argument, is_result_used)
            }
            (Role::Block(_), _) if !self.subject.counts_blocks => Ok(Data::new()),
            (Role::Block(widths), Effect::Block { arguments }) => {
                self.block(step, widths, &arguments)
            }
            (Role::Access(promised), Effect::Atomic { pointer, value, expected }) => {
                self.atomic(step, promised.as_ref(), pointer, [value, expected])
            }
            (Role::Access(promised), Effect::Load { from: from @ Datum::Known(_), bits })
                if own.is_site() =>
            {
                let found = self.find(from, promised.as_ref())?;
                self.access(step, from, bits, Some(found), None)?;
                Ok(smallvec![Datum::Known(found)])
            }
            (Role::Access(_), Effect::Store { to: to @ Datum::Known(_), value, bits })
                if own.is_site() =>
            {
                self.access(step, to, bits, None, Some(value)).map(|()| Data::new())
            }
            (
                _,
                Effect::Load { from: Datum::Unknown, .. }
                | Effect::Copy { .. }
                | Effect::Fill { .. },
            ) if own.is_site() => Err(End::Lost),
            (Role::Access(promised), Effect::Load { from, bits }) => {
                self.load(step, promised.as_ref(), from, bits).map(|datum| smallvec![datum])
            }
            (Role::Access(_), Effect::Store { to, value, bits }) => {
                self.store(step, to, &memory::to_bytes(value, bits, endian))
            }
            (_, Effect::Copy { to, from, bytes }) => {
                self.bulk(step + 1, to, bytes, |writer, count| {
                    writer.read(step, from, count, |draw| {
                        matches!(to, Datum::Known(_))
                            .then(|| (0..count).map(|_| Byte::Known(draw.junk() as u8)).collect())
                    })
                })
            }
            (_, Effect::Fill { to, byte, bytes }) => self.bulk(step, to, bytes, |writer, count| {
                if let (Datum::Known(to), Datum::Known(byte)) = (to, byte) {
                    writer
                        .script
                        .fills
                        .push((to as u64..(to as u64).saturating_add(count), byte as u8));
                }
                Ok(smallvec![memory::to_bytes(byte, 8, endian)[0]; count as usize])
            }),
            _ => Err(End::Lost),
        }
    }
}

impl<'s, 'a> Writer<'s, '_, 'a> {
    fn add(&mut self, step: usize, kind: Kind) -> Result<(), End> {
        (self.script.events.len() < MOST_EVENTS).then_some(()).ok_or(End::Lost)?;
        let (subject, own) = (self.subject, self.subject.step(step));
        let releases =
            own.atomic().is_some() && matches!(&kind, Kind::Access(own) if own.written.is_some());
        let ordered =
            self.unordered.extract_if(.., |(store, _)| own.keeps_above(subject.step(*store)));
        let stores = ordered.chain(self.fenced.extract_if(.., |_| releases));
        let latest = |address| match &self.script.memory[&address] {
            Cell::Ordinary(cell) => Some((address, cell.written.len() - 1)),
            Cell::OfSite(_) => None,
        };
        let published = stores.flat_map(|(_, bytes)| bytes).filter_map(latest).collect();
        self.branch(step, usize::MAX);
        self.script.events.push(Event { step, kind, published });
        Ok(())
    }

    fn call(
        &mut self,
        step: usize,
        callee: Callee,
        places: &Results,
        first_argument: Datum,
        is_result_used: bool,
    ) -> Result<Data, End> {
        let address = match callee {
            Callee::Named(name) => self.subject.translation.shapes.address_of(name),
            Callee::At(pointer) => {
                let address = pointer.known().map(|own| own as u64);
                address.filter(|&own| {
                    own.is_multiple_of(OBJECT_BYTES) && self.is_free(own, FIRST_PAGE)
                })
            }
        };
        let (mut data, mut results) = (Data::new(), Vec::new());
        // A callee may be known to return its argument, which is then still in its register.
        for (promised, register) in places.fields.iter().filter(|_| is_result_used) {
            let (value, scalar) = (self.draw.value(promised).ok_or(End::Lost)?, promised.scalar);
            let is_signed = scalar.extension == Extension::Sign;
            let extended = if is_signed { sign_extend(value, scalar.bits) as u128 } else { value };
            results.push((*register, extended));
            data.push(Datum::Known(value));
        }
        if let (Some((_, bytes)), Datum::Local(address)) = (places.in_memory, first_argument) {
            self.locals.await_result(address, bytes, self.script.events.len())?;
        }
        let in_memory = places.in_memory.map(|(register, _)| (register, Vec::new()));
        self.add(
            step,
            Kind::Call(Call { address: address.ok_or(End::Lost)?, results, in_memory }),
        )?;
        if self.subject.step(step).diverges { Err(End::Diverges) } else { Ok(data) }
    }

    fn block(
        &mut self,
        step: usize,
        widths: &[Option<u8>],
        arguments: &[Datum],
    ) -> Result<Data, End> {
        let mut inputs = Vec::new();
        for (&bits, &argument) in widths.iter().zip(arguments) {
            match (bits, argument) {
                (Some(bits), Datum::Known(pattern)) => inputs.push(Input::Value { pattern, bits }),
                (Some(_), Datum::Local(address)) if self.subject.step(step).reads() => {
                    inputs.push(Input::Local(self.locals.contents(address)?));
                }
                _ => {}
            }
        }
        self.add(step, Kind::Block(inputs)).map(|()| Data::new())
    }

    fn atomic(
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
                self.unordered.extract_if(.., |(store, _)| own.keeps_above(subject.step(*store)));
            self.fenced.extend(ordered);
            return Ok(Data::new());
        };
        if atomic.kind == AtomicKind::Store {
            return self.access(step, pointer, bits, None, Some(value)).map(|()| Data::new());
        }
        let drawn = self.find(pointer, promised)?;
        let (found, written) = match atomic.kind {
            AtomicKind::CompareExchange => {
                let expected = expected.known().ok_or(End::Lost)?;
                let found = if self.draw.choice().bool() { expected } else { drawn };
                (found, (found == expected).then_some(value))
            }
            AtomicKind::Rmw => {
                let operator = operator_named(atomic.operation).ok_or(End::Lost)?;
                let new =
                    value.known().map(|operand| operator.apply(drawn, operand & mask(bits), bits));
                (drawn, Some(new.map_or(Datum::Unknown, Datum::Known)))
            }
            _ => (drawn, None),
        };
        self.access(step, pointer, bits, Some(found), written)?;
        self.branch(usize::MAX, written.is_some().into());
        Ok(smallvec![Datum::Known(found), Datum::Known(written.is_some().into())])
    }

    /// What a site reads. It is often what the last one there has read, which keeps a loop spinning.
    fn find(&mut self, pointer: Datum, promised: Option<&Promised>) -> Result<u128, End> {
        let promised = promised.ok_or(End::Lost)?;
        let earlier = self.script.events.iter().rev().find_map(|event| match &event.kind {
            Kind::Access(own) if pointer == Datum::Known(own.address.into()) => own.found,
            _ => None,
        });
        let (stays, fresh) = (self.draw.choice().u8(..3) == 0, self.draw.value(promised));
        earlier.filter(|&own| stays && promised.allows(own)).or(fresh).ok_or(End::Lost)
    }

    /// A site shares no byte with an ordinary access or with a site of another size, or their
    /// instructions could not be told apart.
    fn access(
        &mut self,
        step: usize,
        pointer: Datum,
        bits: u8,
        found: Option<u128>,
        written: Option<Datum>,
    ) -> Result<(), End> {
        let address = pointer.known().map(|own| own as u64).filter(|&own| self.is_free(own, 0));
        let access = Access { address: address.ok_or(End::Lost)?, bits, found, written };
        if !access.address.is_multiple_of((bits / 8).into()) {
            return Err(End::Undefined);
        }
        for address in access.bytes() {
            match self.script.memory.entry(address).or_insert(Cell::OfSite(access.bytes())) {
                Cell::OfSite(bytes) if *bytes == access.bytes() => {}
                _ => return Err(End::Lost),
            }
        }
        self.add(step, Kind::Access(access))
    }

    fn load(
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
    fn read(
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

    fn store(&mut self, step: usize, to: Datum, bytes: &[Byte]) -> Result<Data, End> {
        match to {
            Datum::Local(address) => self.locals.write(address, bytes)?,
            Datum::Known(address) => {
                let (start, count, mut bytes) = (address as u64, bytes.len() as u64, bytes.iter());
                self.touch(step, start, count, true, |cell| {
                    cell.written.extend(bytes.next().copied())
                })?;
                self.unordered.push((step, start..start + count));
            }
            Datum::Unknown => return Err(End::Lost),
        }
        Ok(Data::new())
    }

    fn bulk(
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
            (None, Datum::Local(address)) => self.locals.forget(address).map(|()| Data::new()),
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

    fn is_free(&self, address: u64, least: u64) -> bool {
        let last = mask(self.subject.translation.description.pointer_bits) as u64;
        (least..last - FIRST_PAGE).contains(&address)
            && memory::is_free(address, self.subject.image.map())
    }
}
