//! What users script against: exit statuses, allowances, formats, and which blocks are found.

use crate::common::{Output, asmgate, run, write};
use crate::{Project, items, text};
use itertools::Itertools;
use serde_json::{Value, json};

const LINUX: &str = "x86_64-unknown-linux-gnu";

const SOUND: &str =
    r#"pub unsafe fn sound() { asm!("xor ecx, ecx", out("ecx") _, options(nostack)) }"#;
const CLOBBERS: &str = r#"pub unsafe fn clobbers() { asm!("xor ecx, ecx") }"#;
const FENCE: &str = r#"pub unsafe fn fence() { asm!("mfence", options(nomem)) }"#;
/// No instruction has this encoding in 64-bit mode.
const UNKNOWN: &str = r#"pub unsafe fn unknown() { asm!(".byte 0x06") }"#;

/// The first of `lines` is line 3.
fn source(lines: &[&str]) -> String {
    format!("#![no_std]\npub use core::arch::asm;\n{}\n", lines.join("\n"))
}

fn project(lines: &[&str]) -> Project {
    Project::new("", &source(lines))
}

fn audit(project: &Project, more: &[&str]) -> Output {
    project.run(&[&["audit", "--target", LINUX], more].concat())
}

fn report(project: &Project, status: i32) -> Value {
    audit(project, &["--format=json"]).exits(status).json()
}

/// The values of `fields` in each item, with spaces between, in sorted order.
fn rows(list: &Value, fields: &[&str]) -> Vec<String> {
    let show = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let row = |item: &Value| fields.iter().map(|field| show(&item[field])).join(" ");
    items(list).iter().map(row).sorted().collect()
}

