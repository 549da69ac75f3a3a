//! Turns programs into IR, assembly and objects.

pub mod assembler;
pub mod batch;
pub mod complaint;
mod externs;
pub mod peers;
pub mod rustc;
pub mod ui;
pub mod user_crate;

use crate::model::fault::COMPILES;
pub use crate::model::fault::RefusalKind;
use crate::model::{Fault, Finding, Note};
use crate::toolchain::process::{self, End, Finished};
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::process::ExitStatus;
use std::sync::LazyLock;

/// The most that one output file may hold. The largest built-in batch gives about 3 MiB.
pub const LISTING_LIMIT: u64 = 256 << 20;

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
    /// Whether the same call would end the same way, which a time-out or a kill from outside would not.
    pub is_repeatable: bool,
}

impl Refusal {
    /// One that may not recur, and so is never cached.
    pub fn new(kind: RefusalKind, details: impl Into<String>) -> Self {
        Self { kind, details: details.into(), is_repeatable: false }
    }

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
        let is_repeatable = is_repeatable(finished.end, &said);
        let details = if kind == RefusalKind::Rejected {
            said
        } else {
            format!("it {}\n{said}", finished.end)
        };
        Ok(Self { kind, details, is_repeatable })
    }

    pub fn finding(&self) -> Finding {
        // A crash prints addresses, which differ in every run; saved runs and causes must not.
        static ADDRESS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("0x[0-9a-f]{9,}").expect("the pattern is valid"));
        let details = match self.kind {
            RefusalKind::Rejected => self.details.as_str().into(),
            _ => ADDRESS.replace_all(&self.details, "0x…"),
        };
        let details = details.trim_end();
        let fault = Fault::Refused { kind: self.kind, complaint: complaint::of(details) };
        Finding::new(&COMPILES, fault)
            .with((!details.is_empty()).then(|| Note::Output(details.to_owned())))
    }
}

/// Whether the compiler stopped of its own accord, and `said` why, and the machine is not to blame.
fn is_repeatable(end: End, said: &str) -> bool {
    let End::Exited(status) = end else { return false };
    let is_stated = ["error", "LLVM ERROR", "panicked"].iter().any(|word| said.contains(word));
    is_stated && !was_killed(status) && !complaint::blames_machine(said)
}

#[cfg(unix)]
fn was_killed(status: ExitStatus) -> bool {
    use rustix::process::Signal;
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    matches!(signal.and_then(Signal::from_named_raw), Some(Signal::KILL | Signal::TERM))
}

#[cfg(not(unix))]
fn was_killed(_: ExitStatus) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_crash_gives_one_finding_whatever_its_addresses() {
        let crash = |address| {
            Refusal::new(RefusalKind::Crashed, format!("Cannot select: {address}: Sync")).finding()
        };
        assert_eq!(crash("0x7fa38d9cc230"), crash("0x7fc566dcc230"));
        assert!(crash("0x10").message().ends_with("Cannot select: 0x10: Sync"));
    }
}
