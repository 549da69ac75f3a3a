//! Arithmetic on bit patterns of up to 128 bits. A pattern has no bit set above its width.

use crate::model::Endian;

/// The lowest `bits` bits, from 1 to 128.
#[inline]
pub const fn mask(bits: u8) -> u128 {
    u128::MAX >> (128 - bits as u32)
}

#[inline]
pub const fn sign_extend(pattern: u128, bits: u8) -> i128 {
    let unused = 128 - bits as u32;
    (pattern << unused) as i128 >> unused
}

/// The integer that up to 16 bytes of memory hold.
#[inline]
pub fn decode(bytes: &[u8], endian: Endian) -> u128 {
    let mut little = [0; 16];
    copy_short(bytes, &mut little[..bytes.len()]);
    in_order(u128::from_le_bytes(little), bytes.len(), endian)
}

#[inline]
pub fn encode(pattern: u128, bytes: &mut [u8], endian: Endian) {
    let little = in_order(pattern, bytes.len(), endian).to_le_bytes();
    copy_short(&little[..bytes.len()], bytes);
}

/// Swaps the lowest `count` bytes of a big-endian number.
#[inline]
fn in_order(pattern: u128, count: usize, endian: Endian) -> u128 {
    match endian {
        Endian::Little => pattern,
        Endian::Big => pattern.swap_bytes().unbounded_shr(128 - 8 * count as u32),
    }
}

/// A length that is known in its arm spares the call of `memcpy`.
#[inline(always)]
fn copy_short(from: &[u8], to: &mut [u8]) {
    match from.len() {
        1 => to[..1].copy_from_slice(&from[..1]),
        4 => to[..4].copy_from_slice(&from[..4]),
        8 => to[..8].copy_from_slice(&from[..8]),
        _ => to.copy_from_slice(from),
    }
}

/// Both operands have one width, except that the amount of a shift may have any. The result has
/// that width too, except that a comparison gives one bit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Nand,
    /// The second operand. A read-modify-write with it is a swap.
    Second,
    SignedMax,
    SignedMin,
    UnsignedMax,
    UnsignedMin,
    /// A shift by the width or more leaves only zeros, or copies of the sign. An instruction that
    /// takes its amount modulo something must say so itself.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateLeft,
    Equal,
    SignedLess,
    UnsignedLess,
}

impl Binary {
    pub const fn is_comparison(self) -> bool {
        matches!(self, Self::Equal | Self::SignedLess | Self::UnsignedLess)
    }

    pub const fn is_shift(self) -> bool {
        matches!(
            self,
            Self::ShiftLeft | Self::ShiftRight | Self::ShiftRightSigned | Self::RotateLeft
        )
    }

    /// `bits` is the width of `a`.
    #[inline(always)]
    pub fn apply(self, a: u128, b: u128, bits: u8) -> u128 {
        let signed_less = || sign_extend(a, bits) < sign_extend(b, bits);
        let either = |first: bool| if first { a } else { b };
        let shifted_right = |amount: u128| if amount < 128 { a >> amount } else { 0 };
        let result = match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Nand => !(a & b),
            Self::Second => b,
            Self::SignedMax => either(!signed_less()),
            Self::SignedMin => either(signed_less()),
            Self::UnsignedMax => a.max(b),
            Self::UnsignedMin => a.min(b),
            Self::ShiftLeft if b < 128 => a << b,
            Self::ShiftLeft => 0,
            Self::ShiftRight => shifted_right(b),
            Self::ShiftRightSigned => (sign_extend(a, bits) >> b.min(127)) as u128,
            Self::RotateLeft => {
                let amount = b % u128::from(bits);
                a << amount | shifted_right(u128::from(bits) - amount)
            }
            Self::Equal => (a == b).into(),
            Self::SignedLess => signed_less().into(),
            Self::UnsignedLess => (a < b).into(),
        };
        result & mask(bits)
    }
}

/// The result has the width of the operand, except where a variant gives another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unary {
    /// The bits from `from` up, `bits` of them.
    Extract {
        from: u8,
        bits: u8,
    },
    SignExtend {
        bits: u8,
    },
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    ReverseBytes,
    ReverseBits,
}

impl Unary {
    pub const fn result_bits(self, operand_bits: u8) -> u8 {
        match self {
            Self::Extract { bits, .. } | Self::SignExtend { bits } => bits,
            _ => operand_bits,
        }
    }

    /// `width` is that of `a`.
    #[inline]
    pub fn apply(self, a: u128, width: u8) -> u128 {
        let unused = 128 - u32::from(width);
        match self {
            Self::Extract { from, bits } => a >> from & mask(bits),
            Self::SignExtend { bits } => sign_extend(a, width) as u128 & mask(bits),
            Self::LeadingZeros => (a.leading_zeros() - unused).into(),
            Self::TrailingZeros => a.trailing_zeros().min(width.into()).into(),
            Self::CountOnes => a.count_ones().into(),
            Self::ReverseBytes => a.swap_bytes() >> unused,
            Self::ReverseBits => a.reverse_bits() >> unused,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sixteen_bit_arithmetic_agrees_with_the_hosts() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let [a, b] = [(); 2].map(|()| random.u16(..) >> random.u32(..16));
            let (signed_a, signed_b) = (a as i16, b as i16);
            let amount = u32::from(b);
            for (operator, expected) in [
                (Binary::Add, a.wrapping_add(b)),
                (Binary::Sub, a.wrapping_sub(b)),
                (Binary::Mul, a.wrapping_mul(b)),
                (Binary::Nand, !(a & b)),
                (Binary::SignedMax, signed_a.max(signed_b) as u16),
                (Binary::SignedMin, signed_a.min(signed_b) as u16),
                (Binary::ShiftLeft, a.unbounded_shl(amount)),
                (Binary::ShiftRight, a.unbounded_shr(amount)),
                (Binary::ShiftRightSigned, signed_a.unbounded_shr(amount) as u16),
                (Binary::RotateLeft, a.rotate_left(amount)),
                (Binary::SignedLess, (signed_a < signed_b).into()),
            ] {
                assert_eq!(operator.apply(a.into(), b.into(), 16), expected.into(), "{operator:?}");
            }
            for (operator, expected) in [
                (Unary::Extract { from: 4, bits: 8 }, u32::from((a >> 4) as u8)),
                (Unary::SignExtend { bits: 32 }, signed_a as u32),
                (Unary::LeadingZeros, a.leading_zeros()),
                (Unary::TrailingZeros, a.trailing_zeros()),
                (Unary::ReverseBytes, a.swap_bytes().into()),
                (Unary::ReverseBits, a.reverse_bits().into()),
            ] {
                assert_eq!(operator.apply(a.into(), 16), expected.into(), "{operator:?}");
            }
        }
    }
}
