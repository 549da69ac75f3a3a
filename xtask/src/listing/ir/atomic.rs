//! Atomic instructions, read straight from the compiler's text: this runs for every function of the matrix.

use super::{Function, Instruction, syntax};
pub use crate::model::atomic::AtomicKind;
use crate::model::atomic::{Ordering, Width};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Atomic<'a> {
    pub kind: AtomicKind,
    /// LLVM's name for the operation of an `atomicrmw`, such as `xchg` or `umax`; otherwise empty.
    pub operation: &'a str,
    /// `None` for a fence. A pointer has the width that the module's data layout gives it.
    pub width: Option<Width>,
    /// Whether the value is of the type `ptr`.
    pub is_of_pointer: bool,
    /// `None` for `unordered`, which is weaker than any ordering of Rust.
    pub ordering: Option<Ordering>,
    /// The failure ordering of a `cmpxchg`.
    pub failure: Option<Ordering>,
    pub weak: bool,
    pub volatile: bool,
    /// `singlethread`, for example. `None` is the whole system.
    pub sync_scope: Option<&'a str>,
    /// In bytes.
    pub align: Option<u32>,
    /// The address, such as `%a` or `@COUNTER`; empty for a fence.
    pub pointer: &'a str,
    /// What is stored or combined; the new value of a `cmpxchg`; otherwise empty.
    pub value: &'a str,
    /// What a `cmpxchg` compares with; otherwise empty.
    pub expected: &'a str,
    pub instruction: Instruction<'a>,
}

impl<'a> Function<'a> {
    pub fn atomics(&self) -> impl Iterator<Item = Atomic<'a>> + use<'a> {
        let pointer_bits = self.module.pointer_bits;
        self.instructions().filter_map(move |instruction| Atomic::parse(instruction, pointer_bits))
    }
}

impl<'a> Atomic<'a> {
    pub(super) fn parse(instruction: Instruction<'a>, pointer_bits: u32) -> Option<Self> {
        let mut text = instruction.operands;
        let mut keyword = |word: &str| text.strip_prefix(word).map(|rest| text = rest).is_some();
        let kind = match instruction.opcode {
            "load" if keyword("atomic ") => AtomicKind::Load,
            "store" if keyword("atomic ") => AtomicKind::Store,
            "atomicrmw" => AtomicKind::Rmw,
            "cmpxchg" => AtomicKind::CompareExchange,
            "fence" => AtomicKind::Fence,
            _ => return None,
        };
        let (weak, volatile) = (keyword("weak "), keyword("volatile "));
        let mut operation = "";
        if kind == AtomicKind::Rmw {
            (operation, text) = text.split_once(' ')?;
        }

        let mut fields = syntax::fields(text);
        let mut field = || fields.next().unwrap_or_default();
        // The orderings and the scope trail the last operand.
        let (first, second, last) = match kind {
            AtomicKind::Fence => ("", "", field()),
            AtomicKind::CompareExchange => (field(), field(), field()),
            _ => (field(), "", field()),
        };
        let (last, mut ordering) = last_word(last);
        let (mut last, mut failure) = (last, "");
        if kind == AtomicKind::CompareExchange {
            failure = ordering;
            (last, ordering) = last_word(last);
        }
        let scoped = last.strip_suffix("\")").and_then(|rest| rest.rsplit_once("syncscope(\""));
        let last = scoped.map_or(last, |(operand, _)| operand);

        let (pointer, typed) = match kind {
            AtomicKind::Load | AtomicKind::Store => (last, first),
            _ => (first, last),
        };
        let operand = |text: &'a str| syntax::words(text).skip(1).last().unwrap_or_default();
        let bits = syntax::words(typed).next().and_then(|name| bits(name, pointer_bits));
        Some(Self {
            kind,
            operation,
            width: Width::ALL.into_iter().find(|width| Some(width.bits()) == bits),
            is_of_pointer: syntax::words(typed).next() == Some("ptr"),
            ordering: ordering_named(ordering),
            failure: ordering_named(failure),
            weak,
            volatile,
            sync_scope: scoped.map(|(_, scope)| scope),
            align: field().strip_prefix("align ").and_then(|bytes| bytes.parse().ok()),
            pointer: operand(pointer),
            value: operand(typed),
            expected: operand(second),
            instruction,
        })
    }
}

fn last_word(text: &str) -> (&str, &str) {
    text.rsplit_once(' ').unwrap_or(("", text))
}

pub(super) fn bits(type_name: &str, pointer_bits: u32) -> Option<u32> {
    match type_name {
        "half" | "bfloat" => Some(16),
        "float" => Some(32),
        "double" => Some(64),
        _ if type_name == "ptr" || type_name.ends_with('*') => Some(pointer_bits),
        _ => syntax::integer_bits(type_name),
    }
}

fn ordering_named(word: &str) -> Option<Ordering> {
    match word {
        "monotonic" => Some(Ordering::Relaxed),
        "acquire" => Some(Ordering::Acquire),
        "release" => Some(Ordering::Release),
        "acq_rel" => Some(Ordering::AcqRel),
        "seq_cst" => Some(Ordering::SeqCst),
        _ => None,
    }
}
