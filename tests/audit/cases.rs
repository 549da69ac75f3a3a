//! The blocks under audit/ get the verdicts that their names promise.

use crate::common::run;
use crate::{Project, items, text};
use asmgate::model::audit::Rule;
use asmgate::reference::audit::{ARCHITECTURES, functions};
use itertools::Itertools;
use std::path::{Path, PathBuf};
use strum::IntoEnumIterator;

const BUT_X86: &[&str] =
    &["aarch64", "arm", "thumb", "riscv", "powerpc", "s390x", "loongarch", "mips", "avr"];

/// The rules that no block of an architecture can break, and why.
const NOT_APPLICABLE: &[(Rule, &[&str], &str)] = &[
    (Rule::DirectionFlag, BUT_X86, "only x86 has a direction flag"),
    (Rule::X87Stack, BUT_X86, "only x86 has a stack of registers"),
    (Rule::ChangedFlags, &["mips"], "`preserves_flags` covers no register of MIPS"),
    (Rule::UndefinedUpperBits, &["avr"], "each class takes only values of its full width"),
    (
        Rule::UnfinishedSequence,
        &["aarch64", "arm", "riscv", "powerpc", "s390x", "loongarch", "avr"],
        "there is no prefix, predicated run or delay slot",
    ),
    (Rule::FloatEnvironment, &["avr"], "there is no floating-point unit"),
    (Rule::SyscallClobbers, &["avr"], "there is no instruction for a system call"),
];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("audit")
}

fn source(name: &str) -> String {
    std::fs::read_to_string(folder().join(format!("{name}.rs"))).unwrap()
}

/// Audits the file as a crate, on the target that it names.
fn holds(name: &str) {
    let source = source(name);
    let target = source.lines().find_map(|line| line.strip_prefix("//@ target: ")).unwrap();
    let project = Project::new("", &source);
    let mut command = project.command(&["audit", "--format=json", "--target", target]);
    if source.contains("#![feature(") {
        command.env("RUSTC_BOOTSTRAP", "1");
    }
    let output = run(&mut command);
    let report = output.json();
    assert!(items(&report["problems"]).is_empty(), "{}", output.stderr);
    let functions = functions(&source);
    let faults = functions.iter().filter_map(|function| {
        let path = format!("own::{}::{}", function.module, function.name);
        let own = |list| items(&report[list]).iter().filter(|own| own["function"] == path);
        let rule = function.module.replace('_', "-");
        let is_checked = own("blocks").exactly_one().is_ok_and(|block| match function.module {
            "partly_checked" => block["coverage"] == "partly_checked",
            _ => block["coverage"] != "unchecked",
        });
        let is_as_named = match function.name.starts_with("wrong") {
            true => {
                own("findings").any(|own| own["rule"] == rule)
                    && own("findings").all(|own| own["rule"] == rule || own["level"] == "warning")
            }
            false => own("findings").next().is_none(),
        };
        let findings =
            own("findings").map(|own| format!("{}: {}", text(&own["rule"]), text(&own["message"])));
        let gaps = own("blocks").flat_map(|own| items(&own["reasons"])).map(text).collect_vec();
        (!is_checked || !is_as_named)
            .then(|| format!("{name}: {path} has {:?}, with gaps {gaps:?}", findings.collect_vec()))
    });
    let faults = faults.collect_vec();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    assert_eq!(items(&report["blocks"]).len(), functions.len(), "a block is in no case");
}

macro_rules! files {
    ($($test:ident: $name:literal,)*) => {
        const FILES: &[&str] = &[$($name),*];
        $(
            #[test]
            fn $test() {
                holds($name);
            }
        )*
    };
}

files! {
    x86_64: "x86_64",
    x86: "x86",
    aarch64: "aarch64",
    arm: "arm",
    thumb: "thumb",
    riscv: "riscv",
    powerpc: "powerpc",
    s390x: "s390x",
    loongarch: "loongarch",
    mips: "mips",
    avr: "avr",
    shapes_on_x86_64: "shapes/x86_64",
    shapes_on_x86: "shapes/x86",
    shapes_on_windows_x86_64: "shapes/windows_x86_64",
    shapes_on_windows_x86: "shapes/windows_x86",
    shapes_on_aarch64: "shapes/aarch64",
    shapes_on_arm: "shapes/arm",
    shapes_on_thumb: "shapes/thumb",
    shapes_on_riscv32: "shapes/riscv32",
    shapes_on_riscv64: "shapes/riscv64",
    shapes_on_powerpc: "shapes/powerpc",
    shapes_on_powerpc_spe: "shapes/powerpc_spe",
    shapes_on_s390x: "shapes/s390x",
    shapes_on_mips: "shapes/mips",
}

#[test]
fn every_file_is_audited() {
    let paths = walkdir::WalkDir::new(folder()).into_iter().map(|own| own.unwrap().into_path());
    let found = paths.filter(|path| path.extension().is_some_and(|own| own == "rs"));
    let listed = FILES.iter().map(|name| folder().join(format!("{name}.rs")));
    assert_eq!(found.sorted().collect_vec(), listed.sorted().collect_vec());
}

#[test]
fn every_wrong_block_says_why_and_is_mended() {
    for name in FILES {
        let source = source(name);
        for (_, own) in &functions(&source).iter().chunk_by(|own| own.module) {
            let own = own.collect_vec();
            for function in own.iter().filter(|own| own.rule().is_some()) {
                let place = format!("{name}: {}::{}", function.module, function.name);
                let twin = match function.name.strip_prefix("wrong") {
                    Some(form) => {
                        assert!(function.text.starts_with("/// "), "{place} has no comment");
                        format!("right{form}")
                    }
                    None => function.name.replacen("right", "wrong", 1),
                };
                let is_paired = twin != function.name && own.iter().any(|own| own.name == twin);
                assert!(is_paired, "{place} has no twin");
            }
        }
    }
}

#[test]
fn every_rule_has_a_pair_wherever_it_applies() {
    for (name, _) in ARCHITECTURES {
        let source = source(name);
        let functions = functions(&source);
        for rule in Rule::iter() {
            let has_pair = functions.iter().any(|own| own.rule() == Some(rule));
            match NOT_APPLICABLE.iter().find(|own| own.0 == rule && own.1.contains(&name)) {
                Some((.., why)) => assert!(!has_pair, "{name} has a pair for {rule}, yet {why}"),
                None => assert!(has_pair, "{name} has no pair for {rule}"),
            }
        }
    }
}
