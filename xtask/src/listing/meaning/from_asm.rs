//! What a function's assembly means.

use super::flow::Flow;
use crate::model::Target;
use crate::model::meaning::Observation;
use std::collections::BTreeSet;

/// Reads the assembly of one target.
pub struct AsmReader<'a>(std::marker::PhantomData<&'a str>);

impl<'a> AsmReader<'a> {
    /// `None` if asmgate has no instruction tables for the target.
    pub fn new(_target: &Target) -> Option<Self> {
        None
    }

    pub fn flow(&mut self, _: &'a Observation, _: &BTreeSet<&String>) -> Flow {
        Flow::default()
    }
}
