//! Holds NEW's IR of a crate to OLD's, site by site.
//!
//! A site is an atomic, a fence, a volatile access or an `asm!` block. It is known by where it was
//! written and by the calls that lead to it, so inlining and renaming make no difference.

mod body;
mod crossing;
mod dropping;
mod findings;
mod graph;
mod groups;
mod holding;
mod liveness;
mod outline;
mod pairing;
mod paths;
mod place;
mod program;
mod promises;
mod reach;
mod reference;
mod rounds;
mod site;
mod values;

pub use findings::Findings;
pub use program::{Modules, path};

use super::cause::{Analysis, Difference, Level, Loss};
use super::{Fingerprint, Limit};
use crate::arch::inline_asm::InlineAsm;
use crate::listing::meaning::Block;
use crate::model::cause::{BlockChange, CodeChange, SiteChange, Written};
use crate::model::line_table::SourceSite;
use crate::model::meaning::Observation;
use crate::model::{Built, Outcome, Target};
use graph::{CallKey, Graph, Root};
use itertools::Itertools;
use liveness::Liveness;
use outline::Outlines;
use place::{Chains, Place, short_name};
use program::Program;
use reach::Order;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

pub const OLD: usize = 0;
pub const NEW: usize = 1;

/// Compares the functions of one profile.
pub struct Crates<'p> {
    programs: [Program<'p>; 2],
    target: Option<&'p Target>,
    has_same_library: bool,
    new_build: Option<&'p Built>,
    /// LLVM's names for what `preserves_flags` covers.
    flags: Vec<String>,
    /// For each package whose build script has told the compilers apart.
    other_cfgs: FxHashMap<&'p str, CodeChange>,
    /// On each side, the functions that were compared as a part of another.
    covered: [FxHashSet<&'p str>; 2],
}

/// Two versions of one function.
struct Sides<'g, 'p> {
    graphs: &'g [Graph<'p>; 2],
    chains: &'g Chains<'p>,
    liveness: Liveness,
    outlines: Outlines,
    orders: [Order; 2],
    /// Another number of parameters means that the optimiser has dropped or split some.
    has_same_arguments: bool,
    calls: [FxHashMap<CallKey<'p>, Vec<usize>>; 2],
    has_same_library: bool,
}

/// What the comparison of one function finds.
#[derive(Default)]
struct Verdicts<'p> {
    spotted: Vec<Spotted<'p>>,
    /// The sites of which it cannot be told if NEW keeps every copy, and all that it orders.
    untraced: Vec<Place<'p>>,
    /// Those of which it cannot be told if NEW has OLD's conditions, operands, stores and calls.
    unmatched: Vec<Place<'p>>,
}

/// One change at one site.
struct Spotted<'p> {
    change: CodeChange,
    place: Place<'p>,
    /// NEW's version, if the change is in a block.
    block: Option<&'p Block>,
}

impl<'p> Spotted<'p> {
    fn at(change: SiteChange, place: Place<'p>) -> Self {
        Self { change: CodeChange::Site(change), place, block: None }
    }
}

/// How a function that only one side has is compared.
pub struct Parts<'p> {
    /// The other side's functions that it has inlined, or that another crate has instantiated.
    pub partners: Vec<&'p str>,
    /// Whether each of its sites is in one of them.
    pub are_whole: bool,
}

