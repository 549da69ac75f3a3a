//! What an architecture must supply to be run.

use super::{
    Bank, Builder, Convention, FrameChain, Linker, Passing, Register, Signature, Size, Term,
};
use crate::model::Endian;

/// One target's instruction set, with only the extensions that the target has, and its C calling
/// convention.
pub trait Processor {
    fn description(&self) -> &Description;

    /// Describes the instruction exactly. A lifter never guesses: a mnemonic, suffix or operand
    /// that it does not know gives `None`. Every branch, barrier and atomic access is described here.
    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()>;

    /// For an instruction that `lift` does not know: clobbers all that it may write, and makes the
    /// accesses that it may make. That is enough to analyse a user's code, and never to run any.
    /// `None` if even that much is not known.
    fn approximate<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()>;

    /// Where LLVM puts the arguments and results of a function, or `None` if that is not modelled.
    fn pass(&self, signature: &Signature) -> Option<Passing>;

    /// What a caller does last: it leaves the return address where the callee expects it, and sets
    /// the registers whose value the convention fixes. It does not branch.
    fn lift_entry<'b>(&self, cpu: &'b Builder<'b>, function: Term<'b>, return_to: Term<'b>);

    /// Returns from a function that has not touched the stack, with no delay slot.
    fn lift_return<'b>(&self, cpu: &'b Builder<'b>);

    /// A function of the architecture's run-time library, as one instruction. Those that all
    /// architectures share are in `library`.
    fn lift_library_function<'b>(&self, _cpu: &'b Builder<'b>, _name: &str) -> Option<()> {
        None
    }

    /// `None` unless the ABI or the target asks for one.
    fn frame_chain(&self) -> Option<FrameChain> {
        None
    }

    /// The register that points at the thread's latest exception record, if a prologue links its own
    /// there.
    fn exception_chain(&self) -> Option<Register> {
        None
    }

    /// Whether the target lets any access trap that is not aligned to its size, or to a word if that
    /// is less. The rules of single instructions belong in `lift`.
    fn has_strict_alignment(&self) -> bool {
        false
    }

    /// Whether no interrupt is taken between this instruction and the next.
    fn defers_interrupts(&self, _line: &str) -> bool {
        false
    }

    /// Whether the back end may give the instruction the source location of another.
    fn may_be_mislocated(&self, _line: &str) -> bool {
        false
    }

    /// What marks an instruction that reads from a table where a thread-local is, or where a branch
    /// leads. The IR has no such load.
    fn table_reads(&self) -> &'static [&'static str] {
        &[]
    }

    /// How a report names the instruction: with any prefix, and without a predicate.
    fn spelling(&self, text: &Text) -> String {
        text.mnemonic.to_owned()
    }

    /// The bytes that an instruction takes. It must be the true size only where code depends on it.
    fn instruction_size(&self, _line: &str) -> u64 {
        4
    }

    /// A directive that only this architecture has, or that has another size here.
    fn data_directive(&self, _name: &str) -> Option<DataDirective> {
        None
    }

    /// The value of `%modifier(value)`, `symbol@modifier` or `symbol(MODIFIER)` in an expression.
    fn relocate(&self, _linker: &Linker, _modifier: &str, _value: i64) -> Option<i64> {
        None
    }

    /// The value of a symbol that the linker itself defines, such as `_GLOBAL_OFFSET_TABLE_`.
    fn linker_symbol(&self, _linker: &Linker, _name: &str) -> Option<i64> {
        None
    }
}

/// It emits its last operand.
#[derive(Debug, Clone, Copy)]
pub struct DataDirective {
    pub bytes: u8,
    /// What to pass to `Processor::relocate`.
    pub modifier: Option<&'static str>,
}

#[derive(Clone, Hash)]
pub struct Description {
    pub banks: &'static [Bank],
    pub word_bits: u8,
    pub pointer_bits: u8,
    pub endian: Endian,
    pub concurrency: Concurrency,
    pub convention: Convention,
}

/// What can run between two instructions of a function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Concurrency {
    Threads,
    /// One core, on which a handler can run whenever the one-bit register `enabled` is set.
    Interrupts {
        enabled: Register,
    },
    None,
}

impl Description {
    pub fn registers(&self) -> impl Iterator<Item = Register> + use<> {
        self.banks.iter().flat_map(|bank| bank.all())
    }

    pub fn bits(&self, register: Register) -> u8 {
        match self.bank(register).size {
            Size::Word => self.word_bits,
            Size::Bits(bits) => bits,
        }
    }

    pub fn name(&self, register: Register) -> String {
        self.bank(register).name(register).unwrap_or_default()
    }

    fn bank(&self, register: Register) -> &Bank {
        let bank = self.banks.iter().find(|bank| bank.number(register).is_some());
        bank.expect("a processor lists all its banks")
    }
}

/// An instruction split at its first blank and at the commas outside brackets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Text<'a> {
    pub mnemonic: &'a str,
    /// All after the mnemonic, unsplit.
    pub rest: &'a str,
    pub operands: Vec<&'a str>,
}

impl<'a> Text<'a> {
    pub fn parse(line: &'a str) -> Self {
        let (mnemonic, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let rest = rest.trim_ascii();
        Self { mnemonic, rest, operands: Self::split(rest) }
    }

    /// Splits a list at the commas outside brackets and quotes.
    pub fn split(list: &'a str) -> Vec<&'a str> {
        let (mut depth, mut is_quoted) = (0, false);
        let is_separator = |character| {
            match character {
                '"' => is_quoted = !is_quoted,
                '(' | '[' | '{' if !is_quoted => depth += 1,
                ')' | ']' | '}' if !is_quoted => depth -= 1,
                _ => {}
            }
            character == ',' && depth == 0 && !is_quoted
        };
        list.split(is_separator).filter(|_| !list.is_empty()).map(str::trim_ascii).collect()
    }

    /// The operands, if there are exactly `N`.
    pub fn exactly<const N: usize>(&self) -> Option<[&'a str; N]> {
        self.operands[..].try_into().ok()
    }
}
