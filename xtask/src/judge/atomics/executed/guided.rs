//! Comparison-guided inputs: they turn a comparison that seeded inputs turn only by luck.
//!
//! A call is repeated with one bit of one input flipped. If that moves the operands of a comparison
//! by a power of two, the input that closes the gap between them can be computed. This reaches code
//! without a branch that is wrong for one value, a loop that takes one difference for success, and a
//! compare-and-swap that expects a stale value or one that nothing has set.

use super::interface::Task;
use super::scenario::{Move, Scenario, TURNS};
use crate::machine::run::Observer;
use crate::machine::{Binary, Function, MicroOp, Source, Unary, mask, sign_extend};
use crate::model::operation::valid_bits;
use std::rc::Rc;

/// The second access ends the first attempt, or the third if the read has two halves.
const TURNS_OF_WRITES: [usize; 2] = [1, 2];

/// The comparisons of one call, in their order.
#[derive(Default)]
pub struct Trace {
    comparisons: Vec<Comparison>,
    /// Of the instruction that is running.
    address: u64,
    /// How many the other thread has had.
    turns: usize,
}

#[derive(Clone, Copy)]
struct Comparison {
    address: u64,
    bits: u8,
    operands: [u128; 2],
    /// The first operand less the second, where the outcome changes.
    goal: i128,
}

#[derive(Clone, Copy, PartialEq)]
enum Input {
    Initial,
    Operand(usize),
    /// The initial value and the one that a compare-exchange expects, which stay equal.
    Match,
    /// What the other thread writes in this turn.
    Written(usize),
    Leftover,
}

/// How the gap of a comparison follows an input: the bit `from` of one moves the bit `to` of the other.
#[derive(Clone, Copy)]
struct Slope {
    from: u32,
    to: u32,
    is_falling: bool,
}

/// Makes the calls, until `call` gives an error. They take their place in memory from `plain`.
pub fn search<E>(
    task: &Task,
    plain: Scenario,
    mut call: impl FnMut(&Scenario) -> Result<Trace, E>,
) -> Result<(), E> {
    let all = valid_bits(task.value);
    let mut random = fastrand::Rng::with_seed(plain.number);
    let mut contended = Scenario { moves: [Move::Wait; TURNS], undoes: false, ..plain };
    let mut inputs = vec![Input::Initial, Input::Leftover];
    inputs.extend(task.arguments().map(Input::Operand));
    inputs.extend(TURNS_OF_WRITES.map(Input::Written));
    for input in &inputs {
        contended = input.set(contended, random.u128(..) & input.valid_bits(all));
    }
    vary(&contended, &inputs, all, &mut call)?;
    if task.operation.is_compare_exchange() {
        let mut matching = Scenario { initial: contended.operands[0], ..contended };
        matching.moves = [Move::Wait; TURNS];
        matching.moves[TURNS_OF_WRITES[0]] = Move::BreakReservation;
        let mut inputs = vec![Input::Operand(1)];
        inputs.extend(task.arguments().contains(&0).then_some(Input::Match));
        vary(&matching, &inputs, all, &mut call)?;
    }
    Ok(())
}

fn vary<E>(
    base: &Scenario,
    inputs: &[Input],
    value_bits: u128,
    call: &mut impl FnMut(&Scenario) -> Result<Trace, E>,
) -> Result<(), E> {
    let trace = call(base)?;
    for &input in inputs.iter().filter(|input| input.can_reach(&trace)) {
        let (old, all) = (input.get(base), input.valid_bits(value_bits));
        let mut tried = vec![old];
        let mut attempt = |value: u128| {
            let is_new = !tried.contains(&value);
            tried.extend(is_new.then_some(value));
            is_new.then(|| call(&input.set(*base, value))).transpose()
        };
        // A comparison may see only the upper half.
        let half = (input != Input::Leftover && all > 0xff).then(|| all.count_ones() / 2);
        for bit in [0].into_iter().chain(half) {
            let Some(flipped) = attempt(old ^ 1 << bit)? else { continue };
            for (index, (before, after)) in trace.while_alike(&flipped).enumerate() {
                let Some(slope) = Slope::between(before, after, old, bit) else { continue };
                if let Some(added) = slope.by_adding(before, old, all)
                    && let Some(result) = attempt(added)?
                    // A carry on the way may have moved the goal.
                    && let Some((_, missed)) = trace.while_alike(&result).nth(index)
                    && let Some(corrected) =
                        slope.by_adding(&Comparison { goal: before.goal, ..*missed }, added, all)
                {
                    attempt(corrected)?;
                }
                slope.by_flipping(before, old, all).map(&mut attempt).transpose()?;
            }
        }
    }
    Ok(())
}

impl Input {
    fn valid_bits(self, of_value: u128) -> u128 {
        if self == Self::Leftover { u64::MAX.into() } else { of_value }
    }

    fn can_reach(self, trace: &Trace) -> bool {
        !trace.comparisons.is_empty() && !matches!(self, Self::Written(turn) if turn >= trace.turns)
    }

