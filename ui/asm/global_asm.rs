//! `global_asm!` stands outside any function, so it has no register operands, and no options but
//! `att_syntax` and `raw`.
//@ targets: x86_64-linux aarch64-linux riscv32imac
#![no_std]
use core::arch::global_asm;

global_asm!("/* {} */", in(reg) 0); //~ ERROR: /cannot be used with|expected/
global_asm!("", options(pure)); //~ ERROR: /cannot be used with|expected one of/
global_asm!("", options(nomem)); //~ ERROR: /cannot be used with|expected one of/
global_asm!("", options(readonly)); //~ ERROR: /cannot be used with|expected one of/
global_asm!("", options(preserves_flags)); //~ ERROR: /cannot be used with|expected one of/
global_asm!("", options(nostack)); //~ ERROR: /cannot be used with|expected one of/
global_asm!("", options(noreturn)); //~ ERROR: /cannot be used with|expected one of/
