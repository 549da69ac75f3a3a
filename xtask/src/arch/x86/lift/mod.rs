//! x86 and x86_64 in AT&T syntax: exact semantics, from volume 2 of the Intel Software Developer's
//! Manual (SDM).

mod approximate;
mod arithmetic;
mod atomic;
mod bits;
mod control;
mod convention;
mod features;
mod flags;
mod moves;
mod operands;
pub(super) mod registers;
mod syntax;
#[cfg(test)]
mod tests;
mod vector;
mod x87;

use crate::machine::prelude::*;
use operands::Operands;
use registers::{BANKS_32, BANKS_64, DF, X87_TAGS};
use syntax::Statement;

/// Describes the instructions of one row of a table.
type Lift = fn(&Operands) -> Option<()>;

pub struct X86 {
    description: Description,
    target: Target,
}

pub fn processor(target: &Target) -> Option<Box<dyn Processor>> {
    let (banks, word_bits) = if target.arch() == "x86" { (BANKS_32, 32) } else { (BANKS_64, 64) };
    let description = Description {
        banks,
        word_bits,
        pointer_bits: word_bits.min(target.pointer_width().bits() as u8),
        endian: Endian::Little,
        concurrency: Concurrency::Threads,
        convention: convention::convention(target, word_bits),
    };
    Some(Box::new(X86 { description, target: target.clone() }))
}

/// The instructions on general registers, by their names without a size suffix.
fn general_purpose(name: &str) -> Option<Lift> {
    [
        moves::decode,
        arithmetic::decode,
        control::decode,
        atomic::decode,
        bits::decode,
        flags::decode,
    ]
    .iter()
    .find_map(|decode| decode(name))
}

impl Processor for X86 {
    fn description(&self) -> &Description {
        &self.description
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let statement = Statement::parse(text);
        // A prefix on a line of its own takes effect in the next instruction.
        if statement.mnemonic.is_empty() {
            let next = syntax::neighbour(cpu.linker, 1).filter(|_| statement.is_locked);
            next.inspect(|next| atomic::constrain_lock(cpu, next));
            return Some(());
        }
        let mut op = Operands::new(self, cpu, statement);
        op.are_all_modelled().then_some(())?;
        if op.statement.is_locked {
            atomic::constrain_lock(cpu, &op.statement);
        }
        if op.has_vector_register() || op.name.starts_with("vzero") {
            vector::lift(&op)
        } else if op.name.starts_with('f') {
            x87::lift(&op)
        } else {
            op.look_up(general_purpose)?(&op)
        }
    }

    fn approximate<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        approximate::approximate(Operands::new(self, cpu, Statement::parse(text)))
    }

    fn spelling(&self, text: &Text) -> String {
        let statement = syntax::Statement::parse(text);
        let prefix = if statement.is_locked { "lock " } else { "" };
        format!("{prefix}{}", statement.mnemonic).trim_end().to_owned()
    }

    fn table_reads(&self) -> &'static [&'static str] {
        &["@GOTTPOFF", "@GOTNTPOFF", "@INDNTPOFF", "@TLVP"]
    }

    fn pass(&self, signature: &Signature) -> Option<Passing> {
        convention::pass(&self.target, self.description.word_bits, signature)
    }

    /// Windows's 64-bit frame pointer may point anywhere in the frame, and forms no chain.
    fn frame_chain(&self) -> Option<FrameChain> {
        let is_chained = self.description.word_bits == 32 || !super::is_like_windows(&self.target);
        FrameChain::of(&self.target, registers::BP, 0).filter(|_| is_chained)
    }

    /// Structured exception handling on 32-bit Windows starts its chain at `%fs:0`.
    fn exception_chain(&self) -> Option<Register> {
        let is_chained = self.description.word_bits == 32 && super::is_like_windows(&self.target);
        registers::SEGMENT_BASES.find("fs").filter(|_| is_chained)
    }

    /// Every convention has the direction flag clear and the x87 stack empty at a call.
    fn lift_entry<'b>(&self, cpu: &'b Builder<'b>, _function: Term<'b>, return_to: Term<'b>) {
        moves::push(cpu, return_to);
        cpu.write(DF, 0);
        cpu.write(X87_TAGS, 0);
    }

    fn lift_return<'b>(&self, cpu: &'b Builder<'b>) {
        cpu.branch(Transfer::Return, moves::pop(cpu, self.description.word_bits));
    }

    fn lift_library_function<'b>(&self, cpu: &'b Builder<'b>, name: &str) -> Option<()> {
        convention::probe_stack(self, cpu, name)
    }

    /// The psABIs' "Relocation Types". An operand with `(%rip)` stands for its symbol's own address,
    /// so nothing here is relative to the instruction.
    fn relocate(&self, linker: &Linker, modifier: &str, value: i64) -> Option<i64> {
        match modifier.to_ascii_uppercase().as_str() {
            "PLT" => Some(value),
            "GOTPCREL" | "GOTPCREL_NORELAX" => Some(linker.got_entry(value)),
            "GOT" => Some(linker.got_entry(value) - linker.got()),
            "GOTOFF" => Some(value.wrapping_sub(linker.got())),
            _ => None,
        }
    }

    fn linker_symbol(&self, linker: &Linker, name: &str) -> Option<i64> {
        if name == "_GLOBAL_OFFSET_TABLE_" {
            // In 32-bit code the assembler makes it relative to the instruction that names it.
            let origin = if self.description.word_bits == 32 { linker.here() } else { 0 };
            return Some(linker.got() - origin);
        }
        Some(linker.got_entry(linker.evaluate(syntax::imported(name)?)?))
    }
}
