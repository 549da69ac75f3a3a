//! Finds the blocks of a build, and the values of their constants.

use crate::audit::constants::Templates;
use crate::compile::user_crate::{Build, Unit, View};
use crate::listing::mir;
use crate::model::audit::Written;
use anyhow::{Context, Result, bail};
use itertools::Itertools;

/// A block that could not be read is given by its function alone.
pub fn blocks(build: &Build, unit: &Unit) -> Result<Vec<Result<Written, String>>> {
    let read = |view| {
        let listings = build.viewer(unit).view(view, None)?;
        if let Some(error) = listings.errors.first() {
            bail!("cannot get the MIR of {}: {}", unit.label, error.message);
        }
        Ok(mir::blocks(
            &listings.mir()?.with_context(|| format!("rustc wrote no MIR for {}", unit.label))?,
        ))
    };
    let located = read(View::LocatedMir);
    if !unit.sees_unlocking() {
        return located;
    }
    // The compiler gives places only when it is unlocked, and this crate may then choose other blocks.
    let last_name = |own: &Written| own.function.rsplit("::").next().map(str::to_owned);
    let mut places = located.into_iter().flatten().flatten().into_group_map_by(last_name);
    let mut blocks = read(View::PlainMir)?;
    for written in blocks.iter_mut().flatten() {
        let Some(others) = places.get_mut(&last_name(written)) else { continue };
        // A locked compiler leaves out the modules where a name is unique.
        let is_namesake = |own: &Written| own.function.ends_with(&written.function);
        let twin =
            match others.iter().position(|own| is_namesake(own) && own.block == written.block) {
                Some(same) => Some(others.remove(same)),
                None => others.iter().find(|own| is_namesake(own)).cloned(),
            };
        if let Some(twin) = twin {
            (written.function, written.span) = (twin.function, twin.span);
        }
    }
    Ok(blocks)
}

/// The templates in the unoptimised IR of `writers`, which has their unused functions too, and in what
/// was built of `users`, which may instantiate generic ones.
pub fn templates(build: &Build, writers: &[&Unit], users: &[Unit]) -> Result<Templates> {
    let mut templates = Templates::default();
    for unit in writers {
        build.viewer(unit).view(View::Outline, None)?.ir()?.inspect(|ir| templates.add(ir));
    }
    for listings in users
        .iter()
        .filter(|_| !writers.is_empty())
        .filter_map(|unit| build.viewer(unit).left_by_build())
    {
        for module in listings.modules().flatten().filter(|module| module.ir.contains(" asm ")) {
            templates.add(&module.ir);
        }
    }
    Ok(templates)
}
