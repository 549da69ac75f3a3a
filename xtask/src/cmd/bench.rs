//! `bench`: the figures in docs/performance.md.

use crate::bench::{Bench, Section};
use crate::model::Exit;
use crate::report;
use crate::toolchain::{Settings, Toolchain, progress};
use anyhow::Result;
use clap::ValueEnum;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// What to measure [default: everything]
    #[arg(value_enum, value_name = "SECTION")]
    sections: Vec<Section>,
    /// The compiler to measure with [default: $RUSTC, else rustc]
    #[arg(long, value_name = "TC")]
    toolchain: Option<String>,
    /// The other side of `gate` and `bisect`
    #[arg(long, value_name = "TC", default_value = "1.90.0")]
    old: String,
    /// The tests/ folder of rustc's source, in the release of the compiler
    #[arg(long, value_name = "DIR")]
    rustc_tests: Option<PathBuf>,
    /// The package for the section `crate` [default: a program on tokio, which cargo downloads]
    #[arg(long, value_name = "FILE")]
    manifest_path: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit> {
    if cfg!(debug_assertions) {
        progress::note(
            "this is a debug build, so its figures say little; `cargo xtask bench` builds for release",
        );
    }
    let toolchain = Toolchain::locate(args.toolchain.as_deref(), &Settings::default())?;
    let bench =
        Bench::new(&toolchain, args.toolchain, args.old, args.rustc_tests, args.manifest_path)?;
    let threads = rayon::current_num_threads();
    report::print(|out| {
        writeln!(out, "{}, {threads} threads\n", toolchain.info)?;
        writeln!(out, "| Work | asmgate | Baseline | Result | Goal |\n|---|---|---|---|---|")
    })?;
    let sections =
        if args.sections.is_empty() { Section::value_variants() } else { &args.sections };
    for section in sections {
        for row in bench.measure(*section)? {
            report::print(|out| writeln!(out, "{row}"))?;
        }
    }
    Ok(Exit::Success)
}
