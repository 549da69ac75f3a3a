//! Judges the functions of a crate's listings on all threads.

use crate::judge::exposure::Traced;
use crate::judge::sites::{Blame, Judgement};
use crate::judge::user_code::Judge;
use crate::listing::Listing;
use crate::listing::ir::SourceLine;
use crate::model::sites::SiteTally;
use crate::model::{Finding, Skip};
use rayon::prelude::*;

/// So many functions share a judge, with the instructions that it has lifted. The number is fixed, so
/// that no verdict depends on the number of threads.
const FUNCTIONS_PER_JUDGE: usize = 32;

/// A verdict whose lines are not yet those that the user is shown.
pub struct Unlocated {
    pub findings: Vec<Traced>,
    pub skip: Option<Skip>,
    pub tally: SiteTally,
    /// The lines of each site of `tally` that is untied, and then of each that is unrun.
    pub lines: Vec<Vec<SourceLine>>,
}

/// In the order of `symbols`.
pub fn judge<'a>(
    listing: &'a Listing<'a>,
    symbols: &[&str],
    new_judge: impl Fn(&'a Listing<'a>) -> Judge<'a> + Sync,
) -> Vec<Unlocated> {
    let chunks = symbols.par_chunks(FUNCTIONS_PER_JUDGE).with_max_len(1);
    let verdicts = chunks.flat_map_iter(|symbols| {
        let judge = new_judge(listing);
        symbols.iter().map(move |symbol| judge_one(listing, &judge, symbol))
    });
    verdicts.collect()
}

fn judge_one<'a>(listing: &'a Listing<'a>, judge: &Judge<'a>, symbol: &str) -> Unlocated {
    let (Judgement { findings, skip, tally, untied, unrun, .. }, traced) = judge.judge(symbol);
    let function = listing.ir.as_ref().and_then(|module| module.function(symbol));
    let chain = |site| function.map(|own| own.source_lines(site)).unwrap_or_default();
    let own_line = |finding: &Finding| {
        let lines = finding.location.iter();
        lines.map(|at| SourceLine { file: (*at.file).into(), line: at.line }).collect()
    };
    let findings = findings.into_iter().map(|Blame { finding, sites }| {
        let lines = sites.first().map_or_else(|| own_line(&finding), |&site| chain(site));
        (finding, lines)
    });
    let lines = untied.into_iter().chain(unrun).map(chain).collect();
    Unlocated { findings: findings.chain(traced).collect(), skip, tally, lines }
}
