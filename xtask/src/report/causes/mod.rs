//! The causes of a gate's changes in words. Scripts read these sentences, but no verdict does.

mod flow;
mod sites;

use super::words::{capitalised, count, quoted, some_of};
use crate::compile::complaint;
use crate::gate::{Change, Gap, Reason};
use crate::model::cause::{BlockChange, Cause, CodeChange, Manner, SignatureChange, Slot, Written};
use crate::model::{Finding, Note};
use itertools::Itertools;
use std::collections::BTreeSet;

/// The JSON report has them all.
const MOST_SITES: usize = 8;

impl Change<'_> {
    /// One sentence.
    pub fn cause(&self) -> String {
        let reason = &self.example.reason;
        let fault = || match self.bug {
            Some(bug) => bug.title.clone(),
            None => reason.finding.iter().map(generalised).collect(),
        };
        match &reason.cause {
            Cause::Verdict(_) => fault(),
            Cause::Unconfirmed(_) => {
                format!("A fault no longer shows, but the function may still be wrong: {}", fault())
            }
            Cause::LostAtomics(widths) => format!(
                "The target no longer has {} atomics, so code that uses them stops compiling",
                widths.iter().join(", ")
            ),
            Cause::Code(CodeChange::Signature(change)) => signature(change),
            Cause::Code(CodeChange::Block(change)) => block(change),
            Cause::Code(CodeChange::Site(change)) => sites::sentence(change),
            Cause::Code(CodeChange::OtherCfgs { package, gained, lost }) => {
                sites::other_cfgs(package, gained, lost)
            }
            Cause::Code(CodeChange::IrFlow(change)) => {
                format!("In the IR, {}", flow::sentence(change))
            }
            Cause::Code(CodeChange::Flow(change)) => capitalised(flow::sentence(change)),
        }
    }

    /// `2 sites: a/src/lib.rs:3:5, ..`, for a change in a crate.
    pub fn listed_sites(&self) -> Option<String> {
        listed(self.sites())
    }
}

impl Gap<'_> {
    /// Likewise for those that could not be compared.
    pub fn listed_sites(&self) -> Option<String> {
        listed(self.sites.iter().collect())
    }

    /// The reason and the sites, in one line.
    pub fn describe(&self) -> String {
        let sites = self.listed_sites().map(|sites| format!(" ({sites})")).unwrap_or_default();
        format!("{}{sites}", self.reason)
    }
}

fn listed(sites: BTreeSet<&Written>) -> Option<String> {
    let count = count(sites.len(), "site");
    (!sites.is_empty()).then(|| format!("{count}: {}", some_of(sites, MOST_SITES)))
}

impl Reason {
    /// The finding, or a path that only one side has.
    pub fn detail(&self) -> Option<String> {
        self.finding
            .as_ref()
            .map(Finding::message)
            .or_else(|| self.witness.as_ref().map(flow::path))
    }
}

/// The headline, which for a refusal says too little without the compiler's first error.
fn generalised(finding: &Finding) -> String {
    let error = finding.details.iter().find_map(|note| match note {
        Note::Output(said) => complaint::first_error(said),
        _ => None,
    });
    capitalised([finding.headline()].into_iter().chain(error).join(": "))
}

fn block(change: &BlockChange) -> String {
    match change {
        BlockChange::GainedAttribute(name) => format!("`asm!` blocks gain the attribute `{name}`"),
        BlockChange::LostAttribute(name) => format!("`asm!` blocks lose the attribute `{name}`"),
        BlockChange::Clobbers { gained, lost } => match [gained, lost].map(registers) {
            [gained, lost] if lost.is_empty() => format!("`asm!` blocks now also clobber {gained}"),
            [gained, lost] if gained.is_empty() => {
                format!("`asm!` blocks no longer clobber {lost}")
            }
            [gained, lost] => format!("`asm!` blocks clobber {gained} instead of {lost}"),
        },
        BlockChange::Constraints { gained, lost } => match (gained.is_empty(), lost.is_empty()) {
            (true, true) => "`asm!` operands differ in number or order".to_owned(),
            (false, true) => format!("`asm!` operands gain the constraint {}", quoted(gained)),
            (true, false) => format!("`asm!` operands lose the constraint {}", quoted(lost)),
            (false, false) => {
                format!(
                    "`asm!` operands have the constraint {} instead of {}",
                    quoted(gained),
                    quoted(lost)
                )
            }
        },
    }
}

/// Of a long list, the first four and the last two.
fn registers(names: &BTreeSet<String>) -> String {
    // By length first, so that `v10` comes after `v9`.
    let names =
        names.iter().sorted_by_key(|name| (name.trim_end_matches(char::is_numeric), name.len()));
    match names.as_slice() {
        [a, b, c, d, rest @ .., y, z] if rest.len() > 2 => {
            format!("`{a}`, `{b}`, `{c}`, `{d}`, {} more, `{y}` and `{z}`", rest.len())
        }
        few => quoted(few),
    }
}

fn signature(change: &SignatureChange) -> String {
    let subject = |slot: &Slot| match slot {
        Slot::Argument => "An argument is passed",
        Slot::Result => "The result is returned",
    };
    match change {
        SignatureChange::Convention { old, new } => {
            format!("The calling convention is `{new}` instead of `{old}`")
        }
        SignatureChange::MoreValues => "The arguments are passed as more values".to_owned(),
        SignatureChange::FewerValues => "The arguments are passed as fewer values".to_owned(),
        SignatureChange::Attribute { slot, name, is_new } => {
            let with = if *is_new { "with" } else { "without" };
            format!("{} {with} `{name}`, unlike before", subject(slot))
        }
        SignatureChange::Manner { slot, old, new } => {
            format!("{} {} instead of {}", subject(slot), how(*new), how(*old))
        }
        SignatureChange::Type { slot, manner } => {
            format!("{} {} of another type", subject(slot), how(*manner))
        }
    }
}

fn how(manner: Manner) -> &'static str {
    match manner {
        Manner::Memory => "in memory",
        Manner::Stack => "on the stack",
        Manner::Nothing => "as nothing",
        Manner::Pointer => "as a pointer",
        Manner::Integer => "as an integer",
        Manner::Aggregate => "as an aggregate",
        Manner::Vector => "as a vector",
        Manner::Float => "as a float",
    }
}
