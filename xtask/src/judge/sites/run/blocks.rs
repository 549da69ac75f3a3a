//! How a run plays the `asm!` blocks of a function, in both its forms.
//!
//! A block with side effects is an event, and its outputs are chosen. A `pure` one may move, merge or
//! vanish, so it is played as some fixed function of its inputs.

use crate::judge::sites::template::{Binding, Fit};
use crate::judge::sites::{Tied, Translation};
use crate::listing::ir::{Action, AsmCall, AsmDirection, AsmPlace};
use crate::machine::{Function, MicroOp, Part, Site, digest, mask};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A name for more stands for a group of registers. Known bugs trace what LLVM makes of those.
const MOST_PARTS: usize = 8;

/// A block in the assembly.
pub struct Copy {
    /// Its index among the instructions of the graph.
    pub site: usize,
    /// The steps that it may be.
    pub steps: Vec<usize>,
}

pub struct Blocks {
    /// By their addresses.
    copies: FxHashMap<u64, Copy>,
    plans: FxHashMap<usize, Rc<Plan>>,
}

/// What holds for all copies of one block, and of those that are written just like it.
pub struct Plan {
    pub is_pure: bool,
    /// By their numbers in the template.
    pub operands: Vec<Operand>,
    /// What it declares to be lost, beside its outputs.
    pub clobbers: Vec<Part>,
    pub may_use_stack: bool,
    pub reads_memory: bool,
    pub fit: Fit,
    /// The first step that has this plan.
    first: usize,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub direction: AsmDirection,
    /// The input that shares the register of this output.
    pub tied_input: Option<usize>,
    pub seat: Seat,
    pub is_named: bool,
}

/// Where the value of an operand is. The number is its width.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seat {
    /// Each copy shows its one general register.
    Shown(u8),
    /// It fits a general register, but some copy does not tell which.
    Hidden(u8),
    /// In a register of another kind, whose values are not followed.
    Foreign,
    /// It is a symbol or a label.
    Text,
}

impl Copy {
    /// In the order of the text.
    pub fn all(tied: &Tied) -> Vec<Self> {
        let flow = &tied.translation.graph.flow;
        let steps = tied.points.all.iter().zip(&tied.ties.of_point).flat_map(|(point, ties)| {
            let site = flow.nodes[point.node].site.filter(|&site| is_block(&flow.sites[site]));
            let steps = if ties.is_empty() { &point.candidates[..] } else { ties };
            site.into_iter().flat_map(move |site| steps.iter().map(move |own| (site, own.step)))
        });
        let mut steps = steps.unique().into_group_map();
        let sites = flow.sites.iter().positions(is_block);
        sites.map(|site| Self { site, steps: steps.remove(&site).unwrap_or_default() }).collect()
    }
}

fn is_block(site: &Site) -> bool {
    site.instruction.operations.contains(&MicroOp::InlineAsm)
}

impl Blocks {
    /// `copies` are in the order of the text.
    pub fn new(translation: &Translation, code: &Function, mut copies: Vec<Copy>) -> Self {
        let steps = &translation.steps.steps;
        for copy in &mut copies {
            copy.steps.retain(|&step| translation.binding(copy.site, step).is_some());
        }
        let blocks = translation.sites.iter().filter_map(|&step| match &steps[step].action {
            Action::Block(block) => Some((step, block)),
            _ => None,
        });
        let likeness = |(_, block): &(usize, &'_ AsmCall)| {
            let operands = block.operands(translation.description.pointer_bits);
            let widths = operands.iter().map(|own| own.bits).collect_vec();
            digest((&block.template, &block.constraints, block.side_effect, widths))
        };
        let mut sites_of_step = copies
            .iter()
            .flat_map(|copy| copy.steps.iter().map(|&step| (step, copy.site)))
            .into_group_map();
        let mut plans = FxHashMap::default();
        for alike in blocks.into_group_map_by(likeness).into_values() {
            let bindings = alike.iter().flat_map(|&(step, _)| {
                let sites = sites_of_step.remove(&step).unwrap_or_default();
                sites.into_iter().filter_map(move |site| translation.binding(site, step))
            });
            let plan = Rc::new(Plan::new(translation, alike[0], &bindings.collect_vec()));
            plans.extend(alike.iter().map(|&(step, _)| (step, plan.clone())));
        }
        let addresses = code.sites.iter().filter(|own| is_block(own)).map(|site| site.address);
        Self { copies: addresses.zip(copies).collect(), plans }
    }

