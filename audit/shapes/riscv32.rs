//! RISC-V: the shapes of bugs that published crates had, and correct idioms that look wrong.
//@ target: riscv32imc
#![no_std]

pub mod changed_input {
    use core::arch::asm;

    /// The delay loop counts its input down to zero.
    pub unsafe fn wrong_delay(count: usize) {
        asm!("2: addi {n}, {n}, -1", "bne {n}, zero, 2b",
             n = in(reg) count / 2 + 1, options(nomem, nostack));
    }
    pub unsafe fn right_delay(count: usize) {
        asm!("2: addi {n}, {n}, -1", "bne {n}, zero, 2b",
             n = inout(reg) count / 2 + 1 => _, options(nomem, nostack));
    }

    /// The operands of the load are swapped, so it writes the input.
    pub unsafe fn wrong_swapped_load(p: *const usize) -> usize {
        let result;
        asm!("lw {p}, 0({r})", p = in(reg) p, r = inout(reg) 0 => result, options(nostack));
        result
    }
    pub unsafe fn right_swapped_load(p: *const usize) -> usize {
        let result;
        asm!("lw {r}, 0({p})", p = in(reg) p, r = inout(reg) 0 => result, options(nostack));
        result
    }
}
