//! The table that classifies an architecture's instructions.
//!
//! The first row whose mnemonic pattern, operand pattern and number of operands all fit decides.
//! Named groups in the mnemonic are looked up in the set's lists: `w` in `widths`, `o` and `o2` in
//! `strengths`, `op` in `operators` and `c` in `conditions`. A group `f` that matches sets the flags.
//!
//! A row's roles say what each operand is, in order, joined by `+` where one has several:
//!
//! | Role | The operand is |
//! |---|---|
//! | `out`, `in` | written, read; what a store or an atomic instruction reads is what it stores |
//! | `left` | read, and is the left side although it is not the first |
//! | `inout` | `left+out` |
//! | `parts` | an expression whose registers are read |
//! | `imm` | a number, where a bare number would be a register |
//! | `size` | a register whose first letter, looked up in `widths`, adds to the width if the mnemonic has none |
//! | `addr` | the address, or part of it |
//! | `expected` | what a compare-and-swap hopes to find |
//! | `test` | a side of the condition; one alone is compared with zero, none means the flags |
//! | `cond`, `field` | the condition's name, the number of the flags register |
//! | `bit` | a condition bit, taken as a register of its own |
//! | `else` | moved instead when the condition fails |
//! | `to` | where a branch or call goes |
//! | `callee` | the symbol that the next indirect call goes to |
//! | `_` | of no interest |
//!
//! `role=text` adds an operand that the instruction does not print, `..` at the end allows further
//! inputs, and `|` separates forms with different numbers of operands. On a stack machine `top0` is
//! the top of the stack, `top1` lies under it, and `push` is the result. `zero` and `one` are those numbers,
//! and `unknown` is an input that is not followed, such as a carry.

use super::{Class, Condition, Operator, Orders, Strength};
use crate::model::atomic::Width;

pub struct InstructionSet {
    pub rows: &'static [Row],
    /// Library functions that do the work of an instruction. The pattern matches the symbol.
    pub helpers: &'static [Row],
    /// A pattern that may follow every mnemonic.
    pub suffix: &'static str,
    /// Words that belong to the mnemonic after them.
    pub prefixes: &'static [&'static str],
    pub widths: &'static [(&'static str, Width)],
    pub strengths: &'static [(&'static str, Strength)],
    pub operators: &'static [(&'static str, Operator)],
    pub conditions: &'static [(&'static str, Condition)],
    /// Reads one operand. All names of a register must give the same `Register`.
    pub operand: fn(&str) -> Operand,
    /// The registers that always point into the stack.
    pub stack: &'static [&'static str],
    /// The registers of a call's first arguments; the first also takes the result.
    pub arguments: &'static [&'static str],
    pub status: Status,
}

impl InstructionSet {
    pub const fn new(rows: &'static [Row], operand: fn(&str) -> Operand) -> Self {
        Self {
            rows,
            helpers: &[],
            suffix: "",
            prefixes: &[],
            widths: &[],
            strengths: &[],
            operators: &[],
            conditions: &[],
            operand,
            stack: &[],
            arguments: &[],
            status: Status::ZeroOnSuccess,
        }
    }
}

/// How a store-conditional, or a compare-and-swap that sets the flags, reports its outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// In the flags, zero reads as "equal".
    ZeroOnSuccess,
    OneOnSuccess,
    /// The flags say "equal" on success and "less" on failure.
    LessOnFailure,
}

#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub mnemonic: &'static str,
    pub operands: Option<&'static str>,
    pub class: Class,
    pub roles: &'static str,
    pub operator: Operator,
    pub width: Option<Width>,
    pub strength: Strength,
    pub condition: Option<Condition>,
    /// Reads what a barrier orders from its operands.
    pub orders: Option<fn(&str) -> Option<Orders>>,
    /// Gives the result when all inputs are known numbers.
    pub exact: Option<Exact>,
    pub sets_flags: bool,
    pub delay: Delay,
    /// The extension that an atomic instruction belongs to, if a target can lack it.
    pub extension: Option<&'static str>,
    /// Not allowed in a constrained loop.
    pub beyond_base: bool,
    /// The most machine instructions that a pseudo-instruction stands for.
    pub length: u8,
}

pub type Exact = fn(&[i64]) -> Option<i64>;

/// When the instruction after a branch runs before the branch takes effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delay {
    Never,
    Always,
    /// It is skipped unless a conditional branch is taken.
    Annulled,
}

pub const fn row(mnemonic: &'static str, class: Class, roles: &'static str) -> Row {
    Row {
        mnemonic,
        operands: None,
        class,
        roles,
        operator: Operator::Move,
        width: None,
        strength: Strength::NONE,
        condition: None,
        orders: None,
        exact: None,
        sets_flags: false,
        delay: Delay::Never,
        extension: None,
        beyond_base: false,
        length: 1,
    }
}

/// With an operand in memory, such an instruction becomes a load, a store or an update.
pub const fn compute(mnemonic: &'static str, operator: Operator, roles: &'static str) -> Row {
    row(mnemonic, Class::Compute, roles).operator(operator)
}

impl Row {
    /// The row fits only if `pattern` is found in the operands.
    pub const fn with(self, pattern: &'static str) -> Self {
        Self { operands: Some(pattern), ..self }
    }

    pub const fn operator(self, operator: Operator) -> Self {
        Self { operator, ..self }
    }

    pub const fn width(self, width: Width) -> Self {
        Self { width: Some(width), ..self }
    }

    pub const fn strength(self, strength: Strength) -> Self {
        Self { strength, ..self }
    }

    pub const fn when(self, condition: Condition) -> Self {
        Self { condition: Some(condition), ..self }
    }

    pub const fn orders(self, read: fn(&str) -> Option<Orders>) -> Self {
        Self { orders: Some(read), ..self }
    }

    pub const fn exact(self, result: Exact) -> Self {
        Self { exact: Some(result), ..self }
    }

    pub const fn flags(self) -> Self {
        Self { sets_flags: true, ..self }
    }

    pub const fn delayed(self) -> Self {
        Self { delay: Delay::Always, ..self }
    }

    pub const fn annulled(self) -> Self {
        Self { delay: Delay::Annulled, ..self }
    }

    pub const fn extension(self, name: &'static str) -> Self {
        Self { extension: Some(name), ..self }
    }

    pub const fn beyond_base(self) -> Self {
        Self { beyond_base: true, ..self }
    }

    pub const fn length(self, length: u8) -> Self {
        Self { length, ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    /// A number, or a register that is always zero.
    Constant(i64),
    Memory,
    /// So many places under the top of the operand stack.
    Top(u8),
    Push,
    Other,
}

impl Operand {
    pub fn register(name: &str) -> Self {
        Self::Register(Register::named(name))
    }

    /// Decimal or hexadecimal.
    pub fn number(text: &str) -> Self {
        let value = match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|value| value as i64),
            None => text.parse().ok(),
        };
        value.map_or(Self::Other, Self::Constant)
    }
}

/// Anything that holds a value, known by a hash of its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register(u64);

impl Register {
    pub const FLAGS: Self = Self::named("flags").numbered(0);

    pub const fn named(name: &str) -> Self {
        let (mut hash, mut at) = (Self(0xcbf2_9ce4_8422_2325), 0);
        while at < name.len() {
            hash = hash.numbered(name.as_bytes()[at] as i64);
            at += 1;
        }
        hash
    }

    pub const fn numbered(self, number: i64) -> Self {
        Self((self.0 ^ number as u64).wrapping_mul(0x0100_0000_01b3))
    }
}
