//! Drives the stages for one compiler.

pub mod audit;
mod batch;
mod catalog;
mod fetch;
mod matching;
mod user_crate;
mod verdicts;
mod work;

use crate::compile::batch::CompilerHangs;
use crate::compile::user_crate::Request;
use crate::model::{BugNote, Detail, Judge, Outcome, Problem, Run, Scope, Target};
use crate::plan::{self, Chosen, Extent, Share};
use crate::suite::Suite;
use crate::toolchain::{Toolchain, progress};
use anyhow::{Result, bail};
pub use catalog::{Catalog, Entry};
use indicatif::ProgressBar;
use itertools::Itertools;
pub use matching::{require_matches, unmatched_in_crate, unmatched_in_runs, unmatched_in_shares};
use rayon::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;
pub use user_crate::check_allowed;
pub use verdicts::note_own_program;
use work::Work;

/// Building a `core` takes about as long as compiling this many profiles.
const WEIGHT_OF_A_CORE: u64 = 3;

#[derive(Debug, Clone)]
pub struct Selection {
    pub scope: Scope,
    pub subject: Subject,
}

impl Selection {
    /// All partitions together.
    fn whole(&self) -> Self {
        Self { scope: Scope { partition: None, ..self.scope.clone() }, ..self.clone() }
    }
}

/// Whose code is judged.
#[derive(Debug, Clone)]
pub enum Subject {
    BuiltIn,
    /// A folder of case files, or one file.
    Suite(PathBuf),
    /// A cargo package with its dependencies.
    Crate(Request),
}

impl Subject {
    /// The options that name this subject on a command line.
    pub fn arguments(&self) -> Vec<String> {
        match self {
            Self::BuiltIn => Vec::new(),
            Self::Suite(path) => vec!["--suite".to_owned(), path.display().to_string()],
            Self::Crate(request) => request.arguments(),
        }
    }
}

/// Does, for all sides of a comparison, whatever can fail before anything is built.
pub fn prepare(selection: &Selection, compilers: &[&Toolchain], saved: &[&Run]) -> Result<()> {
    require_matches(selection, compilers, saved)?;
    compilers.iter().try_for_each(|toolchain| fetch::libraries(toolchain, selection))
}

pub fn run(toolchain: &Toolchain, selection: &Selection, detail: Detail) -> Result<Run> {
    if let Subject::Crate(request) = &selection.subject {
        return user_crate::run(toolchain, &selection.scope, request, detail);
    }
    let (pipeline, by_triple) = Pipeline::new(toolchain, selection)?;
    let weights = by_triple.iter().map(|group| pipeline.weight_of_core(group)).collect_vec();
    let profiles = by_triple.iter().map(Vec::len).sum::<usize>() as u64;
    let bar = progress::bar(
        format!("rustc {}", toolchain.info.version()),
        profiles + weights.iter().sum::<u64>(),
    );
    // `par_bridge` keeps one triple in hand for each thread, which bounds memory and transient `core`s.
    let parts = by_triple.iter().zip(weights).par_bridge().map(|(group, weight)| {
        let judge_all = || {
            group
                .par_iter()
                .map(|chosen| pipeline.profile(chosen, detail, &bar))
                .collect::<Result<Vec<_>>>()
        };
        let profile = &group[0].profile;
        let is_passing_through = selection.scope.all_targets && profile.name == profile.triple;
        let parts = if is_passing_through {
            toolchain.with_transient_libraries(&profile.triple, judge_all)
        } else {
            judge_all()
        };
        bar.inc(weight);
        parts
    });
    let mut parts = parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect_vec();
    parts.sort_by(|a, b| a.profile.cmp(&b.profile));

    let mut run = Run {
        compiler: toolchain.info.clone(),
        judge: Judge::Model,
        scope: selection.scope.clone(),
        outcomes: Vec::with_capacity(parts.iter().map(|part| part.outcomes.len()).sum()),
        problems: pipeline.suite.problems.clone(),
        bugs: Vec::new(),
        built: Default::default(),
        plain_functions: Default::default(),
        spares: Vec::new(),
        targets: Vec::new(),
    };
    let is_empty = parts.iter().all(|part| part.outcomes.is_empty() || part.target.is_none());
    for part in parts {
        run.outcomes.extend(part.outcomes);
        run.problems.extend(part.problems);
        run.bugs.extend(part.bugs);
        run.targets.extend(part.target);
    }
    run.bugs = BugNote::merged(run.bugs);
    if is_empty && run.problems.is_empty() {
        // One job's share may be empty, as long as the whole is not.
        if run.scope.partition.is_none() || list(toolchain, &selection.whole())?.0.is_empty() {
            return nothing_selected(&run.scope);
        }
    }
    Ok(run)
}

