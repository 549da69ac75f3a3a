//! The form of rustc's own tests, as docs/rustc-tests.md describes it.

use crate::*;
use asmgate::model::{Emit, Library, SkipKind};

#[test]
fn a_revision_has_its_own_target_flags_and_prefix() {
    let source = "//@ revisions: here RV-32\n//@ assembly-output: emit-asm\n//@ edition:2021\n\
        //@ [RV-32] compile-flags: --target riscv32imac-unknown-none-elf --cfg feature=\"x\" '-Ca b'\n\
        //@[RV-32] filecheck-flags: --check-prefix SMALL\n#![no_std]\n\
        // CHECK: all\n// here: one\n// RV-32-NEXT: two\nfn f() {} // SMALL: three\n// COM: CHECK: off";
    let lines = |cases: &[Case]| -> Vec<_> {
        claims(cases)
            .flat_map(|claim| &claim.sequences[0].lines)
            .map(|line| line.written.clone())
            .collect()
    };
    let (host, riscv) = (cases(source), cases_on(source, "riscv32imac-unknown-none-elf", "1.90.0"));
    assert_eq!((names(&host), names(&riscv)), (vec!["dir/case#here"], vec!["dir/case#RV-32"]));
    assert_eq!(lines(&host), ["CHECK: all", "here: one"]);
    assert_eq!(lines(&riscv), ["CHECK: all", "RV-32-NEXT: two", "SMALL: three"]);
    let setup = &riscv[0].setup;
    let flags = "--cfg=rv_32|-O|-Cdebug-assertions=no|-Cprefer-dynamic|--edition=2021|--cfg|feature=\"x\"|-Ca b";
    assert!(setup.flags.join("|").ends_with(flags), "{:?}", setup.flags);
    assert!(host[0].setup.flags.iter().any(|flag| flag == "-Zcodegen-source-order"));
    assert_eq!((setup.emit, setup.library), (Emit::ASM, Library::Core));
}

#[test]
fn crate_attributes_say_which_library_is_needed() {
    for (code, library) in [
        ("// #![no_std]", Library::Std),
        ("#![feature(no_core)]", Library::Std),
        ("#![feature(a, no_core)]\n#![no_std]", Library::Core),
        ("#![feature(no_core)]\n#![no_core]", Library::None),
        ("#![cfg_attr(a, no_std)]", Library::Core),
        ("#![no_std]\nextern crate alloc;", Library::Alloc),
        ("#![no_std]\nextern crate std;", Library::Std),
    ] {
        assert_eq!(cases(&format!("{code}\n// CHECK: a"))[0].setup.library, library, "{code}");
    }
}

#[test]
fn directives_skip_a_test_by_name() {
    let here = std::env::consts::ARCH;
    for (directive, expected) in [
        (&*format!("only-{here}"), None),
        (&format!("ignore-{here} (a remark)"), Some((SkipKind::NotApplicable, here))),
        ("only-avr", Some((SkipKind::NotApplicable, "only-avr"))),
        ("ignore-16bit", None),
        ("only-wasm32-unknown-unknown", Some((SkipKind::NotApplicable, "wasm32"))),
        ("needs-unwind", None),
        ("needs-target-has-atomic: 8, ptr", None),
        ("ignore-backends: gcc", None),
        ("min-llvm-version: 22.1", None),
        ("min-llvm-version: 23", Some((SkipKind::OldCompiler, "LLVM 23"))),
        ("max-llvm-major-version: 22", None),
        ("max-llvm-major-version: 21", Some((SkipKind::NotApplicable, "before 22"))),
        ("exact-llvm-major-version: 22", None),
        ("ignore-llvm-version: 22 - 23", Some((SkipKind::NotApplicable, "LLVM"))),
        ("aux-build: other.rs", Some((SkipKind::Unsupported, "`aux-build`"))),
        ("needs-enzyme", Some((SkipKind::Unsupported, "`needs-enzyme`"))),
        ("assembly-output: ptx-linker", Some((SkipKind::Unsupported, "ptx-linker"))),
        ("filecheck-flags: --ignore-case", Some((SkipKind::Unsupported, "--ignore-case"))),
    ] {
        let skip = cases(&format!("//@ {directive}\n// CHECK: a")).remove(0).skip;
        assert_eq!(
            skip.as_ref().map(|skip| skip.kind),
            expected.map(|(kind, _)| kind),
            "{directive}"
        );
        assert!(skip.zip(expected).is_none_or(|(skip, (_, words))| skip.reason.contains(words)));
    }
}

