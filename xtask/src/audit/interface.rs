//! What a block declares, in the model's registers.

use super::Instance;
use crate::arch::audit::{Facts, Named};
use crate::machine::follow::Entry;
use crate::machine::{Description, Image, Part, Parts, Register, mask};
use crate::model::audit::{Block, Choice, Direction, Input};
use std::ops::Range;

pub struct Interface<'a> {
    facts: &'a Facts,
    description: &'a Description,
    /// The offsets from the stack pointer at which the ABI has a callee save registers.
    pub callee_save_area: Range<i64>,
    pub operands: Vec<Bound<'a>>,
}

/// An operand in its register.
pub struct Bound<'a> {
    pub index: usize,
    pub direction: Direction,
    /// `None` if the block names the register.
    pub class: Option<&'a str>,
    /// All that it takes up.
    pub whole: &'a Parts,
    /// The bits that hold its value.
    pub value: Parts,
    /// Whether Rust code reads it after the block.
    pub is_result: bool,
    pub may_be_uninit: bool,
    /// That of its input, if it is a constant.
    pub constant: Option<u128>,
}

impl<'a> Interface<'a> {
    pub fn new(
        facts: &'a Facts,
        image: &'a Image,
        callee_save_area: Range<i64>,
        block: &'a Block,
        instance: &'a Instance,
    ) -> Self {
        let description = image.description();
        // The model puts the code at addresses of its own, and a jump to a constant must not land there.
        let is_usable = |value: &u128| {
            let address = value & mask(description.word_bits.max(16));
            !(facts.can_load_literals && image.map().is_constant(address as u64))
        };
        let bind = |(index, operand): (usize, &'a crate::model::audit::RegisterOperand)| {
            let named = instance.registers[index].as_ref()?;
            Some(Bound {
                index,
                direction: operand.direction,
                class: match &operand.choice {
                    Choice::Class(name) => Some(&**name),
                    Choice::Explicit(_) => None,
                },
                whole: &named.whole,
                value: value_bits(named, operand.bits, description),
                is_result: operand.direction.is_output() && !operand.is_discarded,
                may_be_uninit: operand.may_be_uninit,
                constant: match operand.input {
                    Input::Constant(value) if named.takes_narrow_values => {
                        Some(value).filter(is_usable)
                    }
                    _ => None,
                },
            })
        };
        let operands = block.registers().filter_map(bind).collect();
        Self { facts, description, callee_save_area, operands }
    }

