//! The tables of effects that `audit` uses: how they are generated, and whether they are true.

#[path = "../common/mod.rs"]
mod common;
mod execution;
mod instructions;
#[rustfmt::skip]
mod machines;
mod renew;
mod runner;
