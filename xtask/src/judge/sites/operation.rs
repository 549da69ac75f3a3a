//! Whether an instruction writes what its step says, by evaluating the value that it stores.

use super::Tied;
use crate::listing::ir::{AtomicKind, Step};
use crate::machine::analyse::{Access, AccessKind, Direction, Formula, Input};
use crate::machine::library::operator_named;
use crate::machine::{Binary, mask};
use crate::model::fault::AssemblyFault;
use itertools::Itertools;
use std::hash::BuildHasher;

/// For each choice of the other inputs, so many values are tried for memory.
const SAMPLES: u64 = 12;
const ROUNDS: u64 = 4;

const OPERATORS: [Binary; 10] = {
    use Binary::*;
    [Second, Add, And, Or, Xor, Nand, SignedMax, SignedMin, UnsignedMax, UnsignedMin]
};

pub enum Written {
    Right,
    Wrong(AssemblyFault),
    NotFollowed,
}

/// The operand of a step, where the assembly must have it in a known form.
#[derive(Clone, Copy)]
enum Operand {
    Constant(u128),
    /// The register that holds it at the entry.
    Entry(usize),
    Other,
}

/// The value stored as a function of the value found.
struct Update<'f> {
    old: Formula<'f>,
    new: Formula<'f>,
    /// Of the access, and of the atomic within it.
    bits: u8,
    value_bits: u8,
}

impl Tied<'_, '_, '_> {
    pub fn written(&self, node: usize, step: &Step) -> Written {
        let flow = &self.translation.graph.flow;
        let Some(access) = flow.event(node).access().filter(|own| own.kind.writes()) else {
            return Written::Right;
        };
        let operand = self.operand(step);
        let Some(atomic) = step.atomic().filter(|own| own.kind == AtomicKind::Rmw) else {
            let is_whole =
                step.memory.as_ref().and_then(|own| own.bits) == Some(access.bits.into());
            let stored = flow.new_value(access).filter(|_| is_whole && step.writes());
            let is_other = stored.is_some_and(|new| {
                operand.differs(
                    &new,
                    &[],
                    0,
                    access.bits as u8,
                    new.evaluate(|input| draw(input, 0)),
                )
            });
            return if is_other {
                Written::Wrong(AssemblyFault::WrongOperand)
            } else {
                Written::Right
            };
        };
        let (Some(operator), Some(width)) = (operator_named(atomic.operation), atomic.width) else {
            return Written::NotFollowed;
        };
        let mut verdicts = self.reads(node, access).into_iter().map(|read| {
            let (old, new) = (flow.old_value(read)?, flow.new_value(access)?);
            Some(
                Update { old, new, bits: access.bits as u8, value_bits: width.bits() as u8 }
                    .judge(operator, operand),
            )
        });
        verdicts
            .find(|own| !matches!(own, Some(Written::Right)))
            .map_or(Written::Right, |own| own.unwrap_or(Written::NotFollowed))
    }

    fn reads<'s>(&'s self, node: usize, access: &'s Access) -> Vec<&'s Access> {
        let flow = &self.translation.graph.flow;
        if !matches!(access.kind, AccessKind::StoreConditional { .. }) {
            return vec![access];
        }
        let before = flow.reach([node], Direction::Backward, |event| {
            event.kind().is_some_and(AccessKind::is_atomic)
        });
        before
            .into_iter()
            .filter_map(|own| flow.event(own).access())
            .filter(|own| own.kind == AccessKind::LoadLinked)
            .collect()
    }

    fn operand(&self, step: &Step) -> Operand {
        let value = step.stored_value().unwrap_or_default();
        let entry =
            || self.translation.shapes.register_of(self.translation.function.argument(value)?);
        match value {
            "null" | "false" => Operand::Constant(0),
            _ => value.parse::<i128>().map_or_else(
                |_| entry().map_or(Operand::Other, Operand::Entry),
                |own| Operand::Constant(own as u128),
            ),
        }
    }
}

