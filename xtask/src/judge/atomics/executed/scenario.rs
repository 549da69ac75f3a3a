//! The inputs of a call, and what the other thread does during it.

use super::plan::{Change, Leftover, Plan, Style};
use crate::machine::mask;
use crate::model::atomic::{ValueKind, ValueType};
use crate::model::execution::{Happening, Number};
use std::ops::Range;

/// The atomic lies somewhere in this many bytes, which are aligned to their size. The function may
/// touch no others.
pub const GRANULE: usize = 16;
/// After so many turns the other thread stops, and the function must finish.
pub const TURNS: usize = 20;
/// Most scenarios have no more turns than this.
const FEW_TURNS: usize = 8;

#[derive(Debug, Clone, Copy)]
pub struct Scenario {
    /// Also chooses the junk in registers.
    pub number: u64,
    /// Whether the granule lies at the mirror image of its usual address.
    pub is_mirrored: bool,
    pub offset: usize,
    pub initial: u128,
    /// The whole granule, before the atomic is put into it.
    pub surroundings: u128,
    pub operands: [u128; 2],
    /// One is made before each access to the granule.
    pub moves: [Move; TURNS],
    /// What the caller has left in other registers. Random junk is never zero or an operand.
    pub leftover: Option<u128>,
    /// Whether the other thread puts the old value back if it has a turn after the function's
    /// change. A function that acts twice then shows it, even if the second act is conditional.
    pub undoes: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Move {
    Wait,
    /// The reservation is lost although memory stays as it is.
    BreakReservation,
    WriteAtomic(u128),
    WriteNeighbours(u128),
}

impl Move {
    pub fn happening(self) -> Option<Happening> {
        match self {
            Self::Wait => None,
            Self::BreakReservation => Some(Happening::ReservationLost),
            Self::WriteAtomic(value) => Some(Happening::Write(Number(value))),
            Self::WriteNeighbours(_) => Some(Happening::NeighboursWritten),
        }
    }
}

impl Scenario {
    /// The same arguments always give the same scenario. The first operand is `first`, if that is given.
    pub fn new(number: u64, value: ValueType, first: Option<u128>) -> Self {
        let bits = if value.kind == ValueKind::Bool { 1 } else { value.width.bits() as u8 };
        let mut values = Values { random: fastrand::Rng::with_seed(number), bits };
        let plan = Plan::new(number);
        let x = first.or(plan.operand()).map_or_else(|| values.any(), |first| first & mask(bits));
        let y = values.near(x);
        let initial = match plan.style {
            Style::Matching => x,
            // In an even value, the operand makes a difference.
            _ if plan.retries_with_one() => values.near(x) & !1,
            _ => values.near(x),
        };
        let mut moves = values.seeded_moves(plan.style, number, x);
        if let Some(change) = plan.change {
            moves = [Move::Wait; TURNS];
            moves[1] = Move::BreakReservation;
            moves[plan.turn_of_change..][..2].copy_from_slice(&values.moves(change, initial, x));
        }
        let bytes = value.width.bytes() as usize;
        // An operand is shifted to its place in the word, and stays 1 only at one end of that.
        let is_at_end = plan.retries_with_one() && plan.change == Some(Change::HighHalf);
        Self {
            number,
            is_mirrored: number % 5 >= 3,
            offset: if is_at_end { GRANULE - bytes } else { number as usize * bytes % GRANULE },
            initial,
            surroundings: values.surroundings(),
            operands: [x, y],
            moves,
            leftover: plan.leftover.map(|leftover| match leftover {
                Leftover::Operand => x,
                Leftover::Small(small) => small,
            }),
            undoes: number % 2 == 1,
        }
    }

