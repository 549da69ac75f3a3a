//! AVR: one core that runs in order, so only interrupts matter.

use crate::arch::atomic_rules::prelude::*;

static INTERRUPTS: Rule = Rule {
    name: "avr-interrupts",
    meaning: "An access of several bytes is made with interrupts masked, and their state is then restored",
    basis: Basis::Derived,
    source: "The core moves one byte at a time and can be interrupted between any two instructions",
};

static MAPPING: Mapping =
    Mapping { rule: &INTERRUPTS, requirements: &[], barriers: &[], marks: &[] };

const SYNCHRONISING: &[&str] = &["cli|sei"];

pub fn rules(_target: &Target) -> Option<AtomicRules> {
    Some(AtomicRules::new(SYNCHRONISING, &MAPPING, W8))
}
