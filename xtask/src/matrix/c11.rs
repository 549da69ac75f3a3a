//! C11 atomics for clang. A program that mixes C and Rust is sound only if both follow one mapping,
//! so these are judged by the very rules that judge the Rust matrix.

use crate::model::atomic::{
    AtomicClaim, Language, Operation, OptLevel, Ordering, Shape, ValueType, Width,
};
use crate::model::{Case, Check, Emit, Expectation, FrontEnd, Library, Setup, Source, Target};
use itertools::iproduct;
use std::sync::Arc;

const HEADER: &str = "#include <stdatomic.h>\n#include <stdint.h>\n";

/// The operations that C11 has, with its names for them.
const FUNCTIONS: [(Operation, &str); 12] = [
    (Operation::Load, "atomic_load_explicit"),
    (Operation::Store, "atomic_store_explicit"),
    (Operation::Swap, "atomic_exchange_explicit"),
    (Operation::FetchAdd, "atomic_fetch_add_explicit"),
    (Operation::FetchSub, "atomic_fetch_sub_explicit"),
    (Operation::FetchAnd, "atomic_fetch_and_explicit"),
    (Operation::FetchOr, "atomic_fetch_or_explicit"),
    (Operation::FetchXor, "atomic_fetch_xor_explicit"),
    (Operation::CompareExchange, "atomic_compare_exchange_strong_explicit"),
    (Operation::CompareExchangeWeak, "atomic_compare_exchange_weak_explicit"),
    (Operation::Fence, "atomic_thread_fence"),
    (Operation::CompilerFence, "atomic_signal_fence"),
];

/// The cases for `target` whose names `selected` accepts.
pub fn cases(target: &Target, selected: &dyn Fn(&str) -> bool) -> Vec<Case> {
    // One sub-word width and the two that ABIs treat differently.
    let mut widths = target.rmw_widths();
    widths.retain(|width| matches!(width, Width::W8 | Width::W32 | Width::W64));
    // clang does not take every triple of rustc's, so only the named profiles are compared.
    let is_named = target.name() != target.triple();
    if !is_named
        || widths.is_empty()
        || crate::arch::of(target)
            .and_then(|architecture| (architecture.atomic_rules)(target))
            .is_none()
    {
        return Vec::new();
    }
    let setup = Arc::new(Setup {
        front_end: FrontEnd::Clang,
        header: HEADER.into(),
        flags: ["-O3".to_owned()].into(),
        emit: Emit::IR | Emit::ASM,
        library: Library::None,
        ..Setup::default()
    });
    let mut cases = Vec::new();
    for (operation, function) in FUNCTIONS {
        let values = if operation.is_fence() {
            vec![None]
        } else {
            widths.iter().map(|&width| Some(ValueType::unsigned(width))).collect()
        };
        let failures = if operation.has_failure_ordering() {
            Ordering::LOADS.map(Some).to_vec()
        } else {
            vec![None]
        };
        for (value, &ordering, &failure) in iproduct!(values, operation.orderings(), &failures) {
            let claim = AtomicClaim {
                operation,
                value,
                ordering,
                failure,
                shape: Shape::Used,
                level: OptLevel::O3,
                language: Language::C,
            };
            let name = format!("peers/clang/{claim}");
            if selected(&name) {
                let symbol = claim.to_string().replace(['/', '-'], "_");
                cases.push(Case {
                    setup: setup.clone(),
                    source: Source::Items(source(&claim, function, &symbol).into()),
                    checks: vec![Check {
                        name: name.into(),
                        symbol: Some(symbol.into()),
                        expectation: Expectation::Atomic(claim),
                    }],
                    skip: None,
                });
            }
        }
    }
    cases
}

fn source(claim: &AtomicClaim, function: &str, symbol: &str) -> String {
    let order = memory_order(claim.ordering);
    let Some(value) = claim.value else {
        return format!("void {symbol}(void) {{\n    {function}({order});\n}}\n");
    };
    let int = format!("uint{}_t", value.width.bits());
    let (returns, parameters, arguments) = match (claim.operation, claim.failure) {
        (Operation::Load, _) => (&*int, String::new(), order.to_owned()),
        (_, Some(failure)) => (
            "_Bool",
            format!(", {int} old, {int} new"),
            format!("&old, new, {order}, {}", memory_order(failure)),
        ),
        (operation, None) => (
            if operation == Operation::Store { "void" } else { &int },
            format!(", {int} v"),
            format!("v, {order}"),
        ),
    };
    let result = if returns == "void" { "" } else { "return " };
    format!(
        "{returns} {symbol}(_Atomic {int} *a{parameters}) {{\n    {result}{function}(a, {arguments});\n}}\n"
    )
}

fn memory_order(ordering: Ordering) -> &'static str {
    match ordering {
        Ordering::Relaxed => "memory_order_relaxed",
        Ordering::Acquire => "memory_order_acquire",
        Ordering::Release => "memory_order_release",
        Ordering::AcqRel => "memory_order_acq_rel",
        Ordering::SeqCst => "memory_order_seq_cst",
    }
}
