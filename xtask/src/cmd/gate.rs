//! `gate`: say whether moving from one compiler to another is safe.

use super::options::{Compiling, Selecting};
use super::test;
use crate::gate::accepted::Accepted;
use crate::gate::{self, Comparison, Policy};
use crate::model::{Detail, Exit, Run, Scope};
use crate::pipeline::{self, Selection, Subject};
use crate::report::{Reporting, saved, terminal, words};
use crate::toolchain::{Settings, Toolchain, files};
use anyhow::{Context, Result, bail, ensure};
use itertools::{Either, Itertools};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// A rustup name, a release number, a sysroot, a rustc or wrapper, or a file written by `test --save`.
    /// Leave it out for the `baseline` in Cargo.toml
    #[arg(value_name = "OLD")]
    old: Option<String>,
    /// Likewise [default with a `baseline`: $RUSTC, else rustc]
    #[arg(value_name = "NEW")]
    new: Option<String>,
    /// Compare only the checks whose id contains one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Also fail on changes that need review
    #[arg(long, value_enum, value_name = "CLASS")]
    deny: Option<Denied>,
    /// The changes that were reviewed and accepted
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    /// Exit with status 2 if anything could not be compared
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    compiling: Compiling,
    #[command(flatten)]
    reporting: Reporting,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Denied {
    Review,
}

enum Side {
    Saved(Box<Run>),
    Compiler(Box<Toolchain>),
}

pub fn run(args: Args) -> Result<Exit> {
    // Whatever can be wrong with the arguments shows before minutes of compiling.
    let (mut selection, defaults) = args.selecting.selection(&args.filters)?;
    let is_baseline = args.new.is_none();
    let (old_name, new_name) = match (args.old, args.new, defaults.baseline) {
        (Some(old), Some(new), _) => (old, Some(new)),
        (new, _, Some(baseline)) => (baseline, new),
        _ => bail!("name OLD and NEW, or set `baseline` under [package.metadata.asmgate]"),
    };
    let parse = |path: &PathBuf| {
        files::read_text(path).map(|text| Accepted::parse(&path.display().to_string(), &text))
    };
    let accepted =
        match args.accept.or(defaults.accept).as_ref().map(parse).transpose()?.transpose() {
            Ok(accepted) => accepted,
            Err(problem) => {
                // There is nowhere left to report a failure of stderr.
                let _ = terminal::problems(&mut anstream::stderr(), &[*problem]);
                return Ok(Exit::Incomplete);
            }
        };
    let settings = args.compiling.settings();
    let old = Side::open(&old_name, &settings).map_err(|error| match is_baseline {
        true => {
            error.context("cannot open the `baseline` of Cargo.toml, which `test --save` writes")
        }
        false => error,
    })?;
    let (new, new_name) = match new_name {
        Some(name) => (Side::open(&name, &settings)?, name),
        None => {
            let toolchain = Toolchain::locate(None, &settings)?;
            let name = toolchain.program().display().to_string();
            (Side::Compiler(toolchain.into()), name)
        }
    };
    selection.keep_spares();
    let asked = selection.clone();
    // With nothing selected, two saved runs are compared whole, and each must cover the other.
    let is_whole = match (&old, &new) {
        (Side::Saved(old_run), Side::Saved(new_run)) if selection.scope == Scope::default() => {
            old.must_cover(&old_name, &new_run.scope, false)?;
            new.must_cover(&new_name, &old_run.scope, false)?;
            selection.scope = new_run.scope.clone();
            true
        }
        _ => {
            old.must_cover(&old_name, &selection.scope, matches!(new, Side::Compiler(_)))?;
            new.must_cover(&new_name, &selection.scope, false)?;
            false
        }
    };
    let is_new_saved = matches!(new, Side::Saved(_));
    let (saved, compilers): (Vec<_>, Vec<_>) =
        [&old, &new].into_iter().partition_map(|side| match side {
            Side::Saved(run) => Either::Left(&**run),
            Side::Compiler(toolchain) => Either::Right(&**toolchain),
        });
    pipeline::prepare(&asked, &compilers, &saved)?;

    let all_ids = match (&old, &new) {
        (Side::Saved(whole), Side::Compiler(toolchain))
            if whole.scope.partition != selection.scope.partition =>
        {
            Some(ids_of_all_partitions(toolchain, &selection)?)
        }
        _ => None,
    };
    let (mut old_run, old_compiler) =
        old.run(&selection, is_whole).with_context(|| format!("OLD ({old_name})"))?;
    let (mut new_run, new_compiler) = new
        .run(&selection.after(&old_run), is_whole)
        .with_context(|| format!("NEW ({new_name})"))?;
    new_run.problems.extend(pipeline::unmatched_in_crate(&selection, &[&old_run, &new_run]));
    let compilers =
        [&new_compiler, &old_compiler].into_iter().filter_map(Option::as_deref).collect_vec();
    let unmatched = pipeline::unmatched_in_shares(&selection, &compilers, &[&old_run, &new_run])?;
    new_run.problems.extend(unmatched);
    if let Some(all) = all_ids {
        keep_share(&mut old_run, &new_run, &all);
    }
    let policy = Policy {
        deny_review: args.deny.is_some(),
        strict: args.strict,
        is_new_saved,
        accepted: accepted.as_ref(),
    };
    let comparison = Comparison::new(&old_run, &new_run, policy);
    args.reporting.gate(&comparison, &repeat(old_name, new_name, &selection.subject))?;
    let exit = comparison.exit();
    // Freeing half a million outcomes one by one would only delay the exit.
    std::mem::forget(comparison);
    std::mem::forget((old_run, new_run));
    Ok(exit)
}

