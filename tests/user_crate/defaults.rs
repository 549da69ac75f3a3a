//! The tables for asmgate in Cargo.toml.

use crate::common::{Output, asmgate, run};
use crate::{Project, RISCV, atomic};

fn within(project: &Project, folder: &str, arguments: &[&str]) -> Output {
    let mut command = asmgate(arguments);
    run(command.current_dir(project.path().join(folder)).env_remove("RUSTC_BOOTSTRAP"))
}

#[test]
fn only_a_table_makes_the_nearest_package_the_subject() {
    let project = Project::new("", &atomic("swap"));
    let list = |options: &[&str]| {
        within(&project, "own/src", &[&["test", "--list"], options].concat()).exits(0).stdout
    };
    let fences = ["atomics/fence", "--target", RISCV];
    let built_in = list(&fences);
    assert!(built_in.starts_with("atomics/fence"));

    let table = format!("[package.metadata.asmgate]\r\ntargets = ['{RISCV}']\r\n");
    project.library("own", &table, &atomic("swap"));
    assert_eq!(list(&[]), "own/own::swap@riscv32imac\n");
    assert_eq!(list(&["--target=powerpc64le-linux"]), "own/own::swap@powerpc64le-linux\n");
    assert_eq!(list(&[&fences[..], &["--built-in"]].concat()), built_in);
}

#[test]
fn gate_takes_its_baseline_and_accepted_changes_from_beside_the_manifest() {
    let project =
        Project::new("[package.metadata.asmgate]\nbaseline = 'old.run'\n", &atomic("swap"));
    let workspace = format!(
        "[workspace]\nmembers = ['own']\n[workspace.metadata.asmgate]\n\
         targets = ['{RISCV}']\nbaseline = 'outranked.run'\naccept = 'accepted.toml'\n"
    );
    project.write("Cargo.toml", &workspace);
    project.write("accepted.toml", "version = 2");
    within(&project, "own/src", &["gate"]).exits(2).says("old.run");
    within(&project, "own", &["test", "--save=old.run"]).exits(0);
    within(&project, "own/src", &["gate"]).exits(0).says("1 check compared");
    // One argument is NEW.
    project.run(&["gate", "own/old.run"]).exits(0).says("1 check compared");

    project.write("accepted.toml", "version = 99");
    within(&project, "own/src", &["gate"]).exits(2).says("accepted.toml:1");
    project.write("other.toml", "version = 2");
    project.run(&["gate", "own/old.run", "own/old.run", "--accept=other.toml"]).exits(0);
}

#[test]
fn gate_without_a_baseline_asks_for_both_sides() {
    let project = Project::new("", "");
    for arguments in [&["gate"][..], &["gate", "1.90.0"]] {
        within(&project, "own", arguments).exits(2).says("name OLD and NEW");
    }
}

#[test]
fn allowed_names_come_from_the_table_unless_the_command_line_has_some() {
    let project = Project::new("[package.metadata.asmgate]\nallow = ['from-table']\n", "");
    project.run(&["test"]).exits(2).says("cannot allow `from-table`");
    project.run(&["test", "--allow=from-shell"]).exits(2).says("cannot allow `from-shell`");
}

#[test]
fn a_package_that_its_workspace_excludes_inherits_nothing() {
    let project = Project::new("", &atomic("swap"));
    let workspace = "[workspace]\nexclude = ['own']\nmetadata.asmgate.allow = ['from-table']\n";
    project.write("Cargo.toml", workspace);
    assert_eq!(project.names(&[]), ["own/own::swap"]);
}

#[test]
fn a_mistake_in_the_table_is_given_its_line() {
    for (entry, cause) in [
        ("target = ['riscv']", "unknown field `target`"),
        ("targets = 'riscv'", "expected a sequence"),
        ("baseline = 1.90", "expected a string"),
        ("allow = [{ name = 'a', function = 'f' }]", "expected a name, or a table"),
    ] {
        let project = Project::new(&format!("[package.metadata.asmgate]\n{entry}\n"), "");
        project.run(&["test"]).exits(2).says("Cargo.toml:6: ").says(cause);
    }
}
