//! An audit for scripts and for CI systems. docs/reports.md lists the fields.

use super::gaps;
use super::terminal::{place, summary};
use super::words as wording;
use crate::model::audit::{Audit, Audited, Coverage, Finding, Level};
use crate::report::words::printable;
use crate::report::{json, junit, markdown};
use itertools::Itertools;
use quick_junit::{Report, TestCase, TestCaseStatus, TestSuite};
use serde_json::{Value, json};
use std::io::{self, Write};

pub fn json(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    let findings = |is_allowed: bool| {
        let own = audit.findings().filter(|(.., allowance)| allowance.is_some() == is_allowed);
        let described = own.map(|(block, finding, allowance)| {
            let rule = finding.rule(block.block.options);
            let mut fields = json!({
                "level": finding.level(&block.block),
                "rule": rule.to_string(),
                "message": wording::message(&block.block, finding),
                "instruction": finding.instruction,
                "help": wording::finding(&block.block, finding).mend,
                "reference": rule.link(),
            });
            allowance.inspect(|own| fields["reason"] = json!(own.reason));
            located(block, fields)
        });
        described.collect_vec()
    };
    let blocks = audit.blocks.iter().map(|block| {
        let fields = json!({
            "operands": wording::operands(&block.block),
            "clobbers": wording::clobbers(&block.block),
            "options": block.block.options.keywords().collect_vec(),
            "coverage": block.verdict.coverage,
            "reasons": block.verdict.gaps.iter().map(gaps::reason).collect_vec(),
        });
        located(block, fields)
    });
    let report = json!({
        "schema": json::SCHEMA,
        "compiler": json::compiler(&audit.compiler),
        "summary": {
            "blocks": audit.blocks.len(),
            "checked": audit.covered(Coverage::Checked),
            "partly_checked": audit.covered(Coverage::PartlyChecked),
            "unchecked": audit.covered(Coverage::Unchecked),
            "errors": audit.count(Level::Error),
            "warnings": audit.count(Level::Warning),
        },
        "findings": findings(false),
        "allowed": findings(true),
        "blocks": blocks.collect_vec(),
        "problems": audit.problems.iter().map(json::problem).collect_vec(),
    });
    json::write(out, &report)
}

fn located(block: &Audited, mut fields: Value) -> Value {
    fields["crate"] = json!(block.package);
    fields["version"] = json!(block.version);
    fields["dependency"] = json!(block.is_dependency);
    fields["function"] = json!(block.function);
    fields["file"] = json!(block.location.file);
    fields["line"] = json!(block.location.line);
    fields["column"] = json!(block.column);
    fields["profile"] = json!(block.target);
    fields
}

/// A case for each block. One that was not checked in full is skipped.
pub fn junit(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    let mut report = Report::new(format!("asmgate audit: {}", audit.compiler));
    for blocks in audit.blocks.chunk_by(|a, b| a.target == b.target) {
        let mut suite = TestSuite::new(printable(&blocks[0].target));
        suite.add_test_cases(blocks.iter().map(|block| {
            let fails = |finding: &&Finding| {
                (audit.denies_warnings || finding.level(&block.block) == Level::Error)
                    && !audit.allowances.iter().any(|own| own.covers(block, finding))
            };
            let failures = block
                .verdict
                .findings
                .iter()
                .filter(fails)
                .map(|own| wording::message(&block.block, own))
                .join("\n");
            let gaps = block.verdict.gaps.iter().map(gaps::reason).join("\n");
            let status = match block.verdict.coverage {
                _ if !failures.is_empty() => junit::with_message(junit::failure(), &failures),
                Coverage::Checked => TestCaseStatus::success(),
                Coverage::Unchecked if audit.is_strict => {
                    junit::with_message(junit::error(), &gaps)
                }
                _ => junit::with_message(TestCaseStatus::skipped(), &gaps),
            };
            let mut case = TestCase::new(
                printable(&format!("{} at {}", block.function, place(block))),
                status,
            );
            case.set_classname(printable(&block.package));
            case
        }));
        report.add_test_suite(suite);
    }
    junit::write(out, report, &audit.problems)
}

pub fn markdown(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    writeln!(out, "## asmgate audit\n\n{}.\n", markdown::text(&summary(audit)))?;
    for (block, finding, _) in audit.findings().filter(|(.., allowance)| allowance.is_none()) {
        let rule = finding.rule(block.block.options);
        let dependency = if block.is_dependency {
            format!(" (dependency {})", block.package)
        } else {
            String::new()
        };
        let text = format!(
            "in `{}` at {}{dependency}: {}",
            block.function,
            place(block),
            wording::message(&block.block, finding)
        );
        writeln!(
            out,
            "- **{}** [{rule}]({}) {}",
            finding.level(&block.block),
            rule.link(),
            markdown::text(&text)
        )?;
    }
    let gaps =
        audit.blocks.iter().flat_map(|block| &block.verdict.gaps).map(|gap| gaps::gap(gap).0);
    for (why, count) in gaps.counts().into_iter().sorted() {
        writeln!(out, "- Not checked in full ({count}): {why}")?;
    }
    audit
        .problems
        .iter()
        .try_for_each(|problem| writeln!(out, "- **problem** {}", markdown::text(&problem.message)))
}
