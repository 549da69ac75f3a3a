//! House rules that one package cannot express as crate boundaries.

use regex::Regex;
use std::path::Path;

/// Each stage, and the other stages that it may import. `model` is open to all.
const IMPORTS: &[(&str, &[&str])] = &[
    ("model", &[]),
    ("machine", &[]),
    ("arch", &["machine"]),
    ("matrix", &["arch"]),
    ("plan", &["arch"]),
    ("listing", &["arch", "machine"]),
    ("judge", &["arch", "listing", "machine"]),
    ("audit", &["arch", "listing", "machine"]),
    ("gate", &["arch", "listing", "plan"]),
    ("toolchain", &["arch"]),
];

/// The stages that are tested on saved text, with no compiler.
const PURE: &[&str] =
    &["model", "machine", "arch", "matrix", "plan", "listing", "judge", "audit", "gate"];

const MOST_LINES: usize = 500;

/// Each source file's path below `xtask/src`, and its text up to the tests.
fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("xtask/src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    let tests = Regex::new(r"#\[cfg\(.*test.*\nmod tests \{").unwrap();
    let read = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        let text = std::fs::read_to_string(&path).unwrap();
        (name, tests.split(&text).next().unwrap().to_owned())
    };
    let sources: Vec<_> = files
        .map(read)
        .filter(|(name, _)| !name.ends_with("tests.rs") && !name.contains("tests/"))
        .collect();
    assert!(sources.len() > 50);
    sources
}

fn stage(name: &str) -> &str {
    name.split(['/', '.']).next().unwrap()
}

#[track_caller]
fn assert_none(offends: impl Fn(&str, &str) -> bool) {
    let offenders: Vec<_> = sources()
        .into_iter()
        .filter(|(name, text)| offends(name, text))
        .map(|(name, _)| name)
        .collect();
    assert!(offenders.is_empty(), "{offenders:#?}");
}

#[test]
fn data_flows_one_way() {
    let import = Regex::new(r"\bcrate::(\w+)").unwrap();
    assert_none(|name, text| {
        IMPORTS.iter().filter(|(own, _)| *own == stage(name)).any(|(own, allowed)| {
            import
                .captures_iter(text)
                .any(|found| ![*own, "model"].contains(&&found[1]) && !allowed.contains(&&found[1]))
        })
    });
}

#[test]
fn pure_stages_do_no_io() {
    let io = Regex::new(r"std::(fs|process|env)\b|\be?println!").unwrap();
    assert_none(|name, text| PURE.contains(&stage(name)) && io.is_match(text));
}

/// `report` gives findings, causes and comparisons these methods, which no import betrays.
#[test]
fn no_verdict_reads_a_sentence() {
    let wording =
        Regex::new(r"\.(headline|message|cause|detail|notes)\(\)|Finding::(headline|message)")
            .unwrap();
    let judges =
        |stage: &str| PURE.contains(&stage) || ["compile", "execute", "pipeline"].contains(&stage);
    assert_none(|name, text| {
        judges(stage(name)) && wording.is_match(&text.replace("error.message()", ""))
    });
}

#[test]
fn judges_name_no_architecture() {
    let names: Vec<_> = asmgate::arch::ALL
        .iter()
        .flat_map(|architecture| architecture.target_archs)
        .copied()
        .collect();
    let quoted = Regex::new(&format!(r#""({})""#, names.join("|"))).unwrap();
    assert_none(|name, text| {
        ["machine", "judge", "audit", "matrix", "gate", "execute"].contains(&stage(name))
            && quoted.is_match(text)
    });
}

#[test]
fn a_file_opens_with_its_purpose_and_stays_short() {
    assert_none(|_, text| !text.starts_with("//! ") || text.lines().count() > MOST_LINES);
}

#[test]
fn nothing_is_left_unwritten() {
    assert_none(|_, text| {
        ["todo!(", "unimplemented!(", "not written yet"].iter().any(|stub| text.contains(stub))
    });
}
