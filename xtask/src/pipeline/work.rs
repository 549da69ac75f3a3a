//! The selected checks of one target, and running them.

use super::batch;
use crate::compile::ui;
use crate::model::{Case, CompilerInfo, Detail, Outcome, Target};
use crate::plan::{self, Batch, Extent};
use crate::suite::Suite;
use crate::toolchain::Toolchain;
use crate::{execute, matrix};
use itertools::Itertools;
use rayon::prelude::*;
use std::sync::Arc;

pub struct Work {
    pub target: Arc<Target>,
    cases: Vec<Case>,
    ui: Vec<Arc<str>>,
    probes: Vec<Arc<str>>,
}

enum Job {
    Batch(Batch),
    Ui(Vec<Arc<str>>),
    Probes(Vec<Arc<str>>),
}

impl Work {
    pub fn plan(
        target: Arc<Target>,
        extent: Extent,
        suite: &Suite,
        compiler: &CompilerInfo,
        selected: &dyn Fn(&str) -> bool,
    ) -> Self {
        let mut cases = suite.cases(&target, compiler, selected);
        let (mut ui, mut probes) = (Vec::new(), Vec::new());
        if extent != Extent::Suite {
            cases.extend(matrix::inline_asm::cases(&target, compiler, selected));
            ui.extend(ui::names(&target).into_iter().filter(|name| selected(name)));
        }
        if extent == Extent::Everything {
            cases.extend(matrix::atomics::cases(&target, compiler, selected));
            probes.extend(execute::names(&target).into_iter().filter(|name| selected(name)));
        }
        Self { target, cases, ui, probes }
    }

    pub fn names(&self) -> impl Iterator<Item = &Arc<str>> {
        let checks = self.cases.iter().flat_map(|case| &case.checks);
        checks.map(|check| &check.name).chain(&self.ui).chain(&self.probes)
    }

    /// A job that cannot be done gives an error and leaves the others alone.
    pub fn run(self, toolchain: &Toolchain, detail: Detail) -> (Vec<Outcome>, Vec<anyhow::Error>) {
        let target = &self.target;
        let (mut outcomes, mut runnable) = (Vec::new(), Vec::with_capacity(self.cases.len()));
        for case in self.cases {
            match &case.skip {
                Some(skip) => outcomes.extend(batch::skipped(&case, target, skip)),
                None => runnable.push(case),
            }
        }
        let mut jobs = plan::batches(runnable).into_iter().map(Job::Batch).collect_vec();
        jobs.extend((!self.ui.is_empty()).then_some(Job::Ui(self.ui)));
        jobs.extend((!self.probes.is_empty()).then_some(Job::Probes(self.probes)));

        let results = jobs.into_par_iter().with_max_len(1).map(|job| match job {
            Job::Batch(cases) => batch::run(toolchain, target, &cases, detail),
            Job::Ui(names) => ui::run(toolchain, target, &names, detail),
            Job::Probes(names) => execute::run(toolchain, target, &names, detail),
        });
        let (done, errors): (Vec<_>, Vec<_>) =
            results.collect::<Vec<_>>().into_iter().partition_result();
        outcomes.extend(done.into_iter().flatten());
        (outcomes, errors)
    }
}
