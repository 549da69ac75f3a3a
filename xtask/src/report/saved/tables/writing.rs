//! A run to its tables. They are in the order of first use, so equal runs give equal bytes.

use super::line_tables::Packed;
use super::{Column, Description, File, Problem, Remark, Seen, Skip, Source};
use crate::model::line_table::LineTable;
use crate::model::meaning::Observation;
use crate::model::{Finding, Origin, Outcome, Run, Target};
use crate::report::table::{Table, steps};
use itertools::Itertools;
use std::sync::Arc;

#[derive(Default)]
struct Tables {
    texts: Table<Arc<str>>,
    commands: Table<Arc<[String]>>,
    checks: Table<(Source, Origin)>,
    observations: Table<(Seen, Vec<Option<usize>>)>,
    line_tables: Table<Arc<LineTable>>,
}

impl File<Finding> {
    pub fn new(run: &Run) -> Self {
        let mut tables = Tables::default();
        let [profiles, spares] = [&run.outcomes, &run.spares].map(|outcomes| {
            let profiles = outcomes.chunk_by(|a, b| a.profile == b.profile);
            profiles.map(|outcomes| tables.column(outcomes)).collect()
        });
        let (checks, origins) = tables.checks.rows.into_iter().unzip();
        let line_tables = tables.line_tables.rows.iter();
        let line_tables = line_tables.map(|own| Packed::new(own, &mut tables.texts)).collect_vec();
        let (observations, lines) = tables.observations.rows.into_iter().unzip();
        let problems = run.problems.iter().cloned().map(|problem| Problem {
            message: problem.message,
            help: problem.help,
            location: problem.location,
            profile: problem.profile,
        });
        Self {
            compiler: run.compiler.clone(),
            judge: Some(run.judge),
            filters: run.scope.filters.clone(),
            skips: run.scope.skips.clone(),
            selectors: run.scope.targets.clone(),
            all_targets: run.scope.all_targets,
            partition: run.scope.partition.map(|partition| partition.to_string()),
            targets: run.targets.iter().map(|target| describe(target)).collect(),
            problems: problems.collect(),
            bugs: run.bugs.clone(),
            built: run.built.clone(),
            plain_functions: run.plain_functions.clone(),
            profiles,
            spares,
            texts: tables.texts.rows,
            commands: tables.commands.rows,
            checks,
            origins: Some(origins),
            observations,
            lines: if line_tables.is_empty() { Vec::new() } else { lines },
            line_tables,
        }
    }
}

impl Tables {
    fn column(&mut self, outcomes: &[Outcome]) -> Column<Finding> {
        let evidence = || outcomes.iter().map(|outcome| outcome.evidence.as_deref());
        Column {
            profile: (*outcomes[0].profile).clone(),
            checks: steps(outcomes.iter().map(|outcome| Some(self.check(outcome)))),
            commands: steps(
                evidence().map(|kept| Some(self.commands.index(&kept?.reproducer.command))),
            ),
            observations: steps(
                evidence().map(|kept| Some(self.observation(kept?.observation.as_ref()?))),
            ),
            remarks: outcomes
                .iter()
                .enumerate()
                .filter_map(|(row, own)| self.remark(row, own))
                .collect(),
        }
    }

    fn check(&mut self, outcome: &Outcome) -> usize {
        let source =
            outcome.evidence.as_ref().map(|kept| kept.reproducer.clone()).unwrap_or_default();
        let (header, body) = (self.texts.index(&source.header), self.texts.index(&source.body));
        self.checks.index(&((outcome.name.clone(), header, body), outcome.origin))
    }

    fn observation(&mut self, seen: &Observation) -> usize {
        let (ir, asm) = (self.texts.index(&seen.ir), self.texts.index(&seen.asm));
        let callees = seen.callees.iter().map(|callee| {
            [&callee.name, &callee.ir, &callee.asm].map(|text| self.texts.index(text))
        });
        let callees = callees.collect();
        let lines = [&seen.lines].into_iter().chain(seen.callees.iter().map(|own| &own.lines));
        let lines = lines.map(|own| Some(self.line_tables.index(own.as_ref()?))).collect();
        self.observations.index(&((ir, asm, callees), lines))
    }

    fn remark(&mut self, row: usize, outcome: &Outcome) -> Option<Remark<Finding>> {
        let other_copies = outcome.evidence.iter().flat_map(|kept| &kept.other_copies);
        let remark = Remark {
            row,
            findings: outcome.findings.clone(),
            skip: outcome
                .skip
                .as_ref()
                .map(|skip| Skip(skip.kind, skip.reason.clone(), skip.complaint.clone())),
            location: outcome.evidence.as_ref().and_then(|kept| kept.location.clone()),
            other_copies: other_copies.map(|copy| self.observation(copy)).collect(),
            sites: outcome.sites.clone(),
        };
        let is_empty = remark.findings.is_empty()
            && remark.sites.is_none()
            && remark.skip.is_none()
            && remark.location.is_none()
            && remark.other_copies.is_empty();
        (!is_empty).then_some(remark)
    }
}

fn describe(target: &Target) -> Description {
    Description {
        profile: (*target.profile).clone(),
        cfg: target.cfg().map(|(key, value)| format!("{key}=\"{value}\"")).join("\n"),
        features: target.features().map(|feature| format!("+{feature}")).join(","),
        cpu: target.cpu.clone(),
        llvm_triple: target.llvm_triple.clone(),
    }
}
