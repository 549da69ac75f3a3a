//! Runs a function's IR on concrete values, as the LLVM Language Reference defines its instructions.
//!
//! It follows integers, pointers and flat structs of those, through locals and calls within the
//! module. `undef` and `poison` are a fixed junk pattern. What an atomic instruction or an `asm!`
//! block does is up to the [`Host`].

mod decode;
mod memory;
mod operation;
pub(super) mod operators;
pub mod partial;
mod pure;
#[cfg(test)]
mod tests;

pub use decode::Routine;
pub use memory::Memory;

use super::{Atomic, Function, Instruction, Module};
use crate::machine::mask;
use crate::model::execution::{Flaw, Halt};
use operation::{Operand, Operation, Step};
use pure::Poison;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::rc::Rc;

const MOST_STEPS: usize = 5_000;
const DEEPEST_CALL: usize = 16;
const JUNK: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

/// A scalar, or the fields of a struct.
pub type Fields = SmallVec<[u128; 2]>;

pub trait Host {
    fn atomic(&mut self, _atomic: &Atomic, _operands: AtomicOperands) -> Result<Fields, Halt> {
        Err(Halt::Instruction(Flaw::Unknown))
    }

    fn inline_asm(
        &mut self,
        _call: Instruction,
        _arguments: &[u128],
        _memory: &mut Memory,
    ) -> Result<Fields, Halt> {
        Err(Halt::Instruction(Flaw::Unknown))
    }
}

/// The values of the fields of an `Atomic` that have these names.
#[derive(Debug, Clone, Copy)]
pub struct AtomicOperands {
    pub pointer: u128,
    pub value: u128,
    pub expected: u128,
}

/// Why a call did not return, and the instruction at which it ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stopped<'a> {
    pub halt: Halt,
    pub line: &'a str,
}

pub struct Evaluator<'a> {
    module: &'a Module<'a>,
    callees: FxHashMap<&'a str, Rc<Routine<'a>>>,
    pub memory: Memory,
    steps: usize,
    depth: usize,
}

/// The values of one call's locals.
struct Frame(Vec<Fields>);

impl Frame {
    fn fields(&self, operand: &Operand) -> Fields {
        match operand {
            Operand::Local(slot) => self.0[*slot].clone(),
            Operand::Constant(pattern) => smallvec![*pattern],
            Operand::Struct(fields) => fields.iter().map(|own| self.scalar(own)).collect(),
            // The address of a global may be passed on, but leads nowhere.
            Operand::Global { .. } | Operand::Opaque => smallvec![JUNK],
        }
    }

    fn scalar(&self, operand: &Operand) -> u128 {
        field(&self.fields(operand), 0)
    }
}

/// What each `phi` at the start of a block takes when control comes from `previous`. All of them read
/// before any of them writes.
fn chosen<'s>(steps: &'s [Step], previous: usize) -> impl Iterator<Item = Option<&'s Operand>> {
    steps.iter().map_while(move |step| match &step.operation {
        Operation::Phi(incoming) => {
            Some(incoming.iter().find(|(block, _)| *block == previous).map(|(_, value)| value))
        }
        _ => None,
    })
}

/// `zeroinitializer` and `poison` have one value for all their fields.
fn field(fields: &Fields, index: usize) -> u128 {
    fields.get(index).or(fields.last()).copied().unwrap_or(JUNK)
}