#[test]
fn an_error_fails_and_a_warning_only_when_denied() {
    let project = project(&[SOUND, CLOBBERS, FENCE]);
    audit(&project, &["sound", "--deny", "warnings", "--strict"]).exits(0).says("1 checked");
    audit(&project, &["fence"]).exits(0).says("warning[unordered-side-effect]");
    audit(&project, &["fence", "--deny", "warnings"]).exits(1);
    let output = audit(&project, &[]).exits(1).says("error[undeclared-clobber]");
    output.says("src/lib.rs:4").says(CLOBBERS).says(r#"add `out("rcx") _`"#);
}

#[test]
fn a_job_that_cannot_be_done_exits_with_2() {
    let project = project(&[SOUND]);
    audit(&project, &["missing"]).exits(2).says("`missing` selects no function");
    audit(&project, &["--deny", "everything"]).exits(2).says("everything");
    project.run(&["audit", "--target", "no-such-target"]).exits(2).says("no-such-target");
    project.library("own", "", &source(&["compile_error!(\"not today\");"]));
    audit(&project, &[]).exits(2).says("not today");
}

#[test]
fn strict_refuses_an_unchecked_block_and_a_crate_without_blocks() {
    let project = project(&[SOUND, UNKNOWN]);
    audit(&project, &[]).exits(0).says("1 unchecked").says("own::unknown");
    audit(&project, &["--strict"]).exits(2).says("own::unknown");
    project.library("own", "", &source(&[]));
    audit(&project, &[]).exits(0).says("no `asm!` block");
    audit(&project, &["--strict"]).exits(2);
}

#[test]
fn allow_silences_a_rule_everywhere_or_in_one_function() {
    let project = project(&[CLOBBERS, &CLOBBERS.replace("clobbers", "also_clobbers")]);
    audit(&project, &["--allow", "undeclared-clobber"]).exits(0).says("Allowed");
    audit(&project, &["--allow", "changed-input"]).exits(1);
    for name in ["undeclared-clobber@clobbers", "undeclared-clobber@own::clobbers"] {
        let report = audit(&project, &["--format=json", "--allow", name]).exits(1).json();
        assert_eq!(rows(&report["findings"], &["function"]), ["own::also_clobbers"]);
        assert_eq!(rows(&report["allowed"], &["function"]), ["own::clobbers"]);
    }
    let misspelt = audit(&project, &["--allow", "undeclared-clober"]).exits(2);
    misspelt.says("undeclared-clober").says("undeclared-clobber");
}

#[test]
fn the_manifest_allows_with_a_reason() {
    let manifest = r#"[package.metadata.asmgate]
allow = [
    "unordered-side-effect",
    { rule = "undeclared-clobber", function = "clobbers", reason = "its caller saves rcx" },
]
"#;
    let other = CLOBBERS.replace("clobbers", "other");
    let project = Project::new(manifest, &source(&[CLOBBERS, FENCE, &other]));
    let report = report(&project, 1);
    assert_eq!(rows(&report["findings"], &["function"]), ["own::other"]);
    let allowed = rows(&report["allowed"], &["function", "reason"]);
    assert_eq!(allowed, ["own::clobbers its caller saves rcx", "own::fence null"]);
    let more = ["--deny=warnings", "--allow=undeclared-clobber@other"];
    audit(&project, &more).exits(0).says("its caller saves rcx");
}

#[test]
fn a_malformed_allowance_is_named_by_file_and_line() {
    for entry in [
        r#"{ rule = "changed-input" }"#,
        r#"{ rule = "changed-input", reason = "why", functon = "sound" }"#,
        "7",
    ] {
        let manifest = format!("[package.metadata.asmgate]\nallow = [\n    {entry},\n]\n");
        let project = Project::new(&manifest, &source(&[SOUND]));
        audit(&project, &[]).exits(2).says("Cargo.toml:6").says("`reason`");
    }
}

#[test]
fn list_gives_place_options_and_clobbers_without_a_verdict() {
    let project = project(&[SOUND, CLOBBERS]);
    let output = audit(&project, &["--list"]).exits(0).says("src/lib.rs:3: own::sound");
    output.says("options: nostack").says("clobbers: rcx").says("src/lib.rs:4: own::clobbers");
    let listed = audit(&project, &["--list", "--format=json"]).exits(0).json();
    assert_eq!(rows(&listed["blocks"], &["line", "options"]), [r#"3 ["nostack"]"#, "4 []"]);
    audit(&project, &["--list", "--format=junit"]).exits(2);
}

#[test]
fn each_format_holds_the_findings() {
    let call = r#"pub unsafe fn call(f: fn()) { asm!("call {}", in(reg) f, clobber_abi("C")) }"#;
    let project = project(&[SOUND, CLOBBERS, FENCE, UNKNOWN, call]);
    let report = report(&project, 1);
    assert_eq!(report["schema"], 1);
    for (field, count) in [("blocks", 5), ("checked", 3), ("partly_checked", 1), ("unchecked", 1)] {
        assert_eq!(report["summary"][field], count, "{field}");
    }
    assert_eq!(
        rows(&report["findings"], &["level", "rule", "crate", "function", "file", "line"]),
        [
            "error undeclared-clobber own own::clobbers own/src/lib.rs 4",
            "warning unordered-side-effect own own::fence own/src/lib.rs 5"
        ]
    );
    assert!(text(&report["findings"][0]["message"]).contains("rcx"), "{report}");

    let junit = audit(&project, &["--format=junit"]).exits(1).says("own::clobbers at").stdout;
    let counts = ["<testcase ", "<failure", "<skipped"].map(|tag| junit.matches(tag).count());
    assert_eq!(counts, [5, 1, 2], "{junit}");
    let junit = audit(&project, &["--format=junit", "--deny=warnings"]).exits(1).stdout;
    assert_eq!(junit.matches("<failure").count(), 2, "{junit}");

    let markdown = audit(&project, &["--format=markdown"]).exits(1);
    markdown.says("- **error** [undeclared-clobber](https://").says("- **warning** [unordered-");

    let sarif = audit(&project, &["--format=sarif", "--allow=unordered-side-effect"]).exits(1);
    assert_eq!(
        sarif_results(&sarif),
        [
            "error undeclared-clobber own/src/lib.rs:4",
            "warning unordered-side-effect own/src/lib.rs:5"
        ]
    );
    let results = &sarif.json()["runs"][0]["results"];
    assert_eq!([0, 1].map(|at| items(&results[at]["suppressions"]).len()), [0, 1]);
}

/// Each with its level, rule and place. Its rule must be declared and its message not empty.
fn sarif_results(output: &Output) -> Vec<String> {
    let log = output.json();
    assert_eq!(log["version"], "2.1.0");
    let run = &log["runs"][0];
    assert_eq!(run["tool"]["driver"]["name"], "asmgate");
    let declared = rows(&run["tool"]["driver"]["rules"], &["id"]);
    let describe = |result: &Value| {
        let (rule, place) = (text(&result["ruleId"]), &result["locations"][0]["physicalLocation"]);
        assert!(declared.iter().any(|own| own == rule), "{rule} is not declared");
        assert!(!text(&result["message"]["text"]).is_empty());
        let (file, line) = (text(&place["artifactLocation"]["uri"]), &place["region"]["startLine"]);
        format!("{} {rule} {file}:{line}", text(&result["level"]))
    };
    items(&run["results"]).iter().map(describe).collect()
}

#[test]
#[cfg(unix)]
fn test_and_gate_give_sarif_for_a_crate() {
    let project = project(&[
        "use core::sync::atomic::{AtomicU32, Ordering::Release};",
        "pub fn unlock(a: &AtomicU32) { a.store(0, Release) }",
    ]);
    crate::common::damaging_compiler(project.path(), "/fence.rw, w/d");
    let sarif = |arguments: &[&str]| {
        project.run(&[arguments, &["--target=riscv32imac", "--format=sarif"]].concat())
    };
    assert_eq!(sarif_results(&sarif(&["test", "--save=old.run"]).exits(0)), [""; 0]);
    let failed = sarif_results(&sarif(&["test", "--toolchain=./damaging-rustc"]).exits(1));
    let is_at_the_store = |own: &String| own.starts_with("error ") && own.ends_with("lib.rs:4");
    assert!(!failed.is_empty() && failed.iter().all(is_at_the_store), "{failed:?}");
    let gate = sarif(&["gate", "old.run", "./damaging-rustc"]).exits(1);
    assert_eq!(sarif_results(&gate), ["error regression own/src/lib.rs:4"]);
}

#[test]
fn a_block_of_a_dependency_is_marked_even_when_a_macro_brings_it() {
    let uses = "pub unsafe fn expands() { dependency::clear!() }";
    let manifest = "[dependencies]\ndependency.path = '../dependency'\n";
    let project = Project::new(manifest, &source(&[CLOBBERS, uses]));
    let clear = r#"#[macro_export] macro_rules! clear { () => { $crate::asm!("xor edx, edx") } }"#;
    project.library("dependency", "", &source(&[CLOBBERS, clear]));
    assert_eq!(
        rows(
            &report(&project, 1)["findings"],
            &["function", "crate", "dependency", "file", "line"]
        ),
        [
            "dependency::clobbers dependency true dependency/src/lib.rs 3",
            "own::clobbers own false own/src/lib.rs 3",
            "own::expands dependency true dependency/src/lib.rs 4",
        ]
    );
    audit(&project, &[]).exits(1).says("of the dependency dependency 0.1.0");
}

#[test]
fn blocks_are_found_in_every_kind_of_function() {
    let project = project(&[
        r#"#[inline(always)] pub unsafe fn inline() { asm!("xor ecx, ecx") }"#,
        r#"pub unsafe fn generic<T>(p: *mut T) { asm!("inc {}", in(reg) p) }"#,
        r#"#[allow(dead_code)] unsafe fn unused() { asm!("xor ecx, ecx") }"#,
        r#"pub fn closure() -> impl Fn() { || unsafe { asm!("xor ecx, ecx") } }"#,
        r#"macro_rules! make { ($f:ident, $t:literal) => { pub unsafe fn $f() { asm!($t) } } }"#,
        r#"make!(made_wrong, "xor ecx, ecx"); make!(made_right, "nop");"#,
        r#"pub unsafe fn used<const N: u8>() { asm!("mov ecx, {}", const N) }"#,
        r#"pub unsafe fn never_used<const N: u8>() { asm!("mov ecx, {}", const N) }"#,
        "pub unsafe fn user() { inline(); inline(); used::<7>() }",
    ]);
    let report = report(&project, 1);
    assert_eq!(report["summary"]["blocks"], 8);
    assert_eq!(
        rows(&report["findings"], &["line", "function", "rule"]),
        [
            "10 own::never_used undeclared-clobber",
            "3 own::inline undeclared-clobber",
            "4 own::generic changed-input",
            "5 own::unused undeclared-clobber",
            "6 own::closure::{closure#0} undeclared-clobber",
            "7 own::made_wrong undeclared-clobber",
            "9 own::used undeclared-clobber",
        ]
    );
}

#[test]
fn labels_are_exits_and_symbols_are_memory() {
    let project = project(&[
        "pub static COUNT: u32 = 0;",
        r#"pub unsafe fn jumps() { asm!("push rcx", "xor ecx, ecx", "pop rcx", "jz {}", label {}) }"#,
        r#"pub unsafe fn jumps_early(a: u64) {
            asm!("push rax", "test {0}, {0}", "jz {1}", "pop rax", in(reg) a, label {})
        }"#,
        r#"pub unsafe fn address() {
            asm!("lea {}, [rip + {}]", out(reg) _, sym COUNT, options(nomem))
        }"#,
        r#"pub unsafe fn loads() {
            asm!("mov {:e}, [rip + {}]", out(reg) _, sym COUNT, options(nomem))
        }"#,
    ]);
    let report = report(&project, 1);
    assert_eq!(report["summary"]["checked"], 4);
    assert_eq!(
        rows(&report["findings"], &["function", "rule"]),
        ["own::jumps_early unrestored-stack-pointer", "own::loads access-under-nomem"]
    );
}

