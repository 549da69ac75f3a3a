//! What one instruction does to the registers.

use super::flow::{Learnt, Place};
use super::instruction::Instruction;
use super::registers::Registers;
use super::value::{Known, Operators, Traits, Value};
use crate::arch::machine::{Class, Condition, Operand, Operator, Register, Relation, Status};
use itertools::Itertools;
use smallvec::SmallVec;

/// Holds a copy of the address that the latest load-linked used.
const RESERVATION: Operand = Operand::Register(Register::named("reservation"));

/// An instruction about to run.
pub struct Effect<'i, 'a> {
    pub instruction: &'i Instruction<'a>,
    pub place: Option<Place>,
    /// The first of the family numbers that are this site's to give out.
    pub families: u32,
}

impl Effect<'_, '_> {
    pub const FAMILIES_PER_SITE: u32 = 2;

    /// Where an access goes, and whether its address was aligned by hand.
    pub fn place(instruction: &Instruction, registers: &Registers) -> Option<(Place, bool)> {
        let address = instruction.address.as_ref()?;
        let parts = address.registers.iter().map(|&register| registers.get(register).traits);
        let traits = parts.fold(Traits::empty(), Traits::union);
        let place = match (traits.contains(Traits::STACK_ADDRESS), address.symbolic) {
            (true, _) => Place::Stack,
            (false, true) => Place::Symbol,
            (false, false) => Place::Pointer,
        };
        Some((place, traits.contains(Traits::MASKED)))
    }

    pub fn has_reserved_address(&self, registers: &Registers) -> bool {
        let family = |operand| Some(registers.get(operand).family).filter(|&family| family != 0);
        self.bare_address().and_then(family).is_some_and(|own| family(RESERVATION) == Some(own))
    }

    /// The register, if the address is one register and no more.
    fn bare_address(&self) -> Option<Operand> {
        let address = self.instruction.address.as_ref().filter(|address| !address.has_offset)?;
        address.registers.iter().copied().exactly_one().ok()
    }

    /// The difference that the condition looks at.
    pub fn subject(&self, registers: &Registers) -> Value {
        let side = |index| self.instruction.tests.get(index).map(|&side| registers.get(side));
        let zero = Value::known(Known::Constant(0));
        match side(0) {
            // A register equals itself, whatever it holds.
            Some(_) if matches!(self.instruction.tests[..], [a @ Operand::Register(_), b] if a == b) => {
                zero
            }
            Some(left) => left.compared_with(
                &side(1).unwrap_or(zero),
                self.instruction.operator == Operator::CompareUnsigned,
            ),
            None => registers.get(self.flags()),
        }
    }

    /// Records that `relation` turned out as `outcome`. Returns what that says of the value read.
    pub fn assume(
        &self,
        registers: &mut Registers,
        Condition { relation, holds }: Condition,
    ) -> Option<Learnt> {
        let subject = self.subject(registers);
        if self.instruction.tests.is_empty() {
            let known = match (relation, holds) {
                (Relation::Equal, true) => Known::Constant(0),
                (Relation::Equal, false) => Known::NonZero,
                _ => Known::Outcome(relation, holds),
            };
            registers.set(self.flags(), Value { known, ..subject });
        }
        let left_is_greater = match relation {
            Relation::Equal => {
                return subject.from_read.then_some(if holds {
                    Learnt::Equal
                } else {
                    Learnt::Different
                });
            }
            Relation::Greater | Relation::Above => holds,
            Relation::Less | Relation::Below => !holds,
            _ => return None,
        };
        subject.comparison.map(|comparison| Learnt::Rank {
            read_is_greater: left_is_greater == comparison.read_is_left,
            unsigned: comparison.unsigned || matches!(relation, Relation::Above | Relation::Below),
        })
    }

    /// What is written to memory. Of a pair of registers, whatever is true of both.
    pub fn stored(&self, registers: &Registers) -> Value {
        let inputs = self.instruction.inputs.iter().map(|&input| registers.get(input));
        inputs.reduce(|a, b| a.join(&b)).unwrap_or_default()
    }

    pub fn expects_value_read(&self, registers: &Registers) -> bool {
        let mut expected = self.instruction.expected.iter().map(|&operand| registers.get(operand));
        expected.any(|value| value.from_read && value.operators == Operators::default())
    }

    /// Whether the outcome of a store-conditional goes into a result or into memory.
    pub fn passes_on_outcome(&self, registers: &Registers) -> bool {
        let Instruction { inputs, operator, .. } = self.instruction;
        !matches!(operator, Operator::Compare | Operator::CompareUnsigned)
            && inputs.iter().any(|&input| registers.get(input).traits.contains(Traits::OUTCOME))
    }

    /// The condition failed.
    pub fn skip(&self, registers: &mut Registers) {
        let otherwise = self.instruction.otherwise.map(|operand| registers.get(operand));
        self.pop(registers);
        if let Some(value) = otherwise {
            self.write(registers, value);
        }
    }

