//! Whether the loop of a narrow `fetch_max` or `fetch_min` compares an operand that is extended.
//!
//! The loop compares whole registers, so it is right only if the bits above the operand happen to be.

use super::Mark;
use super::conditions::Site;
use super::dataflow::{self, Fact, Facts};
use super::loops::compiled;
use super::subject::Subject;
use crate::judge::atomics::reservations::is_link;
use crate::listing::ir::{Atomic, Function};
use crate::machine::analyse::{Access, AccessKind, Direction, Event, Flow};
use crate::machine::library::operator_named;
use crate::machine::{Binary, MicroOp, Source, Unary, Value, mask, sign_extend};
use crate::model::Fault;
use itertools::Itertools;
use std::sync::Arc;

/// No processor compares less than this at once.
const LEAST_COMPARED_BITS: u8 = 32;
/// The values in memory for which a loop is evaluated.
const SAMPLES: usize = 32;

/// A value that is the extension of its low `bits` bits.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Narrow {
    bits: u8,
    is_signed: bool,
    /// Whether it was then shifted left by a variable amount, as to its place in a word.
    is_placed: bool,
}

impl Narrow {
    fn new(bits: u8, is_signed: bool) -> Option<Self> {
        (bits < LEAST_COMPARED_BITS).then_some(Self { bits, is_signed, is_placed: false })
    }

    fn fits(self, bits: u8, is_signed: bool) -> bool {
        match (self.is_signed, is_signed) {
            (false, true) => self.bits < bits,
            (true, false) => false,
            _ => self.bits <= bits,
        }
    }
}

impl Fact for Narrow {
    fn constant(pattern: u128, bits: u8) -> Option<Self> {
        let length = |pattern: u128| (u128::BITS - pattern.leading_zeros()) as u8;
        let inverse = !(sign_extend(pattern, bits) as u128);
        Self::new(length(pattern), false).or_else(|| Self::new(length(inverse) + 1, true))
    }

