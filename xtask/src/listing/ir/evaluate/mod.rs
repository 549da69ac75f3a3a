//! Runs a function's IR on concrete values, as the LLVM Language Reference defines its instructions.
//!
//! It follows integers, pointers and flat structs of those, through locals and calls within the
//! module. `undef` and `poison` are a fixed junk pattern. What an atomic instruction or an `asm!`
//! block does is up to the [`Host`].

mod decode;
mod memory;
mod operation;
#[cfg(test)]
mod tests;

pub use decode::Routine;
pub use memory::Memory;

use super::{Atomic, Function, Instruction, Module};
use crate::machine::{Binary, mask, sign_extend};
use crate::model::execution::{Flaw, Halt};
use operation::{Operand, Operation, Step};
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
    fn fields<'f>(&'f self, operand: &'f Operand) -> &'f Fields {
        match operand {
            Operand::Local(slot) => &self.0[*slot],
            Operand::Constant(fields) => fields,
        }
    }

    fn scalar(&self, operand: &Operand) -> u128 {
        field(self.fields(operand), 0)
    }

    fn pair(&self, operands: &[Operand; 2], bits: u8) -> [u128; 2] {
        operands.each_ref().map(|operand| self.scalar(operand) & mask(bits))
    }
}

/// Whether the true result does not fit `bits` bits. Moved to the top of 128, it overflows just then.
fn wraps(operator: Binary, a: u128, b: u128, bits: u8, is_signed: bool) -> bool {
    let (high_a, high_b) = (a << (128 - bits), b << (128 - bits));
    match (operator, is_signed) {
        (Binary::Add, false) => high_a.checked_add(high_b).is_none(),
        (Binary::Add, true) => (high_a as i128).checked_add(high_b as i128).is_none(),
        (Binary::Sub, false) => high_a.checked_sub(high_b).is_none(),
        (Binary::Sub, true) => (high_a as i128).checked_sub(high_b as i128).is_none(),
        (Binary::Mul, false) => high_a.checked_mul(b).is_none(),
        (Binary::Mul, true) => (high_a as i128).checked_mul(sign_extend(b, bits)).is_none(),
        (Binary::ShiftLeft, _) => {
            let back = if is_signed { Binary::ShiftRightSigned } else { Binary::ShiftRight };
            back.apply(operator.apply(a, b, bits), b, bits) != a
        }
        _ => false,
    }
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
            // All of a block's `phi`s read their values before any of them writes.
            let chosen = steps.iter().map_while(|step| match &step.operation {
                Operation::Phi(incoming) => {
                    let taken = incoming.iter().find(|(block, _)| *block == previous);
                    Some(taken.map(|(_, value)| frame.fields(value).clone()).unwrap_or_default())
                }
                _ => None,
            });
            let mut chosen = chosen.collect::<SmallVec<[_; 4]>>().into_iter();
            for step in steps {
                let stop = |halt| Stopped { halt, line: step.line };
                self.steps += 1;
                let result = match &step.operation {
                    _ if self.steps > MOST_STEPS => return Err(stop(Halt::NoProgress)),
                    Operation::Phi(_) => chosen.next().unwrap_or_default(),
                    Operation::Branch { on, cases, otherwise } => {
                        let case = cases.iter().find(|(value, _)| *value == frame.scalar(on));
                        (previous, current) = (current, case.map_or(*otherwise, |&(_, to)| to));
                        continue 'blocks;
                    }
                    Operation::Return(value) => {
                        self.memory.release(objects);
                        return Ok(value
                            .iter()
                            .flat_map(|own| frame.fields(own).clone())
                            .collect());
                    }
                    Operation::Call { callee, arguments } => {
                        let callee = self.callee(callee).map_err(stop)?;
                        let arguments: Vec<_> =
                            arguments.iter().map(|own| frame.fields(own).clone()).collect();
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
            Operation::Arithmetic { operator, bits, operands, promises } => {
                let [a, b] = frame.pair(operands, *bits);
                let breaks = |is_promised, is_signed| {
                    is_promised && wraps(*operator, a, b, *bits, is_signed)
                };
                let is_poison = breaks(promises.unsigned, false) || breaks(promises.signed, true);
                if is_poison { JUNK & mask(*bits) } else { operator.apply(a, b, *bits) }
            }
            Operation::Comparison { operator, bits, operands, negates } => {
                let [a, b] = frame.pair(operands, *bits);
                operator.apply(a, b, *bits) ^ u128::from(*negates)
            }
            Operation::Overflowing { operator, bits, is_signed, operands } => {
                let [a, b] = frame.pair(operands, *bits);
                let overflows = wraps(*operator, a, b, *bits, *is_signed);
                return Ok(smallvec![operator.apply(a, b, *bits), overflows.into()]);
            }
            Operation::Cast { value, from_bits, to_bits, is_signed } => {
                let value = scalar(value) & mask(*from_bits);
                mask(*to_bits)
                    & if *is_signed { sign_extend(value, *from_bits) as u128 } else { value }
            }
            Operation::Select { condition, choices: [then, otherwise] } => {
                let chosen = if scalar(condition) & 1 == 1 { then } else { otherwise };
                return Ok(frame.fields(chosen).clone());
            }
            Operation::Extract { from, index } => field(frame.fields(from), *index),
            Operation::Insert { into, value, index, count } => {
                let kept = |other| field(frame.fields(into), other);
                let each = |other| if other == *index { scalar(value) } else { kept(other) };
                return Ok((0..*count).map(each).collect());
            }
            Operation::Allocate { bytes } => {
                self.memory.allocate(*bytes).ok_or(Halt::Instruction(Flaw::Unknown))?.into()
            }
            Operation::Offset { base, terms, bits } => {
                let add = |sum: u128, (index, index_bits, scale): &(Operand, u8, u64)| {
                    let index = sign_extend(frame.scalar(index), *index_bits) as u128;
                    sum.wrapping_add(index.wrapping_mul((*scale).into()))
                };
                terms.iter().fold(scalar(base), add) & mask(*bits)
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
            Operation::Nothing => 0,
            Operation::Unknown => return Err(Halt::Instruction(Flaw::Unknown)),
            Operation::Phi(_)
            | Operation::Branch { .. }
            | Operation::Return(_)
            | Operation::Call { .. } => unreachable!("`enter` follows the control flow"),
        };
        Ok(smallvec![result])
    }
}
