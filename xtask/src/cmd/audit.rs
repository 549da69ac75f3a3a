//! `audit`: hold each `asm!` block of a crate to its own operands and options.

use super::defaults::Allowed;
use super::options::{Compiling, Selecting};
use crate::model::Exit;
use crate::model::audit::{Allowance, Audit};
use crate::pipeline::{self, Subject};
use crate::report::audit::Reporting;
use crate::toolchain::Toolchain;
use anyhow::{Result, bail, ensure};

#[derive(clap::Args)]
#[command(mut_args = |argument: clap::Arg| {
    let is_for_cases = ["all_targets", "suite", "built_in", "partition"].contains(&argument.get_id().as_str());
    argument.hide(is_for_cases)
})]
pub struct Args {
    /// Audit only the functions whose path contains one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// A rustup name, a release number, a sysroot, or a rustc or wrapper [default: $RUSTC, else rustc]
    #[arg(long, value_name = "TC")]
    toolchain: Option<String>,
    /// Print every block with its place, options and clobbers
    #[arg(long)]
    list: bool,
    /// Silence a rule, or with RULE@FUNCTION only in that function
    #[arg(long = "allow", value_name = "RULE")]
    allowed: Vec<String>,
    /// Also fail on warnings
    #[arg(long, value_enum, value_name = "LEVEL")]
    deny: Option<Denied>,
    /// Exit with status 2 if a block is unchecked, or if there is none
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
    Warnings,
}

pub fn run(args: Args) -> Result<Exit> {
    let (selection, defaults) = args.selecting.crate_selection(&args.filters)?;
    let Subject::Crate(request) = &selection.subject else {
        bail!("`audit` is for a crate; name it with --manifest-path")
    };
    ensure!(selection.scope.partition.is_none(), "`audit` cannot be partitioned");
    let allowances = allowances(&args.allowed, defaults.allow.unwrap_or_default())?;
    let toolchain = Toolchain::locate(args.toolchain.as_deref(), &args.compiling.settings())?;
    let found = pipeline::audit::run(&toolchain, &selection.scope, request)?;
    for filter in args.filters.iter().filter(|_| found.problems.is_empty()) {
        let selects = found.blocks.iter().any(|own| own.function.contains(filter));
        ensure!(selects, "`{filter}` selects no function with an `asm!` block");
    }
    let audit = Audit {
        compiler: toolchain.info.clone(),
        targets: found.targets,
        blocks: found.blocks,
        allowances,
        denies_warnings: args.deny.is_some(),
        is_strict: args.strict,
        problems: found.problems,
    };
    if args.list {
        args.reporting.list(&audit)?;
        return Ok(if audit.is_incomplete() { Exit::Incomplete } else { Exit::Success });
    }
    args.reporting.audit(&audit)?;
    Ok(audit.exit())
}

/// Those of the command line come on top of the manifest's, which carry the reasons. Either may also name
/// a known bug, for `test`.
fn allowances(asked: &[String], in_manifest: Vec<Allowed>) -> Result<Vec<Allowance>> {
    let asked = asked.iter().map(|text| match text.split_once('@') {
        Some((name, function)) => (name.to_owned(), Some(function.to_owned()), None),
        None => (text.clone(), None, None),
    });
    let in_manifest = in_manifest.into_iter().map(|own| (own.name, own.function, own.reason));
    let mut allowances = Vec::new();
    for (name, function, reason) in in_manifest.chain(asked) {
        pipeline::check_allowed(std::slice::from_ref(&name))?;
        allowances.extend(name.parse().ok().map(|rule| Allowance { rule, function, reason }));
    }
    Ok(allowances)
}
