//! Drives the stages for a user's crate.

mod callees;
mod functions;
mod hits;
mod kept;
mod pinning;
pub(super) mod sources;
mod unit;
mod verdicts;

use super::{Selection, Subject};
use crate::arch;
use crate::compile::user_crate::{self, Build, Request, Workspace};
use crate::judge::known_bugs;
use crate::judge::user_code::Packages;
use crate::model::{
    BugNote, Built, Detail, Judge, Outcome, Problem, Profile, Run, Scope, Target, without_ordinal,
};
use crate::plan::{self, Chosen, Share};
use crate::toolchain::{Toolchain, progress};
use anyhow::{Context, Result, bail};
pub use hits::check_allowed;
use itertools::Itertools;
use kept::Kept;
use rayon::prelude::*;
use std::path::Path;
use std::sync::Arc;

impl Selection {
    /// For a run that is saved or compared.
    pub fn keep_spares(&mut self) {
        if let Subject::Crate(request) = &mut self.subject {
            request.keeps_spares = true;
        }
    }

    /// The same selection for the second compiler of a comparison. A function of a crate that has
    /// lost its only atomic is then compared, where it would otherwise look as if it had gone.
    pub fn after(&self, first: &Run) -> Self {
        let mut selection = self.clone();
        if let Subject::Crate(request) = &mut selection.subject {
            request.partners = first.outcomes.iter().map(Outcome::id).collect();
        }
        selection
    }
}

pub fn run(toolchain: &Toolchain, scope: &Scope, request: &Request, detail: Detail) -> Result<Run> {
    check_allowed(&request.allowed)?;
    let workspace = Workspace::read(toolchain, &request.manifest)?;
    let (profiles, share) = choose(toolchain, scope, &workspace)?;
    let job = Job { toolchain, workspace, request, scope, share, detail };
    let mut run = job.empty_run();
    for Chosen { profile, is_known, .. } in profiles {
        if !is_known {
            run.outcomes.push(Outcome::missing_target(&profile.into()));
            continue;
        }
        match job.profile(&profile) {
            Ok(Judged { target, outcomes, built, plain_functions, spares }) => {
                run.spares.extend(spares);
                run.plain_functions.extend(plain_functions);
                run.built.extend(built.map(|built| (profile.name.clone(), built)));
                run.bugs.extend(known_bugs::in_crate(&outcomes, &target, &toolchain.info));
                run.problems.extend(job.nothing_found(&profile, &outcomes));
                run.outcomes.extend(outcomes);
                run.targets.push(target);
            }
            Err(error) => run.problems.push(Problem {
                profile: Some(profile.name),
                ..Problem::new(format!("{error:#}"))
            }),
        }
    }
    put_in_order(&mut run);
    run.bugs = BugNote::merged(run.bugs);
    if run.outcomes.is_empty() && run.problems.is_empty() && scope.partition.is_none() {
        if !scope.filters.is_empty() {
            return super::nothing_selected(scope);
        }
        bail!(
            "nothing is selected: no function of {} or its dependencies holds an atomic or an `asm!` on {}",
            request.manifest.display(),
            run.targets.iter().map(|target| target.name()).join(", ")
        );
    }
    Ok(run)
}

/// Sorts the outcomes, and leaves one of each id.
fn put_in_order(run: &mut Run) {
    run.sort();
    run.outcomes.dedup_by(|a, b| a.name == b.name && a.profile.name == b.profile.name);
}

/// Sorted by name. A triple means what it means to cargo, and brings no other profile along.
pub(super) fn choose(
    toolchain: &Toolchain,
    scope: &Scope,
    workspace: &Workspace,
) -> Result<(Vec<Chosen>, Share)> {
    let mut targets = match scope.targets.is_empty() {
        true => user_crate::default_targets(toolchain, workspace)?,
        false => scope.targets.clone(),
    };
    for path in targets.iter_mut().filter(|target| Profile::is_custom(target)) {
        let found =
            Path::new(path).canonicalize().with_context(|| format!("cannot find {path}"))?;
        *path = found.to_string_lossy().into_owned();
    }
    let asked = Scope { targets, ..scope.clone() };
    let profiles = plan::choose(&asked, &toolchain.triples()?, &[], false)?;
    let is_asked = |profile: &Profile| {
        !asked.targets.contains(&profile.triple)
            || asked.targets.contains(&profile.name)
            || *profile == arch::base_profile(&profile.triple)
    };
    let mut chosen = profiles.by_triple.concat();
    chosen.retain(|chosen| is_asked(&chosen.profile));
    for Chosen { profile, .. } in
        chosen.iter_mut().filter(|c| Profile::is_custom(&c.profile.triple))
    {
        // An id must not depend on where the checkout lies.
        let name = Path::new(&profile.triple).file_name().unwrap_or_default();
        profile.name = name.to_string_lossy().into_owned();
    }
    chosen.sort_by(|a, b| a.profile.name.cmp(&b.profile.name));
    Ok((chosen, profiles.share))
}

struct Job<'a> {
    toolchain: &'a Toolchain,
    workspace: Workspace,
    request: &'a Request,
    scope: &'a Scope,
    share: Share,
    detail: Detail,
}

/// What one profile adds to a run.
struct Judged {
    target: Arc<Target>,
    outcomes: Vec<Outcome>,
    /// Only for a run that is saved or compared.
    built: Option<Built>,
    /// Likewise.
    plain_functions: Vec<String>,
    /// Likewise.
    spares: Vec<Outcome>,
}