impl<'p> Crates<'p> {
    pub fn new(
        modules: &'p [Modules<'p>; 2],
        target: Option<&'p Target>,
        builds: Option<(&'p Built, &'p Built)>,
        has_same_library: bool,
    ) -> Self {
        let other_cfgs = builds.into_iter().flat_map(|(old, new)| {
            old.cfgs.iter().filter_map(|(package, before)| {
                let after = new.cfgs.get(package).filter(|after| *after != before)?;
                let (gained, lost) = (after - before, before - after);
                Some((&**package, CodeChange::OtherCfgs { package: package.clone(), gained, lost }))
            })
        });
        let (programs, covered) = (modules.each_ref().map(Program::new), Default::default());
        let flags = target.and_then(InlineAsm::of).into_iter().flat_map(|facts| facts.flags);
        let flags = flags.flat_map(|list| list.groups()).flat_map(|(_, names)| names).collect();
        let new_build = builds.map(|(_, new)| new);
        Self {
            programs,
            target,
            has_same_library,
            new_build,
            flags,
            other_cfgs: other_cfgs.collect(),
            covered,
        }
    }

    /// Whether both sides have line tables.
    pub fn has_lines(&self) -> bool {
        self.programs.iter().all(|program| !program.is_empty())
    }

    /// Whether both have line tables, and neither has a site of its own.
    pub fn only_calls(&self, seen: [&Observation; 2]) -> bool {
        let mut bodies = self.programs.iter().zip(seen).map(|(program, seen)| program.body(seen));
        bodies.all(|body| body.is_some_and(|body| !body.function.has_sites()))
    }

    /// With a `part`, a side counts only with what it has inlined from the function of that name.
    /// `None` if a side has no line table.
    pub fn compare(&mut self, seen: [&Observation; 2], part: Option<&str>) -> Option<Analysis> {
        let [old, new] = [OLD, NEW].map(|side| {
            let program = &self.programs[side];
            let body = program.body(seen[side])?;
            let is_inlined = |name: &&str| {
                *body.lines.function != **name
                    && body.lines.frames.iter().any(|frame| *frame.function == **name)
            };
            Some(Root { program, seen: seen[side], body, part: part.filter(is_inlined) })
        });
        let mut chains = Chains::default();
        let graphs = graph::pair([old?, new?], &mut chains);
        let sides = Sides {
            graphs: &graphs,
            chains: &chains,
            liveness: Liveness::new(&graphs),
            outlines: Outlines::new(&graphs),
            orders: graphs.each_ref().map(Order::new),
            has_same_arguments: graphs.iter().all(|graph| graph.root.part.is_none())
                && graphs.iter().map(|graph| graph.root.body.parameters).all_equal(),
            calls: graphs.each_ref().map(Graph::calls),
            has_same_library: self.has_same_library,
        };
        let mut verdicts = sides.pair_sites();
        let groups = sides.groups();
        sides.compare_order(&groups, &mut verdicts);
        // A site that is gone or has moved changes the paths between the others too.
        if !verdicts.spotted.iter().any(|own| own.change.is_loss()) {
            sides.compare_values(&groups, &mut verdicts);
        }
        let mut sites = BTreeMap::<_, BTreeSet<_>>::new();
        for spotted in verdicts.spotted {
            let written = written(spotted.place, &chains);
            if let Some(change) = self.cause(spotted, &sides) {
                sites.entry(change).or_default().insert(written);
            }
        }
        for (side, graph) in graphs.iter().enumerate() {
            let whole = part.filter(|_| graph.root.part.is_none());
            let names = graph.followed().chain(whole);
            self.covered[side].extend(names.filter_map(|name| self.programs[side].function(name)));
        }
        let differences = sites.into_iter().map(|(change, sites)| difference(change, sites));
        let (limit, untraced) = match verdicts.untraced.is_empty() {
            true => (Limit::UnmatchedValues, verdicts.unmatched),
            false => (Limit::UntracedSites, verdicts.untraced),
        };
        let gap = (!untraced.is_empty()).then_some(limit);
        let untraced = untraced.into_iter().map(|place| written(place, &chains));
        let [old, new] = graphs.each_ref().map(|graph| graph.sites().counts_by(|site| site.1));
        let has_other_copies =
            old.iter().any(|(place, count)| new.get(place).is_some_and(|other| other != count));
        let (differences, untraced) = (differences.collect(), untraced.collect());
        Some(Analysis { differences, gap, untraced, has_other_copies })
    }

    /// `None` if the change cannot matter on this target.
    fn cause(&self, spotted: Spotted, sides: &Sides) -> Option<CodeChange> {
        let Spotted { change, place, block } = spotted;
        let is_of_source = |change: &SiteChange| match change {
            SiteChange::Gone(_) => sides.may_have_other_source(place),
            SiteChange::New(_)
            | SiteChange::Replaced { .. }
            | SiteChange::Respelt { .. }
            | SiteChange::OtherForm(_)
            | SiteChange::OtherCondition(_)
            | SiteChange::OtherOperand(_)
            | SiteChange::OtherAddress(_) => true,
            _ => false,
        };
        let is_gone = matches!(change, CodeChange::Site(SiteChange::Gone(_)));
        let places =
            std::iter::once(place).chain(sides.around_merged(place).next().filter(|_| is_gone));
        let of_cfgs = self.other_cfgs(places.flat_map(|own| sides.chains.sites(own.chain)));
        let broken = block
            .zip(self.new_build)
            .and_then(|(block, new)| promises::broken_by(&change, block, new, &self.flags));
        Some(match change {
            CodeChange::Site(change) if of_cfgs.is_some() && is_of_source(&change) => of_cfgs?,
            _ if broken.is_some() => CodeChange::Site(SiteChange::FalseOption(broken?)),
            CodeChange::Block(BlockChange::Clobbers { mut gained, mut lost }) => {
                let absent = self.target.and_then(InlineAsm::of).map(|facts| facts.absent_flags);
                let exists = |name: &String| absent.iter().flatten().all(|own| own != name);
                gained.retain(exists);
                lost.retain(exists);
                let is_change = !gained.is_empty() || !lost.is_empty();
                is_change.then_some(CodeChange::Block(BlockChange::Clobbers { gained, lost }))?
            }
            change => change,
        })
    }

    /// That of the innermost package among `sites` which has other `cfg`s.
    fn other_cfgs<'s>(
        &self,
        mut sites: impl Iterator<Item = &'s SourceSite>,
    ) -> Option<CodeChange> {
        sites.find_map(|site| self.other_cfgs.get(site.package())).cloned()
    }

    pub fn parts(&self, side: usize, function: &'p Outcome) -> Option<Parts<'p>> {
        let other = &self.programs[1 - side];
        let body = self.programs[side].body(function.observation()?)?;
        let moved = || other.moved(path(function), &self.programs[side]);
        if let Some(namesake) = other.function(path(function)).or_else(moved) {
            return Some(Parts { partners: vec![namesake], are_whole: true });
        }
        let outermost = |frame| {
            let names = body.lines.chain(frame).filter_map(|frame| other.function(&frame.function));
            names.filter(|name| other.has_own_lines(name)).last()
        };
        let frames = match body.function.has_sites() {
            true => body.sites().map(|(frame, _)| frame).collect(),
            false => self.programs[side].calls_of_sites(body),
        };
        let partners = frames.into_iter().map(outermost).collect_vec();
        let are_whole = partners.iter().all(Option::is_some);
        Some(Parts { partners: partners.into_iter().flatten().unique().collect(), are_whole })
    }

    /// Whether a function of `side` was compared as a part of another.
    pub fn is_covered(&self, side: usize, function: &Outcome) -> bool {
        self.covered[side].contains(path(function))
    }

    /// For a function that only `side` has, the `cfg`s that keep its sites from the other.
    pub fn left_out_by_cfgs(&self, side: usize, function: &Outcome) -> Vec<Difference> {
        let body = function.observation().and_then(|seen| self.programs[side].body(seen));
        let sites = body.into_iter().flat_map(|body| {
            body.sites().filter_map(|(frame, _)| {
                let chain = || body.lines.chain(frame).filter_map(|frame| frame.site());
                let site =
                    chain().next().filter(|site| !self.programs[1 - side].has_code_from(site))?;
                Some((
                    self.other_cfgs(chain())?,
                    Written { site: Some(site.clone()), library: None },
                ))
            })
        });
        let by_change = sites.into_grouping_map().collect::<BTreeSet<_>>();
        by_change.into_iter().sorted().map(|(change, sites)| difference(change, sites)).collect()
    }
}

