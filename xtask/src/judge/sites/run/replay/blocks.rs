//! Plays a block in the registers that its instructions show.

use super::Replay;
use crate::judge::sites::run::blocks::{Copy, Operand, Plan, Seat};
use crate::judge::sites::run::coverage::Executed;
use crate::judge::sites::run::script::{Block, Kind};
use crate::judge::sites::template::{Binding, Fit};
use crate::listing::ir::AsmDirection;
use crate::machine::run::State;
use crate::machine::{Part, mask};
use crate::model::execution::Halt;
use crate::model::fault::Departure;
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

/// An output without a value is spoilt, as the declared flags are. One that shares its register with
/// an input, where that is not known, keeps the value of the input.
fn write_outputs(
    plan: &Plan,
    binding: &Binding,
    state: &mut State,
    value: impl Fn(usize) -> Option<u128>,
) {
    plan.flags.iter().for_each(|&flag| state.set(flag, !state.get(flag)));
    let outputs = plan.outputs().iter().enumerate().filter_map(|(number, own)| {
        let Seat::Shown(bits) = own.seat else { return None };
        Some((value(number), *binding.registers[number].first()?, bits))
    });
    for (value, part, bits) in outputs.sorted_by_key(|own| own.0.is_some()) {
        let (old, shift) = (state.get(part.register), part.mask.trailing_zeros());
        // The byte beside a byte may hold another value.
        let written = if bits == 8 { mask(8) << shift } else { part.mask };
        let new = value.map_or(!old, |own| own << shift);
        state.set(part.register, old & !written | new & written);
    }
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
        self.pure_calls.extend(call.filter(|_| !overwrites_input(plan, &binding, |_| true)));
        write_outputs(plan, &binding, state, |number| plan.result(call?, number));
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
        if overwrites_input(plan, &binding, |number| values[number].is_some()) {
            return Err(self.depart(Departure::SharedRegister, index, None));
        }
        self.binding = Some(binding.clone());
        self.end(index, state)?;
        write_outputs(plan, &binding, state, |number| values[number]);
        Ok(())
    }
}

/// Whether an `out` has the register of an input. An input without a value may have any.
fn overwrites_input(plan: &Plan, binding: &Binding, has_value: impl Fn(usize) -> bool) -> bool {
    let register = |number: usize| binding.registers[number].iter().exactly_one().ok().copied();
    let early = plan.outputs().iter().positions(|own| {
        own.direction == AsmDirection::EarlyOutput
            && own.tied_input.is_none()
            && own.seat != Seat::Foreign
    });
    let inputs = plan
        .inputs()
        .filter(|(number, own)| own.seat != Seat::Foreign && has_value(*number))
        .map(|own| own.0);
    let mut pairs =
        early.filter_map(register).cartesian_product(inputs.filter_map(register).collect_vec());
    pairs.any(|(output, input)| output.overlaps(input))
}