impl Operand {
    /// Its value in the round `round`. `None` if `formula` has other inputs than `known` and the
    /// arguments, since one of those may be a copy of it.
    fn value(self, formula: &Formula, known: &[Input], round: u64) -> Option<u128> {
        formula
            .inputs()
            .all(|input| input.entry.is_some() || known.contains(&input))
            .then_some(())?;
        match self {
            Self::Constant(value) => Some(value),
            Self::Entry(register) => Some(mix((register, round))),
            Self::Other => None,
        }
    }

    fn differs(
        self,
        formula: &Formula,
        known: &[Input],
        round: u64,
        bits: u8,
        found: u128,
    ) -> bool {
        self.value(formula, known, round).is_some_and(|own| (own ^ found) & mask(bits) != 0)
    }
}

impl Update<'_> {
    fn judge(&self, operator: Binary, operand: Operand) -> Written {
        let memory = self.old.inputs().collect_vec();
        let does = |operator, operand: Operand| {
            (0..ROUNDS).all(|round| {
                let (pairs, value) =
                    (self.pairs(&memory, round), operand.value(&self.new, &memory, round));
                let lanes = (0..self.bits).step_by(self.value_bits.into());
                lanes.into_iter().any(|shift| self.fits(&pairs, shift, operator, value))
            })
        };
        let uses_memory = self.new.inputs().any(|input| memory.contains(&input));
        let selects = OPERATORS[6..].contains(&operator);
        if memory.is_empty() && operator != Binary::Second {
            Written::NotFollowed
        } else if does(operator, operand) && (uses_memory || !selects) {
            Written::Right
        } else if !uses_memory && (selects || self.new.inputs().any(|input| input.is_reloaded)) {
            // A branch has chosen it, or it has been on the stack.
            Written::NotFollowed
        } else if does(operator, Operand::Other) {
            Written::Wrong(AssemblyFault::WrongOperand)
        } else if (self.bits == self.value_bits
            && !selects
            && self.new.inputs().all(|input| !input.is_reloaded))
            || OPERATORS.iter().any(|&other| does(other, Operand::Other))
        {
            Written::Wrong(AssemblyFault::WrongOperator)
        } else {
            Written::NotFollowed
        }
    }

    /// Values found and values stored, with all inputs but `memory` the same.
    fn pairs(&self, memory: &[Input], round: u64) -> Vec<(u128, u128)> {
        let pair = |sample| {
            let value = |input| match (memory.contains(&input), sample) {
                (true, 0) => 0,
                (true, 1) => u128::MAX,
                (true, _) => mix((input, round, sample)),
                (false, _) => draw(input, round),
            };
            (self.old.evaluate(value), self.new.evaluate(value))
        };
        (0..SAMPLES).map(pair).collect()
    }

    /// Whether each pair is `operator` with one operand on the part at `shift`, and keeps the rest.
    fn fits(
        &self,
        pairs: &[(u128, u128)],
        shift: u8,
        operator: Binary,
        operand: Option<u128>,
    ) -> bool {
        let (bits, all) = (self.value_bits, mask(self.value_bits));
        let others = mask(self.bits) & !(all << shift);
        let parts =
            pairs.iter().map(|&(old, new)| (old >> shift & all, new >> shift & all)).collect_vec();
        // The samples include all zeros and all ones, so one of these is the operand if any is.
        let guesses = parts.iter().flat_map(|&(old, new)| {
            [new, !new, new ^ old, new.wrapping_sub(old), old.wrapping_sub(new)]
        });
        let mut operands =
            operand.map_or_else(|| guesses.collect_vec(), |own| vec![own]).into_iter();
        pairs.iter().all(|&(old, new)| (old ^ new) & others == 0)
            && operands.any(|operand| {
                parts.iter().all(|&(old, new)| operator.apply(old, operand & all, bits) == new)
            })
    }
}

/// An argument has the same value wherever it is asked for.
fn draw(input: Input, round: u64) -> u128 {
    input.entry.map_or_else(|| mix((input, round)), |register| mix((register, round)))
}

fn mix(key: impl std::hash::Hash) -> u128 {
    fastrand::Rng::with_seed(rustc_hash::FxBuildHasher.hash_one(key)).u128(..)
}
