//! The machine model's operator for each name of the IR.

use crate::machine::{Binary, Unary};

pub fn unary(intrinsic: &str) -> Option<Unary> {
    Some(match intrinsic {
        "ctlz" => Unary::LeadingZeros,
        "cttz" => Unary::TrailingZeros,
        "ctpop" => Unary::CountOnes,
        "bswap" => Unary::ReverseBytes,
        "bitreverse" => Unary::ReverseBits,
        _ => return None,
    })
}

/// An instruction or an intrinsic whose result has the type of its two operands.
pub fn arithmetic(name: &str) -> Option<Binary> {
    Some(match name {
        "add" => Binary::Add,
        "sub" => Binary::Sub,
        "mul" => Binary::Mul,
        "and" => Binary::And,
        "or" => Binary::Or,
        "xor" => Binary::Xor,
        "shl" => Binary::ShiftLeft,
        "lshr" => Binary::ShiftRight,
        "ashr" => Binary::ShiftRightSigned,
        "smax" => Binary::SignedMax,
        "smin" => Binary::SignedMin,
        "umax" => Binary::UnsignedMax,
        "umin" => Binary::UnsignedMin,
        _ => return None,
    })
}
