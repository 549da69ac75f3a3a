//! The installed program works outside the checkout. Each test builds the whole package, so they
//! run only with `--ignored`, as in CI.

mod common;

use common::run;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments).current_dir(CHECKOUT);
    command
}

/// Shared with this test's own build, so that the dependencies are compiled once.
fn target_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap().to_owned()
}

/// Installs from `source`, then runs `cargo asmgate test` in an empty folder.
fn installs_and_passes(source: &[&str], checks: usize) {
    let root = TempDir::new().unwrap();
    let mut install = cargo(&["install", "--locked", "--debug", "--root"]);
    install.arg(root.path()).args(source).arg("--target-dir").arg(target_folder());
    // A setting of its own keeps cargo from taking an earlier build of the package for this one.
    let fresh = format!("profile.dev.package.asmgate.codegen-units={}", fastrand::u32(16..1 << 20));
    run(install.args(["--config", &fresh]).env("CARGO_INCREMENTAL", "0"))
        .exits(0)
        .says("Compiling asmgate");

    let path = std::env::var_os("PATH").unwrap();
    let path = std::iter::once(root.path().join("bin")).chain(std::env::split_paths(&path));
    let mut test = cargo(&["asmgate", "test", "--target", "riscv32imac", "--format", "json"]);
    let output =
        run(test.current_dir(root.path()).env("PATH", std::env::join_paths(path).unwrap()))
            .exits(0);
    assert_eq!(output.json()["results"].as_array().unwrap().len(), checks);
    for embedded in ["asm/forwarding/", "ui/"] {
        assert!(
            output.ids("passed").iter().any(|id| id.starts_with(embedded)),
            "no {embedded} check"
        );
    }
}

/// One test, because both installations write the same binary in the target folder.
#[test]
#[ignore = "builds the package twice"]
fn it_installs_from_git_and_from_its_package() {
    // First, because installing moves the binary out of the target folder.
    let listed = run(&mut common::asmgate(["test", "--list", "--target", "riscv32imac"])).exits(0);
    let checks = listed.stdout.lines().count();
    installs_and_passes(&["--git", &format!("file://{CHECKOUT}")], checks);

    let unpacked = TempDir::new().unwrap();
    run(&mut cargo(&["package", "--locked", "--no-verify", "--allow-dirty"])).exits(0);
    let name = concat!(env!("CARGO_PKG_NAME"), "-", env!("CARGO_PKG_VERSION"));
    let archive = target_folder().join(format!("package/{name}.crate"));
    run(Command::new("tar").arg("-xzf").arg(archive).current_dir(unpacked.path())).exits(0);
    installs_and_passes(&["--path", unpacked.path().join(name).to_str().unwrap()], checks);
}