impl Sides<'_, '_> {
    /// A site that is merged from two branches keeps only the call that both lie in. These are OLD's
    /// other places in that call.
    fn around_merged(&self, place: Place) -> impl Iterator<Item = Place<'_>> {
        let call = place.merged_after;
        self.graphs[OLD].nodes.iter().filter_map(|node| node.place).filter(move |own| {
            own.merged_after.is_none()
                && call.is_some_and(|call| {
                    own.chain != call && self.chains.starts_with(own.chain, call)
                })
        })
    }

    /// Whether NEW has no code from a line that leads to `place`, and has something else instead.
    fn may_have_other_source(&self, place: Place) -> bool {
        let is_lacking = |side: usize, place: Place| {
            let program = self.graphs[side].root.program;
            self.chains.sites(place.chain).any(|site| !program.has_code_from(site))
        };
        let places = |side: usize| self.graphs[side].nodes.iter().filter_map(|node| node.place);
        let mut around = self.around_merged(place).peekable();
        let is_in_lacking_code = around.peek().is_some() && around.all(|own| is_lacking(NEW, own));
        (is_lacking(NEW, place) || is_in_lacking_code)
            && (!self.liveness.has_same_shape || places(NEW).any(|own| is_lacking(OLD, own)))
    }
}

fn written(place: Place, chains: &Chains) -> Written {
    Written {
        site: chains.sites(place.chain).next().cloned(),
        library: place.library.map(short_name),
    }
}

fn difference(change: CodeChange, sites: BTreeSet<Written>) -> Difference {
    let fingerprint = match &change {
        CodeChange::Block(_) | CodeChange::OtherCfgs { .. } => Fingerprint::of(&(&change, ())),
        // No line is part of it, since an edit above a site is no change of the site.
        _ => Fingerprint::of(&(&change, sites.len())),
    };
    let loses_clobbers = matches!(&change, CodeChange::Block(change) if change.loses_clobbers());
    Difference {
        fingerprint,
        weakens: change.is_loss(),
        loss: (change.is_loss() || loses_clobbers).then_some(Loss::Other),
        sites,
        ..Difference::new(Level::Ir, change, &())
    }
}
