//! Axes in, ordinary cases out.

pub mod atomics;
pub mod c11;
pub mod inline_asm;