    /// Calls without interference in which `constant` is the value in memory, and then each of the
    /// operands with these indices.
    pub fn with_constant(self, constant: u128, operands: Range<usize>) -> Vec<Self> {
        let (alone, [x, y]) = (Self { moves: [Move::Wait; TURNS], ..self }, self.operands);
        let as_operand = [
            Self { operands: [constant, y], ..alone },
            // A compare-exchange uses its new value only if it succeeds.
            Self { operands: [x, constant], initial: x, ..alone },
        ];
        [&[Self { initial: constant, ..alone }], &as_operand[operands]].concat()
    }
}

struct Values {
    random: fastrand::Rng,
    bits: u8,
}

impl Values {
    /// A seeded value, or one whose halves each lie at a boundary of signed or unsigned arithmetic.
    fn any(&mut self) -> u128 {
        let half = self.bits.div_ceil(2);
        let pattern = match self.random.u8(..4) {
            0 => self.boundary(self.bits),
            1 => self.boundary(half) << half | self.boundary(half),
            _ => self.random.u128(..),
        };
        pattern & mask(self.bits)
    }

    fn boundary(&mut self, bits: u8) -> u128 {
        let all = mask(bits);
        [0, 1, all >> 1, all - (all >> 1), all - 1, all][self.random.usize(..6)]
    }

    /// Often a value that a comparison or a carry of several steps tells from `other` only in one step.
    fn near(&mut self, other: u128) -> u128 {
        let low_half = mask(self.bits.div_ceil(2));
        let pattern = match self.random.u8(..13) {
            0 | 1 => other,
            2 => other ^ 1 << self.random.u8(..self.bits),
            3 => other.wrapping_add([1, u128::MAX][self.random.usize(..2)]),
            4 => [!other, other.wrapping_neg()][self.random.usize(..2)],
            5 | 6 => other & !low_half | self.any() & low_half,
            7 => other & low_half | self.any() & !low_half,
            8 => other ^ (self.half_difference() * (low_half + 2)),
            _ => self.any(),
        };
        pattern & mask(self.bits)
    }

    fn seeded_moves(&mut self, style: Style, number: u64, operand: u128) -> [Move; TURNS] {
        let turns = match style {
            Style::Alone => 0,
            Style::Contended => self.random.usize(2..=TURNS),
            Style::Matching | Style::Free => self.random.usize(2..=FEW_TURNS),
        };
        std::array::from_fn(|turn| match (style, self.random.u8(..8)) {
            _ if turn >= turns => Move::Wait,
            (Style::Contended, 0..4) if turn + 1 == turns => Move::WriteAtomic(operand),
            (Style::Contended, _) if number.is_multiple_of(4) => Move::BreakReservation,
            (Style::Contended, _) => Move::WriteAtomic(self.any()),
            (_, 0..3) => Move::Wait,
            (_, 3 | 4) => Move::BreakReservation,
            (_, 5) => Move::WriteNeighbours(self.surroundings()),
            // A compare-exchange reaches its later attempts only while the value still matches.
            (Style::Matching, _) if turn + 1 < turns => Move::WriteNeighbours(self.surroundings()),
            _ => Move::WriteAtomic(self.near(operand)),
        })
    }

    /// Some bits of the low half, and at least one.
    fn half_difference(&mut self) -> u128 {
        self.random.u128(1..=mask(self.bits.div_ceil(2)))
    }

    fn moves(&mut self, change: Change, held: u128, operand: u128) -> [Move; 2] {
        let (low, all) = (self.half_difference(), mask(self.bits));
        let high = low << self.bits.div_ceil(2);
        let write = |value: u128| Move::WriteAtomic(value & all);
        let first = match change {
            Change::Neighbours => Move::WriteNeighbours(self.random.u128(..)),
            Change::LowHalf => write(held ^ (low & !1 | 2)),
            Change::HighHalf => write(held ^ high),
            Change::BothHalvesAlike => write(held ^ low ^ high),
            Change::AndBack => return [write(!held), write(held)],
            Change::ToZero => write(0),
            Change::Nothing => Move::BreakReservation,
            Change::ToOperand => write(operand),
        };
        [first, Move::Wait]
    }

    fn surroundings(&mut self) -> u128 {
        match self.random.u8(..8) {
            0 => 0,
            1 => u128::MAX,
            _ => self.random.u128(..),
        }
    }
}
