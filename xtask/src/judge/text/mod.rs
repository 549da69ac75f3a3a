//! Check lines against IR and assembly text.

use super::Verdict;
use crate::listing::Listing;
use crate::model::Target;
use crate::model::checks::TextClaim;

pub fn judge(
    _claim: &TextClaim,
    _symbol: Option<&str>,
    _listing: &Listing,
    _target: &Target,
) -> Verdict {
    unimplemented!()
}
