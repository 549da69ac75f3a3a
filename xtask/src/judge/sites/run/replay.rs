//! The assembly on the machine model, with the values of a script and held to its events.
//!
//! A callee and a block do nothing, which is one of the things that they may do. Whatever the model
//! cannot run ends the replay without a verdict on the rest.

use super::barriers::{Barriers, Passage};
use super::memory::{self, Byte, Cell};
use super::script::{Access, Input, Kind, Script};
use super::subject::Subject;
use crate::judge::sites::roles::kind;
use crate::listing::ir::Action;
use crate::listing::ir::evaluate::partial::{Datum, End};
use crate::machine::run::{Call, Effect, Environment, Observer, Reservation, State};
use crate::machine::{MicroOp, Site, decode, encode, mask};
use crate::model::Finding;
use crate::model::execution::Halt;
use crate::model::fault::{Departure, Mover};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Added to a seed, these keep the junk in registers and change what the model does not follow.
const OTHER_JUNK: [u64; 2] = [0x30, 0x50];

pub struct Departed {
    /// `Err` is a missing barrier, which has the rule of its architecture.
    pub how: Result<Departure, Finding>,
    /// The index of the event that was due.
    pub event: usize,
    /// The IR's, and then the assembly's.
    pub values: Option<[u128; 2]>,
}

struct Replay<'r, 't, 'a> {
    subject: &'r Subject<'r, 't, 'a>,
    script: &'r Script<'r, 'a>,
    /// What the assembly has written, and what sites are to find.
    memory: FxHashMap<u64, u8>,
    /// For each event.
    passages: Vec<Passage>,
    open_events: usize,
    /// The event that the running micro-operation ends if it writes.
    writing: Option<usize>,
    barriers: Barriers,
    departed: Option<Departed>,
}

/// A departure counts only if it does not depend on a value that the model leaves undefined.
pub fn departure<'a>(
    subject: &Subject<'_, '_, 'a>,
    script: &Script<'_, 'a>,
    state: &mut State,
    number: u64,
) -> Option<Departed> {
    let mut replay = |junk| replay(subject, script, state, number % 0x10 + junk);
    let departed = replay(0)?;
    let is_alike = |own: Departed| (own.event, own.values) == (departed.event, departed.values);
    OTHER_JUNK.into_iter().all(|junk| replay(junk).is_some_and(is_alike)).then_some(departed)
}

fn replay<'a>(
    subject: &Subject<'_, '_, 'a>,
    script: &Script<'_, 'a>,
    state: &mut State,
    seed: u64,
) -> Option<Departed> {
    let mut replay = Replay {
        subject,
        script,
        memory: FxHashMap::default(),
        passages: vec![Passage::default(); script.events.len()],
        open_events: script.events.len(),
        writing: None,
        barriers: Barriers::default(),
        departed: None,
    };
    replay.goes_on().ok()?;
    let passed =
        script.arguments.iter().skip(subject.prototype.signature.has_result_address.into());
    let arguments = Vec::from_iter(passed.map(|own| own.known().unwrap_or(0)));
    let call = Call::new(subject.image, &subject.prototype, subject.code.clone());
    let returned = call.run(state, &arguments, seed, &mut replay).map_err(|halted| halted.halt);
    match (&returned, &script.end) {
        _ if replay.departed.is_some() || replay.goes_on().is_err() => {}
        (Ok(results), End::Returns(due)) if replay.open_events == 0 => {
            let fields = subject.prototype.signature.results.iter().zip(results).zip(due);
            let mut values = fields
                .filter_map(|((scalar, &own), due)| Some([due.known()? & mask(scalar.bits), own]));
            if let Some(values) = values.find(|[due, own]| due != own) {
                replay.depart(Departure::Result, script.events.len(), Some(values));
            }
        }
        (Ok(_) | Err(Halt::NoProgress | Halt::WildJump), _) => drop(replay.go_astray()),
        _ => {}
    }
    let unordered =
        || replay.barriers.shortfall(subject, script, &replay.passages, returned.is_ok());
    unordered().or(replay.departed)
}