#[test]
fn a_slip_is_an_error_with_a_suggestion() {
    for (line, words) in [
        ("// CHEK: a", "did you mean `CHECK`?"),
        ("// CHCEK-NOT: a", "did you mean `CHECK-NOT`?"),
        ("// check: a", "did you mean `CHECK`?"),
        ("// CHECK-NXT: a", "did you mean `CHECK-NEXT`?"),
        ("// CHECK-NXT a", "did you mean `CHECK-NEXT`?"),
        ("// CHECK_NOT: a", "did you mean `CHECK-NOT`?"),
        ("// CHECKNOT: a", "did you mean `CHECK-NOT`?"),
        ("// CHECK NOT: a", "missing colon"),
        ("// CHECK-DAG-NOT: a", "unknown suffix"),
        ("// CHECK-COUNT: a", "CHECK-COUNT-2"),
        ("// CHECK a", "missing colon"),
        ("// CHECK-NOT a", "missing colon"),
        ("// CHECK : a", "missing colon"),
        ("// RV32 a", "missing colon"),
        ("// RV23: a", "did you mean `RV32`?"),
        ("// THUMB: a", "`//@ revisions:`"),
        ("// thumb-NOT: a", "`//@ revisions:`"),
        ("// IR: a", "`//@ targets:`"),
        ("// CHECK:", "empty pattern"),
        ("// CHECK-SAME: a", "no match before it"),
        ("//@ compile-flag: -O", "did you mean `compile-flags`?"),
        ("//@ compile-flags -O", "missing colon"),
        ("//@ only-x86-64", "did you mean `only-x86_64`?"),
        ("//@ needs-unwnd", "did you mean `needs-unwind`?"),
        ("//@ assembly-output: asm", "emit-asm"),
        ("//@ min-llvm-version: new", "invalid value"),
        ("//@[RV33] compile-flags: -O", "did you mean `RV32`?"),
        ("//@ revisions: RV32", "listed twice"),
        ("//@ filecheck-flags: --check-prefix", "has no value"),
        ("//@ add-minicore", "auxiliary/minicore.rs"),
    ] {
        refuses(&format!("//@ revisions: RV32 x86\n{line}\n// CHECK: fine"), 2, words);
    }
    refuses("fn main() {}", 1, "no check line");
    let many: String = (0..100).map(|number| format!(" r{number}")).collect();
    refuses(&format!("//@ revisions:{many}\n{}", " ".repeat(1 << 20)), 1, "31 revisions at most");
    refuses("//@ revisions: a b\n// a: one", 1, "`case#b` has no check line");
}

#[test]
fn prose_and_inactive_prefixes_are_not_slips() {
    let source = "//@ revisions: OPT x86 r1 r2 r3 r4 r5 r6 r7 r9\n//@ unused-revision-names: OLD\n\
        // OPT is the fast one.\n// x86 differs.\n// NOTE: a remark\n// Checks: many\n// bb2:\n\
        // OLD-NOT: a\n// r8: retired\n// COM: CHEK: off\n// CHECK: a";
    assert_eq!(cases(source).len(), 10);
}

#[test]
fn a_triple_that_the_compiler_lacks_is_a_problem() {
    let problems = |source: &str| {
        let mut suite = Suite::from_text("case.rs", source);
        suite.refuse_unknown_triples(&["thumbv7em-none-eabi".to_owned()], &compiler("1.95.0"));
        suite.problems.into_iter().map(|problem| problem.help.unwrap()).collect::<Vec<_>>()
    };
    let test = |triple| format!("//@ compile-flags: --target={triple}\n// CHECK: a\n");
    let help = ["did you mean `thumbv7em-none-eabi`?"];
    assert!(problems(&test("thumbv7em-none-eabi")).is_empty());
    assert_eq!(problems(&test("thumbv7em-none-eaby")), help);
    assert!(problems(&(test("thumbv7em-none-eaby") + "//@ min-llvm-version: 23")).is_empty());
    assert_eq!(problems(&own("//@ targets: thumbv7em-none-eaby\n// IR: a")), help);
}
