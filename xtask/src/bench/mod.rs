//! Measures each of our commands beside the other way of doing its work.

mod audit;
mod baselines;
mod inputs;
mod own_crate;
mod row;
mod timing;

use crate::model::Target;
use crate::report::words::number;
use crate::suite::Suite;
use crate::toolchain::{Toolchain, files, process};
use crate::{arch, matrix};
use anyhow::{Context, Result};
use row::{Goal, Row};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;
use tempfile::TempDir;

/// Where a figure is for one target other than the host.
const CROSS_PROFILE: &str = "riscv32imac";
const CROSS_TRIPLE: &str = "riscv32imac-unknown-none-elf";
const NO_FILECHECK: &str = "not measured: LLVM's FileCheck is not on PATH";

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Section {
    /// The default suite, compiling and cached
    Suite,
    /// The default suite against its own rustc calls
    Limit,
    /// rustc's own asm tests; needs --rustc-tests
    RustcTests,
    /// Building a `core`
    Core,
    /// One edited case, and `show`
    Small,
    /// `gate` and `bisect`
    Gate,
    /// `test` on a real crate, against `cargo build`
    Crate,
    /// `audit` on crates of growing size
    Audit,
    /// Each report format, and `docs`
    Reports,
    /// Users' suites and crates at growing sizes
    Scale,
}

pub struct Bench<'a> {
    toolchain: &'a Toolchain,
    /// As the user named it, so that finding the compiler is part of each figure.
    name: Option<String>,
    old: String,
    rustc_tests: Option<PathBuf>,
    /// In place of the crate that `Section::Crate` writes.
    manifest: Option<PathBuf>,
    program: PathBuf,
    scratch: TempDir,
}

impl<'a> Bench<'a> {
    pub fn new(
        toolchain: &'a Toolchain,
        name: Option<String>,
        old: String,
        rustc_tests: Option<PathBuf>,
        manifest: Option<PathBuf>,
    ) -> Result<Self> {
        Ok(Self {
            toolchain,
            name,
            old,
            rustc_tests,
            manifest,
            program: std::env::current_exe()?,
            scratch: toolchain.scratch()?,
        })
    }

    pub fn measure(&self, section: Section) -> Result<Vec<Row>> {
        match section {
            Section::Suite => self.default_suite(),
            Section::Limit => self.limit(),
            Section::RustcTests => self.rustc_tests(),
            Section::Core => self.core(),
            Section::Small => self.small(),
            Section::Gate => self.gate(),
            Section::Crate => self.own_crate(),
            Section::Audit => self.audit(),
            Section::Reports => self.reports(),
            Section::Scale => self.scale(),
        }
    }

    fn default_suite(&self) -> Result<Vec<Row>> {
        let ids = process::stdout(
            &mut self.command(["test", "--list"]),
            self.toolchain.settings.timeout,
        )?;
        let cached = timing::warm(&mut self.command(["test"]))?;
        let compiling = timing::once(&mut self.command(["test", "--no-cache"]))?;
        let work =
            format!("The default suite ({} checks), `--no-cache`", number(ids.lines().count()));
        let per_file = match filecheck() {
            Some(filecheck) => {
                let scaled = self.process_per_file(&filecheck)? * ids.lines().count() as u32;
                Row::against(
                    work,
                    compiling.time,
                    "rustc and FileCheck for each four functions, scaled from a sample",
                    scaled,
                    Goal::TimesFaster(15.0),
                )
            }
            None => Row::noted(work, NO_FILECHECK),
        };
        Ok(vec![
            per_file,
            Row::against(
                "A run with nothing changed",
                cached,
                "`--no-cache`",
                compiling.time,
                Goal::TimesFaster(15.0),
            ),
            Row::memory(
                "Peak memory of the default suite",
                compiling.peak_memory,
                Some(500_000_000),
            ),
        ])
    }

