//! A function's code to what the gate compares.

use super::Listing;
use crate::model::Target;
use crate::model::meaning::Observation;
use std::sync::Arc;

/// Observes the functions of one listing, sharing the work between equal ones.
pub struct Observer<'a> {
    listing: &'a Listing<'a>,
}

impl<'a> Observer<'a> {
    pub fn new(listing: &'a Listing<'a>, _target: &'a Target) -> Self {
        Self { listing }
    }

    /// `None` stands for the whole output.
    pub fn observe(&mut self, symbol: Option<&str>) -> Arc<Observation> {
        let ir = self.listing.ir.as_ref().and_then(|ir| {
            symbol.map_or_else(|| Some(ir.text()), |symbol| ir.function_text(symbol))
        });
        let asm = self.listing.asm.as_ref().and_then(|asm| {
            symbol.map_or_else(|| Some(asm.text()), |symbol| asm.function_text(symbol))
        });
        Arc::new(Observation { ir: ir.unwrap_or_default(), asm: asm.unwrap_or_default() })
    }
}
