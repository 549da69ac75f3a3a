//! The form in which an architecture states its rules for atomics.

mod library;
mod mapping;

pub use library::{locking_call, platform_supplies_atomics};
pub use mapping::{ACQUIRING, Access, Mapping, Means, RELEASING, Requirement, SEQ_CST, need};

/// All that an architecture's rules are written in.
pub mod prelude {
    pub use super::Access::{Fence, Load, Rmw, Store};
    pub use super::Means::*;
    pub use super::{ACQUIRING, AtomicRules, Mapping, RELEASING, Reservations, SEQ_CST, need};
    pub use crate::model::atomic::Width::*;
    pub use crate::model::ordering::{Orders, Strength};
    pub use crate::model::{Basis, Rule, Target};
}

use crate::machine::Text;
use crate::model::atomic::Width;
use crate::model::{Rule, Target};

/// How atomics must be compiled for one target.
#[derive(Clone)]
pub struct AtomicRules {
    /// Patterns, as check lines write them, for the start of every instruction that synchronises.
    pub synchronising: &'static [&'static str],
    pub mapping: &'static Mapping,
    /// The widest load or store that is single-copy atomic.
    pub widest_access: Width,
    /// Whether a narrower read-modify-write may be done on the 32-bit word around it.
    pub masks_words: bool,
    /// `None` where there is no load-linked and store-conditional pair.
    pub reservations: Option<&'static Reservations>,
    /// Set where a full barrier may stand for a read-modify-write that changes nothing.
    pub barrier_as_rmw: Option<&'static Rule>,
    /// Set where an atomic instruction must not throw its result away.
    pub result_needed: Option<&'static Rule>,
    /// The first LLVM that can make atomic accesses from the target's features.
    pub since_llvm: u64,
}

impl AtomicRules {
    /// `None` for a target whose assembly has no rules.
    pub fn of(target: &Target) -> Option<Self> {
        super::of(target).and_then(|architecture| (architecture.atomic_rules)(target))
    }

    pub fn new(
        synchronising: &'static [&'static str],
        mapping: &'static Mapping,
        widest_access: Width,
    ) -> Self {
        Self {
            synchronising,
            mapping,
            widest_access,
            masks_words: false,
            reservations: None,
            barrier_as_rmw: None,
            result_needed: None,
            since_llvm: 0,
        }
    }

    /// The rules that are particular to this target.
    pub fn rules(&self) -> impl Iterator<Item = &'static Rule> + use<> {
        let reservations = self.reservations.map(|reservations| reservations.rule);
        [Some(self.mapping.rule), reservations, self.barrier_as_rmw, self.result_needed]
            .into_iter()
            .flatten()
    }
}

/// What may stand between a load-linked and its store-conditional. No architecture allows an access
/// to shared memory, a call or a system instruction there.
#[derive(Debug)]
pub struct Reservations {
    pub rule: &'static Rule,
    pub allows_barriers: bool,
    /// Whether the function's own stack may be accessed.
    pub allows_spills: bool,
    /// Whether a branch on the result of the store-conditional counts as one on the value read.
    pub status_depends_on_read: bool,
    /// Whether the way back from a failed store must be free of stores, calls and system instructions.
    pub restricts_retry: bool,
    pub constrained: Option<ConstrainedLoop>,
}

/// The whole loop is a few consecutive instructions of a base set, with no access or barrier in the
/// retry code and no backward branch before the store.
#[derive(Debug)]
pub struct ConstrainedLoop {
    pub most_instructions: usize,
    /// How many an instruction stands for, or `None` if it is not of the base set.
    pub length: fn(&Text) -> Option<usize>,
}

impl Reservations {
    pub const fn new(rule: &'static Rule) -> Self {
        Self {
            rule,
            allows_barriers: true,
            allows_spills: false,
            status_depends_on_read: false,
            restricts_retry: false,
            constrained: None,
        }
    }
}
