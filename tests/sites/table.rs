//! Judges one function that is written by hand, in several translations.

use crate::corpus::sample;
use asmgate::judge::sites::Judge;
use asmgate::listing::Listing;
use itertools::Itertools;

/// The headlines of the findings, and the doubts. Lines are parted by `; `.
fn verdict(target: &str, ir: &str, asm: &str) -> String {
    let indented = |text: &str| {
        let indent = |line: &str| if line.ends_with(':') { "" } else { "\t" };
        text.split("; ").map(|line| format!("{}{line}\n", indent(line))).collect::<String>()
    };
    let bits = if target.contains("64") { 64 } else { 32 };
    let (result, end) = if ir.contains("ret i32") { ("i32", "") } else { ("void", "\tret void\n") };
    let ir = format!(
        "target datalayout = \"e-p:{bits}:{bits}\"\ndefine {result} @f(ptr %p, ptr %q, ptr noalias %own, i32 %v) {{\nstart:\n{}{end}}}\n",
        indented(ir)
    );
    let (asm, target) = (format!("f:\n{}", indented(asm)), &sample(target).target);
    let listing = Listing::parse(Some(&ir), Some(&asm), target);
    let judgement = Judge::new(&listing, target).judge("f");
    assert_eq!(judgement.skip.is_some(), !judgement.tally.untied.is_empty());
    let findings = judgement.findings.iter().map(|own| own.finding.headline());
    findings.chain(judgement.tally.untied.iter().map(|own| format!("{:?}", own.doubt))).join("\n")
}

/// An empty expectation is a pass.
#[track_caller]
pub fn holds(target: &str, ir: &str, rows: &[(&str, &str)]) {
    for (asm, expected) in rows {
        let found = verdict(target, ir, asm);
        assert!(
            found.contains(expected) && found.is_empty() == expected.is_empty(),
            "{asm}: {found}"
        );
    }
}
