//! Marks the findings that a known compiler bug explains. The entries are in `codegen/known-bugs.toml`.

use super::exposure::Conditions;
use crate::arch;
use crate::model::{
    BugNote, CompilerInfo, Fault, Finding, Harm, Outcome, Status, Target, Untraced,
};
use itertools::Itertools;
use regex::Regex;
use semver::VersionReq;
use serde::Deserialize;
use std::sync::{Arc, LazyLock, OnceLock};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownBug {
    pub name: Arc<str>,
    pub title: String,
    pub explanation: String,
    pub harm: Harm,
    pub workaround: String,
    pub link: Option<String>,
    /// The id of a check that shows the bug.
    pub example: String,
    /// Whether a check shows it only when compiled together with similar functions. Its example may
    /// then pass although the bug is there.
    #[serde(default)]
    pub needs_similar_functions: bool,
    /// The releases of rustc that have the bug.
    pub releases: VersionReq,
    /// For a bug of the back end, the LLVM versions that have it. Decides for other front ends.
    pub llvm: Option<VersionReq>,
    #[serde(rename = "shows")]
    pub symptoms: Vec<Symptom>,
    /// How the bug is recognised in a function of a user's crate.
    #[serde(default)]
    pub hits: Vec<Conditions>,
    /// Why `hits` can miss it.
    pub untraced: Option<String>,
}

/// A finding is covered if all of this fits.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Symptom {
    /// As for `--target`. Empty for every target.
    #[serde(default)]
    pub targets: Vec<String>,
    /// A target feature without which the bug does not show.
    pub feature: Option<String>,
    /// Matches the whole name of the check.
    pub checks: Pattern,
    /// The finding's fault is one of these.
    pub faults: Vec<Fault>,
    /// The instruction at fault has one of these mnemonics. Empty for any instruction.
    #[serde(default)]
    pub mnemonics: Vec<String>,
    /// Matches all that follows the mnemonic of that instruction.
    pub operands: Option<Pattern>,
    /// Narrows the entry's releases.
    pub releases: Option<VersionReq>,
}

/// A regular expression that must match a whole text, compiled on first use.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    pub text: String,
    compiled: OnceLock<Regex>,
}

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self { text, compiled: OnceLock::new() }
    }
}

impl Pattern {
    pub fn matches(&self, text: &str) -> bool {
        let compile = || {
            Regex::new(&format!("^(?:{})$", self.text)).expect("the entries hold valid patterns")
        };
        self.compiled.get_or_init(compile).is_match(text)
    }
}

pub fn all() -> &'static [KnownBug] {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        bug: Vec<KnownBug>,
    }
    static ALL: LazyLock<File> = LazyLock::new(|| {
        toml::from_str(include_str!("../../../codegen/known-bugs.toml"))
            .expect("the embedded entries are valid")
    });
    &ALL.bug
}

pub fn named(name: &str) -> Option<&'static KnownBug> {
    all().iter().find(|bug| *bug.name == *name)
}

impl KnownBug {
    pub fn note(&self) -> BugNote {
        BugNote {
            name: self.name.clone(),
            title: self.title.clone(),
            explanation: self.explanation.split_whitespace().join(" "),
            link: self.link.clone(),
            harm: Some(self.harm),
            workaround: Some(self.workaround.clone()),
            untraced: None,
        }
    }

    /// Whether this rustc has the bug on the target.
    pub fn concerns(&self, target: &Target, compiler: &CompilerInfo) -> bool {
        !self.expected(target, compiler, false).is_empty()
    }

    /// The symptoms to be expected of rustc or, for a peer, of another front end on its own LLVM.
    fn expected(&self, target: &Target, compiler: &CompilerInfo, is_peer: bool) -> Vec<&Symptom> {
        let is_affected = |symptom: &Symptom| match is_peer {
            true => self.llvm.as_ref().is_some_and(|range| range.matches(&compiler.llvm)),
            false => [&self.releases]
                .into_iter()
                .chain(&symptom.releases)
                .all(|range| range.matches(&compiler.release)),
        };
        let selects = |selector: &String| arch::selects(selector, target);
        let on_target = |symptom: &Symptom| {
            (symptom.targets.is_empty() || symptom.targets.iter().any(selects))
                && symptom.feature.as_ref().is_none_or(|feature| target.has_feature(feature))
        };
        self.symptoms.iter().filter(|symptom| is_affected(symptom) && on_target(symptom)).collect()
    }
}

