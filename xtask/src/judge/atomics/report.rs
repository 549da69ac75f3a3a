//! Collects findings about the nodes of one graph.

use crate::listing::asm::{Graph, Module};
use crate::model::fault::AssemblyFault;
use crate::model::{Fault, Finding, Location, Note, Rule};
use itertools::Itertools;
use std::collections::BTreeSet;

pub struct Report<'r, 'a> {
    pub graph: &'r Graph<'a>,
    /// If this is given, only the instructions with these indices are blamed.
    pub ran: Option<&'r BTreeSet<usize>>,
    pub module: &'r Module<'a>,
    /// Each with the node that shows it.
    pub found: Vec<(Finding, usize)>,
}

impl Report<'_, '_> {
    /// Many paths and nodes share one fault, so each is kept once for an instruction.
    pub fn at(&mut self, node: usize, rule: &Rule, fault: AssemblyFault) {
        let (site, mut finding) = (self.graph.flow.nodes[node].site, Finding::new(rule, fault));
        if self.ran.zip(site).is_some_and(|(ran, site)| !ran.contains(&site)) {
            return;
        }
        let line = self.graph.line(node);
        if let (Fault::Assembly(fault), true) =
            (&finding.fault, line.is_some_and(|line| line.inline))
        {
            finding.fault = Fault::HandWritten(fault.clone());
        }
        finding = finding
            .with(line.map(|line| Note::Instruction(line.text.split_whitespace().join(" "))));
        if let Some(position) = line.and_then(|line| line.position)
            && let Some(file) = self.module.file(position.file)
        {
            let (file, line) = (file.to_string_lossy().into(), position.line as usize);
            finding = finding.at(Location { file, line, text: String::new() });
        }
        let is_same = |(own, at): &(Finding, usize)| {
            own.fault == finding.fault && self.graph.flow.nodes[*at].site == site
        };
        if !self.found.iter().any(is_same) {
            self.found.push((finding, node));
        }
    }
}
