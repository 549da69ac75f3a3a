//! One line of assembly, classified by its architecture's table.

use crate::arch::machine::{
    Class, Condition, Delay, Operand, Operator, Register, Row, Strength, row,
};
use crate::model::atomic::Width;
use smallvec::SmallVec;
use std::rc::Rc;

pub type Operands = SmallVec<[Operand; 2]>;

#[derive(Debug, Clone)]
pub struct Instruction<'a> {
    pub class: Class,
    /// The mnemonic without its predicate, with a barrier's operands; or the name of a helper.
    pub spelling: Rc<str>,
    pub operator: Operator,
    /// Of the memory access.
    pub width: Option<Width>,
    pub strength: Strength,
    pub condition: Option<Condition>,
    pub address: Option<Address<'a>>,
    /// The label or symbol of a branch or call, or the symbol that the next call goes to.
    pub destination: Option<&'a str>,
    pub outputs: Operands,
    pub inputs: Operands,
    pub expected: Operands,
    pub tests: Operands,
    pub otherwise: Option<Operand>,
    /// The flags register that is read or written.
    pub flags: Register,
    pub sets_flags: bool,
    pub row: &'static Row,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Address<'a> {
    /// As written, less an offset of zero.
    pub parts: SmallVec<[&'a str; 2]>,
    pub registers: Operands,
    pub has_offset: bool,
    /// Whether it names a symbol, as a static, a constant pool or the GOT does.
    pub symbolic: bool,
}

impl Instruction<'_> {
    /// The instruction that `row` describes, before its operands are read.
    pub(super) fn of(row: &'static Row, spelling: Rc<str>) -> Self {
        Self {
            class: row.class,
            spelling,
            operator: row.operator,
            width: row.width,
            strength: row.strength,
            condition: row.condition,
            address: None,
            destination: None,
            outputs: Operands::new(),
            inputs: Operands::new(),
            expected: Operands::new(),
            tests: Operands::new(),
            otherwise: None,
            flags: Register::FLAGS,
            sets_flags: row.sets_flags,
            row,
        }
    }

    pub(super) fn unknown(mnemonic: &str) -> Self {
        static UNKNOWN: Row = row("", Class::Unknown, "").flags();
        Self::of(&UNKNOWN, mnemonic.into())
    }

    pub fn delay(&self) -> Delay {
        self.row.delay
    }

    /// Whether the value read goes to a register that is always zero.
    pub fn discards_result(&self) -> bool {
        self.outputs.contains(&Operand::Constant(0))
    }
}
