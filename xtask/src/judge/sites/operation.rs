//! Whether the instructions of a step write what it says, by evaluating the values that they store.

use super::Tied;
use super::roles::{is_atomic, selects};
use crate::judge::atomics::reservations::is_store_conditional;
use crate::listing::ir::{Atomic, AtomicKind};
use crate::machine::analyse::{Access, AccessKind, Direction, Formula, Input};
use crate::machine::library::operator_named;
use crate::machine::{Binary, mask};
use crate::model::fault::AssemblyFault;
use itertools::Itertools;
use std::hash::BuildHasher;

/// For each choice of the other inputs, so many values are tried for memory.
const SAMPLES: u64 = 8;
const ROUNDS: u64 = 2;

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

/// A value that is stored, and the conditions under which it is.
struct Branch<'f> {
    new: Formula<'f>,
    guards: Vec<(Formula<'f>, bool)>,
}

/// The value stored as a function of the value found. Where no branch is taken, memory stays.
struct Update<'f> {
    old: Formula<'f>,
    branches: Vec<Branch<'f>>,
    memory: Vec<Input>,
    /// What the address is made of. A loop on the word around the atomic takes its shift from that.
    place: Vec<Input>,
    /// Of the access, and of the atomic within it.
    bits: u8,
    value_bits: u8,
    /// The bits that the other inputs get. The code may count on their being extended already.
    input_bits: u8,
}

