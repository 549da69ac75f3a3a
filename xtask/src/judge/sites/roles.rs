//! What each step of the IR asks of the assembly, and what part a machine access can play in it.

use super::Translation;
use super::library::is_library_function;
use crate::arch::atomic_rules::{self, Requirement};
use crate::judge::atomics::reservations::is_link;
use crate::listing::ir::{Action, Atomic, AtomicKind, Step};
use crate::machine::analyse::{Access, AccessKind, Direction, Event};
use crate::machine::{Binary, Concurrency, MicroOp};
use crate::model::atomic::Width;
use crate::model::execution::Flaw;
use crate::model::fault::SiteKind;
use itertools::Itertools;

/// What the alignment does with a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    /// Every path through it has its instruction.
    Strict,
    /// It has an instruction in its place, or none.
    Optional,
    /// It has no fixed place.
    Floating,
}

bitflags::bitflags! {
    /// How an instruction takes a path through a step. A step is *open* between the instructions of
    /// its loop. No flag at all is an instruction that only helps, such as the load before the loop.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub struct Passage: u8 {
        const FROM_START = 1;
        const FROM_OPEN = 2;
        const TO_OPEN = 4;
        const TO_END = 8;
    }
}

impl Passage {
    pub const WHOLE: Self = Self::FROM_START.union(Self::TO_END);
    const ATTEMPT: Self = Self::FROM_START.union(Self::FROM_OPEN);
}

/// Which of the accesses of an instruction is meant, where it reads and then writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Half {
    Read,
    Write,
    Both,
}

pub fn kind(step: &Step) -> Option<SiteKind> {
    Some(match &step.action {
        Action::Atomic(atomic) => match atomic.kind {
            AtomicKind::Load => SiteKind::AtomicLoad,
            AtomicKind::Store => SiteKind::AtomicStore,
            AtomicKind::Rmw => SiteKind::Rmw,
            AtomicKind::CompareExchange => SiteKind::CompareExchange,
            AtomicKind::Fence => SiteKind::Fence,
        },
        Action::Load { is_volatile: true } => SiteKind::VolatileLoad,
        Action::Store { is_volatile: true } => SiteKind::VolatileStore,
        Action::Block(_) => SiteKind::Block,
        Action::Barrier(_) => SiteKind::Barrier,
        _ => return None,
    })
}

pub fn is_idempotent(atomic: &Atomic) -> bool {
    matches!(
        (atomic.operation, atomic.value),
        ("add" | "sub" | "or" | "xor" | "umax", "0") | ("and" | "umin", "-1")
    )
}

pub fn is_atomic(event: &Event) -> bool {
    event.kind().is_some_and(AccessKind::is_atomic)
}

pub fn selects(atomic: &Atomic) -> bool {
    atomic.operation.ends_with("max") || atomic.operation.ends_with("min")
}

impl Translation<'_, '_> {
    pub fn has_threads(&self) -> bool {
        self.description.concurrency == Concurrency::Threads
    }