impl Replay<'_, '_, '_> {
    /// The halt only ends the call.
    fn depart(&mut self, how: Departure, event: usize, values: Option<[u128; 2]>) -> Halt {
        self.departed = Some(Departed { how: Ok(how), event, values });
        Halt::Trap
    }

    /// Nothing is known of what follows the last event, unless the script returns.
    fn goes_on(&self) -> Result<(), Halt> {
        let returns = matches!(self.script.end, End::Returns(_));
        (self.open_events > 0 || returns).then_some(()).ok_or(Halt::Trap)
    }

    fn open(&self) -> impl Iterator<Item = (usize, &Kind)> {
        let events = self.script.events.iter().map(|event| &event.kind).enumerate();
        events.filter(|(index, _)| self.passages[*index].end.is_none())
    }

    /// The assembly does something that the script has at no open event.
    fn go_astray(&mut self) -> Halt {
        let due = self.open().next().map(|(index, _)| index);
        match due {
            Some(index) => self.skip(index),
            None => self.depart(Departure::GoesOn, self.script.events.len(), None),
        }
    }

    fn skip(&mut self, event: usize) -> Halt {
        let site = kind(self.subject.step(self.script.events[event].step));
        self.depart(Departure::Skips(site.map_or(Mover::Call, Mover::Site)), event, None)
    }

    fn end(&mut self, index: usize) -> Result<(), Halt> {
        let step = |index: usize| self.subject.step(self.script.events[index].step);
        let precedes = |&earlier: &usize| {
            step(index).keeps_above(step(earlier))
                || !(step(index).is_site() || step(earlier).is_site())
        };
        let skipped = self.open().map(|(own, _)| own).take_while(|&own| own < index).find(precedes);
        if let Some(skipped) = skipped {
            return Err(self.skip(skipped));
        }
        for &(address, write) in &self.script.events[index].published {
            let (Cell::Ordinary(cell), own) = (&self.script.memory[&address], self.byte(address))
            else {
                continue;
            };
            // A later store may have moved up into the stretch that the site guards.
            let mut allowed = cell.written[write..].iter();
            if let Byte::Known(due) = cell.written[write]
                && allowed.all(|byte| matches!(byte, Byte::Known(other) if *other != own))
            {
                return Err(self.depart(Departure::Payload, index, Some([due.into(), own.into()])));
            }
        }
        self.passages[index].end = Some(self.barriers.here());
        self.open_events -= 1;
        Ok(())
    }

    fn byte(&self, address: u64) -> u8 {
        let found = || match self.script.memory.get(&address)? {
            Cell::Ordinary(cell) => cell.found,
            Cell::OfSite(_) => None,
        };
        let byte = |own: memory::Found| {
            let is_acquired = own.after.is_none_or(|event| self.passages[event].is_read());
            if is_acquired { own.byte } else { !own.byte }
        };
        let junk = || (address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8;
        self.memory.get(&address).copied().or_else(|| found().map(byte)).unwrap_or_else(junk)
    }

    fn read(&self, address: u64, bits: u8) -> u128 {
        let bytes = (0..u64::from(bits / 8)).map(|offset| self.byte(address.wrapping_add(offset)));
        decode(&bytes.collect::<SmallVec<[_; 16]>>(), self.subject.translation.description.endian)
    }

    fn bytes(
        &self,
        address: u64,
        bits: u8,
        pattern: u128,
    ) -> impl Iterator<Item = (u64, u8)> + use<> {
        let (mut bytes, count) = ([0; 16], usize::from(bits / 8));
        encode(pattern, &mut bytes[..count], self.subject.translation.description.endian);
        (0..count).map(move |offset| (address.wrapping_add(offset as u64), bytes[offset]))
    }

    fn access(&self, event: usize) -> Option<&Access> {
        if let Kind::Access(access) = &self.script.events[event].kind { Some(access) } else { None }
    }

    /// The first open event that an access may be of. An update of a narrow atomic may take its word.
    fn event_at(&self, address: u64, bits: u8) -> Option<usize> {
        let end = address.saturating_add((bits / 8).into());
        self.open().map(|(index, _)| index).find(|&index| {
            let step = self.subject.step(self.script.events[index].step);
            self.access(index).is_some_and(|access| {
                let is_word = bits == 32 && access.address & !3 == address && access.bits < 32;
                (access.address <= address && end <= access.bytes().end)
                    || (is_word && step.reads() && step.writes())
            })
        })
    }

    /// Which register an operand has is not followed, so any will do.
    fn is_given(&self, input: &Input, state: &State) -> bool {
        let pointer = mask(state.description.pointer_bits);
        state.description.registers().map(|own| state.get(own)).any(|held| match input {
            Input::Value { pattern, bits } => (held ^ pattern) & mask(*bits) == 0,
            Input::Local(bytes) => bytes.iter().all(|&(distance, due)| {
                let address = ((held & pointer) as u64).wrapping_add_signed(distance);
                state.read(address, 8).map_or_else(|| self.byte(address), |own| own as u8) == due
            }),
        })
    }

    /// `Err` unless the model leaves the address to its environment.
    fn reach(&mut self, address: u64) -> Result<(), Halt> {
        let (image, map) = (self.subject.image, self.subject.image.map());
        self.goes_on()?;
        match address {
            // Such as past the end of a jump table.
            _ if (map.image..map.externals).contains(&address) && !image.holds(address) => {
                Err(self.go_astray())
            }
            _ if (map.caller..map.externals).contains(&address) => Err(Halt::StrayAccess),
            _ => Ok(()),
        }
    }
}

