//! Cargo's options for packages, crates and the lockfile mean what they mean to cargo.

use crate::common::{asmgate, run};
use crate::{Project, USES_DEPENDENCY, atomic, source};

const GENERIC: &str = "#[inline(never)] pub fn swap<T>(a: &AtomicU32) -> u32 { a.swap(size_of::<T>() as u32, AcqRel) }";

/// A `main` that instantiates the library's generic function for `argument`.
fn using(argument: &str) -> String {
    format!(
        "fn main() {{ static A: own::AtomicU32 = own::AtomicU32::new(0); own::swap::<{argument}>(&A); }}"
    )
}

fn instances(project: &Project, options: &[&str]) -> Vec<String> {
    project.names(&[options, &["own::swap::<"]].concat())
}

fn with_every_kind_of_crate(manifest: &str) -> Project {
    let unit_test =
        "#[test] fn unit() { static A: AtomicU32 = AtomicU32::new(0); swap::<u8>(&A); }";
    let project = Project::new(manifest, &format!("{GENERIC}\n{unit_test}\n{}", atomic("plain")));
    project.write("own/src/bin/same.rs", &using("u16"));
    project.write("own/examples/same.rs", &using("u32"));
    project.write("own/tests/own.rs", &format!("#[test] {}", using("u64")));
    project
}

#[test]
fn host_tuple_is_the_host() {
    let project = Project::new("", &atomic("root"));
    let ids =
        |options: &[&str]| project.run(&[&["test", "--list"], options].concat()).exits(0).stdout;
    assert_eq!(ids(&["--target=host-tuple"]), ids(&[]));
}

#[test]
fn members_are_chosen_with_workspace_and_exclude() {
    let project = Project::new("[workspace]\nmembers = ['member']\n", &atomic("root"));
    project.library("member", "", &atomic("member"));
    std::fs::rename(project.path().join("member"), project.path().join("own/member")).unwrap();
    assert_eq!(project.names(&["--workspace"]), ["member/member::member", "own/own::root"]);
    assert_eq!(project.names(&["--workspace", "--exclude=own"]), ["member/member::member"]);
    project.run(&["test", "--exclude=own"]).exits(2).says("--workspace");
    // Such an option asks for the nearest package.
    let mut within = asmgate(["test", "--list", "--lib"]);
    assert_eq!(crate::names(within.current_dir(project.path().join("own/src"))), ["own/own::root"]);
}

#[test]
fn tests_and_examples_instantiate_generics_under_ids_of_their_own() {
    let project = with_every_kind_of_crate("");
    assert_eq!(project.names(&["--lib"]), ["own/own::plain", "own/swap"]);
    assert_eq!(instances(&project, &["--bin=same"]), ["bin:same/own::swap::<u16>"]);
    assert_eq!(
        instances(&project, &["--examples", "--tests"]),
        [
            // Cargo builds the programs for an integration test.
            "bin:same/own::swap::<u16>",
            "example:own:same/own::swap::<u32>",
            "test:own:own/own::swap::<u64>",
            "unit-test:own/own::swap::<u8>"
        ]
    );
    project.run(&["test", "--test=own", "--strict", "swap"]).exits(0);
    project.run(&["test", "--example=stranger"]).exits(2).says("stranger");
}

#[test]
fn a_library_that_is_built_again_for_its_tests_keeps_its_id() {
    let project = with_every_kind_of_crate("[profile.release]\npanic = 'abort'\n");
    let names = project.names(&["--lib", "--test=own", "own::plain"]);
    assert_eq!(names, ["own/own::plain", "unwind:own/own::plain"]);
}

#[test]
fn a_saved_run_knows_which_crates_it_holds() {
    let project = with_every_kind_of_crate("");
    project.run(&["test", "--examples", "--save=old.run"]).exits(0);
    let gate = |option| {
        project.run(&["test", option, "--save=new.run"]).exits(0);
        project.run(&["gate", "old.run", "new.run"])
    };
    gate("--examples").exits(0);
    gate("--lib").exits(2).says("`--examples` on OLD and `--lib` on NEW");
    project.write("own/examples/same.rs", &(using("u32") + "\n"));
    gate("--examples").exits(2).says("the sources of own 0.1.0 differ");
}

#[test]
fn locked_refuses_a_lockfile_that_does_not_serve() {
    let project = Project::new(USES_DEPENDENCY, &atomic("own"));
    project.library("dependency", "", "");
    project.run(&["test", "--locked"]).exits(2).says("--locked was passed");
    let mut cargo = std::process::Command::new(env!("CARGO"));
    run(cargo.arg("generate-lockfile").current_dir(project.path().join("own"))).exits(0);
    assert_eq!(project.names(&["--locked"]), ["own/own::own"]);
}

#[test]
fn offline_reaches_cargo_and_the_installer() {
    let project = Project::new("", "");
    project.write("own/src/lib.rs", &source(&format!("#[cfg(offline)] {}", atomic("swap"))));
    let script = r#"fn main() {
        if std::env::var("CARGO_NET_OFFLINE").is_ok() { println!("cargo:rustc-cfg=offline") }
    }"#;
    project.write("own/build.rs", script);
    assert_eq!(project.names(&["--offline"]), ["own/own::swap"]);
    project.run(&["test", "--offline", "--toolchain=1.61.0"]).exits(2).says("forbids fetching");
}