    pub fn plan(&self, step: usize) -> Option<&Rc<Plan>> {
        self.plans.get(&step)
    }

    pub fn copy_at(&self, address: u64) -> Option<&Copy> {
        self.copies.get(&address)
    }

    pub fn has_pure(&self) -> bool {
        self.plans.values().any(|plan| plan.is_pure)
    }
}

impl Plan {
    fn new(
        translation: &Translation,
        (first, block): (usize, &AsmCall),
        bindings: &[Rc<Binding>],
    ) -> Self {
        let description = translation.description;
        let operands = block.operands(description.pointer_bits);
        let is_general = |part: &Part| {
            description.registers().contains(&part.register)
                && description.bits(part.register) == description.word_bits
        };
        let seat = |number: usize| {
            let choices = || bindings.iter().map(|own| &own.registers[number]);
            let is_shown = !bindings.is_empty() && choices().all(|own| own.len() == 1);
            match (operands[number].place, operands[number].bits) {
                (AsmPlace::Symbol(_) | AsmPlace::Other, _) => Seat::Text,
                (_, Some(bits))
                    if bits <= description.word_bits && choices().flatten().all(is_general) =>
                {
                    if is_shown {
                        Seat::Shown(bits)
                    } else {
                        Seat::Hidden(bits)
                    }
                }
                _ => Seat::Foreign,
            }
        };
        let operand = |number: usize| Operand {
            direction: operands[number].direction,
            tied_input: operands.iter().position(|own| own.place == AsmPlace::Tied(number)),
            seat: seat(number),
            is_named: matches!(operands[number].place, AsmPlace::Named(_)),
        };
        let flags = block.clobbers().filter_map(|name| translation.flags.get(name));
        // A wider register is among the clobbers only where the target lacks it.
        let is_there = |part: &Part| {
            description.registers().contains(&part.register)
                && description.bits(part.register) <= description.word_bits
        };
        let named = block.clobbers().filter_map(|name| translation.syntax.names?.get(name));
        let named = named.filter(|own| own.whole.len() <= MOST_PARTS);
        let others = named.flat_map(|own| own.whole.iter().copied()).filter(is_there);
        Self {
            is_pure: !block.side_effect,
            operands: (0..operands.len()).map(operand).collect(),
            clobbers: flags.flatten().map(|&own| Part::whole(own)).chain(others).collect(),
            may_use_stack: block.align_stack,
            reads_memory: block.may("read"),
            fit: bindings.iter().map(|own| own.fit).min().unwrap_or(Fit::Unknown),
            first,
        }
    }

    pub fn outputs(&self) -> &[Operand] {
        &self.operands[..self.operands.partition_point(|own| own.direction != AsmDirection::Input)]
    }

    /// Each with its number.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, &Operand)> + Clone {
        self.operands.iter().enumerate().skip(self.outputs().len())
    }

    /// Stands for one call of a `pure` block. `input` gives the value of the operand with a number.
    pub fn call(&self, input: impl Fn(usize) -> Option<u128>) -> Option<u64> {
        let values = self.inputs().filter_map(|(number, own)| match own.seat {
            Seat::Shown(bits) => Some(input(number).map(|value| value & mask(bits))),
            _ => None,
        });
        Some(digest((self.first, values.collect::<Option<Vec<_>>>()?)))
    }

    /// Stands for that call among the ordinary stores before it, of which `written` has the bytes.
    pub fn witness(&self, call: u64, written: impl Iterator<Item = (u64, Option<u8>)>) -> u64 {
        let written = self.reads_memory.then_some(written).into_iter().flatten();
        written.map(digest).fold(call, u64::wrapping_add)
    }

    /// What such a call gives its output with `number`, if that can be played. It is often small, so
    /// that a test of it goes both ways.
    pub fn result(&self, call: u64, number: usize) -> Option<u128> {
        let Seat::Shown(bits) = self.operands[number].seat else { return None };
        let mut random = fastrand::Rng::with_seed(call.wrapping_add(number as u64));
        Some(if random.bool() { random.u128(..2) } else { random.u128(..) & mask(bits) })
    }
}
