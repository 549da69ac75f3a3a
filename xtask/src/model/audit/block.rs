//! An `asm!` block as it was written.

use crate::model::inline_asm::Options;
use std::path::PathBuf;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Block {
    pub template: Vec<Piece>,
    /// `clobber_abi` has become one discarded `lateout` for each of its registers.
    pub operands: Vec<Operand>,
    pub options: Options,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Piece {
    Text(String),
    Operand { index: usize, modifier: Option<char> },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Operand {
    Register(RegisterOperand),
    Const,
    Sym,
    Label,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RegisterOperand {
    pub direction: Direction,
    pub choice: Choice,
    /// Of its type. `None` for a pointer, for `_`, and for a type whose width is not known.
    pub bits: Option<u16>,
    /// Whether its output is `_`.
    pub is_discarded: bool,
    /// Whether its output goes into a `MaybeUninit`.
    pub may_be_uninit: bool,
    pub input: Input,
}

/// What is known of the value that an operand is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Input {
    /// There is none, or it is computed as the program runs.
    Variable,
    /// A constant that MIR gives only by its name. IR may have its value and its type.
    Unevaluated { has_known_type: bool },
    /// Only the bits of its type count.
    Constant(u128),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Direction {
    In,
    Out,
    LateOut,
    InOut,
    InLateOut,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Choice {
    Class(String),
    Explicit(String),
}

/// A block in a function of a crate.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Written {
    pub block: Block,
    /// Its path without the crate. An `impl` is given by its place.
    pub function: String,
    /// Of the call of `asm!`, which may be in a macro's definition.
    pub span: Option<Span>,
    pub constants: Constants,
}

/// What MIR says of a block's `const` operands.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Constants {
    /// The path of the function that they belong to, with an `impl` given by its type.
    pub owner: String,
    /// The value for each use, if all are literals.
    pub literals: Option<Vec<String>>,
}

/// Lines and columns are counted from 1, and the end is exclusive.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: PathBuf,
    pub start: (usize, usize),
    pub end: (usize, usize),
}

impl Block {
    pub fn registers(&self) -> impl Iterator<Item = (usize, &RegisterOperand)> + Clone {
        self.operands.iter().enumerate().filter_map(|(index, operand)| match operand {
            Operand::Register(register) => Some((index, register)),
            _ => None,
        })
    }

    pub fn named_registers(&mut self) -> impl Iterator<Item = &mut String> {
        self.operands.iter_mut().filter_map(|operand| match operand {
            Operand::Register(RegisterOperand { choice: Choice::Explicit(name), .. }) => Some(name),
            _ => None,
        })
    }

    pub fn explicit_names(&self) -> impl Iterator<Item = &str> {
        self.registers().filter_map(|(_, own)| match &own.choice {
            Choice::Explicit(name) => Some(&**name),
            Choice::Class(_) => None,
        })
    }

    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.registers().map(|(_, own)| own.input)
    }

    /// The same block, for any values of its inputs.
    pub fn with_variable_inputs(&self) -> Self {
        let mut block = self.clone();
        for operand in &mut block.operands {
            if let Operand::Register(own) = operand {
                own.input = Input::Variable;
            }
        }
        block
    }

    /// The template without its operands.
    pub fn text(&self) -> impl Iterator<Item = &str> {
        self.template.iter().filter_map(|piece| match piece {
            Piece::Text(text) => Some(&**text),
            Piece::Operand { .. } => None,
        })
    }

    /// The number of each `const` operand in the template, in the order of their uses.
    pub fn constants(&self) -> impl Iterator<Item = usize> {
        self.template.iter().filter_map(|piece| match *piece {
            Piece::Operand { index, .. } if self.operands[index] == Operand::Const => Some(index),
            _ => None,
        })
    }
}

impl Direction {
    pub fn is_input(self) -> bool {
        !matches!(self, Self::Out | Self::LateOut)
    }

    pub fn is_output(self) -> bool {
        self != Self::In
    }

    /// Whatever their values.
    pub fn may_share_with(self, other: Self) -> bool {
        matches!((self, other), (Self::In, Self::LateOut) | (Self::LateOut, Self::In))
    }
}
