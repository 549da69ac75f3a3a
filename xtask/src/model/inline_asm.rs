//! The vocabulary of `asm!` blocks.

/// The block that a function of the `asm!` matrix holds.
#[derive(Debug, Clone)]
pub struct AsmClaim {}
