//! Keeps the outcomes of a build, since judging it again would be nearly all of a run in which
//! nothing has changed.

use super::Job;
use crate::compile::user_crate::Build;
use crate::model::{Detail, Outcome, Run, Target};
use crate::pipeline::verdicts::own_program;
use crate::report::saved;
use crate::toolchain::digest::Digest;
use anyhow::Result;

/// Where the cache holds one build's outcomes, in the form of a saved run.
pub struct Kept<'a> {
    job: &'a Job<'a>,
    /// `None` if they are not kept.
    key: Option<Digest>,
}

impl<'a> Kept<'a> {
    pub fn new(job: &'a Job, build: &Build, target: &Target) -> Result<Self> {
        let Job { toolchain, request, scope, detail, .. } = *job;
        // The code that a comparison needs takes about as long to store and read as to make.
        let is_kept = detail == Detail::Findings && toolchain.settings.reuse_output;
        // Findings give their files from the working folder.
        let inputs = (build.stamp()?, target, request, scope, std::env::current_dir().ok());
        let program = is_kept.then(|| own_program(toolchain)).flatten();
        Ok(Self { job, key: program.map(|program| toolchain.key((program, inputs))) })
    }

    pub fn recall(&self) -> Option<Vec<Outcome>> {
        let bytes: Vec<u8> = self.job.toolchain.recall(self.key?)?;
        saved::decode(&bytes[..]).ok().map(|run| run.outcomes)
    }

    pub fn remember(&self, outcomes: &[Outcome]) -> Result<()> {
        let Some(key) = self.key else { return Ok(()) };
        let mut run = Run { outcomes: outcomes.to_vec(), ..self.job.empty_run() };
        super::put_in_order(&mut run);
        self.job.toolchain.remember(key, &saved::encode(&run)?)
    }
}
