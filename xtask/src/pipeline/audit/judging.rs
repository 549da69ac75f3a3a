//! Takes many blocks through the assembler at once, and has each judged.

use crate::audit::{Assembled, Auditor, Instance, Judged};
use crate::compile::assembler::{Assembler, Complaint};
use crate::listing::marked;
use crate::machine::Register;
use crate::model::audit::{Block, Unreadable, Verdict};
use crate::model::{Profile, Target};
use crate::toolchain::Toolchain;
use anyhow::Result;
use itertools::{Either, Itertools};
use rayon::prelude::*;

/// rustc copies the whole text for each error, so a call is kept to this many blocks.
const BLOCKS_IN_A_CALL: usize = 500;
/// What to try for a constant that no IR gives. Some instructions refuse 0, and some all but a multiple.
const GUESSES: [&str; 3] = ["16", "1", "0"];

/// A block with a value for each use of a `const` operand, or `None` if those are not known.
pub type Job<'a> = (&'a Block, Option<Vec<String>>);

/// In the order of `jobs`.
pub fn judge(toolchain: &Toolchain, target: &Target, jobs: &[Job]) -> Result<Vec<Verdict>> {
    let size = jobs.len().div_ceil(rayon::current_num_threads()).clamp(50, BLOCKS_IN_A_CALL);
    let shares = jobs.par_chunks(size).map(|jobs| {
        let Some(auditor) = Auditor::new(target) else {
            return Ok(vec![Verdict::unreadable(Unreadable::NoInstructionSet); jobs.len()]);
        };
        Share {
            toolchain,
            profile: &target.profile,
            auditor,
            jobs,
            verdicts: vec![None; jobs.len()],
        }
        .run()
    });
    Ok(shares.collect::<Result<Vec<_>>>()?.concat())
}

struct Share<'a> {
    toolchain: &'a Toolchain,
    profile: &'a Profile,
    auditor: Auditor,
    jobs: &'a [Job<'a>],
    verdicts: Vec<Option<Verdict>>,
}

/// One way to assemble.
struct Attempt<'a> {
    features: &'a str,
    prologue: &'a str,
    guess: &'a str,
}

/// A job by its index, as it goes to the assembler.
type Pending = (usize, Instance);