impl Tied<'_, '_, '_> {
    pub fn written(&self, node: usize, step: usize) -> Written {
        let (flow, site) = (&self.translation.graph.flow, &self.steps()[step]);
        let Some(access) = flow.event(node).access().filter(|own| own.kind.writes()) else {
            return Written::Right;
        };
        let operand = self.operand(site.stored_value().unwrap_or_default());
        if let Some(fault) = site
            .atomic()
            .filter(|own| own.kind == AtomicKind::CompareExchange)
            .and_then(|own| self.comparison(node, access, own))
        {
            return Written::Wrong(fault);
        }
        let Some(atomic) = site.atomic().filter(|own| own.kind == AtomicKind::Rmw) else {
            let is_whole =
                site.memory.as_ref().and_then(|own| own.bits) == Some(access.bits.into());
            let is_other = |new: Formula| {
                let due = operand.value(new.inputs(), mix);
                let found = new.evaluate(|input| mix(input.entry.unwrap_or_default()));
                due.is_some_and(|due| (due ^ found) & mask(access.bits as u8) != 0)
            };
            // The exchange that fails on two registers stores back what it has found.
            let is_checked = is_whole
                && site.writes()
                && access.bits <= self.translation.description.word_bits.into();
            let is_wrong = is_checked && flow.new_value(access).is_some_and(is_other);
            return if is_wrong {
                Written::Wrong(AssemblyFault::WrongOperand)
            } else {
                Written::Right
            };
        };
        let update = |read: &Access| {
            let (old, value_bits) = (flow.old_value(read)?, atomic.width?.bits() as u8);
            let memory = old.inputs().collect_vec();
            let uses_memory =
                |formula: &Formula| formula.inputs().any(|input| memory.contains(&input));
            let branch = |own: &Access| {
                let guards =
                    flow.guards(own).filter(|(guard, _)| selects(atomic) && uses_memory(guard));
                Some(Branch { new: flow.new_value(own)?, guards: guards.collect() })
            };
            let tied = self.ties.of_step[step].iter().map(|&point| self.points.all[point].node);
            let others = tied.filter(|&own| selects(atomic) && own != node).filter_map(|own| {
                let other = flow.event(own).access().filter(|other| other.kind == access.kind)?;
                let olds =
                    self.reads(own, other).into_iter().filter_map(|read| flow.old_value(read));
                olds.into_iter().any(|old| uses_memory(&old)).then_some(other)
            });
            Some(Update {
                branches: [access].into_iter().chain(others).map(branch).collect::<Option<_>>()?,
                place: flow.address_value(access).iter().flat_map(Formula::inputs).collect(),
                bits: access.bits as u8,
                input_bits: match selects(atomic) {
                    true => 7,
                    false if u16::from(value_bits) < access.bits => value_bits,
                    false => 128,
                },
                old,
                memory,
                value_bits,
            })
        };
        let verdict = |read| Some(update(read)?.judge(operator_named(atomic.operation)?, operand));
        let mut verdicts = self
            .reads(node, access)
            .into_iter()
            .map(|read| verdict(read).unwrap_or(Written::NotFollowed));
        verdicts.find(|own| !matches!(own, Written::Right)).unwrap_or(Written::Right)
    }

    /// The accesses that read what the access of `node` acts on.
    fn reads<'s>(&'s self, node: usize, access: &'s Access) -> Vec<&'s Access> {
        let flow = &self.translation.graph.flow;
        match access.kind {
            AccessKind::StoreConditional { .. } => {
                self.translation.links(node).filter_map(|own| flow.event(own).access()).collect()
            }
            _ => vec![access],
        }
    }

    /// What is wrong with the comparison before the store `node` of a compare-exchange. A pair of
    /// two registers stores whatever it finds, so it is not looked at.
    fn comparison(&self, node: usize, access: &Access, atomic: &Atomic) -> Option<AssemblyFault> {
        let (translation, flow) = (self.translation, &self.translation.graph.flow);
        (access.bits <= translation.description.word_bits.into()).then_some(())?;
        let (expected, is_whole) = (self.operand(atomic.expected), access.width() == atomic.width);
        let of_entry = |register: usize| mix(register) & mask(7);
        let drawn = |input: Input| input.entry.map_or_else(|| mix(input) & mask(7), of_entry);
        if !matches!(access.kind, AccessKind::StoreConditional { .. }) {
            let old = flow.old_value(access).filter(|_| is_whole)?;
            let due = expected.value(old.inputs(), of_entry)?;
            return ((due ^ old.evaluate(drawn)) & mask(access.bits as u8) != 0)
                .then_some(AssemblyFault::UnguardedStore);
        }
        let is_wrong = |link: usize| {
            let after = flow.reach([link], Direction::Forward, is_atomic);
            let always_stores = after.iter().all(|own| {
                is_store_conditional(flow.event(*own))
                    || (!is_atomic(flow.event(*own)) && !flow.nodes[*own].successors.is_empty())
            });
            let old = flow.event(link).access().and_then(|own| flow.old_value(own));
            let memory = old.iter().flat_map(Formula::inputs).collect_vec();
            let mut guards = flow.guards(access).filter(|(guard, _)| {
                is_whole && guard.inputs().any(|input| memory.contains(&input))
            });
            always_stores
                || guards.next().is_some_and(|(guard, holds)| {
                    let passes = |found: u128| {
                        (guard.evaluate(
                            |input| if memory.contains(&input) { found } else { drawn(input) },
                        ) != 0)
                            == holds
                    };
                    let due = expected
                        .value(guard.inputs().filter(|input| !memory.contains(input)), of_entry);
                    (passes(mix(0)) && passes(mix(1)))
                        || due.is_some_and(|due| due <= mask(7) && !passes(due))
                })
        };
        translation.links(node).any(is_wrong).then_some(AssemblyFault::UnguardedStore)
    }

    fn operand(&self, value: &str) -> Operand {
        let entry =
            || self.translation.shapes.register_of(self.translation.function.argument(value)?);
        match (value, value.parse::<i128>()) {
            ("null" | "false", _) => Operand::Constant(0),
            (_, Ok(constant)) => Operand::Constant(constant as u128),
            _ => entry().map_or(Operand::Other, Operand::Entry),
        }
    }
}

impl Operand {
    /// `None` if one of `inputs` may be a copy of it. After a comparison, even an argument may stand
    /// for a constant.
    fn value(
        self,
        mut inputs: impl Iterator<Item = Input>,
        of_entry: impl Fn(usize) -> u128,
    ) -> Option<u128> {
        match self {
            Self::Constant(value) => inputs.next().is_none().then_some(value),
            Self::Entry(register) => {
                inputs.all(|input| input.entry.is_some()).then(|| of_entry(register))
            }
            Self::Other => None,
        }
    }
}

