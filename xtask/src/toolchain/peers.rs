//! The other LLVM front ends: finding them and asking their versions.

use super::digest::Digest;
use super::locate::is_script;
use super::{Toolchain, process};
use crate::model::{CompilerInfo, FrontEnd, Skip, SkipKind};
use anyhow::Result;
use semver::Version;
use std::path::PathBuf;

/// An optional program.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Program {
    pub name: &'static str,
    /// Debian's package.
    package: &'static str,
    /// The oldest LLVM whose output the built-in cases describe.
    oldest_llvm: u64,
}

pub static CLANG: Program = Program { name: "clang", package: "clang-22", oldest_llvm: 19 };
pub static OPT: Program = Program { name: "opt", package: "llvm-22", oldest_llvm: 19 };
pub static LLC: Program = Program { name: "llc", package: "llvm-22", oldest_llvm: 19 };
pub static LDC: Program = Program { name: "ldc2", package: "ldc", oldest_llvm: 14 };
pub static GHC: Program = Program { name: "ghc", package: "ghc", oldest_llvm: 0 };
pub static ALL: [&Program; 5] = [&CLANG, &OPT, &LLC, &LDC, &GHC];

/// Distributions install LLVM's programs as `clang-22` and so on.
const VERSIONED: std::ops::RangeInclusive<u64> = 14..=40;

#[derive(Debug, Clone)]
pub struct Peer {
    pub path: PathBuf,
    pub info: CompilerInfo,
    /// `None` for a script, whose output is never cached.
    pub digest: Option<Digest>,
}

impl Program {
    /// The program whose version a front end's cases depend on.
    pub fn of(front_end: FrontEnd) -> Option<&'static Self> {
        match front_end {
            FrontEnd::Rustc => None,
            FrontEnd::Clang => Some(&CLANG),
            FrontEnd::Ldc => Some(&LDC),
            FrontEnd::Ghc => Some(&GHC),
            FrontEnd::Llvm => Some(&OPT),
        }
    }

    fn missing(&self) -> Skip {
        let age = if self.oldest_llvm > 0 {
            format!(" with LLVM {} or later", self.oldest_llvm)
        } else {
            String::new()
        };
        Skip::new(
            SkipKind::MissingProgram,
            format!(
                "no {}{age} is on PATH; `apt-get install {}` installs it",
                self.name, self.package
            ),
        )
    }
}

impl Toolchain {
    /// The newest installed version of `program`, or why its checks cannot run.
    pub fn peer(&self, program: &'static Program) -> Result<Result<Peer, Skip>> {
        let newest = self.peers.get(program, || {
            let peers = paths_of(program.name)
                .map(|path| self.describe_peer(program, path))
                .collect::<Result<Vec<_>>>()?;
            let usable = peers
                .into_iter()
                .flatten()
                .filter(|peer| peer.info.llvm.major >= program.oldest_llvm);
            Ok(usable.max_by(|a, b| a.info.release.cmp(&b.info.release)))
        })?;
        Ok(newest.ok_or_else(|| program.missing()))
    }

    /// `None` for a program that does not start or does not state a version.
    fn describe_peer(&self, program: &Program, path: PathBuf) -> Result<Option<Peer>> {
        let Ok(printed) = process::stdout(
            std::process::Command::new(&path).arg("--version"),
            self.settings.timeout,
        ) else {
            return Ok(None);
        };
        let Some(release) = first_version(&printed) else { return Ok(None) };
        let llvm = match printed.rsplit_once("and LLVM") {
            Some((_, rest)) => first_version(rest),
            // GHC prints IR as text and links no LLVM.
            None => (program.oldest_llvm > 0).then(|| release.clone()),
        };
        let contents = Digest::of_files(std::slice::from_ref(&path), self.cache())?;
        Ok(Some(Peer {
            digest: (!is_script(&path)).then(|| Digest::of((contents, &printed))),
            info: CompilerInfo {
                banner: format!("{} {release}", program.name),
                release,
                channel: String::new(),
                llvm: llvm.unwrap_or(Version::new(0, 0, 0)),
                host: self.info.host.clone(),
            },
            path,
        }))
    }
}

/// The highest versioned name on PATH, then the plain one.
pub fn paths_of(name: &str) -> impl Iterator<Item = PathBuf> {
    let versioned = VERSIONED.rev().find_map(|major| which::which(format!("{name}-{major}")).ok());
    versioned.into_iter().chain(which::which(name).ok())
}

fn first_version(text: &str) -> Option<Version> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| Version::parse(word).ok())
}