    fn limit(&self) -> Result<Vec<Row>> {
        let arguments = ["test", "--no-cache", "--skip", "run/", "--skip", "peers/"];
        // First, because it also builds any missing `core`.
        timing::once(self.command(["test"]).args(&arguments[2..]))?;
        let (limit, ours) =
            (self.replayed(&arguments)?, timing::once(&mut self.command(arguments))?.time);
        Ok(vec![Row::against(
            "The default suite without `run/` and `peers/`, `--no-cache`",
            ours,
            "its rustc calls, replayed",
            limit,
            Goal::AtMostTimes(1.25),
        )])
    }

    fn rustc_tests(&self) -> Result<Vec<Row>> {
        let work = "rustc's own asm tests";
        let Some(tests) = &self.rustc_tests else {
            return Ok(vec![Row::noted(work, "not measured: needs --rustc-tests")]);
        };
        let Some(filecheck) = filecheck() else { return Ok(vec![Row::noted(work, NO_FILECHECK)]) };
        let (mut ours, mut theirs, mut revisions) = (Duration::ZERO, Duration::ZERO, 0);
        for folder in ["codegen-llvm/asm", "assembly-llvm/asm"].map(|folder| tests.join(folder)) {
            ours += timing::warm(self.command(["test", "--no-cache", "--suite"]).arg(&folder))?;
            let (time, count) = self.compiletest(&folder, &filecheck)?;
            (theirs, revisions) = (theirs + time, revisions + count);
        }
        Ok(vec![Row::against(
            format!("{work} ({revisions} revisions)"),
            ours,
            "minicore, rustc and FileCheck for each",
            theirs,
            Goal::TimesFaster(2.0),
        )])
    }

    fn core(&self) -> Result<Vec<Row>> {
        let work = "A `core` for a new target";
        let Some(cargo) = self.toolchain.tool("cargo") else {
            return Ok(vec![Row::noted(work, "not measured: the toolchain has no cargo")]);
        };
        let (ours, theirs) = self.core_builds(&*self.target(CROSS_TRIPLE)?, &cargo)?;
        Ok(vec![Row::against(
            work,
            ours,
            "`cargo build -Zbuild-std=core`",
            theirs,
            Goal::TimesFaster(2.0),
        )])
    }

    fn small(&self) -> Result<Vec<Row>> {
        let (folder, host) = (self.suite(10)?, self.target(&self.toolchain.info.host)?);
        let mut edits = fastrand::usize(1..1 << 30)..;
        let edited = timing::median(|| {
            files::write_atomically(
                &folder.join("case_0.rs"),
                inputs::case(0, edits.next().unwrap_or_default()).as_bytes(),
            )?;
            Ok(timing::once(self.command(["test", "--suite"]).arg(&folder))?.time)
        })?;
        let case = Suite::from_text("case_0.rs", &inputs::case(0, 1)).cases(
            &host,
            &self.toolchain.info,
            &|_| true,
        );
        let mut call = [vec![self.file_of(&host, &case)?.0]];
        let edit_limit = timing::median(|| timing::strict_baseline(&mut call))?;

        let (name, cross) =
            ("atomics/compare_exchange/u32/AcqRel-Acquire/used/O3", self.target(CROSS_TRIPLE)?);
        let words = [
            "show",
            "compare_exchange",
            "u32",
            "AcqRel",
            "Acquire",
            "--no-cache",
            "--target",
            CROSS_PROFILE,
        ];
        let shown = timing::warm(&mut self.command(words))?;
        let case = matrix::atomics::cases(&cross, &self.toolchain.info, &|other| other == name);
        let mut call = [vec![self.file_of(&cross, &case)?.0]];
        let show_limit = timing::median(|| timing::strict_baseline(&mut call))?;
        Ok(vec![
            Row::against(
                "One edited case in a suite of 10",
                edited,
                "one rustc call",
                edit_limit,
                Goal::AtMostTimes(3.0),
            ),
            Row::against(
                "`show`, `--no-cache`",
                shown,
                "one rustc call",
                show_limit,
                Goal::AtMostTimes(3.0),
            ),
        ])
    }

