//! Whether an instruction and a step of the IR go to the same place.
//!
//! Both addresses are written as a root and an offset. Two different roots may well hold one value
//! at run time, but the back end cannot know that, and so never uses one for the other.

use crate::listing::asm::{Module, is_literal};
use crate::listing::ir::{self, Base, Function, Steps};
use crate::machine::analyse::{Access, Address, Analyser, Flow, Place, Root};
use crate::machine::{Argument, Slot, mask, sign_extend};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::rc::Rc;

/// How far the address that the code holds may lie before its symbol, as `ARRAY - 8` does.
const LARGEST_BIAS: i64 = 0x20;
/// No constant of the back end's own is read further from its start.
const LONGEST_LITERAL: i64 = 0x100;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agreement {
    Same,
    Unknown,
    Different,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Anchor {
    /// The offset is the address. A static is such a number too.
    Zero,
    Argument(usize),
    Loaded(Rc<Shape>),
    Stack,
    /// Data of the back end's own, which the IR does not have.
    Literal,
    Unknown,
}

/// An address in terms that the IR and the assembly share.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shape {
    anchor: Anchor,
    /// `None` if something is added that is not a constant.
    offset: Option<i64>,
    /// Whether what is added is surely an index, and not a constant that the analysis has lost.
    is_indexed: bool,
}

pub struct Shapes<'s> {
    flow: &'s Flow<'s>,
    /// Each register that holds an argument at the entry, with the index of that argument.
    arguments: FxHashMap<usize, usize>,
    pointer_arguments: FxHashSet<usize>,
    symbols: FxHashMap<&'s str, i64>,
    /// The addresses of symbols that only the back end knows, such as its merged statics, in order.
    foreign: Vec<(&'s str, i64)>,
    /// The register that leads to the thread's exception records.
    exception_chain: Option<usize>,
    spacing: i64,
    pointer_bits: u8,
}

impl Shape {
    const UNKNOWN: Self = Self { anchor: Anchor::Unknown, offset: None, is_indexed: false };

    fn loaded(from: Self) -> Anchor {
        let is_exact = from.offset.is_some()
            && !matches!(from.anchor, Anchor::Unknown | Anchor::Stack | Anchor::Literal);
        if is_exact { Anchor::Loaded(Rc::new(from)) } else { Anchor::Unknown }
    }

    /// How far it lies past `start`, if that is known.
    pub fn distance_from(&self, start: &Self) -> Option<i64> {
        let is_named = !matches!(self.anchor, Anchor::Unknown | Anchor::Stack | Anchor::Literal);
        self.offset?.checked_sub(start.offset?).filter(|_| is_named && self.anchor == start.anchor)
    }

    /// `self` is of an instruction and `step` of the IR. A width of `None` reaches any distance.
    pub fn agreement(&self, bits: Option<u32>, step: &Self, step_bits: Option<u32>) -> Agreement {
        let end = |start: i64, bits: Option<u32>| {
            bits.map_or(i64::MAX, |bits| start.saturating_add(i64::from(bits.div_ceil(8))))
        };
        match ((&self.anchor, self.offset), (&step.anchor, step.offset)) {
            ((Anchor::Literal, _), _) => Agreement::Different,
            ((Anchor::Unknown, _), _) | (_, (Anchor::Unknown, _)) => Agreement::Unknown,
            ((own, _), (other, _)) if own != other => Agreement::Different,
            ((Anchor::Stack, _), _) => Agreement::Unknown,
            ((_, Some(own)), (_, Some(other))) => {
                if own >= end(other, step_bits) || other >= end(own, bits) {
                    Agreement::Different
                } else if own == other || bits.and(step_bits).is_some() {
                    Agreement::Same
                } else {
                    Agreement::Unknown
                }
            }
            ((_, None), (_, Some(_))) if self.is_indexed => Agreement::Different,
            _ => Agreement::Unknown,
        }
    }
}

