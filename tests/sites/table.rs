//! Judges one function that is written by hand, in several translations.

use crate::corpus::sample;
use asmgate::judge::sites::Judge;
use asmgate::listing::Listing;
use asmgate::model::{Profile, Target};
use itertools::Itertools;

/// One of the corpus, or else a whole triple.
fn target_named(name: &str) -> Target {
    let Some((first, _)) = name.split_once('-') else { return sample(name).target.clone() };
    let (arch, bits) = if first == "i686" { ("x86", 32) } else { (first, 64) };
    let endian = if arch == "s390x" { "big" } else { "little" };
    let [vendor, os] = [1, 2].map(|at| name.split('-').nth(at).unwrap());
    let cfg = format!(
        "target_arch={arch}\ntarget_pointer_width={bits}\ntarget_endian={endian}\ntarget_vendor={vendor}\ntarget_os={os}\ntarget_has_atomic=32"
    );
    Target::new(Profile::plain(name).into(), &cfg, &serde_json::json!({ "llvm-target": name }))
}

/// The headlines of the findings with the doubts, and then what the runs have left out. Lines are parted by `; `. The IR's globals and
/// metadata follow the function's body, after ` | `.
fn verdict(target: &str, ir: &str, asm: &str) -> [String; 2] {
    let indented = |text: &str| {
        let indent = |line: &str| if line.ends_with(':') { "" } else { "\t" };
        text.split("; ").map(|line| format!("{}{line}\n", indent(line))).collect::<String>()
    };
    let target = &target_named(target);
    let bits = target.pointer_width().bits();
    let (ir, items) = ir.split_once(" | ").unwrap_or((ir, ""));
    let (result, end) = if ir.contains("ret i32") { ("i32", "") } else { ("void", "\tret void\n") };
    let ir = format!(
        "target datalayout = \"e-p:{bits}:{bits}\"\ndefine {result} @f(ptr %p, ptr %q, ptr noalias %own, i32 %v) {{\nstart:\n{}{end}}}\n{}\n",
        indented(ir),
        items.replace("; ", "\n")
    );
    let asm = format!("f:\n{}", indented(asm));
    let listing = Listing::parse(Some(&ir), Some(&asm), target);
    let judgement = Judge::new(&listing, target).judge("f");
    assert_eq!(judgement.skip.is_some(), !judgement.tally.untied.is_empty());
    let findings = judgement.findings.iter().map(|own| own.finding.headline());
    let doubts = judgement.tally.untied.iter().map(|own| format!("{:?}", own.doubt));
    let mut gaps = judgement.tally.unrun.iter().map(|own| format!("{:?}", own.gap));
    [findings.chain(doubts).join("\n"), gaps.join(" ")]
}

/// An empty expectation is a pass.
#[track_caller]
pub fn holds(target: &str, ir: &str, rows: &[(&str, &str)]) {
    for (asm, expected) in rows {
        let [found, _] = verdict(target, ir, asm);
        assert!(
            found.contains(expected) && found.is_empty() == expected.is_empty(),
            "{asm}: {found}"
        );
    }
}

/// For a function without findings, the reason for each site that the runs have not compared.
#[track_caller]
pub fn gaps(target: &str, ir: &str, asm: &str) -> String {
    let [found, gaps] = verdict(target, ir, asm);
    assert_eq!(found, "", "{asm}");
    gaps
}
