//! An `asm!` block against what its options call for.

use super::Verdict;
use crate::listing::Listing;
use crate::model::Target;
use crate::model::inline_asm::AsmClaim;

pub fn judge(_claim: &AsmClaim, _symbol: &str, _listing: &Listing, _target: &Target) -> Verdict {
    unimplemented!()
}
