//! Drives the stages for a user's crate.

use crate::compile::user_crate::Request;
use crate::model::{Detail, Run, Scope};
use crate::toolchain::Toolchain;
use anyhow::{Result, bail};

pub fn run(_: &Toolchain, _: &Scope, _: &Request, _: Detail) -> Result<Run> {
    bail!("crates are not supported yet")
}
