//! The assembly on the machine model, with the values of a script and held to its events.
//!
//! A callee and a block only give their results, which is one of the things that they may do. Whatever the model
//! cannot run ends the replay without a verdict on the rest.

mod accesses;
mod blocks;
mod payload;

use super::barriers::{Barriers, Passage};
use super::coverage::{Agreement, Coverage, Executed};
use super::memory::{self, Cell};
use super::script::{Access, Kind, Script};
use super::subject::Subject;
use crate::judge::sites::roles::kind;
use crate::judge::sites::template::Binding;
use crate::listing::ir::Action;
use crate::listing::ir::evaluate::partial::{Datum, End};
use crate::machine::run::{Call, Effect, Environment, Observer, Reservation, State};
use crate::machine::{Function, MicroOp, Part, Register, Site, decode, encode, mask};
use crate::model::Finding;
use crate::model::execution::Halt;
use crate::model::fault::{Departure, Mover};
use crate::model::sites::Gap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// Added to a seed, these keep the junk in registers and change what the model does not follow.
const OTHER_JUNK: [u64; 2] = [0x30, 0x50];
/// An access further beyond the listing's data may be through a register whose value was not chosen.
const MOST_WORDS_PAST_A_TABLE: u64 = 0x100;

pub struct Departed {
    /// `Err` is the step that lacks a barrier, with the finding of its architecture's rule.
    pub how: Result<Departure, (usize, Finding)>,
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
    writing: Option<(usize, &'r Access)>,
    barriers: Barriers<'a>,
    /// That of the latest block.
    binding: Option<Rc<Binding>>,
    /// What has run, and how much of it had when the latest event ended.
    trace: Vec<Executed>,
    agreed: usize,
    /// What stands for each call of a `pure` block.
    pure_calls: Vec<u64>,
    /// The vector registers that a block has spoilt, with its step. Their values are seldom known.
    spoilt: Vec<(Register, usize)>,
    doubts: Vec<(usize, Gap)>,
    departed: Option<Departed>,
}

/// A departure counts only if it does not depend on a value that the model leaves undefined.
pub fn departure<'a>(
    subject: &Subject<'_, '_, 'a>,
    script: &Script<'_, 'a>,
    state: &mut State,
    number: u64,
    coverage: &mut Coverage,
) -> Option<Departed> {
    let departed = replay(subject, script, state, number % 0x10, Some(coverage))?;
    let mut replay = |junk| replay(subject, script, state, number % 0x10 + junk, None);
    // The status of a store that has failed may be such a value, and is never the one to store.
    let access = script.events.get(departed.event).and_then(|own| own.access());
    let is_retried = access.is_some_and(|own| own.setback.is_some());
    let is_alike = |own: Departed| {
        own.event == departed.event && (is_retried || own.values == departed.values)
    };
    OTHER_JUNK.into_iter().all(|junk| replay(junk).is_some_and(is_alike)).then_some(departed)
}

fn replay<'a>(
    subject: &Subject<'_, '_, 'a>,
    script: &Script<'_, 'a>,
    state: &mut State,
    seed: u64,
    coverage: Option<&mut Coverage>,
) -> Option<Departed> {
    let mut replay = Replay {
        subject,
        script,
        memory: FxHashMap::default(),
        passages: vec![Passage::default(); script.events.len()],
        open_events: script.events.len(),
        writing: None,
        barriers: Barriers::default(),
        binding: None,
        trace: Vec::new(),
        agreed: 0,
        pure_calls: Vec::new(),
        spoilt: Vec::new(),
        doubts: Vec::new(),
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
            replay.check_results(results, due, state)
        }
        (Err(Halt::PreservedRegisterChanged), End::Returns(_)) if replay.open_events == 0 => {
            replay.depart(Departure::Preserved, script.events.len(), None);
        }
        (Ok(_) | Err(Halt::NoProgress | Halt::WildJump), _) => drop(replay.go_astray()),
        _ => {}
    }
    let has_returned = returned.is_ok() && matches!(script.end, End::Returns(_));
    let Replay { barriers, passages, departed, trace, agreed, pure_calls, doubts, .. } = replay;
    let fences = match barriers.judge(subject, script, &passages, returned.is_ok()) {
        Ok(fences) => fences,
        Err(unordered) => return Some(*unordered),
    };
    if let (Some(coverage), None) = (coverage, &departed) {
        let events = passages.iter().positions(|own| own.end.is_some()).collect();
        let instructions = &trace[..if has_returned { trace.len() } else { agreed }];
        let agreement = Agreement {
            events,
            fences,
            has_returned,
            instructions,
            pure_calls: &pure_calls,
            doubts,
        };
        coverage.note(script, agreement);
    }
    departed
}

impl<'r> Replay<'r, '_, '_> {
    /// The halt only ends the call.
    fn depart(&mut self, how: Departure, event: usize, values: Option<[u128; 2]>) -> Halt {
        self.departed = Some(Departed { how: Ok(how), event, values });
        Halt::Trap
    }