impl Side {
    fn open(name: &str, settings: &Settings) -> Result<Self> {
        Ok(match saved::is_saved_run(Path::new(name)) {
            true => Self::Saved(saved::read(Path::new(name))?.into()),
            false => Self::Compiler(Toolchain::locate(Some(name), settings)?.into()),
        })
    }

    /// Refuses a saved run that plainly holds less than `scope`. The comparison finds the subtler gaps.
    fn must_cover(&self, name: &str, scope: &Scope, may_be_whole: bool) -> Result<()> {
        let Self::Saved(run) = self else { return Ok(()) };
        let saved = &run.scope;
        match saved.partition {
            _ if saved.partition == scope.partition => {}
            Some(partition) => anyhow::bail!(
                "{name} holds only partition {partition}; merge all of them with `report --save`"
            ),
            None => {
                ensure!(may_be_whole, "{name} is a whole run, so --partition does not apply to it")
            }
        }
        let lacks_checks = scope.filters.is_empty()
            && (!saved.filters.is_empty() || (scope.skips.is_empty() && !saved.skips.is_empty()));
        let lacks_targets = (scope.targets.is_empty() && !saved.targets.is_empty())
            || (scope.all_targets && !saved.all_targets);
        let targets = saved.targets.iter().flat_map(|target| ["--target", target]);
        let skips = saved.skips.iter().flat_map(|skip| ["--skip", skip]);
        let arguments =
            words::command(targets.chain(skips).chain(saved.filters.iter().map(String::as_str)));
        ensure!(
            !lacks_checks && !lacks_targets,
            "{name} covers less than the selection: it was saved with {}; select the same, or save the run again",
            if arguments.is_empty() {
                "the default targets".to_owned()
            } else {
                format!("`{arguments}`")
            }
        );
        Ok(())
    }

    /// The side's run, and its compiler if it has one.
    fn run(self, selection: &Selection, is_whole: bool) -> Result<(Run, Option<Box<Toolchain>>)> {
        match self {
            Self::Compiler(toolchain) => {
                Ok((pipeline::run(&toolchain, selection, Detail::Everything)?, Some(toolchain)))
            }
            Self::Saved(run) if is_whole => Ok((*run, None)),
            Self::Saved(mut run) => {
                gate::narrow(&mut run, &selection.scope);
                Ok((*run, None))
            }
        }
    }
}

fn ids_of_all_partitions(
    toolchain: &Toolchain,
    selection: &Selection,
) -> Result<FxHashSet<String>> {
    let whole = Selection {
        scope: Scope { partition: None, ..selection.scope.clone() },
        ..selection.clone()
    };
    Ok(pipeline::list(toolchain, &whole)?.0.into_iter().collect())
}

/// Keeps of a whole run what falls to `share`, and on its profiles the checks that no partition has any more.
fn keep_share(whole: &mut Run, share: &Run, all_ids: &FxHashSet<String>) {
    let ids: FxHashSet<_> = share.outcomes.iter().map(|outcome| outcome.id()).collect();
    let profiles: FxHashSet<_> =
        share.outcomes.iter().map(|outcome| &outcome.profile.name).collect();
    let spares: FxHashSet<_> = share.spares.iter().map(|outcome| outcome.id()).collect();
    whole.keep_checks(|outcome| {
        let id = outcome.id();
        let is_in_none = !all_ids.contains(&id) && !spares.contains(&id);
        profiles.contains(&outcome.profile.name)
            && (ids.contains(&id) || share.has_plain_function(outcome) || is_in_none)
    });
}

fn repeat(old: String, new: String, subject: &Subject) -> Vec<String> {
    let mut words = test::repeat(None, subject);
    words.splice(2..3, ["gate".to_owned(), old, new]);
    words
}
