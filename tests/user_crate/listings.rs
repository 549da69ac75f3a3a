//! Listings are verbose and cost one compiler call, and no crate can tell how they were got.

use crate::common::{run, script};
use crate::{Project, RISCV, USES_DEPENDENCY, atomic};
use itertools::Itertools;

/// Its atomics, among other features, are hidden from crates by a stable compiler.
const POWERPC: &str = "powerpc64le-unknown-linux-gnu";

/// The arguments of each compiler call of `test` with `options`, one call to a line.
fn logged(project: &Project, options: &[&str]) -> String {
    let log = project.write("calls", "");
    let body = format!("echo \"$*\" >> '{}'\nexec rustc \"$@\"", log.display());
    let rustc = script(project.path(), "logging-rustc", &body);
    project.run(&[&["test", "--toolchain", rustc.to_str().unwrap()], options].concat()).exits(0);
    std::fs::read_to_string(log).unwrap()
}

/// The arguments of each call that compiles the crate `dependency` for `test --list`.
fn calls(project: &Project) -> Vec<String> {
    let log = logged(project, &["--list", "--target", RISCV]);
    log.lines().filter(|call| call.contains("--crate-name dependency")).map(str::to_owned).collect()
}

fn with_dependency(profile: &str, items: &str) -> Project {
    let project = Project::new(&format!("{USES_DEPENDENCY}[profile.release]\n{profile}"), "");
    project.library("dependency", "", items);
    project
}

fn outlined(name: &str) -> String {
    format!("#[inline(never)] {}", atomic(name))
}

/// Three modules, each of which rustc finds large enough for a codegen unit of its own.
fn large() -> String {
    let step = |number| format!("x = x.rotate_left({number}) ^ a.swap(x, crate::AcqRel);");
    let module = |name| {
        let steps = (0..300).map(step).join("");
        format!(
            "pub mod {name} {{ pub fn f(a: &crate::AtomicU32, mut x: u32) -> u32 {{ {steps} x }} }}"
        )
    };
    ["a", "b", "c"].map(module).concat()
}

fn is_nightly() -> bool {
    run(std::process::Command::new("rustc").arg("-V")).stdout.contains("nightly")
}

#[test]
fn one_call_builds_a_crate_and_gives_its_verbose_listing() {
    for (profile, items) in [
        ("", outlined("swap")),
        ("", large()),
        ("codegen-units = 4", outlined("swap")),
        ("codegen-units = 1\nlto = true", outlined("swap")),
    ] {
        let calls = calls(&with_dependency(profile, &items));
        assert_eq!(calls.len(), 1, "{profile}: {calls:#?}");
        assert!(calls[0].contains("-Zverbose-asm") && calls[0].contains("--emit=asm"));
    }
}

#[test]
fn a_listing_that_takes_another_call_is_verbose_too() {
    let calls = calls(&with_dependency("lto = true", &outlined("swap")));
    let listing = calls.iter().filter(|call| call.contains("--emit=asm")).exactly_one().unwrap();
    assert!(listing.contains("-Zverbose-asm"));
}

#[test]
fn a_compiler_that_cannot_write_object_code_never_passes() {
    let body = r#"case "$*" in *"--crate-name $FAILS_ON "*--emit=*,link*)
  echo "error: could not write the object file" >&2; exit 1;;
esac
exec rustc "$@""#;
    for items in [outlined("swap"), large()] {
        let project = with_dependency("", &items);
        let rustc = script(project.path(), "failing-rustc", body);
        for name in ["dependency", "own"] {
            let mut test = project.command(&["test", "--target", RISCV]);
            let output = run(test.arg("--toolchain").arg(&rustc).env("FAILS_ON", name));
            output.exits(2).says("could not write the object file");
        }
    }
}

#[test]
fn a_merged_function_of_a_program_costs_a_call_only_if_its_line_is_shown() {
    let project = Project::new("", "");
    let twins = ["left", "east"].map(|name| format!("#[no_mangle] {}", atomic(name))).concat();
    std::fs::remove_file(project.path().join("own/src/lib.rs")).unwrap();
    project.write(
        "own/src/main.rs",
        &format!(
            "use std::sync::atomic::{{Ordering::*, *}};\n{twins}
        fn main() {{ std::hint::black_box([left, east]); }}"
        ),
    );
    let reads_outline = |options| logged(&project, options).contains("-Cno-prepopulate-passes");
    assert_eq!([reads_outline(&[]), reads_outline(&["--save=run"])], [false, true]);
}

#[test]
fn a_program_that_is_not_linked_is_not_compiled_again() {
    let project = Project::new("", &outlined("swap"));
    project.write("own/src/main.rs", "fn main() {}");
    let mut stamps = (0..2).map(|_| {
        run(project.command(&["test"]).env("ASMGATE_CACHE", project.path().join("cache"))).exits(0);
        let files = project.files().into_keys().filter(|path| path.ends_with("facts"));
        files.map(|path| path.metadata().unwrap().modified().unwrap()).collect_vec()
    });
    let (first, second) = stamps.next_tuple().unwrap();
    assert_eq!((first.len(), &first), (2, &second));
}

#[test]
fn small_units_are_merged_as_rustc_merges_them() {
    // In one unit the callee is inlined into its only caller, and in two it stays.
    let items = "mod a { pub fn callee(a: &crate::AtomicU32) { (0..9).for_each(|n| drop(a.swap(n, crate::AcqRel))) } }
        pub mod b { #[no_mangle] pub fn caller(a: &crate::AtomicU32) { crate::a::callee(a) } }";
    let names = |profile| with_dependency(profile, items).names(&[]);
    assert_eq!(names("lto = 'off'"), ["dependency/caller"]);
    assert_eq!(names("lto = 'off'\ncodegen-units = 16"), ["dependency/dependency::a::callee"]);
}

#[test]
fn no_crate_sees_an_unlocked_compiler() {
    if is_nightly() {
        return;
    }
    let on = |condition: &str, name| format!("#[cfg({condition})] {}", outlined(name));
    let hidden = "target_feature = \"quadword-atomics\"";
    let items = on(hidden, "unlocked") + &on(&format!("not({hidden})"), "locked");
    for profile in ["", "codegen-units = 1", "lto = true"] {
        let names = with_dependency(profile, &items).names(&["--target", POWERPC]);
        assert_eq!(names, ["dependency/dependency::locked"], "{profile}");
    }

    let exported = format!("#[macro_export] macro_rules! items {{ () => {{ {items} }} }}");
    let project = Project::new(USES_DEPENDENCY, "dependency::items!();");
    project.library("dependency", "", &exported);
    assert_eq!(project.names(&["--target", POWERPC]), ["own/own::locked"]);

    let variable = "const _: () = assert!(option_env!(\"RUSTC_BOOTSTRAP\").is_none());";
    assert_eq!(Project::new("", &(atomic("swap") + variable)).names(&[]), ["own/own::swap"]);

    project.write("own/src/lib.rs", "#![feature(never_type)]");
    project.run(&["test"]).exits(2).says("E0554");
}