    /// Runs an instruction that cannot fail.
    pub fn run(&self, registers: &mut Registers) {
        let instruction = self.instruction;
        if let (Operator::Move | Operator::Extend | Operator::And, Some(&source)) =
            (instruction.operator, instruction.inputs.first())
        {
            registers.enrol(source, self.families);
        }
        if instruction.class == Class::LoadLinked {
            registers.outdate_reads();
            let address = self.bare_address().unwrap_or(Operand::Other);
            registers.enrol(address, self.families + 1);
            registers.set(RESERVATION, registers.get(address));
        }
        let loaded = match (self.place, &instruction.address) {
            (Some(Place::Stack), Some(address)) if instruction.outputs.len() <= 1 => {
                registers.get(Operand::Register(Registers::slot(address)))
            }
            (Some(Place::Stack), _) => Value::default(),
            _ => Value::read(),
        };
        let value = |&input| if input == Operand::Memory { loaded } else { registers.get(input) };
        let inputs: SmallVec<[Value; 3]> = instruction.inputs.iter().map(value).collect();
        let has_memory_operand = instruction.inputs.contains(&Operand::Memory);
        let is_repeated = matches!(instruction.inputs[..], [a @ Operand::Register(_), b] if a == b);
        let mut result = match (instruction.class, instruction.operator) {
            (Class::Call, _) => return registers.forget(),
            (Class::Load, _) if !has_memory_operand => loaded,
            (Class::LoadLinked | Class::Rmw, _) => Value::read(),
            (_, Operator::Xor | Operator::Sub) if is_repeated => Value::known(Known::Constant(0)),
            (_, Operator::And | Operator::Or) if is_repeated => inputs[0],
            (_, Operator::Nor) if is_repeated => Value::compute(Operator::Not, &inputs[..1]),
            (_, operator) => Value::compute(operator, &inputs),
        };
        if let Some(exact) = instruction.row.exact {
            let numbers: Option<SmallVec<[i64; 4]>> = inputs.iter().map(Value::constant).collect();
            result.known =
                numbers.and_then(|numbers| exact(&numbers)).map_or(Known::Nothing, Known::Constant);
        }
        self.pop(registers);
        self.write(registers, result);
        if let (Class::Store | Class::Update, Some(Place::Stack), Some(address)) =
            (instruction.class, self.place, &instruction.address)
        {
            registers.set(Operand::Register(Registers::slot(address)), result);
        }
        let flags = match (instruction.operator, &inputs[..]) {
            _ if !instruction.tests.is_empty() => return,
            (Operator::Compare, [left, right, ..]) => left.compared_with(right, false),
            (Operator::CompareUnsigned, [left, right, ..]) => left.compared_with(right, true),
            _ if !instruction.sets_flags => return,
            (Operator::Sub, [left, right, ..]) => left.compared_with(right, false),
            _ => Value {
                comparison: None,
                ..result.compared_with(&Value::known(Known::Constant(0)), false)
            },
        };
        registers.set(self.flags(), flags);
    }

    /// Runs a store-conditional or a compare-and-swap with the given outcome.
    pub fn attempt(&self, registers: &mut Registers, succeeds: bool, status: Status) {
        let instruction = self.instruction;
        let known = match (status, succeeds) {
            (Status::OneOnSuccess, _) => Known::Constant(succeeds.into()),
            (_, true) => Known::Constant(0),
            (Status::LessOnFailure, false) => Known::Constant(-1),
            (Status::ZeroOnSuccess, false) => Known::NonZero,
        };
        let status = Value { known, traits: Traits::OUTCOME, ..Value::read() };
        for (&operand, family) in instruction.expected.iter().zip(self.families..) {
            registers.enrol(operand, family);
        }
        let found = |&operand| {
            let Value { known, family, .. } = registers.get(operand);
            let read = Value { traits: Traits::EXCHANGED, ..Value::read() };
            match known {
                _ if succeeds => Value { known, family, ..read },
                Known::Constant(0) => Value { known: Known::NonZero, differs_from: family, ..read },
                _ => Value { differs_from: family, ..read },
            }
        };
        let found: SmallVec<[Value; 2]> = instruction.expected.iter().map(found).collect();
        self.pop(registers);
        for (index, &output) in instruction.outputs.iter().enumerate() {
            let unrelated =
                if instruction.class == Class::CompareSwap { Value::read() } else { status };
            registers.set(output, found.get(index).copied().unwrap_or(unrelated));
        }
        if instruction.sets_flags {
            registers.set(self.flags(), status);
        } else if instruction.destination.is_some() {
            registers.set(Operand::Register(Register::FLAGS), Value::default());
        }
    }

    fn flags(&self) -> Operand {
        Operand::Register(self.instruction.flags)
    }

    fn write(&self, registers: &mut Registers, value: Value) {
        for &output in &self.instruction.outputs {
            registers.set(output, value);
        }
    }

    fn pop(&self, registers: &mut Registers) {
        let Instruction { inputs, tests, expected, address, otherwise, .. } = self.instruction;
        let address = address.iter().flat_map(|address| &address.registers);
        let read = inputs.iter().chain(tests).chain(expected).chain(address).chain(otherwise);
        let depths = read.filter_map(|operand| match operand {
            Operand::Top(below) => Some(below + 1),
            _ => None,
        });
        registers.pop(depths.max().unwrap_or(0));
    }
}