impl Symptom {
    fn describes(&self, finding: &Finding) -> bool {
        finding.known_bug.is_none()
            && self.faults.contains(&finding.fault)
            && is_at(finding, &self.mnemonics, self.operands.as_ref())
    }
}

/// Whether the instruction at fault has one of `mnemonics`, if any are given, and these operands.
pub(super) fn is_at(finding: &Finding, mnemonics: &[String], operands: Option<&Pattern>) -> bool {
    let instruction = finding.instruction().unwrap_or_default();
    let (mnemonic, rest) = instruction.split_once(' ').unwrap_or((instruction, ""));
    (mnemonics.is_empty() || mnemonics.iter().any(|wanted| mnemonic == wanted))
        && operands.is_none_or(|wanted| wanted.matches(rest))
}

/// Marks covered findings among the outcomes of one target. Returns the entries that reproduced,
/// and those whose example passed although this compiler should have the bug: they are fixed.
pub fn mark(outcomes: &mut [Outcome], target: &Target, compiler: &CompilerInfo) -> Vec<BugNote> {
    let passed = |outcome: &Outcome| outcome.status() == Status::Passed;
    let mut notes = Vec::new();
    let mut in_peer = false;
    for bug in all() {
        // On another profile the example may pass only because the bug's conditions do not hold.
        let (example, profile) = bug.example.rsplit_once('@').unwrap_or_default();
        let mut applies = false;
        for symptom in bug.expected(target, compiler, false) {
            applies |= cover_checks(outcomes, false, &bug.name, symptom)
                || (profile == target.name()
                    && outcomes.iter().any(|outcome| &*outcome.name == example && passed(outcome))
                    && !bug.needs_similar_functions
                    && symptom.checks.matches(example));
        }
        notes.extend(applies.then(|| bug.note()));
        for symptom in bug.expected(target, compiler, true) {
            in_peer |= cover_checks(outcomes, true, &PEER_BUG, symptom);
        }
    }
    notes.extend(in_peer.then(peer_note));
    notes
}

/// Another front end brings its own LLVM. Under their own names, its bugs would read as rustc's.
static PEER_BUG: LazyLock<Arc<str>> = LazyLock::new(|| "peer-back-end".into());

fn peer_note() -> BugNote {
    BugNote {
        name: PEER_BUG.clone(),
        title: "Another front end, such as clang, has known bugs of its own LLVM".to_owned(),
        explanation:
            "These checks do not involve rustc. Each finding is one that the list of known \
                      bugs gives for that version of LLVM."
                .to_owned(),
        ..BugNote::default()
    }
}

fn cover_checks(
    outcomes: &mut [Outcome],
    of_peers: bool,
    name: &Arc<str>,
    symptom: &Symptom,
) -> bool {
    let concerned = outcomes.iter_mut().filter(|outcome| {
        outcome.findings.iter().any(|finding| symptom.describes(finding))
            && outcome.origin.is_peer() == of_peers
            && symptom.checks.matches(&outcome.name)
    });
    concerned.map(|outcome| usize::from(cover(outcome, name, symptom))).sum::<usize>() > 0
}

fn cover(outcome: &mut Outcome, name: &Arc<str>, symptom: &Symptom) -> bool {
    let described = outcome.findings.iter_mut().filter(|finding| symptom.describes(finding));
    described.map(|finding| finding.known_bug = Some(name.clone())).count() > 0
}