impl<'a> Evaluator<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        let memory = Memory::new(module.endian);
        Self { module, callees: FxHashMap::default(), memory, steps: 0, depth: 0 }
    }

    /// `arguments` has one value for each parameter, an `sret` one included.
    pub fn run(
        &mut self,
        routine: &Routine<'a>,
        arguments: &[u128],
        host: &mut impl Host,
    ) -> Result<Fields, Stopped<'a>> {
        (self.steps, self.depth) = (0, 0);
        self.enter(routine, arguments.iter().map(|&value| smallvec![value]), host)
    }

    fn enter(
        &mut self,
        routine: &Routine<'a>,
        arguments: impl Iterator<Item = Fields>,
        host: &mut impl Host,
    ) -> Result<Fields, Stopped<'a>> {
        let mut frame = Frame(arguments.take(routine.parameters).collect());
        frame.0.resize(routine.slots, Fields::new());
        let (objects, mut previous, mut current) = (self.memory.objects(), 0, 0);
        'blocks: loop {
            let steps = routine.blocks.get(current).map_or(&[][..], Vec::as_slice);
            let chosen = chosen(steps, previous).map(|own| own.map(|own| frame.fields(own)));
            let mut chosen = chosen.collect::<SmallVec<[_; 4]>>().into_iter();
            for step in steps {
                let stop = |halt| Stopped { halt, line: step.line };
                self.steps += 1;
                let result = match &step.operation {
                    _ if self.steps > MOST_STEPS => return Err(stop(Halt::NoProgress)),
                    Operation::Phi(_) => chosen.next().flatten().unwrap_or_default(),
                    Operation::Branch { on, cases, otherwise } => {
                        let case = cases.iter().find(|(value, _)| *value == frame.scalar(on));
                        (previous, current) = (current, case.map_or(*otherwise, |&(_, to)| to));
                        continue 'blocks;
                    }
                    Operation::Return(value) => {
                        self.memory.release(objects);
                        return Ok(value.iter().flat_map(|own| frame.fields(own)).collect());
                    }
                    Operation::Call { callee, arguments } => {
                        let callee = self.callee(callee).map_err(stop)?;
                        let arguments: Vec<_> =
                            arguments.iter().map(|own| frame.fields(own)).collect();
                        self.depth += 1;
                        let returned = self.enter(&callee, arguments.into_iter(), host)?;
                        self.depth -= 1;
                        returned
                    }
                    _ => self.execute(step, &frame, host).map_err(stop)?,
                };
                if let Some(slot) = step.result {
                    frame.0[slot] = result;
                }
            }
            let line = steps.last().map_or("", |step| step.line);
            return Err(Stopped { halt: Halt::WildJump, line });
        }
    }

    fn callee(&mut self, name: &'a str) -> Result<Rc<Routine<'a>>, Halt> {
        if self.depth == DEEPEST_CALL {
            return Err(Halt::NoProgress);
        }
        if !self.callees.contains_key(name) {
            let function: Function<'a> = self.module.function(name).ok_or(Halt::UnknownCallee)?;
            self.callees.insert(name, Routine::new(function).into());
        }
        Ok(self.callees[name].clone())
    }

    /// Any instruction that stays in its block.
    fn execute(
        &mut self,
        step: &Step<'a>,
        frame: &Frame,
        host: &mut impl Host,
    ) -> Result<Fields, Halt> {
        let scalar = |operand| frame.scalar(operand);
        let address = |operand| frame.scalar(operand) as u64;
        let result = match &step.operation {
            Operation::Allocate { bytes } => {
                self.memory.allocate(*bytes).ok_or(Halt::Instruction(Flaw::Unknown))?.into()
            }
            Operation::Load { from, bits } => {
                self.memory.read(address(from), *bits).ok_or(Halt::StrayAccess)?
            }
            Operation::Store { to, value, bits } => {
                self.memory.write(address(to), *bits, scalar(value)).ok_or(Halt::StrayAccess)?;
                0
            }
            Operation::Copy([to, from, bytes]) => {
                let copied = self.memory.copy(address(to), address(from), address(bytes) as usize);
                copied.map(|()| 0).ok_or(Halt::StrayAccess)?
            }
            Operation::Atomic(atomic, operands) => {
                let [pointer, value, expected] = operands.each_ref().map(scalar);
                return host.atomic(atomic, AtomicOperands { pointer, value, expected });
            }
            Operation::InlineAsm(call, arguments) => {
                let arguments: Fields = arguments.iter().map(scalar).collect();
                return host.inline_asm(*call, &arguments, &mut self.memory);
            }
            Operation::Assume(condition) if scalar(condition) & 1 == 1 => 0,
            Operation::Assume(_) | Operation::Unreachable => return Err(Halt::Trap),
            Operation::Nothing | Operation::Lifetime(_) => 0,
            operation => {
                let computed = pure::compute(operation, |operand| frame.fields(operand));
                let result = computed.ok_or(Halt::Instruction(Flaw::Unknown))?;
                return Ok(result.unwrap_or_else(|Poison(bits)| smallvec![JUNK & mask(bits)]));
            }
        };
        Ok(smallvec![result])
    }
}
