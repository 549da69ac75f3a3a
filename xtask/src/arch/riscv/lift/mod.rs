//! RISC-V: exact semantics, from the Unprivileged ISA manual and the assembler's pseudo-instructions.

mod approximate;
mod compressed;
mod control;
mod convention;
mod frames;
mod integer;
mod memory;
pub(super) mod operands;
#[cfg(test)]
mod tests;
mod vendor;

use crate::machine::prelude::*;
use operands::{BANKS, Operands, Precision, RA};

pub struct Riscv {
    description: Description,
    /// RV32E has only x0 to x15.
    is_embedded: bool,
    target: Target,
}

pub fn processor(target: &Target) -> Option<Box<dyn Processor>> {
    let word_bits = if target.arch() == "riscv32" { 32 } else { 64 };
    let description = Description {
        banks: BANKS,
        word_bits,
        pointer_bits: word_bits,
        endian: target.endian(),
        concurrency: Concurrency::Threads,
        convention: convention::convention(target, word_bits),
    };
    Some(Box::new(Riscv {
        description,
        is_embedded: target.has_feature("e"),
        target: target.clone(),
    }))
}

impl Riscv {
    fn has(&self, extension: &str) -> bool {
        super::features::has(&self.target, extension)
    }
}

fn describe(op: &Operands) -> Option<()> {
    let mnemonic = op.text.mnemonic;
    if let Some(name) = mnemonic.strip_prefix("c.") {
        compressed::lift(op, name)
    } else if let Some(name) = mnemonic.strip_prefix("cm.") {
        frames::push_or_pop(op, name)
    } else if let Some(access) = memory::decode(mnemonic) {
        access.lift(op)
    } else if control::is_branch(mnemonic) {
        control::lift(op)
    } else if vendor::is_vendors(mnemonic) {
        vendor::lift(op)
    } else {
        integer::lift(op)
    }
}

impl Processor for Riscv {
    fn description(&self) -> &Description {
        &self.description
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        describe(&Operands { cpu, text, riscv: self, precision: Precision::Exact })
    }

    fn approximate<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        approximate::lift(&Operands { cpu, text, riscv: self, precision: Precision::Approximate })
    }

    fn table_reads(&self) -> &'static [&'static str] {
        &["%tlsdesc_load_lo"]
    }

    fn pass(&self, signature: &Signature) -> Option<Passing> {
        convention::pass(signature, self.description.word_bits, self.is_embedded)
    }

    /// The record lies just below the address in `s0`.
    fn frame_chain(&self) -> Option<FrameChain> {
        FrameChain::of(&self.target, operands::X.at(8), -2)
    }

    /// The base ISA lets the execution environment refuse a misaligned access.
    fn has_strict_alignment(&self) -> bool {
        let allowing = ["unaligned-scalar-mem", "fast-unaligned-access", "zicclsm"];
        !allowing.iter().any(|feature| self.target.has_feature(feature))
    }

    fn lift_entry<'b>(&self, cpu: &'b Builder<'b>, _function: Term<'b>, return_to: Term<'b>) {
        cpu.write(RA, return_to);
    }

    fn lift_return<'b>(&self, cpu: &'b Builder<'b>) {
        cpu.branch(Transfer::Return, cpu.read(RA));
    }

    fn lift_library_function<'b>(&self, cpu: &'b Builder<'b>, name: &str) -> Option<()> {
        frames::millicode(cpu, name)
    }

    /// RISC-V ELF psABI, "Absolute Addresses" and "PC-Relative Symbol Addresses".
    fn relocate(&self, linker: &Linker, modifier: &str, value: i64) -> Option<i64> {
        let upper = |value: i64| value.wrapping_add(0x800) >> 12 & 0xf_ffff;
        let lower = |value: i64| value << 52 >> 52;
        let distance = |modifier, value: i64, from: i64| match modifier {
            "pcrel_hi" => Some(value.wrapping_sub(from)),
            "got_pcrel_hi" => Some(linker.got_entry(value) - from),
            _ => None,
        };
        match modifier {
            "hi" => Some(upper(value)),
            "lo" => Some(lower(value)),
            "plt" => Some(value),
            // Its operand is the label of the `auipc` that holds the upper part.
            "pcrel_lo" => {
                let auipc = linker.instruction(linker.index_of(value as u64)?)?;
                let (modifier, symbol) = auipc.split_once('%')?.1.split_once('(')?;
                let symbol = symbol.strip_suffix(')').filter(|symbol| !symbol.contains('%'))?;
                distance(modifier, linker.evaluate(symbol)?, value).map(lower)
            }
            _ => distance(modifier, value, linker.here()).map(upper),
        }
    }
}
