//! LoongArch: exact semantics, from the Reference Manual, volume 1, and the assembler's macros.

mod approximate;
mod atomic;
mod control;
mod convention;
mod integer;
mod memory;
pub(super) mod operands;
mod relocations;
#[cfg(test)]
mod tests;
mod vector;

use crate::machine::prelude::*;
use operands::{BANKS, Operands, RA};

pub struct LoongArch {
    description: Description,
    target: Target,
}

pub fn processor(target: &Target) -> Option<Box<dyn Processor>> {
    let word_bits = if target.arch() == "loongarch32" { 32 } else { 64 };
    let description = Description {
        banks: BANKS,
        word_bits,
        pointer_bits: word_bits,
        endian: Endian::Little,
        concurrency: Concurrency::Threads,
        convention: convention::convention(target, word_bits),
    };
    Some(Box::new(LoongArch { description, target: target.clone() }))
}

impl Processor for LoongArch {
    fn description(&self) -> &Description {
        &self.description
    }

    /// No two of these know the same mnemonic, and each does nothing to one that it does not know.
    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let op = Operands::new(cpu, text, &self.target);
        let families = [control::lift, memory::lift, atomic::lift, vector::lift, integer::lift];
        families.into_iter().find_map(|lift| lift(&op))
    }

    fn approximate<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        approximate::approximate(&Operands::new(cpu, text, &self.target))
    }

    fn pass(&self, signature: &Signature) -> Option<Passing> {
        Some(convention::pass(signature, self.description.word_bits))
    }

    /// The record lies just below the address in `$fp`.
    fn frame_chain(&self) -> Option<FrameChain> {
        FrameChain::of(&self.target, operands::R.at(22), -2)
    }

    /// LLVM's 64-bit processors have `ual`, which older compilers do not report.
    fn has_strict_alignment(&self) -> bool {
        !self.target.has_feature("ual")
            && (self.description.word_bits == 32 || self.target.profile.features.contains("-ual"))
    }

    fn lift_entry<'b>(&self, cpu: &'b Builder<'b>, _function: Term<'b>, return_to: Term<'b>) {
        cpu.write(RA, return_to);
    }

    fn lift_return<'b>(&self, cpu: &'b Builder<'b>) {
        cpu.branch(Transfer::Return, cpu.read(RA));
    }

    fn relocate(&self, linker: &Linker, modifier: &str, value: i64) -> Option<i64> {
        relocations::relocate(linker, modifier, value)
    }
}
