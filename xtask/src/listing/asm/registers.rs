//! What is known of the registers and stack slots at one point of a function.

use super::instruction::Address;
use super::value::{Known, Traits, Value};
use crate::arch::machine::{Operand, Register};
use smallvec::SmallVec;

/// Keeps the work per instruction constant. Past it, the oldest fact is forgotten.
const CAPACITY: usize = 48;

#[derive(Debug, Clone, Default)]
pub struct Registers {
    /// A register that is not listed holds `Value::default()`.
    values: Vec<(Register, Value)>,
    /// Of the operand stack.
    depth: i64,
}

impl Registers {
    /// The register behind an operand. A push goes where `pop` has left the top.
    pub fn resolve(&self, operand: Operand) -> Option<Register> {
        const SLOTS: Register = Register::named("operand stack");
        match operand {
            Operand::Register(register) => Some(register),
            Operand::Top(below) => Some(SLOTS.numbered(self.depth - i64::from(below))),
            Operand::Push => Some(SLOTS.numbered(self.depth + 1)),
            _ => None,
        }
    }

    /// The register that stands for a slot of the stack.
    pub fn slot(address: &Address) -> Register {
        Register::named(address.parts.first().copied().unwrap_or_default())
    }

    pub fn get(&self, operand: Operand) -> Value {
        if let Operand::Constant(value) = operand {
            return Value::known(Known::Constant(value));
        }
        self.resolve(operand).and_then(|register| self.find(register)).copied().unwrap_or_default()
    }

    fn find(&self, register: Register) -> Option<&Value> {
        self.values.iter().find(|(listed, _)| *listed == register).map(|(_, value)| value)
    }

    pub fn set(&mut self, operand: Operand, value: Value) {
        let Some(register) = self.resolve(operand) else { return };
        self.values.retain(|(listed, _)| *listed != register);
        if value != Value::default() {
            if self.values.len() == CAPACITY {
                let is_stack = |value: &Value| value.traits.contains(Traits::STACK_ADDRESS);
                let oldest = self.values.iter().position(|(_, value)| !is_stack(value));
                self.values.remove(oldest.unwrap_or(0));
            }
            self.values.push((register, value));
        }
        self.depth += i64::from(operand == Operand::Push);
    }

    pub fn pop(&mut self, count: u8) {
        for _ in 0..count {
            self.set(Operand::Top(0), Value::default());
            self.depth -= 1;
        }
    }

    /// Puts `operand` in the family `fresh` unless it has one, so that its copies can be recognised.
    pub fn enrol(&mut self, operand: Operand, fresh: u32) {
        let value = self.get(operand);
        if value.family == 0 && self.resolve(operand).is_some() {
            // Members left over from an earlier round of a loop hold another value.
            for (_, stale) in &mut self.values {
                for family in [&mut stale.family, &mut stale.differs_from] {
                    *family = if *family == fresh { 0 } else { *family };
                }
            }
            self.set(operand, Value { family: fresh, ..self.get(operand) });
        }
    }

    /// A new reservation makes "the value read" mean another one.
    pub fn outdate_reads(&mut self) {
        for (_, value) in &mut self.values {
            *value = Value {
                from_read: false,
                operators: Default::default(),
                comparison: None,
                ..*value
            };
        }
    }

    /// After a call, only frame pointers are trusted.
    pub fn forget(&mut self) {
        self.values.retain(|(_, value)| value.traits.contains(Traits::STACK_ADDRESS));
        self.depth = 0;
    }

    /// Keeps what also holds in `other`. Returns whether anything changed.
    pub fn join(&mut self, other: &Self) -> bool {
        // A family lives on among those of its members that are also one family in `other`.
        let mut partners: SmallVec<[(u32, u32); 8]> = SmallVec::new();
        let mut join_family = |own: u32, theirs: u32| {
            if own == 0 || theirs == 0 {
                return 0;
            }
            match partners.iter().find(|(listed, _)| *listed == own) {
                Some(&(_, partner)) if partner != theirs => return 0,
                Some(_) => {}
                None => partners.push((own, theirs)),
            }
            own
        };
        let mut changed = false;
        for (register, value) in &mut self.values {
            let theirs = other.find(*register).copied().unwrap_or_default();
            let joined = Value {
                family: join_family(value.family, theirs.family),
                differs_from: join_family(value.differs_from, theirs.differs_from),
                ..value.join(&theirs)
            };
            changed |= joined != *value;
            *value = joined;
        }
        for (register, theirs) in &other.values {
            if theirs.from_read && self.values.len() < CAPACITY && self.find(*register).is_none() {
                self.values.push((*register, theirs.join(&Value::default())));
                changed = true;
            }
        }
        changed
    }
}
