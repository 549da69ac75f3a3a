//! Events, and the changes in their flow, in words.

use crate::gate::Witness;
use crate::model::atomic::{AtomicKind, Ordering, Width};
use crate::model::cause::FlowChange;
use crate::model::event::{Event, Form, IrOrder, Kind, Order};
use crate::report::words::and;
use itertools::Itertools;
use std::collections::BTreeSet;

/// How many events at the end of a path are named.
const LONGEST_PATH: usize = 8;

pub fn sentence(change: &FlowChange) -> String {
    use FlowChange::*;
    match change {
        Replaced { gone, come } => replacement(gone, come),
        BarriersReplaced { gone, come } => format!("the barrier {}", replacement(gone, come)),
        BarrierWeakened(kind) => format!("the barrier {} becomes a weaker one", noun(kind)),
        Orders { kind, gone, come } => {
            let kind = noun(kind);
            match [gone, come].map(|orders| and(orders.iter().map(order).sorted())) {
                [gone, come] if gone.is_empty() => format!("{kind} now also occurs as {come}"),
                [gone, come] if come.is_empty() => format!("{kind} no longer occurs as {gone}"),
                [gone, come] => format!("{kind} is {come} instead of {gone}"),
            }
        }
        OtherAtomicForm(kind) => format!("{} has another operation, width or form", noun(kind)),
        OtherForm(kind) => format!("{} has another text or width", noun(kind)),
        BarrierLost(kind) => {
            format!("the barrier {} is missing from a path that had it", noun(kind))
        }
        BarrierGained(kind) => format!("the barrier {} is on a path that had none", noun(kind)),
        BarrierMoved(kind) => format!("the barrier {} moves", noun(kind)),
        BarriersRearranged => "barriers differ in number or order".to_owned(),
        Moved(kind) => format!("{} stands at other places or on other paths", noun(kind)),
        Succession { first, second, is_new } => {
            let first = first.as_ref().map_or("the entry".to_owned(), noun);
            let can = if *is_new { "can now" } else { "can no longer" };
            format!("{first} {can} lead straight to {}", noun(second))
        }
        Rearranged => "the same instructions and calls run in another order".to_owned(),
        Swapped => "instructions of one kind change places".to_owned(),
    }
}

pub fn path(witness: &Witness<Event>) -> String {
    let side = if witness.is_new { "new" } else { "old" };
    let skipped = witness.events.len().saturating_sub(LONGEST_PATH);
    let start = if skipped > 0 { "..., " } else { "" };
    format!(
        "only the {side} code can run {start}{}",
        witness.events[skipped..].iter().map(exactly).join(", ")
    )
}

fn replacement(gone: &BTreeSet<Kind>, come: &BTreeSet<Kind>) -> String {
    let [old, new] = [gone, come].map(|kinds| and(kinds.iter().map(noun).sorted()));
    match (gone.len(), come.len()) {
        (1, 0) => format!("{old} is gone"),
        (_, 0) => format!("{old} are gone"),
        (0, 1) => format!("{new} is new"),
        (0, _) => format!("{new} are new"),
        (1, _) => format!("{old} becomes {new}"),
        _ => format!("{old} become {new}"),
    }
}

pub fn noun(kind: &Kind) -> String {
    String::from(match kind {
        Kind::Ir(kind) => return format!("`{}`", opcode(*kind)),
        Kind::Fence(order) => return format!("`fence {}`", keywords(order)),
        Kind::Instruction(mnemonic) => return format!("`{mnemonic}`"),
        Kind::Call(name) => return format!("a call of `{name}`"),
        Kind::Helper(family) => return format!("a call of `__{family}_*`"),
        Kind::CompareSwap => "a compare-and-swap",
        Kind::Function => "a function",
        Kind::LoadLinked => "a load-linked",
        Kind::Rmw => "a read-modify-write instruction",
        Kind::Return => "a return",
        Kind::StoreConditional => "a store-conditional",
        Kind::VolatileLoad => "a volatile load",
        Kind::VolatileStore => "a volatile store",
        Kind::AsmBlock => "an `asm!` block",
        Kind::IndirectCall => "an indirect call",
        Kind::OrderedLoad => "an ordered load",
        Kind::OrderedStore => "an ordered store",
        Kind::PlainLoad => "an ordinary load",
        Kind::PlainStore => "an ordinary store",
        Kind::PlainUpdate => "an ordinary update of memory",
        Kind::SideEntry => "another entry",
        Kind::ReplacedBarrier => "that was replaced",
    })
}

/// With all that tells it from other events of its kind.
fn exactly(event: &Event) -> String {
    let sized = |what: String, width: &Option<Width>| match width {
        Some(width) => format!("{what} ({width})"),
        None => what,
    };
    match (&event.kind, &event.form) {
        (Kind::Call(name), _) | (_, Form::Symbol(name)) => format!("`{name}`"),
        (_, Form::Template(template)) => format!("asm!({template:?})"),
        (kind, Form::Width(width)) => sized(noun(kind), width),
        (_, Form::Instruction { mnemonic, width }) => sized(format!("`{mnemonic}`"), width),
        (Kind::Ir(kind), Form::Ir { is_weak, is_volatile, operation, bits }) => {
            let words = [
                Some(opcode(*kind)),
                is_weak.then(|| "weak".to_owned()),
                is_volatile.then(|| "volatile".to_owned()),
                Some(operation.clone()).filter(|name| !name.is_empty()),
                bits.map(|bits| format!("i{bits}")),
                event.order.as_ref().map(order),
            ];
            format!("`{}`", words.into_iter().flatten().join(" "))
        }
        (kind, _) => noun(kind),
    }
}

fn opcode(kind: AtomicKind) -> String {
    match kind {
        AtomicKind::Load | AtomicKind::Store => format!("{kind} atomic"),
        _ => kind.to_string(),
    }
}

fn order(order: &Order) -> String {
    String::from(match order {
        Order::Ir(order) => return keywords(order),
        Order::Relaxed => "relaxed",
        Order::WeakAcquire => "RCpc acquire",
        Order::Acquire => "acquire",
        Order::Release => "release",
        Order::WeakAcqRel => "RCpc acquire-release",
        Order::AcqRel => "acquire-release",
        Order::Full => "fully ordered",
    })
}

fn keywords(order: &IrOrder) -> String {
    let scope = order.scope.as_ref().map(|scope| format!("syncscope(\"{scope}\")"));
    let orderings = [
        Some(order.ordering.map_or("unordered", Ordering::llvm)),
        order.failure.map(Ordering::llvm),
    ];
    scope.as_deref().into_iter().chain(orderings.into_iter().flatten()).join(" ")
}
