//! `bisect`: name the first release in which the selected checks change.

use super::options::{Compiling, Selecting};
use crate::gate::bisect::{self, Answer, Order};
use crate::gate::{Comparison, Policy};
use crate::model::{CompilerInfo, Detail, Exit, Run};
use crate::pipeline::{self, Selection};
use crate::report::{self, words};
use crate::toolchain::{Settings, Toolchain, progress, releases};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;

#[derive(clap::Args)]
pub struct Args {
    /// A rustup name, a release number, a sysroot, or a rustc or wrapper
    #[arg(value_name = "OLD")]
    old: String,
    /// Likewise
    #[arg(value_name = "NEW")]
    new: String,
    /// Compare the checks whose id contains one of these
    #[arg(value_name = "FILTER", required = true)]
    filters: Vec<String>,
    /// A compiler between OLD and NEW; repeat it, oldest first [default: the stable releases]
    #[arg(long, value_name = "TC")]
    via: Vec<String>,
    /// Try every compiler in turn, which also finds a change that was undone later
    #[arg(long)]
    each: bool,
    /// What goes to stdout
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    compiling: Compiling,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Markdown, for an upstream report
    #[value(alias = "markdown")]
    Human,
    Json,
}

pub fn run(args: Args) -> Result<Exit> {
    let settings = args.compiling.settings();
    let (mut selection, _) = args.selecting.selection(&args.filters)?;
    selection.keep_spares();
    let locate = |name: &str| Toolchain::locate(Some(name), &settings);
    let (old, new) = (locate(&args.old)?, locate(&args.new)?);
    let names = candidates(&args, &old.info, &new.info, &settings)?;
    pipeline::prepare(&selection, &[&old, &new], &[])?;
    let first = run_on(&old, &selection).with_context(|| format!("OLD ({})", args.old))?;
    let (mut runs, mut untried) = (BTreeMap::new(), BTreeMap::new());
    let order = if args.each { Order::OldestFirst } else { Order::Halving };
    let step = bisect::search(names.len(), order, |index| {
        let tried = locate(&names[index])
            .and_then(|toolchain| run_on(&toolchain, &selection))
            .and_then(|run| Ok((answer(&first, &run)?, run)));
        let (answer, outcome) = match tried {
            Ok((answer, run)) => {
                runs.insert(index, run);
                (answer, if answer == Answer::Same { "no change" } else { "changed" }.to_owned())
            }
            Err(error) if index + 1 == names.len() => {
                return Err(error.context(format!("NEW ({})", args.new)));
            }
            Err(error) => {
                untried.insert(index, format!("{error:#}"));
                (Answer::Unknown, format!("cannot be tried: {error:#}"))
            }
        };
        progress::note(&words::printable(&format!("{}: {outcome}", names[index])));
        Ok(answer)
    })?;
    let tried: Vec<_> = std::iter::once(&first).chain(runs.values()).collect();
    if let Some(problem) = pipeline::unmatched_in_crate(&selection, &tried) {
        bail!(problem.message);
    }
    let Some(step) = step else {
        let hint = if args.each { "" } else { "; --each also finds a change that was undone" };
        bail!("the selected checks do not change between {} and {}{hint}", args.old, args.new);
    };
    let comparison = Comparison::new(
        runs.get(&step.last_old).unwrap_or(&first),
        &runs[&step.first_new],
        Policy::default(),
    );
    let between = untried.range(step.last_old..step.first_new);
    let finding = report::bisect::Finding {
        comparison: &comparison,
        last_old: &label(&names[step.last_old], comparison.old),
        first_new: &label(&names[step.first_new], comparison.new),
        untried: between.map(|(&index, why)| (&*names[index], &**why)).collect(),
    };
    report::print(|out| match args.format {
        Format::Human => report::bisect::human(out, &finding),
        Format::Json => report::bisect::json(out, &finding),
    })?;
    Ok(if finding.untried.is_empty() { Exit::Success } else { Exit::Incomplete })
}

/// OLD, the compilers to search, and NEW.
fn candidates(
    args: &Args,
    old: &CompilerInfo,
    new: &CompilerInfo,
    settings: &Settings,
) -> Result<Vec<String>> {
    let between = if args.via.is_empty() {
        ensure!(
            old.release <= new.release,
            "OLD ({}) is newer than NEW ({})",
            old.release,
            new.release
        );
        releases::between(old, new, settings)?
    } else {
        args.via.clone()
    };
    Ok([vec![args.old.clone()], between, vec![args.new.clone()]].concat())
}

fn run_on(toolchain: &Toolchain, selection: &Selection) -> Result<Run> {
    let run = pipeline::run(toolchain, selection, Detail::Everything)?;
    run.problems
        .first()
        .map(|problem| problem.message.clone())
        .map_or(Ok(run), |message| bail!(message))
}

fn answer(first: &Run, run: &Run) -> Result<Answer> {
    let comparison = Comparison::new(first, run, Policy::default());
    match (comparison.changes.is_empty(), comparison.problems().first()) {
        (false, _) => Ok(Answer::Changed),
        (true, None) => Ok(Answer::Same),
        (true, Some(problem)) => bail!("{}", problem.message),
    }
}

/// A release by its full number, and any other compiler as the user named it.
fn label(name: &str, run: &Run) -> String {
    if releases::Number::parse(name).is_some() { run.compiler.version() } else { name.to_owned() }
}