    fn result(operation: MicroOp, of: impl Fn(Value) -> Option<Self>) -> Option<Self> {
        let unsigned = |value| of(value).filter(|own| !own.is_signed);
        // A negative value that is cut to 32 bits stays one for a comparison of 32 bits.
        let cut = |a, bits, is_signed| {
            let fits = |own: &Self| !own.is_placed && own.fits(bits, is_signed);
            let kept = of(a).filter(|own| bits >= LEAST_COMPARED_BITS || fits(own));
            kept.or_else(|| Self::new(bits, is_signed))
        };
        match operation {
            MicroOp::Load { bits, .. } | MicroOp::LoadLinked { bits, .. } => Self::new(bits, false),
            MicroOp::Unary(Unary::Extract { from: 0, bits }, a) => cut(a, bits, false),
            MicroOp::Unary(Unary::Extract { bits, .. }, _) => Self::new(bits, false),
            MicroOp::Unary(Unary::SignExtend { .. }, a) => cut(a, a.bits, true),
            MicroOp::Select { then, otherwise, .. } => of(then)?.join(of(otherwise)?),
            MicroOp::Binary(operator, a, b) => match (operator, b.source) {
                (Binary::And, _) => [a, b].into_iter().filter_map(unsigned).min_by_key(|n| n.bits),
                (Binary::Or | Binary::Xor, _) => of(a)?.join(of(b)?),
                (Binary::Add | Binary::RotateLeft | Binary::ShiftLeft, Source::Constant(0)) => {
                    of(a)
                }
                (Binary::ShiftRight | Binary::ShiftRightSigned, Source::Constant(amount)) => {
                    let left = a.bits.checked_sub(amount.try_into().ok()?)?;
                    Self::new(left, operator == Binary::ShiftRightSigned)
                }
                (Binary::ShiftLeft, Source::Register(_) | Source::Temporary(_)) => {
                    of(a).filter(|own| !own.is_placed).map(|own| Self { is_placed: true, ..own })
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn join(self, other: Self) -> Option<Self> {
        let is_signed = self.is_signed || other.is_signed;
        let bits = |own: Self| own.bits + u8::from(is_signed && !own.is_signed);
        let is_placed =
            [self, other].into_iter().filter(|own| own.bits > 0).map(|own| own.is_placed);
        let is_placed = is_placed.dedup().at_most_one().ok()?.unwrap_or(false);
        Some(Self { is_placed, ..Self::new(bits(self).max(bits(other)), is_signed)? })
    }
}

pub fn trace<'a>(subject: &Subject<'_, 'a>, site: &Site, bug: &Arc<str>) -> Option<Vec<Mark<'a>>> {
    let code = subject.code_with(site)?;
    let (facts, mut marks) = (dataflow::solve::<Narrow>(code, Facts::new()), Vec::new());
    for link in compiled(code, is_link) {
        let mut comparisons = Vec::new();
        for node in reservation(code.flow(), link) {
            let Some(instruction) = code.compiled(node) else { continue };
            let known = facts[node].clone().unwrap_or_default();
            let value = dataflow::evaluate(instruction, &known);
            for operation in &instruction.operations {
                if let MicroOp::Binary(Binary::SignedLess | Binary::UnsignedLess, a, b) = *operation
                {
                    comparisons.push((node, value(a).zip(value(b))));
                }
            }
        }
        for atomic in subject.fitting(site, link) {
            let (width, is_signed) = (atomic.width?, !atomic.operation.starts_with('u'));
            let is_right = |(a, b): (Narrow, Narrow)| {
                [a, b].iter().all(|own| own.fits(width.bits() as u8, is_signed))
                    && a.join(b).is_some()
            };
            let wrong = comparisons.iter().find(|(_, operands)| !operands.is_some_and(is_right));
            if let Some(&(node, _)) = wrong
                && !arrives_extended(&subject.function, atomic, is_signed)
            {
                let operation = atomic.operation.to_owned();
                let fault = Fault::Exposure { operation, width, bug: bug.clone() };
                marks.push(Mark {
                    explains_value: selects_unextended(code.flow(), link, atomic) == Some(true),
                    selects_wrongly: true,
                    ..Mark::new(fault, atomic.instruction, code.quote_node(node))
                });
            }
        }
    }
    Some(marks)
}

/// Whether the loop at `link` stores just what follows from comparing with a constant operand that is
/// extended with its sign, whatever its type. `None` for any other operand, or a loop that is not followed.
fn selects_unextended(flow: &Flow, link: usize, atomic: &Atomic) -> Option<bool> {
    let (constant, bits) = (atomic.value.parse::<i128>().ok()?, atomic.width?.bits() as u8);
    let (operator, read) = (operator_named(atomic.operation)?, flow.event(link).access()?);
    let old = flow.old_value(read)?;
    let memory = old.inputs().collect_vec();
    let stores = flow.reach([link], Direction::Forward, is_atomic).into_iter();
    let stores = stores.filter_map(|node| flow.event(node).access());
    let stores = stores.filter(|own| own.kind.succeeds() == Some(true));
    let stores: Vec<_> =
        stores.map(|own| Some((own, flow.new_value(own)?))).collect::<Option<_>>()?;
    let step = |address: u128, found: u128| {
        let value = |input| if memory.contains(&input) { found } else { address };
        let is_taken = |store: &Access| {
            let mut guards = flow.guards(store);
            guards.all(|(guard, holds)| {
                !guard.inputs().any(|input| memory.contains(&input))
                    || (guard.evaluate(value) != 0) == holds
            })
        };
        let new = stores.iter().find(|(store, _)| is_taken(store)).map_or(&old, |(_, new)| new);
        [&old, new].map(|own| own.evaluate(value) & mask(read.bits as u8))
    };
    let is_due = |shift: u8, [old, new]: [u128; 2]| {
        let (part, operand) = (mask(bits) << shift, (constant as u128) << shift);
        let operand = operand & mask(LEAST_COMPARED_BITS);
        new == old & !part | operator.apply(old & part, operand, LEAST_COMPARED_BITS) & part
    };
    let mut random = fastrand::Rng::with_seed(0);
    let samples = (0..SAMPLES).map(|_| random.u128(..)).chain([0, u128::MAX]).collect_vec();
    // With a constant operand, the only input beside memory is the address of the atomic.
    Some((0..u128::from(LEAST_COMPARED_BITS / 8)).step_by(usize::from(bits / 8)).all(|address| {
        let mut shifts = (0..read.bits as u8).step_by(bits.into());
        shifts.any(|shift| samples.iter().all(|&found| is_due(shift, step(address, found))))
    }))
}

fn is_atomic(event: &Event) -> bool {
    event.kind().is_some_and(AccessKind::is_atomic)
}

/// The nodes on the paths from `link` to its store-conditional.
fn reservation(flow: &Flow, link: usize) -> Vec<usize> {
    let mut after = flow.reach([link], Direction::Forward, is_atomic);
    let is_store = |&node: &usize| is_atomic(flow.event(node)) && !is_link(flow.event(node));
    let before = flow.reach(after.iter().copied().filter(is_store), Direction::Backward, is_atomic);
    after.retain(|node| before.binary_search(node).is_ok());
    after
}

/// Whether the operand is a parameter that the caller extends, which the assembly does not show.
fn arrives_extended(function: &Function, atomic: &Atomic, is_signed: bool) -> bool {
    let attribute = if is_signed { "signext" } else { "zeroext" };
    let mut parameters = function.header.split([',', '(', ')']).map(str::split_whitespace);
    parameters.any(|mut words| words.contains(attribute) && words.last() == Some(atomic.value))
}
