//! The form in which an architecture states what `audit` needs: its registers under all their names,
//! the classes of operands, and the effects of every instruction.

mod linux;
mod names;
mod processor;
pub mod table;

pub use linux::{LinuxCalls, runs_linux};
pub use names::{Named, Names, numbered};
pub use processor::Extended;

use crate::machine::follow::Routine;
use crate::machine::{Bank, Builder, Effects, Part, Register, Term, Text};
use crate::model::Target;
use crate::model::audit::Invariant;
use std::ops::Range;

pub trait InstructionSet {
    fn facts(&self) -> &Facts;

    /// How a template prints an operand of `class` that was given `register`, after the Rust
    /// Reference, `asm.template-modifiers.supported-modifiers`.
    fn spell(
        &self,
        _class: &str,
        register: &str,
        _modifier: Option<char>,
        _is_att: bool,
    ) -> String {
        register.to_owned()
    }

    /// The lines before each block's template.
    fn prologue(&self, _is_att: bool) -> &'static str {
        ""
    }

    /// What LLVM hands to the assembler for some text of a template.
    fn literal(&self, text: &str, _is_att: bool) -> String {
        text.to_owned()
    }

    /// Exact semantics for the moves to and from the status registers that the lifter lacks.
    fn lift<'b>(&self, _cpu: &'b Builder<'b>, _text: &Text) -> Option<()> {
        None
    }

    /// The condition of a predicated instruction that has no exact semantics.
    fn predicate<'b>(&self, _cpu: &'b Builder<'b>, _text: &Text) -> Option<()> {
        None
    }

    fn decoder(&self) -> Decoder<'_>;

    /// What a callee may overwrite, if it is one with a convention of its own. `given` has the
    /// registers that the block names as inputs.
    fn special_callee(&self, _call: &Text, _given: &[Register]) -> Option<Vec<Part>> {
        None
    }

    /// What an instruction asks of its registers, which an operand's class may not ensure.
    fn demands(&self, _text: &Text) -> Vec<Demand> {
        Vec::new()
    }

    /// Of the directives of a template, one that leaves the assembler in another mode than it found.
    fn unrestored_mode(&self, _directives: &[Text], _is_att: bool) -> Option<usize> {
        None
    }
}

pub enum Demand {
    /// In any register outside the class, it means something else or cannot be encoded.
    Within(Register, &'static str),
    /// They lie in memory by their numbers, and not as they are written.
    Listed(Vec<Register>),
    /// The encoding has only the first, and the others follow from it.
    Consecutive(Vec<Register>),
    /// The instruction writes the first, and is unpredictable if that is also the second.
    Apart(Register, Register),
}

impl Demand {
    pub fn first_apart(registers: &[Register]) -> Vec<Self> {
        registers.iter().skip(1).map(|&other| Self::Apart(registers[0], other)).collect()
    }
}

pub enum Decoder<'a> {
    Text(&'a dyn TextDecoder),
    Bytes(&'a dyn ByteDecoder),
}

pub trait TextDecoder {
    /// Of an instruction as LLVM prints it. `earlier` has the instructions before it in the block.
    fn effects(&self, text: &Text, earlier: &[&str]) -> Option<Effects>;
}

pub trait ByteDecoder {
    /// The instructions of one block, or `None` if the template may change how bytes are read.
    fn decode(&self, code: &MachineCode, template: &str, is_att: bool) -> Option<Vec<Decoded>>;
}

#[derive(Debug, Clone, Default)]
pub struct MachineCode {
    pub bytes: Vec<u8>,
    /// The offset of each relocation, and the symbol if nothing defines it.
    pub relocations: Vec<(u64, Option<String>)>,
}

pub struct Decoded {
    /// The label that stands before it. The last entry is only the label of the end.
    pub label: String,
    /// As the lifter reads it.
    pub text: String,
    /// In the block's own syntax.
    pub shown: String,
    pub effects: Option<Effects>,
}

pub struct Facts {
    /// The model's banks, and after them those that only `audit` follows.
    pub banks: &'static [Bank],
    pub names: Names,
    pub classes: Vec<Class>,
    /// What `preserves_flags` covers, by `asm.rules.preserved-registers`.
    pub flags: Vec<Part>,
    pub float_controls: Vec<FloatControl>,
    pub upper_bits: Vec<UpperBits>,
    /// Each gives a function that enables it more registers, or wider ones, to keep values in.
    pub widening_features: &'static [&'static str],
    /// Those that belong to the platform, such as the thread pointer.
    pub reserved: Vec<Register>,
    pub frame_pointer: Option<Register>,
    /// LLVM's, for frames of unknown size.
    pub base_pointer: Option<Register>,
    pub link: Option<Register>,
    pub is_link_nameable: bool,
    /// Whether bits of the link register tell a handler where its exception came from.
    pub link_describes_exceptions: bool,
    /// Those that no operand can name and no compiler keeps a value in across a block.
    pub scratch: Vec<Register>,
    /// Those beside the reserved ones whose values at the entry a block may use.
    pub given: Vec<Register>,
    /// The bits of status registers that mean nothing until the block sets them.
    pub unset: Vec<Part>,
    /// Those that are zero at the entry and must be so at an exit.
    pub zero: Vec<(Register, Option<Invariant>)>,
    /// For each calling convention, the default first, what a callee may overwrite on this target.
    pub conventions: Vec<Vec<Part>>,
    pub routines: Vec<Routine>,
    /// Where any of them, or the kernel, returns a result of one register.
    pub returned: Vec<Register>,
    /// Where the rest of a larger result goes.
    pub further_results: Vec<Register>,
    /// The bytes above the stack pointer at a call in which the callee may keep its arguments.
    pub home_area: i64,
    /// The offsets from the stack pointer at which a caller saves a register around a call.
    pub caller_save_area: Range<i64>,
    /// Those at which the ABI has the address of the previous frame.
    pub back_chain: Range<i64>,
    /// Whether an ordinary load can reach the code.
    pub can_load_literals: bool,
    /// Whether an access through the stack pointer faults unless that is aligned.
    pub needs_aligned_stack: bool,
    /// Whether a usual convention has the callee remove its arguments from the stack.
    pub has_callees_that_pop: bool,
    /// What to try in turn on a block that does not assemble with the crate's own features, since its
    /// function may enable more: further features, and a line to put before it.
    pub fallbacks: &'static [(&'static str, &'static str)],
    /// For rustc.
    pub options: &'static [&'static str],
}

