//! Stable Rust cannot ask whether a target has atomic loads and stores alone.
//@ targets: riscv32imc thumbv6m
#![no_std]

#[cfg(target_has_atomic_load_store = "32")] //~ E0658
pub fn loads_and_stores() {}