#[test]
fn a_place_is_right_in_an_awkward_file() {
    let project = project(&[r#"#[path = "мой код/块 1.rs"] pub mod awkward;"#]);
    let lines = [
        "\u{feff}pub unsafe fn first() { core::arch::asm!(\"xor ecx, ecx\") }",
        "pub unsafe fn сброс() {",
        "\t/* 清零 🦀 */\tcore::arch::asm!(",
        "\t\t\"nop # ничего",
        "\t\txor edx, edx\",",
        "\t)",
        "}",
    ];
    write(project.path(), "own/src/мой код/块 1.rs", lines.join("\r\n"));
    assert_eq!(
        rows(&report(&project, 1)["findings"], &["function", "file", "line", "column"]),
        [
            "own::awkward::first own/src/мой код/块 1.rs 1 25",
            "own::awkward::сброс own/src/мой код/块 1.rs 3 13"
        ]
    );
    let output = audit(&project, &[]).exits(1).says("/* 清零 🦀 */").says("at `xor edx, edx`");
    assert!(!output.stdout.contains(['\r', '\u{feff}', '\u{fffd}', '␍']), "{}", output.stdout);
    let results = sarif_results(&audit(&project, &["--format=sarif"]));
    assert!(results[0].ends_with("%D0%B4/%E5%9D%97%201.rs:1"), "{results:?}");
}

#[test]
fn the_default_is_the_package_in_the_current_folder() {
    let project = project(&[CLOBBERS]);
    let within = |folder| {
        let mut command = asmgate(["audit", "--target", LINUX]);
        run(command.current_dir(project.path().join(folder)).env_remove("RUSTFLAGS"))
    };
    within("own").exits(1).says("--> src/lib.rs:3");
    within("own/src").exits(1).says("own::clobbers");
    within(".").exits(2).says("--manifest-path");
}

#[test]
fn a_block_that_does_not_assemble_spoils_no_other() {
    let broken = r#"#[inline] pub unsafe fn broken() { asm!("frobnicate eax") }"#;
    let report = report(&project(&[SOUND, broken, CLOBBERS]), 1);
    assert_eq!(
        rows(&report["blocks"], &["function", "coverage"]),
        ["own::broken unchecked", "own::clobbers checked", "own::sound checked"]
    );
    assert_eq!(rows(&report["findings"], &["function"]), ["own::clobbers"]);
    assert!(rows(&report["blocks"], &["reasons"]).concat().contains("frobnicate"), "{report}");
}

#[test]
fn windows_and_apple_targets_have_their_own_conventions() {
    let project = project(&[
        r#"#[cfg(target_arch = "x86_64")] pub unsafe fn scratch() { asm!("xor ecx, ecx") }"#,
        r#"#[cfg(target_arch = "aarch64")] pub unsafe fn scratch() { asm!("mov x9, #0") }"#,
        r#"#[cfg(target_arch = "aarch64")] pub unsafe fn platform() { asm!("mov x18, #0") }"#,
        r#"extern "C" { fn tick(); }"#,
        r#"#[cfg(target_arch = "x86_64")] pub unsafe fn calls() {
            asm!("sub rsp, 32", "call {}", "add rsp, 32", sym tick, clobber_abi("C"))
        }"#,
        r#"#[cfg(target_arch = "aarch64")] pub unsafe fn calls() {
            asm!("bl {}", sym tick, clobber_abi("C"))
        }"#,
    ]);
    let scratch = "own::scratch undeclared-clobber";
    let platform = "own::platform reserved-register";
    for (target, expected) in [
        ("x86_64-pc-windows-msvc", vec![scratch]),
        ("x86_64-apple-darwin", vec![scratch]),
        ("aarch64-pc-windows-msvc", vec![platform, scratch]),
        ("aarch64-apple-darwin", vec![platform, scratch]),
    ] {
        let report = project.run(&["audit", "--format=json", "--target", target]).exits(1).json();
        let found = rows(&report["findings"], &["function", "rule"]).into_iter().dedup();
        assert_eq!(found.collect_vec(), expected, "{target}");
        assert_eq!(report["summary"]["unchecked"], json!(0), "{target}");
    }
}

