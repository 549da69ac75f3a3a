//! Every atomic operation that a target has, each as a function of its own.

use crate::arch::atomic_rules::AtomicRules;
use crate::model::atomic::{
    AtomicClaim, Language, Operation, OptLevel, Ordering, Shape, ValueKind, ValueType, Width,
};
use crate::model::{
    Case, Check, CompilerInfo, Emit, Expectation, Setup, Skip, SkipKind, Source, Target,
};
use std::sync::Arc;
use strum::VariantArray;

/// The cases for `target` whose names `selected` accepts.
pub fn cases(
    target: &Target,
    compiler: &CompilerInfo,
    selected: &dyn Fn(&str) -> bool,
) -> Vec<Case> {
    let atomic_rules = AtomicRules::of(target);
    let has_rules = atomic_rules.is_some();
    let setups: Vec<_> =
        OptLevel::VARIANTS.iter().map(|&level| setup(target, compiler, level, has_rules)).collect();
    let case = |claim: AtomicClaim| {
        let name = claim.to_string();
        selected(&name).then(|| {
            let symbol = symbol(&claim);
            Case {
                setup: setups[claim.level as usize].clone(),
                source: Source::Items(source(&claim, &symbol).into()),
                skip: needs_newer_compiler(&claim, atomic_rules.as_ref(), compiler),
                checks: vec![Check {
                    name: name.into(),
                    symbol: Some(symbol.into()),
                    expectation: Expectation::Atomic(claim),
                }],
            }
        })
    };
    // At the other levels the IR alone may not say which ordering is used.
    let claims = claims(target).into_iter();
    claims
        .filter(|claim| has_rules || matches!(claim.level, OptLevel::O3 | OptLevel::Os))
        .filter_map(case)
        .collect()
}

/// Every claim that can be made on `target`. A claim displays as the name of its check.
pub fn claims(target: &Target) -> Vec<AtomicClaim> {
    let pointer = target.pointer_width();
    let mut claims = Vec::new();
    for &operation in Operation::VARIANTS {
        let widths = match operation.reads_and_writes() {
            true => target.rmw_widths(),
            false => target.load_store_widths(),
        };
        let values = ValueType::all(&widths, pointer).into_iter();
        let values = values.filter(|&value| has_method(operation, value, pointer)).map(Some);
        for value in values.chain(operation.is_fence().then_some(None)) {
            for (ordering, failure) in orderings(operation) {
                for &shape in shapes(operation, value) {
                    let language = Language::Rust;
                    let at_each_level = OptLevel::VARIANTS.iter().map(|&level| AtomicClaim {
                        operation,
                        value,
                        ordering,
                        failure,
                        shape,
                        level,
                        language,
                    });
                    claims.extend(at_each_level.filter(is_in_spread));
                }
            }
        }
    }
    claims
}

/// `fetch_update` is a loop in `core` around a load and a weak compare-exchange. Past the width of
/// a pointer that load may itself be a read-modify-write, and the two could not be told apart.
fn has_method(operation: Operation, value: ValueType, pointer: Width) -> bool {
    operation.applies_to(value.kind)
        && (operation != Operation::FetchUpdate || value.width <= pointer)
}

fn orderings(operation: Operation) -> impl Iterator<Item = (Ordering, Option<Ordering>)> {
    let failures = Ordering::LOADS.map(Some);
    let failures = if operation.has_failure_ordering() { failures.to_vec() } else { vec![None] };
    itertools::iproduct!(operation.orderings().iter().copied(), failures)
}

fn shapes(operation: Operation, value: Option<ValueType>) -> &'static [Shape] {
    match (operation, value) {
        (Operation::FetchUpdate, _) | (_, None) => &[Shape::Used],
        (Operation::Load | Operation::FetchNot, _) => &[Shape::Used, Shape::Dropped],
        (Operation::Store, _) => &[Shape::Used, Shape::Zero],
        _ => Shape::VARIANTS,
    }
}

/// Levels 3 and s get the whole matrix. The others get a diagonal of it, chosen by the claim alone so
/// that an id does not depend on the target's other widths or on the compiler.
fn is_in_spread(claim: &AtomicClaim) -> bool {
    let AtomicClaim { operation, ordering, failure, shape, level, .. } = *claim;
    let Some(value) = claim.value else { return true };
    let failure_number = Ordering::LOADS.iter().position(|&own| Some(own) == failure).unwrap_or(0);
    let orderings = ordering as usize + 5 * failure_number;
    let diagonal = operation as usize + 2 * value.width as usize + value.kind as usize + orderings;
    match level {
        OptLevel::O3 | OptLevel::Os => true,
        OptLevel::O2 | OptLevel::O1 | OptLevel::Oz => {
            (diagonal + 3 * shape as usize + level as usize).is_multiple_of(11)
        }
        // Nothing is inlined, so the shape changes only the caller. `core` has an arm for each
        // ordering of each type, and the two signs of a width mostly share their instructions.
        OptLevel::O0 => {
            let is_strongest =
                ordering == Ordering::SeqCst && failure.is_none_or(|own| own == ordering);
            shape == Shape::Used && (is_strongest || diagonal.is_multiple_of(2))
        }
    }
}

