//! What a function's assembly means.

use super::flow::Flow;
use crate::model::Target;
use crate::model::meaning::Observation;
use std::collections::BTreeSet;

pub fn asm_flow(_: &Observation, _: &Target, _: &BTreeSet<&String>) -> Option<Flow> {
    None
}