#[test]
fn each_block_has_its_own_constants() {
    let many = (0..100).map(|number| format!("varied::<{number}>();")).collect::<String>();
    let project = project(&[
        r#"macro_rules! make { ($t:ident, $n:expr) => { pub struct $t; impl $t {
            pub unsafe fn f() { asm!("sub rsp, {}", const $n + 0) } } } }"#,
        "make!(Good, 0); make!(Bad, 8);",
        r#"pub unsafe fn literal<T>() { asm!("add rsp, {}", const 8) }"#,
        r#"unsafe fn varied<const N: u8>() { asm!(".if {} == 99", "mov ecx, 1", ".endif", const N) }"#,
        &format!("pub unsafe fn user() {{ {many} }}"),
    ]);
    let report = report(&project, 1);
    assert_eq!(report["summary"]["checked"], 4);
    assert_eq!(
        rows(&report["findings"], &["line", "rule"]),
        ["4 unrestored-stack-pointer", "6 unrestored-stack-pointer", "7 undeclared-clobber"]
    );
}

#[test]
fn no_block_sees_what_another_has_defined() {
    let project = project(&[
        r#"pub unsafe fn first() { asm!(".ifndef once", ".set once, 1", "mov ecx, 1", ".endif") }"#,
        r#"pub unsafe fn second() { asm!(".ifndef once", ".set once, 1", "mov edx, 1", ".endif") }"#,
        r#"#[inline] pub unsafe fn ends() { asm!(".end") }"#,
        CLOBBERS,
    ]);
    let found = rows(&report(&project, 1)["findings"], &["function"]);
    assert_eq!(found, ["own::clobbers", "own::first", "own::second"]);
}