impl Update<'_> {
    fn judge(&self, operator: Binary, operand: Operand) -> Written {
        let selects = OPERATORS[6..].contains(&operator);
        let others = || {
            self.inputs()
                .filter(|input| !self.memory.contains(input) && !self.place.contains(input))
        };
        let pairs = (0..ROUNDS).map(|round| self.pairs(round)).collect_vec();
        let does = |operator, operand: Operand| {
            (0..ROUNDS).all(|round| {
                let value = operand
                    .value(others(), |register| mix((register, round)) & mask(self.input_bits));
                let pairs = &pairs[round as usize];
                (0..self.bits)
                    .step_by(self.value_bits.into())
                    .any(|shift| self.fits(pairs, shift, operator, value))
            })
        };
        let is_hidden = self.memory.is_empty()
            || others().any(|input| input.is_reloaded)
            || self.has_operand_beside_memory();
        let is_blind = || {
            selects
                && (does(Binary::Second, Operand::Other) || does(Binary::Or, Operand::Constant(0)))
        };
        if self.memory.is_empty() && operator != Binary::Second {
            Written::NotFollowed
        } else if does(operator, operand) && (!matches!(operand, Operand::Other) || !is_blind()) {
            Written::Right
        } else if is_hidden || is_blind() {
            // The stack, or a branch that the analysis has merged, may hold a copy of what was read.
            Written::NotFollowed
        } else if does(operator, Operand::Other) {
            Written::Wrong(AssemblyFault::WrongOperand)
        } else if (self.bits == self.value_bits && !selects && others().unique().count() <= 1)
            || OPERATORS.iter().any(|&other| does(other, Operand::Other))
        {
            Written::Wrong(AssemblyFault::WrongOperator)
        } else {
            Written::NotFollowed
        }
    }

    /// x86 may keep the operand in `ah` while `al` has the value found.
    fn has_operand_beside_memory(&self) -> bool {
        let depends = |formula: &Formula| {
            let with = |above: u128| {
                let beside = |input| if self.memory.contains(&input) { above << 8 } else { 0 };
                formula.evaluate(beside) & mask(self.bits)
            };
            with(0) != with(0x5a)
        };
        self.bits == 8 && !depends(&self.old) && self.branches.iter().any(|own| depends(&own.new))
    }

    fn inputs(&self) -> impl Iterator<Item = Input> {
        let formulas = self
            .branches
            .iter()
            .flat_map(|own| own.guards.iter().map(|(guard, _)| guard).chain([&own.new]));
        formulas.flat_map(Formula::inputs)
    }

    /// Values found and values stored, with all inputs but memory the same.
    fn pairs(&self, round: u64) -> Vec<(u128, u128)> {
        let pair = |sample| {
            let value = |input: Input| {
                let drawn = input
                    .entry
                    .map_or_else(|| mix((input, round)), |register| mix((register, round)));
                match (self.memory.contains(&input), sample) {
                    (true, 0) => 0,
                    (true, 1) => u128::MAX,
                    (true, _) => mix((input, round, sample)),
                    _ if self.place.contains(&input) && self.bits != self.value_bits => {
                        drawn & !u128::from(self.value_bits / 8 - 1)
                    }
                    _ => drawn & mask(self.input_bits),
                }
            };
            let is_taken = |own: &&Branch| {
                own.guards.iter().all(|(guard, holds)| (guard.evaluate(value) != 0) == *holds)
            };
            let old = self.old.evaluate(value);
            (old, self.branches.iter().find(is_taken).map_or(old, |own| own.new.evaluate(value)))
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

fn mix(key: impl std::hash::Hash) -> u128 {
    fastrand::Rng::with_seed(rustc_hash::FxBuildHasher.hash_one(key)).u128(..)
}
