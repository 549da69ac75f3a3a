//! Follows one path of the IR on chosen values, and writes its script.

mod atomic;
mod blocks;
mod exposure;
mod ordinary;

use super::draw::{Choice, Draw, OBJECT_BYTES};
use super::memory::{self, Byte, Cell, Locals};
use super::script::{Arm, Call, Comparison, Event, Kind, Pointer, Script, Weak};
use super::subject::{Places, Role, Subject};
use crate::listing::ir::Promised;
use crate::listing::ir::evaluate::partial::{Callee, Data, Datum, Effect, End, Origin, World};
use crate::machine::{Extension, mask, sign_extend};
use rustc_hash::FxHashMap;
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
    weak: Weak,
    has_failed_weakly: bool,
    /// The ordinary stores that no site has ordered yet, and those that a fence has.
    unordered: Vec<Store>,
    fenced: Vec<Store>,
    /// Each address of a local that has been stored outside the function, with its place.
    exposed: Vec<(Pointer, u64)>,
}

struct Store {
    step: usize,
    bytes: Range<u64>,
    /// Whether its value is the result of an instruction that the evaluator does not follow.
    is_computed: bool,
}

impl<'s, 'a> Script<'s, 'a> {
    pub fn write(
        subject: &'s Subject<'s, '_, 'a>,
        choices: Vec<Choice>,
        fresh: fastrand::Rng,
        weak: Weak,
    ) -> Self {
        let pointer_bits = subject.translation.description.pointer_bits;
        let (mut draw, mut locals) =
            (Draw::new(&subject.routine, pointer_bits, choices, fresh), Locals::default());
        let argument = |(index, promised): (usize, &Option<Promised>)| {
            let datum = match subject.routine.result_bytes {
                Some(bytes) if index == 0 => locals.allocate(bytes),
                _ => promised
                    .as_ref()
                    .and_then(|own| draw.value(own))
                    .map_or(Datum::Unknown, Datum::Known),
            };
            (datum, draw.latest.take())
        };
        let arguments = Vec::from_iter(subject.parameters.iter().enumerate().map(argument));
        let script =
            Self { arguments: arguments.iter().map(|own| own.0).collect(), ..Self::default() };
        let (unordered, fenced, exposed) = Default::default();
        let mut writer = Writer {
            subject,
            script,
            draw,
            locals,
            weak,
            has_failed_weakly: false,
            unordered,
            fenced,
            exposed,
        };
        let end = subject.routine.follow(&arguments, MOST_STEPS, &mut writer);
        writer.unsettle(0..u64::MAX, None);
        if matches!(end, End::Returns(_)) {
            writer.note_last_stores();
        }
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

    fn take_origin(&mut self) -> Origin {
        self.draw.latest.take()
    }

    fn compare(&mut self, line: &'a str, case: usize, holds: bool, changes: [(Origin, i128); 2]) {
        self.script
            .comparisons
            .push(Comparison { outcome: (line.as_ptr().addr(), case, holds), changes });
    }

    fn branch(&mut self, from: usize, to: usize) {
        self.script.arms.push(Arm { from, to, events_before: self.script.events.len() });
        self.turn(from, to);
    }

    fn perform(&mut self, line: &'a str, effect: Effect<'a>) -> Result<Data, End> {
        let step = match effect {
            Effect::Allocate { bytes } => return Ok(smallvec![self.locals.allocate(bytes)]),
            Effect::Forget(Datum::Local(address)) => {
                return self.forget(address);
            }
            Effect::Intrinsic => {
                let barrier = self.subject.step_of(line);
                self.script.fences.extend(barrier.map(|step| (step, self.script.events.len())));
                return Ok(Data::new());
            }
            _ => self.subject.step_of(line).ok_or(End::Lost)?,
        };
        let (own, endian) = (self.subject.step(step), self.subject.translation.description.endian);
        if own.is_site()
            && let Effect::Atomic { pointer: at, .. }
            | Effect::Load { from: at, .. }
            | Effect::Store { to: at, .. } = effect
        {
            self.script.sites_on_stack.extend(at.local().map(|_| step));
        }
        match (self.subject.role(step), effect) {
            (Role::Call(results), Effect::Call { callee, arguments, is_result_used }) => {
                self.call(step, callee, results, &arguments, is_result_used)
            }
            (Role::Block(plan), Effect::Block { arguments }) => self.block(step, plan, &arguments),
            (Role::Access(promised), Effect::Atomic { pointer, value, expected }) => {
                self.atomic(step, promised.as_ref(), pointer, [value, expected])
            }
            (Role::Access(promised), Effect::Load { from: from @ Datum::Known(_), bits })
                if own.is_site() =>
            {
                let found = self.find(from, promised.as_ref())?;
                self.access(step, from, bits, Some(found), None, None)?;
                Ok(smallvec![Datum::Known(found)])
            }
            (Role::Access(_), Effect::Store { to: to @ Datum::Known(_), value, bits })
                if own.is_site() =>
            {
                self.access(step, to, bits, None, Some(value), None).map(|()| Data::new())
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
    fn turn(&mut self, from: usize, to: usize) {
        self.script.turns.push([self.script.events.last().map_or(0, |own| own.step), from, to]);
    }

    /// The index of the latest write to an ordinary byte.
    fn latest_write(memory: &FxHashMap<u64, Cell>, address: u64) -> Option<(u64, usize)> {
        match &memory[&address] {
            Cell::Ordinary(cell) => Some((address, cell.written.len().checked_sub(1)?)),
            Cell::OfSite(_) => None,
        }
    }

    fn note_last_stores(&mut self) {
        let Script { memory, arguments, stored, result, .. } = &mut self.script;
        stored.extend(memory.keys().filter_map(|&address| Self::latest_write(memory, address)));
        stored.sort_unstable();
        let buffer = self.subject.routine.result_bytes.and(arguments.first());
        if let Some(address) = buffer.and_then(|own| own.local()) {
            let bytes = self.locals.contents(address, false).into_iter();
            result.extend(bytes.filter_map(|(offset, byte)| Some((offset, byte.known()?))));
        }
    }

    fn add(&mut self, step: usize, kind: Kind) -> Result<(), End> {
        (self.script.events.len() < MOST_EVENTS).then_some(()).ok_or(End::Lost)?;
        let (subject, own) = (self.subject, self.subject.step(step));
        let releases =
            own.atomic().is_some() && matches!(&kind, Kind::Access(own) if own.written.is_some());
        let ordered =
            self.unordered.extract_if(.., |store| own.keeps_above(subject.step(store.step)));
        let (mut published, mut computed) = (Vec::new(), Vec::new());
        let latest = |address| Self::latest_write(&self.script.memory, address);
        for store in ordered.chain(self.fenced.extract_if(.., |_| releases)) {
            published.extend(store.bytes.clone().filter_map(latest));
            computed.extend(store.is_computed.then_some(store.bytes));
        }
        self.turn(step, usize::MAX);
        let (sights, has_values) = (Vec::new(), true);
        self.script.events.push(Event { step, kind, published, computed, sights, has_values });
        Ok(())
    }

    fn call(
        &mut self,
        step: usize,
        callee: Callee,
        places: &Places,
        arguments: &[Datum],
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
        if let (Some((_, bytes)), Some(&Datum::Local(address))) =
            (places.in_memory, arguments.first())
        {
            self.locals.await_result(address, bytes, self.script.events.len())?;
        }
        let passed = places.arguments.iter().zip(arguments);
        let arguments = passed
            .filter_map(|(&(register, bits), own)| Some((register, own.known()?, bits)))
            .collect();
        let in_memory = places.in_memory.map(|(register, _)| (register, Vec::new()));
        self.add(
            step,
            Kind::Call(Call { address: address.ok_or(End::Lost)?, arguments, results, in_memory }),
        )?;
        if self.subject.step(step).diverges { Err(End::Diverges) } else { Ok(data) }
    }

    fn is_free(&self, address: u64, least: u64) -> bool {
        let last = mask(self.subject.translation.description.pointer_bits) as u64;
        (least..last - FIRST_PAGE).contains(&address)
            && memory::is_free(address, self.subject.image.map())
    }
}
