//! One call as the ordering rules see it: its accesses to the atomic, and its barriers.

use super::adversary::Cell;
use super::outlined;
use crate::judge::atomics::provided::{Provided, read_strength};
use crate::judge::recording::{Action, Recording};
use crate::machine::MicroOp;
use crate::model::fault::Intruder;
use crate::model::ordering::{Orders, Strength};
use std::rc::Rc;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Path {
    pub events: Vec<Event>,
    /// For a compare-exchange, whether this is a path of success.
    pub succeeds: bool,
    /// Whether something else could run between two of its accesses.
    pub is_interruptible: bool,
    /// An access to the atomic or beside it that is not aligned to its size.
    pub misaligned: Option<String>,
    /// `Some` if a reservation is held from one function into another.
    pub outlined_intruders: Option<Vec<(Intruder, String)>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    Access(Access),
    Barrier {
        orders: Orders,
        text: Rc<str>,
    },
    /// An instruction barrier after a branch that depends on the latest read.
    BranchThenBarrier {
        /// Whether it does so only through the result of a store-conditional.
        is_on_status: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Access {
    pub kind: Kind,
    pub bits: u8,
    /// False if it touches only a part of the atomic.
    pub is_whole: bool,
    pub strength: Strength,
    pub succeeds: bool,
    pub text: Rc<str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Load,
    Store,
    LoadLinked {
        may_tear: bool,
    },
    StoreConditional,
    /// A read-modify-write or a compare-and-swap.
    Update {
        discards_result: bool,
    },
}

/// The read and the write that count, and the ordering that they get.
#[derive(Default)]
pub struct Summary<'p> {
    pub read: Option<&'p Access>,
    pub write: Option<&'p Access>,
    pub provided: Provided,
}

impl Access {
    pub fn reads(&self) -> bool {
        matches!(self.kind, Kind::Load | Kind::LoadLinked { .. } | Kind::Update { .. })
    }

    pub fn writes(&self) -> bool {
        self.succeeds
            && matches!(self.kind, Kind::Store | Kind::StoreConditional | Kind::Update { .. })
    }
}

impl Path {
    pub fn new(recording: &Recording, cell: Cell, succeeds: bool) -> Self {
        let (mut events, mut misaligned) = (Vec::new(), None);
        let mut accesses: Vec<&Action> = Vec::new();
        for action in &recording.actions {
            let Action { step, operation, effect, .. } = *action;
            let text = || recording.text(step).into();
            let bits = operation.bits_read().or(operation.bits_written()).unwrap_or(0);
            if effect
                .shared_offset
                .is_some_and(|offset| !offset.is_multiple_of(usize::from(bits / 8)))
            {
                misaligned = Some(recording.text(step));
            }
            match (operation, effect.shared_offset) {
                (_, Some(offset)) if cell.overlaps(offset, bits) => {
                    let is_whole =
                        offset <= cell.offset && cell.bytes().end <= offset + usize::from(bits / 8);
                    let (kind, strength) = (kind(action, recording), operation.strength());
                    events.push(Event::Access(Access {
                        kind,
                        bits,
                        is_whole,
                        strength,
                        succeeds: effect.succeeds,
                        text: text(),
                    }));
                    accesses.push(action);
                }
                (MicroOp::Barrier(orders), _) => {
                    events.push(Event::Barrier { orders, text: text() })
                }
                // Such as a locked instruction on the stack.
                _ if operation.strength() == Strength::FULL => {
                    events.push(Event::Barrier { orders: Orders::FULL, text: text() });
                }
                (MicroOp::InstructionBarrier, _) => {
                    let read = accesses.iter().rfind(|own| own.operation.bits_read().is_some());
                    let store = accesses
                        .last()
                        .filter(|own| matches!(own.operation, MicroOp::StoreConditional { .. }));
                    let decides = |access: &&Action| branch_depends_on(access, step, recording);
                    let is_on_status = !read.is_some_and(decides);
                    if !is_on_status || store.is_some_and(decides) {
                        events.push(Event::BranchThenBarrier { is_on_status });
                    }
                }
                _ => {}
            }
        }
        let span =
            accesses.first().zip(accesses.last()).map(|(first, last)| first.step + 1..=last.step);
        let is_interruptible =
            span.is_some_and(|span| recording.turns.iter().any(|turn| span.contains(turn)));
        Self {
            events,
            succeeds,
            is_interruptible,
            misaligned,
            outlined_intruders: outlined::intruders(recording),
        }
    }

    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        self.events
            .iter()
            .filter_map(|event| if let Event::Access(access) = event { Some(access) } else { None })
    }

    /// The latest whole read and write count. The plain load with which a loop starts does not
    /// make a store into a read-modify-write, so it counts only `with_plain_loads`.
    pub fn summary(&self, with_plain_loads: bool, status_depends_on_read: bool) -> Summary<'_> {
        let mut summary = Summary::default();
        let Summary { read, write, provided } = &mut summary;
        let mut latest_load = Strength::NONE;
        for event in &self.events {
            match event {
                Event::Barrier { orders, .. } => {
                    provided.anywhere |= *orders;
                    provided.after |= *orders;
                }
                Event::BranchThenBarrier { is_on_status } => {
                    provided.branch_then_barrier |= !is_on_status || status_depends_on_read
                }
                Event::Access(access) if access.is_whole => {
                    let reads = access.reads() && (with_plain_loads || access.kind != Kind::Load);
                    if reads {
                        provided.earlier_load = latest_load;
                        if access.kind == Kind::Load {
                            latest_load = access.strength;
                        }
                        *read = Some(access);
                        provided.read = Some(read_strength(access.strength, access.succeeds));
                        provided.before_read = provided.anywhere;
                    }
                    if access.writes() {
                        *write = Some(access);
                        provided.write = access.strength;
                        provided.before_write = provided.anywhere;
                        provided.single_instruction = reads;
                    }
                    if reads || access.writes() {
                        let is_barrier = access.writes() && access.strength == Strength::FULL;
                        provided.after = if is_barrier { Orders::FULL } else { Orders::NONE };
                    }
                    provided.branch_then_barrier &= !reads && !access.writes();
                }
                // An acquiring load of a part can be there just to order the whole read after it.
                Event::Access(part) if part.kind == Kind::Load => latest_load = part.strength,
                Event::Access(_) => {}
            }
        }
        summary
    }
}

fn kind(action: &Action, recording: &Recording) -> Kind {
    match action.operation {
        MicroOp::Load { .. } => Kind::Load,
        MicroOp::Store { .. } => Kind::Store,
        MicroOp::LoadLinked { may_tear, .. } => Kind::LoadLinked { may_tear },
        MicroOp::StoreConditional { .. } => Kind::StoreConditional,
        _ => Kind::Update {
            discards_result: !recording.site(action.step).instruction.uses_result_of(action.index),
        },
    }
}

/// Whether a branch before the step `end` has a condition that is computed from what `read` gave.
/// The dependency is followed through registers only.
fn branch_depends_on(read: &Action, end: usize, recording: &Recording) -> bool {
    let is_skipped = |step| {
        let mut actions = recording.actions.iter().filter(|action| action.step == step);
        actions.any(|action| {
            matches!(action.operation, MicroOp::SkipUnless(_)) && !action.effect.succeeds
        })
    };
    let mut registers = Vec::new();
    (read.step..end).any(|step| {
        let (before, source) = (registers.clone(), (step == read.step).then_some(read.index));
        let decides = recording.site(step).instruction.pass_on_dependency(&mut registers, source);
        if is_skipped(step) {
            registers = before;
        }
        decides
    })
}
