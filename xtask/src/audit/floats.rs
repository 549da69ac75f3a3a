//! The rule for the rounding mode and the other settings of floating-point arithmetic.
//!
//! The Reference leaves registers that no operand can name to the target. By the documentation of
//! `core::arch`, at `_mm_setcsr` and at `riscv_shared`, Rust assumes the default settings, and a block that
//! needs others must restore them before its end.

use super::subject::Subject;
use crate::arch::audit::FloatControl;
use crate::machine::Source;
use crate::machine::follow::State;
use crate::model::audit::{Breach, Finding};
use itertools::Itertools;

pub fn findings(subject: &Subject) -> Vec<Finding> {
    let pairs =
        subject.facts.float_controls.iter().cartesian_product(subject.exits().collect_vec());
    let found = pairs.filter_map(|(control, exit)| left_changed(subject, control, &exit.state));
    // One path on which it is certain says all.
    found.max_by(|a, b| a.breach.cmp(&b.breach)).into_iter().collect()
}

fn left_changed(subject: &Subject, control: &FloatControl, exit: &State) -> Option<Finding> {
    let register = control.bits.register;
    let (before, after) = (subject.record.start.get(register), exit.get(register));
    let changed = subject.words.difference(before, after) & control.bits.mask;
    let (known, ones) = subject.words.known_bits(after);
    let is_other = changed & known & (ones ^ control.default) != 0;
    let breach = Breach::FloatControl {
        is_certain: is_other && control.is_used,
        name: subject.name(register),
    };
    (is_other || changed & !known != 0).then(|| subject.finding(breach, exit.changer(register)))
}

/// Whether the instruction moves to or from a register of settings that the block changes and puts back.
pub fn moves_restored_settings(subject: &Subject, site: usize) -> bool {
    let instruction = &subject.code.steps[site].instruction;
    let inputs = instruction.operations.iter().flat_map(|own| own.inputs());
    let values = inputs.chain(instruction.writes.iter().map(|&(_, value)| value)).collect_vec();
    subject.facts.float_controls.iter().map(|own| own.bits.register).any(|register| {
        let is_moved = instruction.writes.iter().any(|&(own, _)| own == register)
            || values.iter().any(|own| own.source == Source::Register(register));
        is_moved && subject.record.first_changer(register).is_some() && subject.keeps(register)
    })
}
