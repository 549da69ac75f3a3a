//! How the shim gets verbose assembly, whose comments say where each instruction was inlined from.

use super::cargo::{Job, Purpose};
use super::{configuration, environment, shim};
use crate::model::Profile;
use crate::toolchain::{Toolchain, process};
use anyhow::Result;

/// The newer spelling first.
const OPTIONS: [&str; 2] = ["verbose-asm", "asm-comments"];

#[derive(Clone, Default, Hash)]
pub struct Verbosity {
    /// rustc's option; `None` for assembly without comments.
    pub option: Option<String>,
    /// The string literals by which a crate could tell that the compiler was unlocked for the option.
    /// Empty if it needs no unlocking.
    pub telltales: Vec<String>,
}

impl Verbosity {
    pub fn of(job: &Job) -> Result<Self> {
        let toolchain = job.toolchain;
        let is_unlocked =
            environment::is_unlocked(toolchain) || Profile::is_custom(job.target.triple());
        // The caller has unlocked single crates, or locked a nightly, and that must stand.
        let is_callers_choice = !is_unlocked && environment::bootstrap().is_some();
        if job.purpose != Purpose::Listings || is_callers_choice {
            return Ok(Self::default());
        }
        let telltales = if is_unlocked { Vec::new() } else { telltales(job)? };
        Ok(Self { option: option(toolchain)?, telltales })
    }
}

fn option(toolchain: &Toolchain) -> Result<Option<String>> {
    toolchain.kept(OPTIONS, || {
        let help = process::stdout(toolchain.rustc().arg("-Zhelp"), toolchain.settings.timeout)?;
        let known = OPTIONS.into_iter().find(|name| help.contains(&format!(" {name}=")));
        Ok(known.map(|name| format!("-Z{name}")))
    })
}

/// The target features that only an unlocked compiler shows, and the variable that unlocks it.
fn telltales(job: &Job) -> Result<Vec<String>> {
    let Job { toolchain, target, .. } = *job;
    let mut flags = shim::codegen_flags(&target.profile);
    flags.extend(configuration::rustflags(job)?);
    let cfg = |bootstrap| {
        let mut rustc = toolchain.rustc();
        rustc.args(["--print=cfg", "--target", target.triple()]).args(&flags);
        rustc.env("RUSTC_BOOTSTRAP", bootstrap).current_dir(job.workspace.root());
        process::stdout(&mut rustc, toolchain.settings.timeout)
    };
    toolchain.kept(("telltales", target.triple(), &flags), || {
        let (locked, unlocked) = (cfg("")?, cfg("1")?);
        let hidden = unlocked.lines().filter(|line| !locked.lines().any(|own| own == *line));
        let features = hidden.filter_map(|line| line.strip_prefix("target_feature="));
        Ok(features.chain(["\"RUSTC_BOOTSTRAP\""]).map(str::to_owned).collect())
    })
}
