//! Decides what each known bug that hits a crate does to the run.

use super::unit::Survey;
use crate::compile::user_crate::{Build, Unit, View};
use crate::judge::known_bugs;
use crate::judge::user_code::interface;
use crate::judge::user_code::reach::{References, Unreached, may_reexport};
use crate::judge::user_code::unseen::{self, Seen};
use crate::listing::ir;
use crate::model::{Harm, Standing, without_ordinal};
use anyhow::{Context, Result, bail};
use itertools::Itertools;

/// Refuses a name that no entry has, since a slip would otherwise look like a bug that stays.
pub fn check_allowed(allowed: &[String]) -> Result<()> {
    let rules = || <crate::model::audit::Rule as strum::IntoEnumIterator>::iter().map(<&str>::from);
    let names = || known_bugs::all().iter().map(|bug| &*bug.name).chain(rules());
    let Some(unknown) = allowed.iter().find(|name| !names().contains(name.as_str())) else {
        return Ok(());
    };
    let likeness = |name: &&str| strsim::sorensen_dice(name, &unknown.to_lowercase());
    let nearest = names().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
    bail!(
        "cannot allow `{unknown}`: no known bug or rule of `audit` has that name; did you mean `{nearest}`?"
    )
}

/// `surveys` are those of `units`.
pub fn weigh(
    build: &Build,
    units: &[Unit],
    surveys: &mut [Survey],
    allowed: &[String],
) -> Result<()> {
    let is_hit = |survey: &Survey| {
        survey.outcomes.iter().flat_map(|own| &own.findings).any(|own| own.known_bug.is_some())
    };
    // Every listing is read again for this, so it is done only if the answer matters.
    let unreached = match surveys.iter().any(is_hit) {
        true => unreached(build, units, surveys).context("cannot tell what the crate reaches")?,
        false => None,
    };
    for (unit, survey) in units.iter().zip(surveys) {
        for outcome in &mut survey.outcomes {
            let path = without_ordinal(&outcome.name[unit.label.len() + 1..]);
            let is_unreached =
                !unit.is_selected && unreached.as_ref().is_some_and(|own| own.has_function(path));
            for finding in &mut outcome.findings {
                let is_unreached = is_unreached
                    || unreached.as_ref().is_some_and(|own| own.has_site(path, finding));
                let bug = finding.known_bug.as_deref().and_then(known_bugs::named);
                finding.standing = bug.map(|bug| match bug.harm {
                    _ if is_unreached => Standing::Unreachable,
                    Harm::LostProgress | Harm::Cost => Standing::Tolerated,
                    _ if allowed.iter().any(|name| *name == *bug.name) => Standing::Allowed,
                    Harm::WrongBehaviour => Standing::Fails,
                });
            }
        }
    }
    Ok(())
}

/// `None` if the listings do not show all that the selected packages can reach.
fn unreached(build: &Build, units: &[Unit], surveys: &[Survey]) -> Result<Option<Unreached>> {
    let seen = surveys.iter().flat_map(|survey| &survey.seen).collect_vec();
    for (unit, survey) in units.iter().zip(surveys).filter(|(unit, _)| unit.is_selected) {
        if is_open(unit, survey, units, &seen)? {
            return Ok(None);
        }
    }
    let mut references = References::default();
    for unit in units {
        let further = [
            unit.is_selected_library().then_some(View::Whole),
            unit.may_lose_hooks()?.then_some(View::BeforeLto),
        ];
        for view in further.into_iter().flatten().chain([View::AsBuilt]) {
            let listings = build.viewer(unit).view(view, None)?;
            if !listings.errors.is_empty() {
                return Ok(None);
            }
            for module in listings.modules() {
                let text = module?.ir;
                let module = ir::Module::parse(&text);
                match view {
                    View::BeforeLto => references.add_hooks(&module),
                    _ => references.add(&module, unit.is_selected.then_some(&unit.name)),
                }
            }
        }
    }
    Ok(Some(references.unreached()))
}

/// Whether a library's users can get through it to code that its own listings do not name.
fn is_open(unit: &Unit, survey: &Survey, units: &[Unit], seen: &[&Seen]) -> Result<bool> {
    if !unit.is_selected_library() {
        return Ok(unit.kind == "dylib");
    }
    let seen = seen.iter().copied().filter(|seen| seen.is_of(&unit.name)).collect_vec();
    let dependencies = units.iter().filter(|own| !own.is_selected).map(|own| &*own.name);
    let sources = unit.sources()?;
    Ok(unseen::hides_references(&survey.bodies, &seen)
        || survey.has_leading_constant
        || may_reexport(&sources, &dependencies.collect_vec())
        || interface::names_dependency(&sources, unit.dependencies()))
}
