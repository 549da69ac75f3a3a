//! A claim against the atomic instructions of its function's IR.

use super::expected::{Effect, Expected};
use super::rules::{IR_INSTRUCTION, IR_ORDERING};
use crate::arch::machine::Operator;
use crate::listing::ir::{Atomic, AtomicKind};
use crate::model::atomic::{Operation, Ordering};
use crate::model::{Finding, Rule};

pub fn operator(name: &str) -> Operator {
    match name {
        "xchg" => Operator::Move,
        "add" => Operator::Add,
        "sub" => Operator::Sub,
        "and" => Operator::And,
        "nand" => Operator::Nand,
        "or" => Operator::Or,
        "xor" => Operator::Xor,
        "max" => Operator::Max,
        "min" => Operator::Min,
        "umax" => Operator::UnsignedMax,
        "umin" => Operator::UnsignedMin,
        _ => Operator::Other,
    }
}

/// Whether a compare-exchange of a `bool` is made of read-modify-writes.
pub fn is_emulated(expected: &Expected, atomics: &[Atomic]) -> bool {
    expected.is_bool()
        && expected.claim.failure.is_some()
        && atomics.iter().any(|atomic| atomic.kind == AtomicKind::Rmw)
}

pub fn judge(expected: &Expected, atomics: &[Atomic], findings: &mut Vec<Finding>) {
    let claim = &expected.claim;
    let main = match claim.operation {
        Operation::Load => AtomicKind::Load,
        Operation::Store => AtomicKind::Store,
        Operation::Fence | Operation::CompilerFence => AtomicKind::Fence,
        _ if claim.failure.is_some() && !expected.is_emulated => AtomicKind::CompareExchange,
        _ => AtomicKind::Rmw,
    };
    let is_update = claim.operation == Operation::FetchUpdate;
    let is_wanted = |kind| kind == main || (is_update && kind == AtomicKind::Load);
    if let Some(other) = atomics.iter().find(|atomic| !is_wanted(atomic.kind)) {
        let message = format!("the IR has `{}` where `{main}` is due", other.kind);
        return findings.push(Finding::new(&IR_INSTRUCTION, detailed(message, other)));
    }
    for kind in [main].into_iter().chain(is_update.then_some(AtomicKind::Load)) {
        // A `bool` has a path for each operand, and a loop may be peeled.
        let may_repeat = is_update || (expected.is_bool() && kind == AtomicKind::Rmw);
        match atomics.iter().filter(|atomic| atomic.kind == kind).count() {
            0 if expected.may_vanish() => {}
            0 => findings
                .push(Finding::new(&IR_INSTRUCTION, format!("the IR has no atomic `{kind}`"))),
            2.. if !may_repeat => {
                findings.push(Finding::new(
                    &IR_INSTRUCTION,
                    format!("the IR has more than one `{kind}`"),
                ));
            }
            _ => {}
        }
    }
    for atomic in atomics {
        let mut report = |rule: &'static Rule, message: String| {
            findings.push(Finding::new(rule, detailed(message, atomic)));
        };
        instruction(expected, atomic, &mut |message| report(&IR_INSTRUCTION, message));
        ordering(expected, atomic, &mut |message| report(&IR_ORDERING, message));
    }
}

fn detailed(headline: String, atomic: &Atomic) -> String {
    format!("{headline}\n{}", atomic.instruction.line.trim())
}

fn instruction(expected: &Expected, atomic: &Atomic, report: &mut dyn FnMut(String)) {
    let Atomic { kind, value, .. } = *atomic;
    if kind != AtomicKind::Fence {
        if atomic.width != Some(expected.width) {
            report(format!("the `{kind}` has the wrong width"));
        } else if atomic.align.is_some_and(|bytes| bytes < expected.width.bytes()) {
            report(format!("the `{kind}` is not aligned to its size"));
        }
    }
    let is_weak = expected.claim.operation != Operation::CompareExchange;
    if kind == AtomicKind::CompareExchange && atomic.weak != is_weak {
        report(format!("the `cmpxchg` is {}", if is_weak { "not `weak`" } else { "`weak`" }));
    }
    if kind != AtomicKind::Rmw {
        return;
    }
    let found = operator(atomic.operation);
    let is_zero = matches!(value, "0" | "null");
    let operand_fits = match expected.effect() {
        _ if expected.claim.operation == Operation::FetchNot => value == "1",
        Effect::General if expected.is_bool() => found != Operator::Nand,
        Effect::General if expected.claim.shape.has_zero_operand() => is_zero,
        Effect::General => value.starts_with('%'),
        Effect::StoresOnes if found != Operator::Nand => {
            value == if expected.is_bool() { "1" } else { "-1" }
        }
        Effect::Unchanged | Effect::StoresZero | Effect::StoresOnes => is_zero,
    };
    if !expected.operators().has(found) {
        report(format!("the IR has `atomicrmw {}`, which is another operation", atomic.operation));
    } else if !operand_fits {
        report("the `atomicrmw` has the wrong operand".to_owned());
    }
}

fn ordering(expected: &Expected, atomic: &Atomic, report: &mut dyn FnMut(String)) {
    let claim = &expected.claim;
    let mut compare = |what: &str, found: Option<Ordering>, due: Ordering| {
        if found != Some(due) {
            let found = found.map_or("unordered", Ordering::llvm);
            report(format!("the `{}` is `{found}`{what}, not `{}`", atomic.kind, due.llvm()));
        }
    };
    match (atomic.kind, claim.failure) {
        (AtomicKind::Load, Some(failure)) => compare("", atomic.ordering, failure),
        (AtomicKind::CompareExchange, Some(failure)) => {
            compare(" on success", atomic.ordering, claim.ordering);
            compare(" on failure", atomic.failure, failure);
        }
        _ => compare("", atomic.ordering, expected.write_ordering()),
    }
    let scope = (claim.operation == Operation::CompilerFence).then_some("singlethread");
    if atomic.sync_scope != scope {
        let name = |scope: Option<&str>| {
            scope.map_or("the whole system".to_owned(), |name| format!("`{name}`"))
        };
        report(format!("the sync scope is {}, not {}", name(atomic.sync_scope), name(scope)));
    }
}