    /// What a fence needs. A compiler fence needs nothing, and neither does any on a single core.
    pub fn fence_requirements(&self, atomic: &Atomic) -> Vec<&'static Requirement> {
        let ordering =
            atomic.ordering.filter(|_| atomic.sync_scope.is_none() && self.has_threads());
        let of = |ordering| self.rules.mapping.requirements(atomic_rules::Access::Fence, ordering);
        ordering.into_iter().flat_map(of).collect()
    }

    /// Whether the back end may make a volatile access in several parts.
    pub fn is_divisible(&self, step: &Step) -> bool {
        let bits = step.memory.as_ref().and_then(|memory| memory.bits).unwrap_or(u32::MAX);
        let is_scalar = step.instruction.opcode != "call"
            && !step
                .instruction
                .operands
                .trim_start_matches("volatile ")
                .starts_with(['[', '%', '{', '<']);
        !is_scalar
            || !bits.is_power_of_two()
            || bits > self.description.word_bits.into()
            || step.alignment().is_some_and(|bytes| bytes < u64::from(bits / 8))
    }

    pub fn duty(&self, step: &Step) -> Duty {
        match &step.action {
            Action::Atomic(atomic) if atomic.kind == AtomicKind::Fence => {
                if self.fence_requirements(atomic).is_empty() {
                    Duty::Floating
                } else {
                    Duty::Strict
                }
            }
            // Without threads an atomic is lowered to ordinary accesses.
            Action::Atomic(_) if !self.has_threads() => Duty::Floating,
            Action::Block(block) if !block.side_effect => Duty::Floating,
            Action::Load { .. } | Action::Store { .. } if step.instruction.opcode == "call" => {
                Duty::Floating
            }
            // Nothing can tell how a local is accessed, and some back ends take liberties there.
            Action::Load { .. } | Action::Store { .. }
                if step.memory.as_ref().is_some_and(|own| own.is_private && own.may_be_local) =>
            {
                Duty::Floating
            }
            Action::Call(call) => match call.callee {
                Some(name) if is_library_function(name) || !self.symbols.contains(name) => {
                    Duty::Optional
                }
                _ => Duty::Strict,
            },
            Action::Return => Duty::Strict,
            _ if step.is_site() => Duty::Strict,
            _ => Duty::Floating,
        }
    }

    /// Whether the model has only an estimate of how much the instruction accesses.
    pub fn guesses_width(&self, node: usize) -> bool {
        self.instruction(node).is_some_and(|own| own.flaw == Some(Flaw::Inexact))
    }

    /// `None` if the access of `node` has nothing to do with `step`, whatever its address.
    pub fn passage(
        &self,
        node: usize,
        access: &Access,
        half: Half,
        step: &Step,
    ) -> Option<Passage> {
        let bits = step.memory.as_ref()?.bits;
        let is_plain = !access.kind.is_atomic();
        let is_same_way = match half {
            Half::Read => step.reads(),
            Half::Write => step.writes(),
            Half::Both => false,
        };
        let whole_if = |fits: bool| Some(if fits { Passage::WHOLE } else { Passage::empty() });
        let is_as_wide = bits == Some(access.bits.into()) || (is_plain && self.guesses_width(node));
        let Some(atomic) = step.atomic().filter(|_| self.has_threads()) else {
            let is_placed = step.is_site() && self.duty(step) == Duty::Strict;
            return whole_if(is_placed && (is_as_wide || self.is_divisible(step)))
                .filter(|_| is_plain && is_same_way);
        };
        if is_plain {
            // A test of a few bits may read just their byte, which is as indivisible as the whole.
            let only_tests = || {
                self.instruction(node).is_some_and(|own| {
                    !own.writes.is_empty() && own.writes.iter().all(|(_, value)| value.bits == 1)
                })
            };
            let is_alone = access.kind != AccessKind::Update;
            return match (atomic.kind, half) {
                (AtomicKind::Load, Half::Read) => {
                    whole_if(is_as_wide || (bits > Some(access.bits.into()) && only_tests()))
                }
                (AtomicKind::Load, _) => None,
                (AtomicKind::Store, Half::Write) => whole_if(is_as_wide),
                // Only a store that is wider than a register needs a loop, and a load to start it.
                (AtomicKind::Store, _) => {
                    whole_if(false).filter(|_| bits > Some(self.description.word_bits.into()))
                }
                (AtomicKind::Rmw, Half::Read) => {
                    whole_if(is_as_wide && is_alone && is_idempotent(atomic))
                }
                // One that has a reservation needs no first guess.
                (AtomicKind::CompareExchange, Half::Read)
                    if is_alone && self.rules.reservations.is_some() =>
                {
                    None
                }
                // A loop of compare-and-swap on the word may give up after its first load.
                (AtomicKind::CompareExchange, Half::Read) => whole_if(
                    is_alone && self.rules.reservations.is_none() && self.is_masked(access, atomic),
                ),
                _ => whole_if(false),
            };
        }
        let is_update = matches!(atomic.kind, AtomicKind::Rmw | AtomicKind::CompareExchange);
        if !(is_as_wide || (is_update && self.is_masked(access, atomic))) {
            return whole_if(false);
        }
        let is_exchange = atomic.kind == AtomicKind::CompareExchange;
        let either =
            |ends: bool| if ends { Passage::TO_OPEN | Passage::TO_END } else { Passage::TO_OPEN };
        let is_loop = !(is_exchange
            && (atomic.weak
                || matches!(access.kind, AccessKind::CompareSwap { .. }) && is_as_wide));
        if is_loop && (self.hides_outcome(node) || self.is_in_nested_loop(node, step)) {
            return Some(Passage::ATTEMPT | either(true));
        }
        Some(match access.kind {
            AccessKind::LoadLinked => {
                let operations = self.instruction(node).into_iter().flat_map(|own| &own.operations);
                let may_tear = operations
                    .into_iter()
                    .any(|own| matches!(own, MicroOp::LoadLinked { may_tear: true, .. }));
                let may_only_read =
                    atomic.kind == AtomicKind::Load || is_exchange || selects(atomic);
                Passage::ATTEMPT | either(may_only_read && !may_tear)
            }
            AccessKind::StoreConditional { succeeds: true } => Passage::FROM_OPEN | Passage::TO_END,
            AccessKind::StoreConditional { succeeds: false } => {
                Passage::FROM_OPEN | either(atomic.weak)
            }
            AccessKind::CompareSwap { succeeds: false } if is_exchange && !is_as_wide => {
                Passage::ATTEMPT | either(true)
            }
            AccessKind::CompareSwap { succeeds: false }
                if !is_exchange && atomic.kind != AtomicKind::Load =>
            {
                Passage::ATTEMPT | Passage::TO_OPEN
            }
            AccessKind::CompareSwap { .. } => Passage::ATTEMPT | Passage::TO_END,
            AccessKind::ReadModifyWrite(operator) => {
                let fits = match atomic.kind {
                    AtomicKind::Store => operator == Binary::Second,
                    AtomicKind::Load => operator != Binary::Second,
                    _ => !is_exchange,
                };
                return whole_if(fits);
            }
            AccessKind::Load | AccessKind::Store | AccessKind::Update => return None,
        })
    }

    /// Whether `node` is an attempt to store, and the analysis cannot tell how the branch after it
    /// goes. The flow then has paths that give up after a failure, whether or not they can run.
    pub fn hides_outcome(&self, node: usize) -> bool {
        let flow = &self.graph.flow;
        let branches = |node: usize| {
            self.instruction(node)
                .and_then(|own| own.branch)
                .is_some_and(|own| own.condition.is_some())
        };
        let next = |&at: &usize| match flow.nodes[at].successors[..] {
            [only] if !branches(only) && !flow.event(only).synchronises() => Some(only),
            _ => None,
        };
        flow.event(node).kind().and_then(AccessKind::succeeds).is_some()
            && std::iter::successors(Some(node), next).take(32).last().is_some_and(|last| matches!(flow.nodes[last].successors[..], [a, b] if branches(a) && branches(b)))
    }

    /// Whether `node` is of a pair that compares first and tries again on a mismatch, which is how
    /// unoptimised code makes a read-modify-write. Its second test of the outcome is not followed.
    pub fn is_in_nested_loop(&self, node: usize, step: &Step) -> bool {
        let flow = &self.graph.flow;
        let retries = |link: usize| {
            let after = flow.reach([link], Direction::Forward, |event| {
                is_atomic(event) || matches!(event, Event::Call(_))
            });
            // A pair of two registers stores back what it has found, through an instruction of its own.
            let stores =
                after.iter().filter(|&&own| flow.event(own).kind().is_some_and(AccessKind::writes));
            let is_wide = flow
                .event(link)
                .access()
                .is_some_and(|own| own.bits > self.description.word_bits.into());
            after.iter().any(|&own| flow.nodes[own].site == flow.nodes[link].site)
                || (is_wide && !stores.map(|&own| flow.nodes[own].site).all_equal())
        };
        match flow.event(node).kind() {
            _ if step
                .atomic()
                .is_none_or(|own| !matches!(own.kind, AtomicKind::Rmw | AtomicKind::Store)) =>
            {
                false
            }
            Some(AccessKind::LoadLinked) => retries(node),
            Some(AccessKind::StoreConditional { .. }) => self.links(node).any(retries),
            _ => false,
        }
    }

    /// The load-linked nodes that lead to the store-conditional `node`.
    pub fn links(&self, node: usize) -> impl Iterator<Item = usize> {
        let flow = &self.graph.flow;
        let before = flow.reach([node], Direction::Backward, is_atomic);
        before.into_iter().filter(|&own| is_link(flow.event(own)))
    }

    pub fn is_masked(&self, access: &Access, atomic: &Atomic) -> bool {
        self.rules.masks_words
            && access.width() == Some(Width::W32)
            && atomic.width < access.width()
    }
}
