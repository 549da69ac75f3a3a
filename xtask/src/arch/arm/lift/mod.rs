//! Arm: exact semantics of A32 and Thumb, from the Arm Architecture Reference Manuals.

mod approximate;
mod bits;
pub(super) mod condition;
mod control;
mod convention;
mod data;
mod memory;
mod mnemonics;
mod narrow;
pub(super) mod operands;
mod synchronisation;
mod syntax;
#[cfg(test)]
mod tests;
mod vfp;

use super::features::Features;
use crate::machine::prelude::*;
use mnemonics::Mnemonic;
use operands::{BANKS, LR, Operands};

pub struct Arm {
    description: Description,
    features: Features,
    is_thumb: bool,
    abi: convention::Abi,
    frame_chain: Option<FrameChain>,
    has_strict_alignment: bool,
}

pub fn processor(target: &Target) -> Option<Box<dyn Processor>> {
    let (features, abi) = (Features::of(target), convention::Abi::of(target));
    let description = Description {
        banks: BANKS,
        word_bits: 32,
        pointer_bits: 32,
        endian: target.endian(),
        concurrency: Concurrency::Threads,
        convention: abi.convention(),
    };
    let is_thumb = features.has("thumb-mode");
    let frame_chain = FrameChain::of(target, abi.frame_pointer(target, is_thumb), 0);
    let has_strict_alignment = target.has_feature("strict-align");
    Some(Box::new(Arm { description, features, is_thumb, abi, frame_chain, has_strict_alignment }))
}

impl Arm {
    /// Bit 0 of a return address says which instruction set the caller is in.
    fn state_bit(&self) -> i64 {
        self.is_thumb.into()
    }
}

impl Processor for Arm {
    fn description(&self) -> &Description {
        &self.description
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let (mnemonic, family) = Mnemonic::decode(text.mnemonic)?;
        let op = Operands { cpu, arm: self, mnemonic, list: &text.operands };
        op.needs(match self.is_thumb {
            false => family.a32,
            true if op.is_wide() => family.wide,
            true => family.narrow,
        });
        condition::predicate(&op);
        (family.lift)(&op)
    }

    fn approximate<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        approximate::lift(self, cpu, text)
    }

    fn pass(&self, signature: &Signature) -> Option<Passing> {
        Some(self.abi.pass(signature, self.description.endian))
    }

    fn frame_chain(&self) -> Option<FrameChain> {
        self.frame_chain
    }

    fn has_strict_alignment(&self) -> bool {
        self.has_strict_alignment
    }

    fn lift_entry<'b>(&self, cpu: &'b Builder<'b>, _function: Term<'b>, return_to: Term<'b>) {
        cpu.write(LR, return_to | self.state_bit());
    }

    fn lift_return<'b>(&self, cpu: &'b Builder<'b>) {
        cpu.branch(Transfer::Return, cpu.read(LR) & !1);
    }

    fn lift_library_function<'b>(&self, cpu: &'b Builder<'b>, name: &str) -> Option<()> {
        convention::library_function(self, cpu, name)
    }

    /// Thumb's jump tables hold distances in a byte, and are found by their distance from the PC.
    fn table_reads(&self) -> &'static [&'static str] {
        &["[pc, "]
    }

    fn spelling(&self, text: &Text) -> String {
        let decoded = mnemonics::Mnemonic::decode(text.mnemonic);
        decoded.map_or(text.mnemonic, |(mnemonic, _)| mnemonic.name).to_owned()
    }

    fn instruction_size(&self, line: &str) -> u64 {
        let is_narrow = || {
            let text = Text::parse(line);
            Mnemonic::decode(text.mnemonic)
                .is_some_and(|(mnemonic, _)| narrow::is_narrow(&mnemonic, &text.operands))
        };
        if self.is_thumb && is_narrow() { 2 } else { 4 }
    }

    /// "ELF for the Arm Architecture", "Relocation codes".
    fn relocate(&self, linker: &Linker, modifier: &str, value: i64) -> Option<i64> {
        match modifier.to_ascii_uppercase().as_str() {
            "GOT_PREL" => Some(linker.got_entry(value) - linker.here()),
            "GOT" => Some(linker.got_entry(value) - linker.got()),
            "GOTOFF" => Some(value.wrapping_sub(linker.got())),
            "PLT" | "TARGET1" => Some(value),
            _ => None,
        }
    }

    fn linker_symbol(&self, linker: &Linker, name: &str) -> Option<i64> {
        (name == "_GLOBAL_OFFSET_TABLE_").then(|| linker.got())
    }
}
