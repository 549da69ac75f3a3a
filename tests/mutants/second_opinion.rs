//! Holds a mutant that the judge passes against its original, in many more trials.
//!
//! It shares the machine model with the judge and nothing else: the inputs and the other thread are
//! its own, and in place of a specification and of the ordering tables it runs the original.

use crate::corpus::{Function, Sample};
use asmgate::arch;
use asmgate::listing::Listing;
use asmgate::machine::run::{Call, Effect, Environment, Observer, Prototype, Reservation, State};
use asmgate::machine::{self, Image, MicroOp, decode, encode, mask};
use asmgate::model::Endian;
use asmgate::model::atomic::{AtomicClaim, Operation, OptLevel, ValueKind};
use asmgate::model::ordering::{Orders, Strength};
use itertools::Itertools;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

/// Ten times as many as the judge makes at least.
fn trials(claim: &AtomicClaim) -> u64 {
    match claim.value {
        None => 20,
        Some(_) if claim.level == OptLevel::O0 => 360,
        Some(_) => 960,
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Opinion {
    /// Each call does what the original does, left alone, with a value that the atomic held. It
    /// also makes the original's accesses and barriers, or stronger ones, in their order.
    Equivalent,
    /// The same, but for the plain load with which a loop makes its first guess.
    OtherFirstGuess,
    /// The same values, but some call lacks an access or a barrier of the original.
    SameValues,
    /// With the first trial that shows it.
    Wrong(String),
}

pub fn compare(sample: &Sample, original: &Function, mutant: &Function) -> Opinion {
    with_program(sample, original, |original, _| {
        with_program(sample, mutant, |mutant, _| {
            let mut worst = Opinion::Equivalent;
            for seed in 0..trials(&mutant.claim) {
                worst = worst.max(trial(original, mutant, seed));
                if matches!(worst, Opinion::Wrong(_)) {
                    break;
                }
            }
            worst
        })
    })
}

/// The indices of the lines that run. A callee in `core` has an arm for each ordering.
pub fn lines_that_run(sample: &Sample, function: &Function) -> Vec<usize> {
    with_program(sample, function, |program, listing| {
        let runs = (0..12).map(|seed| program.run(Inputs::new(&function.claim, seed), true));
        let texts: BTreeSet<_> = runs.flat_map(|run| run.texts).collect();
        let has_run = |line: &str| texts.contains(&line.trim_start().as_ptr());
        listing
            .lines()
            .skip(1)
            .enumerate()
            .filter(|(_, line)| has_run(line))
            .map(|(at, _)| at)
            .collect()
    })
}

fn trial(original: &mut Program, mutant: &mut Program, seed: u64) -> Opinion {
    let inputs = Inputs::new(&mutant.claim, seed);
    let run = mutant.run(inputs, true);
    let wrong = || Opinion::Wrong(format!("{inputs:x?}: {:x?}, {:x?}", run.result, run.changes));
    let acted_on = match run.changes[..] {
        _ if run.changes_neighbours || run.result.is_none() => return wrong(),
        [] => run.held.iter().rev().copied().collect(),
        [(before, _)] => vec![before],
        _ => return wrong(),
    };
    let as_asked = acted_on.iter().map(|&initial| Inputs { initial, ..inputs });
    // A weak compare-exchange that was disturbed may fail as though another value had been expected.
    let may_fail = mutant.claim.operation == Operation::CompareExchangeWeak && run.was_disturbed;
    let failing = as_asked
        .clone()
        .filter(|_| may_fail)
        .map(|inputs| Inputs { operands: [inputs.initial ^ 1, inputs.operands[1]], ..inputs });
    let mut best = None;
    for inputs in as_asked.chain(failing) {
        let alone = original.run(inputs, false);
        if (&alone.result, &alone.changes) == (&run.result, &run.changes) {
            if orders_as_much(&run.events, &alone.events) {
                return Opinion::Equivalent;
            }
            let is_guess = |at: usize| {
                alone.events[at].is_plain_load()
                    && alone.events[at..]
                        .iter()
                        .any(|later| later.is_access() && !later.is_plain_load())
            };
            let without_guess: Vec<_> = (0..alone.events.len())
                .filter(|&at| !is_guess(at))
                .map(|at| alone.events[at])
                .collect();
            if orders_as_much(&run.events, &without_guess) {
                return Opinion::OtherFirstGuess;
            }
            best = Some(Opinion::SameValues);
        }
    }
    best.unwrap_or_else(wrong)
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Event {
    Access { kind: Kind, bytes: [usize; 2], succeeds: bool, strength: Strength },
    Barrier(Orders),
    InstructionBarrier,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Load,
    Other(std::mem::Discriminant<MicroOp>),
}

impl Event {
    fn is_access(self) -> bool {
        matches!(self, Self::Access { .. })
    }

    fn is_plain_load(self) -> bool {
        matches!(self, Self::Access { kind: Kind::Load, strength: Strength::NONE, .. })
    }

    fn covers(self, other: Self) -> bool {
        match (self, other) {
            (Self::Barrier(own), Self::Barrier(other)) => own.contains(other),
            (Self::Barrier(own), Self::InstructionBarrier) => own.contains(Orders::ACQUIRE),
            (
                Self::Access { kind, bytes, succeeds, strength: own },
                Self::Access { strength, .. },
            ) => {
                own.contains(strength) && other == Self::Access { kind, bytes, succeeds, strength }
            }
            _ => self == other,
        }
    }
}

/// Whether `events` has all of `due` in order, and has its last barriers after its own last access.
fn orders_as_much(events: &[Event], due: &[Event]) -> bool {
    fn tail(events: &[Event]) -> &[Event] {
        events.rsplit(|event| event.is_access()).next().unwrap()
    }
    let includes = |events: &[Event], due: &[Event]| {
        let mut events = events.iter();
        // A barrier that is repeated with no access in between orders no more than one.
        let mut due = due.iter().dedup_by(|a, b| a == b && !a.is_access());
        due.all(|&due| events.any(|event| event.covers(due)))
    };
    // A read that acquires is as good as such a barrier after it.
    let last = events.iter().rfind(|event| event.is_access());
    let acquires = matches!(last, Some(Event::Access { strength, .. }) if strength.contains(Strength::ACQUIRE));
    let own = acquires.then_some(Event::Barrier(Orders::ACQUIRE));
    includes(events, due) && includes(&[own.as_slice(), tail(events)].concat(), tail(due))
}

#[derive(Debug, Clone, Copy)]
struct Inputs {
    seed: u64,
    /// Of the values, which for a `bool` is not that of the atomic.
    bits: u8,
    offset: usize,
    initial: u128,
    operands: [u128; 2],
    /// What some calls find in their other registers.
    leftover: u128,
}

impl Inputs {
    fn new(claim: &AtomicClaim, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(!seed);
        let bytes = claim.value.map_or(1, |value| value.width.bytes() as usize);
        let is_bool = claim.value.is_some_and(|value| value.kind == ValueKind::Bool);
        let bits = if is_bool { 1 } else { 8 * bytes as u8 };
        let first = if claim.shape.has_zero_operand() { 0 } else { value(&mut random, 0, bits) };
        let [second, initial, leftover] = [(); 3].map(|()| value(&mut random, first, bits));
        let offset = random.usize(..16 / bytes) * bytes;
        Self { seed, bits, offset, initial, operands: [first, second], leftover }
    }
}

fn value(random: &mut fastrand::Rng, near: u128, bits: u8) -> u128 {
    let (small, bit) = (random.i128(-2..=2) as u128, 1u128 << random.u8(..bits));
    let pattern = match random.u8(..12) {
        0..3 => near,
        3 => near.wrapping_add(small),
        4 => near ^ bit,
        5 => near ^ random.u128(..) << random.u8(..bits),
        6 => bit.wrapping_add(small),
        7 => random.i128(-40..=40) as u128,
        8 => (1u128 << (bits - 1)).wrapping_add(small),
        9 => near ^ bit ^ bit.unbounded_shl((bits / 2).into()),
        _ => random.u128(..),
    };
    pattern & mask(bits)
}

struct Program<'p, 'a> {
    claim: AtomicClaim,
    call: Call<'p, 'a>,
    state: State,
    /// How many of the two operands, counted from the first that is not a constant, it takes.
    operands: usize,
    result_buffer: Range<u64>,
}

/// `body` is also given the listing.
fn with_program<T>(
    sample: &Sample,
    function: &Function,
    body: impl FnOnce(&mut Program, &str) -> T,
) -> T {
    let (ir, text) = (function.ir(), sample.listing(&function.lines));
    let listing = Listing::parse(Some(&ir), Some(&text), &sample.target);
    let (ir, asm) = (listing.ir.as_ref().unwrap(), listing.asm.as_ref().unwrap());
    let image = Image::new(asm.chunks(), arch::processor(&sample.target).unwrap());
    let call_type = ir.function("f0").unwrap().call_type(image.description().pointer_bits).unwrap();
    let (signature, bytes) = (call_type.signature, call_type.result_bytes.unwrap_or(0));
    let pointers = 1 + usize::from(signature.has_result_address);
    let operands = signature.parameters.len().saturating_sub(pointers);
    let prototype = Prototype::new(&image, signature, bytes).unwrap();
    let mut program = Program {
        claim: function.claim,
        call: Call::new(&image, &prototype, image.function(asm.chunk_of("f0").unwrap())),
        state: State::new(&image),
        operands,
        result_buffer: prototype.result_buffer()..prototype.result_buffer() + bytes,
    };
    body(&mut program, &text)
}

impl Program<'_, '_> {
    fn run(&mut self, inputs: Inputs, is_contended: bool) -> Run {
        let Self { claim, call, state, .. } = self;
        let mut random = fastrand::Rng::with_seed(inputs.seed);
        let mut run = Run {
            inputs,
            atomic: inputs.offset..inputs.offset + usize::from(inputs.bits.div_ceil(8)),
            endian: state.description.endian,
            seen: random.u128(..).to_le_bytes(),
            turns: if is_contended { random.usize(..14) } else { 0 },
            random,
            held: vec![inputs.initial],
            changes: Vec::new(),
            changes_neighbours: false,
            was_disturbed: false,
            events: Vec::new(),
            texts: Vec::new(),
            result: None,
        };
        encode(inputs.initial, &mut run.seen[run.atomic.clone()], run.endian);
        state.place_shared(inputs.seed.is_multiple_of(3));
        state.shared = run.seen.to_vec();
        let mut arguments = vec![u128::from(state.shared_address()) + inputs.offset as u128];
        arguments
            .extend(&inputs.operands[claim.shape.has_zero_operand().into()..][..self.operands]);
        state.leftover = match inputs.seed % 8 {
            0 => Some(0),
            1 => Some(inputs.leftover),
            _ => None,
        };
        let returned = call.run(state, &arguments, inputs.seed, &mut run).ok();
        let in_memory = self.result_buffer.clone().filter_map(|address| state.read(address, 8));
        run.result = returned.map(|returned| returned.into_iter().chain(in_memory).collect());
        run.look(&state.shared);
        run
    }
}

/// The other thread, and all that it saw of one call.
struct Run {
    inputs: Inputs,
    atomic: Range<usize>,
    endian: Endian,
    seen: [u8; 16],
    turns: usize,
    random: fastrand::Rng,
    held: Vec<u128>,
    /// The value before and after each change that the function made.
    changes: Vec<(u128, u128)>,
    changes_neighbours: bool,
    was_disturbed: bool,
    events: Vec<Event>,
    /// Where the text of each instruction that ran lies.
    texts: Vec<*const u8>,
    /// `None` if it did not return as its convention demands.
    result: Option<Vec<u128>>,
}

impl Run {
    fn look(&mut self, shared: &[u8]) {
        let read = |memory: &[u8]| decode(&memory[self.atomic.clone()], self.endian);
        let (before, after) = (read(&self.seen), read(shared));
        self.changes.extend((before != after).then_some((before, after)));
        encode(after, &mut self.seen[self.atomic.clone()], self.endian);
        self.changes_neighbours |= self.seen != shared;
    }
}

impl Environment<'_> for Run {
    fn preempt(&mut self, shared: &mut [u8]) -> Reservation {
        self.look(shared);
        self.turns = self.turns.saturating_sub(1);
        if self.turns == 0 || self.random.bool() {
            return Reservation::Kept;
        }
        let mut atomic = decode(&shared[self.atomic.clone()], self.endian);
        match self.random.u8(..5) {
            0 => {}
            1 => self.random.fill(shared),
            2 => atomic = self.inputs.initial,
            3 => atomic = value(&mut self.random, atomic, self.inputs.bits),
            _ => atomic = value(&mut self.random, self.inputs.operands[0], self.inputs.bits),
        }
        encode(atomic, &mut shared[self.atomic.clone()], self.endian);
        self.held.push(atomic);
        self.seen.copy_from_slice(shared);
        self.was_disturbed = true;
        Reservation::Lost
    }
}

impl<'a> Observer<'a> for Run {
    fn enter(&mut self, function: &Rc<machine::Function<'a>>, index: usize) {
        self.texts.push(function.sites[index].text.as_ptr());
    }

    fn observe(&mut self, _: usize, operation: &MicroOp, effect: Effect) {
        let strength = operation.strength();
        self.events.extend(match (operation, effect.shared_offset) {
            (_, Some(offset)) => {
                let bits = operation.bits_read().or(operation.bits_written()).unwrap_or(0);
                let kind = match operation {
                    MicroOp::Load { .. } => Kind::Load,
                    _ => Kind::Other(std::mem::discriminant(operation)),
                };
                // Whether a compare-and-swap stored shows in the values.
                let succeeds = effect.succeeds || matches!(operation, MicroOp::CompareSwap { .. });
                let bytes = [offset, usize::from(bits / 8)];
                Some(Event::Access { kind, bytes, succeeds, strength })
            }
            (MicroOp::Barrier(orders), _) => Some(Event::Barrier(*orders)),
            (MicroOp::InstructionBarrier, _) => Some(Event::InstructionBarrier),
            _ => (strength == Strength::FULL).then_some(Event::Barrier(Orders::FULL)),
        });
    }
}

#[test]
fn it_tells_the_kinds_of_mutant_apart() {
    let sample = crate::corpus::sample("riscv64gc");
    let function = |code: &str| {
        let claim = sample.claim("fetch_add/u64/Acquire/used/O3");
        Function::new(claim, "i64 @f0(ptr, i64)", crate::corpus::lines(code))
    };
    let code = ".L1:; lr.d a2, (a0); add a3, a2, a1; sc.d a3, a3, (a0); bnez a3, .L1; fence r, rw; mv a0, a2; ret";
    let opinion = |old, new| compare(sample, &function(code), &function(&code.replace(old, new)));
    assert_eq!(opinion("a2, a1", "a1, a2"), Opinion::Equivalent);
    assert_eq!(opinion("fence r,", "fence rw,"), Opinion::Equivalent);
    let twice = function(&code.replace("fence r, rw", "fence r, rw; fence r, rw"));
    assert_eq!(compare(sample, &twice, &function(code)), Opinion::Equivalent);
    assert_eq!(opinion("fence r, rw", "fence r, r"), Opinion::SameValues);
    for (old, new) in [("add", "or"), ("bnez a3, .L1", "nop"), ("mv a0, a2", "ld a0, 0(a0)")] {
        assert!(matches!(opinion(old, new), Opinion::Wrong(_)), "{new}");
    }
}