    fn get(self, scenario: &Scenario) -> u128 {
        match self {
            Self::Initial | Self::Match => scenario.initial,
            Self::Operand(index) => scenario.operands[index],
            Self::Written(turn) => match scenario.moves[turn] {
                Move::WriteAtomic(value) => value,
                _ => scenario.initial,
            },
            Self::Leftover => scenario.leftover.unwrap_or(0),
        }
    }

    fn set(self, mut scenario: Scenario, value: u128) -> Scenario {
        match self {
            Self::Initial => scenario.initial = value,
            Self::Operand(index) => scenario.operands[index] = value,
            Self::Match => (scenario.initial, scenario.operands[0]) = (value, value),
            Self::Written(turn) => scenario.moves[turn] = Move::WriteAtomic(value),
            Self::Leftover => scenario.leftover = Some(value),
        }
        scenario
    }
}

impl Comparison {
    fn gap(&self) -> u128 {
        self.operands[0].wrapping_sub(self.operands[1])
    }
}

impl Slope {
    /// `after` is from the call in which `bit` of the input `old` was flipped.
    fn between(before: &Comparison, after: &Comparison, old: u128, bit: u32) -> Option<Self> {
        let moved = sign_extend(after.gap().wrapping_sub(before.gap()), before.bits);
        let is_falling = (moved < 0) == (old >> bit & 1 == 0);
        let slope = Self { from: bit, to: moved.trailing_zeros(), is_falling };
        moved.unsigned_abs().is_power_of_two().then_some(slope)
    }

    /// The input that reaches the goal if the code adds it to something, or compares it as it is.
    fn by_adding(self, comparison: &Comparison, old: u128, all: u128) -> Option<u128> {
        let excess = comparison.gap().wrapping_sub(comparison.goal as u128);
        let excess = sign_extend(excess, comparison.bits);
        let step = self.scaled(excess.unsigned_abs(), all)?;
        let rises = (excess < 0) != self.is_falling;
        Some(if rises { old.wrapping_add(step) } else { old.wrapping_sub(step) } & all)
    }

    /// The input that reaches the goal if the code takes its exclusive or with something.
    fn by_flipping(self, comparison: &Comparison, old: u128, all: u128) -> Option<u128> {
        let Comparison { operands: [a, b], goal, bits, .. } = *comparison;
        Some(old ^ self.scaled((a ^ b.wrapping_add(goal as u128)) & mask(bits), all)?)
    }

    /// Moves a difference from its place in the comparison to that in the input, if it fits there.
    fn scaled(self, difference: u128, all: u128) -> Option<u128> {
        let fits =
            difference.trailing_zeros() >= self.to && difference >> self.to <= all >> self.from;
        fits.then(|| difference >> self.to << self.from)
    }
}

impl Trace {
    pub fn with_capacity(comparisons: usize) -> Self {
        Self { comparisons: Vec::with_capacity(comparisons), ..Self::default() }
    }

    pub fn comparisons(&self) -> usize {
        self.comparisons.len()
    }

    /// The comparisons of two calls side by side, until their paths part.
    fn while_alike<'t>(
        &'t self,
        other: &'t Self,
    ) -> impl Iterator<Item = (&'t Comparison, &'t Comparison)> {
        let pairs = self.comparisons.iter().zip(&other.comparisons);
        pairs.take_while(|(own, other)| own.address == other.address)
    }
}

impl<'a> Observer<'a> for Trace {
    fn enter(&mut self, function: &Rc<Function<'a>>, index: usize) {
        self.address = function.sites[index].address;
    }

    fn preempted(&mut self) {
        self.turns += 1;
    }

    #[inline]
    fn compute(&mut self, operation: &MicroOp, [a, b]: [u128; 2]) {
        let is_constant = |source| matches!(source, Source::Constant(_));
        // An exclusive or, a count of zeros and the sign of a sum with a constant can stand for a comparison.
        let (bits, b, order) = match *operation {
            MicroOp::Binary(Binary::Equal | Binary::Xor, own, _)
            | MicroOp::Unary(Unary::LeadingZeros | Unary::TrailingZeros, own)
            | MicroOp::CompareSwap { expected: own, .. } => (own.bits, b, None),
            MicroOp::Binary(order @ (Binary::SignedLess | Binary::UnsignedLess), own, _) => {
                (own.bits, b, Some(order))
            }
            MicroOp::Binary(Binary::Sub, own, other)
                if is_constant(own.source) || is_constant(other.source) =>
            {
                (own.bits, b, Some(Binary::UnsignedLess))
            }
            MicroOp::Binary(Binary::Add, own, other) if is_constant(other.source) => {
                (own.bits, b.wrapping_neg() & mask(own.bits), Some(Binary::UnsignedLess))
            }
            _ => return,
        };
        let goal = if order.is_some_and(|order| order.apply(a, b, bits) == 0) { -1 } else { 0 };
        let comparison = Comparison { address: self.address, bits, operands: [a, b], goal };
        self.comparisons.extend((bits >= 8).then_some(comparison));
    }
}
