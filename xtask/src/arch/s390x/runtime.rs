//! s390x: how a freestanding probe starts, reports and stops.

use crate::arch::runtime::Runtime;
use crate::model::Target;

pub fn runtime(_target: &Target) -> Option<Runtime> {
    None
}
