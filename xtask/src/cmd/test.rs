//! `test`: judge one compiler.

use super::defaults::{self, Defaults};
use super::options::{Compiling, Selecting};
use crate::model::{Detail, Exit};
use crate::pipeline::{self, Selection, Subject};
use crate::report::{self, Reporting};
use crate::suite::bless;
use crate::toolchain::{Toolchain, progress};
use anyhow::{Result, bail};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Run only the checks whose id contains one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// A rustup name, a release number, a sysroot, or a rustc or wrapper [default: $RUSTC, else rustc]
    #[arg(long, value_name = "TC")]
    toolchain: Option<String>,
    /// Print the ids and compile nothing
    #[arg(long, conflicts_with_all = ["save", "bless"])]
    list: bool,
    /// Exit with status 2 if anything could not be run
    #[arg(long)]
    strict: bool,
    /// A known bug that does not fail your crate
    #[arg(long = "allow", value_name = "NAME")]
    allowed: Vec<String>,
    /// Write the run to FILE, for `gate` and `report`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Draft the checks of the selected cases from what the compiler emits
    #[arg(long, requires = "suite")]
    bless: bool,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    compiling: Compiling,
    #[command(flatten)]
    reporting: Reporting,
}

pub fn run(args: Args) -> Result<Exit> {
    let (mut selection, defaults) = args.selecting.selection(&args.filters)?;
    match (&mut selection.subject, args.allowed.is_empty()) {
        (Subject::Crate(request), true) => {
            let for_all = defaults.allow.into_iter().flatten().filter(|own| own.function.is_none());
            request.allowed = for_all.map(|own| own.name).collect();
        }
        (Subject::Crate(request), false) => request.allowed = args.allowed,
        (_, true) => {}
        (_, false) => bail!("--allow is for your own crate; name it with --manifest-path"),
    }
    let toolchain = Toolchain::locate(args.toolchain.as_deref(), &args.compiling.settings())?;
    pipeline::require_matches(&selection, &[&toolchain], &[])?;
    if args.list {
        return list(&toolchain, &selection);
    }
    if let (true, Subject::Suite(folder)) = (args.bless, &selection.subject) {
        let run = pipeline::run(&toolchain, &selection, Detail::Everything)?;
        for file in bless::apply(folder, &run, toolchain.settings.timeout)? {
            progress::note(&format!("drafted the checks of {}", file.display()));
        }
        // A file that waited for its draft kept this from being known.
        pipeline::require_matches(&selection, &[&toolchain], &[])?;
    }
    if args.save.is_some() {
        selection.keep_spares();
    }
    let wants_everything = args.save.is_some() || args.reporting.needs_evidence();
    let mut run = pipeline::run(
        &toolchain,
        &selection,
        if wants_everything { Detail::Everything } else { Detail::Findings },
    )?;
    run.problems.extend(pipeline::unmatched_in_crate(&selection, &[&run]));
    // A file that cannot be written must not cost the user the report.
    let saved = args.save.as_ref().map(|path| report::saved::write(&run, path)).transpose();
    args.reporting.run(
        &run,
        args.strict,
        &repeat(args.toolchain.as_deref(), &selection.subject),
    )?;
    saved?;
    let exit = run.exit(args.strict);
    // Freeing a quarter of a million outcomes one by one would only delay the exit.
    std::mem::forget(run);
    Ok(exit)
}

fn list(toolchain: &Toolchain, selection: &Selection) -> Result<Exit> {
    let (ids, problems) = pipeline::list(toolchain, selection)?;
    // One job's share may be empty.
    if ids.is_empty() && problems.is_empty() && selection.scope.partition.is_none() {
        return pipeline::nothing_selected(&selection.scope);
    }
    report::print(|out| ids.iter().try_for_each(|id| writeln!(out, "{id}")))?;
    // There is nowhere left to report a failure of stderr.
    let _ = report::terminal::problems(&mut anstream::stderr(), &problems);
    Ok(if problems.is_empty() { Exit::Success } else { Exit::Incomplete })
}

/// The command that runs `toolchain` on `subject` again, before filters and `--target`.
pub fn repeat(toolchain: Option<&str>, subject: &Subject) -> Vec<String> {
    let is_xtask = std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == env!("CARGO_PKG_NAME"));
    let mut words =
        ["cargo", if is_xtask { "xtask" } else { "asmgate" }, "test"].map(str::to_owned).to_vec();
    words
        .extend(toolchain.into_iter().flat_map(|name| ["--toolchain".to_owned(), name.to_owned()]));
    words.extend(subject.arguments());
    let has_table = || {
        defaults::nearest_manifest().is_some_and(|own| !matches!(Defaults::read(&own), Ok(None)))
    };
    if matches!(subject, Subject::BuiltIn) && has_table() {
        words.push("--built-in".to_owned());
    }
    words
}
