//! The instructions of the IR, with their operands resolved.

use crate::listing::ir::{Atomic, Instruction};
use crate::machine::{Binary, Unary};

pub struct Step<'a> {
    pub line: &'a str,
    pub result: Option<usize>,
    pub operation: Operation<'a>,
}

pub enum Operand {
    Local(usize),
    Constant(u128),
    /// A constant struct, some of whose fields may be open.
    Struct(Vec<Operand>),
    /// An address in the global with this index in `Routine::globals`.
    Global {
        index: usize,
        offset: u128,
    },
    /// `undef`, `poison`, or some other expression of a global.
    Opaque,
}

pub enum Operation<'a> {
    Arithmetic {
        operator: Binary,
        bits: u8,
        operands: [Operand; 2],
        promises: Promises,
    },
    /// Of unsigned values.
    Division {
        gives_remainder: bool,
        bits: u8,
        operands: [Operand; 2],
        promises: Promises,
    },
    Unary {
        operator: Unary,
        bits: u8,
        operand: Operand,
        is_poison_at_zero: bool,
    },
    /// Shifts the first two operands as one value, and keeps the half that they move into.
    FunnelShift {
        is_left: bool,
        bits: u8,
        operands: [Operand; 3],
    },
    Comparison {
        operator: Binary,
        bits: u8,
        operands: [Operand; 2],
        negates: bool,
        promises: Promises,
    },
    /// An addition, a subtraction or a multiplication, and whether it overflows.
    Overflowing {
        operator: Binary,
        bits: u8,
        is_signed: bool,
        operands: [Operand; 2],
    },
    Cast {
        value: Operand,
        from_bits: u8,
        to_bits: u8,
        is_signed: bool,
        promises: Promises,
    },
    Select {
        condition: Operand,
        choices: [Operand; 2],
    },
    Extract {
        from: Operand,
        index: usize,
    },
    Insert {
        into: Operand,
        value: Operand,
        index: usize,
        count: usize,
    },
    Allocate {
        bytes: u64,
    },
    /// Each term is an index, its width, and the bytes that it counts in.
    Offset {
        base: Operand,
        terms: Vec<(Operand, u8, u64)>,
        bits: u8,
        /// False if the type has padding that it does not spell out, which `terms` leave out.
        is_exact: bool,
    },
    Load {
        from: Operand,
        bits: u8,
    },
    Store {
        to: Operand,
        value: Operand,
        bits: u8,
    },
    /// The destination, the source and the number of bytes.
    Copy([Operand; 3]),
    /// The destination, the byte and the number of bytes.
    Fill([Operand; 3]),
    /// The life of this local starts or ends.
    Lifetime(Operand),
    /// With its pointer, value and expected value.
    Atomic(Atomic<'a>, [Operand; 3]),
    InlineAsm(Instruction<'a>, Vec<Operand>),
    Call {
        callee: &'a str,
        arguments: Vec<Operand>,
    },
    CallThrough(Operand, Vec<Operand>),
    Phi(Vec<(usize, Operand)>),
    Branch {
        on: Operand,
        cases: Vec<(u128, usize)>,
        otherwise: usize,
    },
    Return(Option<Operand>),
    Assume(Operand),
    Unreachable,
    Nothing,
    /// It matters only if it runs.
    Unknown {
        /// Whether it may do more than to give a value.
        has_effect: bool,
    },
}

bitflags::bitflags! {
    /// A result that breaks one of its instruction's flags is poison.
    #[derive(Clone, Copy, Default)]
    pub struct Promises: u8 {
        const NO_UNSIGNED_WRAP = 1;
        const NO_SIGNED_WRAP = 2;
        const DISJOINT = 4;
        const EXACT = 8;
        const NOT_NEGATIVE = 16;
        const SAME_SIGN = 32;
    }
}

impl Promises {
    pub fn among<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        let named = |word| match word {
            "nuw" => Self::NO_UNSIGNED_WRAP,
            "nsw" => Self::NO_SIGNED_WRAP,
            "disjoint" => Self::DISJOINT,
            "exact" => Self::EXACT,
            "nneg" => Self::NOT_NEGATIVE,
            "samesign" => Self::SAME_SIGN,
            _ => Self::empty(),
        };
        words.map(named).collect()
    }
}