    fn gate(&self) -> Result<Vec<Row>> {
        let new =
            self.name.clone().unwrap_or_else(|| self.toolchain.sysroot().display().to_string());
        let tests = timing::warm(&mut self.asmgate(["test", "--toolchain", &self.old]))?
            + timing::warm(&mut self.command(["test"]))?;
        let gate = timing::once(&mut self.asmgate(["gate", &self.old, &new]))?;
        let bisect = [
            "bisect",
            "1.85.0",
            "1.96.0",
            "fence",
            "--no-cache",
            "--target",
            &self.toolchain.info.host,
        ];
        Ok(vec![
            Row::against(
                format!("`gate` from {}, both sides cached", self.old),
                gate.time,
                "two cached `test` runs",
                tests,
                Goal::AtMostTimes(1.5),
            ),
            Row::memory("Peak memory of that gate", gate.peak_memory, None),
            Row::alone(
                "`bisect 1.85.0 1.96.0 fence` on the host, `--no-cache`",
                timing::warm(&mut self.asmgate(bisect))?,
            ),
        ])
    }

    fn reports(&self) -> Result<Vec<Row>> {
        timing::once(&mut self.command(["test"]))?;
        let folder = self.new_folder()?;
        let [page, saved, reference] =
            ["page.html", "saved", "reference"].map(|name| folder.join(name).display().to_string());
        let mut rows = Vec::new();
        for [option, value] in [
            ["--format", "json"],
            ["--format", "junit"],
            ["--format", "markdown"],
            ["--html", &page],
            ["--save", &saved],
        ] {
            let time = timing::once(&mut self.command(["test", option, value]))?.time;
            let shown = std::fs::metadata(value).map_or(format!("{value}`"), |file| {
                format!("FILE` ({})", bytesize::ByteSize(file.len()))
            });
            rows.push(Row::alone(format!("The default suite, cached, `{option} {shown}"), time));
        }
        rows.push(Row::alone(
            "`docs`, cached",
            timing::warm(&mut self.asmgate(["docs", "--folder", &reference]))?,
        ));
        Ok(rows)
    }

    fn scale(&self) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        let mut measure = |what: String, arguments: &[&OsStr]| -> Result<()> {
            let compiling =
                timing::once(self.command(["test", "--no-cache"]).args(arguments))?.time;
            // A crate built with `--no-cache` leaves nothing behind.
            timing::once(self.command(["test"]).args(arguments))?;
            let cached = timing::once(self.command(["test"]).args(arguments))?;
            rows.push(Row::scaled(what, compiling, &cached));
            Ok(())
        };
        for cases in [10, 1_000, 10_000] {
            measure(
                format!("A suite of {} cases", number(cases)),
                &["--suite".as_ref(), self.suite(cases)?.as_ref()],
            )?;
        }
        let functions = [1_000, 10_000].map(|count| {
            (format!("A crate of {} functions", number(count)), inputs::many_functions(count))
        });
        let branches = [300, 3_000].map(|count| {
            (format!("A function with {} branches", number(count)), inputs::many_branches(count))
        });
        for (what, source) in functions.into_iter().chain(branches) {
            let manifest = self.package(&source)?.join("Cargo.toml");
            measure(
                what,
                &[
                    "--manifest-path".as_ref(),
                    manifest.as_ref(),
                    "--target".as_ref(),
                    CROSS_PROFILE.as_ref(),
                ],
            )?;
        }
        Ok(rows)
    }

    fn asmgate(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments);
        command
    }

    /// One of our commands, for the compiler under measurement.
    fn command<const N: usize>(&self, arguments: [&str; N]) -> Command {
        let mut command = self.asmgate(&arguments[..1]);
        command.args(self.name.iter().flat_map(|name| ["--toolchain", name])).args(&arguments[1..]);
        command
    }

    fn target(&self, triple: &str) -> Result<Arc<Target>> {
        self.toolchain.target(&arch::base_profile(triple))
    }

    fn new_folder(&self) -> Result<PathBuf> {
        Ok(TempDir::with_prefix_in("bench", self.scratch.path())
            .context("cannot write to the cache")?
            .keep())
    }
}

fn filecheck() -> Option<PathBuf> {
    crate::toolchain::peers::paths_of("FileCheck").next()
}
