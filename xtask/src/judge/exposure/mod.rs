//! Which known bugs hit a function of a user's crate, by the evidence of its own IR and assembly.
//!
//! An entry either explains a finding of another rule, or names a tracer that looks for the mark
//! which the bug leaves. Both hold only under the entry's own conditions.

mod blocks;
mod clobbers;
mod conditions;
mod dataflow;
mod forwarding;
mod frames;
mod locals;
mod loops;
mod operands;
mod subject;

use super::known_bugs::{self, KnownBug};
use super::sites::{Blame, Judgement};
use crate::arch;
use crate::listing::Listing;
use crate::listing::ir::{Instruction, SourceLine};
use crate::machine::Image;
use crate::model::fault::{AssemblyFault, Departure};
use crate::model::{Basis, CompilerInfo, Fault, Finding, Note, Rule, Skip, SkipKind, Target};
pub use conditions::Conditions;
use conditions::Tracer;
use itertools::Itertools;
use std::cell::OnceCell;
use subject::{Code, Machine, Subject, is_among};

pub static EXPOSURE: Rule = Rule {
    name: "known-bug-exposure",
    meaning: "A crate's function holds no code that this compiler is known to get wrong.",
    basis: Basis::Observed,
    source: "The checks that the entries of codegen/known-bugs.toml name",
};

/// What a tracer has found.
struct Mark<'a> {
    fault: Fault,
    /// The atomic or the block.
    site: Instruction<'a>,
    instruction: Option<Note>,
    /// A rule that is broken in a way which the entry does not describe.
    breaks: Option<&'static Rule>,
    /// Whether the value stored is shown to be exactly the wrong one that the bug gives.
    explains_value: bool,
    /// Whether the site may store its operand where it should not, or fail to.
    selects_wrongly: bool,
}

impl<'a> Mark<'a> {
    fn new(fault: impl Into<Fault>, site: Instruction<'a>, instruction: Option<Note>) -> Self {
        Self {
            fault: fault.into(),
            site,
            instruction,
            breaks: None,
            explains_value: false,
            selects_wrongly: false,
        }
    }
}

fn is_of_the_value(finding: &Finding) -> bool {
    use AssemblyFault::{WrongOperand, WrongOperator};
    matches!(finding.fault, Fault::Assembly(WrongOperator | WrongOperand))
}

/// Whether a run has only shown what a mark at `site` says. The rule for the operation still holds
/// the site to operands that need no extension.
fn shows_selection(finding: &Finding, marks: &[Mark], site: Instruction) -> bool {
    use Departure::{Skips, Value, Writes};
    matches!(finding.fault, Fault::Assembly(AssemblyFault::Departs(Value | Writes | Skips(_))))
        && marks.iter().any(|mark| mark.selects_wrongly && is_among(&[mark.site], site))
}

/// Whether `site` is marked, and each of its copies stores only the bug's own wrong value.
fn explain_value(marks: &[Mark], site: Instruction) -> bool {
    let own = marks.iter().filter(|mark| is_among(&[mark.site], site));
    own.map(|mark| mark.explains_value).all_equal_value() == Ok(true)
}

/// A finding, with the source line of its site and then each call that the site was inlined through.
pub type Traced = (Finding, Vec<SourceLine>);

/// Traces the bugs of one compiler and target through the functions of a listing.
pub struct Judge<'a> {
    listing: &'a Listing<'a>,
    target: &'a Target,
    expected: Vec<(&'static KnownBug, &'static Conditions)>,
    /// Made on first use. `None` inside without assembly or a model of the processor.
    machine: OnceCell<Option<Machine<'a>>>,
}

