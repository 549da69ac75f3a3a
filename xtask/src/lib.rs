//! asmgate checks what rustc makes of `asm!` and atomics.
//!
//! The modules are public for the binary and the integration tests; they may change in any release.

#[doc(hidden)]
pub mod arch;
#[doc(hidden)]
pub mod audit;
#[doc(hidden)]
pub mod bench;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod cmd;
#[doc(hidden)]
pub mod compile;
#[doc(hidden)]
pub mod execute;
#[doc(hidden)]
pub mod gate;
#[doc(hidden)]
pub mod judge;
#[doc(hidden)]
pub mod listing;
#[doc(hidden)]
pub mod machine;
#[doc(hidden)]
pub mod matrix;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod pipeline;
#[doc(hidden)]
pub mod plan;
#[doc(hidden)]
pub mod reference;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod suite;
#[doc(hidden)]
pub mod toolchain;

mod harness;

pub use harness::TestSuite;
