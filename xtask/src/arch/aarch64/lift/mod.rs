//! AArch64: exact semantics, from the Arm Architecture Reference Manual, part C, "The AArch64
//! Instruction Set".

mod addressing;
mod aliases;
mod approximate;
mod atomic;
mod bit_fields;
mod control;
mod convention;
mod flags;
mod integer;
mod library;
mod memory;
mod operands;
pub(super) mod registers;
mod signing;
mod system;
#[cfg(test)]
mod tests;
mod vector;

use crate::machine::prelude::*;
use operands::Operands;
use registers::{BANKS, LR, View};

pub struct Aarch64 {
    description: Description,
    target: Target,
}

pub fn processor(target: &Target) -> Option<Box<dyn Processor>> {
    let description = Description {
        banks: BANKS,
        word_bits: 64,
        pointer_bits: target.pointer_width().bits() as u8,
        endian: target.endian(),
        concurrency: Concurrency::Threads,
        convention: convention::convention(target),
    };
    Some(Box::new(Aarch64 { description, target: target.clone() }))
}

impl Aarch64 {
    /// Hands the instruction to `describe` under its mnemonic in lower case, and not as an alias.
    fn decode<'b>(
        &self,
        cpu: &'b Builder<'b>,
        text: &Text,
        describe: fn(&Operands) -> Option<()>,
    ) -> Option<()> {
        let mnemonic = text.mnemonic.to_ascii_lowercase();
        let (mnemonic, suffix) = mnemonic.split_once('.').unwrap_or((&mnemonic, ""));
        // Apple's syntax leaves the size of the element out of `mov d0, v0[1]`.
        let scalar = text.operands.first().filter(|first| View::scalar(first).is_some());
        let suffix =
            scalar.filter(|_| (mnemonic, suffix) == ("mov", "")).map_or(suffix, |name| &name[..1]);
        let (mnemonic, list) = aliases::expand(mnemonic, &text.operands)
            .unwrap_or_else(|| (mnemonic, text.operands.clone()));
        describe(&Operands { cpu, target: &self.target, mnemonic, suffix, list })
    }
}

fn lift(op: &Operands) -> Option<()> {
    if let Some(branch) = control::decode(op.mnemonic) {
        return branch.lift(op);
    }
    if vector::applies(op) {
        return vector::lift(op);
    }
    op.suffix.is_empty().then_some(())?;
    if let Some(access) = memory::decode(op.mnemonic) {
        return access.lift(op);
    }
    if let Some(access) = atomic::decode(op.mnemonic) {
        return access.lift(op);
    }
    system::lift(op).or_else(|| bit_fields::lift(op)).or_else(|| integer::lift(op))
}

impl Processor for Aarch64 {
    fn description(&self) -> &Description {
        &self.description
    }

    /// A store to the bottom of the frame is merged with the prologue's subtraction, and takes its
    /// location. One that only saves registers is the prologue's own.
    fn may_be_mislocated(&self, line: &str) -> bool {
        let is_saved = |name: &str| match (name.split_at_checked(1), name.get(1..).map(str::parse))
        {
            (Some(("x", _)), Some(Ok(19..=30u8))) | (Some(("d", _)), Some(Ok(8..=15))) => true,
            _ => matches!(name, "fp" | "lr"),
        };
        line.starts_with("st")
            && line.ends_with('!')
            && line.split_once("[sp,").is_some_and(|(stored, _)| {
                !stored.split([' ', '\t', ',']).skip(1).all(|own| own.is_empty() || is_saved(own))
            })
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        self.decode(cpu, text, lift)
    }

    fn approximate<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        self.decode(cpu, text, approximate::approximate)
    }

    fn table_reads(&self) -> &'static [&'static str] {
        &[":tlsdesc_lo12:", ":gottprel_lo12:", "@TLVPPAGEOFF"]
    }

    fn pass(&self, signature: &Signature) -> Option<Passing> {
        convention::pass(signature, &self.target)
    }

    fn frame_chain(&self) -> Option<FrameChain> {
        FrameChain::of(&self.target, registers::X.at(29), 0)
    }

    fn has_strict_alignment(&self) -> bool {
        self.target.has_feature("strict-align")
    }

    fn lift_entry<'b>(&self, cpu: &'b Builder<'b>, _function: Term<'b>, return_to: Term<'b>) {
        cpu.write(LR, return_to);
    }

    fn lift_return<'b>(&self, cpu: &'b Builder<'b>) {
        cpu.branch(Transfer::Return, cpu.read(LR));
    }

    fn lift_library_function<'b>(&self, cpu: &'b Builder<'b>, name: &str) -> Option<()> {
        library::lift(self, cpu, name)
    }
}
