//! Turns programs into IR, assembly and objects.

pub mod batch;
mod externs;
pub mod peers;
pub mod rustc;
pub mod ui;
pub mod user_crate;

use crate::model::{Basis, Finding, Rule};
use crate::toolchain::process::{self, End, Finished};
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

/// The most that one output file may hold. The largest built-in batch gives about 3 MiB.
pub const LISTING_LIMIT: u64 = 256 << 20;

pub static COMPILES: Rule = Rule {
    name: "compiles",
    meaning: "A valid program compiles: no error, crash or hang.",
    basis: Basis::Derived,
    source: "The Rust Reference; every case is a program that it accepts",
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Compiled {
    Built(Artifacts),
    Refused(Refusal),
}

/// Each output that the `Setup` asked for is present.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Artifacts {
    pub ir: Option<String>,
    pub asm: Option<String>,
    pub object: Option<Vec<u8>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Refusal {
    pub kind: RefusalKind,
    /// What the compiler said, cut to a length that a report can show.
    pub details: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum RefusalKind {
    #[strum(to_string = "the compiler rejects the program")]
    Rejected,
    #[strum(to_string = "the compiler crashes")]
    Crashed,
    #[strum(to_string = "the compiler hangs")]
    TimedOut,
    #[strum(to_string = "the compiler floods its output")]
    Flooded,
    #[strum(to_string = "the compiler reports success but writes no output")]
    NoOutput,
    #[strum(
        to_string = "the compiler fails on so many cases of a batch that this one was not tried alone"
    )]
    Unpinned,
}

impl Refusal {
    /// Why a compiler that did not succeed stopped. A full disk says nothing about the compiler, so it is an error.
    pub fn of(finished: &Finished) -> anyhow::Result<Self> {
        let said = process::excerpt(&finished.stderr);
        let machine_faults =
            ["No space left on device", "Disk quota exceeded", "Read-only file system"];
        if machine_faults.iter().any(|fault| finished.stderr.contains(fault)) {
            anyhow::bail!(
                "the compiler cannot write to the cache (free some space, or set ASMGATE_CACHE)\n{said}"
            );
        }
        let kind = match finished.end {
            End::Exited(status) if status.code() == Some(1) && !said.contains("LLVM ERROR") => {
                RefusalKind::Rejected
            }
            End::Exited(_) => RefusalKind::Crashed,
            End::TimedOut(_) => RefusalKind::TimedOut,
            End::Flooded => RefusalKind::Flooded,
        };
        let details = if kind == RefusalKind::Rejected {
            said
        } else {
            format!("it {}\n{said}", finished.end)
        };
        Ok(Self { kind, details })
    }

    /// Whether the same call would end the same way, which a time-out or a kill from outside would not.
    pub fn is_repeatable(&self) -> bool {
        let stated =
            ["error", "LLVM ERROR", "panicked"].iter().any(|word| self.details.contains(word));
        let machine = ["os error", "out of memory", "memory allocation", "SIGKILL", "SIGTERM"];
        matches!(self.kind, RefusalKind::Rejected | RefusalKind::Crashed)
            && stated
            && !machine.iter().any(|word| self.details.contains(word))
    }

    pub fn finding(&self) -> Finding {
        // A crash prints addresses, which differ in every run; saved runs and causes must not.
        static ADDRESS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("0x[0-9a-f]{9,}").expect("the pattern is valid"));
        let details = match self.kind {
            RefusalKind::Rejected => self.details.as_str().into(),
            _ => ADDRESS.replace_all(&self.details, "0x…"),
        };
        Finding::new(&COMPILES, format!("{}\n{details}", self.kind).trim_end())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_crash_gives_one_finding_whatever_its_addresses() {
        let crash = |address| {
            Refusal {
                kind: RefusalKind::Crashed,
                details: format!("Cannot select: {address}: Sync"),
            }
            .finding()
        };
        assert_eq!(crash("0x7fa38d9cc230"), crash("0x7fc566dcc230"));
        assert!(crash("0x10").message.ends_with("Cannot select: 0x10: Sync"));
    }
}
