//! Tables back to a run. Every index is checked, since the file comes from outside.

use super::{Column, Description, File, Remark};
use crate::model::line_table::LineTable;
use crate::model::meaning::{Callee, Observation};
use crate::model::{
    Evidence, Finding, Judge, Origin, Outcome, Problem, Reproducer, Run, Scope, Skip, Target,
};
use crate::report::table::indices;
use anyhow::{Context, Result, ensure};
use itertools::{Itertools, izip};
use std::sync::Arc;

impl<F: Into<Finding>> File<F> {
    pub fn has_origins(&self) -> bool {
        self.origins.is_some()
    }

    /// Where the file has no origins, every check counts as a case.
    pub fn into_run(mut self) -> Result<Run> {
        let line_tables: Vec<_> =
            self.line_tables.iter().map(|own| own.unpack(&self.texts)).try_collect()?;
        let observations =
            (0..self.observations.len()).map(|at| self.observation(at, &line_tables));
        let observations: Vec<_> = observations.try_collect()?;
        let mut outcomes = Vec::with_capacity(self.profiles.iter().map(|p| p.checks.len()).sum());
        for column in std::mem::take(&mut self.profiles) {
            self.read_column(column, &observations, &mut outcomes)?;
        }
        let mut spares = Vec::new();
        for column in std::mem::take(&mut self.spares) {
            self.read_column(column, &observations, &mut spares)?;
        }
        let in_order =
            |a: &Outcome, b: &Outcome| (&a.profile.name, &a.name) < (&b.profile.name, &b.name);
        ensure!(outcomes.is_sorted_by(in_order), "its checks are out of order");
        let partition = self.partition.map(|text| text.parse()).transpose();
        let problems = self.problems.into_iter().map(|problem| Problem {
            message: problem.message,
            help: problem.help,
            location: problem.location,
            profile: problem.profile,
        });
        Ok(Run {
            compiler: self.compiler,
            judge: self.judge.unwrap_or(Judge::Shapes),
            scope: Scope {
                filters: self.filters,
                skips: self.skips,
                targets: self.selectors,
                all_targets: self.all_targets,
                partition: partition.map_err(anyhow::Error::msg)?,
            },
            targets: self.targets.into_iter().map(target).collect(),
            outcomes,
            problems: problems.collect(),
            bugs: self.bugs,
            built: self.built,
            plain_functions: self.plain_functions,
            spares,
        })
    }

    fn observation(&self, at: usize, line_tables: &[Arc<LineTable>]) -> Result<Arc<Observation>> {
        let (ir, asm, callees) = &self.observations[at];
        let text = |index| row(&self.texts, index);
        let lines = |position: usize| {
            let index = self.lines.get(at).and_then(|indices| *indices.get(position)?);
            index.map(|index| row(line_tables, index)).transpose()
        };
        let callee = |(&[name, ir, asm], position): (&[usize; 3], usize)| {
            let lines = lines(position)?;
            anyhow::Ok(Callee { name: text(name)?, ir: text(ir)?, asm: text(asm)?, lines })
        };
        let callees = callees.iter().zip(1..).map(callee).try_collect()?;
        Ok(Arc::new(Observation { ir: text(*ir)?, asm: text(*asm)?, callees, lines: lines(0)? }))
    }

    fn read_column(
        &self,
        column: Column<F>,
        observations: &[Arc<Observation>],
        outcomes: &mut Vec<Outcome>,
    ) -> Result<()> {
        let Column { profile, checks, commands, observations: seen, remarks } = column;
        ensure!([commands.len(), seen.len()] == [checks.len(); 2], "its columns differ in length");
        let (profile, start) = (Arc::new(profile), outcomes.len());
        for (check, command, seen) in izip!(indices(checks), indices(commands), indices(seen)) {
            let check = check.context("a check has no name")?;
            let (name, header, body) = row(&self.checks, check)?;
            let origin =
                self.origins.as_ref().map_or(Ok(Origin::Case), |origins| row(origins, check))?;
            let mut outcome = Outcome::judged(name, &profile, origin, Vec::new());
            if let Some(command) = command {
                let reproducer = Reproducer {
                    header: row(&self.texts, header)?,
                    body: row(&self.texts, body)?,
                    command: row(&self.commands, command)?,
                };
                let observation = seen.map(|seen| row(observations, seen)).transpose()?;
                outcome.evidence =
                    Some(Box::new(Evidence { reproducer, observation, ..Evidence::default() }));
            }
            outcomes.push(outcome);
        }
        for remark in remarks {
            let outcome = outcomes[start..].get_mut(remark.row).context("a remark has no check")?;
            apply(remark, observations, outcome)?;
        }
        Ok(())
    }
}

fn apply(
    remark: Remark<impl Into<Finding>>,
    observations: &[Arc<Observation>],
    outcome: &mut Outcome,
) -> Result<()> {
    outcome.findings = remark.findings.into_iter().map(Into::into).collect();
    outcome.sites = remark.sites;
    outcome.skip =
        remark.skip.map(|skip| Box::new(Skip { kind: skip.0, reason: skip.1, complaint: skip.2 }));
    if let Some(evidence) = &mut outcome.evidence {
        evidence.location = remark.location;
        evidence.other_copies =
            remark.other_copies.into_iter().map(|index| row(observations, index)).try_collect()?;
    }
    Ok(())
}

pub(super) fn row<T: Clone>(table: &[T], index: usize) -> Result<T> {
    table.get(index).cloned().context("an index lies outside its table")
}

fn target(saved: Description) -> Arc<Target> {
    let specification = serde_json::json!({
        "features": saved.features,
        "cpu": saved.cpu,
        "llvm-target": saved.llvm_triple,
    });
    Arc::new(Target::new(Arc::new(saved.profile), &saved.cfg, &specification))
}
