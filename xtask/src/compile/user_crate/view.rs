//! The IR, assembly and MIR of one crate, for which its compiler call is run again with other options.
//!
//! They are kept in the crate's record, which goes when cargo rebuilds the crate.

use super::shim::Shim;
use super::shim_program::{UNFINISHED, record};
use super::{Unit, messages};
use crate::compile::LISTING_LIMIT;
use crate::toolchain::digest::Digest;
use crate::toolchain::process::{self, End};
use crate::toolchain::{Toolchain, files, files_starting_with};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// Holds the errors of a view, and is written after its files.
const ERRORS: &str = "errors.json";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum View {
    /// The code that cargo's own flags give.
    AsBuilt,
    /// The same in a single codegen unit.
    OneUnit,
    /// A library with its inline functions, for which rustc otherwise emits nothing, and its MIR.
    /// That changes what is inlined, so it cannot stand in for `AsBuilt`.
    Whole,
    /// A program's own code in a single codegen unit, without its LTO.
    BeforeLto,
    /// Unoptimised IR, in which no function has lost its source line by being merged with another.
    Outline,
    Mir,
    /// MIR in which nothing is inlined, so that each block stands once, in the function that has it.
    PlainMir,
    /// The same with full paths and the place of each statement, for which the compiler is unlocked.
    LocatedMir,
}

/// What one call left. A call that failed in the back end still leaves its IR.
pub struct Listings {
    folder: PathBuf,
    /// Empty if it succeeded.
    pub errors: Vec<CompileError>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CompileError {
    pub message: String,
    /// The line that the assembler refused, with its operands filled in.
    pub assembly: Option<String>,
}

/// One LLVM module: a codegen unit, or what LTO made of some.
pub struct Module {
    pub ir: String,
    pub asm: String,
}

pub struct Viewer<'a> {
    pub(super) toolchain: &'a Toolchain,
    pub(super) shim: &'a Shim,
    pub(super) unit: &'a Unit,
}

impl Viewer<'_> {
    /// With `only`, code is generated just for those symbols and for what they refer to.
    pub fn view(&self, view: View, only: Option<&[&str]>) -> Result<Listings> {
        if let Some(listings) =
            self.left_by_build().filter(|_| view == View::AsBuilt && only.is_none())
        {
            return Ok(listings);
        }
        let options = self.options(view);
        let folder = self.unit.record.join(Digest::of((&options, only)).to_string());
        if !folder.join(ERRORS).is_file() {
            let errors = self
                .compile(&folder, &options, only, view == View::LocatedMir)
                .with_context(|| format!("cannot get the code of {}", self.unit.label))?;
            files::write_atomically(&folder.join(ERRORS), &serde_json::to_vec(&errors)?)?;
        }
        let errors = serde_json::from_str(&files::read_text(&folder.join(ERRORS))?)?;
        Ok(Listings { folder, errors })
    }

    /// `View::AsBuilt`, if it takes no further call.
    pub fn left_by_build(&self) -> Option<Listings> {
        let folder = self.unit.record.join(record::AS_BUILT);
        folder.is_dir().then(|| Listings { folder, errors: Vec::new() })
    }

    fn options(&self, view: View) -> Vec<String> {
        let mut dropped = vec!["--emit", "--out-dir", "--error-format", "--json"];
        let added: &[_] = match view {
            View::AsBuilt | View::OneUnit if self.unit.kind == "lib" => &["--emit=asm,llvm-ir"],
            // LTO takes in the dependencies only for a crate that is to be linked.
            View::AsBuilt | View::OneUnit => &["--emit=asm,llvm-ir,link"],
            // Some errors come only from the writer of the object file.
            View::Whole => {
                &["--emit=asm,llvm-ir,mir,obj", "-Clink-dead-code", "-Clinker-plugin-lto=no"]
            }
            View::BeforeLto => &["--emit=asm,llvm-ir", "-Clto=off"],
            View::Outline => {
                &["--emit=llvm-ir", "-Clink-dead-code", "-Cno-prepopulate-passes", "-Clto=off"]
            }
            View::Mir => &["--emit=mir"],
            View::PlainMir => &["--emit=mir", "-Copt-level=0"],
            View::LocatedMir => &[
                "--emit=mir",
                "-Copt-level=0",
                "-Zmir-include-spans=yes",
                "-Ztrim-diagnostic-paths=no",
            ],
        };
        let is_plain_library =
            self.unit.kind == "lib" && matches!(view, View::Whole | View::Outline | View::Mir);
        dropped.extend(is_plain_library.then_some("--crate-type"));
        let units = if view == View::AsBuilt { self.unit.units } else { Some(1) };
        let options = self.unit.call.without(&dropped).into_iter().chain(added.iter().copied());
        // rustc's default for these follows the opt-level, and `cfg` can see it.
        let keeps_assertions = matches!(view, View::PlainMir | View::LocatedMir)
            && self.unit.is_optimised()
            && self.unit.call.codegen_option("debug-assertions").is_none();
        let options = options.chain(keeps_assertions.then_some("-Cdebug-assertions=off"));
        let options = options.chain(is_plain_library.then_some("--crate-type=lib"));
        // Code that is dead in the build may be linted here.
        let options = options.chain(record::READABLE).chain(["--error-format=json", "-Awarnings"]);
        options
            .map(str::to_owned)
            .chain(units.map(|count| format!("-Ccodegen-units={count}")))
            .collect()
    }

    fn compile(
        &self,
        folder: &Path,
        options: &[String],
        only: Option<&[&str]>,
        is_unlocked: bool,
    ) -> Result<Vec<CompileError>> {
        if folder.exists() {
            std::fs::remove_dir_all(folder)?;
        }
        std::fs::create_dir(folder)?;
        let mut rustc = self.shim.repeat(self.toolchain, self.unit);
        rustc.current_dir(&self.unit.working_folder).args(options).arg("--out-dir").arg(folder);
        rustc.envs(is_unlocked.then_some(("RUSTC_BOOTSTRAP", "1")));
        rustc.args(self.unit.call.fresh_incremental_state(folder));
        if let Some(symbols) = only {
            // The list is too long for a command line, and rustc splits `-Cllvm-args` at the spaces
            // of a path. So it goes into a file of arguments, one to a line.
            let list = symbols
                .iter()
                .map(|symbol| format!("-Cllvm-args=-internalize-public-api-list={symbol}"));
            let arguments = folder.join("arguments");
            files::write_atomically(&arguments, list.format("\n").to_string().as_bytes())?;
            // These passes run after all others, so the functions that stay keep their code.
            rustc.arg("-Cpasses=internalize globaldce").arg(format!("@{}", arguments.display()));
        }
        // The shim's own limit ends first, and says what to do.
        let finished = process::run(&mut rustc, 2 * self.toolchain.settings.timeout)?;
        let _ = std::fs::remove_dir_all(record::incremental_state(folder));
        match finished.end {
            end if end.success() => Ok(Vec::new()),
            End::Exited(status) => errors(status.code().unwrap_or(UNFINISHED), &finished.stderr),
            end => bail!("rustc {end}"),
        }
    }
}

