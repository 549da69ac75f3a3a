//! The library calls that LLVM falls back on, on any architecture ("LLVM Atomic Instructions and
//! Concurrency Guide", the two "Libcalls" sections).

use super::Class::{Barrier, CompareSwap, Rmw};
use super::{Operator, Orders, Row, Strength, row};
use crate::model::atomic::Width;

/// These take no lock, and each is a full barrier. `w` is in bytes, and `arg0` to `arg2` are the
/// set's `arguments`.
pub const SYNC_CALLS: &[Row] = &[
    row("__sync_synchronize", Barrier(Orders::FULL), ""),
    row(r"__sync_val_compare_and_swap_(?<w>\d+)", CompareSwap, "out=arg0 expected=arg1 in=arg2")
        .strength(Strength::FULL),
    rmw(r"__sync_lock_test_and_set_(?<w>\d+)", Operator::Move),
    rmw(r"__sync_fetch_and_add_(?<w>\d+)", Operator::Add),
    rmw(r"__sync_fetch_and_sub_(?<w>\d+)", Operator::Sub),
    rmw(r"__sync_fetch_and_and_(?<w>\d+)", Operator::And),
    rmw(r"__sync_fetch_and_or_(?<w>\d+)", Operator::Or),
    rmw(r"__sync_fetch_and_xor_(?<w>\d+)", Operator::Xor),
    rmw(r"__sync_fetch_and_nand_(?<w>\d+)", Operator::Nand),
    rmw(r"__sync_fetch_and_max_(?<w>\d+)", Operator::Max),
    rmw(r"__sync_fetch_and_min_(?<w>\d+)", Operator::Min),
    rmw(r"__sync_fetch_and_umax_(?<w>\d+)", Operator::UnsignedMax),
    rmw(r"__sync_fetch_and_umin_(?<w>\d+)", Operator::UnsignedMin),
];

const fn rmw(symbol: &'static str, operator: Operator) -> Row {
    row(symbol, Rmw, "out=arg0 in=arg1").operator(operator).strength(Strength::FULL)
}

/// The `__atomic_*` function, which may take a lock, that `instruction` refers to. Its width is
/// `None` in the forms that take any size.
pub fn locking_call(instruction: &str) -> Option<(&str, Option<Width>)> {
    let start = instruction.find("__atomic_")?;
    // A mangled Rust name can hold the same letters.
    if instruction[..start].trim_end_matches('_').ends_with(|c: char| c.is_ascii_alphanumeric()) {
        return None;
    }
    let name =
        instruction[start..].split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    let bytes = name.rsplit('_').next().and_then(|bytes| bytes.parse::<u8>().ok());
    Some((name, bytes.and_then(|bytes| Width::from_bits(u32::from(bytes) * 8))))
}