#[test]
fn what_is_taken_on_trust_is_named() {
    let cases = [
        (
            "x86_64-linux",
            r#""mov [rdi], r12", "mov [rdi+8], r13", "mov [rdi+16], r14", in("rdi") 8usize"#,
            "switch of context",
        ),
        (
            "x86_64-linux",
            r#""2: nop", ".pushsection .fixup, \"ax\"", "inc ecx", "jmp 2b", ".popsection""#,
            "another section",
        ),
        (
            "aarch64-linux",
            r#""2: nop", ".pushsection .fixup, \"ax\"", "mov x9, #1", "b 2b", ".popsection""#,
            "only a handler",
        ),
        ("aarch64-linux", r#""msr spsel, #0""#, "another mode"),
        (
            "riscv64gc",
            r#""vsetivli zero, 1, e8, m8, ta, ma", "beqz {}, 2f", "vsetivli zero, 1, e8, m1, ta, ma", "2: vmv.v.i v8, 0", in(reg) f as *const (), out("v8") _"#,
            "a setting",
        ),
    ];
    for (target, block, reason) in cases {
        let project = project(&[&format!("#[inline] pub unsafe fn f() {{ asm!({block}) }}")]);
        let report = project.run(&["audit", "--format=json", "--target", target]).json();
        let block = &report["blocks"][0];
        assert_eq!(block["coverage"], "partly_checked", "{report}");
        assert!(text(&block["reasons"][0]).contains(reason), "{block}");
    }
}

#[test]
fn a_finding_that_rests_on_a_value_or_a_callee_is_a_warning() {
    let project = project(&[
        r#"pub unsafe fn known() { asm!("push 0x7f80", "ldmxcsr [rsp]", "add rsp, 8") }"#,
        r#"pub unsafe fn unknown(p: *const u32) { asm!("ldmxcsr [{}]", in(reg) p) }"#,
        r#"pub unsafe fn second(p: *mut u8, f: fn()) {
            asm!("call rax", "mov [rdx], al", in("rax") f, in("rdx") p, clobber_abi("C")) }"#,
    ]);
    assert_eq!(
        rows(&report(&project, 1)["findings"], &["function", "level"]),
        ["own::known error", "own::second warning", "own::unknown warning"]
    );
}

