//! PowerPC: exact semantics, from Books I and II of the Power ISA and its extended mnemonics.
//!
//! The manual numbers bits from the most significant, and so do the operands of instructions.

mod approximate;
mod condition;
mod control;
mod convention;
mod features;
mod integer;
mod memory;
mod operands;
pub(super) mod registers;
mod relocation;
mod rotate;
#[cfg(test)]
mod tests;
mod vector;

use crate::machine::library::Callee;
use crate::machine::prelude::*;
use convention::Abi;
use features::Features;
use operands::Operands;
use registers::{BANKS, ENTRY_ADDRESS, LR, TOC};

pub struct PowerPc {
    description: Description,
    abi: Abi,
    features: Features,
}

pub fn processor(target: &Target) -> Option<Box<dyn Processor>> {
    let word_bits = if target.arch() == "powerpc" { 32 } else { 64 };
    let (abi, features) = (Abi::of(target), Features::of(target));
    let description = Description {
        banks: BANKS,
        word_bits,
        pointer_bits: word_bits,
        endian: target.endian(),
        concurrency: Concurrency::Threads,
        convention: abi.convention(&features, word_bits),
    };
    Some(Box::new(PowerPc { description, abi, features }))
}

/// Each group returns `None` for a mnemonic of another before it has described anything.
fn describe(op: &Operands) -> Option<()> {
    let groups =
        [integer::lift, rotate::lift, memory::lift, control::lift, condition::lift, vector::lift];
    groups.iter().find_map(|lift| lift(op))
}

impl Processor for PowerPc {
    fn description(&self) -> &Description {
        &self.description
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        describe(&Operands { cpu, text, powerpc: self, is_exact: true })
    }

    fn approximate<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let op = Operands { cpu, text, powerpc: self, is_exact: false };
        describe(&op).or_else(|| approximate::lift(&op))
    }

    fn table_reads(&self) -> &'static [&'static str] {
        &["@got@tprel"]
    }

    fn pass(&self, signature: &Signature) -> Option<Passing> {
        self.abi.pass(signature, &self.description)
    }

    /// In every ABI the stack pointer points to the back chain.
    fn frame_chain(&self) -> Option<FrameChain> {
        let pointer = self.description.convention.stack_pointer;
        Some(FrameChain { pointer, previous: 0, return_address: None, includes_leaves: true })
    }

    fn lift_entry<'b>(&self, cpu: &'b Builder<'b>, function: Term<'b>, return_to: Term<'b>) {
        cpu.write(LR, return_to);
        if self.abi != Abi::SystemV {
            cpu.write(TOC, cpu.linker.got());
        }
        if self.abi == Abi::ElfV2 {
            cpu.write(ENTRY_ADDRESS, function);
        }
    }

    fn lift_return<'b>(&self, cpu: &'b Builder<'b>) {
        cpu.branch(Transfer::Return, cpu.read(LR) & !3);
    }

    /// AIX copies memory with millicode.
    fn lift_library_function<'b>(&self, cpu: &'b Builder<'b>, name: &str) -> Option<()> {
        matches!(name, "___memmove" | "___memmove64").then_some(())?;
        let pointer = Scalar::pointer(self.description.pointer_bits);
        let callee = Callee::new(self, cpu, &[pointer; 3], Some(pointer))?;
        let to = callee.arguments[0];
        cpu.copy(to, callee.arguments[1], callee.arguments[2]);
        callee.finish(Some(to))
    }

    fn data_directive(&self, name: &str) -> Option<DataDirective> {
        let bytes = self.description.pointer_bits / 8;
        (name == ".tc").then_some(DataDirective { bytes, modifier: None })
    }

    /// The TOC pointer is taken to hold the address of the global offset table.
    fn linker_symbol(&self, linker: &Linker, name: &str) -> Option<i64> {
        matches!(name, ".TOC." | "_GLOBAL_OFFSET_TABLE_").then(|| linker.got())
    }
}
