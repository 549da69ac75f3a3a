//! Puts the shim between cargo and the compiler under test.

use super::verbosity::Verbosity;
use super::{Unit, environment, shim_program as program};
use crate::model::{Profile, Target};
use crate::toolchain::digest::Digest;
use crate::toolchain::{Toolchain, files, files_starting_with, process};
use anyhow::{Context, Result};
use std::env::consts::EXE_SUFFIX;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// By file name, the root first.
pub const SOURCE: [(&str, &str); 3] = [
    ("shim.rs", include_str!("shim_program/mod.rs")),
    ("channel.rs", include_str!("shim_program/channel.rs")),
    ("record.rs", include_str!("shim_program/record.rs")),
];

/// The shim's program, and the variables that tell it what to do.
pub struct Shim {
    program: PathBuf,
    variables: Vec<(&'static str, OsString)>,
}

impl Shim {
    /// Compiles for `target` with the compiler under test, and links nothing for it.
    pub fn for_build(
        toolchain: &Toolchain,
        target: &Target,
        libraries: &[PathBuf],
        verbosity: &Verbosity,
        folder: &Path,
    ) -> Result<Self> {
        let mut flags = Vec::new();
        for library in libraries {
            flags.push(format!("-L{}", linkable(toolchain, library)?.display()));
        }
        // The shim unlocks the compiler for a custom target; a probe must not find `#![feature]` working.
        if Profile::is_custom(target.triple())
            && !environment::is_unlocked(toolchain)
            && environment::bootstrap().is_none()
        {
            flags.push("-Zallow-features=".to_owned());
        }
        let mut shim =
            Self::new(toolchain, place(toolchain, folder)?, Some(&target.profile), &flags);
        let units = target.default_codegen_units.map(|count| count.to_string());
        shim.variables.extend([
            (program::VERBOSE, verbosity.option.clone().unwrap_or_default().into()),
            (program::TELLTALES, verbosity.telltales.join(program::SEPARATOR).into()),
            (program::UNITS_OF_TARGET, units.unwrap_or_default().into()),
        ]);
        Ok(shim)
    }

    /// Likewise for `std` itself. Every wrapper shares the result, so none is used.
    pub fn for_standard_library(
        toolchain: &Toolchain,
        profile: &Profile,
        folder: &Path,
    ) -> Result<Self> {
        let mut shim = Self::new(toolchain, place(toolchain, folder)?, Some(profile), &[]);
        shim.variables.push((program::COMPILER, plain_compiler(toolchain).into()));
        // `--timeout` is chosen with the user's code in mind.
        shim.variables.push((program::SECONDS, OsString::new()));
        Ok(shim)
    }

    /// Writes what cargo asks to `log`. Its answers are those for `profile`, if there is one.
    pub fn for_survey(
        toolchain: &Toolchain,
        profile: Option<&Profile>,
        log: &Path,
    ) -> Result<Self> {
        let flags = profile.map(codegen_flags).unwrap_or_default();
        let mut shim = Self::new(toolchain, built(toolchain)?, profile, &flags);
        shim.variables.push((program::LOG, log.into()));
        Ok(shim)
    }

    fn new(
        toolchain: &Toolchain,
        path: PathBuf,
        profile: Option<&Profile>,
        flags: &[String],
    ) -> Self {
        let custom =
            profile.map(|profile| &*profile.triple).filter(|name| Profile::is_custom(name));
        let inherited: String =
            std::env::vars_os().map(|(name, value)| program::fingerprint(&name, &value)).collect();
        let variables = vec![
            (program::COMPILER, toolchain.program().into()),
            (program::SPECIFICATION, custom.unwrap_or_default().into()),
            (program::TARGET_FLAGS, flags.join(program::SEPARATOR).into()),
            (program::SECONDS, toolchain.settings.timeout.as_secs().to_string().into()),
            (program::INHERITED, inherited.into()),
        ];
        Self { program: path, variables }
    }

    /// Makes `cargo` run the shim, in one of the modes of `shim_program::mode`.
    pub fn install(&self, cargo: &mut Command, mode: &str) {
        cargo.env("RUSTC", &self.program).envs(self.variables.clone()).env(program::MODE, mode);
    }