impl<'s> Shapes<'s> {
    pub fn new(
        function: &Function<'s>,
        flow: &'s Flow<'s>,
        module: &Module,
        analyser: &Analyser,
    ) -> Self {
        let description = analyser.description();
        let signature = function.leading_signature(description.pointer_bits, description.word_bits);
        let passing = signature.as_ref().and_then(|signature| analyser.pass(signature));
        let slots = passing.iter().flat_map(|passing| passing.arguments.iter().enumerate());
        let arguments = slots.filter_map(|(index, argument)| match argument {
            Argument::Direct(slots) => match slots[..] {
                [Slot::Register(register)] => Some((register.index(), index)),
                _ => None,
            },
            Argument::Indirect(_) => None,
        });
        let parameters =
            signature.iter().flat_map(|signature| signature.parameters.iter().enumerate());
        let named: FxHashSet<_> = function.globals().collect();
        let number = |address: u64| signed(address.into(), description.pointer_bits);
        let symbols = flow.symbols.iter().map(|(address, name)| (&**name, number(*address)));
        let (mut symbols, mut foreign): (Vec<_>, Vec<_>) =
            symbols.partition(|(name, _)| named.contains(name));
        // The back end may merge statics into one, and then says where each lies in it.
        let start = |name| foreign.iter().find(|(own, _)| *own == name).map(|(_, start)| *start);
        let merged = named
            .iter()
            .filter_map(|&name| {
                module
                    .alias_of(name)
                    .and_then(|(whole, offset)| Some((name, whole, start(whole)? + offset)))
            })
            .collect::<Vec<_>>();
        let is_placed = |name: &&str| {
            merged.iter().any(|(own, ..)| own == name)
                || symbols.iter().any(|(own, _)| own == name)
                || name.starts_with("llvm.")
                || module.defines(name)
        };
        if named.iter().all(is_placed) {
            foreign.retain(|(name, _)| merged.iter().all(|(_, whole, _)| whole != name));
        }
        symbols.extend(merged.into_iter().map(|(name, _, address)| (name, address)));
        Self {
            flow,
            arguments: arguments.collect(),
            pointer_arguments: parameters
                .filter(|(_, own)| own.is_pointer)
                .map(|(index, _)| index)
                .collect(),
            symbols: symbols.into_iter().collect(),
            foreign,
            exception_chain: analyser.processor().exception_chain().map(|own| own.index()),
            spacing: analyser.symbol_spacing() as i64,
            pointer_bits: description.pointer_bits,
        }
    }

    pub fn of_step(&self, address: &ir::Address) -> Shape {
        let (anchor, start) = match &address.base {
            Base::Argument { index, .. } if self.arguments.values().any(|own| own == index) => {
                (Anchor::Argument(*index), 0)
            }
            Base::Global(name) => {
                self.symbols.get(name).map_or((Anchor::Unknown, 0), |&at| (Anchor::Zero, at))
            }
            Base::Stack(_) => (Anchor::Stack, 0),
            Base::Zero if address.offset.is_some() => (Anchor::Zero, 0),
            Base::Loaded { from, .. } => (Shape::loaded(self.of_step(from)), 0),
            _ => (Anchor::Unknown, 0),
        };
        let offset = address
            .offset
            .map(|offset| signed(offset.wrapping_add(start) as u128, self.pointer_bits));
        Shape { anchor, offset, is_indexed: false }
    }

    pub fn of_access(&self, access: &Access) -> Shape {
        match self.flow.address(access) {
            Some(_) if access.place == Place::Stack => {
                Shape { anchor: Anchor::Stack, ..Shape::UNKNOWN }
            }
            Some(address) => self.of_address(&address),
            None => Shape::UNKNOWN,
        }
    }

    /// Of a global of the IR that the assembly names.
    pub fn address_of(&self, global: &str) -> Option<u64> {
        self.symbols.get(global).map(|&at| (at as u128 & mask(self.pointer_bits)) as u64)
    }

