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
    pub findings: &'r mut Vec<Finding>,
}

impl Report<'_, '_> {
    pub fn whole(&mut self, rule: &Rule, fault: AssemblyFault) {
        self.near(None, rule, fault);
    }

    pub fn at(&mut self, node: usize, rule: &Rule, fault: AssemblyFault) {
        self.near(Some(node), rule, fault);
    }

    pub fn near(&mut self, node: Option<usize>, rule: &Rule, fault: AssemblyFault) {
        self.add(node, Finding::new(rule, fault));
    }

    /// Many paths and nodes share one fault, so each is kept once for a source line, with its first
    /// instruction. A known bug on one line then cannot cover the same fault on another.
    pub fn add(&mut self, node: Option<usize>, mut finding: Finding) {
        let site = node.and_then(|node| self.graph.flow.nodes[node].site);
        if self.ran.zip(site).is_some_and(|(ran, site)| !ran.contains(&site)) {
            return;
        }
        let line = node.and_then(|node| self.graph.line(node));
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
        let is_same =
            |own: &Finding| own.fault == finding.fault && own.location == finding.location;
        if !self.findings.iter().any(is_same) {
            self.findings.push(finding);
        }
    }
}
