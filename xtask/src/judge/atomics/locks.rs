//! Finds calls of the library functions that may take a lock.

use super::rules::LOCK_FREE;
use crate::arch::atomic_rules::{locking_call, platform_supplies_atomics};
use crate::listing::asm::Function;
use crate::model::atomic::Width;
use crate::model::fault::AssemblyFault;
use crate::model::{Fault, Finding, Note, Skip, SkipKind, Target};

/// Needs no lifter, so it serves on every architecture. Only a call whose width `counts` is found.
pub fn locking_call_in(function: &Function, counts: impl Fn(Width) -> bool) -> Option<Finding> {
    let mut calls = function.instructions().filter_map(|line| locking_call(line.text));
    let (name, _) = calls.find(|(_, width)| width.is_none_or(&counts))?;
    Some(Finding::new(&LOCK_FREE, AssemblyFault::LockingCall).with([Note::Callee(name.to_owned())]))
}

/// Where such calls are intended, they are no fault of the compiler's, and what they do is unchecked.
pub fn excuse_on(target: &Target) -> Option<Skip> {
    let reason = || {
        format!(
            "{} takes its atomics from the platform's `__atomic_*` functions, which were not checked",
            target.triple()
        )
    };
    platform_supplies_atomics(target).then(|| Skip::new(SkipKind::Unsupported, reason()))
}

/// Takes out the findings that `excuse_on` covers.
pub fn excuse(findings: &mut Vec<Finding>, target: &Target) -> Option<Skip> {
    let is_call = |finding: &Finding| finding.fault == Fault::Assembly(AssemblyFault::LockingCall);
    let skip = findings.iter().any(is_call).then(|| excuse_on(target))??;
    findings.retain(|finding| !is_call(finding));
    Some(skip)
}