/// The selected ids, sorted as in a run, and the malformed files. Compiles nothing but a crate,
/// whose ids are its functions.
pub fn list(toolchain: &Toolchain, selection: &Selection) -> Result<(Vec<String>, Vec<Problem>)> {
    if let Subject::Crate(request) = &selection.subject {
        let run = user_crate::run(toolchain, &selection.scope, request, Detail::Findings)?;
        let problems = run.problems.iter().cloned().chain(unmatched_in_crate(selection, &[&run]));
        return Ok((run.outcomes.iter().map(Outcome::id).collect(), problems.collect()));
    }
    let (pipeline, by_triple) = Pipeline::new(toolchain, selection)?;
    let known = by_triple.iter().flatten().filter(|chosen| chosen.is_known);
    let known = known.sorted_by_key(|chosen| &chosen.profile.name).collect_vec();
    let ids = known.par_iter().map(|chosen| {
        let work = pipeline.work(chosen)?;
        Ok(work
            .names()
            .sorted()
            .map(|name| format!("{name}@{}", chosen.profile.name))
            .collect_vec())
    });
    Ok((ids.collect::<Result<Vec<_>>>()?.concat(), pipeline.suite.problems))
}

pub fn nothing_selected<T>(scope: &Scope) -> Result<T> {
    match scope.filters.as_slice() {
        [] => bail!("nothing is selected: there is no check for these targets"),
        filters => bail!(
            "nothing is selected: no id contains `{}`; `test --list` prints the ids",
            filters.join("` or `")
        ),
    }
}

struct Pipeline<'a> {
    toolchain: &'a Toolchain,
    scope: &'a Scope,
    share: Share,
    suite: Suite,
}

/// What one profile adds to a run.
#[derive(Default)]
struct Part {
    profile: String,
    target: Option<Arc<Target>>,
    outcomes: Vec<Outcome>,
    problems: Vec<Problem>,
    bugs: Vec<BugNote>,
}

impl<'a> Pipeline<'a> {
    fn new(toolchain: &'a Toolchain, selection: &'a Selection) -> Result<(Self, Vec<Vec<Chosen>>)> {
        let triples = toolchain.triples()?;
        let (suite, built_in) = match &selection.subject {
            Subject::BuiltIn => (Suite::built_in(), true),
            Subject::Suite(path) => {
                let mut suite = Suite::read(path, toolchain.settings.timeout)?;
                suite.refuse_unknown_triples(&triples, &toolchain.info);
                (suite, false)
            }
            Subject::Crate(_) => unreachable!("a crate has a pipeline of its own"),
        };
        let scope = &selection.scope;
        let profiles = plan::choose(scope, &triples, &suite.profiles(&toolchain.info), built_in)?;
        Ok((Self { toolchain, scope, share: profiles.share, suite }, profiles.by_triple))
    }

    fn selects(&self, name: &str, chosen: &Chosen) -> bool {
        self.scope.selects(name, &chosen.profile.name) && self.share.holds(name)
    }

    fn work(&self, chosen: &Chosen) -> Result<Work> {
        let target = self.toolchain.target(&chosen.profile)?;
        let selected = |name: &str| self.selects(name, chosen);
        Work::plan(self.toolchain, target, chosen.extent, &self.suite, &selected)
    }

    fn weight_of_core(&self, group: &[Chosen]) -> u64 {
        let lacks_core = || {
            self.toolchain
                .target(&group[0].profile)
                .is_ok_and(|target| self.toolchain.lacks_core(&target))
        };
        if progress::is_visible() && group[0].is_known && lacks_core() {
            WEIGHT_OF_A_CORE
        } else {
            0
        }
    }

    /// Fails only if the whole run must end.
    fn profile(&self, chosen: &Chosen, detail: Detail, bar: &ProgressBar) -> Result<Part> {
        let name = &chosen.profile.name;
        let mut part = Part { profile: name.clone(), ..Part::default() };
        bar.set_message(name.clone());
        if chosen.is_known {
            let errors = match self.work(chosen) {
                Ok(work) => {
                    part.target = Some(work.target.clone());
                    let done = work.run(self.toolchain, detail);
                    (part.outcomes, part.bugs) = (done.outcomes, done.bugs);
                    done.errors
                }
                Err(error) => vec![error],
            };
            for error in errors {
                if error.is::<CompilerHangs>() {
                    return Err(error);
                }
                part.problems.push(Problem {
                    profile: Some(name.clone()),
                    ..Problem::new(format!("{error:#}"))
                });
            }
            part.problems.dedup();
        } else if self.share.holds("target")
            && (self.scope.filters.is_empty() || chosen.extent != Extent::InlineAsm)
        {
            part.outcomes.push(Outcome::missing_target(&chosen.profile.clone().into()));
        }
        bar.inc(1);
        Ok(part)
    }
}
