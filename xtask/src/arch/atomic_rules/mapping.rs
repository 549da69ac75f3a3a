//! The table that says what each ordering requires of the code around an access.

use crate::model::Rule;
use crate::model::atomic::{AtomicClaim, Operation, Ordering};
use crate::model::ordering::{Orders, Strength};
use itertools::Itertools;

pub const ACQUIRING: &[Ordering] = &[Ordering::Acquire, Ordering::AcqRel, Ordering::SeqCst];
pub const RELEASING: &[Ordering] = &[Ordering::Release, Ordering::AcqRel, Ordering::SeqCst];
pub const SEQ_CST: &[Ordering] = &[Ordering::SeqCst];

/// Every requirement that applies must be met on every path. An access that is itself a full
/// barrier (`Strength::FULL`) meets them all.
#[derive(Debug)]
pub struct Mapping {
    pub rule: &'static Rule,
    pub requirements: &'static [Requirement],
    /// The usual spelling of each barrier, weakest first.
    pub barriers: &'static [(Orders, &'static str)],
    /// The usual spelling of an access of each strength.
    pub marks: &'static [(Strength, &'static str)],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    /// Also a compare-exchange that fails, under its failure ordering.
    Load,
    Store,
    /// Also a compare-exchange that succeeds.
    Rmw,
    Fence,
}

impl Access {
    pub fn of(operation: Operation) -> Self {
        match operation {
            Operation::Load => Self::Load,
            Operation::Store => Self::Store,
            Operation::Fence | Operation::CompilerFence => Self::Fence,
            _ => Self::Rmw,
        }
    }
}

#[derive(Debug)]
pub struct Requirement {
    pub accesses: &'static [Access],
    pub orderings: &'static [Ordering],
    pub any_of: &'static [Means],
}

pub const fn need(
    accesses: &'static [Access],
    orderings: &'static [Ordering],
    any_of: &'static [Means],
) -> Requirement {
    Requirement { accesses, orderings, any_of }
}

/// One way to meet a requirement. Barriers on the same side of an access add up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Means {
    /// Anywhere on the path; for fences.
    Barrier(Orders),
    BeforeRead(Orders),
    BeforeWrite(Orders),
    After(Orders),
    /// The instruction that reads has this strength.
    Read(Strength),
    /// The instruction that writes has this strength.
    Write(Strength),
    /// Another load, of this strength, comes before the one that counts.
    EarlierLoad(Strength),
    /// A branch on the value read, then an instruction barrier.
    BranchThenBarrier,
    /// One instruction both reads and writes.
    SingleInstruction,
    /// The store is not made by a read-modify-write.
    NoRead,
}

impl Mapping {
    pub fn requirements(
        &self,
        access: Access,
        ordering: Ordering,
    ) -> impl Iterator<Item = &'static Requirement> + use<> {
        self.requirements.iter().filter(move |requirement| {
            requirement.accesses.contains(&access) && requirement.orderings.contains(&ordering)
        })
    }

    /// One phrase for each requirement; none if the plain instruction is enough.
    pub fn describe(&self, access: Access, ordering: Ordering) -> Vec<String> {
        self.requirements(access, ordering).map(|requirement| self.words(requirement)).collect()
    }

    /// One sentence for each way in which the operation can end.
    pub fn describe_claim(&self, claim: &AtomicClaim) -> Vec<String> {
        let sentence = |subject: &str, access, ordering| {
            let phrases = self.describe(access, ordering);
            let needs =
                if phrases.is_empty() { "no barrier".to_owned() } else { phrases.join("; and ") };
            format!("{subject} ({ordering}) needs {needs}.")
        };
        let access = Access::of(claim.operation);
        match claim.failure {
            _ if claim.operation == Operation::CompilerFence => {
                vec!["A compiler fence emits no instruction.".to_owned()]
            }
            Some(failure) => vec![
                sentence("Success", access, claim.ordering),
                sentence("Failure", Access::Load, failure),
            ],
            None => vec![sentence(&format!("`{}`", claim.operation), access, claim.ordering)],
        }
    }

    pub fn words(&self, requirement: &Requirement) -> String {
        requirement.any_of.iter().map(|&means| self.means(means)).join(", or ")
    }

    fn means(&self, means: Means) -> String {
        let barrier = |orders| {
            let known = self.barriers.iter().find(|(given, _)| given.contains(orders));
            known.map_or("a barrier", |(_, spelling)| spelling)
        };
        let mark = |strength| {
            let known = self.marks.iter().find(|(given, _)| given.contains(strength));
            known.map_or("an ordered access", |(_, spelling)| spelling)
        };
        match means {
            Means::Barrier(orders) => barrier(orders).to_owned(),
            Means::BeforeRead(orders) => format!("{} before the read", barrier(orders)),
            Means::BeforeWrite(orders) => format!("{} before the write", barrier(orders)),
            Means::After(orders) => format!("{} after the access", barrier(orders)),
            Means::Read(strength) => format!("a read with {}", mark(strength)),
            Means::Write(strength) => format!("a write with {}", mark(strength)),
            Means::EarlierLoad(strength) => format!("an earlier load with {}", mark(strength)),
            Means::BranchThenBarrier => {
                "a branch on the value read and then an instruction barrier".to_owned()
            }
            Means::SingleInstruction => "one instruction that reads and writes".to_owned(),
            Means::NoRead => "a store that reads nothing".to_owned(),
        }
    }
}
