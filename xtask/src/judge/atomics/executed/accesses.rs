//! A claim against each path that was run: the access that it makes, its width and its ordering.
//!
//! The values are right on these paths. What is judged here would show only on a weaker memory.

use super::path::{Access, Event, Kind, Path, Summary};
use crate::arch::atomic_rules::{self as rules, AtomicRules};
use crate::judge::atomics::expected::{Effect, Expected};
use crate::judge::atomics::provided::unordered;
use crate::judge::atomics::rules::{COMPILER_FENCE, OPERATION, READ_ONLY_LOAD, STAYS_RMW, WIDTH};
use crate::machine::{Concurrency, Description};
use crate::model::atomic::{Operation, Ordering, Width};
use crate::model::execution::{ExecutionFault, Halt};
use crate::model::fault::{AssemblyFault, Subject};
use crate::model::ordering::Orders;
use crate::model::{Finding, Note, Rule};

pub struct Accesses<'r> {
    pub expected: &'r Expected,
    pub atomic_rules: &'r AtomicRules,
    pub description: &'r Description,
    pub findings: &'r mut Vec<Finding>,
}

impl Accesses<'_> {
    pub fn judge(&mut self, path: &Path) {
        if let Some((rules, intruders)) =
            self.atomic_rules.reservations.zip(path.outlined_intruders.as_ref())
        {
            for (intruder, text) in intruders {
                self.add(
                    Finding::new(rules.rule, AssemblyFault::InReservation(*intruder)),
                    Some(text),
                );
            }
        }
        // Even the first guess of a loop must be aligned, since some processors trap on it.
        if let Some(text) = &path.misaligned {
            let fault = ExecutionFault::Halted(Halt::MisalignedAtomic);
            self.add(Finding::new(&OPERATION, fault), Some(text));
        }
        match self.description.concurrency {
            Concurrency::Threads => self.among_threads(path),
            Concurrency::Interrupts { .. } => self.among_interrupts(path),
            Concurrency::None => {}
        }
    }

    fn among_interrupts(&mut self, path: &Path) {
        let rule = self.atomic_rules.mapping.rule;
        if path.is_interruptible {
            self.report(rule, AssemblyFault::InterruptSplitsAccess, path.accesses().last());
        }
        let moves = |access: &&Access| match self.expected.access {
            rules::Access::Load => access.reads(),
            _ => access.writes(),
        };
        let bits: u32 = path.accesses().filter(moves).map(|access| u32::from(access.bits)).sum();
        let is_excused = self.expected.access == rules::Access::Fence
            || (bits == 0 && self.expected.may_vanish());
        if bits != self.expected.width.bits() && !is_excused {
            self.report(rule, AssemblyFault::WrongByteCount, None);
        }
    }

    fn among_threads(&mut self, path: &Path) {
        let claim = self.expected.claim;
        let by_status =
            self.atomic_rules.reservations.is_some_and(|own| own.status_depends_on_read);
        let summary = path.summary(self.expected.access != rules::Access::Store, by_status);
        match (self.expected.access, claim.failure) {
            (rules::Access::Fence, _) if claim.operation == Operation::CompilerFence => {
                self.compiler_fence(path)
            }
            (rules::Access::Fence, _) => self.ordering(&summary, Subject::Fence, claim.ordering),
            (rules::Access::Load, _) => self.load(path, &summary),
            (rules::Access::Store, _) => self.store(path, &summary),
            (rules::Access::Rmw, None) => self.rmw(path, &summary),
            (rules::Access::Rmw, Some(failure)) => self.exchange(path, &summary, failure),
        }
    }

    fn compiler_fence(&mut self, path: &Path) {
        for event in &path.events {
            if let Event::Barrier { text, .. } = event {
                self.add(
                    Finding::new(&COMPILER_FENCE, AssemblyFault::CompilerFenceEmitsBarrier),
                    Some(text),
                );
            }
        }
    }

    fn load(&mut self, path: &Path, summary: &Summary) {
        let Some(read) = summary.read else {
            return match path.accesses().next() {
                Some(part) => self.report(&WIDTH, AssemblyFault::DivisibleLoad, Some(part)),
                None if self.expected.may_vanish() => {}
                None => self.report(&OPERATION, AssemblyFault::PathDoesNotLoad, None),
            };
        };
        let ordering = self.expected.claim.ordering;
        let fits_a_pointer = self.expected.width.bits() <= self.description.pointer_bits.into();
        let may_write = path
            .accesses()
            .find(|access| !matches!(access.kind, Kind::Load | Kind::LoadLinked { .. }));
        if may_write.is_some() && ordering == Ordering::Relaxed && fits_a_pointer {
            self.report(&READ_ONLY_LOAD, AssemblyFault::RelaxedLoadWrites, may_write);
        }
        self.read_width(summary, read);
        self.ordering(summary, Subject::Load, ordering);
    }

    fn store(&mut self, path: &Path, summary: &Summary) {
        match (summary.write, path.accesses().find(|access| access.writes())) {
            (Some(write), _) => {
                self.written(summary, write, Subject::Store, self.expected.claim.ordering)
            }
            (None, Some(part)) => self.report(&WIDTH, AssemblyFault::DivisibleStore, Some(part)),
            (None, None) => self.report(&OPERATION, AssemblyFault::PathDoesNotStore, None),
        }
    }

    fn rmw(&mut self, path: &Path, summary: &Summary) {
        if let Some(write) = summary.write {
            return self.updated(summary, write, Subject::Rmw, self.expected.claim.ordering);
        }
        let may_be_a_barrier = self.atomic_rules.barrier_as_rmw.is_some()
            && self.expected.effect() == Effect::Unchanged;
        let Some(read) = summary.read else {
            let is_barrier =
                summary.provided.anywhere == Orders::FULL && path.accesses().next().is_none();
            if !(may_be_a_barrier && is_barrier) {
                self.report(&STAYS_RMW, AssemblyFault::RmwVanished, None);
            }
            return;
        };
        self.read_width(summary, read);
        if !(may_be_a_barrier && summary.provided.before_read == Orders::FULL) {
            let is_loop = matches!(read.kind, Kind::LoadLinked { .. });
            let fault = if is_loop {
                AssemblyFault::WinnerNotWritten
            } else {
                AssemblyFault::RmwBecameLoad
            };
            self.report(&STAYS_RMW, fault, Some(read));
            // A known bug may explain the missing write, and must not hide a missing barrier.
            self.ordering(summary, Subject::Load, self.expected.claim.ordering.load_part());
        }
    }

    fn exchange(&mut self, path: &Path, summary: &Summary, failure: Ordering) {
        let is_update = self.expected.claim.operation == Operation::FetchUpdate;
        let ordering = self.expected.write_ordering();
        match (path.succeeds, summary.write, summary.read) {
            (true, Some(write), _) => self.updated(summary, write, Subject::SuccessPath, ordering),
            // `core` may build it from a read-modify-write, which writes even when it fails.
            (false, Some(write), _) if self.expected.is_bool() && !is_update => {
                let ordering = Expected { is_emulated: true, ..*self.expected }.write_ordering();
                self.updated(summary, write, Subject::SuccessPath, ordering);
            }
            (true, None, _) => self.report(&STAYS_RMW, AssemblyFault::NoSuccessPath, summary.read),
            (false, _, None) => self.report(&STAYS_RMW, AssemblyFault::PathHasNoAccess, None),
            (false, _, Some(read)) => {
                self.read_width(summary, read);
                self.ordering(summary, Subject::FailurePath, failure);
            }
        }
    }

    fn updated(&mut self, summary: &Summary, write: &Access, subject: Subject, ordering: Ordering) {
        if write.kind == Kind::Store {
            return self.report(&STAYS_RMW, AssemblyFault::DivisibleUpdate, Some(write));
        }
        self.written(summary, write, subject, ordering);
    }

    fn written(&mut self, summary: &Summary, write: &Access, subject: Subject, ordering: Ordering) {
        self.width(write, write.kind != Kind::Store);
        if let (Some(rule), Kind::Update { discards_result: true }) =
            (self.atomic_rules.result_needed, write.kind)
        {
            self.report(rule, AssemblyFault::ResultDiscarded, Some(write));
        }
        self.ordering(summary, subject, ordering);
    }

    fn read_width(&mut self, summary: &Summary, read: &Access) {
        // A loop of compare-and-swap on the word starts with a plain load, after which it may give up.
        let is_of_loop = read.kind != Kind::Load || self.atomic_rules.reservations.is_none();
        self.width(read, self.expected.access == rules::Access::Rmw && is_of_loop);
        if read.kind == (Kind::LoadLinked { may_tear: true }) && summary.write.is_none() {
            self.report(&WIDTH, AssemblyFault::DivisibleLoad, Some(read));
        }
    }

    /// Memory models order accesses of one size, so a wider one serves only where the mapping says so.
    fn width(&mut self, access: &Access, may_be_masked: bool) {
        let (value, found) = (self.expected.width, Width::from_bits(access.bits.into()));
        let is_masked = may_be_masked && self.atomic_rules.masks_words && found == Some(Width::W32);
        if found != Some(value) && !is_masked {
            self.report(&WIDTH, AssemblyFault::WrongWidth { value, access: found }, Some(access));
        }
    }

    fn ordering(&mut self, summary: &Summary, subject: Subject, ordering: Ordering) {
        let (access, near) = match subject {
            Subject::Fence => (rules::Access::Fence, None),
            Subject::Load | Subject::FailurePath => (rules::Access::Load, summary.read),
            Subject::Store => (rules::Access::Store, summary.write),
            Subject::Rmw | Subject::SuccessPath => (rules::Access::Rmw, summary.write),
        };
        let mapping = self.atomic_rules.mapping;
        for requirement in mapping.requirements(access, ordering) {
            if !summary.provided.meets(access, requirement) {
                self.add(unordered(subject, mapping, requirement), near.map(|near| &*near.text));
            }
        }
    }

    fn report(&mut self, rule: &Rule, fault: AssemblyFault, near: Option<&Access>) {
        self.add(Finding::new(rule, fault), near.map(|near| &*near.text));
    }

    /// Many paths share one fault, so each is kept once, with its first instruction.
    fn add(&mut self, finding: Finding, instruction: Option<&str>) {
        if self.findings.iter().all(|known| known.fault != finding.fault) {
            self.findings
                .push(finding.with(instruction.map(|text| Note::Instruction(text.to_owned()))));
        }
    }
}
