//! MIPS: exact semantics, from volume II of the MIPS32 and MIPS64 manuals and the assembler's aliases.

mod approximate;
mod control;
mod convention;
mod coprocessor;
mod integer;
mod level;
mod memory;
mod operands;
pub(super) mod registers;
mod relocation;
#[cfg(test)]
mod tests;

use crate::machine::prelude::*;
use convention::Abi;
use level::InstructionSet;
use operands::Operands;
use registers::{BANKS, ENTRY_ADDRESS, GP, RA, SP};

pub struct Mips {
    description: Description,
    abi: Abi,
    instructions: InstructionSet,
}

pub fn processor(target: &Target) -> Option<Box<dyn Processor>> {
    let abi = Abi::of(target);
    let description = Description {
        banks: BANKS,
        word_bits: if abi == Abi::O32 { 32 } else { 64 },
        pointer_bits: if abi == Abi::N64 { 64 } else { 32 },
        endian: target.endian(),
        concurrency: Concurrency::Threads,
        convention: abi.convention(target),
    };
    Some(Box::new(Mips { description, abi, instructions: InstructionSet::of(target) }))
}

/// Each group returns `None` for a mnemonic of another before it has described anything.
fn describe(op: &Operands) -> Option<()> {
    [memory::lift, control::lift, integer::lift, coprocessor::lift].iter().find_map(|lift| lift(op))
}

impl Processor for Mips {
    fn description(&self) -> &Description {
        &self.description
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        describe(&Operands { cpu, text, mips: self, is_exact: true })
    }

    fn approximate<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let op = Operands { cpu, text, mips: self, is_exact: false };
        describe(&op).or_else(|| approximate::lift(&op))
    }

    fn pass(&self, signature: &Signature) -> Option<Passing> {
        self.abi.pass(signature, &self.description)
    }

    /// Position-independent code must work out `$gp` from `$25`, so `$gp` is left as junk.
    fn lift_entry<'b>(&self, cpu: &'b Builder<'b>, function: Term<'b>, return_to: Term<'b>) {
        cpu.write(RA, return_to);
        cpu.write(ENTRY_ADDRESS, function);
        if self.abi == Abi::N32 {
            cpu.write(SP, cpu.read(SP).low(32).sign_extend(64));
        }
        if !self.instructions.uses_got {
            cpu.write(GP, cpu.linker.got());
        }
    }

    fn lift_return<'b>(&self, cpu: &'b Builder<'b>) {
        cpu.branch(Transfer::Return, cpu.read(RA));
    }

    fn data_directive(&self, name: &str) -> Option<DataDirective> {
        let bytes = match name {
            ".gpword" => 4,
            ".gpdword" => 8,
            _ => return None,
        };
        Some(DataDirective { bytes, modifier: Some("gp_rel") })
    }

    fn relocate(&self, linker: &Linker, modifier: &str, value: i64) -> Option<i64> {
        relocation::apply(linker, modifier, value)
    }

    fn linker_symbol(&self, linker: &Linker, name: &str) -> Option<i64> {
        relocation::linker_symbol(linker, name)
    }
}