/// The entries that hit a function of a crate, and those that could hit one unseen.
pub fn in_crate(outcomes: &[Outcome], target: &Target, compiler: &CompilerInfo) -> Vec<BugNote> {
    let findings = outcomes.iter().flat_map(|outcome| &outcome.findings);
    let hits = findings.filter_map(|finding| finding.known_bug.as_deref()).unique();
    let untraced = all().iter().filter(|bug| bug.concerns(target, compiler)).filter_map(|bug| {
        let (reason, profiles) = (bug.untraced.clone()?, vec![target.name().to_owned()]);
        Some(BugNote { untraced: Some(Untraced { reason, profiles }), ..bug.note() })
    });
    hits.filter_map(named).map(KnownBug::note).chain(untraced).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::atomics::rules::PAIRING;
    use crate::model::fault::{AssemblyFault, Intruder};
    use crate::model::{Note, Origin, Profile, Skip, SkipKind};

    const WEAK: &str = "atomics/compare_exchange_weak/u32/Release-Relaxed/used/O3";
    const BARRIER: Fault = Fault::Assembly(AssemblyFault::InReservation(Intruder::Barrier));
    const CALL: Fault = Fault::Assembly(AssemblyFault::InReservation(Intruder::Call));

    fn target(name: &str) -> Target {
        let arch = name.split('-').next().unwrap();
        Target::new(
            Profile::plain(name).into(),
            &format!("target_arch={arch}"),
            &Default::default(),
        )
    }

    fn compiler(release: &str, llvm: &str) -> CompilerInfo {
        CompilerInfo::parse(&format!("rustc x\nhost: h\nrelease: {release}\nLLVM version: {llvm}"))
            .unwrap()
    }

    fn outcome(name: &str, faults: &[Fault]) -> Outcome {
        let finding = |fault: &Fault| Finding::new(&PAIRING, fault.clone());
        Outcome::judged(
            name.into(),
            &Profile::plain("t").into(),
            if name.starts_with("peers/") { Origin::PeerMatrix } else { Origin::Matrix },
            faults.iter().map(finding).collect(),
        )
    }

    /// The status, and whether the entry for the weak barrier was expected.
    fn marked(outcome: Outcome, arch: &str, release: &str, llvm: &str) -> (Status, bool) {
        let mut outcomes = [outcome];
        let notes = mark(&mut outcomes, &target(arch), &compiler(release, llvm));
        (outcomes[0].status(), notes.iter().any(|note| &*note.name == "powerpc-weak-cas-barrier"))
    }

    #[test]
    fn an_entry_covers_only_what_it_describes() {
        let status =
            |name, faults, arch, release| marked(outcome(name, faults), arch, release, "21").0;
        assert_eq!(status(WEAK, &[BARRIER], "powerpc", "1.91.1"), Status::KnownBug);
        assert_eq!(status(WEAK, &[BARRIER], "powerpc", "1.140.0-nightly"), Status::KnownBug);
        assert_eq!(status(WEAK, &[BARRIER], "powerpc", "1.90.0"), Status::Failed);
        assert_eq!(status(WEAK, &[BARRIER], "mips", "1.95.0"), Status::Failed);
        assert_eq!(status(WEAK, &[BARRIER, CALL], "powerpc", "1.95.0"), Status::Failed);
        let relaxed = "atomics/compare_exchange_weak/u32/Relaxed-Relaxed/used/O3";
        assert_eq!(status(relaxed, &[BARRIER], "powerpc", "1.95.0"), Status::Failed);
    }

    #[test]
    fn a_fault_in_a_block_or_at_another_instruction_is_not_the_bug() {
        let by_hand = Fault::HandWritten(AssemblyFault::InReservation(Intruder::Barrier));
        assert_eq!(marked(outcome(WEAK, &[by_hand]), "powerpc", "1.95.0", "22").0, Status::Failed);

        let status = |instruction: &str| {
            let name = "atomics/compare_exchange_weak/i64/Relaxed-Relaxed/dropped/O3";
            let mut outcomes =
                [outcome(name, &[AssemblyFault::InReservation(Intruder::StackStore).into()])];
            outcomes[0].findings[0].details.push(Note::Instruction(instruction.to_owned()));
            mark(&mut outcomes, &target("thumbv7a-none-eabi"), &compiler("1.95.0", "22"));
            outcomes[0].status()
        };
        assert_eq!(status("push {r4, lr}"), Status::KnownBug);
        assert_eq!(status("str r0, [sp] @ push"), Status::Failed);
    }

    #[test]
    fn only_a_call_that_the_outliner_made_is_its_bug_and_a_pass_does_not_clear_it() {
        let judged = |faults: &[Fault], instruction: &str| {
            let mut outcomes = [outcome("atomics/fetch_max/i32/SeqCst/used/Oz", faults)];
            for finding in &mut outcomes[0].findings {
                finding.details.push(Note::Instruction(instruction.to_owned()));
            }
            let notes = mark(&mut outcomes, &target("arm"), &compiler("1.95.0", "22"));
            (outcomes[0].status(), notes.len())
        };
        assert_eq!(judged(&[CALL], "bl OUTLINED_FUNCTION_7"), (Status::KnownBug, 1));
        assert_eq!(judged(&[CALL], "bl __aeabi_idiv"), (Status::Failed, 0));
        assert_eq!(judged(&[], ""), (Status::Passed, 0));
    }

    #[test]
    fn a_refusal_is_the_bug_only_with_the_complaint_of_the_entry() {
        let status = |said: &str| {
            let refusal = crate::compile::Refusal::new(crate::compile::RefusalKind::Rejected, said);
            let mut outcomes = [outcome("asm/clobber_abi/C/default", &[refusal.finding().fault])];
            mark(&mut outcomes, &target("armv7a-none-eabi"), &compiler("1.95.0", "22"));
            outcomes[0].status()
        };
        let said = "error: couldn't allocate output register for constraint '{s0}'";
        assert_eq!(status(said), Status::KnownBug);
        assert_eq!(status(&said.replace("s0", "r0")), Status::Failed);
        assert_eq!(status("error: out of memory"), Status::Failed);
    }

    #[test]
    fn another_front_end_goes_by_its_llvm() {
        let peer = || outcome(&format!("peers/clang/{WEAK}"), &[BARRIER]);
        assert_eq!(marked(peer(), "powerpc", "22.1.0", "22.1"), (Status::KnownBug, false));
        assert_eq!(marked(peer(), "powerpc", "20.1.0", "20.1").0, Status::Failed);
    }

    #[test]
    fn only_an_example_that_ran_and_passed_says_that_a_bug_is_fixed() {
        let is_expected = |outcome| marked(outcome, "powerpc-linux", "1.99.0", "23").1;
        assert!(is_expected(outcome(WEAK, &[])));
        assert!(!marked(outcome(WEAK, &[]), "powerpc-unknown-netbsd", "1.99.0", "23").1);
        assert!(!is_expected(outcome(&WEAK.replace("u32", "u8"), &[])));
        assert!(!is_expected(outcome(WEAK, &[CALL])));
        let skip = Skip::new(SkipKind::OldCompiler, "");
        assert!(!is_expected(Outcome::skipped(
            WEAK.into(),
            &Profile::plain("t").into(),
            Origin::Matrix,
            skip
        )));
    }

    #[test]
    fn each_bug_is_traced_in_a_crate_or_named_or_stops_the_build() {
        for bug in all() {
            let mut faults = bug.symptoms.iter().flat_map(|symptom| &symptom.faults);
            let is_accounted_for =
                !bug.hits.is_empty() || bug.untraced.is_some() || faults.all(Fault::is_refusal);
            assert!(is_accounted_for, "{}", bug.name);
            let finds_one_way = |own: &Conditions| own.faults.is_empty() == own.trace.is_some();
            assert!(bug.hits.iter().all(finds_one_way), "{}", bug.name);
        }
    }

    #[test]
    fn each_entry_is_well_formed_and_covers_its_example() {
        assert!(all().iter().map(|bug| &bug.name).all_unique());
        for bug in all() {
            let (name, _) = bug.example.rsplit_once('@').unwrap();
            assert!(
                bug.symptoms.iter().any(|symptom| symptom.checks.matches(name)),
                "{}",
                bug.name
            );
            for symptom in &bug.symptoms {
                assert!(!symptom.faults.is_empty() && !symptom.checks.matches(""), "{}", bug.name);
            }
        }
    }
}
