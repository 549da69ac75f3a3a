//! Collects findings about the nodes of one graph.

use crate::listing::asm::{Flow, Module};
use crate::model::{Finding, Location, Rule};
use itertools::Itertools;

pub struct Report<'r, 'a> {
    pub flow: &'r Flow<'a>,
    pub module: &'r Module<'a>,
    pub findings: &'r mut Vec<Finding>,
}

impl Report<'_, '_> {
    pub fn whole(&mut self, rule: &'static Rule, headline: &str) {
        self.near(None, rule, headline);
    }

    pub fn at(&mut self, node: usize, rule: &'static Rule, headline: &str) {
        self.near(Some(node), rule, headline);
    }

    /// Many paths and nodes share one fault, so each headline is kept once, with its first instruction.
    /// The text of an `asm!` block is the user's own, so its faults have their own headlines.
    pub fn near(&mut self, node: Option<usize>, rule: &'static Rule, headline: &str) {
        let line = node.and_then(|node| self.flow.site(node)).map(|site| site.line);
        let origin = if line.is_some_and(|line| line.inline) { " in an `asm!` block" } else { "" };
        let is_same = |known: &Finding| {
            known.rule == rule.name && known.headline().strip_prefix(headline) == Some(origin)
        };
        if self.findings.iter().any(is_same) {
            return;
        }
        let detail = line.map(|line| format!("\nat `{}`", line.text.split_whitespace().join(" ")));
        let mut finding =
            Finding::new(rule, format!("{headline}{origin}{}", detail.unwrap_or_default()));
        if let Some(position) = line.and_then(|line| line.position)
            && let Some(file) = self.module.file(position.file)
        {
            let (file, line) = (file.to_string_lossy().into(), position.line as usize);
            finding = finding.at(Location { file, line, text: String::new() });
        }
        self.findings.push(finding);
    }
}
