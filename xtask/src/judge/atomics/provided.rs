//! The ordering that the code around an access provides, against what a mapping requires.

use crate::arch::atomic_rules::{Access, Mapping, Means, Requirement};
use crate::model::fault::{AssemblyFault, Barrier, Mark, Remedy, Subject};
use crate::model::ordering::{Orders, Strength};
use crate::model::{Finding, Note};

/// The ordering that a path gives an access.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Provided {
    pub anywhere: Orders,
    pub before_read: Orders,
    pub before_write: Orders,
    pub after: Orders,
    /// `None` if the path does not read.
    pub read: Option<Strength>,
    pub write: Strength,
    pub earlier_load: Strength,
    pub branch_then_barrier: bool,
    pub single_instruction: bool,
}

impl Provided {
    pub fn meets(&self, access: Access, requirement: &Requirement) -> bool {
        let read = self.read.unwrap_or_default();
        let own = if access == Access::Load { read } else { self.write };
        let gives = |&means: &Means| match means {
            Means::Barrier(orders) => self.anywhere.contains(orders),
            Means::BeforeRead(orders) => self.before_read.contains(orders),
            Means::BeforeWrite(orders) => self.before_write.contains(orders),
            Means::After(orders) => self.after.contains(orders),
            Means::Read(strength) => read.contains(strength),
            Means::Write(strength) => self.write.contains(strength),
            Means::EarlierLoad(strength) => self.earlier_load.contains(strength),
            Means::BranchThenBarrier => self.branch_then_barrier,
            Means::SingleInstruction => self.single_instruction,
            Means::NoRead => self.read.is_none(),
        };
        own == Strength::FULL || requirement.any_of.iter().any(gives)
    }
}

/// A compare-and-swap that fails writes nothing, so it releases nothing.
pub fn read_strength(strength: Strength, succeeds: bool) -> Strength {
    if succeeds || strength == Strength::FULL { strength } else { strength - Strength::RELEASE }
}

/// A path of `subject` does not meet `requirement`.
pub fn unordered(subject: Subject, mapping: &Mapping, requirement: &Requirement) -> Finding {
    let any_of = requirement.any_of.iter().map(|&means| remedy(means, mapping)).collect();
    let finding = Finding::new(mapping.rule, AssemblyFault::Unordered { subject, any_of });
    finding.with([Note::Remedies(mapping.words(requirement))])
}

/// Rounds up to what the architecture has, so that two requirements which one missing instruction
/// would meet are one fault.
fn remedy(means: Means, mapping: &Mapping) -> Remedy {
    const BARRIERS: [(Orders, Barrier); 5] = [
        (Orders::STORE_STORE, Barrier::StoreStore),
        (Orders::STORE_LOAD, Barrier::StoreLoad),
        (Orders::ACQUIRE, Barrier::Acquire),
        (Orders::RELEASE, Barrier::Release),
        (Orders::ACQ_REL, Barrier::AcqRel),
    ];
    const MARKS: [(Strength, Mark); 4] = [
        (Strength::WEAK_ACQUIRE, Mark::WeakAcquire),
        (Strength::ACQUIRE, Mark::Acquire),
        (Strength::RELEASE, Mark::Release),
        (Strength::ACQ_REL, Mark::AcqRel),
    ];
    let barrier = |needed| {
        let given = weakest(mapping.barriers, needed).map(|(given, _)| given);
        given.and_then(|given| weakest(&BARRIERS, given)).map_or(Barrier::Full, |(_, name)| name)
    };
    let mark = |needed| {
        let given = weakest(mapping.marks, needed).map(|(given, _)| given);
        given.and_then(|given| weakest(&MARKS, given)).map_or(Mark::Full, |(_, name)| name)
    };
    match means {
        Means::Barrier(orders) => Remedy::Barrier(barrier(orders)),
        Means::BeforeRead(orders) => Remedy::BeforeRead(barrier(orders)),
        Means::BeforeWrite(orders) => Remedy::BeforeWrite(barrier(orders)),
        Means::After(orders) => Remedy::After(barrier(orders)),
        Means::Read(strength) => Remedy::Read(mark(strength)),
        Means::Write(strength) => Remedy::Write(mark(strength)),
        Means::EarlierLoad(strength) => Remedy::EarlierLoad(mark(strength)),
        Means::BranchThenBarrier => Remedy::BranchThenBarrier,
        Means::SingleInstruction => Remedy::SingleInstruction,
        Means::NoRead => Remedy::NoRead,
    }
}

/// The first row of `table`, which lists the weakest first, that gives all of `needed`.
fn weakest<F: bitflags::Flags + Copy, T: Copy>(table: &[(F, T)], needed: F) -> Option<(F, T)> {
    table.iter().copied().find(|(given, _)| given.contains(needed))
}
