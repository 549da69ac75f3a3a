//! Axes in, ordinary cases out.

pub mod atomics;
pub mod inline_asm;
