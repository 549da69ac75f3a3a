//! Drives the stages for `audit`.

mod collecting;
mod features;
pub mod judging;
mod places;

use super::user_crate::sources::Sources;
use crate::compile::user_crate::{Build, Request, Unit, Workspace};
use crate::listing::ir::template::outline;
use crate::model::audit::{Audited, Input, Promise, Unreadable, Verdict, Written};
use crate::model::{Problem, Profile, Scope, Target};
use crate::toolchain::{Toolchain, progress};
use anyhow::{Result, bail, ensure};
use features::{Added, Widening};
use indexmap::IndexSet;
use itertools::Itertools;
use places::Places;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::Path;

#[derive(Default)]
pub struct Found {
    pub targets: Vec<String>,
    pub blocks: Vec<Audited>,
    pub problems: Vec<Problem>,
}

pub fn run(toolchain: &Toolchain, scope: &Scope, request: &Request) -> Result<Found> {
    let workspace = Workspace::read(toolchain, &request.manifest)?;
    let mut found = Found::default();
    for chosen in super::user_crate::choose(toolchain, scope, &workspace)?.0 {
        let name = &chosen.profile.name;
        let audit = || {
            ensure!(chosen.is_known, "this compiler does not have the target");
            profile(toolchain, &workspace, request, &chosen.profile)
        };
        match audit() {
            Ok(blocks) => {
                found.targets.push(name.clone());
                found
                    .blocks
                    .extend(blocks.into_iter().filter(|own| scope.selects(&own.function, "")));
            }
            Err(error) => found.problems.push(Problem {
                profile: Some(name.clone()),
                ..Problem::new(format!("{error:#}"))
            }),
        }
    }
    Ok(found)
}

fn profile(
    toolchain: &Toolchain,
    workspace: &Workspace,
    request: &Request,
    asked: &Profile,
) -> Result<Vec<Audited>> {
    let (manifest, version) = (request.manifest.display(), toolchain.info.version());
    progress::note(&format!("building {manifest} for {} with rustc {version}", asked.name));
    let target = toolchain.target(asked)?;
    let build = Build::new(toolchain, workspace, request, &target)?;
    let units = match &build.units {
        Ok(units) => units,
        Err(refusal) => bail!("{}\n{}", build.cannot_build(), refusal.details),
    };
    let actual = units
        .iter()
        .find(|unit| unit.is_selected)
        .map_or_else(|| asked.clone(), |unit| unit.profile(asked));
    of_build(toolchain, &*toolchain.target(&actual)?, &build, units, |_| true)
}

/// For `gate`. `holders` are the units whose code has a block. It may be inlined from any package that
/// has one in its sources.
pub fn broken_promises(
    toolchain: &Toolchain,
    target: &Target,
    build: &Build,
    units: &[Unit],
    holders: &[&Unit],
) -> Result<BTreeSet<(Promise, String)>> {
    let may_have_written = |unit: &Unit| {
        holders.iter().any(|holder| holder.label == unit.label)
            || (!holders.is_empty()
                && unit.sources().is_ok_and(|texts| texts.iter().any(|text| text.contains("asm!"))))
    };
    let blocks = of_build(toolchain, target, build, units, may_have_written)?;
    let of_block = |own: &Audited| {
        own.broken_promises()
            .map(|promise| (promise, outline(&own.block.text().join(""))))
            .collect_vec()
    };
    Ok(blocks.iter().flat_map(of_block).collect())
}

/// The blocks in the functions of those `units` that are `wanted`, the selected packages' first.
fn of_build(
    toolchain: &Toolchain,
    target: &Target,
    build: &Build,
    units: &[Unit],
    wanted: impl Fn(&Unit) -> bool + Sync,
) -> Result<Vec<Audited>> {
    let read = |unit| {
        Ok(collecting::blocks(build, unit)?.into_iter().map(|block| (unit, block)).collect_vec())
    };
    let mut found = units
        .par_iter()
        .with_max_len(1)
        .filter(|unit| wanted(unit))
        .map(read)
        .collect::<Result<Vec<_>>>()?
        .concat();
    if let Some(set) = crate::arch::audit::of(target) {
        let blocks = found.iter_mut().filter_map(|(_, block)| block.as_mut().ok());
        for name in blocks.flat_map(|written| written.block.named_registers()) {
            *name = set.facts().names.usual(name).to_owned();
        }
    }
    let is_unevaluated = |written: &Written| {
        written.block.inputs().any(|own| matches!(own, Input::Unevaluated { .. }))
    };
    let widening = Widening::of(target);
    let holders = found.iter().map(|(unit, _)| *unit).unique_by(|unit| &unit.label);
    let widened =
        holders.filter(|unit| widening.may_be_in(unit)).map(|unit| &unit.label).collect_vec();
    let needs_features = |unit: &Unit, written: &Written| {
        widened.contains(&&unit.label) || widening.concerns(&written.block)
    };
    let needs_ir = |unit: &Unit, written: &Written| {
        written.constants.literals.is_none()
            || is_unevaluated(written)
            || needs_features(unit, written)
    };
    let writers = found
        .iter()
        .filter(|(unit, block)| block.as_ref().is_ok_and(|own| needs_ir(unit, own)))
        .map(|(unit, _)| *unit);
    let templates =
        collecting::templates(build, &writers.unique_by(|unit| &unit.label).collect_vec(), units)?;
    for (unit, block) in &mut found {
        if let Some(written) = block.as_mut().ok().filter(|own| is_unevaluated(own)) {
            written.block = templates.evaluate(&unit.name, written);
        }
    }

    // Equal blocks are judged once.
    let mut jobs = IndexSet::<(judging::Job, Added)>::new();
    let instances = found.iter().map(|(unit, block)| {
        let Ok(written) = block else { return Vec::new() };
        let known = match &written.constants.literals {
            Some(literals) => vec![literals.clone()],
            None => templates.instances(&unit.name, written),
        };
        let constants = known.into_iter().map(Some).pad_using(1, |_| None);
        let added = match needs_features(unit, written) {
            true => widening.added(&templates, unit, written),
            false => Added::default(),
        };
        constants.map(|own| jobs.insert_full(((&written.block, own), added.clone())).0).collect()
    });
    let instances = instances.collect_vec();
    let verdicts = features::judge(toolchain, target, &jobs.into_iter().collect_vec())?;

    let original = |path: &Path| build.original(path);
    let mut places =
        Places { build, units, sources: Sources::new(&original), target: target.name() };
    let locate = |((unit, block), jobs): ((&Unit, Result<Written, String>), Vec<usize>)| {
        let verdict = jobs.into_iter().map(|job| verdicts[job].clone()).reduce(Verdict::and);
        let written = block.unwrap_or_else(|function| Written { function, ..Written::default() });
        places.locate(unit, written, verdict.unwrap_or(Verdict::unreadable(Unreadable::Mir)))
    };
    let mut blocks = found.into_iter().zip(instances).map(locate).collect_vec();
    // A library that is built again for its tests has the same blocks.
    let place = |own: &Audited| {
        (
            own.is_dependency,
            own.package.clone(),
            own.location.file.clone(),
            own.location.line,
            own.column,
            own.function.clone(),
        )
    };
    blocks.sort_by_cached_key(place);
    let is_built_twice = !units.iter().map(|unit| (&unit.name, &unit.package_folder)).all_unique();
    Ok(match is_built_twice {
        true => blocks.into_iter().unique_by(|own| (place(own), own.block.clone())).collect(),
        false => blocks,
    })
}