    /// The register that holds the argument `index` at the entry.
    pub fn register_of(&self, index: usize) -> Option<usize> {
        self.arguments.iter().find(|(_, own)| **own == index).map(|(register, _)| *register)
    }

    fn of_address(&self, address: &Address) -> Shape {
        let Address { roots, is_indexed, .. } = address;
        let offset = signed(address.offset as u128, self.pointer_bits);
        let anchor = |root: &Root| match root {
            Root::Entry(register) => {
                let is_alone = roots.len() == 1 && !is_indexed;
                let index = self
                    .arguments
                    .get(register)
                    .filter(|index| is_alone || self.pointer_arguments.contains(index));
                index.map_or(Anchor::Unknown, |&index| Anchor::Argument(index))
            }
            Root::Loaded(from) => Shape::loaded(self.of_address(from)),
            Root::Other => Anchor::Unknown,
        };
        let next = self
            .foreign
            .partition_point(|(_, start)| start + self.spacing - LARGEST_BIAS <= offset);
        let foreign = self.foreign.get(next).filter(|(_, start)| start - LARGEST_BIAS <= offset);
        let is_exception_chain = (offset, is_indexed) == (0, &false)
            && matches!(roots[..], [Root::Entry(own)] if Some(own) == self.exception_chain);
        if is_exception_chain
            || foreign
                .is_some_and(|(name, start)| is_literal(name) && offset - start < LONGEST_LITERAL)
        {
            return Shape { anchor: Anchor::Literal, ..Shape::UNKNOWN };
        }
        let anchor = match &roots[..] {
            _ if foreign.is_some() => Anchor::Unknown,
            // A pointer with its low bits cleared by two shifts looks like an index too.
            [] if *is_indexed => Anchor::Unknown,
            [] => Anchor::Zero,
            [root] => anchor(root),
            // A loaded value may be the pointer or the index, but an argument has its type.
            _ => roots
                .iter()
                .map(anchor)
                .find(|own| matches!(own, Anchor::Argument(_)))
                .unwrap_or(Anchor::Unknown),
        };
        // An offset that is a symbol's address makes the root an index into that symbol.
        let indexes_a_symbol =
            anchor != Anchor::Zero && offset.unsigned_abs() >= self.spacing as u64 * 0x100;
        let may_be_swapped = *is_indexed && matches!(anchor, Anchor::Loaded(_));
        if indexes_a_symbol || may_be_swapped {
            return Shape::UNKNOWN;
        }
        let is_exact = roots.len() <= 1 && !is_indexed;
        Shape { anchor, offset: is_exact.then_some(offset), is_indexed: *is_indexed }
    }
}

/// For each global of the function, the bytes that it has or that a step reaches from it, which are
/// more for a symbol of a linker script. The smallest come first.
pub fn statics<'a>(function: &Function<'a>, steps: &Steps<'a>) -> Vec<(&'a str, Range<i64>)> {
    let declared = function
        .globals()
        .unique()
        .filter_map(|name| Some((name, 0..i64::try_from(function.size_of_global(name)?).ok()?)));
    let reached = steps.steps.iter().filter_map(|step| {
        let memory = step.memory.as_ref()?;
        let Base::Global(name) = memory.address.base else { return None };
        let start = memory.address.offset?;
        Some((name, start..start.saturating_add(memory.bits.map_or(1, |bits| bits / 8).into())))
    });
    let hull = |a: Range<i64>, _: &_, b: Range<i64>| a.start.min(b.start)..a.end.max(b.end);
    let all = declared.chain(reached).into_grouping_map().reduce(hull).into_iter();
    all.sorted_by_key(|(name, bytes)| (bytes.end.abs_diff(bytes.start), *name)).collect()
}

fn signed(pattern: u128, bits: u8) -> i64 {
    sign_extend(pattern & mask(bits), bits) as i64
}
