//! JUnit XML for CI systems: a case for each check of a run, or for each cause of a gate.

use super::accepted;
use super::digest::{self, Checks, Digest};
use super::example::{self, Example};
use super::hits;
use super::words::{self, printable};
use crate::gate::Comparison;
use crate::model::{Finding, Outcome, Problem, SkipKind, Status};
use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::io::{self, Write};

pub fn run(out: &mut dyn Write, digest: &Digest) -> io::Result<()> {
    let mut report = Report::new(format!("asmgate: {}", digest.run.compiler));
    for outcomes in digest.run.outcomes.chunk_by(|a, b| a.profile.name == b.profile.name) {
        let profile = &outcomes[0].profile.name;
        let mut suite = TestSuite::new(printable(profile));
        suite.add_test_cases(outcomes.iter().map(|outcome| {
            let mut case = TestCase::new(printable(&outcome.id()), status(digest, outcome));
            case.set_classname(printable(digest::topic(outcome)));
            case
        }));
        report.add_test_suite(suite);
    }
    write(out, report, &digest.problems)
}

fn status(digest: &Digest, outcome: &Outcome) -> TestCaseStatus {
    let skip = outcome.skip.as_deref();
    let gap = skip.filter(|skip| digest.strict && skip.kind != SkipKind::NotApplicable);
    match (digest::main_finding(outcome), gap, skip) {
        (Some(finding), ..) if outcome.status() == Status::Failed => {
            let messages = outcome.findings.iter().map(|finding| finding.message()).join("\n");
            let code = words::excerpt(&digest::code(outcome), 60);
            let details = format!("{messages}\n\n{code}\n\n{}", digest.repeat(outcome));
            let mut status = with_message(failure(), &finding.headline());
            status
                .set_type(printable(&finding.rule.to_string()))
                .set_description(printable(&details));
            status
        }
        (Some(finding), ..) if outcome.is_made_wrong() => {
            known_bug(failure(), digest, outcome, finding)
        }
        (_, Some(gap), _) => with_message(error(), &gap.reason),
        // JUnit has no expected failure, and a known bug is no pass.
        (Some(finding), ..) => known_bug(TestCaseStatus::skipped(), digest, outcome, finding),
        (None, None, Some(skip)) => with_message(TestCaseStatus::skipped(), &skip.reason),
        (None, None, None) => TestCaseStatus::success(),
    }
}

/// `main` is the finding that decides the status.
fn known_bug(
    status: TestCaseStatus,
    digest: &Digest,
    outcome: &Outcome,
    main: &Finding,
) -> TestCaseStatus {
    let name = main.known_bug.as_deref().unwrap_or_default();
    let mut status = with_message(status, &format!("known bug {name}: {}", main.headline()));
    let mut lines = Vec::new();
    for (bug, _) in digest.known_bugs.iter().filter(|_| main.standing.is_some()) {
        let hits = hits::of(bug, &Checks(vec![outcome]));
        if !hits.is_empty() {
            lines.push(format!("{}: {}", bug.name, bug.title));
            lines.extend(hits::advice(bug).map(|(label, text)| format!("{label}: {text}")));
            lines.extend(hits.iter().map(hits::Hit::line));
        }
    }
    if !lines.is_empty() {
        status.set_type(printable(name)).set_description(printable(&lines.join("\n")));
    }
    status
}

pub fn gate(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    let title = format!("asmgate: {} to {}", comparison.old.compiler, comparison.new.compiler);
    let mut suite = TestSuite::new("gate");
    let mut add = |class: &str, name: &str, status, details: &str| {
        let mut case = TestCase::new(printable(name), status);
        case.set_classname(class).set_system_out(printable(details));
        suite.add_test_case(case);
    };
    // Without it, a gate that finds nothing would look like a job that ran no tests.
    let counts = example::counts(comparison);
    let status = if comparison.shortfalls.is_empty() {
        TestCaseStatus::success()
    } else {
        with_message(error(), &counts)
    };
    add("summary", "checks were compared", status, &counts);
    for note in comparison.notes() {
        add("note", &note, with_message(TestCaseStatus::skipped(), &note), &note);
    }
    for change in &comparison.changes {
        let (example, extent) = (Example::new(change), Checks(change.checks()).extent(8));
        let [old, new] = [&example.old, &example.new].map(|text| words::excerpt(text, 60));
        let sites = change.listed_sites().map(|sites| sites + "\n").unwrap_or_default();
        let details = format!(
            "{extent}\n{sites}example: {}\n\nold:\n{old}\n\nnew:\n{new}",
            example.check.id()
        );
        let class = change.class().to_string();
        match change.accepted {
            Some(reason) => {
                let status = with_message(TestCaseStatus::skipped(), reason);
                add(&format!("accepted {class}"), &change.cause(), status, &details);
            }
            None if comparison.is_failed_by(change) => {
                add(&class, &change.cause(), with_message(failure(), &extent), &details);
            }
            None => add(&class, &change.cause(), TestCaseStatus::success(), &details),
        }
    }
    for gap in &comparison.gaps {
        let status = if comparison.policy.strict { error() } else { TestCaseStatus::skipped() };
        let extent = Checks(gap.checks.clone()).extent(8);
        let details = [extent.clone()].into_iter().chain(gap.listed_sites()).join("\n");
        add("not compared", &gap.reason.to_string(), with_message(status, &extent), &details);
    }
    for outdated in accepted::outdated(comparison) {
        let status = with_message(TestCaseStatus::skipped(), &accepted::place(outdated.entry));
        add("outdated entry", &outdated.entry.cause, status, &outdated.describe());
    }
    for entry in accepted::unused(comparison, true) {
        let place = accepted::place(entry);
        add("stale entry", &entry.cause, with_message(TestCaseStatus::skipped(), &place), &place);
    }
    let mut report = Report::new(printable(&title));
    report.add_test_suite(suite);
    write(out, report, &comparison.problems())
}

pub fn failure() -> TestCaseStatus {
    TestCaseStatus::non_success(NonSuccessKind::Failure)
}

pub fn error() -> TestCaseStatus {
    TestCaseStatus::non_success(NonSuccessKind::Error)
}

pub fn with_message(mut status: TestCaseStatus, message: &str) -> TestCaseStatus {
    status.set_message(printable(message));
    status
}

pub fn write(out: &mut dyn Write, mut report: Report, problems: &[Problem]) -> io::Result<()> {
    if !problems.is_empty() {
        let mut suite = TestSuite::new("problems");
        suite.add_test_cases(problems.iter().zip(1..).map(|(problem, number)| {
            TestCase::new(
                format!("problem {number}"),
                with_message(error(), &digest::describe(problem)),
            )
        }));
        report.add_test_suite(suite);
    }
    // Through a string, so that a closed pipe is seen as one.
    out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
}
