//! Atomic operations against their architecture's rules.

use super::Verdict;
use crate::listing::Listing;
use crate::model::Target;
use crate::model::atomic::AtomicClaim;

pub struct Judge<'a> {
    _listing: &'a Listing<'a>,
}

impl<'a> Judge<'a> {
    pub fn new(_listing: &'a Listing<'a>, _target: &'a Target) -> Self {
        Self { _listing }
    }
    pub fn judge(&mut self, _claim: &AtomicClaim, _symbol: &str) -> Verdict {
        unimplemented!()
    }
}
