//! IR and assembly text to functions.

pub mod asm;
pub mod ir;
pub mod marked;
pub mod meaning;
pub mod mir;

use crate::model::Target;

/// The parsed output of one compiler call.
pub struct Listing<'a> {
    pub ir: Option<ir::Module<'a>>,
    pub asm: Option<asm::Module<'a>>,
}

impl<'a> Listing<'a> {
    pub fn parse(ir: Option<&'a str>, asm: Option<&'a str>, target: &Target) -> Self {
        Self {
            ir: ir.map(ir::Module::parse),
            asm: asm.map(|text| asm::Module::parse(text, target)),
        }
    }
}
