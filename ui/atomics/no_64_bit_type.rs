//! Where no instruction is atomic at 64 bits, `AtomicU64` does not exist.
//@ targets: riscv32imc riscv32imac thumbv6m thumbv7m
#![no_std]

pub use core::sync::atomic::AtomicU32;
pub use core::sync::atomic::AtomicU64; //~ E0432
