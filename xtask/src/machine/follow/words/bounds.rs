//! The least and the greatest value that a word can have.

use super::{Bit, Word, Words};
use crate::machine::{mask, sign_extend};
use std::ops::RangeInclusive;

impl Words {
    /// The bits that are the same on every path, and their values.
    pub fn known_bits(&self, word: Word) -> (u128, u128) {
        let constant = self.bits(word).iter().enumerate().filter(|(_, bit)| bit.node() == 0);
        constant.fold((0, 0), |(known, ones), (at, &bit)| {
            (known | 1 << at, ones | u128::from(bit == Bit::ONE) << at)
        })
    }

    /// How far above `base` the address can lie. `None` unless it comes from that by sums and by aligning.
    pub fn distances(&mut self, base: Word, address: Word) -> Option<RangeInclusive<i128>> {
        if address == base {
            return Some(0..=0);
        }
        let width = self.width(address);
        let Some((terms, constant)) = self.as_sum(address).map(|(a, b)| (a.clone(), b)) else {
            let (unaligned, cleared) = self.before_aligning(address)?;
            let (least, most) = self.distances(base, unaligned)?.into_inner();
            return Some(least - cleared..=most);
        };
        let offset = sign_extend(constant, width);
        terms.into_iter().try_fold(offset..=offset, |sum, (term, by)| {
            let own = match (self.is_stack_address(term), by) {
                (true, 1) => self.distances(base, term)?,
                (true, _) => return None,
                (false, _) => self.signed_bounds(term),
            };
            let [a, b] =
                [own.start(), own.end()].map(|end| end.checked_mul(sign_extend(by, width)));
            Some(sum.start().checked_add(a?.min(b?))?..=sum.end().checked_add(a?.max(b?))?)
        })
    }

    /// The word from which this one comes by clearing low bits, and the most that they can have held.
    fn before_aligning(&mut self, word: Word) -> Option<(Word, i128)> {
        let bits = self.bits(word);
        let (node, cleared) = (bits.last()?.node(), bits.iter().position(|&own| own != Bit::ZERO)?);
        let is_aligned =
            cleared > 0 && (cleared..bits.len()).all(|at| bits[at] == Bit::of(node, at));
        let whole = (0..bits.len()).map(|at| Bit::of(node, at)).collect();
        is_aligned.then(|| (self.word(whole), (1 << cleared) - 1))
    }

    fn signed_bounds(&self, word: Word) -> RangeInclusive<i128> {
        let ((known, ones), width) = (self.known_bits(word), self.width(word));
        let (open, sign) = (!known & mask(width), 1 << (width - 1));
        sign_extend(ones | open & sign, width)..=sign_extend(ones | open & !sign, width)
    }
}
