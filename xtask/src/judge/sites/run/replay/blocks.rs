//! Plays a block in the registers that its instructions show.

use super::Replay;
use crate::judge::sites::run::blocks::{Copy, Operand, Plan, Seat};
use crate::judge::sites::run::coverage::Executed;
use crate::judge::sites::run::memory::Cell;
use crate::judge::sites::run::script::{Block, Kind};
use crate::judge::sites::template::{Binding, Fit};
use crate::listing::ir::AsmDirection;
use crate::machine::run::State;
use crate::machine::{Part, digest, mask};
use crate::model::execution::Halt;
use crate::model::fault::Departure;
use crate::model::sites::Gap;
use itertools::Itertools;
use std::rc::Rc;

fn read(state: &State, part: Part) -> u128 {
    (state.get(part.register) & part.mask) >> part.mask.trailing_zeros()
}

/// Whether one of the registers that the operand may have passes `test`.
pub fn any_register(choices: &[Part], state: &State, test: impl Fn(u128) -> bool) -> bool {
    match choices {
        [] => state.description.registers().any(|own| test(state.get(own))),
        _ => choices.iter().any(|&part| test(read(state, part))),
    }
}

/// Gives the bits of `part` a value that nothing can have expected.
pub fn spoil(state: &mut State, part: Part, salt: usize) {
    let old = state.get(part.register);
    let is_flag = state.description.bits(part.register) == 1;
    let new = if is_flag { !old } else { fastrand::Rng::with_seed(digest((part, salt))).u128(..) };
    state.set(part.register, old & !part.mask | new & part.mask);
}

