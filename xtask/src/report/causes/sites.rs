//! Changes at the sites of a user's crate, in the terms of its source.

use super::flow;
use crate::model::atomic::AtomicKind;
use crate::model::audit::Promise;
use crate::model::cause::{SiteChange, Written};
use crate::model::event::{IrOrder, Kind};
use crate::report::words::{capitalised, cut, quoted};
use itertools::Itertools;
use std::collections::BTreeSet;
use std::fmt;

pub fn sentence(change: &SiteChange) -> String {
    use SiteChange::*;
    capitalised(match change {
        Weakened { kind, old, new } => {
            format!("{} is weakened from {} to {}", noun(kind), ordering(old), ordering(new))
        }
        Strengthened { kind, old, new } => {
            format!("{} is strengthened from {} to {}", noun(kind), ordering(old), ordering(new))
        }
        NoLongerAtomic(kind) => format!("{} is no longer atomic", noun(kind)),
        NoLongerVolatile(kind) => format!("{} is no longer volatile", noun(kind)),
        Resized(kind) => format!("{} has another width", noun(kind)),
        MayFailSpuriously => "a strong compare-exchange may now fail spuriously".to_owned(),
        OtherForm(kind) => format!("{} has another operation or form", noun(kind)),
        Replaced { old, new } => format!("{} becomes {}", noun(old), noun(new)),
        Gone(kind) => format!("{} is gone", noun(kind)),
        New(kind) => format!("{} is new", noun(kind)),
        Sunk { moved, across } => {
            format!("{} has moved below {} that must come after it", noun(moved), noun(across))
        }
        Hoisted { moved, across } => {
            format!("{} has moved above {} that must come before it", noun(moved), noun(across))
        }
        StoreDropped(Kind::AsmBlock) => {
            "a store is gone from before an `asm!` block that may read it".to_owned()
        }
        StoreDropped(kind) => {
            format!("a store is gone from before {} that publishes it", noun(kind))
        }
        OtherCondition(kind) => format!("a condition next to {} goes the other way", noun(kind)),
        OtherOperand(kind) => format!("{} has another operand or operation", noun(kind)),
        OtherAddress(kind) => format!("{} has another address", noun(kind)),
        Respelt { old, new } => {
            let [old, new] =
                [old, new].map(|text| cut(&text.split_whitespace().join(" "), 80).to_string());
            format!("an `asm!` block reads `{new}` instead of `{old}`")
        }
        LostSideEffect => {
            "an `asm!` block has lost `sideeffect`, so it may be deleted, repeated or moved"
                .to_owned()
        }
        LostMemoryClobber => {
            "an `asm!` block has lost its memory clobber, so loads and stores may cross it"
                .to_owned()
        }
        ReadonlyHonoured => "blocks with `readonly` are now optimised as such: a value that was \
            read before one may be reused after it"
            .to_owned(),
        FalseOption(promise) => {
            let (deed, option, risk) = match promise {
                Promise::Readonly => {
                    ("writes to memory", "readonly", "later code may miss the write")
                }
                Promise::Nomem => ("accesses memory", "nomem", "loads and stores may cross it"),
                Promise::PreservesFlags => {
                    ("changes the flags", "preserves_flags", "a later branch may go the wrong way")
                }
                Promise::Nostack => ("uses the stack", "nostack", "it may overwrite locals"),
            };
            format!(
                "a block {deed} although it says `{option}`, and is now optimised as such: {risk}"
            )
        }
    })
}

pub fn other_cfgs(package: &str, gained: &BTreeSet<String>, lost: &BTreeSet<String>) -> String {
    let sides = [(gained, "NEW"), (lost, "OLD")].into_iter().filter(|(cfgs, _)| !cfgs.is_empty());
    let cfgs = sides.map(|(cfgs, side)| format!("{} only for {side}", quoted(cfgs))).join(", and ");
    format!("The build script of {package} sets {cfgs}, so the two compile different source")
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.site, &self.library) {
            (Some(at), None) => write!(f, "{}:{}:{}", at.file, at.line, at.column),
            (Some(at), Some(name)) => {
                write!(f, "{}:{}:{} (in {name})", at.file, at.line, at.column)
            }
            (None, Some(name)) => write!(f, "{name} of the standard library"),
            (None, None) => write!(f, "code that the optimiser merged"),
        }
    }
}

fn noun(kind: &Kind) -> String {
    String::from(match kind {
        Kind::Ir(AtomicKind::Load) => "an atomic load",
        Kind::Ir(AtomicKind::Store) => "an atomic store",
        Kind::Ir(AtomicKind::Rmw) => "a read-modify-write",
        Kind::Ir(AtomicKind::CompareExchange) => "a compare-exchange",
        Kind::Ir(AtomicKind::Fence) => "a fence",
        Kind::Instruction(mnemonic) => return format!("the barrier `{mnemonic}`"),
        _ => return flow::noun(kind),
    })
}

fn ordering(order: &IrOrder) -> String {
    let own = order.ordering.map_or("unordered".to_owned(), |own| format!("`{own}`"));
    let failure = order.failure.map(|own| format!(" (`{own}` on failure)"));
    let scope = order.scope.as_deref().map(|scope| match scope {
        "singlethread" => " within one thread".to_owned(),
        scope => format!(" within the scope `{scope}`"),
    });
    [Some(own), failure, scope].into_iter().flatten().collect()
}
