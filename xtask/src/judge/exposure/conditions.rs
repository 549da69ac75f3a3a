//! The `hits` tables of an entry: what must hold of a function for the bug to be in it.

use super::forwarding;
use super::subject::Subject;
use crate::judge::known_bugs::{Pattern, is_at};
use crate::judge::sites::is_idempotent;
use crate::listing::ir::{Atomic, AtomicKind, Instruction};
use crate::model::atomic::Ordering;
use crate::model::{Fault, Finding};
use serde::Deserialize;

/// An empty list allows anything, except that of `faults`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Conditions {
    /// As for `--target`. If empty, wherever a symptom of the entry is expected.
    #[serde(default)]
    pub targets: Vec<String>,
    /// Whether only a crate at opt-level 0 has the bug.
    #[serde(default)]
    pub unoptimised: bool,
    /// Whether nothing may use the atomic's result.
    #[serde(default)]
    unused: bool,
    /// Whether the finding must be of loads that take their values from stores just before them.
    #[serde(default)]
    forwarded: bool,
    /// The findings of other rules that the entry explains.
    #[serde(default)]
    pub faults: Vec<Fault>,
    #[serde(default)]
    mnemonics: Vec<String>,
    operands: Option<Pattern>,
    pub trace: Option<Tracer>,
    #[serde(default)]
    pub site: Site,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Tracer {
    BlockOutsideFrame,
    /// A block that declares all of `declared` overwrites one of `registers`, which is live.
    /// Both are lists in the notation of the Rust Reference, such as `lr cr[0-1]`.
    LiveAcross {
        declared: String,
        registers: String,
    },
    UnwrittenLocal,
    UnextendedOperand,
    ExclusivePair,
    Barrier,
}

/// The atomic instructions of the IR that a bug touches.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Site {
    operations: Vec<Operation>,
    bits: Vec<u32>,
    orderings: Vec<Ordering>,
    /// The failure orderings of a compare-exchange.
    failures: Vec<Ordering>,
    /// Whether its operand must be one that leaves memory as it is.
    idle: bool,
}

/// Those of `atomicrmw` have LLVM's names.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
enum Operation {
    Load,
    CompareExchange,
    CompareExchangeWeak,
    CompilerFence,
    Add,
    Sub,
    And,
    Or,
    Xor,
    Max,
    Min,
    Umax,
    Umin,
}

impl Operation {
    /// `None` for one that no entry names.
    fn of(atomic: &Atomic) -> Option<Self> {
        match atomic.kind {
            AtomicKind::Load => Some(Self::Load),
            AtomicKind::Store => None,
            AtomicKind::CompareExchange if atomic.weak => Some(Self::CompareExchangeWeak),
            AtomicKind::CompareExchange => Some(Self::CompareExchange),
            AtomicKind::Fence => atomic.sync_scope.map(|_| Self::CompilerFence),
            AtomicKind::Rmw => atomic.operation.parse().ok(),
        }
    }
}

fn allows<T: PartialEq>(list: &[T], own: Option<T>) -> bool {
    list.is_empty() || own.is_some_and(|own| list.contains(&own))
}

impl Site {
    fn has_operation_of(&self, atomic: &Atomic) -> bool {
        allows(&self.operations, Operation::of(atomic))
            && allows(&self.bits, atomic.width.map(|width| width.bits()))
    }

    pub fn fits(&self, atomic: &Atomic) -> bool {
        self.has_operation_of(atomic)
            && allows(&self.orderings, atomic.ordering)
            && allows(&self.failures, atomic.failure)
            && (!self.idle || is_idempotent(atomic))
    }
}

impl Conditions {
    /// The sites of a finding that the entry explains.
    pub(super) fn explains<'a>(
        &self,
        finding: &Finding,
        sites: &[Instruction],
        subject: &Subject<'_, 'a>,
    ) -> Option<Vec<Instruction<'a>>> {
        let is_described = self.faults.contains(&finding.fault)
            && is_at(finding, &self.mnemonics, self.operands.as_ref())
            && (!self.forwarded || forwarding::explains(finding, sites, subject));
        let is_tied = !sites.is_empty();
        let sites = is_described.then(|| subject.atomics_behind(sites))?;
        // LLVM lets the arms of one operation share their last instructions, whatever their orderings.
        let fitting = sites.iter().filter(|atomic| {
            self.site.fits(atomic) && !(self.unused && subject.uses(atomic.instruction))
        });
        let fitting: Vec<_> = fitting.map(|atomic| atomic.instruction).collect();
        let is_one_operation = match is_tied {
            true => sites.iter().all(|atomic| self.site.has_operation_of(atomic)),
            false => fitting.len() == sites.len(),
        };
        (self.site == Site::default() || (is_one_operation && !fitting.is_empty()))
            .then_some(fitting)
    }
}
