//! The sites that findings are about, so that a fault counts where it was written.

use super::place::{is_primitive, short_name};
use super::{Crates, Program};
use crate::model::cause::Written;
use crate::model::line_table::{Frame, SourceSite};
use crate::model::{Finding, Location, Outcome};
use std::collections::BTreeSet;
use std::path::Path;

/// The findings of both runs on one profile.
pub struct Findings<'c, 'p> {
    programs: &'c [Program<'p>; 2],
    outcomes: [&'p [&'p Outcome]; 2],
}

impl<'p> Crates<'p> {
    pub fn findings(&self) -> Findings<'_, 'p> {
        let outcomes = self.programs.each_ref().map(|program| program.outcomes);
        Findings { programs: &self.programs, outcomes }
    }
}

/// A site in the standard library is one site, whoever calls it.
fn written<'f>(chain: impl Iterator<Item = &'f Frame>) -> Written {
    let innermost =
        { chain }.find(|frame| frame.site().is_some() || !is_primitive(&frame.function));
    match innermost {
        Some(frame) if frame.site().is_none() => {
            Written { site: None, library: Some(short_name(&frame.function)) }
        }
        _ => Written { site: innermost.and_then(Frame::site).cloned(), library: None },
    }
}

/// A location's path starts at the working folder, and a site's at its package.
fn is_at(site: &SourceSite, location: &Location) -> bool {
    site.line as usize == location.line
        && Path::new(&*site.file).file_name() == Path::new(&*location.file).file_name()
}

impl Findings<'_, '_> {
    pub fn has_lines(&self, side: usize, function: &Outcome) -> bool {
        function.observation().is_some_and(|seen| self.programs[side].body(seen).is_some())
    }

    /// Those of `function` whose chains pass through `location`, or all.
    fn sites(
        &self,
        side: usize,
        function: &Outcome,
        location: Option<&Location>,
    ) -> BTreeSet<Written> {
        let bodies = function.copies().filter_map(|seen| self.programs[side].body(seen));
        let sites = bodies.flat_map(|body| {
            let passes = move |frame: &Option<usize>| {
                let mut sites = body.lines.chain(*frame).filter_map(Frame::site);
                location.is_none_or(|location| sites.any(|site| is_at(site, location)))
            };
            let frames = body.sites().map(|(frame, _)| frame).filter(passes);
            frames.map(|frame| written(body.lines.chain(frame)))
        });
        sites.collect()
    }

    /// The sites that `finding` may be about. Empty if its location tells none.
    pub fn sites_of(
        &self,
        side: usize,
        function: &Outcome,
        finding: &Finding,
    ) -> BTreeSet<Written> {
        let location = finding.location.as_deref();
        location.map(|at| self.sites(side, function, Some(at))).unwrap_or_default()
    }

    /// Whether the other side has the finding at the same source site in another function, which
    /// only one side has inlined here. `partner` is the other side's version of `function`.
    pub fn has_moved(
        &self,
        side: usize,
        function: &Outcome,
        finding: &Finding,
        partner: Option<&Outcome>,
    ) -> bool {
        let or_all = |side: usize, function: &Outcome, finding: &Finding| {
            let sites = self.sites_of(side, function, finding);
            if sites.is_empty() { self.sites(side, function, None) } else { sites }
        };
        let mut sites = or_all(side, function, finding);
        // The partner has none at these sites, if it has them on this line.
        let location = finding.location.as_deref();
        let location = location.filter(|_| !self.sites_of(side, function, finding).is_empty());
        if let Some(partner) = partner {
            sites = &sites - &self.sites(1 - side, partner, location);
        }
        !sites.is_empty()
            && self.outcomes[1 - side].iter().any(|other| {
                let mut alike = other.findings.iter().filter(|own| own.is_like(finding));
                alike.any(|own| !or_all(1 - side, other, own).is_disjoint(&sites))
            })
    }
}
