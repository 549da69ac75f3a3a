//! s390x: instruction classes and ordering rules.

use crate::arch::machine::Machine;
use crate::model::Target;

pub fn machine(_target: &Target) -> Option<Machine> {
    None
}
