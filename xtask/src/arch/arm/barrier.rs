//! The options of `dmb` and `dsb`, which AArch64 shares.

use crate::model::ordering::Orders;

/// By their encodings, with a gap for each that is reserved.
#[rustfmt::skip]
pub const BARRIER_OPTIONS: [&str; 16] = [
    "", "oshld", "oshst", "osh", "", "nshld", "nshst", "nsh", "", "ishld", "ishst", "ish", "", "ld", "st", "sy",
];

/// The option of `dmb` or `dsb`. The non-shareable domain does not reach other cores.
pub fn barrier(option: &str) -> Option<Orders> {
    match option {
        "sy" | "osh" | "ish" => Some(Orders::FULL),
        "ld" | "oshld" | "ishld" => Some(Orders::ACQUIRE),
        "st" | "oshst" | "ishst" => Some(Orders::STORE_STORE),
        "nsh" | "nshld" | "nshst" => Some(Orders::NONE),
        _ => None,
    }
}