impl<'a> Environment<'a> for Replay<'_, '_, 'a> {
    fn preempt(&mut self, _: &mut [u8]) -> Reservation {
        Reservation::Kept
    }

    fn announce(&mut self, operation: &MicroOp, address: u64) -> Result<(), Halt> {
        self.goes_on()?;
        self.writing = None;
        let bits = operation.bits_read().or(operation.bits_written()).unwrap_or(8);
        let is_of_site = |offset| {
            matches!(self.script.memory.get(&address.wrapping_add(offset)), Some(Cell::OfSite(_)))
        };
        let event = (0..u64::from(bits / 8)).any(is_of_site).then(|| self.event_at(address, bits));
        let Some(index) = event.flatten() else { return Ok(()) };
        let Some(&Access { address, bits, found, written }) = self.access(index) else {
            return Ok(());
        };
        let step = self.subject.step(self.script.events[index].step);
        // A plain load may only fetch the first guess of a loop.
        let counts = !matches!(operation, MicroOp::Load { .. }) || !step.writes();
        if operation.bits_read().is_some() {
            self.memory.extend(
                found
                    .into_iter()
                    .flat_map(|own| self.bytes(address, bits, own))
                    .collect::<SmallVec<[_; 16]>>(),
            );
            if counts {
                self.passages[index].read(operation, &self.barriers);
            }
        }
        match (written, operation.bits_read(), operation.bits_written()) {
            (None, Some(_), _) if counts => self.end(index)?,
            (Some(_), _, Some(_)) if found.is_none() || self.passages[index].is_read() => {
                self.passages[index].write(operation);
                self.writing = Some(index);
            }
            _ => {}
        }
        Ok(())
    }

    fn load(&mut self, address: u64, bits: u8) -> Result<u128, Halt> {
        self.reach(address).map(|()| self.read(address, bits))
    }

    fn store(&mut self, address: u64, bits: u8, pattern: u128) -> Result<(), Halt> {
        let (bytes, writing) =
            (Vec::from_iter(self.bytes(address, bits, pattern)), self.writing.take());
        if writing.is_none() {
            self.reach(address)?;
        }
        let changes = |&(address, byte): &(u64, u8)| self.byte(address) != byte;
        let Some((index, access)) = writing.and_then(|index| Some((index, self.access(index)?)))
        else {
            let is_forbidden = |&&(address, _): &&(u64, u8)| match self.script.memory.get(&address)
            {
                Some(Cell::OfSite(_)) => true,
                Some(Cell::Ordinary(cell)) if !cell.written.is_empty() => false,
                _ => {
                    self.script.end != End::Lost
                        && memory::is_free(address, self.subject.image.map())
                }
            };
            return match (bytes.iter().filter(is_forbidden).any(changes), &self.script.end) {
                (false, _) => {
                    self.memory.extend(bytes);
                    Ok(())
                }
                // It may be a site from beyond the end of the script, which has moved up.
                (true, End::Lost) if self.event_at(address, bits).is_none() => Err(Halt::Trap),
                (true, _) => {
                    let due = self.open().next().map_or(self.script.events.len(), |(own, _)| own);
                    Err(self.depart(Departure::Writes, due, None))
                }
            };
        };
        let &Access { address, bits, written, .. } = access;
        let (own, beside): (Vec<_>, Vec<_>) =
            bytes.into_iter().partition(|own| access.bytes().contains(&own.0));
        if beside.iter().any(changes) {
            return Err(self.depart(Departure::Neighbours, index, None));
        }
        self.memory.extend(own);
        match (written, self.read(address, bits)) {
            (Some(Datum::Known(due)), stored) if due & mask(bits) != stored => {
                Err(self.depart(Departure::Value, index, Some([due & mask(bits), stored])))
            }
            _ => self.end(index),
        }
    }

    fn inline_asm(&mut self, _: &Site<'a>, state: &mut State) -> Result<(), Halt> {
        self.goes_on()?;
        let next = self.open().find(|(_, kind)| !matches!(kind, Kind::Access(_)));
        match next {
            _ if !self.subject.counts_blocks => Ok(()),
            Some((index, Kind::Block(inputs))) => {
                match inputs.iter().find(|own| !self.is_given(own, state)) {
                    Some(Input::Value { .. }) => Err(self.depart(Departure::Operand, index, None)),
                    Some(Input::Local(_)) => Err(self.depart(Departure::Payload, index, None)),
                    None => self.end(index),
                }
            }
            _ => Err(self.go_astray()),
        }
    }

    fn play_callee(&mut self, address: u64, state: &mut State) -> Result<bool, Halt> {
        self.goes_on()?;
        let (script, image) = (self.script, self.subject.image);
        let next =
            self.open().find(|(_, kind)| !matches!(kind, Kind::Access(_))).map(|(index, _)| index);
        let is_indirect = |index: usize| matches!(&self.subject.step(script.events[index].step).action, Action::Call(call) if call.callee.is_none());
        match next.map(|index| (index, &script.events[index].kind)) {
            Some((index, Kind::Call(call))) if call.address == address => {
                self.end(index)?;
                if let Some((register, bytes)) = &call.in_memory {
                    let start = state.get(*register) as u64;
                    for &(offset, byte) in bytes {
                        let address = start.wrapping_add(offset);
                        if state.write(address, 8, byte.into()).is_err() {
                            self.memory.insert(address, byte);
                        }
                    }
                }
                call.results.iter().for_each(|&(register, value)| state.set(register, value));
                self.goes_on().map(|()| true)
            }
            _ if self.subject.callees.contains(&address) => Err(self.go_astray()),
            _ if self.subject.fillers.contains(&address) => {
                let start = self.subject.first_argument.map(|register| state.get(register) as u64);
                let fills = script.fills.iter().filter(|(bytes, _)| Some(bytes.start) == start);
                let (bytes, byte) = fills.dedup().exactly_one().map_err(|_| Halt::UnknownCallee)?;
                self.memory.extend(bytes.clone().map(|address| (address, *byte)));
                Ok(true)
            }
            _ if address == image.map().caller || image.locate(address).is_some() => Ok(false),
            // A pointer may lead to a descriptor, and the call of one may go through a guard.
            _ if next.is_none_or(is_indirect) && (next.is_some() || script.end == End::Lost) => {
                Err(Halt::Trap)
            }
            _ => Ok(false),
        }
    }
}

impl<'a> Observer<'a> for Replay<'_, '_, 'a> {
    fn observe(&mut self, _: usize, operation: &MicroOp, effect: Effect) {
        self.barriers.note(operation, effect);
    }
}