    /// Both forms have returned.
    fn check_results(&mut self, results: &[u128], due: &[Datum], state: &State) {
        let (script, prototype) = (self.script, &self.subject.prototype);
        let fields = prototype.signature.results.iter().zip(results).zip(due);
        let in_registers = fields
            .filter_map(|((scalar, &own), due)| Some([due.known()? & mask(scalar.bits), own]));
        let in_memory = script.result.iter().filter_map(|&(offset, due)| {
            let address = prototype.result_buffer().wrapping_add_signed(offset);
            Some([due.into(), state.read(address, 8)?])
        });
        let result = in_registers.chain(in_memory).find(|[due, own]| due != own);
        let stored = || Some((Departure::Stores, self.unwritten(&script.stored)?));
        if let Some((how, values)) = result.map(|own| (Departure::Result, own)).or_else(stored) {
            self.depart(how, script.events.len(), Some(values));
        }
    }

    /// Nothing is known of what follows the last event, unless the script returns.
    fn goes_on(&self) -> Result<(), Halt> {
        let returns = matches!(self.script.end, End::Returns(_));
        (self.open_events > 0 || returns).then_some(()).ok_or(Halt::Trap)
    }

    fn open(&self) -> impl Iterator<Item = (usize, &'r Kind)> {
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

    fn end(&mut self, index: usize, state: &State) -> Result<(), Halt> {
        let step = |index: usize| self.subject.step(self.script.events[index].step);
        let precedes = |&earlier: &usize| {
            step(index).keeps_above(step(earlier))
                || !(step(index).is_site() || step(earlier).is_site())
        };
        let skipped = self.open().map(|(own, _)| own).take_while(|&own| own < index).find(precedes);
        if let Some(skipped) = skipped {
            return Err(self.skip(skipped));
        }
        self.check_payload(index, state)?;
        self.passages[index].end = Some(self.barriers.here());
        self.open_events -= 1;
        self.agreed = self.trace.len();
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

    /// `Err` unless the model leaves the address to its environment.
    fn reach(&mut self, address: u64) -> Result<(), Halt> {
        let (image, map) = (self.subject.image, self.subject.image.map());
        self.goes_on()?;
        let is_past_a_table = || {
            let is_held = |words: u64| image.holds(address - 4 * words);
            !is_held(0) && (1..MOST_WORDS_PAST_A_TABLE).any(is_held)
        };
        match address {
            _ if (map.image..map.externals).contains(&address) && is_past_a_table() => {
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

    fn announce(
        &mut self,
        operation: &MicroOp,
        address: u64,
        state: &State,
    ) -> Result<Reservation, Halt> {
        self.goes_on()?;
        self.writing = None;
        match self.event_of(operation, address) {
            Some((index, access)) => self.approach(index, access, operation, address, state),
            None if self.repeats_volatile_read(operation, address) => {
                let due = self.open().next().map_or(self.script.events.len(), |(own, _)| own);
                Err(self.depart(Departure::Reads, due, None))
            }
            None => Ok(Reservation::Kept),
        }
    }

    fn load(&mut self, address: u64, bits: u8) -> Result<u128, Halt> {
        self.reach(address).map(|()| self.read(address, bits))
    }

    fn store(&mut self, address: u64, bits: u8, pattern: u128, state: &State) -> Result<(), Halt> {
        match self.writing.take() {
            Some((index, access)) => {
                self.store_of_site(index, access, (address, bits), pattern, state)
            }
            None => self.ordinary_store(address, bits, pattern, state),
        }
    }

    fn inline_asm(&mut self, site: &Site<'a>, state: &mut State) -> Result<(), Halt> {
        self.goes_on()?;
        self.play_block(site.address, state)
    }

    fn play_callee(&mut self, address: u64, state: &mut State) -> Result<bool, Halt> {
        self.goes_on()?;
        let (script, image) = (self.script, self.subject.image);
        let next =
            self.open().find(|(_, kind)| !matches!(kind, Kind::Access(_))).map(|(index, _)| index);
        let is_indirect = |index: usize| matches!(&self.subject.step(script.events[index].step).action, Action::Call(call) if call.callee.is_none());
        match next.map(|index| (index, &script.events[index].kind)) {
            Some((index, Kind::Call(call))) if call.address == address => {
                let is_passed = |&(register, due, bits): &(Register, u128, u8)| {
                    (state.get(register) ^ due) & mask(bits) == 0
                };
                if !call.arguments.iter().all(is_passed) {
                    return Err(self.depart(Departure::Argument, index, None));
                }
                self.end(index, state)?;
                if let Some((register, bytes)) = &call.in_memory {
                    let start = state.get(*register) as u64;
                    for &(offset, byte) in bytes {
                        let address = start.wrapping_add(offset);
                        if state.write(address, 8, byte.into()).is_err() {
                            self.memory.insert(address, byte);
                        }
                    }
                }
                for &register in &self.subject.lost_in_calls {
                    blocks::spoil(state, Part::whole(register), self.trace.len());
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
    fn enter(&mut self, function: &Rc<Function<'a>>, index: usize) {
        self.barriers.line = function.sites[index].text;
        self.trace.push(Executed::line(self.barriers.line));
        let instruction = &function.sites[index].instruction;
        self.spoilt.retain(|&(register, step)| {
            // What an inexact instruction reads is not known.
            let is_read = instruction.flaw.is_some() || instruction.reads().contains(&register);
            self.doubts.extend(is_read.then_some((step, Gap::Value)));
            instruction.writes.iter().all(|(own, _)| *own != register)
        });
    }

    fn observe(&mut self, _: usize, operation: &MicroOp, effect: Effect) {
        self.barriers.note(operation, effect);
    }
}