fn is_pointer_arithmetic(claim: &AtomicClaim) -> bool {
    use Operation::*;
    claim.value.is_some_and(|value| value.kind == ValueKind::Pointer)
        && matches!(
            claim.operation,
            FetchAnd | FetchOr | FetchXor | FetchByteAdd | FetchByteSub | FetchPtrAdd | FetchPtrSub
        )
}

fn needs_newer_compiler(
    claim: &AtomicClaim,
    atomic_rules: Option<&AtomicRules>,
    compiler: &CompilerInfo,
) -> Option<Skip> {
    let llvm = atomic_rules.map_or(0, |atomic_rules| atomic_rules.since_llvm);
    if claim.value.is_some() && compiler.llvm.major < llvm {
        let reason = format!("atomics with this target's features need LLVM {llvm}");
        return Some(Skip::new(SkipKind::OldCompiler, reason));
    }
    let stronger_on_failure = |failure| !claim.ordering.implies(failure);
    let (minor, what) = match claim.operation {
        Operation::FetchNot => (81, "`fetch_not`"),
        _ if is_pointer_arithmetic(claim) => (64, "arithmetic on `AtomicPtr`"),
        _ if claim.failure.is_some_and(stronger_on_failure) => {
            (64, "a failure ordering stronger than that of success")
        }
        _ => return None,
    };
    let reason = || format!("{what} needs rustc 1.{minor}");
    (!compiler.is_at_least(minor)).then(|| Skip::new(SkipKind::OldCompiler, reason()))
}

fn setup(target: &Target, compiler: &CompilerInfo, level: OptLevel, has_rules: bool) -> Arc<Setup> {
    let mut header = String::from("#![allow(deprecated)]\n");
    if target.load_store_widths().contains(&Width::W128) {
        header += "#![feature(integer_atomics)]\n";
    }
    let has_pointer_rmw = target.rmw_widths().contains(&target.pointer_width());
    if has_pointer_rmw && compiler.is_at_least(64) && !compiler.is_at_least(91) {
        header += "#![feature(strict_provenance_atomic_ptr)]\n";
    }
    header += "use core::sync::atomic::{Ordering::*, *};\n";
    let emit = if has_rules { Emit::IR | Emit::ASM } else { Emit::IR };
    Arc::new(Setup::library(level.flag_value(), emit, &header))
}

/// The name of the function, such as `fetch_add_u32_acqrel_used`.
pub fn symbol(claim: &AtomicClaim) -> String {
    let name = claim.to_string().to_ascii_lowercase();
    let words = &name["atomics/".len()..name.len() - "/o3".len()];
    words.replace(['/', '-'], "_")
}

fn source(claim: &AtomicClaim, symbol: &str) -> String {
    let AtomicClaim { operation, ordering, shape, .. } = *claim;
    let Some(value) = claim.value else {
        return format!("#[no_mangle]\npub fn {symbol}() {{\n    {operation}({ordering})\n}}\n");
    };
    let held = value.rust_type();
    let (operand_type, zero) = match value.kind {
        _ if is_pointer_arithmetic(claim) => ("usize", "0"),
        ValueKind::Pointer => (held.as_str(), "core::ptr::null_mut()"),
        ValueKind::Bool => ("bool", "false"),
        _ => (held.as_str(), "0"),
    };
    let operand_names: &[&str] = match operation {
        Operation::Load | Operation::FetchNot => &[],
        _ if operation.is_compare_exchange() => &["current", "new"],
        _ => &["value"],
    };
    let mut parameters = format!("atomic: &{}", value.atomic_type());
    let mut arguments = String::new();
    for (index, &name) in operand_names.iter().enumerate() {
        let is_zero = index == 0 && shape.has_zero_operand();
        arguments.extend([if is_zero { zero } else { name }, ", "]);
        if !is_zero {
            parameters.extend([", ", name, ": ", operand_type]);
        }
    }
    let call = match claim.failure {
        Some(failure) if operation == Operation::FetchUpdate => format!(
            "atomic.{operation}({ordering}, {failure}, |old| if old == value {{ None }} else {{ Some(value) }})"
        ),
        Some(failure) => format!("atomic.{operation}({arguments}{ordering}, {failure})"),
        None => format!("atomic.{operation}({arguments}{ordering})"),
    };
    let (result, body) = match operation {
        Operation::Store => (String::new(), call),
        _ if shape.drops_result() => (String::new(), format!("let _ = {call};")),
        _ if claim.failure.is_some() => (format!(" -> Result<{held}, {held}>"), call),
        _ => (format!(" -> {held}"), call),
    };
    format!("#[no_mangle]\npub fn {symbol}({parameters}){result} {{\n    {body}\n}}\n")
}