impl Replay<'_, '_, '_> {
    pub(super) fn play_block(&mut self, address: u64, state: &mut State) -> Result<(), Halt> {
        let (translation, blocks) = (self.subject.translation, &self.subject.blocks);
        let copy = blocks.copy_at(address).ok_or(Halt::Trap)?;
        self.trace.push(Executed::Block(copy.site));
        let mut plans = copy.steps.iter().filter_map(|&step| blocks.plan(step));
        if !blocks.has_pure() || (!copy.steps.is_empty() && plans.clone().all(|own| !own.is_pure)) {
            return self.play_event(copy, state);
        }
        let plan = plans.next().filter(|first| plans.all(|own| Rc::ptr_eq(own, first)));
        let plan = plan.ok_or(Halt::Trap)?;
        let binding = translation.binding(copy.site, copy.steps[0]).ok_or(Halt::Trap)?;
        let call = plan.call(|number| Some(read(state, *binding.registers[number].first()?)));
        let is_ordinary = |at: &u64| matches!(self.script.memory.get(at), Some(Cell::Ordinary(_)));
        let written = self.memory.iter().filter(|own| is_ordinary(own.0));
        let written = written.map(|(&address, &byte)| (address, Some(byte)));
        let is_sound = !shares_register(plan, &binding, |_| true);
        self.pure_calls.extend(call.filter(|_| is_sound).map(|own| plan.witness(own, written)));
        self.write_outputs(copy.steps[0], plan, &binding, state, |number| {
            plan.result(call?, number)
        });
        Ok(())
    }

    fn play_event(&mut self, copy: &Copy, state: &mut State) -> Result<(), Halt> {
        let (translation, blocks) = (self.subject.translation, &self.subject.blocks);
        let next = self.open().find(|(_, kind)| !matches!(kind, Kind::Access(_)));
        let Some((index, Kind::Block(Block { values }))) = next else {
            return Err(self.go_astray());
        };
        let step = self.script.events[index].step;
        let is_surely = |&other: &usize| {
            translation.binding(copy.site, other).is_some_and(|own| own.fit > Fit::Unknown)
        };
        let Some((plan, binding)) = blocks.plan(step).zip(translation.binding(copy.site, step))
        else {
            // If its text is that of no block, the site is not tied.
            return Err(if copy.steps.iter().any(is_surely) {
                self.skip(index)
            } else {
                Halt::Trap
            });
        };
        let is_placed = |(number, own): (usize, &Operand)| {
            !matches!(own.seat, Seat::Shown(_)) || binding.registers[number].len() == 1
        };
        if !copy.steps.contains(&step) && !plan.operands.iter().enumerate().all(is_placed) {
            return Err(Halt::Trap);
        }
        for (number, input) in plan.inputs() {
            let choices = &binding.registers[number];
            // A byte may be in the upper half of a register.
            if let (Seat::Shown(bits) | Seat::Hidden(bits), Some(due)) =
                (input.seat, values[number])
                && (bits > 8 || !choices.is_empty())
                && !any_register(choices, state, |own| (own ^ due) & mask(bits) == 0)
            {
                return Err(self.depart(Departure::Operand, index, None));
            }
        }
        if shares_register(plan, &binding, |number| values[number].is_some()) {
            return Err(self.depart(Departure::SharedRegister, index, None));
        }
        self.binding = Some(binding.clone());
        self.end(index, state)?;
        self.write_outputs(step, plan, &binding, state, |number| values[number]);
        Ok(())
    }

    /// All else that the block may write is spoilt. An output that shares its register with an input
    /// keeps the value of that, unless it can be given one.
    fn write_outputs(
        &mut self,
        step: usize,
        plan: &Plan,
        binding: &Binding,
        state: &mut State,
        value: impl Fn(usize) -> Option<u128>,
    ) {
        let (salt, mut given) = (self.trace.len(), Vec::new());
        plan.clobbers.iter().for_each(|&part| spoil(state, part, salt));
        for (number, output) in plan.outputs().iter().enumerate() {
            let [mut part] = binding.registers[number][..] else { continue };
            let is_in_model = state.description.registers().contains(&part.register);
            // The byte beside a byte may hold another value.
            if matches!(output.seat, Seat::Shown(8) | Seat::Hidden(8)) {
                part.mask = mask(8) << part.mask.trailing_zeros();
            }
            match (output.seat, output.tied_input) {
                (Seat::Shown(_), _) => given.extend(value(number).map(|own| (part, own))),
                (_, None) if is_in_model && output.is_named => {}
                _ => continue,
            }
            spoil(state, part, salt);
            self.spoilt.extend((output.seat == Seat::Foreign).then_some((part.register, step)));
        }
        for (Part { register, mask }, value) in given {
            state
                .set(register, state.get(register) & !mask | value << mask.trailing_zeros() & mask);
        }
        // Rust Reference, `asm.rules.stack-below-sp`. A misaligned stack harms only a block that makes
        // a call, and a known bug traces those.
        let top = state.stack_top();
        let is_aligned = top.is_multiple_of(state.description.convention.stack_alignment);
        self.doubts.extend((plan.may_use_stack && !is_aligned).then_some((step, Gap::Frame)));
        for distance in (1..=state.description.convention.red_zone).filter(|_| plan.may_use_stack) {
            let _ = state.write(top.wrapping_sub(distance), 8, digest((distance, salt)).into());
        }
    }
}

/// Whether an `out` or an `inout` has the register of another operand. An input without a value may
/// have any.
fn shares_register(plan: &Plan, binding: &Binding, has_value: impl Fn(usize) -> bool) -> bool {
    let placed = plan.operands.iter().enumerate().filter_map(|(number, own)| {
        let counts = own.seat != Seat::Foreign
            && (own.direction != AsmDirection::Input || has_value(number));
        Some((
            number,
            own,
            *binding.registers[number].iter().exactly_one().ok().filter(|_| counts)?,
        ))
    });
    let placed = placed.collect_vec();
    let early = placed.iter().filter(|own| own.1.direction == AsmDirection::EarlyOutput);
    early.cartesian_product(&placed).any(|(&(number, output, part), &(other, operand, own))| {
        number != other
            && output.tied_input != Some(other)
            && !(output.is_named && operand.is_named)
            && part.overlaps(own)
    })
}