impl Share<'_> {
    fn run(mut self) -> Result<Vec<Verdict>> {
        let settings = [("", "")].iter().chain(self.auditor.facts().fallbacks);
        let mut refused = (0..self.jobs.len()).collect_vec();
        for (guess, &(features, prologue)) in GUESSES.into_iter().cartesian_product(settings) {
            let attempt = Attempt { features, prologue, guess };
            let (due, waiting): (Vec<_>, Vec<_>) = refused
                .into_iter()
                .partition(|&index| guess == GUESSES[0] || self.jobs[index].1.is_none());
            let pending = due
                .into_iter()
                .filter_map(|index| self.instantiate(index, &attempt, &[]))
                .collect();
            refused = [self.assemble(pending, &attempt)?, waiting].concat();
        }
        Ok(self
            .verdicts
            .into_iter()
            .map(|own| own.unwrap_or(Verdict::unreadable(Unreadable::Layout)))
            .collect())
    }

    fn instantiate(
        &mut self,
        index: usize,
        attempt: &Attempt,
        avoided: &[Register],
    ) -> Option<Pending> {
        let (block, known) = &self.jobs[index];
        let guessed = || block.constants().map(|_| attempt.guess.to_owned()).collect();
        match self.auditor.instantiate(block, &known.clone().unwrap_or_else(guessed), avoided) {
            Ok(mut instance) => {
                instance.has_true_constants = known.is_some();
                return Some((index, instance));
            }
            Err(why) => self.verdicts[index] = Some(Verdict::unreadable(why)),
        }
        None
    }

    /// Judges what the assembler takes, and returns the rest.
    fn assemble(&mut self, pending: Vec<Pending>, attempt: &Attempt) -> Result<Vec<usize>> {
        if pending.is_empty() {
            return Ok(Vec::new());
        }
        if pending.len() > 1 && pending.iter().any(|(_, own)| own.needs_own_call()) {
            let (apart, together): (Vec<_>, _) =
                pending.into_iter().partition(|(_, own)| own.needs_own_call());
            let calls = apart.into_iter().map(|own| vec![own]).chain([together]);
            return calls.map(|own| self.assemble(own, attempt)).flatten_ok().collect();
        }
        let features = [&*self.profile.features, attempt.features]
            .into_iter()
            .filter(|own| !own.is_empty())
            .join(",");
        let assembler = Assembler {
            profile: &Profile { features, ..self.profile.clone() },
            options: self.auditor.facts().options,
            gives_object: self.auditor.reads_bytes(),
        };
        let (text, starts) =
            self.auditor.join(pending.iter().map(|(_, instance)| instance), attempt.prologue);
        match assembler.assemble(self.toolchain, &text)? {
            Ok(output) => {
                let again = self.judge(pending, &output, attempt)?;
                self.assemble(again, attempt)
            }
            Err(complaints) => self.narrow(pending, &complaints, &starts, attempt),
        }
    }

    /// A block may be refused for what another left behind, such as a label or an `.arch`. So those that
    /// the assembler names are tried again without the others, until it refuses each of a set.
    fn narrow(
        &mut self,
        pending: Vec<Pending>,
        complaints: &[Complaint],
        starts: &[usize],
        attempt: &Attempt,
    ) -> Result<Vec<usize>> {
        let mut blamed = vec![None; pending.len()];
        for complaint in complaints.iter().rev() {
            let block = complaint
                .line
                .map(|line| starts.partition_point(|&start| start <= line).saturating_sub(1));
            if let Some(position) = block.or((pending.len() == 1).then_some(0)) {
                blamed[position] = Some(&complaint.message);
            }
        }
        if blamed.iter().all(Option::is_some) {
            for ((index, _), message) in pending.iter().zip(blamed.into_iter().flatten()) {
                self.verdicts[*index]
                    .get_or_insert(Verdict::unreadable(Unreadable::Refused(message.clone())));
            }
            return Ok(pending.into_iter().map(|(index, _)| index).collect());
        }
        let (half, names_none) = (pending.len() / 2, blamed.iter().all(Option::is_none));
        let (first, second) = pending.into_iter().enumerate().partition_map(|(position, own)| {
            let is_first = if names_none { position < half } else { blamed[position].is_none() };
            if is_first { Either::Left(own) } else { Either::Right(own) }
        });
        Ok([self.assemble(first, attempt)?, self.assemble(second, attempt)?].concat())
    }

    /// Returns those that need other registers.
    fn judge(
        &mut self,
        pending: Vec<Pending>,
        output: &[u8],
        attempt: &Attempt,
    ) -> Result<Vec<Pending>> {
        let text =
            if self.auditor.reads_bytes() { "".into() } else { String::from_utf8_lossy(output) };
        let mut statements = marked::statements(&text);
        let mut bytes = self
            .auditor
            .reads_bytes()
            .then(|| marked::machine_code(output))
            .transpose()?
            .unwrap_or_default();
        let mut again = Vec::new();
        for (number, (index, instance)) in pending.into_iter().enumerate() {
            let assembled = statements
                .remove(&number)
                .map(Assembled::Text)
                .or(bytes.remove(&number).map(Assembled::Bytes));
            match assembled.map(|own| self.auditor.judge(self.jobs[index].0, &instance, &own)) {
                Some(Judged::Done(verdict)) => self.verdicts[index] = Some(verdict),
                Some(Judged::Collides(implicit)) => {
                    again.extend(self.instantiate(index, attempt, &implicit))
                }
                None => {}
            }
        }
        Ok(again)
    }
}
