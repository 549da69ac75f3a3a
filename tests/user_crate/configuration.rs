//! Targets and flags are those that cargo itself takes from its configuration.

use crate::common::{run, write};
use crate::{Project, RISCV, atomic, names};
use std::process::Command;

fn ids(command: &mut Command) -> Vec<String> {
    run(command).exits(0).stdout.lines().map(str::to_owned).collect()
}

fn conditional(names: &[&str]) -> Project {
    let items: String =
        names.iter().map(|name| format!("#[cfg({name})] {}", atomic(name))).collect();
    Project::new("", &items)
}

/// A configuration whose `text` comes through `include`, for a cargo in which that key is unstable too.
fn including(project: &Project, text: &str, arguments: &[&str]) -> Command {
    let config = "include = ['board.toml']\nunstable.config-include = true\n";
    project.write("own/.cargo/config.toml", config);
    project.write("own/.cargo/board.toml", text);
    let mut command = project.command(arguments);
    command.env("RUSTC_BOOTSTRAP", "1");
    command
}

#[test]
fn a_target_may_come_through_include() {
    let project = Project::new("", &atomic("swap"));
    let mut list = including(&project, &format!("build.target = '{RISCV}'"), &["test", "--list"]);
    assert_eq!(ids(&mut list), ["own/own::swap@riscv32imac"]);
    list.env("CARGO_BUILD_TARGET", "powerpc64le-unknown-linux-gnu");
    assert_eq!(ids(&mut list), ["own/own::swap@powerpc64le-linux"]);
}

#[test]
fn a_profiles_features_join_the_flags_that_cargo_chose() {
    let project = conditional(&["by_cfg", "outranked"]);
    let tables = r#"build.rustflags = ['--cfg=outranked']
        target.'cfg(target_arch = "riscv32")'.rustflags = ['--cfg=by_cfg']"#;
    let mut list = including(&project, tables, &["test", "--list", "--target=riscv32-zalrsc"]);
    assert_eq!(names(&mut list), ["own/own::by_cfg"]);
}

#[test]
fn the_callers_rustflags_are_followed() {
    let project = conditional(&["from_shell", "from_file"]);
    project.write("own/.cargo/config.toml", "build.rustflags = ['--cfg=from_file']");
    for target in [RISCV, "riscv32-zalrsc"] {
        let mut list = project.command(&["test", "--list", "--target", target]);
        assert_eq!(names(list.env("RUSTFLAGS", "--cfg=from_shell")), ["own/own::from_shell"]);
    }
}

#[test]
fn each_configured_target_must_have_something_to_judge() {
    let project =
        Project::new("", &format!("#[cfg(target_arch = \"riscv32\")] {}", atomic("swap")));
    let targets = format!("build.target = ['{RISCV}', 'powerpc64le-unknown-linux-gnu']");
    project.write("own/.cargo/config.toml", &targets);
    project.run(&["test"]).exits(2).says("1 passed").says("nothing is judged on powerpc64le-linux");
}

#[test]
fn a_custom_target_may_be_configured() {
    let project = Project::new("", &atomic("swap"));
    let mut rustc = Command::new("rustc");
    rustc.args(["-Zunstable-options", "--print=target-spec-json", "--target", RISCV]);
    let specification = run(rustc.env("RUSTC_BOOTSTRAP", "1")).exits(0).stdout;
    // At a fixed path, so that its `core` is built only once.
    let path = write(env!("CARGO_TARGET_TMPDIR").as_ref(), "board.json", specification);
    project.write("own/.cargo/config.toml", &format!("build.target = '{}'", path.display()));
    let report = project.run(&["test", "--format=json", "--save=board.run"]).exits(0);
    assert_eq!(report.ids("passed"), ["own/own::swap@board.json"]);
}

#[test]
fn a_configuration_that_cannot_be_followed_is_an_error() {
    let project = Project::new("", &atomic("swap"));
    project
        .write("own/.cargo/config.toml", &format!("build.target = ['no-such-target', '{RISCV}']"));
    project.run(&["test"]).exits(2).says("no-such-target");
    project.write("own/.cargo/config.toml", "build.target = 7");
    project.run(&["test"]).exits(2).says("config.toml");
}

#[test]
fn cargo_builds_the_standard_library_if_its_configuration_says_so() {
    let project = Project::new("", &atomic("swap"));
    project.write("own/.cargo/config.toml", &format!("build.target = '{RISCV}'"));
    let save = |file| {
        let mut test = project.command(&["test", "--format=json", "--save", file]);
        run(test.env("RUSTC_BOOTSTRAP", "1")).exits(0).ids("passed")
    };
    let provided = save("provided.run");
    let config = format!("build.target = '{RISCV}'\nunstable.build-std = ['core']");
    project.write("own/.cargo/config.toml", &config);
    assert_eq!(save("built.run"), provided);
    project.run(&["gate", "provided.run", "built.run"]).exits(2).says("build-std=");
}