impl<'a> Judge<'a> {
    pub fn new(
        listing: &'a Listing<'a>,
        target: &'a Target,
        compiler: &CompilerInfo,
        is_optimised: bool,
    ) -> Self {
        let bugs = known_bugs::all().iter().filter(|bug| bug.releases.matches(&compiler.release));
        let hits = bugs.flat_map(|bug| bug.hits.iter().map(move |own| (bug, own)));
        let expected = hits.filter(|(bug, conditions)| {
            let is_on_target = match &conditions.targets[..] {
                [] => bug.concerns(target, compiler),
                named => named.iter().any(|selector| arch::selects(selector, target)),
            };
            is_on_target && !(conditions.unoptimised && is_optimised)
        });
        Self { listing, target, expected: expected.collect(), machine: OnceCell::new() }
    }

    /// Takes out of `verdict` the findings that an entry explains, and returns them with those of
    /// the tracers.
    pub fn judge(&self, symbol: &str, verdict: &mut Judgement<'a>) -> Vec<Traced> {
        let Some(function) = self.listing.ir.as_ref().and_then(|module| module.function(symbol))
        else {
            return Vec::new();
        };
        let code = verdict.graph.as_ref().and_then(|graph| {
            Some(Code {
                machine: self.machine()?,
                graph,
                ties: &verdict.ties,
                lost_loads: &verdict.lost_loads,
            })
        });
        let subject = Subject::new(function, code);
        let mut traced = Vec::new();
        for &(bug, conditions) in &self.expected {
            let known_bug = Some(bug.name.clone());
            let marks = trace(bug, conditions, &subject);
            verdict.findings.retain(|Blame { finding, sites }| {
                if let [site] = sites[..]
                    && ((is_of_the_value(finding) && explain_value(&marks, site))
                        || shows_selection(finding, &marks, site))
                {
                    return false;
                }
                let Some(sites) = conditions.explains(finding, sites, &subject) else {
                    return true;
                };
                let finding = Finding { known_bug: known_bug.clone(), ..finding.clone() };
                let chains = sites.into_iter().map(|site| function.source_lines(site));
                traced.extend(chains.pad_using(1, |_| Vec::new()).map(|at| (finding.clone(), at)));
                false
            });
            for mark in marks {
                let finding = match mark.breaks {
                    Some(rule) => Finding::new(rule, mark.fault),
                    None => Finding {
                        known_bug: known_bug.clone(),
                        ..Finding::new(&EXPOSURE, mark.fault)
                    },
                };
                traced.push((finding.with(mark.instruction), function.source_lines(mark.site)));
            }
        }
        if subject.has_doubt.get() {
            const REASON: &str = "known bugs were not traced through an `asm!` block that cannot be \
                told from another with other options; give each block a line of its own";
            verdict.skip.get_or_insert_with(|| Skip::new(SkipKind::Unsupported, REASON));
        }
        traced
    }

    fn machine(&self) -> Option<&Machine<'a>> {
        let make = || {
            let module = self.listing.asm.as_ref()?;
            let image = Image::new(module.symbols, arch::processor(self.target)?);
            let (description, call) = (image.description().clone(), image.opaque_function());
            Some(Machine { listing: self.listing, module, target: self.target, description, call })
        };
        self.machine.get_or_init(make).as_ref()
    }
}

fn trace<'a>(
    bug: &KnownBug,
    conditions: &'static Conditions,
    subject: &Subject<'_, 'a>,
) -> Vec<Mark<'a>> {
    let site = &conditions.site;
    let marks = match &conditions.trace {
        None => None,
        Some(Tracer::BlockOutsideFrame) => frames::trace(subject),
        Some(Tracer::LiveAcross { declared, registers }) => {
            clobbers::trace(subject, declared, registers)
        }
        Some(Tracer::UnwrittenLocal) => locals::trace(subject),
        Some(Tracer::UnextendedOperand) => operands::trace(subject, site, &bug.name),
        Some(Tracer::ExclusivePair) => loops::wide_pairs(subject, site),
        Some(Tracer::Barrier) => loops::barriers(subject, site),
    };
    marks.unwrap_or_default()
}
