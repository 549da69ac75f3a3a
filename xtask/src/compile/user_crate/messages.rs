//! What cargo and the shim say of a build, and whose doing a failure is.

use super::lockfile::{self, Mirror};
use super::shim_program::{AGAIN, ANNOUNCEMENT, FAILURE, STANDARD, TELLING_MACRO, UNFINISHED};
use crate::compile::Refusal;
use crate::toolchain::process::{self, End, Finished};
use anyhow::{Result, bail};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Message};
use itertools::Itertools;
use std::path::PathBuf;
use std::process::ExitStatus;

pub struct Messages {
    pub artifacts: Vec<Artifact>,
    pub records: Vec<PathBuf>,
    /// What the files of each crate are named after that `build-std` added.
    standard: Vec<String>,
    end: End,
    errors: Vec<Diagnostic>,
    /// The exit code of each compiler that failed on a crate.
    failures: Vec<i32>,
    /// The shim's lines that carry no value.
    signals: Vec<&'static str>,
    /// The other lines of stderr.
    said: Vec<String>,
}

impl Messages {
    pub fn read(cargo: &Finished) -> Self {
        let (mut artifacts, mut errors) = (Vec::new(), Vec::new());
        for message in Message::parse_stream(&cargo.stdout[..]).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::CompilerMessage(said) if is_error(&said.message) => errors.push(said),
                _ => {}
            }
        }
        // Crates are compiled side by side, in no fixed order.
        errors.sort_by(|a, b| a.target.name.cmp(&b.target.name));
        let (strays, prose) = errors_and_prose(&cargo.stderr);
        let errors = errors.into_iter().map(|said| said.message).chain(strays).collect();
        let (mut records, mut failures, mut said) = (Vec::new(), Vec::new(), Vec::new());
        let (mut standard, mut signals) = (Vec::new(), Vec::new());
        for line in prose.lines() {
            if let Some(record) = line.strip_prefix(ANNOUNCEMENT) {
                records.push(record.into());
            } else if let Some(stem) = line.strip_prefix(STANDARD) {
                standard.push(stem.to_owned());
            } else if let Some(code) = line.strip_prefix(FAILURE) {
                failures.push(code.parse().unwrap_or(UNFINISHED));
            } else if let Some(signal) = [AGAIN, TELLING_MACRO].into_iter().find(|own| *own == line)
            {
                signals.push(signal);
            } else {
                said.push(line.to_owned());
            }
        }
        Self { artifacts, records, standard, end: cargo.end, errors, failures, signals, said }
    }

    /// `None` if the build succeeded, and an error if it failed through no fault of the compiler's.
    pub fn refusal(&self, mirror: &Mirror) -> Result<Option<Refusal>> {
        if self.end.success() {
            return Ok(None);
        }
        let help = match self.errors.iter().any(|error| has_code(error, "E0554")) {
            true => {
                "set RUSTC_BOOTSTRAP=1 to let a stable compiler build a crate that needs nightly\n"
            }
            false => "",
        };
        let (End::Exited(_), Some(&code)) = (self.end, self.failures.iter().max()) else {
            bail!("cargo {}\n{}", self.end, process::excerpt(&mirror.restore_paths(&self.text())));
        };
        // Cargo's own summary quotes the command, with the paths of the cache.
        let of_compiler =
            self.said.iter().take_while(|line| !line.starts_with("error: could not compile"));
        let said = format!("{}{}\n", self.rendered_errors(), of_compiler.format("\n"));
        let mut refusal = refusal(code, &mirror.restore_paths(&said))?;
        refusal.details = format!("{}\n{help}", refusal.details).trim_end().to_owned();
        Ok(Some(refusal))
    }

    /// The artifacts less those of the standard library.
    pub fn own_artifacts(&self) -> Vec<Artifact> {
        let is_standard = |artifact: &Artifact| {
            let mut names = artifact.filenames.iter().filter_map(|file| file.file_name());
            names.any(|name| self.standard.iter().any(|stem| name.contains(stem)))
        };
        self.artifacts.iter().filter(|artifact| !is_standard(artifact)).cloned().collect()
    }

    /// The compiler's errors, then all else that was said.
    pub fn text(&self) -> String {
        self.rendered_errors() + &self.said.join("\n")
    }

    fn rendered_errors(&self) -> String {
        self.errors.iter().filter_map(|error| error.rendered.as_deref()).join("")
    }

    /// Whether the build stopped only because the shim wants to compile a crate in another way.
    pub fn asks_again(&self) -> bool {
        self.failures.is_empty() && self.signals.contains(&AGAIN)
    }

    pub fn has_telling_macro(&self) -> bool {
        self.signals.contains(&TELLING_MACRO)
    }

    pub fn is_lockfile_out_of_date(&self) -> bool {
        !self.end.success() && lockfile::is_out_of_date(&self.said.join("\n"))
    }

    pub fn lacks_std(&self) -> bool {
        self.errors.iter().any(|error| has_code(error, "E0463") && error.message.contains("`std`"))
    }
}

/// The refusal of a compiler that `said` this, and for which the shim exited with `code`.
/// It is an error if the compiler ran out of time, memory or disk.
pub fn refusal(code: i32, said: &str) -> Result<Refusal> {
    let end = End::Exited(exit_status(code));
    let refusal = Refusal::of(&Finished { end, stdout: Vec::new(), stderr: said.to_owned() })?;
    if code == UNFINISHED || !refusal.is_repeatable {
        bail!("the compiler could not finish\n{}", refusal.details);
    }
    Ok(refusal)
}

/// Takes rustc's JSON out of `stderr`. LLVM writes to the same stream, so it may start within a line.
pub fn errors_and_prose(stderr: &str) -> (Vec<Diagnostic>, String) {
    let (mut errors, mut prose) = (Vec::new(), String::new());
    for line in stderr.split_inclusive('\n') {
        let (before, json) = line.split_at(line.find("{\"").unwrap_or(0));
        match serde_json::from_str(json) {
            Ok(diagnostic) => {
                errors.extend(Some(diagnostic).filter(is_error));
                prose += before;
            }
            Err(_) => prose += line,
        }
    }
    (errors, prose)
}

fn is_error(diagnostic: &Diagnostic) -> bool {
    matches!(diagnostic.level, DiagnosticLevel::Error | DiagnosticLevel::Ice)
}

fn has_code(error: &Diagnostic, code: &str) -> bool {
    error.code.as_ref().is_some_and(|own| own.code == code)
}

#[cfg(unix)]
fn exit_status(code: i32) -> ExitStatus {
    std::os::unix::process::ExitStatusExt::from_raw(code << 8)
}

#[cfg(windows)]
fn exit_status(code: i32) -> ExitStatus {
    std::os::windows::process::ExitStatusExt::from_raw(code as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diagnostic_is_found_wherever_it_interrupts_llvm() {
        let json = r#"{"message":"bad","code":null,"level":"error","spans":[],"children":[]}"#;
        let prose = "error: <inline asm>:1:7: bad\npush {r0}\n";
        for at in 0..=prose.len() {
            let (errors, rest) =
                errors_and_prose(&format!("{}{json}\n{}", &prose[..at], &prose[at..]));
            assert_eq!((errors.len(), &*rest), (1, prose));
        }
    }
}