/// At least one, from a compiler that failed.
fn errors(code: i32, stderr: &str) -> Result<Vec<CompileError>> {
    let (diagnostics, prose) = messages::errors_and_prose(stderr);
    let rendered = diagnostics.iter().filter_map(|error| error.rendered.as_deref());
    let refusal = messages::refusal(code, &rendered.chain([&*prose]).join("\n"))?;
    let errors = diagnostics.iter().map(|error| {
        let mut quoted = error.children.iter().flat_map(|note| &note.spans);
        let assembly =
            quoted.find(|span| span.file_name == "<inline asm>").and_then(|span| span.text.first());
        CompileError {
            message: error.message.clone(),
            assembly: assembly.map(|line| line.text.clone()),
        }
    });
    let crash = prose.lines().find(|line| !line.is_empty()).unwrap_or(&refusal.details);
    let crash =
        diagnostics.is_empty().then(|| CompileError { message: crash.to_owned(), assembly: None });
    Ok(errors.chain(crash).collect())
}

impl Listings {
    pub fn modules(&self) -> impl Iterator<Item = Result<Module>> + use<> {
        let paths = self.files("ll");
        let none = paths.is_empty().then(|| bail!("the compiler wrote no IR"));
        let read = |ir: PathBuf| Ok(Module { asm: text(&ir.with_extension("s"))?, ir: text(&ir)? });
        paths.into_iter().map(read).chain(none)
    }

    /// The IR of a view that has a single codegen unit; `None` if the compiler did not get that far.
    pub fn ir(&self) -> Result<Option<String>> {
        self.files("ll").into_iter().exactly_one().ok().map(|path| text(&path)).transpose()
    }

    /// Every function body, generic ones too.
    pub fn mir(&self) -> Result<Option<String>> {
        self.files("mir").pop().map(|path| text(&path)).transpose()
    }

    fn files(&self, extension: &str) -> Vec<PathBuf> {
        let mut paths = files_starting_with(&self.folder, &[""]);
        paths.retain(|path| path.extension().is_some_and(|end| end == extension));
        paths
    }
}

fn text(path: &Path) -> Result<String> {
    // A whole program with its line tables is far larger than a batch of cases.
    let bytes = files::read(path, 8 * LISTING_LIMIT)?;
    ensure!(!bytes.is_empty(), "the compiler left {} empty", path.display());
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
