//! Arguments, dispatch and exit status.

use crate::cmd;
use crate::model::Exit;
use crate::toolchain::{process, progress};
use clap::{CommandFactory, Parser, Subcommand};
use std::process::ExitCode;

/// Checks what rustc makes of asm! and atomics
#[derive(Parser)]
#[command(name = "cargo-asmgate", version, after_help = EXIT_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_HELP: &str =
    "Exit status: 0 everything held, 1 a check failed or regressed, 2 the job could not be done";

#[derive(Subcommand)]
enum Command {
    /// Judge one compiler
    Test(cmd::test::Args),
    /// Say whether moving from one compiler to another is safe
    Gate(cmd::gate::Args),
    /// Name the first release in which the selected checks change
    Bisect(cmd::bisect::Args),
    /// Hold each asm! block of a crate to its own operands and options
    Audit(cmd::audit::Args),
    /// Merge saved runs and report on them
    Report(cmd::report::Args),
    /// Print the source, IR, assembly and rules of one check
    Show(cmd::show::Args),
    /// Write the reference pages, or check that they are fresh
    Docs(cmd::docs::Args),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Measure each command beside its baseline
    Bench(cmd::bench::Args),
    /// Show what is installed, missing and cached
    Doctor(cmd::doctor::Args),
    /// Empty the cache
    Clean,
    /// Write a new case file
    New(cmd::new::Args),
}

pub fn main() -> ExitCode {
    crate::pipeline::note_own_program();
    let mut arguments: Vec<_> = std::env::args_os().collect();
    // As `cargo asmgate`, the subcommand's own name comes first.
    if arguments.get(1).is_some_and(|first| first == "asmgate") {
        arguments.remove(1);
    }
    let command = Cli::parse_from(arguments).command;
    let result = process::exit_on_interrupt().and_then(|()| match command {
        Command::Test(args) => cmd::test::run(args),
        Command::Gate(args) => cmd::gate::run(args),
        Command::Bisect(args) => cmd::bisect::run(args),
        Command::Audit(args) => cmd::audit::run(args),
        Command::Report(args) => cmd::report::run(args),
        Command::Show(args) => cmd::show::run(args),
        Command::Docs(args) => cmd::docs::run(args),
        Command::Completions { shell } => completions(shell),
        Command::Bench(args) => cmd::bench::run(args),
        Command::Doctor(args) => cmd::doctor::run(args),
        Command::Clean => cmd::clean::run(),
        Command::New(args) => cmd::new::run(args),
    });
    let exit = result.unwrap_or_else(|error| {
        progress::note(&format!("error: {error:#}"));
        Exit::Incomplete
    });
    ExitCode::from(exit as u8)
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Exit> {
    // `generate` panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "cargo-asmgate", &mut script);
    crate::report::print(|out| out.write_all(&script))?;
    Ok(Exit::Success)
}