    pub fn in_register(&self, register: Register) -> impl Iterator<Item = &Bound<'a>> {
        self.operands
            .iter()
            .filter(move |own| own.whole.iter().any(|part| part.register == register))
    }

    pub fn input_in(&self, register: Register) -> Option<&Bound<'a>> {
        self.in_register(register).find(|own| own.direction.is_input())
    }

    pub fn is_allocated(&self, register: Register) -> bool {
        self.in_register(register).any(|own| own.class.is_some())
    }

    /// The bits that the block may leave changed.
    pub fn declared(&self, register: Register) -> u128 {
        let outputs = self.in_register(register).filter(|own| own.direction.is_output());
        outputs
            .flat_map(|own| own.whole)
            .filter(|part| part.register == register)
            .fold(0, |bits, part| bits | part.mask)
    }

    pub fn named_inputs(&self) -> Vec<Register> {
        self.registers(|own| own.direction.is_input() && own.class.is_none())
    }

    /// What a callee may overwrite. Nothing says which convention it has, so it is the target's own unless
    /// the block declares all of another and passes nothing where only the first would look.
    pub fn callee_writes(&self) -> &'a [Part] {
        let (conventions, inputs) = (&self.facts.conventions, self.named_inputs());
        let fits = |parts: &&Vec<Part>| {
            let has = |parts: &[Part], register| parts.iter().any(|part| part.register == register);
            self.declares(parts)
                && inputs.iter().all(|&input| has(parts, input) || !has(&conventions[0], input))
        };
        conventions.iter().find(fits).unwrap_or(&conventions[0])
    }

    fn declares(&self, parts: &[Part]) -> bool {
        parts.iter().all(|part| self.declared(part.register) != 0)
    }

    /// A block that declares all of another convention may be calling by that one.
    fn callee_area(&self) -> Range<i64> {
        let has_other = self.facts.conventions[1..].iter().any(|own| self.declares(own));
        match self.facts.home_area {
            bytes @ 1.. if !has_other => 0..bytes,
            _ => self.callee_save_area.clone(),
        }
    }

    fn registers(&self, is_wanted: impl Fn(&Bound) -> bool) -> Vec<Register> {
        let wanted = self.operands.iter().filter(|own| is_wanted(own));
        wanted.flat_map(|own| own.whole).map(|part| part.register).collect()
    }

    fn constant_parts(&self, operand: &Bound) -> Vec<(Part, u128)> {
        let Some(mut rest) = operand.constant else { return Vec::new() };
        let take = |part: &Part| {
            let own = rest;
            rest = rest.unbounded_shr(self.description.bits(part.register).into());
            (*part, own)
        };
        operand.value.iter().map(take).collect()
    }

    pub fn entry(&self, first_unmodelled: Register) -> Entry {
        let facts = self.facts;
        // A status register that the model does not follow flag by flag is taken as it comes.
        let statuses = facts.flags.iter().chain(facts.float_controls.iter().map(|own| &own.bits));
        let statuses = statuses.map(|part| part.register).filter(|&own| own >= first_unmodelled);
        let set_bits = |register| {
            let unset = facts.unset.iter().find(|part| part.register == register);
            Part { register, mask: !unset.map_or(0, |part| part.mask) }
        };
        let given =
            (facts.reserved.iter().chain(&facts.given).chain(&facts.frame_pointer).copied())
                .chain(statuses)
                .chain([self.description.convention.stack_pointer])
                .filter(|&register| self.in_register(register).next().is_none());
        let inputs = self.operands.iter().filter(|own| own.direction.is_input());
        let outputs = |is_named: bool| {
            let outputs = self
                .operands
                .iter()
                .filter(|own| own.direction.is_output() && own.class.is_none() == is_named);
            outputs.flat_map(|own| own.whole).copied().collect()
        };
        Entry {
            defined: given.map(set_bits).chain(inputs.flat_map(|own| own.value.clone())).collect(),
            zero: facts.zero.iter().map(|&(register, _)| register).collect(),
            constants: self.operands.iter().flat_map(|own| self.constant_parts(own)).collect(),
            arguments: self.named_inputs(),
            results: outputs(true),
            returned: [
                &facts.returned[..],
                &self.registers(|own| own.is_result && own.class.is_none()),
            ]
            .concat(),
            further_results: facts.further_results.clone(),
            callee_area: self.callee_area(),
            linkage: [&self.callee_save_area, &facts.caller_save_area, &facts.back_chain]
                .map(Range::clone)
                .into(),
            can_load_literals: facts.can_load_literals,
            frame_pointer: facts
                .frame_pointer
                .filter(|&own| self.in_register(own).next().is_none()),
            needs_aligned_stack: facts.needs_aligned_stack,
            allocated: self.registers(|own| own.class.is_some()),
            other_outputs: outputs(false),
            ..Entry::default()
        }
    }
}

/// `asm.register-operands.smaller-value`: a narrow value lies in the low bits.
fn value_bits(named: &Named, bits: Option<u16>, description: &Description) -> Parts {
    let Some(mut left) = bits.filter(|_| named.takes_narrow_values) else {
        return named.view.clone();
    };
    let take = |part: &Part| {
        let taken = left.min(description.bits(part.register).into());
        left -= taken;
        (taken > 0).then(|| Part { register: part.register, mask: mask(taken as u8) })
    };
    named.whole.iter().map_while(take).collect()
}