impl Judged {
    fn new(target: Arc<Target>, outcomes: Vec<Outcome>, built: Option<Built>) -> Self {
        Self { target, outcomes, built, plain_functions: Vec::new(), spares: Vec::new() }
    }
}

impl Job<'_> {
    fn empty_run(&self) -> Run {
        Run {
            compiler: self.toolchain.info.clone(),
            judge: Judge::Model,
            scope: self.scope.clone(),
            targets: Vec::new(),
            outcomes: Vec::new(),
            problems: Vec::new(),
            bugs: Vec::new(),
            built: Default::default(),
            plain_functions: Default::default(),
            spares: Vec::new(),
        }
    }

    /// A default target without any function must not pass. `matching` sees to a `--target`, since it
    /// may stand for several profiles.
    fn nothing_found(&self, profile: &Profile, outcomes: &[Outcome]) -> Option<Problem> {
        let Scope { partition, targets, filters, .. } = self.scope;
        if partition.is_some() || !targets.is_empty() || !outcomes.is_empty() {
            return None;
        }
        let why = match filters.is_empty() {
            true => "no function holds an atomic or an `asm!`",
            false => "the filters select no function that holds an atomic or an `asm!`",
        };
        let message = format!("nothing is judged on {}: {why}", profile.name);
        Some(Problem { profile: Some(profile.name.clone()), ..Problem::new(message) })
    }

    fn profile(&self, asked: &Profile) -> Result<Judged> {
        let Self { toolchain, request, scope, share, .. } = *self;
        progress::note(&format!(
            "building {} for {} with rustc {}",
            request.manifest.display(),
            asked.name,
            toolchain.info.version()
        ));
        let target = toolchain.target(asked)?;
        let build = Build::new(toolchain, &self.workspace, request, &target)?;
        let mut built = (self.detail == Detail::Everything).then(|| build.inputs()).transpose()?;
        let units = match &build.units {
            Ok(units) => units,
            // With nothing to compare it to, a refusal only means that nothing can be judged.
            Err(refusal) if self.detail == Detail::Findings => {
                bail!("{}\n{}", build.cannot_build(), refusal.details)
            }
            Err(refusal) => {
                let outcomes = vec![Outcome::refused_build(&target.profile, refusal.finding())];
                return Ok(Judged::new(target.clone(), outcomes, built));
            }
        };
        let selected = || units.iter().filter(|unit| unit.is_selected);
        // The rules follow the features that the user's rustflags chose.
        let actual = selected().next().map_or_else(|| asked.clone(), |unit| unit.profile(asked));
        let target = toolchain.target(&actual)?;
        let kept = Kept::new(self, &build, &target)?;
        if let Some(outcomes) = kept.recall() {
            return Ok(Judged::new(target, outcomes, built));
        }
        let id = |name: &str| format!("{name}@{}", asked.name);
        let partners =
            request.partners.iter().filter_map(|id| id.strip_suffix(&format!("@{}", asked.name)));
        let packages =
            units.iter().map(|unit| (&*unit.package, &*unit.package_folder)).collect_vec();
        let context = unit::Context {
            target: &target,
            compiler: &toolchain.info,
            detail: self.detail,
            is_selected: &|name| scope.selects(name, &asked.name) && share.holds(name),
            partners: partners.map(without_ordinal).collect(),
            keeps_spares: request.keeps_spares,
            original: &|path| build.original(path),
            packages: Packages {
                selected: selected().map(|unit| &*unit.package_folder).collect(),
                all: units.iter().map(|unit| &*unit.package_folder).collect(),
            },
            file_names: &|path| sources::portable_name(path, packages.iter().copied()),
            crates: units.iter().map(|unit| &*unit.name).collect(),
            libraries: selected()
                .filter(|unit| unit.is_selected_library())
                .map(|unit| &*unit.name)
                .collect(),
        };
        let surveys = units
            .par_iter()
            .with_max_len(1)
            .map(|unit| unit::survey(unit, &build.viewer(unit), &context));
        let mut surveys = surveys.collect::<Result<Vec<_>>>()?;
        hits::weigh(&build, units, &mut surveys, &request.allowed)?;
        if let Some(built) = &mut built {
            let has_block =
                |own: &Outcome| own.observation().is_some_and(|code| code.asm.contains("#APP"));
            let holders = units
                .iter()
                .zip(&surveys)
                .filter(|(_, survey)| survey.outcomes.iter().any(has_block));
            let holders = holders.map(|(unit, _)| unit).collect_vec();
            built.broken_promises =
                super::audit::broken_promises(toolchain, &target, &build, units, &holders)?;
        }
        let seen = surveys.iter().flat_map(|survey| &survey.seen).collect_vec();
        let libraries = units.iter().zip(&surveys).filter(|(_, survey)| !survey.bodies.is_empty());
        let unseen =
            libraries.flat_map(|(unit, survey)| unit::unseen(unit, survey, &seen, &context));
        let unseen = unseen.collect_vec();
        let plain_functions = surveys
            .iter()
            .flat_map(|survey| &survey.plain_functions)
            .map(|name| id(name))
            .collect();
        let spares = surveys.iter_mut().flat_map(|survey| survey.spares.drain(..)).collect();
        let outcomes =
            surveys.into_iter().flat_map(|survey| survey.outcomes).chain(unseen).collect_vec();
        kept.remember(&outcomes)?;
        Ok(Judged { target: target.clone(), outcomes, built, plain_functions, spares })
    }
}
