//! Fetches the rust-src and rust-std that a run will need, so that a failed download does not come
//! after minutes of compiling.

use super::work::Work;
use super::{Pipeline, Selection, Subject};
use crate::compile::user_crate::{self, Request, Workspace};
use crate::matrix;
use crate::model::{Library, Scope, Target};
use crate::plan::{self, Chosen};
use crate::suite::Suite;
use crate::toolchain::Toolchain;
use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// Builds nothing.
pub fn libraries(toolchain: &Toolchain, selection: &Selection) -> Result<()> {
    match &selection.subject {
        Subject::BuiltIn | Subject::Suite(_) => for_cases(toolchain, selection),
        Subject::Crate(request) => for_crate(toolchain, &selection.scope, request),
    }
}

fn for_crate(toolchain: &Toolchain, scope: &Scope, request: &Request) -> Result<()> {
    // The run reports a manifest or a configuration that this compiler's cargo cannot read.
    let Ok(workspace) = Workspace::read(toolchain, &request.manifest) else { return Ok(()) };
    let targets = match scope.targets.is_empty() {
        true => user_crate::default_targets(toolchain, &workspace).unwrap_or_default(),
        false => scope.targets.clone(),
    };
    let scope = Scope { targets, ..scope.clone() };
    let by_triple = plan::choose(&scope, &toolchain.triples()?, &[], false)?.by_triple;
    for Chosen { profile, .. } in by_triple.iter().flatten().filter(|chosen| chosen.is_known) {
        // Likewise a target that the compiler cannot describe.
        let Ok(target) = toolchain.target(profile) else { continue };
        user_crate::fetch_libraries(toolchain, &workspace, request, &target)?;
    }
    Ok(())
}

fn for_cases(toolchain: &Toolchain, selection: &Selection) -> Result<()> {
    let (pipeline, by_triple) = Pipeline::new(toolchain, selection)?;
    let possible = [Library::Core, pipeline.suite.largest_library()];
    for chosen in by_triple.iter().flatten().filter(|chosen| chosen.is_known) {
        let triple = &chosen.profile.triple;
        if possible.iter().all(|&library| toolchain.has_origin_of(triple, library)) {
            continue;
        }
        // The run reports a target that the compiler cannot describe.
        let Ok(target) = toolchain.target(&chosen.profile) else { continue };
        for library in pipeline.libraries(chosen, target)? {
            toolchain.fetch_origin_of(triple, library)?;
        }
    }
    Ok(())
}

impl Pipeline<'_> {
    /// What the selected checks of one profile compile against.
    fn libraries(&self, chosen: &Chosen, target: Arc<Target>) -> Result<Vec<Library>> {
        let selected = |name: &str| self.selects(name, chosen);
        let written = self.suite.cases(&target, &self.toolchain.info, &selected).into_iter();
        let mut libraries =
            written.filter(|case| case.skip.is_none()).map(|case| case.setup.library).collect_vec();

        // Of the generated checks, only those for clang do without `core`.
        let for_clang = matrix::c11::cases(&target, &selected).into_iter();
        let for_clang: FxHashSet<_> =
            for_clang.flat_map(|case| case.checks).map(|check| check.name).collect();
        let for_rustc = |name: &str| selected(name) && !for_clang.contains(name);
        let generated =
            Work::plan(self.toolchain, target, chosen.extent, &Suite::default(), &for_rustc)?;
        libraries.extend(generated.names().next().map(|_| Library::Core));
        Ok(libraries.into_iter().unique().collect())
    }
}
