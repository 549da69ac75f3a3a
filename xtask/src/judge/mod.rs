//! Holds a listing against what was expected of it.

pub mod atomics;
pub mod exposure;
pub mod inline_asm;
pub mod known_bugs;
mod recording;
pub mod sites;
pub mod text;
pub mod user_code;

use crate::listing::Listing;
use crate::model::{Check, Expectation, Finding, Skip, SkipKind, Target};

/// What a judge says of one check.
#[derive(Debug, Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    /// The part that could not be judged.
    pub skip: Option<Skip>,
}

/// Judges the checks of one listing.
pub struct Judge<'a> {
    listing: &'a Listing<'a>,
    target: &'a Target,
    atomics: atomics::Judge<'a>,
    /// Made on first use. `None` inside if the architecture has no rules for `asm!`.
    inline_asm: Option<Option<inline_asm::Judge<'a>>>,
}

impl<'a> Judge<'a> {
    pub fn new(listing: &'a Listing<'a>, target: &'a Target) -> Self {
        Self { listing, target, atomics: atomics::Judge::new(listing, target), inline_asm: None }
    }

    pub fn judge(&mut self, check: &Check) -> Verdict {
        let symbol = check.symbol.as_deref();
        match &check.expectation {
            Expectation::Atomic(claim) => self.atomics.judge(claim, symbol.unwrap_or_default()),
            Expectation::InlineAsm(claim) => {
                match self
                    .inline_asm
                    .get_or_insert_with(|| inline_asm::Judge::new(self.listing, self.target))
                {
                    Some(judge) => judge.judge(claim, symbol.unwrap_or_default()),
                    None => {
                        let skip =
                            Skip::new(SkipKind::Unsupported, "no asm! rules for this architecture");
                        Verdict { skip: Some(skip), ..Verdict::default() }
                    }
                }
            }
            Expectation::Text(claim) => text::judge(claim, symbol, self.listing, self.target),
        }
    }
}
