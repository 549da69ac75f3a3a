//! Conditions as truth tables over a few bits, which shows when several of them leave no case open.

use super::{Bit, Expression, Word, Words};
use crate::machine::Binary;

/// For each of the bits that a table tells apart, the rows in which it is set.
const COLUMNS: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];
/// Of operators within a condition, and of choices within choices.
const DEEPEST: usize = 4;

/// The bits that are taken as independent. There may be fewer true cases than rows, but never more.
#[derive(Default)]
struct Table(Vec<Bit>);

impl Table {
    /// Those in which `bit` is set. `None` if it takes too many columns.
    fn rows(&mut self, words: &Words, bit: Bit, depth: usize) -> Option<u64> {
        let plain = bit.inverted_if(bit.is_inverted());
        let rows = match *words.expression(bit) {
            Expression::Constant => 0,
            Expression::Binary(operator @ (Binary::And | Binary::Or | Binary::Xor), a, b)
                if depth > 0 =>
            {
                let [a, b] =
                    [a, b].map(|own| self.rows(words, words.bits(own)[bit.position()], depth - 1));
                operator.apply(a?.into(), b?.into(), 64) as u64
            }
            _ => {
                if !self.0.contains(&plain) {
                    self.0.push(plain);
                }
                *COLUMNS.get(self.0.iter().position(|&own| own == plain)?)?
            }
        };
        Some(if bit.is_inverted() { !rows } else { rows })
    }

    fn undefined_rows(&mut self, words: &Words, bit: Bit, depth: usize) -> Option<u64> {
        match *words.expression(bit) {
            _ if !words.is_undefined(bit) => Some(0),
            Expression::Select(condition, then, otherwise) if depth > 0 => {
                self.of_choice(words, condition, [then, otherwise], bit.position(), depth - 1)
            }
            _ => Some(u64::MAX),
        }
    }

    /// The rows in which the bit at `position` of the chosen word is undefined.
    fn of_choice(
        &mut self,
        words: &Words,
        condition: Bit,
        arms: [Word; 2],
        position: usize,
        depth: usize,
    ) -> Option<u64> {
        let holds =
            self.rows(words, condition, DEEPEST).filter(|_| !words.is_undefined(condition))?;
        let [then, otherwise] =
            arms.map(|arm| self.undefined_rows(words, words.bits(arm)[position], depth));
        Some(holds & then? | !holds & otherwise?)
    }
}

impl Words {
    /// False only if these words of one bit cannot all be set.
    pub fn may_all_hold(&self, conditions: impl IntoIterator<Item = Word>) -> bool {
        let mut table = Table::default();
        let rows =
            conditions.into_iter().filter_map(|own| table.rows(self, self.bits(own)[0], DEEPEST));
        rows.fold(u64::MAX, |both, own| both & own) != 0
    }

    /// The bits of a choice that are undefined in some case.
    pub(super) fn undefined_in_choice(&self, condition: Word, arms: [Word; 2]) -> u128 {
        let candidates = self.undefined(arms[0]) | self.undefined(arms[1]);
        let is_open = |&position: &usize| {
            let rows =
                Table::default().of_choice(self, self.bits(condition)[0], arms, position, DEEPEST);
            rows != Some(0)
        };
        let positions = (0..128).filter(|at| candidates >> at & 1 == 1);
        positions.filter(is_open).fold(0, |bits, at| bits | 1 << at)
    }

    pub(super) fn is_undefined(&self, bit: Bit) -> bool {
        self.nodes[bit.node()].undefined >> bit.position() & 1 == 1
    }
}
