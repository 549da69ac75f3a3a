//! The instructions that only compute a value.

use super::operation::{Operand, Operation, Promises};
use super::{Fields, field};
use crate::machine::{Binary, mask, sign_extend};
use smallvec::smallvec;

/// The result of an instruction that breaks a promise of its own, with its width.
pub struct Poison(pub u8);

/// `None` for any other instruction.
pub fn compute(
    operation: &Operation,
    fields: impl Fn(&Operand) -> Fields,
) -> Option<Result<Fields, Poison>> {
    let scalar = |operand: &Operand| field(&fields(operand), 0);
    let pair =
        |operands: &[Operand; 2], bits| operands.each_ref().map(|own| scalar(own) & mask(bits));
    let unless = |is_poison: bool, bits, result| {
        if is_poison { Err(Poison(bits)) } else { Ok(smallvec![result]) }
    };
    Some(match *operation {
        Operation::Arithmetic { operator, bits, ref operands, promises } => {
            let [a, b] = pair(operands, bits);
            unless(breaks(promises, operator, a, b, bits), bits, operator.apply(a, b, bits))
        }
        Operation::Unary { operator, bits, ref operand, is_poison_at_zero } => {
            let a = scalar(operand) & mask(bits);
            unless(is_poison_at_zero && a == 0, bits, operator.apply(a, bits))
        }
        Operation::Division { gives_remainder, bits, ref operands, promises } => {
            let [a, b] = pair(operands, bits);
            let (quotient, remainder) = (a / b.max(1), a % b.max(1));
            let is_poison = b == 0 || (promises.contains(Promises::EXACT) && remainder != 0);
            unless(is_poison, bits, if gives_remainder { remainder } else { quotient })
        }
        Operation::FunnelShift { is_left, bits, ref operands } => {
            let [high, low, amount] = operands.each_ref().map(|own| scalar(own) & mask(bits));
            let (width, amount) = (u32::from(bits), (amount % u128::from(bits)) as u32);
            let left = if is_left { amount } else { width - amount };
            Ok(smallvec![(high.unbounded_shl(left) | low.unbounded_shr(width - left)) & mask(bits)])
        }
        Operation::Comparison { operator, bits, ref operands, negates, promises } => {
            let [a, b] = pair(operands, bits);
            let signs_differ = promises.contains(Promises::SAME_SIGN) && (a ^ b) >> (bits - 1) != 0;
            unless(signs_differ, 1, operator.apply(a, b, bits) ^ u128::from(negates))
        }
        Operation::Overflowing { operator, bits, is_signed, ref operands } => {
            let [a, b] = pair(operands, bits);
            let overflows = wraps(operator, a, b, bits, is_signed);
            Ok(smallvec![operator.apply(a, b, bits), overflows.into()])
        }
        Operation::Cast { ref value, from_bits, to_bits, is_signed, promises } => {
            let value = scalar(value) & mask(from_bits);
            let signed = sign_extend(value, from_bits);
            let result = mask(to_bits) & if is_signed { signed as u128 } else { value };
            let broken = [
                (Promises::NO_UNSIGNED_WRAP, result != value),
                (Promises::NO_SIGNED_WRAP, sign_extend(result, to_bits) != signed),
                (Promises::NOT_NEGATIVE, signed < 0),
            ];
            unless(broken.iter().any(|&(own, is)| is && promises.contains(own)), to_bits, result)
        }
        Operation::Select { ref condition, choices: [ref then, ref otherwise] } => {
            Ok(fields(if scalar(condition) & 1 == 1 { then } else { otherwise }))
        }
        Operation::Extract { ref from, index } => Ok(smallvec![field(&fields(from), index)]),
        Operation::Insert { ref into, ref value, index, count } => {
            let each = |at| if at == index { scalar(value) } else { field(&fields(into), at) };
            Ok((0..count).map(each).collect())
        }
        Operation::Offset { ref base, ref terms, bits, .. } => {
            let add = |sum: u128, (index, index_bits, scale): &(Operand, u8, u64)| {
                let index = sign_extend(scalar(index), *index_bits) as u128;
                sum.wrapping_add(index.wrapping_mul((*scale).into()))
            };
            Ok(smallvec![terms.iter().fold(scalar(base), add) & mask(bits)])
        }
        _ => return None,
    })
}

fn breaks(promises: Promises, operator: Binary, a: u128, b: u128, bits: u8) -> bool {
    let shifts_out = || a & !u128::MAX.unbounded_shl(b as u32) != 0;
    (operator.is_shift() && b >= bits.into())
        || (promises.contains(Promises::NO_UNSIGNED_WRAP) && wraps(operator, a, b, bits, false))
        || (promises.contains(Promises::NO_SIGNED_WRAP) && wraps(operator, a, b, bits, true))
        || (promises.contains(Promises::DISJOINT) && a & b != 0)
        || (promises.contains(Promises::EXACT) && shifts_out())
}

/// Whether the true result does not fit `bits` bits. Moved to the top of 128, it overflows just then.
fn wraps(operator: Binary, a: u128, b: u128, bits: u8, is_signed: bool) -> bool {
    let (high_a, high_b) = (a << (128 - bits), b << (128 - bits));
    match (operator, is_signed) {
        (Binary::Add, false) => high_a.checked_add(high_b).is_none(),
        (Binary::Add, true) => (high_a as i128).checked_add(high_b as i128).is_none(),
        (Binary::Sub, false) => high_a.checked_sub(high_b).is_none(),
        (Binary::Sub, true) => (high_a as i128).checked_sub(high_b as i128).is_none(),
        (Binary::Mul, false) => high_a.checked_mul(b).is_none(),
        (Binary::Mul, true) => (high_a as i128).checked_mul(sign_extend(b, bits)).is_none(),
        (Binary::ShiftLeft, _) => {
            let back = if is_signed { Binary::ShiftRightSigned } else { Binary::ShiftRight };
            back.apply(operator.apply(a, b, bits), b, bits) != a
        }
        _ => false,
    }
}
