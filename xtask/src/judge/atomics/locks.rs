//! Finds calls of the library functions that may take a lock.

use super::rules::LOCK_FREE;
use crate::arch::atomic_rules::{locking_call, platform_supplies_atomics};
use crate::listing::asm::Function;
use crate::model::fault::AssemblyFault;
use crate::model::{Fault, Finding, Note, Skip, SkipKind, Target};

/// Needs no lifter, so it serves on every architecture.
pub fn locking_calls(function: &Function, target: &Target, findings: &mut Vec<Finding>) {
    let mut calls = function.instructions().filter_map(|line| locking_call(line.text));
    let is_claimed = |width| target.load_store_widths().contains(&width);
    if let Some((name, _)) = calls.find(|(_, width)| width.is_none_or(is_claimed)) {
        let finding = Finding::new(&LOCK_FREE, AssemblyFault::LockingCall);
        findings.push(finding.with([Note::Callee(name.to_owned())]));
    }
}

/// Where such calls are intended, they are no fault of the compiler's, and what they do is unchecked.
pub fn excuse(findings: &mut Vec<Finding>, target: &Target) -> Option<Skip> {
    let is_intended = |finding: &mut Finding| {
        finding.fault == Fault::Assembly(AssemblyFault::LockingCall)
            && platform_supplies_atomics(target)
    };
    let reason = || {
        format!(
            "{} takes its atomics from the platform's `__atomic_*` functions, which were not checked",
            target.triple()
        )
    };
    (findings.extract_if(.., is_intended).count() > 0)
        .then(|| Skip::new(SkipKind::Unsupported, reason()))
}