#[test]
fn a_constant_of_another_crate_has_its_type_and_its_value() {
    let project = Project::new(
        "[dependencies]\nother = { path = '../other' }",
        &source(&[
            "pub const NARROW: usize = 1;",
            r#"pub unsafe fn narrow() -> usize { let r; asm!("mov {}, {:r}", out(reg) r, in(reg) other::NARROW); r }"#,
            r#"pub unsafe fn generic<T>() { asm!("/* {:r} */", in(reg) other::EXIT) }"#,
            r#"pub unsafe fn exits() -> ! { asm!("syscall", in("rax") other::EXIT as usize, options(noreturn)) }"#,
            r#"pub unsafe fn returns() -> ! { asm!("syscall", in("rax") other::GETPID, options(noreturn)) }"#,
        ]),
    );
    let constants =
        "pub const NARROW: u16 = 1; pub const EXIT: i32 = 60; pub const GETPID: u64 = 39;";
    project.library("other", "", &source(&[constants]));
    let report = report(&project, 1);
    assert_eq!(
        rows(&report["findings"], &["function", "rule"]),
        ["own::narrow undefined-upper-bits", "own::returns noreturn-falls-through"]
    );
    let coverage = rows(&report["blocks"], &["function", "coverage"]);
    assert!(coverage.contains(&"own::generic partly_checked".to_owned()), "{coverage:?}");
}
