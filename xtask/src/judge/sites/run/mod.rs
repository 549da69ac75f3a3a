//! Runs a function's IR and its assembly on the same values, and compares what their sites do.
//!
//! The alignment covers every path, but compares neither conditions nor most values. A run covers one
//! path exactly. The IR goes first and writes a `Script`; the machine model must then `Replay` it.

mod barriers;
mod blocks;
mod coverage;
mod draw;
mod memory;
mod replay;
mod script;
mod search;
mod subject;
mod writer;

use super::roles::kind;
use super::rules::RUNS_ALIKE;
use super::{Tied, Translation};
use crate::listing::ir::evaluate::partial::End;
use crate::machine::ChunkId;
use crate::machine::Image;
use crate::machine::run::State;
use crate::model::execution::Number;
use crate::model::fault::{AssemblyFault, SiteRead, SiteRun};
use crate::model::sites::Gap;
use crate::model::{Finding, Note};
use coverage::Coverage;
use replay::Departed;
use rustc_hash::FxHashSet;
use script::{Script, Setback, Weak};
use search::Search;
use std::cell::RefCell;
use std::ops::RangeInclusive;
use subject::Subject;

/// The paths that are tried in the IR. The search ends sooner after so many that are not new: some
/// for each basic block, up to a bound.
const MOST_PATHS: usize = 2048;
const IN_VAIN_FOR_EACH_BLOCK: usize = 8;
const MOST_IN_VAIN: usize = 256;
/// The first paths are replayed even if they are not new, for the sake of their values: as many as
/// take about so many instructions, within these bounds.
const INSTRUCTIONS_OF_FIRST_PATHS: usize = 1000;
const FIRST_PATHS: RangeInclusive<usize> = 4..=96;

/// Runs the functions of one listing.
pub struct Machine<'a> {
    image: Image<'a>,
    state: RefCell<State>,
}

/// Runs one function.
pub struct Runner<'m, 'a> {
    pub machine: &'m Machine<'a>,
    pub chunk: Option<ChunkId>,
}

pub struct Runs {
    /// The first way in which the assembly departs from the IR, with the site that is nearest to it.
    pub departure: Option<(usize, Finding)>,
    pub gaps: Vec<(usize, Gap)>,
}

impl<'a> Runner<'_, 'a> {
    /// A path ends before any of the sites `broken`, which have their findings already. The gaps are
    /// those among `sites`.
    pub(super) fn run(
        &self,
        tied: &Tied<'_, '_, 'a>,
        broken: &FxHashSet<usize>,
        sites: &[usize],
    ) -> Runs {
        let subject =
            self.chunk.and_then(|own| Subject::new(tied, &self.machine.image, own, broken));
        let mut coverage = Coverage::default();
        let departure = subject.as_ref().and_then(|own| self.machine.departure(own, &mut coverage));
        let mut gaps = coverage.gaps(tied, subject.as_ref(), sites);
        gaps.retain(|(step, _)| departure.as_ref().is_none_or(|(own, _)| own != step));
        Runs { departure, gaps }
    }
}

impl<'a> Machine<'a> {
    pub fn new(image: Image<'a>) -> Self {
        Self { state: State::new(&image).into(), image }
    }

    fn departure(
        &self,
        subject: &Subject<'_, '_, 'a>,
        coverage: &mut Coverage,
    ) -> Option<(usize, Finding)> {
        let first_paths = (INSTRUCTIONS_OF_FIRST_PATHS / subject.code.sites.len().max(1))
            .clamp(*FIRST_PATHS.start(), *FIRST_PATHS.end());
        let patience =
            MOST_IN_VAIN.min(IN_VAIN_FOR_EACH_BLOCK * (subject.routine.basic_blocks() - 1));
        let (mut random, mut search) = (fastrand::Rng::with_seed(0), Search::default());
        let mut last_new = first_paths;
        for number in 0..MOST_PATHS {
            if number >= last_new + patience {
                break;
            }
            let further = || search.aimed().or_else(|| search.varied(&mut random));
            let choices = (number >= first_paths).then(further).flatten();
            let script =
                Script::write(subject, choices.unwrap_or_default(), random.fork(), Weak::GivesUp);
            let is_new = search.is_new(&script);
            if is_new {
                last_new = last_new.max(number);
            }
            if is_new || (number < first_paths && script.end != End::Undefined) {
                let state = &mut self.state.borrow_mut();
                let mut departure = |script: &Script<'_, 'a>| {
                    replay::departure(subject, script, state, number as u64, coverage)
                };
                let retried = || {
                    Script::write(subject, script.choices.clone(), random.clone(), Weak::TriesAgain)
                };
                if let Some(departed) = departure(&script)
                    && (!script.fails_spuriously()
                        || Some(retried()).is_some_and(|own| {
                            own.end != End::Undefined && departure(&own).is_some()
                        }))
                {
                    return report(subject.translation, &script, departed);
                }
            }
        }
        None
    }
}

fn report(
    translation: &Translation,
    script: &Script,
    departed: Departed,
) -> Option<(usize, Finding)> {
    let steps = &translation.steps.steps;
    let (before, after) = script.events.split_at(departed.event.min(script.events.len()));
    let nearest = after.iter().take(1).chain(before.iter().rev()).chain(after);
    let mut sites = nearest.map(|event| event.step).chain(translation.sites.iter().copied());
    let (site, finding) = match departed.how {
        Ok(departure) => (
            sites.find(|&step| steps[step].is_site())?,
            Finding::new(&RUNS_ALIKE, AssemblyFault::Departs(departure)),
        ),
        Err(unordered) => unordered,
    };
    let mut found = Vec::new();
    for (event, access) in script.accesses().take_while(|(own, _)| *own <= departed.event) {
        let (kind, address) =
            (kind(&steps[script.events[event].step])?, Number(access.address.into()));
        let read =
            |value, store_fails| SiteRead { kind, address, value: Number(value), store_fails };
        if let Some(Setback::Retry(earlier)) = access.setback {
            found.push(read(earlier, true));
        }
        found.extend(access.found.map(|own| read(own, access.setback == Some(Setback::Spurious))));
    }
    let run = SiteRun {
        arguments: script.arguments.iter().map(|own| own.known().map(Number)).collect(),
        found,
        values: departed.values.map(|values| values.map(Number)),
    };
    Some((site, finding.with([Note::SiteRun(run.into())])))
}