    /// The compiler as it was run for `unit`.
    pub fn repeat(&self, toolchain: &Toolchain, unit: &Unit) -> Command {
        let mut rustc = environment::command(toolchain, &self.program);
        // The job server ended with cargo.
        rustc.envs(&unit.variables).env_remove("CARGO_MAKEFLAGS");
        self.install(&mut rustc, program::mode::REPEAT);
        if !unit.may_be_verbose {
            rustc.env_remove(program::VERBOSE);
        }
        rustc
    }
}

/// The features and CPU of `profile`.
pub fn codegen_flags(profile: &Profile) -> Vec<String> {
    profile.flags().into_iter().filter(|flag| flag.starts_with("-C")).collect()
}

/// Stable cargo refuses the path of a custom target, so it gets the name and the shim the path.
pub fn name_for_cargo(profile: &Profile) -> &OsStr {
    let triple = Path::new(&profile.triple);
    triple.file_stem().filter(|_| Profile::is_custom(&profile.triple)).unwrap_or(triple.as_os_str())
}

/// Links the shim into `folder`, where its path stays the same from run to run.
fn place(toolchain: &Toolchain, folder: &Path) -> Result<PathBuf> {
    let [shim, linker] =
        ["rustc", program::LINKER].map(|name| folder.join(format!("{name}{EXE_SUFFIX}")));
    if !(shim.is_file() && linker.is_file()) {
        let built = built(toolchain)?;
        for path in [&shim, &linker].into_iter().filter(|path| !path.is_file()) {
            std::fs::hard_link(&built, path).or_else(|_| std::fs::copy(&built, path).map(drop))?;
        }
    }
    Ok(shim)
}

fn built(toolchain: &Toolchain) -> Result<PathBuf> {
    let name = format!("shim-{}{EXE_SUFFIX}", Digest::of((SOURCE, &toolchain.info.host)));
    let path = toolchain.cache().path(crate::toolchain::cache::Area::Libraries).join(&name);
    if !path.is_file() {
        let scratch = toolchain.scratch()?;
        for (name, text) in SOURCE {
            files::write_atomically(&scratch.path().join(name), text.as_bytes())?;
        }
        // Not through a wrapper, since every compiler shares the result.
        let mut rustc = toolchain.command(&plain_compiler(toolchain));
        rustc.args([
            SOURCE[0].0,
            "--edition=2021",
            "-O",
            "-Awarnings",
            "-Cstrip=symbols",
            "-o",
            &name,
        ]);
        process::stdout(rustc.current_dir(scratch.path()), toolchain.settings.timeout)
            .context("building a crate needs a linker and `std` for the host")?;
        std::fs::rename(scratch.path().join(&name), &path)?;
    }
    Ok(path)
}

fn plain_compiler(toolchain: &Toolchain) -> PathBuf {
    toolchain.tool("rustc").unwrap_or_else(|| toolchain.program().to_owned())
}

/// rustc compiles a program only against rlibs. Our `core` has no code of its own,
/// so an archive of its metadata alone serves.
fn linkable(toolchain: &Toolchain, folder: &Path) -> Result<PathBuf> {
    let libraries = files_starting_with(folder, &["lib"]);
    if libraries.iter().any(|path| path.extension().is_some_and(|end| end == "rlib")) {
        return Ok(folder.to_owned());
    }
    toolchain.folder_for_run(Digest::of(("rlibs", folder)), |rlibs| {
        for library in &libraries {
            let name = library.file_name().context("a library has a name")?;
            let mut archive = std::fs::File::create(rlibs.join(name).with_extension("rlib"))?;
            let size = library.metadata()?.len();
            write!(
                archive,
                "!<arch>\n{:16}{:<12}{:<6}{:<6}{:<8}{size:<10}`\n",
                "lib.rmeta/", 0, 0, 0, 644
            )?;
            std::io::copy(&mut std::fs::File::open(library)?, &mut archive)?;
            archive.write_all(&b"\n"[..size as usize % 2])?;
        }
        Ok(())
    })
}
