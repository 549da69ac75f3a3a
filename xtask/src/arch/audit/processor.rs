//! The machine model's processor, with the further registers and instructions that `audit` follows.

use super::InstructionSet;
use crate::machine::prelude::*;
use std::rc::Rc;

pub struct Extended {
    model: Rc<dyn Processor>,
    set: Rc<dyn InstructionSet>,
    description: Description,
}

impl Extended {
    pub fn new(model: Rc<dyn Processor>, set: Rc<dyn InstructionSet>) -> Self {
        let description = Description { banks: set.facts().banks, ..model.description().clone() };
        Self { model, set, description }
    }

    pub fn first_unmodelled(&self) -> Register {
        let last = self.model.description().registers().last();
        last.expect("a processor has registers").plus(1)
    }
}

impl Processor for Extended {
    fn description(&self) -> &Description {
        &self.description
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        self.set.lift(cpu, text).or_else(|| self.model.lift(cpu, text))
    }

    fn approximate<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        self.set.predicate(cpu, text).or_else(|| self.model.approximate(cpu, text))
    }

    fn pass(&self, signature: &Signature) -> Option<Passing> {
        self.model.pass(signature)
    }

    fn lift_entry<'b>(&self, cpu: &'b Builder<'b>, function: Term<'b>, return_to: Term<'b>) {
        self.model.lift_entry(cpu, function, return_to);
    }

    fn lift_return<'b>(&self, cpu: &'b Builder<'b>) {
        self.model.lift_return(cpu);
    }

    fn instruction_size(&self, line: &str) -> u64 {
        self.model.instruction_size(line)
    }

    fn relocate(&self, linker: &Linker, modifier: &str, value: i64) -> Option<i64> {
        self.model.relocate(linker, modifier, value)
    }

    fn linker_symbol(&self, linker: &Linker, name: &str) -> Option<i64> {
        self.model.linker_symbol(linker, name)
    }
}
