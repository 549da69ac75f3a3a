//! s390x: exact semantics, from the z/Architecture Principles of Operation, in the 64-bit
//! addressing mode. Bits are numbered from the least significant here, and the other way there.

mod approximate;
mod atomic;
mod condition;
mod control;
mod convention;
mod facilities;
mod forms;
mod memory;
pub(super) mod operands;
mod operation;
mod rotate;
#[cfg(test)]
mod tests;
mod vector;

use crate::machine::prelude::*;
use operands::{BANKS, Operands, RETURN_ADDRESS};

pub struct S390x {
    description: Description,
    target: Target,
}

pub fn processor(target: &Target) -> Option<Box<dyn Processor>> {
    let description = Description {
        banks: BANKS,
        word_bits: 64,
        pointer_bits: 64,
        endian: Endian::Big,
        concurrency: Concurrency::Threads,
        convention: convention::convention(),
    };
    Some(Box::new(S390x { description, target: target.clone() }))
}

impl Processor for S390x {
    fn description(&self) -> &Description {
        &self.description
    }

    /// No two of these know the same mnemonic, and each does nothing to one that it does not know.
    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let families =
            [forms::lift, control::lift, atomic::lift, rotate::lift, memory::lift, vector::lift];
        families.into_iter().find_map(|lift| lift(&Operands { cpu, text, target: &self.target }))
    }

    fn approximate<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        approximate::approximate(&Operands { cpu, text, target: &self.target })
    }

    /// A subtraction becomes an addition, which has the location of its operand or none.
    fn may_be_mislocated(&self, line: &str) -> bool {
        matches!(line.split_whitespace().next(), Some("laa" | "laag"))
    }

    fn pass(&self, signature: &Signature) -> Option<Passing> {
        Some(convention::pass(signature))
    }

    fn lift_entry<'b>(&self, cpu: &'b Builder<'b>, _function: Term<'b>, return_to: Term<'b>) {
        cpu.write(RETURN_ADDRESS, return_to);
    }

    fn lift_return<'b>(&self, cpu: &'b Builder<'b>) {
        cpu.branch(Transfer::Return, cpu.read(RETURN_ADDRESS));
    }

    /// In a relative-long operand, which is the only place where LLVM writes it, `@GOT` is the
    /// entry's address.
    fn relocate(&self, linker: &Linker, modifier: &str, value: i64) -> Option<i64> {
        match modifier {
            "PLT" => Some(value),
            "GOT" | "GOTENT" => Some(linker.got_entry(value)),
            _ => None,
        }
    }

    fn linker_symbol(&self, linker: &Linker, name: &str) -> Option<i64> {
        (name == "_GLOBAL_OFFSET_TABLE_").then(|| linker.got())
    }
}