/// The bits of a register that set the rounding mode, the flushing of small numbers and the traps.
pub struct FloatControl {
    pub bits: Part,
    pub default: u128,
    /// Whether the target's own arithmetic depends on them.
    pub is_used: bool,
}

/// A register that stands for all the bits of a vector above those that the model has.
pub struct UpperBits {
    pub upper: Register,
    pub low: Register,
}

/// Rust Reference, `asm.register-operands.supported-register-classes`.
pub struct Class {
    pub name: &'static str,
    /// All that the compiler may choose. Those come last that instructions use without naming them.
    pub registers: Vec<String>,
}

impl Facts {
    pub fn new(banks: &'static [Bank], names: Names) -> Self {
        Self {
            banks,
            names,
            classes: Vec::new(),
            flags: Vec::new(),
            float_controls: Vec::new(),
            upper_bits: Vec::new(),
            widening_features: &[],
            link_describes_exceptions: false,
            routines: Vec::new(),
            further_results: Vec::new(),
            back_chain: 0..0,
            can_load_literals: true,
            reserved: Vec::new(),
            frame_pointer: None,
            base_pointer: None,
            link: None,
            is_link_nameable: true,
            scratch: Vec::new(),
            given: Vec::new(),
            unset: Vec::new(),
            zero: Vec::new(),
            conventions: Vec::new(),
            returned: Vec::new(),
            home_area: 0,
            caller_save_area: 0..0,
            needs_aligned_stack: false,
            has_callees_that_pop: false,
            fallbacks: &[],
            options: &[],
        }
    }

    pub fn class(&self, name: &str) -> Option<&Class> {
        self.classes.iter().find(|class| class.name == name)
    }
}

impl FloatControl {
    pub fn zero_by_default(register: Register, mask: u128, is_used: bool) -> Self {
        Self { bits: Part { register, mask }, default: 0, is_used }
    }
}

impl UpperBits {
    pub fn of_banks(upper: Bank, low: Bank) -> Vec<Self> {
        upper.all().zip(low.all()).map(|(upper, low)| Self { upper, low }).collect()
    }
}

impl Class {
    /// `registers` is a list such as `x[9-15] x30`.
    pub fn new(name: &'static str, registers: &'static str) -> Self {
        Self { name, registers: numbered(registers).collect() }
    }
}

pub fn of(target: &Target) -> Option<Box<dyn InstructionSet>> {
    (super::of(target)?.audit)(target)
}

/// The model's banks, and after them those that only `audit` follows.
pub const fn joined<const COUNT: usize>(model: &[Bank], added: &[Bank]) -> [Bank; COUNT] {
    assert!(model.len() + added.len() == COUNT);
    let (mut banks, mut at) = ([Bank::START; COUNT], 0);
    while at < COUNT {
        banks[at] = if at < model.len() { model[at] } else { added[at - model.len()] };
        at += 1;
    }
    banks
}

/// Replaces only the bits of `mask`.
pub fn write_bits<'b>(cpu: &'b Builder<'b>, register: Register, mask: i64, new: Term<'b>) {
    cpu.write(register, (cpu.read(register) & !mask) | (new & mask));
}

/// The last directive that chooses a mode, unless that is the `initial` one.
pub fn last_switch<Mode: PartialEq>(
    directives: &[Text],
    initial: Mode,
    mode: impl Fn(&Text) -> Option<Mode>,
) -> Option<usize> {
    let last = directives.iter().enumerate().rev().find_map(|(at, own)| Some((at, mode(own)?)));
    last.filter(|(_, own)| *own != initial).map(|(at, _)| at)
}

pub fn starts_with_any(mnemonic: &str, starts: &str) -> bool {
    starts.split_whitespace().any(|start| mnemonic.starts_with(start))
}

pub fn is_any(mnemonic: &str, names: &str) -> bool {
    names.split_whitespace().any(|name| mnemonic.eq_ignore_ascii_case(name))
}
