//! Follows one path of the IR on chosen values, and writes its script.

mod ordinary;

use super::draw::{Draw, OBJECT_BYTES};
use super::memory::{self, Byte, Cell, Locals};
use super::script::{Access, Call, Event, Input, Kind, Script};
use super::subject::{Results, Role, Subject};
use crate::listing::ir::evaluate::partial::{Callee, Data, Datum, Effect, End, World};
use crate::listing::ir::{AtomicKind, Promised};
use crate::machine::library::operator_named;
use crate::machine::{Extension, mask, sign_extend};
use smallvec::smallvec;
use std::ops::Range;

const MOST_STEPS: usize = 600;
const MOST_EVENTS: usize = 48;
/// An ordinary access below this is through a null pointer.
const FIRST_PAGE: u64 = 0x1000;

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

    fn is_free(&self, address: u64, least: u64) -> bool {
        let last = mask(self.subject.translation.description.pointer_bits) as u64;
        (least..last - FIRST_PAGE).contains(&address)
            && memory::is_free(address, self.subject.image.map())
    }
}
